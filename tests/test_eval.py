import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from handmade import store_masks

from scenetext.core.errors import InputError, UsageError
from scenetext.core.masks import Mask
from scenetext.formats.results import read_results
from scenetext.formats.truth_set import load_truth
from scenetext.io.jsonl import parse_record, record_line
from scenetext.scoring.comparison import compare
from scenetext.scoring.evaluation import evaluate
from scenetext.scoring.sweep import sweep_scores

EXIT, ELSEWHERE = {"box": [10, 10, 50, 20]}, {"box": [60, 60, 90, 70]}


def line(image, **fields):
    record = {"version": 1, "recipe": "fast", "image": image, "width": 100, "height": 100}
    return json.dumps(record | fields) + "\n"


def record(image, **fields):
    return parse_record(line(image, **fields))


@pytest.fixture
def run_eval(sh, gt):
    def run(flags, piped, status=0):
        (gt.parent / "piped").write_text(piped)
        return sh(f"scenetext eval --truth gt {flags} < piped", status)

    return run


@pytest.fixture
def gt(tmp_path):
    (tmp_path / "gt").mkdir()
    for stem in "ab":
        (tmp_path / f"gt/gt_{stem}.txt").write_text('10, 10, 49, 19, "Exit"\n')
    return tmp_path / "gt"


@pytest.fixture
def chars(tmp_path):
    mask = np.full((100, 100, 3), 255, np.uint8)
    mask[10:20, 10:30] = 0
    cv2.imwrite(str(tmp_path / "a_GT.png"), mask)
    (tmp_path / "a_GT.txt").write_text('0 0 0 30 15 10 10 49 19 "E"\n')
    return tmp_path


@pytest.mark.parametrize("case", range(5))
def test_the_competitions_own_scores_to_six_decimals(shared, case):
    expected = json.loads((shared / "eval-cases/expected.json").read_text())[case]
    results = read_results([shared / "eval-cases" / expected["detections"]])
    total = evaluate(results, load_truth(shared / expected["truth"]), expected["protocol"]).total
    for rate in ("precision", "recall", "f"):
        assert round(getattr(total, rate), 6) == expected[rate]


def test_images_that_do_not_pair_are_reported(run_eval):
    piped = line("photos/a.jpg", words=[EXIT, ELSEWHERE]) + line("c.jpg", words=[EXIT])
    done = run_eval("--json --per-image", piped)
    scores = json.loads(done.stdout)
    assert (scores["precision"], scores["recall"], scores["f"]) == (0.5, 0.5, 0.5)
    assert (scores["without_result"], scores["without_truth"]) == (["b"], ["c"])
    assert [(row["image"], row["recall"]) for row in scores["per_image"]] == [("a", 1), ("b", 0)]
    assert "counted as missed: b" in done.stderr


def test_the_table_names_the_protocol_and_only_listed_images_count(run_eval, tmp_path):
    (tmp_path / "validation.txt").write_text("a.jpg\n")
    piped = line("a.jpg", words=[EXIT]) + line("b.jpg", words=[ELSEWHERE])
    table = run_eval("--only validation.txt", piped).stdout
    heading, _, total, _ = table.splitlines()
    assert heading == "protocol deteval, scoring words"
    assert total.split() == ["all", "1", "1.0000", "1.0000", "1.0000", "1", "1", "0", "0"]


@pytest.mark.parametrize("bad", [line("b.jpg", error="b.jpg: truncated"), '{"version": 1, "rec'])
def test_a_bad_record_counts_as_missed_and_fails_the_run(run_eval, bad):
    done = run_eval("--json", line("a.jpg", words=[EXIT]) + bad, status=1)
    assert json.loads(done.stdout)["recall"] == 0.5
    assert "standard input:2" in done.stderr


def test_records_are_known_under_any_name(gt, tmp_path):
    for name in ("found.json", "found.txt", "found"):
        (tmp_path / name).write_text(line("a.jpg", words=[EXIT]))
        assert evaluate(read_results([tmp_path / name]), load_truth(gt)).total.recall == 0.5


def test_two_results_for_one_stem_are_an_error(gt):
    with pytest.raises(InputError, match=r"x/a\.jpg and y/a\.png"):
        evaluate([record("x/a.jpg"), record("y/a.png")], load_truth(gt))


def test_the_level_follows_the_truth_unless_given(tmp_path):
    (tmp_path / "a.gt").write_text("0 0 10 10 40 10 0")
    results = [record("a.jpg", words=[ELSEWHERE], lines=[EXIT])]
    assert evaluate(results, load_truth(tmp_path), "iou").total.f == 1
    assert evaluate(results, load_truth(tmp_path), "iou", "words").total.f == 0


def test_false_words_an_image_on_pictures_without_text(tmp_path):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).touch()
    results = [record("a.jpg", words=[EXIT, EXIT, ELSEWHERE]), record("b.jpg")]
    assert evaluate(results, load_truth(tmp_path)).total.false_per_image == 1.5
    (tmp_path / "a.xml").write_text("<annotation/>")
    with pytest.raises(InputError, match="not labels in a format"):
        load_truth(tmp_path)


def test_video_is_scored_frame_by_frame(tmp_path):
    points = "".join(f'<Point x="{x}" y="{y}"/>' for x in (10, 50) for y in (10, 20))
    frames = "".join(f'<frame ID="{n}"><object>{points}</object></frame>' for n in (1, 2))
    (tmp_path / "clip_GT.xml").write_text(f"<Frames>{frames}</Frames>")
    results = [record("clip.mp4", frame=frame, words=[EXIT]) for frame in (0, 2)]
    evaluation = evaluate(results, load_truth(tmp_path), "iou")
    errors = [(counts.missed, counts.false) for counts in evaluation.per_image.values()]
    assert errors == [(0, 0), (1, 0), (0, 1)]


