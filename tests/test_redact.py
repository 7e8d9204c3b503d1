import json

import numpy as np
import pytest
from handmade import add_word, flat, load_image, names_in, record_for, save_image, save_records
from PIL import Image

from scenetext.core.settings import Reading
from scenetext.outputs import redaction
from scenetext.outputs.clips import write_clip
from scenetext.run.inputs import tasks_from
from scenetext.stages.textmap.passes import first_scale

NOISE = np.random.default_rng(0).integers(1, 256, (100, 200, 3), np.uint8)


def test_it_covers_added_and_edited_boxes_with_a_margin_and_nothing_else(sh, tmp_path):
    save_image(tmp_path / "a.png", NOISE)
    moved = {"box": [120, 10, 160, 20], "polygon": [[120, 70], [160, 70], [160, 80], [120, 80]]}
    words = [{"box": [20, 20, 80, 40]}, moved]
    fields = {"version": 1, "recipe": "fused", "image": "a.png", "width": 200, "height": 100}
    (tmp_path / "r.jsonl").write_text(json.dumps(fields | {"words": words}))
    sh("scenetext redact r.jsonl --margin 0.5 -o out")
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
def test_each_further_look_is_at_a_scale_of_its_own_near_the_usual(size, region, tmp_path):
    save_image(tmp_path / "a.jpg", flat(*size))
    reading = Reading(region=region and "0,0,{},{}".format(*region))
    (task,) = tasks_from([tmp_path / "a.jpg"], "fast", reading)
    redaction.redacted_file(redaction.recall_calls("fast", {}), 0.35, (0, 0, 0), None, task)
    looks = [entry["options"] for entry in task.record.stages if entry["name"] == "textmap"]
    scales = [min(first_scale(*region or size, o["size"]), o["max_scale"]) for o in looks]
    assert len(set(scales)) == 4
    assert min(scales) > 0.5 * scales[0]
