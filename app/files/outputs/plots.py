"""The plot of a spectrum. Matplotlib is slow to import, so that waits until it is needed."""

import math
import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from app.files.outputs.png import encode_png
from app.files.outputs.subject import Subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL = (520, 380)  # pixels
MARGINS = (84, 52, 20, 44)  # left, bottom, right, top
DPI = 100
LINE, GAP = "#2868d8", "#f89818"
TITLES = {"ncut": "Eigenvalue of (D − W) y = λ D y", "affinity": "Eigenvalue of W"}

# Matplotlib's figures share caches that are not safe between threads.
_drawing = threading.Lock()


def spectrum(subject: Subject) -> bytes:
    report = subject.spectrum()
    return _plot(report["matrix"], report["spectra"])


def warm_up() -> None:
    """Load Matplotlib and its fonts, so that the first plot is as quick as the rest."""
    _plot("ncut", [])


def _plot(matrix: str, spectra: list[dict[str, Any]]) -> bytes:
    """Draw a panel for each spectrum: those of a sweep differ too much in scale to share one."""
    columns = min(len(spectra), max(math.ceil(math.sqrt(len(spectra))), 3)) or 1
    rows = math.ceil(len(spectra) / columns) or 1
    size = np.array(PANEL) * (columns, rows)
    inner = np.array(PANEL) - MARGINS[:2] - MARGINS[2:]
    with _drawing:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        figure = Figure(tuple(size / DPI), DPI)
        for index, one in enumerate(spectra):
            corner = np.array(PANEL) * (index % columns, rows - 1 - index // columns) + MARGINS[:2]
            left, bottom, width, height = np.concatenate([corner / size, inner / size])
            axes = figure.add_axes((left, bottom, width, height), ylabel=TITLES[matrix])
            _draw(axes, one)
        canvas: Any = FigureCanvasAgg(figure)
        canvas.draw()
        return encode_png(np.asarray(canvas.buffer_rgba())[..., :3])


def _draw(axes: "Axes", one: dict[str, Any]) -> None:
    values, k = one["eigenvalues"], one["suggested_k"]
    axes.plot(range(1, len(values) + 1), values, "o-", color=LINE, markersize=5, linewidth=1)
    if 0 < k < len(values):
        axes.axvline(k + 0.5, color=GAP, linestyle="-" if one["gap_is_clear"] else ":")

    notes = [f"suggested k = {k}", "clear gap" if one["gap_is_clear"] else "no clear gap"]
    if one["sigma_distance"] is not None:
        notes.insert(0, f"σ distance {one['sigma_distance']:.3g}")
    if not one["converged"]:
        notes.append("not converged")
    axes.set_title(", ".join(notes), fontsize=10, y=1.04)
    axes.set_xlabel("Eigenvector")
    axes.locator_params(axis="x", integer=True)
    axes.ticklabel_format(axis="y", scilimits=(-3, 5), useOffset=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
