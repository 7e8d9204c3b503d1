"""The dense network to and from its ONNX file, which serves detection and fine-tuning alike."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError

from scenetext.errors import InputError
from scenetext.training.textmap_network import TextmapNetwork


def to_onnx(network: TextmapNetwork) -> bytes:
    """Batch norms stay unfolded, under their own names. ONNX Runtime folds them as it loads."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            content,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["textmap"],
            dynamic_axes={
                "pixels": {1: "height", 2: "width"},
                "textmap": {2: "rows", 3: "columns"},
            },
            do_constant_folding=False,
            dynamo=False,
        )
    return content.getvalue()


def from_onnx(path: Path) -> TextmapNetwork:
    network = TextmapNetwork()
    state = network.state_dict()
    try:
        graph = onnx.load(path).graph
        stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        # The exporter keeps one copy of equal tensors, and names the others through Identity.
        for node in graph.node:
            if node.op_type == "Identity" and node.input[0] in stored:
                stored[node.output[0]] = stored[node.input[0]]
        weights = {name: torch.tensor(stored[name]) for name in state if "num_batches" not in name}
    except (DecodeError, KeyError) as error:
        raise InputError(f"{path}: not a model from `scenetext train textmap`") from error
    network.load_state_dict(state | weights)
    return network
