"""Regions as the basins of a kernel density estimate."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Floats2, Floats3, Labels2
from core.clustering.climbing import Shortcuts, joint_modes, range_modes
from core.clustering.modes import classes_of, regions_of
from core.clustering.space import pixel_values
from core.clustering.window import EPANECHNIKOV, FUSED, GAUSSIAN, GAUSSIAN_REACH, RECTANGULAR
from core.cues.noise import noise_level_of, spread_over
from core.errors import InputError
from core.image import Image
from core.method import method
from core.parameters import INTENSITY, MOST_CHANNELS, PIXELS, Reducible, parameter
from core.progress import portion, report
from core.regions.merging import absorb_small
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.result import layer
from core.scale import Grid, enlarge_labels, enlarge_values, reduce, reduced_shape
from core.source import Layout

# Each kernel's code, and the radius of the Epanechnikov window that smooths as much as it does.
KERNELS = {
    "epanechnikov": (EPANECHNIKOV, 1.0),
    "gaussian": (GAUSSIAN, 2.5),
    "rectangular": (RECTANGULAR, 1.25),
}
WINDOWS_ACROSS = 49  # by default; 8 pixels at 481×321
SMALLEST_ESTIMATE = 4.0  # cells
SMALLEST_REDUCED = 1.5  # cells, so that a window still holds its neighbours
SHARE_OF_SPREAD = 0.3
ARRIVAL = 0.01  # bandwidths; a shorter step ends a path
EARLY_ARRIVAL = 0.07  # the same with shortcuts, where merging makes up the rest
MOST_WORK = 1e11  # cells times the samples in their windows: some minutes
SHORTCUT_GAIN = 20  # at least, unless paths claim very little


class MeanShiftParameters(SegmentationParameters, Reducible):
    spatial_bandwidth: float | None = parameter(
        None,
        "The window's radius in position; for `gaussian`, its standard deviation. "
        "Left out, it follows the image's size.",
        unit=PIXELS,
        ge=0.5,
        le=10_000,
    )
    range_bandwidth: float | None = parameter(
        None,
        "The same in colour. Left out, it follows the image's contrast and noise.",
        unit=INTENSITY,
        ge=1e-18,
        le=1e18,
    )
    kernel: Literal["epanechnikov", "gaussian", "rectangular"] = parameter(
        "epanechnikov", "Flat weights in a ball, Gaussian weights, or flat weights in a box."
    )
    shortcuts: Literal["none", "basin", "path", "both"] = parameter(
        "both",
        "Give a path's mode to the points within a bandwidth of its end (basin), or near any "
        "point of it (path). With none, every point climbs.",
    )
    path_divisor: float = parameter(
        2, "Near a path means within the bandwidth divided by this.", ge=1, le=100
    )
    space: Literal["joint", "range"] = parameter(
        "joint", "Position and colour, which gives regions; or colour alone, which gives classes."
    )
    min_size: int | None = parameter(
        None,
        "Merge regions of smaller area into their most similar neighbour. "
        "Left out, half the square of the spatial bandwidth.",
        unit=PIXELS,
        ge=0,
        le=2**31 - 1,
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.space == "range" and self.spatial_bandwidth is not None:
            raise InputError(
                "`space=range` ignores position, so leave out `spatial_bandwidth`.",
                "space",
                "spatial_bandwidth",
            )
        # Colours lie farther apart than the values of one channel.
        diagonal = 2 * math.sqrt(self.channel_count(layout))
        if self.full_scale is None and self.range_bandwidth and self.range_bandwidth > diagonal:
            self.refuse_unreachable("range_bandwidth", self.range_bandwidth, layout)
        if self._work(layout) > MOST_WORK:
            culprit = "space" if self.space == "range" else "spatial_bandwidth"
            raise InputError(
                "Windows this large, on this many pixels, would take too long. Lower `max_nodes`, "
                f"change `{culprit}`, or allow `shortcuts`.",
                "max_nodes",
                culprit,
            )

    def memory(self, layout: Layout) -> int:
        height, width = reduced_shape((layout.height, layout.width), self.max_nodes)
        per_cell = 80 + 24 * max(self.channel_count(layout), FUSED)
        shared = SegmentationParameters.memory(self.resolved(min_size=2), layout)
        return shared + height * (width + 16) * per_cell

    def planes(self, layer: str) -> int:
        return MOST_CHANNELS if layer == "filtered" else 1

    def _work(self, layout: Layout) -> float:
        height, width = reduced_shape((layout.height, layout.width), self.max_nodes)
        window: float = height * width
        if self.space == "joint":
            scale = math.sqrt(layout.size / (height * width))
            radius = self.spatial_bandwidth or self.usual_radius(layout.size, scale)
            side = 2 * radius / scale * (GAUSSIAN_REACH if self.kernel == "gaussian" else 1)
            window = min(side, height) * max(min(side, width), 16)
        claimed = {"none": 0, "path": min(4 / self.path_divisor, 1) ** 2}.get(self.shortcuts, 1)
        climbing = height * width / max(SHORTCUT_GAIN * claimed, 1)
        return climbing * window * max(self.channel_count(layout) / FUSED, 1)

    def usual_radius(self, area: int, scale: float) -> float:
        """Return the default spatial bandwidth, for cells of this many pixels across."""
        radius = max(math.sqrt(area) / WINDOWS_ACROSS, SMALLEST_ESTIMATE * scale)
        return min(round(radius / KERNELS[self.kernel][1], 1), 10_000)


@dataclass(kw_only=True, eq=False, repr=False)
class MeanShiftResult(Segmentation[MeanShiftParameters]):
    solved_labels: Labels2
    solved_paths: Labels2  # each cell's row of `path_ends`
    path_ends: Floats2  # the features of a mode
    solved_size: tuple[int, int]
    mode_count: int

    @property
    def finds_regions(self) -> bool:
        return self.parameters.space == "joint"

    def partition(self) -> Labels2:
        return enlarge_labels(self.solved_labels, self.image, connected=self.finds_regions)

    @layer
    def labels(self) -> Labels2:
        """The label of each pixel, from 1; 0 is background or no data."""
        parameters, whole = self.parameters, self.solved_labels.shape == self.image.shape
        # At full size, `min_size` has been applied already.
        if (
            whole
            and self.finds_regions
            and parameters.background == "none"
            and not parameters.split
        ):
            return self.solved_labels
        return self.runs.painted() if parameters.refines else self.partition()

    @layer
    def filtered(self) -> Floats3:
        """Each pixel with the colour of its mode, in the image's own units."""
        colours = pixel_values(self.path_ends.T, self.image)
        return enlarge_values(colours.take(self.solved_paths, axis=1), self.image)


