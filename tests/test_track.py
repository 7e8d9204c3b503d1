import csv
import io
import weakref
from collections import Counter

import cv2
import numpy as np
import pytest
from handmade import add_word, flat, record_for, save_records, write_text

from scenetext.core.picture import Picture
from scenetext.core.records import Line
from scenetext.io.record_files import write_records
from scenetext.outputs.clips import write_clip
from scenetext.tracking.appearance import Frame
from scenetext.tracking.summary import SPAN, summarise
from scenetext.tracking.tracker import track
from scenetext.tracking.votes import consensus

GROUND = flat(400, 120)
SCENE = cv2.resize(np.random.default_rng(0).integers(0, 200, (12, 90, 3), np.uint8), (900, 120))


def shot(number, text, *, detected=True, ground=GROUND, x=30, size=30, rate=25, image="v.mp4"):
    pixels, box = write_text(ground, text, (x, 40), size, outline=1)
    record = record_for(pixels, image, frame=number, time=number / rate)
    if detected:
        add_word(record, box, line=True)
    return record, pixels


def tracked(shots):
    return list(track((record, Frame(Picture.of(pixels))) for record, pixels in shots))


def spans(records, level="lines"):
    items = (getattr(record, level)[0] for record in summarise(records, level, 0.4))
    return [(item.extra["first_frame"], item.extra["last_frame"]) for item in items]


def test_a_gap_is_bridged_where_the_moving_word_is():
    shots = [shot(n, "Harbour", x=30 + 6 * n, detected=not 10 <= n < 15) for n in range(25)]
    records = tracked(shots)
    assert spans(records) == spans(records, "words") == [(0, 24)]
    (word,), (line,) = records[13].words, records[13].lines
    assert word.box == pytest.approx(shot(13, "Harbour", x=108)[0].words[0].box, abs=1)
    assert word.extra == {"bridged": True, "moving": True} and line.words == [word.id]
    assert word.track != line.track


def test_hidden_text_is_bridged_only_across_a_short_gap():
    def with_gap(length):
        texts = ["Harbour"] * 8 + [""] * length + ["Harbour"] * 8
        return spans(tracked(shot(n, text, detected=bool(text)) for n, text in enumerate(texts)))

    assert with_gap(20) == [(0, 35)]
    assert with_gap(21) == [(0, 7), (29, 36)]


def test_flicker_is_dropped_but_one_frame_of_sampled_video_is_not():
    for rate, expected in ((25, []), (1, [(3, 3)])):
        texts = ["", "", "", "Harbour", "", ""]
        shots = [shot(n, text, detected=bool(text), rate=rate) for n, text in enumerate(texts)]
        assert spans(tracked(shots)) == expected


