"""Files that take their name only when they are whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
