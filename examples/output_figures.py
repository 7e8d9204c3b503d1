"""Measure `redact` and `crop` on ICDAR 2013, for docs/outputs.md and `scenetext redact --help`.

python examples/output_figures.py DATA/icdar2013
"""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from scenetext.formats.datasets import load_dataset
from scenetext.formats.truth import Sample, character_window, rectangle
from scenetext.io.sources import load_picture
from scenetext.scoring.overlaps import find_overlaps

COVERED = 0.95
"""Of a labelled box, whose corners are seldom ink."""
FILL = (255, 0, 255)


def measure_redaction(samples: list[Sample], folder: Path) -> None:
    """Looks at the files that were written, not at the records behind them."""
    images = [sample.image for sample in samples]
    subprocess.run(["scenetext", "redact", "--color", "magenta", "-o", folder, *images], check=True)
    safe, words, areas = [], [], []
    for sample in samples:
        pixels = load_picture(next(folder.glob(f"{sample.image.stem}.*"))).whole()
        filled = np.abs(pixels.astype(np.int16) - FILL).max(axis=2) < 60  # JPEG blurs the colour.
        labelled = [region for region in sample.truth.regions if not region.ignore]
        covered = [filled[character_window(region)].mean() >= COVERED for region in labelled]
        safe.append(all(covered))
        words += covered
        areas.append(filled.mean())
    print(f"redact: every word covered in {share(safe)} photographs; {share(words)} words;")
    print(f"        {np.mean(areas):.1%} of the average photograph is filled")


def measure_reading(samples: list[Sample], folder: Path) -> None:
    """A word is read if a crop over it has its letters and digits, in either case."""
    table, script = folder / "words.csv", Path(__file__).with_name("ocr_table.py")
    subprocess.run([sys.executable, script, "-o", table, *(s.image for s in samples)], check=True)
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    read = []
    for sample in samples:
        own = [row for row in rows if row["image"] == str(sample.image)]
        boxes = [rectangle(*(int(r[k]) for k in ("left", "top", "right", "bottom"))) for r in own]
        labelled = [r for r in sample.truth.regions if not r.ignore and plain(r.text or "")]
        right = set()
        for pair in find_overlaps(labelled, boxes, upright=True):
            text = own[pair.detection]["text"]
            readings = map(plain, [text, *text.split()])
            if pair.area_recall > 0.5 and plain(labelled[pair.truth].text or "") in readings:
                right.add(pair.truth)
        read += [index in right for index in range(len(labelled))]
    print(f"crop: Tesseract reads {share(read)} validation words")


def plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.1%})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds test/, and train/ with its validation.txt")
    parser.add_argument("--only", choices=["redact", "crop"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "redact":
            measure_reading(load_dataset(arguments.data / "train", "validation"), Path(scratch))
        if arguments.only != "crop":
            measure_redaction(load_dataset(arguments.data / "test"), Path(scratch, "redacted"))
