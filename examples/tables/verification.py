"""Counts the words that `cnn-verify` kept and dropped, for the stroke paper's Table 4.

    python verification.py BEFORE.jsonl AFTER.jsonl TRUTH

The paper does not say which candidates are text. Here, those that labelled words cover by half.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scenetext.core.records import Record
from scenetext.formats.truth_set import TruthSet, load_truth
from scenetext.io.jsonl import read_records
from scenetext.scoring.overlaps import find_overlaps

MIN_COVER = 0.5


def count(before: Iterable[Record], after: Iterable[Record], truths: TruthSet) -> dict[str, int]:
    counts = Counter(text=0, text_kept=0, other=0, other_kept=0)
    for candidates, verified in zip(before, after, strict=True):
        if (truth := truths.get(candidates.image)) is None:
            continue
        cover = np.zeros(len(candidates.words))
        polygons = [word.polygon for word in candidates.words]
        for pair in find_overlaps(truth.regions, polygons, upright=False):
            cover[pair.detection] += pair.area_precision
        kept = {word.id for word in verified.words}
        for word, share in zip(candidates.words, cover, strict=True):
            kind = "text" if share >= MIN_COVER else "other"
            counts[kind] += 1
            counts[f"{kind}_kept"] += word.id in kept
    return counts


if __name__ == "__main__":
    before, after, truth = map(Path, sys.argv[1:])
    print(json.dumps(count(read_records([before]), read_records([after]), load_truth(truth))))
