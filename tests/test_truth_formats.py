import csv
import io
import json
import math
import zipfile

import cv2
import numpy as np
import pytest

from scenetext.core.errors import InputError
from scenetext.formats.datasets import load_dataset
from scenetext.formats.truth_set import load_truth

QUAD = "300,200,400,200,400,230,300,230"
CORNERS = [[300, 200], [400, 200], [400, 230], [300, 230]]
HEXAGON = "300,200,350,190,400,200,400,230,350,220,300,230"
TOTAL_TEXT = "x: [[300 400 400 300]], y: [[200 200 230 230]], ornt: [u'h'], transcriptions: "
SVT = """<tagset><image><imageName>img/a.jpg</imageName><taggedRectangles>
<taggedRectangle height="30" width="100" x="300" y="200"><tag>Exit</tag></taggedRectangle>
</taggedRectangles></image></tagset>"""
PUNCTUATED = [",", ";", "0;", "0,", "a,", ",a", ";;", "*", "Latin,", "Latin,a"]
COCO = {
    "images": [{"id": 4, "file_name": "a.jpg"}],
    "annotations": [{"image_id": 4, "bbox": [300, 200, 100, 30], "text": "Exit"}],
}
LABELME = {
    "imagePath": "..\\a.jpg",
    "shapes": [{"label": "Exit", "shape_type": "rectangle", "points": [[400, 230], [300, 200]]}],
}
ORIENTED = {"label": "Exit", "shape_type": "oriented_rectangle", "points": CORNERS}
POINTS = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in CORNERS)
VIDEO = f'<Frames><frame ID="1"><object Transcription="Exit">{POINTS}</object></frame></Frames>'


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def regions(folder, content, name="gt_a.txt"):
    return load_truth(write(folder, {name: content})).get("photos/a.png").regions


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt_a.txt", '300 200 399 229 "Exit"\n'),
        ("gt_a.txt", '300, 200, 399, 229, "Exit"'),
        ("gt_a.txt", '300,200,399,229 "Exit"'),
        ("res_a.txt", "300,200,399,229,Exit"),
        ("gt_a.txt", f"\ufeff\r\n{QUAD},Exit\r\n \r\n,,,,\r\n"),
        ("gt_a.txt", f"{QUAD},Exit\r\r"),
        ("a.txt", f"  {QUAD.replace(',', '  ')} Exit "),
        ("gt_a.txt", f"{QUAD.replace(',', ' ')},Exit"),
        ("gt_a.txt", QUAD.replace(",", "\t") + "\tExit"),
        ("gt_a.txt", QUAD.replace(",", ".0,") + ".00,Exit"),
        ("gt_a.csv", QUAD.replace(",", ",0;") + ",0;Exit"),
        ("gt_a.txt", '"' + QUAD.replace(",", '","') + '","Exit"'),
        ("poly_gt_a.txt", f"{TOTAL_TEXT}[u'Exit']"),
        ("poly_gt_a.txt", TOTAL_TEXT.replace("400 400", "400\n  400") + "[u'Exit']\n\n"),
        ("test.xml", SVT),
        ("Label.txt", "x/a.jpg\t" + json.dumps([{"transcription": "Exit", "points": CORNERS}])),
        ("coco.json", json.dumps(COCO)),
        ("a.json", json.dumps(LABELME)),
        ("words.csv", "Survey\n\nImage;Left;Top;Right;Bottom;Text\na.jpg;300;200;400;230;Exit\n;;"),
    ],
)
def test_one_word_however_it_was_saved(tmp_path, name, content):
    (word,) = regions(tmp_path, content, name)
    assert (word.polygon.tolist(), word.text, word.ignore) == (CORNERS, "Exit", False)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_icdar_2013_texts_survive_a_spreadsheet_that_split_them_at_commas(tmp_path, separator):
    texts = ["Exit", "Essex,", "1,50", "a, b,c", ",", "a;b", "12"]
    rows = [f'300, 200, 399, 229, "{text}"'.split(",") for text in texts]
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows(
        [*map(int, row[:4]), *row[4:], *[""] * (7 - len(row))] for row in rows
    )
    assert [word.text for word in regions(tmp_path, saved.getvalue())] == texts


