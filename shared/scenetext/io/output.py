"""The one way to write an output: to standard output, or to a file that is whole or not there.

A file is written as FILE.partial by one run at a time, and takes its name once it is closed. It
keeps the permissions of the file that it replaces, and a symbolic link keeps pointing to it.
"""

import csv
import errno
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO, TextIO, TypeVar

from scenetext.core.errors import RunError, UsageError
from scenetext.core.records import Record
from scenetext.io.filetypes import MEDIA_SUFFIXES, kind_of
from scenetext.io.locks import sole_writer
from scenetext.io.paths import followed, has_content, is_among, partial_path

Inputs = Iterable[str | Path]
Result = TypeVar("Result", bound=Record | tuple[Record, object])


@contextmanager
def open_output(path: Path | None, inputs: Inputs = (), *, sync: bool = True) -> Iterator[BinaryIO]:
    """What `-o` names; None or `-` is standard output. An exception leaves the old file as it was.

    It is a usage error to name one of `inputs`, or a file that another run is writing. So open the
    output before the work that fills it.
    """
    if path is None or is_stream(path):
        with open_stream(path) as stream:
            yield stream
        return
    with claim(path, inputs) as target:
        partial = partial_path(target)
        try:
            with create_partial(target) as stream:
                yield stream
                if sync and not stream.closed:
                    flush_to_disk(stream)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def open_text(path: Path | None, inputs: Inputs = ()) -> Iterator[TextIO]:
    """As `open_output`, for UTF-8. It also refuses a name that is an image's or a video's."""
    check_not_media(path)
    with open_output(path, inputs) as stream:
        text = io.TextIOWrapper(stream, "utf-8", "backslashreplace", newline="", write_through=True)
        try:
            yield text
        finally:
            with suppress(OSError):  # The stream itself reports it, as it closes.
                text.detach()


def write_output(path: Path, content: bytes | memoryview) -> None:
    """One of many small files, for which waiting on the disk would take longer than the work."""
    with open_output(path, sync=False) as stream:
        stream.write(content)


def require_good_record(results: Iterable[Result], *outputs: Path | None) -> Iterator[Result]:
    """Pass on records, or (record, result) pairs, that are to replace `outputs`.

    If one of those has content, nothing comes before a record without an error has. If there is
    none, this raises: so call it inside the `with`, or before it, and the old file stays.
    """
    at_stake = [path for path in outputs if path and not is_stream(path) and has_content(path)]

    def checked(remaining: Iterator[Result]) -> Iterator[Result]:
        first = []
        for result in remaining:
            first.append(result)
            if (result if isinstance(result, Record) else result[0]).error is None:
                yield from chain(first, remaining)
                return
        raise RunError(f"{at_stake[0]}: left as it was, since this run had no good record")

    return checked(iter(results)) if at_stake else iter(results)


def write_csv_row(stream: IO[str], cells: Sequence[object]) -> None:
    """A row that ends in a line feed. `csv` quotes a carriage return only if rows end with one."""
    row = io.StringIO()
    csv.writer(row).writerow(cells)
    stream.write(row.getvalue().removesuffix("\r\n") + "\n")


def is_stream(path: Path) -> bool:
    """Standard output, a device or a pipe, none of which can be renamed over."""
    if str(path) == "-" or str(path).startswith(("/dev/std", "/dev/fd/")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def open_stream(path: Path | None) -> Iterator[BinaryIO]:
    if path is None or str(path) in ("-", "/dev/stdout"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with path.open("ab") as stream:
            yield stream


@contextmanager
def claim(path: Path, inputs: Inputs = ()) -> Iterator[Path]:
    """The file behind `path`, once it is known that this run, and no other, may replace it."""
    target = followed(path)
    if target.is_dir():
        raise UsageError(f"{path}: is a folder, but the output is a single file")
    check_not_input(path, inputs)
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with sole_writer(target):
        yield target


def check_not_input(path: Path, inputs: Inputs) -> None:
    """Whatever standard input reads is an input too."""
    inputs = [*inputs, "-"]
    for name in (path, partial_path(followed(path))):
        if is_among(name, inputs):
            raise UsageError(f"{name} is an input; write to another file")


def check_not_media(path: Path | None) -> None:
    if path is None or is_stream(path) or path.is_dir():
        return
    is_media = path.is_file() and kind_of(path, unknown="records") != "records"
    if is_media or path.suffix.lower() in MEDIA_SUFFIXES:
        raise UsageError(f"{path} names an image or video, which this command does not write")


def create_partial(target: Path) -> BinaryIO:
    """An empty FILE.partial, which from the start is no more public than FILE."""
    partial = partial_path(target)
    partial.unlink(missing_ok=True)
    mode = 0o600 if target.exists() else 0o666
    partial.touch(mode, exist_ok=False)
    stream = partial.open("r+b")
    copy_permissions(target, partial)
    return stream


def copy_permissions(old: Path, new: Path) -> None:
    """If `old` exists. A new folder may be searched by whoever may read `old`."""
    with suppress(OSError):  # Some file systems have no permissions.
        status = old.stat()
        mode = stat.S_IMODE(status.st_mode)
        if sys.platform != "win32":
            for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):
                    os.chown(new, owner, group)
        if new.stat().st_gid != status.st_gid:  # The old group's rights must not go to another.
            mode &= ~stat.S_IRWXG
        new.chmod(mode | (mode & 0o444) >> 2 if new.is_dir() else mode)


def flush_to_disk(stream: BinaryIO) -> None:
    stream.flush()
    os.fsync(stream.fileno())
