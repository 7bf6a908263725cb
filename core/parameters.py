"""How a parameter is declared, and those that many methods share.

Validation, the form, OpenAPI, command-line flags and the playground all read these declarations.
"""

from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from core.errors import InputError
from core.source import Layout

Item = TypeVar("Item")

# A list parameter, which also takes one bare value.
Several = Annotated[tuple[Item, ...], BeforeValidator(lambda given: np.atleast_1d(given).tolist())]

PIXELS = "pixels"
INTENSITY = "fraction of full scale"
MOST_CHANNELS = 64


def parameter(default: Any, description: str, *, unit: str | None = None, **bounds: Any) -> Any:
    """Declare a parameter. Where the default is None, the description says what then happens."""
    extra: dict[str, Any] = {"x-unit": unit} if unit else {}
    return Field(default, description=description, json_schema_extra=extra, **bounds)


class Parameters(BaseModel):
    """What every method takes: which values of the image to use, and their scale."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    channel: Several[Annotated[int, Field(ge=0, le=65_535)]] | None = parameter(
        None,
        "The channels to use, counted from 0. Left out, all but alpha.",
        min_length=1,
        max_length=MOST_CHANNELS,
    )
    color: Literal["color", "gray"] = parameter(
        "color", "Use colour (RGB as CIELAB), or brightness alone (Rec. 601 luma)."
    )
    contrast: Literal["none", "stretch", "equalize"] = parameter(
        "none", "First spread the values over the full scale: linearly, or to a flat histogram."
    )
    full_scale: float | None = parameter(
        None,
        "The value that intensity parameters are fractions of; 1 means the file's own units. "
        "Left out, 255 for 8 bits, 65,535 for 16 bits, and otherwise 1.",
        unit="file units",
        ge=1e-30,
        le=1e30,
    )

    def check(self, layout: Layout) -> None:
        """Refuse what conflicts, or cannot suit such an image. Subclasses add their own rules."""
        channels = self.channel or ()
        if max(channels, default=0) >= layout.channels:
            raise InputError(
                f"There is no channel {max(channels)}: the image has {layout.channels}, "
                "counted from 0.",
                "channel",
            )
        if len(set(channels)) < len(channels):
            raise InputError("Name each channel once.", "channel")
        if self.channel_count(layout) > MOST_CHANNELS:
            raise InputError(
                f"The image has {layout.channels} channels, along its last axis. "
                f"Pick at most {MOST_CHANNELS} with `channel`.",
                "channel",
            )
        if self.contrast != "none" and self.full_scale is not None:
            raise InputError(
                "`contrast` sets its own scale, so leave out `full_scale`.",
                "contrast",
                "full_scale",
            )

    def memory(self, layout: Layout) -> int:
        """Estimate the peak bytes for solving and deriving a layer of one plane."""
        return layout.size * (16 + 8 * self.channel_count(layout))

    def planes(self, layer: str) -> int:
        """Return the most full-size planes that a layer can have."""
        return 1

    def channel_count(self, layout: Layout) -> int:
        return len(self.channel) if self.channel else layout.channels - layout.alpha

    def refuse_together(self, first: str, second: str) -> None:
        if getattr(self, first) is not None and getattr(self, second) is not None:
            raise InputError(f"Give `{first}` or `{second}`, not both.", first, second)

    def refuse_unreachable(self, field: str, value: float, layout: Layout) -> None:
        """Refuse an intensity above the range of the file's type: it was meant in other units."""
        if self.contrast != "none":
            reach, scale = 1.0, layout.type_scale
        elif layout.type_scale > 1:
            scale = self.full_scale or layout.type_scale
            reach = layout.type_scale / scale
        else:
            return
        if value > reach:
            raise InputError(
                f"`{field}` is a fraction of the full scale, {scale:g}, so {value:g} is out of "
                f"this image's reach. For {value:g} of the file's units, send "
                f"{field}={value / scale:.6g}, or add full_scale=1.",
                field,
            )

    def resolved(self, **estimates: Any) -> Self:
        """Return a copy that holds the estimates. Sent back, it must give the same result."""
        return self.model_copy(update=estimates)


def gray_by_default() -> Any:
    """Declare `color` again, for a method that uses brightness unless told otherwise."""
    return parameter("gray", str(Parameters.model_fields["color"].description))


class Seeded(Parameters):
    seed: int = parameter(0, "Seeds the random choices.", ge=0, le=2**32 - 1)


class Reducible(Parameters):
    max_nodes: int = parameter(
        250_000,
        "A larger image is solved at this size, and the result is brought back to full size.",
        unit=PIXELS,
        ge=16,
        le=120_000_000,
    )
