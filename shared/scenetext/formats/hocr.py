"""Records as hOCR 1.2, the XHTML in which OCR tools hand on pages."""

from collections.abc import Iterable, Iterator
from html import escape

from scenetext.core.records import Box, Line, Outlined, Record, Word
from scenetext.core.text import one_line, terminal_safe

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>Text found by scenetext</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="scenetext"/>
<meta name="ocr-capabilities"
 content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_dir ocrp_poly ocrp_wconf"/>
</head>
<body>
"""


def hocr_document(pages: Iterable[tuple[Record, str]]) -> Iterator[str]:
    """The document in pieces, from each record and the path that leads to its image."""
    yield _HEAD
    for number, (record, image_path) in enumerate(pages, start=1):
        yield from _page(record, image_path, number)
    yield "</body>\n</html>\n"


def _page(record: Record, image_path: str, number: int) -> Iterator[str]:
    whole = _bbox((0, 0, record.width, record.height))
    properties = [whole]
    if record.page is not None:
        properties.append(f"ppageno {record.page}")
    if record.frame is not None:
        properties.append(f"x_frame {record.frame}")
    if dpi := record.source.get("dpi"):
        properties.append(f"scan_res {dpi:.0f} {dpi:.0f}")
    # Last, so that readers which take the first `bbox` that they meet are not misled by a name.
    properties.append(f'image "{terminal_safe(image_path)}"')
    yield _start("div", "ocr_page", f"page_{number}", properties) + "\n"
    if lines := _lines(record):
        # Records have no blocks or paragraphs, but readers look for lines inside them.
        yield _start("div", "ocr_carea", f"block_{number}", [whole])
        yield _start("p", "ocr_par", f"par_{number}", [whole]) + "\n"
        for index, (line, words) in enumerate(lines, start=1):
            yield _line(line, words, f"{number}_{index}")
        yield "</p></div>\n"
    yield "</div>\n"


def _lines(record: Record) -> list[tuple[Line | Word, list[Word]]]:
    """Each line with its words. A word outside any line is a line by itself."""
    loose = {word.id: word for word in record.words}
    lines: list[tuple[Line | Word, list[Word]]] = [
        (line, [loose.pop(member) for member in line.words if member in loose])
        for line in record.lines
    ]
    return lines + [(word, [word]) for word in loose.values()]


def _line(line: Outlined, words: list[Word], name: str) -> str:
    is_rtl = 2 * sum(word.right_to_left for word in words) > len(words)
    start = _start("span", "ocr_line", f"line_{name}", [*_place(line), _slant(line)], is_rtl)
    spans = (_word(word, f"{name}_{index}") for index, word in enumerate(words, start=1))
    return f"{start}{' '.join(spans) or _text(line)}</span>\n"


def _word(word: Word, name: str) -> str:
    confidence = [] if word.text_score is None else [f"x_wconf {100 * word.text_score:.0f}"]
    start = _start("span", "ocrx_word", f"word_{name}", _place(word) + confidence)
    return f"{start}{_text(word)}</span>"


def _start(tag: str, kind: str, name: str, properties: list[str], is_rtl: bool = False) -> str:
    direction = ' dir="rtl"' if is_rtl else ""
    return f'<{tag} class="{kind}" id="{name}"{direction} title="{escape("; ".join(properties))}">'


def _text(item: Outlined) -> str:
    return escape(one_line(item.text or ""))


def _bbox(box: Box) -> str:
    return "bbox " + " ".join(map(str, box))


def _place(item: Outlined) -> list[str]:
    return [_bbox(item.box), "poly " + " ".join(f"{x} {y}" for x, y in item.polygon)]


def _slant(line: Outlined) -> str:
    """The line's lower edge, from its box's bottom left; or its angle, if that edge is steep."""
    (left, start), (right, end) = line.polygon[-1], line.polygon[len(line.polygon) // 2]
    if right - left <= abs(end - start):
        return f"textangle {round(line.angle) % 360}"
    slope = (end - start) / (right - left)
    return f"baseline {slope:.3f} {round(start - slope * (left - line.box[0])) - line.box[3]}"