@pytest.mark.parametrize(
    "texts",
    [
        ("Where are the keys?", "Where are the boats?", "Nobody knows that"),
        ("Platform 3", "Platform 8", "Platform 6"),
        ("Look behind it", "Look behind it again", "Look behind it"),
    ],
)
def test_text_that_changes_in_place_starts_a_new_track(texts):
    shots = [shot(n, texts[n // 8]) for n in range(24)]
    assert spans(tracked(shots)) == [(0, 7), (8, 15), (16, 23)]


def test_subtitles_are_timed_by_their_pixels_when_detection_is_late_or_early():
    texts = ["Where are the keys?"] * 15 + ["Nobody knows that"] * 15
    shots = [
        shot(n, text, ground=SCENE[:, 3 * n + 400 * (n > 6) :][:, :400], detected=not 12 <= n < 18)
        for n, text in enumerate(texts)
    ]
    assert spans(tracked(shots)) == [(0, 14), (15, 29)]


@pytest.mark.parametrize("size", [14, 30])
def test_a_ticker_keeps_its_track_as_it_enters_and_leaves(size):
    shots = []
    for number, x in enumerate(np.arange(350, -20, -7.5)):
        record, _ = shot(number, "Breaking news today", x=x, size=size)
        still = write_text(GROUND, "Breaking news today", (30, 40), size, outline=1)[0]
        move = np.array([[1, 0, x - 30], [0, 1, 0]])
        shots.append((record, cv2.warpAffine(still, move, (400, 120), borderValue=(90, 110, 130))))
    assert spans(tracked(shots)) == [(0, len(shots) - 1)]


def test_fading_and_blurring_do_not_break_a_track():
    shots = []
    for number in range(16):
        record, pixels = shot(number, "Harbour")
        pixels = cv2.blur(pixels, (5, 1)) if number == 12 else pixels
        strength = min((number + 1) / 8, 1)
        shots.append((record, cv2.addWeighted(pixels, strength, GROUND, 1 - strength, 0)))
    assert spans(tracked(shots)) == [(0, 15)]


def test_a_missed_word_goes_back_into_its_line():
    shots = []
    for number in range(14):
        record, pixels = shot(number, "Harbour", detected=False)
        pixels, second = write_text(pixels, "Road", (160, 40), outline=1)
        boxes = [shot(0, "Harbour")[0].words[0].box, second][number == 9 :]
        words = [add_word(record, box).id for box in boxes]
        whole = add_word(record_for(pixels), (*boxes[0][:2], *second[2:]))
        record.lines = [Line(id=90, box=whole.box, polygon=whole.polygon, angle=0, words=words)]
        record.next_id = 91
        shots.append((record, pixels))
    records = tracked(shots)
    numbers = {word.id: word.track for word in records[9].words}
    assert [numbers[key] for key in records[9].lines[0].words] == [
        w.track for w in records[8].words
    ]
    assert records[9].lines[0].box == pytest.approx(records[8].lines[0].box, abs=1)


def test_a_blurred_jolt_does_not_break_a_track():
    scene = write_text(np.tile(SCENE, (2, 1, 1)), "Harbour Road", (300, 100), 16)
    shots, left = [], 100
    for number in range(20):
        left += (jolt := {8: 30, 9: -24}.get(number, 3))
        pixels = cv2.blur(scene[0][:, left : left + 400], (max(abs(jolt) // 3, 1), 1))
        record = record_for(pixels, "v.mp4", frame=number, time=number / 25)
        add_word(record, tuple(np.subtract(scene[1], (left, 0, left, 0)).tolist()), line=True)
        shots.append((record, pixels))
    assert spans(tracked(shots), "words") == [(0, 19)]


def test_a_word_is_not_filled_in_once_it_has_left_the_frame():
    scene, box = write_text(SCENE, "Harbour", (100, 40))
    shots = []
    for number in range(30):
        left = 12 * number
        record = record_for(scene[:, left : left + 400], "v.mp4", frame=number, time=number / 25)
        if box[0] > left:
            add_word(record, (box[0] - left, box[1], box[2] - left, box[3]))
        shots.append((record, scene[:, left : left + 400].copy()))
    last = max(record.frame for record in tracked(shots) if record.words)
    assert box[0] < 12 * last <= (box[0] + box[2]) / 2


@pytest.mark.parametrize(
    ("text", "speed", "detected", "read", "frames"),
    [
        ("»", 3, 2, None, 0),
        ("8", 3, 2, "8", 30),
        ("8", 3, 1, None, 30),
        ("8", 0, 2, None, 30),
        ("Harbour", 3, 2, None, 30),
    ],
)
def test_only_a_lone_moving_mark_that_flickers_is_dropped(text, speed, detected, read, frames):
    shots = [shot(n, text, x=30 + speed * n, detected=n % detected == 0) for n in range(30)]
    for record, _ in shots:
        for word in record.words:
            word.text = read
    assert sum(len(record.words) for record in tracked(shots)) == frames


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ({"Yes, am.": 5, "Yes, I am.": 3, "- Yes, am.": 2, "- Yes, I am": 2}, "- Yes, I am."),
        ({"8ay 4": 3, "Bay A": 2, "Bav 4": 2}, "Bay 4"),
        ({"It leaves": 8, "It t leaves": 1, "It leaves Q": 1}, "It leaves"),
        ({}, None),
    ],
)
def test_each_character_goes_to_a_vote(readings, expected):
    assert consensus(Counter(readings)) == expected


def test_a_lost_array_file_fails_its_own_frame_and_ends_no_track(sh, tmp_path):
    shots = [shot(n, "Harbour") for n in range(12)]
    with (tmp_path / "v.mp4").open("wb") as file:
        write_clip([(record.time, pixels) for record, pixels in shots], file)
    for record, _ in shots:
        record.arrays["notes"] = {"values": np.arange(record.frame)}
    write_records([record for record, _ in shots], tmp_path / "r.jsonl", tmp_path)
    sorted((tmp_path / "r.jsonl.arrays").iterdir())[5].unlink()
    records = sh("scenetext track r.jsonl", status=1).records
    assert [record["frame"] for record in records if "error" in record] == [5]
    assert [record["frame"] for record in records] == list(range(12))
    assert len({word["track"] for record in records for word in record["words"]}) == 1


def test_clips_are_kept_apart_and_other_records_pass_in_order():
    first, second = ([shot(n, "Harbour", image=name) for n in range(6)] for name in "ab")
    still, failed = record_for(GROUND), record_for(GROUND, "a", error="damaged")
    word = add_word(still, (1, 1, 50, 20))
    records = tracked([*first, (failed, GROUND), (still, GROUND), *second])
    assert [record.image for record in records] == [*"aaaaaaa", "a.png", *"bbbbbb"]
    assert records[7].words == [word] and word.track is None
    assert records[0].words[0].track != records[-1].words[0].track


def test_frames_do_not_pile_up_in_a_long_clip():
    alive, most = weakref.WeakSet(), 0

    def frames():
        for number in range(200):
            record, pixels = shot(number, f"Bay {number // 10}")
            alive.add(frame := Frame(Picture.of(pixels)))
            yield record, frame

    for _ in track(frames()):
        most = max(most, len(alive))
    assert most <= 30  # --gap and --min-duration hold a second: 25 frames.


def test_the_command_summarises_a_clip_and_its_best_frames_can_be_cropped(sh, tmp_path):
    shots = [shot(n, ["Where are the keys?", "Nobody knows that"][n // 10]) for n in range(20)]
    shots[4][0].lines[0].score = 1.0
    with (tmp_path / "v.mp4").open("wb") as file:
        write_clip([(record.time, pixels) for record, pixels in shots], file)
    save_records(tmp_path / "r.jsonl", [record for record, _ in shots])
    rows = list(csv.DictReader(io.StringIO(sh("scenetext track r.jsonl --summary csv").stdout)))
    assert [[row[name] for name in (*SPAN, "best_frame")] for row in rows] == [
        ["0", "9", "0.0", "0.36", "4"],
        ["10", "19", "0.4", "0.76", "10"],
    ]
    sh("scenetext track r.jsonl --summary records | scenetext crop --level lines -o best")
    assert len(list(tmp_path.glob("best/v_frame0000[01][04]_0001.png"))) == 2
    assert "is an input" in sh("scenetext track r.jsonl -o r.jsonl", status=2).stderr
