"""An evaluation as JSON for programs, and as tables for people."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from scenetext.core.text import terminal_safe
from scenetext.scoring.comparison import Comparison, compare
from scenetext.scoring.counts import Counts
from scenetext.scoring.evaluation import Evaluation
from scenetext.scoring.sweep import Sweep, SweepPoint

_RATES = ("precision", "recall", "f")
_COUNTS = ("truth", "detections", "missed", "false")


def as_json(
    evaluation: Evaluation, baseline: Evaluation | None = None, *, per_image: bool
) -> dict[str, Any]:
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
    if evaluation.sweep:
        summary["best"] = _point(evaluation.sweep.best)
        summary["sweep"] = [_point(point) for point in evaluation.sweep.points]
    if baseline:
        changes, summary["f_gain"], summary["f_gain_interval"] = compare(evaluation, baseline)
        summary["changes"] = [
            {"image": c.image, "gain": c.gain, "baseline": _figures(c.baseline)}
            | _figures(c.counts)
            for c in changes
            if c.counts != c.baseline
        ]
        summary["baseline"] = as_json(baseline, per_image=per_image)
    return summary


def as_table(evaluation: Evaluation, baseline: Evaluation | None = None, *, per_image: bool) -> str:
    total = evaluation.total
    named = [*evaluation.per_image.items()] if per_image else []
    named.append((f"all {total.images}", total))
    if baseline:
        named.append(("baseline", baseline.total))
    lines = [
        f"protocol {evaluation.protocol}, scoring {evaluation.level}",
        *_counts_table("image", named),
        f"false per image: {total.false_per_image:.3f}",
    ]
    if evaluation.sweep:
        lines += ["", *_sweep_table(evaluation.sweep), _best_line(evaluation.sweep)]
    if baseline and baseline.sweep:
        lines.append(f"the baseline's {_best_line(baseline.sweep)}")
    if baseline:
        lines += ["", *_comparison_table(compare(evaluation, baseline))]
    return "\n".join(lines)


def _sweep_table(sweep: Sweep) -> Iterator[str]:
    """Steps of 0.05, the first and the best. The JSON has them all."""
    points, best = sweep.points, sweep.best
    shown = [p for p in points if round(1000 * p.threshold) % 50 == 0 or p in (points[0], best)]
    return _counts_table("threshold", [(p.label, p.counts) for p in shown])


def _best_line(sweep: Sweep) -> str:
    counts = sweep.best.counts
    line = f"best threshold: {sweep.best.label}, with f {counts.f:.4f}"
    if sweep.points[0].threshold > 0 and counts == sweep.points[0].counts:
        line += "; the run holds no lower scores, so detect with a lower threshold to see those"
    return line


def _comparison_table(comparison: Comparison) -> Iterator[str]:
    changes, f_gain, (low, high) = comparison
    rows = [
        [
            change.image,
            f"{change.gain:+.1f}",
            f"{change.baseline.f:.4f} -> {change.counts.f:.4f}",
            f"{change.baseline.missed} -> {change.counts.missed}",
            f"{change.baseline.false} -> {change.counts.false}",
        ]
        for change in changes
        if change.counts != change.baseline
    ]
    if rows:
        yield from _aligned([["image", "gain", "f", "missed", "false"], *rows])
    better, worse = sum(c.gain > 0 for c in changes), sum(c.gain < 0 for c in changes)
    yield f"images better: {better}, worse: {worse}, as good: {len(changes) - better - worse}"
    yield f"f against the baseline: {f_gain:+.4f} (95% interval {low:+.4f} to {high:+.4f})"


def _counts_table(heading: str, named: list[tuple[str, Counts]]) -> Iterator[str]:
    rows = [[heading, *_RATES, *_COUNTS]]
    for name, counts in named:
        rates = [f"{getattr(counts, rate):.4f}" for rate in _RATES]
        rows.append([name, *rates, *(str(getattr(counts, count)) for count in _COUNTS)])
    return _aligned(rows)


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    rows = [list(map(terminal_safe, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _point(point: SweepPoint) -> dict[str, float]:
    return {"threshold": point.threshold, **_figures(point.counts)}


def _figures(counts: Counts) -> dict[str, float]:
    figures = {rate: getattr(counts, rate) for rate in _RATES} | asdict(counts)
    del figures["images"]
    return figures
