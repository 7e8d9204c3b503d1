"""Frames of clips and animations: chosen and timed for a first stage, and found again later."""

import math
import os
import re
import threading
import weakref
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from scenetext.core.errors import InputError
from scenetext.core.settings import Reading
from scenetext.io.decoders import upright
from scenetext.io.stills import animation_frames, check_size, kind_of_image

_SEEK_BEYOND = 250
"""Frames. Key frames are seldom further apart, so a shorter gap is quicker to decode through."""
_SLACK = 1e-6
_ASF_SIZE = re.compile(rb"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11.{32}(.{8})", re.DOTALL)
"""The file's size, in its File Properties object."""
_ANY_TAGS: Any = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Until PyAV 19, which lacks the option, a title that is not UTF-8 made a clip unreadable."""
_MATRICES, _UNSPECIFIED = (0, 1, 4, 5, 6, 7, 9), 2
"""FFmpeg converts only these colour matrices. Taken as the usual one, others keep their luma."""
_PICTURE_FORMATS = re.compile(r"image2|\w+_pipe|mjpeg|tty|bin|xbin|adf|idf")
"""FFmpeg takes for these a still, any file with a JPEG inside, and text with some extensions."""
_converters = threading.local()


class Frame(NamedTuple):
    number: int
    time: float
    decoded: av.VideoFrame

    @property
    def duration(self) -> float:
        """In seconds; 0 where the container does not say."""
        return float((self.decoded.duration or 0) * (self.decoded.time_base or 0))

    def size(self, ignore_rotation: bool) -> tuple[int, int]:
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self._orientation(ignore_rotation) > 4 else (width, height)

    def _orientation(self, ignore_rotation: bool) -> int:
        """The container's rotation tag, as the EXIF orientation that does the same."""
        return 1 if ignore_rotation else (1, 8, 3, 6)[round(self.decoded.rotation / 90) % 4]

    def pixels(self, ignore_rotation: bool) -> np.ndarray:
        if not hasattr(_converters, "own"):  # Setting one up costs more than a conversion.
            _converters.own = VideoReformatter()
        rgb = _converters.own.reformat(self.decoded, format="rgb24", threads=1).to_ndarray()
        return upright(np.ascontiguousarray(rgb), self._orientation(ignore_rotation))


def is_video(path: Path) -> bool:
    """Whether FFmpeg finds moving pictures in it, and not merely a song's cover."""
    with suppress(InputError):
        container, stream = open_clip(path, "")
        with container:
            is_cover = stream.disposition & av.stream.Disposition.attached_pic
            is_picture = is_cover or _PICTURE_FORMATS.fullmatch(container.format.name)
            return not is_picture and stream.codec_context.width > 0
    return False


def chosen_frames(file: Path | bytes, name: str, reading: Reading) -> Iterator[Frame]:
    """The frames that `reading` asks for. Damage raises InputError after the last good one."""
    first, last_slot = None, -1
    with closing(_decode(file, name, reading.start, reading.end)) as frames:
        for frame in frames:
            if frame.time < reading.start - _SLACK:
                continue
            first = frame.number if first is None else first
            if (frame.number - first) % reading.every:
                continue
            if reading.fps is not None:
                # A millisecond's grace, as some containers round their times to that.
                slot = math.floor((frame.time - reading.start + 0.001) * reading.fps)
                if slot <= last_slot:
                    continue
                last_slot = slot
            yield frame
    if first is None:
        raise InputError(f"{name}: no frames" + (" from --start on" if reading.start else ""))


class Ticket:
    """A claim on a frame, which is decoded only if somebody redeems it or a later one."""

    def __init__(self, cursor: "Cursor", number: int, time: float) -> None:
        self.cursor, self.number, self.time = cursor, number, time
        self.frame: Frame | None = None

    def redeem(self) -> Frame:
        return self.cursor.fetch(self)


