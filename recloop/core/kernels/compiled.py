"""Compiled kernels: how they are declared and how they share threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, overload

T = TypeVar("T")

LIGHT_BLOCK = 131_072
"""Rows in a block where a row costs nanoseconds."""
HEAVY_BLOCK = 1_024
"""Rows in a block where a row costs microseconds."""

_thread_count: ContextVar[int] = ContextVar("threads", default=numba.config.NUMBA_NUM_THREADS)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile `function` on first use, keep it on disk, and run it without the GIL.

    It may be a closure, and may use helpers and constants from any file.
    """
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # as in compiled code, where hashes overflow on purpose
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(ImportError):  # the cache imports private parts of numba, which any release may move
        from recloop.core.kernels.disk_cache import KernelCache

        compiled._cache = KernelCache(compiled)
    return compiled


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered into vector lanes. The order is the same in every call."""
    return kernel(function, fastmath={"reassoc", "nsz"})


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small function for use inside kernels."""
    return numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)(function)


def in_python(compiled: Callable[..., Any]) -> Callable[..., Any]:
    """A helper's own lines, to call from Python. Under `NUMBA_DISABLE_JIT=1` it is already that."""
    return getattr(compiled, "py_func", compiled)


def instruction(stand_in: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declares a numba intrinsic, with the plain function that stands in for it under `NUMBA_DISABLE_JIT=1`."""
    return lambda definition: stand_in if numba.config.DISABLE_JIT else intrinsic(definition)


@helper
def span(start: int, stop: int) -> range:
    """A range of unsigned indices: numba then omits the test for negative ones, and loops vectorise."""
    return range(np.uint64(start), np.uint64(stop))


@instruction(lambda a, b, c, d: np.float32(float(a) * float(b) - float(c) * float(d)))
def cross(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """a·b − c·d in float32 with the exact sign, and exactly 0 for a tie (Kahan's determinant)."""

    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        a, b, c, d = arguments
        rounded = code.fmul(c, d)
        return code.fadd(code.fma(a, b, code.fneg(rounded)), code.fma(code.fneg(c), d, rounded))

    return numba.float32(*[numba.float32] * 4), generate


@instruction(lambda bits: (int(bits) & -int(bits)).bit_length() - 1)
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        return code.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return bits(bits), generate


def each(value: Any, index: Any) -> Any:
    """`value[index]`, or `value` itself where one number stands for everyone."""
    return value[index] if isinstance(value, np.ndarray) else value


@overload(each, jit_options={"forceinline": True})
def _each(value, index):  # type: ignore[no-untyped-def]
    if isinstance(value, numba.types.Array):
        return lambda value, index: value[index]
    return lambda value, index: value


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Set the number of threads for the models that step inside a `with` block. No result depends on it.

    Args:
        count: How many threads the compiled loops over users may use.

    Example:
        ```python
        with recloop.threads(1):
            model.run_model()
        ```
    """
    token = _thread_count.set(count)
    try:
        yield
    finally:
        _thread_count.reset(token)


def thread_count() -> int:
    return _thread_count.get()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked child inherits none of the threads."""
    return ThreadPoolExecutor(os.cpu_count(), "recloop")


def in_blocks(work: Callable[..., T], rows: int, *arguments: Any, block: int = LIGHT_BLOCK) -> list[T]:
    """Call `work(start, stop, *arguments)` on each block of rows, and list the results in order.

    Blocks do not depend on the number of threads, so neither does a sum over their results.
    """
    if rows <= block:
        return [work(0, rows, *arguments)]

    def through(starts: range) -> list[T]:
        return [work(start, min(start + block, rows), *arguments) for start in starts]

    starts = range(0, rows, block)
    shares = min(_thread_count.get(), rows // block)
    if shares < 2:
        return through(starts)
    first, *rest = (starts[len(starts) * n // shares : len(starts) * (n + 1) // shares] for n in range(shares))
    others = [_pool(os.getpid()).submit(through, share) for share in rest]
    return through(first) + [result for other in others for result in other.result()]
