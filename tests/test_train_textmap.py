import re
import shutil
from pathlib import Path

import cv2
import pytest
import torch

from scenetext.core.networks import network
from scenetext.core.stage import model_path
from scenetext.io.sources import load_picture
from scenetext.stages.textmap.maps import sigmoid
from scenetext.training.depthwise import DepthwiseConv2d
from scenetext.training.optimiser import Muon
from scenetext.training.textmap_export import from_onnx

PICTURES = Path(__file__).parents[1] / "examples" / "pictures"


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (5, 1), (3, 2), (5, 2)])
def test_the_fast_depthwise_gradients_are_torch_s_own(size, stride):
    torch.manual_seed(0)
    layer, image = DepthwiseConv2d(6, size, stride), torch.randn(2, 6, 12, 8, requires_grad=True)
    ours, theirs = (
        torch.autograd.grad(layer.train(fast)(image).square().sum(), [image, layer.weight])
        for fast in (True, False)
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_our_muon_takes_the_steps_of_torch_s_own(shape):
    torch.manual_seed(0)
    ours, theirs = torch.ones(shape), torch.ones(shape)
    optimisers = [
        Muon([ours], lr=0.5),
        torch.optim.Muon([theirs], lr=0.5, weight_decay=0.04, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.step()
    assert ours.std() > 0.1
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0.02)


def test_fine_tuning_resumes_and_gives_a_usable_model(sh, tmp_path):
    for name in ("mine", "other"):
        shutil.copytree(PICTURES, tmp_path / name)
    train = "scenetext train textmap --batch 4 -o mine.onnx"
    sh(f"{train} mine --steps 2")
    resumed = sh(f"{train} mine --steps 3")
    assert "going on from step 2" in resumed.stderr
    forgotten = re.search(r"forgotten: .* from (\S+) to (\S+)", resumed.stderr)
    assert float(forgotten[1]) > 70 and float(forgotten[2]) == pytest.approx(
        float(forgotten[1]), abs=5
    )
    assert "other folders" in sh(f"{train} other --steps 4", status=2).stderr

    before, after = from_onnx(model_path("textmap")), from_onnx(tmp_path / "mine.onnx")
    assert 0 < (before.head.weight - after.head.weight).abs().max() < 0.01
    assert not torch.equal(before.mix8.conv.weight, after.mix8.conv.weight)
    pixels = load_picture(PICTURES / "signs.jpg").whole()[:320, :480]
    with torch.no_grad():
        exact = after.eval()(torch.tensor(pixels)[None]).numpy()
    rgba = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)[None]
    (quantised,) = network(str(tmp_path / "mine.onnx")).run(None, {"rgba": rgba})
    assert abs(sigmoid(quantised[0, :2]) - sigmoid(exact[0, :2])).mean() < 0.01
    sh("textmap mine/signs.jpg --model mine.onnx -o found.jsonl")
    assert sh("scenetext eval found.jsonl --truth mine --json").records[0]["f"] > 0.8


def test_a_file_that_is_no_model_is_named(sh, tmp_path):
    (tmp_path / "notes.onnx").write_text("not a model")
    done = sh(f"scenetext train textmap {PICTURES} --start notes.onnx -o new.onnx", status=1)
    assert "notes.onnx: not a model" in done.stderr
