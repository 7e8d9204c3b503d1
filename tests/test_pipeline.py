"""What holds for every stage: options that are checked, and a finder that is run again."""

import contextlib
import dataclasses

import numpy as np
import pytest
import typer
from handmade import add_word
from media import sign

from scenetext.core.errors import InputError, UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.core.stage import ON_COMPONENTS, ON_WORDS, Stage, option, when
from scenetext.io.jsonl import parse_record, record_line
from scenetext.recipes import STAGES
from scenetext.run.pipeline import Call, recipe_calls, run_recipe, stage_call
from scenetext.run.runner import each_picture
from scenetext_tools.main import build_app

PICTURE = Picture.of(np.array(sign("OPEN DAILY")))


def boxes(record):
    return [
        [item.box for item in items] for items in (record.components, record.words, record.lines)
    ]


@pytest.mark.parametrize(
    ("recipe", "first", "last"),
    [
        ("fused", 0, 1),
        ("fused", 0, 7),
        ("fused", 1, 2),
        ("fused", 1, 6),
        ("stroke", 0, 1),
        ("stroke", 0, 7),
        ("cold", 0, 4),
    ],
)
def test_a_finder_that_runs_again_replaces_what_it_found(recipe, first, last):
    once, twice = (run_recipe(PICTURE, recipe, steps=last) for _ in range(2))
    for call in recipe_calls(recipe)[first:last]:
        call.run(twice, PICTURE)
    assert boxes(twice) == boxes(once) != [[], [], []]
    assert twice.stages == once.stages


def test_words_that_a_user_drew_outlast_a_second_search():
    record = run_recipe(PICTURE, "fast")
    found, drawn = len(record.words), add_word(record, (1, 1, 9, 9), score=None)
    stage_call("textmap", {}).run(record, PICTURE)
    assert drawn in record.words and len(record.words) == found + 1


def test_every_stage_that_begins_a_recipe_says_what_it_finds():
    assert all(stage.finds for stage in STAGES.values() if stage.starts)


@dataclasses.dataclass(frozen=True)
class Options:
    rule: str = option("near", "")
    reach: int = option(1, "", only=[ON_COMPONENTS, when("rule", "near")])
    gap: int = option(1, "", only=[ON_WORDS])


@pytest.mark.parametrize(
    ("ran", "given", "refusal"),
    [
        (["swt"], {"reach": 2}, None),
        (["swt"], {"reach": 2, "rule": "far"}, "--reach.* only with --rule near"),
        (["textmap", "swt"], {"reach": 2}, "--reach.* only to components"),
        (["textmap", "cold"], {"reach": 2}, None),
        (["swt"], {"gap": 2}, "--gap.* only to words"),
        (["swt", "group-lines"], {"gap": 2}, None),
        ([], {"gap": 2, "reach": 2}, None),
    ],
)
def test_an_option_without_effect_is_refused(ran, given, refusal):
    record = Record(recipe="fast", image="a", stages=[{"name": name} for name in ran])
    call = Call(Stage("probe", Options, "builtins:slice"), given)
    with pytest.raises(UsageError, match=refusal) if refusal else contextlib.nullcontext():
        call.run(record, PICTURE)
    assert record.has_run("probe") == (refusal is None)


def test_a_recipes_options_are_refused_where_only_records_come(tmp_path):
    with pytest.raises(UsageError, match="--set has no effect on records"):
        each_picture(print, [tmp_path / "r.jsonl"], overrides={"textmap.size": 300})
    with pytest.raises(UsageError, match="--recipe has no effect on records"):
        each_picture(print, [tmp_path / "r.jsonl"], recipe="fused")


def number_flags(command, path=()):
    for name, inner in getattr(command, "commands", {}).items():
        yield from number_flags(inner, (*path, name))
    for parameter in command.params:
        if parameter.type.name.startswith(("float", "int")):
            yield " ".join(path), command, parameter


def test_no_command_takes_an_absurd_number(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = list(number_flags(typer.main.get_command(build_app())))
    assert len(flags) > 100
    for name, command, parameter in flags:
        required = [each for each in command.params if each.required]
        arguments = [word for each in required for word in _filled(each)]
        for value in ("nan", "inf", "-inf", str(10**30), str(-(10**30))):
            with pytest.raises(
                (UsageError, typer.BadParameter), match=r"must be|not in|not a valid"
            ):
                command.main([*arguments, parameter.opts[0], value], name, standalone_mode=False)


def _filled(parameter):
    value = next(iter(getattr(parameter.type, "choices", ())), "x")
    return [parameter.opts[0], value] if parameter.opts[0].startswith("-") else [value]


@pytest.mark.parametrize("depth", [101, 400, 990, 100_000])
@pytest.mark.parametrize(
    "place",
    [
        '"x": @',
        '"source": {"x": @}',
        '"stages": [{"name": "a", "x": @}]',
        '"words": [{"box": [0, 0, 1, 1], "x": @}]',
    ],
)
def test_deeply_nested_json_is_refused(place, depth):
    line = '{"version": 1, "recipe": "fast", "image": "a", "width": 9, "height": 9, ' + place + "}"
    assert b"[" * 90 in record_line(parse_record(line.replace("@", "[" * 90 + "]" * 90)))
    with pytest.raises(InputError, match=r"r:1: .*nested over 100 deep"):
        parse_record(line.replace("@", "[" * depth + "]" * depth), "r:1")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [("min_score", ".2", 0.2), ("detail", "1.", 1.0), ("size", "+064", 64)],
)
def test_set_takes_numbers_as_flags_do(name, typed, value):
    given = recipe_calls("fast", {f"textmap.{name}": typed})[0].given[name]
    assert given == value and type(given) is type(value)
