"""Eigenvalues beside SciPy and scikit-learn, and whole cuts beside scikit-image."""

import io
import math
import statistics
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sparse
from PIL import Image
from scipy.sparse.linalg import LinearOperator, eigsh, splu

import core
from benchmarks.classic import median_accuracy, three_regions, three_shapes
from benchmarks.data import large_photo, small_photos
from benchmarks.harness import Row, race, timed
from benchmarks.scenes import accuracy, mosaic
from core.arrays import Array
from core.spectral.graph import Graph
from core.spectral.problem import pose

COUNT = 9
SIGMA_DISTANCE, SIGMA_INTENSITY, FLOOR = 4.0, 0.08, 1e-4
SHIFT = 1e-7
ALLOWED_ERROR = 0.01


def ours(photo: Array, radius: float = 3, **more: Any) -> Any:
    sigmas = {"sigma_distance": SIGMA_DISTANCE, "sigma_intensity": SIGMA_INTENSITY}
    return core.spectrum(
        photo, count=COUNT, radius=radius, floor=FLOOR, denoise=0, **sigmas, **more
    )


def features_of(photo: Array) -> Array:
    from skimage.color import rgb2lab

    return photo[None] / 255 if photo.ndim == 2 else np.moveaxis(rgb2lab(photo), 2, 0) / 100


def sparse_weights(features: Array, radius: int) -> Any:
    """Build the graph with NumPy, as a user of SciPy would."""
    _, height, width = features.shape
    flat, columns = features.reshape(len(features), -1), np.tile(np.arange(width), height)
    diagonals = {}
    for dy, dx in np.ndindex(radius + 1, 2 * radius + 1):
        dx -= radius
        if (step := dy * width + dx) > 0 and (square := dy**2 + dx**2) <= radius**2:
            change = np.square(flat[:, step:] - flat[:, :-step]).sum(axis=0)
            likeness = FLOOR + (1 - FLOOR) * np.exp(-change / (2 * SIGMA_INTENSITY**2))
            inside = columns[step:] - columns[:-step] == dx
            diagonals[step] = inside * likeness * math.exp(-square / (2 * SIGMA_DISTANCE**2))
    upper = sparse.diags_array(list(diagonals.values()), offsets=list(diagonals)).tocsr()
    return upper + upper.T


def as_sparse(graph: Graph) -> Any:
    lengths = (graph.end - graph.begin).astype(np.int64)
    starts = np.append(0, np.cumsum(lengths))
    edges = np.repeat(graph.begin - starts[:-1], lengths) + np.arange(starts[-1])
    return sparse.csr_array((graph.weights[edges].astype(float), graph.neighbours[edges], starts))


def dissection(pixels: Array, gap: int) -> Array:
    """Order a grid as two halves and then the strip between them, which keeps LU factors small."""
    if max(pixels.shape) <= 3 * gap + 2:
        return pixels.ravel()
    pixels = pixels.T if len(pixels) > pixels.shape[1] else pixels
    middle = (pixels.shape[1] - gap) // 2
    left, strip, right = np.hsplit(pixels, [middle, middle + gap])
    return np.concatenate([dissection(left, gap), dissection(right, gap), strip.ravel()])


