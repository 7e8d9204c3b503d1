"""The angle at which a page's rows lie, and its words' boxes in that frame."""

from collections.abc import Sequence

import numpy as np

from scenetext.core.geometry import length_and_height, text_axes
from scenetext.core.records import Word

_FEWEST, _MOST = 12, 1500
"""The words that it takes to tell skew from their places, and the most that are sampled."""
_SKEW, _MOST_TRIALS = 5.0, 150
_CLEARLY = 1.05
_LONG_LINE = 7
"""In heights."""


def boxes_in_frame(words: Sequence[Word], angle: float) -> np.ndarray:
    """(n, 4) start, top, end and bottom, as seen along `angle`."""
    points = np.array([point for word in words for point in word.polygon]) @ text_axes(angle).T
    firsts = np.cumsum([0] + [len(word.polygon) for word in words[:-1]])
    return np.hstack([np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)])


def page_angle(lines: Sequence[Sequence[Word]]) -> float:
    """The lines' median angle, by length: one tilted sign or stray word does not turn the page."""
    words = [word for line in lines for word in line]
    lengths, heights = np.array([length_and_height(word.polygon) for word in words]).T
    vectors = np.maximum(lengths, heights) * np.exp(1j * np.radians([word.angle for word in words]))
    counts = np.array([len(line) for line in lines])
    vectors = np.add.reduceat(vectors, firsts := counts.cumsum() - counts)
    centre = np.angle(vectors.sum(), deg=True)
    turns = (np.angle(vectors, deg=True) - centre + 180) % 360 - 180
    order = turns.argsort()
    weights = abs(vectors)[order].cumsum()
    angle = round(centre + turns[order[weights.searchsorted(weights[-1] / 2)]], 2)
    if len(words) < _FEWEST:
        return float(angle)
    boxes, height = boxes_in_frame(words, angle), float(np.median(heights))
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    along, down = (centres[firsts + counts - 1] - centres[firsts]).T
    # Long lines show the skew by themselves, even where the rows of two columns do not line up.
    is_long = along > _LONG_LINE * height
    if 2 * counts[is_long].sum() > len(words):
        return float(angle - np.degrees(np.median(np.arctan2(down, along)[is_long])))
    return float(angle + _skew(boxes[:: len(words) // _MOST + 1], height))


def _skew(boxes: np.ndarray, height: float) -> float:
    """The turn that gathers the words most tightly into rows.

    A short word a few degrees off is reported as level, yet across a table that adds up to rows.
    """
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    step = max(
        np.degrees(height / 3 / max(np.ptp(middles), np.ptp(boxes[:, 0]), 1)), _SKEW / _MOST_TRIALS
    )
    turns = step * np.arange(-int(_SKEW / step), int(_SKEW / step) + 1)
    depths = np.tan(np.radians(turns))[:, None] * boxes[:, ::2].ravel() + middles.repeat(2)
    bins = ((depths - depths.min()) / (height / 4)).astype(int)
    size = bins.max() + 2
    bins += size * np.arange(len(turns))[:, None]
    counts = np.bincount(bins.ravel(), minlength=size * len(turns)).reshape(-1, size)
    sharpness = np.square(counts[:, 1:] + counts[:, :-1]).sum(axis=1).astype(float)
    sharpness[turns == 0] *= _CLEARLY
    return float(turns[sharpness.argmax()])
