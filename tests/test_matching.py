import re

import pytest
from handmade import add_word, flat, record_for

from scenetext.core.errors import UsageError
from scenetext.core.picture import Picture
from scenetext.outputs.matching import Matcher

EMAIL, PHONE = r"\S+@\S+", r"\d{3}-\d{3}-\d{4}"


def covered(pattern, page):
    """In `page`, a space is a real one, `|` a split with no gap, and `~` an unread underscore."""
    pixels, lines = flat(1000, 100), []
    record = record_for(pixels)
    for row, line in enumerate(page.splitlines()):
        x, y, first = 0, 50 * row, len(record.words)
        for text, gap in re.findall(r"([^ |~]+)([ |~]?)", line):
            pixels[y + 12 : y + 26, x : x + 10 * len(text)] = 255
            add_word(record, (x, y + 10, x := x + 10 * len(text), y + 30), text=text)
            pixels[y + 28 : y + 30, x : x + 8 * (gap == "~")] = 255
            x += 8 * (gap != "|")
        lines.append(record.words[first:])
    return " ".join(word.text for word in Matcher([pattern]).words(lines, Picture.of(pixels)))


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        (EMAIL, "write to: (ann@example.org). Then wait", "(ann@example.org)."),
        ("Harbour Road", "the Harbour Road gate", "Harbour Road"),
        (r"\d+", "I sold 12 pools", "12"),
        # Split
        (EMAIL, "to ann. berg @ example .org today", "ann. berg @ example .org"),
        (EMAIL, "to an|n@exam|ple.org today", "an n@exam ple.org"),
        (EMAIL, "to ann~berg@example.org today", "ann berg@example.org"),
        (r"\d{16}", "card 4111 1111 2222 3333 ends", "4111 1111 2222 3333"),
        ("Lindqvist", "for Lind qvist only", "Lind qvist"),
        # Merged, or misread
        ("Ingrid Lindqvist", "for IngridLindqvist only", "IngridLindqvist"),
        ("Smith", "Mr Smlth, SMITH and Smth with us", "Smlth, SMITH Smth"),
        (EMAIL, "ann©example.org or bobaexample.org now", "ann©example.org bobaexample.org"),
        ("José", "for Jose and Jose\u0301 only", "Jose Jose\u0301"),
        (PHONE, "call 2O2-555-0l42 now", "2O2-555-0l42"),
        (PHONE, "call 202-555 0142 in 2024", "202-555 0142"),
        (
            r"sk_\w{20,}",
            "use sk 3bab8d88348a7eed8d14f06d3fef now",
            "sk 3bab8d88348a7eed8d14f06d3fef",
        ),
        # Wrapped
        ("Ingrid Lindqvist", "a b c d e f sent to Ingrid\nLindqvist by post", "Ingrid Lindqvist"),
        ("Lindqvist", "for Lind-\nqvist only", "Lind- qvist"),
        (EMAIL, "to ann.berg@\nexample.org today", "ann.berg@ example.org"),
        (EMAIL, "to ann@example.\norg today", "ann@example. org"),
        (r"\d{16}", "card 4111 1111\n2222 3333 ends", "4111 1111 2222 3333"),
        (EMAIL, "to ann@example.org\ntoday or never", "ann@example.org"),
        (r"GB\d\d( \d{4}){2,5}", "pay GB29 6016 1331\n9268 1955", "GB29 6016 1331 9268 1955"),
        (r"John Smith|\bJohn\b", "to John\nSmith at home", "John Smith"),
        ("Name:.*", "Name: Ann Berg\nTown: Hull", "Name: Ann Berg"),
        # Too far
        (EMAIL, "no address at all", ""),
        (r"[\w.]+@[\w.]+\.\w+", "see index.txt for more", ""),
        (EMAIL, "www.harbour.org https://harbour.org/a.html", ""),
        ("Anna", "a channel cannot plan", ""),
        ("[A-Z]{4}", "only NATO here", "NATO"),
    ],
)
def test_what_a_pattern_covers(pattern, line, expected):
    assert covered(pattern, line) == expected


@pytest.mark.parametrize("pattern", ["", "(unclosed"])
def test_a_useless_pattern_is_refused(pattern):
    with pytest.raises(UsageError):
        Matcher([pattern])
