"""Folders of images with their labels, for training and tuning."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Literal

from scenetext.core.errors import InputError
from scenetext.formats.files import File, decode_lines, list_files, pairing_stem
from scenetext.formats.reading import ambiguous_stem, is_mask, read_labels
from scenetext.formats.truth import Entry, Sample, Truth
from scenetext.io.filetypes import MEDIA_SUFFIXES

Split = Literal["train", "validation", "all"]
log = logging.getLogger(__name__)


def load_dataset(folder: Path, split: Split = "all", *, ignore_exif: bool = False) -> list[Sample]:
    """The labelled images under `folder`, sorted by path.

    Labels may be in any format that `read_labels` knows, anywhere in the folder, zipped or not.
    A folder without any holds pictures without text. Images that `validation.txt` lists are the
    validation split, and the rest are the train split.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    files = list_files(folder)
    images = [file.path for file in files if is_image(file) and file.member is None]
    entries = read_labels(files)
    samples = _pair(folder, images, entries) if entries else [Sample(i, Truth()) for i in images]
    if not samples:
        raise InputError(f"{folder}: holds no images{' that its labels name' if entries else ''}")
    listing = folder / "validation.txt"
    held_out = read_stems(listing) if listing.exists() else set()
    return [
        replace(sample, ignore_exif=ignore_exif)
        for sample in samples
        if split == "all" or (pairing_stem(sample.image.name) in held_out) == (split != "train")
    ]


def read_stems(listing: Path) -> set[str]:
    """The stems of the images in a list such as `validation.txt`, which has one name a line."""
    file = File(listing)
    names = (line.strip() for line in decode_lines(file, file.read_bytes()))
    return {pairing_stem(name) for name in names if name}


def is_image(file: File) -> bool:
    return MEDIA_SUFFIXES.get(file.suffix) == "image" and not is_mask(file)


def _pair(folder: Path, images: list[Path], entries: list[Entry]) -> list[Sample]:
    with_stem = defaultdict(list)
    for path in images:
        with_stem[pairing_stem(path.name)].append(path)
    paired: dict[Path, tuple[Path, Entry]] = {}
    lost = []
    for entry in entries:
        image = _image_of(entry, with_stem[pairing_stem(entry.name)])
        if image is None:
            lost.append(entry.origin)
            continue
        _, first = paired.setdefault(_place(image), (image, entry))
        if first is not entry:
            raise ambiguous_stem(pairing_stem(entry.name), first.origin, entry.origin)
    # An unlabelled image may well show text, so it cannot serve as a picture without any.
    unlabelled = [str(path) for path in images if _place(path) not in paired]
    for what, names in (("labels without an image", lost), ("unlabelled images", unlabelled)):
        if names and paired:
            log.warning("%s: leaving out %s: %d, the first %s", folder, what, len(names), names[0])
    return sorted((Sample(path, e.truth) for path, e in paired.values()), key=lambda s: s.image)


def _place(image: Path) -> Path:
    """Two links to one file are still two images."""
    return image.parent.resolve() / image.name


def _image_of(entry: Entry, namesakes: list[Path]) -> Path | None:
    """The still image that an entry labels: by its path if it gives one, or else by its stem."""
    if entry.frame is not None or entry.page is not None:
        return None
    if entry.base is not None:
        named = Path(entry.name.replace("\\", "/"))
        # PPOCRLabel's paths start at the folder's parent, exported ones at the working directory.
        elsewhere = [entry.base.parent / named, named] if len(namesakes) != 1 else []
        for path in (entry.base / named, *elsewhere):
            if path.is_file():
                return path
    if len(namesakes) > 1:
        raise ambiguous_stem(pairing_stem(entry.name), *namesakes[:2])
    return namesakes[0] if namesakes else None
