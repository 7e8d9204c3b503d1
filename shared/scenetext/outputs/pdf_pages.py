"""A PDF of pictures and nothing else.

It is written here because libraries hold every page in memory, and add a date and an identifier.
"""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

_CATALOG, _PAGE_TREE = 1, 2


class Page(NamedTuple):
    jpeg: bytes | memoryview
    width: int
    height: int
    dpi: float


def write_pdf(pages: Iterable[Page], file: BinaryIO) -> None:
    offsets, kids = {}, []
    written = file.write(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n")

    def put(number: int, entries: str, stream: bytes | memoryview | None = None) -> str:
        nonlocal written
        offsets[number] = written
        length = "" if stream is None else f" /Length {len(stream)}"
        body = [] if stream is None else [b"stream\n", stream, b"\nendstream\n"]
        head = f"{number} 0 obj\n<< {entries}{length} >>\n".encode()
        written += sum(map(file.write, [head, *body, b"endobj\n"]))
        return f"{number} 0 R"

    for page in pages:
        number = _PAGE_TREE + len(offsets) + 1
        width, height = (f"{side * 72 / page.dpi:.4f}" for side in (page.width, page.height))
        image = put(
            number,
            f"/Subtype /Image /Width {page.width} /Height {page.height}"
            " /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode",
            page.jpeg,
        )
        contents = put(number + 1, "", f"{width} 0 0 {height} 0 0 cm /Picture Do".encode())
        entries = (
            f"/Type /Page /Parent {_PAGE_TREE} 0 R /MediaBox [0 0 {width} {height}]"
            f" /Resources << /XObject << /Picture {image} >> >> /Contents {contents}"
        )
        kids.append(put(number + 2, entries))
    tree = put(_PAGE_TREE, f"/Type /Pages /Count {len(kids)} /Kids [{' '.join(kids)}]")
    root, size = put(_CATALOG, f"/Type /Catalog /Pages {tree}"), len(offsets) + 1
    table = "".join(f"{offsets[number]:010} 00000 n \n" for number in range(1, size))
    file.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}".encode())
    file.write(f"trailer\n<< /Size {size} /Root {root} >>\nstartxref\n{written}\n%%EOF\n".encode())
