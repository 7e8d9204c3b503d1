"""Which tone is the ink, in a picture that is cut to a row of text."""

import cv2
import numpy as np

_CLEARLY = 0.75
"""A tone with this share of a crop's border is its ground."""
_LETTER = 0.65
"""The least share of a tight crop's height that a letter takes."""


def ground_of_crop(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """The ground's colour and the ink's contrast, in a picture that holds only a row of text.

    The ground mostly has the border. But bold capitals, cut tight, can have more of it; then the
    ground is the tone that runs from end to end, or lies in scraps: counters and notches.
    """
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    is_light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    tones = [1 - is_light, is_light]
    light_share = np.hstack([is_light[[0, -1]].ravel(), is_light[:, [0, -1]].ravel()]).mean()
    votes = [1 - light_share, light_share]
    if max(votes) < _CLEARLY:
        for index, tone in enumerate(tones):
            widths, heights, areas = cv2.connectedComponentsWithStats(tone)[2][1:, 2:].T
            is_tall = heights > _LETTER * len(tone)
            scraps = ~is_tall[areas > len(tone) ** 2 / 500]
            surrounds = (is_tall & (widths > 0.95 * tone.shape[1])).any()
            votes[index] += 2 * (scraps.sum() / max(len(scraps), 1) + surrounds)
    ink, ground = (
        np.median(pixels[tones[index].view(bool)], axis=0)
        if tones[index].any()
        else pixels[0, 0] * 1.0
        for index in np.argsort(votes, kind="stable")
    )
    return ground, float(abs(ink - ground).max())
