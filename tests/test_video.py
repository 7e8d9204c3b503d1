import av
import numpy as np
import pytest
from media import number_in, numbered_frame, sign, write_clip, write_coded

from scenetext.core.settings import Reading
from scenetext.io import video
from scenetext.io.jsonl import record_line
from scenetext.run.inputs import tasks_from
from scenetext.run.runner import each_picture

FRAMES = [numbered_frame(number) for number in range(600)]


@pytest.fixture(scope="module", params=["mp4", "mkv", "avi", "ts", "h264"])
def clip(request, tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / f"clip.{request.param}", FRAMES)


def read(path, **options):
    return list(tasks_from([path], "fast", Reading(**options)))


def shown(task):
    return number_in(task.picture().whole())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, range(600)),
        ({"every": 100}, range(0, 600, 100)),
        ({"fps": 5, "end": 1}, range(0, 25, 5)),
        ({"start": 17, "end": 17.2}, range(425, 430)),
        ({"start": 23.9, "fps": 1000}, range(598, 600)),
    ],
)
def test_frames_are_chosen_numbered_and_timed(clip, options, expected):
    tasks = read(clip, **options)
    assert [task.record.frame for task in tasks] == list(expected)
    assert [shown(task) for task in tasks] == list(expected)
    assert [task.record.time for task in tasks] == pytest.approx([n / 25 for n in expected])


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = write_clip(tmp_path / "clip.mkv", FRAMES[:3])
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert [shown(task) for task in read(path)] == [0, 1, 2]


def test_later_stages_find_the_same_frames_in_any_order(clip, tmp_path):
    tasks, order = read(clip), [3, 4, 4, 500, 501, 2, 599, 300, 0]
    (tmp_path / "r.jsonl").write_bytes(b"".join(record_line(tasks[n].record) for n in order))
    assert [shown(task) for task in tasks_from([tmp_path / "r.jsonl"], "", Reading())] == order


def test_later_stages_decode_forward_once_and_only_on_demand(tmp_path, monkeypatch):
    path, records = write_clip(tmp_path / "clip.mp4", FRAMES), tmp_path / "r.jsonl"
    records.write_bytes(b"".join(record_line(task.record) for task in read(path, every=7)))
    opened, real = [], video.open_clip
    monkeypatch.setattr(video, "open_clip", lambda *where: opened.append(where) or real(*where))
    assert len(list(each_picture(lambda record, picture: None, [records]))) == 86
    assert not opened
    results = each_picture(lambda record, picture: number_in(picture.whole()), [records], jobs=4)
    assert [number for _, number in results] == list(range(0, 600, 7))
    assert len(opened) == 1


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_variable_frame_rate(tmp_path, suffix):
    times = [0, 40, 80, 500, 520, 1700, 1740, 3000]
    tasks = read(write_clip(tmp_path / f"clip.{suffix}", FRAMES[:8], times))
    assert [task.record.time for task in tasks] == pytest.approx([t / 1000 for t in times])


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_tag(tmp_path, turns):
    stored = np.asarray(sign())
    path = write_clip(tmp_path / "phone.mov", [stored] * 2, rotation=90 * turns)
    for options, expected in (({}, np.rot90(stored, turns)), ({"ignore_exif": True}, stored)):
        task = read(path, **options)[0]
        assert (task.record.height, task.record.width) == expected.shape[:2]
        assert np.abs(task.picture().whole() - expected.astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("suffix", "options"), [("mp4", {"movflags": "faststart"}), ("mkv", {}), ("avi", {})]
)
def test_truncated_clip_gives_its_frames_and_then_an_error(tmp_path, suffix, options):
    path = write_clip(tmp_path / f"clip.{suffix}", FRAMES, **options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.6)])
    *good, last = read(path)
    assert 100 < len(good) < 600
    assert [shown(task) for task in good[:100]] == list(range(100))
    assert "damaged video" in last.record.error


@pytest.mark.parametrize(
    ("name", "codec", "format", "settings"),
    [
        ("a.vob", "mpeg2video", "vob", {}),
        ("a.mod", "mpeg2video", "mpeg", {}),
        ("a.m2v", "mpeg2video", "mpeg2video", {}),
        ("a.264", "libx264", "h264", {}),
        ("a.asf", "wmv2", "asf", {}),
        ("a.ivf", "libvpx", "ivf", {}),
        ("a.mjpeg", "mjpeg", "mjpeg", {"pix_fmt": "yuvj420p"}),
        ("a.jpg", "libx264", "mp4", {}),
        ("longer-sound.wmv", "wmv2", "asf", {"sound": 3}),
        ("longer-sound.mkv", "libx264", "matroska", {"sound": 3}),
        ("held.mkv", "libx264", "matroska", {"hold": 50}),
        ("held.wmv", "wmv2", "asf", {"hold": 50}),
        ("ycgco.mp4", "libx264", "mp4", {"colorspace": 8}),
    ],
)
def test_whatever_ffmpeg_decodes_is_found_in_a_folder(tmp_path, name, codec, format, settings):
    write_coded(tmp_path / name, FRAMES[:20], codec, format, **settings)
    tasks = read(tmp_path)
    assert [task.record.error for task in tasks] == [None] * 20
    assert [shown(task) for task in tasks] == list(range(20))


@pytest.mark.parametrize(("name", "codec"), [("a.wmv", "wmv2"), ("a.avi", "mpeg4")])
def test_a_truncated_clip_with_sound_is_damaged(tmp_path, name, codec):
    path = write_coded(tmp_path / name, FRAMES[:75], codec, sound=5)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "damaged video" in read(path)[-1].record.error


def test_empty_packets_that_repeat_a_picture_are_not_damage(tmp_path):
    with av.open(str(tmp_path / "a.nut"), "w") as container:
        stream = container.add_stream("mpeg4", 25, width=160, height=48)
        (packet,) = stream.encode(av.VideoFrame.from_ndarray(FRAMES[5], "rgb24"))
        container.mux(packet)
        for number in range(1, 20):
            repeat = av.Packet(b"")
            repeat.stream, repeat.time_base = stream, stream.codec_context.time_base
            repeat.pts = repeat.dts = number
            container.mux(repeat)
    assert [(task.record.error, shown(task)) for task in read(tmp_path)] == [(None, 5)]


@pytest.mark.parametrize("codec", ["mpeg2video", "libx264"])
def test_a_broadcast_may_be_joined_anywhere(tmp_path, codec):
    path = write_coded(tmp_path / "a.ts", FRAMES[:100], codec)
    path.write_bytes(path.read_bytes()[path.stat().st_size // 7 :])
    tasks = read(tmp_path)
    assert not any(task.record.error for task in tasks)
    assert len(tasks) >= 70 and [shown(task) for task in tasks] == list(range(100))[-len(tasks) :]
    late = read(path, start=tasks[50].record.time)[0]
    assert (late.record.frame, shown(late)) == (50, shown(tasks[50]))


def test_start_beyond_the_end_is_reported(clip):
    assert ["no frames" in task.record.error for task in read(clip, start=99)] == [True]


def test_pipe_over_a_clip_with_a_region(tmp_path, sh):
    both = np.vstack([np.asarray(sign("FIRST")), np.asarray(sign("SECOND"))])
    write_clip(tmp_path / "clip.mp4", [both] * 6).rename(tmp_path / "clip.dat")
    options = "clip.dat --every 3 --region 0,120,320,240"
    piped = sh(f"swt {options} | sce --jobs 2").records
    assert [record["frame"] for record in piped] == [0, 3]
    boxes = [component["box"] for record in piped for component in record["components"]]
    assert boxes and min(box[1] for box in boxes) >= 120
