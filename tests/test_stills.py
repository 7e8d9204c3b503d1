import io
import re
import struct
import zlib

import cv2
import numpy as np
import pytest
from media import sign
from PIL import Image, ImageOps

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.core.records import Record, Word
from scenetext.io import colors, decoders, decoding_cost, stills
from scenetext.io.sources import picture_of
from scenetext.io.stills import decode_still, still_from, tiff_pages

CLEAN = sign(ink=(110, 40, 30))
RGB = np.asarray(CLEAN)
GREY = np.asarray(CLEAN.convert("L"))


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def difference(content, expected, **options):
    still = decode_still(content, "x", **options)
    assert (still.height, still.width, 3) == still.pixels.shape == (*expected.shape[:2], 3)
    assert still.pixels.dtype == np.uint8
    assert still.pixels.flags.c_contiguous and still.pixels.flags.writeable
    return np.abs(still.pixels.astype(int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "PPM"])
def test_formats(format):
    assert difference(encoded(CLEAN, format), RGB) < 3


def test_heic():
    pytest.importorskip("pillow_heif").register_heif_opener()
    assert difference(encoded(CLEAN, "HEIF", quality=95), RGB) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(format, orientation):
    tagged = CLEAN.copy()
    exif = tagged.getexif()
    exif[0x0112] = orientation
    shown = np.asarray(ImageOps.exif_transpose(tagged))
    content = encoded(CLEAN, format, exif=exif)
    assert difference(content, shown) < 3
    assert difference(content, RGB, ignore_exif=True) < 3
    assert (
        np.abs(still_from(Image.open(io.BytesIO(content)), "x").pixels - shown.astype(int)).mean()
        < 3
    )


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("top", [65535, 4095, 1023, 255])
@pytest.mark.parametrize("pixels", [RGB, GREY], ids=["colour", "grey"])
def test_deep_images_keep_their_tones(suffix, top, pixels):
    deep = np.round(pixels * (top / 255)).astype(np.uint16)
    content = cv2.imencode(suffix, deep[..., ::-1] if deep.ndim == 3 else deep)[1].tobytes()
    assert difference(content, pixels) == 0


def test_float_tiff():
    assert difference(encoded(Image.fromarray(GREY / np.float32(255)), "TIFF"), GREY) == 0


@pytest.mark.parametrize(
    ("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("RGBA", "PNG")]
)
def test_modes(mode, format):
    image = CLEAN.quantize() if mode == "P" else CLEAN.convert(mode)
    assert difference(encoded(image, format), RGB) < 3


def test_one_bit_fax():
    ink = GREY > 150
    assert difference(encoded(Image.fromarray(ink), "TIFF", compression="group4"), ink * 255) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("ink", [0, 255])
def test_text_that_exists_only_in_alpha(mode, ink):
    opaque = GREY < 150
    image = Image.new("L", CLEAN.size, ink).convert(mode)
    image.putalpha(Image.fromarray(opaque.astype(np.uint8) * 255))
    assert difference(encoded(image, "PNG"), np.where(opaque, ink, 255 - ink)) == 0


def test_tiff_pages():
    content = encoded(CLEAN, "TIFF", save_all=True, append_images=[CLEAN.rotate(90, expand=True)])
    assert tiff_pages(content) == [0, 1]
    assert difference(content, np.rot90(RGB), page=1) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "AVIF"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.7])
def test_truncated_files_are_refused(format, kept):
    content = encoded(CLEAN, format)
    with pytest.raises(InputError, match=r"^name: "):
        decode_still(content[: int(len(content) * kept)], "name")


def test_jpeg_with_a_hole_is_refused():
    content = encoded(CLEAN, "JPEG")
    with pytest.raises(InputError, match="damaged"):
        decode_still(content[:2000] + content[3000:], "x")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_001, 60_000])
