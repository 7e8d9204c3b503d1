"""Precision against recall, as an SVG picture."""

import math
from collections.abc import Iterator, Mapping
from html import escape

from scenetext.core.text import terminal_safe
from scenetext.scoring.counts import Counts
from scenetext.scoring.sweep import Sweep

_SIDE, _MARGIN = 480, 60
_COLORS = ("#0072b2", "#d55e00")
_TICK_STEPS = (0.01, 0.02, 0.05, 0.1)


def precision_recall_svg(sweeps: Mapping[str, Sweep], title: str) -> Iterator[str]:
    """A curve for each named run, with a ring at its best threshold. The picture, in pieces."""
    bests = [sweep.best.counts for sweep in sweeps.values()]
    # Both axes end at 1, and reach about twice as far from it as the best points lie.
    reach = 2.5 * max(1 - min(best.precision, best.recall) for best in bests)
    step = next((step for step in _TICK_STEPS if 10 * step >= reach), _TICK_STEPS[-1])
    steps = min(max(math.ceil(reach / step), 5), 10)

    def place(counts: Counts) -> tuple[str, str]:
        across, down = ((1 - rate) / (step * steps) for rate in (counts.recall, counts.precision))
        return f"{_SIDE * (1 - across):.1f}", f"{_SIDE * down:.1f}"

    width, height = _SIDE + 2 * _MARGIN, _SIDE + 2 * _MARGIN + 20 * len(sweeps)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">'
        '<rect width="100%" height="100%" fill="white"/>'
        f'<g transform="translate({_MARGIN + 10} {_MARGIN - 15})">'
        f'<text x="{_SIDE / 2}" y="-18" font-size="15">{escape(title)}</text>'
    )
    yield from _axes(step, steps)
    for row, ((name, sweep), color) in enumerate(zip(sweeps.items(), _COLORS, strict=False)):
        points = (place(point.counts) for point in sweep.points if point.counts.detections)
        best = sweep.best
        x, y = place(best.counts)
        yield (
            f'<svg width="{_SIDE}" height="{_SIDE}"><polyline fill="none" stroke="{color}" '
            f'stroke-width="2" points="{" ".join(map(",".join, points))}"/></svg>'
            f'<circle cx="{x}" cy="{y}" r="5" fill="white" stroke="{color}" stroke-width="2"/>'
            f'<text y="{_SIDE + 68 + 20 * row}" text-anchor="start" fill="{color}">'
            f"F {best.counts.f:.3f} at {best.label}: {escape(terminal_safe(name))}</text>"
        )
    yield "</g></svg>\n"


def _axes(step: float, steps: int) -> Iterator[str]:
    for tick in range(steps + 1):
        offset, label = round(_SIDE * tick / steps), f"{1 - tick * step:.2f}"
        yield (
            f'<path d="M0 {offset}H{_SIDE}M{offset} 0V{_SIDE}" stroke="#ddd"/>'
            f'<text x="-22" y="{offset + 4}">{label}</text>'
            f'<text x="{_SIDE - offset}" y="{_SIDE + 20}">{label}</text>'
        )
    yield f'<text x="{_SIDE / 2}" y="{_SIDE + 42}">recall</text>'
    yield f'<text transform="translate(-50 {_SIDE / 2}) rotate(-90)">precision</text>'
