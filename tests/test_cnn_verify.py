from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from scenetext.core.errors import UsageError
from scenetext.core.geometry import Extent, extent_of, outline
from scenetext.core.picture import Picture
from scenetext.core.records import Component, Line, Record, Word
from scenetext.core.straighten import straighten
from scenetext.stages.verify.options import PAPER_VALUES, CnnVerifyOptions
from scenetext.stages.verify.rules import in_context, passes_four_rules, probability, text_logit
from scenetext.stages.verify.stage import respond, run
from scenetext.stages.verify.strips import BACKGROUND, CHARACTERS, band_of, strip_of

WORD = Extent(0, 40, 178, 200, 218)
FENCE = Extent(0, 230, 178, 370, 218)


def scene(text="BAKERY"):
    """A word, and beside it railings of the same ink."""
    image = Image.new("RGB", (400, 400), (225, 220, 205))
    draw = ImageDraw.Draw(image)
    draw.text((120, 198), text, (30, 30, 60), ImageFont.load_default(42), "mm", stroke_width=0.6)
    for x in range(230, 370, 14):
        draw.rectangle((x, 120, x + 5, 280), (30, 30, 60))
    return np.asarray(image)


def record_of(*extents, turn=None):
    record = Record(recipe="stroke", image="scene", width=400, height=400)
    for extent in extents:
        corners = extent.corners()
        if turn is not None:
            corners = corners @ turn[:, :2].T + turn[:, 2]
        shape = outline(corners, 0, 400, 400)
        record.components.append(Component(id=record.new_id(), box=shape["box"]))
        record.words.append(Word(id=record.new_id(), components=[record.next_id - 2], **shape))
    return record


def windows(*answers):
    """Class probabilities from (character or None for background, its probability) pairs."""
    rows = []
    for character, chance in answers:
        row = np.full(37, (1 - chance) / 36)
        row[BACKGROUND if character is None else CHARACTERS.index(character)] = chance
        rows.append(row)
    return np.array(rows)


@pytest.mark.parametrize(
    ("answers", "is_text"),
    [
        ([("A", 0.95), (None, 0.9), (None, 0.9)], True),  # Rule 1
        ([("A", 0.6), ("B", 0.6), (None, 0.9)], True),  # Rule 2
        ([("O", 0.99)], False),  # Rule 3
        ([("L", 0.99)], False),
        ([("K", 0.99)], True),
        ([("O", 0.99), ("O", 0.99)], True),
        ([("A", 0.6), (None, 0.9)], False),  # Rule 4
    ],
)
def test_the_four_rules(answers, is_text):
    assert passes_four_rules([windows(*answers)]) == is_text


def test_one_width_is_enough_for_the_rules():
    assert passes_four_rules([windows((None, 0.9)), windows(("A", 0.5)), windows((None, 0.9))])


def test_the_score_averages_log_odds():
    assert probability(text_logit([windows((None, 0.2))])) == pytest.approx(0.8)
    both_ways = [windows((None, 0.2)), windows((None, 0.8), (None, 0.8))]
    assert text_logit(both_ways) == pytest.approx(0)


def test_context_holds_shortness_against_a_word_and_lets_its_line_vouch_for_it():
    def logits(*words):
        return in_context(*np.array(words, float).T).tolist()

    assert logits((1, 5, False)) == logits((1, 0.5, True)) == [1]
    assert logits((1, 1, False)) == pytest.approx([1 - 2 * np.log(5)])
    assert logits((-1, 5, False), (5, 5, False)) == [0.5, 3.5]


@pytest.mark.parametrize("degrees", [0, 30, 90, 200])
def test_straightening_undoes_a_turn(degrees):
    turn = cv2.getRotationMatrix2D((199.5, 199.5), degrees, 1)
    turned = Picture.of(cv2.warpAffine(scene(), turn, (400, 400)))
    corners = (WORD.corners() - 200) @ turn[:, :2].T + 200
    difference = straighten(turned, corners, 40).astype(int) - scene()[178:218, 40:200]
    assert np.abs(difference).mean() < 8


def test_straightening_unrolls_an_arch():
    ring = cv2.circle(np.zeros((400, 400, 3), np.uint8), (200, 200), 150, (255, 255, 255), 10)
    angles = np.radians(np.linspace(170, 10, 12))
    rays = np.column_stack([np.cos(angles), -np.sin(angles)])
    strip = straighten(Picture.of(ring), 200 + np.vstack([170 * rays, 130 * rays[::-1]]), 40)
    assert strip.shape[1] == pytest.approx(150 * np.radians(160), rel=0.02)
    assert strip[19:21].min() > 200
    assert strip[:10].max() == strip[30:].max() == 0


def test_a_strip_ignores_brightness_and_contrast():
    dim = (scene() * 0.5 + 40).round().astype(np.uint8)
    bands = [band_of(Picture.of(pixels), WORD.corners()) for pixels in (scene(), dim)]
    assert np.abs(bands[0] - bands[1]).mean() < 0.03


@pytest.mark.parametrize("width", [0.5, 1, 1.5])
def test_windows_span_the_word(width):
    _, centres = strip_of(band_of(Picture.of(scene()), WORD.corners()), width)
    assert centres[0] == pytest.approx(width / 2, abs=0.1)
    assert centres[-1] == pytest.approx(4 - width / 2, abs=0.1)


def test_the_papers_step_gives_a_window_every_tenth_of_the_height():
    responses = respond(Picture.of(scene()), WORD.corners(), CnnVerifyOptions(**PAPER_VALUES))
    for width, chances in zip((0.5, 1, 1.5), responses, strict=True):
        assert len(chances) >= (4 - width) / 0.1


