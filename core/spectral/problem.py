"""From an image to its graph: the size to solve at, the cues, and each parameter left out."""

import math
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from core.arrays import Array, Floats3
from core.cues.contour import contour_strength
from core.cues.denoise import denoise
from core.cues.texture import texture_features
from core.image import Image
from core.lazy import lazy
from core.progress import report
from core.scale import Grid, reduce
from core.spectral.estimates import Variation, contour_sigma, denoising, extent, rounded
from core.spectral.graph import Graph
from core.spectral.parameters import CUES, USUAL_RADIUS, WIDEST_RADIUS, Cue, GraphParameters
from core.spectral.weights import Cues

Given = TypeVar("Given", bound=GraphParameters)

SMALL_GRAPH = 2048  # nodes, up to which all pairs are joined by default
CONTOURS_FROM = 8192  # nodes, in a plain image
PAIRED_REACH = 0.06  # σ_d over the side of the image, when all pairs are joined
NARROWEST_REDUCED_SIGMA = 0.5  # cells
INTENSITY_SIGMA = (3.0, 0.2)  # over the usual step, and at least this over the spread
TEXTURE_SIGMA = (1.5, 0.05)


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
        length, sigma = max(extent(self.grid.valid)), self.sigma_in_cells(sigma_distance)
        steps = np.arange(-length, length + 1.0)
        weights = np.exp(-(steps**2) / (2 * max(sigma, 0.5) ** 2))
        if self.radius:
            chords = self.radius**2 - steps**2
            weights *= np.sqrt(chords.clip(0)) + 0.5 * (chords >= 0)
        return float(np.average(1 - np.cos(np.pi / length * steps), weights=weights))

    def on_grid(self, values: Array, blank: float) -> Array:
        """Lay (..., nodes) out as (..., height, width)."""
        shape = (*values.shape[:-1], *self.grid.shape)
        if self.nodes == self.grid.valid.size:
            return np.ascontiguousarray(values).reshape(shape)
        maps = np.full(shape, blank, values.dtype)
        maps[..., self.grid.valid] = values
        return maps


@dataclass(frozen=True)
class _Intensity:
    """The intensity cue, computed only as far as it is needed."""

    grid: Grid
    given_weight: float | None

    @lazy
    def raw(self) -> Variation:
        return Variation.of(self.grid.features, self.grid.valid)

    @lazy
    def weight(self) -> float:
        if self.given_weight is not None:
            return self.given_weight
        return denoising(self.grid.features, self.grid.valid, self.raw.spread)

    @lazy
    def planes(self) -> Floats3:
        features = self.grid.features
        return denoise(features, self.grid.valid, self.weight) if self.weight else features

    @lazy
    def variation(self) -> Variation:
        return Variation.of(self.planes, self.grid.valid) if self.weight else self.raw


def pose(image: Image, parameters: Given) -> Problem[Given]:
    """Reduce the image to fit, estimate what was left out, and compute the cues."""
    report(0.0, "computing cues")
    # Joining all pairs leaves too few cells to hold a texture, so those cues come from `fine`.
    grid = fine = reduce(image, parameters.max_nodes)
    if parameters.joins_all_pairs:
        grid = _reduce_for_pairs(image, fine, parameters.MOST_PAIRED)
    paired = parameters.joins_all_pairs or (
        parameters.radius is None and int(np.count_nonzero(grid.valid)) <= SMALL_GRAPH
    )
    intensity = _Intensity(fine, parameters.denoise)
    cues = parameters.cues or ("distance", *_choose_cues(parameters, intensity, paired))
    if grid is not fine:
        intensity = _Intensity(grid, parameters.denoise)
    found: dict[str, Any] = {"cues": cues, **_reach(parameters, grid, paired, "distance" in cues)}
    cracks = np.empty((0, *grid.shape), np.float32)
    planes = [cracks]
    if "intensity" in cues:
        sigma = parameters.sigma_intensity or intensity.variation.sigma(*INTENSITY_SIGMA)
        found |= {"denoise": intensity.weight, "sigma_intensity": sigma}
        planes.append(_in_sigmas(intensity.planes, sigma))
    if "texture" in cues:
        textures = _at_centres(texture_features(fine.features, fine.valid, image.rgb), grid.shape)
        sigma = parameters.sigma_texture or Variation.of(textures, grid.valid).sigma(*TEXTURE_SIGMA)
        found["sigma_texture"] = sigma
        planes.append(_in_sigmas(textures, sigma))
    if "contour" in cues:
        cracks = _between_centres(
            contour_strength(fine.features, fine.valid, image.rgb), grid.shape
        )
        sigma = parameters.sigma_contour or contour_sigma(cracks, parameters.classes)
        found["sigma_contour"] = sigma
        cracks = _in_sigmas(cracks, sigma)
    maps = Cues(np.concatenate(planes), cracks, grid.valid, parameters.floor)
    return Problem(grid, maps, parameters.resolved(**found))


def _reduce_for_pairs(image: Image, grid: Grid, most: int) -> Grid:
    """Reduce further, until at most `most` cells have data."""
    while (nodes := np.count_nonzero(grid.valid)) > most:
        margin = 1 if grid.valid.all() else 0.9
        grid = reduce(image, max(int(margin * grid.valid.size * most // nodes), most))
    return grid


def _choose_cues(parameters: GraphParameters, intensity: _Intensity, paired: bool) -> list[Cue]:
    """Contours suit photographs and textures, but need room; intensity suits flat areas."""
    if asked := [cue for cue in CUES[1:] if parameters.tunes(cue)]:
        return asked
    nodes = int(np.count_nonzero(intensity.grid.valid))
    if nodes > SMALL_GRAPH and not intensity.variation.is_plain(intensity.raw, nodes):
        return ["contour"]
    return ["intensity"] if paired or nodes < CONTOURS_FROM else ["intensity", "contour"]


def _reach(parameters: GraphParameters, grid: Grid, paired: bool, falls: bool) -> dict[str, Any]:
    """Estimate `radius` and `sigma_distance`, each from the other if it was given."""
    widest = max((sigma for sigma in parameters.sweep if sigma), default=None)
    radius = 0.0 if paired else parameters.radius
    if radius is None:
        cells = min(max(2 * widest / grid.scale, 1.5), WIDEST_RADIUS) if widest else USUAL_RADIUS
        radius = math.ceil(100 * grid.scale * cells) / 100
    if widest or not falls:
        return {"radius": radius}
    side = math.sqrt(math.prod(extent(grid.valid)))
    sigma = radius * 4 / 3 if radius else grid.scale * max(PAIRED_REACH * side, 1)
    return {"radius": radius, "sigma_distance": rounded(sigma)}


def _centres(size: int, cells: int) -> Array:
    return (2 * np.arange(cells) + 1) * size // (2 * cells)


def _at_centres(planes: Floats3, shape: tuple[int, int]) -> Floats3:
    if planes.shape[1:] == shape:
        return planes
    rows, columns = map(_centres, planes.shape[1:], shape)
    return planes.take(rows, 1).take(columns, 2)


def _between_centres(cracks: Floats3, shape: tuple[int, int]) -> Floats3:
    """Return the strongest crack between the centres of each two neighbouring cells."""
    if cracks.shape[1:] == shape:
        return cracks
    rows, columns = map(_centres, cracks.shape[1:], shape)
    below = np.maximum.reduceat(cracks[0][:, columns], rows, 0)
    return np.stack([below, np.maximum.reduceat(cracks[1][rows], columns, 1)])


def _in_sigmas(planes: Floats3, sigma: float) -> Floats3:
    return planes * np.float32(math.sqrt(0.5) / sigma)
