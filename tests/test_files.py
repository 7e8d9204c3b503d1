"""Telling what a file is, and the kinds that hold several pictures: PDFs and animations."""

import io
import wave
import zipfile
import zlib

import numpy as np
import pytest
from media import number_in, numbered_frame, sign
from PIL import Image

from scenetext.core.errors import InputError
from scenetext.core.settings import Reading
from scenetext.io.jsonl import record_line
from scenetext.run.inputs import tasks_from, tasks_from_bytes
from scenetext.run.runner import each_picture

PAGES = [sign("FIRST"), sign("SECOND", size=(300, 200))]


def read(path, **options):
    return list(tasks_from([path], "fast", Reading(**options)))


def read_again(tasks, folder):
    """As a later stage does, after the first has decoded them."""
    for task in tasks:
        task.picture()
    (folder / "r.jsonl").write_bytes(b"".join(record_line(task.record) for task in tasks))
    return read(folder / "r.jsonl")


def typeset_pdf(*, size=(144, 72), page="", trailer="", kids="3 0 R", count=1, more=""):
    """A black bar from (18, 9) to (54, 27) points off the top left. It has no index of objects."""
    drawing = f"18 {size[1] - 27} 36 18 re f {more}"
    return f"""%PDF-1.4
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [{kids}] /Count {count} >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] /Contents 4 0 R {page} >>
endobj
4 0 obj << /Length {len(drawing)} >> stream
{drawing}
endstream endobj
trailer << /Root 1 0 R {trailer} >>
%%EOF
""".encode()


def pdf_tasks(content, **options):
    return list(tasks_from_bytes(content, "fast", Reading(**options)))


def ink_box(task):
    rows, columns = np.nonzero(task.picture().whole()[..., 0] < 128)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.fixture
def scan(tmp_path):
    path = tmp_path / "scan.pdf"
    PAGES[0].save(path, save_all=True, append_images=PAGES[1:], resolution=200, quality=95)
    return path


def test_a_pdf_gives_a_record_a_page_whatever_its_name(scan, tmp_path):
    tasks = read(scan.rename(tmp_path / "scan.dat").parent)
    assert [(task.record.page, task.record.source["dpi"]) for task in tasks] == [(0, 200), (1, 200)]
    for task, page in zip(tasks, PAGES, strict=True):
        assert np.abs(task.picture().whole() - np.asarray(page, int)).mean() < 2


def test_later_stages_get_the_same_pixels_of_a_pdf_on_any_thread(scan, tmp_path):
    tasks = read(scan, dpi=333) * 20
    expected = [task.picture().whole().tobytes() for task in tasks[:2]] * 20
    (tmp_path / "r.jsonl").write_bytes(b"".join(record_line(task.record) for task in tasks))
    again = each_picture(lambda _, picture: picture.whole(), [tmp_path / "r.jsonl"], jobs=4)
    assert [pixels.tobytes() for _, pixels in again] == expected


@pytest.mark.parametrize(
    ("page", "dpi", "box"),
    [
        ("", None, (50, 25, 150, 75)),
        ("", 72, (18, 9, 54, 27)),
        ("/Rotate 90", 72, (45, 18, 63, 54)),
        ("/CropBox [9 0 144 72]", 72, (9, 9, 45, 27)),
    ],
)
def test_a_pdf_is_drawn_as_a_viewer_shows_it(page, dpi, box):
    (task,) = pdf_tasks(typeset_pdf(page=page), dpi=dpi)
    assert task.record.page is None and ink_box(task) == pytest.approx(box, abs=1)


def test_a_vast_page_gets_fewer_dots_by_default_and_is_refused_past_the_limit():
    sizes = [(595, 842), (2384, 3370), (8000, 6000)]
    tasks = [pdf_tasks(typeset_pdf(size=size))[0] for size in sizes]
    assert [task.record.source["dpi"] for task in tasks] == [200, 127, 72]
    with pytest.raises(InputError, match="256 megapixels; lower --dpi"):
        pdf_tasks(typeset_pdf(size=sizes[2]), dpi=200)[0].picture()


def test_encrypted_and_damaged_pdfs_say_so(scan):
    key = "<" + "ab" * 32 + ">"
    lock = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >>"
    for content, cause in [
        (typeset_pdf(trailer=lock), "encrypted PDF"),
        (scan.read_bytes()[:-900], "damaged PDF"),
        (typeset_pdf().removesuffix(b"%%EOF\n"), "damaged PDF: the file ends early"),
        (b"%PDF-1.7 and no more", "damaged PDF"),
    ]:
        (task,) = pdf_tasks(content)
        assert task.record.error.startswith(f"-: {cause}")


def pdf_of_picture(content, coding):
    """A 64 x 64 grey picture that fills the page."""
    page = "/Resources << /XObject << /P 5 0 R >> >>"
    head, _, tail = typeset_pdf(size=(64, 64), page=page).partition(b"4 0 obj")
    drawing = "64 0 0 64 0 0 cm /P Do"
    objects = f"""4 0 obj << /Length {len(drawing)} >> stream\n{drawing}\nendstream endobj
5 0 obj << /Subtype /Image /Width 64 /Height 64 /ColorSpace /DeviceGray /BitsPerComponent 8
/Filter /{coding} /Length {len(content)} >> stream\n"""
    return head + objects.encode() + content + b"\n" + tail[tail.index(b"endstream") :]


