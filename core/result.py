"""What a method returns: a small solution, from which layers derive when they are asked for."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Generic, Self, TypeVar

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from core.arrays import Array
from core.errors import Notice
from core.image import Image
from core.lazy import lazy
from core.parameters import Parameters

Given = TypeVar("Given", bound=Parameters, covariant=True)
Value = TypeVar("Value")


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)


class layer(lazy[Value]):  # noqa: N801  (named as a decorator)
    """A map or stack that users can ask for by name. It is computed once, on first use."""


@dataclass(kw_only=True, eq=False, repr=False)
class Result(Generic[Given]):
    """A subclass adds fields, which are its solution, and layers.

    Fields that hold arrays are stored with a job. The others are figures, for `result.json`.
    """

    image: Image
    parameters: Given  # with every estimate filled in
    warnings: list[Notice] = field(default_factory=list)

    @classmethod
    def layers(cls) -> list[str]:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).items())
        return list({name: None for name, member in members if isinstance(member, layer)})

    def arrays(self) -> dict[str, Array]:
        return {name: one for name, one in self._solution().items() if isinstance(one, np.ndarray)}

    def figures(self) -> dict[str, Any]:
        """Return the warnings and the method's own figures, as JSON values."""
        arrays = self.arrays()
        figures = {name: one for name, one in self._solution().items() if name not in arrays}
        return dict(to_jsonable_python(figures))

    @classmethod
    def restore(
        cls, image: Image, parameters: Any, arrays: dict[str, Array], figures: dict[str, Any]
    ) -> Self:
        """Rebuild a result from what `arrays` and `figures` returned."""
        hints: dict[str, Any] = {one.name: one.type for one in fields(cls)}
        parsed: dict[str, Any] = {
            name: None if value is None else _adapter(hints[name]).validate_python(value)
            for name, value in figures.items()
        }
        parsed.update(arrays)
        return cls(image=image, parameters=parameters, **parsed)

    def _solution(self) -> dict[str, Any]:
        names = [one.name for one in fields(self) if one.name not in ("image", "parameters")]
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {', '.join(self.layers())}: {self.parameters}>"
