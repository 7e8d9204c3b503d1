"""Scores a whole run: pairs results with truth, and accounts for whatever does not pair."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.core.text import letters_and_digits
from scenetext.formats.files import image_key, pairing_stem
from scenetext.formats.reading import ambiguous_stem
from scenetext.formats.truth import Entry, Level, Truth
from scenetext.formats.truth_set import TruthSet
from scenetext.scoring.counts import Counts, Protocol, Score
from scenetext.scoring.records import score_labels, score_record, scored_kind
from scenetext.scoring.sweep import Sweep

_NEEDS = {
    "chars": "STEM_GT.txt character rows",
    "pixels": "STEM_GT.txt character rows and their masks",
    "end-to-end": "texts",
}


@dataclass
class Evaluation:
    """The outcome. Images go by `image_key`."""

    protocol: Protocol
    level: str
    """What was scored: `words`, `lines` or `components`."""
    per_image: dict[str, Counts] = field(default_factory=dict)
    without_result: list[str] = field(default_factory=list)
    """In the truth only. They count as missed."""
    without_truth: list[str] = field(default_factory=list)
    """In the results only. They are not scored."""
    sweep: Sweep | None = None

    @property
    def total(self) -> Counts:
        return sum(self.per_image.values(), Counts())


def evaluate(
    results: Iterable[Record | Entry],
    truths: TruthSet,
    protocol: Protocol = "deteval",
    level: Level | None = None,
    only: set[str] | None = None,
    *,
    sweep: bool = False,
) -> Evaluation:
    """Score `results` as they come, keeping counts alone. `only` holds the stems to score."""
    level = level or truths.level
    evaluation = Evaluation(
        protocol, scored_kind(protocol, level), sweep=Sweep() if sweep else None
    )
    wanted = _wanted(truths, protocol, only)
    seen: dict[str, str] = {}
    for result in results:
        name = result.name if isinstance(result, Entry) else result.image
        origin = result.origin if isinstance(result, Entry) else result.label
        if only is not None and pairing_stem(name) not in only:
            continue
        key = image_key(name, result.frame, result.page)
        truth = truths.get(name, result.frame, result.page)
        if truth is None or not _suits(truth, protocol):
            evaluation.without_truth.append(key)
            continue
        if key in seen:
            raise ambiguous_stem(key, seen[key], origin)
        seen[key] = origin
        evaluation.per_image[key] = _score(truth, result, evaluation, level).counts
    for key, truth in wanted.items():
        if key not in seen:
            evaluation.without_result.append(key)
            evaluation.per_image[key] = score_labels(truth, Truth(), protocol, key).counts
            if evaluation.sweep:
                evaluation.sweep.add_everywhere(evaluation.per_image[key])
    if evaluation.sweep and evaluation.sweep.lowest_score is None and evaluation.total.detections:
        raise UsageError(f"the results' {evaluation.level} have no scores to sweep")
    # Sorted, so that sums of fractions do not depend on the order of the results.
    evaluation.per_image = dict(sorted(evaluation.per_image.items()))
    return evaluation


def _wanted(truths: TruthSet, protocol: Protocol, only: set[str] | None) -> dict[str, Truth]:
    listed = {
        key: entry.truth
        for key, entry in truths.entries.items()
        if only is None or pairing_stem(entry.name) in only
    }
    if not listed:
        raise InputError("none of the listed images is in the truth")
    suited = {key: truth for key, truth in listed.items() if _suits(truth, protocol)}
    if len(suited) < len(listed) and not any(map(_has_words, suited.values())):
        needs = _NEEDS[protocol]
        raise InputError(f"the protocol {protocol} needs truth with {needs}, and this has none")
    return suited


def _suits(truth: Truth, protocol: Protocol) -> bool:
    """Whether the truth has what the protocol scores. A picture without text suits them all."""
    if protocol == "end-to-end":
        return not _has_words(truth) or any(letters_and_digits(r.text or "") for r in truth.regions)
    if protocol == "chars":
        return bool(truth.characters) or not truth.regions
    return protocol != "pixels" or truth.mask_file is not None or not truth.regions


def _has_words(truth: Truth) -> bool:
    return not all(region.ignore for region in truth.regions)


def _score(truth: Truth, result: Record | Entry, evaluation: Evaluation, level: Level) -> Score:
    if isinstance(result, Entry):
        if evaluation.sweep:
            raise UsageError(f"{result.origin}: a sweep needs records, whose items have scores")
        return score_labels(truth, result.truth, evaluation.protocol, result.origin)
    result.require(evaluation.level)
    is_unread = result.words and result.stages and not result.has_been_read()
    if evaluation.protocol == "end-to-end" and is_unread:
        raise UsageError(f"{result.label}: has no texts yet; run `read-words` or `detect --read`")
    if evaluation.sweep:
        evaluation.sweep.add(truth, result, evaluation.protocol, level)
    return score_record(truth, result, evaluation.protocol, level)
