"""The pages of a PDF as a viewer shows them, with annotations and filled-in forms."""

import base64
import io
import math
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from scenetext.core.errors import InputError
from scenetext.io.decoders import strict_jpeg
from scenetext.io.stills import MAX_PIXELS, open_binary

_POINTS_PER_INCH = 72
_USUAL_DPI, _USUAL_PIXELS = 200, 25_000_000
"""A larger page is mostly a photograph stored at a pixel a point, and gets fewer dots an inch."""
_ENCRYPTED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_CHUNK, _FLUSHED = 1 << 14, b"\0\0\xff\xff"
_JPEG_END = b"\xff\xd9"
"""Some writers leave it out. A second one does no harm, and does not mend a picture cut short."""
_FLAT = 0.1
"""In points: the height of a letter that has no glyph."""
_INVISIBLE = pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
"""As is the text that OCR lays over a scan."""
_pdfium_lock = threading.Lock()
"""PDFium is not thread-safe, even across documents. So nothing of it outlives the lock."""


def default_resolutions(file: Path | bytes, name: str) -> list[int]:
    """For each page, the dots an inch to render it at unless the user says otherwise."""
    resolutions = []
    with _document(file, name) as document:
        for page in range(len(document)):
            try:
                square_inches = math.prod(document.get_page_size(page)) / _POINTS_PER_INCH**2
            except pdfium.PdfiumError:  # It fails when it is rendered, and the others go on.
                square_inches = 1
            fitting = int(math.sqrt(_USUAL_PIXELS / square_inches))
            resolutions.append(min(max(fitting, _POINTS_PER_INCH), _USUAL_DPI))
    return resolutions


def render_page(file: Path | bytes, name: str, number: int, dpi: int) -> np.ndarray:
    """uint8 RGB. The document is opened anew, so no page depends on those before it."""
    with _document(file, name) as document:
        document.init_forms()
        with closing(document[number]) as page:
            # A hair under, lest a size that is whole but for rounding gain a pixel.
            scale = dpi / _POINTS_PER_INCH * (1 - 1e-6)
            width, height = (math.ceil(side * scale) for side in page.get_size())
            if width * height > MAX_PIXELS:
                raise InputError(
                    f"{name}: {width}x{height} is over the limit of 256 megapixels; lower --dpi"
                )
            for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
                _check_picture(picture, name)
            with closing(page.get_textpage()) as text:
                if not text.get_text_range().isascii() and _lacks_letters(text):
                    raise InputError(
                        f"{name}: its text is in a font that is neither embedded nor installed;"
                        " print it to a new PDF from a viewer that shows it"
                    )
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                return np.array(bitmap.to_numpy())


def _lacks_letters(text: pdfium.PdfTextPage) -> bool:
    """Whether two letters in a row would be left blank, for want of a font that has them."""

    def is_missing(index: int) -> bool:
        code = pdfium.raw.FPDFText_GetUnicode(text, index)
        if not 127 < code <= sys.maxunicode or not chr(code).isalpha():
            return False
        left, bottom, right, top = text.get_charbox(index)
        run = pdfium.raw.FPDFText_GetTextObject(text, index)
        return (
            min(right - left, top - bottom) < _FLAT
            and pdfium.raw.FPDFText_GetFontSize(text, index) >= 1
            and pdfium.raw.FPDFFont_GetIsEmbedded(pdfium.raw.FPDFTextObj_GetFont(run)) == 0
            and pdfium.raw.FPDFTextObj_GetTextRenderMode(run) != _INVISIBLE
        )

    return any(map(all, pairwise(map(is_missing, range(text.count_chars())))))


def _check_picture(picture: pdfium.PdfImage, name: str) -> None:
    """PDFium leaves blank, without a word, whatever it cannot decode."""
    filters, is_decodable = picture.get_filters(), 0 in picture.get_px_size()
    try:
        if filters[-1:] == ["DCTDecode"]:
            content = bytes(picture.get_data(decode_simple=True))
            is_decodable = strict_jpeg(content + _JPEG_END, 1) is not None
        elif filters in (["FlateDecode"], ["ASCII85Decode", "FlateDecode"]):
            content = bytes(picture.get_data())
            if len(filters) > 1:
                content = base64.a85decode(content.strip(), adobe=True)
            _check_deflated(content)
            is_decodable = True
        if not is_decodable:
            with closing(picture.get_bitmap()) as bitmap:
                bitmap.warn_on_close = False
    except (ValueError, zlib.error, pdfium.PdfiumError) as error:
        raise InputError(f"{name}: damaged PDF: a picture on the page: {error}") from error


def _check_deflated(content: bytes) -> None:
    """Some writers leave out the checksum, or flush and never close, which loses nothing."""
    inflater, checksum = zlib.decompressobj(-zlib.MAX_WBITS), 1
    for start in range(2, len(content), _CHUNK):
        checksum = zlib.adler32(inflater.decompress(content[start : start + _CHUNK]), checksum)
    if not inflater.eof and not content.rstrip(b"\r\n").endswith(_FLUSHED):
        raise ValueError("it ends early")
    if len(stored := inflater.unused_data[:4]) == 4 and int.from_bytes(stored) != checksum:
        raise ValueError("its checksum is wrong")


@contextmanager
def _document(file: Path | bytes, name: str) -> Iterator[pdfium.PdfDocument]:
    try:
        with (
            open_binary(file) as stream,
            _pdfium_lock,
            closing(pdfium.PdfDocument(stream)) as document,
        ):
            # PDFium mends a wrong index, which is common, but leaves blank what is cut off.
            if not pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(document):
                stream.seek(max(stream.seek(0, io.SEEK_END) - 1024, 0))
                if b"%%EOF" not in stream.read():
                    raise InputError(f"{name}: damaged PDF: the file ends early")
            yield document
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise InputError(f"{name}: encrypted PDF; save a copy without its password") from error
        raise InputError(f"{name}: damaged PDF: {error}") from error
