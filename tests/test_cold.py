"""The stages `cold` and `rf-filter`, and their recipes, on pictures whose text is known."""

from pathlib import Path

import numpy as np
import pytest
from media import sign
from PIL import Image, ImageDraw, ImageFont

from scenetext.core.errors import InputError
from scenetext.core.geometry import extent_of
from scenetext.core.mask_batch import load_batch
from scenetext.core.masks import load_features, load_masks
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Record
from scenetext.io.sources import load_picture
from scenetext.outputs import cold_figures as figures
from scenetext.run.pipeline import run_recipe
from scenetext.stages.cold.clouds import equation_1_names, spread_names
from scenetext.stages.cold.context import spelled_out
from scenetext.stages.cold.filters import keep_passing
from scenetext.stages.cold.forest import load_forests

SIGNS = Path(__file__).parents[1] / "examples" / "pictures" / "signs.jpg"


def picture_of(image):
    return Picture.of(np.array(image))


def turned_line(angle):
    image = Image.new("L", (640, 640), 235)
    font = ImageFont.load_default(48)
    ImageDraw.Draw(image).text((320, 320), "Railway station closed", 20, font, anchor="mm")
    return image.rotate(angle, Image.Resampling.BICUBIC, fillcolor=235).convert("RGB")


@pytest.mark.parametrize(
    ("ink", "paper", "polarity"),
    [((20, 20, 20), (235, 230, 220), "dark"), ((250, 240, 90), (20, 40, 120), "light")],
)
def test_words_come_with_their_letters_masks_and_colour(ink, paper, polarity):
    image = sign("DUNE ROAD", (360, 120), ink, paper)
    record = run_recipe(picture_of(image), "cold")
    assert [len(word.components) for word in record.words] == [4, 4] and len(record.lines) == 1
    painted, masks = np.zeros((120, 360), bool), load_masks(record)
    for component in record.components:
        left, top, right, bottom = component.box
        painted[top:bottom, left:right] |= masks[component.id].filling(component.box)
        assert component.polarity == polarity and component.color == pytest.approx(ink, abs=12)
    pixels = np.array(image, int)
    drawn = np.abs(pixels - ink).sum(axis=2) < np.abs(pixels - paper).sum(axis=2)
    assert (painted & drawn).sum() / (painted | drawn).sum() > 0.85


@pytest.mark.parametrize("angle", [0, 30, 60, 90, -30, -60])
def test_a_clean_line_is_found_at_any_angle(angle):
    image = turned_line(angle)
    (line,) = run_recipe(picture_of(image), "cold").lines
    assert (line.angle - angle + 90) % 180 - 90 == pytest.approx(0, abs=3)
    ink = extent_of(np.argwhere(np.array(image)[..., 0] < 128)[:, ::-1], angle)
    assert extent_of(line.polygon, angle) == pytest.approx(ink, abs=14)


def test_text_that_differs_only_in_colour_needs_the_colour_channels():
    picture = picture_of(sign("DUNE ROAD", (360, 120), (230, 70, 70), (40, 160, 100)))
    assert len(run_recipe(picture, "cold").words) == 2
    assert not run_recipe(picture, "cold", {"cold.color": False}).words


@pytest.mark.parametrize("recipe", ["cold", "cold-paper"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (100, 100)])
def test_a_blank_picture_of_any_shape_has_no_text(recipe, shape):
    record = run_recipe(Picture.of(np.full((*shape, 3), 200, np.uint8)), recipe)
    assert not (record.components or record.words or record.lines)


def test_noise_has_candidates_but_no_words():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (100, 120, 3), np.uint8))
    picture = picture_of(noise.resize((600, 500)))
    assert len(run_recipe(picture, "cold", steps=1).components) > 100
    assert not run_recipe(picture, "cold").words


def test_the_intersection_keeps_those_whose_clouds_agree_enough():
    def agreements(least):
        record = run_recipe(load_picture(SIGNS), "cold", {"cold.agreement": least}, steps=1)
        names = record.arrays["cold"]["names"].tolist()
        assert names[:30] == spread_names()
        values = load_features(record, "cold", [each.id for each in record.components])
        return values[:, names.index("agreement")]

    every, kept = agreements(0), agreements(0.51)
    assert every.min() < 0.4 and kept.min() >= 0.505
    assert kept[kept > 0.52].tolist() == every[every > 0.52].tolist() != []