@pytest.mark.parametrize(
    "text", ["7", "1,888", "36,000,000", "a,b", 'a "b"', "1,2,3", "5 km", *PUNCTUATED]
)
@pytest.mark.parametrize("separator", [",", " "])
def test_text_is_not_taken_for_corners(tmp_path, text, separator):
    row = QUAD.replace(",", separator) + separator
    word, _ = regions(tmp_path, f"{row}{text}\n{row}Exit")
    assert (word.polygon.tolist(), word.text) == (CORNERS, text)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("100", "100"),
        ("1,888", "1,888"),
        ("36,000,000", "36,000,000"),
        *((text, text) for text in PUNCTUATED),
        ('"1,2,3"', "1,2,3"),
        (r'"a \"b\""', 'a "b"'),
        ('"a ""b"""', 'a "b"'),
    ],
)
def test_text_after_a_polygon(tmp_path, written, text):
    word, _ = regions(tmp_path, f"{HEXAGON},{written}\n{HEXAGON},Exit")
    assert (len(word.polygon), word.text) == (6, text)


def test_polygons_without_text_keep_their_last_corner(tmp_path):
    assert [len(word.polygon) for word in regions(tmp_path, f"{HEXAGON}\n{QUAD}")] == [6, 4]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ([f"{QUAD},0;"], ["0;"]),
        ([f"{QUAD},,"], [","]),
        ([f"{QUAD.replace(',', ';')};;"], [";"]),
        ([f"{QUAD},Latin,a,b", f"{QUAD},None,###", f"{QUAD},Symbols,,"], ["a,b", None, ","]),
        ([f"{QUAD},a,b", f"{QUAD},c,", f"{QUAD},,"], ["a,b", "c", None]),
        ([f"{HEXAGON},a,", f"{QUAD},25,", f"{HEXAGON},"], ["a", "25", None]),
        (['1,2,3,4," ""a"""', '1,2,3,4," ""###"""'], ["a", None]),
        ([f"{QUAD},cafe\u0301"], ["café"]),
        ([rf"{TOTAL_TEXT}[u'caf\xe9\'s']", f"{TOTAL_TEXT}[u'#']"], ["café's", "#"]),
    ],
)
def test_scripts_and_empty_cells_are_not_text_but_punctuation_is(tmp_path, rows, texts):
    assert [word.text for word in regions(tmp_path, "\n".join(rows))] == texts


def paddle_row(*texts):
    return "a.jpg\t" + json.dumps([{"transcription": text, "points": CORNERS} for text in texts])


@pytest.mark.parametrize(
    "files",
    [
        {"Label.txt": paddle_row("Exit", "*", "###")},
        {"Label.txt": paddle_row("Exit"), "rec_gt.txt": "1 2 3.jpg\tExit", "fileState.txt": "a\t1"},
        {"poly_gt_a.txt": f"{TOTAL_TEXT}[u'Exit']\n" + TOTAL_TEXT.replace("'h'", "'#'") + "[]"},
        {"a.json": json.dumps(LABELME | {"shapes": [ORIENTED]})},
        {"a_GT.xml": VIDEO, "a_GT.txt": '"1001","Más"'.encode("latin-1")},
    ],
)
def test_each_tools_conventions_leave_one_word_and_no_warning(tmp_path, caplog, files):
    (entry,) = load_truth(write(tmp_path, files)).entries.values()
    assert [word.text for word in entry.truth.regions if not word.ignore] == ["Exit"]
    assert not caplog.text


def test_another_list_that_ends_in_gt_is_passed_over_aloud(tmp_path, caplog):
    write(tmp_path, {"gt_a.txt": QUAD, "crops_gt.txt": "1.jpg\tExit"})
    assert list(load_truth(tmp_path).entries) == ["a"]
    assert "crops_gt.txt: passed over" in caplog.text


@pytest.mark.parametrize(
    ("name", "start"), [("a.json", ""), ("a.json", '{"shapes": '), ("Label.txt", 'a\t[{"x": ')]
)
@pytest.mark.parametrize("value", ["[" * 200_000 + "]" * 200_000, "1" * 5000], ids=["deep", "long"])
def test_absurd_json_is_refused(tmp_path, name, start, value):
    with pytest.raises(InputError, match=f"{name}:1: "):
        regions(tmp_path, start + value + "}]", name)


