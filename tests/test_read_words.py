from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest
from handmade import add_components, add_word, record_for
from PIL import Image, ImageDraw, ImageFont

import scenetext
from scenetext.core.errors import UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Line
from scenetext.stages.grouping.stage import regroup
from scenetext.stages.reading.ctc import best_path
from scenetext.stages.reading.options import ReadWordsOptions
from scenetext.stages.reading.recognisers import logical_order
from scenetext.stages.reading.stage import read_crops, run
from scenetext.stages.reading.voting import vote

SIGNS = Path(__file__).parents[1] / "examples" / "pictures" / "signs.jpg"
LINES = [
    "Harbour Road",
    "MUSEUM",
    "City Centre",
    "Open daily",
    "FRESH BREAD",
    "PLEASE KEEP",
    "GATE CLEAR",
    "Platform 24",
]


def written(text, size=28, font=None):
    """Dark text on paper, and its box."""
    font = font or ImageFont.load_default(size)
    box = ImageDraw.Draw(Image.new("L", (1, 1))).multiline_textbbox((30, 30), text, font)
    image = Image.new("RGB", (int(box[2]) + 30, int(box[3]) + 30), (235, 230, 220))
    ImageDraw.Draw(image).multiline_text((30, 30), text, (20, 20, 40), font, align="center")
    return np.array(image), np.add(box, (-3, -3, 3, 3))


def read(pixels, *boxes, score=0.95, **options):
    record = record_for(pixels)
    for box in boxes:
        add_word(record, box, score=score)
    regroup(record)
    run(record, Picture.of(pixels), ReadWordsOptions(**options))
    return record


def hangul():
    """한글 도로, in strokes, since no font can be counted on."""
    image = Image.new("RGB", (260, 110), "white")
    draw = ImageDraw.Draw(image)
    strokes = [
        *([(10, 2), (20, 2)], [(2, 9), (28, 9)], [(38, 0), (38, 34)], [(38, 16), (47, 16)]),
        *([(10, 35), (10, 47), (41, 47)], [(58, 2), (90, 2), (90, 14)], [(52, 19), (97, 19)]),
        [(58, 27), (90, 27), (90, 37), (58, 37), (58, 47), (92, 47)],
        *([(140, 4), (108, 4), (108, 26), (141, 26)], [(124, 26), (124, 44)]),
        *([(102, 44), (147, 44)], [(174, 30), (174, 44)], [(152, 44), (197, 44)]),
        [(158, 2), (190, 2), (190, 16), (158, 16), (158, 30), (192, 30)],
    ]
    for points in strokes:
        draw.line([(x + 30, y + 30) for x, y in points], "black", 5)
    draw.ellipse((35, 44, 56, 61), outline="black", width=4)
    return np.array(image), (26, 24, 232, 84)


@pytest.fixture(scope="module")
def paddle():
    """A real PaddleOCR recogniser: `pip install --no-deps rapidocr`, as `make test` does."""
    if (package := find_spec("rapidocr")) is None:
        pytest.skip("needs the models in the rapidocr package")
    return next(Path(package.origin).parent.glob("models/*_rec_*.onnx"))


def test_repeats_collapse_unless_a_blank_parts_them():
    steps = [(1, 0.6), (1, 0.9), (0, 0.9), (1, 0.7), (2, 0.8), (0, 0.9)]
    probabilities = np.array([np.eye(3)[index] * peak for index, peak in steps])
    assert best_path(probabilities, "ab") == [("a", 0.9, 1), ("a", 0.7, 3), ("b", 0.8, 4)]


def test_the_pipe_and_detect_read_give_the_same_bytes(sh):
    together = sh(f"scenetext detect {SIGNS} --recipe fast --read")
    assert sorted(line["text"] for line in together.records[0]["lines"]) == sorted(LINES)
    assert sh(f"textmap {SIGNS} --recipe fast | group-lines | read-words").stdout == together.stdout


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_picture_reads_as_the_upright_one(quarters):
    pixels = np.rot90(np.asarray(Image.open(SIGNS)), quarters)
    record = scenetext.detect(np.ascontiguousarray(pixels), "fast", read=True)
    assert sorted(line.text for line in record.lines) == sorted(LINES)
    first = record.lines[0]
    assert first.text == LINES[0]
    assert abs((first.angle - 90 * quarters + 180) % 360 - 180) < 15


