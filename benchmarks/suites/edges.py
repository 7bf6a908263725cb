"""Canny, Sobel and Gaussian gradients beside OpenCV, which uses all cores."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

import core
from benchmarks.data import large_photo, small_photos
from benchmarks.harness import Row, race
from core.arrays import Array

SECONDS = 0.3
SOBEL_SCALE = 8 * 255  # OpenCV's thresholds over ours
LOW, HIGH = 0.012, 0.03
ORDERS = (1, 0), (0, 1)
FINER = 16  # steps to a gray level, in the 16-bit gradients that `Canny` takes


def in_eight_bits(image: Array, color: str) -> Array:
    if image.dtype == np.uint16:
        return cv2.convertScaleAbs(image, alpha=1 / 257)
    if image.ndim == 3:
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY if color == "gray" else cv2.COLOR_RGB2Lab)
    return image


def opencv_canny(image: Array, sigma: float, color: str = "color") -> Array:
    image = in_eight_bits(image, color)
    blurred = cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image
    return cv2.Canny(blurred, LOW * SOBEL_SCALE, HIGH * SOBEL_SCALE, L2gradient=True)


def unrounded_canny(image: Array, sigma: float, color: str) -> Array:
    """OpenCV's edges when it blurs in floats. This is slower, and is not timed."""
    if image.ndim == 3 and color == "color":
        floats = cv2.cvtColor(np.float32(image / 255), cv2.COLOR_RGB2Lab) * np.float32([2.55, 1, 1])
    else:
        floats = np.float32(in_eight_bits(image, color))
    blurred = cv2.GaussianBlur(floats, (0, 0), sigma) if sigma else floats
    slopes = (np.int16(np.rint(FINER * cv2.Sobel(blurred, -1, *order))) for order in ORDERS)
    thresholds = (FINER * SOBEL_SCALE * one for one in (LOW, HIGH))
    return cv2.Canny(*slopes, *thresholds, L2gradient=True)


def our_canny(image: Array, sigma: float, color: str = "color") -> Array:
    # OpenCV's 8-bit Lab stretches L by 2.55, and leaves a and b as they are.
    settings = {"sigma": sigma, "low": LOW, "high": HIGH, "chroma_weight": 1 / 2.55}
    return core.canny(image, color=color, **settings).edges


def opencv_magnitude(image: Array, sigma: float) -> Array:
    blurred = cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image
    gx, gy = (cv2.Sobel(blurred, cv2.CV_32F, *order) for order in ORDERS)
    return cv2.magnitude(gx, gy)


def f_within_a_pixel(ours: list[Array], theirs: list[Array]) -> float:
    def share_near(found: list[Array], others: list[Array]) -> float:
        near = [cv2.dilate(one, np.ones((3, 3), np.uint8)) for one in others]
        hits = sum(map(np.count_nonzero, map(np.bitwise_and, found, near)))
        return float(hits / sum(map(np.count_nonzero, found)))

    precision, recall = share_near(ours, theirs), share_near(theirs, ours)
    return 2 * precision * recall / (precision + recall)


def edges_agree(unrounded: list[Array], ours: list[Array], theirs: list[Array]) -> str:
    score = f_within_a_pixel(ours, unrounded)
    assert score >= 0.95, score
    return f"F {f_within_a_pixel(ours, theirs):.3f}; unrounded {score:.3f}"


def magnitudes_agree(ours: list[Array], theirs: list[Array]) -> str:
    inner = np.s_[8:-8, 8:-8]  # the two mirror the border differently
    pairs = zip(ours, theirs, strict=True)
    least = min(np.corrcoef(a[inner].ravel(), b[inner].ravel())[0, 1] for a, b in pairs)
    assert least >= 0.98, least  # OpenCV rounds its blur to whole gray levels
    return f"correlation {least:.3f}"


def identical(ours: list[Array], theirs: list[Array]) -> str:
    assert all(map(np.array_equal, ours, theirs))
    return "identical"


def canny_rows(size: str, colour: list[Array], gray: list[Array]) -> Iterator[Row]:
    deep = [one.astype(np.uint16) * 257 for one in gray]
    for kind, images, color, sigmas, before in (
        ("gray", gray, "gray", (0, 1, 2, 3), ""),
        ("16-bit", deep, "gray", (1, 2, 3), "`convertScaleAbs` + "),
        ("RGB as gray", colour, "gray", (1, 2, 3), "`cvtColor` + "),
        ("colour", colour, "color", (1, 2, 3), "`cvtColor` to Lab + "),
    ):
        for sigma in sigmas:
            yield race(
                f"Canny, {kind}, σ {sigma}, {size}",
                f"{before}{'blur + ' * bool(sigma)}`Canny`",
                partial(our_canny, sigma=sigma, color=color),
                partial(opencv_canny, sigma=sigma, color=color),
                images,
                partial(edges_agree, [unrounded_canny(one, sigma, color) for one in images]),
                SECONDS,
            )


def gradient_rows(size: str, gray: list[Array]) -> Iterator[Row]:
    for task, ours, sigma in (
        ("Sobel magnitude", lambda one: core.sobel(one).magnitude, 0),
        ("Gaussian magnitude, σ 2", lambda one: core.gaussian(one, sigma=2).magnitude, 2),
    ):
        rival = f"{'blur + ' * bool(sigma)}`Sobel` twice + `magnitude`"
        theirs = partial(opencv_magnitude, sigma=sigma)
        yield race(f"{task}, {size}", rival, ours, theirs, gray, magnitudes_agree, SECONDS)


def estimate_row(task: str, images: list[Array]) -> Row:
    """Here a ratio of 0.8 means that estimating takes a quarter longer."""
    cases = [(one, core.canny(one).parameters.model_dump(exclude_none=True)) for one in images]
    return race(
        task,
        "edgecut, given its estimates",
        lambda case: core.canny(case[0]).edges,
        lambda case: core.canny(case[0], **case[1]).edges,
        cases,
        identical,
        SECONDS,
    )


def peak_bytes_a_pixel(image: Array, **parameters: float) -> float:
    tracemalloc.start()
    edges = core.canny(image, **parameters).edges
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / edges.size


def rows() -> Iterator[Row | str]:
    for size, colour in (("0.15 MP", small_photos()), ("8 MP", [large_photo()])):
        gray = [cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in colour]
        yield from canny_rows(size, colour, gray)
        yield from gradient_rows(size, gray)
        yield estimate_row(f"Canny, gray, no parameters, {size}", gray)
        yield estimate_row(f"Canny, colour, no parameters, {size}", colour)
    given = peak_bytes_a_pixel(gray[0], sigma=2, low=LOW, high=HIGH)
    yield (
        f"Gray Canny's peak memory at 8 MP, result included: {given:.1f} bytes a pixel, "
        f"or {peak_bytes_a_pixel(gray[0]):.1f} with estimated thresholds."
    )
