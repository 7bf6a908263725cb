"""What every format's reader returns, and what it may raise."""

from collections.abc import Callable
from dataclasses import dataclass

from core.arrays import Array
from core.source import Layout

MOST_PAGES = 100_000
CUT_SHORT = "it ends too soon"


@dataclass(frozen=True)
class Header:
    """One page of a file, as it is stored: before its orientation is applied."""

    layout: Layout
    load: Callable[[], Array]
    load_luma: Callable[[], Array] | None = None
    pages: int = 1
    has_main_page: bool = False  # page 0 is the picture, and the rest are extras
    orientation: int = 1  # as in EXIF
    copies: float = 1  # the decoder's peak memory, in multiples of the pixels that it returns
    frames_decoded: int = 1  # an animation's frame is drawn over all those before it
    first_color: tuple[int, ...] | None = None  # of the palette, if there is one
    inverts_mask: bool = False  # an array was saved so that its zeros are shown white


class UnsupportedError(Exception):
    """A sound file in a form that is not read. The message names that form."""


class NoSuchPageError(Exception):
    def __init__(self, pages: int) -> None:
        self.pages = pages


def check_page(page: int | None, pages: int) -> int:
    """Return the index of the page to read."""
    if pages > MOST_PAGES:
        raise UnsupportedError(f"more than {MOST_PAGES:,} pages")
    if pages == 0:
        raise ValueError("it holds no image")
    if not 0 <= (page or 0) < pages:
        raise NoSuchPageError(pages)
    return page or 0
