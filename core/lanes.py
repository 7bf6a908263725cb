"""Vectors of floats for kernels, which LLVM maps onto whatever registers the CPU has.

A plain loop vectorises only along its innermost index, so a filter with any number of taps
goes to memory once per tap. With `Lanes` the taps are the inner loop, and the sum stays in
registers:

    for x in range(0, width, LANES):
        store(out, (y, x), 0.5 * (load(rows, (y, x)) + load(rows, (y, x + 1))))

Arithmetic, `abs` and comparisons work lane by lane, and a number stands for itself in every
lane. Comparisons give flags, which combine with `&`, `|` and `~`. A vector has `LANES` lanes,
unless `load` or `fill` is given another constant.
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

from core.kernels import Function

LANES = 32

Lanes: TypeAlias = Any  # these exist only inside kernels
Flags: TypeAlias = Any
Emit: TypeAlias = Callable[..., Any]

_FLOAT, _INT, _FLAG = ir.FloatType(), ir.IntType(32), ir.IntType(1)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        super().__init__(f"{count} lanes of {element}")
        self.element, self.count = element, count


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(vector.element, vector.count))


def _operation(define: Callable[..., Any]) -> Any:
    """Declare a function for kernels. `define` takes types, and returns a signature and code."""
    return intrinsic(prefer_literal=True)(define)


def _floats(count: Any) -> _Vector:
    """Return the type for a count that a kernel gave as a constant, or left out."""
    return _Vector(_FLOAT, getattr(count, "literal_value", LANES))


def _like(vector: Any, element: Any) -> Any:
    return ir.VectorType(element, vector.type.count)


def _repeat(builder: Any, value: Any, count: int) -> Any:
    empty, first = ir.VectorType(value.type, count)(None), ir.VectorType(_INT, count)(None)
    return builder.shuffle_vector(builder.insert_element(empty, value, _INT(0)), empty, first)


def _call(builder: Any, name: str, returned: Any, *values: Any) -> Any:
    signature = ir.FunctionType(returned, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _builtin(name: str, builder: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.{name}.v{vector.type.count}f32", vector.type, vector)


def _lowering(emit: Emit) -> Emit:
    """Adapt `emit(builder, *vectors)` to Numba, repeating any number across the lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = (*signature.args, signature.return_type)
        count = next(kind.count for kind in kinds if isinstance(kind, _Vector))
        vectors = [
            value
            if isinstance(kind, _Vector)
            else _repeat(builder, context.cast(builder, value, kind, types.float32), count)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return lower


def _unary(function: Any, emit: Emit) -> None:
    type_callable(function)(lambda _: lambda a: a if isinstance(a, _Vector) else None)
    lower_builtin(function, _Vector)(_lowering(emit))


def _binary(function: Any, element: Any, emit: Emit) -> None:
    def infer(a: Any, b: Any) -> Any:
        vectors = {one for one in (a, b) if isinstance(one, _Vector)}
        return _Vector(element, vectors.pop().count) if len(vectors) == 1 else None

    type_callable(function)(lambda _: infer)
    for kinds in itertools.product((_Vector, types.Number), repeat=2):
        if _Vector in kinds:
            lower_builtin(function, *kinds)(_lowering(emit))


def _compare(sign: str, builder: Any, first: Any, second: Any) -> Any:
    return builder.fcmp_ordered(sign, first, second)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _binary(getattr(operator, _name), _FLOAT, getattr(ir.IRBuilder, _code))
    _binary(getattr(operator, "i" + _name), _FLOAT, getattr(ir.IRBuilder, _code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _binary(getattr(operator, _name), _FLAG, partial(_compare, _code))
_binary(operator.and_, _FLAG, ir.IRBuilder.and_)
_binary(operator.or_, _FLAG, ir.IRBuilder.or_)
_unary(operator.invert, ir.IRBuilder.not_)
_unary(operator.neg, ir.IRBuilder.fneg)
_unary(abs, partial(_builtin, "fabs"))


@_operation
def fill(_: Any, number: Any, count: Any = None) -> Any:
    """`fill(number)`: the number in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = context.cast(builder, values[0], number, types.float32)
        return _repeat(builder, value, signature.return_type.count)

    return _floats(count)(number, count or types.none), lower


@_operation
def where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    """`where(flags, chosen, otherwise)`, as in NumPy."""
    return _Vector(_FLOAT, flags.count)(flags, chosen, otherwise), _lowering(ir.IRBuilder.select)


@_operation
def sqrt(_: Any, lanes: Any) -> Any:
    return lanes(lanes), _lowering(partial(_builtin, "sqrt"))


@_operation
def floor(_: Any, lanes: Any) -> Any:
    return lanes(lanes), _lowering(partial(_builtin, "floor"))


@_operation
def lane_sum(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, as a number."""

    def emit(builder: Any, vector: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{lanes.count}f32"
        added = _call(builder, name, _FLOAT, _FLOAT(-0.0), vector)
        added.fastmath.add("reassoc")
        return added

    return types.float32(lanes), _lowering(emit)


@_operation
def to_bits(_: Any, lanes: Any) -> Any:
    """Each float's bits, read as a signed integer: a scaled logarithm, nearly."""
    return lanes(lanes), _lowering(lambda b, a: b.sitofp(b.bitcast(a, _like(a, _INT)), a.type))


@_operation
def from_bits(_: Any, lanes: Any) -> Any:
    """The inverse of `to_bits`."""
    return lanes(lanes), _lowering(lambda b, a: b.bitcast(b.fptosi(a, _like(a, _INT)), a.type))


@_operation
def upper_half(_: Any, lanes: Any) -> Any:
    """The upper 16 bits of each float, as a signed integer. Positive floats keep their order."""

    def emit(builder: Any, vector: Any) -> Any:
        bits = builder.bitcast(vector, _like(vector, _INT))
        return builder.sitofp(builder.ashr(bits, bits.type(16)), vector.type)

    return lanes(lanes), _lowering(emit)


@_operation
def pack(_: Any, flags: Any) -> Any:
    """Flags as an unsigned integer, the first lane in the lowest bit."""
    word = types.Integer.from_bitwidth(flags.count, signed=False)
    return word(flags), _lowering(lambda builder, a: builder.bitcast(a, ir.IntType(flags.count)))


@_operation
def unpack(_: Any, word: Any) -> Any:
    """The inverse of `pack`."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.VectorType(_FLAG, word.bitwidth))

    return _Vector(_FLAG, word.bitwidth)(word), lower


@_operation
def shifted(_: Any, earlier: Any, lanes: Any) -> Any:
    """`shifted(earlier, lanes)`: each lane moved up by one, after the last of `earlier`."""
    picks = ir.VectorType(_INT, lanes.count)([*range(lanes.count - 1, 2 * lanes.count - 1)])
    return lanes(earlier, lanes), _lowering(lambda b, *both: b.shuffle_vector(*both, picks))


class _Place:
    """Where `array[index]` and the items after it lie in memory."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any, count: int) -> None:
        kind, index_kind = signature.args[:2]
        array = context.make_array(kind)(context, builder, values[0])
        parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
        index = [context.cast(builder, *part, types.intp) for part in parts]
        self.builder, self.count = builder, count
        self.vector = ir.VectorType(context.get_data_type(kind.dtype), count)
        shape = cgutils.unpack_tuple(builder, array.shape)
        self.left = builder.sub(shape[len(index) - 1], index[-1])
        for size in shape[len(index) :]:  # axes without an index run on along the row
            self.left = builder.mul(self.left, size)
            index.append(size.type(0))
        self.address = cgutils.get_item_pointer(context, builder, kind, array, index)
        self.suffix = f"v{count}{self.vector.element.intrinsic_name}.p0"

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

    def next_within(self) -> Any:
        """Move on by one vector, and load that."""
        self.address = self.builder.gep(self.address, [_INT(self.count)])
        self.left = self.builder.sub(self.left, self.left.type(self.count))
        return self.load_within()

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
        inside = self.builder.icmp_signed(">=", self.left, self.left.type(self.count))
        return self.builder.if_else(inside, likely=True)

    def _inside(self) -> Any:
        left = _repeat(self.builder, self.builder.trunc(self.left, _INT), self.count)
        return self.builder.icmp_signed("<", left.type([*range(self.count)]), left)


def _as_floats(builder: Any, items: Any, dtype: Any) -> Any:
    if dtype == types.float32:
        return items
    to_float = builder.sitofp if getattr(dtype, "signed", False) else builder.uitofp
    return to_float(items, _like(items, _FLOAT))


def _loading(read: Emit, array: Any, index: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = read(_Place(context, builder, signature, values, signature.return_type.count))
        return _as_floats(builder, items, array.dtype)

    return _floats(count)(array, index, count or types.none), lower


def _storing(write: Emit, array: Any, index: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, items = _Place(context, builder, signature, values, lanes.count), values[2]
        if array.dtype != types.float32:
            items = builder.trunc(builder.fptosi(items, _like(items, _INT)), place.vector)
        write(place, items)
        return context.get_dummy_value()

    return types.void(array, index, lanes), lower


@_operation
def load(_: Any, array: Any, index: Any, count: Any = None) -> Any:
    """`load(array, (y, x))`: the items from x on, as floats. All must lie inside the array."""
    return _loading(_Place.load, array, index, count)


@_operation
def load_within(_: Any, array: Any, index: Any, count: Any = None) -> Any:
    """Like `load`, with 0 in the lanes past the end of the row."""
    return _loading(_Place.load_within, array, index, count)


@_operation
def load_triples(_: Any, pixels: Any, index: Any) -> Any:
    """Like `load_within`, for (height, width, 3): a vector for each channel."""
    triple = types.UniTuple(_Vector(_FLOAT, LANES), 3)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # As three vectors: LLVM would take one of 96 lanes apart item by item.
        place = _Place(context, builder, signature, values, LANES)
        first, second, third = place.load_within(), place.next_within(), place.next_within()
        both = ir.VectorType(_INT, 2 * LANES)([*range(2 * LANES)])
        items = [builder.shuffle_vector(*pair, both) for pair in ((first, second), (third, third))]
        picks = [ir.VectorType(_INT, LANES)([*range(one, 3 * LANES, 3)]) for one in range(3)]
        channels = [builder.shuffle_vector(*items, pick) for pick in picks]
        floats = [_as_floats(builder, channel, pixels.dtype) for channel in channels]
        return context.make_tuple(builder, triple, floats)

    return triple(pixels, index), lower


@_operation
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, (y, x), lanes)`, in the array's type. All must lie inside the array."""
    return _storing(_Place.store, array, index, lanes)


@_operation
def store_within(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Like `store`, leaving out the lanes past the end of the row."""
    return _storing(_Place.store_within, array, index, lanes)


def uncounted(function: Function) -> Function:
    """Mark a step that neither makes nor returns arrays, to spare it atomic reference counts."""
    function.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return function
