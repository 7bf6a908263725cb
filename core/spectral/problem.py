"""From an image to its graph: the size to solve at, the cues, and each parameter left out."""

import math
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from core.arrays import Array, Floats3, Mask2
from core.cues.contour import contour_strength
from core.cues.denoise import denoise
from core.cues.noise import noise_level_of, spread_over
from core.cues.texture import texture_features
from core.image import Image
from core.progress import report
from core.scale import Grid, reduce
from core.spectral.graph import Graph, offsets_within
from core.spectral.parameters import (
    CUES,
    SPREAD,
    USUAL_RADIUS,
    WIDEST_ESTIMATED_RADIUS,
    Cue,
    GraphParameters,
)
from core.spectral.weights import Cues

Given = TypeVar("Given", bound=GraphParameters)

SMALL_GRAPH = 2048  # nodes
SAMPLES = 8192
PAIRED_REACH = 0.06  # σ_d over the side of the image, when all pairs are joined
NARROWEST_REDUCED_SIGMA = 0.5  # cells
SIGMA_CONTOUR = 0.16
NOISY = 0.15  # noise over spread, from which denoising pays
DENOISING = 1.7  # its weight over the noise
LEAST_SIGMA = 0.19  # σ over the spread of the values
STEPS_PER_SIGMA = 3.0  # σ over the usual difference between neighbours


@dataclass(frozen=True)
class Problem(Generic[Given]):
    grid: Grid
    cues: Cues
    parameters: Given  # with every estimate filled in

    @property
    def nodes(self) -> int:
        return int(np.count_nonzero(self.grid.valid))

    @property
    def radius(self) -> float:
        """In cells, or 0 for all pairs. Reducing an image leaves its neighbours joined."""
        given = self.parameters.radius
        return max(given / self.grid.scale, 1) if given else 0

    def sigma_in_cells(self, sigma_distance: float | None) -> float:
        least = NARROWEST_REDUCED_SIGMA if self.grid.scale > 1 else 0
        return max((sigma_distance or math.inf) / self.grid.scale, least)

    def graph(self, sigma_distance: float | None) -> Graph:
        return self.cues.graph(self.radius, self.sigma_in_cells(sigma_distance))

    def featureless(self, sigma_distance: float | None) -> float:
        """Estimate the second ncut eigenvalue if all pixels were alike: that of half a cosine."""
        frequency, sigma = (
            math.pi / max(_extent(self.grid.valid)),
            self.sigma_in_cells(sigma_distance),
        )
        if not self.radius:
            return -math.expm1(-((frequency * sigma) ** 2) / 2)
        steps = offsets_within(self.radius, (max(self.grid.shape) + 1,) * 2)
        weights = np.exp((1 - np.square(steps).sum(axis=1)) / (2 * sigma**2))
        return float(np.average(1 - np.cos(frequency * steps[:, 1]), weights=weights))

    def on_grid(self, values: Array, blank: float) -> Array:
        """Lay (..., nodes) out as (..., height, width)."""
        shape = (*values.shape[:-1], *self.grid.shape)
        if self.nodes == self.grid.valid.size:
            return np.ascontiguousarray(values).reshape(shape)
        maps = np.full(shape, blank, values.dtype)
        maps[..., self.grid.valid] = values
        return maps


def pose(image: Image, parameters: Given) -> Problem[Given]:
    """Reduce the image to fit, estimate what was left out, and compute the cues."""
    report(0.0, "computing cues")
    grid = _reduce_to_fit(image, parameters)
    paired = parameters.joins_all_pairs or (
        parameters.radius is None and np.count_nonzero(grid.valid) <= SMALL_GRAPH
    )
    cues = parameters.cues or _choose_cues(parameters, paired)
    found: dict[str, Any] = {"cues": cues, **_reach(parameters, grid, paired, "distance" in cues)}
    planes = [np.empty((0, *grid.shape), np.float32)]
    cracks = planes[0]
    if "intensity" in cues:
        weight = _denoising(grid) if parameters.denoise is None else parameters.denoise
        features = denoise(grid.features, grid.valid, weight) if weight else grid.features
        sigma = parameters.sigma_intensity or _sigma_for(features, grid.valid)
        found |= {"denoise": weight, "sigma_intensity": sigma}
        planes.append(_in_sigmas(features, sigma))
    if "texture" in cues:
        textures = texture_features(grid.features, grid.valid, image.rgb)
        sigma = found["sigma_texture"] = parameters.sigma_texture or _sigma_for(
            textures, grid.valid
        )
        planes.append(_in_sigmas(textures, sigma))
    if "contour" in cues:
        sigma = found["sigma_contour"] = parameters.sigma_contour or SIGMA_CONTOUR
        cracks = _in_sigmas(contour_strength(grid.features, grid.valid, image.rgb), sigma)
    maps = Cues(np.concatenate(planes), cracks, grid.valid, parameters.floor)
    return Problem(grid, maps, parameters.resolved(**found))


