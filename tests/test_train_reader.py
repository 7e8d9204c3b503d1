import os
import signal
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from torch.nn import functional

from scenetext.core.networks import network
from scenetext.core.stage import model_path
from scenetext.stages.reading.strips import Kind, standardised
from scenetext.synth.fonts import Fonts
from scenetext.synth.words import WordRenderer
from scenetext.training.loop import Schedule
from scenetext.training.reader import reader_losses
from scenetext.training.reader_batches import Strip, augmented, packed, rendered_example
from scenetext.training.reader_examples import load_examples
from scenetext.training.reader_export import from_onnx
from scenetext.training.reader_network import ALPHABET, ReaderNetwork

PICTURES = Path(__file__).parents[1] / "examples" / "pictures"


def strips_of(*texts, any_case=False):
    random = np.random.default_rng(0)
    noise = (random.integers(0, 256, (32, 8 * len(text) + 16), np.uint8) for text in texts)
    return [Strip(*each, Kind.UPRIGHT, any_case) for each in zip(noise, texts, strict=True)]


def test_words_packed_in_one_strip_give_what_each_gives_alone():
    reader, batch = ReaderNetwork().eval(), packed(strips_of("a", "hello", "42"), 20)
    with torch.no_grad():
        together = reader(torch.tensor(batch.pixels)[None, None], torch.tensor(batch.mask)[None])
        for strip, start, length in zip(batch.strips, batch.starts, batch.lengths, strict=True):
            alone = reader(torch.tensor(standardised(strip.pixels))[None, None])
            steps = together[0][:, 2 * start : 2 * (start + length)]
            torch.testing.assert_close(alone[0], steps, rtol=1e-4, atol=1e-4)


def test_the_quick_ctc_loss_and_its_gradient_are_torch_s_own():
    torch.manual_seed(0)
    batch = packed(strips_of("llama", "é", "1001"), 20)
    logits = torch.randn(40, len(ALPHABET) + 1, requires_grad=True)
    ours = reader_losses(logits, torch.zeros(20, len(Kind)), batch)["text"]
    theirs = sum(
        functional.ctc_loss(
            logits[2 * start : 2 * (start + length)].log_softmax(1),
            torch.tensor([ALPHABET.index(each) + 1 for each in strip.text]),
            (2 * length,),
            (len(strip.text),),
            reduction="sum",
        )
        for strip, start, length in zip(batch.strips, batch.starts, batch.lengths, strict=True)
    )
    torch.testing.assert_close(ours, theirs / 3)
    gradients = (torch.autograd.grad(loss, logits) for loss in (ours, theirs / 3))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(("any_case", "is_right"), [(True, True), (False, False)])
def test_labels_without_case_accept_either(any_case, is_right):
    logits = torch.zeros(8, len(ALPHABET) + 1)
    logits[range(8), [ALPHABET.index("O") + 1, ALPHABET.index("k") + 1, *[0] * 6]] = 20
    batch = packed(strips_of("OK", any_case=any_case), 4)
    assert (reader_losses(logits, torch.zeros(4, len(Kind)), batch)["text"] < 0.01) == is_right


def test_rendered_words_are_seeded_and_have_room_for_their_text():
    def some():
        renderer, rng = WordRenderer(Fonts([]), ALPHABET, [], []), Random(3)
        return [augmented(rendered_example(renderer, rng), rng) for _ in range(150)]

    for strip, again in zip(some(), some(), strict=True):
        assert np.array_equal(strip.pixels, again.pixels)
        assert set(strip.text) <= set(ALPHABET)
        assert bool(strip.text) == (strip.kind == Kind.UPRIGHT)
        assert strip.pixels.shape[1] // 4 > len(strip.text)


def test_words_are_cut_by_their_labels_and_by_the_detector_while_memory_lasts(caplog):
    examples = load_examples(PICTURES, "train", False, 1 << 30)
    assert sorted(each.padding > 0 for each in examples if each.text == "Harbour") == [False, True]
    assert len(load_examples(PICTURES, "train", False, 20_000)) < len(examples) / 4
    assert "memory holds only" in caplog.text


def test_a_schedule_ends_at_its_first_limit():
    assert Schedule(1, minutes=2).progress(10**6, 60) == 0.5
    assert Schedule(1, steps=10, minutes=2).progress(8, 60) == 0.8
    assert [Schedule(2).rate_at(500, share) for share in (0.2, 0.7, 1)] == pytest.approx([2, 1, 0])


def test_training_saves_on_ctrl_c_resumes_and_gives_a_usable_model(sh, tmp_path):
    (tmp_path / "fonts").mkdir()
    train = f"scenetext train reader {PICTURES} --fonts fonts -o mine.onnx"
    with subprocess.Popen(train.split(), cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if "step 1," in line)
        os.kill(run.pid, signal.SIGINT)
        assert "saved" in run.stderr.read()
    assert run.returncode == 130
    assert not (tmp_path / "mine.onnx").exists()

    resumed = sh(f"{train} --steps 4").stderr
    assert "going on from step" in resumed
    assert "what was forgotten" in resumed
    before, after = from_onnx(model_path("reader")), from_onnx(tmp_path / "mine.onnx")
    assert 0 < (before.head.weight - after.head.weight).abs().max() < 0.01
    strip = torch.randn(1, 1, 32, 72)
    with torch.no_grad():
        exact = after.eval()(strip)[0][0].softmax(1).numpy()
    exported = network(str(tmp_path / "mine.onnx")).run(None, {"strip": strip.numpy()})[0]
    assert abs(exported - exact).max(axis=1).mean() < 0.05
    detect = f"scenetext detect {PICTURES} --recipe fast --read --set read-words.model=mine.onnx"
    assert "Harbour Road" in [line.get("text") for line in sh(detect).records[0]["lines"]]

    (tmp_path / "mine.onnx.checkpoint").unlink()
    assert "--overwrite" in sh(train, status=2).stderr
