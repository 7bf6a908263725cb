"""The vector type, and what its operations need to write LLVM instructions."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model


def _floats_in_a_register() -> int:
    """Ask the CPU that Numba compiles for. All but x86 are taken to have 128 bits, as Arm has."""
    listed = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    features = listed.split(",")
    return 16 if "+avx512f" in features else 8 if "+avx" in features else 4


# Vectors are sized in registers: with more lanes than those hold, every step goes through memory.
LANES = 2 * _floats_in_a_register()

Lanes: TypeAlias = Any  # these exist only inside kernels
Flags: TypeAlias = Any
Emit: TypeAlias = Callable[..., Any]

FLOAT, INT, FLAG = ir.FloatType(), ir.IntType(32), ir.IntType(1)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        super().__init__(f"{count} lanes of {element}")
        self.element, self.count = element, count


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(vector.element, vector.count))


def operation(define: Callable[..., Any]) -> Any:
    """Declare a function for kernels. `define` takes types, and returns a signature and code."""
    return intrinsic(prefer_literal=True)(define)


def floats_type(count: Any) -> Vector:
    """Return the type for a count that a kernel gave as a constant, or left out."""
    return Vector(FLOAT, getattr(count, "literal_value", LANES))


def like(vector: Any, element: Any) -> Any:
    return ir.VectorType(element, vector.type.count)


def repeat(builder: Any, value: Any, count: int) -> Any:
    empty, first = ir.VectorType(value.type, count)(None), ir.VectorType(INT, count)(None)
    return builder.shuffle_vector(builder.insert_element(empty, value, INT(0)), empty, first)


def call(builder: Any, name: str, returned: Any, *values: Any) -> Any:
    signature = ir.FunctionType(returned, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def lowering(emit: Emit) -> Emit:
    """Adapt `emit(builder, *vectors)` to Numba, repeating any number across the lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = (*signature.args, signature.return_type)
        count = next(kind.count for kind in kinds if isinstance(kind, Vector))
        vectors = [
            value
            if isinstance(kind, Vector)
            else repeat(builder, context.cast(builder, value, kind, types.float32), count)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return lower
