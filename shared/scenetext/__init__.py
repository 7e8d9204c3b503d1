"""Text detection for photographs and video. Names load on first use, so commands start fast."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scenetext.api import Detector, detect, open_image, run_stage
    from scenetext.core.errors import InputError, ScenetextError, UsageError
    from scenetext.core.masks import load_masks
    from scenetext.core.records import Component, Line, Record, Word
    from scenetext.core.settings import Reading
    from scenetext.io.jsonl import read_records, record_line

# Unless told before it loads, ONNX Runtime files a device id and reports its use over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Component",
    "Detector",
    "InputError",
    "Line",
    "Reading",
    "Record",
    "ScenetextError",
    "UsageError",
    "Word",
    "detect",
    "load_masks",
    "open_image",
    "read_records",
    "record_line",
    "run_stage",
]


def _record_png(record: "Record") -> bytes | None:
    from scenetext.outputs.notebook import record_png

    return record_png(record)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            # Notebooks look for this method. It is added here, since `core` lies below drawing.
            import_module("scenetext.core.records").Record._repr_png_ = _record_png
            for module in (
                "core.errors",
                "core.settings",
                "core.records",
                "io.jsonl",
                "core.masks",
                "api",
            ):
                if name in (names := vars(import_module(f"scenetext.{module}"))):
                    return names[name]
        raise AttributeError(f"module 'scenetext' has no attribute {name!r}")
