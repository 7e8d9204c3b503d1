"""The rules that every stage and `detect` share."""

import json
import os
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from media import sign
from PIL import Image

from scenetext.recipes import RECIPES, STAGES
from scenetext_tools.main import COMMANDS, TRAINERS

FAST = "scenetext detect --recipe fast"


@pytest.fixture(autouse=True)
def pictures(tmp_path):
    (tmp_path / "in").mkdir()
    sign().save(tmp_path / "in" / "a.png")
    sign("Open Daily", ink="white", paper="navy").save(tmp_path / "in" / "b.jpg")
    Image.new("RGB", (1, 1)).save(tmp_path / "in" / "dot.png")
    Image.new("RGB", (200, 100), "white").save(tmp_path / "in" / "empty.png")


def imported(sh, line):
    return set(re.findall(r"\| +(\w+)$", sh(f"PYTHONPROFILEIMPORTTIME=1 {line}").stderr, re.M))


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_printed_pipe_gives_the_same_bytes_as_detect(sh, recipe):
    first, _, rest = sh(f"scenetext recipes {recipe}").stdout.strip().partition("|")
    detected = sh(f"scenetext detect in --recipe {recipe} --arrays --jobs 3")
    assert sh(f"{first} in | {rest}").stdout == detected.stdout
    assert [record["image"] for record in detected.records] == [
        f"in/{name}" for name in ("a.png", "b.jpg", "dot.png", "empty.png")
    ]
    assert [record["words"] for record in detected.records[2:]] == [[], []]


def test_each_stage_is_installed_under_its_own_name():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert set(project["scripts"]) == {*STAGES, "eval", "scenetext"}


@pytest.mark.parametrize("name", ["", *STAGES, *COMMANDS, *(f"train {name}" for name in TRAINERS)])
def test_help_is_light_and_shows_an_example(sh, name):
    done = sh(f"PYTHONPROFILEIMPORTTIME=1 scenetext {name} --help")
    assert "Example" in done.stdout
    assert not re.findall(r"\| +(numpy|cv2|PIL|rich|torch|numba)$", done.stderr, re.M)


def test_detection_imports_only_what_it_needs(sh):
    never = {"torch", "sklearn", "av", "joblib"}
    fast = imported(sh, f"{FAST} in")
    assert "onnxruntime" in fast and not fast & (never | {"numba", "shapely"})
    assert not imported(sh, "scenetext detect in") & never


def test_unreadable_inputs_become_error_records_and_pass_down_the_pipe(sh, tmp_path):
    (tmp_path / "zero.jpg").touch()
    (tmp_path / "hollow").mkdir()
    done = sh("textmap missing.png in/a.png zero.jpg hollow > r.jsonl", status=1)
    assert re.findall(r"^textmap: (\S+): ", done.stderr, re.M) == [
        "missing.png",
        "zero.jpg",
        "hollow",
    ]
    records = sh("(cat r.jsonl; echo '{oops') | group-lines", status=1).records
    assert ["error" in record for record in records] == [True, False, True, True, True]
    assert records[1]["lines"] and records[4]["error"].startswith("standard input:5: ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sce in/a.png", "run `swt`"),
        ("swt in/a.png | svm-filter", "`gradfeat`"),
        ("swt in/a.png | scenetext crop -o crops", "run `group-lines` or `textmap`"),
        ("textmap in/a.png | scenetext crop --level chars -o crops", "run `swt` or `cold`"),
        ("scenetext train svm in -o in/a.png", "names an image"),
        ("textmap in --recipe quick", "choose from"),
        ("textmap in --min-score 7", "at most 1"),
        ("textmap in --model nothing.onnx", "no such model"),
        ("textmap in --region 5,5,2", "LEFT,TOP"),
        ("textmap in/a.png | swt --region 0,0,9,9", "already say how"),
        ("textmap ''", "name is empty"),
        ("textmap in --root nowhere", "no such folder"),
        ("scenetext mask in -o -", "not standard output"),
        ("touch m.onnx; textmap in --model m.onnx -o m.onnx", "is an input"),
        ("scenetext redact --image-stdin --recipe fast -o in/a.png < in/a.png", "is an input"),
        ("echo 1,1,9,9,a > in/gt_a.txt; scenetext report --truth in -o in/gt_a.txt", "is an input"),
        ("textmap in --resume", "needs -o"),
        ("scenetext detect in --set textmap.colour=red", "no option 'colour'"),
        ("scenetext detect in --set textmap.size=big", "Expected `int`"),
        ("scenetext detect in --set cold.size=1", "a stage of fused"),
        ("scenetext detect in --sise 3", "No such option"),
        ("textmap in -o in/a.png", "names an image"),
        ("textmap in -o r.jsonl; group-lines r.jsonl -o ./r.jsonl", "is an input"),
        ("textmap in -o r.jsonl; group-lines -o r.jsonl < r.jsonl", "is an input"),
    ],
)
def test_usage_errors(sh, line, message):
    assert message in sh(line, status=2).stderr


def test_options_come_from_the_user_then_the_recipe(sh):
    (flagged,) = sh("textmap in/a.png --recipe fast --min-score 0.125").records
    (overridden,) = sh(f"{FAST} in/a.png --set textmap.min-score=0.125").records
    options = flagged["stages"][0]["options"]
    assert options == overridden["stages"][0]["options"]
    assert options.items() >= {**RECIPES["fast"][0].values, "min_score": 0.125}.items()


