import copy
import re
import shutil
from html.parser import HTMLParser
from importlib import resources

import pytest
from handmade import add_word, flat, record_for, save_image, save_records, write_text

from scenetext.core.errors import InputError
from scenetext.core.picture import Picture
from scenetext.core.records import Component
from scenetext.formats.truth import Region, Truth, rectangle
from scenetext.formats.truth_set import load_truth
from scenetext.outputs.loss_reasons import EASED, RULES, mismatches, reasons_for
from scenetext.outputs.losses import find_losses, score_stages
from scenetext.outputs.report import page
from scenetext.outputs.review import review
from scenetext.recipes import STAGES
from scenetext.run.pipeline import run_recipe

NAME = '<img src=x onerror="alert(1)">&amp;'
ROWS = {"found": 5, "filtered": 30, "ungrouped": 55, "<b>loose": 80, "unseen": 130}


def after(record, stage):
    later = copy.deepcopy(record)
    later.stages.append({"name": stage})
    return later


@pytest.fixture
def run(tmp_path):
    """Three stages on two images. In the second, four labels are lost, each in its own way."""
    (tmp_path / "gt").mkdir()
    runs = {"1.jsonl": [], "2.jsonl": [], "10.jsonl": []}
    for name, rows in (("easy", {"found": 5}), (NAME, ROWS)):
        save_image(tmp_path / f"{name}.png", pixels := flat(200, 160))
        labels = (f'10, {top}, 69, {top + 19}, "{text}"' for text, top in rows.items())
        (tmp_path / "gt" / f"gt_{name}.txt").write_text("\n".join(labels))
        first = after(record_for(pixels, f"{name}.png"), "swt")
        first.components = [
            Component(id=first.new_id(), box=(left, top, left + 18, top + 20))
            for top in list(rows.values())[:4]
            for left in (10, 30, 50)
        ]
        second = after(first, "svm-filter")
        second.components = [c for c in second.components if c.box[1] != ROWS["filtered"]]
        third = after(second, "group-lines")
        add_word(third, (10, 5, 70, 25), line=True)
        if len(rows) > 1:
            add_word(third, (10, 80, 190, 120), line=True)
        for records, record in zip(runs.values(), (first, second, third), strict=True):
            records.append(record)
    (tmp_path / "run").mkdir()
    for file, records in runs.items():
        save_records(tmp_path / "run" / file, records)
    return sorted(runs.items())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_each_missed_word_is_traced_to_its_stage(run, tmp_path):
    cases, totals, _ = review(run, load_truth(tmp_path / "gt"), "deteval", "words")
    worst = cases[0]
    assert {
        worst.truth.regions[loss.region].text: (totals[loss.stage].name, loss.cause)
        for loss in worst.losses
    } == {
        "unseen": ("swt", "never proposed"),
        "filtered": ("svm-filter", "dropped"),
        "ungrouped": ("group-lines", "dropped"),
        "<b>loose": ("group-lines", "outline does not match"),
    }
    assert not cases[1].losses
    assert [totals[1].items["components", what] for what in ("kept", "dropped")] == [12, 3]
    assert totals[2].counts.recall == pytest.approx(2 / 6)


def blame(*stages):
    """For a word at 0, 0, 100, 20 and the boxes that `swt`, `sce` and `group-lines` leave."""
    records = [after(record_for(flat()), "swt")]
    records.append(after(records[0], "sce"))
    for record, boxes in zip(records, stages, strict=False):
        record.components = [Component(id=i, box=box) for i, box in enumerate(boxes)]
    records.append(after(records[1], "group-lines"))
    for box in stages[2]:
        add_word(records[2], box, line=True)
    truth = Truth([Region(rectangle(0, 0, 100, 20))])
    (loss,) = find_losses(
        truth, records, score_stages(truth, records, "deteval", "words"), "deteval"
    )
    return records[loss.stage].stages[-1]["name"], loss.cause


def test_shadows_and_a_stray_letter_do_not_hold_a_word():
    clutter = [(0, 0, 18, 20), (20, 8, 95, 20), (30, 0, 40, 7), (60, 0, 70, 7)]
    assert blame(clutter, clutter, []) == ("swt", "never proposed")


def test_the_stage_that_lost_letters_is_blamed_for_the_short_word():
    letters = [(left, 0, left + 18, 20) for left in range(0, 100, 20)]
    assert blame(letters, letters[:3], [(0, 0, 60, 20)]) == ("sce", "dropped")
    assert blame(letters[:3], letters[:3], [(0, 0, 60, 20)]) == ("swt", "never proposed")


