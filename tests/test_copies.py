"""`redact` and `erase` on PDFs, animations and clips, and `erase` itself."""

import av
import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest
from handmade import flat, load_image, names_in, save_image, write_text
from PIL import Image, ImageSequence

from scenetext.outputs.erasing import inpaint

GROUND = flat(320, 160, (40, 110, 170))
TOP, TOP_BOX = write_text(GROUND, "HARBOUR", (30, 20), 40)
BOTH, BOTTOM_BOX = write_text(TOP, "Museum", (30, 100), 40)


def has_white(pixels, box=(0, 0, None, None)):
    return (np.asarray(pixels)[box[1] : box[3], box[0] : box[2]].min(axis=2) > 180).any()


@pytest.fixture
def document(tmp_path):
    """Three pages of 230.4 x 115.2 points, with a title and an attachment."""
    pages = [Image.fromarray(pixels) for pixels in (TOP, GROUND, BOTH)]
    options = {"save_all": True, "append_images": pages[1:], "resolution": 100}
    pages[0].save(tmp_path / "plain.pdf", title="SECRET", **options)
    with pdfium.PdfDocument(tmp_path / "plain.pdf") as pdf:
        pdf.new_attachment("SECRET.txt").set_data(b"SECRET")
        pdf.save(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    "command",
    [
        "scenetext redact a.pdf",
        "scenetext erase --image-stdin < a.pdf",
        "scenetext detect a.pdf --dpi 100 | sed -n 1p | scenetext redact",
    ],
)
@pytest.mark.usefixtures("document")
def test_a_pdf_keeps_its_pages_and_nothing_else(sh, tmp_path, command):
    sh(f"{command} -o out.pdf")
    with pdfium.PdfDocument(tmp_path / "out.pdf") as pdf:
        assert pdfium.raw.FPDF_DocumentHasValidCrossReferenceTable(pdf)
        assert not any(pdf.get_metadata_dict().values()) and not pdf.count_attachments()
        assert [page.get_size() for page in pdf] == [pytest.approx((230.4, 115.2), abs=0.4)] * 3
        for page in pdf:
            pixels = np.array(page.render(rev_byteorder=True).to_numpy())[:-1, :-1]
            assert not has_white(pixels) and not page.get_textpage().count_chars()
            assert np.abs(pixels[-3, -3] - GROUND[0, 0].astype(int)).max() < 6


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("sed 2d", "needs a record for every part"),
        ("tac", "needs a record for every part"),
        ("sed 3p", "once, and in order"),
        ("""sed '2s/^{/{"error":"out of memory",/'""", "no copy was written"),
    ],
)
@pytest.mark.usefixtures("document")
def test_a_pdf_with_a_doubtful_page_gets_no_copy(sh, tmp_path, edit, cause):
    sh("scenetext detect a.pdf --recipe fast --dpi 50 -o r.jsonl")
    assert cause in sh(f"{edit} r.jsonl | scenetext redact --as-given -o out", status=1).stderr
    assert names_in(tmp_path / "out") == []


@pytest.mark.parametrize(("given", "written"), [("a.gif", "a.gif"), ("a.webp", "a.png")])
def test_an_animation_keeps_every_frame_and_its_timing(sh, tmp_path, given, written):
    moved = np.roll(TOP, 1, axis=1)
    frames, times = [Image.fromarray(p) for p in (GROUND, TOP, moved, BOTH)], [300, 40, 500, 1200]
    options = {"duration": times, "comment": "SECRET", "xmp": b"SECRET", "lossless": True}
    frames[0].save(tmp_path / given, save_all=True, append_images=frames[1:], **options)
    sh(f"scenetext redact {given} -o out")
    assert b"SECRET" not in (tmp_path / "out" / written).read_bytes()
    with Image.open(tmp_path / "out" / written) as copy:
        shown = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(copy)]
    assert [duration for _, duration in shown] == times
    assert np.array_equal(shown[0][0], GROUND)
    assert not any(has_white(pixels) for pixels, _ in shown)


