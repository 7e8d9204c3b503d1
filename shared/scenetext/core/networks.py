"""ONNX models, each loaded once and shared between threads."""

import threading
from functools import cache

import onnxruntime

from scenetext.core.errors import UsageError
from scenetext.core.stage import model_path

_loading = threading.Lock()


@cache
def _load(model: str) -> onnxruntime.InferenceSession:
    settings = onnxruntime.SessionOptions()
    # Images are spread over cores, not layers; it is faster, and --jobs cannot change a result.
    settings.intra_op_num_threads = 1
    settings.enable_mem_pattern = False
    settings.log_severity_level = 4
    path = model_path(model)
    try:
        return onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise UsageError(f"{path}: not a usable ONNX model") from error


def network(model: str) -> onnxruntime.InferenceSession:
    with _loading:
        return _load(model)
