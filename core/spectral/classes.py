"""What ncut and affinity share as segmentations."""

from dataclasses import dataclass
from typing import Any, TypeVar

from core.arrays import Floats2, Labels1, Labels2
from core.clustering.classes import shortfall
from core.image import Image
from core.parameters import Several
from core.regions.numbering import by_brightness
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.scale import enlarge_labels
from core.source import Layout
from core.spectral.cuts import cut_cost
from core.spectral.graph import Graph
from core.spectral.parameters import GraphParameters
from core.spectral.problem import Problem
from core.spectral.result import GraphResult, Spectrum, graph_fields

MOST_CLASSES = 64
K_BOUNDS: dict[str, Any] = {"ge": 1, "le": MOST_CLASSES}
THRESHOLD_BOUNDS: dict[str, Any] = {"min_length": 1, "max_length": MOST_CLASSES - 1}


class ClassParameters(SegmentationParameters, GraphParameters):
    k: int | None = None
    thresholds: Several[float] | None = None

    @property
    def classes(self) -> int | None:
        return len(self.thresholds) + 1 if self.thresholds else self.k

    def check(self, layout: Layout) -> None:
        super().check(layout)
        self.refuse_together("k", "thresholds")


Given = TypeVar("Given", bound=ClassParameters, covariant=True)


@dataclass(kw_only=True, eq=False, repr=False)
class GraphSegmentation(GraphResult[Given], Segmentation[Given]):
    solved_labels: Labels2
    cut_cost: float

    def partition(self) -> Labels2:
        return enlarge_labels(self.solved_labels, self.image)


def class_fields(
    image: Image,
    problem: Problem[Any],
    graph: Graph,
    labels: Labels1,
    spectrum: Spectrum,
    vectors: Floats2,
    converged: bool,
) -> dict[str, Any]:
    """Return the fields of a `GraphSegmentation`, with the classes numbered by brightness."""
    classes = problem.on_grid(labels, 0)
    classes = by_brightness(classes, problem.grid.features, image.rgb)[classes]
    fields = graph_fields(problem, [spectrum], vectors, converged)
    fields["warnings"] += shortfall(int(classes.max()), problem.parameters.classes or 0)
    return {**fields, "image": image, "solved_labels": classes, "cut_cost": cut_cost(graph, labels)}