def write_sounding_clip(path, sound, times):
    with av.open(str(path), "w") as clip:
        clip.metadata["title"] = "SECRET"
        video, audio = clip.add_stream("libx264", 25), clip.add_stream(sound, 48000, layout="mono")
        video.codec_context.height, video.codec_context.width = BOTH.shape[:2]
        for time in times:
            frame = av.VideoFrame.from_ndarray(BOTH, "rgb24")
            frame.pts = round(25 * time)
            clip.mux(video.encode(frame))
        clip.mux(video.encode())
        seconds = np.arange(48000)[None] / 48000
        beep = np.sin(2000 * seconds) * (seconds > 0.5) * 0.5
        frame = av.AudioFrame.from_ndarray(beep.astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        clip.mux([*audio.encode(frame), *audio.encode()])


@pytest.mark.parametrize(("name", "sound"), [("a.mp4", "aac"), ("a.mkv", "pcm_s16le")])
def test_erase_changes_a_clip_only_where_and_when_it_is_told(sh, tmp_path, name, sound):
    times = [0, 0.04, 0.4, 0.44, 0.8]
    write_sounding_clip(tmp_path / name, sound, times)
    sh(f"scenetext erase {name} --region 0,80,320,160 --start 0.04 --end 0.5 -o out.mp4")
    assert b"SECRET" not in (tmp_path / "out.mp4").read_bytes()
    with av.open(tmp_path / "out.mp4") as clip:
        decoded = list(clip.decode())
    frames = [frame for frame in decoded if isinstance(frame, av.VideoFrame)]
    assert [frame.time for frame in frames] == pytest.approx(times)
    pictures = [frame.to_ndarray(format="rgb24") for frame in frames]
    assert [has_white(p, BOTTOM_BOX) for p in pictures] == [True, False, False, False, True]
    assert all(has_white(pixels, TOP_BOX) for pixels in pictures)
    assert np.abs(pictures[2][90:] - GROUND[90:].astype(int)).mean() < 4
    sounds = [frame for frame in decoded if isinstance(frame, av.AudioFrame)]
    loud = np.flatnonzero(np.hstack([frame.to_ndarray()[0] for frame in sounds]) > 0.25)
    assert sounds[0].time + loud[[0, -1]] / 48000 == pytest.approx([0.5, 1], abs=0.01)
    assert "between" in sh(f"scenetext erase {name} --fps 1 -o few.mp4", status=2).stderr


def test_erase_leaves_the_ground_of_a_still(sh, tmp_path):
    save_image(tmp_path / "a.png", BOTH)
    sh("scenetext detect a.png | scenetext erase -o out")
    assert cv2.absdiff(load_image(tmp_path / "out/a.png"), GROUND).max() < 10


def test_holes_of_any_size_are_filled_and_nothing_else_changes():
    ramp = np.repeat(np.linspace(60, 160, 600).astype(np.uint8)[None, :, None], 400, 0).repeat(3, 2)
    mask = np.zeros((400, 600), np.uint8)
    mask[50:350, 100:300] = mask[0:5, 500:520] = 255
    pixels = np.where(mask[..., None], 255, ramp).astype(np.uint8)
    inpaint(pixels, mask)
    assert np.array_equal(pixels[mask == 0], ramp[mask == 0])
    assert cv2.absdiff(pixels, ramp).max() < 20


def test_a_hole_in_even_ground_takes_its_colour_and_one_in_a_ramp_follows_the_ramp():
    mask = np.zeros((40, 200), np.uint8)
    mask[15:25, 20:80] = mask[15:25, 120:180] = 255
    ground = np.dstack([np.tile(np.arange(200, dtype=np.uint8).clip(100), (40, 1))] * 3)
    pixels = np.where(mask[..., None], 255, ground).astype(np.uint8)
    inpaint(pixels, mask)
    assert np.array_equal(pixels[:, :100], ground[:, :100])
    assert np.abs(pixels.astype(int) - ground).max() < 8
