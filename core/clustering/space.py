"""Pixels as points of one size, whatever the image's range, and the way back."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Floats2, Floats3, Longs1, Mask2
from core.cues.color import fill_features
from core.image import Image
from core.lazy import lazy

SIZE = 2.0**24  # so large that k-means takes no two different pixels for the same point

# Linear RGB to XYZ over the white point (D65), as `core.cues.color` applies it.
RGB_TO_XYZ = (
    (0.433953, 0.376219, 0.189828),
    (0.212671, 0.715160, 0.072169),
    (0.017758, 0.109476, 0.872766),
)
XYZ_TO_RGB = np.linalg.inv(RGB_TO_XYZ)


@dataclass(frozen=True)
class Space:
    """A point holds a pixel's features and then, if they have weight, its x and y."""

    image: Image
    spatial_weight: float = 0.0  # the feature distance that the image's longer side counts as

    @lazy
    def unit(self) -> float:
        """The feature distance that 1 stands for."""
        image = self.image
        if image.rgb:
            extent = float(image.conversion.gain)
        elif image.pixels.dtype == np.float32:
            largest = max(float(image.pixels.max()), -float(image.pixels.min()), 1e-30)
            extent = largest / image.full_scale
        else:
            extent = 256.0**image.pixels.itemsize / image.full_scale
        # A power of two, so that scaling rounds nothing.
        return 2.0 ** math.ceil(math.log2(max(extent, self.spatial_weight) / SIZE))

    @property
    def pixel_step(self) -> float:
        """How far apart the points of two like, neighbouring pixels are."""
        return self.spatial_weight / max(self.image.shape) / self.unit

    def points(self, chosen: Longs1 | slice) -> Floats2:
        """Return (dimensions, count) for pixels chosen by their place in row-major order."""
        image = self.image
        flat = image.pixels.reshape(-1, image.channels)
        pixels = flat[chosen] if isinstance(chosen, slice) else flat.take(chosen, axis=0)
        planes = np.empty((image.channels + 2 * bool(self.spatial_weight), len(pixels)), np.float32)
        gain = np.float32(float(image.conversion.gain) / self.unit)
        conversion = image.conversion._replace(gain=gain)
        fill_features(pixels[None], conversion, planes[: image.channels, None], 0, 1)
        if self.spatial_weight:
            places = np.arange(*chosen.indices(len(flat))) if isinstance(chosen, slice) else chosen
            planes[-1], planes[-2] = np.divmod(places, image.shape[1])
            planes[-2:] *= self.pixel_step
        return planes

    def sample(self, size: int, seed: int = 0) -> tuple[Floats2, float]:
        """Return the points of `size` valid pixels, spread evenly, and how many each stands for."""
        valid = self.image.valid
        places = None if valid is None else np.flatnonzero(valid)
        count = math.prod(self.image.shape) if places is None else len(places)
        if count <= size:
            chosen = np.arange(count)
        else:
            # Jittered, so that the sample cannot fall in step with a pattern.
            strata = np.arange(size) + np.random.default_rng(seed).random(size)
            chosen = np.minimum((strata * (count / size)).astype(np.int64), count - 1)
        return self.points(chosen if places is None else places[chosen]), max(count / size, 1.0)

    def brightness(self, planes: Array) -> Array:
        """Return what orders classes: lightness for RGB, else the mean of the channels."""
        values: Array = planes[0] if self.image.rgb else planes[: self.image.channels].mean(axis=0)
        return values

    def values(self, planes: Array) -> Array:
        """Turn points, (dimensions, count), back into pixel values."""
        return pixel_values(planes[: self.image.channels] * self.unit, self.image)


def cells_as_image(image: Image, features: Floats3, valid: Mask2) -> Image:
    """Return an image whose pixels are these features, those of a reduced `image`."""
    pixels = np.stack(list(features * valid), axis=2)
    known = None if valid.all() else valid
    return Image(image.source, pixels, known, full_scale=1.0, rgb=False)


def pixel_values(features: Array, image: Image) -> Array:
    """Turn features, (channels, …), back into values in the image's own units."""
    gain, black, span = map(float, image.conversion)
    if not image.rgb:
        return features * image.full_scale + black
    lightness, a, b = features / gain
    middle = (lightness + 0.16) / 1.16
    curved = np.stack([middle + a / 5, middle, middle - b / 2])
    xyz = np.where(curved > 6 / 29, curved * curved * curved, (curved - 16 / 116) / 7.787)
    light = np.einsum("ij,j...->i...", XYZ_TO_RGB.astype(xyz.dtype), xyz).clip(0, 1)
    coded: Array = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return coded * span + black
