"""Pictures and records made by hand, so that tests of outputs depend on no model."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scenetext.core.geometry import box_corners, outline
from scenetext.core.masks import Mask, store_packed
from scenetext.core.records import Component, Line, Record, Word
from scenetext.io.jsonl import record_line


def record_for(pixels, image="a.png", **fields):
    height, width = pixels.shape[:2]
    return Record(recipe="fused", image=image, width=width, height=height, **fields)


def add_word(record, shape, angle=0.0, *, line=False, **fields):
    """`shape` is a box or a polygon."""
    points = np.array(shape, float)
    points = box_corners(points) if points.ndim == 1 else points
    place = outline(points, angle, record.width, record.height)
    word = Word(id=record.new_id(), **({"score": 0.9} | fields), **place)
    record.words.append(word)
    if line:
        record.lines.append(Line(id=record.new_id(), score=word.score, words=[word.id], **place))
    return word


def store_masks(record, masks):
    """Keep `masks`, by id, for those of the record's components that have one."""
    ids = [component.id for component in record.components if component.id in masks]
    kept = [masks[key] for key in ids]
    windows = [(mask.left, mask.top, *mask.pixels.shape[::-1]) for mask in kept]
    scales = np.array([mask.scale for mask in kept], np.float64)
    pixels = np.concatenate([np.zeros(0, bool), *(mask.pixels.ravel() for mask in kept)])
    store_packed(record, ids, np.array(windows, np.int32).reshape(-1, 4), scales, pixels)


def add_components(record, ink, stroke_width=3.0):
    """A component with a mask for each patch of `ink`, from left to right."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    masks = {}
    for label, (x, y, w, h, _) in sorted(list(enumerate(stats.tolist()))[1:], key=lambda s: s[1]):
        key = record.new_id()
        record.components.append(
            Component(id=key, box=(x, y, x + w, y + h), stroke_width=stroke_width)
        )
        masks[key] = Mask(labels[y : y + h, x : x + w] == label, x, y, 1.0)
    store_masks(record, masks)
    return list(masks)


def write_text(pixels, text, at, size=30, outline=0):
    """White text on a copy of `pixels`, and its box."""
    image, font = Image.fromarray(pixels), ImageFont.load_default(size)
    draw = ImageDraw.Draw(image)
    draw.text(at, text, "white", font, stroke_width=outline, stroke_fill="black")
    return np.array(image), draw.textbbox(at, text, font, stroke_width=2)


def flat(width=200, height=100, color=(90, 110, 130)):
    return np.full((height, width, 3), color, np.uint8)


def save_image(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)


def save_records(path, records):
    path.write_bytes(b"".join(map(record_line, records)))


def load_image(path):
    with Image.open(path) as image:
        return np.array(image)


def names_in(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))
