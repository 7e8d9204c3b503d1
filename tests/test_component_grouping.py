import cv2
import numpy as np
import pytest
from handmade import store_masks

from scenetext.core.masks import Mask
from scenetext.core.records import Component, Record
from scenetext.stages.grouping.component_options import ComponentGroupingOptions
from scenetext.stages.grouping.components import group_components

SIDE = 900


def lettered(rows, angle=0, pitch=55):
    """A record with one component for each letter of some rows of text, turned about the centre."""
    record = Record(recipe="stroke", image="drawn", width=SIDE, height=SIDE)
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, 1)
    masks = {}
    for row, text in enumerate(rows):
        x = 200
        for letter in text:
            page = np.zeros((SIDE, SIDE), np.uint8)
            cv2.putText(page, letter, (x, 300 + row * pitch), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 3)
            x += cv2.boundingRect(page)[2] + 5 if letter != " " else 20
            if letter != " ":
                ink = cv2.warpAffine(page, turn, (SIDE, SIDE)) > 127
                left, top, columns, height = cv2.boundingRect(ink.astype(np.uint8))
                mask = Mask(ink[top : top + height, left : left + columns], left, top, 1.0)
                masks[key := record.new_id()] = mask
                box = (left, top, left + columns, top + height)
                record.components.append(Component(id=key, box=box, score=0.9))
    store_masks(record, masks)
    return record


def grouped(record, **values):
    group_components(
        record, ComponentGroupingOptions(**values), (0, 0, record.width, record.height)
    )
    sizes = {word.id: len(word.components) for word in record.words}
    return sorted([sizes[word] for word in line.words] for line in record.lines)


def boxed(*boxes, **fields):
    components = [Component(id=key, box=box, **fields) for key, box in enumerate(boxes)]
    size = {"width": 10**5, "height": 10**5}
    return Record(recipe="stroke", image="drawn", components=components, next_id=10**6, **size)


@pytest.mark.parametrize("link", ["similar", "cold-paper"])
@pytest.mark.parametrize("angle", [0, 7, 30, -38, 60, 90])
def test_a_turned_line_is_one_line_with_its_words(angle, link):
    record = lettered(["HARBOUR STREET"], angle)
    assert [sorted(line) for line in grouped(record, link=link)] == [[6, 7]]
    assert abs((record.lines[0].angle - angle + 90) % 180 - 90) <= 2


@pytest.mark.parametrize("angle", [0, 30, -52])
def test_a_paragraph_is_read_in_rows(angle):
    record = lettered(["Happy days", "are here", "once more", "by the bay"], angle)
    assert grouped(record) == [[2, 3, 3], [3, 4], [4, 4], [5, 4]]


def test_a_short_word_with_a_descender_stays_level():
    record = lettered(["Up"])
    assert grouped(record) == [[2]]
    assert record.words[0].angle == 0


