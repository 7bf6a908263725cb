"""Total-variation denoising, which flattens noise and keeps steps sharp."""

import numpy as np

from core.arrays import Floats3, Mask2
from core.kernels import kernel
from core.threads import over_bands

ITERATIONS = 80
FIRST_STEP = 2.0
CONVEXITY = 0.35  # how fast the steps shrink; the theory allows up to 1


def denoise(features: Floats3, valid: Mask2, weight: float) -> Floats3:
    """Minimise ½ ‖u − features‖² + weight · Σ |∇u|, with one gradient norm for all channels.

    This is Chambolle and Pock's accelerated primal-dual method. No gradient crosses into a pixel
    without data.
    """
    channels, height, width = features.shape
    links = np.zeros((2, height, width), np.float32)
    links[0, :-1], links[1, :, :-1] = valid[:-1] & valid[1:], valid[:, :-1] & valid[:, 1:]
    # A row and a column of zeros come first, so that differences need no special first case.
    down, across = np.zeros((2, channels, height + 1, width + 1), np.float32)
    smooth, ahead = features.copy(), np.pad(features, ((0, 0), (0, 1), (0, 1)))
    step = FIRST_STEP
    for _ in range(ITERATIONS):
        shrink = (1 + 2 * CONVEXITY * step) ** -0.5
        over_bands(_raise_flows, valid.shape, ahead, links, 1 / (8 * step), weight, down, across)
        over_bands(_follow_flows, valid.shape, features, down, across, step, shrink, smooth, ahead)
        step *= shrink
    return smooth


@kernel
def _raise_flows(
    ahead: Floats3,
    links: Floats3,
    step: np.float32,
    weight: np.float32,
    down: Floats3,
    across: Floats3,
    top: int,
    bottom: int,
) -> None:
    """Add the gradient to the flows between pixels, and limit their length to `weight`."""
    width = links.shape[2]
    scales = np.empty(width, np.float32)
    for y in range(top, bottom):
        for x in range(width):
            scales[x] = 0
        for c in range(len(ahead)):
            own, below = ahead[c, y], ahead[c, y + 1]
            vertical, horizontal = down[c, y + 1], across[c, y + 1]
            for x in range(width):
                vertical[x + 1] += step * links[0, y, x] * (below[x] - own[x])
                horizontal[x + 1] += step * links[1, y, x] * (own[x + 1] - own[x])
                scales[x] += vertical[x + 1] ** 2 + horizontal[x + 1] ** 2
        for x in range(width):
            scales[x] = weight / max(np.sqrt(scales[x]), weight)
        for c in range(len(ahead)):
            vertical, horizontal = down[c, y + 1], across[c, y + 1]
            for x in range(width):
                vertical[x + 1] *= scales[x]
                horizontal[x + 1] *= scales[x]


@kernel
def _follow_flows(
    noisy: Floats3,
    down: Floats3,
    across: Floats3,
    step: np.float32,
    shrink: np.float32,
    smooth: Floats3,
    ahead: Floats3,
    top: int,
    bottom: int,
) -> None:
    """Move toward the noisy image plus the flows' divergence, and extrapolate into `ahead`."""
    share = step / (np.float32(1) + step)
    for c in range(len(noisy)):
        for y in range(top, bottom):
            given, own, beyond = noisy[c, y], smooth[c, y], ahead[c, y]
            above, below, sideways = down[c, y], down[c, y + 1], across[c, y + 1]
            for x in range(len(own)):
                divergence = below[x + 1] - above[x + 1] + sideways[x + 1] - sideways[x]
                change = share * (given[x] + divergence - own[x])
                own[x] += change
                beyond[x] = own[x] + shrink * change
