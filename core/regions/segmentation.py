"""What every segmentation shares: its parameters, and the way from classes to final labels."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from core.arrays import Labels2
from core.parameters import PIXELS, Parameters, parameter
from core.result import Result, layer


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
    min_size: int = parameter(
        0,
        "Merge regions of smaller area into their most similar neighbour.",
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


Given = TypeVar("Given", bound=SegmentationParameters, covariant=True)


@dataclass(kw_only=True, eq=False, repr=False)
class Segmentation(Result[Given]):
    def partition(self) -> Labels2:
        """Return the method's own classes or regions at full size: from 1, and 0 for no data."""
        raise NotImplementedError

    @layer
    def labels(self) -> Labels2:
        """The label of each pixel, from 1; 0 is background or no data."""
        return self.partition()
