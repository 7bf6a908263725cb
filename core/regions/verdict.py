"""The final strength of a border: local cues, weighed with what the whole image says of it."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats1, Floats2
from core.cues import contour
from core.cues.contour import Evidence, local_evidence, local_strengths, log_odds, strengths
from core.cues.survey import PALETTES
from core.regions.patchwork import Patchwork
from core.spectral.eigensolver import ncut_eigenpairs
from core.spectral.graph import complete_graph

# Log-odds per unit of each cue, from `python -m benchmarks.tune`.
WEIGHTS = {"local": 0.4, "consensus": 0.59, "spectral": 1.1, "bias": 0.66}

NODES = 500  # regions that are left when the whole image is consulted
EIGENVECTORS = 16
FALLOFF = 0.13  # the strength over which the affinity across a border falls by 1 / e
LEAST_AFFINITY = 1e-5
LEAST_EIGENVALUE = 1e-9


def consulted(patchwork: Patchwork) -> Patchwork:
    """Merge the surest borders, then measure the others in trial trees and normalized cuts."""
    patchwork = patchwork.reduced(local_strengths, NODES)
    if not len(patchwork.pairs):
        return patchwork
    consensus = np.mean([_trial_heights(patchwork, palette) for palette in PALETTES], axis=0)
    places = _embedding(patchwork, consensus)
    return replace(
        patchwork,
        within=patchwork.within | {"place": places},
        along=patchwork.along | {"consensus": consensus, "leap": patchwork.distances(places)},
    )


def final_strengths(patchwork: Patchwork) -> Floats1:
    return strengths(patchwork, log_odds(final_evidence(patchwork), WEIGHTS))


def final_evidence(patchwork: Patchwork) -> Evidence:
    consensus, leap = patchwork.along["consensus"], patchwork.along["leap"]
    apart = patchwork.distances(patchwork.within["place"])
    return {
        "local": log_odds(local_evidence(patchwork), contour.WEIGHTS),
        "consensus": np.log((consensus + 0.05) / (1.01 - consensus)),
        # Eigenvectors also drift across a large, even region. A true border is where they leap.
        "spectral": np.log((leap + 0.05) / (apart + 0.1)),
    }


def _trial_heights(patchwork: Patchwork, palette: str) -> Floats1:
    """Return the height at which each border vanishes in the tree that one palette builds."""
    trial = patchwork.afresh().reduced(lambda now: local_strengths(now, [palette]))
    return trial.tree().heights_between(patchwork.pairs)


def _embedding(patchwork: Patchwork, heights: Floats1) -> Floats2:
    """Place each region at its entries in the ncut eigenvectors, each over √λ.

    Every pixel has degree 1, and a region's pixels move as one, so its degree is its area.
    """
    nodes, ends = np.unique(patchwork.pairs, return_inverse=True)
    weights = np.zeros((len(nodes), len(nodes)), np.float32)
    affinities = np.exp(-heights / FALLOFF) + LEAST_AFFINITY
    weights[ends[:, 0], ends[:, 1]] = patchwork.lengths * affinities
    graph = complete_graph(weights + weights.T)._replace(degrees=patchwork.areas[nodes])
    # Each part that a mask cuts off has an eigenvalue of 0, which says nothing of any border.
    parts = len(nodes) - len(patchwork.afresh().merged(heights, 1).merges)
    pairs = ncut_eigenpairs(graph, parts + EIGENVECTORS)
    scales = 0.3 / np.sqrt(pairs.values[parts:] + LEAST_EIGENVALUE)
    places = np.zeros((len(patchwork.areas), len(scales)), np.float32)
    places[nodes] = pairs.vectors[parts:].T * scales
    return places
