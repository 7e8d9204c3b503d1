"""The arithmetic of `cold`, against geometry and against OpenCV."""

import cv2
import numpy as np
import pytest

from scenetext.core.mask_batch import MaskBatch
from scenetext.stages.cold.clouds import agreement, cloud, equation_1, log_polar, spread_features
from scenetext.stages.cold.contours import Polygons, dominant_points
from scenetext.stages.cold.edges import DARK, LIGHT, enclosed_ink, find_edges
from scenetext.stages.cold.ink import ink_features, measure_ink
from scenetext.stages.cold.regions import find_regions


def regions_of(labels, smallest=1, largest=500):
    labels = labels.astype(np.uint8)
    return find_regions(labels, np.ones_like(labels), smallest=smallest, largest=largest, support=0)


def masks_of(regions):
    batch = MaskBatch.packed(regions.windows, np.ones(len(regions.windows)), regions.pixels)
    return [batch.mask(index) for index in range(len(regions.windows))]


def polygons_of(*outlines):
    points = np.concatenate(outlines).astype(np.float32)
    return Polygons(points, np.array([len(outline) for outline in outlines]))


def rectangle(width, height):
    return np.array([[0, 0], [width, 0], [width, height], [0, height]])


def features_of(polygons, members=(1,), size=1.0):
    sizes = np.full(len(members), size)
    return spread_features(polygons, np.array(members), sizes).reshape(len(members), 10, 3)


def measured(ink):
    grey = np.where(ink, 40, 220).astype(np.uint8)
    return measure_ink(regions_of(ink), find_edges(grey, 48), np.dstack([grey] * 3))


@pytest.mark.parametrize("seed", range(5))
def test_regions_are_the_connected_components_of_each_label(seed):
    labels = np.random.default_rng(seed).choice(3, (40, 53), p=(0.35, 0.35, 0.3))
    expected = set()
    for label in (1, 2):
        count, numbered = cv2.connectedComponents((labels == label).astype(np.uint8))
        expected |= {np.argwhere(numbered == i).tobytes() for i in range(1, count)}
    masks = masks_of(regions_of(labels))
    found = [np.add(np.argwhere(m.pixels), (m.top, m.left)).tobytes() for m in masks]
    assert sorted(found) == sorted(expected)


def test_regions_outside_the_size_limits_or_off_the_edges_are_left_out():
    labels = np.zeros((60, 200), np.uint8)
    labels[1:4, 1:4] = labels[10:20, 10:20] = labels[10:40, 30:60] = labels[50:52, 10:190] = 1
    assert regions_of(labels, smallest=8, largest=20).windows.tolist() == [[10, 10, 10, 10]]
    no_edges = np.zeros_like(labels)
    assert not len(find_regions(labels, no_edges, smallest=1, largest=99, support=0.5).windows)


def test_ink_is_found_on_either_side_of_the_edges_despite_a_slope_of_light():
    grey = np.tile(np.linspace(70, 180, 160), (60, 1))
    grey[20:40, 120:126] -= 60
    grey[20:40, 30:36] += 60
    ink = enclosed_ink(find_edges(grey.astype(np.uint8), 48))
    assert (ink[21:39, 121:125] == DARK).all() and (ink[21:39, 31:35] == LIGHT).all()
    assert (ink[21:39, 117:119] == LIGHT).all() and (ink[21:39, 37:39] == DARK).all()


def test_the_dominant_points_of_an_l_are_its_corners_in_order():
    ink = np.zeros((70, 60), np.uint8)
    ink[10:60, 10:22] = ink[48:60, 10:50] = 1
    canny, sobel = dominant_points(regions_of(ink), find_edges(ink * 200, 48).sobel, 0.04)
    corners = [[10, 10], [22, 10], [22, 48], [50, 48], [50, 60], [10, 60]]
    assert canny.points == pytest.approx(np.array(corners), abs=1.5)
    assert sobel.points == pytest.approx(np.array(corners), abs=2.5)


@pytest.mark.parametrize("seed", range(5))
def test_polygons_stay_close_to_the_contours_of_ragged_shapes(seed):
    regions = regions_of(np.random.default_rng(seed).random((40, 40)) < 0.4)
    canny, _ = dominant_points(regions, np.zeros((40, 40), np.uint8), 0)
    for index, mask in enumerate(masks_of(regions)):
        points = canny.take(np.array([index])).points - np.float32((mask.left, mask.top)) - 0.5
        assert mask.pixels[tuple(points.astype(int).T[::-1])].all()
        assert (np.ptp(points, axis=0) >= np.array(mask.pixels.shape[::-1]) - 5).all()


