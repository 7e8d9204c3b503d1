"""The decorator for pixel loops: compiled by numba, cached on disk, and free of the GIL."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])

log = logging.getLogger(__name__)
_versions: dict[int, str] = {}
"""By the id of each kernel: a digest of all that its machine code depends on."""


def kernel(function: Function) -> Function:
    config: Any = numba.config
    imports = _digest_of_imports(function)
    folder, callers_own = _prepared(f"{function.__module__}-{imports}"), config.CACHE_DIR
    # Left to itself, numba would write beside the source. The caller's own functions still may.
    config.CACHE_DIR = str(folder or "")
    try:
        jit = numba.njit(nogil=True, error_model="numpy", cache=folder is not None)
        compiled = jit(function)
    finally:
        config.CACHE_DIR = callers_own
    _versions[id(compiled)] = imports + _digest_of_file(function.__code__.co_filename)
    return cast(Function, compiled)


@cache
def cache_folder() -> Path | None:
    """The first usable place. It holds machine code, so it must be this user's own."""
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            own = not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
            if own and os.access(folder, os.W_OK):
                return folder
    log.warning("no writable cache folder, so every run compiles its kernels; set XDG_CACHE_HOME")
    return None


def _candidates() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        if folder := os.environ.get(variable):
            yield Path(folder).absolute() / "scenetext"
    with suppress(RuntimeError):
        yield Path.home() / ".cache" / "scenetext"
    with suppress(OSError):
        yield Path(tempfile.gettempdir()) / f"scenetext-{getattr(os, 'getuid', str)()}"


def _digest_of_imports(function: Callable[..., object]) -> str:
    """numba notices an edit to the module, but not to a constant or a kernel that it imports."""
    parts: list[object] = []
    for name, value in function.__globals__.items():
        if isinstance(value, int | float):
            parts.append((name, value))
        elif id(value) in _versions and value.__module__ != function.__module__:
            parts.append(_versions[id(value)])
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _digest_of_file(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@cache
def _prepared(name: str) -> Path | None:
    if (root := cache_folder()) is None:
        return None
    for file in (root / name).glob("*/*.nb[ic]"):
        with suppress(OSError):
            if not file.stat().st_size:  # As a power cut leaves it. numba would fail on it.
                file.unlink()
    return root / name


@cache
def _say_compiling() -> None:
    log.info("compiling kernels, once only (up to a minute); they are kept in %s", cache_folder())


class _Compiling(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if id(started.data["dispatcher"]) in _versions:
            _say_compiling()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Compiling())
