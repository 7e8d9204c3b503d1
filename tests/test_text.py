"""The commands `text` and `grep`."""

import pytest
from handmade import add_word, flat, record_for, save_image, save_records, write_text

from scenetext.core.geometry import box_corners, outline
from scenetext.core.records import Line
from scenetext.outputs.transcript import plain_text


def page(*rows, image="a.png", **fields):
    """A tab in a row parts two lines that lie side by side. A `?` is a word that was not read."""
    record = record_for(flat(2000, 400), image, **fields)
    for number, row in enumerate(rows):
        x, y = 0, 40 * number
        for cell in row.split("\t"):
            start, words = x, []
            for text in cell.split(" "):
                box = (x, y, x := x + 100, y + 20)
                words.append(add_word(record, box, text=None if text == "?" else text).id)
            shape = outline(box_corners((start, y, x, y + 20)), 0, 2000, 400)
            record.lines.append(Line(id=record.new_id(), words=words, **shape))
            x += 200
    return record


def text_of(*records):
    return "\n".join(plain_text(records, is_one_file=False))


def test_rows_pages_and_files():
    first, second = page("Total due", "Tea\t2.50", page=0), page("Thanks", page=1)
    assert text_of(first, second) == "Total due\nTea\t2.50\n\nThanks"
    both = "==> a.png <==\nThanks\n\n==> b.png <==\nExit"
    assert text_of(second, page("Exit", image="b.png")) == both


def test_unread_words_are_counted_aloud(caplog):
    assert text_of(page("Gate ? 4", "?")) == "Gate 4"
    assert "a.png: left out 2 words" in caplog.text


@pytest.mark.parametrize("interval", [0.04, 5])
def test_a_line_of_video_is_printed_when_it_appears(interval):
    rows = [["Hello"], ["Hello", "there"], ["Hello"], *[["Bye"]] * 30, ["Hello"]]
    frames = (page(*row, frame=n, time=n * interval) for n, row in enumerate(rows))
    assert text_of(*frames).split() == ["Hello", "there", "Bye", "Hello"]


def test_grep_gives_places_and_statuses(sh, tmp_path):
    records = [
        page("Old Harbour\tRoad", "Museum $5"),
        page("harbour road", image="b.pdf", page=2),
        page("Harbour Road", "Harbour Road West", image="v.mp4", frame=30, time=1.2),
    ]
    save_records(tmp_path / "r.jsonl", records)
    assert sh("scenetext grep -i 'harbour road' r.jsonl").stdout.splitlines() == [
        "a.png:Old Harbour Road",
        "b.pdf:page 3:harbour road",
        "v.mp4:1.200s:Harbour Road",
        "v.mp4:1.200s:Harbour Road West",
    ]
    assert sh("scenetext grep -l 'Harbour R' < r.jsonl").stdout == "a.png\nv.mp4\n"
    assert sh("scenetext grep '$5' r.jsonl", status=1).stdout == ""
    assert sh("scenetext grep -F '$5' gone.png r.jsonl", status=2).stdout == "a.png:Museum $5\n"
    assert "not a regular expression" in sh("scenetext grep '(' r.jsonl", status=2).stderr


def test_control_codes_do_not_reach_the_terminal(sh, tmp_path):
    records = [page("a\x1b[2Jb\x9bc\rd\u202ee", image="x\x1b]0;y\a.png"), page("b")]
    save_records(tmp_path / "r.jsonl", records)
    for command in ("text", "grep b", "grep -l b"):
        assert sh(f"scenetext {command} r.jsonl").stdout.replace("\n", "").isprintable()


def test_images_and_unread_records_are_read(sh, tmp_path):
    pixels = write_text(flat(400, 160, 20), "Harbour Road", (20, 20), 40)[0]
    save_image(tmp_path / "a.png", write_text(pixels, "Gate 24", (20, 90), 40)[0])
    for command in ("scenetext text a.png", "textmap a.png | scenetext text"):
        assert sh(command).stdout == "Harbour Road\nGate 24\n"
