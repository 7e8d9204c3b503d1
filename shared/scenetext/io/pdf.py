"""The pages of a PDF as a viewer shows them, with annotations and filled-in forms."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from scenetext.core.errors import InputError
from scenetext.io.stills import MAX_PIXELS, open_binary

_POINTS_PER_INCH = 72
_USUAL_DPI, _USUAL_PIXELS = 200, 25_000_000
"""A larger page is mostly a photograph stored at a pixel a point, and gets fewer dots an inch."""
_ENCRYPTED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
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
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                return np.array(bitmap.to_numpy())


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
