"""Text from pictures and labels: how it is compared, and how it stays text where it is written."""

import re
import unicodedata

# Control codes, line breaks, overrides of the reading direction, and what UTF-8 or XML cannot hold.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# With any apostrophes before it, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")


def terminal_safe(text: str) -> str:
    r"""`text` on one line, with each control code spelt out, as `\x1b` or `\n`."""
    return _NOT_TEXT.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """As `terminal_safe`, but for words: line breaks and tabs between them become spaces."""
    return terminal_safe(" ".join(text.split()))


def composed(text: str) -> str:
    """`text` with each accent joined to its letter, which macOS stores apart."""
    return unicodedata.normalize("NFC", text)


def letters_and_digits(text: str) -> str:
    """`text` without case, accents, spaces or marks: `Café 2.0` gives `cafe20`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def csv_cell(text: str) -> str:
    """`text` such that a spreadsheet shows it, instead of running it as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def path_cell(path: str) -> str:
    """As `csv_cell`, but still a path to the same file."""
    return path if csv_cell(path) == path else "./" + path
