"""Classes as Gaussians, with a prior that neighbours agree."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats2, Floats3, Labels2
from core.clustering.classes import MOST_ESTIMATED, shortfall
from core.clustering.em import fit
from core.clustering.meanfield import field_of, read_out, sweep
from core.clustering.space import Space, pixel_values
from core.clustering.starting import standardise, start_of
from core.errors import InputError, Notice
from core.image import Image
from core.method import method
from core.parameters import PIXELS, Reducible, Seeded, parameter
from core.progress import portion, report
from core.regions.numbering import table_for
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.result import layer
from core.scale import Grid, enlarge_labels, enlarge_values, reduce, reduced_shape
from core.source import Layout
from core.threads import one_blas_thread

MOST_COMPONENTS = 32
MOST_WORK = 3e10  # products in one iteration: a few seconds


class MixtureParameters(SegmentationParameters, Reducible, Seeded):
    k: int | None = parameter(
        None, "The number of classes. Left out, it is estimated.", ge=1, le=MOST_COMPONENTS
    )
    beta: float = parameter(
        1,
        "How much each of a pixel's four neighbours favours its own class; 0 is no prior.",
        unit="log-odds",
        ge=0,
        le=100,
    )
    tolerance: float = parameter(
        3e-4,
        "Stop when an iteration gains less than this.",
        unit="log-likelihood per pixel",
        ge=1e-7,
        le=0.1,
    )
    max_nodes: int = parameter(
        1024**2,
        str(Reducible.model_fields["max_nodes"].description),
        unit=PIXELS,
        ge=16,
        le=120_000_000,
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        channels = self.channel_count(layout)
        if self._cells(layout) * self.planes("posteriors") * (channels**2 + 32) > MOST_WORK:
            raise InputError(
                f"This many classes, in {channels} channels, would take too long on so many "
                "pixels. Lower `max_nodes` or `k`, or pick fewer channels.",
                "max_nodes",
                "k",
            )

    def memory(self, layout: Layout) -> int:
        per_cell = 24 + 40 * self.channel_count(layout) + 16 * self.planes("posteriors")
        return super().memory(layout) + self._cells(layout) * per_cell

    def planes(self, layer: str) -> int:
        return (self.k or MOST_ESTIMATED) if layer == "posteriors" else 1

    def _cells(self, layout: Layout) -> int:
        height, width = reduced_shape((layout.height, layout.width), self.max_nodes)
        return (height + 2) * (width + 128)  # at most, with the padding of `field_of`


@dataclass(kw_only=True, eq=False, repr=False)
class MixtureResult(Segmentation[MixtureParameters]):
    """Classes are in the order of their labels; any that won no pixel come last."""

    solved_labels: Labels2
    solved_posteriors: Floats3
    solved_size: tuple[int, int]
    centres: list[list[float]]  # in the image's own units
    weights: list[float]
    means: list[list[float]]  # in features, as are the covariances
    covariances: list[list[list[float]]]
    log_likelihood: float  # per cell, of the mixture without the prior
    iterations: int
    converged: bool

    def partition(self) -> Labels2:
        return enlarge_labels(self.solved_labels, self.image)

    @layer
    def confidence(self) -> Floats2:
        """The probability of each pixel's likeliest class."""
        return enlarge_values(self.solved_posteriors.max(axis=0), self.image)

    @layer
    def posteriors(self) -> Floats3:
        """Each pixel's probability of each class."""
        return enlarge_values(self.solved_posteriors, self.image)


@method
def mixture(image: Image, parameters: MixtureParameters) -> MixtureResult:
    """Fit `k` Gaussians to the colours, while neighbouring pixels prefer the same class.

    The prior, of strength `beta`, removes the speckle that noise leaves in k-means.
    Classes are numbered from the darkest.
    """
    report(0, "preparing")
    grid = reduce(image, parameters.max_nodes)
    if not grid.valid.any():
        return _without_data(image, parameters, grid)
    middle, scales = standardise(grid)
    beta = parameters.beta
    with one_blas_thread():
        start = start_of(image, grid, middle, scales, parameters.k, beta, parameters.seed)
        with portion(0.1, 0.95):
            fitted = fit(start.field, start.mixture, beta, parameters.tolerance, start.emphasis)
        posteriors, labels = read_out(start.field, grid.shape)
        k = len(posteriors)
        given = field_of(grid.features, grid.valid, k) if start.clipped else start.field
        moments, likelihood = sweep(given, fitted.mixture.gaussians(), 0.0)

    means = centres = fitted.mixture.means * scales + middle
    if start.clipped:
        # A mean may lie beyond the range, but a centre is a value that the image can hold.
        known = grid.features[:, grid.valid]
        centres = means.clip(known.min(1) * scales + middle, known.max(1) * scales + middle)
    won = np.bincount(labels.ravel(), minlength=len(means) + 1)[1:] > 0
    order = np.lexsort((Space(image).brightness(means.T), ~won))
    posteriors = posteriors[order]
    if image.valid is not None:
        posteriors[:, ~grid.valid] = np.nan
    warnings = shortfall(int(won.sum()), start.k)
    if not fitted.converged:
        detail = f"The fit was still improving after {fitted.iterations} iterations."
        warnings.append(Notice("not_converged", detail))
    return MixtureResult(
        image=image,
        parameters=parameters.resolved(k=start.k),
        warnings=warnings,
        solved_labels=table_for((order + 1).astype(np.uint32), len(order)).take(labels),
        solved_posteriors=posteriors,
        solved_size=grid.shape[::-1],
        centres=pixel_values(centres[order].T, image).T.tolist(),
        weights=fitted.mixture.weights[order].tolist(),
        means=means[order].tolist(),
        covariances=(fitted.mixture.covariances[order] * scales[:, None] * scales).tolist(),
        log_likelihood=float(likelihood / moments[:, -1, -1].sum() - np.log(scales).sum()),
        iterations=fitted.iterations,
        converged=fitted.converged,
    )


def _without_data(image: Image, parameters: MixtureParameters, grid: Grid) -> MixtureResult:
    return MixtureResult(
        image=image,
        parameters=parameters,
        solved_labels=np.zeros(grid.shape, np.uint32),
        solved_posteriors=np.full((1, *grid.shape), np.nan, np.float32),
        solved_size=grid.shape[::-1],
        centres=[],
        weights=[],
        means=[],
        covariances=[],
        log_likelihood=0.0,
        iterations=0,
        converged=True,
    )
