"""What `eval` and `export` take in: records, or another detector's label files."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.formats.files import File, list_files
from scenetext.formats.reading import LABEL_SUFFIXES, is_mask, read_labels
from scenetext.formats.truth import Entry
from scenetext.io.filetypes import kind_of
from scenetext.io.jsonl import numbered_lines, parse_record

_RECORD_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*"recipe"\s*:', re.DOTALL)
log = logging.getLogger(__name__)


def read_results(paths: Sequence[Path], root: Path = Path()) -> Iterator[Record | Entry]:
    """Stream the records among `paths`, then the label files, which are read as one set."""
    label_files: list[File] = []
    for path in paths or [Path("-")]:
        if path.is_dir() and (record_files := sorted(path.glob("*.jsonl"))):
            yield from sound_records(record_files, root)
        elif path.is_dir() or _holds_labels(path):
            files = list_files(path)
            if not any(file.suffix in LABEL_SUFFIXES or is_mask(file) for file in files):
                raise _not_results(path)
            label_files += files
        else:
            yield from sound_records([path], root)
    yield from read_labels(label_files)


def sound_records(paths: Sequence[Path], root: Path = Path()) -> Iterator[Record]:
    """Stream records without opening their images. Errors and damaged lines are logged instead."""
    for path in paths or [Path("-")]:
        if path.is_dir() or (path.exists() and kind_of(path, unknown="records") != "records"):
            raise _not_results(path)
        for origin, line in numbered_lines(path):
            try:
                record = parse_record(line, origin, root)
            except InputError as error:
                log.error("%s", error)
                continue
            if record.error is None:
                yield record
            else:
                log.error("%s: an error record: %s", origin, record.error)


def _holds_labels(path: Path) -> bool:
    """By the extension, unless records were saved under it."""
    file = File(path)
    if not path.is_file() or not (file.suffix in (*LABEL_SUFFIXES, ".zip") or is_mask(file)):
        return False
    with path.open("rb") as stream:
        head = stream.read(4096)
    return not _RECORD_START.match(head) and bool(head or file.suffix != ".json")


def _not_results(path: Path) -> UsageError:
    return UsageError(f"{path}: holds no results; for images, pipe `scenetext detect` into this")
