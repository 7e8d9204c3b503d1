"""Random training crops for the dense network: any scale, turn and lighting."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenetext.formats.truth import Sample
from scenetext.training.loop import cache_bytes
from scenetext.training.textmap_targets import Labels, draw_targets, labels_of

_LONGEST_SIDE = 2560


@dataclass(frozen=True)
class _Picture:
    levels: list[np.ndarray]
    """The image, then each half the size of the last, so that shrinking does not alias."""
    size: np.ndarray
    labels: Labels


def _decode(sample: Sample, labels: Labels) -> _Picture:
    source = sample.picture()
    levels = [source.whole()]
    size = np.array([source.width, source.height])
    while min(levels[-1].shape[:2]) > 64:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    kept = [level for level in levels if max(level.shape) <= _LONGEST_SIDE] or levels[-1:]
    return _Picture(kept, size, labels)


def _placement(picture: _Picture, side: int, random: np.random.Generator) -> np.ndarray:
    """The 2x3 map from image to crop: usually round a word, at a size drawn for that word."""
    labels = picture.labels
    legible = np.flatnonzero(~labels.ignored)
    if len(legible) and random.random() < 0.85:
        word = random.choice(legible, p=labels.shortness[legible] / labels.shortness[legible].sum())
        thickness = np.clip(random.lognormal(np.log(22.5), 0.62), 7, 170)
        if random.random() < 0.08:  # Too small to outline, but it must ask for a closer look.
            thickness = random.uniform(2.8, 7)
        scale = min(thickness / labels.thickness[word], random.uniform(0.95, 2.5))
        centre = random.uniform(labels.boxes[word, :2], labels.boxes[word, 2:])
        centre += random.uniform(-0.36, 0.36, 2) * side / scale
    else:
        scale = np.exp(random.uniform(np.log(280), np.log(1300))) / picture.size.max()
        centre = random.uniform(0, picture.size)
    scale = max(scale, 0.7 * side / picture.size.max())
    inset = np.minimum(0.42 * side / scale, picture.size / 2)
    centre = np.clip(centre, inset, picture.size - inset)

    kind = random.random()
    if kind < 0.55:
        turn = 0.0
    elif kind < 0.88:
        turn = random.normal(0, 0.2)
    elif kind < 0.95:
        turn = random.uniform(-np.pi, np.pi)
    else:
        turn = random.integers(1, 4) * np.pi / 2
    stretch = np.exp(random.uniform(-0.12, 0.12))
    shear, rise = random.normal(0, 0.1) * (kind >= 0.55), 0.0
    if random.random() < 0.15:  # A wall seen from one side: narrow letters that stay upright.
        stretch, rise = random.uniform(0.55, 1), random.normal(0, 0.18)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = scale * rotation @ np.array([[stretch, shear], [rise, 1]])
    return np.column_stack([linear, side / 2 - linear @ centre])


def _warp(picture: _Picture, matrix: np.ndarray, side: int, fill: list[int]) -> np.ndarray:
    wanted = picture.size[0] * np.sqrt(abs(np.linalg.det(matrix[:, :2])))
    sharp_enough = [level for level in picture.levels if level.shape[1] >= 0.85 * wanted]
    level = sharp_enough[-1] if sharp_enough else picture.levels[0]
    linear = matrix[:, :2] * picture.size / level.shape[1::-1]
    # OpenCV addresses pixel centres; labels are on pixel edges.
    centres = np.column_stack([linear, matrix[:, 2] + linear.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(level, centres, (side, side), borderValue=fill)


def _relight(crop: np.ndarray, random: np.random.Generator) -> np.ndarray:
    saturation = 0.0 if random.random() < 0.08 else random.uniform(0.6, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if random.random() < 0.3:
        mix = mix[random.permutation(3)]
    contrast = random.uniform(0.3, 0.7) if random.random() < 0.15 else random.uniform(0.7, 1.3)
    mix *= contrast * random.uniform(0.92, 1.08, (3, 1)) * (-1 if random.random() < 0.12 else 1)
    if random.random() < 0.06:  # Letters that differ from their ground in hue, not in brightness.
        mix *= random.permutation([1, -random.random(), random.uniform(-1, 1)])[:, None]
    offset = 128 - 128 * mix.sum(axis=1) + random.normal(0, 18)
    crop = cv2.transform(crop, np.column_stack([mix, offset]))
    damage = random.random()
    if damage < 0.12:
        across, down = random.uniform(0.3, 1.5, 2)
        crop = cv2.GaussianBlur(crop, (7, 7), across, sigmaY=down)
    elif damage < 0.20:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(15, 70))]
        crop = np.asarray(cv2.imdecode(cv2.imencode(".jpg", crop, quality)[1], cv2.IMREAD_COLOR))
    elif damage < 0.28:
        crop = cv2.add(crop, random.integers(0, random.integers(5, 30), crop.shape, np.uint8))
    return crop


def _image_probabilities(folder: Sequence[Sample]) -> np.ndarray:
    """An image of many words has more to teach, up to a point: a page is all alike."""
    words = [sum(not region.ignore for region in sample.truth.regions) for sample in folder]
    weights = np.sqrt(np.clip(words, 1, 25))
    probabilities: np.ndarray = weights / weights.sum()
    return probabilities


class Crops:
    """Draws crops from several labelled folders, each with its own share."""

    def __init__(self, folders: Sequence[Sequence[Sample]], shares: Sequence[float]) -> None:
        self._folders = folders
        self._probabilities = np.array(shares) / sum(shares)
        self._image_probabilities = [_image_probabilities(folder) for folder in folders]
        self._labels: dict[Sample, Labels] = {}
        self._pictures: dict[Sample, _Picture] = {}
        self._room = cache_bytes()  # Pictures past that are decoded each time.

    def _picture(self, sample: Sample) -> _Picture:
        if sample in self._pictures:
            return self._pictures[sample]
        if sample not in self._labels:
            self._labels[sample] = labels_of(sample.truth)
        picture = _decode(sample, self._labels[sample])
        if self._room > 0:
            self._room -= sum(level.nbytes for level in picture.levels)
            self._pictures[sample] = picture
        return picture

    def batch(
        self, count: int, side: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """uint8 crops, (count, side, side, 3), and their targets."""
        crops, targets = [], []
        for index in random.choice(len(self._folders), count, p=self._probabilities):
            folder, probabilities = self._folders[index], self._image_probabilities[index]
            picture = self._picture(folder[random.choice(len(folder), p=probabilities)])
            matrix = _placement(picture, side, random)
            crop = _warp(picture, matrix, side, random.integers(0, 256, 3).tolist())
            crops.append(_relight(crop, random))
            targets.append(draw_targets(picture.labels, matrix, side))
        return np.stack(crops), np.stack(targets)
