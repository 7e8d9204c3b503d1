"""Whether words were found and read, in a way that is fair to word and line detectors alike."""

from collections import Counter
from collections.abc import Sequence

from numpy.typing import ArrayLike

from scenetext.core.text import letters_and_digits
from scenetext.formats.truth import Region
from scenetext.scoring.counts import Counts, Score
from scenetext.scoring.overlaps import covered_shares, find_overlaps

DONT_CARE_SHARE = 0.3


def score_end_to_end(
    truth: Sequence[Region], detections: Sequence[ArrayLike], texts: Sequence[str | None]
) -> Score:
    """Counts are of words. `missed` and `false` name whatever holds a missed or a false one.

    A region without a text is don't care, since no reading of it can be called right or wrong.
    """
    unread = [_words(None if region.ignore else region.text) for region in truth]
    unused = [_words(text) for text in texts]
    read = 0
    # The best fit goes first, or a word that grazes its like in the next cell would take its place.
    for pair in sorted(find_overlaps(truth, detections, upright=False), key=lambda p: -p.iou):
        common = unread[pair.truth] & unused[pair.detection]
        unread[pair.truth] -= common
        unused[pair.detection] -= common
        read += common.total()
    missed = [index for index, words in enumerate(unread) if words]
    spare = [index for index, words in enumerate(unused) if words]
    dont_care = [region.polygon for region in truth if region.ignore or region.text is None]
    shares = covered_shares([detections[index] for index in spare], dont_care)
    false = [index for index, share in zip(spare, shares, strict=True) if share <= DONT_CARE_SHARE]
    missed_words = sum(unread[index].total() for index in missed)
    false_words = sum(unused[index].total() for index in false)
    return Score(Counts.of_matches(read, missed_words, read, false_words), missed, false)


def _words(text: str | None) -> Counter[str]:
    return Counter(filter(None, map(letters_and_digits, (text or "").split())))
