"""The small images of the classic spectral experiments, each with its true labels from 0."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.scenes import accuracy
from core.arrays import Array

SIDE = 25


def three_regions() -> tuple[Array, Array]:
    """Blocks of 0, 0.5 and 1."""
    truth = np.zeros((SIDE, SIDE), np.int64)
    truth[:12, 10:], truth[12:, 10:] = 1, 2
    return truth / 2, truth


def three_gray_layouts() -> dict[str, Array]:
    """Ways to arrange three classes, whose gray levels are half their labels."""
    y, x = np.indices((SIDE, SIDE))
    ring = np.maximum(abs(y - 12), abs(x - 12))
    rectangles = np.zeros((SIDE, SIDE), np.int64)
    rectangles[3:11, 3:13], rectangles[13:22, 10:22] = 1, 2
    return {
        "stripes": x * 3 // SIDE,
        "blocks": three_regions()[1],
        "rectangles": rectangles,
        "nested squares": np.digitize(ring, [9, 5]),
    }


def three_shapes() -> tuple[Array, Array]:
    """A white disc, square and triangle on black."""
    y, x = np.indices((SIDE, SIDE))
    disc = np.hypot(y - 6, x - 6) <= 4.2
    square = (abs(y - 6) <= 3) & (abs(x - 18) <= 3)
    triangle = (y <= 22) & (abs(x - 12) <= (y - 14) * 0.8)
    truth = disc + 2 * square + 3 * triangle
    return (truth > 0).astype(float), truth


def four_clumps(seed: int = 0) -> tuple[Array, Array]:
    """Return a 100×100 mask of dots, and each pixel's quadrant."""
    random = np.random.default_rng(seed)
    dots = np.zeros((100, 100), np.bool_)
    for centre in ((25, 25), (25, 75), (75, 25), (75, 75)):
        y, x = np.rint(random.normal(centre, 4, (30, 2))).astype(int).T
        dots[y, x] = True
    y, x = np.indices(dots.shape)
    return dots, 2 * (y >= 50) + (x >= 50)


def noisy(image: Array, variance: float, seed: int) -> Array:
    noise = np.random.default_rng(seed).normal(0, variance**0.5, image.shape)
    return np.clip(image + noise, 0, 1)


def median_accuracy(
    cut: Callable[..., Any], image: Array, truth: Array, variance: float, **parameters: Any
) -> float:
    """Return the median over ten noise seeds, with the true k given."""
    k = int(truth.max()) + 1
    results = (cut(noisy(image, variance, seed), k=k, **parameters) for seed in range(10))
    return float(np.median([accuracy(result.labels, truth) for result in results]))
