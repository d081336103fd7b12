"""SIMD for the kernels: arithmetic on eight numbers at once. Only this module uses llvmlite.

numba vectorises only the simplest loops, so this module gives it LLVM's portable vectors as a type,
with the usual operators. Each of a vector's eight numbers is called a lane. A plain number that is
combined with a vector is copied to every lane, and takes the vector's type. Each lane is rounded as
the same number alone would be, on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
Lanes = Any  # a vector of eight numbers, which exists only in compiled code
Code = tuple[Any, Callable[..., Any]]  # an intrinsic's signature, and what writes its instructions

_I32 = ir.IntType(32)
# To its callers an intrinsic lacks its first parameter, and returns what its signature says.
intrinsic: Callable[[Callable[..., Code]], Callable[..., Lanes]] = extending.intrinsic
first_bit = cast(Callable[[int], int], trailing_zeros)


class _Type(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Type)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Type) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))  # type: ignore[no-untyped-call]


class _RawInstruction(ir.Instruction):  # type: ignore[misc]
    """An instruction that llvmlite's builder has no method for. It is added at the block's end."""

    def __init__(self, builder: Any, kind: Any, form: str, *operands: Any) -> None:
        super().__init__(builder.block, kind, form, operands)
        builder.block.instructions.append(self)
        builder.position_at_end(builder.block)

    def descr(self, lines: list[str]) -> None:
        typed = (f"{each.type} {each.get_reference()}" for each in self.operands)
        lines.append(self.opname.format(*typed) + "\n")


_MASK = _Type(types.boolean)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, wanted: _Type) -> Any:
    if kind == wanted:
        return value
    one = context.cast(builder, value, kind, wanted.dtype)
    vector = builder.insert_element(context.get_value_type(wanted)(ir.Undefined), one, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, LANES)(None))


def _common(*kinds: Any) -> _Type | None:
    found = {kind for kind in kinds if isinstance(kind, _Type)}
    return found.pop() if len(found) == 1 else None


def _operator(function: Any, floats: Any, integers: Any, result: _Type | None = None) -> None:
    """Define an operator on vectors. `floats` and `integers` emit its instruction."""

    @type_callable(function)
    def typed(_: Any) -> Any:
        return lambda a, b: _common(a, b) and (result or _common(a, b))

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args)
        assert kind is not None
        pairs = zip(values, signature.args, strict=True)
        a, b = (_broadcast(context, builder, *pair, kind) for pair in pairs)
        return (floats if isinstance(kind.dtype, types.Float) else integers)(builder, a, b)

    for operands in ((_Type, _Type), (_Type, types.Number), (types.Number, _Type)):
        lower_builtin(function, *operands)(lowered)


def _comparison(function: Any, sign: str, picks: bool = False) -> None:
    def written(compare: Any) -> Any:
        if picks:
            return lambda builder, a, b: builder.select(compare(builder, sign, a, b), a, b)
        return lambda builder, a, b: compare(builder, sign, a, b)

    _operator(function, written(_B.fcmp_ordered), written(_B.icmp_signed), None if picks else _MASK)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """Return the smaller value in each lane, or `b` where either is NaN."""


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """Return the larger value in each lane, or `b` where either is NaN."""


_B = ir.IRBuilder
_operator(operator.add, _B.fadd, _B.add)
_operator(operator.sub, _B.fsub, _B.sub)
_operator(operator.mul, _B.fmul, _B.mul)
_operator(operator.truediv, _B.fdiv, None)
_operator(operator.and_, None, _B.and_)
_operator(operator.or_, None, _B.or_)
_operator(operator.lshift, None, _B.shl)
_operator(operator.rshift, None, _B.ashr)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.gt, ">")
_comparison(operator.ge, ">=")
_comparison(operator.ne, "!=")
_comparison(minimum, "<", picks=True)
_comparison(maximum, ">", picks=True)


def _in_each_lane(name: str) -> Any:
    def typed(_: Any, lanes: Any) -> Code:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            full = f"llvm.{name}.v{LANES}f{lanes.dtype.bitwidth}"
            kind = ir.FunctionType(values[0].type, [values[0].type])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, full), values)

        return lanes(lanes), code

    return intrinsic(typed)


sqrt, floor, ceil, absolute = map(_in_each_lane, ("sqrt", "floor", "ceil", "fabs"))


@intrinsic
def lane_indices(_: Any, dtype: Any) -> Code:
    """Return the numbers 0 to 7, as a vector of this type."""
    kind = _Type(dtype.instance_type)
    return kind(dtype), lambda context, *_: context.get_value_type(kind)(list(range(LANES)))


@intrinsic
def convert(_: Any, value: Any, dtype: Any) -> Code:
    """Convert a vector to another type, or copy a number to every lane.

    Conversion to int32 truncates, and gives an arbitrary value for NaN.
    """
    kind = _Type(dtype.instance_type)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not isinstance(value, _Type):
            return _broadcast(context, builder, values[0], value, kind)
        wanted = context.get_value_type(kind)
        if kind.dtype == types.int32:
            # Without `freeze`, LLVM treats a number out of range as undefined, even if clamped.
            return _RawInstruction(builder, wanted, "freeze {}", builder.fptosi(values[0], wanted))
        return (builder.sitofp if value.dtype == types.int32 else builder.fptrunc)(
            values[0], wanted
        )

    return kind(value, dtype), code


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Code:
    """Return `a` in the lanes where the mask is true, and `b` in the others."""
    kind = _common(a, b)
    assert kind is not None

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (a, b), strict=True)
        return builder.select(values[0], *(_broadcast(context, builder, *p, kind) for p in pairs))

    return kind(mask, a, b), code


@intrinsic
def bits(_: Any, mask: Any) -> Code:
    """Return an integer with a bit for each true lane. The first lane has the lowest bit."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), code


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    """Return a pointer to `count` items of a contiguous array, from a flat index."""
    assert kind.layout == "C"
    parts = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, end, parts.nitems)
    return builder.gep(parts.data, [index])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Code:
    """Load the eight items that begin at a flat index."""
    kind = _Type(array.dtype)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _pointer(context, builder, array, values[0], values[1], LANES)
        vector = context.get_value_type(kind)
        return builder.load(builder.bitcast(first, vector.as_pointer()), align=4)

    return kind(array, types.intp), code


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Code:
    """Store a vector, or a number eight times, at a flat index."""
    kind = _Type(array.dtype)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = _pointer(context, builder, array, values[0], values[1], LANES)
        vector = _broadcast(context, builder, values[2], lanes, kind)
        # Volatile, or LLVM turns a `where` before it into a masked store, which is slow on AMD.
        place = builder.bitcast(first, vector.type.as_pointer())
        _RawInstruction(builder, ir.VoidType(), "store volatile {}, {}, align 4", vector, place)

    return types.void(array, types.intp, lanes), code