class Cursor:
    """Decodes a clip forward for several threads, keeping only frames that hold a ticket."""

    def __init__(self, file: Path | bytes, name: str) -> None:
        self.file, self.name = file, name
        self._lock = threading.Lock()
        self._tickets: weakref.WeakValueDictionary[int, Ticket] = weakref.WeakValueDictionary()
        self._frames: Generator[Frame, None, None] | None = None
        self._next = 0

    def ticket(self, number: int, time: float) -> Ticket:
        return self._tickets.setdefault(number, Ticket(self, number, time))

    def fetch(self, ticket: Ticket) -> Frame:
        with self._lock:
            if ticket.frame is not None:
                return ticket.frame
            frames, self._frames = self._frames, None
            if frames is None or not self._next <= ticket.number <= self._next + _SEEK_BEYOND:
                frames = _decode(self.file, self.name, ticket.time, None, known=ticket.number)
            for frame in frames:
                if (holder := self._tickets.get(frame.number)) is not None:
                    holder.frame = frame
                if frame.number == ticket.number:
                    self._frames, self._next = frames, frame.number + 1
                    return frame
            raise InputError(f"{self.name}: it has no frame {ticket.number}")


def open_clip(path: Path, name: str) -> tuple[InputContainer, VideoStream]:
    """The container, which the caller closes, and the stream whose frames are read."""
    try:
        # A playlist passed off as a clip must not make us open network addresses.
        # As plain `options`, this crashes PyAV 17 on files that do not list their streams.
        local = {"protocol_whitelist": "file"}
        container = av.open(f"file:{path}", container_options=local, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise InputError(f"{name}: not a readable video: {error.strerror}") from error
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream) or stream.codec_context is None:
        container.close()
        raise InputError(f"{name}: it has no video stream that can be decoded")
    stream.codec_context.thread_count = 1
    return container, stream


def _decode(
    file: Path | bytes, name: str, start: float, end: float | None, known: int | None = None
) -> Generator[Frame, None, None]:
    """Frames from `start` or earlier. `known` is the number of the frame at `start`."""
    if isinstance(file, bytes) or kind_of_image(file) == "animation":
        yield from _animation(file, name, end)
        return
    if start > 0 and (known is None or known > _SEEK_BEYOND):
        with closing(_timed_frames(file, name, start, end)) as frames:
            landed = _land(frames, start)
            if landed is not None and (known is None or abs(landed[0] - start) < _SLACK):
                number = _frames_before(file, name, landed[1].pts) if known is None else known
                yield Frame(number, *landed)
                yield from (Frame(n, *timed) for n, timed in enumerate(frames, number + 1))
                return
    with closing(_timed_frames(file, name, 0, end)) as frames:
        yield from (Frame(n, *timed) for n, timed in enumerate(frames))


def _animation(file: Path | bytes, name: str, end: float | None) -> Iterator[Frame]:
    """Pillow decodes these, so that transparency is treated as in a still."""
    time = 0
    for number, (pixels, delay) in enumerate(animation_frames(file, name)):
        if end is not None and time / 1000 >= end - _SLACK:
            return
        decoded = av.VideoFrame.from_ndarray(pixels, "rgb24")
        decoded.pts, decoded.duration, decoded.time_base = time, delay, Fraction(1, 1000)
        yield Frame(number, time / 1000, decoded)
        time += delay


def _land(
    frames: Iterator[tuple[float, av.VideoFrame]], start: float
) -> tuple[float, av.VideoFrame] | None:
    """The first frame from `start` on; None if the seek cannot be trusted."""
    previous = -math.inf
    try:
        for time, frame in frames:
            if frame.pts is None or time <= previous:
                return None
            if time >= start - _SLACK:
                overshot = previous == -math.inf and time > start + _SLACK
                return None if overshot else (time, frame)
            previous = time
    except InputError:
        pass
    return None


