"""Sixteen float32 values as one value in a kernel.

The compiler will not vectorise a loop over ten factors, so factor kernels spell their vectors out.
LLVM maps them to whatever the processor has, and the order of every sum is fixed here.
Offsets count elements from the start of a C-contiguous float32 array.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from recloop.core.kernels.aligned_arrays import aligned
from recloop.core.kernels.compiled import helper, instruction

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WORD = ir.IntType(32)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(values: NDArray) -> NDArray[np.float32]:
    """A float32 copy whose rows are filled out with zeros to whole, aligned cache lines."""
    rows, columns = values.shape
    width = -(-columns // LANES) * LANES
    result = aligned((rows, width), np.float32, np.zeros)
    result[:, :columns] = values
    return result


def _address(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, code, arguments[0])
    return code.bitcast(code.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _pick(code: Any, vector: Any, positions: Any) -> Any:
    return code.shuffle_vector(vector, vector, ir.VectorType(_WORD, len(positions))(list(positions)))


@instruction(lambda array, offset: array.flat[offset : offset + LANES])
def load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        return code.load(_address(context, code, signature, arguments), align=4)

    return _lanes(array, types.intp), generate


@instruction(lambda array, offset, value: array.put(range(offset, offset + LANES), value))
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        code.store(arguments[2], _address(context, code, signature, arguments), align=4)

    return types.void(array, types.intp, _lanes), generate


@instruction(lambda number: np.full(LANES, number, np.float32))
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        return _pick(code, code.insert_element(_VECTOR(ir.Undefined), arguments[0], _WORD(0)), [0] * LANES)

    return _lanes(types.float32), generate


@instruction(np.sum)
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, by halves."""

    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while half := vector.type.count // 2:
            vector = code.fadd(_pick(code, vector, range(half)), _pick(code, vector, range(half, 2 * half)))
        return code.extract_element(vector, _WORD(0))

    return types.float32(_lanes), generate


@instruction(lambda left, right: np.where(left > right, left, right))
def larger(_: Any, left: Any, right: Any) -> Any:
    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        return code.select(code.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), generate


@instruction(lambda left, right: np.packbits(left >= right, bitorder="little").view("<u2")[0])
def at_least(_: Any, left: Any, right: Any) -> Any:
    """An integer with bit n set where lane n of `left` is at least that of `right`."""

    def generate(_context: Any, code: Any, _signature: Any, arguments: Any) -> Any:
        return code.bitcast(code.fcmp_ordered(">=", *arguments), ir.IntType(LANES))

    return types.uint16(_lanes, _lanes), generate


@instruction(lambda bits: int(bits).bit_count())
def bits_set(_: Any, bits: Any) -> Any:
    """How many lanes passed a comparison."""
    return bits(bits), lambda _context, code, _signature, arguments: code.ctpop(arguments[0])


@helper
def dot(left: NDArray, left_offset: int, right: NDArray, right_offset: int, width: int) -> np.float32:
    """The scalar product of two padded rows."""
    products = load(left, left_offset) * load(right, right_offset)
    for lane in range(LANES, width, LANES):
        products = products + load(left, left_offset + lane) * load(right, right_offset + lane)
    return total(products)


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _lanes if left == right == _lanes else None)
    lower_builtin(operation, _Lanes, _Lanes)(lambda _, code, __, pair: getattr(code, instruction)(*pair))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
