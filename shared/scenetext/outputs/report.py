"""A review as one HTML page, with no script and no link to any other file."""

import base64
import logging
import math
from collections.abc import Iterable, Iterator
from html import escape
from importlib import resources
from pathlib import Path

import cv2
import numpy as np

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.core.records import Item, Record
from scenetext.core.text import terminal_safe
from scenetext.formats.truth import Level
from scenetext.io.sources import picture_of
from scenetext.outputs.loss_reasons import Reason, mismatches, reasons_for
from scenetext.outputs.review import KINDS, Case, Change, Review, StageTotal, change
from scenetext.outputs.shapes import polygon_of
from scenetext.scoring import Protocol

log = logging.getLogger(__name__)
_THUMBNAIL_PIXELS = 400_000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_KEY = (
    ("components", "component"),
    ("words", "word"),
    ("lines", "line"),
    ("dropped", "dropped here"),
    ("false", "false"),
    ("found", "labelled and found"),
    ("lost", "labelled and lost"),
    ("ignored", "don't care"),
)


def page(review: Review, root: Path, protocol: Protocol, level: Level, limit: int) -> Iterator[str]:
    """The page in pieces. The first `limit` images are pictured, and the others only listed."""
    style = (resources.files("scenetext.outputs") / "report.css").read_text()
    yield (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>scenetext report</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><style>{style}</style>'
        "<h1>scenetext report</h1>"
    )
    labelled = sum(case.truth is not None for case in review.cases)
    failed = sum(bool(case.error) for case in review.cases)
    yield f"<p>Images: {len(review.cases)}. With errors: {failed}. With truth: {labelled}."
    if labelled:
        yield f" Scores are of {level}, under the <b>{protocol}</b> protocol."
    if review.unanswered:
        yield (
            f"<details><summary>Labelled images that are not in this run, nor in its scores: "
            f"{len(review.unanswered)}</summary>{_shown(', '.join(review.unanswered))}</details>"
        )
    yield from _stage_table(review.totals, bool(labelled))
    order = "most mistakes" if labelled else "most doubtful words"
    yield f"<h2>Images, {order} first</h2><p>"
    yield "".join(f'<span class="key {name}">{meaning}</span>' for name, meaning in _KEY)
    yield "<p>Click a picture to enlarge it."
    if len(review.cases) > limit:
        yield f" Only the first {limit} images are shown in full: see <code>--limit</code>."
    names = [total.name for total in review.totals]
    for number, case in enumerate(review.cases):
        yield f"<section><h3>{_shown(case.stages[-1].label)}</h3>{_verdict(case)}"
        reasons = {}
        try:
            if case.error:
                raise InputError(case.error)
            if number < limit:
                picture = picture_of(case.stages[0], root)
                yield from _pictures(case, picture, number, names, level)
                reasons = _reasons(case, picture, protocol, level)
        except InputError as error:
            log.error("%s", error)
            yield f'<p class="error">{_shown(error)}'
        yield from _mistakes(case, names, reasons, protocol, level)
        yield from _text_read(case.stages[-1])
        yield "</section>\n"


def _row(cells: Iterable[object], tag: str = "td") -> str:
    return "<tr>" + "".join(f"<{tag}>{_shown(cell)}" for cell in cells)


def _stage_table(totals: list[StageTotal], scored: bool) -> Iterator[str]:
    kinds = [kind for kind in KINDS if any(total.items[kind, "added"] for total in totals)]
    causes = sorted({cause for total in totals for cause in total.lost})
    groups: list[tuple[str, tuple[str, ...]]]
    groups = [(kind.capitalize(), Change._fields) for kind in kinds]
    groups += [("Score, %", ("precision", "recall", "F"))] * scored
    groups += [("Labels lost here", tuple(causes))] * bool(causes)
    yield '<h2>What each stage kept and dropped</h2><div class="wide"><table id="stages"><tr><th>'
    yield "".join(f'<th colspan="{len(columns)}">{title}' for title, columns in groups)
    yield _row(["Stage", *(column for _, columns in groups for column in columns)], "th")
    for total in totals:
        counts = total.counts
        scores = [f"{100 * value:.1f}" for value in (counts.precision, counts.recall, counts.f)]
        yield _row(
            [
                total.name,
                *(total.items[kind, what] for kind in kinds for what in Change._fields),
                *(scores if counts.images else ["–"] * 3 * scored),
                *(total.lost[cause] for cause in causes),
            ]
        )
    yield "</table></div>"


