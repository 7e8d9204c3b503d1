import base64
import json
from random import Random

import numpy as np
import pytest
from handmade import (
    add_word,
    flat,
    load_image,
    names_in,
    record_for,
    save_image,
    save_records,
    write_text,
)
from PIL import Image

from scenetext.core.picture import Picture
from scenetext.core.settings import Reading
from scenetext.outputs import redaction
from scenetext.outputs.clips import write_clip
from scenetext.outputs.marks import marks_on_plain_ground
from scenetext.outputs.shapes import part
from scenetext.run.inputs import tasks_from
from scenetext.stages.textmap.passes import first_scale

BLACK, MAGENTA = (0, 0, 0), (255, 0, 255)
NOISE = np.random.default_rng(0).integers(1, 256, (100, 200, 3), np.uint8)


def test_it_covers_added_and_edited_boxes_with_a_margin_and_nothing_else(sh, tmp_path):
    save_image(tmp_path / "a.png", NOISE)
    moved = {"box": [120, 10, 160, 20], "polygon": [[120, 70], [160, 70], [160, 80], [120, 80]]}
    words = [{"box": [20, 20, 80, 40]}, moved]
    fields = {"version": 1, "recipe": "fused", "image": "a.png", "width": 200, "height": 100}
    (tmp_path / "r.jsonl").write_text(json.dumps(fields | {"words": words}))
    sh("scenetext redact r.jsonl --as-given --margin 0.5 -o out")
    redacted = load_image(tmp_path / "out/a.png")
    untouched = np.ones((100, 200), bool)
    for left, top, right, bottom in [(10, 10, 90, 50), (115, 5, 165, 25), (115, 65, 165, 85)]:
        assert not redacted[top:bottom, left:right].any()
        untouched[top - 1 : bottom + 1, left - 1 : right + 1] = False
    assert np.array_equal(redacted[untouched], NOISE[untouched])


def test_metadata_goes_and_the_picture_stays_upright(sh, tmp_path):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "SECRET description"})
    save_image(tmp_path / "a.jpg", flat(), exif=exif, comment="SECRET", xmp=b"<x>SECRET</x>")
    original = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(original + original)  # As phones append a preview.
    record = record_for(flat(100, 200), "a.jpg")
    add_word(record, (10, 150, 60, 180))
    save_records(tmp_path / "r.jsonl", [record])
    sh("scenetext redact r.jsonl --color '#ff0000' -o out")
    content = (tmp_path / "out/a.jpg").read_bytes()
    assert b"SECRET" not in content and b"Exif" not in content
    assert content.count(b"\xff\xd8\xff") == 1
    redacted = load_image(tmp_path / "out/a.jpg")
    assert redacted.shape == (200, 100, 3)
    assert np.abs(redacted[165, 30].astype(int) - (255, 0, 0)).max() < 5


def test_errors_and_video_give_no_file_but_the_rest_goes_through(sh, tmp_path):
    for name in ("a.png", "failed.png"):
        save_image(tmp_path / name, flat())
    with (tmp_path / "v.mp4").open("wb") as file:
        write_clip([(0, flat()), (1, flat())], file)
    failed = record_for(flat(), "failed.png", error="out of memory")
    frame = record_for(flat(), "v.mp4", frame=0, time=0.0)
    save_records(tmp_path / "r.jsonl", [failed, frame, record_for(flat())])
    done = sh("scenetext redact v.mp4 r.jsonl -o out", status=1)
    assert names_in(tmp_path / "out") == ["a.png"]
    assert sum("v.mp4" in line and "video" in line for line in done.stderr.splitlines()) == 2


def test_the_bundled_signs_are_all_covered(sh, tmp_path, request):
    from scenetext.formats.truth import character_window
    from scenetext.formats.truth_set import load_truth

    pictures = request.config.rootpath / "examples/pictures"
    sh(f"scenetext redact '{pictures}/signs.jpg' -o out.png")
    filled = ~load_image(tmp_path / "out.png").any(axis=2)
    words = load_truth(pictures / "gt_signs.txt").get("signs.jpg").regions
    assert min(filled[character_window(word)].mean() for word in words) > 0.95
    assert filled.mean() < 0.6


@pytest.mark.parametrize(
    ("size", "region"),
    [((100, 60), None), ((1280, 960), None), ((4000, 3000), None), ((4000, 3000), (400, 300))],
)
def test_each_further_pass_is_at_a_scale_of_its_own_near_the_usual(size, region, tmp_path):
    save_image(tmp_path / "a.jpg", flat(*size))
    reading = Reading(region=region and "0,0,{},{}".format(*region))
    (task,) = tasks_from([tmp_path / "a.jpg"], "fast", reading)
    redactor = redaction.Redaction(redaction.redaction_calls("fast", {}, matching=False), 0, BLACK)
    calls = [redactor.calls[0], *redactor._further_passes(task.picture())]
    passes = [call.options(task.record) for call in calls]
    scales = [min(first_scale(*region or size, o.size), o.max_scale) for o in passes]
    assert len(set(scales)) == 4
    assert min(scales) > 0.5 * scales[0]


