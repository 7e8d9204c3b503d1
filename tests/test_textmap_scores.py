from pathlib import Path

import numpy as np
import onnx
import pictures
import pytest
import torch

import scenetext
from scenetext.core.picture import Picture
from scenetext.core.stage import model_path
from scenetext.formats.truth import rectangle
from scenetext.stages.textmap.maps import logit
from scenetext.stages.textmap.merge import merge_scales
from scenetext.stages.textmap.proposals import Proposal
from scenetext.stages.textmap.surroundings import weigh_surroundings
from scenetext.training.textmap_export import from_onnx

SIGNS = Path(__file__).parents[1] / "examples" / "pictures" / "signs.jpg"
PAPER = np.full((400, 600, 3), 250, np.uint8)


def proposal(box, score, scale=1):
    thickness = (box[3] - box[1]) * scale
    return Proposal(rectangle(*box), box, 0, score, thickness, scale, False, pass_number=scale)


def gain(others, pixels=PAPER):
    """The logits that a doubtful word gains from these proposals."""
    word = proposal((300, 200, 320, 216), 0.6)
    weigh_surroundings([word, *others], Picture.of(pixels))
    return logit(word.score) - logit(0.6)


def test_a_page_vouches_for_a_doubtful_word_only_on_a_plain_ground():
    def cells(*rows):
        places = [(x, y) for x in range(180, 420, 60) for y in rows]
        return [proposal((x, y, x + 40, y + 16), 0.99) for x, y in places]

    page, signpost = (20, 50, 80, 110, 150, 250, 290, 330), (150, 250, 290)
    assert gain(cells(*page)) == pytest.approx(logit(0.96) - logit(0.6))
    assert gain(cells(*page), pictures.foliage(600, 400)) == pytest.approx(0.2)
    assert gain(cells(*signpost)) == pytest.approx(0.2)
    assert gain([]) == 0


def test_a_neighbour_counts_if_it_is_sure_and_of_like_size():
    assert gain([proposal((326, 200, 380, 216), 0.99)]) == pytest.approx(0.4)
    assert gain([proposal((326, 200, 380, 216), 0.7)]) == pytest.approx(0)
    assert gain([proposal((326, 170, 500, 240), 0.99)]) == pytest.approx(0)


def test_the_same_box_at_another_scale_is_evidence():
    assert gain([proposal((300, 200, 321, 216), 0.92, scale=2)]) == pytest.approx(0.6)


def test_a_piece_does_not_cost_the_word_but_words_beat_their_merger():
    whole = proposal((0, 0, 300, 20), 0.97)
    piece = proposal((0, 0, 60, 20), 0.99, scale=2)
    halves = [proposal((x, 0, x + 145, 20), 0.99, scale=2) for x in (0, 155)]
    assert [each.box for each in merge_scales([piece, whole], 0.94)] == [whole.box]
    assert [each.box[0] for each in merge_scales([whole, *halves], 0.94)] == [0, 155]


def test_a_model_without_the_right_to_left_channel_still_detects_and_trains(tmp_path):
    model = onnx.load(model_path("textmap"))
    for tensor in model.graph.initializer:
        if "head." in tensor.name:
            rows = onnx.numpy_helper.to_array(tensor)[:6]
            tensor.CopyFrom(onnx.numpy_helper.from_array(rows, tensor.name))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 6
    onnx.save(model, earlier := tmp_path / "earlier.onnx")
    found = scenetext.detect(SIGNS, "fast", {"textmap.model": str(earlier)}).words
    assert [word.box for word in found] == [w.box for w in scenetext.detect(SIGNS, "fast").words]
    head, shipped = from_onnx(earlier).head.weight, from_onnx(model_path("textmap")).head.weight
    assert head.shape == shipped.shape and torch.equal(head[:6], shipped[:6])
