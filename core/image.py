"""The one image model: chosen channels in one of three types, and a mask of valid pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array, Floats3, Mask2, Pixels
from core.contrast import spread
from core.cues.color import LUMA, Conversion, fill_features
from core.errors import InputError, Notice
from core.lazy import lazy
from core.parameters import Parameters
from core.source import Source
from core.threads import over_bands


@dataclass(frozen=True)
class Image:
    """What a method works on.

    Pixels without data hold 0, so what was hidden there cannot reach a result.
    """

    source: Source
    pixels: Pixels  # (height, width, channels), contiguous and finite
    valid: Mask2 | None  # None when every pixel has data
    full_scale: float  # in the units of `pixels`
    rgb: bool
    warnings: tuple[Notice, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def channels(self) -> int:
        return int(self.pixels.shape[2])

    @lazy
    def validity(self) -> Mask2:
        """`valid`, as an array even when every pixel has data."""
        return np.ones(self.shape, np.bool_) if self.valid is None else self.valid

    @lazy
    def conversion(self) -> Conversion:
        """How `pixels` become features, in fractions of the full scale."""
        if not self.rgb:
            return Conversion.of(gain=1 / self.full_scale)
        black, white = self._black_and_white()
        return Conversion.of((white - black) / self.full_scale, black, white - black)

    def features(self) -> Floats3:
        """Return (channels, height, width): CIELAB / 100 for RGB, else fractions of full scale."""
        planes = np.empty((self.channels, *self.shape), np.float32)
        over_bands(fill_features, self.shape, self.pixels, self.conversion, planes)
        return planes

    def _black_and_white(self) -> tuple[float, float]:
        if self.pixels.dtype == np.float32:
            darkest, brightest = float(self.pixels.min()), float(self.pixels.max())
            return min(darkest, 0.0), max(brightest, self.full_scale)
        limit = float(np.iinfo(self.pixels.dtype.str).max)
        # A full scale that holds the data is its white, as for 12 bits in a 16-bit file.
        holds_data = self.full_scale < limit and self.pixels.max() <= self.full_scale
        return 0.0, self.full_scale if holds_data else limit


def prepare(source: Source, parameters: Parameters, mask: ArrayLike | None = None) -> Image:
    """Pick channels, find the pixels without data, and apply `color` and `contrast`."""
    layout = source.layout
    chosen = list(parameters.channel or range(parameters.channel_count(layout)))
    rgb = layout.rgb and chosen == [0, 1, 2]
    if rgb and parameters.color == "gray" and source.load_luma:
        pixels, rgb = np.atleast_3d(source.load_luma()), False
    else:
        pixels = (
            source.pixels if chosen == [*range(layout.channels)] else source.pixels[..., chosen]
        )
    pixels = _working_type(pixels)

    transparent = layout.alpha and layout.channels - 1 not in chosen
    valid = _valid_pixels(pixels, mask, source.pixels[..., -1] if transparent else None)
    if valid is not None:
        pixels = np.where(valid[..., None], pixels, 0)

    if rgb and _has_equal_channels(pixels):
        pixels, rgb = np.ascontiguousarray(pixels[..., :1]), False
    if parameters.color == "gray" and pixels.shape[2] > 1:
        pixels, rgb = _gray(pixels, rgb), False

    warnings = []
    if valid is not None and not valid.any():
        warnings.append(Notice("no_data", "Every pixel is masked out, transparent or NaN."))
    elif transparent and np.ptp(source.pixels[..., -1]) and _is_flat(pixels, valid):
        advice = f"Only the transparency varies. Send channel={layout.channels - 1} to use it."
        warnings.append(Notice("only_alpha_varies", advice))

    full_scale = parameters.full_scale or layout.type_scale
    if parameters.contrast != "none":
        pixels, full_scale = spread(pixels, valid, rgb, parameters.contrast), 1.0
        if valid is not None:
            pixels[~valid] = 0
    return Image(source, pixels, valid, full_scale, rgb, tuple(warnings))


def _working_type(pixels: Array) -> Pixels:
    if pixels.dtype == np.bool_:
        return np.ascontiguousarray(pixels * np.uint8(255))
    kept = pixels.dtype.kind == "u" and pixels.dtype.itemsize <= 2
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("=") if kept else np.float32)


def _valid_pixels(pixels: Pixels, mask: ArrayLike | None, alpha: Array | None) -> Mask2 | None:
    conditions = []
    if mask is not None:
        wanted = np.asarray(mask)
        if wanted.shape != pixels.shape[:2]:
            sizes = ["×".join(map(str, shape[::-1])) for shape in (wanted.shape, pixels.shape[:2])]
            raise InputError(f"The mask is {sizes[0]}, but the image is {sizes[1]}.", "mask")
        conditions.append(np.nan_to_num(wanted) != 0)
    if alpha is not None:
        conditions.append(alpha > 0)
    if pixels.dtype == np.float32 and not (finite := np.isfinite(pixels)).all():
        conditions.append(finite.all(axis=2))
    if not conditions:
        return None
    valid = np.ascontiguousarray(np.logical_and.reduce(conditions))
    return None if valid.all() else valid


def _has_equal_channels(pixels: Pixels) -> bool:
    # One row settles it for nearly every colour image.
    return all(
        np.array_equal(rows[..., 0], rows[..., other])
        for rows in (pixels[len(pixels) // 2], pixels)
        for other in (1, 2)
    )


def _gray(pixels: Pixels, rgb: bool) -> Pixels:
    weights = np.array(LUMA if rgb else [1 / pixels.shape[2]] * pixels.shape[2], np.float32)
    gray = (pixels @ weights)[..., None]
    return gray if pixels.dtype == np.float32 else np.rint(gray).astype(pixels.dtype)


def _is_flat(pixels: Pixels, valid: Mask2 | None) -> bool:
    values = pixels.reshape(-1, pixels.shape[2]) if valid is None else pixels[valid]
    return bool((values == values[0]).all())