@pytest.fixture(scope="module")
def sign():
    pixels, box = write_text(flat(320, 160), "HARBOUR", (40, 50), size=48)
    return Picture.of(pixels), Truth(
        [Region(rectangle(*box)), Region(rectangle(40, 125, 200, 155))]
    )


@pytest.mark.parametrize(
    ("recipe", "option", "value"),
    [
        ("fast", "textmap.min_score", 1.0),
        ("cold", "rf-filter.component_score", 1.0),
        ("stroke", "group-lines.min_evidence", 9.0),
        ("stroke", "cnn-verify.min_score", 1.0),
    ],
)
def test_the_score_and_threshold_that_lost_a_word_are_named(sign, recipe, option, value):
    picture, truth = sign
    stage, _, name = option.partition(".")
    record = run_recipe(picture, recipe, {option: value})
    word, blank = reasons_for(truth, record, picture, "deteval", "words").values()
    *_, score = re.findall(r"([\d.]+), under", word.detail)
    assert word.stage == stage
    assert word.detail.endswith(f"under --{name.replace('_', '-')} {value}")
    assert 0.5 < float(score) <= value
    assert (blank.cause, blank.detail) == ("never proposed", RULES[record.stages[0]["name"]])


def test_an_edited_record_gets_no_made_up_reason(sign):
    picture, truth = sign
    record = run_recipe(picture, "fast")
    record.words = []
    with pytest.raises(InputError, match="another result"):
        reasons_for(truth, record, picture, "deteval", "words")


def test_the_options_that_are_eased_exist():
    assert all(hasattr(STAGES[s].options, name) for s, names in EASED.items() for name in names)


@pytest.mark.parametrize(
    ("protocol", "boxes", "detail"),
    [
        (
            "iou",
            [(0, 0, 45, 20), (60, 0, 100, 20)],
            "split in 2; IoU 0.45, where over 0.5 is needed",
        ),
        ("deteval", [(0, 0, 70, 20)], "0.70 of it is covered, where 0.8 is needed"),
        ("deteval", [(0, 0, 100, 80)], "it fills 0.25 of its box, where 0.4 is needed"),
        ("end-to-end", [(0, 0, 100, 20)], "read as “Exil”"),
    ],
)
def test_a_mismatch_says_by_how_much(protocol, boxes, detail):
    record = record_for(flat())
    for box in boxes:
        add_word(record, box, text="Exil")
    regions = [Region(rectangle(0, 0, 100, 20), "Exit")]
    assert list(mismatches(regions, record, protocol, "words")) == [detail]


def test_what_was_read_is_shown_as_text(run, tmp_path):
    for record in run[1][1]:
        for item in (*record.words, *record.lines):
            item.text = "<script>\x1b"
    reviewed = review(run, load_truth(tmp_path / "gt"), "end-to-end", "words")
    shown = Page("".join(page(reviewed, tmp_path, "end-to-end", "words", 0)))
    assert {r"<script>\x1b", r"read as “<script>\x1b”", "misread"} <= set(shown.texts)
    assert "script" not in shown.tags


def test_no_two_kinds_of_outline_share_a_colour():
    style = (resources.files("scenetext.outputs") / "report.css").read_text()
    colors = dict(re.findall(r"^\.(\w+) { --ink: (#\w+)", style, re.M))
    assert len(set(colors.values())) == len(colors) == 8


def test_files_of_two_runs_are_refused(run):
    with pytest.raises(InputError, match="give one run"):
        review([run[0], run[0]], None, "deteval", "words")


def test_an_image_that_a_later_file_lacks_comes_first(run):
    run[1][1].pop(0)
    assert review(run, None, "deteval", "words").cases[0].error == "not in 10.jsonl"


@pytest.mark.parametrize(("options", "figures"), [("--truth gt", 8), ("--limit 1", 3)])
def test_the_page_is_self_contained_and_names_stay_text(run, sh, tmp_path, options, figures):
    sh(f"scenetext report run {options} -o r.html")
    shown = Page((tmp_path / "r.html").read_text("utf-8"))
    assert shown.texts.index(f"{NAME}.png") < shown.texts.index("easy.png")
    assert not {"img", "script"} & set(shown.tags)
    assert all(link.startswith(("#", "data:")) for link in shown.links)
    assert shown.tags.count("figure") == figures


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_pictures(run, sh, tmp_path):
    from handmade import load_image

    sh("scenetext report run --truth gt -o r.html")
    browser = "chromium --headless --no-sandbox --disable-background-networking --user-data-dir=p"
    sh(f"{browser} --window-size=1400,1200 --screenshot=shot.png r.html")
    shot = load_image(tmp_path / "shot.png")[..., :3].astype(int)
    assert (abs(shot - flat()[0, 0]).max(axis=2) < 6).mean() > 0.15