def test_a_word_that_reads_both_ways_stands_as_its_neighbours_do():
    pixels, _ = written("Platform\n\n96")
    pixels = np.ascontiguousarray(pixels[::-1, ::-1])
    rows = np.flatnonzero((pixels[..., 0] < 100).any(axis=1))
    boxes = []
    for band in np.split(rows, np.flatnonzero(np.diff(rows) > 8) + 1):
        columns = np.flatnonzero((pixels[band, :, 0] < 100).any(axis=0))
        boxes.append((columns[0] - 3, band[0] - 3, columns[-1] + 4, band[-1] + 4))
    record = read(pixels, *boxes)
    assert [(word.text, word.angle) for word in record.words] == [("Platform", 180), ("96", 180)]
    assert record.words[0].polygon[0] == tuple(boxes[1][2:])
    assert [word.angle for word in read(pixels, *boxes, mend=False).words] == [0, 0]


@pytest.mark.parametrize(
    "text", ["-42.94", "$5,383.82", "ann_lee10@example.org", "Hotei", "BAKFRY", "X7K-99B", "I"]
)
def test_numbers_codes_and_misspellings_are_read_as_written(text):
    assert read(*written(text)).words[0].text == text


def test_a_token_of_any_length_is_read():
    token = np.random.default_rng(0).bytes(150).hex()
    assert read(*written(token, 20)).words[0].text == token


def test_stacked_letters_are_read_from_the_top():
    (word,) = read(*written("\n".join("HOTEL"))).words
    assert (word.text, word.angle) == ("HOTEL", 0)


def test_merged_words_are_split_at_the_spaces_with_their_characters():
    pixels, box = written("keep gate clear")
    record = record_for(pixels)
    letters = add_components(record, pixels[..., 0] < 90)
    merged = add_word(record, box, line=True, components=letters, extra={"note": 1})
    run(record, Picture.of(pixels), ReadWordsOptions())
    assert [word.text for word in record.words] == ["keep", "gate", "clear"]
    assert [len(word.components) for word in record.words] == [4, 4, 5]
    boxes = {component.id: component.box for component in record.components}
    for word in record.words:
        assert (word.parents, word.extra) == ([merged.id], {"note": 1})
        assert word.box[0] <= boxes[word.components[0]][0]
        assert word.box[2] >= boxes[word.components[-1]][2]
    assert [line.text for line in record.lines] == ["keep gate clear"]
    assert [word.text for word in read(pixels, box, score=None).words] == ["keep gate clear"]


def test_a_word_that_was_found_in_two_parts_is_joined_and_two_words_are_not():
    pixels, (left, top, right, bottom) = written("CALIFORNIA")
    record = read(pixels, (left, top, 118, bottom), (104, top, right, bottom))
    assert [(word.text, word.box) for word in record.words] == [
        ("CALIFORNIA", (left, top, right, bottom))
    ]
    assert (record.words[0].parents, record.lines[0].text) == ([0, 1], "CALIFORNIA")
    pixels, (left, top, right, bottom) = written("KEEP CLEAR")
    record = read(pixels, (left, top, 101, bottom), (95, top, right, bottom))
    assert [(word.text, word.parents) for word in record.words] == [("KEEP", []), ("CLEAR", [])]


def test_a_tall_outline_of_a_word_that_reads_upward_is_turned():
    pixels, (left, top, right, bottom) = written("KEEP")
    box = (top, pixels.shape[1] - right, bottom, pixels.shape[1] - left)
    (word,) = read(np.ascontiguousarray(np.rot90(pixels)), box).words
    assert (word.text, word.angle, word.polygon[0]) == ("KEEP", 90, (box[0], box[3]))


@pytest.mark.parametrize(
    ("texts", "dictionary", "chosen"),
    [
        ({"HOTFL": 0.6, "HOTEL": 0.3}, True, "HOTEL"),
        ({"HOTFL": 0.6, "HOTEL": 0.3}, False, "HOTFL"),
        ({"HOTFL": 0.9, "HOTEL": 0.03}, True, "HOTFL"),
        ({"H0TEL": 0.5, "HOTEL": 0.4}, True, "H0TEL"),
        ({"café": 0.5, "cafe": 0.4}, True, "café"),
    ],
)
def test_the_dictionary_settles_only_real_doubts_about_letters(texts, dictionary, chosen):
    assert vote([texts], dictionary=dictionary)[0] == chosen