def _frames_before(path: Path, name: str, pts: int | None) -> int:
    """Counting packets is far quicker than decoding them. Those before any frame give none."""
    with closing(_timed_frames(path, name, 0, None)) as frames:
        first = next(frames)[1].pts or 0
    container, stream = open_clip(path, name)
    count = 0
    with container:
        for packet in container.demux(stream):
            if pts is None or (packet.dts is not None and packet.dts >= pts):
                break
            if packet.size and packet.pts is not None and not packet.is_discard:
                count += first <= packet.pts < pts
    return count


def _timed_frames(
    path: Path, name: str, seek: float, end: float | None
) -> Generator[tuple[float, av.VideoFrame], None, None]:
    """Decoded frames with their times as a player shows them: from the start of the clip."""
    container, stream = open_clip(path, name)
    origin = (container.start_time or 0) / av.time_base
    interval = 1 / float(stream.guessed_rate or 25)
    # A broadcast may be joined anywhere, and cannot be decoded until its next key frame.
    is_broadcast = container.format.flags & (Flags.ts_discont | Flags.no_timestamps).value
    time, damage = None, None
    with container:
        for frame in _frames_or_damage(container, stream, seek and seek + origin, origin):
            if isinstance(frame, str):
                if time is not None or not is_broadcast:
                    damage = damage or f"near {time or 0:.2f} s: {frame}"
                continue
            check_size(frame.width, frame.height, name)
            if frame.colorspace not in _MATRICES:
                frame.colorspace = _UNSPECIFIED
            due = 0 if time is None else time + interval
            time = due if frame.time is None else frame.time - origin
            if end is not None and time >= end - _SLACK:
                break
            yield round(time, 6) + 0.0, frame
    if damage:
        raise InputError(f"{name}: damaged video {damage}")


def _frames_or_damage(
    container: InputContainer, stream: VideoStream, seek: float, origin: float
) -> Iterator[av.VideoFrame | str]:
    """Decode all that can be decoded, with a description in place of each thing that cannot."""
    # AVI stamps packets, not pictures: where they are reordered, the stamps are taken in turn.
    restamp = container.format.name == "avi" and stream.codec_context.has_b_frames
    stamps: deque[int | None] = deque()
    interval, reached, count = 1 / float(stream.guessed_rate or 25), 0.0, 0
    try:
        if seek and restamp:
            return  # The caller then decodes from the beginning.
        if seek:
            container.seek(int(seek * av.time_base))
        for packet in container.demux(stream):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None:
                length = max(float((packet.duration or 0) * packet.time_base), interval)
                reached = max(reached, float(stamp * packet.time_base) + length - origin)
            # An empty packet with a time says that the picture stays. One without ends the stream.
            if stamp is not None and not packet.size:
                continue
            try:
                frames = stream.decode(packet)
            except av.FFmpegError as error:
                yield str(error.strerror)
                continue
            if restamp:
                stamps.append(packet.dts)
            for frame in frames:
                if restamp:
                    frame.pts = stamps.popleft() if stamps else None
                count += 1
                yield frame
            if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                yield "a frame is incomplete"
    except av.FFmpegError as error:
        yield str(error.strerror)
    if not 0 < stream.frames <= count and _ends_early(stream, reached, origin):
        yield "the file ends early"


def _ends_early(stream: VideoStream, reached: float, origin: float) -> bool:
    if stream.container.format.name != "asf":
        return reached < _duration(stream, origin) - 0.25
    # Its one duration is that of the sound too, and its frames have none.
    with Path(stream.container.name.removeprefix("file:")).open("rb") as file:
        promised = _ASF_SIZE.search(file.read(1 << 16))
        return bool(promised and file.seek(0, os.SEEK_END) < int.from_bytes(promised[1], "little"))


def _duration(stream: VideoStream, origin: float) -> float:
    """What the header promises: demuxers take a truncated file's end for the clip's."""
    if stream.container.format.name == "avi" and stream.time_base is not None:
        return float(stream.frames * stream.time_base)
    if stream.duration is not None and stream.time_base is not None:
        return float(stream.duration * stream.time_base)
    if match := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        hours, minutes, seconds = map(float, match.groups())  # Matroska.
        return hours * 3600 + minutes * 60 + seconds - origin
    return 0
