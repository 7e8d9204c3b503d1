import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from media import sign
from PIL import Image, ImageDraw, ImageOps

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.io import colors
from scenetext.io.stills import decode_still, pages_of, still_from

CLEAN = sign(ink=(110, 40, 30))
RGB = np.asarray(CLEAN)
GREY = np.asarray(CLEAN.convert("L"))


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def difference(content, expected, **options):
    pixels = decode_still(content, "x", **options)
    assert pixels.shape == (*expected.shape[:2], 3)
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous and pixels.flags.writeable
    return np.abs(pixels.astype(int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "PPM", "JPEG2000", "QOI"]
)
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
    assert np.abs(still_from(Image.open(io.BytesIO(content)), "x") - shown.astype(int)).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("top", [65535, 4095, 1023, 255])
@pytest.mark.parametrize("pixels", [RGB, GREY], ids=["colour", "grey"])
def test_deep_images_keep_their_tones(suffix, top, pixels):
    deep = np.round(pixels * (top / 255)).astype(np.uint16)
    content = cv2.imencode(suffix, deep[..., ::-1] if deep.ndim == 3 else deep)[1].tobytes()
    assert difference(content, pixels) == 0


def deep_tiff(samples, photometric, *, planes=False, deflate=True, orientation=1):
    """16 bits a sample, in layouts that neither Pillow nor OpenCV writes."""
    rows, columns, count = samples.shape
    parts = samples.transpose(2, 0, 1) if planes else [samples]
    strips = [part.astype("<u2").tobytes() for part in parts]
    strips = [zlib.compress(strip) if deflate else strip for strip in strips]
    sizes = [len(strip) for strip in strips]
    tags = {256: [columns], 257: [rows], 258: [16] * count, 259: [8 if deflate else 1]}
    tags |= {262: [photometric], 273: np.cumsum([8, *sizes[:-1]]), 274: [orientation]}
    tags |= {277: [count], 278: [rows], 279: sizes, 284: [1 + planes]}
    tags |= {338: [0]} if count == 4 else {}
    body, entries = b"".join(strips), b""
    for tag, values in tags.items():
        packed = np.array(values, "<u4").tobytes()
        place = packed if len(values) == 1 else struct.pack("<I", 8 + len(body))
        entries += struct.pack("<HHI", tag, 4, len(values)) + place
        body += packed
    head = b"II*\0" + struct.pack("<I", 8 + len(body))
    return head + body + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize("step", [257, 16])
def test_unusual_deep_tiffs_are_as_the_8_bit_picture(deflate, step):
    deep = RGB.astype(int) * step
    assert difference(deep_tiff(deep, 2, planes=True, deflate=deflate), RGB) == 0
    turned = deep_tiff(np.rot90(deep), 2, planes=True, deflate=deflate, orientation=6)
    assert difference(turned, RGB) == 0
    with_spare_sample = np.dstack([deep, np.zeros_like(GREY)])
    assert difference(deep_tiff(with_spare_sample, 2, deflate=deflate), RGB) == 0
    white_is_zero = (255 - GREY[..., None].astype(int)) * step
    assert difference(deep_tiff(white_is_zero, 0, deflate=deflate), GREY) == 0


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


@pytest.mark.parametrize(
    ("ink", "shape"),
    [("black", "gold"), ("black", "white"), ("white", "navy"), ("white", "black"), ("gray", "red")],
)
def test_text_on_transparency_shows_beside_a_large_shape(ink, shape):
    image = Image.new("RGBA", (640, 320))
    ImageDraw.Draw(image).ellipse((10, 10, 310, 310), shape)
    image.paste(ink, (320, 100), Image.fromarray(GREY < 150))
    grey = cv2.cvtColor(decode_still(encoded(image, "PNG"), "x"), cv2.COLOR_RGB2GRAY)
    assert np.ptp(grey[100:220, 320:]) > 100
    assert abs(int(grey[160, 160]) - int(grey[0, 0])) > 60


def test_tiff_pages():
    content = encoded(CLEAN, "TIFF", save_all=True, append_images=[CLEAN.rotate(90, expand=True)])
    assert pages_of(content) == [0, 1]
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


@pytest.mark.parametrize("marker", [b"\xff\xdb", b"\xff\xda", b"\xff\xd9"])
@pytest.mark.parametrize("padding", [bytes(16), bytes(5000), bytes(range(1, 40))], ids=len)
def test_jpeg_with_padding_is_as_the_clean_file(marker, padding):
    content = encoded(CLEAN, "JPEG")
    padded = content.replace(marker, padding + marker, 1)
    assert difference(padded, decode_still(content, "x")) < 0.1


def test_jpeg_whose_picture_ends_before_its_data_is_refused():
    content = encoded(CLEAN, "JPEG")
    with pytest.raises(InputError, match=r"damaged.*extraneous"):
        decode_still(content[:-2] + content[-1500:], "x")


def claiming_to_be(side):
    content = bytearray(encoded(CLEAN, "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def test_commands_refuse_only_past_256_megapixels_and_from_the_header(sh, tmp_path):
    for side in (16_000, 16_001, 60_000):
        (tmp_path / f"{side}.png").write_bytes(claiming_to_be(side))
    errors = [record["error"] for record in sh("textmap *.png --jobs 2", status=1).records]
    assert "damaged image" in errors[0]
    assert errors[1:] == [
        f"{side}.png: {side}x{side} is over the limit of 256 megapixels" for side in (16001, 60000)
    ]


def test_the_library_keeps_to_the_limit_that_its_caller_gave_pillow(monkeypatch):
    program = "from PIL import Image as I; a = I.MAX_IMAGE_PIXELS; import scenetext.api; print(a)"
    done = subprocess.check_output([sys.executable, "-c", program + "; print(I.MAX_IMAGE_PIXELS)"])
    assert len(set(done.split())) == 1
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(InputError, match="MAX_IMAGE_PIXELS"):
        decode_still(encoded(CLEAN, "PNG"), "x")


@pytest.mark.parametrize("scale", [0.2, 0.5, 0.8, 1, 2.5])
def test_views_put_a_spot_where_it_belongs(scale):
    pixels = np.zeros((300, 400, 3), np.uint8)
    pixels[100:140, 200:280] = 255
    view = Picture.of(pixels).view(scale, (150, 50, 350, 200))
    moments = cv2.moments(view.pixels[..., 0].copy())
    x, y = (moments[key] / moments["m00"] + 0.5 for key in ("m10", "m01"))
    assert ((x + view.left) / scale, (y + view.top) / scale) == pytest.approx((240, 120), abs=0.5)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L"])
def test_an_image_is_the_same_in_many_bands(mode, monkeypatch):
    content = encoded(CLEAN.convert(mode), "PNG")
    expected = decode_still(content, "x")
    monkeypatch.setattr(colors, "_BAND_PIXELS", 5000)
    assert difference(content, expected) == 0


@pytest.mark.parametrize("block", [b"garbagegarbage", b"II*\0"])
@pytest.mark.parametrize("ignore_exif", [False, True])
def test_an_unreadable_exif_block_is_passed_over(block, ignore_exif):
    content = encoded(CLEAN, "JPEG", exif=b"Exif\0\0" + block, dpi=(72, 72))
    assert difference(content, RGB, ignore_exif=ignore_exif) < 3
