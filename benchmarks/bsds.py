"""Scores on BSDS500: boundary F and segmentation covering (Arbeláez et al., TPAMI 2011).

Each image gives a `Score` of counts. Add them up, then read `f` and `covering`:

    total = sum((one.score_labels(segment(one.image)) for one in samples("val")), Score())
"""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from benchmarks.data import NoDataError, folder, read
from benchmarks.matching import match_pixels, thin_in_place
from core.arrays import Array, Ints1, Longs1, Mask2
from core.lazy import lazy

TOLERANCE = 0.0075  # of the diagonal: how far a found boundary may lie from a true one
MARGIN = 8  # empty pixels around a map, so that no neighbour is out of bounds


@dataclass(frozen=True)
class Score:
    """Counts for one image, or their sum for many."""

    recalled: float = 0  # true boundary pixels that were found, over all people
    true: float = 0
    correct: float = 0  # found boundary pixels that some person drew
    found: float = 0
    covered: float = 0  # true regions' areas, each times its best overlap
    area: float = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*np.add(astuple(self), astuple(other)).tolist())

    @property
    def recall(self) -> float:
        return self.recalled / max(self.true, 1)

    @property
    def precision(self) -> float:
        return self.correct / max(self.found, 1)

    @property
    def f(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    @property
    def covering(self) -> float:
        return self.covered / max(self.area, 1)


@dataclass(frozen=True)
class Sample:
    """A photograph, and how several people segmented it."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @lazy
    def image(self) -> Array:
        """(height, width, 3) uint8."""
        return read(self.path)

    @lazy
    def regions(self) -> list[Array]:
        """Each person's label map."""
        return [np.ascontiguousarray(one["Segmentation"].item()) for one in self._people]

    @lazy
    def boundaries(self) -> list[Mask2]:
        """Each person's boundary map."""
        return [np.ascontiguousarray(one["Boundaries"].item() > 0) for one in self._people]

    def score_edges(self, edges: Array) -> Score:
        """Score a map that is non-zero on boundaries. It has no covering."""
        if edges.shape != self.regions[0].shape:
            raise ValueError(f"{self.name} is {self.regions[0].shape}, not {edges.shape}.")
        padded = np.pad(np.ascontiguousarray(edges) != 0, MARGIN)
        found = padded.ravel()
        thin_in_place(found, np.flatnonzero(found), padded.shape[1])
        correct = np.zeros_like(found)
        recalled = sum(match_pixels(true, found, self._reach, correct) for true in self._true)
        true = sum(map(len, self._true))
        return Score(recalled, true, np.count_nonzero(correct), np.count_nonzero(found))

    def score_labels(self, labels: Array) -> Score:
        """Score a label map. Every value is a region, 0 included."""
        return self.score_edges(borders(labels)) + self.score_covering(labels)

    def score_covering(self, labels: Array) -> Score:
        """Score a label map's regions alone."""
        ours = labels.ravel()
        starts = np.flatnonzero(self._true_changes | np.r_[True, ours[1:] != ours[:-1]])
        lengths = np.diff(starts, append=len(ours))
        covered = sum(
            covered_area(true.ravel()[starts], ours[starts], lengths) for true in self.regions
        )
        return Score(covered=covered, area=labels.size * len(self.regions))

    @lazy
    def _people(self) -> Array:
        split = self.path.parent
        truth = split.parents[1] / "groundTruth" / split.name / f"{self.name}.mat"
        return loadmat(truth)["groundTruth"].ravel()

    @lazy
    def _true(self) -> list[Longs1]:
        return [np.flatnonzero(np.pad(one, MARGIN)) for one in self.boundaries]

    @lazy
    def _true_changes(self) -> Array:
        """Where, in row-major order, any person's label changes."""
        return np.r_[True, np.any([np.diff(one.ravel()) != 0 for one in self.regions], axis=0)]

    @lazy
    def _reach(self) -> Ints1:
        """The flat offsets within the tolerance, nearest first."""
        height, width = self.regions[0].shape
        dy, dx = np.mgrid[-MARGIN : MARGIN + 1, -MARGIN : MARGIN + 1]
        distances = np.hypot(dy, dx)
        near = distances <= TOLERANCE * np.hypot(height, width)
        offsets = (dy * (width + 2 * MARGIN) + dx)[near]
        return offsets[np.argsort(distances[near], kind="stable")].astype(np.int32)


def samples(split: str, count: int | None = None) -> list[Sample]:
    """Return the photographs of `train` or `val`, or `count` of them spread evenly."""
    images = folder() / "bsds500/images" / split
    if not (paths := sorted(images.glob("*.jpg"))):
        raise NoDataError(f"there are no photographs in {images}")
    count = min(count or len(paths), len(paths))
    return [Sample(paths[index * len(paths) // count]) for index in range(count)]


def borders(labels: Array) -> Mask2:
    """Mark the pixels that differ from the one to the right, below, or both."""
    marks = np.zeros(labels.shape, np.bool_)
    marks[:, :-1] = labels[:, :-1] != labels[:, 1:]
    marks[:-1] |= labels[:-1] != labels[1:]
    marks[:-1, :-1] |= labels[:-1, :-1] != labels[1:, 1:]
    return marks


def covered_area(true: Array, ours: Array, lengths: Array) -> float:
    """Return Σ area · best intersection over union, of true regions, from runs of pixels."""
    true, ours = true.astype(np.intp), ours.astype(np.intp)
    shape = (true.max() + 1, ours.max() + 1)
    pairs = np.ravel_multi_index((true, ours), shape)
    shared = np.bincount(pairs, lengths, shape[0] * shape[1]).reshape(shape)
    areas = shared.sum(axis=1)
    unions = areas[:, None] + shared.sum(axis=0) - shared
    return float(areas @ (shared / np.maximum(unions, 1)).max(axis=1))
