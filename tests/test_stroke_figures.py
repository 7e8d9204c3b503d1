import numpy as np
import pytest
from handmade import flat, write_text

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.outputs import stroke_figures as figures
from scenetext.run.pipeline import run_recipe, stage_call
from scenetext.stages.stroke.gradients import gradient_features

SIGN = write_text(flat(420, 120, 20), "HARBOUR", (20, 20), 72)[0]


def where(pixels, color):
    return (pixels == color).all(axis=2)


def test_the_planes_that_are_drawn_add_up_to_the_features():
    patch = np.random.default_rng(0).random((35, 35), np.float32)
    sums = figures.direction_planes(patch).reshape(8, 5, 7, 5, 7).sum(axis=(2, 4)).ravel()
    assert sums / np.linalg.norm(sums) == pytest.approx(
        gradient_features(patch[None], 1)[0], abs=1e-5
    )


def test_each_component_has_its_own_planes():
    picture = Picture.of(SIGN)
    record = run_recipe(picture, "stroke", steps=4)
    first, second = (figures.gradient_planes(record, picture, c.id) for c in record.components[:2])
    assert not np.array_equal(first[200:], second[200:])
    with pytest.raises(InputError, match="no component 9999"):
        figures.gradient_planes(record, picture, 9999)
    with pytest.raises(InputError, match="run `cct` first"):
        figures.recovered_characters(record, picture)


def test_a_letter_that_cct_recovers_stands_out():
    picture = Picture.of(SIGN)
    record = run_recipe(picture, "stroke", steps=4)
    left, _, right, _ = max(component.box for component in record.components)
    record.keep_components(c for c in record.components if c.box[2] < right - 5)
    stage_call("cct", {}).run(record, picture)
    after = figures.recovered_characters(record, picture)[2 * len(SIGN) :]
    columns = np.nonzero(where(after, figures.RECOVERED))[1]
    assert abs(columns.min() - left) <= 3 and abs(columns.max() - right) <= 3


def test_responses_point_up_along_text_and_down_along_a_blank():
    picture = Picture.of(SIGN)
    record = run_recipe(picture, "stroke")
    up, down = figures.CHARACTER, figures.NOT_CHARACTER
    drawn = figures.window_responses(record, picture)
    assert where(drawn, up).sum() > 10 * where(drawn, down).sum()
    record.words[0].polygon = [(20, 104), (200, 104), (200, 120), (20, 120)]
    drawn = figures.window_responses(record, picture)
    assert where(drawn, down).sum() > 10 * where(drawn, up).sum()