def test_stacked_letters_are_one_line_that_runs_down():
    widths = [30, 32, 8, 28, 26]
    record = boxed(*[(50 - w // 2, 50 * i, 50 + w // 2, 50 * i + 40) for i, w in enumerate(widths)])
    assert grouped(record) == [[5]]
    assert record.lines[0].angle == -90
    assert record.words[0].components == [0, 1, 2, 3, 4]


def test_the_stroke_papers_rule_is_horizontal_and_reaches_eight_widths():
    row = [(0, 0, 10, 20), (89, 0, 99, 20), (181, 0, 191, 20)]
    assert grouped(boxed(*row), link="stroke-paper") == [[1], [2]]
    column = [(0, 25 * i, 20, 25 * i + 20) for i in range(3)]
    assert grouped(boxed(*column), link="stroke-paper") == [[1], [1], [1]]


def test_the_stroke_papers_lines_keep_what_cct_recovered_for_them():
    # The short letter is past the chaining's height ratio of 1.5, but within the search's 2.5.
    letters = [(0, 0, 20, 40), (24, 20, 44, 40), (48, 0, 68, 40), (72, 0, 92, 40)]
    assert grouped(boxed(*letters), link="stroke-paper", max_overlap=1) == [[1], [3]]
    record = boxed(*letters)
    record.components[1].recovered_from = 0
    assert grouped(record, link="stroke-paper") == [[4]]
    assert record.words[0].components == [0, 1, 2, 3]


def test_the_stroke_papers_line_goes_on_to_the_first_character_that_fits():
    record = boxed((0, 0, 20, 30), (24, 16, 44, 46), (48, 0, 68, 30), (72, 32, 92, 62))
    grouped(record, link="stroke-paper", max_overlap=1, gap_floor=99)
    assert sorted(word.components for word in record.words) == [[0, 1, 2], [3]]


def test_words_break_at_twice_the_median_gap_or_five_pixels():
    def sizes(*gaps):
        lefts = np.cumsum([0, *(20 + gap for gap in gaps)]).tolist()
        record = boxed(*[(left, 0, left + 20, 30) for left in lefts])
        return grouped(record, link="stroke-paper", gap_factor=2, gap_margin=0, gap_floor=5)

    assert sizes(4, 10, 6, 4) == sizes(1, 5, 1, 1) == [[5]]
    assert sizes(4, 11, 6, 4) == sizes(1, 6, 1, 1) == [[2, 3]]


def test_equation_2_groups_a_candidate_that_is_linked_to_any_member():
    # The tall letter is too unlike the short one after it, but like the middling one before.
    boxes = [(0, 10, 18, 40), (22, 0, 40, 40), (44, 18, 62, 40), (66, 18, 84, 40)]
    assert grouped(boxed(*boxes), link="cold-paper", max_overlap=1) == [[4]]
    assert grouped(boxed(*boxes[1:]), link="cold-paper", max_overlap=1) == [[1], [2]]


def test_duplicates_and_holes_do_not_make_second_lines():
    letters = [(30 * i, 0, 30 * i + 26, 40) for i in range(4)]
    holes = [(30 * i + 8, 10, 30 * i + 18, 30) for i in range(1, 3)]
    record = boxed(*letters, (31, 1, 56, 40), *holes, polarity="dark")
    for hole in record.components[-2:]:
        hole.polarity = "light"
    assert grouped(record) == [[4]]


def test_weak_lines_are_dropped_on_request():
    record = boxed((0, 0, 20, 30), (24, 0, 44, 30), (500, 0, 520, 30), score=0.6)
    assert grouped(record) == [[1], [2]]
    assert grouped(record, min_evidence=1.0) == [[2]]
    assert grouped(record, min_components=3) == []


def test_every_word_of_a_dense_page_is_found():
    starts = [(80 * w + 12 * c, 26 * row) for row in range(50) for w in range(20) for c in range(6)]
    record = boxed(*[(x, y, x + 10, y + 16) for x, y in starts])
    assert grouped(record) == [[6] * 20] * 50


def test_no_components_make_no_lines():
    assert grouped(boxed()) == []


def test_a_full_stop_that_no_chain_takes_holds_its_word_together():
    digits = [(0, 0, 20, 30), (23, 0, 43, 30), (57, 0, 77, 30), (80, 0, 100, 30)]
    assert grouped(boxed(*digits)) == [[2, 2]]
    assert grouped(boxed(*digits, (47, 25, 53, 30))) == [[5]]


@pytest.mark.parametrize(("size", "angle"), [((120, 20), -30), ((30, 20), 0)])
def test_only_a_long_lone_component_takes_its_own_angle(size, angle):
    corners = cv2.boxPoints(((100, 100), size, 30)).astype(np.int32)
    ink = cv2.fillPoly(np.zeros((200, 200), np.uint8), [corners], 1)
    record = boxed((0, 0, 200, 200))
    store_masks(record, {0: Mask(ink > 0, 0, 0, 1.0)})
    assert grouped(record) == [[1]] and record.words[0].angle == angle
