"""What a word or line says, by a vote of the frames in which it was read."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher

_QUORUM = 0.3
"""The share of frames that a character needs. A sign is missed more often than it is made up."""
_MOST_READINGS = 30


def consensus(readings: Counter[str]) -> str | None:
    """Each reading is aligned with the commonest, and each place goes to a vote, as in ROVER."""
    ranked = readings.most_common(_MOST_READINGS)
    if not ranked:
        return None
    pivot, total = ranked[0][0], sum(count for _, count in ranked)
    # Odd places are the pivot's characters, and even ones the gaps around them.
    places: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for text, count in ranked:
        for _, start, end, first, last in SequenceMatcher(None, pivot, text, False).get_opcodes():
            theirs = text[first:last]
            for index, character in zip(range(start, end), theirs, strict=False):
                places[2 * index + 1][character] += count
            if left_over := theirs[end - start :]:
                places[2 * end][left_over] += count
    winners = (
        votes.most_common(1)[0][0]
        for _, votes in sorted(places.items())
        if votes.total() >= _QUORUM * total
    )
    return " ".join("".join(winners).split()) or pivot
