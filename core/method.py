"""The door to every algorithm: validate, prepare the image, solve."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, TypeVar

from numpy.typing import ArrayLike

from core.image import Image, prepare
from core.parameters import Parameters
from core.result import Result
from core.source import Source

Given = TypeVar("Given", bound=Parameters)
Solved = TypeVar("Solved", bound=Result[Any])


class Method(Generic[Given, Solved]):
    """An algorithm that takes a NumPy image and its parameters as keywords."""

    def __init__(self, algorithm: Callable[[Image, Given], Solved]) -> None:
        update_wrapper(self, algorithm)
        self._algorithm = algorithm
        self.name = algorithm.__name__
        self.description = inspect.getdoc(algorithm) or ""
        self.parameters: type[Given] = algorithm.__annotations__["parameters"]
        self.result: type[Solved] = algorithm.__annotations__["return"]

    def __call__(
        self, image: ArrayLike, *, mask: ArrayLike | None = None, **keywords: Any
    ) -> Solved:
        source, parameters = Source.of_array(image), self.parameters(**keywords)
        parameters.check(source.layout)
        return self.solve(prepare(source, parameters, mask), parameters)

    def solve(self, image: Image, parameters: Given) -> Solved:
        """Run on a prepared image, with parameters that have been checked against it."""
        result = self._algorithm(image, parameters)
        result.warnings[:0] = image.warnings
        return result

    @property
    def __signature__(self) -> inspect.Signature:
        """Show the keywords and their defaults to `help` and to notebooks."""
        argument = inspect.Parameter
        fields = {name: one.default for name, one in self.parameters.model_fields.items()}
        keywords = [
            argument(name, argument.KEYWORD_ONLY, default=default)
            for name, default in {"mask": None, **fields}.items()
        ]
        return inspect.Signature([argument("image", argument.POSITIONAL_OR_KEYWORD), *keywords])


def method(algorithm: Callable[[Image, Given], Solved]) -> Method[Given, Solved]:
    """Declare a method. Its annotations name its parameters and its result."""
    return Method(algorithm)