def is_hidden(pixels, box):
    return (part(pixels, box) == MAGENTA).all()


def key_block():
    rng, page = Random(0), flat(700, 300, 30)
    for row in range(12):
        key = base64.b64encode(rng.randbytes(48)).decode()
        page = write_text(page, key, (10, 10 + 17 * row), 13)[0]
    return write_text(page, "}", (600, 270), 13)[0]


@pytest.mark.parametrize("quality", [None, 70, 40])
def test_print_is_covered_even_if_the_network_sees_none(quality, tmp_path, monkeypatch):
    monkeypatch.setattr(redaction, "_run", lambda _, picture: redaction._blank(picture))
    page = key_block()
    save_image(tmp_path / "a.png", page, format="JPEG" if quality else "PNG", quality=quality or 0)
    (task,) = tasks_from([tmp_path / "a.png"], "fused", Reading())
    calls = redaction.redaction_calls("fused", {}, matching=False)
    filled = (redaction.Redaction(calls, 0.35, MAGENTA)(task) == MAGENTA).all(axis=2)
    assert filled[page[..., 0] > 128].all()
    assert not filled[250:, :580].any()


def test_the_check_covers_what_the_search_left(tmp_path):
    pixels, box = write_text(flat(600, 400), "HARBOUR", (30, 50), 60)
    save_image(tmp_path / "a.png", pixels)
    (task,) = tasks_from([tmp_path / "a.png"], "fast", Reading())
    calls = redaction.redaction_calls("fast", {"textmap.min-score": 1}, matching=False)
    assert is_hidden(redaction.Redaction(calls, 0.35, MAGENTA)(task), box)


def test_rules_frames_and_noise_are_not_marks():
    page = flat(300, 200, 255)
    page[20, :] = page[60:90, 50] = page[60:90, 200] = page[60, 50:200] = page[90, 50:201] = 0
    page[100:] = np.tile(NOISE, (1, 2, 1))[:, :300]
    page[35:47, 250:252] = 0
    assert marks_on_plain_ground(Picture.of(page)).tolist() == [[250, 35, 253, 48]]


def test_records_are_searched_too_unless_as_given(sh, tmp_path):
    pixels, box = write_text(flat(400, 200), "HARBOUR", (30, 20), 48)
    save_image(tmp_path / "a.png", pixels)
    record = record_for(pixels)
    added = add_word(record, (300, 150, 380, 180)).box
    save_records(tmp_path / "r.jsonl", [record])
    sh("scenetext redact r.jsonl --color magenta -o both.png")
    sh("scenetext redact r.jsonl --color magenta --as-given -o given.png")
    both, given = (load_image(tmp_path / name) for name in ("both.png", "given.png"))
    assert is_hidden(both, added) and is_hidden(both, box) and is_hidden(given, added)
    assert np.array_equal(part(given, box), part(pixels, box))


def test_a_pattern_covers_its_matches_and_leaves_the_rest(sh, tmp_path):
    pixels, kept = write_text(flat(600, 160, 30), "Please write to", (20, 30), 24)
    pixels, address = write_text(pixels, "anna.berg@example.org", (kept[2] + 20, 30), 24)
    pixels, below = write_text(pixels, "before Monday morning", (20, 90), 24)
    save_image(tmp_path / "a.png", pixels)
    sh(r"scenetext redact a.png --match '\S+@\S+' --color magenta -o out.png")
    filled = (load_image(tmp_path / "out.png") == MAGENTA).all(axis=2)
    assert part(filled, address)[part(pixels, address)[..., 0] > 128].all()
    assert not part(filled, kept).any() and not part(filled, below).any()


def test_with_a_pattern_what_could_not_be_read_is_covered(sh, tmp_path):
    save_image(tmp_path / "a.png", NOISE)
    record = record_for(NOISE)
    readings = [("Smith", 0.99), ("Jones", 0.99), ("Jones", 0.31), (None, None)]
    for index, (text, score) in enumerate(readings):
        add_word(record, (10, 25 * index, 90, 25 * index + 12), text=text, text_score=score)
    save_records(tmp_path / "r.jsonl", [record])
    sh("scenetext redact r.jsonl --as-given --match Smith --color magenta -o out.png")
    copy = load_image(tmp_path / "out.png")
    assert [is_hidden(copy, word.box) for word in record.words] == [True, False, True, True]
