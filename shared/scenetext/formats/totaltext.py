"""Total-Text's own format: `x: [[..]], y: [[..]], ornt: [u'c'], transcriptions: [u'word']`."""

import re

from scenetext.core.errors import InputError
from scenetext.formats.truth import Region, Truth, labelled_region

_START = re.compile(r"\s*x:\s*\[")
_ESCAPE = re.compile(r"""\\(?:x[\da-f]{2}|u[\da-f]{4}|[\\'"])""")
_LIST = r"\[+([^\[\]]*)\]+"
_ROW = re.compile(
    rf"\s*x:\s*{_LIST}\s*,\s*y:\s*{_LIST}\s*,\s*ornt:\s*\[([^\]]*)\]\s*,\s*transcriptions:\s*"
    r"""\[(?:u?(['"])(.*)\4)?\][\s,;]*"""
)


def holds_total_text(first_line: str) -> bool:
    return _START.match(first_line) is not None


def read_total_text(file: str, lines: list[str]) -> Truth:
    """One image's words. The orientation `#` means don't care."""
    rows: list[tuple[int, str]] = []
    for number, line in enumerate(lines, start=1):
        if rows and not _START.match(line) and "transcriptions" not in rows[-1][1]:
            # The files were printed by numpy, which wraps long arrays.
            rows[-1] = rows[-1][0], f"{rows[-1][1]} {line}"
        elif line.strip(",;\t "):
            rows.append((number, line))
    regions = (_region(f"{file}:{number}", row) for number, row in rows)
    return Truth([region for region in regions if len(region.polygon) >= 3])


def _region(place: str, row: str) -> Region:
    match = _ROW.fullmatch(row)
    if match is None:
        raise InputError(
            f"{place}: expected x: [[..]], y: [[..]], ornt: [..], transcriptions: [..]"
        )
    xs, ys = (match[group].replace(",", " ").split() for group in (1, 2))
    if len(xs) != len(ys):
        raise InputError(f"{place}: {len(xs)} values of x but {len(ys)} of y")
    points = list(zip(xs, ys, strict=True))
    if "#" in match[3]:
        return labelled_region(place, points, None, ignore=True, min_corners=1)
    return labelled_region(place, points, _ESCAPE.sub(_unescaped, match[5] or ""))


def _unescaped(escape: re.Match[str]) -> str:
    """The texts were printed by Python 2, which spells `é` as `\\xe9`."""
    return escape[0].encode().decode("unicode_escape")
