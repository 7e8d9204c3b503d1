"""The decorator for pixel loops: compiled by numba, cached on disk, and free of the GIL.

A kernel may call only kernels of its own module. The cache is keyed by that module's source and by
its numeric constants, so it would not notice a change elsewhere, and would run stale code.
"""

import fcntl
import hashlib
import inspect
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

_FLAGS = {"nogil": True, "error_model": "numpy"}
log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    compiled: Any = numba.njit(**_FLAGS)(function)  # type: ignore[call-overload]
    if cache_folder() is not None:
        compiled._cache = _Cache(function)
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


@cache
def _module_key(file: str) -> str:
    content = Path(file).read_bytes() + repr((numba.__version__, _FLAGS)).encode()
    return f"{Path(file).stem}-{hashlib.sha256(content).hexdigest()[:16]}"


@cache
def _say_compiling() -> None:
    log.info("compiling kernels, once only (up to a minute); they are kept in %s", cache_folder())


class _Locator:
    """Tells numba where a function's code is kept: never in the install, which may be read-only."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._py_file = inspect.getfile(function)
        self._line = function.__code__.co_firstlineno
        names = function.__globals__.items()
        self._constants = [item for item in names if isinstance(item[1], int | float)]

    @classmethod
    def from_function(cls, function: Callable[..., object], file: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/{_module_key(self._py_file)}"

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return repr(self._constants)

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, signature: object, context: Any) -> object:
        # numba's own version first imports its whole compiler, which cached code does not need.
        rtsys.initialize(context)
        loaded = None
        with suppress(Exception):  # A damaged entry is compiled again.
            loaded = self._load_overload(signature, context)
        if loaded is None:
            _say_compiling()
        return loaded

    def save_overload(self, signature: object, compiled: object) -> None:
        # Unlocked, two stages of a pipe could file different signatures under one number.
        with suppress(OSError):
            self._impl.locator.ensure_cache_path()
            with (Path(self.cache_path) / "lock").open("wb") as stream:
                fcntl.flock(stream, fcntl.LOCK_EX)
                try:
                    self._save_overload(signature, compiled)
                except Exception:  # The index is damaged.
                    self.flush()
                    self._save_overload(signature, compiled)