def shift_invert(weights: Any, shape: tuple[int, ...], radius: int, count: int = COUNT) -> Array:
    """Return the exact eigenvalues, by the fastest use of `eigsh` that we found."""
    order = dissection(np.arange(shape[0] * shape[1]).reshape(shape[:2]), radius)
    weights = weights[order][:, order]
    scale, identity = sparse.diags_array(weights.sum(axis=1) ** -0.5), sparse.eye_array(len(order))
    laplacian = identity - scale @ weights @ scale
    factors = splu(
        (laplacian + SHIFT * identity).tocsc(),
        permc_spec="NATURAL",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    inverse = LinearOperator(laplacian.shape, factors.solve, dtype=float)
    values = eigsh(laplacian, count, sigma=-SHIFT, OPinv=inverse, tol=1e-6, rng=0)[0]
    return np.sort(values)


def by_scikit_learn(photo: Array, solver: str) -> Array:
    """Return the Rayleigh quotients of `spectral_embedding`'s vectors."""
    from sklearn.manifold import spectral_embedding

    weights = sparse_weights(features_of(photo), 3)
    with warnings.catch_warnings(action="ignore"):
        vectors = spectral_embedding(
            weights, n_components=COUNT, eigen_solver=solver, random_state=0, drop_first=False
        )
    return np.sort(1 - (vectors * (weights @ vectors)).sum(0) / (weights.sum(axis=1) @ vectors**2))


def by_scikit_image(photo: Array) -> Array:
    from skimage import graph, segmentation

    superpixels = segmentation.slic(photo, compactness=30, n_segments=400, start_label=1)
    adjacency = graph.rag_mean_color(photo, superpixels, mode="similarity")
    return np.asarray(graph.cut_normalized(superpixels, adjacency, rng=0))


def worst_error(results: list[Any], exact: list[Array]) -> float:
    """Return the largest relative error, not counting the trivial eigenvalue."""
    found = np.array([result.spectra[0].eigenvalues for result in results])
    return float(np.abs(found[:, 1:] / np.array(exact)[:, 1:] - 1).max())


def agree(results: list[Any], exact: list[Array]) -> str:
    error = worst_error(results, exact)
    if error > ALLOWED_ERROR or not all(result.converged for result in results):
        raise AssertionError(f"Eigenvalues differ by {error:.2%}.")
    return f"worst eigenvalue error {error:.3%}"


def at_most(results: list[Any], rough: list[Array]) -> str:
    ratios = np.array(rough)[:, 1:] / [result.spectra[0].eigenvalues[1:] for result in results]
    return f"its eigenvalues are {ratios.min():.2f} to {ratios.max():.2f} times ours"


def exact_for(radius: int) -> Callable[[Array], Array]:
    return lambda photo: shift_invert(
        sparse_weights(features_of(photo), radius), photo.shape, radius
    )


def exact_defaults(photo: Array) -> Array:
    result = core.spectrum(photo, count=1)
    problem = pose(result.image, result.parameters)
    weights = as_sparse(problem.graph(result.parameters.sweep[0]))
    return shift_invert(weights, photo.shape, int(problem.radius))


def median_time(work: Callable[[Any], Any], inputs: list[Any]) -> float:
    work(inputs[0])
    return statistics.median(timed(lambda one=one: work(one))[0] for one in inputs)


def resized(photo: Array, pixels: float) -> Array:
    zoom = math.sqrt(pixels / (photo.shape[0] * photo.shape[1]))
    size = [round(side * zoom) for side in photo.shape[1::-1]]
    return np.array(Image.fromarray(photo).resize(size, Image.Resampling.LANCZOS))


def mixed_photos() -> list[Array]:
    """Return ten photographs, in colour and gray by turns."""
    return [
        pair[i % 2]
        for i, pair in enumerate(zip(small_photos(), small_photos(mode="L"), strict=True))
    ]


def accuracy_rows(photos: list[Array]) -> Iterator[Row]:
    rival = "SciPy shift-invert `eigsh`, nested dissection"
    for radius in (1, 3, 5):
        task = f"9 eigenpairs, radius {radius}"
        yield race(
            task, rival, lambda photo, r=radius: ours(photo, r), exact_for(radius), photos, agree
        )
    defaults = "9 eigenpairs, default graph"
    yield race(
        defaults,
        rival,
        lambda photo: core.spectrum(photo, count=COUNT),
        exact_defaults,
        photos,
        agree,
    )


def embedding_rows(photos: list[Array]) -> Iterator[Row]:
    for solver, check in (("amg", at_most), ("arpack", agree)):
        rival = f"scikit-learn `spectral_embedding`, {solver}"
        theirs = lambda photo, solver=solver: by_scikit_learn(photo, solver)  # noqa: E731
        yield race("9 eigenpairs, radius 3", rival, ours, theirs, photos, check)


def method_rows() -> Iterator[Row | str]:
    photos, large = small_photos(), large_photo()
    yield race(
        "Default ncut", "scikit-image SLIC + `cut_normalized`", core.ncut, by_scikit_image, photos
    )
    yield race("Default affinity", "default ncut", core.affinity, core.ncut, photos)

    sizes = [resized(large, pixels) for pixels in (154_401, 1_544_010)]
    few, many = (
        median_time(lambda one: ours(one, max_nodes=2_000_000), [size] * 3) for size in sizes
    )
    yield f"Ten times the nodes: {many * 1000:,.0f} ms, or {many / few:.1f} times as long."

    sizes, jpeg = [resized(large, pixels) for pixels in (249_000, 12e6)], io.BytesIO()
    Image.fromarray(sizes[1]).save(jpeg, "JPEG", quality=90)
    decode = median_time(lambda file: Image.open(file).load(), [jpeg] * 3)
    few, many = (median_time(lambda one: core.ncut(one).labels, [size] * 3) for size in sizes)
    yield (
        f"Default ncut at 12 MP: {many * 1000:,.0f} ms, which is its {few * 1000:,.0f} ms at "
        f"0.25 MP plus {(many - few) / decode:.1f} times Pillow's decode ({decode * 1000:,.0f} ms)."
    )


def quality_rows() -> Iterator[str]:
    mosaics = [mosaic(seed) for seed in range(100, 132)]
    for cues in (None, ("distance", "texture")):
        cuts = [(core.ncut(image, k=truth.max(), cues=cues), truth) for image, truth in mosaics]
        scores = [accuracy(result.labels, truth) for result, truth in cuts]
        named = " and ".join(cues or ["default cues"])
        yield f"Mosaics, {named}: mean accuracy {np.mean(scores):.3f}, worst {min(scores):.3f}."
    textbook = {"sigma_distance": 2.5, "sigma_intensity": 0.05}
    for name, scene, variance, given in (
        ("Three regions", three_regions, 0.05, {}),
        ("Three regions, σ_d 2.5, σ_I 0.05", three_regions, 0.05, textbook),
        ("Three shapes", three_shapes, 0, {}),
        ("Three shapes", three_shapes, 0.1, {}),
    ):
        cut, peeled = (
            median_accuracy(one, *scene(), variance, **given) for one in (core.ncut, core.affinity)
        )
        yield f"{name}, variance {variance}: ncut {cut:.3f}, affinity {peeled:.3f}."


def rows() -> Iterator[Row | str]:
    photos = mixed_photos()
    yield from quality_rows()
    yield from method_rows()
    yield from embedding_rows(photos)
    yield from accuracy_rows(photos)
