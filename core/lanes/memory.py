"""Moving vectors from and to arrays. An index is a tuple, and never counts from the end."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from core.lanes.vectors import (
    FLAG,
    FLOAT,
    INT,
    LANES,
    Emit,
    Vector,
    call,
    floats_type,
    like,
    operation,
    repeat,
)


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
                values = self.address, INT(1), self._inside(), self.vector(None)
                name = f"llvm.masked.load.{self.suffix}"
                self.builder.store(call(self.builder, name, self.vector, *values), items)
        return self.builder.load(items)

    def next_within(self) -> Any:
        """Move on by one vector, and load that."""
        self.address = self.builder.gep(self.address, [INT(self.count)])
        self.left = self.builder.sub(self.left, self.left.type(self.count))
        return self.load_within()

    def store_within(self, items: Any) -> None:
        with self._if_all_inside() as (whole, part):
            with whole:
                self.store(items)
            with part:
                values = items, self.address, INT(1), self._inside()
                call(self.builder, f"llvm.masked.store.{self.suffix}", ir.VoidType(), *values)

    def _pointer(self) -> Any:
        return self.builder.bitcast(self.address, self.vector.as_pointer())

    def _if_all_inside(self) -> Any:
        inside = self.builder.icmp_signed(">=", self.left, self.left.type(self.count))
        return self.builder.if_else(inside, likely=True)

    def _inside(self) -> Any:
        left = repeat(self.builder, self.builder.trunc(self.left, INT), self.count)
        return self.builder.icmp_signed("<", left.type([*range(self.count)]), left)


def _as_floats(builder: Any, items: Any, dtype: Any) -> Any:
    if dtype == types.float32:
        return items
    to_float = builder.sitofp if getattr(dtype, "signed", False) else builder.uitofp
    return to_float(items, like(items, FLOAT))


def _loading(read: Emit, array: Any, index: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = read(_Place(context, builder, signature, values, signature.return_type.count))
        return _as_floats(builder, items, array.dtype)

    return floats_type(count)(array, index, count or types.none), lower


def _storing(write: Emit, array: Any, index: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, items = _Place(context, builder, signature, values, lanes.count), values[2]
        if array.dtype != types.float32:
            items = builder.trunc(builder.fptosi(items, like(items, INT)), place.vector)
        write(place, items)
        return context.get_dummy_value()

    return types.void(array, index, lanes), lower


@operation
def load(_: Any, array: Any, index: Any, count: Any = None) -> Any:
    """`load(array, (y, x))`: the items from x on, as floats. All must lie inside the array."""
    return _loading(_Place.load, array, index, count)


@operation
def load_within(_: Any, array: Any, index: Any, count: Any = None) -> Any:
    """Like `load`, with 0 in the lanes past the end of the row."""
    return _loading(_Place.load_within, array, index, count)


@operation
def load_triples(_: Any, pixels: Any, index: Any) -> Any:
    """Like `load_within`, for (height, width, 3): a vector for each channel."""
    triple = types.UniTuple(Vector(FLOAT, LANES), 3)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # As three vectors: LLVM would take one of 96 lanes apart item by item.
        place = _Place(context, builder, signature, values, LANES)
        first, second, third = place.load_within(), place.next_within(), place.next_within()
        both = ir.VectorType(INT, 2 * LANES)([*range(2 * LANES)])
        items = [builder.shuffle_vector(*pair, both) for pair in ((first, second), (third, third))]
        picks = [ir.VectorType(INT, LANES)([*range(one, 3 * LANES, 3)]) for one in range(3)]
        channels = [builder.shuffle_vector(*items, pick) for pick in picks]
        floats = [_as_floats(builder, channel, pixels.dtype) for channel in channels]
        return context.make_tuple(builder, triple, floats)

    return triple(pixels, index), lower


@operation
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, (y, x), lanes)`, in the array's type. All must lie inside the array."""
    return _storing(_Place.store, array, index, lanes)


@operation
def store_within(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Like `store`, leaving out the lanes past the end of the row."""
    return _storing(_Place.store_within, array, index, lanes)


@operation
def store_upper_halves(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Like `store_within`, for the upper 16 bits of each float. Positive ones keep their order."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _Place(context, builder, signature, values, lanes.count)
        bits = builder.bitcast(values[2], like(values[2], INT))
        place.store_within(builder.trunc(builder.lshr(bits, bits.type(16)), place.vector))
        return context.get_dummy_value()

    return types.void(array, index, lanes), lower


@operation
def at_least(_: Any, array: Any, index: Any, bound: Any, count: Any) -> Any:
    """`load_within(array, index, count) >= bound` for signed integers, without making floats."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = _Place(context, builder, signature, values, count.literal_value).load_within()
        least = context.cast(builder, values[2], bound, array.dtype)
        return builder.icmp_signed(">=", items, repeat(builder, least, count.literal_value))

    return Vector(FLAG, count.literal_value)(array, index, bound, count), lower
