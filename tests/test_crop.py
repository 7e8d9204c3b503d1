import csv

import cv2
import numpy as np
import pytest
from handmade import (
    add_components,
    add_word,
    flat,
    load_image,
    names_in,
    record_for,
    save_image,
    save_records,
)

from scenetext.core.geometry import text_axes
from scenetext.core.picture import Picture
from scenetext.core.records import Line
from scenetext.outputs.crops import crop, in_reading_order


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_an_upright_crop_is_the_very_pixels():
    pixels = np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)
    word, picture = add_word(record_for(pixels), (30, 40, 130, 60)), Picture.of(pixels)
    assert np.array_equal(crop(picture, word, 0, 0, 0), pixels[40:60, 30:130])
    assert np.array_equal(crop(picture, word, 0, 0.15, 0), pixels[37:63, 27:133])
    assert crop(picture, word, 0, 0, 48).shape == (48, 240, 3)


@pytest.mark.parametrize("angle", [20, 90, 180, -60])
def test_a_turned_word_comes_out_level_and_right_way_up(angle):
    def placed(left, top, right, bottom):
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        return corners @ text_axes(angle) + 100

    pixels = flat(200, 200, 0)
    cv2.fillPoly(pixels, [placed(-60, -20, 0, 0).round().astype(np.int32)], (255, 255, 255))
    word = add_word(record_for(pixels), placed(-60, -20, 60, 20), angle)
    level = crop(Picture.of(pixels), word, angle, 0, 40)[..., 0]
    assert abs(level.shape[1] - 120) <= 4  # The polygon's corners are rounded.
    assert level[3:17, 3:57].min() == 255
    assert level[23:].max() == level[:, 64:].max() == 0


def test_order_follows_the_lines_then_the_words_characters():
    ink = np.zeros((100, 200), bool)
    ink[10:20, [10, 20, 30]] = True
    record = record_for(ink)
    a, b, c = add_components(record, ink)
    loose = add_word(record, (0, 50, 9, 60))
    second = add_word(record, (25, 10, 35, 20), components=[c])
    first = add_word(record, (5, 10, 25, 20), components=[b, a])
    place = {"box": first.box, "polygon": first.polygon, "angle": 0}
    record.lines = [Line(id=99, words=[first.id, second.id], **place)]
    assert [item for item, _ in in_reading_order(record, "words")] == [first, second, loose]
    assert [item.id for item, _ in in_reading_order(record, "chars")] == [b, a, c]


def test_the_index_stays_true_over_several_runs(sh, tmp_path):
    def run(image, shade, count):
        save_image(tmp_path / image, pixels := flat(color=shade))
        record = record_for(pixels, image)
        for number in range(count):
            add_word(record, (10, 10 + 30 * number, 90, 30 + 30 * number))
        save_records(tmp_path / "r.jsonl", [record])
        sh("scenetext crop r.jsonl -o out")

    run("a/x.png", 50, 3)
    run("=b, c/x.png", 150, 1)
    run("a/x.png", 250, 2)
    rows = rows_of(tmp_path / "out/index.csv")
    assert [(r["file"], r["image"], r["id"], r["top"]) for r in rows] == [
        ("x~2_0001.png", "./=b, c/x.png", "0", "10"),
        ("x_0001.png", "a/x.png", "0", "10"),
        ("x_0002.png", "a/x.png", "1", "40"),
    ]
    assert names_in(tmp_path / "out") == sorted(["index.csv", *(r["file"] for r in rows)])
    assert [load_image(tmp_path / "out" / r["file"]).mean() for r in rows] == [150, 250, 250]


def test_a_strangers_index_is_left_alone(sh, tmp_path):
    (tmp_path / "index.csv").write_text("mine\n")
    assert "not an index" in sh("scenetext crop -o .", status=2).stderr
    assert (tmp_path / "index.csv").read_text() == "mine\n"
