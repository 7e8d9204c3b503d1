"""No output replaces an input, a namesake's output or a stranger's file."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from handmade import add_word, flat, load_image, names_in, record_for, save_image, save_records

from scenetext.core.errors import InputError, UsageError
from scenetext.core.text import csv_cell, path_cell
from scenetext.io.output_folder import OutputFolder


def name_for(folder, source, **fields):
    path = folder.file(record_for(flat(), str(source), **fields), source, ".png")
    path.touch()
    return path.name


def test_namesakes_keep_their_own_names_in_later_runs(tmp_path):
    sources = [tmp_path / name for name in ("a/x.jpg", "b/x.jpg", "b/X.bmp", "x~2.jpg")]
    names = [name_for(OutputFolder(tmp_path / "out", "mask"), source) for source in sources]
    assert names == ["x.png", "x~2.png", "X~3.png", "x~2~2.png"]
    again = OutputFolder(tmp_path / "out", "mask")
    assert [name_for(again, source) for source in sources[::-1]] == names[::-1]


def test_runs_at_once_never_share_a_name(tmp_path):
    def run(number):
        return name_for(OutputFolder(tmp_path / "out", "mask"), tmp_path / str(number) / "x.jpg")

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(run, range(12)))) == 12


def test_other_files_and_earlier_records_are_not_replaced(tmp_path):
    (tmp_path / "x.png").touch()
    source, folder = tmp_path / "a" / "x.jpg", OutputFolder(tmp_path, "mask")
    assert [name_for(folder, source), name_for(folder, source)] == ["x~2.png", "x~3.png"]
    assert name_for(OutputFolder(tmp_path, "draw"), source) == "x~4.png"


def test_frames_of_two_clips_do_not_mingle(tmp_path):
    folder = OutputFolder(tmp_path / "out", "mask")
    assert name_for(folder, tmp_path / "a/v.mp4", frame=0) == "v_frame000000.png"
    assert name_for(folder, tmp_path / "b/v.mp4", frame=1) == "v~2_frame000001.png"


def test_inputs_are_safe(tmp_path):
    (tmp_path / "x.png").touch()
    with pytest.raises(InputError, match="would be overwritten"):
        name_for(OutputFolder(tmp_path, "mask"), tmp_path / "x.png")
    with pytest.raises(UsageError, match="among the inputs"):
        OutputFolder(tmp_path, "mask", [tmp_path])
    source = tmp_path / "y.jpg"
    assert name_for(OutputFolder(tmp_path, "mask"), source) == "y.png"
    assert name_for(OutputFolder(tmp_path, "mask", [tmp_path / "y.png"]), source) == "y~2.png"


def test_a_run_never_reads_its_own_outputs(tmp_path):
    (tmp_path / "empty").mkdir()
    for inside in ("empty", "empty/out"):
        with pytest.raises(UsageError, match="among the inputs"):
            OutputFolder(tmp_path / inside, "crop", [tmp_path])
    with pytest.raises(UsageError, match="among the inputs"):
        OutputFolder(tmp_path / "out", "crop", ["first.jpg", tmp_path])
    assert name_for(OutputFolder(tmp_path / "out", "crop", [tmp_path]), tmp_path / "x") == "x.png"


@pytest.mark.parametrize("command", ["draw", "mask", "redact"])
def test_commands_refuse_to_write_over_a_records_image(sh, tmp_path, command):
    save_image(tmp_path / "a.png", flat())
    record = record_for(flat())
    add_word(record, (10, 10, 90, 40))
    save_records(tmp_path / "r.jsonl", [record])
    assert "overwritten" in sh(f"scenetext {command} r.jsonl -o a.png", status=2).stderr
    assert "overwritten" in sh(f"scenetext {command} r.jsonl -o .", status=1).stderr
    assert (load_image(tmp_path / "a.png") == flat()).all()


def test_one_file_cannot_hold_two_images(sh, tmp_path):
    save_image(tmp_path / "a.png", flat())
    save_records(tmp_path / "r.jsonl", [record_for(flat())] * 2)
    assert "name a folder" in sh("scenetext mask r.jsonl -o m.png", status=2).stderr
    assert names_in(tmp_path) == ["a.png", "r.jsonl"]


def test_cells_are_not_formulas():
    assert [csv_cell("=1+1"), csv_cell("EXIT"), path_cell("-a.png")] == [
        "'=1+1",
        "EXIT",
        "./-a.png",
    ]
