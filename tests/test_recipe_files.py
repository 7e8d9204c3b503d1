"""Recipes from TOML files, and stages of a user's own."""

import re

import pytest
from handmade import add_word, flat, record_for, save_image, save_records
from media import sign

import scenetext
from scenetext.core.errors import UsageError
from scenetext.core.records import Record
from scenetext.core.stage import unmet_conditions
from scenetext.recipe_files import as_toml
from scenetext.recipes import RECIPES, as_pipe, steps_of
from scenetext.run.pipeline import recipe_calls

OWN = """
import numpy as np
def frame(record, picture, options):
    margin = np.int64(options.margin)
    record.words.append({"box": [margin, margin, 5000, 40], "note": np.float32(0.5)})
def broken(record, picture, options):
    raise KeyError("oops")
"""


def recipe(folder, *tables):
    (folder / "r.toml").write_text("".join(f"[[stage]]\n{table}\n" for table in tables))
    return str(folder / "r.toml")


def own(folder, function):
    (folder / "own.py").write_text(OWN)
    return f'name = "mine"\nfunction = "own.py:{function}"\nmargin = 3'


def effective(calls):
    record, stages = Record(recipe="", image=""), []
    for call in calls:
        options = call.options(record)
        idle = unmet_conditions(options, record)
        stages.append((call.stage, {k: v for k, v in vars(options).items() if k not in idle}))
        record.stages.append({"name": call.stage.name})
    return stages


@pytest.mark.parametrize("name", RECIPES)
def test_a_printed_recipe_is_the_recipe_also_with_every_default_spelt_out(tmp_path, name):
    text = as_toml(name, RECIPES[name])
    spelt_out = re.sub(r"(?m)^# (?=[\w-]+ = )", "", text)
    assert spelt_out != text
    for content in (text, spelt_out, "\ufeff" + text.replace("\n", "\r\n")):
        (tmp_path / "r.toml").write_bytes(content.encode())
        assert effective(recipe_calls(str(tmp_path / "r.toml"))) == effective(recipe_calls(name))


def test_a_file_gives_the_same_records_as_its_pipe(sh, tmp_path):
    sign().save(tmp_path / "a.png")
    lines = 'name = "group-lines"\nline-gap = '
    recipe(
        tmp_path,
        'name = "textmap"\nsize = 300',
        'name = "swt"\nskip = true',
        lines + "2",
        lines + "3",
    )
    whole = sh("scenetext detect a.png --recipe r.toml")
    assert whole.stdout == sh("scenetext recipes r.toml | sed 's/textmap/& a.png/' | sh").stdout
    stages = whole.records[0]["stages"]
    assert [stage["options"].get("line_gap") for stage in stages] == [None, 2, 3]
    assert stages[0]["options"]["size"] == 300 and whole.records[0]["lines"]
    moved = sh("mkdir d; textmap a.png --recipe r.toml | (cd d; group-lines --root ..)")
    assert moved.records[0]["stages"] == stages[:2]


def test_a_model_is_sought_beside_the_file(tmp_path):
    (step,) = steps_of(recipe(tmp_path, 'name = "textmap"\nmodel = "mine.onnx"'))
    assert step.values == {"model": str(tmp_path / "mine.onnx")}


