"""Components' pixel masks and feature rows, kept in a record's arrays and keyed by id."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.records import Box, Record


class Mask(NamedTuple):
    """A component's pixels, cropped to it, on the grid of the image resized by `scale`."""

    pixels: np.ndarray
    """bool, (rows, columns)."""
    left: int
    top: int
    scale: float

    def filling(self, box: Box) -> np.ndarray:
        """The pixels stretched over the component's full-size `box`."""
        size = (box[2] - box[0], box[3] - box[1])
        smooth = cv2.INTER_AREA if self.scale > 1 else cv2.INTER_LINEAR
        return cv2.resize(self.pixels.astype(np.uint8) * 255, size, interpolation=smooth) > 127


def store_packed(
    record: Record, ids: Sequence[int], windows: np.ndarray, scales: np.ndarray, pixels: np.ndarray
) -> None:
    """Keep masks that lie end to end in `pixels`, as one array: NPZ is slow per member."""
    record.arrays["masks"] = {
        "ids": np.array(ids, np.int32),
        "windows": windows,
        "scales": scales,
        "bits": np.packbits(pixels),
    }


def load_packed(record: Record) -> tuple[list[int], np.ndarray, np.ndarray, np.ndarray]:
    """What `store_packed` was given. Windows are rows of left, top, columns and rows."""
    bundle = record.arrays["masks"]
    pixels = np.unpackbits(bundle["bits"]).view(bool)
    return bundle["ids"].tolist(), bundle["windows"], bundle["scales"], pixels


def load_masks(record: Record) -> dict[int, Mask]:
    """Masks by component id. A component that a user added has none."""
    if "masks" not in record.arrays:
        return {}
    ids, windows, scales, pixels = load_packed(record)
    masks, start = {}, 0
    for key, window, scale in zip(ids, windows.tolist(), scales.tolist(), strict=True):
        left, top, columns, rows = window
        end = start + rows * columns
        masks[key] = Mask(pixels[start:end].reshape(rows, columns), left, top, scale)
        start = end
    return masks


def store_features(record: Record, name: str, ids: Sequence[int], values: np.ndarray) -> None:
    record.arrays[name] = {"ids": np.array(ids, np.int32), "values": values}


def load_features(record: Record, name: str, ids: Sequence[int]) -> np.ndarray:
    """One row for each of `ids`. `name` is that of the stage which supplies them."""
    bundle = record.arrays.get(name)
    if bundle is not None and np.array_equal(bundle["ids"], ids):
        return bundle["values"]
    row_of = {} if bundle is None else {key: row for row, key in enumerate(bundle["ids"].tolist())}
    if bundle is None or any(key not in row_of for key in ids):
        raise InputError(f"{record.image}: features are missing; run `{name}` before this stage")
    return bundle["values"][[row_of[key] for key in ids]]
