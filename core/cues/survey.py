"""Cutting an image into small basins, and measuring every cue in and between them."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Labels2, Mask2
from core.cues.palette import association, memberships
from core.cues.pyramid import enlarged, halved, pooled, steepness, structure_tensor
from core.cues.standard import standardised
from core.cues.texture import direction_shares, oriented_energy
from core.edges.blur import blur
from core.regions.cracks import Cracks, cracks_of
from core.regions.means import areas_of, means_of
from core.regions.patchwork import Patchwork
from core.regions.runs import Runs, runs_of
from core.regions.watershed import basins
from core.threads import in_parallel

PALETTES = ("color", "grain")
SMOOTH = 0.004  # a filter energy well below this is as good as none
RARE = 0.01  # so is a share of a histogram

Measures = tuple[dict[str, Floats2], dict[str, Floats1]]  # within basins, and across cracks


class Recipe(NamedTuple):
    gains: tuple[tuple[float, ...], ...]  # of colour, roughness and direction, for each palette
    small: int  # the octaves of two neighbourhoods; σ is about 1.2 · 2ⁿ pixels
    large: int


USUAL = Recipe(((1, 0.12, 0), (0.7, 0.12, 1)), small=2, large=4)
# A tiny image has no room for texture: its filters would only see the edges of its shapes.
TINY = Recipe(((1, 0, 0), (0.7, 0, 0)), small=1, large=2)
TINY_AREA = 64 * 64


def survey(features: Floats3, valid: Mask2, rgb: bool, seed: int) -> tuple[Labels2, Patchwork]:
    """Return the map of basins, and what was measured."""
    recipe = TINY if np.count_nonzero(valid) < TINY_AREA else USUAL
    planes = standardised(features, valid, rgb)
    brightness = planes[:1] if rgb else planes
    edges = structure_tensor(blur(planes, 1))
    fine, coarse = oriented_energy(brightness), oriented_energy(halved(brightness))
    labels = basins(steepness(edges) + _broad_relief(planes, fine, coarse), planes, valid)
    runs, cracks = runs_of(labels), cracks_of(labels)

    within = {"color": _means(runs, planes)}
    along = {
        "jump": cracks.jumps(planes),
        "step": cracks.across(edges, 0),
        "turn": cracks.across(_turning(fine, coarse, valid), 1),
    }
    roughness = blur(np.log(fine.mean(axis=0, keepdims=True) + SMOOTH), 1)
    traits = planes, roughness, direction_shares(blur(fine, 1.5))

    def measure(palette: int) -> Measures:
        gains = recipe.gains[palette]
        parts = [gain * trait for gain, trait in zip(gains, traits, strict=True) if gain]
        shares = memberships(np.concatenate(parts), valid, seed)
        local = dict(enumerate(pooled(shares, valid, recipe.large), 1))
        return _histogram_measures(PALETTES[palette], _means(runs, shares), local, recipe, cracks)

    for inside, across in in_parallel(measure, range(len(PALETTES))):
        within, along = within | inside, along | across
    return labels, Patchwork.of_cracks(areas_of(runs), within, cracks.pairs, along)


def survey_memory(pixels: int, channels: int) -> int:
    """Estimate the peak bytes of a survey and of merging its basins. Noise needs the most."""
    return pixels * (1100 + 24 * channels)


def _broad_relief(planes: Floats3, fine: Floats3, coarse: Floats3) -> Floats2:
    """Add ridges at soft edges, and where one texture meets another."""
    energies = blur(np.concatenate([halved(fine), coarse]), 1.5)
    seams = enlarged(steepness(structure_tensor(energies))[None], 1, planes.shape[1:])
    return np.asarray(3 * steepness(structure_tensor(blur(planes, 2))) + seams[0])


def _turning(fine: Floats3, coarse: Floats3, valid: Mask2) -> Floats3:
    """Return the structure tensor, at octave 1, of the grain's direction and scale."""
    shares = direction_shares(np.concatenate([fine, enlarged(coarse, 1, valid.shape)]))
    return structure_tensor(next(pooled(shares, valid, 1)))


def _histogram_measures(
    palette: str, histograms: Floats2, local: dict[int, Floats3], recipe: Recipe, cracks: Cracks
) -> Measures:
    """Measure from the histograms of basins, and of neighbourhoods at each octave."""
    within = {
        f"{palette} histogram": histograms,
        f"{palette} company": association(histograms, local[recipe.small]),
    }
    # The slope of a histogram's root stands for the χ² difference between two half discs.
    along = {
        f"{palette} {name}": cracks.across(structure_tensor(np.sqrt(local[octave] + RARE)), octave)
        for name, octave in (("small", recipe.small), ("large", recipe.large))
    }
    return within, along


def _means(runs: Runs, planes: Floats3) -> Floats2:
    return np.ascontiguousarray(means_of(runs, planes), np.float32)
