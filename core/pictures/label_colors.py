"""A colour for each label: its own, the same every time, and unlike its neighbours'."""

import numpy as np

from core.arrays import Bytes2, Labels1, Labels2
from core.kernels import kernel
from core.regions.adjacency import adjacency
from core.regions.runs import Runs

# Each is as far as can be from those before it, and from black. No two share the top two bits
# of all three channels, which leaves the other bits free to tell a colour's uses apart.
PALETTE = np.frombuffer(
    bytes.fromhex(
        "2868d8 f89818 28a848 d82838 b878e8 48d8e8 f8e858 885828 780878 f8c8c8 284808 588888"
        "a8f8c8 084858 a8a888 f86898 08a8f8 985878 484868 f85808 b8b8d8 88e838 a88808 880838"
    ),
    np.uint8,
).reshape(-1, 3)
COLORS = len(PALETTE)


def label_colors(runs: Runs) -> Bytes2:
    """Return (labels from 0 up, 3). Label 0 is black, and the first labels take the palette."""
    colors = np.zeros((runs.highest + 1, 3), np.uint8)
    bases, uses = np.zeros((2, len(colors)), np.uint32)
    pairs = adjacency(runs) if len(colors) > COLORS + 1 else np.empty((0, 2), np.uint32)
    _choose_bases(pairs, bases, uses)

    # The nth use of a colour differs from it by n's bits, dealt out to the channels' lowest.
    counts = np.arange(uses.max() + 1)[:, None]
    shades = sum((counts >> 3 * bit + np.arange(3) & 1) << bit for bit in range(6))
    colors[1:] = PALETTE[bases[1:]] ^ np.asarray(shades, np.uint8)[uses[1:]]
    return colors


@kernel
def _choose_bases(pairs: Labels2, bases: Labels1, uses: Labels1) -> None:
    """Go round the palette, passing over any colour that a neighbour of lower label has."""
    used = np.zeros(COLORS, np.uint32)
    pair = 0
    for label in range(1, len(bases)):
        taken = 0
        while pair < len(pairs) and pairs[pair, 0] == label:
            taken |= 1 << bases[pairs[pair, 1]]
            pair += 1
        for tried in range(COLORS + 1):
            base = (label - 1 + tried) % COLORS
            if not taken >> base & 1:
                break
        bases[label], uses[label] = base, used[base]
        used[base] += 1