@method
def meanshift(image: Image, parameters: MeanShiftParameters) -> MeanShiftResult:
    """Move every pixel uphill in the density of position and colour, and group them by mode.

    Neighbours with like modes form a region, texture is merged, and small regions are absorbed.
    It needs no number of regions: the bandwidths set the scale.
    """
    report(0, "preparing")
    grid = reduce(image, parameters.max_nodes)
    shape, breadth = KERNELS[parameters.kernel]
    spatial = parameters.spatial_bandwidth or parameters.usual_radius(
        math.prod(image.shape), grid.scale
    )
    joint = parameters.space == "joint"
    noise = noise_level_of(grid.features, grid.valid) * math.sqrt(image.channels)
    # Without position, nothing later merges the modes that noise makes.
    bandwidth = parameters.range_bandwidth or _usual_range(
        grid, noise * (1.2 if joint else 2), breadth
    )
    min_size = parameters.min_size
    if min_size is None:
        min_size = int(
            min((breadth * spatial) ** 2 / 2, np.count_nonzero(grid.valid) * grid.scale**2 / 50)
        )
    shortcuts = Shortcuts(
        np.float32((parameters.shortcuts in ("path", "both")) / parameters.path_divisor),
        np.float32(parameters.shortcuts in ("basin", "both")),
        np.float32(
            ARRIVAL if parameters.shortcuts == "none" or not joint else EARLY_ARRIVAL / breadth
        ),
    )

    radius = spatial if grid.scale == 1 else max(spatial / grid.scale, SMALLEST_REDUCED / breadth)
    with portion(0.05, 0.85):
        if joint:
            modes = joint_modes(grid.features, grid.valid, radius, bandwidth, shape, shortcuts)
        else:
            modes = range_modes(grid.features, grid.valid, bandwidth, shape, shortcuts)
    report(0.85, "merging the modes")
    if joint:
        runs, count = regions_of(
            modes, grid, image.rgb, breadth * radius, breadth * bandwidth, noise
        )
        labels = absorb_small(runs.painted(), grid.features, int(min_size / grid.scale**2))
    else:
        labels, count = classes_of(modes, grid, image.rgb, bandwidth)
    return MeanShiftResult(
        image=image,
        parameters=parameters.resolved(
            spatial_bandwidth=spatial if joint else None,
            range_bandwidth=bandwidth,
            min_size=min_size,
        ),
        solved_labels=labels,
        solved_paths=modes.paths,
        path_ends=modes.ends,
        solved_size=grid.shape[::-1],
        mode_count=count,
    )


def _usual_range(grid: Grid, noise: float, breadth: float) -> float:
    """Estimate a range bandwidth that is small beside the image's contrast, yet spans its noise."""
    channels = len(grid.features)
    places = spread_over(grid.valid, 4096)
    values = grid.features.reshape(channels, -1)[:, places].astype(np.float64)
    spread = math.sqrt(values.var(axis=1).sum()) if len(places) else 0.0
    # On a flat sample any bandwidth would do, but the sample may have missed a speck.
    radius = max(SHARE_OF_SPREAD * spread, noise) or 0.01 * float(np.ptp(grid.features)) or 0.01
    return float(f"{min(max(radius / breadth, 1e-18), 1e18):.3g}")
