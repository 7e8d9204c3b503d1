"""Settings that belong to a whole process, which a library must leave to its caller."""

import atexit
import gc
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from typing import NoReturn

_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_GRACE = 0.5
"""Seconds for which workers that are still busy may hold up the exit."""

interrupted = threading.Event()
"""Set by Ctrl-C, which a library that is loading may turn into any other exception."""
_status: list[int] = []


def prepare(*, training: bool) -> None:
    """Call before numpy or OpenCV is imported, as they read the environment only then."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by whoever started us, as daemons do.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
    if not training:
        # Images are spread over cores, not arithmetic: a pipe or `make -j` then swamps nothing.
        os.environ.update(dict.fromkeys(_POOLS, "1"))
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    atexit.register(_exit_now)  # The first to be registered runs last.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Odd metadata; real damage raises.
    # Loading numba makes a quarter of a million objects, and detection leaves no cycles.
    gc.set_threshold(50_000 if training else 500_000)
    _keep_freed_memory()


def hide_scipy() -> None:
    """Where it is installed numba loads it, which takes 70 ms, for nothing that our kernels use."""
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def allow_large_images() -> None:
    """`io.stills` has a limit of its own, which is higher than Pillow's."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None


def _interrupt(*_: object) -> NoReturn:
    interrupted.set()
    raise KeyboardInterrupt


def _keep_freed_memory() -> None:
    """glibc hands image-sized blocks back at once, and the next image faults them in again."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # Not glibc.
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_MMAP_THRESHOLD, 32 << 20)
            mallopt(_TRIM_THRESHOLD, 128 << 20)
            mallopt(_ARENA_MAX, 1)  # Or each thread keeps the most that it ever needed.


def leave(status: int) -> NoReturn:
    """Exit without waiting for busy threads, or for numba's objects to be taken apart."""
    _status.append(status)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    deadline = threading.Timer(_GRACE, _exit_now)
    deadline.daemon = True
    deadline.start()
    sys.exit(status)


def _exit_now() -> None:
    if _status:
        os._exit(_status[0])
