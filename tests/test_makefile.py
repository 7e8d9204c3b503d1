"""examples/Makefile, on a tiny data folder whose right answers are known."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from media import write_clip
from PIL import Image, ImageDraw, ImageFont

import scenetext_models
from scenetext.core.records import Record, Word
from scenetext.formats.truth_set import load_truth
from scenetext.run.pipeline import parse_overrides, recipe_calls

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs GNU Make")

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = ROOT / "examples/tables"
STROKE = ["swt", "sce", "gradfeat", "svm-filter", "cct", "group-lines", "cnn-verify"]
KNOWN = ["66.7", "50.0", "57.1"]
"""Precision, recall and F of a detector that finds every word of the test images."""


def make(folder, *arguments, status=0):
    command = ["make", "-f", ROOT / "examples/Makefile", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def planned(folder, *arguments):
    """The scenetext commands that make would run."""
    lines = make(folder, "-n", *arguments).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("scenetext ")]


def stage_files(commands):
    stages = (words for words in commands if words[0] not in ("eval", "train", "detect"))
    return [words[-1].removeprefix("build/") for words in stages]


def add_sign(folder, stem, word):
    """A word among blots, with its word and character labels."""
    image = Image.new("RGB", (360, 180), (235, 230, 220))
    pen, font, boxes = ImageDraw.Draw(image), ImageFont.load_default(56), []
    for index, letter in enumerate(word):
        ink = Image.new("L", image.size)
        ImageDraw.Draw(ink).text((30 + 44 * index, 20), letter, 255, font, stroke_width=1)
        image.paste((20, 20, 20), mask=ink)
        left, top, right, bottom = ink.point(lambda level: 255 * (level > 127)).getbbox()
        boxes.append((left, top, right - 1, bottom - 1))
    for index in range(5):
        pen.regular_polygon((40 + 68 * index, 140, 12 + 3 * index), 3 + index, fill=(90, 40, 20))
    for part in ("images", "gt", "chars"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    image.save(folder / f"images/{stem}.png")
    sides = (*np.min(boxes, 0)[:2], *np.max(boxes, 0)[2:])
    (folder / f"gt/gt_{stem}.txt").write_text('{}, {}, {}, {}, "{}"\n'.format(*sides, word))
    rows = (
        '{} 0 0 {} {} {} {} {} {} "{}"\n'.format(index, box[0] + 9, box[1] + 9, *box, word[index])
        for index, box in enumerate(boxes)
    )
    (folder / f"chars/{stem}_GT.txt").write_text("".join(rows))


def write_data(data):
    for stem, word in (("100", "HOUSE"), ("101", "BREAD"), ("102", "SUPER")):
        add_sign(data / "icdar2013/train", stem, word)
    (data / "icdar2013/train/validation.txt").write_text("100.png\n")
    for stem, word in (("img_1", "HORSE"), ("it's no: 2", "BRUSH")):
        add_sign(data / "icdar2013/test", stem, word)
    # Two labels with no text, and a word with no label: precision 2 of 3, and recall 2 of 4.
    add_sign(data / "icdar2013/test", "img_3", "HORSE")
    (data / "icdar2013/test/gt/gt_img_3.txt").write_text('0, 0, 40, 9, "a"\n300, 0, 340, 9, "b"\n')


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("make")
    write_data(folder / "data")
    make(folder, "-j4")
    return folder


@pytest.fixture
def built(first_run, tmp_path):
    """A copy of the finished build, with its files' times."""
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    return tmp_path


def tables_in(folder):
    sections = (folder / "build/tables.md").read_text("utf-8").split("### ")[1:]
    return {section.partition(":")[0]: section for section in sections}


def rows_in(table):
    """By their first cell, below the heading."""
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("| ")]
    return {name.strip(): [cell.strip() for cell in cells] for name, *cells in rows[1:]}


def test_tables_set_the_papers_figures_beside_both_recipes(built):
    tables = tables_in(built)
    assert "| | Paper | `stroke-paper` | `stroke` |" in tables["Stroke paper, Table 6"]
    for title, published in {
        "Stroke paper, Table 6": ["89.6", "73.7", "80.9"],
        "COLD paper, Table 1": ["87", "66", "75"],
    }.items():
        rows = rows_in(tables[title])
        known = zip(published, KNOWN, KNOWN, strict=True)
        assert [rows["Precision"], rows["Recall"], rows["F"]] == [*map(list, known)]
    # Five letters: the one validation image, and neither of the others.
    all_five = ["100.0 (5 of 5)"] * 2
    for number, row in {1: "SCE: characters found", 3: "Candidates: characters found"}.items():
        assert rows_in(tables[f"Stroke paper, Table {number}"])[row][1:] == all_five
    assert rows_in(tables["Stroke paper, Table 4"])["Text kept"][1:] == ["100.0 (1 of 1)"] * 2
    assert re.findall(r"^\| (\d+) ", tables["COLD paper, Figure 10"], re.M) == [
        *map(str, range(2, 13, 2))
    ]
    assert Image.open(built / "build/roc.png").format == "PNG"


