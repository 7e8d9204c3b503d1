"""The decorator for pixel loops: compiled by numba, cached on disk, and free of the GIL.

A kernel may call only kernels of its own module. numba notices a change to a kernel's own file
but not to a callee's, and would go on running the stale code.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
