"""Animations, written a frame at a time: Pillow's `save` holds them all, and merges equal ones."""

import itertools
from collections.abc import Iterable
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

Frames = Iterable[tuple[np.ndarray, int]]
"""RGB pixels, and for how many milliseconds they are shown."""
_MILLISECOND = Fraction(1, 1000)


def write_gif(frames: Frames, file: BinaryIO) -> None:
    """Each frame holds what changed since the last, with a palette of its own."""
    previous = None
    for pixels, duration in frames:
        image = Image.fromarray(pixels)
        if previous is None:
            file.writelines(GifImagePlugin.getheader(image.quantize(), info={"loop": 0})[0])
        changed = previous and (ImageChops.difference(image, previous).getbbox() or (0, 0, 1, 1))
        patch, corner = image.crop(changed).quantize(), changed[:2] if changed else (0, 0)
        options = {"duration": round(duration, -1), "disposal": 1, "include_color_table": True}
        file.writelines(GifImagePlugin.getdata(patch, corner, **options))
        previous = image
    file.write(b";")


def write_apng(frames: Frames, file: BinaryIO, last_duration: int) -> None:
    """FFmpeg must know how long the last frame lasts before it has the first."""
    frames, time = iter(frames), 0
    first = next(frames)
    options = {"plays": "0", "final_delay": f"{last_duration}/1000"}
    with av.open(file, "w", "apng", container_options=options) as output:
        stream = output.add_stream("apng")
        codec = stream.codec_context
        codec.height, codec.width = first[0].shape[:2]
        codec.pix_fmt, codec.time_base = "rgb24", _MILLISECOND
        for pixels, duration in itertools.chain([first], frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base, time = time, _MILLISECOND, time + duration
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
