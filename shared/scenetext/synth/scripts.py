"""Writing systems, and plausible words in each.

A word is a list of clusters: pieces that can be shaped on their own, such as a Latin letter, an
Indic syllable or a whole run of joined Arabic. Only Latin has real words; the rest have the look
of their script and no meaning.
"""

import string
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from random import Random

WORD_LIST = Path("/usr/share/dict/words")
COMMON_WORDS = (
    "the of and to in for a I at on by no is it we my up or you all new our not off open exit sale "
    "stop shop park road street hotel cafe free only push pull way out bank city food house centre "
    "private fire door keep clear please station market welcome danger coffee world book office"
)


@dataclass(frozen=True)
class Script:
    name: str
    share: float
    probe: str  # A font must have these characters to be used for the script.
    word: Callable[[Random], list[str]]
    right_to_left: bool = False
    joined: bool = False  # Letter-spacing and stacking would break it.
    square: bool = False  # Often stacked, and set in long runs without spaces.


def number(rng: Random) -> list[str]:
    """A count, price, time, date, telephone number or code."""
    shapes = "9 99 99 999 9999 $9.99 £99 €99.99 9.99 99% 19:99 99/99/99 999-9999 A9 AA99 9AAA999"
    pools = {"9": string.digits, "A": string.ascii_uppercase}
    return [rng.choice(pools.get(mark, mark)) for mark in rng.choice(shapes.split())]


@cache
def _dictionary() -> list[str]:
    words = WORD_LIST.read_text("utf-8").split() if WORD_LIST.is_file() else []
    return [word for word in words if word.isalpha() and len(word) > 2] or COMMON_WORDS.split()


def dictionary_word(rng: Random) -> str:
    return min(rng.choices(_dictionary(), k=2), key=len)  # Running text favours short words.


def _latin(rng: Random) -> list[str]:
    kind = rng.random()
    if kind < 0.06:
        return [rng.choice("IIa")]
    if kind < 0.3:
        return list(rng.choice(COMMON_WORDS.split()))
    word = dictionary_word(rng)
    if kind < 0.33:
        word = rng.choice(
            ("www.{}.com", "{}.org", "info@{}.net", "({})", "{}'s", '"{}"', "{0}-{0}")
        ).format(word)
    elif kind < 0.41:
        word += rng.choice(".,,:!?")
    elif kind < 0.45:
        word = word.translate(str.maketrans(*rng.choice(("eé", "aä", "oö", "nñ", "cç", "uü"))))
    return list(word)


def _alternating(consonants: str, vowels: str, rng: Random) -> list[str]:
    start = rng.randrange(2)
    return [
        rng.choice(vowels if (start + place) % 2 and rng.random() < 0.85 else consonants)
        for place in range(rng.randint(2, 9))
    ]


def _arabic(rng: Random) -> list[str]:
    letters = rng.choices("اااللللممننييووررببتتدسعفقكهحجشصطخزضغثذ", k=rng.randint(2, 6))
    return [rng.choice(("", "", "ال")) + "".join(letters) + rng.choice(("", "", "", "ة"))]


@cache
def _everyday(encoding: str, last_row: int) -> str:
    """The commonest characters of a language: the first level of its national standard."""
    cells = ((row, cell) for row in range(0xB0, last_row + 1) for cell in range(0xA1, 0xFF))
    return b"".join(map(bytes, cells)).decode(encoding)


def _chinese(rng: Random) -> list[str]:
    # Characters of few strokes are far commoner in use than in the table.
    simple = "一二三十人大中小上下山口日月工门出入公司市行店心天文生电用区东北业学国路安全"
    pools = (simple, _everyday("gb2312", 0xD6), _everyday("gb2312", 0xD6))
    return [rng.choice(rng.choice(pools)) for _ in range(rng.choice((2, 2, 3, 4, 4, 5, 6, 8, 11)))]


