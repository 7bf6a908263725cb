"""Cutting an image into small basins, and measuring every cue in and between them."""

import numpy as np

from core.arrays import Floats1, Floats2, Floats3, Labels2, Mask2
from core.cues.palette import association, memberships
from core.cues.pyramid import enlarged, halved, pooled, steepness, structure_tensor
from core.cues.standard import standardised
from core.cues.texture import oriented_energy
from core.edges.blur import blur
from core.regions.cracks import Cracks, cracks_of
from core.regions.means import areas_of, means_of
from core.regions.patchwork import Patchwork
from core.regions.runs import Runs, runs_of
from core.regions.watershed import basins
from core.threads import one_blas_thread

Measures = tuple[dict[str, Floats2], dict[str, Floats1]]  # within basins, and across cracks


def survey(features: Floats3, valid: Mask2, rgb: bool, seed: int) -> tuple[Labels2, Patchwork]:
    """Return the map of basins, and what was measured."""
    planes = standardised(features, valid, rgb)
    brightness = planes[:1] if rgb else planes
    edges = structure_tensor(blur(planes, 1))
    fine, coarse = oriented_energy(brightness), oriented_energy(halved(brightness))
    bands = np.concatenate([halved(fine), coarse])
    relief = steepness(edges) + 2 * steepness(structure_tensor(blur(planes, 2)))
    relief += enlarged(steepness(structure_tensor(blur(bands, 1.5)))[None], 1, valid.shape)[0]
    labels, _ = basins(relief, planes, valid)
    runs, cracks = runs_of(labels), cracks_of(labels)

    roughness = blur(np.log(fine.mean(axis=0) + 0.004), 1)[None] * 0.12
    turns = blur(fine, 1.5)
    turns /= turns.sum(axis=0) + 0.03
    shares = memberships(np.concatenate([planes, roughness, turns]), valid, seed)
    within, along = _palette_measures(shares, valid, runs, cracks)
    directions = np.concatenate([fine, enlarged(coarse, 1, valid.shape)])
    directions /= directions.sum(axis=0) + 0.03
    within |= {"color": _means(runs, planes), "directions": _means(runs, directions)}
    along["step"] = cracks.across(edges, 0)
    along["directions"] = cracks.across(structure_tensor(next(pooled(directions, valid, 1))), 1)
    return labels, Patchwork.of_cracks(areas_of(runs), within, cracks.pairs, along)


def _palette_measures(shares: Floats3, valid: Mask2, runs: Runs, cracks: Cracks) -> Measures:
    tiny, small, _, large = pooled(shares, valid, 4)
    within = {"palette": _means(runs, shares)}
    with one_blas_thread():
        for name, histograms in (("touching", tiny), ("near", small)):
            within[name] = within["palette"] @ association(histograms.reshape(len(shares), -1))
    along = {
        name: cracks.across(structure_tensor(np.sqrt(histograms + 0.01)), octave)
        for name, histograms, octave in (("small", small, 2), ("large", large, 4))
    }
    return within, along


def _means(runs: Runs, planes: Floats3) -> Floats2:
    return means_of(runs, planes).astype(np.float32)
