"""A hierarchy of regions: one tree of nested segmentations, which can be cut anywhere."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.arrays import Floats1, Floats2, Ints1, Labels1, Labels2, Longs1
from core.cues.contour import local_strengths
from core.cues.survey import survey, survey_memory
from core.errors import Notice
from core.image import Image
from core.method import method
from core.parameters import Reducible, Seeded, parameter
from core.progress import report
from core.regions.adjacency import adjacency
from core.regions.components import connect
from core.regions.patchwork import Patchwork, pair_keys
from core.regions.runs import Runs, runs_of
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.regions.tree import Tree, regions_after
from core.regions.verdict import consulted, final_strengths
from core.result import layer
from core.scale import enlarge_labels, reduce, reduced_shape
from core.source import Layout

DEFAULT_LEVEL = 0.5
MOST_REGIONS = 1_000_000
FEWEST_ENLARGED = 2000  # regions that are brought back to full size
CLEAR = 0.3  # a border this strong is brought back however many there are
COUNT_WARNINGS = ("fewer_regions", "more_regions")


class HierarchyParameters(SegmentationParameters, Reducible, Seeded):
    level: float | None = parameter(
        None,
        "Remove every border up to this strength: 0 is finest, and 1 leaves one region. "
        f"It means the same on every image. Left out, {DEFAULT_LEVEL}, unless `k` is given.",
        unit="contour strength, 0 to 1",
        ge=0,
        le=1,
    )
    k: int | None = parameter(
        None, "The number of connected regions. Left out, `level` decides.", ge=1, le=MOST_REGIONS
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        self.refuse_together("level", "k")

    def memory(self, layout: Layout) -> int:
        height, width = reduced_shape((layout.height, layout.width), self.max_nodes)
        return super().memory(layout) + survey_memory(height * width, self.channel_count(layout))


@dataclass(kw_only=True, eq=False, repr=False)
class Hierarchy(Segmentation[HierarchyParameters]):
    # The finest regions at full size, as runs, and the tree above them.
    rows: Longs1
    ends: Ints1
    leaves: Labels1
    merges: Labels2
    heights: Floats1
    finest_count: int  # the largest `k` that this image allows
    solved_size: tuple[int, int]

    def recut(self, level: float | None = None, k: int | None = None) -> Self:
        """Cut the same tree at another `level`, or into `k` regions, without solving again."""
        level = DEFAULT_LEVEL if level is None and k is None else level
        fields = self.parameters.model_dump() | {"level": level, "k": k}
        parameters = HierarchyParameters.model_validate(fields)
        parameters.refuse_together("level", "k")
        others = [one for one in self.warnings if one.code not in COUNT_WARNINGS]
        return replace(self, parameters=parameters, warnings=others + self._shortfall(parameters.k))

    def partition(self) -> Labels2:
        level, k = self.parameters.level, self.parameters.k
        count = self._tree.merges_up_to(level or 0) if k is None else max(self.finest_count - k, 0)
        table = regions_after(self.merges[:count], self.finest_count)
        return self._finest.relabelled(table).painted()

    @property
    def finds_regions(self) -> bool:
        return True

    @layer
    def contours(self) -> Floats2:
        """The level at which a pixel's border with the next, below or to the right, vanishes."""
        below, right = self._tree.cracks(self._finest.painted())
        contours: Floats2 = np.maximum(below, right)
        if self.image.valid is not None:
            contours[~self.image.valid] = np.nan
        return contours

    @property
    def _finest(self) -> Runs:
        return Runs(self.rows, self.ends, self.leaves)

    @property
    def _tree(self) -> Tree:
        return Tree(self.merges, self.heights, self.finest_count)

    def _shortfall(self, k: int | None) -> list[Notice]:
        most, fewest = self.finest_count, self.finest_count - len(self.merges)
        if k and k > most > 0:
            detail = f"The image supports only {most} of the {k} regions that were asked for."
            return [Notice("fewer_regions", detail)]
        if k and k < fewest:
            detail = f"Pixels without data part the image into {fewest} regions, more than {k}."
            return [Notice("more_regions", detail)]
        return []


@method
def hierarchy(image: Image, parameters: HierarchyParameters) -> Hierarchy:
    """Find nested regions from colour, texture and normalized cuts: the choice for photographs.

    Every border has a strength from 0 to 1. Cut the tree at a `level`, or into exactly `k`
    connected regions. A finished job can be cut again without solving again.
    """
    report(0, "measuring cues")
    grid = reduce(image, parameters.max_nodes)
    labels, patchwork = survey(grid.features, grid.valid, image.rgb, parameters.seed)
    report(0.6, "merging regions")
    if grid.shape == image.shape:
        finest, tree = runs_of(labels), _grow(patchwork)
    else:
        labels, patchwork = _pruned(labels, patchwork, max(FEWEST_ENLARGED, parameters.k or 0))
        finest, tree = _grow_at_full_size(enlarge_labels(labels, image, connected=True), patchwork)
    uncut = Hierarchy(
        image=image,
        parameters=parameters,
        rows=finest.rows,
        ends=finest.ends,
        leaves=finest.labels,
        merges=tree.merges,
        heights=tree.heights,
        finest_count=tree.leaves,
        solved_size=grid.shape[::-1],
    )
    return uncut.recut(parameters.level, parameters.k)


def _grow(patchwork: Patchwork) -> Tree:
    return consulted(patchwork).reduced(final_strengths).tree()


def _pruned(labels: Labels2, patchwork: Patchwork, count: int) -> tuple[Labels2, Patchwork]:
    """Merge down to `count` regions, as every border takes time to enlarge, but keep clear ones."""
    fewer = patchwork.reduced(local_strengths, count)
    if clear := int(np.count_nonzero(fewer.strengths > CLEAR)):
        fewer = patchwork.reduced(local_strengths, count + clear)
    return regions_after(fewer.merges, patchwork.count)[labels], fewer.afresh()


def _grow_at_full_size(labels: Labels2, patchwork: Patchwork) -> tuple[Runs, Tree]:
    """Keep every region of the tree connected, although enlarging changes which basins touch."""
    parts, basins = connect(runs_of(labels))
    pairs = adjacency(parts)
    touching = np.isin(pair_keys(patchwork.pairs), pair_keys(basins[pairs]))
    return parts, _grow(patchwork.among(touching)).carried_over(basins, pairs)
