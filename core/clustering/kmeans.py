"""Classes of like colour, by k-means."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Labels2
from core.clustering.classes import MOST_CLASSES, MOST_ESTIMATED, estimate_intervals, shortfall
from core.clustering.histogram import histogram, interval_labels, optimal_starts
from core.clustering.lloyd import Start
from core.clustering.sampled import cluster_pixels
from core.clustering.space import Space, cells_as_image
from core.cues.noise import noise_level
from core.errors import InputError
from core.image import Image
from core.method import method
from core.parameters import INTENSITY, Seeded, parameter
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.scale import reduce
from core.source import Layout

ESTIMATED_AT = 512**2  # cells, to which a grainy image is reduced for choosing k
MOST_WORK = 3e11  # differences of one coordinate: some tens of seconds


class KMeansParameters(SegmentationParameters, Seeded):
    k: int | None = parameter(
        None, "The number of classes. Left out, it is estimated.", ge=1, le=MOST_CLASSES
    )
    init: Start = parameter(
        "kmeans++", "Start from colours that lie far apart, or from random pixels."
    )
    restarts: int = parameter(8, "How many starts to try; the best is kept.", ge=1, le=100)
    spatial_weight: float = parameter(
        0,
        "The difference in colour that the image's longer side counts as; 0 ignores position.",
        unit=INTENSITY,
        ge=0,
        le=1e30,
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        k = self.k or MOST_ESTIMATED
        visits = layout.size + 40 * self.restarts * min(layout.size, 64 * k)
        if visits * k * (self.channel_count(layout) + 2) > MOST_WORK:
            raise InputError(
                f"{k} classes of {layout.size:,} pixels in {self.channel_count(layout)} channels, "
                f"with {self.restarts} restarts, would take too long. Lower `k` or `restarts`, "
                "or pick fewer channels.",
                "k",
                "restarts",
            )


@dataclass(kw_only=True, eq=False, repr=False)
class KMeansResult(Segmentation[KMeansParameters]):
    assignment: Labels2
    centres: list[list[float]]  # by class, in the image's own units
    positions: list[list[float]] | None = None  # by class, (x, y), if position had weight
    squared_error: float  # summed over the pixels, in features
    iterations: int = 0
    converged: bool = True

    def partition(self) -> Labels2:
        return self.assignment


@method
def kmeans(image: Image, parameters: KMeansParameters) -> KMeansResult:
    """Group the pixels into `k` classes of like colour, with the least squared error.

    One channel is divided exactly. `spatial_weight` makes the classes compact as well.
    Classes are numbered from the darkest.
    """
    if parameters.k is None and math.prod(image.shape) > 4 * ESTIMATED_AT and noise_level(image):
        # Grain would count as variance to explain, and give more classes than a small copy has.
        grid = reduce(image, ESTIMATED_AT)
        small = kmeans.solve(cells_as_image(image, grid.features, grid.valid), parameters)
        parameters = parameters.resolved(k=small.parameters.k)
    no_data = image.valid is not None and not image.valid.any()
    if no_data or (image.channels == 1 and not parameters.spatial_weight):
        return _on_one_channel(image, parameters)
    return _on_points(Space(image, parameters.spatial_weight), parameters)


def _on_one_channel(image: Image, parameters: KMeansParameters) -> KMeansResult:
    plane = np.ascontiguousarray(image.pixels[..., 0])
    bins = histogram(plane, image.valid)
    k = parameters.k or estimate_intervals(bins)
    starts = optimal_starts(bins.means, bins.counts, k)
    means, error = bins.classes(starts)
    return KMeansResult(
        image=image,
        parameters=parameters.resolved(k=k),
        warnings=shortfall(len(means), k),
        assignment=interval_labels(plane, image.valid, bins.cuts(starts)),
        centres=means[:, None].tolist(),
        squared_error=error / image.full_scale**2,
    )


def _on_points(space: Space, parameters: KMeansParameters) -> KMeansResult:
    image = space.image
    k, fit, survey = cluster_pixels(
        space, parameters.k, parameters.seed, parameters.init, parameters.restarts
    )

    counts = survey.sums[:, -1:]
    shifts = survey.sums[:, :-1] / np.maximum(counts, 1)
    means, error = fit.centres + shifts, survey.error - float((counts * shifts**2).sum())
    order = np.argsort(space.brightness(means.T), kind="stable")
    order, labels = order[counts[order, 0] > 0], survey.labels
    if not np.array_equal(order, np.arange(len(means))):
        table = np.zeros(len(means) + 1, np.uint32)
        table[order + 1] = np.arange(1, len(order) + 1)
        labels = table[labels]
    return KMeansResult(
        image=image,
        parameters=parameters.resolved(k=k),
        warnings=shortfall(len(order), k),
        assignment=labels.reshape(image.shape),
        centres=space.values(means[order].T).T.tolist(),
        positions=(means[order, -2:] / space.pixel_step).tolist() if space.pixel_step else None,
        squared_error=max(error, 0.0) * space.unit**2,
        iterations=fit.iterations,
        converged=fit.converged,
    )
