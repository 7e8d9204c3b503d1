"""A record as a notebook shows it."""

import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.io.sources import picture_of
from scenetext.outputs.drawing import draw_result
from scenetext.outputs.saving import encode, unbounded

MOST_PIXELS = 1_500_000
"""The picture is stored in the notebook, so it is kept small."""


def record_png(record: Record) -> bytes | None:
    """What `draw` shows. Without its file, as for an array, the ground is grey."""
    if record.error is not None or not record.width * record.height:
        return None
    draw = unbounded(lambda record, picture: draw_result(record, picture, MOST_PIXELS))
    try:
        pixels = draw(record, picture_of(record))
    except InputError:
        blank = np.full((record.height, record.width, 3), 96, np.uint8)
        pixels = draw(record, Picture.of(blank))
    return bytes(encode(pixels).content)