def test_a_cloud_wraps_round_each_polygon_separately():
    lines = cloud(polygons_of(rectangle(4, 2), [[0, 0], [5, 0], [0, 5]]), 3)
    assert lines.tolist() == [[0, 2], [-4, 0], [0, -2], [4, 0], [0, 0], [0, 0], [0, 0]]


def test_log_polar_runs_counter_clockwise_as_seen():
    turns, radii = log_polar(np.array([[0.0, -16], [-4, 1e-9], [0, 1]]), np.full(3, 16.0))
    assert turns == pytest.approx([0.25, 0.5, 0.75]) and radii == pytest.approx([1, 0.5, 0])


def test_clouds_agree_for_one_shape_anywhere_and_not_for_another():
    canny = polygons_of(rectangle(30, 10), rectangle(30, 10))
    sobel = polygons_of(rectangle(30, 10) + 50, [[0, 0], [3, 3]])
    assert agreement(canny, sobel, np.array([32.0, 32.0])).tolist() == [1, 0]


def test_equation_1_for_a_rectangle_and_for_a_line_of_two_shapes():
    triangle = [[0, 0], [0, 9], [1, 0]]
    polygons = polygons_of(rectangle(4, 3), rectangle(4, 3), triangle)
    alone, line = equation_1(polygons, np.array([1, 2])).reshape(2, 10, 3)
    sides = np.log1p([4, 3, 4, 3])
    assert alone[0] == pytest.approx((sides.mean(), sides.std(), 0))
    assert alone[1, :2] == pytest.approx((np.log1p(5), 0), abs=1e-3)  # The diagonals.
    assert not alone[3:].any()
    assert line[0, 0] == pytest.approx(np.log1p([4, 3, 4, 3, 9, 82**0.5, 1]).mean())
    assert line[0, 2] == pytest.approx(90, abs=4)
    assert line[2] == pytest.approx(alone[2])  # A triangle has no points three apart.


def test_the_spread_of_a_rectangle():
    # For k = 1 the cloud is (4, 0), (0, 3), (-4, 0) and (0, -3).
    distances = [5, 5, 5, 5, 8, 6]
    mu, sigma, theta = features_of(polygons_of(rectangle(4, 3)))[0, 0]
    assert (mu, sigma, theta) == pytest.approx((np.mean(distances), np.std(distances), 0))


@pytest.mark.parametrize("seed", range(5))
def test_turning_and_scaling_a_shape_only_turns_theta(seed):
    shape = np.random.default_rng(seed).normal(size=(13, 2)) * (30, 10)
    turned = shape @ cv2.getRotationMatrix2D((0, 0), 40, 3)[:, :2].T
    before, after = features_of(polygons_of(shape))[0], features_of(polygons_of(turned), size=3)[0]
    assert after[:, :2] == pytest.approx(before[:, :2], rel=1e-3)
    assert (after[:, 2] - before[:, 2]) % 180 == pytest.approx(40, abs=0.1)


def test_a_line_pools_the_clouds_of_its_members():
    polygons = polygons_of(rectangle(4, 3), rectangle(2, 9), rectangle(5, 5))
    points = cloud(polygons, 2)[:8]
    distances = np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(8, 1)]
    mu, sigma, _ = features_of(polygons, members=(2, 1))[0, 1]
    assert (mu, sigma) == pytest.approx((distances.mean(), distances.std()), rel=1e-5)


def test_a_bar_has_its_own_stroke_width_and_colour():
    ink = np.zeros((80, 40), bool)
    ink[10:70, 15:22] = True
    found = measured(ink)
    assert found.stroke_widths == pytest.approx([7], abs=0.6)
    assert found.colors.tolist() == [[40, 40, 40]] and found.is_dark.all()
    features = ink_features(found)
    assert features["elongation"] == pytest.approx([60 / 7]) and features["fill"] == 1


def test_holes_are_counted():
    ink = np.zeros((50, 90), np.uint8)
    cv2.circle(ink, (20, 25), 12, 1, 3)
    ink[14:44, 50:70] = 1
    ink[18:26, 55:65] = ink[30:38, 55:65] = 0
    ink[20:40, 80:84] = 1
    assert ink_features(measured(ink > 0))["holes"].tolist() == [1, 2, 0]
