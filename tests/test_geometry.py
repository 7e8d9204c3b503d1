import cv2
import numpy as np
import pytest
import shapely

from scenetext.core.boxes import overlapping_pairs
from scenetext.core.geometry import Extent, angle_of, extent_of, outline, text_axes
from scenetext.core.patches import patches_of


def test_positive_angles_rise_to_the_right():
    assert angle_of(1, -1) == pytest.approx(45)
    assert text_axes(90) == pytest.approx(np.array([[0, -1], [1, 0]]))


@pytest.mark.parametrize("seed", range(20))
def test_an_extent_holds_its_points_and_runs_clockwise(seed):
    random = np.random.default_rng(seed)
    points, angle = random.uniform(0, 500, (9, 2)), random.uniform(-180, 180)
    extent = extent_of(points, angle)
    corners = extent.corners()
    assert shapely.Polygon(corners).buffer(1e-6).contains(shapely.MultiPoint(points))
    assert shapely.LinearRing(corners * (1, -1)).is_ccw is False
    assert angle_of(*(corners[1] - corners[0])) == pytest.approx(angle)
    assert extent_of(corners, angle) == pytest.approx(extent)


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_is_inside_the_image_and_never_empty(seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-200, 300, 2) + random.uniform(0, 80, (4, 2))
    shape = outline(points, random.uniform(-720, 720), 100, 60)
    left, top, right, bottom = shape["box"]
    assert 0 <= left < right <= 100 and 0 <= top < bottom <= 60
    assert all(left <= x <= right and top <= y <= bottom for x, y in shape["polygon"])
    assert -180 <= shape["angle"] <= 180


def test_padding_goes_along_and_across_the_text():
    corners = Extent(90, 0, 0, 10, 4).padded(2, 1).corners()
    assert corners == pytest.approx(np.array([[-1, 2], [-1, -12], [5, -12], [5, 2]]))


@pytest.mark.parametrize("count", [0, 1, 40, 400])
def test_overlapping_pairs_are_those_of_a_full_comparison(count):
    random = np.random.default_rng(count)
    corners = random.integers(0, 300, (count, 2))
    boxes = np.hstack([corners, corners + random.integers(1, 30, (count, 2))]).tolist()
    expected = [
        [i, j]
        for i, a in enumerate(boxes)
        for j, b in enumerate(boxes)
        if i < j and a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
    ]
    assert overlapping_pairs(boxes).tolist() == expected


@pytest.mark.parametrize("seed", range(8))
def test_patches_are_measured_as_opencv_measures_them(seed):
    random = np.random.default_rng(seed)
    mask = random.random(random.integers(1, 60, 2)) < seed / 7
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    patches = patches_of(mask)
    assert np.array_equal(patches.labels, labels)
    assert np.array_equal(patches.boxes[:, :2], stats[1:, :2])
    assert np.array_equal(patches.boxes[:, 2:], stats[1:, :2] + stats[1:, 2:4])
    assert np.array_equal(patches.areas, stats[1:, 4])


@pytest.mark.parametrize("angle", [0, 17.5, -90, 180])
def test_a_record_s_corners_and_an_array_have_the_same_extent(angle):
    corners = [(3, 4), (50, 9), (48, 30), (1, 22)]
    assert extent_of(corners, angle) == pytest.approx(extent_of(np.array(corners), angle))
