"""Generated images whose regions are known: texture mosaics, and flat shapes under noise."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from core.arrays import Array
from core.regions.components import components

MOSAIC_SHAPES = ((128, 128), (192, 192), (256, 256), (321, 481))
SCENE_SHAPES = ((32, 32), (100, 128), (256, 256), (321, 481))


def mosaic(seed: int) -> tuple[Array, Array]:
    """Return 2 to 5 textures of equal mean brightness, in 8-bit gray, and their labels."""
    random = np.random.default_rng(seed)
    count, shape = 2 + seed % 4, MOSAIC_SHAPES[seed // 4 % 4]
    truth = _cells(random, shape, count)
    textures = [_texture(random, shape, kind) for kind in random.permutation(8)[:count]]
    values = 0.5 + random.uniform(0.1, 0.2) * np.choose(truth, textures)
    return _as_bytes(random.normal(values, random.choice([0, 0.01, 0.03]))), truth + 1


def shapes(seed: int) -> tuple[Array, Array]:
    """Return up to six flat shapes, which may be blurred, shaded or noisy, and their labels."""
    random = np.random.default_rng([seed, 1])
    count, shape = random.integers(7), SCENE_SHAPES[seed % 4]
    y, x = np.indices(shape)
    truth = np.ones(shape, np.uint32)
    for label in range(2, count + 2):
        (row, column), (tall, wide) = random.random(2) * shape, random.uniform(0.08, 0.3, 2)
        offsets = [(y - row) / tall / shape[0], (x - column) / wide / shape[0]]
        truth[np.linalg.norm(offsets, random.choice([2, np.inf]), axis=0) < 1] = label
    levels = np.tile(np.linspace(0.15, 0.85, count + 1)[:, None], random.choice([1, 3]))
    sigma = random.choice([0, 0, 0.7, 1.5])
    values = ndimage.gaussian_filter(random.permuted(levels, axis=0)[truth - 1], (sigma, sigma, 0))
    values += random.choice([0, 0, 0.15]) * (x / shape[1] - 0.5)[..., None]
    noise = random.choice([0, 0.005, 0.02, 0.05, 0.3 / (count + 1)])
    return _as_bytes(random.normal(values, noise)), components(truth)[0]


def accuracy(labels: Array, truth: Array) -> float:
    """Return the share of pixels that are right, under the best one-to-one naming of labels."""
    shared = np.zeros((int(labels.max()) + 1, int(truth.max()) + 1))
    np.add.at(shared, (labels, truth), 1)
    return float(shared[linear_sum_assignment(-shared)].sum() / truth.size)


def _cells(random: np.random.Generator, shape: tuple[int, int], count: int) -> Array:
    """Divide a map among random centres, none of which gets less than half its share."""
    y, x = np.indices(shape)
    while True:
        centres = random.random((count, 2)) * shape
        cells = np.argmin([np.hypot(y - row, x - column) for row, column in centres], axis=0)
        if np.bincount(cells.ravel(), minlength=count).min() > cells.size / count / 2:
            return cells


def _texture(random: np.random.Generator, shape: tuple[int, int], kind: int) -> Array:
    """Return stripes in one of four directions, checks, fine or coarse noise, or nothing."""
    y, x = np.indices(shape)
    if kind < 4:
        angle = kind * np.pi / 4 + random.choice([0, random.uniform(-0.1, 0.1)])
        cycles = (x * np.cos(angle) + y * np.sin(angle)) / random.choice([4, 5, 6, 8, 10, 12])
        values = np.sin(2 * np.pi * cycles + 0.3)
        values = np.sign(values) if random.random() < 0.3 else values
    elif kind == 4:
        side = random.integers(2, 7)
        values = (x // side + y // side) % 2
    elif kind < 7:
        sigma = random.uniform(1.5, 2.5) if kind == 6 else 0
        values = ndimage.gaussian_filter(random.standard_normal(shape), sigma)
    else:
        return np.zeros(shape)
    return (values - values.mean()) / values.std()


def _as_bytes(values: Array) -> Array:
    return np.rint(255 * np.clip(values, 0, 1)).astype(np.uint8)
