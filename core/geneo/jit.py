"""How kernels are compiled: serial, without the GIL, and cached on disk where a folder is writable."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from llvmlite import ir

F = TypeVar("F", bound=Callable[..., Any])

KERNELS: list[Any] = []

# Casts for kernels. numba tests a signed index for negatives, and makes a float of int64 + uint64.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint32)


@functools.cache
def _digest(folder: Path) -> str:
    # numba misses a change to a callee in another file. Callees live beside their callers or at the top.
    sources = (path.read_bytes() for place in (folder, Path(__file__).parent) for path in sorted(place.glob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"geneo.jit import" in text)).hexdigest()[:8]


def _compile(function: F, **options: Any) -> F:
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # No writable folder: compile in memory.
        dispatcher.enable_caching()
    KERNELS.append(dispatcher)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    return _compile(function, _nrt=True)


def leaf(function: F) -> F:
    """A kernel that allocates nothing and meets no NaN, so it counts no references and vectorises maxima."""
    return _compile(function, _nrt=False, fastmath={"nnan", "nsz"})


def _extremum(name: str) -> Callable[[float, float], float]:
    def typer(context: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            double = arguments[0].type
            function = builder.module.declare_intrinsic(name, [double], ir.FunctionType(double, [double, double]))
            return builder.call(function, arguments, fastmath=("nnan", "nsz"))

        return numba.float64(numba.float64, numba.float64), generate

    return cast(Callable[[float, float], float], numba.extending.intrinsic(typer))


# max and min of floats that are not NaN, as single instructions that LLVM can vectorise across a loop.
greater, lesser = _extremum("llvm.maxnum"), _extremum("llvm.minnum")
