"""Names for the files that a command writes, such that none replaces a file it should not."""

import hashlib
import itertools
import logging
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.io.paths import is_among, part_suffix, relative_path

LEDGER = ".scenetext"
_LONGEST_STEM = 200  # bytes; most file systems allow 255, and endings need room
log = logging.getLogger(__name__)


class OutputFolder:
    """Files are named after their image's stem, with `~2`, `~3`... where that name is taken.

    A hidden ledger remembers which command and image each name was given to. So a second run
    replaces its own files and no others, and runs that share the folder, at once or in turn, keep
    out of each other's way. The ledger holds hashes, not paths: the folder may be passed on.
    """

    def __init__(self, path: Path, command: str, inputs: Sequence[str | Path] = ()) -> None:
        self.path, self._command, self._last_renamed = path, command, b""
        if str(path) == "-":
            raise UsageError("this command writes files, not standard output: name a folder")
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path}: is a file, but the output must be a folder")
        self._inputs = {Path(given).resolve() for given in inputs}
        here = path.resolve()
        around = self._inputs & {here, *here.parents}
        # The first folder is listed before anything is written, so a new one in it is not seen.
        if around and (path.exists() or around != {here.parent} & {Path(inputs[0]).resolve()}):
            raise UsageError(f"{path}: its files would be among the inputs; choose another folder")

    def file(self, record: Record, source: Path, ending: str, *, parts: bool = True) -> Path:
        """Where to write for `record`, whose image is at `source`.

        `ending` follows the stem, and the frame or page number unless `parts` is off.
        """
        return self.files(record, source, [ending], parts=parts)[0]

    def files(
        self, record: Record, source: Path, endings: Sequence[str], *, parts: bool = True
    ) -> list[Path]:
        """As `file`, in one transaction."""
        suffix = part_suffix(record.frame, record.page) if parts else ""
        tails = [suffix + ending for ending in endings]
        owner, wanted = self._owner(record, source), _stem(record)
        if any(is_among(self.path / (wanted + tail), [source]) for tail in tails):
            raise InputError(f"{record.image}: would be overwritten; choose another output folder")
        with self.lock():
            stem = self._stem_of(owner, wanted)
            names = [
                next(n for s in _variants(stem) if self._take(n := s + tail, owner))
                for tail in tails
            ]
        for name, tail in zip(names, tails, strict=True):
            if name != wanted + tail and owner != self._last_renamed:
                log.warning("%s: %s is taken, so writing %s", record.image, wanted + tail, name)
                self._last_renamed = owner
        return [self.path / name for name in names]

    def earlier(self, record: Record, source: Path, ending: str) -> str | None:
        """The name that an earlier run gave to `record` with this ending, if it did."""
        owner = self._owner(record, source)
        with self.lock():
            stem = self._stem_of(owner, _stem(record))
            name = stem + part_suffix(record.frame, record.page) + ending
            ours = self._first("SELECT owner = ? FROM files WHERE name = ?", owner, _key(name))
        return name if ours and not self.has_given(name) else None

    def remove(self, name: str) -> None:
        """Delete a file that `earlier` named. Call it while holding the lock."""
        self._ledger.execute("DELETE FROM files WHERE name = ?", (_key(name),))
        if (file := self.path / name).resolve() not in self._inputs:
            file.unlink(missing_ok=True)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Make other runs that write to this folder wait."""
        try:
            with self._ledger as ledger:
                ledger.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.Error as error:
            raise UsageError(f"{self.path / LEDGER}: {error}") from error

    def has_given(self, name: str) -> bool:
        """Whether this run has handed out the name."""
        return self._first("SELECT 1 FROM given WHERE name = ?", _key(name)) is not None

    def _stem_of(self, owner: bytes, wanted: str) -> str:
        """One stem for all of an image's files, so that two clips' frames never mingle."""
        kind = _key(f"{self._command}/{wanted}")
        number = self._first("SELECT number FROM stems WHERE owner = ?", owner)
        if number is None:
            number = 1 + (self._first("SELECT max(number) FROM stems WHERE stem = ?", kind) or 0)
            self._ledger.execute("INSERT INTO stems VALUES (?, ?, ?)", (owner, kind, number))
        return wanted if number == 1 else f"{wanted}~{number}"

    def _take(self, name: str, owner: bytes) -> bool:
        key, file = _key(name), self.path / name
        ours = self._first("SELECT owner = ? FROM files WHERE name = ?", owner, key)
        if os.path.lexists(file) if ours is None else not ours:
            return False
        if self.has_given(name) or file.resolve() in self._inputs:
            return False
        self._ledger.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (key, owner))
        self._ledger.execute("INSERT INTO given VALUES (?)", (key,))
        return True

    def _owner(self, record: Record, source: Path) -> bytes:
        place = relative_path(source, self.path)
        # An image from standard input has no path to tell it from the next.
        identity = repr(record.source) if record.image == "-" else place
        return _digest(f"{self._command}/{identity}")

    def _first(self, query: str, *values: bytes) -> int | None:
        row = self._ledger.execute(query, values).fetchone()
        return None if row is None else row[0]

    @cached_property
    def _ledger(self) -> sqlite3.Connection:
        ledger = sqlite3.connect(self._ledger_place(), timeout=60, isolation_level=None)
        ledger.executescript(
            """
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS stems (owner PRIMARY KEY, stem, number);
            CREATE INDEX IF NOT EXISTS numbers ON stems (stem, number);
            CREATE TABLE IF NOT EXISTS files (name PRIMARY KEY, owner) WITHOUT ROWID;
            CREATE TEMP TABLE given (name PRIMARY KEY) WITHOUT ROWID;
            """
        )
        return ledger

    def _ledger_place(self) -> str:
        self.path.mkdir(parents=True, exist_ok=True)
        return str(self.path / LEDGER)


class ArchiveNames(OutputFolder):
    """Names for the members of one new zip, which need no ledger on disk."""

    def __init__(self, archive: Path) -> None:
        super().__init__(archive / "members", "")

    def _ledger_place(self) -> str:
        return ":memory:"


def _stem(record: Record) -> str:
    stem = "stdin" if record.image == "-" else Path(record.image).stem
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    return stem


def _variants(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}~{number}" for number in itertools.count(2))


def _key(name: str) -> bytes:
    """Names that differ only in case are one file on some systems."""
    return _digest(name.casefold())


def _digest(text: str) -> bytes:
    return hashlib.blake2b(os.fsencode(text), digest_size=16).digest()
