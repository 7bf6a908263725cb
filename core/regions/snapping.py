"""Moving the borders of an enlarged label map from the edges of cells to those of the image.

Each pixel near a border weighs its colour against the labels around it. It moves to another
label only if it touches that label and leaves its own in one piece, so no speck appears and
connected regions stay so. Where labels are classes, decisive evidence may also cut or end a piece.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Doubles2, Doubles3, Floats1, Ints1, Labels1, Labels2, Pixels
from core.cues.noise import noise_level
from core.image import Image
from core.kernels import inline, kernel, uncounted
from core.regions.borders import label_at
from core.regions.cells import Cells, cells_of
from core.threads import in_parallel

# Evidence is in log-odds.
NEARNESS = 3.0  # for lying amid a label's cells
AGREEMENT = 0.5  # for each of the eight neighbouring pixels that has the label
HOPELESS = -4 * AGREEMENT
DECISIVE = 12.0

TEXTURE = 4.0  # its variance counts for more than that of noise, since neighbours share it
SWEEPS = 6


class Moves(NamedTuple):
    """Pixels that might take another label, with the evidence for it."""

    ys: Ints1
    xs: Ints1
    labels: Labels1  # 0 once the move is made
    odds: Floats1


class Rivals(NamedTuple):
    """The labels of the 3×3 cells around a cell; the first is its own."""

    labels: Labels1
    colors: Doubles2  # (9, channels): the mean of each label's cells
    places: Doubles3  # (9, 3, 3): 1 at each label's cells


def snap(labels: Labels2, coarse: Labels2, image: Image, connected: bool) -> None:
    """Improve, in place, `labels` that are `coarse` with each cell repeated."""
    cells = cells_of(image, coarse.shape)
    noise = (noise_level(image) * image.full_scale) ** 2

    def snap_band(band: tuple[int, int]) -> None:
        most = (cells.tops[band[1]] - cells.tops[band[0]]) * image.shape[1]
        ys, xs = np.empty((2, most), np.int32)
        moves = Moves(ys, xs, np.empty(most, np.uint32), np.empty(most, np.float32))
        count = _list_moves(image.pixels, cells, coarse, labels, noise, moves, *band)
        _make_moves(moves, count, connected, labels)

    # A band reads the rows next to it, so neighbouring bands take turns.
    for turn in range(2):
        in_parallel(snap_band, cells.bands()[turn::2])
    if not connected:
        _keep_every_label(labels, coarse, cells)


def _keep_every_label(labels: Labels2, coarse: Labels2, cells: Cells) -> None:
    """Give a label one pixel of its first cell, if it holds the centre of none of its cells."""
    ys, xs = ((limits[:-1] + limits[1:]) // 2 for limits in (cells.tops, cells.lefts))
    doubtful = np.bincount(coarse.ravel()) > 0
    doubtful[coarse[labels[np.ix_(ys, xs)] == coarse]] = doubtful[0] = False
    firsts = np.flatnonzero(doubtful[coarse])
    for first in firsts[np.unique(coarse.ravel()[firsts], return_index=True)[1]]:
        row, column = divmod(first, coarse.shape[1])
        cell = labels[slice(*cells.tops[row : row + 2]), slice(*cells.lefts[column : column + 2])]
        if not (cell == coarse[row, column]).any():
            cell.flat[np.flatnonzero(cell)[:1]] = coarse[row, column]


@kernel
def _list_moves(
    pixels: Pixels,
    cells: Cells,
    coarse: Labels2,
    labels: Labels2,
    noise: float,
    moves: Moves,
    first: int,
    last: int,
) -> int:
    channels = pixels.shape[2]
    rivals = Rivals(np.empty(9, np.uint32), np.empty((9, channels)), np.empty((9, 3, 3)))
    pull, nearness = np.empty((9, channels + 1)), np.empty((9, 3))
    count = 0
    for row in range(first, last):
        top, bottom = cells.tops[row], cells.tops[row + 1]
        for column in range(coarse.shape[1]):
            if _is_inside(coarse, row, column):
                continue
            found, variance = _meet_rivals(cells, coarse, row, column, rivals)
            texture = max(variance - channels * noise, 0.0)
            _weigh_colors(rivals, found, noise + TEXTURE * texture, pull)
            left, right = cells.lefts[column], cells.lefts[column + 1]
            for y in range(top, bottom):
                _weigh_nearness(rivals, found, _offset(y, top, bottom), nearness)
                for x in range(left, right):
                    offset = _offset(x, left, right)
                    best, best_odds = 0, -np.inf
                    for rival in range(1, found):
                        odds = pull[rival, channels] + _between(
                            nearness[rival, 0], nearness[rival, 1], nearness[rival, 2], offset
                        )
                        for channel in range(channels):
                            odds += pull[rival, channel] * pixels[y, x, channel]
                        if odds > best_odds:
                            best, best_odds = rival, odds
                    # Written every time and kept only if of use, which saves a branch.
                    moves.ys[count], moves.xs[count] = y, x
                    moves.labels[count], moves.odds[count] = rivals.labels[best], best_odds
                    count += (best_odds > HOPELESS) & (labels[y, x] != 0)
    return count


@uncounted
@inline
def _is_inside(coarse: Labels2, row: int, column: int) -> bool:
    own, alone = coarse[row, column], True
    for down in range(-1, 2):
        for across in range(-1, 2):
            label = label_at(coarse, row + down, column + across)
            alone &= (label == own) | (label == 0)
    return alone or own == 0


@inline
def _offset(pixel: int, start: int, end: int) -> float:
    """Return how far a pixel lies from the centre of its cell, in cells."""
    return (pixel + 0.5 - start) / (end - start) - 0.5


@inline
def _between(before: float, here: float, after: float, offset: float) -> float:
    return here + abs(offset) * ((after if offset > 0 else before) - here)


@uncounted
@inline
def _meet_rivals(
    cells: Cells, coarse: Labels2, row: int, column: int, rivals: Rivals
) -> tuple[int, float]:
    """Fill in the rivals. Return their number, and the variance of the quietest cell around."""
    labels, colors, places = rivals
    found, variance = 0, np.inf
    for turn in range(9):
        down, across = divmod((turn + 4) % 9, 3)
        y = min(max(row + down - 1, 0), coarse.shape[0] - 1)
        x = min(max(column + across - 1, 0), coarse.shape[1] - 1)
        if coarse[y, x] == 0:
            y, x = row, column
        labels[found], rival = coarse[y, x], 0
        while labels[rival] != coarse[y, x]:
            rival += 1
        if rival == found:
            found += 1
            for place in range(9):
                places[rival, place // 3, place % 3] = 0.0
            for channel in range(colors.shape[1]):
                colors[rival, channel] = 0.0
        places[rival, down, across] = 1.0
        for channel in range(colors.shape[1]):
            colors[rival, channel] += cells.means[y, x, channel]
        variance = min(variance, cells.variances[y, x])

    for rival in range(found):
        size = 0.0
        for place in range(9):
            size += places[rival, place // 3, place % 3]
        for channel in range(colors.shape[1]):
            colors[rival, channel] /= size
    return found, variance


@uncounted
@inline
def _weigh_colors(rivals: Rivals, found: int, variance: float, pull: Doubles2) -> None:
    """Write each rival's Gaussian log-odds as weights for a pixel's channels, then a constant."""
    colors, channels = rivals.colors, rivals.colors.shape[1]
    # In a clean image, colours that differ only by rounding must not count.
    variance += 1e-60
    for channel in range(channels):
        variance += 1e-12 * colors[0, channel] ** 2
    for rival in range(1, found):
        constant = 0.0
        for channel in range(channels):
            own, other = colors[0, channel], colors[rival, channel]
            pull[rival, channel] = (other - own) / variance
            constant -= pull[rival, channel] * (other + own) / 2
        pull[rival, channels] = constant


@uncounted
@inline
def _weigh_nearness(rivals: Rivals, found: int, offset: float, nearness: Doubles2) -> None:
    """Write each rival's log-odds from position, for a row of pixels, by column of cells."""
    places = rivals.places
    for rival in range(found):
        for x in range(3):
            share = _between(places[rival, 0, x], places[rival, 1, x], places[rival, 2, x], offset)
            nearness[rival, x] = NEARNESS * share - (nearness[0, x] if rival else 0.0)


