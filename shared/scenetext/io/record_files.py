"""Where records go: a stream, or a file with a folder of arrays, which a later run can resume."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO

from scenetext.core.errors import InputError
from scenetext.core.records import Record
from scenetext.io import output
from scenetext.io.jsonl import Snapshot, parse_record, snapshot
from scenetext.io.paths import has_content, partial_path
from scenetext.io.sources import recorded_path

_BUNDLE_FILE = re.compile(r"\d{6,}-[\w-]+\.npz")


class RecordStream:
    """Flushes each record, with its arrays inside it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._begun = stream, False
        self._is_pipe = False
        with suppress(OSError):
            self._is_pipe = stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)

    def write(self, snapshot: Snapshot, *, more: bool = False, key: str = "") -> None:
        """If `more` is known to follow, a pipe gets its opening brace together with this newline.

        So however this process ends, the next stage sees a cut line, and not a finished stream.
        """
        self._stream.write(memoryview(snapshot.line())[self._begun : -1])
        self._begun = more and self._is_pipe
        self._stream.write(b"\n{" if self._begun else b"\n")
        self._stream.flush()


class RecordFile:
    """Writes FILE.partial and FILE.arrays.partial/, which stay if the run is interrupted.

    What an earlier run left there is not touched before this one has something to put in its place.
    """

    def __init__(self, path: Path, root: Path, files: ExitStack) -> None:
        self.path, self._arrays = path, path.with_name(path.name + ".arrays")
        self._keys = partial_path(path.with_name(path.name + ".keys"))
        self._recorded_arrays = recorded_path(self._arrays, root)
        self._files, self._count = files, 0

    def written(self) -> Iterator[tuple[Record, str]]:
        """The whole records that an earlier run left, each with its key."""
        if not has_content(partial_path(self.path)):
            return
        keys = self._keys.read_text("ascii", "replace").split() if self._keys.exists() else []
        with partial_path(self.path).open("rb") as lines:
            for line, key in zip(lines, chain(keys, [""]), strict=False):
                try:
                    record = parse_record(line)
                except InputError:
                    return
                if line.endswith(b"\n"):
                    yield record, key

    def keep(self, count: int) -> None:
        """Go on after the first `count` of those."""
        self._count = count

    def write(self, snapshot: Snapshot, *, more: bool = False, key: str = "") -> None:
        """`key` is a word that stands for the input and options that made the record."""
        records, keys = self._streams
        self._count += 1
        # The key goes first, so that every whole record has one.
        for stream, line in (
            (keys, f"{key or '-'}\n".encode()),
            (records, snapshot.line(self._store)),
        ):
            stream.write(line)
            stream.flush()

    def publish(self) -> None:
        output.flush_to_disk(self._streams[0])
        self._files.close()
        if self._arrays.exists():  # The old records must not outlive their arrays.
            self.path.unlink(missing_ok=True)
            _remove_bundles(self._arrays)
        _move_bundles(partial_path(self._arrays), self._arrays)
        partial_path(self.path).replace(self.path)
        self._keys.unlink()

    @cached_property
    def _streams(self) -> tuple[BinaryIO, BinaryIO]:
        if not self._count:
            output.create_partial(self.path).close()
            _remove_bundles(partial_path(self._arrays))
        elif not self.path.exists():  # It may have been stopped between the renames.
            _move_bundles(self._arrays, partial_path(self._arrays))
        return self._reopened(partial_path(self.path)), self._reopened(self._keys)

    def _reopened(self, path: Path) -> BinaryIO:
        stream = self._files.enter_context(path.open("a+b"))
        stream.seek(0)
        stream.truncate(sum(map(len, islice(stream, self._count))))
        stream.seek(0, os.SEEK_END)
        return stream

    def _store(self, name: str, npz: bytes) -> str:
        folder, file = partial_path(self._arrays), f"{self._count:06d}-{name}.npz"
        if not folder.is_dir():
            folder.mkdir()
            output.copy_permissions(self.path, folder)
        (folder / file).write_bytes(npz)
        return f"{self._recorded_arrays}/{file}"


@contextmanager
def open_records(
    path: Path | None, root: Path = Path(), inputs: output.Inputs = ()
) -> Iterator[RecordStream | RecordFile]:
    """As `open_output`, for records: `out.write(snapshot(record))`."""
    if path is None or output.is_stream(path):
        with output.open_stream(path) as stream:
            yield RecordStream(stream)
        return
    output.check_not_media(path)
    with output.claim(path, inputs) as target, ExitStack() as files:
        file = RecordFile(target, root, files)
        yield file
        file.publish()


def write_records(
    records: Iterable[Record], path: Path | None, root: Path = Path(), inputs: output.Inputs = ()
) -> None:
    """Each is held back until the next has come, so that a pipe can be told of that one."""
    with open_records(path, root, inputs) as out:
        for current, following in pairwise(chain(map(snapshot, records), [None])):
            assert current is not None
            out.write(current, more=following is not None)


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
