"""The exponential and the logarithm in single precision, for kernels.

A loop that calls the C library's functions cannot be vectorised. These are plain arithmetic, so it can.
They are within a few units in the last place, and give the same bits wherever there is a fused multiply-add.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32, types

from recloop.core.kernels.compiled import helper, instruction

_WORD = ir.IntType(32)
_FRACTION_BITS = 23
_EXPONENT_BIAS = 127
_ROOT_HALF = np.float32(math.sqrt(0.5))

_LOG_2 = np.float32(math.log(2))
_LOG_2_REST = np.float32(math.log(2) - float(_LOG_2))
_PER_LOG_2 = np.float32(1 / math.log(2))
_LARGEST_DECAY = np.float32(87)  # exp(−87) is about the smallest normal float32

# Coefficients, the highest power first.
# (exp t − 1) / t for |t| ≤ ½ log 2: its Taylor series.
_EXP_SERIES = tuple(np.float32(1 / math.factorial(power)) for power in range(7, 0, -1))
# log(1 + t) / t for √½ ≤ 1 + t ≤ √2: all but the constant 1 are interpolated at the Chebyshev points.
_LOG_SERIES = tuple(
    map(np.float32, [0.087872654, -0.14159647, 0.14834787, -0.16588488, 0.1997205, -0.25001147, 0.3333367, -0.5, 1])
)


@instruction(lambda a, b, c: np.float32(float(a) * float(b) + float(c)))
def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        number = ir.FloatType()
        fused = code.module.declare_intrinsic("llvm.fmuladd", [number], ir.FunctionType(number, [number] * 3))
        return code.call(fused, arguments)

    return float32(float32, float32, float32), generate


@instruction(np.exp2)
def _power_of_two(_: Any, whole: Any) -> Any:
    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        exponent = code.add(code.fptosi(arguments[0], _WORD), _WORD(_EXPONENT_BIAS))
        return code.bitcast(code.shl(exponent, _WORD(_FRACTION_BITS)), ir.FloatType())

    return float32(float32), generate


def _split_in_python(x: np.float32) -> tuple[np.float32, np.float32]:
    fraction, exponent = np.frexp(x)
    return (fraction, np.float32(exponent)) if fraction >= _ROOT_HALF else (2 * fraction, np.float32(exponent - 1))


@instruction(_split_in_python)
def _split(_: Any, x: Any) -> Any:
    """The fraction in [√½, √2) and the whole exponent for which x = fraction · 2^exponent."""

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        bits = code.bitcast(arguments[0], _WORD)
        exponent = code.ashr(code.sub(bits, _WORD(int(_ROOT_HALF.view(np.int32)))), _WORD(_FRACTION_BITS))
        fraction = code.bitcast(code.sub(bits, code.shl(exponent, _WORD(_FRACTION_BITS))), ir.FloatType())
        return context.make_tuple(code, signature.return_type, [fraction, code.sitofp(exponent, ir.FloatType())])

    return types.UniTuple(float32, 2)(float32), generate


@helper
def _times_series(t: np.float32, series: tuple[np.float32, ...]) -> np.float32:
    value = series[0]
    for coefficient in series[1:]:
        value = _multiply_add(value, t, coefficient)
    return t * value


@helper
def _decay(x: np.float32) -> tuple[np.float32, np.float32]:
    """A power of two and a small excess, for which exp(−x) = power · (1 + excess)."""
    x = x if x < _LARGEST_DECAY else _LARGEST_DECAY
    halvings = np.rint(x * _PER_LOG_2)
    rest = _multiply_add(halvings, _LOG_2_REST, _multiply_add(halvings, _LOG_2, -x))
    return _power_of_two(-halvings), _times_series(rest, _EXP_SERIES)


@helper
def exp_minus(x: np.float32) -> np.float32:
    """exp(−x), for x ≥ 0."""
    power, excess = _decay(x)
    return _multiply_add(power, excess, power)


@helper
def one_less_exp_minus(x: np.float32) -> np.float32:
    """1 − exp(−x), for x ≥ 0. It keeps its precision for tiny x."""
    power, excess = _decay(x)
    return _multiply_add(-power, excess, np.float32(1) - power)


@helper
def log(x: np.float32) -> np.float32:
    """The natural logarithm, for x above 1e-37. That of 1 is exactly 0."""
    fraction, exponent = _split(x)
    return _multiply_add(exponent, _LOG_2, _times_series(fraction - np.float32(1), _LOG_SERIES))