def test_boxes_are_in_the_full_picture_when_it_is_reduced_or_cut():
    pixels = np.full((700, 900, 3), (235, 230, 220), np.uint8)
    pixels[400:520, 500:860] = sign("DUNE ROAD", (360, 120))
    (whole,) = run_recipe(Picture.of(pixels), "cold").lines
    (reduced,) = run_recipe(Picture.of(pixels), "cold", {"cold.megapixels": 0.3}).lines
    (cut,) = run_recipe(Picture(lambda: pixels, 900, 700, (451, 333, 900, 600)), "cold").lines
    assert reduced.box == pytest.approx(whole.box, abs=3)
    assert cut.box == pytest.approx(whole.box, abs=3)


def test_a_run_of_letters_gives_way_only_to_all_its_letters():
    def gives_way(scores):
        boxes = [(0, 0, 90, 30), (0, 0, 28, 30), (31, 0, 59, 30), (62, 0, 90, 30)][: len(scores)]
        components = [Component(id=index, box=box) for index, box in enumerate(boxes)]
        masks = load_batch(Record(recipe="cold", image="", components=components))
        return spelled_out(components, masks, np.array(scores)).tolist()

    assert gives_way([0.8] * 4) == [True, False, False, False]
    assert not any(gives_way([0.8] * 2)) and not any(gives_way([0.9, 0.3, 0.3, 0.3]))


def test_a_line_shrinks_to_the_words_that_pass_and_keeps_its_id():
    record = run_recipe(picture_of(sign("DUNE ROAD", (360, 120))), "cold", steps=3)
    (first, second), line_id = record.words, record.lines[0].id
    keep_passing(record, record.words, [0.1, 0.9], 0.5)
    (line,) = record.lines
    assert (line.id, line.words, line.score, line.box) == (line_id, [second.id], 0.9, second.box)
    assert {each.id for each in record.components} == set(second.components)
    assert load_masks(record).keys().isdisjoint(first.components)


def test_the_papers_forests_have_the_papers_size_and_features():
    forests = load_forests("cold-paper-forests")
    assert forests.context is None
    for forest in (forests.component, forests.line):
        assert forest.names.tolist() == equation_1_names()
        assert len(forest.children) == 10 and forest.children.shape[1] <= 2**7 - 1


@pytest.mark.parametrize(
    "model", ["cold-paper-forests", Path(__file__).parent / "stored/cold-paper-forests-0.1.0.npz"]
)
def test_the_papers_recipe_finds_a_line_with_todays_forests_and_with_the_first_releases(model):
    image = sign("DUNE ROAD", (360, 120))
    (line,) = run_recipe(picture_of(image), "cold-paper", {"rf-filter.model": model}).lines
    assert line.box == pytest.approx(image.convert("L").point(lambda v: v < 128).getbbox(), abs=6)


@pytest.mark.parametrize("recipe", ["cold", "cold-paper"])
def test_the_pipe_gives_what_detect_gives(sh, recipe):
    later = "rf-filter | group-lines | rf-filter --level line"
    (piped,) = sh(f"cold --recipe {recipe} {SIGNS} | {later}").records
    (whole,) = sh(f"scenetext detect --recipe {recipe} {SIGNS}").records
    assert piped["words"] and all(piped[key] == whole[key] for key in ("words", "lines"))


def test_the_stroke_classifier_takes_cold_components(sh):
    (record,) = sh(f"cold {SIGNS} | gradfeat | svm-filter | group-lines").records
    assert len(record["words"]) >= 10


def test_line_level_names_the_stage_that_it_lacks(sh):
    assert "group-lines" in sh(f"cold {SIGNS} | rf-filter --level line", status=2).stderr


def test_figures_show_both_clouds_and_their_common_points():
    picture = picture_of(sign())
    record = run_recipe(picture, "cold", steps=2)
    for sheet in (figures.steps(record, picture), figures.clouds(record, picture)):
        for color in (figures.CANNY, figures.SOBEL, figures.COMMON):
            assert (sheet == color).all(axis=2).sum() > 50
    with pytest.raises(InputError, match="no component 9999"):
        figures.clouds(record, picture, 9999)
