"""Outputs of results, without a server."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from app.files.outputs import Subject, outputs_of
from core.image import prepare
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.source import Source


@dataclass(kw_only=True, eq=False, repr=False)
class Drawn(Segmentation):
    drawn: np.ndarray

    def partition(self):
        return self.drawn


def segmentation_of(labels, pixels=None, **steps):
    """Return a result that has these labels, whatever the pixels."""
    parameters = SegmentationParameters(**steps)
    pixels = np.zeros(labels.shape, np.uint8) if pixels is None else pixels
    image = prepare(Source.of_array(pixels), parameters)
    return Drawn(image=image, parameters=parameters, drawn=labels.astype(np.uint32))


def render(result, name, page=None):
    subject = Subject("method", result, {"width": result.image.shape[1]}, 'a "cat".png', page)
    return outputs_of(type(result))[name].render(subject)


def picture(result, name):
    return np.array(Image.open(io.BytesIO(render(result, name))))
