"""What lies between two words of a line."""

import cv2
import numpy as np

from scenetext.core.geometry import Extent, extent_of
from scenetext.core.picture import Picture
from scenetext.core.records import Outlined
from scenetext.core.straighten import straighten

NARROWEST_SPACE, WIDEST_SPLIT = 0.15, 1.0
"""In outline heights. Outlines are too loose to tell a space by, so the blank is measured."""
_ROWS, _REACH, _UNDERSCORE = 32, 0.4, 0.1
_BLANK = 0.35
"""Of the strongest column's contrast, the most that a blank one has."""


def gap_between(first: Outlined, second: Outlined) -> Extent:
    """As tall as both. Its length is negative where they overlap."""
    a, b = (extent_of(word.polygon, first.angle) for word in (first, second))
    top, bottom = min(a.top, b.top), max(a.bottom, b.bottom)
    return Extent(first.angle, min(a.end, b.end), top, max(a.start, b.start), bottom)


def shows_space(picture: Picture, gap: Extent) -> bool:
    """Whether a blank as wide as a space lies there, with no stray point or underscore."""
    start, end = sorted((gap.start, gap.end))
    around = gap._replace(start=start, end=end, bottom=gap.bottom + _UNDERSCORE * gap.height)
    strip = straighten(picture, around.padded(_REACH * gap.height, 0).corners(), _ROWS)
    contrast = np.ptp(cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), axis=0)
    inked, height = contrast > _BLANK * contrast.max(), _ROWS / (1 + _UNDERSCORE)
    inset = round(_REACH * height) + 2
    if gap.length > 0 and inked[inset:-inset].any():
        return False
    widest = np.diff(np.flatnonzero(np.r_[True, inked, True])).max() - 1
    return bool(widest >= NARROWEST_SPACE * height)
