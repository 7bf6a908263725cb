"""Numba functions, compiled for exactly the types that their annotations declare.

Because every signature is known in advance, a service can compile them all before it takes
work, and no input can cause another compile: a wrong type is a `TypeError`.
"""

import ast
import hashlib
import itertools
import sys
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
import platformdirs

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}
CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("edgecut"))
KERNELS: list["Kernel[..., Any]"] = []

_compiling = threading.Lock()


class Kernel(Generic[Arguments, Returned]):
    """A function that Python calls: compiled on first use, cached on disk, run without the GIL."""

    def __init__(self, function: Callable[Arguments, Returned]) -> None:
        update_wrapper(self, function)
        self.function = function
        self._compiled: Callable[Arguments, Returned] | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        return (self._compiled or self.compile())(*args, **kwargs)

    def compile(self) -> Callable[Arguments, Returned]:
        """Compile every declared signature, or load it from the cache."""
        with _compiling:
            if self._compiled is None:
                hints = self.function.__annotations__
                choices = [_numba_types(hint) for name, hint in hints.items() if name != "return"]
                signatures = list(itertools.product(*choices))
                usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self.cache_folder)
                try:
                    self._compiled = numba.njit(signatures, cache=True, **OPTIONS)(self.function)
                finally:
                    numba.config.CACHE_DIR = usual
            return self._compiled

    @property
    def cache_folder(self) -> Path:
        return CACHE / _fingerprint(self.function.__module__)


def kernel(function: Callable[Arguments, Returned]) -> Kernel[Arguments, Returned]:
    """Declare a kernel. Its arguments are `core.arrays` types, scalars, or named tuples of them."""
    declared = Kernel(function)
    KERNELS.append(declared)
    return declared


def step(function: Function) -> Function:
    """Declare a function that only kernels and other steps call; it takes the types it is given."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


def inline(function: Function) -> Function:
    """Declare a step that is always merged into its caller, so that a loop around it vectorises."""
    options = {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options, **OPTIONS)(function))


def uncounted(function: Function) -> Function:
    """Mark a step that neither makes nor returns arrays, to spare it atomic reference counts."""
    function.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return function


def _numba_types(hint: Any) -> list[Any]:
    """Return the Numba types that an annotation allows."""
    if get_origin(hint) is Annotated:
        array, axes = get_args(hint)
        (element,) = get_args(get_args(array)[1])
        return [
            numba.types.Array(numba.from_dtype(np.dtype(one)), axes.count, "C", axes.readonly)
            for one in get_args(element) or [element]
        ]
    if issubclass(hint, tuple):
        fields = itertools.product(*map(_numba_types, hint.__annotations__.values()))
        return [numba.types.BaseTuple.from_types(types, hint) for types in fields]
    return [numba.from_dtype(np.dtype(hint))]


@cache
def _fingerprint(module: str) -> str:
    """Hash a module with all of `core` that it imports.

    Numba's own cache misses a change to a step or constant in another file.
    """
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    digest = hashlib.sha256(source)
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("core"):
            for name in [str(node.module), *(f"{node.module}.{one.name}" for one in node.names)]:
                if name in sys.modules:
                    digest.update(_fingerprint(name).encode())
    return digest.hexdigest()[:16]
