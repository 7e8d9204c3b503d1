"""PaddleOCR's recognisers in ONNX, which read scripts that ours lacks."""

from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from scenetext.core.errors import UsageError


class PaddleRecogniser:
    def __init__(self, session: InferenceSession, path: Path) -> None:
        self._session = session
        (pixels, *_), (probabilities, *_) = session.get_inputs(), session.get_outputs()
        if len(pixels.shape) != 4 or pixels.shape[1] != 3 or len(probabilities.shape) != 3:
            raise UsageError(
                f"{path}: not from `scenetext train reader`, nor a PaddleOCR recogniser"
            )
        self._input = pixels.name
        self.rows = pixels.shape[2] if isinstance(pixels.shape[2], int) else 48
        listed = session.get_modelmeta().custom_metadata_map["character"]
        self.alphabet = [*listed.removesuffix("\n").split("\n"), " "]

    def probabilities(self, strip: np.ndarray) -> np.ndarray:
        planes = np.zeros((1, 3, self.rows, max(strip.shape[1], 2 * self.rows)), np.float32)
        planes[0, :, :, : strip.shape[1]] = strip.transpose(2, 0, 1)[::-1] / 127.5 - 1
        return np.asarray(self._session.run(None, {self._input: planes})[0][0])
