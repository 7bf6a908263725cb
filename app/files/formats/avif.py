"""AVIF, at 8, 10 or 12 bits. Each frame of a sequence is a page."""

import io
import re

import imagecodecs
import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from app.files.formats.header import Header, UnsupportedError, check_page
from app.files.formats.pillow import pixels_of
from app.files.formats.values import stretched
from app.files.orientation import exif_orientation
from core.arrays import Array
from core.machine import available_cpus
from core.source import Layout

# The flags of an AV1 configuration box. Pillow would reduce every depth to 8 bits, unannounced.
CONFIGURATION = re.compile(rb"av1C\x81.(.)", re.DOTALL)
HIGH_DEPTH, TWELVE_BITS, MONOCHROME = 0x40, 0x20, 0x10


def read(data: bytes, page: int | None) -> Header:
    picture = AvifImageFile(io.BytesIO(data))
    index = check_page(page, picture.n_frames)
    # An alpha plane has a monochrome configuration of its own.
    configurations = (found[1][0] for found in CONFIGURATION.finditer(data))
    flags = min(configurations, key=lambda flags: flags & MONOCHROME)
    bits = 12 if flags & TWELVE_BITS else 10 if flags & HIGH_DEPTH else 8
    rgb, alpha = not flags & MONOCHROME, picture.mode.endswith("A")
    dtype = np.dtype(np.uint8 if bits == 8 else np.uint16)
    layout = Layout(picture.height, picture.width, (3 if rgb else 1) + alpha, dtype, rgb, alpha)
    if picture.n_frames > 1 and bits > 8:
        raise UnsupportedError(f"a sequence of {bits}-bit frames")

    def load() -> Array:
        if picture.n_frames > 1:
            # Asked for one frame of several, imagecodecs aborts the process.
            return pixels_of(AvifImageFile(io.BytesIO(data)), layout, index)
        pixels = imagecodecs.avif_decode(data, numthreads=available_cpus())
        return stretched(pixels, 2**bits - 1)

    return Header(
        layout,
        load,
        pages=picture.n_frames,
        # Pillow restates the container's rotation and mirroring as EXIF.
        orientation=exif_orientation(picture.info.get("exif", b"")),
        copies=8 if picture.n_frames > 1 else 4,
        frames_decoded=index + 1,
    )
