import numpy as np
import pytest

from core.arrays import Bytes2, Floats1, Floats2, ReadBytes3
from core.kernels import Kernel
from core.lanes import (
    LANES,
    fill,
    load,
    load_triples,
    load_within,
    pack,
    signed_like,
    sqrt,
    store,
    store_within,
    unpack,
    where,
)

NARROW = 16


@Kernel
def roots_and_flags(values: Bytes2, roots: Floats2, flags: Bytes2) -> None:
    for x in range(0, values.shape[1], LANES):
        lanes = load_within(values, (0, x))
        store_within(roots, (0, x), where((lanes > 3) & ~(lanes >= 30), sqrt(abs(-lanes)), 0.5))
        store_within(flags, (0, x), where(unpack(pack(lanes / 2 < 3)), 255, 0))


@Kernel
def narrow_sum(rows: Floats2, out: Floats1) -> None:
    total = fill(1, NARROW)
    for y in range(len(rows)):
        total += 2 * load(rows, (y, 0), NARROW)
    store(out, (0,), total)


@Kernel
def red_signed_by_green_less_blue(pixels: ReadBytes3, out: Floats2) -> None:
    for x in range(0, pixels.shape[1], LANES):
        red, green, blue = load_triples(pixels, (0, x))
        store_within(out, (0, x), signed_like(red, green - blue))


def test_triples_come_apart_and_take_a_sign():
    pixels = np.random.default_rng(0).integers(0, 256, (1, 2 * LANES + 3, 3), np.uint8)
    out = np.empty(pixels.shape[:2], np.float32)
    red_signed_by_green_less_blue(pixels, out)
    red, green, blue = np.moveaxis(pixels.astype(float), 2, 0)
    assert np.array_equal(out, np.copysign(red, green - blue))


@pytest.mark.parametrize("width", [1, LANES - 1, LANES, LANES + 5])
def test_lanes_compute_as_numpy_does_and_stop_at_the_end_of_the_row(width):
    values = np.arange(2 * width, dtype=np.uint8).reshape(2, width)
    roots, flags = np.full((2, width), -1, np.float32), np.full((2, width), 7, np.uint8)
    roots_and_flags(values, roots, flags)
    first = values[0].astype(float)
    assert roots[0] == pytest.approx(np.where((first > 3) & (first < 30), np.sqrt(first), 0.5))
    assert np.array_equal(flags[0], 255 * (first < 6))
    assert (roots[1] == -1).all()
    assert (flags[1] == 7).all()


def test_a_vector_may_have_another_width():
    rows, out = np.arange(48, dtype=np.float32).reshape(3, 16), np.zeros(20, np.float32)
    narrow_sum(rows, out)
    assert np.array_equal(out, [*(1 + 2 * rows.sum(0)), 0, 0, 0, 0])