def test_the_stroke_ladder_has_the_known_score_on_every_rung(built):
    rows = rows_in(tables_in(built)["Stroke paper, the ladder"])
    assert len(rows) == 10 and rows.pop("`stroke-paper`")[:4] == [*KNOWN, ""]
    assert [row[:4] for row in rows.values()] == [[*KNOWN, "+0.0"]] * 9


def test_a_rung_shows_its_own_score_and_its_gain_over_the_one_before(built):
    (built / "build/ladder/cold-1/lines.json").write_text('{"precision":1,"recall":0.25,"f":0.4}')
    make(built)
    rows = list(rows_in(tables_in(built)["COLD paper, the ladder"]).values())
    assert rows[0][:3] == rows[-1][:3] == KNOWN
    assert rows[1][:4] == ["100.0", "25.0", "40.0", "-17.1"]


@pytest.mark.parametrize("recipe", ["stroke", "cold"])
def test_a_ladder_ends_at_the_tuned_recipe(recipe):
    ladders = runpy.run_path(str(SCRIPTS / "ladders.py"))
    rungs = ladders["LADDERS"][recipe]
    steps = [ladders["changes"](recipe, number) for number in range(len(rungs) + 1)]
    assert ladders["values_of"](f"{recipe}-paper") | steps[-1] == ladders["values_of"](recipe)
    for rung, (before, after) in zip(rungs, pairwise(steps), strict=True):
        assert len(after) > len(before) or not rung.options


def test_tables_that_lack_data_say_so(built):
    lacking = [title for title, text in tables_in(built).items() if "Lacks data" in text]
    assert lacking == ["Stroke paper, Table 5", *(f"COLD paper, Table {n}" for n in (2, 3, 4))]


def test_old_scores_of_a_removed_set_are_not_shown(built):
    shutil.rmtree(built / "data/icdar2013/test/gt")
    make(built)
    assert "Lacks data: ICDAR 2013 test" in tables_in(built)["Stroke paper, Table 6"]
    assert "Lacks data" not in tables_in(built)["Stroke paper, Table 1"]


def test_a_second_run_does_nothing(built):
    assert "Nothing to be done" in make(built)


def test_a_stages_flags_rerun_only_it_and_later_stages(built):
    strict = "stroke.cnn-verify=--min-score 1"
    assert stage_files(planned(built, "stroke.cct=--reach 2")) == [
        f"{data}/stroke/{number}-{STROKE[number - 1]}.jsonl"
        for data, numbers in (("validation", [5]), ("icdar2013", [5, 6, 7]), ("validation", [6, 7]))
        for number in numbers
    ]
    assert stage_files(planned(built, "cold-paper.rf-lines=--line-score 0.9")) == [
        "icdar2013/cold-paper/4-rf-lines.jsonl"
    ]
    make(built, strict)
    record = json.loads((built / "build/validation/stroke/7-cnn-verify.jsonl").read_text())
    assert record["stages"][-1]["options"]["min_score"] == 1
    assert "stroke.cnn-verify='--min-score 1'" in (built / "build/tables.md").read_text("utf-8")
    assert "Nothing to be done" in make(built, strict)
    assert [words[0] for words in planned(built) if words[0] != "eval"] == ["cnn-verify"] * 2


def test_a_new_model_file_reruns_its_stage(built):
    shutil.copy(scenetext_models.FOLDER / "cold-forests.npz", built / "mine.npz")
    flag = "cold.rf-lines=--model mine.npz"
    make(built, flag)
    assert planned(built, flag) == []
    (built / "mine.npz").touch()
    assert stage_files(planned(built, flag)) == ["icdar2013/cold/4-rf-lines.jsonl"]


def test_changed_labels_are_scored_again_without_detecting(built):
    (built / "data/icdar2013/test/gt/gt_img_1.txt").touch()
    assert {words[0] for words in planned(built)} == {"eval"}


@pytest.mark.parametrize("change", [Path.touch, Path.unlink])
def test_a_changed_image_reruns_its_set_alone(built, change):
    change(built / "data/icdar2013/test/images/it's no: 2.png")
    files = stage_files(planned(built))
    assert len(files) == 2 * (7 + 4)
    assert all(file.startswith("icdar2013/") for file in files)


def test_a_failed_stage_leaves_no_file_that_looks_finished(built):
    (built / "data/icdar2013/test/images/img_1.png").write_bytes(b"")
    assert "img_1.png" in make(built, "build/icdar2013/cold/1-cold.jsonl", status=2)
    assert not (built / "build/icdar2013/cold/1-cold.jsonl").exists()


def test_mistakes_are_named(built):
    assert "stroke.svm names no stage" in make(built, "stroke.svm=--min-score 0", status=2)
    assert "DATA=elsewhere is not a folder" in make(built, "DATA=elsewhere", status=2)
    assert "Retraining lacks data: data/" in make(built, "retrain", status=2)


