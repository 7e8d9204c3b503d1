"""Networks to and from ONNX files.

The graph is quantised to 8 bits, which runs twice as fast. The float weights ride along in the
same file, unused by the graph, so that any model can be fine-tuned.
"""

import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnxruntime import quantization
from torch import Tensor, nn

from scenetext.core.errors import InputError

_FLOAT_WEIGHTS = "training/"


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, name: str, inputs: Iterable[np.ndarray]) -> None:
        self._feeds = ({name: each} for each in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantised(
    network: nn.Module,
    inputs: Sequence[np.ndarray],
    axes: Mapping[str, Mapping[int, str]],
    overrides: Mapping[str, Any] | None = None,
    **choice: list[str],
) -> onnx.ModelProto:
    """`inputs` show the range of values that each layer has to hold.

    `axes` names the input, then the outputs, each with its axes of any length. `overrides` and
    the `choice` of nodes are as ONNX Runtime takes them.
    """
    input_name, *output_names = axes
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        exported, prepared, finished = (Path(folder, f"{name}.onnx") for name in "abc")
        torch.onnx.export(
            network.cpu().eval(),
            (torch.from_numpy(inputs[0]),),
            exported,
            input_names=[input_name],
            output_names=output_names,
            dynamic_axes={name: each for name, each in axes.items() if each},
            dynamo=False,
        )
        quantization.quant_pre_process(exported, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            finished,
            _Calibration(input_name, inputs),
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            # 7-bit weights cannot overflow the 16-bit sums of processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": overrides or {}},
            **choice,
        )
        return onnx.load(finished)


def with_weights(model: onnx.ModelProto, state: Mapping[str, Tensor]) -> bytes:
    for name, tensor in state.items():
        stored = onnx.numpy_helper.from_array(tensor.contiguous().numpy(), _FLOAT_WEIGHTS + name)
        model.graph.initializer.append(stored)
    return bytes(model.SerializeToString())


def stored_weights(path: Path, network: nn.Module, trainer: str) -> dict[str, Tensor]:
    """What `with_weights` put in the file for a network of this kind."""
    try:
        stored = {tensor.name: tensor for tensor in onnx.load(path).graph.initializer}
        return {
            name: torch.tensor(onnx.numpy_helper.to_array(stored[_FLOAT_WEIGHTS + name]))
            for name in network.state_dict()
        }
    except (DecodeError, KeyError) as error:
        raise InputError(f"{path}: not a model from `scenetext train {trainer}`") from error
