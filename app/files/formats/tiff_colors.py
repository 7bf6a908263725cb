"""What a TIFF's samples mean: each photometric interpretation as gray, RGB or plain channels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from app.files.formats.header import UnsupportedError
from app.files.formats.values import rgb_of_unprinted, stretched, unpremultiplied
from core.arrays import Array

Step = Callable[[Array], Array]

JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
APERIO_YCBCR = COMPRESSION.APERIO_JP2000_YCBC
GDAL_NO_DATA = 42_113


@dataclass
class Meaning:
    """What one directory's (height, width, samples) become, and the steps that get them there."""

    channels: int
    dtype: np.dtype[Any]
    rgb: bool = False
    alpha: bool = False
    inverted: bool = False
    first_color: tuple[int, ...] | None = None
    steps: list[Step] = field(default_factory=list)


def meaning_of(plane: TiffPage) -> Meaning:
    stored, bits = plane.dtype, plane.bitspersample
    if stored is None or stored.kind not in "buif" or not isinstance(bits, int):
        raise UnsupportedError(f"samples of {bits} bits in sample format {plane.sampleformat}")
    meaning = Meaning(plane.samplesperpixel, np.dtype(np.uint8) if bits <= 8 else stored)
    if stored.kind == "b":
        meaning.steps.append(lambda ink: ink.astype(np.uint8))
    else:
        meaning.dtype = stored.newbyteorder("=")
    if stored.kind == "f" and GDAL_NO_DATA in plane.tags:
        meaning.steps.append(lambda values: np.where(values == plane.nodata, np.nan, values))

    # ImageJ saves a display table as a palette, and the indices are the measurements.
    if plane.photometric == PHOTOMETRIC.PALETTE and not plane.is_imagej:
        _add_palette(meaning, plane)
    else:
        if bits < 8:
            meaning.steps.append(partial(stretched, highest=2**bits - 1))
        _add_colors(meaning, plane)
    _add_alpha(meaning, plane)
    return meaning


def _add_palette(meaning: Meaning, plane: TiffPage) -> None:
    table = np.asarray(plane.colormap).T
    high, low = np.divmod(table, 256)
    # Nearly every palette is 8 bits, widened in one of three ways.
    if not high.any() or not low.any() or (high == low).all():
        table = np.maximum(high, low).astype(np.uint8)
    scale = np.iinfo(table.dtype).max / (2**plane.bitspersample - 1)

    def look_up(indices: Array) -> Array:
        return np.dstack([table[indices[..., 0]], (indices[..., 1:] * scale).astype(table.dtype)])

    meaning.steps.append(look_up)
    meaning.channels, meaning.dtype, meaning.rgb = meaning.channels + 2, table.dtype, True
    meaning.first_color = tuple(table[0].tolist())


def _add_colors(meaning: Meaning, plane: TiffPage) -> None:
    kind, unsigned = plane.photometric, meaning.dtype.kind == "u"
    if kind == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in plane.tags:
        meaning.inverted = True
        meaning.steps.append(partial(_on_first, 1, partial(_negative, bits=plane.bitspersample)))
    elif kind in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE):
        return
    elif kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and _decodes_to_rgb(plane)):
        meaning.rgb = meaning.channels >= 3
    elif kind == PHOTOMETRIC.YCBCR and meaning.dtype == np.uint8 and meaning.channels >= 3:
        if plane.subsampling not in (None, (1, 1)):
            raise UnsupportedError("subsampled YCbCr that is not compressed as JPEG")
        meaning.rgb = True
        meaning.steps.append(partial(_on_first, 3, _rgb_of_ycbcr))
    elif kind == PHOTOMETRIC.SEPARATED and meaning.channels >= 4:
        meaning.channels, meaning.rgb = meaning.channels - 1, True
        meaning.steps.append(partial(_on_first, 4, partial(_negative, bits=plane.bitspersample)))
        meaning.steps.append(rgb_of_unprinted)
    elif kind in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB) and unsigned and meaning.channels >= 3:
        meaning.rgb = True
        convert = partial(_rgb_of_lab, signed=kind == PHOTOMETRIC.CIELAB)
        meaning.steps.append(partial(_on_first, 3, convert))
    else:
        raise UnsupportedError(f"the colour model {getattr(kind, 'name', kind)}")


def _add_alpha(meaning: Meaning, plane: TiffPage) -> None:
    extras = list(plane.extrasamples)
    if meaning.rgb and meaning.channels == 4 and not extras:
        extras = [EXTRASAMPLE.UNASSALPHA]  # as OpenCV saves RGBA
    alphas = [at for at, kind in enumerate(extras, meaning.channels - len(extras)) if kind]
    if not alphas or alphas[0] < 1:
        return
    meaning.alpha = True
    order = sorted(range(meaning.channels), key=lambda channel: channel == alphas[0])
    if order != sorted(order):
        meaning.steps.append(lambda pixels: pixels[..., order])
    if EXTRASAMPLE.ASSOCALPHA in extras:
        meaning.steps.append(unpremultiplied)


def _decodes_to_rgb(plane: TiffPage) -> bool:
    return plane.compression in (*JPEGS, APERIO_YCBCR) and plane.planarconfig == 1


def _on_first(count: int, step: Step, pixels: Array) -> Array:
    return np.dstack([step(pixels[..., :count]), pixels[..., count:]])


def _negative(values: Array, bits: int) -> Array:
    if values.dtype.kind == "f":
        return 1 - values
    return np.asarray(2 ** max(bits, 8) - 1 - values if values.dtype.kind == "u" else ~values)


def _rgb_of_ycbcr(pixels: Array) -> Array:
    from PIL import Image

    picture = Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes())
    return np.asarray(picture.convert("RGB"))


def _rgb_of_lab(pixels: Array, signed: bool) -> Array:
    middle = 1 << (8 * pixels.itemsize - 1) if signed else 0
    offset_lab = pixels ^ np.array([0, middle, middle], pixels.dtype)
    profiles = imagecodecs.cms_profile("lab4"), imagecodecs.cms_profile("srgb")
    return imagecodecs.cms_transform(offset_lab, *profiles, colorspace="lab", outcolorspace="rgb")
