"""Every interface and command, on inputs from one photograph to 100 pages and 48 megapixels."""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from timing import Cost, output_of, pipe_for, python_for, quoted, run_together, table

_STILL, _PDF, _CLIP = (".jpg", ".png"), (".pdf",), (".mp4",)
_ANY = _STILL + _PDF + _CLIP
# What follows `scenetext`, and the inputs that it is timed on. The first makes the RECORDS.
_COMMANDS = {
    "detect INPUT --read --arrays -o RECORDS": _ANY,
    "text INPUT": _ANY,
    "redact INPUT -o OUT": _STILL,
    "redact INPUT --match Invoice -o OUT": _STILL + _PDF,
    "erase INPUT -o OUT": _STILL + _CLIP,
    "text RECORDS": _ANY,
    "grep -i . RECORDS": _ANY,
    "export RECORDS --format hocr -o OUT": _ANY,
    "export RECORDS --format coco": _ANY,
    "draw RECORDS -o OUT": _STILL + _CLIP,
    "crop RECORDS -o OUT": _STILL + _CLIP,
    "mask RECORDS -o OUT": _STILL + _CLIP,
    "report RECORDS -o OUT": _STILL,
    "track RECORDS --summary srt": _CLIP,
}


def make_inputs(kind: str, folder: Path, *sizes: int) -> dict[str, Path]:
    script = Path(__file__).with_name("pictures.py")
    shutil.rmtree(folder / kind, ignore_errors=True)
    output_of(sys.executable, script, kind, folder / kind, *sizes)
    return {path.stem[2:]: path for path in sorted((folder / kind).iterdir())}


def _cell(cost: Cost) -> str:
    return f"{cost.seconds:.2f} ({cost.megabytes:.0f})"


def _stage_seconds(records: Path) -> Counter[tuple[int, str]]:
    """Without the items, which would raise this process's peak memory and so its children's."""
    seconds, key = Counter[tuple[int, str]](), '"stages":'
    with records.open(encoding="utf-8") as lines:
        for line in lines:
            stages = json.JSONDecoder().raw_decode(line, line.index(key) + len(key))[0]
            seconds.update({(at, each["name"]): each["seconds"] for at, each in enumerate(stages)})
    return seconds


def time_recipes(recipes: Sequence[str], inputs: dict[str, Path], folder: Path) -> str:
    wholes, stages, records = [], [], folder / "timed.jsonl"
    for recipe in recipes:
        costs, seconds = [], []
        for path in inputs.values():
            detect = ("scenetext", "detect", "--timing", "--recipe", recipe, path, "-o", records)
            costs.append(run_together(quoted(*detect)))
            seconds.append(_stage_seconds(records))
        wholes.append((recipe, *map(_cell, costs)))
        stages += [(recipe, key[1], *(f"{s[key]:.2f}" for s in seconds)) for key in seconds[0]]
    return "\n".join(
        [
            table("`detect`: seconds (peak MB)", ("Recipe", *inputs), wholes),
            table("Each stage within `detect`: seconds", ("Recipe", "Stage", *inputs), stages),
        ]
    )


def _lines_for(path: Path, scratch: Path) -> dict[str, str]:
    """Shell lines, by their rows' headings. A blank one does not apply to this input."""
    lines = {
        "`detect INPUT`": quoted("scenetext", "detect", path),
        "The pipe, with `read-words`": pipe_for("fused --read", path),
        "Python, with `read=True`": python_for("fused --read", path),
    }
    for number, (command, suffixes) in enumerate(_COMMANDS.items()):
        places = {"INPUT": path, "RECORDS": scratch / "found.jsonl", "OUT": scratch / str(number)}
        line = quoted("scenetext", *(places.get(word, word) for word in command.split()))
        lines[f"`{command.removesuffix(' -o OUT')}`"] = line * (path.suffix in suffixes)
    return lines


def time_commands(inputs: dict[str, Path], folder: Path) -> str:
    rows: dict[str, list[str]] = {}
    for path in inputs.values():
        shutil.rmtree(scratch := folder / "scratch", ignore_errors=True)
        for heading, line in _lines_for(path, scratch).items():
            rows.setdefault(heading, [heading]).append(_cell(run_together(line)) if line else "")
    return table("Commands, with `fused`: seconds (peak MB)", ("", *inputs), rows.values())


def time_long_batch(recipes: Sequence[str], images: Path) -> str:
    rows = []
    for recipe in recipes:
        detect = ("scenetext", "detect", "--recipe", recipe)
        rows.append(
            (recipe, *(_cell(run_together(quoted(*detect, *[images] * n))) for n in (1, 10)))
        )
    return table("The batch, and ten times it: seconds (peak MB)", ("Recipe", "1×", "10×"), rows)
