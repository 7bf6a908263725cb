"""Vectors of 32 floats for kernels, which LLVM maps onto whatever registers the CPU has.

A plain loop vectorises only along its innermost index, so a filter with any number of taps
goes to memory once per tap. With `Lanes` the taps are the inner loop, and the sum stays in
registers:

    for x in range(0, width, LANES):
        store(out, (y, x), 0.5 * (load(rows, (y, x)) + load(rows, (y, x + 1))))

Arithmetic, `abs` and comparisons work lane by lane, and a number stands for itself in every
lane. Comparisons give flags, which combine with `&`, `|` and `~`.
"""

import itertools
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32

Lanes: TypeAlias = Any  # these exist only inside kernels
Flags: TypeAlias = Any

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, bits: int) -> None:
        super().__init__(name)
        self.bits = bits


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = ir.FloatType() if vector.bits == 32 else ir.IntType(1)
        super().__init__(manager, vector, ir.VectorType(element, LANES))


_lanes, _flags = _VectorType("Lanes", 32), _VectorType("Flags", 1)


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(None)
    return builder.shuffle_vector(builder.insert_element(empty, value, _INT(0)), empty, _INTS(None))


def _call(builder: Any, name: str, returned: Any, *values: Any) -> Any:
    signature = ir.FunctionType(returned, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _VectorType):
        return value
    return _repeat(builder, context.cast(builder, value, kind, types.float32))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `emit(builder, *vectors)` to Numba, repeating any number across the lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

    return lower


def _unary(function: Any, kind: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a: kind if a == kind else None)
    lower_builtin(function, _VectorType)(_lowering(emit))


def _binary(function: Any, taken: Any, returned: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: returned if taken in (a, b) else None)
    for kinds in itertools.product((_VectorType, types.Number), repeat=2):
        if _VectorType in kinds:
            lower_builtin(function, *kinds)(_lowering(emit))


def _compare(sign: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.fcmp_ordered(sign, first, second)


for _name in ("add", "sub", "mul", "truediv"):
    _emit = getattr(ir.IRBuilder, "f" + _name.removeprefix("true"))
    _binary(getattr(operator, _name), _lanes, _lanes, _emit)
    _binary(getattr(operator, "i" + _name), _lanes, _lanes, _emit)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _binary(getattr(operator, _name), _lanes, _flags, partial(_compare, _sign))
_binary(operator.and_, _flags, _flags, ir.IRBuilder.and_)
_binary(operator.or_, _flags, _flags, ir.IRBuilder.or_)
_unary(operator.invert, _flags, ir.IRBuilder.not_)
_unary(operator.neg, _lanes, ir.IRBuilder.fneg)
_unary(abs, _lanes, lambda builder, a: _call(builder, f"llvm.fabs.v{LANES}f32", _FLOATS, a))


@intrinsic
def fill(_: Any, number: Any) -> Any:
    """`fill(number)`: the number in every lane."""
    return _lanes(number), _lowering(lambda _, vector: vector)


@intrinsic
def where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    """`where(flags, chosen, otherwise)`, as in NumPy."""
    return _lanes(flags, chosen, otherwise), _lowering(ir.IRBuilder.select)


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    return _lanes(lanes), _lowering(
        lambda builder, a: _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS, a)
    )


@intrinsic
def to_bits(_: Any, lanes: Any) -> Any:
    """Each float's bits, read as a signed integer: a scaled logarithm, nearly."""
    return _lanes(lanes), _lowering(lambda b, a: b.sitofp(b.bitcast(a, _INTS), _FLOATS))


@intrinsic
def from_bits(_: Any, lanes: Any) -> Any:
    """The inverse of `to_bits`."""
    return _lanes(lanes), _lowering(lambda b, a: b.bitcast(b.fptosi(a, _INTS), _FLOATS))


@intrinsic
def upper_half(_: Any, lanes: Any) -> Any:
    """The upper 16 bits of each float, as a signed integer. Positive floats keep their order."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.sitofp(builder.ashr(builder.bitcast(vector, _INTS), _INTS(16)), _FLOATS)

    return _lanes(lanes), _lowering(emit)


@intrinsic
def pack(_: Any, flags: Any) -> Any:
    """Flags as a uint32, the first lane in the lowest bit."""
    return types.uint32(flags), _lowering(lambda builder, a: builder.bitcast(a, _INT))


@intrinsic
def unpack(_: Any, word: Any) -> Any:
    """The inverse of `pack`."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(_flags))

    return _flags(types.uint32), lower


class _Place:
    """Where `array[index]` and the items after it lie in memory."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind, index_kind = signature.args[:2]
        array = context.make_array(kind)(context, builder, values[0])
        parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
        index = [context.cast(builder, *part, types.intp) for part in parts]
        self.builder = builder
        self.vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
        self.address = cgutils.get_item_pointer(context, builder, kind, array, index)
        self.left = builder.sub(builder.extract_value(array.shape, kind.ndim - 1), index[-1])
        self.suffix = f"v{LANES}{self.vector.element.intrinsic_name}.p0"

    def load(self) -> Any:
        return self.builder.load(self._pointer(), typ=self.vector, align=1)

    def store(self, items: Any) -> None:
        self.builder.store(items, self._pointer(), align=1)

    def load_within(self) -> Any:
        items = cgutils.alloca_once(self.builder, self.vector)
        with self._if_all_inside() as (whole, part):
            with whole:
                self.builder.store(self.load(), items)
            with part:
                values = self.address, _INT(1), self._inside(), self.vector(None)
                name = f"llvm.masked.load.{self.suffix}"
                self.builder.store(_call(self.builder, name, self.vector, *values), items)
        return self.builder.load(items)

    def store_within(self, items: Any) -> None:
        with self._if_all_inside() as (whole, part):
            with whole:
                self.store(items)
            with part:
                values = items, self.address, _INT(1), self._inside()
                _call(self.builder, f"llvm.masked.store.{self.suffix}", ir.VoidType(), *values)

    def _pointer(self) -> Any:
        return self.builder.bitcast(self.address, self.vector.as_pointer())

    def _if_all_inside(self) -> Any:
        return self.builder.if_else(
            self.builder.icmp_signed(">=", self.left, self.left.type(LANES)), likely=True
        )

    def _inside(self) -> Any:
        left = _repeat(self.builder, self.builder.trunc(self.left, _INT))
        return self.builder.icmp_signed("<", _INTS([*range(LANES)]), left)


def _loading(read: Callable[[_Place], Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items, element = read(_Place(context, builder, signature, values)), signature.args[0].dtype
        if element == types.float32:
            return items
        return (builder.sitofp if element == types.int16 else builder.uitofp)(items, _FLOATS)

    return lower


def _storing(write: Callable[[_Place, Any], None]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, items = _Place(context, builder, signature, values), values[2]
        if signature.args[0].dtype != types.float32:
            items = builder.trunc(builder.fptosi(items, _INTS), place.vector)
        write(place, items)
        return context.get_dummy_value()

    return lower


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, (y, x))`: the items from x on, as floats. All must lie inside the array."""
    return _lanes(array, index), _loading(_Place.load)


@intrinsic
def load_within(_: Any, array: Any, index: Any) -> Any:
    """Like `load`, with 0 in the lanes past the end of the row."""
    return _lanes(array, index), _loading(_Place.load_within)


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, (y, x), lanes)`, in the array's type. All must lie inside the array."""
    return types.void(array, index, lanes), _storing(_Place.store)


@intrinsic
def store_within(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Like `store`, leaving out the lanes past the end of the row."""
    return types.void(array, index, lanes), _storing(_Place.store_within)
