import math
from random import Random

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image

from scenetext.core.errors import InputError, UsageError
from scenetext.formats.datasets import load_dataset
from scenetext.synth import layouts, paint
from scenetext.synth.canvas import Canvas
from scenetext.synth.folder import Synthesiser, save, write_folder
from scenetext.synth.fonts import Fonts, covers
from scenetext.synth.scripts import LATIN, SCRIPTS
from scenetext.synth.sheet import Area, Sheet
from scenetext.synth.typeset import Galley, Style
from scenetext.synth.warp import bend, shift, view
from scenetext_tools.synth import command

STYLE = Style(LATIN, None, 40)


def small(seed=0, **others):
    return Synthesiser(Fonts([]), seed=seed, width=256, height=192, **others)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def typeset(text):
    galley = Galley()
    galley.add_line(STYLE, [STYLE.spell(list(word)) for word in text.split()], 0, 0)
    return galley.block(4, 4)


def stamped(block, degrees=0, centre=(200, 200), ink=(0, 0, 0)):
    canvas = Canvas(np.full((400, 400, 3), 255, np.uint8))
    height, width = block.ink.shape
    matrix = shift(*centre) @ view(Random(0), width, height, degrees, 0)
    canvas.stamp(paint.tinted(block.ink, ink), matrix, block)
    return canvas


def ink_of(canvas):
    return np.argwhere(canvas.pixels[..., 1] < 128)[:, ::-1] + 0.5


def test_a_picture_depends_only_on_the_seed_and_its_number(tmp_path):
    write_folder(small(), tmp_path / "all", 4)
    small().write(tmp_path / "last", range(3, 4))
    last = contents(tmp_path / "last")
    assert len(last) == 4
    assert last.items() <= contents(tmp_path / "all").items()
    assert not np.array_equal(small(0).picture(3).pixels, small(1).picture(3).pixels)


def test_workers_do_not_change_the_bytes(tmp_path):
    write_folder(small(), tmp_path / "one", 22)
    write_folder(small(), tmp_path / "two", 22, jobs=2)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_the_truth_reads_back_as_it_was_drawn(tmp_path):
    write_folder(small(), tmp_path, 12)
    samples = load_dataset(tmp_path)
    assert len(samples) == 12
    assert sum(len(sample.truth.regions) for sample in samples) > 40
    for index, sample in enumerate(samples):
        canvas = small().picture(index)
        for region, word in zip(sample.truth.regions, canvas.words, strict=True):
            assert region.text == (word.text if word.legible else None)
            assert np.abs(region.polygon - word.outline).max() <= 0.5
        mask = sample.truth.character_mask()
        assert np.array_equal(mask != 0, canvas.labels > 0)
        for label, character in enumerate(sample.truth.characters, start=1):
            left, top, width, height = cv2.boundingRect((mask == label).astype(np.uint8))
            assert character.box == (left, top, left + width, top + height)


@pytest.mark.parametrize("degrees", [0, 25, 90, 180, -135])
def test_an_outline_is_tight_and_starts_at_the_top_left_of_the_text(degrees):
    canvas = stamped(typeset("HELM"), degrees)
    (word,) = canvas.words
    along = np.array([math.cos(math.radians(degrees)), -math.sin(math.radians(degrees))])
    axes = np.array([along, [-along[1], along[0]]]).T
    ink = ink_of(canvas) @ axes
    (left, top), (right, bottom) = ink.min(axis=0) - 0.5, ink.max(axis=0) + 0.5
    expected = [[left, top], [right, top], [right, bottom], [left, bottom]]
    assert np.abs(word.outline @ axes - expected).max() < 1.5


@pytest.mark.parametrize("radians", [2.0, -2.0])
def test_a_curved_outline_follows_the_ink(radians):
    flat = typeset("HEMISPHERE")
    canvas = stamped(bend(flat, radians))
    outline = shapely.Polygon(canvas.words[0].outline)
    assert shapely.contains_xy(outline.buffer(2), ink_of(canvas)).all()
    assert outline.area == pytest.approx(shapely.Polygon(flat.words[0].outline).area, rel=0.05)
    top = canvas.words[0].outline[:7]
    assert (top[3, 1] < top[0, 1]) == (radians > 0)


