"""The SVM's arithmetic, its labels, and `scenetext train svm`."""

import cv2
import numpy as np
import pytest
from media import sign
from PIL import Image, ImageDraw
from sklearn.svm import SVC

from scenetext.core.records import Component, Record
from scenetext.formats.files import File
from scenetext.formats.truth import Region, Truth, rectangle
from scenetext.stages.stroke.svm import Svm
from scenetext.training.forest_labels import OTHER, TEXT, UNSURE
from scenetext.training.sets import split_sets, training_sets
from scenetext.training.svm_examples import SvmExamples, label_record
from scenetext.training.svm_fit import GAMMA, fit_budgeted, fit_exact


def rings(count, seed):
    """Points of which those near the origin are characters: no plane separates them."""
    points = np.random.default_rng(seed).uniform(-1, 1, (count, 2)).astype(np.float16)
    return SvmExamples(points, np.hypot(*points.T) < 0.7)


@pytest.fixture
def labelled(tmp_path):
    """A folder with word boxes only, and discs that are not text."""
    (folder := tmp_path / "signs").mkdir()
    for index, text in enumerate(["EXIT", "OPEN", "PARK", "SHOP", "TAXI", "BANK"]):
        image = sign(text)
        left, top, width, height = cv2.boundingRect(
            (np.asarray(image)[..., 0] < 128).view(np.uint8)
        )
        for x in (200, 260):
            ImageDraw.Draw(image).circle((x, 60), 14 + index, (20, 20, 20))
        image.save(folder / f"{index}.png")
        row = f'{left} {top} {left + width} {top + height} "{text}"\n'
        (folder / f"gt_{index}.txt").write_text(row)
    (folder / "validation.txt").write_text("0.png\n")


@pytest.mark.parametrize(("ignore_exif", "size"), [(False, (120, 320)), (True, (320, 120))])
def test_training_sees_a_turned_photograph_as_its_labels_do(tmp_path, ignore_exif, size):
    exif = Image.Exif()
    exif[0x0112] = 6
    sign().save(tmp_path / "a.jpg", exif=exif)
    ((sample,),) = training_sets([tmp_path], tmp_path / "mine.npz", ignore_exif)
    assert sample.picture().whole().shape[1::-1] == size


def test_scores_are_a_logistic_function_of_scikit_learns_decisions():
    examples, unseen = rings(200, 0), rings(2000, 1).features
    scores = Svm(*fit_exact(examples), np.zeros(3)).scores(unseen)
    decisions = SVC(C=4, gamma=GAMMA).fit(*examples).decision_function(unseen)
    clear = (np.abs(decisions) > 0.1) & (np.abs(decisions) < 1)
    slopes = np.log(scores[clear] / (1 - scores[clear])) / decisions[clear]
    assert slopes.min() > 0 and np.ptp(slopes) < 0.01 * slopes.min()


def test_a_few_moving_vectors_learn_a_curved_boundary():
    fitted = fit_budgeted(rings(2000, 0), np.ones(2000), 6, np.random.default_rng(0))
    features, is_character = rings(2000, 1)
    assert fitted.vectors.shape == (6, 2)
    assert ((Svm(*fitted, np.zeros(3)).scores(features) > 0.5) == is_character).mean() > 0.97


def test_character_masks_tell_letters_from_their_gaps_and_pieces(tmp_path):
    colors = np.full((100, 200, 3), 255, np.uint8)
    colors[10:50, 10:30] = colors[10:50, 50:70] = 0
    cv2.imwrite(tmp_path / "mask.png", colors)
    letters = [Region(rectangle(x, 10, x + 20, 50), color=(0, 0, 0)) for x in (10, 50)]
    truth = Truth(
        [Region(rectangle(10, 10, 70, 50))], "words", letters, File(tmp_path / "mask.png")
    )
    cases = {
        (10, 10, 30, 50): TEXT,
        (50, 10, 58, 50): UNSURE,
        (50, 10, 54, 50): OTHER,
        (31, 10, 49, 50): OTHER,
        (150, 10, 170, 50): OTHER,
    }
    components = [Component(id=key, box=box, polarity="dark") for key, box in enumerate(cases)]
    record = Record(recipe="stroke", image="drawn", width=200, height=100, components=components)
    assert label_record(truth, record).tolist() == list(cases.values())


@pytest.mark.parametrize("recipe", ["stroke", "stroke-paper"])
def test_a_model_from_word_boxes_keeps_held_out_letters_and_drops_discs(sh, labelled, recipe):
    said = sh(f"scenetext train svm signs --recipe {recipe} --vectors 16 -o mine.npz").stderr
    assert "finding components: 1 of 5" in said and "before, svm" in said
    assert "after, mine.npz keeps 100.0% of characters and drops 100.0% of other" in said
    assert "use `svm-filter --model mine.npz --min-score 0." in said
    stages = "sce | gradfeat | svm-filter --model mine.npz --min-score 0.5"
    (record,) = sh(f"swt --recipe {recipe} signs/0.png | {stages}").records
    lefts = [component["box"][0] for component in record["components"]]
    assert len(lefts) >= 3 and max(lefts) < 150


@pytest.mark.parametrize("trainer", ["svm", "forest", "cnn"])
def test_a_model_is_not_replaced_unasked(sh, labelled, tmp_path, trainer):
    (tmp_path / "mine").write_text("a week of training")
    assert "--overwrite" in sh(f"scenetext train {trainer} signs -o mine", status=2).stderr
    assert (tmp_path / "mine").read_text() == "a week of training"


def test_without_a_list_every_fifth_image_is_held_out(labelled, tmp_path):
    def stems():
        (training,), validation = split_sets([tmp_path / "signs"], tmp_path / "mine.npz", False)
        return ["".join(sample.image.stem for sample in each) for each in (training, validation)]

    assert stems() == ["12345", "0"]
    (tmp_path / "signs/validation.txt").unlink()
    assert stems() == ["01235", "4"]


def test_training_without_text_says_so_and_writes_nothing(sh, labelled, tmp_path):
    done = sh("rm signs/gt_*; scenetext train svm signs -o mine.npz", status=1)
    assert "labelled text" in done.stderr and not list(tmp_path.glob("mine.npz*"))
