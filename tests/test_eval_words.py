import json
import shutil

import pytest
from handmade import flat, save_image, write_text

from scenetext.core.errors import InputError
from scenetext.formats.word_sets import load_word_set, readings_in
from scenetext.scoring.word_accuracy import read_word_set, score_readings


@pytest.fixture
def words(tmp_path):
    for name, text in (("0.png", "Exit"), ("more/1.png", "2041")):
        pixels, (left, top, right, bottom) = write_text(flat(), text, (20, 20))
        save_image(tmp_path / "set" / name, pixels[top:bottom, left:right])
    (tmp_path / "set/labels.txt").write_text("\ufeff0.png\tExit\r\n\t\r\nmore\\1.png\t2041\r\n")
    return tmp_path / "set"


def test_accuracy_is_on_letters_and_digits_and_exact_on_everything():
    labels = ["Café", "Café", "No.1", "&", "Exit", "Exit"]
    score = score_readings(labels, ["Cafe\u0301", "CAFE", "no1", "&", "Exil", None])
    assert score == (6, 3 / 5, 2 / 6, 1, [4, 5])


def test_a_zip_gives_what_its_folder_does(words):
    archive = shutil.make_archive(words.parent / "packed", "zip", words.parent, "set")
    for path in (words, words.parent / archive):
        crops = load_word_set(path)
        assert [(crop.name, crop.text) for crop in crops] == [
            ("0.png", "Exit"),
            ("more/1.png", "2041"),
        ]
        assert crops[0].pixels()[0, 0].tolist() == [90, 110, 130]


@pytest.mark.parametrize("row", ["gone.png\tExit", "0.png Exit"])
def test_a_bad_row_is_named(words, row):
    (words / "labels.txt").write_text(f"0.png\tExit\n{row}")
    with pytest.raises(InputError, match=r"labels\.txt:2: "):
        load_word_set(words)


def test_the_shipped_reader_reads_plain_words(words):
    assert read_word_set(load_word_set(words)) == ["Exit", "2041"]


def test_another_readers_results_pair_by_name(words, sh):
    listing = words.parent / "read.txt"
    listing.write_text("/data/set/more/1.png\t2O41\x1b\t0.93\nset/0.png\tEXIT\n")
    scores = json.loads(sh("scenetext eval-words set --results read.txt --json").stdout)
    assert scores == {"words": 2, "accuracy": 0.5, "exact": 0, "unread": 0}
    shown = sh("scenetext eval-words set --results read.txt --mistakes").stdout
    assert shown.splitlines()[0] == "more/1.png\t2041\t2O41\\x1b"
    listing.write_text("1.png\tExit")
    with pytest.raises(InputError, match=r"read\.txt:1: .* not in the set"):
        readings_in(listing, load_word_set(words))
