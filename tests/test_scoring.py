import numpy as np
import pytest

from scenetext.formats.truth import Region, rectangle
from scenetext.scoring import Counts, score_pixels, score_polygons
from scenetext.scoring.overlaps import covered_shares, find_overlaps

POLYGON_PROTOCOLS = ["deteval", "icdar13", "iou", "coverage", "chars"]
WORD = (0, 0, 100, 20)


def score(truth, detections, protocol, ignored=()):
    regions = [Region(rectangle(*box)) for box in truth]
    regions += [Region(rectangle(*box), ignore=True) for box in ignored]
    return score_polygons(regions, [rectangle(*box) for box in detections], protocol)


def rates(result):
    return pytest.approx((result.counts.precision, result.counts.recall))


def random_boxes(rng, count):
    corners = rng.integers(0, 150, (count, 2))
    return np.hstack([corners, corners + rng.integers(5, 60, (count, 2))]).tolist()


@pytest.mark.parametrize(
    ("protocol", "detection", "found"),
    [
        ("deteval", (0, 0, 80, 20), True),
        ("deteval", (0, 0, 79, 20), False),
        ("deteval", (0, 0, 100, 50), True),
        ("deteval", (0, 0, 100, 51), False),
        ("iou", (0, 0, 51, 20), True),
        ("iou", (0, 0, 50, 20), False),
        ("chars", (0, 0, 80, 20), True),
        ("chars", (0, 0, 79, 20), False),
        ("chars", (0, 0, 125, 20), True),
        ("chars", (0, 0, 126, 20), False),
    ],
)
def test_thresholds(protocol, detection, found):
    assert rates(score([WORD], [detection], protocol)) == (found, found)


def test_a_split_word_earns_four_fifths():
    halves = [(0, 0, 50, 20), (50, 0, 100, 20)]
    assert rates(score([WORD], halves, "deteval")) == (0.8, 0.8)
    assert rates(score([WORD], halves, "iou")) == (0, 0)


def test_a_line_over_two_words_is_forgiven_by_deteval_only():
    words = [(0, 0, 45, 20), (55, 0, 100, 20)]
    assert rates(score(words, [WORD], "deteval")) == (1, 1)
    assert rates(score(words, [WORD], "iou")) == (0, 0)


def test_a_duplicate_makes_a_split_or_a_false_alarm():
    assert rates(score([WORD], [WORD, WORD], "deteval")) == (0.8, 0.8)
    assert score([WORD], [WORD, WORD], "iou").false == [1]


def test_only_deteval_makes_a_pair_wait_because_it_touches_something_else():
    detections = [WORD, (0, 0, 30, 20)]
    assert rates(score([WORD], detections, "icdar13")) == (0.5, 1)
    assert rates(score([WORD], detections, "deteval")) == (0.8, 0.8)


@pytest.mark.parametrize(("protocol", "share"), [("deteval", 40), ("iou", 50), ("chars", 50)])
def test_detections_mostly_inside_dont_care_are_ignored(protocol, share):
    assert score([], [WORD], protocol, ignored=[(0, 0, share, 20)]).counts.detections == 1
    assert score([], [WORD], protocol, ignored=[(0, 0, share + 1, 20)]).counts == Counts(images=1)


def test_iou_sees_the_polygon_in_either_winding():
    strip = np.array([[0, 0], [10, 0], [110, 100], [100, 100]], np.float32)
    assert score_polygons([Region(strip)], [strip[::-1]], "iou").counts.f == 1
    assert score_polygons([Region(strip)], [rectangle(0, 0, 110, 100)], "iou").counts.f == 0


@pytest.mark.parametrize("protocol", [name for name in POLYGON_PROTOCOLS if name != "coverage"])
def test_flat_and_crossed_detections_do_no_harm(protocol):
    odd = [[[5, 5], [5, 5], [5, 5]], [[0, 0], [9, 0], [20, 0]], [[0, 0], [9, 9], [9, 0], [0, 9]]]
    assert score_polygons([Region(rectangle(*WORD))], odd, protocol).false == [0, 1, 2]


def test_pixels_leave_out_dont_care_characters():
    ink, detected = np.zeros((2, 10, 30), bool)
    ink[:, :10] = detected[:, 5:] = True
    counts = score_pixels(ink, detected, [Region(rectangle(25, 0, 30, 10), ignore=True)]).counts
    assert (counts.precision, counts.recall) == (50 / 200, 50 / 100)


def test_counts_are_summed_before_they_are_divided():
    many = [(0, 30 * row, 100, 30 * row + 20) for row in range(3)]
    total = score(many, many, "iou").counts + score([WORD], [], "iou").counts
    total += score([], [WORD, WORD], "iou").counts
    assert (total.precision, total.recall, total.false_per_image) == (3 / 5, 3 / 4, 2 / 3)


@pytest.mark.parametrize("protocol", POLYGON_PROTOCOLS)
def test_a_dense_page_names_its_errors(protocol):
    page = [(x, y, x + 40, y + 12) for y in range(0, 2000, 20) for x in range(0, 1000, 50)]
    result = score(page, [*page[:7], *page[8:], (5000, 0, 5040, 12)], protocol)
    assert (result.missed, result.false, result.counts.truth) == ([7], [1999], 2000)


