import io

import av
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

import scenetext
from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.outputs.clips import write_clip
from scenetext.outputs.drawing import UNREAD, WORD, draw_maps, draw_masks, draw_result, draw_strokes

GREY = flat(color=100)


def two_bars():
    ink = np.zeros(GREY.shape[:2], bool)
    ink[20:60, 20:23] = ink[20:60, 60:72] = True
    record = record_for(GREY)
    add_components(record, ink)
    record.components[1].stroke_width = 12.0
    return record, ink


def test_outlines_are_drawn_where_the_words_are():
    record = record_for(GREY)
    add_word(record, (40, 30, 160, 70))
    drawn = draw_result(record, Picture.of(GREY)).astype(int)
    assert np.abs(drawn[29:31, 100] - WORD).max(axis=1).min() < 60
    assert (drawn[35:65, 45:155] == 100).all() and (drawn[:25] == 100).all()
    assert (GREY == 100).all()


@pytest.mark.parametrize(("height", "least", "most"), [(12, 1, 1), (200, 4, 8)])
def test_lines_scale_with_the_text_and_hide_none_of_it(height, least, most):
    page = flat(2000, 1500, 100)
    record = record_for(page)
    add_word(record, (100, 100, 900, 100 + height), line=True)
    drawn = draw_result(record, Picture.of(page))
    assert least <= (drawn[:100, 500] == WORD).all(axis=1).sum() <= most
    assert (drawn[102 : 98 + height, 110:890] == 100).all()


def test_what_was_read_is_set_beside_the_picture_in_its_place():
    record = record_for(GREY)
    add_word(record, (20, 10, 120, 40), text="Harbour")
    add_word(record, (20, 60, 120, 90))
    readings = draw_result(record, Picture.of(GREY))[:, 200:]
    rows, columns = np.nonzero(readings.max(axis=2) < 100)
    assert 20 <= columns.min() < 30 and 110 < columns.max() <= 120
    assert rows.min() >= 10 and rows.max() <= 40
    assert (readings[59:61, 70] == UNREAD).all(axis=1).any()


def test_a_notebook_shows_a_record_over_its_picture(tmp_path):
    pixels = write_text(flat(300, 100, 20), "HARBOUR", (20, 20), 48)[0]
    save_image(tmp_path / "a.png", pixels)
    for source, ground in ((tmp_path / "a.png", 20), (pixels, 96)):
        shown = load_image(io.BytesIO(scenetext.detect(source, "fast")._repr_png_()))
        assert shown.shape == pixels.shape and (shown[0, 0] == ground).all()
        assert (shown == WORD).all(axis=2).any()


def test_masks_and_strokes_paint_exactly_the_ink():
    record, ink = two_bars()
    assert np.array_equal((draw_masks(record, Picture.of(GREY)) != 25).any(axis=2), ink)
    strokes = draw_strokes(record, Picture.of(GREY))[:100].astype(int)
    assert np.array_equal((strokes != 25).any(axis=2), ink)
    assert strokes[40, 65, 0] - strokes[40, 65, 1] > 100 > strokes[40, 21, 0] - strokes[40, 21, 1]


def test_a_map_lies_over_the_place_it_describes():
    record, cells = record_for(GREY), np.zeros((10, 20), np.uint8)
    cells[5, 10] = 255
    record.arrays["textmap"] = {"text": cells, "grid": np.array([10, 5, 0.25])}
    rows, columns = np.nonzero((draw_maps(record, Picture.of(GREY))[30:] != 25).any(axis=2))
    assert (columns.min(), 30 + rows.min(), columns.max(), 30 + rows.max()) == (80, 40, 83, 43)


@pytest.mark.parametrize(("draw", "hint"), [(draw_masks, "--arrays"), (draw_maps, "--maps")])
def test_missing_arrays_are_explained(draw, hint):
    record, _ = two_bars()
    record.arrays.clear()
    with pytest.raises(InputError, match=hint):
        draw(record, Picture.of(GREY))


def test_a_region_limits_the_search_but_not_the_drawing(sh, tmp_path):
    save_image(tmp_path / "a.png", GREY)
    sh("scenetext draw a.png --recipe fast --region 0,50,100,100 -o out")
    assert np.array_equal(load_image(tmp_path / "out/a.png"), GREY)


def test_video_becomes_an_h264_clip_with_the_same_times(sh, tmp_path):
    times = [0.0, 0.04, 0.5, 0.54]
    with (tmp_path / "v.mp4").open("wb") as file:
        write_clip([(time, GREY) for time in times], file)
    records = [record_for(GREY, "v.mp4", frame=n, time=time) for n, time in enumerate(times)]
    add_word(records[2], (40, 30, 160, 70), track=1)
    save_records(tmp_path / "r.jsonl", records)
    sh("scenetext draw r.jsonl -o out.mp4 && scenetext draw r.jsonl --stills -o stills")
    with av.open(tmp_path / "out.mp4") as clip:
        frames = list(clip.decode(video=0))
        assert clip.streams.video[0].codec_context.name == "h264"
    assert [frame.time for frame in frames] == pytest.approx(times)
    marked = [np.ptp(frame.to_ndarray(format="rgb24")) > 60 for frame in frames]
    assert marked == [False, False, True, False]
    assert names_in(tmp_path / "stills") == [f"v_frame00000{n}.png" for n in range(4)]
    assert "--stills" in sh("tac r.jsonl | scenetext draw -o back.mp4", status=2).stderr
    assert not list(tmp_path.glob("back*"))


def test_the_steps_and_clouds_of_cold_are_drawn(sh, tmp_path):
    from scenetext.outputs.cold_figures import COMMON

    save_image(tmp_path / "a.png", write_text(flat(300, 100, 20), "HARBOUR", (20, 20), 48)[0])
    sh("cold a.png -o r.jsonl")
    for show in ("cold", "clouds"):
        sh(f"scenetext draw r.jsonl --show {show} -o {show}.png")
        assert (load_image(tmp_path / f"{show}.png") == COMMON).all(axis=2).any()
    missing = sh("scenetext draw r.jsonl --show clouds --component 9999 -o none.png", status=1)
    assert "no component 9999" in missing.stderr
