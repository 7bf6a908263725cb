"""Print the BSDS500 table for every method beside its rivals: `python -m benchmarks.quality`.

A row with several settings shows the best single one for the whole set, for each measure.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import cv2
import numpy as np
import typer
from skimage import filters, segmentation
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import core
from benchmarks.bsds import Sample, Score, samples
from benchmarks.data import NoDataError
from benchmarks.suites.spectral import by_scikit_image
from core.arrays import Array

HEADER = "| Method | Settings | Boundary F | Covering |\n|---|---|--:|--:|"
LEVELS = np.arange(0.3, 0.81, 0.05)
SLOPES = (0.006, 0.008, 0.011, 0.015, 0.02, 0.03, 0.045, 0.06, 0.08)
CLASSES = (2, 3, 4)


@dataclass(frozen=True)
class Entry:
    name: str
    settings: str
    solve: Callable[[Array], Sequence[Array]]  # one map for each setting
    edges: bool = False

    def row(self, photos: list[Sample]) -> str:
        score = Sample.score_edges if self.edges else Sample.score_labels
        scores = [[score(photo, one) for one in self.solve(photo.image)] for photo in photos]
        totals = [sum(setting, Score()) for setting in zip(*scores, strict=True)]
        covering = "" if self.edges else f"{max(one.covering for one in totals):.3f}"
        f = max(one.f for one in totals)
        return f"| {self.name} | {self.settings} | {f:.3f} | {covering} |"


def default(method: str) -> Entry:
    return Entry(f"**{method}**", "none given", lambda photo: [getattr(core, method)(photo).labels])


def by_classes(name: str, labels: Callable[[Array, int], Array]) -> Entry:
    return Entry(name, "best k of 2 to 4", lambda photo: [labels(photo, k) for k in CLASSES])


def our_classes(method: str) -> Entry:
    return by_classes(f"**{method}**", lambda photo, k: getattr(core, method)(photo, k=k).labels)


def by_slopes(name: str, magnitude: Callable[[Array], Array]) -> Entry:
    def edges(photo: Array) -> list[Array]:
        return list(np.less.outer(SLOPES, magnitude(photo)))

    return Entry(name, "best threshold", edges, edges=True)


def every_level(photo: Array) -> list[Array]:
    result = core.hierarchy(photo)
    return [result.recut(level).labels for level in LEVELS]


def felzenszwalb(photo: Array) -> list[Array]:
    return [segmentation.felzenszwalb(photo, scale, 0.8, 200) for scale in (200, 400, 800)]


def gray(photo: Array) -> Array:
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)


def lab(photo: Array) -> Array:
    return cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def multi_otsu(photo: Array, k: int) -> Array:
    return np.digitize(gray(photo), filters.threshold_multiotsu(gray(photo), k), right=True)


def by_scikit_learn(model: type[KMeans | GaussianMixture], photo: Array, k: int) -> Array:
    """Fit on every seventh pixel, which is far quicker, and label them all."""
    points = lab(photo).reshape(-1, 3).astype(float)
    return model(k, random_state=0).fit(points[::7]).predict(points).reshape(photo.shape[:2])


def opencv_canny(planes: Callable[[Array], Array], photo: Array) -> list[Array]:
    """Feed Canny finely quantised gradients, as an 8-bit blur would cost it accuracy."""
    blurred = cv2.GaussianBlur(planes(photo).astype(np.float32), (0, 0), 3)
    gx, gy = (cv2.Sobel(blurred, -1, *order, scale=16) for order in ((1, 0), (0, 1)))
    gradients = np.rint(gx).astype(np.int16), np.rint(gy).astype(np.int16)
    highs = (300, 400, 500, 650, 800)
    return [cv2.Canny(*gradients, high / 2, high, L2gradient=True) for high in highs]


def strong_chroma(photo: Array) -> Array:
    return lab(photo) * (2.55, 5.1, 5.1)


ENTRIES = [
    default("hierarchy"),
    Entry("**hierarchy**", "best level", every_level),
    default("ncut"),
    Entry("scikit-image SLIC + `cut_normalized`", "its gallery's", lambda p: [by_scikit_image(p)]),
    default("meanshift"),
    Entry("scikit-image `felzenszwalb`", "best of three scales", felzenszwalb),
    default("affinity"),
    default("mixture"),
    our_classes("mixture"),
    by_classes("scikit-learn `GaussianMixture`", partial(by_scikit_learn, GaussianMixture)),
    default("kmeans"),
    our_classes("kmeans"),
    by_classes("scikit-learn `KMeans`", partial(by_scikit_learn, KMeans)),
    our_classes("threshold"),
    by_classes("scikit-image `threshold_multiotsu`", multi_otsu),
    Entry("**canny**", "none given", lambda photo: [core.canny(photo).edges], edges=True),
    Entry("OpenCV `Canny`, Lab", "σ 3, best threshold", partial(opencv_canny, strong_chroma), True),
    Entry("OpenCV `Canny`, gray", "σ 3, best threshold", partial(opencv_canny, gray), True),
    by_slopes("**gaussian**", lambda photo: core.gaussian(photo).magnitude),
    by_slopes("**sobel**", lambda photo: core.sobel(photo).magnitude),
    by_slopes("scikit-image `sobel`", lambda photo: filters.sobel(gray(photo)) / np.sqrt(2)),
]


def main(
    only: Annotated[list[str] | None, typer.Argument(help="Words of the rows to run.")] = None,
    split: Annotated[str, typer.Option(help="val, or train for tuning.")] = "val",
    count: Annotated[int, typer.Option(min=1, help="The most photographs to use.")] = 200,
) -> None:
    """Print the BSDS500 table for every method beside its rivals."""
    try:
        photos = samples(split, count)
    except NoDataError as reason:
        raise SystemExit(f"No table: {reason}.") from None
    print(f"{len(photos)} photographs of BSDS500 `{split}`\n\n{HEADER}")
    for entry in ENTRIES:
        if not only or any(word.lower() in entry.name.lower() for word in only):
            print(entry.row(photos), flush=True)


if __name__ == "__main__":
    typer.run(main)
