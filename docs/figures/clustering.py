"""Draw the pictures of docs/methods/clustering.md."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import core
from core.arrays import Array
from core.pictures.regions import in_label_colors
from core.regions.segmentation import Segmentation
from core.samples import still_life

IMAGES = Path(__file__).parents[1] / "images"


def save_row(name: str, panels: dict[str, Array | Segmentation]) -> None:
    figure = Figure((9, 1.8), layout="constrained")
    for axes, (title, panel) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        if isinstance(panel, Segmentation):
            panel = in_label_colors(panel.labels, panel.runs)
        axes.imshow(panel, cmap="gray")
        axes.set_title(title, fontsize=9)
        axes.set_axis_off()
    figure.savefig(IMAGES / name, dpi=100)


photo = still_life()
methods = {name: getattr(core, name)(photo) for name in ("kmeans", "meanshift", "mixture")}
save_row("clustering-methods.png", {"image": photo, **methods})

y, x = np.mgrid[:60, :90]
levels = 0.5 * (np.hypot(y - 30, x - 24) < 17) + ((abs(y - 30) < 15) & (abs(x - 66) < 15))
noisy = levels + np.random.default_rng(0).normal(0, np.sqrt(0.05), levels.shape)
priors = {f"mixture, k=3, beta={beta}": core.mixture(noisy, k=3, beta=beta) for beta in (0, 1, 2)}
save_row("clustering-prior.png", {"image": noisy, **priors})
