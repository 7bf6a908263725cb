"""From an upload and its fields to output files. The API, the worker and `edgecut run` share it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from app.errors import Problem
from app.files.outputs import Subject
from app.files.reading import open_image, read_mask
from app.forms import Options, outputs_at, parse_options
from app.methods import ROUTES
from core.image import Image, prepare
from core.result import Result

BYTES_PER_OUTPUT_PIXEL = 8


@dataclass(frozen=True)
class Order:
    """What a client sent."""

    method: str
    image: bytes
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)
    mask: bytes | None = None
    file_name: str = "image"


class Task:
    """An order that its parameters and its files' headers have not ruled out.

    Creating one is quick: no pixel is decoded until it is solved or restored.
    """

    def __init__(self, order: Order, max_pixels: int) -> None:
        self.order = order
        route = ROUTES[order.method]
        self.method, self.outputs = route.method, outputs_at(route)
        self.options: Options = parse_options(route, order.fields)
        self.seconds: dict[str, float] = {}  # by stage

        parameters, page = self.options.parameters, self.options.page
        self.file = open_image(
            order.image, page=page, channel=parameters.channel, max_pixels=max_pixels
        )
        self.mask = None
        if order.mask is not None:
            self.mask = open_image(order.mask, max_pixels=max_pixels, field="mask")
            self._check_mask_size(self.mask.source.layout.width, self.mask.source.layout.height)
        parameters.check(self.file.source.layout)

    def memory(self, outputs: Sequence[str]) -> int:
        """Estimate the peak bytes for solving, and rendering these outputs."""
        layout = self.file.source.layout
        decoding = self.file.memory + (self.mask.memory if self.mask else 0)
        parameters = self.options.parameters
        layers = [self.outputs[name].layers for name in outputs]
        planes = sum(max(map(parameters.planes, read), default=1) for read in layers)
        return decoding + parameters.memory(layout) + BYTES_PER_OUTPUT_PIXEL * layout.size * planes

    def decode(self) -> Image:
        with self.timing("decode"):
            mask = read_mask(self.mask) if self.mask else None
            return prepare(self.file.source, self.options.parameters, mask)

    def solve(self) -> Result[Any]:
        image = self.decode()
        with self.timing("compute"):
            result: Result[Any] = self.method.solve(image, self.options.parameters)
        return result

    def render(
        self,
        result: Result[Any],
        names: Sequence[str],
        reserve: Callable[[int], AbstractContextManager[Any]] = nullcontext,
    ) -> dict[str, bytes]:
        """Return each named output as a file, holding `reserve(bytes)` for what `memory` omits."""
        with self.timing("compute"):
            for name in names:
                for layer in self.outputs[name].layers:
                    getattr(result, layer)
        subject = Subject(
            self.order.method, result, self.file.describe(), self.order.file_name, self.options.page
        )
        unforeseen = sum(self.outputs[name].memory(subject) for name in names)
        with reserve(unforeseen), self.timing("encode"):
            return {name: self.outputs[name].render(subject) for name in names}

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - start

    def _check_mask_size(self, width: int, height: int) -> None:
        layout = self.file.source.layout
        if (width, height) != (layout.width, layout.height):
            detail = (
                f"The mask is {width}×{height}, but the image is {layout.width}×{layout.height}. "
                "Send a mask of the image's size as displayed."
            )
            raise Problem(422, "invalid_parameter", detail, "mask")
