"""The five stroke stages, on whole pictures and inside proposed words."""

import cv2
import numpy as np
import pytest
from media import sign
from PIL import Image, ImageDraw, ImageFont

from scenetext.core.errors import UsageError
from scenetext.core.geometry import box_corners, outline
from scenetext.core.masks import load_masks
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.recipes import INSIDE_WORDS
from scenetext.run.pipeline import Call, run_recipe, stage_call

SIZE = (700, 600)


def lettering(text, height=60, angle=0):
    """The coverage of some text in 0..1, and a polygon around it."""
    image, font = Image.new("L", SIZE), ImageFont.load_default(height)
    x = (SIZE[0] - font.getlength(text) - 0.08 * height * len(text)) / 2
    for letter in text:
        ImageDraw.Draw(image).text((x, 300), letter, 255, font, "lm", stroke_width=height // 50)
        x += font.getlength(letter) + 0.08 * height
    corners = box_corners(np.array(image.getbbox()) + 0.1 * height * np.array([-1, -1, 1, 1]))
    turn = cv2.getRotationMatrix2D((350, 300), angle, 1)
    return cv2.warpAffine(np.asarray(image), turn, SIZE) / 255, corners @ turn[:, :2].T + turn[:, 2]


def painted(coverage, ink=(20, 30, 120), paper=(235, 230, 220)):
    return np.rint(paper + coverage[..., None] * np.subtract(ink, paper)).astype(np.uint8)


def inside(pixels, *polygons, angle=0, steps=INSIDE_WORDS):
    height, width = pixels.shape[:2]
    record = Record(recipe="fused", image="drawn", width=width, height=height)
    record.stages = [{"name": "textmap", "options": {}}]
    record.words = [Word(id=record.new_id(), **outline(p, angle, width, height)) for p in polygons]
    for step in steps:
        Call(step.stage, step.values).run(record, Picture.of(pixels))
    return record


def overlap(record, coverage):
    """Intersection over union of the components' pixels and the true ink. None may be shared."""
    found, masks = np.zeros(coverage.shape, int), load_masks(record)
    for each in record.components:
        left, top, right, bottom = each.box
        found[top:bottom, left:right] += masks[each.id].filling(each.box)
    assert found.max() == 1
    return ((found > 0) & (coverage > 0.5)).sum() / ((found > 0) | (coverage > 0.5)).sum()


def word_sizes(record):
    return sorted(len(word.components) for word in record.words)


@pytest.mark.parametrize("recipe", ["stroke", "stroke-paper"])
@pytest.mark.parametrize("colors", [((20, 20, 20), (235, 230, 220)), ((250, 250, 90), (0, 0, 90))])
def test_a_recipe_finds_the_words_and_letters_of_a_sign(recipe, colors):
    pixels = painted(lettering("HARBOUR  GATE")[0], *colors)
    record = run_recipe(Picture.of(pixels), recipe)
    assert word_sizes(record) == [4, 7] and len(record.lines) == 1
    letters = {member for word in record.words for member in word.components}
    assert {each.color for each in record.components if each.id in letters} == {colors[0]}


@pytest.mark.parametrize("angle", [30, 60, 90])
def test_a_turned_line_is_one_line(angle):
    record = run_recipe(Picture.of(painted(lettering("HARBOUR  GATE", angle=angle)[0])), "stroke")
    assert word_sizes(record) == [4, 7] and len(record.lines) == 1
    assert abs((record.lines[0].angle - angle + 90) % 180 - 90) <= 2


@pytest.mark.parametrize("height", [18, 230])
def test_small_and_huge_letters_are_found(height):
    assert word_sizes(run_recipe(Picture.of(painted(lettering("OPEN", height)[0])), "stroke")) == [
        4
    ]


@pytest.mark.parametrize("recipe", ["stroke", "stroke-paper"])
def test_cct_recovers_letters_before_between_and_after_those_left(recipe):
    picture = Picture.of(painted(lettering("HARBOUR")[0]))
    record = run_recipe(picture, recipe, {"swt.levels": 1, "svm-filter.min_score": 0}, steps=4)
    letters = sorted((c for c in record.components if c.polarity == "dark"), key=lambda c: c.box)
    assert len(letters) == 7
    record.keep_components([letters[2], letters[4]])
    stage_call("cct", {}).run(record, picture)
    found = sorted(each.box for each in record.components)
    assert np.abs(np.subtract(found, [each.box for each in letters])).max() <= 1
    assert {each.recovered_from for each in record.components[2:]} == {letters[2].id, letters[4].id}


def test_equation_1_is_not_widened_by_the_slope_of_a_blurred_edge():
    coverage = cv2.GaussianBlur(lettering("HARBOUR", 50)[0], (0, 0), 1.6)
    picture = Picture.of(painted(coverage, (20, 20, 20), (235, 235, 235)))
    record = run_recipe(picture, "stroke-paper", steps=2)
    assert sum(each.polarity == "dark" for each in record.components) == 7


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (40, 40)])
@pytest.mark.parametrize("recipe", ["stroke", "stroke-paper"])
def test_tiny_and_blank_pictures_hold_nothing(shape, recipe):
    record = run_recipe(Picture.of(np.zeros((*shape, 3), np.uint8)), recipe, {"swt.maps": True})
    assert not record.components and not record.words


@pytest.mark.parametrize("height", [24, 60])
def test_letters_as_bright_as_their_ground_are_found(height):
    pixels = painted(lettering("HARBOUR", height)[0], (220, 40, 40), (30, 140, 30))
    assert word_sizes(run_recipe(Picture.of(pixels), "stroke", steps=6)) == [7]


