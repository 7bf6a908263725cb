"""Cutting an image into small basins, and measuring every cue in and between them."""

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

# Each palette's gains for colour, roughness and the direction of the grain.
PALETTES = {"color": (1.0, 0.12, 0.0), "grain": (0.7, 0.12, 1.0)}
SMOOTH = 0.004  # a filter energy well below this is as good as none
RARE = 0.01  # so is a share of a histogram
SMALL, LARGE = 2, 4  # the octaves of neighbourhoods, with σ near 5 and 18 pixels

Measures = tuple[dict[str, Floats2], dict[str, Floats1]]  # within basins, and across cracks


def survey(features: Floats3, valid: Mask2, rgb: bool, seed: int) -> tuple[Labels2, Patchwork]:
    """Return the map of basins, and what was measured."""
    planes = standardised(features, valid, rgb)
    brightness = planes[:1] if rgb else planes
    edges = structure_tensor(blur(planes, 1))
    fine, coarse = oriented_energy(brightness), oriented_energy(halved(brightness))
    labels = basins(steepness(edges) + _broad_relief(planes, fine, coarse), planes, valid)
    runs, cracks = runs_of(labels), cracks_of(labels)
    roughness = blur(np.log(fine.mean(axis=0, keepdims=True) + SMOOTH), 1)
    traits = planes, roughness, direction_shares(blur(fine, 1.5))

    def plain_measures() -> Measures:
        shares = direction_shares(np.concatenate([fine, enlarged(coarse, 1, valid.shape)]))
        turning = cracks.across(structure_tensor(next(pooled(shares, valid, 1))), 1)
        return {"color": _means(runs, planes)}, {"step": cracks.across(edges, 0), "turn": turning}

    def palette_measures(name: str) -> Measures:
        parts = [gain * one for gain, one in zip(PALETTES[name], traits, strict=True) if gain]
        shares = memberships(np.concatenate(parts), valid, seed)
        return _histogram_measures(name, shares, valid, runs, cracks)

    within, along = plain_measures()
    for inside, across in in_parallel(palette_measures, PALETTES):
        within, along = within | inside, along | across
    return labels, Patchwork.of_cracks(areas_of(runs), within, cracks.pairs, along)


def _broad_relief(planes: Floats3, fine: Floats3, coarse: Floats3) -> Floats2:
    """Add ridges at soft edges, and where one texture meets another."""
    energies = blur(np.concatenate([halved(fine), coarse]), 1.5)
    seams = enlarged(steepness(structure_tensor(energies))[None], 1, planes.shape[1:])
    return np.asarray(3 * steepness(structure_tensor(blur(planes, 2))) + seams[0])


def _histogram_measures(
    palette: str, shares: Floats3, valid: Mask2, runs: Runs, cracks: Cracks
) -> Measures:
    local = dict(enumerate(pooled(shares, valid, LARGE), 1))
    histograms = _means(runs, shares)
    within = {
        f"{palette} histogram": histograms,
        f"{palette} company": association(histograms, local[SMALL]),
    }
    # The slope of a histogram's root is the χ² difference between two half discs.
    along = {
        f"{palette} {name}": cracks.across(structure_tensor(np.sqrt(local[octave] + RARE)), octave)
        for name, octave in (("small", SMALL), ("large", LARGE))
    }
    return within, along


def _means(runs: Runs, planes: Floats3) -> Floats2:
    return np.ascontiguousarray(means_of(runs, planes), np.float32)
