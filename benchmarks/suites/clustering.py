"""k-means, thresholds, mean shift and the mixture, beside their rivals.

edgecut starts from the 8-bit image. Rivals that cluster points get theirs ready in CIELAB.
"""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import cv2
import faiss
import numpy as np
import tifffile
from PIL import Image
from skimage.filters import threshold_multiotsu, threshold_otsu
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import core
from benchmarks.bsds import Score, samples
from benchmarks.classic import three_gray_layouts
from benchmarks.copies import agreements, whole_photo
from benchmarks.data import folder, large_photo, small_photos
from benchmarks.harness import Row, race, timed
from core.arrays import Array

FULL_SIZE = {"max_nodes": 120_000_000}


class Photo(NamedTuple):
    pixels: Array
    points: Array  # (pixels, 3)

    @classmethod
    def of(cls, pixels: Array) -> "Photo":
        features = core.kmeans(pixels, k=1).image.features()
        return cls(pixels, np.ascontiguousarray(features.reshape(len(features), -1).T))

    def error(self, labels: Array) -> float:
        """Return the squared distances of the points from the means of their classes."""
        labels = labels.ravel()
        counts = np.maximum(np.bincount(labels), 1)
        return sum(
            float(((axis - (np.bincount(labels, axis) / counts)[labels]) ** 2).sum())
            for axis in self.points.T
        )


def kmeans_rows(size: str, photos: list[Photo]) -> Iterator[Row]:
    def ours(photo: Photo) -> Array:
        return core.kmeans(photo.pixels, k=8).labels

    def by_scikit_learn(photo: Photo) -> Array:
        return KMeans(8, random_state=0).fit(photo.points).labels_

    def by_faiss(photo: Photo) -> Array:
        model = faiss.Kmeans(photo.points.shape[1], 8)
        model.train(photo.points)
        return model.assign(photo.points)[1]

    def agree(mine: list[Array], theirs: list[Array]) -> str:
        ratios = [p.error(a) / p.error(b) for p, a, b in zip(photos, mine, theirs, strict=True)]
        assert np.median(ratios) <= 1.01, ratios
        return f"error {np.median(ratios):.3f}× its own, at worst {max(ratios):.3f}×"

    yield race(f"k-means, k=8, {size}", "scikit-learn", ours, by_scikit_learn, photos, agree)
    yield race(f"k-means, k=8, {size}", "faiss", ours, by_faiss, photos, agree)


def threshold_rows(size: str, grays: list[Array]) -> Iterator[Row]:
    def ours(gray: Array, k: int) -> Array:
        return core.threshold(gray, k=k).labels

    def by_opencv(gray: Array) -> Array:
        return cv2.threshold(gray, 0, 1, cv2.THRESH_OTSU)[1]

    def by_scikit_image(gray: Array) -> Array:
        return np.digitize(gray, threshold_multiotsu(gray, 4), right=True)

    def agree(mine: list[Array], theirs: list[Array]) -> str:
        same = np.mean([np.mean(a == b + 1) for a, b in zip(mine, theirs, strict=True)])
        assert same > 0.99, same
        return f"{same:.2%} of labels"

    yield race(f"Threshold, k=2, {size}", "OpenCV", partial(ours, k=2), by_opencv, grays, agree)
    four = partial(ours, k=4)
    yield race(f"Threshold, k=4, {size}", "scikit-image", four, by_scikit_image, grays, agree)


def meanshift_row(size: str, images: list[Array]) -> Row:
    def ours(image: Array) -> object:
        result = core.meanshift(image, spatial_bandwidth=8, range_bandwidth=0.08, **FULL_SIZE)
        assert result.labels.all()
        return result

    def agree(results: list, filtered: list[Array]) -> str:
        pairs = zip(results, filtered, strict=True)
        gap = np.mean([np.abs(a.filtered.transpose(1, 2, 0) - b).mean() for a, b in pairs])
        assert gap < 8, gap
        return f"filtered images differ by {gap:.1f} of 255"

    theirs = partial(cv2.pyrMeanShiftFiltering, sp=8, sr=16)
    return race(
        f"Mean shift to regions, {size}", "OpenCV, filter only", ours, theirs, images, agree
    )


