"""What a method says when it cannot do as asked."""

from dataclasses import dataclass


class InputError(ValueError):
    """An image or parameter that cannot be used. The message names the cause and the remedy."""

    def __init__(self, detail: str, *fields: str) -> None:
        super().__init__(detail)
        self.fields = fields


@dataclass(frozen=True)
class Notice:
    """A warning that goes with a result. `code` is lower-case ASCII, for programs to match."""

    code: str
    detail: str
