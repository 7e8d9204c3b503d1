"""Writes the papers' tables as Markdown, from the scores that examples/Makefile has made.

    python tables.py BUILD SET...

The SETs are those that have data. Rates are in per cent.
"""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from ladders import LADDERS

from scenetext.io.jsonl import read_records

Column = dict[str, str]
"""One recipe's figures, by the names of their rows."""

DATA_OF = {
    "validation": "ICDAR 2013 training images and their characters (icdar2013/train)",
    "roc": "ICDAR 2013 training images and their words (icdar2013/train)",
    "icdar2011": "ICDAR 2011 test images and labels (icdar2011/test)",
    "icdar2013": "ICDAR 2013 test images and labels (icdar2013/test)",
    "icdar2015": "ICDAR 2015 test images and labels (icdar2015/test)",
    "svt": "Street View Text images and test.xml (svt)",
    "video": "ICDAR 2013 test clips and their XML (icdar2013-video/test)",
}

PAPER_SCORING = {"stroke": "deteval", "cold": "lines"}


def load(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8"))


def percent(part: float, whole: float = 1) -> str:
    return f"{100 * part / whole:.1f}" if whole else "–"


def share(part: float, whole: float) -> str:
    return f"{percent(part, whole)} ({part:.0f} of {whole:.0f})"


def extraction(run: Path) -> Column:
    column = {}
    for name, step in (("SWT", "1-swt"), ("SCE", "2-sce")):
        score = load(run / f"{step}.chars.json")
        column[f"{name}: characters found"] = share(score["recall_credit"], score["truth"])
        column[f"{name}: non-characters"] = str(score["false"])
        column[f"{name}: proposals an image"] = f"{score['detections'] / score['images']:.0f}"
    return column


def classification(run: Path) -> Column:
    before, after = load(run / "2-sce.chars.json"), load(run / "4-svm-filter.chars.json")
    return {
        "Characters kept": share(after["precision_credit"], before["precision_credit"]),
        "Non-characters dropped": share(before["false"] - after["false"], before["false"]),
    }


def recovery(run: Path) -> Column:
    before, after = load(run / "4-svm-filter.chars.json"), load(run / "5-cct.chars.json")
    return {
        "Classified: characters": f"{before['recall_credit']:.0f}",
        "Classified: non-characters": str(before["false"]),
        "CCT: characters": f"{after['recall_credit'] - before['recall_credit']:+.0f}",
        "CCT: non-characters": f"{after['false'] - before['false']:+}",
        "Candidates: characters found": share(after["recall_credit"], after["truth"]),
        "Candidates: non-characters": str(after["false"]),
    }


def verification(run: Path) -> Column:
    words = load(run / "verification.json")
    return {
        "Text kept": share(words["text_kept"], words["text"]),
        "Non-text dropped": share(words["other"] - words["other_kept"], words["other"]),
    }


def detection(run: Path, protocol: str = "deteval") -> Column:
    """The paper's three measures under `protocol`, then F under each of the other scorings."""
    score = load(run / f"{protocol}.json")
    column = {rate.title(): percent(score[rate]) for rate in ("precision", "recall", "f")}
    others = {
        "lines": "DetEval F of lines",
        "deteval": "DetEval F of words",
        "iou": "IoU F of words",
    }
    for scoring, name in others.items():
        if scoring != protocol and (run / f"{scoring}.json").exists():
            column[name] = percent(load(run / f"{scoring}.json")["f"])
    return column


def timed_detection(run: Path) -> Column:
    """The time is a median, since the first image also pays for loading the kernels."""
    records = read_records([run / "4-rf-lines.jsonl"])
    seconds = [sum(stage["seconds"] for stage in record.stages) for record in records]
    return detection(run, "lines") | {"Seconds an image": f"{median(seconds):.2f}"}


@dataclass(frozen=True)
class Table:
    title: str
    recipe: str
    data: str
    measure: Callable[[Path], Column]
    published: Sequence[str | None]
    """The paper's figures in the order of the rows, with None for a row that it lacks."""


TABLES = (
    Table(
        "Stroke paper, Table 1: SWT and SCE",
        *("stroke", "validation", extraction),
        (share(2756, 5818), "119361", "524", share(3597, 5818), "18292", "94"),
    ),
    Table(
        "Stroke paper, Table 2: the character classifier",
        *("stroke", "validation", classification),
        (share(3176, 3578), share(13777, 14708)),
    ),
    Table(
        "Stroke paper, Table 3: characters recovered by CCT",
        *("stroke", "validation", recovery),
        ("3176", "931", "+955", "+1031", share(4131, 5818), "1962"),
    ),
    Table(
        "Stroke paper, Table 4: verification by the CNN",
        *("stroke", "validation", verification),
        (share(926, 949), "78.2 (118 of 151)"),
    ),
    Table(
        "Stroke paper, Table 5: ICDAR 2011, DetEval",
        *("stroke", "icdar2011", detection),
        ("89.9", "73.9", "81.1", None),
    ),
    Table(
        "Stroke paper, Table 6: ICDAR 2013, DetEval",
        *("stroke", "icdar2013", detection),
        ("89.6", "73.7", "80.9", None),
    ),
    Table(
        "COLD paper, Table 1: ICDAR 2013, DetEval of lines",
        *("cold", "icdar2013", timed_detection),
        ("87", "66", "75", None, None, "1.42"),
    ),
    Table(
        "COLD paper, Table 2: SVT, DetEval of lines",
        *("cold", "svt", timed_detection),
        ("77", "64", "70", None, None, "1.47"),
    ),
    Table(
        "COLD paper, Table 3: ICDAR 2015, IoU of words",
        *("cold", "icdar2015", lambda run: detection(run, "iou")),
        ("70", "38", "49", None, None),
    ),
    Table(
        "COLD paper, Table 4: ICDAR 2013 video, DetEval of lines",
        *("cold", "video", timed_detection),
        ("65", "63", "64", None, None, "1.56"),
    ),
)


def rows_of(table: Table, build: Path) -> Iterator[str]:
    runs = [build / table.data / name for name in (f"{table.recipe}-paper", table.recipe)]
    paper, tuned = map(table.measure, runs)
    yield f"| | Paper | `{runs[0].name}` | `{runs[1].name}` |"
    yield "|---|---|---|---|"
    for name, published in zip(paper, table.published, strict=True):
        yield f"| {name} | {published or '–'} | {paper[name]} | {tuned[name]} |"
    score = load(runs[0] / ("1-swt.chars.json" if table.data == "validation" else "iou.json"))
    note = f"\n{'Frames' if table.data == 'video' else 'Images'} in our columns: {score['images']}."
    if absent := len(score["without_result"]):
        note += f" Missing from the data folder, and so counted as missed: {absent}."
    yield note


def ladder_of(recipe: str, build: Path) -> Iterator[str]:
    """Each rung's scores under the scoring of its paper, its gain, and F under the others."""
    paper, rungs = f"{recipe}-paper", LADDERS[recipe]
    names = [f"`{paper}`", *(rung.departure for rung in rungs)]
    names[-1] += f": `{recipe}`"
    between = [build / "ladder" / f"{recipe}-{number}" for number in range(1, len(rungs))]
    runs = [build / "icdar2013" / paper, *between, build / "icdar2013" / recipe]
    columns = [detection(run, PAPER_SCORING[recipe]) for run in runs]
    precision, recall, f, *others = columns[0]
    yield f"| | {' | '.join((precision, recall, f, 'Gain', *others))} |"
    yield "|---" * (5 + len(others)) + "|"
    for name, before, column in zip(names, [None, *columns], columns, strict=False):
        cells = list(column.values())
        cells.insert(3, f"{float(column[f]) - float(before[f]):+.1f}" if before else "")
        yield f"| {name} | {' | '.join(cells)} |"


def lines_of(build: Path, sets: Sequence[str]) -> Iterator[str]:
    for recipe, title, needs in (
        ("stroke", "Stroke paper, the ladder: ICDAR 2013, DetEval", ["icdar2013"]),
        ("cold", "COLD paper, the ladder: ICDAR 2013, DetEval of lines", ["icdar2013", "roc"]),
    ):
        yield f"### {title}\n"
        absent = [lacking(data) for data in needs if data not in sets]
        yield "\n".join(absent or ladder_of(recipe, build))
        yield ""
    for table in TABLES:
        yield f"### {table.title}\n"
        yield "\n".join(rows_of(table, build)) if table.data in sets else lacking(table.data)
        yield ""
    yield "### COLD paper, Figure 10: ROC curves\n"
    if "roc" in sets:
        yield "The paper finds k = 10 best, and gives no areas. The curves are in `roc.png`.\n"
        yield (build / "roc.md").read_text("utf-8").rstrip()
    else:
        yield lacking("roc")


def lacking(data: str) -> str:
    return f"Lacks data: {DATA_OF[data]}."


if __name__ == "__main__":
    lines = lines_of(Path(sys.argv[1]), sys.argv[2:])
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
