import csv
import json
import re
import zipfile
from pathlib import Path

import pytest

from scenetext.core.errors import UsageError
from scenetext.formats.datasets import load_dataset
from scenetext.formats.results import read_results, sound_records
from scenetext.formats.truth_set import load_truth
from scenetext.outputs.exporting import export
from scenetext.scoring.evaluation import evaluate

TEXT = '=1,"二"'
TILTED = {"polygon": [[10, 12], [50, 10], [51, 20], [11, 22]], "score": 0.9, "text": TEXT}
CURVED = {"polygon": [[10, 60], [30, 50], [50, 60], [50, 70], [30, 60], [10, 70]], "score": 0.5}
OUTPUTS = {
    "icdar2013": "out",
    "icdar2015": "out",
    "labelme": "out",
    "paddleocr": "out/Label.txt",
    "coco": "out/coco.json",
    "csv": "out/words.csv",
    "hocr": "out",
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*records):
    lines = []
    for fields in records:
        Path(fields["image"]).parent.mkdir(exist_ok=True)
        Path(fields["image"]).touch()
        defaults = {"version": 1, "recipe": "fast", "width": 100, "height": 80}
        lines.append(json.dumps(defaults | {"words": [TILTED, CURVED]} | fields) + "\n")
    Path("found.jsonl").write_text("".join(lines))
    return [Path("found.jsonl")]


def with_texts(*texts):
    words = [TILTED | {"id": index, "text": text} for index, text in enumerate(texts)]
    return {"image": "a.jpg", "words": words}


@pytest.mark.parametrize(("form", "output"), OUTPUTS.items())
def test_eval_and_training_read_every_format_back(form, output):
    found = save({"image": "photos/é 1.2.jpg"}, {"image": "photos/blank.png", "words": []})
    export(found, form, Path(output))
    protocol = "deteval" if form.startswith("icdar") else "iou"
    truths = load_truth(Path(output))
    for results in (read_results(found), read_results([Path(output)])):
        total = evaluate(results, truths, protocol).total
        assert (total.f, total.truth) == (1, 2)
    samples = load_dataset(Path())
    assert len(samples) == (1 if form == "csv" else 2)
    tilted, curved = samples[-1].truth.regions
    assert (tilted.box, curved.box) == ((10, 10, 51, 22), (10, 50, 50, 70))
    assert (tilted.text, curved.text) == (TEXT, None)
    if not form.startswith("icdar"):
        assert curved.polygon.tolist() == CURVED["polygon"]


@pytest.mark.parametrize(("form", "output"), OUTPUTS.items())
def test_any_text_comes_back_as_that_text(form, output):
    texts = ["###", "\\###", "*", ",", "0;", '"', "a\\", "1,2", "'=1", "-5", "Latin,a", "<b>&amp;"]
    export(save(with_texts(*texts)), form, Path(output))
    regions = load_truth(Path(output)).get("a.jpg").regions
    assert [(region.text, region.ignore) for region in regions] == [(t, False) for t in texts]


@pytest.mark.parametrize(("form", "output"), OUTPUTS.items())
def test_a_text_adds_no_row_and_no_control_code(form, output):
    export(save(with_texts("a\r\n1,2,3,4,5,6,7,8,b\u2028c", "\x1b[2J\x00\x9b")), form, Path(output))
    first, _ = load_truth(Path(output)).get("a.jpg").regions
    assert first.text.split() == ["a", "1,2,3,4,5,6,7,8,b", "c"]
    (file,) = Path("out").glob("[!.]*")
    assert all(row.isprintable() for row in re.split("[\n\t]", file.read_text()))


def test_a_word_in_csv_names_its_line():
    lines = [TILTED | {"id": 7, "words": [2, 0]}, TILTED | {"id": 8, "words": [1]}]
    export(save(with_texts(*"abcd") | {"lines": lines}), "csv", Path("words.csv"))
    rows = csv.DictReader(Path("words.csv").read_text().splitlines())
    assert {row["text"]: row["line"] for row in rows} == {"a": "7", "b": "8", "c": "7", "d": ""}


def test_hocr_tools_read_lines_in_order_from_one_file_or_many():
    hocr_lines = pytest.importorskip("hocr_tools_lib.tools.hocr_lines")
    nodes = pytest.importorskip("hocr_tools_lib.utils.node_utils")
    html = pytest.importorskip("lxml.html")
    page = with_texts("<i>", "Café", "alone") | {"lines": [TILTED | {"id": 7, "words": [1, 0]}]}
    found = save(*(page | {"image": 'a "b".tif', "page": number} for number in (0, 1)))
    export(found, "hocr", Path("pages"))
    export(found, "hocr", Path("all.hocr"))
    lines = ["Café <i>", "alone"]
    assert list(hocr_lines.lines('pages/a "b"_page1.hocr')) == lines
    assert list(hocr_lines.lines("all.hocr")) == 2 * lines
    line = html.parse("all.hocr").xpath("//*[@class='ocr_line']")[0]
    assert tuple(nodes.get_bbox(line)) == (10, 10, 51, 22)
    assert nodes.get_prop(line, "baseline") == "-0.050 0"
    assert list(load_truth(Path("all.hocr")).entries) == ['a "b"_page0', 'a "b"_page1']