@pytest.mark.parametrize("coding", ["DCTDecode", "FlateDecode", "JPXDecode"])
def test_a_damaged_picture_in_a_sound_pdf_is_an_error_and_not_a_blank(coding):
    grey, buffer = np.random.default_rng(0).integers(0, 100, (64, 64), np.uint8), io.BytesIO()
    Image.fromarray(grey).save(buffer, "JPEG" if coding == "DCTDecode" else "JPEG2000")
    sound = zlib.compress(grey) if coding == "FlateDecode" else buffer.getvalue()
    assert ink_box(*pdf_tasks(pdf_of_picture(sound, coding), dpi=72)) == (0, 0, 64, 64)
    for damaged in (sound[: len(sound) // 2], bytes(40) + sound[40:]):
        with pytest.raises(InputError, match="damaged PDF: a picture on the page"):
            pdf_tasks(pdf_of_picture(damaged, coding))[0].picture()


@pytest.mark.parametrize("coding", ["DCTDecode", "FlateDecode", "JPXDecode"])
def test_a_picture_that_lacks_only_its_trailer_is_whole_and_unremarked(coding, caplog):
    grey, buffer = np.zeros((64, 64), np.uint8), io.BytesIO()
    Image.fromarray(grey).save(buffer, "JPEG" if coding == "DCTDecode" else "JPEG2000")
    content = {"FlateDecode": zlib.compress(grey)[:-4], "DCTDecode": buffer.getvalue()[:-2]}
    pdf = pdf_of_picture(content.get(coding, buffer.getvalue()), coding)
    assert ink_box(*pdf_tasks(pdf, dpi=72)) == (0, 0, 64, 64)
    assert caplog.text == ""


def test_a_deflated_picture_that_was_flushed_but_never_closed_is_whole():
    deflater = zlib.compressobj()
    content = deflater.compress(bytes(64 * 64)) + deflater.flush(zlib.Z_SYNC_FLUSH)
    assert ink_box(*pdf_tasks(pdf_of_picture(content, "FlateDecode"), dpi=72)) == (0, 0, 64, 64)


def test_text_that_no_font_can_draw_is_an_error_unless_it_is_invisible():
    def page(letters, mode=0):
        font = f"/Subtype /Type1 /BaseFont /Nonesuch /Encoding << /Differences [65 {letters}] >>"
        fonts = f"/Resources << /Font << /F << /Type /Font {font} >> >> >>"
        text = f"BT /F 24 Tf {mode} Tr 70 10 Td (AB) Tj ET"
        return pdf_tasks(typeset_pdf(page=fonts, more=text), dpi=72)[0]

    assert ink_box(page("/eacute /udieresis"))[2] > 80
    assert ink_box(page("/uni1780 /uni1781", mode=3))[2] == 54
    with pytest.raises(InputError, match="neither embedded nor installed"):
        page("/uni1780 /uni1781").picture()


def test_a_missing_page_fails_alone():
    first, missing, last = pdf_tasks(typeset_pdf(kids="3 0 R 9 0 R 3 0 R", count=3))
    assert ink_box(first) == ink_box(last)
    with pytest.raises(InputError, match=r"\(page 1\): damaged PDF"):
        missing.picture()


def animation(format, delays=(200, 50, 1000, 70)):
    frames, buffer = [Image.fromarray(numbered_frame(n)) for n in range(len(delays))], io.BytesIO()
    frames[0].save(buffer, format, save_all=True, append_images=frames[1:], duration=list(delays))
    return buffer.getvalue()


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("carried", [False, True])
def test_an_animation_gives_a_record_a_frame(format, carried, tmp_path):
    (tmp_path / "a").write_bytes(content := animation(format))
    tasks = list(tasks_from_bytes(content, "fast", Reading())) if carried else read(tmp_path)
    timing = [(t.record.frame, t.record.time, t.record.source["duration"]) for t in tasks]
    assert timing == [(0, 0, 0.2), (1, 0.2, 0.05), (2, 0.25, 1), (3, 1.25, 0.07)]
    again = read_again([tasks[n] for n in (0, 1, 3, 2)], tmp_path)
    assert [number_in(task.picture().whole()) for task in again] == [0, 1, 3, 2]


def test_an_animations_frames_are_chosen_as_a_videos_are(tmp_path):
    (tmp_path / "a.gif").write_bytes(animation("GIF", [0] * 9))  # Shown for 0.1 s each.
    assert [t.record.frame for t in read(tmp_path, start=0.2, end=0.7, every=2)] == [2, 4, 6]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_a_truncated_animation_ends_in_an_error(format, tmp_path):
    content = animation(format, [100] * 12)
    (tmp_path / f"a.{format}").write_bytes(content[: len(content) * 3 // 4])
    *_, (last, _) = each_picture(lambda _, picture: picture.whole(), [tmp_path], recipe="fast")
    assert "damaged" in last.error


def test_a_folder_says_what_was_passed_over_and_reports_what_is_damaged(tmp_path, caplog):
    PAGES[0].save(tmp_path / "good", "JPEG")
    (tmp_path / "broken.jpg").write_bytes(b"\0 not a picture")
    (tmp_path / "broken.pdf").write_bytes(b"\0 not a document")
    for name in ("a.txt", "b.txt", "script.ts", "go.mod", ".DS_Store"):
        (tmp_path / name).write_text("P1 is a word, and BM is another.\n" * 200)
    (tmp_path / "list.m3u8").write_text("ffconcat version 1.0\nfile good\n")
    PAGES[0].save(tmp_path / "camera.nef", "TIFF")
    PAGES[0].save(tmp_path / "drawing.eps")
    with zipfile.ZipFile(tmp_path / "slides.pptx", "w") as archive:
        for number in range(5):
            archive.write(tmp_path / "good", f"{number}.jpg")
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    names = [task.record.image.rpartition("/")[2] for task in read(tmp_path)]
    assert names == ["broken.jpg", "broken.pdf", "good"]
    (message,) = caplog.messages
    assert message.startswith(f"{tmp_path}: passed over 10 files (2 .txt, 1 hidden, ")