def test_characters_and_pixels(chars):
    found = record("a.jpg", components=[EXIT | {"id": 3}])
    with pytest.raises(InputError, match="--arrays"):
        evaluate([found], load_truth(chars), "pixels")
    store_masks(found, {3: Mask(np.tile(np.arange(40) >= 10, (10, 1)), 10, 10, 1.0)})
    results = [parse_record(record_line(found))]
    pixels = evaluate(results, load_truth(chars), "pixels").total
    assert (pixels.precision, pixels.recall) == (100 / 300, 100 / 200)
    assert evaluate(results, load_truth(chars), "chars").total.f == 1
    assert evaluate([], load_truth(chars), "pixels").total.missed == 200
    assert evaluate(read_results([chars / "a_GT.png"]), load_truth(chars), "pixels").total.f == 1
    with pytest.raises(InputError, match="50x100 pixels"):
        evaluate([record("a.jpg", width=50)], load_truth(chars), "pixels")


def test_what_is_lacking_is_named(gt):
    with pytest.raises(InputError, match="character rows"):
        evaluate([], load_truth(gt), "chars")
    with pytest.raises(UsageError, match="group-lines"):
        evaluate([record("a.jpg", components=[EXIT], stages=[{"name": "swt"}])], load_truth(gt))


def test_end_to_end_scores_texts_and_says_when_either_side_has_none(gt, run_eval):
    piped = line("a.jpg", words=[EXIT | {"text": "EXIT"}]) + line("b.jpg", words=[EXIT])
    scores = json.loads(run_eval("--protocol end-to-end --json", piped).stdout)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
    unread = record("a.jpg", words=[EXIT], stages=[{"name": "textmap"}])
    with pytest.raises(UsageError, match="read-words"):
        evaluate([unread], load_truth(gt), "end-to-end")
    (gt / "gt_a.txt").write_text("10, 10, 49, 19\n")
    with pytest.raises(InputError, match="needs truth with texts"):
        evaluate([], load_truth(gt / "gt_a.txt"), "end-to-end")


def scored(word, score):
    return word | {"score": score}


def test_a_sweep_finds_the_threshold_between_true_and_false_words(gt):
    results = [record("a.jpg", words=[scored(EXIT, 0.8), scored(ELSEWHERE, 0.595), ELSEWHERE])]
    sweep = evaluate(results, load_truth(gt), sweep=True).sweep
    rates = {at: (counts.precision, counts.recall) for at, counts in sweep.points}
    assert min(rates) == 0.59
    assert [rates[at] for at in (0.59, 0.6, 0.8, 0.81)] == [(1 / 3, 0.5), *[(0.5, 0.5)] * 2, (0, 0)]
    assert sweep.best.threshold == 0.7
    with pytest.raises(UsageError, match="no scores"):
        evaluate([record("a.jpg", words=[EXIT])], load_truth(gt), sweep=True)
    with pytest.raises(UsageError, match="needs records"):
        evaluate(read_results([gt]), load_truth(gt), sweep=True)


@pytest.mark.parametrize("protocol", ["deteval", "iou", "coverage"])
def test_each_point_of_a_sweep_is_the_score_of_the_words_that_pass(gt, protocol):
    rng = np.random.default_rng(0)
    boxes = EXIT["box"] + rng.integers(-4, 5, (8, 4))
    words = [scored({"box": box}, round(rng.random(), 2)) for box in boxes.tolist()]
    truths = load_truth(gt / "gt_a.txt")
    sweep = sweep_scores([(truths.get("a.jpg"), record("a.jpg", words=words))], protocol)
    for threshold, counts in sweep.points:
        passing = record("a.jpg", words=[word for word in words if word["score"] >= threshold])
        assert counts == evaluate([passing], truths, protocol).total


def test_two_runs_are_compared_image_by_image_and_both_are_plotted(run_eval, tmp_path):
    sure, doubtful = scored(EXIT, 0.9), scored(ELSEWHERE, 0.5)
    (tmp_path / "<old>").write_text(line("a.jpg", words=[doubtful]) + line("b.jpg", words=[sure]))
    piped = line("a.jpg", words=[sure]) + line("b.jpg", words=[sure, doubtful])
    scores = json.loads(run_eval("--baseline '<old>' --plot pr.svg --json", piped).stdout)
    assert [(row["image"], row["gain"]) for row in scores["changes"]] == [("b", -1), ("a", 2)]
    assert scores["f_gain"] == pytest.approx(0.8 - 0.5)
    assert scores["f_gain_interval"] == pytest.approx([2 / 3 - 1, 1 - 0])
    assert (scores["best"]["f"], scores["baseline"]["best"]["f"]) == (1, pytest.approx(2 / 3))
    plot = ElementTree.parse(tmp_path / "pr.svg").getroot()
    assert len(plot.findall(".//{*}polyline")) == 2
    assert "F 0.667 at 0.70: <old> (baseline)" in plot.itertext()
    table = run_eval("--baseline '<old>' --sweep", piped).stdout
    assert "best threshold: 0.70, with f 1.0000\n" in table
    assert "images better: 1, worse: 1, as good: 0" in table


def test_a_run_is_no_better_than_itself(gt):
    run = evaluate([record("a.jpg", words=[EXIT])], load_truth(gt))
    assert compare(run, run)[1:] == (0, (0, 0))
