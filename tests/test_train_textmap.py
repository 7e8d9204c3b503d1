import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import scenetext
from scenetext.formats.truth import Region, Truth, rectangle
from scenetext.stage import model_path
from scenetext.textmap.channels import Channel
from scenetext.training.depthwise import DepthwiseConv2d
from scenetext.training.textmap_export import from_onnx
from scenetext.training.textmap_grades import grade_kernels
from scenetext.training.textmap_targets import Target, draw_targets, shapes_of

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


def test_fine_tuning_resumes_and_gives_a_usable_model(sh, tmp_path):
    for name in ("mine", "other"):
        shutil.copytree(PICTURES, tmp_path / name)
    train = "scenetext train textmap --batch 4 -o mine.onnx"
    sh(f"{train} mine --steps 2")
    resumed = sh(f"{train} mine --steps 3")
    assert "going on from step 2" in resumed.stderr
    assert "other folders" in sh(f"{train} other --steps 4", status=2).stderr

    before, after = from_onnx(model_path("textmap")), from_onnx(tmp_path / "mine.onnx")
    assert 0 < (before.head.weight - after.head.weight).abs().max() < 0.01
    assert not torch.equal(before.mix8.conv.weight, after.mix8.conv.weight)
    sh("textmap mine/signs.jpg --model mine.onnx -o found.jsonl")
    assert sh("scenetext eval found.jsonl --truth mine --json").records[0]["f"] > 0.8


def test_a_file_that_is_no_model_is_named(sh, tmp_path):
    (tmp_path / "notes.onnx").write_text("not a model")
    done = sh(f"scenetext train textmap {PICTURES} --start notes.onnx -o new.onnx", status=1)
    assert "notes.onnx: not a model" in done.stderr


def test_kernels_are_graded_by_how_well_they_make_a_word():
    boxes = [(8, 8, 120, 48), (8, 64, 120, 104), (128, 64, 240, 104), (8, 128, 240, 168)]
    words = [Region(rectangle(*box)) for box in boxes]
    unread = Region(rectangle(8, 200, 120, 240), ignore=True)
    targets = draw_targets(shapes_of(Truth([*words, unread])), np.eye(2, 3), 256)
    chance = targets[Target.KERNEL].copy()
    chance[19:23, 20:40] = 1
    chance[32:42, 12:] = 0
    chance[53:57, 8:24] = chance[53:57, 44:56] = 1
    (kernels,), grades, weights = grade_kernels(chance[None], targets[None])
    whole, merged, scrap, unknown, false = kernels[[7, 21, 37, 55, 55], [16, 30, 8, 16, 50]]
    assert grades[whole] == 1
    assert 1 > grades[merged] > 0.5 > grades[scrap] > grades[false] == 0
    assert weights[[whole, merged, scrap, false]].all() and not weights[[0, unknown]].any()


def test_a_six_channel_model_still_detects_and_can_be_fine_tuned(tmp_path):
    model, path = onnx.load(model_path("textmap")), tmp_path / "first.onnx"
    for stored in model.graph.initializer:
        if stored.name.endswith(("head.weight", "head.bias")):
            six = onnx.numpy_helper.to_array(stored)[: Channel.SCORE]
            stored.CopyFrom(onnx.numpy_helper.from_array(six, stored.name))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = Channel.SCORE
    del model.graph.value_info[:]
    onnx.save(model, path)
    signs = PICTURES / "signs.jpg"
    found = scenetext.detect(signs, "fast", {"textmap.model": str(path)})
    assert len(found.words) == pytest.approx(len(scenetext.detect(signs, "fast").words), abs=2)
    head = from_onnx(path).head.weight
    torch.testing.assert_close(head[Channel.SCORE], 0.6 * head[0] + 0.4 * head[1])