@kernel
def _make_moves(moves: Moves, count: int, connected: bool, labels: Labels2) -> None:
    for sweep in range(SWEEPS):
        # Borders advance a pixel at a time, so sweeps alternate in direction.
        may_cut = not connected and sweep >= SWEEPS - 2
        for turn in range(count):
            move = count - 1 - turn if sweep % 2 else turn
            y, x, label = moves.ys[move], moves.xs[move], moves.labels[move]
            if label and _may_move(labels, y, x, label, moves.odds[move], may_cut):
                labels[y, x], moves.labels[move] = label, 0


@uncounted
@inline
def _may_move(labels: Labels2, y: int, x: int, label: int, odds: float, may_cut: bool) -> bool:
    sides = (
        label_at(labels, y - 1, x),
        label_at(labels, y, x + 1),
        label_at(labels, y + 1, x),
        label_at(labels, y, x - 1),
    )
    if (sides[0] != label) & (sides[1] != label) & (sides[2] != label) & (sides[3] != label):
        return False
    corners = (
        label_at(labels, y - 1, x + 1),
        label_at(labels, y + 1, x + 1),
        label_at(labels, y + 1, x - 1),
        label_at(labels, y - 1, x - 1),
    )
    own, votes, pieces = labels[y, x], 0, 0
    for turn in range(4):
        side, corner, next_side = sides[turn], corners[turn], sides[(turn + 1) % 4]
        votes += int(side == label) + int(corner == label) - int(side == own) - int(corner == own)
        pieces += (side == own) & ((corner != own) | (next_side != own))
    stays_whole = pieces == 1 or (may_cut and odds > DECISIVE)
    return stays_whole and odds + AGREEMENT * votes > 0
