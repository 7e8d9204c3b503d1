"""Character truth. A set may hold millions of rows, so each file is read when first needed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from scenetext.formats.files import File, decode_lines
from scenetext.formats.rows import read_characters
from scenetext.formats.truth import Region, rectangle


class CharacterFile(Sequence[Region]):
    def __init__(self, file: File) -> None:
        self._file = file

    @cached_property
    def _characters(self) -> list[Region]:
        return read_characters(str(self._file), decode_lines(self._file, self._file.read_bytes()))

    def __len__(self) -> int:
        return len(self._characters)

    def __getitem__(self, index: Any) -> Any:
        return self._characters[index]


def words_of(characters: Sequence[Region]) -> list[Region]:
    """Boxes around the characters of each word, for truth that has nothing better."""
    members = defaultdict(list)
    for character in characters:
        members[character.word].append(character)
    words = []
    for group in members.values():
        corners = np.vstack([character.polygon for character in group])
        text = "".join(character.text or "" for character in group).strip() or None
        ignore = all(character.ignore for character in group)
        words.append(Region(rectangle(*corners.min(axis=0), *corners.max(axis=0)), text, ignore))
    return words
