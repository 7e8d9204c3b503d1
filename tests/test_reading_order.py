"""Pages of boxes, listed as they are read, then shuffled and put in order."""

import numpy as np
import pytest
from handmade import add_word, flat, record_for

from scenetext.core.geometry import box_corners, text_axes
from scenetext.stages.grouping.stage import regroup

PIXELS = flat(2400, 2400)


def page(boxes, turn=0.0, angle=None, from_the_right=()):
    record = record_for(PIXELS)
    for index in np.random.default_rng(0).permutation(len(boxes)).tolist():
        corners = box_corners(boxes[index]) @ text_axes(turn) + 1200
        word = add_word(record, corners, turn if angle is None else angle, extra={"place": index})
        word.right_to_left = index in from_the_right
    regroup(record)
    return record


def places(record):
    return [word.extra["place"] for word in record.words]


def prose(left, top, rows, width=300, justified=False, seed=0):
    """Words 16 px high, with spaces of 6 px or stretched to fill the row."""
    rng, boxes = np.random.default_rng([seed, left + 1000]), []
    for y in range(top, top + 22 * rows, 22):
        lengths = rng.integers(20, 80, 20)
        lengths = lengths[np.cumsum(lengths + 6) <= width + 6]
        space = (width - lengths.sum()) / (len(lengths) - 1) if justified else 6
        starts = left + np.cumsum(lengths + space) - lengths - space
        boxes += [(x, y, x + length, y + 16) for x, length in zip(starts, lengths, strict=True)]
    return boxes


def mirrored(boxes):
    return [(-right, top, -left, bottom) for left, top, right, bottom in boxes]


@pytest.mark.parametrize("turn", [0, 7, 180])
@pytest.mark.parametrize("justified", [False, True])
@pytest.mark.parametrize("drop", [0, 9])
def test_columns_are_read_down_between_a_heading_and_a_footer(turn, justified, drop):
    boxes = [(0, -60, 420, -20), (440, -60, 900, -20)]
    for column, rows in enumerate((12, 12, 5)):
        boxes += prose(column * 318, drop * column, rows, justified=justified)
    boxes += prose(0, 330, 1, width=930)
    record = page(boxes, turn)
    assert places(record) == list(range(len(boxes)))
    assert len(record.lines) == 1 + 29 + 1


def test_a_heading_may_span_only_some_columns():
    boxes = [(0, 0, 610, 36), *prose(0, 50, 8), *prose(320, 50, 8), *prose(640, 0, 10)]
    assert places(page(boxes)) == list(range(len(boxes)))


@pytest.mark.parametrize("seed", range(20))
def test_the_wide_spaces_of_one_justified_column_are_no_gutter(seed):
    boxes = prose(0, 0, 10, width=500, justified=True, seed=seed)
    assert places(page(boxes)) == list(range(len(boxes)))


def test_a_table_with_two_columns_of_phrases_is_read_by_rows():
    boxes = []
    for row in range(8):
        y = 22 * row
        boxes += [*prose(0, y, 1, seed=row), *prose(330, y, 1, seed=row), (680, y, 720, y + 16)]
    assert places(page(boxes)) == list(range(len(boxes)))


@pytest.mark.parametrize("turn", [2, -3.5])
def test_a_skewed_receipt_is_read_by_rows_though_its_words_are_called_level(turn):
    boxes = [(x, y, x + 50, y + 16) for y in range(0, 300, 24) for x in (0, 350, 800)]
    assert places(page(boxes, turn, angle=0)) == list(range(len(boxes)))


@pytest.mark.parametrize("row", [[(0, 9), (60, 200)], [(0, 9), (40, 49), (80, 89)]])
def test_line_numbers_and_digits_in_a_table_do_not_join_downward(row):
    boxes = [(start, y, end, y + 14) for y in range(0, 170, 17) for start, end in row]
    record = page(boxes)
    assert places(record) == list(range(len(boxes))) and len(record.lines) == len(boxes)


def test_a_dash_stays_in_its_line():
    record = page([(0, 0, 60, 20), (68, 9, 80, 13), (88, 0, 150, 20)])
    assert places(record) == [0, 1, 2] and len(record.lines) == 1


def test_right_to_left_columns_are_read_from_the_right_though_short_words_are_not_marked():
    boxes = mirrored(prose(0, 0, 8) + prose(330, 0, 8))
    marked = [index for index, box in enumerate(boxes) if box[2] - box[0] > 30]
    record = page(boxes, from_the_right=marked)
    assert places(record) == list(range(len(boxes)))
    assert {line.angle for line in record.lines} == {0}


def test_latin_words_keep_their_order_in_a_line_from_the_right():
    starts = [400, 300, 100, 200, 0]
    record = page([(x, 0, x + 92, 20) for x in starts], from_the_right=(0, 1, 4))
    assert places(record) == list(range(5))


def test_one_word_marked_by_mistake_does_not_turn_a_line():
    boxes = prose(0, 0, 4)
    assert places(page(boxes, from_the_right=(2,))) == list(range(len(boxes)))


@pytest.mark.parametrize("turn", [0, 3])
def test_vertical_columns_are_read_from_the_right_after_their_heading(turn):
    boxes = [(-190, -60, 30, -30)]
    boxes += [(-36 * i, 0, 30 - 36 * i, 32 * n) for i, n in enumerate((9, 12, 2, 3, 11, 1))]
    record = page(boxes, turn)
    assert places(record) == list(range(7)) and len(record.lines) == 7


def test_square_characters_in_a_grid_make_vertical_lines():
    boxes = [(x, y, x + 30, y + 30) for x in (0, -72, -144) for y in range(0, 200, 33)]
    record = page(boxes)
    assert places(record) == list(range(len(boxes))) and len(record.lines) == 3


def test_stacked_signs_far_apart_are_read_from_the_left():
    assert places(page([(x, 0, x + 50, 300) for x in (0, 200, 400)])) == [0, 1, 2]


def test_a_column_that_comes_partly_as_running_downward_is_one_upright_line():
    record = record_for(PIXELS)
    first = add_word(record, (100, 100, 130, 250))
    second = add_word(record, [(130, 256), (130, 400), (100, 400), (100, 256)], -90)
    regroup(record)
    (line,) = record.lines
    assert (line.words, line.angle, line.box) == ([first.id, second.id], 0, (100, 100, 130, 400))


def test_a_stamp_is_read_round_its_arch_and_then_within():
    record = record_for(PIXELS)
    for place, angle in enumerate((105, 35, -35, -105)):
        corners = box_corners((-120, -240, 120, -190)) @ text_axes(angle) + 1200
        if place == 0:  # The network takes steep words to run downward.
            corners, angle = np.roll(corners, 2, axis=0), angle - 180
        add_word(record, corners, angle, extra={"place": place})
    add_word(record, (1120, 1150, 1280, 1200), extra={"place": 4})
    regroup(record)
    assert places(record) == list(range(5)) and len(record.lines) == 2
    assert record.words[0].angle == 105


def test_ordering_again_changes_nothing():
    record = page(prose(0, 0, 8) + prose(318, 0, 8))
    lines, next_id = list(record.lines), record.next_id
    regroup(record)
    assert (record.lines, record.next_id) == (lines, next_id)