def test_size_limit_is_read_from_the_header(side):
    content = bytearray(encoded(CLEAN, "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match="256 megapixels"):
        decode_still(bytes(content), "x")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_huge_images_are_halved_but_keep_their_coordinates(format, monkeypatch):
    monkeypatch.setattr(stills, "HALVED_ABOVE", 1000)
    content = encoded(CLEAN, format, quality=95)
    still = decode_still(content, "x")
    assert (still.width, still.height, still.pixels.shape) == (320, 120, (60, 160, 3))
    view = Picture(lambda: still.pixels, 320, 120).view(1, (20, 30, 120, 90))
    assert np.abs(view.pixels - RGB[30:90, 20:120].astype(int)).mean() < 12
    assert difference(content, RGB, full_size=True) < 2


@pytest.mark.parametrize("scale", [0.2, 0.5, 0.8, 1, 2.5])
def test_views_put_a_spot_where_it_belongs(scale):
    pixels = np.zeros((300, 400, 3), np.uint8)
    pixels[100:140, 200:280] = 255
    view = Picture.of(pixels).view(scale, (150, 50, 350, 200))
    moments = cv2.moments(view.pixels[..., 0].copy())
    x, y = (moments[key] / moments["m00"] + 0.5 for key in ("m10", "m01"))
    assert ((x + view.left) / scale, (y + view.top) / scale) == pytest.approx((240, 120), abs=0.5)


@pytest.mark.parametrize("name", ["deep.png", "deep.tif", "x.webp"])
def test_the_frugal_decoders_of_huge_images_agree_and_notice_damage(name, tmp_path, monkeypatch):
    monkeypatch.setattr(decoders, "HUGE", 1000)
    path, exif = tmp_path / name, Image.Exif()
    exif[0x0112] = 6
    if name.startswith("deep"):
        cv2.imwrite(str(path), RGB[..., ::-1].astype(np.uint16) * 16)
    else:
        CLEAN.rotate(90, expand=True).save(path, exif=exif)
    assert difference(path, RGB) < 3
    assert (decode_still(path.read_bytes(), "x").pixels == decode_still(path, "x").pixels).all()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError):
        decode_still(path, "x")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L"])
def test_a_spooled_image_is_the_same_and_can_be_painted(mode, monkeypatch):
    content = encoded(CLEAN.convert(mode), "PNG")
    expected = decode_still(content, "x").pixels
    monkeypatch.setattr(colors, "SPOOLED_ABOVE", 1000)
    monkeypatch.setattr(colors, "_BAND_PIXELS", 5000)
    assert difference(content, expected) == 0
    assert isinstance(decode_still(content, "x").pixels.base, np.memmap)


def claiming_to_be(side, jpeg):
    frame = re.search(b"\xff[\xc0\xc2]", jpeg).end()
    return jpeg[: frame + 3] + struct.pack(">HH", side, side) + jpeg[frame + 7 :]


@pytest.mark.parametrize(
    ("mode", "progressive", "side", "fits"),
    [
        ("RGB", False, 16000, True),
        ("RGB", True, 16000, True),
        ("CMYK", False, 16000, True),
        ("CMYK", True, 14000, True),
        ("CMYK", True, 16000, False),
    ],
)
def test_only_a_file_too_dear_to_decode_is_refused(mode, progressive, side, fits):
    small = encoded(CLEAN.convert(mode), "JPEG", progressive=progressive, subsampling=0)
    stream = io.BytesIO(claiming_to_be(side, small))
    needed = decoding_cost.decoding_bytes(Image.open(stream), stream, step=2)
    assert (needed < decoding_cost.MOST_BYTES) == fits
    if not fits:
        with pytest.raises(InputError, match=r"^x: decoding this 16000x16000 JPEG would take 2\.3"):
            decode_still(stream.getvalue(), "x")


def test_a_record_of_very_many_words_counts_towards_the_cost_of_decoding(tmp_path):
    small = encoded(CLEAN.convert("CMYK"), "JPEG", progressive=True, subsampling=0)
    (tmp_path / "page.jpg").write_bytes(claiming_to_be(14000, small))
    word = Word(id=0, box=(0, 0, 9, 9), polygon=[(0, 0), (9, 0), (9, 9), (0, 9)], angle=0)
    record = Record(recipe="fused", image="page.jpg", width=14000, height=14000)
    record.words = [word] * 100_000
    with pytest.raises(InputError, match=r"beside its record would take 1\.96 GB.*--region"):
        picture_of(record, tmp_path).whole()


@pytest.mark.parametrize("block", [b"garbagegarbage", b"II*\0"])
@pytest.mark.parametrize("ignore_exif", [False, True])
def test_an_unreadable_exif_block_is_passed_over(block, ignore_exif):
    content = encoded(CLEAN, "JPEG", exif=b"Exif\0\0" + block, dpi=(72, 72))
    assert difference(content, RGB, ignore_exif=ignore_exif) < 3
