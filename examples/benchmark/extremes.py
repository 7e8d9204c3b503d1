"""Every stage, interface and output command, on inputs from a thumbnail to 48 megapixels."""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from timing import Cost, output_of, pipe_for, quoted, run_together, table

_PYTHON = "import sys, scenetext; list(scenetext.Detector(sys.argv[1]).batch(sys.argv[2]))"
_OUTPUT_COMMANDS = ("draw", "crop", "mask", "redact", "export", "report", "track")


def make_inputs(kind: str, folder: Path) -> dict[str, Path]:
    output_of(sys.executable, Path(__file__).with_name("pictures.py"), kind, folder / kind)
    return {path.stem[2:]: path for path in sorted((folder / kind).iterdir())}


def _cell(cost: Cost) -> str:
    return f"{cost.seconds:.2f} ({cost.megabytes:.0f})"


def _stages(line: str) -> list[dict]:
    """Without the items, which would raise this process's peak memory and so its children's."""
    return json.JSONDecoder().raw_decode(line, line.index('"stages":') + len('"stages":'))[0]


def time_interfaces(recipes: Sequence[str], inputs: dict[str, Path], folder: Path) -> str:
    wholes, stages = [], []
    for recipe in recipes:
        costs: dict[str, list[Cost]] = {"detect": [], "pipe": [], "Python": []}
        seconds: list[Counter[tuple[int, str]]] = []
        for path in inputs.values():
            records = folder / "timed.jsonl"
            detect = ("scenetext", "detect", "--timing", "--recipe", recipe, path, "-o", records)
            costs["detect"].append(run_together(quoted(*detect)))
            costs["pipe"].append(run_together(pipe_for(recipe, path)))
            costs["Python"].append(
                run_together(quoted(sys.executable, "-c", _PYTHON, recipe, path))
            )
            seconds.append(Counter())
            with records.open() as lines:
                for line in lines:
                    for place, stage in enumerate(_stages(line)):
                        seconds[-1][place, stage["name"]] += stage["seconds"]
        wholes += [(recipe, way, *map(_cell, row)) for way, row in costs.items()]
        stages += [(recipe, key[1], *(f"{s[key]:.2f}" for s in seconds)) for key in seconds[0]]
    return "\n".join(
        [
            table("Whole process: seconds (peak MB)", ("Recipe", "Through", *inputs), wholes),
            table("Each stage within `detect`: seconds", ("Recipe", "Stage", *inputs), stages),
        ]
    )


def time_outputs(inputs: dict[str, Path], folder: Path) -> str:
    rows = {command: [command] for command in _OUTPUT_COMMANDS}
    for path in inputs.values():
        scratch, is_video = folder / "scratch", path.suffix == ".mp4"
        records = scratch / "found.jsonl"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        output_of("scenetext", "detect", "--arrays", path, "-o", records)
        for command, row in rows.items():
            if command == ("redact" if is_video else "track"):
                row.append("")
                continue
            target = scratch / (command + {"export": ".json", "report": ".html"}.get(command, ""))
            flags = ("--format", "coco") if command == "export" else ()
            row.append(
                _cell(run_together(quoted("scenetext", command, records, *flags, "-o", target)))
            )
    return table(
        "Outputs from `fused` records: seconds (peak MB)", ("Command", *inputs), rows.values()
    )


def time_long_batch(recipes: Sequence[str], images: Path) -> str:
    rows = []
    for recipe in recipes:
        detect = ("scenetext", "detect", "--recipe", recipe)
        rows.append(
            (recipe, *(_cell(run_together(quoted(*detect, *[images] * n))) for n in (1, 10)))
        )
    return table("The batch, and ten times it: seconds (peak MB)", ("Recipe", "1×", "10×"), rows)
