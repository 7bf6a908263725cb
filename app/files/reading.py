"""Open an image file: its header at once, and its pixels when they are first needed."""

import importlib
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from app.errors import Problem
from app.files.formats.header import Header, NoSuchPageError, UnsupportedError
from app.files.orientation import is_sideways, upright
from core.arrays import Array, Mask2
from core.source import Source


class Format(NamedTuple):
    start: bytes  # a pattern for the first bytes of such a file
    reader: str  # a module in `app.files.formats`
    suffixes: str  # by which a folder is searched; a file is always read by its content


FORMATS = {
    "JPEG": Format(rb"\xff\xd8\xff", "jpeg", ".jpg .jpeg .jpe .jfif .mpo"),
    "PNG": Format(rb"\x89PNG\r\n\x1a\n", "png", ".png .apng"),
    "TIFF": Format(rb"II[*+]\0|MM\0[*+]", "tiff", ".tif .tiff .btf .tf8"),
    "WebP": Format(rb"RIFF....WEBP", "webp", ".webp"),
    "AVIF": Format(rb"....ftyp(....){0,12}avi[fs]", "avif", ".avif"),
    "HEIC": Format(rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", "heif", ".heic .heif .hif"),
    "GIF": Format(rb"GIF8[79]a", "gif", ".gif"),
    "BMP": Format(rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "bmp", ".bmp"),
    "PNM": Format(rb"P[1-6fF]\s+[#\d]|P7\n", "pnm", ".pbm .pgm .ppm .pnm .pam .pfm"),
    "NPY": Format(rb"\x93NUMPY", "npy", ".npy"),
}

DEFAULT_MAX_PIXELS = 120_000_000
START_BYTES = 256  # enough to tell the format
USUAL_CHANNELS = 4  # more than these, alpha aside, are seldom meant to be used all together
FRAMES_AT_LIMIT = 8  # how many frames of the largest size may be drawn to reach a later one


@dataclass(frozen=True)
class ImageFile:
    """One page of an upload, as it is displayed."""

    source: Source
    format: str
    header: Header

    @property
    def pages(self) -> int:
        return self.header.pages

    @property
    def orientation(self) -> int:
        """The EXIF orientation that was applied."""
        return self.header.orientation

    @property
    def memory(self) -> int:
        """Peak bytes to decode."""
        layout = self.source.layout
        copies = self.header.copies + (self.orientation != 1)
        return math.ceil(copies * layout.size * layout.channels * layout.dtype.itemsize)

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
    if not (name := format_of(data)):
        detail = f"`{field}` is not an image in a format that is accepted: {', '.join(FORMATS)}."
        raise Problem(415, "unsupported_format", detail, field)
    read = _reader(FORMATS[name])
    with _refusing_faults(name, field):
        header = read(data, page)
        if min(header.layout.height, header.layout.width, header.layout.channels) < 1:
            raise ValueError("it has no pixels")
    _refuse_excess(header, max_pixels, field)
    _refuse_ambiguity(header, page, channel, field)
    stored = header.layout

    def displayed(load: Callable[[], Array], channels: int) -> Array:
        with _refusing_faults(name, field):
            pixels = np.atleast_3d(load())
            if (*pixels.shape, pixels.dtype) != (
                stored.height,
                stored.width,
                channels,
                stored.dtype,
            ):
                raise ValueError("its pixels do not match its header")
        return upright(pixels, header.orientation)

    turned = replace(stored, height=stored.width, width=stored.height)
    load_luma = header.load_luma
    source = Source(
        turned if is_sideways(header.orientation) else stored,
        lambda: displayed(header.load, stored.channels),
        (lambda: displayed(load_luma, 1)[..., 0]) if load_luma else None,
    )
    return ImageFile(source, name, header)


def format_of(data: bytes) -> str | None:
    start = data[:START_BYTES]
    return next((name for name in FORMATS if re.match(FORMATS[name].start, start, re.DOTALL)), None)


def read_mask(file: ImageFile) -> Mask2:
    """Return where a mask says to use the image: where it is neither black nor transparent."""
    pixels, header, alpha = file.source.pixels, file.header, file.source.layout.alpha
    colors = pixels[..., : pixels.shape[2] - alpha]
    if header.inverts_mask and colors.dtype.kind == "u":
        colors = ~colors
    if file.format == "JPEG":
        # Compression leaves faint ripples in the black.
        colors = colors > colors.max() // 2
    used = _differs(np.nan_to_num(colors), [0] * colors.shape[2])
    if alpha and not (visible := pixels[..., -1] > 0).all():
        used &= visible
        return used if used.any() else visible  # a black shape on a transparent ground
    if (
        header.first_color
        and used.all()
        and (labelled := _differs(colors, header.first_color)).any()
    ):
        return labelled  # a label map, whose palette gives label 0 a colour
    return used


def warm_up() -> None:
    """Load every format's library, so that no request waits for one."""
    import imagecodecs

    for known in FORMATS.values():
        _reader(known)
    # imagecodecs loads each codec when it is first named.
    for codec in ("jpeg8", "png", "webp", "avif", "deflate", "lzw"):
        getattr(imagecodecs, f"{codec}_decode")


def _reader(known: Format) -> Callable[[bytes, int | None], Header]:
    return importlib.import_module(f"app.files.formats.{known.reader}").read  # type: ignore[no-any-return]


def _differs(colors: Array, color: Sequence[int]) -> Mask2:
    planes = [colors[..., channel] != value for channel, value in enumerate(color)]
    return np.asarray(np.logical_or.reduce(planes))


def _refuse_excess(header: Header, max_pixels: int, field: str) -> None:
    layout = header.layout
    size = f"{layout.width}×{layout.height}"
    if is_sideways(header.orientation):
        size = f"{layout.height}×{layout.width}"
    for what, unit, count, allowance in (
        (size, "pixels", 1, 1),
        (f"{size} with {layout.channels} channels", "values", layout.channels, USUAL_CHANNELS),
        (f"{size}, drawn over earlier frames", "pixels", header.frames_decoded, FRAMES_AT_LIMIT),
    ):
        if count * layout.size > allowance * max_pixels:
            setting = f"{allowance} × " * (allowance > 1) + "EDGECUT_MAX_PIXELS"
            detail = (
                f"`{field}` is {what}, which is {count * layout.size:,} {unit}. The limit is "
                f"{allowance * max_pixels:,} ({setting}). Send a smaller image, or raise the limit."
            )
            raise Problem(413, "too_many_pixels", detail, field)


def _refuse_ambiguity(
    header: Header, page: int | None, channel: Sequence[int] | None, field: str
) -> None:
    pages, channels = header.pages, header.layout.channels
    if pages > 1 and page is None and not header.has_main_page:
        if field != "image":
            detail = f"`{field}` has {pages} pages. Send a file with one."
            raise Problem(422, "ambiguous_page", detail, field, pages=pages)
        detail = f"The image has {pages} pages. Pick one with `page`, from 0 to {pages - 1}."
        raise Problem(422, "ambiguous_page", detail, "page", pages=pages)
    if channels - header.layout.alpha > USUAL_CHANNELS and not channel and field == "image":
        detail = (
            f"The image has {channels} channels. Pick one or more with `channel`, "
            f"from 0 to {channels - 1}."
        )
        raise Problem(422, "ambiguous_channel", detail, "channel", channels=channels)


@contextmanager
def _refusing_faults(name: str, field: str) -> Iterator[None]:
    try:
        yield
    except NoSuchPageError as error:
        detail = f"There is no such `page`: the {field} has {error.pages}, counted from 0."
        raise Problem(422, "invalid_parameter", detail, "page", pages=error.pages) from None
    except UnsupportedError as error:
        detail = f"`{field}` is {name} in a form that cannot be read: it has {error}."
        raise Problem(422, "unsupported_image", detail, field) from None
    except Exception as error:  # given damaged data, decoders raise nearly every kind
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        detail = f"`{field}` is a damaged or incomplete {name} file: {cause}. Send a sound copy."
        raise Problem(422, "damaged_image", detail, field) from error
