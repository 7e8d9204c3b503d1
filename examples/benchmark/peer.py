"""Run another detector over images, and write its results as an ICDAR 2015 submission.

Run with the peers' own Python (see docs/benchmarks.md): their OpenCV clashes with ours.

    python peer.py NAME OUTPUT_FOLDER IMAGE...
"""

import csv
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

THREADS = 2 if len(sys.argv) == 4 else 1
"""One image gets both cores, as it does from us. A batch is split between two processes."""
Detector = Callable[[str], list[tuple[np.ndarray, str]]]
"""From a path to outlines, each with what was read there, if anything."""


def _rapidocr(settings: dict[str, object]) -> Detector:
    from rapidocr import RapidOCR

    engine = RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.use_rec": False,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": THREADS,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        | settings
    )

    def detect(path: str) -> list[tuple[np.ndarray, str]]:
        found = engine(path)
        if (boxes := getattr(found, "boxes", None)) is None:
            return []
        return list(zip(boxes, getattr(found, "txts", [""] * len(boxes)), strict=True))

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


def ppocr_v6_reading() -> Detector:
    return _rapidocr({"Global.use_cls": True, "Global.use_rec": True})


def ppocr_v6_upright() -> Detector:
    """Without the classifier of direction, which turns some long lines upside down."""
    return _rapidocr({"Global.use_rec": True})


def opencv_swt() -> Detector:
    """`detectTextSWT` in both polarities, with the long side at most 960."""

    def detect(path: str) -> list[tuple[np.ndarray, str]]:
        image = cv2.imread(path)
        scale = min(960 / max(image.shape), 1)
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        chains = [cv2.text.detectTextSWT(image, dark)[2] for dark in (True, False)]
        return [
            (np.array([[x, y], [x + w, y], [x + w, y + h], [x, y + h]]) / scale, "")
            for boxes in chains
            if boxes is not None
            for x, y, w, h in boxes.reshape(-1, 4)
        ]

    return detect


PEERS = {
    "ppocr-v4": ppocr_v4,
    "ppocr-v6": ppocr_v6,
    "ppocr-v6 --read": ppocr_v6_reading,
    "ppocr-v6-upright --read": ppocr_v6_upright,
    "opencv-swt": opencv_swt,
}


def main(name: str, output: str, *images: str) -> None:
    cv2.setNumThreads(THREADS)
    detect = PEERS[name]()
    for image in images:
        rows = [[*map(round, box.ravel().tolist()), text] for box, text in detect(image)]
        path = Path(output, f"res_{Path(image).stem}.txt")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
