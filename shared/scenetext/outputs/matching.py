"""Patterns, and the words that one may match once misreadings are allowed for."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, pairwise, takewhile
from typing import NamedTuple

import regex

from scenetext.core.errors import UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Outlined
from scenetext.outputs.gaps import WIDEST_SPLIT, gap_between, shows_space

LEAST_EVIDENCE = {"": 3, "{s<=1}": 3, "{e<=1}": 4, "{e<=2}": 8}
"""For each misreading (of case or spaces alone; one wrong character; one edit; two), how many other
characters the pattern must insist on. So `Smith` matches "Smlth", but `\\S+@\\S+` does not match
every word for want of one `@`."""
EVIDENCE_INSIDE_WORD = 8
"""The same, for a near match that is only part of a run of letters: `Anna` is not in "channel"."""
UNSURE = 0.5
"""A word whose reading scores less could be anything."""
_WRAP_WORDS = 6
"""A match that wraps is sought among so many words on each side of the break."""
_LENGTH_PER_CHARACTER = 8
_NEUTRAL = "qz"
"""Letters that patterns for any letter or any character match, and others seldom do."""
_ENDS_UNFINISHED = regex.compile(r"\w[_/=+\-]$|@$|://$")
_STARTS_MIDWAY = regex.compile(r"@|[_/=.:\-][\w/]|\.$")
_REST_OF_LINE = regex.compile(r"(?<!\\)\.[*+]")
_LOOK_ALIKES = str.maketrans("©®‐‑–—−‘’", "@@-----''")
_LOST_AT = regex.compile(r"(?<![\w./@+\-])(?!www\.)([\w.+\-]{2,})[a0oQG]([\w\-]{2,}\.[a-z]{2,})")
"""An address whose `@` was read as a letter. Addresses are what is most often hidden, and patterns
for them hang on that one character."""

Span = tuple[int, int]


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> regex.Pattern[str]:
    """A regular expression as Python writes them."""
    try:
        flags = regex.IGNORECASE if ignore_case else 0
        return regex.compile(unicodedata.normalize("NFC", pattern), flags)
    except regex.error as error:
        raise UsageError(f"{pattern}: not a regular expression: {error}") from error


class _Spelling(NamedTuple):
    """A line's words as one string."""

    text: str
    spans: list[Span]

    @classmethod
    def of(cls, texts: Sequence[str], gaps: Sequence[str]) -> "_Spelling":
        pieces = [text + gap for text, gap in zip(texts, [*gaps, ""], strict=True)]
        starts = accumulate(map(len, pieces), initial=0)
        spans = [(start, start + len(text)) for start, text in zip(starts, texts, strict=False)]
        return cls("".join(pieces), spans)

    def cuts_a_word(self, *places: int) -> bool:
        inner = [at for at in places for start, end in self.spans if start < at < end]
        return any(self.text[at - 1 : at + 1].isalnum() for at in inner)

    def words_in(self, start: int, end: int) -> set[int]:
        return {index for index, span in enumerate(self.spans) if span[0] < end and start < span[1]}


class _Pattern:
    def __init__(self, source: str) -> None:
        self._exact = compile_pattern(source)
        self._loose = {
            e: compile_pattern(f"(?:{source}){e}", ignore_case=True) for e in LEAST_EVIDENCE
        }
        self.may_wrap = not _REST_OF_LINE.search(source)

    def places(self, line: Sequence[Outlined], joins: Sequence[bool]) -> set[int]:
        """Those of the words that match. `joins` says which neighbours may be one word."""
        texts = [unicodedata.normalize("NFC", word.text or "") for word in line]
        spaced = _Spelling.of(texts, [" "] * (len(line) - 1))
        mended = _Spelling.of(texts, ["" if is_joined else " " for is_joined in joins])
        closed = _Spelling.of([text.replace(" ", "") for text in texts], [""] * (len(line) - 1))
        restored = _LOST_AT.sub(r"\1@\2", mended.text.translate(_LOOK_ALIKES))
        found = {
            index
            for spelling in (spaced, mended, mended._replace(text=restored))
            for match in self._exact.finditer(spelling.text)
            for index in spelling.words_in(*match.span())
        }
        for edits, pattern in self._loose.items():
            for spelling in (mended, spaced) if edits else (mended, spaced, closed):
                # A word that a better match explains gives no reason to cover its neighbours.
                for words in _near_matches(pattern, spelling, LEAST_EVIDENCE[edits], found):
                    found |= words
        return _whole_tokens(found, joins)