@pytest.mark.parametrize("letter", "AEKRS7")
def test_the_network_names_a_clear_character(letter):
    square = Extent(0, 102, 180, 138, 216).corners()
    (chances,) = respond(Picture.of(scene(letter)), square, CnnVerifyOptions())[1]
    assert chances.argmax() == CHARACTERS.index(letter)


@pytest.mark.parametrize("values", [{}, PAPER_VALUES], ids=["score", "paper"])
@pytest.mark.parametrize("degrees", [0, 40, 90, 180])
def test_a_word_is_kept_and_a_fence_dropped_at_any_angle(values, degrees):
    turn = cv2.getRotationMatrix2D((200, 200), degrees, 1)
    pixels = cv2.warpAffine(scene(), turn, (400, 400), borderMode=cv2.BORDER_REPLICATE)
    record = record_of(WORD, FENCE, turn=turn)
    run(record, Picture.of(pixels), CnnVerifyOptions(**values))
    assert [word.id for word in record.words] == [1]
    assert [component.id for component in record.components] == [0]
    assert record.words[0].score > 0.7


def test_lines_shrink_to_their_remaining_words_or_go():
    record = record_of(WORD, FENCE, FENCE)
    whole = outline(WORD._replace(end=FENCE.end).corners(), 0, 400, 400)
    record.lines = [Line(id=10, words=[1, 3], **whole), Line(id=11, words=[5], **whole)]
    run(record, Picture.of(scene()), CnnVerifyOptions())
    assert [(line.id, line.words, line.box) for line in record.lines] == [
        (10, [1], (40, 178, 200, 218))
    ]


def test_components_outside_every_kept_word_go():
    record = record_of(WORD)
    record.components += [
        Component(id=7, box=(0, 0, 9, 9)),
        Component(id=8, box=(50, 180, 70, 210), word=1),
    ]
    run(record, Picture.of(scene()), CnnVerifyOptions())
    assert [component.id for component in record.components] == [0, 8]


@pytest.mark.parametrize("degrees", [0, 40])
@pytest.mark.parametrize(("start", "end"), [(40, 120), (95, 200), (70, 170), (40, 200)])
def test_a_word_and_its_line_grow_to_all_its_letters_but_not_into_the_fence(start, end, degrees):
    turn = cv2.getRotationMatrix2D((200, 200), degrees, 1)
    pixels = cv2.warpAffine(scene(), turn, (400, 400), borderMode=cv2.BORDER_REPLICATE)
    record = record_of(WORD._replace(start=start, end=end), turn=turn)
    (word,) = record.words
    word.angle = degrees
    record.lines = [Line(id=10, words=[1], box=word.box, polygon=word.polygon, angle=degrees)]
    run(record, Picture.of(pixels), CnnVerifyOptions(reach=2.5))
    sides = extent_of((np.array(word.polygon) - turn[:, 2]) @ turn[:, :2], 0)
    assert (sides.start, sides.end) == pytest.approx((40, 200), abs=14)
    assert (sides.top, sides.bottom) == pytest.approx((178, 218), abs=2)
    assert record.lines[0].polygon == word.polygon


def test_two_pieces_meet_halfway_and_stay_in_the_region():
    record = record_of(WORD._replace(start=70, end=110), WORD._replace(start=150))
    run(record, Picture(scene, 400, 400, (60, 0, 400, 400)), CnnVerifyOptions(reach=2.5))
    assert [word.box[::2] for word in record.words] == [(60, 130), (130, 200)]


def test_stacked_letters_are_text():
    image = Image.new("RGB", (400, 400), "white")
    for row, letter in enumerate("HOTEL"):
        place, font = (200, 100 + 40 * row), ImageFont.load_default(42)
        ImageDraw.Draw(image).text(place, letter, "black", font, "mm", stroke_width=0.6)
    record = record_of(Extent(0, 182, 80, 218, 280))
    run(record, Picture.of(np.asarray(image)), CnnVerifyOptions())
    assert len(record.words) == 1


@pytest.mark.parametrize(
    "polygon", [[(5, 5)] * 4, [(0, 0), (399, 0), (399, 1), (0, 1)], [(9, 9), (90, 9), (50, 30)]]
)
def test_odd_polygons_on_a_blank_wall_are_dropped(polygon):
    record = record_of(WORD)
    record.words[0].polygon = polygon
    run(record, Picture.of(scene()), CnnVerifyOptions())
    assert record.words == []


def test_another_kind_of_model_is_refused():
    with pytest.raises(UsageError, match="train cnn"):
        run(record_of(), Picture.of(scene()), CnnVerifyOptions(model="textmap"))


def test_the_rules_drop_a_lone_letter_that_could_be_a_pole():
    record = record_of(Extent(0, 113, 180, 127, 216))
    run(record, Picture.of(scene("I")), CnnVerifyOptions(**PAPER_VALUES))
    assert record.words == []


def test_it_keeps_the_demo_words_after_another_recipe(sh):
    signs = Path(__file__).parents[1] / "examples" / "pictures" / "signs.jpg"
    (before,) = sh(f"textmap '{signs}' | group-lines | tee lines.jsonl").records
    (after,) = sh("cnn-verify lines.jsonl").records
    assert len(after["words"]) >= 14
    assert {word["id"] for word in after["words"]} <= {word["id"] for word in before["words"]}
    assert after["stages"][-1]["name"] == "cnn-verify"
