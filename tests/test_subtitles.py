import io

import av
import cv2
import numpy as np
import pytest
from handmade import add_word, flat, record_for, save_records, write_text

from scenetext.core.errors import UsageError
from scenetext.outputs.clips import write_clip
from scenetext.tracking.subtitles import Cue, find_cues, write_cues

GROUND = flat(640, 360)
UPPER, LOWER = (200, 270, 440, 295), (220, 300, 420, 325)


def clip(*tracks, frames=50, rate=10, **source):
    """Tracked records. A track is its frames, its box and its text, and then any further fields."""
    records = [record_for(GROUND, "v.mp4", frame=n, time=n / rate) for n in range(frames)]
    for number, (shown, box, text, *extra) in enumerate(tracks):
        for record in (records[n] for n in shown):
            add_word(record, box, line=True)
            line = record.lines[-1]
            line.track, line.text, line.extra, record.source = number, text, dict(*extra), source
    return records


def cues(*tracks, **options):
    found = find_cues(clip(*tracks, **options), 0.8)
    return [(round(start, 3), round(end, 3), *lines) for start, end, lines in found]


def test_a_cues_lines_stay_together_and_end_when_the_next_frame_begins():
    assert cues(
        (range(5, 20), LOWER, "second"),
        (range(6, 20), UPPER, "first"),
        (range(20, 30), LOWER, "next"),
        (range(40, 50), LOWER, "next"),
    ) == [(0.5, 2, "first", "second"), (2, 3, "next"), (4, 5, "next")]


def test_a_line_that_is_added_starts_a_new_cue_and_a_broken_track_does_not():
    assert cues(
        (range(10), UPPER, "- Sure?"),
        (range(10, 30), UPPER, "- Sure?"),
        (range(20, 30), LOWER, "- Yes."),
    ) == [(0, 2, "- Sure?"), (2, 3, "- Sure?", "- Yes.")]


def test_a_line_that_is_found_in_pieces_is_one():
    assert cues(
        ([*range(5), *range(10, 15)], LOWER, "Yes, you are."),
        ([*range(5, 10), *range(15, 20)], (220, 300, 290, 325), "Yes,"),
        ([*range(5, 10), *range(15, 20)], (310, 300, 420, 325), "you are."),
    ) == [(0, 2, "Yes, you are.")]


def test_signs_and_logos_are_left_out_and_counted(caplog):
    spoken = [(range(n, n + 20), LOWER, f"cue {n}") for n in (0, 40, 80)]
    assert cues(
        *spoken,
        (range(100, 120), (220, 20, 420, 45), "moved to the top"),
        (range(120, 130), (40, 300, 120, 325), "left"),
        (range(130), (560, 300, 630, 325), "LOGO"),
        (range(30), UPPER, "BUS", {"moving": True}),
        (range(30), (20, 100, 120, 125), "SHOP"),
        (range(30), (220, 150, 420, 175), "BANK"),
        (range(30), (120, 10, 520, 80), "HOTEL"),
        frames=130,
    ) == [
        (0, 2, "cue 0"),
        (4, 6, "cue 40"),
        (8, 10, "cue 80"),
        (10, 12, "moved to the top"),
        (12, 13, "left"),
    ]
    assert "5 of 10 lines" in caplog.text


def test_a_region_says_where_the_subtitles_are():
    aside = (range(10), (20, 100, 120, 125), "aside")
    assert cues(aside) == []
    assert cues(aside, region=[0, 90, 200, 140]) == [(0, 1, "aside")]


def test_unread_words_and_several_clips_are_refused():
    with pytest.raises(UsageError, match="--read"):
        cues((range(10), LOWER, None))
    records = clip((range(10), LOWER, "text"))
    records[-1].image = "other.mp4"
    with pytest.raises(UsageError, match="one video"):
        find_cues(records, 0.8)


@pytest.mark.parametrize("suffix", ["srt", "vtt"])
def test_a_player_shows_the_text_as_text_at_its_times(suffix, tmp_path):
    lines = ("<b>R&D</b> 1 < 2 --> 3", "{\\an8} a\\Nb \x1b[2J")
    with (tmp_path / f"a.{suffix}").open("w", encoding="utf-8") as file:
        write_cues([Cue(3599.9996, 3661.25, lines)], file, as_vtt=suffix == "vtt")
    with av.open(tmp_path / f"a.{suffix}") as container:
        (packet,) = (packet for packet in container.demux() if packet.size)
        assert (packet.pts, packet.duration) == (3_600_000, 61_250)
        (shown,) = packet.decode()
    first, second = shown.ass.decode().split(",", 8)[-1].split("\\N")
    assert first.replace("\u2060", "") == lines[0]
    assert "\\an8" not in second and second.replace("\u2060", "").endswith("an8} a\\Nb \\x1b[2J")


def test_ordinary_text_is_written_as_it_is():
    write_cues([Cue(0.4, 2, ("- R&D: 1 < 2 {sic}",))], file := io.StringIO(), as_vtt=False)
    assert file.getvalue() == "1\n00:00:00,400 --> 00:00:02,000\n- R&D: 1 < 2 {sic}\n\n"


def test_the_command_times_a_changed_digit_over_a_moving_picture(sh, tmp_path):
    scene = cv2.resize(np.random.default_rng(0).integers(0, 200, (9, 20, 3), np.uint8), (800, 360))
    frames, records = [], []
    for number in range(20):
        text = f"It leaves at {'38'[number // 10]} today"
        pixels, box = write_text(scene[:, 4 * number :][:, :640], text, (200, 300), 26, outline=1)
        records.append(record := record_for(pixels, "v.mp4", frame=number, time=number / 25))
        add_word(record, box, line=True).text = text
        record.lines[0].text = text.replace("It", "lt") if number % 4 == 0 else text
        frames.append((record.time, pixels))
    with (tmp_path / "v.mp4").open("wb") as file:
        write_clip(frames, file)
    save_records(tmp_path / "r.jsonl", records)
    assert sh("scenetext track r.jsonl --summary vtt").stdout == (
        "WEBVTT\n\n1\n00:00:00.000 --> 00:00:00.400\nIt leaves at 3 today\n\n"
        "2\n00:00:00.400 --> 00:00:00.800\nIt leaves at 8 today\n\n"
    )
