"""Writing H.264 clips, with the sound of the clip that they came from."""

import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from scenetext.core.errors import InputError

FORMATS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
_COPIED_SOUND = ("aac", "ac3", "alac", "eac3", "mp3")
"""What all three formats hold, and players expect in them. Any other becomes AAC."""
_TICK = Fraction(1, 90000)
_BT_709 = 1

Frames = Iterable[tuple[float, np.ndarray]]


def write_clip(
    frames: Frames,
    file: BinaryIO,
    crf: int = 20,
    suffix: str = ".mp4",
    source: VideoStream | None = None,
) -> None:
    """Write RGB frames, each at its own time in seconds.

    From `source` come its container's sound and its pixels' shape and colours, and nothing else:
    no subtitles, chapters or tags.
    """
    frames = iter(frames)
    first = next(frames)
    with av.open(file, "w", FORMATS[suffix], container_options={"fflags": "+bitexact"}) as output:
        stream = _add_video(output, first[1].shape, crf, source)
        sound = iter(()) if source is None else _sound(_container_of(source), output)
        waiting = next(sound, None)
        for packet in _encoded(itertools.chain([first], frames), stream, _end_of(source)):
            while waiting is not None and _time(waiting) <= _time(packet):
                output.mux(waiting)
                waiting = next(sound, None)
            output.mux(packet)
        for packet in itertools.chain([] if waiting is None else [waiting], sound):
            output.mux(packet)


def _container_of(stream: VideoStream) -> InputContainer:
    return cast(InputContainer, stream.container)


def _end_of(source: VideoStream | None) -> float:
    """When its last frame ends. Beside sound, the container's length may be the sound's."""
    if source is None or source.container.streams.audio:
        return 0
    return (_container_of(source).duration or 0) / av.time_base


def _add_video(
    output: OutputContainer, shape: tuple[int, ...], crf: int, source: VideoStream | None
) -> VideoStream:
    rate = source and source.guessed_rate
    stream = output.add_stream("libx264", rate or 25, {"crf": str(crf), "preset": "veryfast"})
    codec = stream.codec_context
    codec.height, codec.width = (side + side % 2 for side in shape[:2])  # Players want even sides.
    codec.pix_fmt, codec.time_base, stream.time_base = "yuv420p", _TICK, _TICK
    codec.colorspace, codec.color_range = _BT_709, ColorRange.MPEG
    codec.thread_count = 1  # More would change the bytes from run to run.
    if source is not None:
        codec.max_b_frames = 0  # With frames out of order, MP4 cuts a held last frame short.
        original = source.codec_context
        codec.color_primaries, codec.color_trc = original.color_primaries, original.color_trc
        if aspect := source.sample_aspect_ratio:
            was_turned = shape[0] != original.height and shape[0] == original.width
            codec.sample_aspect_ratio = 1 / aspect if was_turned else aspect
    return stream


def _encoded(frames: Frames, stream: VideoStream, end: float) -> Iterator[av.Packet]:
    """The last frame is held until `end`, or else for one frame's usual time."""
    step = round(1 / (stream.codec_context.framerate * _TICK))
    for frame in itertools.chain(_converted(frames, stream), [None]):
        packets = stream.encode(frame)
        for packet in packets:
            packet.duration = step
        if frame is None and packets:
            packets[-1].duration = max(step, round(end / _TICK) - (packets[-1].pts or 0))
        yield from packets


def _converted(frames: Frames, stream: VideoStream) -> Iterator[av.VideoFrame]:
    converter, last = VideoReformatter(), -math.inf
    for time, pixels in frames:
        rows, columns = pixels.shape[:2]
        if rows % 2 or columns % 2:
            pixels = np.pad(pixels, ((0, rows % 2), (0, columns % 2), (0, 0)), "edge")
        frame = converter.reformat(
            av.VideoFrame.from_ndarray(pixels, "rgb24"),
            stream.codec_context.width,
            stream.codec_context.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        last = max(round(time / _TICK), last + 1)  # Recordings do repeat a time now and then.
        frame.pts, frame.time_base = int(last), _TICK
        yield frame


def _sound(source: InputContainer, output: OutputContainer) -> Iterator[av.Packet]:
    """Every sound track's packets, timed as records are: from the start of the clip."""
    tracks = {}
    for track in source.streams.audio:
        if track.codec_context is None:
            raise InputError(f"{source.name.removeprefix('file:')}: its sound cannot be decoded")
        if track.codec_context.codec.canonical_name in _COPIED_SOUND:
            tracks[track.index] = output.add_stream_from_template(track), True
        else:
            layout = ("mono", "stereo")[track.channels - 1] if track.channels < 3 else track.layout
            tracks[track.index] = output.add_stream("aac", 48000, layout=layout), False
        tracks[track.index][0].metadata["language"] = track.language or "und"
    origin = Fraction(source.start_time or 0, av.time_base)
    for packet in source.demux(*source.streams.audio) if tracks else ():
        track = cast(av.AudioStream, packet.stream)
        stream, is_copied = tracks[track.index]
        shift = round(origin / cast(Fraction, track.time_base))
        if packet.pts is not None and packet.dts is not None:
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        if not is_copied:
            for frame in packet.decode():
                yield from stream.encode(cast(av.AudioFrame, frame))
        elif packet.size:
            packet.stream = stream
            yield packet
    for stream, is_copied in tracks.values():
        yield from () if is_copied else stream.encode()


def _time(packet: av.Packet) -> float:
    return float((packet.dts or 0) * packet.time_base)
