"""Run another detector over images, and write its boxes as an ICDAR 2015 submission.

Run with the peers' own Python (see docs/benchmarks.md): their OpenCV clashes with ours.

    python peer.py NAME OUTPUT_FOLDER IMAGE...
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

Detector = Callable[[str], list[np.ndarray]]


def _rapidocr(settings: dict[str, object]) -> Detector:
    from rapidocr import RapidOCR

    engine = RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.use_rec": False,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        | settings
    )

    def detect(path: str) -> list[np.ndarray]:
        boxes = engine(path).boxes
        return [] if boxes is None else list(boxes)

    return detect


def ppocr_v4() -> Detector:
    """The baseline: PP-OCRv4 mobile, with the long side at most 960."""
    models = Path(find_spec("rapidocr_onnxruntime").origin).parent / "models"
    return _rapidocr(
        {
            "Global.max_side_len": 960,
            "Det.limit_side_len": 32,
            "Det.model_path": str(models / "ch_PP-OCRv4_det_infer.onnx"),
        }
    )


def ppocr_v6() -> Detector:
    """PP-OCRv6 small, as RapidOCR runs it by default."""
    return _rapidocr({})


def opencv_swt() -> Detector:
    """`detectTextSWT` in both polarities, with the long side at most 960."""

    def detect(path: str) -> list[np.ndarray]:
        image = cv2.imread(path)
        scale = min(960 / max(image.shape), 1)
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        chains = [cv2.text.detectTextSWT(image, dark)[2] for dark in (True, False)]
        return [
            np.array([[x, y], [x + w, y], [x + w, y + h], [x, y + h]]) / scale
            for boxes in chains
            if boxes is not None
            for x, y, w, h in boxes.reshape(-1, 4)
        ]

    return detect


def main(name: str, output: str, *images: str) -> None:
    cv2.setNumThreads(1)
    detect = {"ppocr-v4": ppocr_v4, "ppocr-v6": ppocr_v6, "opencv-swt": opencv_swt}[name]()
    for image in images:
        rows = (",".join(str(round(float(v))) for v in box.ravel()) for box in detect(image))
        Path(output, f"res_{Path(image).stem}.txt").write_text("".join(f"{row}\n" for row in rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
