"""The parameters of the pixel graph, and what a graph of them would cost."""

import math
from typing import Any, ClassVar, Literal

from core.errors import InputError
from core.parameters import INTENSITY, PIXELS, Reducible, Several, parameter
from core.scale import reduced_shape
from core.source import Layout

Cue = Literal["distance", "intensity", "texture", "contour"]
CUES: tuple[Cue, ...] = ("distance", "intensity", "texture", "contour")

USUAL_RADIUS = 3.0  # cells
WIDEST_RADIUS = 5.0  # that is estimated from `sigma_distance`
USUAL_COUNT = 12  # eigenpairs; any fewer cost nearly as much
MOST_GRAPH_BYTES = 4 << 30
NODE_BYTES = 640
EIGENVECTOR_BYTES = 32  # for each node
PAIR_BYTES = 24

DISTANCE = "The distance over which weights fall off. Left out, it follows the radius."
LENGTH: dict[str, Any] = {"ge": 1e-3, "le": 1e9}
SPREAD: dict[str, Any] = {"ge": 1e-18, "le": 1e18}


class GraphParameters(Reducible):
    MOST_PAIRED: ClassVar[int] = 4096  # nodes, when all pairs are joined
    PAIRS_BY_DEFAULT: ClassVar[bool] = False

    cues: Several[Cue] | None = parameter(
        None,
        "What makes two pixels alike. Left out: distance, with each cue whose sigma is given, or "
        "else with intensity for small or plain images and contour for the others.",
        min_length=1,
        max_length=len(CUES),
    )
    sigma_distance: float | None = parameter(None, DISTANCE, unit=PIXELS, **LENGTH)
    sigma_intensity: float | None = parameter(
        None,
        "The difference of intensity or colour over which weights fall off. Left out, it follows "
        "the image's contrast and noise.",
        unit=INTENSITY,
        **SPREAD,
    )
    sigma_texture: float | None = parameter(
        None,
        "The difference of texture over which weights fall off. Left out, it follows the image.",
        unit="texture distance",
        **SPREAD,
    )
    sigma_contour: float | None = parameter(
        None,
        "The strength of a contour between two pixels over which weights fall off. Left out, it "
        "follows the image.",
        unit="contour strength, 0 to 1",
        **SPREAD,
    )
    radius: float | None = parameter(
        None,
        "Join pixels up to this far apart. 0 joins all pairs, on an image reduced to fit. Left "
        "out, 0 for small graphs and without the distance cue, else a few pixels.",
        unit=PIXELS,
        ge=0,
        le=100_000,
    )
    floor: float = parameter(
        1e-4,
        "The weight between unlike pixels, as a share of that between like ones. It keeps specks "
        "from being the cheapest cuts.",
        ge=0,
        le=1,
    )
    denoise: float | None = parameter(
        None,
        "The weight of total-variation denoising before the intensity cue; 0 is off. Left out, it "
        "follows the image's noise.",
        unit=INTENSITY,
        ge=0,
        le=1e18,
    )

    @property
    def sweep(self) -> tuple[float | None, ...]:
        """Each `sigma_distance` to solve for."""
        return (self.sigma_distance,)

    @property
    def classes(self) -> int | None:
        """How many classes were asked for."""
        return None

    @property
    def eigenpairs(self) -> int:
        """How many eigenpairs to solve for."""
        return max(USUAL_COUNT, self.classes or 0)

    @property
    def edge_bytes(self) -> int:
        """The memory for one edge of the graph, on all levels."""
        return 18

    @property
    def joins_all_pairs(self) -> bool:
        """Whether all pairs are joined, however large the image."""
        if self.radius is not None:
            return self.radius == 0
        return self.PAIRS_BY_DEFAULT or "distance" not in (self.cues or CUES)

    def tunes(self, cue: Cue) -> list[str]:
        """List the fields that were given for this cue alone."""
        fields = [f"sigma_{cue}", *(["denoise"] if cue == "intensity" else [])]
        return [field for field in fields if getattr(self, field)]

    def check(self, layout: Layout) -> None:
        super().check(layout)
        cues = self.cues or CUES
        if len(set(cues)) < len(cues):
            raise InputError("Name each cue once.", "cues")
        for cue in CUES:
            if cue not in cues and (given := self.tunes(cue)):
                detail = f"`{given[0]}` is for the {cue} cue. Add that to `cues`, or leave it out."
                raise InputError(detail, given[0], "cues")
        if self.radius and self.radius < 1:
            detail = "A `radius` below 1 joins no pixels. Send 1 or more, or 0 to join all pairs."
            raise InputError(detail, "radius")
        for field in ("sigma_intensity", "denoise"):
            # Wide weights are legitimate; only values in the file's own units are out of reach.
            if (value := getattr(self, field) or 0) > 2:
                self.refuse_unreachable(field, value, layout)
        if (needed := self._graph_memory(layout)) > MOST_GRAPH_BYTES:
            raise InputError(
                f"This graph and its {self.eigenpairs} eigenvectors need {needed / 2**30:,.1f} "
                f"GiB, and the limit is {MOST_GRAPH_BYTES >> 30}. Lower `radius` or `max_nodes`.",
                "radius",
                "max_nodes",
            )

    def memory(self, layout: Layout) -> int:
        return super().memory(layout) + self._graph_memory(layout)

    def planes(self, layer: str) -> int:
        return self.eigenpairs if layer == "eigenvectors" else 1

    def _graph_memory(self, layout: Layout) -> int:
        height, width = reduced_shape((layout.height, layout.width), self.max_nodes)
        nodes = height * width
        pairs = PAIR_BYTES * min(nodes, self.MOST_PAIRED) ** 2
        if self.joins_all_pairs:
            return pairs + nodes * NODE_BYTES
        radius = USUAL_RADIUS if self.sigma_distance is None else WIDEST_RADIUS
        if self.radius:
            radius = max(self.radius * math.sqrt(nodes / layout.size), 1)
        box = math.prod(min(2 * radius + 1, 2 * side - 1) for side in (height, width))
        per_node = (
            NODE_BYTES
            + self.edge_bytes * min(math.pi * radius**2, box)
            + EIGENVECTOR_BYTES * self.eigenpairs
            + 24 * self.channel_count(layout)
        )
        return max(int(nodes * per_node), pairs // 4)
