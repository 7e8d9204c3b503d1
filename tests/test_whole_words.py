"""What follows the network keeps a word whole, though its outline is short or in pieces."""

import numpy as np
import pytest
from handmade import add_word, record_for
from PIL import Image, ImageDraw, ImageFont

from scenetext.core.masks import load_masks
from scenetext.core.picture import Picture
from scenetext.outputs.crops import crop
from scenetext.run.pipeline import recipe_calls


def written(*placed, size=24, shape=(200, 700), bold=0):
    """Black on white. Each of `placed` is a text, and the x and y of its baseline's start."""
    image, font = Image.new("RGB", shape[::-1], "white"), ImageFont.load_default(size)
    for text, x, y in placed:
        ImageDraw.Draw(image).text((x, y), text, "black", font, "ls", stroke_width=bold)
    return np.array(image)


def ink_box(pixels):
    return Image.fromarray(pixels[..., 0] < 150).getbbox()


def box_of(text, start, end, size=24):
    """Round the characters `text[start:end]`, where `text` is written at (30, 100)."""
    x = 30 + ImageFont.load_default(size).getlength(text[:start])
    return ink_box(written((text[start:end], x, 100), size=size))


def fused(pixels, *boxes, stages=6):
    record = record_for(pixels, stages=[{"name": "textmap"}])
    for box in boxes:
        add_word(record, box)
    for call in recipe_calls("fused")[1 : stages + 1]:
        call.run(record, Picture.of(pixels))
    return record


def holds(word, box):
    return all(np.multiply(np.subtract(box, word.box), (1, 1, -1, -1)) >= 0)


@pytest.mark.parametrize("size", [13, 24, 70])
@pytest.mark.parametrize(
    ("text", "start", "end"),
    [("-42.94", 1, 6), (".650", 1, 4), ("73.81", 0, 4), ("ready,", 0, 5), ("(open)", 1, 5)],
)
def test_a_mark_that_the_outline_missed_is_taken_in(text, start, end, size):
    pixels = written((text, 30, 100), size=size)
    (word,) = fused(pixels, box_of(text, start, end, size)).words
    assert holds(word, ink_box(pixels))


def test_dots_and_descenders_that_the_outline_cut_are_taken_in():
    pixels = written(("spinning", 30, 100), size=40)
    left, top, right, bottom = ink_box(pixels)
    (word,) = fused(pixels, (left, top + 7, right, bottom - 6)).words
    assert holds(word, ink_box(pixels))


def test_a_word_stops_at_a_space_a_rule_and_the_next_line():
    pixels = written(("total x", 30, 100), ("highlight", 30, 123))
    own = box_of("total x", 0, 5)
    pixels[:, own[0] - 4] = 0
    record = fused(pixels, own, ink_box(written(("highlight", 30, 123))))
    assert record.words[0].box == pytest.approx(own, abs=2)


@pytest.mark.parametrize(
    ("text", "pieces", "words"),
    [
        ("anna.berg@example.org", [(0, 4), (5, 17), (18, 21)], 1),
        ("8288.39", [(0, 4), (5, 7)], 1),
        ("the end. Next, more", [(0, 3), (4, 7), (9, 13), (15, 19)], 4),
        ("under copper ladder", [(0, 5), (6, 12), (13, 19)], 3),
    ],
)
def test_pieces_are_joined_unless_there_is_a_space(text, pieces, words):
    pixels = written((text, 30, 100))
    record = fused(pixels, *(box_of(text, *piece) for piece in pieces))
    assert len(record.words) == words and len(record.lines) == 1
    assert holds(record.lines[0], ink_box(pixels))


def test_a_plain_page_gets_its_characters_without_a_search_for_strokes():
    places = [("HOT", x, y) for y in range(30, 200, 40) for x in range(20, 650, 80)]
    pixels, boxes = written(*places), [ink_box(written(place)) for place in places]
    assert not fused(pixels, *boxes, stages=1).components
    record = fused(pixels, *boxes)
    assert [len(word.components) for word in record.words] == [3] * 40
    assert {(each.polarity, each.score) for each in record.components} == {("dark", 1)}


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("text", ["SALE", "HOME", "BOB", "room", "Hotel"])
def test_heavy_letters_cut_tight_are_the_ink(text, light):
    pixels = written((text, 30, 170), size=150, bold=7)
    left, top, right, bottom = ink_box(pixels)
    pixels = pixels[top:bottom, left:right].copy()
    ink = pixels[..., 0] < 128
    record = fused(255 - pixels if light else pixels, (0, 0, right - left, bottom - top))
    found, masks = np.zeros_like(ink), load_masks(record)
    for each in record.components:
        left, top, right, bottom = each.box
        found[top:bottom, left:right] |= masks[each.id].filling(each.box)
    assert (found & ink).sum() / (found | ink).sum() > 0.85


def test_a_crop_leaves_out_the_lines_above_and_below():
    own = ("overseas", 30, 100)
    alone, among = written(own), written(("jugglingpaygyp", 20, 81), own, ("highlighted", 25, 120))
    word = add_word(record_for(alone), ink_box(alone))
    clean, painted = (crop(Picture.of(each), word, 0, 0.4, 0) < 128 for each in (alone, among))
    assert (painted >= clean).all() and painted.sum() < 1.03 * clean.sum()
    wide = [(crop(Picture.of(each), word, 0, 1, 0) < 128).sum() for each in (alone, among)]
    assert wide[1] > 1.5 * wide[0]
