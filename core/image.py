"""The one image model: chosen channels in one of three types, and a mask of valid pixels."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array, Floats3, Mask2, Pixels
from core.channels import has_equal_channels, pick, to_gray
from core.contrast import spread
from core.cues.color import Conversion, fill_features
from core.errors import InputError, Notice
from core.lazy import lazy
from core.masks import blank, blanked
from core.parameters import Parameters
from core.precision import extent_of, in_working_type, working_pixels
from core.source import Layout, Source
from core.threads import bands, over_bands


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
    layout, gray = source.layout, parameters.color == "gray"
    chosen = list(parameters.channel or range(parameters.channel_count(layout)))
    rgb = layout.rgb and chosen == [0, 1, 2]
    if rgb and gray and source.load_luma:
        pixels, rgb = np.atleast_3d(source.load_luma()), False
    elif chosen == [*range(layout.channels)]:
        pixels = source.pixels
    else:
        pixels = pick(source.pixels, chosen)

    transparent = layout.alpha and layout.channels - 1 not in chosen
    alpha = pick(source.pixels, [layout.channels - 1])[..., 0] if transparent else None
    full_scale = parameters.full_scale or layout.type_scale
    valid = _wanted(layout, mask, alpha)
    if gray and pixels.shape[2] > 1 and _always_fits(pixels, parameters):
        # Gray first, which leaves one channel to blank and needs no copy.
        pixels, rgb = to_gray(in_working_type(pixels), rgb), False
        if valid is not None:
            blank(pixels, valid)
    else:
        pixels, valid = _with_data(pixels, valid, parameters, full_scale)

    if (gray and pixels.shape[2] > 1) or (rgb and has_equal_channels(pixels)):
        pixels, rgb = to_gray(pixels, rgb), False

    warnings = _warnings(pixels, valid, alpha, layout)
    if parameters.contrast != "none":
        pixels, full_scale = spread(pixels, valid, rgb, parameters.contrast), 1.0
    return Image(source, pixels, valid, full_scale, rgb, warnings)


def _wanted(layout: Layout, mask: ArrayLike | None, alpha: Array | None) -> Mask2 | None:
    """Return the pixels that are neither masked out nor transparent, or None for all."""
    valid = None if alpha is None else alpha > 0
    if mask is not None:
        used = _used(layout, mask)
        valid = used if valid is None else used & valid
    return None if valid is None or valid.all() else valid


def _used(layout: Layout, mask: ArrayLike) -> Mask2:
    given, shape = np.asarray(mask), (layout.height, layout.width)
    if given.shape != shape:
        sizes = ["×".join(map(str, one[::-1])) or "one value" for one in (given.shape, shape)]
        raise InputError(f"The mask is {sizes[0]}, but the image is {sizes[1]}.", "mask")
    if given.dtype.kind not in "buif":
        raise InputError(f"A mask must hold real numbers, not {given.dtype}.", "mask")
    if given.dtype == np.bool_:
        given = given.view(np.uint8)  # or the comparison would widen it to 64 bits
    return np.ascontiguousarray(abs(given) > 0 if given.dtype.kind == "f" else given != 0)


def _always_fits(pixels: Array, parameters: Parameters) -> bool:
    """Say whether the type alone shows that every value is finite and safe to compute with."""
    return pixels.dtype.kind != "f" and pixels.dtype.itemsize <= 2 and not parameters.full_scale


def _with_data(
    pixels: Array, valid: Mask2 | None, parameters: Parameters, full_scale: float
) -> tuple[Pixels, Mask2 | None]:
    """Leave out NaN and infinity too, put 0 where there is no data, and settle the type."""
    extent = None if _always_fits(pixels, parameters) else extent_of(pixels, valid)
    if extent and not np.isfinite(extent).all():
        finite = reduce(np.logical_and, map(np.isfinite, np.moveaxis(pixels, 2, 0)))
        valid = np.ascontiguousarray(finite if valid is None else finite & valid)
        extent = extent_of(pixels, valid)
    if valid is not None:
        pixels = blanked(pixels, valid)
    if extent is None:
        return in_working_type(pixels), valid
    return working_pixels(pixels, extent, full_scale, parameters.contrast != "none"), valid


def _warnings(
    pixels: Pixels, valid: Mask2 | None, alpha: Array | None, layout: Layout
) -> tuple[Notice, ...]:
    if valid is not None and not valid.any():
        return (Notice("no_data", "Every pixel is masked out, transparent or NaN."),)
    if alpha is not None and alpha.min() < alpha.max() and _is_flat(pixels, valid):
        advice = f"Only the transparency varies. Send channel={layout.channels - 1} to use it."
        return (Notice("only_alpha_varies", advice),)
    return ()


def _is_flat(pixels: Pixels, valid: Mask2 | None) -> bool:
    known = np.broadcast_to(True, pixels.shape[:2]) if valid is None else valid
    first = pixels[np.unravel_index(known.argmax(), known.shape)]
    # Band by band, since the first settles it for nearly every image.
    return all(
        (pixels[top:bottom][known[top:bottom]] == first).all()
        for top, bottom in bands(*known.shape)
    )
