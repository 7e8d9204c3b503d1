"""A run's stage files, lined up image by image and set against the truth."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Item, Record
from scenetext.formats.truth import Level, Truth
from scenetext.formats.truth_set import TruthSet
from scenetext.io.filetypes import kind_of
from scenetext.io.jsonl import read_records
from scenetext.outputs.losses import Loss, find_losses, score_stages
from scenetext.scoring import Counts, Protocol, Score

KINDS = ("components", "words", "lines")
Run = tuple[str, list[Record]]
"""A stage file's name and records."""


class Change(NamedTuple):
    """What a stage did to one kind of item. Those it merged or split are `replaced`."""

    kept: list[Item]
    added: list[Item]
    replaced: list[Item]
    dropped: list[Item]


def change(before: Record | None, after: Record, kind: str) -> Change:
    old: list[Item] = getattr(before, kind) if before else []
    new: list[Item] = getattr(after, kind)
    old_ids, new_ids = {item.id for item in old}, {item.id for item in new}
    parents = {parent for item in new for parent in item.parents}
    gone = [item for item in old if item.id not in new_ids]
    return Change(
        kept=[item for item in new if item.id in old_ids],
        added=[item for item in new if item.id not in old_ids],
        replaced=[item for item in gone if item.id in parents],
        dropped=[item for item in gone if item.id not in parents],
    )


@dataclass
class Case:
    """One image's record after each stage."""

    stages: list[Record]
    truth: Truth | None = None
    scores: list[Score | None] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)

    @property
    def error(self) -> str | None:
        return next((record.error for record in self.stages if record.error), None)

    @property
    def false(self) -> list[int]:
        return self.scores[-1].false if self.scores and self.scores[-1] else []

    @property
    def trouble(self) -> tuple[bool, int, float]:
        """Greater is worse: an error, then mistakes against the truth, then doubt in its words."""
        doubt = sum(1 - word.score for word in self.stages[-1].words if word.score is not None)
        return bool(self.error), len(self.losses) + len(self.false), doubt


@dataclass
class StageTotal:
    name: str
    items: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By kind and by field of `Change`."""
    counts: Counts = field(default_factory=Counts)
    lost: Counter[str] = field(default_factory=Counter)


class Review(NamedTuple):
    cases: list[Case]
    """The worst first."""
    totals: list[StageTotal]
    unanswered: list[str]
    """Images in the truth that the run lacks."""


def stage_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the record files in the folders named."""
    files = []
    for path in paths:
        inside = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
        if not inside or kind_of(inside[0], unknown="records") != "records":
            raise UsageError(f"{path}: holds no records; make them with `detect --keep DIR`")
        files += inside
    return files


def read_run(path: Path, root: Path) -> Run:
    records = []
    for record in read_records([path], root):
        record.arrays.clear()
        records.append(record)
    return str(path), records


def review(
    files: Sequence[Run],
    truth: TruthSet | None,
    protocol: Protocol,
    level: Level,
) -> Review:
    """`files` may come in any order: a record lists the stages it has passed."""
    runs = sorted(files, key=lambda run: len(_history(run[1])))
    totals = [StageTotal(name) for name in _stage_names(runs)]
    cases = _line_up(runs)
    for case in cases:
        last = case.stages[-1]
        for total, before, after in zip(totals, [None, *case.stages], case.stages, strict=False):
            for kind in KINDS:
                for what, items in change(before, after, kind)._asdict().items():
                    total.items[kind, what] += len(items)
        case.truth = truth.get(last.image, last.frame, last.page) if truth else None
        if case.truth is not None:
            case.scores = score_stages(case.truth, case.stages, protocol, level)
            if not case.error:
                case.losses = find_losses(case.truth, case.stages, case.scores, protocol)
            for total, score in zip(totals, case.scores, strict=True):
                total.counts += score.counts if score else Counts()
            for loss in case.losses:
                totals[loss.stage].lost[loss.cause] += 1
    answered = {id(case.truth) for case in cases}
    entries = truth.entries.items() if truth else ()
    unanswered = [key for key, entry in entries if id(entry.truth) not in answered]
    return Review(sorted(cases, key=lambda case: case.trouble, reverse=True), totals, unanswered)


def _history(records: list[Record]) -> list[str]:
    return next(([stage["name"] for stage in r.stages] for r in records if not r.error), [])


def _stage_names(runs: list[Run]) -> list[str]:
    """For each file, the stages that ran since the file before."""
    names: list[str] = []
    done: list[str] = []
    for file, records in runs:
        history = _history(records)
        if history and (history[: len(done)] != done or history == done):
            raise InputError(f"{file}: does not follow {runs[len(names) - 1][0]}; give one run")
        names.append(" | ".join(history[len(done) :]) or file)
        done = history
    return names


def _line_up(runs: list[Run]) -> list[Case]:
    """An image that a file lacks is taken to have an error there."""
    found: dict[tuple[str, int | None, int | None], dict[int, Record]] = {}
    for index, (file, records) in enumerate(runs):
        for record in records:
            stages = found.setdefault((record.image, record.frame, record.page), {})
            if stages.setdefault(index, record) is not record and not record.error:
                raise InputError(f"{file}: holds {record.image} twice; give one run")
    return [
        Case(
            [
                stages.get(index)
                or Record(recipe="", image=image, frame=frame, page=page, error=f"not in {file}")
                for index, (file, _) in enumerate(runs)
            ]
        )
        for (image, frame, page), stages in found.items()
    ]
