"""Vector instructions for kernels: 128 bytes at a time, as 16 words or 32 floats.

LLVM splits such a vector over the registers that the processor has: four with AVX2, eight with
NEON. Its own vectoriser would widen every count of bits to 64 bits before adding it, and on NEON
that costs more than the counting. All of this works in kernels only, and checks no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

BYTES = 128
WORD_LANES, FLOAT_LANES = BYTES // 8, BYTES // 4


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, 8 * BYTES // lanes.dtype.bitwidth))


_WORDS, _FLOATS = _Lanes(types.uint64), _Lanes(types.float32)


def _lanes_of(kind: Any) -> _Lanes:
    """Integers of any width are carried as words."""
    return _FLOATS if isinstance(kind, types.Float) else _WORDS


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(_lanes_of(array_type.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    """One of LLVM's own functions, whose arguments and result are of one vector type."""
    kind = arguments[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}"
    signature = ir.FunctionType(kind, [kind] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, arguments)


def _in_pieces(builder: Any, bits: int, name: str, *words: Any) -> Any:
    pieces = ir.VectorType(ir.IntType(bits), 8 * BYTES // bits)
    result = _call(builder, name, *(builder.bitcast(each, pieces) for each in words))
    return builder.bitcast(result, words[0].type)


@intrinsic
def load(_typing: Any, array: Any, _index: Any) -> Any:
    """The elements of a contiguous array, from a flat index on."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return _lanes_of(array.dtype)(array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, _index: Any, _lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, _lanes_of(array.dtype)), emit


@intrinsic
def each(_typing: Any, number: Any) -> Any:
    """A number in every lane: an integer as a word, and a fraction as a float."""
    lanes = _lanes_of(number)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector, index = context.get_value_type(lanes), ir.IntType(32)
        first = builder.insert_element(vector(ir.Undefined), args[0], index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))

    return lanes(lanes.dtype), emit


@intrinsic
def byte_counts(_typing: Any, _words: Any) -> Any:
    """The set bits of each byte, in that byte. Up to 31 of these can be added as words."""
    return _WORDS(_WORDS), lambda _c, builder, _s, args: _in_pieces(builder, 8, "ctpop", *args)


@intrinsic
def byte_sums(_typing: Any, _words: Any) -> Any:
    """The sum of each word's bytes."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        word, alternate = args[0].type, 0x00FF_00FF_00FF_00FF
        halves = args[0], builder.lshr(args[0], word(8))
        total = builder.add(*(builder.and_(half, word(alternate)) for half in halves))
        for bits in 16, 32:
            total = builder.add(total, builder.lshr(total, word(bits)))
        return builder.and_(total, word(0xFFFF))

    return _WORDS(_WORDS), emit


@intrinsic
def lesser(_typing: Any, _one: Any, _other: Any) -> Any:
    """Of words below 2³², for which AVX2 and NEON have an instruction."""
    signature = _WORDS(_WORDS, _WORDS)
    return signature, lambda _c, builder, _s, args: _in_pieces(builder, 32, "umin", *args)


@intrinsic
def lesser_bytes(_typing: Any, _one: Any, _other: Any) -> Any:
    """Of each byte by itself."""
    signature = _WORDS(_WORDS, _WORDS)
    return signature, lambda _c, builder, _s, args: _in_pieces(builder, 8, "umin", *args)


@intrinsic
def least(_typing: Any, _words: Any) -> Any:
    """The least word of all the lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        signature = ir.FunctionType(ir.IntType(64), [args[0].type])
        name = f"llvm.vector.reduce.smin.v{WORD_LANES}i64"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)

    return types.int64(_WORDS), emit


@intrinsic
def greater(_typing: Any, _one: Any, _other: Any) -> Any:
    """Of floats."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _FLOATS(_FLOATS, _FLOATS), emit


def _operator(function: Callable[..., Any], for_words: str, for_floats: str = "") -> None:
    @intrinsic
    def apply(_typing: Any, one: Any, _other: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            if one == _WORDS:
                return getattr(builder, for_words)(*args)
            return getattr(builder, for_floats)(*args, flags=("contract",))

        return one(one, one), emit

    @overload(function, inline="always")
    def choose(one, other):  # type: ignore[no-untyped-def]  # numba wants the two alike
        return (lambda one, other: apply(one, other)) if isinstance(one, _Lanes) else None


_operator(operator.and_, "and_")
_operator(operator.xor, "xor")
_operator(operator.lshift, "shl")
_operator(operator.add, "add", "fadd")
_operator(operator.sub, "sub", "fsub")
_operator(operator.mul, "mul", "fmul")
_operator(operator.truediv, "udiv", "fdiv")