def test_a_zip_is_refused_from_its_index_if_its_labels_unpack_to_too_much(tmp_path):
    with zipfile.ZipFile(tmp_path / "gt.zip", "w") as archive:
        for name, size in (("a.jpg", 10**9), ("gt_a.txt", 40 * 10**6), ("gt_b.txt", 40 * 10**6)):
            archive.writestr(name, QUAD)
            archive.getinfo(name).file_size = size
    with pytest.raises(InputError, match=r"gt\.zip: 80 MB to unpack is over the limit of 64 MB"):
        load_truth(tmp_path / "gt.zip")


def test_dont_care(tmp_path):
    rows = regions(tmp_path / "rows", f"{HEXAGON},###\n3,4,###\n{QUAD},#")
    marked = TOTAL_TEXT.replace("'h'", "'#'")
    original = regions(tmp_path / "original", f"{marked}[u'#']\n{TOTAL_TEXT}[u\"it's\"]")
    assert [(word.ignore, word.text) for word in rows] == [(True, None), (False, "#")]
    assert [(word.ignore, word.text) for word in original] == [(True, None), (False, "it's")]


def test_msra_lines_turn_clockwise_about_their_centre(tmp_path):
    truths = load_truth(write(tmp_path, {"a.gt": f"0 1 100 100 40 20 {math.pi / 2}\r\n"}))
    (line,) = truths.get("a.JPG").regions
    assert (truths.level, line.ignore) == ("lines", True)
    np.testing.assert_allclose(line.polygon, [[130, 90], [130, 130], [110, 130], [110, 90]])


def test_characters_and_their_mask(tmp_path):
    mask = np.full((10, 30, 3), 255, np.uint8)
    mask[2:8, 2:5] = mask[2:8, 20:22] = (30, 20, 10)
    mask[2:8, 8:9] = 0
    mask[0, 0] = 9
    rows = '10 20 30 3 5 2 2 4 7 "a"\n0 0 0 8 5 8 2 8 7 """\n\n#10 20 30 20 5 20 2 21 7 " "\n'
    write(tmp_path, {"a_GT.txt": rows, "a_GT.bmp": cv2.imencode(".bmp", mask)[1].tobytes()})
    truth = load_truth(tmp_path).get("a.jpg")
    described = [(c.text, c.word, c.ignore) for c in truth.characters]
    assert described == [("a", 0, False), ('"', 0, False), (" ", 1, True)]
    assert np.bincount(truth.character_mask().ravel() + 1).tolist() == [1, 263, 18, 6, 12]
    assert [word.box for word in truth.regions] == [(2, 2, 9, 8), (20, 2, 22, 8)]


def test_a_character_file_may_be_all_dont_care(tmp_path):
    (word,) = regions(tmp_path, '#10 20 30 3 5 2 2 4 7 "a"', "a_GT.txt")
    assert word.ignore


def test_video_ids_count_from_one_and_corners_come_in_any_order(tmp_path):
    points = "".join('<Point x="{}" y="{}"/>'.format(*CORNERS[i]) for i in (0, 2, 1, 3))
    words = f'<object Transcription="Exit">{points}</object><object Quality="LOW">{points}</object>'
    write(tmp_path, {"clip_GT.xml": f'<Frames><frame ID="3">{words}</frame></Frames>'})
    truths = load_truth(tmp_path)
    clear, faint = truths.get("clip.mp4", frame=2).regions
    assert (clear.polygon.tolist(), clear.ignore, faint.ignore) == (CORNERS, False, True)
    assert truths.get("clip.mp4", frame=3).regions == []
    assert truths.get("other.mp4", frame=2) is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt_a.txt", f"{QUAD},a\n\n300,200,400,200,400,230,300,b"),
        ("gt_a.txt", f"{QUAD},a\n{QUAD},a\n300,200,400,200,b"),
        ("gt_a.txt", f"{QUAD},a\n\n{QUAD.replace('400', '4OO')},b"),
        ("gt_a.txt", f"{QUAD},a\n\n{QUAD.replace('400', '4e50')},b"),
        ("gt_a.txt", f"{HEXAGON},a\n\n{HEXAGON[4:]},b"),
        ("gt_a.txt", '1 2 3 4 "a"\n\n1 2 3 "b"'),
        ("gt_a.txt", '1 2 3 4 "a"\n\n9 2 3 4 "b"'),
        ("gt_a.txt", f"{QUAD},a\n\n{QUAD},café".encode("latin-1")),
        ("a.gt", "0 0 1 2 3 4 0.1\n1 0 1 2 3 4 0.1\n2 0 1 2 3 4"),
        ("a.gt", "\n\n0 0 1 2 3 4"),
        ("a_GT.txt", '1 2 3 5 5 4 4 6 6 "a"\n\n1 2 3 5 5 4 4 6 "b"'),
        ("poly_gt_a.txt", f"{TOTAL_TEXT}[u'a']\n\n{TOTAL_TEXT.replace('200 ', '')}[u'b']"),
        ("test.xml", "\n" + SVT.replace('x="300"', 'x="left"')),
        ("test.xml", SVT[:-3]),
        ("Label.txt", 'a.jpg\t[]\n\nb.jpg\t[{"points": 3}]'),
        ("coco.json", '{\n"images": [],\n"annotations": [,]}'),
        ("words.csv", "image,left,top,right,bottom\na.jpg,1,2,3,4\na.jpg,1,2,3"),
    ],
)
def test_a_malformed_row_is_named(tmp_path, name, content):
    with pytest.raises(InputError, match=f"{name}:3: "):
        regions(tmp_path, content, name)


