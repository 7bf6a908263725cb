"""Sample images, drawn from formulas and seeded noise, for trying methods out."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from core.arrays import Array

Color = tuple[float, float, float]

LIGHT = np.array([-0.55, -0.6, 0.58])  # towards the lamp: left, up, and out of the picture


def still_life() -> Array:
    """Fruit on a wooden table, with shading, shadows and texture: 960×640, 8-bit RGB."""
    random = np.random.default_rng(1)
    y, x = _grid(640, 960)
    wall = 1.05 - np.hypot(x - 200, y - 40) / 1500 + 0.012 * _noise(random, x.shape, 2)
    canvas = _tint((0.27, 0.47, 0.53), wall)
    rings = np.sin(y / 2.6 + 2.5 * _noise(random, x.shape, (14, 120)))
    grain = 0.95 - x / 5000 + 0.03 * rings + 0.03 * _noise(random, x.shape, (0.8, 24))
    _paint(canvas, _tint((0.80, 0.61, 0.41), grain), y - 372)

    profile = np.interp(y[:, 0], [70, 110, 170, 260, 330, 450], [52, 30, 38, 112, 118, 62])
    radius = ndimage.gaussian_filter1d(profile, 18)[:, None]
    across = (x - 610) / radius
    foot = 440 + 16 * np.sqrt(np.maximum(1 - across**2, 0))
    banded = (np.abs(y + 440 - foot - 296) < 24)[..., None]
    glaze = np.where(banded, (0.16, 0.25, 0.55), (0.95, 0.93, 0.87))
    slope = -0.6 * np.gradient(radius, axis=0) * np.ones_like(x)
    _cast_shadow(canvas, x - 665, y - 440, 120)
    inside = np.minimum(radius - np.abs(x - 610), np.minimum(y - 76, foot - y))
    _paint(canvas, _lit(glaze, across, slope), inside)

    fruit: list[tuple[int, int, int, Color, float]] = [
        (250, 400, 112, (1.0, 0.56, 0.10), 0.035),
        (440, 478, 88, (0.82, 0.12, 0.13), 0.004),
        (790, 492, 72, (0.58, 0.76, 0.18), 0.025),
        (610, 556, 44, (0.40, 0.18, 0.50), 0.0),
    ]
    for column, row, size, color, roughness in fruit:
        _cast_shadow(canvas, x - column - 0.45 * size, y - row - 0.85 * size, size)
        dimples = roughness * _noise(random, x.shape, 1.3)
        skin = _lit(np.array(color), (x - column) / size + dimples, (y - row) / size + dimples)
        _paint(canvas, skin, size - np.hypot(x - column, y - row))
    return _as_bytes(canvas + random.normal(0, 0.006, canvas.shape))


def shapes() -> Array:
    """Five flat shapes on a plain ground: 640×480, 8-bit RGB."""
    y, x = _grid(480, 640)
    canvas = _tint((0.96, 0.94, 0.89), np.ones_like(x))
    figures: list[tuple[Color, Array]] = [
        ((0.90, 0.33, 0.24), 100 - np.hypot(x - 150, y - 145)),
        ((0.15, 0.27, 0.45), _polygon(x - 440, y - 140, 4, 78, 0.3)),
        ((0.96, 0.73, 0.20), _polygon(x - 135, y - 375, 3, 52, np.pi / 2)),
        ((0.16, 0.60, 0.55), 22 - np.abs(np.hypot(x - 335, y - 350) - 62)),
        ((0.58, 0.42, 0.72), _polygon(x - 530, y - 360, 6, 62, 0.0)),
    ]
    for color, inside in figures:
        _paint(canvas, np.array(color), inside)
    return _as_bytes(canvas)


def nuclei() -> Array:
    """Dim, noisy fluorescent nuclei, some of them touching: 512×512, 16-bit gray."""
    random = np.random.default_rng(2)
    y, x = _grid(512, 512)
    centers: list[Array] = []
    for candidate in random.uniform(8, 504, (110, 2)):
        if all(np.hypot(*(candidate - other)) > 31 for other in centers):
            centers.append(candidate)
    glow = np.zeros_like(x)
    for column, row in centers:
        turned = (x - column + 1j * (y - row)) * np.exp(1j * random.uniform(0, np.pi))
        reach = np.hypot(turned.real / random.uniform(15, 21), turned.imag / random.uniform(12, 15))
        glow = np.maximum(glow, random.uniform(420, 700) * np.clip(6 * (1.08 - reach), 0, 1))
    glow *= 1 + 0.09 * _noise(random, x.shape, 2)
    photons = ndimage.gaussian_filter(glow, 1) + 110 + 8 * _noise(random, x.shape, 60)
    return np.asarray(random.poisson(photons), np.uint16)


def textures() -> Array:
    """Five textures of the same mean brightness: 512×512, 8-bit gray."""
    random = np.random.default_rng(3)
    y, x = _grid(512, 512)
    waver = 0.7 * _noise(random, x.shape, 12)
    patterns = [
        1.4 * np.sin((x + y) / 2 + waver),
        _noise(random, x.shape, 0.8),
        2 * np.sin(x / 1.8) * np.sin(y / 1.8),
        _noise(random, x.shape, (0.7, 6)),
        1.4 * np.sin(x / 1.3 + waver),
    ]
    quarter = (x > 256 + 20 * np.sin(y / 60)) + 2 * (y > 256 + 20 * np.sin(x / 60))
    region = np.where(np.hypot(x - 256, y - 256) < 110, 4, quarter)
    return _as_bytes(0.5 + 0.16 * np.choose(region, patterns))


SAMPLES: dict[str, Callable[[], Array]] = {
    sample.__name__: sample for sample in (still_life, shapes, nuclei, textures)
}


def _grid(height: int, width: int) -> Array:
    return np.indices((height, width), np.float32)


def _noise(
    random: np.random.Generator, shape: tuple[int, ...], sigma: float | tuple[float, float]
) -> Array:
    """Return smooth noise with unit variance."""
    white = np.fft.rfft2(random.standard_normal(shape))
    smooth = np.fft.irfft2(ndimage.fourier_gaussian(white, sigma, shape[1]), shape)
    return np.asarray(smooth / smooth.std(), np.float32)


def _polygon(x: Array, y: Array, sides: int, apothem: float, turn: float) -> Array:
    """Return how far inside a regular polygon about the origin each pixel lies."""
    angles = turn + 2 * np.pi * np.arange(sides) / sides
    return np.asarray(apothem - np.max([x * np.cos(a) + y * np.sin(a) for a in angles], axis=0))


def _tint(color: Color, brightness: Array) -> Array:
    return brightness[..., None] * np.array(color, np.float32)


def _lit(color: Array, across: Array, down: Array) -> Array:
    """Shade a glossy surface whose unit normal has these x and y components."""
    outward = np.sqrt(np.maximum(1 - across**2 - down**2, 0))
    facing = np.clip(LIGHT[0] * across + LIGHT[1] * down + LIGHT[2] * outward, -1, 1)[..., None]
    return np.asarray(color * (0.68 + 0.34 * facing) + 0.22 * np.maximum(facing, 0) ** 40)


def _cast_shadow(canvas: Array, x: Array, y: Array, size: float) -> None:
    spread = (x / size) ** 2 + (y / (0.3 * size)) ** 2
    canvas *= 1 - 0.42 * np.exp(-np.minimum(spread, 20))[..., None]


def _paint(canvas: Array, color: Array, inside: Array) -> None:
    """Lay colour on where `inside`, a distance in pixels, is positive; the rim is anti-aliased."""
    canvas += np.clip(inside + 0.5, 0, 1)[..., None] * (color - canvas)


def _as_bytes(values: Array) -> Array:
    return np.asarray(np.rint(255 * np.clip(values, 0, 1)), np.uint8)
