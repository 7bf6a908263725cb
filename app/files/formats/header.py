"""What every format's reader returns, and what it may raise."""

from collections.abc import Callable
from dataclasses import dataclass

from core.arrays import Array
from core.source import Layout


@dataclass(frozen=True)
class Header:
    """One page of a file, as it is stored: before its orientation is applied."""

    layout: Layout
    load: Callable[[], Array]
    load_luma: Callable[[], Array] | None = None
    pages: int = 1
    orientation: int = 1  # as in EXIF
    copies: float = 1  # the decoder's peak memory, in multiples of the pixels that it returns
