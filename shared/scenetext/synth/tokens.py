"""The words of screens and papers that no dictionary holds: figures, addresses, keys and code."""

import string
from random import Random

from scenetext.synth.scripts import dictionary_word

_POOLS = {
    "9": string.digits,
    "A": string.ascii_uppercase,
    "x": "0123456789abcdef",
    "X": "0123456789ABCDEF",
}
_KEYWORDS = (
    "if for int def let in return while else var const import from class void fn as do i x n"
)
_STATEMENTS = (
    "@ = #;",
    "@ = @(@, #)",
    "! (! @ = #; @ < #; @++) {",
    "! @(! *@, ! @) {",
    "! @ ! @.@():",
    "@[@] += @ * #;",
    "! (@ == # && @ != #) {",
    "@.@(@ => @ / # - @);",
    '"@": "@",',
    "@: [#, #, #],",
    '<@ @="@">@</@>',
    "// @ @ @ @",
    "! @ | @ > @ % #",
    "! @;",
    "} ! {",
    "}",
    "}",
    "{",
    "});",
    "]",
    ")",
)


def _filled(rng: Random, shapes: str) -> str:
    """One of the shapes, with a random character for each that names a pool."""
    return "".join(rng.choice(_POOLS.get(mark, mark)) for mark in rng.choice(shapes.split()))


def _name(rng: Random) -> str:
    return dictionary_word(rng).lower()


def count(rng: Random) -> str:
    return str(rng.randrange(10 ** rng.choice((1, 1, 1, 2, 2, 3))))


def amount(rng: Random) -> str:
    """A price or a measurement, often with a sign at one end."""
    figure = _filled(rng, "9.9 9.99 99.99 99.9 999.99 9999.99 .999 .99 9,999 99,999.99 9,99 99999")
    dress = ("{}",) * 7 + ("-{}", "-{}", "−{}", "+{}", "{}-", "({})", "${}", "£{}", "{}€", "{}%")
    return rng.choice(dress).format(figure)


def reference(rng: Random) -> str:
    """A date, time, telephone number or serial number."""
    return _filled(
        rng,
        "2099-09-19 19/09/2099 9/9/99 19.09.99 19:99 19:99:99 999-999-9999 (999) +99 #99999 "
        "AA-9999 A9 9A AAAA9999999 999.999.9.99 9.99.9 XX:XX:XX:XX 0xXXXX 9999999999999 N/A 9x",
    )


def address(rng: Random) -> str:
    """An e-mail address, a link or a path."""
    shape = rng.choice(
        (
            "{}@{}.{tld}",
            "{}.{}@{}.{tld}",
            "{}_{}{n}@{}.{tld}",
            "https://{}.{tld}/{}",
            "http://www.{}.{tld}/{}/{}.html",
            "https://{}.{}.{tld}/{}?id={n}&q={}",
            "www.{}-{}.{tld}",
            "/usr/{}/{}/{}.py",
            "~/{}/{}_{n}.txt",
            "C:\\{}\\{}.exe",
            "{}-{n}.{n}.tar.gz",
            "@{}_{}",
        )
    )
    names = (_name(rng) for _ in range(shape.count("{}")))
    return shape.format(*names, tld=rng.choice(("com", "org", "net", "co.uk", "io")), n=count(rng))


def secret(rng: Random, length: int | None = None) -> str:
    """A checksum, key or token."""
    letters = string.ascii_letters + string.digits
    pool = rng.choice(
        (_POOLS["x"], _POOLS["x"], _POOLS["X"] + "-", letters + "+/", letters + "_-..")
    )
    return "".join(rng.choices(pool, k=length or rng.choice((7, 12, 20, 32, 40, 64))))


def lone_mark(rng: Random) -> str:
    return rng.choice(rng.choice(("IIaaA1", string.ascii_letters, "&-–—+=/|*#%$<>:?•")))


def spoken(rng: Random) -> str:
    """Speech has shorter words than print, and more marks."""
    name = _name(rng)
    short = rng.choice(("I", "I", "I", "a", "A", "No", "Oh", "OK", "It", "If", "Hi", "So", "1"))
    elided = rng.choice(("I'm", "I'll", "I'd", f"{name}'t", f"{rng.choice('odlOL')}'{name}"))
    word = rng.choice((short, short, short, elided, name))
    return word + rng.choice(
        ("", "", ".", ".", "...", "...", "...", "?", "!", ",", ",", "?!", "--")
    )


def token(rng: Random) -> str:
    kinds = (count, amount, reference, address, secret, lone_mark)
    return rng.choices(kinds, (3, 4, 3, 2.5, 1, 4))[0](rng)


def identifier(rng: Random) -> str:
    first, second = _name(rng), _name(rng)
    return rng.choice((first, first, first[0], f"{first}_{second}", first + second.title()))


def statement(rng: Random) -> str:
    """A line of source code, in no one language."""
    parts = []
    shape = rng.choice(_STATEMENTS)
    for mark, following in zip(shape, shape[1:] + " ", strict=True):
        if mark == "!" and following != "=":
            parts.append(rng.choice(_KEYWORDS.split()))
        else:
            parts.append(identifier(rng) if mark == "@" else count(rng) if mark == "#" else mark)
    return "".join(parts)