def test_original_downloads_are_found(tmp_path):
    write_data(tmp_path / "ours")
    data = tmp_path / "data/downloads"
    for ours, theirs in {
        "train/images": "Challenge2_Training_Task12_Images",
        "train/gt": "Challenge2_Training_Task1_GT.zip",
        "train/chars": "Challenge2_Training_Task2_GT.zip",
        "test/images": "Challenge2_Test_Task12_Images ch4_test_images svt1/img",
        "test/gt": "Challenge2_Test_Task1_GT Challenge4_Test_Task1_GT.zip",
    }.items():
        source = tmp_path / "ours/icdar2013" / ours
        for name in theirs.split():
            if name.endswith(".zip"):
                with zipfile.ZipFile(data / name, "w") as archive:
                    for file in source.iterdir():
                        archive.write(file, file.name)
            else:
                shutil.copytree(source, data / name)
    (data / "svt1/test.xml").touch()
    sets = {file.partition("/")[0] for file in stage_files(planned(tmp_path))}
    assert sets == {"validation", "icdar2013", "icdar2015", "svt"}
    # With no validation.txt, every fifth image is held out: 100, and not 101 or 102.
    make(tmp_path, "build/validation/stroke/1-swt.chars.json", "build/roc.png")
    score = json.loads((tmp_path / "build/validation/stroke/1-swt.chars.json").read_text())
    assert (score["images"], score["truth"]) == (1, 5)


def test_video_is_scored_when_there_are_clips(tmp_path):
    add_sign(tmp_path, "sign", "HORSE")
    left, top, right, bottom = (tmp_path / "gt/gt_sign.txt").read_text().split(", ")[:4]
    corners = "".join(f'<Point x="{x}" y="{y}"/>' for x in (left, right) for y in (top, bottom))
    frames = (f'<frame ID="{n}"><object ID="1">{corners}</object></frame>' for n in (1, 2))
    video = tmp_path / "data/icdar2013-video/test"
    for part in ("clips", "gt"):
        (video / part).mkdir(parents=True)
    (video / "gt/Video_1_GT.xml").write_text(f"<Frames>{''.join(frames)}</Frames>")
    write_clip(
        video / "clips/Video_1.mp4", [np.asarray(Image.open(tmp_path / "images/sign.png"))] * 2
    )
    make(tmp_path, "-j2")
    table = tables_in(tmp_path)["COLD paper, Table 4"]
    assert rows_in(table)["Recall"] == ["63", "100.0", "100.0"]
    assert "Frames in our columns: 2." in table


def test_verification_counts_text_by_cover_and_survivors_by_id(tmp_path):
    (tmp_path / "gt_a.txt").write_text('0, 0, 39, 19, "one"\n40, 0, 79, 19, "two"\n')
    spans = [(0, 20), (20, 110), (70, 130), (140, 180), (150, 190)]  # 100, 67, 17, 0 and 0% covered
    words = [
        Word(id=id, angle=0, box=(a, 0, b, 20), polygon=[(a, 0), (b, 0), (b, 20), (a, 20)])
        for id, (a, b) in enumerate(spans)
    ]
    before, after = (
        [Record(recipe="stroke", image="a.png", width=200, height=20, words=some)]
        for some in (words, words[1:4])
    )
    count = runpy.run_path(str(SCRIPTS / "verification.py"))["count"]
    counts = count(before, after, load_truth(tmp_path))
    assert counts == {"text": 2, "text_kept": 1, "other": 3, "other_kept": 2}


OTHERS = ("indic-signs", "born-digital", "funsd", "sroie")


def test_retraining_makes_every_shipped_model_with_flags_that_exist(tmp_path):
    for name in ("icdar2013", "icdar2015", "total-text", "msra-td500", "korean-signs", *OTHERS):
        (tmp_path / "data" / name / "train").mkdir(parents=True)
    for name in ("no-text", "words/iiit5k-svt-train.zip", "words/vintext-train.zip"):
        (tmp_path / "data" / name).mkdir(parents=True)
    commands = planned(tmp_path, "retrain")
    shipped = [p.name for p in scenetext_models.FOLDER.iterdir() if p.suffix in (".onnx", ".npz")]
    made = [words[-1] for words in commands if words[0] == "train"]
    rounds = {"build/first.onnx", "build/first-cnn.onnx"}
    assert set(made) == rounds | {f"build/models/{name}" for name in shipped}
    known = dict(runpy.run_path(str(ROOT / "docs/make_commands.py"))["commands"]())
    for words in commands:
        depth = 2 if words[0] == "train" else 1
        given = known[" ".join(words[:depth])].make_context("scenetext", words[depth:]).params
        if given.get("overrides"):
            recipe_calls(given["recipe"], parse_overrides(given["overrides"]))
