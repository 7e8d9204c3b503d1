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
    write_text,
)

from scenetext.core.picture import Picture
from scenetext.outputs import ink
from scenetext.outputs.ink import text_mask
from scenetext.outputs.replay import restore_masks

GROUND = flat(360, 120)


def subtitle(text, known, size=30, outline=0, stroke_width=3.0):
    """A picture of `text`, whose record knows only the letters of its beginning, `known`."""
    pixels, _ = write_text(GROUND, text, (20, 30), size, outline)
    fill, box = write_text(GROUND * 0, known, (20, 30), size)
    record = record_for(pixels)
    add_word(record, box, components=add_components(record, fill[..., 0] > 127, stroke_width))
    return record, pixels


def mask_of(record, pixels, grow=1.5):
    return text_mask(record, Picture.of(pixels), grow)


@pytest.mark.parametrize(("size", "outline", "stroke"), [(20, 2, 2), (30, 3, 3), (64, 6, 6)])
def test_an_outlined_subtitle_is_gone_after_inpainting(size, outline, stroke):
    record, pixels = subtitle("Waiting...", "Waiting", size, outline, stroke)

    def left_over(grow):
        mended = cv2.inpaint(pixels, mask_of(record, pixels, grow), 3, cv2.INPAINT_NS)
        return cv2.absdiff(mended, GROUND).max()

    assert left_over(1.5) < 10
    assert left_over(0) > 80


@pytest.mark.parametrize("characters", [True, False])
@pytest.mark.parametrize("ending", [".", ",", "!", '?"'])
def test_punctuation_is_taken_in(ending, characters):
    record, pixels = subtitle("Stop" + ending, "Stop")
    if not characters:
        record.keep_components([])
    assert mask_of(record, pixels, 0)[pixels[..., 0] > 220].all()


def test_a_huge_word_worked_on_reduced_gets_much_the_same_mask(monkeypatch):
    record, pixels = subtitle("Stop.", "Stop", 64, stroke_width=6)
    exact = mask_of(record, pixels) > 0
    monkeypatch.setattr(ink, "_MOST_PIXELS", 20_000)
    reduced = mask_of(record, pixels)
    assert set(np.unique(reduced)) == {0, 255}
    assert reduced[pixels[..., 0] > 220].all()
    assert 0.85 < (exact & (reduced > 0)).sum() / (exact | (reduced > 0)).sum() < 1


def test_the_mask_follows_the_ink_and_leaves_distant_marks():
    record, pixels = subtitle("LOT       .", "LOT", 60)
    mask = mask_of(record, pixels, 0) > 0
    assert not mask[pixels[..., 0] < 120].any()
    assert not mask[:, 200:].any() and pixels[:, 200:].max() > 220


def test_letters_of_another_colour_inside_the_word_are_not_left_out():
    record, pixels = subtitle("Wanted", "Wa")
    record.words.clear()
    add_word(record, write_text(GROUND, "Wanted", (20, 30))[1], components=[0, 1])
    missed = (pixels[..., 0] > 90) & (np.arange(360) > record.components[1].box[2])
    pixels[missed] = (200, 0, 0)
    assert mask_of(record, pixels, 0)[missed].all()


def test_growth_scales_with_stroke_width():
    ink = np.zeros(GROUND.shape[:2], bool)
    ink[50:70, 100:110] = True
    for width in (5, 10):
        record = record_for(GROUND)
        add_components(record, ink, width)
        assert np.count_nonzero(mask_of(record, GROUND, 2)[60]) == 10 + 2 * 2 * width


def test_every_image_gets_a_mask_and_bare_words_their_polygon(sh, tmp_path):
    records = [record_for(GROUND, name) for name in ("a.png", "b.png")]
    add_word(records[0], [(100, 60), (200, 20), (210, 45), (110, 85)], 22)
    for record in records:
        save_image(tmp_path / record.image, GROUND)
    save_records(tmp_path / "r.jsonl", records)
    sh("scenetext mask -o out < r.jsonl")
    assert names_in(tmp_path / "out") == ["a.png", "b.png"]
    word, empty = (load_image(tmp_path / "out" / name) for name in ("a.png", "b.png"))
    assert empty.shape == GROUND.shape[:2] and not empty.any()
    assert (word[52, 155], word[22, 102]) == (255, 0)


@pytest.mark.parametrize("options", ["", "--recipe stroke --region 0,0,200,120"])
def test_records_without_arrays_give_the_mask_of_the_image(sh, tmp_path, options):
    pixels, (left, top, right, bottom) = write_text(GROUND, "HOLD ON", (20, 20), 60)
    save_image(tmp_path / "a.png", pixels)
    sh(f"scenetext mask a.png {options} --grow 0 -o direct.png")
    sh(f"scenetext detect a.png {options} | scenetext mask --grow 0 -o piped.png")
    piped = load_image(tmp_path / "piped.png")
    assert np.array_equal(piped, load_image(tmp_path / "direct.png"))
    assert 0.1 < (piped[top:bottom, left:right] > 0).mean() < 0.5


def test_a_record_whose_stages_cannot_run_again_is_masked_by_its_outlines(caplog):
    record, pixels = subtitle("Stop", "Stop")
    record.arrays.clear()
    record.stages = [{"name": "textmap", "options": {"model": "gone.onnx"}}]
    restore_masks(record, Picture.of(pixels))
    left, top, right, bottom = record.words[0].box
    assert mask_of(record, pixels, 0)[top:bottom, left:right].all()
    assert "gone.onnx" in caplog.text
