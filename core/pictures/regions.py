"""Pictures of a label map."""

import numpy as np

from core.arrays import Bytes3, Labels2
from core.image import Image
from core.pictures.display import canvas, displayed
from core.pictures.label_colors import label_colors
from core.pictures.painting import blank, inks_of, paint
from core.regions.borders import boundaries
from core.regions.means import areas_of, means_of
from core.regions.runs import Runs

TINT = 96  # of 255
CROWDED = 0.2  # the share of the pixels past which borders fade, or they would hide the image


def in_label_colors(labels: Labels2, runs: Runs) -> Bytes3:
    return paint(blank(labels.shape), labels, inks_of(label_colors(runs), 255))


def tinted(image: Image, labels: Labels2, runs: Runs) -> Bytes3:
    """Tint the image with the label colours, and draw the borders. Label 0 gets no tint."""
    inks = inks_of(label_colors(runs), TINT)
    inks[0] = 0
    picture = paint(canvas(image), labels, inks)
    borders = boundaries(labels, image.valid)
    opacity = round(255 * (CROWDED / max(np.count_nonzero(borders) / borders.size, CROWDED)) ** 2)
    return paint(picture, borders.view(np.uint8), inks_of((255, 255, 255), np.array([0, opacity])))


def in_mean_colors(image: Image, labels: Labels2, runs: Runs) -> Bytes3:
    """Fill each label, background included, with the mean of the image as it is displayed."""
    means = means_of(runs, np.moveaxis(displayed(image), 2, 0))
    if image.valid is not None:
        # Pixels without data are black, and have label 0 too.
        areas = areas_of(runs)
        means[0] *= areas[0] / max(np.count_nonzero(image.valid) - areas[1:].sum(), 1)
    colors = np.broadcast_to(np.rint(means), (len(means), 3))
    picture = paint(blank(labels.shape), labels, inks_of(colors, 255))
    return picture if image.valid is None else picture * image.valid[..., None]
