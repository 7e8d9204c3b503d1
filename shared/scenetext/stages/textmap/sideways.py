"""A picture that lies on its side is turned for the network, which knows level text best."""

from collections.abc import Sequence

import cv2
import numpy as np

from scenetext.stages.textmap.channels import Channel
from scenetext.stages.textmap.maps import Maps, Network
from scenetext.stages.textmap.small_print import LONG_ROW

_LEVEL_COSINE = 0.4
_STEEP_SHARE = 0.4
_CLEAR_LEAD = 400
"""Pixels of rows."""
_CERTAIN = 5.0
_CLEARLY = 1.1
"""Clean text is found alike either way up. It is then taken to read downward, as a stack does."""


def turned(network: Network, *, clockwise: bool) -> Network:
    """It sees pixels a quarter turned, and gives maps of them as they were."""
    turn, sign = (cv2.ROTATE_90_CLOCKWISE, 1) if clockwise else (cv2.ROTATE_90_COUNTERCLOCKWISE, -1)

    def run_turned(pixels: np.ndarray) -> np.ndarray:
        cells = np.rot90(network(cv2.rotate(pixels, turn)), sign, axes=(1, 2))
        cosine, sine = cells[[Channel.COSINE, Channel.SINE]]
        cells[Channel.COSINE], cells[Channel.SINE] = sign * sine, -sign * cosine
        return cells

    return run_turned


def lies_on_its_side(overview: Sequence[Maps], rows: np.ndarray) -> bool:
    """Long `stroke_rows` settle it, as the network is unsure how small print lies."""
    widths, heights = (rows[:, 2:] - rows[:, :2]).T
    level, upright = (sides[sides >= LONG_ROW].sum() for sides in (widths, heights))
    if abs(level - upright) > max(_CLEAR_LEAD, (level + upright) / 2):
        return bool(upright > level)
    cosines = np.concatenate(
        [maps.cells[Channel.COSINE][maps.cells[Channel.TEXT] > -1] for maps in overview]
    )
    return bool((abs(cosines) < _LEVEL_COSINE).sum() > _STEEP_SHARE * len(cosines))


def is_surer(overview: Sequence[Maps], than: Sequence[Maps]) -> bool:
    return _sureness(overview) > _CLEARLY * _sureness(than)


def _sureness(overview: Sequence[Maps]) -> float:
    """The area of the words' cores at their best scale, weighted by their logits."""
    return max(
        float(maps.cells[Channel.CORE].clip(0, _CERTAIN).sum()) / maps.scale**2 for maps in overview
    )