def test_stacked_letters_make_one_tall_word():
    galley = Galley()
    galley.add_column(STYLE.spell(list("HOTEL")), 0, 0, 5)
    (word,) = stamped(galley.block(4, 4)).words
    width, height = word.outline[2] - word.outline[0]
    assert word.text == "HOTEL"
    assert height > 4 * width > 0


def test_a_thin_word_is_widened_about_its_ink():
    canvas = stamped(typeset("I"))
    (word,) = canvas.words
    assert np.ptp(word.outline[:, 0]) == pytest.approx(STYLE.size / 2)
    assert word.outline.mean(axis=0) == pytest.approx(ink_of(canvas).mean(axis=0), abs=1)


@pytest.mark.parametrize(
    "layout",
    ["prose", "table", "form", "receipt", "code", "terminal", "chat", "controls", "scattered"],
)
def test_a_layout_keeps_its_words_apart_and_inside_its_area(layout):
    area, boxes = Area(20, 20, 480, 380), []
    for seed in range(8):
        rng, canvas = Random(seed), Canvas(np.zeros((400, 500, 3), np.uint8))
        sheet = Sheet(Fonts([]), 500, 400, (255, 255, 255), (0, 0, 0))
        getattr(layouts, layout)(rng, sheet, area, Style(LATIN, None, 16))
        sheet.show(rng, canvas, shift(0, 0))
        words = [shapely.Polygon(word.outline).buffer(-3) for word in canvas.words]
        assert shapely.union_all(words).area == pytest.approx(sum(shapely.area(words)))
        boxes += words
    assert len(boxes) > 5 and shapely.box(*area).contains(shapely.union_all(boxes))


def test_quotes_and_separators_in_a_word_read_back(tmp_path):
    texts = ['"a"', "b;", "1,5", "C:\\x", ";"]
    save(stamped(typeset(" ".join(texts))), tmp_path, "marks", 90)
    (sample,) = load_dataset(tmp_path)
    assert [region.text for region in sample.truth.regions] == texts
    assert "".join(each.text for each in sample.truth.characters) == "".join(texts)


def test_cut_and_invisible_words_are_illegible_and_unseen_ones_are_left_out():
    cut = stamped(typeset("AAAA BBBB CCCC"), centre=(400, 200))
    assert [(word.text, word.legible) for word in cut.words] == [("AAAA", True), ("BBBB", False)]
    assert not stamped(typeset("PALE"), ink=(248, 248, 248)).words[0].legible


def test_without_fonts_only_latin_is_written():
    assert [script.name for script in Fonts([]).scripts] == ["Latin"]
    assert covers(None, "Exit")
    assert not covers(None, "出口")


def test_a_damaged_font_is_passed_over(tmp_path):
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    assert Fonts([tmp_path]).faces == {"Latin": [None]}


@pytest.mark.parametrize("script", SCRIPTS[1:], ids=lambda script: script.name)
def test_other_scripts_make_clusters_that_start_with_their_own_letters(script):
    rng = Random(0)
    starts = [cluster[0] for _ in range(50) for cluster in script.word(rng)]
    assert all(start.isalpha() and not start.isascii() for start in starts)


def test_held_out_backgrounds_are_not_used(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    Image.new("RGB", (60, 40), (0, 90, 0)).save(photos / "lawn.png")
    options = {"count": 8, "width": 128, "height": 128, "backgrounds": photos, "fonts": [photos]}
    command(tmp_path / "before", **options)
    Image.new("RGB", (60, 40), (200, 0, 0)).save(photos / "held.png")
    command(tmp_path / "with", **options)
    (photos / "validation.txt").write_text("held.png\n")
    command(tmp_path / "without", **options)
    assert contents(tmp_path / "before") == contents(tmp_path / "without")
    assert contents(tmp_path / "before") != contents(tmp_path / "with")


def test_an_unreadable_background_is_named(tmp_path):
    (tmp_path / "torn.jpg").write_bytes(b"\xff\xd8")
    with pytest.raises(InputError, match=r"torn\.jpg"):
        write_folder(small(backgrounds=[tmp_path / "torn.jpg"]), tmp_path / "out", 4)


def test_a_folder_in_use_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="already in use"):
        write_folder(small(), tmp_path, 1)
