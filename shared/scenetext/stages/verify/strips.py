"""What the character CNN sees: a word as a grey strip, and a window every few pixels along it."""

import string

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scenetext.core.geometry import is_stack
from scenetext.core.networks import network
from scenetext.core.picture import Picture
from scenetext.core.straighten import straighten

CHARACTERS = string.ascii_uppercase + string.digits
BACKGROUND = len(CHARACTERS)  # The 37th class.
WINDOW = 24
STRIDE = 4  # Pixels of a strip between the windows that one pass of the network scores.
WIDTHS = (0.5, 1.0, 1.5)  # The paper's k: a window's width over the word's height.

BAND_SCALE = round(WINDOW / min(WIDTHS))  # A band's columns to one word height.
BAND_MARGIN = max(WIDTHS) / 2  # In word heights: enough to fill a window round the shortest word.
_LEAST_DEVIATION = 2.0  # Grey levels, so that the noise on a blank wall is not blown up.


def lengthwise(polygon: ArrayLike) -> np.ndarray:
    """A tall quadrilateral turned to run downwards, as stacked letters do. Others as they are."""
    points = np.asarray(polygon, float)
    return np.roll(points, -1, axis=0) if len(points) == 4 and is_stack(points) else points


def band_of(picture: Picture, polygon: ArrayLike) -> np.ndarray:
    """The word and its margins, WINDOW high, less the local mean and over the local deviation.

    The paper normalises each window on its own. Normalising each column by the square around it
    comes to nearly the same, and lets overlapping windows share their convolutions.
    """
    grey = cv2.cvtColor(straighten(picture, polygon, BAND_SCALE, BAND_MARGIN), cv2.COLOR_RGB2GRAY)
    band = (grey[::2].astype(np.float32) + grey[1::2]) / 2
    moments = np.stack([band.mean(axis=0), np.square(band).mean(axis=0)])
    mean, mean_square = cv2.blur(moments, (BAND_SCALE + 1, 1))
    deviation = np.sqrt(np.maximum(mean_square - mean * mean, 0) + _LEAST_DEVIATION**2)
    return (band - mean) / deviation


def strip_of(band: np.ndarray, width: float, shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The band squeezed so that `width` word heights fill a window, and cut to whole strides.

    Also gives the centre of each window, in word heights from the word's start. A word narrower
    than a window gets one, centred on it. `shift` moves the windows right, in strip pixels.
    """
    scale = WINDOW / width
    squeezed = cv2.resize(band, None, fx=scale / BAND_SCALE, fy=1, interpolation=cv2.INTER_AREA)
    columns = squeezed.shape[1]
    count = max(round((columns - 2 * BAND_MARGIN * scale - WINDOW) / STRIDE), 0) + 1
    span = WINDOW + (count - 1) * STRIDE
    start = min((columns - span) // 2 + shift, columns - span)
    centres = (start + WINDOW / 2 + STRIDE * np.arange(count)) / scale - BAND_MARGIN
    return squeezed[:, start : start + span], centres


def classify(model: str, strip: np.ndarray) -> np.ndarray:
    """(windows, 37) class probabilities along a strip."""
    logits = network(model).run(None, {"strip": strip[None, None]})[0][0, :, 0]
    odds = np.exp(logits - logits.max(axis=0))
    probabilities: np.ndarray = (odds / odds.sum(axis=0)).T
    return probabilities
