"""The table of outputs: which files a result can give, and how each is made."""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import imagecodecs
import numpy as np

from core.regions.segmentation import Segmentation
from core.result import Result


@dataclass(frozen=True)
class Subject:
    """A result, with what its outputs say of where it came from."""

    method: str
    result: Result[Any]
    image_info: dict[str, Any]
    file_name: str
    page: int | None = None


@dataclass(frozen=True)
class Output:
    media_type: str
    layers: tuple[str, ...]  # the attributes of the result that it reads
    render: Callable[[Subject], bytes]


@cache
def outputs_of(result_type: type[Result[Any]]) -> dict[str, Output]:
    """Return every output that suits a kind of result, by file name."""
    outputs = {"result.json": Output("application/json", (), _summary)}
    for name in result_type.layers():
        outputs[f"{name}.png"] = Output("image/png", (name,), partial(_picture, name))
        outputs[f"{name}.npy"] = Output("application/octet-stream", (name,), partial(_npy, name))
    if issubclass(result_type, Segmentation):
        outputs["segments.png"] = Output("image/png", ("labels",), _segments)
    return outputs


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _picture(name: str, subject: Subject) -> bytes:
    values = getattr(subject.result, name)
    if name == "labels":
        values = values.astype(np.uint8 if values.max() < 256 else np.uint16)
    elif name != "edges":
        values = np.abs(np.nan_to_num(values)).reshape(-1, values.shape[-1])
        values = (values * (255 / (values.max() or 1))).astype(np.uint8)
    return bytes(imagecodecs.png_encode(values, level=1))


def _segments(subject: Subject) -> bytes:
    colors = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
    return bytes(imagecodecs.png_encode(colors[getattr(subject.result, "labels") % 256], level=1))


def _npy(name: str, subject: Subject) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, getattr(subject.result, name))
    return buffer.getvalue()


def _summary(subject: Subject) -> bytes:
    result = subject.result
    parameters = result.parameters.model_dump(mode="json", exclude_none=True)
    head = {"method": subject.method, "image": subject.image_info, "parameters": parameters}
    return json.dumps(head | result.figures()).encode()