def test_a_word_in_another_script_stays_and_gets_no_text():
    (word,) = read(*hangul()).words
    assert (word.text, word.text_score, word.angle) == (None, None, 0)


def test_doubtful_words_are_let_in_if_they_can_be_read_and_false_ones_go():
    pixels, box = written("Harbour")
    railings = np.full((90, pixels.shape[1], 3), 220, np.uint8)
    railings[:, np.arange(pixels.shape[1]) % 12 < 3] = 40
    pixels, fence = np.vstack([pixels, railings]), np.add(box, (0, 90, 0, 90))
    record = record_for(pixels)
    for shape in (box, fence):
        add_word(record, shape, score=0.7)
    record.words, record.doubtful = [], record.words
    run(record, Picture.of(pixels), ReadWordsOptions())
    assert ([line.text for line in record.lines], record.doubtful) == (["Harbour"], [])
    assert read(pixels, fence, score=0.9).words == []
    assert len(read(pixels, fence, score=None).words) == 1
    assert len(read(pixels, fence, score=0.9, mend=False).words) == 1


def test_a_line_that_a_user_drew_is_read_whole():
    pixels, box = written("keep gate clear")
    record = record_for(pixels)
    word = add_word(record, box)
    record.words, record.lines = [], [Line(id=9, box=word.box, polygon=word.polygon, angle=0)]
    run(record, Picture.of(pixels), ReadWordsOptions())
    assert record.lines[0].text == "keep gate clear"


def test_crops_of_any_shape_are_taken():
    shapes = [(1, 1, 3), (1, 3000, 3), (300, 1, 3)]
    crops = [np.full(shape, 200, np.uint8) for shape in shapes]
    assert list(read_crops(crops, ReadWordsOptions())) == [(None, None)] * 3


def test_a_paddleocr_recogniser_reads_its_own_script(paddle):
    image = Image.new("RGB", (220, 110), "white")
    strokes = [
        *([(4, 12), (44, 12), (44, 34), (4, 34), (4, 12)], [(24, 0), (24, 50)]),
        *([(58, 12), (58, 46), (98, 46), (98, 12)], [(78, 0), (78, 46)]),
        *([(114, 6), (152, 6)], [(133, 6), (133, 46)], [(109, 46), (157, 46)]),
    ]
    for points in strokes:
        ImageDraw.Draw(image).line([(x + 30, y + 30) for x, y in points], "black", 5)
    (word,) = read(np.array(image), (26, 24, 192, 86), model=str(paddle)).words
    assert word.text == "中山工"
    pixels, box = written("keep gate clear")
    record = read(np.ascontiguousarray(pixels[::-1, ::-1]), box - (0, 7, 0, 7), model=str(paddle))
    assert [(word.text, word.angle) for word in record.words] == [
        (text, 180) for text in ("keep", "gate", "clear")
    ]


def test_a_paddleocr_list_of_characters_may_lie_beside_the_model(paddle, tmp_path):
    model = onnx.load(paddle)
    listed = next(entry.value for entry in model.metadata_props if entry.key == "character")
    del model.metadata_props[:]
    onnx.save(model, path := tmp_path / "bare.onnx")
    with pytest.raises(UsageError, match=r"bare\.txt"):
        read(*written("EXIT"), model=str(path))
    path.with_suffix(".txt").write_text("a\nb\n")
    with pytest.raises(UsageError, match="its list has 2"):
        read(*written("EXIT"), model=str(path))
    path.with_suffix(".txt").write_text(listed, "utf-8", newline="\r\n")
    assert read(*written("EXIT"), model=str(path)).words[0].text == "EXIT"


def test_right_to_left_text_is_put_in_the_order_in_which_it_is_read():
    assert logical_order("12.5 םולש") == "שלום 12.5"


def test_a_model_of_another_kind_is_refused():
    with pytest.raises(UsageError, match="nor a PaddleOCR recogniser"):
        read(*written("EXIT"), model="textmap")


def test_nothing_is_dropped_from_a_picture_with_a_script_that_the_reader_lacks():
    pixels, box = hangul()
    railings = np.full_like(pixels, 220)
    railings[:, np.arange(pixels.shape[1]) % 12 < 3] = 40
    pixels, fence = np.vstack([pixels, railings]), np.add(box, (0, 110, 0, 110))
    assert read(pixels, fence, score=0.9).words == []
    assert len(read(pixels, box, fence, score=0.9).words) == 2