@intrinsic
def store_bgr(_: Any, array: Any, index: Any, words: Any) -> Code:
    """Store the three lowest bytes of each lane, one after another, at a flat index."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        every = builder.bitcast(values[2], ir.VectorType(ir.IntType(8), 4 * LANES))
        picks = [k for k in range(4 * LANES) if k % 4 < 3]
        kept = builder.shuffle_vector(every, every, ir.VectorType(_I32, len(picks))(picks))
        first = _pointer(context, builder, array, values[0], values[1], len(picks))
        builder.store(kept, builder.bitcast(first, kept.type.as_pointer()), align=1)

    return types.void(array, types.intp, words), code


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Code:
    """Start to bring an item into the cache. An index out of range does no harm."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = context.make_array(array)(context, builder, values[0]).data
        place = builder.bitcast(builder.gep(first, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [place.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, _I32(0), _I32(3), _I32(1)])  # read, keep, data cache

    return types.void(array, types.intp), code


def _gathered(context: Any, builder: Any, kind: Any, values: Any, count: int) -> Any:
    """Load `count` neighbouring items for each lane in turn, with one load for each lane."""
    array, offset, indices = values
    group = ir.IntType(kind.dtype.bitwidth * count)
    found = ir.VectorType(group, LANES)(ir.Undefined)
    for k in map(_I32, range(LANES)):
        index = builder.add(offset, builder.zext(builder.extract_element(indices, k), offset.type))
        place = builder.bitcast(
            _pointer(context, builder, kind, array, index, count), group.as_pointer()
        )
        found = builder.insert_element(found, builder.load(place, align=4), k)
    return builder.bitcast(found, ir.VectorType(context.get_value_type(kind.dtype), LANES * count))


@intrinsic
def gather(_: Any, array: Any, offset: Any, indices: Any) -> Code:
    """Load the item at `offset` plus each lane's flat index. No index may be negative."""
    signature = _Type(array.dtype)(array, types.intp, indices)
    return signature, lambda context, builder, _, values: _gathered(
        context, builder, array, values, 1
    )


@intrinsic
def gather_pairs(_: Any, array: Any, offset: Any, indices: Any) -> Code:
    """Return two vectors: the items that `gather` loads, and the items that follow them."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = _gathered(context, builder, array, values, 2)
        picks = (ir.VectorType(_I32, LANES)(list(range(k, 2 * LANES, 2))) for k in (0, 1))
        halves = [builder.shuffle_vector(both, both, pick) for pick in picks]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_Type(array.dtype), 2)(array, types.intp, indices), code
