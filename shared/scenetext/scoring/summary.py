"""An evaluation as JSON for programs, and as a table for people."""

from dataclasses import asdict
from typing import Any

from scenetext.scoring.counts import Counts
from scenetext.scoring.evaluation import Evaluation

_RATES = ("precision", "recall", "f")
_COUNTS = ("truth", "detections", "missed", "false")


def as_json(evaluation: Evaluation, *, per_image: bool) -> dict[str, Any]:
    total = evaluation.total
    summary = {
        "protocol": evaluation.protocol,
        "level": evaluation.level,
        **_figures(total),
        "images": total.images,
        "false_per_image": total.false_per_image,
        "without_result": evaluation.without_result,
        "without_truth": evaluation.without_truth,
    }
    if per_image:
        images = evaluation.per_image.items()
        summary["per_image"] = [{"image": key, **_figures(counts)} for key, counts in images]
    return summary


def as_table(evaluation: Evaluation, *, per_image: bool) -> str:
    total = evaluation.total
    named = [*evaluation.per_image.items()] if per_image else []
    rows = [["image", *_RATES, *_COUNTS]]
    for name, counts in [*named, (f"all {total.images}", total)]:
        rates = [f"{getattr(counts, rate):.4f}" for rate in _RATES]
        rows.append([name, *rates, *(str(getattr(counts, count)) for count in _COUNTS)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    ]
    heading = f"protocol {evaluation.protocol}, scoring {evaluation.level}"
    return "\n".join([heading, *lines, f"false per image: {total.false_per_image:.3f}"])


def _figures(counts: Counts) -> dict[str, float]:
    figures = {rate: getattr(counts, rate) for rate in _RATES} | asdict(counts)
    del figures["images"]
    return figures
