"""From the mode of every cell to regions, or to classes."""

import math

import numpy as np

from core.arrays import Floats2, Labels1, Labels2
from core.clustering.basins import coalesce, find_basins
from core.clustering.climbing import Modes
from core.clustering.nearest import first_above
from core.clustering.salience import Regions, merge_basins
from core.cues.noise import noise_level_of
from core.edges.blur import blur
from core.kernels import kernel
from core.regions.numbering import by_brightness
from core.regions.runs import Runs, runs_of
from core.scale import Grid

# Tuned on the training photographs of BSDS500. Lengths are in spatial bandwidths.
CHROMA_WEIGHT = 1.6
BLUR = 0.19
TUNED_WINDOW = 8.0**2
HALF_WEIGHT_AREA = 70.0
HALF_WEIGHT_SHARE = 0.3  # of the image, at most: no shape in a tiny one would count otherwise
FRAGMENT_AREA = 0.5
SHADING = 1.2  # range bandwidths per spatial bandwidth; a step of one bandwidth gives 2.1
FULL_CLUTTER = 0.12  # the share of cells in fragments from which merging has its whole strength
SALIENT = 0.25
SALIENT_IN_GRAY = 0.07  # one channel shows less of a border
HEAVY_NOISE = 0.5  # range bandwidths
LEVELS = 3.0 ** np.array([-8, -7, -6, -5, -4, -3, -2.5, -2, -1.5, -1, -0.5, 0, 0, 0, 0])


def regions_of(
    modes: Modes,
    grid: Grid,
    rgb: bool,
    spatial_bandwidth: float,
    range_bandwidth: float,
    noise: float,
) -> tuple[Runs, int]:
    """Return connected regions, with gaps in their numbers, and how many basins they came from.

    Texture breaks into many small basins, which are merged across their weakest borders. An image
    without such clutter keeps its basins, however faint their borders.
    """
    channels = len(grid.features)
    weights = np.array([1, CHROMA_WEIGHT, CHROMA_WEIGHT] if rgb else [1] * channels, np.float32)
    scales = weights / np.float32(range_bandwidth)
    valid = None if grid.valid.all() else grid.valid
    smooth = blur(grid.features, BLUR * spatial_bandwidth, valid)
    paths = runs_of(modes.paths)
    basins, sums, borders = find_basins(paths, modes.ends * scales, smooth, scales)

    areas, window = sums[1:, -1], spatial_bandwidth**2
    clutter = areas[areas < FRAGMENT_AREA * window].sum() / max(areas.sum(), 1)
    # A wider blur spreads a step over more cells.
    salient = SALIENT if channels > 1 else SALIENT_IN_GRAY
    limit = salient * min(clutter / FULL_CLUTTER, 1) ** 4 * TUNED_WINDOW / window
    # Noise makes clutter too, but its borders vanish in the blur, so a lower limit removes them.
    if noise > HEAVY_NOISE * range_bandwidth / 2:
        limit /= 1 + min(_white_part(noise, grid) / range_bandwidth / HEAVY_NOISE, 1.5) ** 8
    half_weight_area = min(HALF_WEIGHT_AREA * window, HALF_WEIGHT_SHARE * float(areas.sum()))
    regions = Regions(sums, weights, half_weight_area, SHADING / max(spatial_bandwidth, 3))
    hosts = merge_basins(regions, borders, (limit * LEVELS).astype(np.float32))
    return coalesce(paths._replace(labels=basins), hosts), len(areas)


def _white_part(noise: float, grid: Grid) -> float:
    """Tell noise from fine texture: averaging 2×2 cells halves the first, and keeps the second."""
    height, width = (side // 2 * 2 for side in grid.shape)
    corners = [np.s_[..., y:height:2, x:width:2] for y in (0, 1) for x in (0, 1)]
    means = np.add.reduce([grid.features[corner] for corner in corners]) / 4
    whole = np.logical_and.reduce([grid.valid[corner] for corner in corners])
    coarse = len(means) * noise_level_of(means, whole) ** 2
    return math.sqrt(max(noise**2 - coarse, 0) * 4 / 3)


def classes_of(modes: Modes, grid: Grid, rgb: bool, bandwidth: float) -> tuple[Labels2, int]:
    """Return classes by brightness, and their count. A mode takes in lesser ones near it."""
    order = 1 + np.argsort(modes.ends[1:, 0], kind="stable")
    greatest_first = np.argsort(-np.bincount(modes.paths.ravel())[order], kind="stable")
    hosts = np.zeros(len(modes.ends), np.uint32)
    peaks = modes.ends[order] / np.float32(bandwidth)
    hosts[order] = _suppress(peaks, greatest_first.astype(np.uint32))
    labels = hosts[modes.paths]
    return by_brightness(labels, grid.features, rgb)[labels], int(labels.max())


@kernel
def _suppress(peaks: Floats2, greatest_first: Labels1) -> Labels1:
    """Number the peaks, sorted by first channel: one within 1 of a greater peak gets its number."""
    hosts, count = np.zeros(len(peaks), np.uint32), 0
    for peak in greatest_first:
        if hosts[peak]:
            continue
        hosts[peak] = count = count + 1
        left = first_above(peaks[:, 0], len(peaks), peaks[peak, 0] - 1.0)
        for other in range(left, first_above(peaks[:, 0], len(peaks), peaks[peak, 0] + 1.0)):
            distance = 0.0
            for channel in range(peaks.shape[1]):
                distance += (peaks[other, channel] - peaks[peak, channel]) ** 2
                if distance >= 1:
                    break
            if distance < 1 and not hosts[other]:
                hosts[other] = count
    return hosts
