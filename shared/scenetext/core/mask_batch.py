"""Many components' masks in flat arrays, which kernels take without a Python step for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenetext.core.masks import Mask, load_packed, store_packed
from scenetext.core.records import Component, Record

_BOX_MASK_SIDE = 64


class MaskBatch(NamedTuple):
    windows: np.ndarray
    """int32 (n, 4): left, top, columns and rows, each on the grid of its own scale."""
    scales: np.ndarray
    """float64 (n,)."""
    starts: np.ndarray
    """int64 (n,): where each mask's rows begin in `pixels`."""
    pixels: np.ndarray
    """bool, flat."""

    @classmethod
    def packed(cls, windows: np.ndarray, scales: np.ndarray, pixels: np.ndarray) -> "MaskBatch":
        """From masks that lie end to end in `pixels`."""
        sizes = windows[:, 2].astype(np.int64) * windows[:, 3]
        return cls(windows, scales, np.cumsum(sizes) - sizes, pixels)

    @classmethod
    def joined(cls, batches: Sequence["MaskBatch"]) -> "MaskBatch":
        if not batches:
            return cls.packed(np.zeros((0, 4), np.int32), np.zeros(0), np.zeros(0, bool))
        windows, scales, starts, pixels = map(np.concatenate, zip(*batches, strict=True))
        offsets = np.cumsum([0] + [len(batch.pixels) for batch in batches[:-1]])
        starts += np.repeat(offsets, [len(batch.starts) for batch in batches])
        return cls(windows, scales, starts, pixels)

    def take(self, chosen: np.ndarray | Sequence[int]) -> "MaskBatch":
        """Those at some positions, sharing `pixels`."""
        rows = np.asarray(chosen, np.intp)
        return MaskBatch(self.windows[rows], self.scales[rows], self.starts[rows], self.pixels)

    def mask(self, index: int) -> Mask:
        left, top, columns, rows = self.windows[index].tolist()
        pixels = self.pixels[self.starts[index] :][: rows * columns].reshape(rows, columns)
        return Mask(pixels, left, top, float(self.scales[index]))

    def boxes(self, width: int, height: int) -> np.ndarray:
        """int (n, 4), in the full-size image: inside it, and never empty."""
        near, size, scales = self.windows[:, :2], self.windows[:, 2:], self.scales[:, None]
        low = np.minimum(np.maximum(np.rint(near / scales), 0), (width - 1, height - 1))
        high = np.minimum(np.maximum(np.rint((near + size) / scales), low + 1), (width, height))
        return np.concatenate([low, high], axis=1).astype(int)


def load_batch(record: Record) -> MaskBatch:
    """A mask for each component, in order. One that a user added counts as its whole box."""
    batches, row_of = [], {}
    if "masks" in record.arrays:
        ids, *packed = load_packed(record)
        batches.append(MaskBatch.packed(*packed))
        if ids == [component.id for component in record.components]:
            return batches[0]
        row_of = {key: row for row, key in enumerate(ids)}
    rows, count = [], sum(len(batch.starts) for batch in batches)
    for component in record.components:
        if component.id not in row_of:
            batches.append(_whole_box(component))
            row_of[component.id], count = count, count + 1
        rows.append(row_of[component.id])
    return (batches[0] if len(batches) == 1 else MaskBatch.joined(batches)).take(rows)


def store_batch(record: Record, batch: MaskBatch) -> None:
    """Keep `batch` as the masks of the record's components, which are in the same order."""
    ends = batch.starts + batch.windows[:, 2].astype(np.int64) * batch.windows[:, 3]
    # Copy each run of masks that already lie end to end as one piece.
    breaks = np.flatnonzero(batch.starts[1:] != ends[:-1])
    firsts, lasts = batch.starts[:1].tolist(), ends[-1:].tolist()
    spans = zip(
        firsts + batch.starts[breaks + 1].tolist(), ends[breaks].tolist() + lasts, strict=True
    )
    pixels = np.concatenate([np.zeros(0, bool), *(batch.pixels[start:end] for start, end in spans)])
    ids = [component.id for component in record.components]
    store_packed(record, ids, batch.windows, batch.scales, pixels)


def _whole_box(component: Component) -> MaskBatch:
    left, top, right, bottom = component.box
    scale = 1.0
    while max(right - left, bottom - top) * scale > _BOX_MASK_SIDE:
        scale /= 2
    columns, rows = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    window = np.array([[round(left * scale), round(top * scale), columns, rows]], np.int32)
    return MaskBatch.packed(window, np.array([scale]), np.ones(columns * rows, bool))
