"""Vector instructions for kernels: 16 words or 16 floats at a time.

LLVM splits such a vector over the registers that the processor has: words take four with AVX2, and
eight with NEON. Its own vectoriser would widen every count of bits to 64 bits before adding it,
which on NEON costs more than the counting. All of this works in kernels only, and checks no bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

LANES = 16
BYTES = 8 * LANES  # of a vector of words
CACHE_LINE = 64  # bytes
EVERY_BYTE = 0x0101_0101_0101_0101  # times a number, a word with that number in each byte


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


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


@register_jitable
def aligned(count: int) -> np.ndarray:
    """Room for so many bytes, where no vector straddles two of the cache's lines."""
    room = np.empty(count + BYTES, np.uint8)
    first = BYTES - np.int64(room.ctypes.data) % BYTES
    return room[first : first + count]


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
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start bringing an element into the second-level cache. Any index is harmless."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        address, number = _address(context, builder, array, *args), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [address.type] + [number] * 3)
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(2), number(1)])  # to read, as data

    return types.void(array, types.intp), emit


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


def _piecewise(name: str) -> Any:
    @intrinsic
    def apply(_typing: Any, _one: Any, _other: Any) -> Any:
        signature = _WORDS(_WORDS, _WORDS)
        return signature, lambda _c, builder, _s, args: _in_pieces(builder, 8, name, *args)

    return apply


lesser_bytes, greater_bytes = _piecewise("umin"), _piecewise("umax")
add_bytes, subtract_bytes = _piecewise("uadd.sat"), _piecewise("usub.sat")  # within 0 to 255


@intrinsic
def look_up(_typing: Any, tables: Any, _index: Any, _nibbles: Any) -> Any:
    """For each byte, which must be below 16, that entry of the table at a flat index of `tables`.

    LLVM has no name for this that all processors share.
    """

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        triple, _, features = context.codegen().magic_tuple()
        name, width = _look_up_instruction(triple, features.split(","))
        address = _address(context, builder, tables, *args[:2])
        table = builder.load(builder.bitcast(address, _bytes(16).as_pointer()), align=1)
        table = _pick(builder, table, table, [at % 16 for at in range(width)])
        nibbles = builder.bitcast(args[2], _bytes(BYTES))
        if name is None:
            return builder.bitcast(_byte_by_byte(builder, table, nibbles), args[2].type)
        signature = ir.FunctionType(table.type, [table.type] * 2)
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        pieces = [
            builder.call(function, [table, _pick(builder, nibbles, nibbles, range(at, at + width))])
            for at in range(0, BYTES, width)
        ]
        while len(pieces) > 1:
            both = range(2 * pieces[0].type.count)
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [_pick(builder, *pair, both) for pair in pairs]
        return builder.bitcast(pieces[0], args[2].type)

    return _WORDS(tables, types.intp, _WORDS), emit


def _look_up_instruction(triple: str, features: list[str]) -> tuple[str | None, int]:
    """Its name, and the bytes that it does at once. Some virtual machines' processors have none."""
    if triple.startswith(("aarch64", "arm64")):
        return "llvm.aarch64.neon.tbl1.v16i8", 16
    if "+avx512bw" in features:
        return "llvm.x86.avx512.pshuf.b.512", 64
    if "+avx2" in features:
        return "llvm.x86.avx2.pshuf.b", 32
    return "llvm.x86.ssse3.pshuf.b.128" if "+ssse3" in features else None, 16


def _byte_by_byte(builder: Any, table: Any, nibbles: Any) -> Any:
    found = nibbles
    for at in map(ir.IntType(32), range(BYTES)):
        entry = builder.extract_element(table, builder.extract_element(nibbles, at))
        found = builder.insert_element(found, entry, at)
    return found


def _bytes(count: int) -> Any:
    return ir.VectorType(ir.IntType(8), count)


def _pick(builder: Any, one: Any, other: Any, places: Sequence[int]) -> Any:
    """Some elements of two vectors that are laid end to end."""
    return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(places))([*places]))


def _choice(comparison: str) -> Any:
    @intrinsic
    def choose(_typing: Any, _one: Any, _other: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *args), *args)

        return _FLOATS(_FLOATS, _FLOATS), emit

    return choose


greater, lesser = _choice(">"), _choice("<")  # of floats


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
_operator(operator.rshift, "lshr")
_operator(operator.add, "add", "fadd")
_operator(operator.sub, "sub", "fsub")
_operator(operator.mul, "mul", "fmul")
_operator(operator.truediv, "udiv", "fdiv")