def _reduce_to_fit(image: Image, parameters: GraphParameters) -> Grid:
    """Reduce to `max_nodes` cells, and for all pairs, until few enough of them have data."""
    cells = min(parameters.max_nodes, image.shape[0] * image.shape[1])
    if not parameters.joins_all_pairs:
        return reduce(image, cells)
    most = parameters.MOST_PAIRED
    coverage = 1.0 if image.valid is None else np.count_nonzero(image.valid) / image.valid.size
    if cells * coverage > most + 0.5:
        cells = int(most / coverage)
    while (nodes := np.count_nonzero((grid := reduce(image, cells)).valid)) > most:
        cells = max(int(0.9 * cells * (most / nodes) ** 2), most)
    return grid


def _choose_cues(parameters: GraphParameters, paired: bool) -> tuple[Cue, ...]:
    asked = [cue for cue in CUES[1:] if parameters.has_sigma(cue)]
    return ("distance", *(asked or ["intensity" if paired else "contour"]))


def _reach(parameters: GraphParameters, grid: Grid, paired: bool, falls: bool) -> dict[str, Any]:
    """Estimate `radius` and `sigma_distance`, each from the other if it was given."""
    widest = max((sigma for sigma in parameters.sweep if sigma), default=None)
    radius = 0.0 if paired else parameters.radius
    if radius is None:
        cells = 2 * widest / grid.scale if widest else USUAL_RADIUS
        radius = math.ceil(100 * grid.scale * min(max(cells, 1.5), WIDEST_ESTIMATED_RADIUS)) / 100
    if widest or not falls:
        return {"radius": radius}
    side = math.sqrt(math.prod(_extent(grid.valid)))
    sigma = radius * 4 / 3 if radius else grid.scale * max(PAIRED_REACH * side, 1)
    return {"radius": radius, "sigma_distance": _rounded(sigma)}


def _extent(valid: Mask2) -> list[int]:
    """Return the sides of the box around the pixels with data."""
    spans = (np.flatnonzero(valid.any(axis)) for axis in (0, 1))
    return [int(np.ptp(span)) + 1 if len(span) else 1 for span in spans]


def _denoising(grid: Grid) -> float:
    noise = noise_level_of(grid.features, grid.valid) * math.sqrt(len(grid.features))
    return _rounded(DENOISING * noise) if noise > NOISY * _spread(grid.features, grid.valid) else 0


def _sigma_for(planes: Floats3, valid: Mask2) -> float:
    """Return a σ above the usual difference between neighbours, and well below the contrast."""
    values, width = planes.reshape(len(planes), -1), valid.shape[1]
    steps = []
    for stride, pairs in ((1, valid[:, 1:] & valid[:, :-1]), (width, valid[1:] & valid[:-1])):
        rows, columns = np.divmod(spread_over(pairs, SAMPLES), max(pairs.shape[1], 1))
        first = rows * width + columns
        steps.append(np.linalg.norm(values[:, first] - values[:, first + stride], axis=0))
    usual = float(np.median(both)) if len(both := np.concatenate(steps)) else 0.0
    spread = _spread(planes, valid)
    sigma = max(min(STEPS_PER_SIGMA * usual, spread / 2), LEAST_SIGMA * spread)
    return _rounded(max(sigma, SPREAD["ge"])) if spread else 1.0


def _spread(planes: Floats3, valid: Mask2) -> float:
    """Return the root mean square distance of the values from their mean."""
    values = planes.reshape(len(planes), -1) if valid.all() else planes[:, valid]
    offsets = values - values[:, :1]
    return math.sqrt(offsets.var(axis=1, dtype=np.float64).sum()) if values.size else 0.0


def _in_sigmas(planes: Floats3, sigma: float) -> Floats3:
    return planes * np.float32(math.sqrt(0.5) / sigma)


def _rounded(estimate: float) -> float:
    return float(f"{estimate:.3g}")