def test_recovered_components_alone_are_no_line():
    picture = Picture.of(painted(lettering("HARBOUR")[0]))
    record = run_recipe(picture, "stroke", steps=4)
    for component in record.components:
        component.score, component.recovered_from = None, 999
    stage_call("group-lines", {}).run(record, picture)
    assert not record.words


def test_the_maps_hold_full_size_widths_from_every_level():
    pixels = np.full((400, 400, 3), 255, np.uint8)
    pixels[50:350, 40:46] = pixels[50:350, 200:248] = 0
    maps = run_recipe(Picture.of(pixels), "stroke", {"swt.maps": True}, steps=1).arrays["maps"]
    assert maps["stroke_width_dark"][200, [42, 120, 224]].tolist() == [6, 0, 48]
    assert not maps["stroke_width_light"][200, [42, 224]].any()


@pytest.mark.parametrize(("height", "angle"), [(24, 0), (60, 0), (60, 35), (60, -90), (130, 0)])
def test_inside_a_word_dots_join_their_letters_and_punctuation_stays(height, angle):
    coverage, polygon = lettering("Minibus.", height, angle)
    record = inside(painted(coverage), polygon, angle=angle)
    assert [(each.word, each.polarity) for each in record.components] == [(0, "dark")] * 8
    assert len({each.id for each in record.components} - {0}) == 8
    assert overlap(record, coverage) > 0.8


def test_light_letters_on_a_dark_plate_are_the_ink():
    coverage, polygon = lettering("BOARD")
    plate = cv2.fillPoly(np.zeros(coverage.shape), [polygon.astype(np.int32)], 1)
    record = inside(painted(plate - coverage), polygon)
    assert [each.color for each in record.components] == [(235, 230, 220)] * 5
    assert overlap(record, coverage) > 0.9


def test_each_letter_may_have_its_own_colour():
    coverage, polygon = lettering("HARBOUR")
    pixels = painted(coverage, (0, 0, 0))
    pixels[:, 350:] = painted(coverage, (250, 120, 90))[:, 350:]
    record = inside(pixels, polygon)
    assert (record.components[0].color, record.components[-1].color) == ((0, 0, 0), (250, 120, 90))
    assert overlap(record, coverage) > 0.85


def test_a_rule_along_the_outline_and_text_beyond_it_are_not_the_words():
    coverage, polygon = lettering("HARBOUR")
    pixels = painted(np.maximum(coverage, np.roll(coverage, -52, axis=0)))
    pixels[round(polygon[2, 1]) - 3 :][:4] = (20, 30, 120)
    assert overlap(inside(pixels, polygon), coverage) > 0.9


def test_a_word_too_faint_for_edges_still_gets_its_letters():
    coverage, polygon = lettering("FAINT")
    pixels = painted(coverage, (126, 126, 126), (120, 120, 120))
    assert not inside(pixels, polygon, steps=INSIDE_WORDS[:1]).components
    assert [each.polarity for each in inside(pixels, polygon).components] == ["light"] * 5


def test_a_letter_belongs_to_one_of_two_overlapping_words():
    coverage, polygon = lettering("HARBOUR")
    record = inside(painted(coverage), polygon, polygon + 1)
    assert len(record.words) == 2 and overlap(record, coverage) > 0.9


def test_words_without_ink_or_area_stay_and_no_words_mean_no_search():
    pixels = painted(lettering("HARBOUR")[0])
    boxes = [(0, 0, 90, 30), (699, 599, 700, 600), (50, 50, 50, 50)]
    record = inside(pixels, *box_corners(boxes))
    assert len(record.words) == 3 and not record.components
    assert not inside(pixels).components


def test_the_svm_refuses_features_that_it_was_not_trained_on():
    with pytest.raises(UsageError, match=r"gradfeat --margin 0\.4"):
        run_recipe(Picture.of(np.array(sign())), "stroke", {"gradfeat.margin": 0.1})


@pytest.mark.parametrize("content", [b"", b"not a model", b"PK\x03\x04"])
def test_a_file_that_is_no_svm_is_named(tmp_path, content):
    (model := tmp_path / "mine.npz").write_bytes(content)
    with pytest.raises(UsageError, match=r"mine\.npz: not a model"):
        run_recipe(Picture.of(np.array(sign())), "stroke", {"svm-filter.model": model})


def test_the_svm_scores_colds_components():
    picture = Picture.of(painted(lettering("HARBOUR")[0]))
    record = run_recipe(picture, "cold", steps=1)
    for name in ("gradfeat", "svm-filter", "group-lines"):
        stage_call(name, {}).run(record, picture)
    left, top, right, bottom = Image.fromarray(lettering("HARBOUR")[0] > 0.5).getbbox()
    best = max(record.words, key=lambda word: len(word.components))
    assert best.box == pytest.approx((left, top, right, bottom), abs=12) and best.score > 0.5


def test_the_pipe_gives_the_words_of_detect(sh, tmp_path):
    sign().save(tmp_path / "sign.png")
    pipe = "swt sign.png | sce | gradfeat | svm-filter | cct | group-lines | cnn-verify"
    (piped,), (direct,) = sh(pipe).records, sh("scenetext detect --recipe stroke sign.png").records
    assert len(piped["words"]) == 2
    assert (piped["words"], piped["components"]) == (direct["words"], direct["components"])