def _japanese(rng: Random) -> list[str]:
    kana = (_assigned(0x3042, 0x3093), _assigned(0x30A2, 0x30F3) + "ー" * 8)
    pools = rng.choices((*kana, _everyday("euc_jp", 0xCE)), k=rng.randint(1, 3))
    return [rng.choice(pool) for pool in pools for _ in range(rng.randint(2, 3))]


def _korean(rng: Random) -> list[str]:
    pools = ("이다는의에가하고지서기사리시대도수로한자아스주구", _everyday("euc_kr", 0xC8))
    return [rng.choice(rng.choice(pools)) for _ in range(rng.randint(2, 5))]


def _thai(rng: Random) -> list[str]:
    clusters: list[str] = []
    for _ in range(rng.randint(2, 5)):
        consonant = rng.choice("กขคงจชดตถทนบปผพฟมยรลวสหอ")
        tone = rng.choice(("", "", "\u0e48", "\u0e49"))
        clusters += rng.choice(
            (
                [rng.choice("เแโไใ"), consonant + tone],
                [consonant + tone, rng.choice("าะ")],
                [consonant + rng.choice("\u0e31\u0e34\u0e35\u0e38\u0e39") + tone, "น"],
            )
        )
    return clusters


@cache
def _assigned(first: int, last: int) -> str:
    return "".join(c for c in map(chr, range(first, last + 1)) if unicodedata.name(c, ""))


def _indic(block: int, rng: Random) -> list[str]:
    """The Indic blocks of Unicode share one layout, so one syllable model serves them all."""
    consonants = _assigned(block + 0x15, block + 0x28) + 2 * _assigned(block + 0x2A, block + 0x30)
    consonants += _assigned(block + 0x35, block + 0x39)
    signs = "".join(_assigned(block + at, block + at) for at in b">>>??@AGGHK\x02")
    virama = chr(block + 0x4D)
    syllables = [rng.choice(_assigned(block + 5, block + 9))] if rng.random() < 0.15 else []
    for _ in range(rng.randint(2, 5)):
        syllable = rng.choice(consonants)
        if rng.random() < 0.18:
            syllable += virama + rng.choice(syllable + chr(block + 0x30) + chr(block + 0x2F))
        syllables.append(syllable + (rng.choice(signs) if rng.random() < 0.62 else ""))
    return syllables


def _indic_script(name: str, share: float, block: int) -> Script:
    probe = "".join(chr(block + offset) for offset in (0x15, 0x2E, 0x30, 0x3F))
    return Script(name, share, probe, partial(_indic, block), joined=True)


LATIN = Script("Latin", 42, "AQaegz059", _latin)
SCRIPTS = (
    LATIN,
    Script("Chinese", 10, "这电门业", _chinese, square=True),
    Script("Japanese", 5, "あア駅働", _japanese, square=True),
    Script("Korean", 5, "한글똠", _korean, square=True),
    Script("Arabic", 6, "ابعة", _arabic, right_to_left=True, joined=True),
    Script("Hebrew", 2, "אש", partial(_alternating, "בגדחכלמנסעפצקרשתםן", "אהוי"), True),
    Script("Cyrillic", 4, "ЖЯжя", partial(_alternating, "бвгджзклмнпрстфхцчшщ", "аеиоуыяюь")),
    Script("Greek", 1.5, "ΣΩλξά", partial(_alternating, "βγδζθκλμνξπρστφχψ", "αεηιουωάέ")),
    Script("Thai", 2.5, "กญเ", _thai, joined=True),
    _indic_script("Devanagari", 6, 0x900),
    _indic_script("Bengali", 3.5, 0x980),
    _indic_script("Gurmukhi", 1.5, 0xA00),
    _indic_script("Gujarati", 1.5, 0xA80),
    _indic_script("Oriya", 1.5, 0xB00),
    _indic_script("Tamil", 2, 0xB80),
    _indic_script("Telugu", 2, 0xC00),
    _indic_script("Kannada", 2, 0xC80),
    _indic_script("Malayalam", 2, 0xD00),
)