def test_an_own_stage_runs_with_its_options_and_its_items_are_completed(sh, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abc":
        save_image(tmp_path / "in" / f"{name}.png", flat())
    path = recipe(tmp_path, own(tmp_path, "frame"), 'name = "group-lines"')
    done = sh("cd in; scenetext detect . --recipe ../r.toml --set mine.margin=7 --jobs 2")
    for record in done.records:
        assert record["stages"][0] == {"name": "mine", "options": {"margin": 7}}
        assert [(word["box"], word["note"]) for word in record["words"]] == [([7, 7, 200, 40], 0.5)]
    assert len(done.records) == 3
    assert scenetext.detect(flat(), tmp_path / "r.toml").lines[0].box == (3, 3, 200, 40)
    with pytest.raises(UsageError, match="no command"):
        as_pipe(path)
    with pytest.raises(UsageError, match="no option 'margins'"):
        recipe_calls(path, {"mine.margins": "1"})


def test_a_failing_own_stage_is_named(tmp_path):
    with pytest.raises(scenetext.InputError, match="stage `mine`: KeyError: 'oops'"):
        scenetext.detect(flat(), recipe(tmp_path, own(tmp_path, "broken")))
    with pytest.raises(UsageError, match=r"cannot load .*own\.py:typo"):
        scenetext.Detector(recipe(tmp_path, own(tmp_path, "typo")))


def test_a_record_cannot_make_us_import_code(sh, tmp_path):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')\ndef run(*_): pass")
    recipe(tmp_path, 'name = "trap"\nfunction = "trap.py:run"', 'name = "group-lines"')
    save_image(tmp_path / "a.png", flat())
    record = record_for(
        flat(), stages=[{"name": "trap", "function": "trap.py:run"}, {"name": "trap:run"}]
    )
    record.recipe = "r.toml"
    add_word(record, (10, 10, 90, 40))
    save_records(tmp_path / "r.jsonl", [record])
    assert sh("group-lines r.jsonl").records[0]["lines"]
    for command in ("detect --recipe fast", "draw --show cct", "redact", "report"):
        sh(f"PYTHONPATH=$PYTHONPATH:. scenetext {command} r.jsonl -o {command[:4]}", None)
    assert not (tmp_path / "sprung").exists()
    sh("scenetext detect a.png --recipe r.toml && test -f sprung")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", r"\[\[stage\]\] table"),
        ("[stage]\nname = 'textmap'", r"\[\[stage\]\] table"),
        ("size = 3\n[[stage]]\nname = 'textmap'", "no `size`"),
        ("[[stage]]\nname = textmap", "not TOML.*line 2"),
        ("[[stage]]\nsize = 300", "stage 1: it needs a name"),
        ("[[stage]]\nname = 'textmop'", "no stage named 'textmop'"),
        ("[[stage]]\nname = 'textmap'\nsise = 300", "no option 'sise'"),
        ("[[stage]]\nname = 'textmap'\ndetail = nan", "finite"),
        ("[[stage]]\nname = 'textmap'\nmin-score = 0.5\nmin_score = 0.6", "twice"),
        ("[[stage]]\nname = 'textmap'\nskip = 'no'", "true or false"),
        ("[[stage]]\nname = 'textmap'\nskip = true", "no stage to run"),
        ("[[stage]]\nname = 'swt'\n[[stage]]\nname = 'svm-filter'", "run `gradfeat` before"),
        ("[[stage]]\nname = 'swt'\nfunction = 'a:b'", "cannot name your stage"),
        ("[[stage]]\nname = '../a'\nfunction = 'a:b'", "cannot name your stage"),
        ("[[stage]]\nname = 'a'\nfunction = 'a'", "FILE.py:NAME"),
        ("[[stage]]\nname = 'a'\nfunction = 'a:b'\nday = 2020-01-01", "cannot hold"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    (tmp_path / "r.toml").write_text(content)
    with pytest.raises(UsageError, match=rf"r\.toml: .*{cause}"):
        recipe_calls(str(tmp_path / "r.toml"))


def test_an_own_stage_may_use_scipy_which_other_runs_leave_unloaded(sh, tmp_path):
    pytest.importorskip("scipy")
    sign().save(tmp_path / "a.png")
    (tmp_path / "own.py").write_text("import scipy\ndef idle(*_): pass")
    recipe(tmp_path, 'name = "mine"\nfunction = "own.py:idle"')
    sh("scenetext detect a.png --recipe r.toml")
    imported = sh("PYTHONPROFILEIMPORTTIME=1 swt a.png").stderr
    assert "numba.core" in imported and "scipy._lib" not in imported
