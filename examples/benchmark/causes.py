"""Sort the default recipe's errors on validation images by cause, under the IoU protocol.

python examples/benchmark/causes.py DATA/icdar2013/train DATA/icdar2015/train ...
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from timing import table

import scenetext
from scenetext.formats.datasets import load_dataset
from scenetext.formats.truth import Region, Sample, character_window
from scenetext.scoring import score_polygons
from scenetext.scoring.overlaps import find_overlaps

CAUSES = ("merged", "split", "outline", "small", "huge", "faint", "script", "other", "false alarm")


def _why_unseen(word: Region, grey: np.ndarray) -> str:
    thickness = min(cv2.minAreaRect(word.polygon)[1])
    if thickness < 14:
        return "small"
    if thickness > min(grey.shape) / 5:
        return "huge"
    if grey[character_window(word)].std() < 22:
        return "faint"
    return "other" if (word.text or "").isascii() else "script"


def causes(sample: Sample, found: list[np.ndarray]) -> Counter[str]:
    """A cause for each missed word, and a count of the detections that touch no word."""
    words = sample.truth.regions
    score = score_polygons(words, found, "iou")
    pairs = find_overlaps(words, found, upright=False)
    covering = [pair for pair in pairs if pair.area_recall > 0.5]
    covers = Counter(pair.detection for pair in covering)
    merged = {pair.truth for pair in covering if covers[pair.detection] > 1}
    pieces = Counter(pair.truth for pair in pairs if pair.area_precision > 0.5)
    touched = [pair for pair in pairs if max(pair.area_recall, pair.area_precision) > 0.4]
    counts = Counter({"false alarm": len(set(score.false) - {pair.detection for pair in touched})})
    grey = cv2.imread(str(sample.image), cv2.IMREAD_GRAYSCALE)
    for index in score.missed:
        if index in merged:
            counts["merged"] += 1
        elif pieces[index] > 1:
            counts["split"] += 1
        elif any(pair.truth == index for pair in touched):
            counts["outline"] += 1
        else:
            counts[_why_unseen(words[index], grey)] += 1
    return counts


def main(*folders: str) -> None:
    rows = []
    for folder in folders:
        samples, counts = load_dataset(Path(folder), "validation"), Counter[str]()
        records = scenetext.Detector().batch(sample.image for sample in samples)
        for sample, record in zip(samples, records, strict=True):
            counts += causes(sample, [np.array(word.polygon) for word in record.words])
        total = sum(not word.ignore for sample in samples for word in sample.truth.regions)
        rows.append((folder, total, *(counts[cause] for cause in CAUSES)))
    table("Errors by cause", ("Validation images of", "words", *CAUSES), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
