"""Files that take their name only when they are whole, and that have one writer at a time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from scenetext.core.errors import UsageError


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields the path to write to: renamed to `path` on success, and removed on failure."""
    if path.exists() and not path.is_file():  # A device or a pipe cannot be renamed over.
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial_path(path)
        partial_path(path).replace(path)
    finally:
        partial_path(path).unlink(missing_ok=True)


@contextmanager
def open_text(output: Path | None) -> Iterator[TextIO]:
    """A UTF-8 stream for `-o`: a whole file, or standard output."""
    if output is None or str(output) == "-":
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as stream:
            yield stream
    elif output.is_dir():
        raise UsageError(f"{output}: is a folder, but the output is a single file")
    else:
        with whole_file(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            yield file


def lock(stream: BinaryIO, *, wait: bool = True) -> bool:
    """Hold an advisory lock until the file is closed. False if another process has it."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(stream, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:  # Some network file systems have no locks.
            return not isinstance(error, BlockingIOError)
    return True