def test_tesseracts_hocr_pairs_with_its_image():
    word = "<span class='ocrx_word' title='bbox 1 2 30 9; x_wconf 9'><strong>Exit</strong></span>"
    page = f"<div class='ocr_page' title='image \"a.png\"; bbox 0 0 9 9; ppageno 0'>{word}</div>"
    Path("out.hocr").write_text(f"<html><body>{page}</body></html>")
    (region,) = load_truth(Path("out.hocr")).get("a.png").regions
    assert (region.box, region.text) == ((1, 2, 30, 9), "Exit")


@pytest.mark.parametrize(("form", "output"), OUTPUTS.items())
def test_frames_and_pages_stay_apart(form, output):
    parts = [{"image": "a.mp4", "frame": n} for n in (0, 1)]
    found = save(*parts, *({"image": "b.tif", "page": n} for n in (0, 1)))
    export(found, form, Path(output))
    total = evaluate(sound_records(found), load_truth(Path(output))).total
    assert (total.images, total.f) == (4, 1)


@pytest.mark.parametrize(
    ("form", "rows"),
    [
        ("icdar2013", b"10,10,50,21\r\n10,50,49,69\r\n"),
        ("icdar2015", b"10,12,50,10,51,20,11,22\r\n10,50,50,50,50,70,10,70\r\n"),
    ],
)
def test_a_submission_holds_bare_rows_and_keeps_namesakes(form, rows):
    unread = {"words": [{"polygon": TILTED["polygon"]}, CURVED]}
    found = save(unread | {"image": "x/img_1.jpg"}, unread | {"image": "y/img_1.jpg"})
    export(found, form, Path("s.zip"))
    with zipfile.ZipFile("s.zip") as archive:
        assert archive.namelist() == ["res_img_1.txt", "res_img_1~2.txt"]
        assert archive.read("res_img_1.txt") == rows


@pytest.mark.parametrize("form", ["labelme", "paddleocr", "coco", "csv"])
def test_training_tells_namesakes_apart_by_their_paths(form):
    found = save({"image": "x/a.jpg"}, {"image": "y/a.jpg", "words": [TILTED]})
    export(found, form, Path(OUTPUTS[form]))
    samples = load_dataset(Path("out"))
    assert [(s.image.parent.name, len(s.truth.regions)) for s in samples] == [("x", 2), ("y", 1)]


def test_pycocotools_reads_and_scores_the_coco_file():
    coco = pytest.importorskip("pycocotools.coco")
    cocoeval = pytest.importorskip("pycocotools.cocoeval")
    export(save({"image": "a.jpg"}, {"image": "b.jpg"}), "coco", Path("coco.json"))
    truth = coco.COCO("coco.json")
    curved = truth.loadAnns(truth.getAnnIds(imgIds=2))[1]
    assert (curved["bbox"], curved["area"]) == ([10, 50, 40, 20], 400)
    results = truth.loadRes(json.loads(Path("coco.json").read_text())["annotations"])
    scoring = cocoeval.COCOeval(truth, results, "segm")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_lines_come_back_as_lines():
    export(save({"image": "a.jpg", "lines": [TILTED]}), "coco", Path("coco.json"), "lines")
    truths = load_truth(Path("coco.json"))
    assert (truths.level, len(truths.get("a.jpg").regions)) == ("lines", 1)


def test_neither_inputs_nor_peoples_labels_are_overwritten():
    found = save({"image": "a.jpg"})
    for output in (found[0], Path("a.jpg")):
        with pytest.raises(UsageError):
            export(found, "csv", output)
    Path("a.json").write_text("corrected")
    export(found, "labelme", Path())
    assert Path("a.json").read_text() == "corrected"
    assert json.loads(Path("a~2.json").read_text())["imagePath"] == "a.jpg"
    Path("a~2.json").write_text("corrected too")
    export(found, "labelme", Path())
    assert Path("a~2.json").read_text() == "corrected too"


def test_the_command_keeps_text_as_text_and_goes_on_past_an_error_record(sh):
    save({"image": "bad.jpg", "error": "bad.jpg: truncated"}, {"image": "=a.jpg"})
    done = sh("scenetext export --format csv < found.jsonl", status=1)
    rows = [(row["image"], row["text"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert rows == [("./=a.jpg", f"'{TEXT}"), ("./=a.jpg", "")]
    assert "bad.jpg: truncated" in done.stderr
