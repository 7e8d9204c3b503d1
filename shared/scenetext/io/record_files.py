"""Where records go: standard output, or a file that takes its name only when it is whole."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.io.jsonl import Snapshot, parse_record
from scenetext.io.partial_files import lock, partial_path
from scenetext.io.sources import recorded_path

_BUNDLE_FILE = re.compile(r"\d{6,}-[\w-]+\.npz")


class RecordStream:
    """Flushes each record, with its arrays inside it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, snapshot: Snapshot) -> None:
        self._stream.write(snapshot.line())
        self._stream.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        pass


class RecordFile(RecordStream):
    """Writes FILE.partial and FILE.arrays.partial/, and renames them on a clean exit."""

    def __init__(self, path: Path, root: Path = Path(), *, resume: bool = False) -> None:
        self._path, self._arrays = path, path.with_name(path.name + ".arrays")
        self._recorded_arrays = recorded_path(self._arrays, root)
        self._count = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(partial_path(path).open("a+b"))
        if not lock(self._stream, wait=False):
            self._stream.close()
            raise UsageError(f"{path}: another run is writing it")
        if resume and not path.exists():  # It may have been stopped between the renames.
            _move_bundles(self._arrays, partial_path(self._arrays))
        if not resume:
            self.rewind(0)
            _remove_bundles(partial_path(self._arrays))

    def written(self) -> Iterator[Record]:
        """The whole records that an earlier run left."""
        self._stream.seek(0)
        for line in self._stream:
            try:
                record = parse_record(line)
            except InputError:
                return
            if line.endswith(b"\n"):
                yield record

    def rewind(self, count: int) -> None:
        """Keep only the first `count` records."""
        self._stream.seek(0)
        self._stream.truncate(sum(len(self._stream.readline()) for _ in range(count)))
        self._stream.seek(0, os.SEEK_END)
        self._count = count

    def write(self, snapshot: Snapshot) -> None:
        self._count += 1
        self._stream.write(snapshot.line(self._store))
        self._stream.flush()

    def _store(self, name: str, npz: bytes) -> str:
        file = f"{self._count:06d}-{name}.npz"
        partial_path(self._arrays).mkdir(exist_ok=True)
        (partial_path(self._arrays) / file).write_bytes(npz)
        return f"{self._recorded_arrays}/{file}"

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._stream:
            if error is None:
                self._publish()
            elif os.fstat(self._stream.fileno()).st_size == 0:
                partial_path(self._path).unlink()

    def _publish(self) -> None:
        os.fsync(self._stream.fileno())
        if self._arrays.exists():  # The old records must not outlive their arrays.
            self._path.unlink(missing_ok=True)
            _remove_bundles(self._arrays)
        _move_bundles(partial_path(self._arrays), self._arrays)
        partial_path(self._path).replace(self._path)


def open_records(path: Path | None, root: Path = Path(), *, resume: bool = False) -> RecordStream:
    """A context manager for `-o`: `with open_records(path) as out: out.write(snapshot(record))`."""
    if path is None or str(path) in ("-", "/dev/stdout"):
        return RecordStream(sys.stdout.buffer)
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file for the records")
    if path.exists() and not path.is_file():  # A device or a pipe cannot be renamed over.
        return RecordStream(path.open("wb"))
    return RecordFile(path, root, resume=resume)


def _move_bundles(source: Path, target: Path) -> None:
    if source.is_dir() and not target.exists():
        source.rename(target)
    elif source.is_dir():
        for file in source.iterdir():
            if not (target / file.name).exists():
                file.rename(target / file.name)
        _remove_bundles(source)


def _remove_bundles(folder: Path) -> None:
    """Remove our own files, and the folder if that empties it."""
    if folder.is_dir():
        for file in folder.iterdir():
            if _BUNDLE_FILE.fullmatch(file.name):
                file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
