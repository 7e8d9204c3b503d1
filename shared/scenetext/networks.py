"""ONNX models, each loaded once and shared between threads."""

import os
import threading
from functools import cache

from scenetext.errors import UsageError
from scenetext.stage import model_path

# Unless told before it loads, ONNX Runtime files a device id and reports its use over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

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
