"""What a user would run instead of each method, given the same image and the estimates we made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import faiss
import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.suites.edges import opencv_canny, opencv_magnitude
from benchmarks.suites.spectral import by_scikit_image
from core.arrays import Array


@dataclass(frozen=True)
class Rival:
    name: str
    run: Callable[[Array, Any], Any]  # the pixels, and our resolved parameters
    most_pixels: float = np.inf  # past this it takes minutes
    fails_on: str = ""  # a kind of image


def _gray(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def _bytes_rgb(pixels: Array) -> Array:
    if pixels.ndim == 3:
        return pixels
    return cv2.cvtColor(cv2.convertScaleAbs(pixels, alpha=1 / 16), cv2.COLOR_GRAY2RGB)


def _points(pixels: Array) -> Array:
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab) if pixels.ndim == 3 else pixels
    return lab.reshape(pixels.shape[0] * pixels.shape[1], -1).astype(np.float32)


def _faiss(pixels: Array, used: Any) -> Array:
    points = _points(pixels)
    model = faiss.Kmeans(points.shape[1], used.k)
    model.train(points)
    return model.assign(points)[1]


def _mixture(pixels: Array, used: Any) -> Array:
    return GaussianMixture(used.k, random_state=0).fit_predict(_points(pixels).astype(float))


_magnitude = Rival("OpenCV", lambda pixels, used: opencv_magnitude(_gray(pixels), used.sigma))
_cut = Rival(
    "scikit-image", lambda pixels, _: by_scikit_image(_bytes_rgb(pixels)), 200_000, "noise"
)
RIVALS = {
    "sobel": _magnitude,
    "gaussian": _magnitude,
    "canny": Rival("OpenCV", lambda pixels, used: opencv_canny(pixels, used.sigma)),
    "threshold": Rival("OpenCV", lambda one, _: cv2.threshold(_gray(one), 0, 1, cv2.THRESH_OTSU)),
    "kmeans": Rival("faiss", _faiss),
    "meanshift": Rival(
        "OpenCV", lambda pixels, _: cv2.pyrMeanShiftFiltering(_bytes_rgb(pixels), 8, 16), 2e6
    ),
    "mixture": Rival("scikit-learn", _mixture, 200_000),
    "ncut": _cut,
    "hierarchy": _cut,
}
