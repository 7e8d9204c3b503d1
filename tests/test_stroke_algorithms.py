"""The stroke paper's algorithms, on shapes whose answers follow from their geometry."""

import math

import cv2
import numpy as np
import pytest

from scenetext.core.mask_batch import MaskBatch, load_batch, store_batch
from scenetext.core.picture import View
from scenetext.core.records import Component, Record
from scenetext.stages.stroke import growth
from scenetext.stages.stroke.gradients import gradient_features, normalised_patches
from scenetext.stages.stroke.regions import Regions
from scenetext.stages.stroke.widths import stroke_width_transform

EQUATION_1 = growth.ColorRule(False, 3.0, math.inf)
HALFWAY = growth.ColorRule(True, 0.5, math.inf)


def page(*boxes, ink=(20, 20, 20), paper=(230, 230, 230), size=(200, 120)):
    pixels = np.full((size[1], size[0], 3), paper, np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = ink
    return pixels


def masks_of(*boxes):
    windows = np.array([(x, y, right - x, bottom - y) for x, y, right, bottom in boxes], np.int32)
    pixels = np.ones(windows[:, 2:].prod(axis=1).sum(), bool)
    return MaskBatch.packed(windows, np.ones(len(boxes)), pixels)


def regions_of(pixels, *boxes):
    return Regions.of(masks_of(*boxes), View(pixels, 0, 0, 1.0))


def boxes_of(pixels, points, found):
    masks = Regions(points, found[:, :2].astype(np.int64)).masks(View(pixels, 0, 0, 1.0))
    return [tuple(box) for box in masks.boxes(*pixels.shape[1::-1]).tolist()]


def transform(pixels, **values):
    values = {"blur": 1.0, "edge": 90, "tolerance": 30, "max_width": 20} | values
    return stroke_width_transform(pixels, **values)


def extended(pixels, seed, rule, limit=5.0):
    dark = np.zeros(1, np.int64)
    return boxes_of(
        pixels, *growth.extend(pixels, *regions_of(pixels, seed), dark, rule, limit, 20.0)
    )


@pytest.mark.parametrize("width", [5, 9, 16])
def test_a_bar_has_its_width_and_its_polarity(width):
    pixels = page((50, 20, 50 + width, 100))
    dark, light = transform(pixels)
    assert set(dark.widths[30:90, 51 : 49 + width].ravel()) == {width}
    assert dark.mean_widths == pytest.approx([width], abs=0.3)
    assert len(light.mean_widths) == 0
    assert np.array_equal(transform(255 - pixels)[1].widths, dark.widths)


@pytest.mark.parametrize("angle", [20, 45, 70, 115])
def test_a_turned_bar_keeps_its_width(angle):
    turn = cv2.getRotationMatrix2D((100, 60), angle, 1)
    pixels = page((95, 15, 105, 105))
    pixels = cv2.warpAffine(pixels, turn, (200, 120), borderMode=cv2.BORDER_REPLICATE)
    assert transform(pixels)[0].mean_widths == pytest.approx([10], abs=1.1)


def test_the_corner_of_an_l_is_no_wider_than_its_strokes():
    pixels = page((50, 20, 56, 60), (50, 54, 90, 60))
    assert transform(pixels, max_width=60)[0].widths.max() <= 8


def test_rays_stop_at_the_widest_stroke():
    assert not transform(page((50, 20, 80, 100)), max_width=20)[0].widths[40:80].any()


def test_strokes_that_differ_only_in_hue_are_found():
    pixels = page((50, 20, 58, 100), ink=(200, 60, 60), paper=(60, 131, 60))
    widths = np.concatenate([strokes.mean_widths for strokes in transform(pixels)])
    assert widths == pytest.approx([8], abs=0.3)


def test_a_region_has_its_colour_background_and_width_despite_outliers():
    pixels = page((50, 20, 58, 100), ink=(200, 30, 40), paper=(10, 90, 220))
    pixels[20:30, 50:58] = 255
    (ink,) = growth.describe(pixels, *regions_of(pixels, (50, 20, 58, 100)))
    assert ink[: growth.STROKE_WIDTH].tolist() == [200, 30, 40, 0, 0, 0, 10, 90, 220]
    assert ink[growth.STROKE_WIDTH] == pytest.approx(8, abs=0.5)


@pytest.mark.parametrize("rule", [EQUATION_1, HALFWAY])
def test_part_of_a_stroke_grows_to_the_whole_but_not_past_five_times(rule):
    pixels = page((50, 10, 56, 110))
    assert extended(pixels, (50, 10, 56, 30), rule) == [(50, 10, 56, 110)]
    assert extended(pixels, (50, 10, 56, 29), rule) == []


@pytest.mark.parametrize(
    ("color", "joins"), [((112, 88, 250), True), ((113, 100, 100), True), ((113, 87, 100), False)]
)
def test_equation_1_wants_two_channels_within_three_variances(color, joins):
    pixels = page()
    pixels[20:40:2, 50:60], pixels[21:40:2, 50:60] = 98, 102  # Mean 100, variance 4.
    pixels[40:50, 50:60] = color
    assert extended(pixels, (50, 20, 60, 40), EQUATION_1) == [(50, 20, 60, 50 if joins else 40)]


def test_our_rule_parts_two_letters_that_one_seed_covers():
    pixels = page((50, 20, 58, 60), (59, 20, 67, 60))
    assert extended(pixels, (50, 20, 67, 60), HALFWAY) == [(50, 20, 58, 60), (59, 20, 67, 60)]


@pytest.mark.parametrize("rule", [EQUATION_1, HALFWAY])
def test_the_search_follows_a_line_past_what_does_not_fit(rule):
    letters = [(10, 40, 20, 70), (26, 40, 36, 70), (62, 42, 72, 72)]
    pixels = page(*letters, (42, 0, 46, 120), (150, 40, 160, 70))
    pixels[40:70, 50:58] = (0, 220, 220)
    route, limits = np.array([[1.0, 0.0, 200.0]]), growth.SearchLimits(1.5, 2.5, 0.5)
    found = growth.search(pixels, *regions_of(pixels, letters[0]), route, rule, limits)
    assert boxes_of(pixels, *found) == letters[1:]


@pytest.mark.parametrize("degrees", range(0, 360, 15))
def test_a_gradient_is_split_between_its_two_nearest_directions(degrees):
    y, x = np.mgrid[:35, :35]
    ramp = x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees))
    (features,) = gradient_features(ramp[None].astype(np.float32), 1.0)
    assert np.linalg.norm(features) == pytest.approx(1)
    middle = features.reshape(8, 5, 5)[:, 2, 2]
    # By the sine rule, each side of the parallelogram is as the sine of the opposite angle.
    past, expected = math.radians(degrees % 45), np.zeros(8)
    expected[degrees // 45] = math.sin(math.pi / 4 - past)
    expected[(degrees // 45 + 1) % 8] = math.sin(past)
    assert middle / middle.sum() == pytest.approx(expected / expected.sum(), abs=1e-4)


@pytest.mark.parametrize("size", [(9, 12), (35, 35), (50, 61), (110, 90)])
def test_a_patch_is_the_box_resized_bilinearly(size):
    grey = np.random.default_rng(0).integers(0, 256, (120, 200), np.uint8)
    view = View(np.dstack([grey] * 3), 0, 0, 1.0)
    masks = masks_of((20, 10, 20 + size[0], 10 + size[1]))
    masks.pixels[:] = grey[10 : 10 + size[1], 20 : 20 + size[0]].ravel() > 127
    (patch,) = normalised_patches(view, masks, 0.0, 0.0)
    expected = cv2.resize(grey[10 : 10 + size[1], 20 : 20 + size[0]].astype(np.float32), (35, 35))
    assert np.corrcoef(patch[2:-2, 2:-2].ravel(), expected[2:-2, 2:-2].ravel())[0, 1] > 0.9999


def test_features_do_not_depend_on_colour_or_polarity():
    box = (50, 20, 70, 60)
    pages = [page(box), 255 - page(box), page(box, ink=(200, 60, 60), paper=(60, 131, 60))]
    patches = [normalised_patches(View(each, 0, 0, 1.0), masks_of(box), 0.4, 0.3) for each in pages]
    features = gradient_features(np.concatenate(patches), 1.0)
    assert np.ptp(features, axis=0).max() < 1e-3


def test_masks_survive_any_choice_and_order_and_an_added_component_is_its_box():
    random = np.random.default_rng(1)
    batch = masks_of(*[(0, 0, *random.integers(1, 9, 2)) for _ in range(12)])
    batch.pixels[:] = random.random(len(batch.pixels)) < 0.5
    chosen = [3, 4, 5, 0, 11, 7, 8]
    record = Record(recipe="stroke", image="drawn", width=50, height=50)
    record.components = [Component(id=key, box=(0, 0, 9, 9)) for key in chosen]
    store_batch(record, batch.take(chosen))
    record.components = [Component(id=99, box=(5, 6, 9, 8)), *record.components[::-2]]
    loaded = load_batch(record)
    assert loaded.boxes(50, 50)[0].tolist() == [5, 6, 9, 8] and loaded.mask(0).pixels.all()
    for position, key in enumerate(chosen[::-2], start=1):
        assert np.array_equal(loaded.mask(position).pixels, batch.mask(key).pixels)
