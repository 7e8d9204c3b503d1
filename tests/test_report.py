import copy
import shutil
from html.parser import HTMLParser

import pytest
from handmade import add_word, flat, record_for, save_image, save_records

from scenetext.core.errors import InputError
from scenetext.core.records import Component
from scenetext.formats.truth_set import load_truth
from scenetext.outputs.review import review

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


def test_files_of_two_runs_are_refused(run):
    with pytest.raises(InputError, match="give one run"):
        review([run[0], run[0]], None, "deteval", "words")


def test_an_image_that_a_later_file_lacks_comes_first(run):
    run[1][1].pop(0)
    assert review(run, None, "deteval", "words").cases[0].error == "not in 10.jsonl"


@pytest.mark.parametrize(("options", "figures"), [("--truth gt", 8), ("--limit 1", 3)])
def test_the_page_is_self_contained_and_names_stay_text(run, sh, tmp_path, options, figures):
    sh(f"scenetext report run {options} -o r.html")
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert page.texts.index(f"{NAME}.png") < page.texts.index("easy.png")
    assert not {"img", "script"} & set(page.tags)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert page.tags.count("figure") == figures


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_pictures(run, sh, tmp_path):
    from handmade import load_image

    sh("scenetext report run --truth gt -o r.html")
    browser = "chromium --headless --no-sandbox --disable-background-networking --user-data-dir=p"
    sh(f"{browser} --window-size=1400,1200 --screenshot=shot.png r.html")
    shot = load_image(tmp_path / "shot.png")[..., :3].astype(int)
    assert (abs(shot - flat()[0, 0]).max(axis=2) < 6).mean() > 0.15