def test_folders_are_searched_for_pictures_whatever_they_are_called(sh, tmp_path):
    (tmp_path / "f" / "深い folder").mkdir(parents=True)
    names = ["A.PNG", "no extension", "wrong.jpg", os.fsdecode(b"\xe9.png"), "深い folder/وصل.png"]
    for name in [*names, ".hidden.png"]:
        shutil.copy(tmp_path / "in" / "a.png", tmp_path / "f" / name)
    (tmp_path / "f" / "notes.txt").write_text("stray")
    (tmp_path / "f" / "loop").symlink_to(tmp_path / "f")
    sign().save(tmp_path / "f" / "Pages.tif", save_all=True, append_images=[sign()])
    records = sh("swt f | sce").records
    assert [record.get("page") for record in records] == [None, 0, 1, None, None, None, None]
    assert records[0]["components"]
    assert all(record["components"] == records[0]["components"] for record in records)


def test_an_image_on_standard_input_travels_in_its_record(sh):
    (piped,) = sh("swt --image-stdin < in/a.png | sce").records
    assert piped["components"] == sh("swt in/a.png | sce").records[0]["components"]
    assert "--image-stdin" in sh("swt < in/a.png", status=1).stderr


def test_record_files_have_their_arrays_beside_them(sh, tmp_path):
    sh("swt in/a.png -o out/1.jsonl")
    record = json.loads((tmp_path / "out" / "1.jsonl").read_text())
    ids = np.load(tmp_path / record["arrays"]["masks"]["file"])["ids"]
    assert ids.tolist() == [component["id"] for component in record["components"]]
    assert sh("cd out && sce 1.jsonl --root ..").stdout == sh("swt in/a.png | sce").stdout
    sh("cd out && sce 1.jsonl --root .. -o 2.jsonl && cd .. && gradfeat out/2.jsonl")
    assert not list(tmp_path.rglob("*.partial"))


def test_keep_writes_what_each_stage_would(sh, tmp_path):
    done = sh("scenetext detect in --recipe stroke --keep run")
    assert "arrays" not in done.records[0]
    assert len(list((tmp_path / "run").glob("*.jsonl"))) == 7
    assert sh("sce run/1-swt.jsonl").stdout == sh("swt in | sce").stdout


def test_a_changed_image_is_noticed(sh, tmp_path):
    sh("swt in/a.png -o r.jsonl")
    sign("ENTRANCE").save(tmp_path / "in" / "a.png")
    assert "r.jsonl:1: in/a.png: the file has changed" in sh("sce r.jsonl", status=1).stderr


def test_a_closed_pipe_ends_quietly(sh):
    done = sh(f"{FAST} {'in ' * 200} --jobs 2 | head -n 1")
    assert (len(done.records), done.stderr) == (1, "")


def test_timing_only_on_request(sh):
    assert "seconds" not in sh(f"{FAST} in/a.png").stdout
    assert all("seconds" in entry for entry in sh(f"{FAST} in/a.png --timing").records[0]["stages"])


def test_a_run_leaves_no_telemetry_files(sh, tmp_path):
    sh(f"mkdir home && env -u ORT_DISABLE_TELEMETRY -u CI HOME=$PWD/home XDG_CACHE_HOME= {FAST} in")
    assert not list((tmp_path / "home").iterdir())


def test_another_programs_boxes_can_start_a_pipe(sh, tmp_path):
    record = {"version": 1, "recipe": "fused", "image": "in/a.png", "width": 320, "height": 120}
    words = [{"box": [20, 36, 126, 82], "text": "EXIT"}]
    (tmp_path / "r.jsonl").write_text(json.dumps(record | {"words": words, "owner": "me"}))
    (done,) = sh("swt r.jsonl | sce | gradfeat | svm-filter | cct | group-lines").records
    assert (done["owner"], done["words"][0]["text"]) == ("me", "EXIT")
    assert done["words"][0]["components"] and done["lines"]


def test_another_programs_records_may_be_blank_and_take_stages_in_any_order(sh, tmp_path):
    blank = {"version": 1, "recipe": "fast", "image": "in/a.png", "width": 320, "height": 120}
    marked = blank | {"words": [{"box": [20, 36, 126, 82]}], "lines": [{"box": [0, 0, 50, 9]}]}
    (tmp_path / "r.jsonl").write_text(f"{json.dumps(blank)}\n{json.dumps(marked)}")
    assert sh("cnn-verify r.jsonl | tee checked.jsonl").records[1]["lines"]
    assert [len(done["words"]) for done in sh("group-lines checked.jsonl").records] == [0, 1]


@pytest.mark.parametrize("recipe", ["fast", "stroke"])
def test_detect_searches_the_images_of_earlier_records_anew(sh, recipe):
    earlier = f"{FAST} in/a.png --set textmap.min-score={int(recipe == 'stroke')}"
    (again,) = sh(f"{earlier} | scenetext detect --recipe {recipe}").records
    (direct,) = sh(f"scenetext detect in/a.png --recipe {recipe}").records
    assert (again["recipe"], again["stages"]) == (recipe, direct["stages"])
    assert [word["box"] for word in again["words"]] == [word["box"] for word in direct["words"]]
    assert again["words"]


def test_grouping_twice_keeps_characters_and_ids(sh):
    (once,) = sh("scenetext detect in/a.png --recipe stroke --arrays | tee r.jsonl").records
    (twice,) = sh("group-lines r.jsonl").records
    assert once["words"][0]["components"] and twice["words"] == once["words"]
    assert [line["id"] for line in twice["lines"]] == [line["id"] for line in once["lines"]]


def test_cold_starts_again_after_textmap(sh):
    (done,) = sh("textmap in/a.png | cold --recipe cold | rf-filter | group-lines").records
    assert done["words"]


def test_closed_standard_streams_do_no_harm(sh, tmp_path):
    sh(f"{FAST} in/a.png -o r.jsonl <&- >&- 2>&-")
    assert json.loads((tmp_path / "r.jsonl").read_text())["words"]
