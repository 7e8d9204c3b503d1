"""No way of stopping, overlapping or misdirecting a run loses or mixes what was written."""

import csv
import os
import sys
import zipfile
from pathlib import Path

import pytest
from handmade import add_word, flat, record_for, save_image, save_records
from media import sign

from scenetext.core.errors import RunError, UsageError
from scenetext.core.records import Word
from scenetext.io import jsonl, locks
from scenetext.io.output import open_output, open_text, write_output
from scenetext.io.output_folder import OutputFolder
from scenetext.io.record_files import open_records, write_records
from scenetext.outputs import crop_files
from scenetext.outputs.exporting import export


def worded(image="a.png", count=1):
    record = record_for(flat(), image)
    for number in range(count):
        add_word(record, (10, 10 + 20 * number, 90, 28 + 20 * number))
    return record


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def with_arrays():
    record = worded()
    record.arrays["maps"] = {"cells": flat()}
    return record


def write_text(path):
    with open_text(path) as file:
        file.write("new")


WRITERS = [
    write_text,
    lambda path: write_output(path, b"new"),
    lambda path: write_records([with_arrays()], path),
]


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("finished")
    return tmp_path / "old"


@pytest.mark.parametrize(
    "line",
    [
        "textmap a.png --min-scor 0.5 | group-lines -o old",
        "scenetext detect typo -o old",
        "scenetext detect typo | scenetext export --format csv -o old",
        "scenetext detect typo | scenetext report -o old",
        "scenetext track typo --summary csv -o old",
    ],
)
def test_a_run_with_no_good_record_replaces_nothing(sh, tmp_path, old, line):
    assert "old: left as it was" in sh(line, status=1).stderr
    assert (names(tmp_path), old.read_text()) == (["old"], "finished")


def test_error_records_are_written_beside_a_good_one_or_to_a_new_file(sh, tmp_path, old):
    save_records(tmp_path / "r.jsonl", [worded()])
    done = sh("group-lines typo r.jsonl -o old; group-lines typo -o new; cat old new")
    assert ["error" in record for record in done.records] == [True, False, True]


KILLED_AT_THE_THIRD = """
import os, sys
from scenetext.stages.grouping import stage
from scenetext_tools.main import main
seen = []
stage.run = lambda *_: os.kill(os.getpid(), 9) if len(seen) == 2 else seen.append(1)
main()
"""


@pytest.mark.parametrize(
    "pipe",
    [
        "{killed} r.jsonl | group-lines -o old",
        "{killed} r.jsonl | group-lines | group-lines --jobs 2 -o old",
        "group-lines r.jsonl | {killed} | group-lines -o old",
        "{killed} r.jsonl | scenetext export --format csv -o old",
    ],
)
def test_a_killed_stage_is_noticed_all_the_way_down_the_pipe(sh, tmp_path, old, pipe):
    save_records(tmp_path / "r.jsonl", [worded()] * 4)
    (tmp_path / "killed.py").write_text(KILLED_AT_THE_THIRD)
    done = sh(pipe.format(killed=f"{sys.executable} killed.py group-lines"), status=1)
    assert "standard input:3: cut short" in done.stderr
    assert old.read_text() == "finished"


def test_a_finished_pipe_holds_whole_lines_alone(sh, tmp_path):
    save_records(tmp_path / "r.jsonl", [worded()] * 3)
    sh("group-lines r.jsonl -o file.jsonl")
    for source in (
        "cat r.jsonl",
        "(cat r.jsonl; echo; echo ' ')",
        "head -c -1 r.jsonl",
        "jq . r.jsonl",
    ):
        assert sh(f"{source} | group-lines").stdout == (tmp_path / "file.jsonl").read_text()


def test_an_indented_record_that_was_cut_is_not_taken_for_a_whole_one(monkeypatch):
    near, far = os.pipe()
    os.write(far, b'{\n "version": 1, "recipe": "fast", "image": "a", "width": 9, "height": 9\n')
    os.close(far)
    with os.fdopen(near) as stdin, pytest.raises(RunError, match="cut short"):
        monkeypatch.setattr(sys, "stdin", stdin)
        list(jsonl.read_records())


def test_a_second_writer_is_refused_and_the_first_finishes(sh, tmp_path):
    save_records(tmp_path / "r.jsonl", [worded()])
    with open_text(tmp_path / "out.csv") as first:
        first.write("first")
        first.flush()
        assert "another run" in sh("scenetext export r.jsonl --format csv -o out.csv", 2).stderr
    assert (tmp_path / "out.csv").read_text() == "first"
    assert names(tmp_path) == ["out.csv", "r.jsonl"]


@pytest.fixture
def interrupted(sh, tmp_path):
    """out.partial holds two records, made from those of r.jsonl."""
    save_records(tmp_path / "r.jsonl", [worded(name) for name in "abc"])
    sh("(head -2 r.jsonl; printf '{') | group-lines -o out", status=1)
    return (tmp_path / "out.partial").read_text()


