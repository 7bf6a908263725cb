"""The table of methods: where each is served, and what it returns by default."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import core

if TYPE_CHECKING:
    from core.method import Method


@dataclass(frozen=True)
class Route:
    path: str  # under /v1/
    default_output: str
    slow: bool = False  # runs on a worker

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def method(self) -> "Method[Any, Any]":
        found: Method[Any, Any] = getattr(core, self.name)
        return found


ROUTES = {
    route.name: route
    for route in (
        Route("edges/sobel", "magnitude.png"),
        Route("edges/gaussian", "magnitude.png"),
        Route("edges/canny", "edges.png"),
        Route("segments/threshold", "segments.png"),
        Route("segments/kmeans", "segments.png"),
        Route("segments/meanshift", "segments.png", slow=True),
        Route("segments/mixture", "segments.png", slow=True),
        Route("segments/affinity", "segments.png", slow=True),
        Route("segments/ncut", "segments.png", slow=True),
        Route("segments/hierarchy", "segments.png", slow=True),
        Route("spectrum", "spectrum.json", slow=True),
    )
}
