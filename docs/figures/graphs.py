"""Draw the pictures of docs/experiments.md and docs/methods/graphs.md."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import core
from benchmarks.classic import four_clumps, noisy, three_regions, three_shapes
from core.arrays import Array
from core.pictures.regions import in_label_colors
from core.regions.segmentation import Segmentation
from core.samples import still_life, textures

IMAGES = Path(__file__).parents[1] / "images"
Panels = dict[str, Array | Segmentation]


def save_rows(name: str, *rows: Panels, height: float = 1.9) -> None:
    figure = Figure((9, height * len(rows)), layout="constrained")
    for row, panels in zip(figure.subfigures(len(rows), squeeze=False).flat, rows, strict=True):
        for axes, (title, panel) in zip(row.subplots(1, len(panels)), panels.items(), strict=True):
            if isinstance(panel, Segmentation):
                axes.imshow(in_label_colors(panel.labels, panel.runs))
            elif title.startswith("eigenvector"):
                axes.imshow(panel, cmap="RdBu_r", vmin=-1, vmax=1)
            else:
                axes.imshow(panel, cmap="gray")
            axes.set_title(title, fontsize=9)
            axes.set(xticks=[], yticks=[])
    figure.savefig(IMAGES / name, dpi=90)


def both_methods(title: str, image: Array, **parameters: object) -> Panels:
    cut, peeled = core.ncut(image, **parameters), core.affinity(image, **parameters)
    return {
        title: image,
        "eigenvector 2 of ncut": cut.eigenvectors[1],
        "ncut": cut,
        "eigenvector 1 of W": peeled.eigenvectors[0],
        "affinity": peeled,
    }


def save_sweep(name: str) -> None:
    dots, _ = four_clumps()
    options = {"mask": dots, "cues": "distance", "matrix": "affinity"}
    spectra = core.spectrum(dots, sigma_distance=[1, 8, 60], **options).spectra
    figure = Figure((9, 2.3), layout="constrained")
    picture, *plots = figure.subplots(1, 4)
    picture.imshow(dots, cmap="gray_r")
    picture.set(xticks=[], yticks=[])
    for axes, one in zip(plots, spectra, strict=True):
        axes.bar(np.arange(len(one.eigenvalues)) + 1, one.eigenvalues)
        verdict = f"k = {one.suggested_k}" if one.gap_is_clear else "no clear gap"
        axes.set_title(f"σ_d = {one.sigma_distance:g}: {verdict}", fontsize=9)
        axes.set(xticks=[1, 4, 8, 12], xlabel="eigenvalue of W")
    figure.savefig(IMAGES / name, dpi=90)


blocks, shapes = noisy(three_regions()[0], 0.05, 0), three_shapes()[0]
save_rows(
    "experiment-regions.png",
    both_methods("only k given", blocks, k=3),
    both_methods("σ_d 2.5, σ_I 0.05", blocks, k=3, sigma_distance=2.5, sigma_intensity=0.05),
    both_methods("no denoising", blocks, k=3, sigma_distance=2.5, sigma_intensity=0.05, denoise=0),
)
save_rows(
    "experiment-shapes.png",
    both_methods("clean, k = 4", shapes, k=4),
    both_methods("variance 0.1, k = 4", noisy(shapes, 0.1, 0), k=4),
    both_methods("σ_d 2.5, k = 4", shapes, k=4, sigma_distance=2.5),
    both_methods("intensity alone", shapes, cues="intensity"),
)
save_sweep("experiment-clumps.png")
save_rows(
    "graphs-defaults.png",
    both_methods("image", still_life()),
    both_methods("image", textures()),
    height=1.7,
)
