"""Pictures and clips with known content, made without system fonts."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont


def sign(text="EXIT HERE", size=(320, 120), ink=(20, 20, 20), paper=(235, 230, 220)):
    image = Image.new("RGB", size, paper)
    font = ImageFont.load_default(48)
    ImageDraw.Draw(image).text((24, 30), text, ink, font, stroke_width=1)
    return image


def numbered_frame(number):
    """Ten stripes that spell `number` in binary, so that it survives compression."""
    bits = (number >> np.arange(10)) & 1
    return np.tile(np.repeat(bits * 255, 16).astype(np.uint8)[None, :, None], (48, 1, 3))


def number_in(pixels):
    return int(((pixels[24, 8::16, 0] > 127) << np.arange(10)).sum())


def write_coded(path, frames, codec, format=None, *, sound=0, hold=0, **settings):
    """25 frames a second, the last shown for `hold` frames, beside `sound` seconds of silence."""
    with av.open(str(path), "w", format=format) as container:
        stream = container.add_stream(codec, 25, {"threads": "1", "g": "10"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        if sound:
            audio = container.add_stream("mp2", 44100, layout="mono")
            silence = np.zeros((1, 44100 * sound), np.int16)
            samples = av.AudioFrame.from_ndarray(silence, "s16", "mono")
            samples.sample_rate, samples.pts = 44100, 0
            container.mux(audio.encode(samples) + audio.encode())
        packets = []
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = index
            packets += stream.encode(frame)
        packets += stream.encode()
        if hold:
            max(packets, key=lambda packet: packet.pts).duration = hold
        container.mux(packets)
    return path


def write_clip(path, frames, milliseconds=None, rotation=0, **options):
    """H.264 with B-frames, at 25 frames a second unless each frame's time is given."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 25, {"g": "30", "threads": "1"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        tick = Fraction(1, 1000) if milliseconds else Fraction(1, 25)
        stream.codec_context.time_base = tick
        if rotation:
            stream.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = milliseconds[index] if milliseconds else index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
