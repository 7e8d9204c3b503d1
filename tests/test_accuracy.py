"""Floors on real validation images, each a little under the measured figure."""

from functools import cache

import cases
import numpy as np
import pytest

import scenetext
from scenetext.formats.datasets import load_dataset
from scenetext.run.pipeline import run_recipe
from scenetext.scoring import Counts
from scenetext.scoring.records import score_record

FLOORS = [
    ("fused", "icdar2013", "deteval", "f", 95),
    ("fused", "icdar2015", "iou", "f", 77),
    ("fused", "msra-td500", "iou", "f", 84.5),
    ("fused", "korean-signs", "deteval", "f", 82.5),
    ("fused", "indic-signs", "deteval", "f", 77),
    ("fused", "funsd", "deteval", "f", 86),
    ("fused", "funsd", "coverage", "recall", 98.5),
    ("fused", "sroie", "coverage", "recall", 99),
    ("fused", "born-digital", "coverage", "recall", 96),
    ("fast", "icdar2013", "deteval", "f", 92),
    ("fast", "funsd", "coverage", "recall", 98.5),
    ("stroke", "icdar2013", "deteval", "f", 91),
    ("cold", "icdar2013", "deteval", "f", 91),
    ("stroke-paper", "icdar2013", "deteval", "f", 77),
    ("cold-paper", "icdar2013", "deteval", "f", 67),
]


@cache
def detected(recipe, folder):
    samples = load_dataset(folder, "validation")
    return [(sample.truth, run_recipe(sample.picture(), recipe)) for sample in samples]


@pytest.mark.parametrize(("recipe", "name", "protocol", "figure", "floor"), FLOORS)
def test_a_recipe_keeps_its_accuracy(shared, recipe, name, protocol, figure, floor):
    level = "lines" if recipe == "cold-paper" else None  # As its paper is scored.
    pairs = detected(recipe, shared / "data" / name / "train")
    total = sum((score_record(*pair, protocol, level).counts for pair in pairs), Counts())
    assert 100 * getattr(total, figure) >= floor


def test_photographs_without_text_give_hardly_any_words(shared):
    pairs = detected("fused", shared / "data" / "no-text")
    assert np.mean([len(record.words) for _, record in pairs]) <= 0.05


def test_the_troublesome_pictures_are_covered_whole_and_in_order(shared):
    scores = {}
    for image in (shared / "cases" / "pictures").glob("*.png"):
        if labels := cases.read_labels(image.with_name(f"gt_{image.stem}.txt")):
            pixels = scenetext.open_image(image)[1].whole()
            scores[image.stem] = cases.score(scenetext.detect(pixels), pixels, labels)
            assert scenetext.detect(pixels, "fast").words, image.stem
    covered = [each.covered for each in scores.values()]
    assert np.mean(covered) >= 0.985 and min(covered) >= 0.92
    assert np.mean([each.whole for each in scores.values()]) >= 0.94
    for name in ("two_columns", "arabic", "vertical_japanese", "skewed_page"):
        assert scores[name].steps >= 0.95, name
