"""Names of files, and whether two names are one file."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def part_suffix(frame: int | None, page: int | None) -> str:
    return f"_frame{frame:06d}" if frame is not None else "" if page is None else f"_page{page}"


def relative_path(file: Path, folder: Path) -> str:
    """The way from `folder` to `file`. It is absolute if they are on different Windows drives."""
    place = file.parent.resolve() / file.name
    try:
        return os.path.relpath(place, folder.resolve())
    except ValueError:
        return str(place)


def followed(path: Path) -> Path:
    """The file that a symbolic link names, and any other path as it is."""
    if not path.is_symlink():
        return path
    target = Path(os.path.realpath(path))
    return target if path.is_absolute() else Path(relative_path(target, Path()))


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_among(target: Path, inputs: Iterable[str | Path]) -> bool:
    """Whether it is one of the files, by any name. `-` is whatever standard input reads."""
    for path in inputs if target.is_file() else ():
        with suppress(OSError):
            status = os.fstat(sys.stdin.fileno()) if str(path) == "-" else Path(path).stat()
            if os.path.samestat(status, target.stat()):
                return True
    return False
