"""Open an image file: its header at once, and its pixels when they are first needed."""

import importlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.errors import Problem
from app.files.formats.header import Header
from core.arrays import Array, Mask2
from core.source import Source

# Name → how such a file begins, and its reader in `app.files.formats`.
FORMATS = {
    "JPEG": (rb"\xff\xd8\xff", "jpeg"),
    "PNG": (rb"\x89PNG\r\n\x1a\n", "png"),
}


@dataclass(frozen=True)
class ImageFile:
    """One page of an upload, as it is displayed."""

    source: Source
    format: str
    pages: int
    orientation: int  # the EXIF orientation that was applied
    memory: int  # peak bytes to decode

    def describe(self) -> dict[str, Any]:
        layout = self.source.layout
        return {
            "format": self.format,
            "width": layout.width,
            "height": layout.height,
            "type": layout.dtype.name,
            "channels": layout.channels,
            "alpha": layout.alpha,
            "pages": self.pages,
            "orientation": self.orientation,
        }


def open_image(
    data: bytes,
    *,
    page: int | None = None,
    channel: Sequence[int] | None = None,
    max_pixels: int,
    field: str = "image",
) -> ImageFile:
    """Read a file's header, and refuse what that already shows to be unusable."""
    if not data:
        raise Problem(422, "empty_file", f"`{field}` is an empty file.", field)
    name = next((name for name, (start, _) in FORMATS.items() if re.match(start, data)), None)
    if name is None:
        detail = f"`{field}` is not an image in a format that is accepted: {', '.join(FORMATS)}."
        raise Problem(415, "unsupported_format", detail, field)
    reader = importlib.import_module(f"app.files.formats.{FORMATS[name][1]}")
    with _refusing_damage(name, field):
        header: Header = reader.read(data, page or 0)
    layout = header.layout
    if layout.size > max_pixels:
        detail = (
            f"`{field}` is {layout.width}×{layout.height}, which is {layout.size:,} pixels. "
            f"The limit is {max_pixels:,} (EDGECUT_MAX_PIXELS)."
        )
        raise Problem(413, "too_many_pixels", detail, field)
    if header.orientation > 4:
        layout = replace(layout, height=layout.width, width=layout.height)

    def displayed(load: Callable[[], Array]) -> Array:
        with _refusing_damage(name, field):
            pixels = load()
        if header.orientation > 4:
            pixels = pixels.swapaxes(0, 1)
        down = -1 if header.orientation in (3, 4, 7, 8) else 1
        across = -1 if header.orientation in (2, 3, 6, 7) else 1
        return np.ascontiguousarray(pixels[::down, ::across])

    luma = header.load_luma
    source = Source(layout, lambda: displayed(header.load), luma and (lambda: displayed(luma)))
    memory = 2 * layout.size * layout.channels * layout.dtype.itemsize
    return ImageFile(source, name, header.pages, header.orientation, memory)


def read_mask(file: ImageFile) -> Mask2:
    """Return where a mask file is not zero."""
    return np.asarray(file.source.pixels[..., :3].any(axis=2))


def warm_up() -> None:
    """Import every format's library, so that no request waits for one."""
    for _, module in FORMATS.values():
        importlib.import_module(f"app.files.formats.{module}")


@contextmanager
def _refusing_damage(name: str, field: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        detail = f"`{field}` is a damaged or incomplete {name} file ({error})."
        raise Problem(422, "damaged_image", detail, field) from error
