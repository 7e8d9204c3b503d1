"""The dense network to and from its ONNX file."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from scenetext.training.onnx_files import quantised, stored_weights, with_weights
from scenetext.training.textmap_crops import Crops
from scenetext.training.textmap_network import TextmapNetwork

_GREY = 116
"""The pixel value that stands for zero, and so for what lies past the picture's edge."""
_CALIBRATION_CROPS = 120


class _Deployed(nn.Module):
    """The network on RGBA planes less `_GREY`. The 8-bit kernels are slow on three channels."""

    def __init__(self, network: TextmapNetwork) -> None:
        super().__init__()
        self.network = network
        weight, bias = network.stem_filters()
        self.stem = nn.Conv2d(4, 32, 3, 2, 1)
        self.stem.weight.data = nn.functional.pad(weight, (0, 0, 0, 0, 0, 1))
        self.stem.bias = nn.Parameter(bias + (weight * (_GREY - network.mean)).sum((1, 2, 3)))

    def forward(self, planes: Tensor) -> Tensor:
        return self.network.after_stem(self.stem(planes).relu())


def _planes(crop: np.ndarray) -> np.ndarray:
    planes = np.zeros((1, 4, *crop.shape[:2]), np.float32)
    planes[0, :3] = crop.transpose(2, 0, 1).astype(np.float32) - _GREY
    return planes


def _take_bytes(graph: onnx.GraphProto) -> None:
    """Pixels are quantised already, so feed them in place of the float planes."""
    first = next(node for node in graph.node if "planes" in node.input)
    first.CopyFrom(onnx.helper.make_node("Transpose", ["rgba"], first.output, perm=[0, 3, 1, 2]))
    shape: list[int | str] = [1, "height", "width", 4]
    graph.input[0].CopyFrom(
        onnx.helper.make_tensor_value_info("rgba", onnx.TensorProto.UINT8, shape)
    )


def _double_by_copying(graph: onnx.GraphProto) -> None:
    """Replace each Resize, which works a byte at a time, by copies of whole cells and rows.

    ONNX Runtime runs 8-bit layers channels-last, so it cancels both transposes.
    """
    shapes = {each.name: each.type.tensor_type.shape.dim for each in graph.value_info}
    for resize in [node for node in graph.node if node.op_type == "Resize"]:
        channels = shapes[resize.output[0].removesuffix("_quantized")][1].dim_value
        steps: list[tuple[str, Any]] = [
            ("Transpose", {"perm": [0, 2, 3, 1]}),
            ("Concat", {"axis": 3}),
            ("Reshape", [-1, 1, 0, 0]),  # 0 keeps a side as it is.
            ("Concat", {"axis": 1}),
            ("Reshape", [1, -1, 0, 0]),
            ("Reshape", [0, 0, -1, channels]),
            ("Transpose", {"perm": [0, 3, 1, 2]}),
        ]
        place, last = list(graph.node).index(resize), resize.input[0]
        for index, (kind, given) in enumerate(steps):
            name = resize.output[0] if index == len(steps) - 1 else f"{resize.name}/{index}"
            inputs = [last, last] if kind == "Concat" else [last]
            if kind == "Reshape":
                inputs.append(f"{name}/shape")
                shape, given = np.array(given, np.int64), {}
                graph.initializer.append(onnx.numpy_helper.from_array(shape, inputs[1]))
            graph.node.insert(place + index, onnx.helper.make_node(kind, inputs, [name], **given))
            last = name
        graph.node.remove(resize)


def to_onnx(network: TextmapNetwork, crops: Crops) -> bytes:
    """`crops` show the range of values that each layer has to hold."""
    pixels = crops.batch(_CALIBRATION_CROPS, 256, np.random.default_rng(0))[0]
    exact_pixels = {"scale": np.array(1, np.float32), "zero_point": np.array(_GREY, np.uint8)}
    model = quantised(
        _Deployed(network.cpu().eval()),
        [_planes(crop) for crop in pixels],
        {"planes": {2: "height", 3: "width"}, "textmap": {2: "rows", 3: "columns"}},
        {"planes": [exact_pixels]},
        # The output channels' ranges differ too much to share one scale.
        nodes_to_exclude=["/head/Conv"],
    )
    _take_bytes(model.graph)
    _double_by_copying(model.graph)
    return with_weights(model, network.state_dict())


def from_onnx(path: Path) -> TextmapNetwork:
    network = TextmapNetwork()
    state = stored_weights(path, network, "textmap")
    for name in ("head.weight", "head.bias"):  # Earlier releases' models have fewer channels.
        state[name] = torch.cat([state[name], network.state_dict()[name][len(state[name]) :]])
    network.load_state_dict(state)
    return network