def _verdict(case: Case) -> str:
    if case.error:
        return ""
    verdict = f"<p>Words: {len(case.stages[-1].words)}."
    return verdict + (
        f" Missed: {len(case.losses)}. False: {len(case.false)}." if case.truth else ""
    )


def _pictures(
    case: Case, picture: Picture, number: int, names: list[str], level: Level
) -> Iterator[str]:
    """The image is held once, and each stage draws over it."""
    width, height = picture.width, picture.height
    picture.bounds = (0, 0, width, height)
    scale = min(1.0, math.sqrt(_THUMBNAIL_PIXELS / (width * height)), 16000 / max(width, height))
    pixels = cv2.cvtColor(picture.view(scale).pixels, cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    yield (
        f'<svg class="store"><image id="image{number}" width="{width}" height="{height}" '
        f'href="data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"/></svg><div>'
    )
    start = f'<figure tabindex="0"><svg viewBox="0 0 {width} {height}"><use href="#image{number}"/>'
    regions = case.truth.regions if case.truth else []
    for index, record in enumerate(case.stages):
        before = case.stages[index - 1] if index else None
        dropped = [item for kind in KINDS for item in change(before, record, kind).dropped]
        yield start + _items("dropped", dropped)
        yield "".join(
            _items(kind, getattr(record, kind)) for kind in ("components", "lines", "words")
        )
        yield _path("lost", (regions[x.region].polygon for x in case.losses if x.stage == index))
        counts = ", ".join(f"{kind} {n}" for kind in KINDS if (n := len(getattr(record, kind))))
        yield f"</svg><figcaption><b>{_shown(names[index])}</b> {counts or 'nothing'}"
        yield "</figcaption></figure>"
    if case.truth:
        lost = {loss.region for loss in case.losses}
        yield start + _items("false", [getattr(case.stages[-1], level)[i] for i in case.false])
        for index, region in enumerate(regions):
            kind = "ignored" if region.ignore else "lost" if index in lost else "found"
            yield _path(kind, [region.polygon], region.text)
        yield "</svg><figcaption><b>against the truth</b></figcaption></figure>"
    yield "</div>"


def _items(name: str, items: Iterable[Item]) -> str:
    return _path(name, map(polygon_of, items))


def _path(name: str, polygons: Iterable[np.ndarray], title: str | None = None) -> str:
    data = "".join("M" + " ".join(f"{v:.0f}" for v in p.ravel().tolist()) + "z" for p in polygons)
    tip = f"<title>{_shown(title)}</title>" if title else ""
    return f'<path class="{name}" d="{data}">{tip}</path>' if data else ""


def _reasons(case: Case, picture: Picture, protocol: Protocol, level: Level) -> dict[int, Reason]:
    if case.truth is None or not case.losses:
        return {}
    try:
        return reasons_for(case.truth, case.stages[-1], picture, protocol, level)
    except InputError as error:
        log.warning("%s, so the report gives no scores or rules for it", error)
        return {}


def _mistakes(
    case: Case, names: list[str], reasons: dict[int, Reason], protocol: Protocol, level: Level
) -> Iterator[str]:
    last = case.stages[-1]
    if case.truth and case.losses:
        regions = [case.truth.regions[loss.region] for loss in case.losses]
        shortfalls = mismatches(regions, last, protocol, level)
        yield "<table>" + _row(["Missed", "Box", "Lost at", "Why", "Score or rule"], "th")
        for loss, region, shortfall in zip(case.losses, regions, shortfalls, strict=True):
            stage, cause, detail = reasons.get(loss.region, (names[loss.stage], loss.cause, ""))
            detail = detail or ("" if loss.is_gone else shortfall)
            yield _row([region.text, _sides(region.box), stage, cause, detail])
        yield "</table>"
    if case.false:
        yield "<details><summary>False</summary><table>" + _row(["Text", "Box", "Score"], "th")
        for item in (getattr(last, level)[index] for index in case.false):
            yield _row([item.text, _sides(item.box), item.score])
        yield "</table></details>"


def _text_read(record: Record) -> Iterator[str]:
    if texts := [item.text for item in record.lines or record.words if item.text]:
        yield "<details><summary>Text</summary>"
        yield "".join(f'<p dir="auto">{_shown(text)}' for text in texts) + "</details>"


def _sides(box: Iterable[float]) -> str:
    return " ".join(f"{side:.0f}" for side in box)


def _shown(value: object) -> str:
    return "–" if value is None else escape(terminal_safe(str(value)))
