"""Reads a file, folder or zip of labels, in whichever of the known formats it holds."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePath

from scenetext.core.errors import InputError
from scenetext.formats import rows
from scenetext.formats.characters import CharacterFile, words_of
from scenetext.formats.csv_labels import read_csv
from scenetext.formats.files import File, decode_lines, list_files, pairing_stem, read_files
from scenetext.formats.json_labels import holds_paddle, read_json, read_paddle
from scenetext.formats.totaltext import holds_total_text, read_total_text
from scenetext.formats.truth import Entry, Truth
from scenetext.formats.xml_labels import read_xml

LABEL_SUFFIXES = (".txt", ".gt", ".xml", ".json", ".csv", ".hocr")
_UNREADABLE_SUFFIXES = (".mat", ".xlsx")
_NOT_LABELS = re.compile(r"(validation|readme|licen[cs]e|filestate|rec_gt)\.", re.IGNORECASE)
_MASK = re.compile(r".+_gt\.(png|bmp)", re.IGNORECASE)
_ROWS_TO_RECOGNISE = 5
log = logging.getLogger(__name__)


def label_paths(path: Path) -> set[Path]:
    """The files on disk that may hold the labels of a file, folder or zip."""
    return {f.path for f in list_files(path) if f.member or f.suffix in LABEL_SUFFIXES}


def is_mask(file: File) -> bool:
    return _MASK.fullmatch(file.name) is not None


def read_labels(files: list[File]) -> list[Entry]:
    """Everything that `files` label. Files of other kinds are passed over."""
    labels = _Labels()
    candidates = _candidates(files)
    unknown = [file for file, content in read_files(candidates) if not labels.add(file, content)]
    if len(unknown) == len(candidates):
        # Labels that we cannot read must not pass for pictures without text.
        unknown += [file for file in files if file.suffix in _UNREADABLE_SUFFIXES]
        if unknown:
            raise InputError(f"{unknown[0]}:1: not labels in a format that scenetext reads")
    for file in unknown:
        log.warning("%s: passed over, as it is in no label format that scenetext reads", file)
    return labels.entries(masks=[file for file in files if is_mask(file)])


def _candidates(files: list[File]) -> list[File]:
    """Those that may hold labels. Beside each ICDAR video `_GT.xml` lies a list of its words."""
    names = {file.name.lower() for file in files}
    word_lists = {name[:-4] + ".txt" for name in names if name.endswith("_gt.xml")}
    return [
        file
        for file in files
        if file.suffix in LABEL_SUFFIXES
        and not (_NOT_LABELS.match(file.name) or file.name.lower() in word_lists)
    ]


@dataclass
class _Labels:
    """What has been read so far. Rows wait until the whole set shows their layout."""

    finished: list[Entry] = field(default_factory=list)
    waiting: list[tuple[File, list[rows.LabelRow]]] = field(default_factory=list)
    characters: list[File] = field(default_factory=list)

    def add(self, file: File, content: bytes) -> bool:
        """Take a file in, and say whether it held labels."""
        if file.suffix in (".xml", ".hocr"):
            return self._finish(read_xml(file, content))
        lines = decode_lines(file, content)
        first = next((line for line in lines if line.strip()), "")
        if file.suffix == ".gt":
            found = list(rows.split_rows(str(file), lines))
            truth = rows.read_regions(found, rows.Layout.TURNED_BOXES)
            return self._finish([Entry(file.name, truth, str(file))])
        if file.suffix == ".json":
            return self._finish(read_json(file, lines))
        if file.suffix == ".csv" and (table := read_csv(file, lines)) is not None:
            return self._finish(table)
        if holds_paddle(first):
            return self._finish(read_paddle(file, lines))
        if holds_total_text(first):
            return self._finish([Entry(file.name, read_total_text(str(file), lines), str(file))])
        return self._add_rows(file, lines)

    def entries(self, masks: list[File]) -> list[Entry]:
        rows.mark_padding([found for _, found in self.waiting])
        all_rows = [row for _, found in self.waiting for row in found]
        rows.skip_scripts(all_rows)
        layout = rows.settle_layout(all_rows)
        entries = self.finished + [
            Entry(file.name, rows.read_regions(found, layout), str(file))
            for file, found in self.waiting
        ]
        mask_of, characters_of = _by_stem(masks), _by_stem(self.characters)
        with_words = {pairing_stem(entry.name) for entry in entries}
        for stem, file in (mask_of | characters_of).items():
            if stem not in with_words:
                words = words_of(CharacterFile(file)) if stem in characters_of else []
                entries.append(Entry(file.name, Truth(words), str(file)))
        for entry in entries:
            stem = pairing_stem(entry.name)
            entry.truth.mask_file = mask_of.get(stem)
            if stem in characters_of:
                entry.truth.characters = CharacterFile(characters_of[stem])
        return entries

    def _finish(self, entries: list[Entry] | None) -> bool:
        self.finished += entries or []
        return entries is not None

    def _add_rows(self, file: File, lines: list[str]) -> bool:
        stem = PurePath(file.name).stem
        opening = list(islice(rows.split_rows(str(file), lines), _ROWS_TO_RECOGNISE))
        # Tools give the ending `_gt` to lists of all kinds, but a `gt_` file is an image's labels.
        named_as_labels = not stem.startswith(pairing_stem(file.name))
        if rows.holds_characters(opening, named_so=stem.lower().endswith("_gt")):
            self.characters.append(file)
        elif named_as_labels or not opening or any(len(row.numbers) > 2 for row in opening):
            self.waiting.append((file, list(rows.split_rows(str(file), lines))))
        else:
            return False
        return True


def _by_stem(files: Iterable[File]) -> dict[str, File]:
    index: dict[str, File] = {}
    for file in files:
        stem = pairing_stem(file.name)
        if index.setdefault(stem, file) != file:
            raise ambiguous_stem(stem, index[stem], file)
    return index


def ambiguous_stem(stem: str, first: object, second: object) -> InputError:
    return InputError(f"the stem {stem!r} is ambiguous: {first} and {second} both have it")
