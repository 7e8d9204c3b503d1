"""Forests as arrays, their labels, and `scenetext train forest`."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from media import sign
from PIL import ImageDraw
from sklearn.ensemble import RandomForestClassifier

from scenetext.core.errors import UsageError
from scenetext.core.records import Component, Word
from scenetext.formats.truth import Region, Truth, rectangle
from scenetext.stages.cold.contours import Polygons
from scenetext.stages.cold.forest import Forests, Table, load_forests
from scenetext.training.forest_fit import Examples, Growth, as_arrays, fit_forest, unseen_by
from scenetext.training.forest_labels import OTHER, TEXT, UNSURE, label_components, label_words

NAMES = list("abcd")
TRUTH = Truth([Region(rectangle(0, 0, 200, 40)), Region(rectangle(0, 99, 80, 130), ignore=True)])


def random_table(seed, rows=500):
    return Table(NAMES, np.random.default_rng(seed).normal(size=(rows, 4)).astype(np.float16))


def save(path, forest):
    with path.open("wb") as file:
        Forests(forest, forest).save(file)
    return str(path)


@pytest.fixture(scope="module")
def fitted():
    values = random_table(0, 2000).values
    labels = (values[:, 0] * values[:, 1] > values[:, 2]).astype(int)
    return RandomForestClassifier(7, min_samples_leaf=3, random_state=0).fit(values, labels)


def test_a_saved_forest_votes_as_scikit_learn_does(fitted, tmp_path):
    forest = load_forests(save(tmp_path / "f.npz", as_arrays(fitted.estimators_, NAMES))).line
    table = random_table(1)
    expected = fitted.predict_proba(table.values)[:, 1]
    assert forest.vote(table) == pytest.approx(expected, abs=1 / 256)
    shuffled = Table(NAMES[::-1], table.values[:, ::-1])
    assert forest.vote(shuffled).tolist() == forest.vote(table).tolist()


@pytest.mark.parametrize(("field", "value"), [("children", 60000), ("features", 9)])
def test_a_forest_that_points_outside_its_arrays_is_refused(fitted, tmp_path, field, value):
    forest = as_arrays(fitted.estimators_, NAMES)
    getattr(forest, field)[0, 0] = value
    with pytest.raises(UsageError, match="not a model"):
        load_forests(save(tmp_path / "f.npz", forest))


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "text.npz").write_text("hello")
    np.savez(tmp_path / "other.npz", weights=np.ones(3))
    for name in ("text.npz", "other.npz"):
        with pytest.raises(UsageError, match=name):
            load_forests(str(tmp_path / name))


def test_held_out_trees_know_only_the_other_images():
    table = random_table(0)
    positive = (table.values[:, 0] > 0).astype(int)
    images = [Examples(table, positive), Examples(table, 1 - positive)]
    forest = fit_forest(images, NAMES, Growth(4, 3, 8, split_features=4), seed=0)
    assert np.abs(unseen_by(forest, 1).vote(table) - positive).mean() < 0.02
    assert np.abs(unseen_by(forest, 0).vote(table) - positive).mean() > 0.98


def test_components_are_labelled_from_word_outlines():
    cases = [
        ((5, 2, 35, 38), "dark", TEXT),
        ((45, 2, 75, 38), "dark", TEXT),
        ((12, 10, 28, 30), "light", OTHER),  # a hole
        ((50, 5, 60, 22), "dark", OTHER),  # a piece of a letter
        ((150, 5, 400, 38), "dark", OTHER),  # mostly outside the word
        ((90, 32, 96, 38), "dark", UNSURE),  # a full stop, perhaps
        ((5, 102, 25, 128), "light", UNSURE),
    ]
    components = [Component(id=0, box=box, polarity=polarity) for box, polarity, _ in cases]
    points = np.concatenate([rectangle(*each.box) for each in components])
    labels = label_components(TRUTH, components, Polygons(points, np.full(len(cases), 4)))
    assert labels.tolist() == [label for _, _, label in cases]


def test_words_are_labelled_by_how_they_fit():
    boxes = [(2, 0, 190, 42), (0, 0, 30, 40), (0, 0, 90, 40), (0, 100, 50, 128), (300, 0, 400, 40)]
    words = [Word(id=0, box=box, polygon=rectangle(*box).tolist(), angle=0) for box in boxes]
    assert label_words(TRUTH, words).tolist() == [TEXT, OTHER, UNSURE, UNSURE, OTHER]


@pytest.fixture
def rendered(tmp_path):
    """Sixteen pictures of one word among blots, a quarter of them for validation."""
    folder, random = tmp_path / "rendered", np.random.default_rng(0)
    folder.mkdir()
    for index, text in enumerate(["ROAD", "DUNE", "BANK", "SHOP"] * 4):
        image = sign(text, (320, 240))
        rows, columns = np.nonzero(np.array(image)[..., 0] < 128)
        box = columns.min(), rows.min(), columns.max(), rows.max()
        for x, y, width, height in random.integers((0, 110, 8, 8), (290, 210, 30, 30), (8, 4)):
            ImageDraw.Draw(image).ellipse((x, y, x + width, y + height), (20, 20, 20))
        image.save(folder / f"{index}.png")
        (folder / f"gt_{index}.txt").write_text(f'{", ".join(map(str, box))}, "{text}"\n')
    (folder / "validation.txt").write_text("0.png\n1.png\n2.png\n3.png\n")
    return folder


def test_a_trained_model_finds_held_out_words_and_repeats_exactly(sh, rendered, tmp_path):
    said = sh("scenetext train forest rendered -o one.npz --jobs 1").stderr
    assert "finding components: 1 of 12" in said and "before, `cold` with cold-forests" in said
    assert re.search(
        r"use `rf-filter --model one.npz --line-score .* recall 100.0%.* 4 images", said
    )
    sh("touch two.npz; scenetext train forest rendered -o two.npz --jobs 2 --overwrite")
    assert (tmp_path / "one.npz").read_bytes() == (tmp_path / "two.npz").read_bytes()
    done = sh("scenetext detect --recipe cold --set rf-filter.model=one.npz rendered/[0-3].png")
    assert len(done.records) == 4
    for record in done.records:
        best, *blots = sorted(record["words"], key=lambda word: -word["score"])
        assert len(best["components"]) == 4 and best["box"][3] < 100 and len(blots) <= 2


def test_training_without_text_says_so_and_writes_nothing(sh, rendered, tmp_path):
    done = sh("rm rendered/gt_*; scenetext train forest rendered -o one.npz", status=1)
    assert "labelled text" in done.stderr and not list(tmp_path.glob("one.npz*"))


def test_the_roc_example_gives_a_picture_and_an_area_for_each_k(sh, rendered, tmp_path):
    script = Path(__file__).parents[1] / "examples" / "cold_roc.py"
    rows = sh(f"{sys.executable} {script} rendered -o roc.png").stdout.splitlines()[2:]
    areas = {int(row.split("|")[1]): float(row.split("|")[3]) for row in rows}
    assert list(areas) == [2, 4, 6, 8, 10, 12] and min(areas.values()) > 0.75
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")
