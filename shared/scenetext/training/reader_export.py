"""The recogniser to and from its ONNX file."""

from pathlib import Path
from random import Random

import onnx
from torch import Tensor, nn

from scenetext.training.onnx_files import quantised, stored_weights, with_weights
from scenetext.training.reader_batches import Strips, packed
from scenetext.training.reader_network import ALPHABET, ReaderNetwork

_CALIBRATION = 60, 128
"""So many strips, of so many frames."""


class _Deployed(nn.Module):
    """One word's strip to its characters' probabilities, and the logs of its kinds'."""

    def __init__(self, network: ReaderNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, strip: Tensor) -> tuple[Tensor, Tensor]:
        logits, kinds = self.network(strip)
        return logits[0].softmax(1), kinds[0].mean(0).log_softmax(0)


def to_onnx(network: ReaderNetwork, strips: Strips) -> bytes:
    count, frames = _CALIBRATION
    endless = strips.endless(Random(0))
    inputs = [packed(endless, frames).pixels[None, None] for _ in range(count)]
    axes = {"strip": {3: "columns"}, "characters": {0: "steps"}, "kinds": {}}
    # The logits stay floats: 8 bits would be too coarse for a score.
    model = quantised(
        _Deployed(network),
        inputs,
        axes,
        op_types_to_quantize=["Conv", "Relu", "Add"],
        nodes_to_exclude=["/network/Add", "/network/head_kind/Add"],
    )
    onnx.helper.set_model_props(model, {"alphabet": ALPHABET})
    state = network.state_dict().items()
    return with_weights(model, {k: v.half() if v.is_floating_point() else v for k, v in state})


def from_onnx(path: Path) -> ReaderNetwork:
    network = ReaderNetwork()
    network.load_state_dict(stored_weights(path, network, "reader"))
    return network
