"""Which gaps between characters are spaces. Boxes are (start, top, end, bottom) along a line.

The network has already judged every gap, so the ink overrules it only where it is clear. Lengths
are in heights of the text, and were tuned on validation images.
"""

import numpy as np

_LETTER_GAP = 0.12
"""A gap within this of the usual one between letters is not a space."""
_FEWEST = 5
_LEAST_PIXELS = 28
"""In lower text, blur closes the spaces."""
_WIDEST_LETTER = 1.3
"""Anything wider is letters that ran together, whose gaps say nothing."""
_SPACE = (1.6, 0.25)
"""A space is wider than this many usual gaps, and this much more."""
_LOST_LETTER = 0.6
"""A gap this much wider than usual has room for a letter that was not found."""


def _gaps(boxes: np.ndarray) -> tuple[list[float], float]:
    """Each gap, and the usual one."""
    height = (boxes[:, 3] - boxes[:, 1]).max()
    gaps = ((boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 2])) / height).tolist()
    return gaps, max(sorted(gaps)[(len(gaps) - 1) // 2], 0)


def are_one_word(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the letters of two neighbouring proposals run on at their own spacing."""
    boxes = np.vstack([first, second])
    width, height = (boxes[:, 2:] - boxes[:, :2]).max(axis=0).tolist()
    if len(boxes) < _FEWEST or height < _LEAST_PIXELS or width > _WIDEST_LETTER * height:
        return False
    gaps, usual = _gaps(boxes)
    return bool(0 < gaps[len(first) - 1] < usual + _LETTER_GAP)


def spaces_in(boxes: np.ndarray) -> list[int]:
    """Where new words begin among one proposal's letters. A lone letter is never split off."""
    if len(boxes) < 4:
        return []
    gaps, usual = _gaps(boxes)
    least, most = _SPACE[0] * usual + _SPACE[1], usual + _LOST_LETTER
    heights = boxes[:, 3] - boxes[:, 1]
    is_letter = (heights > 0.45 * heights.max()).tolist()  # And not a dash or a stop.
    return [
        after
        for after in range(2, len(boxes) - 1)
        if least < gaps[after - 1] < most and is_letter[after - 1] and is_letter[after]
    ]
