"""Stages that a user wrote, and named in a recipe file."""

import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from scenetext.core.errors import InputError, ScenetextError, UsageError, wants_traceback
from scenetext.core.records import Record
from scenetext.core.stage import Stage
from scenetext.io.jsonl import complete_items

if TYPE_CHECKING:
    from scenetext.core.picture import Picture

_loading = threading.Lock()


def load_own_stage(stage: Stage) -> Callable[[Record, "Picture", Any], object]:
    source, _, name = stage.function.rpartition(":")
    try:
        with _loading:
            return getattr(_module(source), name)
    except Exception as error:
        if wants_traceback(error):
            raise
        raise UsageError(f"cannot load {stage.function}: {_described(error)}") from error


def run_own_stage(stage: Stage, record: Record, picture: "Picture", options: Any) -> None:
    """What it adds or changes is completed and checked, as an edit to the JSON would be."""
    try:
        returned = load_own_stage(stage)(record, picture, options)
        if returned is not None and returned is not record:
            raise UsageError(f"stage `{stage.name}` must change the record, not return a result")
        complete_items(record)
    except Exception as error:
        if isinstance(error, ScenetextError) or wants_traceback(error):
            raise
        raise InputError(f"{record.label}: stage `{stage.name}`: {_described(error)}") from error


@cache
def _module(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return import_module(source)
    spec = util.spec_from_file_location(f"scenetext_own_{Path(source).stem}", source)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