class Matcher:
    """Finds the words that match any of some patterns, or might if read better."""

    def __init__(self, patterns: Sequence[str]) -> None:
        if "" in patterns:  # As from a shell variable that was never set.
            raise UsageError("--match is empty, and would cover nothing")
        self._patterns = [_Pattern(pattern) for pattern in patterns]

    def words(
        self, lines: Sequence[Sequence[Outlined]], picture: Picture, *, unsure: bool = False
    ) -> list[Outlined]:
        """Of lines in reading order. With `unsure`, also the words that could be anything."""
        joins = [[_may_be_one(*pair, picture) for pair in pairwise(line)] for line in lines]
        found: list[set[int]] = [set() for _ in lines]
        for pattern in self._patterns:
            for line, own, places in zip(lines, joins, found, strict=True):
                places |= pattern.places(line, own)
            for at, (line, below) in enumerate(pairwise(lines) if pattern.may_wrap else ()):
                tail, head = line[-_WRAP_WORDS:], below[:_WRAP_WORDS]
                between = [
                    *joins[at][len(line) - len(tail) :],
                    _part_at_mark(line[-1], below[0]),
                    *joins[at + 1][: len(head) - 1],
                ]
                near = {place - len(tail) for place in pattern.places([*tail, *head], between)}
                if {-1, 0} <= near:
                    back = takewhile(near.__contains__, count(-1, -1))
                    found[at].update(len(line) + step for step in back)
                    found[at + 1].update(takewhile(near.__contains__, count()))
        chosen = []
        for line, own, places in zip(lines, joins, found, strict=True):
            places |= {index for index, word in enumerate(line) if unsure and _is_unsure(word)}
            chosen += [line[index] for index in sorted(_whole_tokens(places, own))]
        return chosen


def _whole_tokens(places: set[int], joins: Sequence[bool]) -> set[int]:
    tokens = list(accumulate((not is_joined for is_joined in joins), initial=0))
    chosen = {tokens[place] for place in places}
    return {place for place, token in enumerate(tokens) if token in chosen}


def _near_matches(
    pattern: regex.Pattern[str], spelling: _Spelling, least: int, taken: set[int]
) -> Iterator[set[int]]:
    tried = set()
    for match in pattern.finditer(spelling.text, overlapped=True):
        if len(match[0]) < min(least, EVIDENCE_INSIDE_WORD):
            continue
        words = spelling.words_in(*match.span())
        needed = EVIDENCE_INSIDE_WORD if spelling.cuts_a_word(*match.span()) else least
        if len(match[0]) >= needed and taken.isdisjoint(words) and (needed, *words) not in tried:
            tried.add((needed, *words))  # Or a long token would be weighed from each character.
            if _evidence(match) >= needed:
                yield words


def _evidence(match: regex.Match[str]) -> int:
    """How many of the matched characters could not have been just any letter.

    A long run that the pattern asks for, as `\\w{32}` does, counts for a little too.
    """
    text, (start, end) = match.string, match.span()
    ends = (at for at in range(start, end) if match.re.fullmatch(text, start, at))
    shortest = next(ends, end)
    insisted = (shortest - start) // _LENGTH_PER_CHARACTER
    for at in range(start, end):
        other = next(letter for letter in _NEUTRAL if letter != text[at].lower())
        changed = text[:at] + other + text[at + 1 :]
        insisted += not text[at].isspace() and not match.re.fullmatch(changed, start, end)
    return insisted


def _is_unsure(word: Outlined) -> bool:
    return not word.text or (word.text_score is not None and word.text_score < UNSURE)


def _may_be_one(first: Outlined, second: Outlined, picture: Picture) -> bool:
    """Whether they may be pieces of one word: they part at a joining mark, or at no space."""
    gap = gap_between(first, second)
    if gap.length > WIDEST_SPLIT * gap.height:
        return False
    return _part_at_mark(first, second) or not shows_space(picture, gap)


def _part_at_mark(first: Outlined, second: Outlined) -> bool:
    before, after = first.text or "", second.text or ""
    is_at_dot = before.endswith(".") and (after[:1].islower() or after[:1].isdigit())
    return bool(is_at_dot or _ENDS_UNFINISHED.search(before) or _STARTS_MIDWAY.match(after))
