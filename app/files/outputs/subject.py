"""What every output is made from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from core.arrays import Array
from core.regions.segmentation import Segmentation
from core.result import Result

if TYPE_CHECKING:
    from core.spectral.result import GraphResult


@dataclass(frozen=True)
class Subject:
    """A result, with what its outputs say of where it came from."""

    method: str
    result: Result[Any]
    image_info: dict[str, Any]
    file_name: str
    page: int | None = None

    @property
    def segmentation(self) -> Segmentation[Any]:
        return cast(Segmentation[Any], self.result)

    def layer(self, name: str) -> Array:
        values: Array = getattr(self.result, name)
        return values

    def spectrum(self) -> dict[str, Any]:
        return cast("GraphResult[Any]", self.result).spectrum_report()
