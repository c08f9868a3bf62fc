"""Vectors of unsigned integers for numba, as LLVM's portable vector types.

Left to itself numba widens bytes to 64 bits, and vectorises a loop only by luck. These vectors
have the usual operators, which wrap round and accept a scalar on the right. Comparisons give masks.
LLVM cuts them to the width of the machine's registers.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
PAGE = 16  # The table entries that one byte shuffle reaches.

Vector: TypeAlias = Any
_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, bits: int, count: int = LANES) -> None:
        self.bits, self.count = bits, count
        self.llvm = ir.VectorType(ir.IntType(bits), count)
        super().__init__(f"Vector{count}x{bits}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


MASK, BYTES, WIDE, WORDS = VectorType(1), VectorType(8), VectorType(32), VectorType(64, 8)


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a numba function of ``emit(builder, *values)``; arrays arrive as data pointers."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
                )
            ]
            value = emit(builder, *values)
            return context.get_dummy_value() if signature.return_type is types.none else value

        def define(typing_context: Any, *kinds: Any) -> Any:
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        define.__name__, define.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(define)

    return decorate


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    """A scalar in every lane of ``kind``; a vector as it is."""
    if isinstance(value.type, ir.VectorType):
        return value
    resize = builder.trunc if value.type.width >= kind.element.width else builder.zext
    first = builder.insert_element(kind(ir.Undefined), resize(value, kind.element), _I32(0))
    return _shuffle(builder, first, first, [0] * kind.count)


def _define_operator(function: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    def result(left: Any, right: Any) -> Any:
        return (MASK if compares else left) if isinstance(left, VectorType) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, values[0], _spread(builder, values[1], values[0].type))

    type_callable(function)(lambda context: result)
    for right in (VectorType, types.Integer, types.Boolean):
        lower_builtin(function, VectorType, right)(generate)


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _define_operator(getattr(operator, _name), getattr(ir.IRBuilder, _name))
_define_operator(operator.lshift, ir.IRBuilder.shl)
_define_operator(operator.rshift, ir.IRBuilder.lshr)
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "ge": ">="}.items():
    _define_operator(
        getattr(operator, _name),
        lambda builder, left, right, sign=_sign: builder.icmp_unsigned(sign, left, right),
        compares=True,
    )


def _vector_of(array: Any, *_: Any) -> VectorType:
    return {8: BYTES, 32: WIDE, 64: WORDS}[array.dtype.bitwidth]


@_primitive(_vector_of)
def load(builder: Any, data: Any, start: Any) -> Any:
    """The vector at ``array[start:]``. Bounds are not checked."""
    kind = {8: BYTES, 32: WIDE, 64: WORDS}[data.type.pointee.width].llvm
    return builder.load(builder.bitcast(builder.gep(data, [start]), kind.as_pointer()), align=1)


@_primitive(lambda *_: types.none)
def store(builder: Any, data: Any, start: Any, vector: Any) -> None:
    """Write a vector to ``array[start:]``."""
    builder.store(vector, builder.bitcast(builder.gep(data, [start]), vector.type.as_pointer()), 1)


@_primitive(lambda _: BYTES)
def filled(builder: Any, value: Any) -> Any:
    """The same byte in every lane."""
    return _spread(builder, value, BYTES.llvm)


@_primitive(lambda: BYTES)
def lane_numbers(builder: Any) -> Any:
    return BYTES.llvm(list(range(LANES)))


@_primitive(lambda _: BYTES)
def as_bytes(builder: Any, words: Any) -> Any:
    return builder.bitcast(words, BYTES.llvm)


@_primitive(lambda _: WIDE)
def widen(builder: Any, vector: Any) -> Any:
    return builder.zext(vector, WIDE.llvm)


@_primitive(lambda mask, chosen, other: chosen)
def where(builder: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return builder.select(mask, chosen, _spread(builder, other, chosen.type))


@_primitive(lambda *_: types.uint32)
def lane(builder: Any, vector: Any, number: Any) -> Any:
    return builder.zext(builder.extract_element(vector, number), _I32)


@_primitive(lambda *_: BYTES)
def rescale(builder: Any, vector: Any, top: Any) -> Any:
    """``vector * top // 256`` without overflow."""
    kind = VectorType(16).llvm
    product = builder.mul(builder.zext(vector, kind), _spread(builder, top, kind))
    return builder.trunc(builder.lshr(product, kind([8] * LANES)), BYTES.llvm)


@_primitive(lambda _: types.int64)
def bits(builder: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 lowest."""
    return builder.bitcast(mask, _I64)


@_primitive(lambda _: types.int64)
def lowest_bit(builder: Any, number: Any) -> Any:
    return builder.cttz(number, ir.IntType(1)(1))


@_primitive(lambda _: types.boolean)
def rarely(builder: Any, condition: Any) -> Any:
    """The condition, marked so that its branch takes no registers from the loop round it."""
    return _call(builder, "llvm.expect.i1", condition.type, condition, condition.type(0))


@_primitive(lambda kind: kind)
def opaque(builder: Any, value: Any) -> Any:
    """The value, hidden from the optimiser so that it cannot turn arithmetic into a branch."""
    return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=r,0", [value], False)


def _shuffle_bytes(builder: Any, page: Any, index: Any) -> Any:
    """``page[index]``. On x86 LLVM has to be told the instruction; elsewhere it gets plain IR."""
    from numba.core.registry import cpu_target

    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    if "+avx512bw" in features:
        width, instruction = 64, "llvm.x86.avx512.pshuf.b.512"
    elif "+avx2" in features:
        width, instruction = 32, "llvm.x86.avx2.pshuf.b"
    else:
        width, instruction = PAGE, None
    table = _shuffle(builder, page, page, list(range(PAGE)) * (width // PAGE))
    parts = []
    for start in range(0, LANES, width):
        part = _shuffle(builder, index, index, list(range(start, start + width)))
        if instruction:
            found = _call(builder, instruction, part.type, table, part)
        else:
            found = part.type(ir.Undefined)
            for number in map(_I32, range(PAGE)):
                entry = builder.extract_element(table, builder.extract_element(part, number))
                found = builder.insert_element(found, entry, number)
        parts.append(found)
    while len(parts) > 1:
        both = list(range(2 * parts[0].type.count))
        parts = [_shuffle(builder, parts[i], parts[i + 1], both) for i in range(0, len(parts), 2)]
    return parts[0]


@_primitive(lambda *_: BYTES)
def look_up_page(builder: Any, data: Any, start: Any, index: Any) -> Any:
    """``array[start + index % PAGE]`` in every lane."""
    pointer = builder.bitcast(builder.gep(data, [start]), ir.VectorType(_I8, PAGE).as_pointer())
    index = builder.and_(index, BYTES.llvm([PAGE - 1] * LANES))
    return _shuffle_bytes(builder, builder.load(pointer, align=1), index)