def mixture_row(photos: list[Photo]) -> Row:
    def ours(photo: Photo) -> Array:
        result = core.mixture(photo.pixels, k=5)
        assert result.converged
        return result.labels

    def theirs(photo: Photo) -> GaussianMixture:
        return GaussianMixture(5, random_state=0).fit(standardised(photo.points))

    def standardised(points: Array) -> Array:
        return (points - points.mean(axis=0, dtype=float)) / points.std(axis=0, dtype=float)

    def agree(_: list[Array], models: list[GaussianMixture]) -> str:
        gains = []
        for photo, model in zip(photos, models, strict=True):
            mine = core.mixture(photo.pixels, k=5, beta=0).log_likelihood
            mine += np.log(photo.points.std(axis=0, dtype=float)).sum()
            score = model.score(standardised(photo.points))
            gains.append((mine - score) / abs(score))
        assert min(gains) > -0.005, gains
        return f"log-likelihood at beta=0 {np.median(gains):+.1%}, at worst {min(gains):+.1%}"

    return race("Mixture, k=5, prior on, 0.15 MP", "scikit-learn", ours, theirs, photos, agree)


def shortcut_scores() -> Iterator[str]:
    photos = samples("val")
    for shortcuts in ("both", "path", "basin", "none"):
        segment = partial(core.meanshift, shortcuts=shortcuts)
        total = sum((one.score_labels(segment(one.image).labels) for one in photos), Score())
        yield f"Mean shift, shortcuts={shortcuts}: F {total.f:.3f}, covering {total.covering:.3f}"


def mixture_scores() -> Iterator[str]:
    noise = np.random.default_rng(0).normal(0, np.sqrt(0.05), (100, 25, 25))
    for layout, truth in three_gray_layouts().items():
        floats = truth / 2 + noise
        clipped = np.rint(255 * floats.clip(0, 1)).astype(np.uint8)
        for kind, images, beta in (
            ("float", floats, 1),
            ("8-bit", clipped, 1),
            ("float", floats, 0),
        ):
            right = [
                np.mean(core.mixture(one, k=3, beta=beta).labels == truth + 1) for one in images
            ]
            yield f"Three grays, {layout}, {kind}, beta={beta}: {np.median(right):.3f} right"

    image, mask = (tifffile.imread(folder() / f"microscopy/{n}2d.tif") for n in ("img", "mask"))
    found = {"mixture": core.mixture(image, k=2).labels == 2, "Otsu": image > threshold_otsu(image)}
    for name, nuclei in found.items():
        dice = 2 * np.count_nonzero(mask[nuclei]) / (nuclei.sum() + np.count_nonzero(mask))
        yield f"Nuclei, {name}: Dice {dice:.3f}"


def small_copy_scores() -> Iterator[str]:
    for path in sorted((folder() / "photos").iterdir()):
        photo = whole_photo(path)
        for method in (core.kmeans, core.mixture, core.meanshift):
            shares = agreements(method, photo)
            figures = f"{np.median(shares):.2f}, least {min(shares):.2f}"
            yield f"{method.name}, {path.name}, against small copies: {figures}"


def default_costs(photo: Array) -> Iterator[str]:
    for size in ((2000, 1500), (4000, 3000)):
        image = np.array(Image.fromarray(photo).resize(size))
        for method in (core.threshold, core.kmeans, core.meanshift, core.mixture):
            tracemalloc.start()
            assert method(image).labels.all()
            peak = tracemalloc.get_traced_memory()[1] >> 20
            tracemalloc.stop()
            seconds, _ = timed(lambda method=method, image=image: method(image).labels)
            yield f"{method.name}, {size[0]}×{size[1]}: {seconds * 1000:.0f} ms, {peak} MiB"


def rows() -> Iterator[Row | str]:
    small, large = [Photo.of(one) for one in small_photos()], [Photo.of(large_photo())]
    yield from kmeans_rows("0.15 MP", small)
    yield from kmeans_rows("8 MP", large)
    yield from threshold_rows("0.15 MP", small_photos(mode="L"))
    yield from threshold_rows("8 MP", [large_photo("L")])
    yield meanshift_row("0.15 MP", [one.pixels for one in small])
    yield meanshift_row("8 MP", [one.pixels for one in large])
    yield mixture_row(small)
    yield from default_costs(large[0].pixels)
    yield from shortcut_scores()
    yield from mixture_scores()
    yield from small_copy_scores()
