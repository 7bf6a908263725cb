"""Classes as intervals of brightness."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from core.arrays import Array, Labels2
from core.clustering.classes import MOST_CLASSES, shortfall
from core.clustering.histogram import histogram, interval_labels, optimal_starts
from core.errors import InputError
from core.image import Image
from core.method import method
from core.parameters import INTENSITY, Several, gray_by_default, parameter
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.source import Layout

LARGEST = float(np.finfo(np.float32).max)


class ThresholdParameters(SegmentationParameters):
    color: Literal["color", "gray"] = gray_by_default()
    k: int | None = parameter(
        None,
        "The number of classes, whose best thresholds are found. Left out, 2.",
        ge=1,
        le=MOST_CLASSES,
    )
    thresholds: Several[Annotated[float, Field(ge=-1e70, le=1e70)]] | None = parameter(
        None,
        "Rising thresholds, instead of `k`. A value above one belongs to the next class.",
        unit=INTENSITY,
        min_length=1,
        max_length=MOST_CLASSES - 1,
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        self.refuse_together("k", "thresholds")
        if self.thresholds is None:
            return
        if any(low >= high for low, high in pairwise(self.thresholds)):
            raise InputError("Give `thresholds` in rising order, each once.", "thresholds")
        self.refuse_unreachable("thresholds", self.thresholds[-1], layout)
        if self.thresholds[0] < 0 and (layout.dtype.kind in "ub" or self.contrast != "none"):
            raise InputError(
                f"`thresholds` holds {self.thresholds[0]:g}, but this image has no values below 0.",
                "thresholds",
            )


@dataclass(kw_only=True, eq=False, repr=False)
class ThresholdResult(Segmentation[ThresholdParameters]):
    thresholds: list[float]  # fractions of the full scale

    @property
    def intervals(self) -> int | None:
        return len(self.thresholds) + 1 if self.parameters.thresholds else None

    def partition(self) -> Labels2:
        plane, full_scale = _brightness(self.image)
        cuts = [min(max(one * full_scale, -LARGEST), LARGEST) for one in self.thresholds]
        return interval_labels(plane, self.image.valid, np.array(cuts, np.float32))


@method
def threshold(image: Image, parameters: ThresholdParameters) -> ThresholdResult:
    """Divide the pixels by brightness, at given thresholds or at the best ones for `k` classes.

    The best thresholds leave the least variance within the classes, as in Otsu's method.
    Label i is the i-th interval from the darkest.
    """
    if parameters.thresholds is not None:
        given = list(parameters.thresholds)
        return ThresholdResult(image=image, parameters=parameters, thresholds=given)
    k = parameters.k or 2
    plane, full_scale = _brightness(image)
    bins = histogram(plane, image.valid)
    cuts = bins.cuts(optimal_starts(bins.means, bins.counts, k))
    found = [cut / full_scale for cut in cuts.tolist()]
    return ThresholdResult(
        image=image,
        parameters=parameters.resolved(k=k),
        warnings=shortfall(min(len(bins.means), k), k),
        thresholds=found,
    )


def _brightness(image: Image) -> tuple[Array, float]:
    """Return the map to divide, and its full scale. In colour it is CIELAB's lightness."""
    if image.channels == 1:
        return image.pixels[..., 0], image.full_scale
    features = image.features()
    return features[0] if image.rgb else features.mean(axis=0), 1.0