@pytest.mark.parametrize("seed", range(10))
def test_the_index_finds_the_overlaps_that_counting_pixels_does(seed):
    rng = np.random.default_rng(seed)
    truth, detections = random_boxes(rng, 8), random_boxes(rng, 8)
    expected = {}
    for row, (left, top, right, bottom) in enumerate(truth):
        canvas = np.zeros((220, 220))
        canvas[top:bottom, left:right] = 1
        for column, box in enumerate(detections):
            if shared := canvas[box[1] : box[3], box[0] : box[2]].sum():
                expected[row, column] = shared / canvas.sum()
    regions = [Region(rectangle(*box)) for box in truth]
    for upright in (True, False):
        pairs = find_overlaps(regions, [rectangle(*box) for box in detections], upright=upright)
        assert {(p.truth, p.detection): p.area_recall for p in pairs} == pytest.approx(expected)


@pytest.mark.parametrize("protocol", POLYGON_PROTOCOLS)
def test_scores_are_bounded_and_ignore_position_and_scale(protocol):
    rng = np.random.default_rng(1)
    for _ in range(20):
        truth = np.array(random_boxes(rng, 6))
        detections = np.vstack([truth + rng.integers(-2, 3, truth.shape), random_boxes(rng, 3)])
        result = score(truth, detections, protocol)
        assert result == score(2 * truth + 64, 2 * detections + 64, protocol)
        counts = result.counts
        assert 0 <= counts.recall_credit <= counts.truth - len(result.missed)
        assert 0 <= counts.precision_credit <= counts.detections - len(result.false)


@pytest.mark.parametrize(
    ("detections", "expected"),
    [
        ([(0, 0, 50, 20)], (1, 1)),
        ([(0, 0, 49, 20)], (1, 0)),
        ([(0, 0, 25, 20), (75, 0, 500, 90)], (1, 1)),
        ([(0, 0, 30, 20), (10, 0, 40, 20)], (1, 0)),
        ([WORD, (100, 0, 200, 20)], (0.5, 1)),
        ([WORD, (0, 59, 100, 99)], (1, 1)),
    ],
)
def test_coverage_asks_for_half_of_a_word_under_all_detections_together(detections, expected):
    assert rates(score([WORD], detections, "coverage", ignored=[(0, 40, 100, 60)])) == expected


@pytest.mark.parametrize("seed", range(5))
def test_covered_shares_are_those_that_counting_pixels_gives(seed):
    rng = np.random.default_rng(seed)
    below, above = random_boxes(rng, 8), random_boxes(rng, 20)
    canvas = np.zeros((220, 220))
    for left, top, right, bottom in above:
        canvas[top:bottom, left:right] = 1
    shares = covered_shares([rectangle(*box) for box in below], [rectangle(*box) for box in above])
    assert shares == pytest.approx([canvas[b[1] : b[3], b[0] : b[2]].mean() for b in below])


def read(truth, detections):
    """Words read, missed and false. Both map boxes to texts."""
    regions = [Region(rectangle(*box), text, text == "###") for box, text in truth.items()]
    polygons = [rectangle(*box) for box in detections]
    counts = score_polygons(regions, polygons, "end-to-end", list(detections.values())).counts
    return counts.recall_credit, counts.missed, counts.false


@pytest.mark.parametrize(
    ("true", "found", "expected"),
    [
        ("Café,", "CAFE", (1, 0, 0)),
        ("No 10 & no", "no", (1, 2, 0)),
        ("no", "no no - yes", (1, 0, 2)),
        ("note", "no te", (0, 1, 2)),
        ("출구", "입구", (0, 1, 1)),
        ("exit", None, (0, 1, 0)),
        (None, "exit", (0, 0, 0)),
    ],
)
def test_end_to_end_compares_words_on_letters_and_digits(true, found, expected):
    assert read({WORD: true}, {WORD: found}) == expected


def test_end_to_end_is_fair_to_words_and_lines_and_needs_an_overlap():
    words, line = {(0, 0, 45, 20): "way", (55, 0, 100, 20): "out"}, {WORD: "way out"}
    assert read(words, line) == read(line, words) == (2, 0, 0)
    assert read(line, {(0, 20, 100, 40): "way out"}) == (0, 2, 2)


def test_a_word_that_grazes_its_like_leaves_it_to_the_better_fit():
    cells = {(0, 0, 20, 20): "0", (0, 22, 20, 42): "0"}
    assert read(cells, {(0, 19, 20, 42): "0", (0, 0, 20, 18): "0"}) == (2, 0, 0)


@pytest.mark.parametrize(("reach", "false"), [(30, 1), (31, 0)])
def test_other_words_are_forgiven_over_dont_care_regions_taken_together(reach, false):
    truth = {(0, 0, 20, 20): "###", (10, 0, reach, 20): "###", (60, 0, 100, 20): "out"}
    assert read(truth, {WORD: "way out"}) == (1, 0, false)
