"""Outputs that are one PNG of the image's size."""

import numpy as np

from app.files.outputs.limits import MOST_PNG_LABELS, refuse_beyond
from app.files.outputs.png import encode_png
from app.files.outputs.subject import Subject
from core.image import Image
from core.pictures import maps, regions
from core.pictures.display import displayed, in_color
from core.regions.borders import boundaries


def image(subject: Subject) -> bytes:
    shown = _image_of(subject)
    picture = displayed(shown)
    if shown.valid is not None:
        picture = np.dstack([picture, shown.valid * np.uint8(255)])
    return encode_png(picture)


def edges(subject: Subject) -> bytes:
    return encode_png(subject.layer("edges"))


def labels(subject: Subject) -> bytes:
    highest = int(subject.layer("labels").max())
    refuse_beyond(MOST_PNG_LABELS, highest, "labels", "labels.png")
    return encode_png(subject.layer("labels"), bits=8 if highest <= 255 else 16)


def strength(name: str, subject: Subject) -> bytes:
    values = subject.layer(name)
    # The matrix of a graph without nodes is empty, which a PNG cannot be.
    return encode_png(maps.strength(values) if values.size else np.zeros((1, 1)))


def share(name: str, subject: Subject) -> bytes:
    return encode_png(maps.share(subject.layer(name)))


def signed(name: str, subject: Subject) -> bytes:
    return encode_png(maps.signed(subject.layer(name)))


def direction(subject: Subject) -> bytes:
    return encode_png(maps.hue_and_strength(subject.layer("direction"), subject.layer("magnitude")))


def filtered(subject: Subject) -> bytes:
    return encode_png(displayed(subject.result.image, np.moveaxis(subject.layer("filtered"), 0, 2)))


def edges_overlay(name: str, subject: Subject) -> bytes:
    values = subject.layer(name)
    drawn = values if values.dtype == np.uint8 else maps.strength(values)
    return encode_png(maps.drawn_over(_image_of(subject), drawn))


def segments(subject: Subject) -> bytes:
    result = subject.segmentation
    return encode_png(regions.in_label_colors(result.labels, result.runs))


def regions_overlay(subject: Subject) -> bytes:
    result = subject.segmentation
    return encode_png(regions.tinted(_image_of(subject), result.labels, result.runs))


def mean(subject: Subject) -> bytes:
    result = subject.segmentation
    return encode_png(regions.in_mean_colors(_image_of(subject), result.labels, result.runs))


def borders(subject: Subject) -> bytes:
    result = subject.segmentation
    return encode_png(boundaries(result.labels, result.image.valid) * np.uint8(255))


def _image_of(subject: Subject) -> Image:
    return in_color(subject.result.image, subject.result.parameters)
