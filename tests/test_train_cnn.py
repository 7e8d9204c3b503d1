import json
import signal
import subprocess

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from scenetext.core import networks
from scenetext.core.errors import InputError, UsageError
from scenetext.formats.datasets import load_dataset
from scenetext.formats.truth import Region, Sample, Truth, rectangle
from scenetext.io.sources import load_picture
from scenetext.stages.verify.options import CnnVerifyOptions
from scenetext.stages.verify.rules import probability, text_logit
from scenetext.stages.verify.stage import respond
from scenetext.stages.verify.strips import BACKGROUND
from scenetext.synth.folder import Synthesiser, write_folder
from scenetext.synth.fonts import Fonts
from scenetext.training.cnn import gather, window_loss
from scenetext.training.cnn_examples import SOME_CHARACTER, UNLABELLED, examples_of
from scenetext.training.cnn_network import CharacterNetwork, from_onnx, to_onnx
from scenetext_tools.train_cnn import command


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    write_folder(Synthesiser(Fonts([]), width=320, height=320), folder, 12)
    return folder


def test_one_run_along_a_strip_equals_a_run_for_each_window_and_survives_export():
    torch.manual_seed(0)
    network, strip = CharacterNetwork(), torch.randn(1, 1, 24, 44)
    network(torch.randn(8, 1, 24, 44) + 1)  # So that batch norm has something to fold in.
    with torch.no_grad():
        apart = torch.cat([network.eval()(strip[..., x : x + 24]) for x in range(0, 21, 4)], dim=2)
    (along,) = onnxruntime.InferenceSession(to_onnx(network)).run(None, {"strip": strip.numpy()})
    assert along.shape == (1, 37, 1, 6)
    assert np.allclose(along[:, :, 0], apart, atol=1e-4)


def test_the_shipped_model_is_the_same_after_loading_it_to_train():
    strips = torch.randn(8, 1, 24, 60, generator=torch.Generator().manual_seed(0))
    (shipped,) = networks.network("cnn").run(None, {"strip": strips[:1].numpy()})
    with torch.no_grad():
        logits = from_onnx("cnn", strips).train()(strips)
    assert np.allclose(logits[:1], shipped[:, :, 0], atol=0.1)


def test_the_views_are_cut_down_to_what_memory_holds(rendered, monkeypatch):
    monkeypatch.setattr("scenetext.training.cnn.cache_bytes", lambda: 500_000)
    ribbon = gather([load_dataset(rendered)], {}, 10_000, seed=0)
    assert 0 < 2 * ribbon.strip.nbytes < 500_000


def test_ctrl_c_saves_and_the_same_command_goes_on_to_its_scores(sh, rendered, tmp_path):
    line = f"scenetext train cnn {rendered} --start cnn --words 50 -o mine.onnx"
    with subprocess.Popen(line.split(), cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        assert any("step 1," in message for message in run.stderr)
        run.send_signal(signal.SIGINT)
        assert "stopped and saved" in run.stderr.read()
    assert not (tmp_path / "mine.onnx").exists()
    said = sh(f"{line} --minutes 0.005").stderr
    assert "going on from step" in said and "before, `stroke` with cnn: DetEval" in said
    assert "use `cnn-verify --model mine.onnx --min-score" in said


def test_text_without_a_class_may_be_any_character_but_not_background():
    def loss(answer, label):
        return float(window_loss(20 * torch.eye(37)[[answer]], torch.tensor([label])))

    assert max(loss(0, SOME_CHARACTER), loss(30, SOME_CHARACTER), loss(3, 3)) < 0.01
    assert min(loss(BACKGROUND, SOME_CHARACTER), loss(0, BACKGROUND), loss(0, 3)) > 5
    assert loss(0, UNLABELLED) == 0


def test_only_detections_off_the_labelled_text_become_background(tmp_path):
    Image.new("RGB", (200, 100)).save(tmp_path / "a.png")
    sample = Sample(tmp_path / "a.png", Truth([Region(rectangle(0, 0, 80, 30), ignore=True)]))

    def backgrounds(*box):
        examples = examples_of(sample, [rectangle(*box).tolist()], 1, np.random.default_rng(0))
        return sum(example.labels[0] == BACKGROUND for example in examples)

    assert backgrounds(100, 50, 180, 80) > 0
    assert backgrounds(40, 5, 120, 35) == 0


def test_a_detection_that_holds_a_word_is_one_more_view_of_text(tmp_path):
    Image.new("RGB", (300, 100), "white").save(tmp_path / "a.png")
    sample = Sample(tmp_path / "a.png", Truth((Region(rectangle(20, 20, 120, 50), "word"),)))

    def views_of_text(*box):
        examples = examples_of(sample, [rectangle(*box).tolist()], 1, np.random.default_rng(0))
        return sum(example.labels[0] == SOME_CHARACTER for example in examples)

    assert views_of_text(30, 15, 125, 55) == 2
    assert views_of_text(20, 20, 50, 50) == views_of_text(0, 0, 300, 100) == 1


def test_a_trained_model_prefers_its_words_to_a_patch_beside_them(rendered, tmp_path):
    command([rendered], tmp_path / "mine.onnx", words=600, steps=350, rate=0.005)
    options = CnnVerifyOptions(model=str(tmp_path / "mine.onnx"))
    words, corners = [], []
    for sample in load_dataset(rendered):
        picture = load_picture(sample.image)
        legible = [region.polygon for region in sample.truth.regions[:5] if not region.ignore]
        words += [
            probability(text_logit(respond(picture, polygon, options))) for polygon in legible
        ]
        corners.append(probability(text_logit(respond(picture, rectangle(0, 0, 30, 10), options))))
    assert np.median(words) > 0.7
    assert np.median(corners) < 0.3


def test_bad_input_is_refused_before_training(rendered, tmp_path):
    record = {"version": 1, "recipe": "stroke", "image": "other.jpg", "width": 9, "height": 9}
    (tmp_path / "other.jsonl").write_text(json.dumps(record))
    with pytest.raises(InputError, match=r"other\.jsonl: none of its records"):
        command([rendered], tmp_path / "new.onnx", mined=[tmp_path / "other.jsonl"])
    with pytest.raises(UsageError, match="--overwrite"):
        command([rendered], tmp_path / "other.jsonl")
    (blank := tmp_path / "blank").mkdir()
    Image.new("RGB", (64, 64)).save(blank / "wall.png")
    with pytest.raises(InputError, match="no labelled words"):
        command([blank], tmp_path / "new.onnx", words=20)
