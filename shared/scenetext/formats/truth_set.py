"""A set of labels, looked up by the image or frame that they belong to."""

from collections.abc import Sequence
from pathlib import Path

from scenetext.core.errors import InputError
from scenetext.formats.datasets import is_image
from scenetext.formats.files import image_key, list_files, pairing_stem
from scenetext.formats.reading import ambiguous_stem, read_labels
from scenetext.formats.truth import Entry, Level, Truth


class TruthSet:
    """`entries` by `image_key`. Two with one key are an error."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries: dict[str, Entry] = {}
        for entry in entries:
            key = image_key(entry.name, entry.frame, entry.page)
            first = self.entries.setdefault(key, entry)
            if first is not entry:
                raise ambiguous_stem(key, first.origin, entry.origin)
        self.level: Level = "lines" if any(e.truth.level == "lines" for e in entries) else "words"
        self._videos = {pairing_stem(entry.name) for entry in entries if entry.frame is not None}

    def get(self, image: str, frame: int | None = None, page: int | None = None) -> Truth | None:
        """The truth, or None if unlabelled. Frames that a video's labels skip have no text."""
        if entry := self.entries.get(image_key(image, frame, page)):
            return entry.truth
        return Truth() if frame is not None and pairing_stem(image) in self._videos else None


def load_truth(path: Path) -> TruthSet:
    """The labels in a file, folder or zip. Images with no labels at all are without text."""
    files = list_files(path)
    entries = read_labels(files) or [Entry(f.name, Truth(), str(f)) for f in files if is_image(f)]
    if not entries:
        raise InputError(f"{path}: holds no labels in a format that scenetext reads, and no images")
    return TruthSet(entries)
