"""What every segmentation shares: its parameters, and the way from classes to final labels."""

import math
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from core.arrays import Labels1, Labels2
from core.lazy import lazy
from core.parameters import PIXELS, Parameters, parameter
from core.regions.components import connect
from core.regions.means import mean_features
from core.regions.merging import hosts_of_small
from core.regions.numbering import ascending, darkest_first, in_reading_order, table_for
from core.regions.runs import Runs, runs_of
from core.regions.splitting import split_touching
from core.result import Result, layer
from core.source import Layout


class SegmentationParameters(Parameters):
    background: Literal["none", "darkest", "brightest"] = parameter(
        "none", "The class that becomes label 0."
    )
    connected: bool = parameter(False, "Give each 4-connected region its own label.")
    split: float = parameter(
        0,
        "Part touching objects whose centres are at least this far apart; 0 is off.",
        unit=PIXELS,
        ge=0,
        le=10_000,
    )
    min_size: int | None = parameter(
        None,
        "Merge regions of smaller area into their most similar neighbour. Left out, none are, "
        "except that `split` drops crumbs of fewer pixels than its own value.",
        unit=PIXELS,
        ge=0,
        le=2**31 - 1,
    )
    pixel_size: float | None = parameter(
        None,
        "The side of a pixel, for scaled areas and perimeters in `regions.csv`.",
        unit="any length",
        ge=1e-15,
        le=1e15,
    )

    @property
    def least_area(self) -> int:
        return math.ceil(self.split) if self.min_size is None else self.min_size

    @property
    def separates(self) -> bool:
        """Whether each label is to be one object, rather than one of the method's classes."""
        return self.connected or self.split > 0

    @property
    def refines(self) -> bool:
        """Whether any step follows the method's own."""
        return self.background != "none" or self.separates or self.least_area > 1

    def memory(self, layout: Layout) -> int:
        # Bytes a pixel on pure noise, where runs are shortest. The steps follow the solve.
        splitting = (76 + 4 * self.channel_count(layout)) * (self.split > 0)
        merging = 52 * (self.least_area > 1)
        return max(super().memory(layout), max(splitting, merging) * layout.size)


Given = TypeVar("Given", bound=SegmentationParameters, covariant=True)


@dataclass(kw_only=True, eq=False, repr=False)
class Segmentation(Result[Given]):
    def partition(self) -> Labels2:
        """Return the method's own classes or regions at full size: from 1, and 0 for no data."""
        raise NotImplementedError

    @property
    def finds_regions(self) -> bool:
        """Whether the partition is of regions, numbered by first pixel, rather than of classes."""
        return False

    @property
    def intervals(self) -> int | None:
        """The number of classes, if they are given intervals: those keep their labels."""
        return None

    @layer
    def labels(self) -> Labels2:
        """The label of each pixel, from 1; 0 is background or no data."""
        return self.runs.painted() if self.parameters.refines else self.partition()

    @lazy
    def runs(self) -> Runs:
        """`labels`, as runs along the rows."""
        return self._refined[0] if self.parameters.refines else runs_of(self.labels)

    @lazy
    def classes(self) -> Labels1:
        """For each label from 0 up, the method's own class or region that it came from."""
        if self.parameters.refines:
            return self._refined[1]
        return np.arange(self.runs.highest + 1, dtype=np.uint32)

    @lazy
    def region_count(self) -> int:
        """How many labels occur, not counting 0."""
        return len(ascending(self.runs))

    @lazy
    def _refined(self) -> tuple[Runs, Labels1]:
        """Apply `background`, `connected`, `split` and `min_size`; also give each label's class."""
        parameters = self.parameters
        runs = runs_of(self.partition())
        background = self._background_class(runs)
        classes = np.arange(runs.highest + 1, dtype=np.uint32)

        if parameters.separates or parameters.least_area > 1:
            runs, part_classes = self._objects(runs, background)
            if parameters.separates:
                classes = part_classes
            else:
                runs = runs.relabelled(part_classes)

        if self.intervals and not parameters.separates:
            classes[classes == background] = 0
            return runs.relabelled(classes), classes
        by_first_pixel = parameters.separates or self.finds_regions
        order = in_reading_order(runs) if by_first_pixel else ascending(runs)
        order = order[classes[order] != background]
        return runs.relabelled(table_for(order, runs.highest)), np.insert(classes[order], 0, 0)

    def _objects(self, runs: Runs, background: int) -> tuple[Runs, Labels1]:
        """Return connected parts after `split` and `min_size`, and the table, part → class."""
        parts, classes = connect(runs)
        distance, least_area = self.parameters.split, self.parameters.least_area
        if distance:
            # A pinhole would be taken for a border, and cut its object in two.
            parts = self._without_small(parts, min(least_area, math.ceil(distance)))
            parts, owners = split_touching(parts, classes == background, self.image, distance)
            classes = classes[owners]
        return self._without_small(parts, least_area), classes

    def _without_small(self, parts: Runs, least_area: int) -> Runs:
        if least_area <= 1:
            return parts
        return parts.relabelled(hosts_of_small(parts, mean_features(parts, self.image), least_area))

    def _background_class(self, runs: Runs) -> int:
        if self.parameters.background == "none" or not runs.highest:
            return 0
        darkest = self.parameters.background == "darkest"
        if self.intervals:
            return 1 if darkest else self.intervals
        return int(darkest_first(runs, self.image.features(), self.image.rgb)[0 if darkest else -1])