def test_resuming_needs_the_same_input_records(sh, tmp_path, interrupted):
    save_records(tmp_path / "other.jsonl", [worded("a"), worded("b", 2), worded("c")])
    assert "cannot resume: record 2" in sh("group-lines other.jsonl -o out --resume", 2).stderr
    resumed = sh("group-lines r.jsonl -o out --resume && cat out").stdout
    assert resumed == sh("group-lines r.jsonl").stdout and resumed.startswith(interrupted)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("group-lines r.jsonl -o out --root nowhere", 2),
        ("group-lines r.jsonl -o out --line-gap 2 --resume", 2),
        ("textmap r.jsonl -o out --model typo", 2),
        ("scenetext detect r.jsonl -o out --keep k --every 2 --resume", 2),
        ("group-lines typo -o out", 1),
    ],
)
def test_a_mistake_leaves_what_was_to_be_resumed(sh, tmp_path, interrupted, line, status):
    sh(line, status)
    assert (tmp_path / "out.partial").read_text() == interrupted != ""
    assert not (tmp_path / "out").exists()


CTRL_C_WHILE_LOADING = """
import signal, sys
from scenetext_tools.main import main
class Interrupted:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("initialization failed") from None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupted())
main()
"""


def test_ctrl_c_is_heard_though_a_loading_library_disguises_it(sh, tmp_path):
    sign().save(tmp_path / "a.png")
    (tmp_path / "run.py").write_text(CTRL_C_WHILE_LOADING)
    assert sh(f"{sys.executable} run.py textmap a.png -o new", status=130).stderr == ""
    assert names(tmp_path) == ["a.png", "run.py"]


def crop(folder, counts, stop=False):
    """Each crop's content is its image's name and its number of crops."""

    def results():
        for name, count in counts.items():
            words = [Word(id=n, box=(0, 0, count, 1), polygon=[], angle=0) for n in range(count)]
            yield worded(name), [(word, f"{name} {count}".encode()) for word in words]
        if stop:
            raise KeyboardInterrupt

    crop_files.save_crops(results(), OutputFolder(folder, "crop"), folder.parent)


def indexed(folder):
    """The number of rows, each of which must describe the file that it names."""
    with (folder / "index.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        assert (folder / row["file"]).read_bytes() == f"{row['image']} {row['right']}".encode()
    return len(rows)


def test_the_index_of_crops_is_true_wherever_a_second_run_stops(tmp_path, monkeypatch):
    folder = tmp_path / "crops"
    crop(folder, {"a": 3, "b": 2})
    with pytest.raises(KeyboardInterrupt):
        crop(folder, {"a": 1}, stop=True)
    assert indexed(folder) == 5
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(OutputFolder, "remove", lambda *_: 1 / 0)
        crop(folder, {"a": 1})
    assert indexed(folder) == 2
    crop(folder, {"a": 1})
    assert indexed(folder) == len(list(folder.glob("*.png"))) == 3


def test_line_breaks_in_a_name_stay_in_their_cell(tmp_path):
    crop(tmp_path / "crops", {"a\rb": 1, "c\nd": 1})
    crop(tmp_path / "crops", {"e": 1})
    assert indexed(tmp_path / "crops") == 3


@pytest.mark.parametrize("write", WRITERS)
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path, old, write):
    old.chmod(0o600)
    (tmp_path / "link").symlink_to("old")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and old.read_text() != "finished"
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.iterdir())
    assert {path.name for path in tmp_path.iterdir()} <= {"link", "old", "old.arrays"}


def test_a_private_files_replacement_is_private_while_it_is_written(tmp_path, old):
    old.chmod(0o600)
    with open_output(old), open_records(tmp_path / "new"):
        assert (tmp_path / "old.partial").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def windows(monkeypatch):
    """What is open can be neither renamed nor deleted, and no path leads to another drive."""
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("needs /proc to see which files are open")

    def guarded(action):
        def act(*paths, **options):
            opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
            folder = f"/proc/self/fd/{options['dir_fd']}" if options.get("dir_fd") else "."
            for path in (os.path.realpath(Path(folder, path)) for path in paths):
                if not path.endswith(".lock") and any(Path(o).is_relative_to(path) for o in opened):
                    raise PermissionError(13, "being used by another process", path)
            return action(*paths, **options)

        return act

    def relpath(*_):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr(os.path, "relpath", relpath)


@pytest.mark.parametrize("write", WRITERS)
def test_windows_can_replace_a_file(windows, old, write):
    with old.open(), pytest.raises(PermissionError):
        write(old)
    write(old)
    write(old)
    assert old.read_text() != "finished"


def test_windows_can_crop_and_export_across_drives(windows, tmp_path):
    crop(tmp_path / "crops", {"a": 2})
    crop(tmp_path / "crops", {"a": 1})
    assert indexed(tmp_path / "crops") == 1
    save_image(tmp_path / "a.png", flat())
    save_records(tmp_path / "r.jsonl", [worded()])
    export([tmp_path / "r.jsonl"], "labelme", tmp_path / "out.zip", root=tmp_path)
    assert str(tmp_path / "a.png").encode() in zipfile.ZipFile(tmp_path / "out.zip").read("a.json")


def test_windows_has_one_writer_too(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "sys", type("sys", (), {"platform": "win32"}))
    monkeypatch.setattr(os, "O_TEMPORARY", 0, raising=False)
    with open_output(tmp_path / "out"), pytest.raises(UsageError, match="another run"):
        write_output(tmp_path / "out", b"")
