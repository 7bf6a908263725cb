"""Masks as users save them all mark the same pixels."""

import numpy as np
import pytest
from PIL import Image

from app.files.reading import read_mask
from tests.files.saving import (
    animation,
    by_numpy,
    by_pillow,
    by_tifffile,
    exif_with,
    noise,
    opened,
    refusal,
)

USED = np.zeros((30, 44), bool)
USED[5:18, 9:37] = True
WHITE = USED * np.uint8(255)


def paletted(indices, colors, name="PNG", **options):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.ravel(colors).tolist())
    return by_pillow(picture, name, **options)


MASKS = {
    "0 and 255": by_pillow(WHITE, "PNG"),
    "0 and 1": by_pillow(USED.astype(np.uint8), "PNG"),
    "16-bit labels": by_pillow(USED * np.uint16(256), "PNG"),
    **{f"1-bit {name}": by_pillow(USED, name) for name in ("PNG", "TIFF", "BMP", "PPM")},
    "booleans by tifffile": by_tifffile(USED),
    "booleans by NumPy": by_numpy(USED),
    "ImageJ's inverted": by_tifffile(WHITE, photometric="miniswhite"),
    "white is zero": by_tifffile(~WHITE, photometric="miniswhite", metadata=None),
    "floats with NaN": by_tifffile(np.where(USED, -0.5, np.nan)),
    "blue on black": by_pillow(np.dstack([0 * WHITE, 0 * WHITE, WHITE]), "PNG"),
    "opaque RGBA": by_pillow(np.dstack([WHITE] * 3 + [WHITE | 255]), "PNG"),
    "black on transparent": by_pillow(np.dstack([0 * WHITE] * 3 + [WHITE]), "PNG"),
    "white, cut by alpha": by_pillow(np.dstack([WHITE | 255, WHITE]), "PNG"),
    "colours under alpha": by_pillow(np.dstack([noise((30, 44, 3)), WHITE]), "PNG"),
    "palette": paletted(USED, [(0, 0, 0), (128, 0, 0)]),
    "palette, white first": paletted(~USED, [(255, 255, 255), (0, 0, 0)]),
    "palette, transparent": paletted(USED, [(9, 9, 9), (0, 0, 0)], transparency=0),
    **{
        f"{name} labels without black": paletted(USED, [(68, 1, 84), (253, 231, 37)], name)
        for name in ("PNG", "GIF", "BMP", "TIFF")
    },
    "JPEG": by_pillow(WHITE, "JPEG"),
    "turned": by_pillow(np.rot90(WHITE), "PNG", exif=exif_with(6)),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_marks_the_pixels_that_its_maker_meant(name):
    mask = read_mask(opened(MASKS[name], field="mask"))
    assert mask.dtype == bool
    assert np.array_equal(mask, USED)


@pytest.mark.parametrize("name", ["PNG", "GIF", "JPEG"])
@pytest.mark.parametrize("value", [0, 255])
def test_a_plain_mask_is_all_or_nothing(name, value):
    data = by_pillow(np.full((4, 4, 3), value, np.uint8), name)
    assert (read_mask(opened(data, field="mask")) == bool(value)).all()


def test_a_mask_has_one_page():
    problem = refusal(animation([WHITE, ~WHITE], "TIFF"), field="mask")
    assert problem.members["errors"][0]["field"] == "mask"
