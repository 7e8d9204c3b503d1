"""The score and threshold, or the rule, that lost a labelled word.

Records do not keep what a stage dropped. So the stage to blame runs again, with its options eased
one after another, and the option that brings the word back is the reason.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import fields
from typing import Any, NamedTuple

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.core.records import Item, Record, Word, mean_score
from scenetext.core.stage import flag_of, unmet_conditions
from scenetext.formats.truth import Level, Region, Truth
from scenetext.outputs.losses import (
    Cause,
    find_losses,
    has_outlines,
    held_shares,
    letters_of,
    score_stages,
)
from scenetext.outputs.replay import as_searched, options_of, replayed, run_again
from scenetext.recipes import STAGES
from scenetext.scoring import Protocol
from scenetext.scoring.deteval import AREA_PRECISION, AREA_RECALL
from scenetext.scoring.overlaps import RegionOverlap, find_overlaps
from scenetext.scoring.protocols import MIN_IOU

EASED: dict[str, dict[str, Any]] = {
    "textmap": {"detail": 1.0},
    "sce": {"growth": 100.0},
    "cold": {"agreement": 0.0},
    "group-lines": {"max_overlap": 1.0},
    "read-words": {"mend": False},
}
"""Besides the options named `min_...` or `..._score`, which go to their lowest."""
RULES = {
    "textmap": "the network marks no word there",
    "swt": "too few of its letters have strokes of even width between facing edges",
    "sce": "its letters grew into specks, rules or other shapes",
    "cold": "its edges enclose too few letters",
    "group-lines": "its letters were not linked into a line",
    "cnn-verify": "it fails the paper's four rules",
    "read-words": "the reader took it for no text at all",
}
"""What is left when no option brings a word back."""
_COMES_BACK = 0.2
"""The share of a word that must return."""


class Reason(NamedTuple):
    stage: str
    cause: Cause
    detail: str


def reasons_for(
    truth: Truth, record: Record, picture: Picture, protocol: Protocol, level: Level
) -> dict[int, Reason]:
    """By position in the truth, for each missed region. One that is not gone has no `detail`."""
    picture, states = as_searched(record, picture), [replayed(record, picture, [])]
    entries = [entry for entry in record.stages if entry["name"] in STAGES]
    for entry in entries:
        states.append(_after(states[-1], picture, entry))
    if not entries or _outcome(states[-1]) != _outcome(record):
        raise InputError(f"{record.label}: its stages now give another result")
    scores = score_stages(truth, states[1:], protocol, level)
    losses = find_losses(truth, states[1:], scores, protocol)
    gone = [loss for loss in losses if loss.is_gone]
    details = {loss.region: "" for loss in losses}
    for turn in {loss.stage for loss in gone}:
        lost = {x.region: truth.regions[x.region] for x in gone if x.stage == turn}
        details |= _explain(lost, states[turn], states[turn + 1], picture)
    return {x.region: Reason(entries[x.stage]["name"], x.cause, details[x.region]) for x in losses}


def mismatches(
    regions: Sequence[Region], record: Record, protocol: Protocol, level: Level
) -> Iterator[str]:
    """How the outlines or texts on each region fall short of the protocol."""
    items = getattr(record, level)
    by_boxes = protocol in ("deteval", "icdar13")
    on_region: list[list[RegionOverlap]] = [[] for _ in regions]
    for pair in find_overlaps(regions, [item.polygon for item in items], upright=by_boxes):
        on_region[pair.truth].append(pair)
    for pairs in on_region:
        best = max(pairs, key=lambda pair: pair.iou, default=None)
        pieces = [pair for pair in pairs if pair is best or pair.area_precision >= AREA_PRECISION]
        split = f"split in {len(pieces)}; " if len(pieces) > 1 else ""
        covered = sum(pair.area_recall for pair in pieces)
        if best is None:
            yield f"no {level} there"
        elif protocol == "end-to-end":
            text = " ".join(filter(None, (items[pair.detection].text for pair in pieces)))
            yield f"{split}read as “{text}”" if text else f"{split}given no text"
        elif protocol == "iou" and best.iou <= MIN_IOU:
            yield f"{split}IoU {best.iou:.2f}, where over {MIN_IOU} is needed"
        elif by_boxes and covered < AREA_RECALL:
            yield f"{split}{covered:.2f} of it is covered, where {AREA_RECALL} is needed"
        elif by_boxes and best.area_precision < AREA_PRECISION:
            yield f"it fills {best.area_precision:.2f} of its box, where {AREA_PRECISION} is needed"
        else:
            yield f"{split}its outline is matched to another label, or lies on a don't-care one"


def _explain(
    lost: dict[int, Region], before: Record, after: Record, picture: Picture
) -> dict[int, str]:
    entry = after.stages[-1]
    stage, options = entry["name"], options_of(after, entry)
    held = dict(zip(lost, held_shares(list(lost.values()), after), strict=True))
    reasons: dict[int, str] = {}
    eased, stricter = {}, after
    for name, value in _easings(stage, options, before):
        waiting = {key: region for key, region in lost.items() if key not in reasons}
        if not waiting:
            break
        eased[name] = value
        again = _after(before, picture, {"name": stage, "options": vars(options) | eased})
        regions = list(waiting.values())
        returned = _returned(regions, stricter, again)
        for key, share, items in zip(waiting, held_shares(regions, again), returned, strict=True):
            if share >= held[key] + _COMES_BACK:
                shortfall = _shortfall(name, getattr(options, name), _measures(name, items, again))
                reasons[key] = shortfall or _comeback(eased, items)
        stricter = again
    return dict.fromkeys(lost, RULES.get(stage, "a rule that no option eases")) | reasons


def _easings(stage: str, options: Any, before: Record) -> list[tuple[str, Any]]:
    thresholds = {
        declared.name: declared.metadata["low"]
        for declared in fields(options)
        if declared.name.startswith("min_") or declared.name.endswith("_score")
    }
    idle = unmet_conditions(options, before)
    applying = [(name, low) for name, low in thresholds.items() if name not in idle]
    easings = [*applying, *EASED.get(stage, {}).items()]
    return [(name, value) for name, value in easings if value not in (None, getattr(options, name))]


def _returned(regions: list[Region], stricter: Record, eased: Record) -> list[list[Item]]:
    """For each region, the letters, or the best word, that easing an option has added."""
    if not has_outlines(eased, "words"):
        had = {component.box for component in stricter.components}
        return [[c for c in letters if c.box not in had] for letters in letters_of(regions, eased)]
    had = {word.box for word in stricter.words}
    added = [word for word in eased.words if word.box not in had]
    best: list[list[Item]] = [[] for _ in regions]
    overlaps = find_overlaps(regions, [word.polygon for word in added], upright=False)
    for pair in sorted(overlaps, key=lambda pair: pair.iou):
        best[pair.truth] = [added[pair.detection]]
    return best


def _measures(option: str, items: list[Item], record: Record) -> list[float]:
    """What the option is compared with, where the record shows it."""
    ids = {item.id for item in items}
    lines = [line for line in record.lines if ids.intersection(line.words)]
    if option in ("min_evidence", "min_components"):
        words = [word for word in record.words if any(word.id in line.words for line in lines)]
        members = {member for word in words for member in word.components}
        letters = [component for component in record.components if component.id in members]
        return [sum(c.score or 0 for c in letters) if option == "min_evidence" else len(letters)]
    if option == "min_text_score":
        return [i.text_score for i in items if isinstance(i, Word) and i.text_score is not None]
    scored = lines if option == "min_mean_score" else items if option.endswith("_score") else []
    return [item.score for item in scored if item.score is not None]


def _shortfall(option: str, threshold: float, values: list[float]) -> str | None:
    under = sorted(value for value in values if value <= threshold)
    if not under:
        return None
    spread = f"{len(under)} parts scored {under[0]:.3g} to" if len(under) > 1 else "scored"
    return f"{spread} {under[-1]:.3g}, under {flag_of(option)} {threshold}"


def _comeback(eased: dict[str, Any], items: list[Item]) -> str:
    flags = " ".join(
        flag_of(f"no_{name}") if value is False else f"{flag_of(name)} {value:g}"
        for name, value in eased.items()
    )
    score = mean_score(items)
    return f"it comes back with {flags}" + ("" if score is None else f", and scores {score}")


def _after(before: Record, picture: Picture, entry: dict[str, Any]) -> Record:
    record = deepcopy(before)
    run_again(record, picture, entry)
    return record


def _outcome(record: Record) -> list[tuple[int, ...]]:
    return [item.box for item in record.words or record.components]