def test_zips_and_stray_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "gt.zip", "w") as archive:
        archive.writestr("gt/gt_a.txt", f"{QUAD},Exit")
        archive.writestr("gt/notes.txt", "Labelled in 2015")
        archive.writestr("gt/info.json", "{}")
        archive.writestr("__MACOSX/gt/._gt_a.txt", b"\xff\0")
    assert list(load_truth(tmp_path / "gt.zip").entries) == ["a"]
    assert list(load_truth(tmp_path).entries) == ["a"]
    with pytest.raises(InputError, match=r"bad\.zip: cannot read"):
        load_truth(write(tmp_path, {"bad.zip": "PK"}) / "bad.zip")


def test_an_ambiguous_stem_is_an_error(tmp_path):
    with pytest.raises(InputError, match="'a' is ambiguous"):
        load_truth(write(tmp_path, {"x/gt_a.txt": QUAD, "y/a.txt": QUAD}))
    with pytest.raises(InputError, match="'a' is ambiguous"):
        load_dataset(write(tmp_path / "x", {"a.jpg": "", "a.png": ""}))


def test_a_dataset_splits_and_leaves_out_unlabelled_images(tmp_path, caplog):
    images = {f"images/{name}": "" for name in ("a.JPG", "b c.png", "unlabelled.jpg")}
    write(tmp_path, {**images, "gt/gt_a.txt": QUAD, "gt/gt_b c.txt": ""})

    def names(split):
        return [sample.image.name for sample in load_dataset(tmp_path, split)]

    assert (names("train"), names("validation")) == (["a.JPG", "b c.png"], [])
    assert "unlabelled.jpg" in caplog.text
    write(tmp_path, {"validation.txt": "\ufeffb c.jpg\r\n"})
    assert (names("train"), names("validation")) == (["a.JPG"], ["b c.png"])


def test_linked_folders_are_followed(tmp_path):
    write(tmp_path, {"set/images/a.jpg": "", "labels/gt_a.txt": QUAD})
    (tmp_path / "set/gt").symlink_to(tmp_path / "labels")
    (tmp_path / "set/loop").symlink_to(tmp_path / "set")
    (sample,) = load_dataset(tmp_path / "set")
    assert sample.truth.regions[0].polygon.tolist() == CORNERS


def test_a_folder_without_labels_is_pictures_without_text(tmp_path):
    (sample,) = load_dataset(write(tmp_path, {"images/1.webp": "", "validation.txt": "1.webp"}))
    assert sample.truth.regions == []


@pytest.mark.parametrize(
    ("folder", "images", "cared_for"),
    [("icdar2015/train", 1000, 4468), ("svt", 249, 647), ("no-text", 330, 0)],
)
def test_public_sets_have_their_published_sizes(shared, folder, images, cared_for):
    samples = load_dataset(shared / "data" / folder)
    assert len(samples) == images
    assert sum(not word.ignore for s in samples for word in s.truth.regions) == cared_for
