"""The 37-class maxout network, for torch to train and for ONNX Runtime to run."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from scenetext.core.stage import model_path
from scenetext.stages.verify.stage import check_model
from scenetext.stages.verify.strips import BACKGROUND, WINDOW

# Channels in and out, kernel and stride. With no padding or pooling, a 24x24 window is 11, 5, 3, 1
# pixels square, and a longer strip gives exactly the scores of its windows.
_LAYERS = ((1, 16, 4, 2), (16, 32, 3, 2), (32, 48, 3, 1), (48, 96, 3, 1))


class _Maxout(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, 2 * outputs, kernel, stride, bias=False)
        self.norm = nn.BatchNorm2d(2 * outputs)

    def forward(self, features: Tensor) -> Tensor:
        first, second = self.norm(self.conv(features)).chunk(2, dim=1)
        return second + (first - second).relu()  # Their maximum, with a cheaper gradient.


class CharacterNetwork(nn.Module):
    """(batch, 1, 24, columns) strips to (batch, 37, windows) logits."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(_Maxout(*layer) for layer in _LAYERS))
        self.head = nn.Conv2d(_LAYERS[-1][1], BACKGROUND + 1, 1)

    def forward(self, strips: Tensor) -> Tensor:
        return self.head(self.layers(strips))[:, :, 0]


def to_onnx(network: CharacterNetwork) -> bytes:
    """Each maxout is written as b + relu(a - b), which ONNX Runtime fuses into its convolutions."""
    nodes, weights = [], []

    def convolve(source: str, name: str, kernel: Tensor, bias: Tensor, stride: int) -> None:
        for part, values in (("kernel", kernel), ("bias", bias)):
            array = np.ascontiguousarray(values.detach().numpy())
            weights.append(numpy_helper.from_array(array, f"{name}.{part}"))
        sources = [source, f"{name}.kernel", f"{name}.bias"]
        nodes.append(helper.make_node("Conv", sources, [name], strides=[stride, stride]))

    source = "strip"
    for index, layer in enumerate(network.eval().layers):
        assert isinstance(layer, _Maxout)
        conv, name = fuse_conv_bn_eval(layer.conv, layer.norm), f"maxout{index}"
        assert conv.bias is not None
        (a, b), (a_bias, b_bias) = conv.weight.chunk(2), conv.bias.chunk(2)
        convolve(source, f"{name}.lead", a - b, a_bias - b_bias, conv.stride[0])
        nodes.append(helper.make_node("Relu", [f"{name}.lead"], [f"{name}.excess"]))
        convolve(source, f"{name}.base", b, b_bias, conv.stride[0])
        nodes.append(helper.make_node("Add", [f"{name}.base", f"{name}.excess"], [name]))
        source = name
    assert network.head.bias is not None
    convolve(source, "characters", network.head.weight, network.head.bias, 1)
    floats = onnx.TensorProto.FLOAT
    strip = helper.make_tensor_value_info("strip", floats, [1, 1, WINDOW, "columns"])
    logits = helper.make_tensor_value_info("characters", floats, [1, BACKGROUND + 1, 1, "windows"])
    graph = helper.make_graph(nodes, "characters", [strip], [logits], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


@torch.no_grad()
def from_onnx(model: str, strips: Tensor) -> CharacterNetwork:
    """The inverse of `to_onnx`. Batch norm was folded away, so it is measured again on `strips`."""
    check_model(model)
    stored = onnx.load(model_path(model)).graph.initializer
    weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in stored}
    network = CharacterNetwork().eval()
    for index, layer in enumerate(network.layers):
        assert isinstance(layer, _Maxout)
        kernel, bias = (
            torch.cat([weights[f"maxout{index}.lead.{part}"] + base, base])
            for part in ("kernel", "bias")
            for base in [weights[f"maxout{index}.base.{part}"]]
        )
        layer.conv.weight.copy_(kernel)
        variance, mean = torch.var_mean(layer.conv(strips), dim=(0, 2, 3))
        norm = {"running_mean": mean, "running_var": variance, "bias": mean + bias}
        norm["weight"] = (variance + layer.norm.eps).sqrt()
        layer.norm.load_state_dict(norm, strict=False)
        strips = layer(strips)
    head = {"weight": weights["characters.kernel"], "bias": weights["characters.bias"]}
    network.head.load_state_dict(head)
    return network
