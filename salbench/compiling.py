"""Loops compiled by Numba.

A kernel allocates nothing and returns at most numbers: its caller passes the arrays to fill.
That keeps the first run short, since one `np.zeros` takes as long to compile as a small loop.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

CACHE_LINE = 64

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, fastmath: bool | set[str] = False) -> Callable[[Function], Function]:
    """Return a decorator that compiles a function on first use, and keeps the code on disk.

    Division by zero gives inf, as in NumPy.
    """

    def compiled(function: Function) -> Function:
        return cast(Function, njit(cache=True, fastmath=fastmath, error_model="numpy")(function))

    return compiled


def inlined(function: Function) -> Function:
    """Have Numba copy a helper's body into the kernels that call it, which must be in its file."""
    return cast(Function, njit(inline="always")(function))


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Return zeros that start on a cache line. NumPy's do not, so a wide vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE)
