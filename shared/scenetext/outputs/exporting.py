"""Puts exported records in their place: a stream, a file, a folder or a zip."""

import logging
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from msgspec.structs import replace

from scenetext.core.errors import UsageError
from scenetext.core.records import Record
from scenetext.formats import writing
from scenetext.formats.files import image_key
from scenetext.formats.hocr import hocr_document
from scenetext.formats.results import sound_records
from scenetext.formats.truth import Level
from scenetext.io.output import (
    check_not_media,
    is_stream,
    open_output,
    open_text,
    require_good_record,
    write_output,
)
from scenetext.io.output_folder import ArchiveNames, OutputFolder
from scenetext.io.paths import relative_path
from scenetext.io.sources import file_of

_ONE_FILE = {
    "paddleocr": writing.write_paddleocr,
    "coco": writing.write_coco,
    "csv": writing.write_csv,
}
_SUBMISSION_ROWS = {"icdar2013": writing.icdar2013_rows, "icdar2015": writing.icdar2015_rows}
_HOCR_SUFFIXES = (".hocr", ".html")
log = logging.getLogger(__name__)


def export(
    paths: Sequence[Path],
    form: str,
    output: Path | None,
    level: Level = "words",
    root: Path = Path(),
) -> None:
    """Write the records in `paths`, or on standard input, in the format `form`."""
    records = require_good_record(_having(level, sound_records(paths, root)), output)
    if form in _ONE_FILE:
        with open_text(output, paths) as stream:
            _ONE_FILE[form](records, level, stream)
    elif form == "hocr" and (
        output is None or is_stream(output) or output.suffix in _HOCR_SUFFIXES
    ):
        folder = Path() if output is None or is_stream(output) else output.parent
        with open_text(output, paths) as text:
            pages = ((record, relative_path(file_of(record, root), folder)) for record in records)
            text.writelines(hocr_document(pages))
    elif output is None or str(output) == "-":
        raise UsageError(f"{form} has a file for each image: name a folder or a .zip with -o")
    elif output.suffix.lower() == ".zip":
        with open_output(output, paths) as file, zipfile.ZipFile(file, "w") as archive:
            _fill_zip(archive, records, form, output, level, root)
    else:
        check_not_media(output)
        _write_folder(records, form, OutputFolder(output, f"export {form}", paths), level, root)


def _having(level: Level, records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        record.require(level)
        yield record


def _write_folder(
    records: Iterable[Record], form: str, folder: OutputFolder, level: Level, root: Path
) -> None:
    for record in records:
        file = _file_for(record, form, folder, root)
        document = _document(record, form, level, folder.path, root)
        # People correct LabelMe files in place, and that work must survive a second export.
        if form == "labelme" and file.exists() and file.read_bytes() != document:
            log.error("%s: kept, as it may hold corrections; remove it to export it again", file)
            continue
        write_output(file, document)


def _fill_zip(
    archive: zipfile.ZipFile,
    records: Iterable[Record],
    form: str,
    output: Path,
    level: Level,
    root: Path,
) -> None:
    names = ArchiveNames(output)
    for record in records:
        # A bare ZipInfo has a fixed date, so that the same records give the same bytes.
        member = zipfile.ZipInfo(_file_for(record, form, names, root).name)
        member.external_attr = 0o644 << 16
        document = _document(record, form, level, output.parent, root)
        archive.writestr(member, document, zipfile.ZIP_DEFLATED)


def _file_for(record: Record, form: str, folder: OutputFolder, root: Path) -> Path:
    source = file_of(record, root)
    if form not in _SUBMISSION_ROWS:
        return folder.file(record, source, ".hocr" if form == "hocr" else ".json")
    renamed = replace(record, image=f"res_{PurePath(record.image).name}")
    file = folder.file(renamed, source, ".txt")
    if image_key(file.name) != image_key(record.image, record.frame, record.page):
        log.warning(
            "%s: written as %s, which will not pair with its truth", record.label, file.name
        )
    return file


def _document(record: Record, form: str, level: Level, folder: Path, root: Path) -> bytes:
    if form in _SUBMISSION_ROWS:
        return _SUBMISSION_ROWS[form](record, level).encode()
    image_path = relative_path(file_of(record, root), folder)
    if form == "hocr":
        return "".join(hocr_document([(record, image_path)])).encode()
    return writing.labelme_document(record, level, image_path).encode()
