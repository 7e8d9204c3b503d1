import numpy as np
import pytest
from handmade import add_components, add_word, flat, record_for

from scenetext.core.geometry import box_corners, extent_of, text_axes
from scenetext.core.picture import Picture
from scenetext.run.pipeline import stage_call

PIXELS = flat(1400, 1400)


def proposed(boxes, angle=0.0, seed=0):
    """Words named by their place in `boxes`, turned about the picture's centre and shuffled."""
    record = record_for(PIXELS, stages=[{"name": "textmap"}])
    for index in np.random.default_rng(seed).permutation(len(boxes)).tolist():
        add_word(record, box_corners(boxes[index]) @ text_axes(angle) + 700, angle, text=str(index))
    return record


def grouped(record, padding=0.0):
    stage_call("group-lines", {"word_padding": padding}).run(record, Picture.of(PIXELS))
    names = {word.id: int(word.text) for word in record.words if word.text}
    return [[names.get(key) for key in line.words] for line in record.lines]


@pytest.mark.parametrize("angle", [0, 4, -4, 30, 60, 90, -90, 180])
def test_a_paragraph_is_read_in_order_at_any_angle(angle):
    boxes = [(x, y, x + 85, y + 24) for y in range(0, 120, 30) for x in range(-400, 400, 100)]
    record = proposed(boxes, angle)
    assert grouped(record) == np.arange(32).reshape(4, 8).tolist()
    assert [int(word.text) for word in record.words] == list(range(32))
    for line in record.lines:
        extent = extent_of(line.polygon, angle)
        assert (extent.length, extent.height) == pytest.approx((785, 24), abs=3)


@pytest.mark.parametrize("angle", [0, 3, -3])
def test_table_cells_are_separate_lines_read_row_by_row(angle):
    boxes = [(x, y, x + 120, y + 20) for y in (0, 28, 56) for x in (-600, 450)]
    assert grouped(proposed(boxes, angle)) == [[index] for index in range(6)]


def test_a_steep_word_is_turned_over_to_agree_with_its_line():
    record = proposed([(0, 0, 200, 30)], 85)
    add_word(record, box_corners((-290, -30, -215, 0)) @ text_axes(-95) + 700, -95, text="1")
    assert grouped(record) == [[0, 1]]
    assert [word.angle for word in record.words] == [85, 85]


@pytest.mark.parametrize("angle", [0, 30, -90])
@pytest.mark.parametrize(("height", "margin"), [(30, 3), (150, 4)])
def test_words_get_their_margin_once_and_large_ones_hardly_more(angle, height, margin):
    record = proposed([(0, 0, 200, height)], angle)
    for _ in range(2):
        grouped(record, 0.1)
        extent = extent_of(record.words[0].polygon, angle)
        expected = (200 + 2 * margin, height + 2 * margin)
        assert (extent.length, extent.height) == pytest.approx(expected, abs=2)


def test_small_print_does_not_join_a_headline():
    assert grouped(proposed([(0, 0, 300, 80), (310, 30, 400, 50)])) == [[0], [1]]


def test_stacked_characters_make_one_line():
    record = proposed([(0, y, 40, y + 40) for y in range(0, 200, 50)])
    assert grouped(record) == [[0, 1, 2, 3]]
    assert record.lines[0].box == (700, 700, 740, 890)


def test_neighbouring_stacks_stay_apart():
    assert grouped(proposed([(0, 0, 40, 200), (60, 0, 100, 200)])) == [[0], [1]]


def test_words_round_a_full_circle_make_one_line():
    record = record_for(PIXELS, stages=[{"name": "textmap"}])
    for index in range(18):
        corners = box_corners((-45, -330, 45, -300)) @ text_axes(-20 * index) + 700
        add_word(record, corners, -20 * index, text=str(index))
    (line,) = grouped(record)
    assert np.roll(line, -line.index(0)).tolist() == list(range(18))


def with_letters(box, lefts, second_box=None):
    """One or two proposed words over letters that are 20 px wide and stand from y = 100 to 140."""
    record = record_for(PIXELS, stages=[{"name": "textmap"}])
    word, ink = add_word(record, box), np.zeros(PIXELS.shape[:2], bool)
    second = second_box and add_word(record, second_box)
    for left in lefts:
        ink[100:140, left : left + 20] = True
    letters = add_components(record, ink)
    for component in record.components:
        component.word = (word if component.box[0] < box[2] else second).id
        component.score = 0.9
    grouped(record)
    return record, letters


def test_a_loose_word_is_fitted_to_its_ink():
    record, letters = with_letters((90, 92, 204, 148), [100, 124, 148, 172])
    (word,) = record.words
    assert word.id == 0 and word.components == letters
    # The ink, with 0.1 of the proposal's 56 px height round it.
    assert word.box == (94, 94, 198, 146)


def test_a_word_is_not_cut_back_to_the_letters_that_were_found():
    record, _ = with_letters((96, 98, 260, 142), [100, 124, 148])
    assert record.words[0].box[2] == 260


def test_a_wide_gap_between_letters_does_not_cut_a_word():
    record, letters = with_letters((96, 98, 266, 142), [100, 124, 148, 192, 216, 240])
    assert [word.components for word in record.words] == [letters]


@pytest.mark.parametrize(("gap", "parents"), [(4, [[0, 1]]), (18, [[], []])])
def test_a_word_broken_in_two_is_joined_unless_there_is_a_space(gap, parents):
    lefts = [100, 124, 148, *(168 + gap + 24 * index for index in range(3))]
    record, _ = with_letters((98, 98, 169, 142), lefts, (167 + gap, 98, 238 + gap, 142))
    assert [word.parents for word in record.words] == parents
    assert sum(len(word.components) for word in record.words) == 6


def test_a_word_without_characters_stays_as_it_was_proposed():
    record, _ = with_letters((98, 98, 169, 142), [100, 124, 148], (400, 98, 500, 142))
    assert (record.words[1].box, record.words[1].components) == ((400, 98, 500, 142), [])
