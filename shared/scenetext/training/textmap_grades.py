"""Grade the kernels that the dense network draws, so that it learns to score its own words."""

import cv2
import numpy as np

from scenetext.textmap.options import TextmapOptions
from scenetext.training.textmap_targets import Target

_FITS, _GRADES = (0.1, 0.4, 0.75), (0.3, 0.7, 1.0)
"""Merged and split words still pass, since they are text, but rank below whole ones."""
_FULL_WEIGHT_CELLS = 4


def _grade_crop(kernels: np.ndarray, count: int, targets: np.ndarray) -> np.ndarray:
    """(2, count): the grade and the weight of each kernel, from the background's at 0."""
    words = np.unique(targets[Target.WORD], return_inverse=True)[1].ravel()
    width = words.max() + 1

    def shared(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
        pairs = labels.ravel() * width + words
        return np.bincount(pairs, values.ravel(), count * width).reshape(count, width)

    area = np.maximum(np.bincount(kernels.ravel(), minlength=count), 1)
    inside = shared(kernels, targets[Target.TEXT]) / area[:, None]
    # A cell of slack, since the kernel of small text is hardly thicker than that.
    grown = cv2.dilate(kernels.astype(np.float32), np.ones((3, 3), np.uint8)).astype(np.intp)
    covered = shared(grown, targets[Target.KERNEL])
    fit = (inside * covered / np.maximum(covered.sum(axis=0), 1e-6)).max(axis=1)
    on_line, known = (
        shared(kernels, values).sum(axis=1) / area > 0.5
        for values in (targets[Target.LINE], targets[Target.WEIGHT] > 0)
    )
    # A labelled line does not say where its words end.
    fit[on_line] = inside[on_line].max(axis=1)
    grade = np.interp(fit, _FITS, _GRADES) * np.clip(2 * inside.sum(axis=1) - 0.5, 0, 1)
    weight = known * np.minimum(area / _FULL_WEIGHT_CELLS, 1)
    weight[0] = 0
    # A page full of words should not outvote the photographs in its batch.
    return np.stack([grade, weight / np.sqrt(max(weight.sum() / 6, 1))])


def grade_kernels(
    chances: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's kernel, numbered through the batch; then each kernel's grade and weight."""
    numbers, graded, first = [], [], 0
    for chance, crop in zip(chances, targets, strict=True):
        inside = (chance > TextmapOptions.threshold).view(np.uint8)
        count, kernels = cv2.connectedComponents(inside, connectivity=4)
        numbers.append(kernels + first)
        graded.append(_grade_crop(kernels, count, crop))
        first += count
    grades, weights = np.hstack(graded).astype(np.float32)
    return np.stack(numbers).astype(np.int64), grades, weights
