"""exp and log of lanes, to about six digits. The library's own do not vectorise."""

import math

from core.kernels import inline
from core.lanes import Lanes, floor, from_bits, to_bits, where

LN2 = math.log(2)
ONE_EXPONENT = 2.0**23  # what doubling adds to a float's bits
NEGLIGIBLE = -40.0  # below this exp is 0, which keeps products clear of slow subnormal numbers


@inline
def exp(x: Lanes) -> Lanes:
    """Return eˣ as 2ⁿ · eʳ, with r small enough for a short series."""
    bounded = where(x > NEGLIGIBLE, x, NEGLIGIBLE)
    n = floor(bounded * (1 / LN2) + 0.5)
    r = bounded - n * LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120)))))
    return where(x > NEGLIGIBLE, series * from_bits((n + 127) * ONE_EXPONENT), 0.0)


@inline
def log(x: Lanes) -> Lanes:
    """Return ln x, for x from 1 to 10¹⁷. Its bits give it to 0.03, and a series does the rest."""
    guess = (to_bits(x) * (1 / ONE_EXPONENT) - 126.957) * LN2
    r = x * exp(-guess) - 1
    return guess + r * (1 - r * (1 / 2 - r * (1 / 3)))
