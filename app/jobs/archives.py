"""The two files of a stored job: its order and its solution. Each is a ZIP, and holds no pickle."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from app.errors import Problem
from app.jobs.job import FORMAT
from app.pipeline import Order, Task
from core.result import Result

INDEX = "index.json"


def pack_order(order: Order) -> bytes:
    """The same order always gives the same bytes."""
    index = {"method": order.method, "fields": order.fields, "file_name": order.file_name}
    buffer = io.BytesIO()
    with _new_archive(buffer, index) as archive:
        archive.writestr(zipfile.ZipInfo("image"), order.image)
        if order.mask is not None:
            archive.writestr(zipfile.ZipInfo("mask"), order.mask)
    return buffer.getvalue()


def unpack_order(packed: bytes) -> Order:
    archive, index = _open_archive(packed)
    mask = archive.read("mask") if "mask" in archive.namelist() else None
    return Order(index["method"], archive.read("image"), index["fields"], mask, index["file_name"])


def pack_solution(result: Result[Any]) -> bytes:
    parameters = result.parameters.model_dump(mode="json", exclude_none=True)
    buffer = io.BytesIO()
    with _new_archive(buffer, {"parameters": parameters, "figures": result.figures()}) as archive:
        for name, array in result.arrays().items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack_solution(packed: bytes, task: Task) -> Result[Any]:
    archive, index = _open_archive(packed)
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
        if name != INDEX
    }
    parameters = task.method.parameters(**index["parameters"])
    result: Result[Any] = task.method.result.restore(
        task.decode(), parameters, arrays, index["figures"]
    )
    return result


def _new_archive(buffer: io.BytesIO, index: dict[str, Any]) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(buffer, "w")
    archive.writestr(
        zipfile.ZipInfo(INDEX), json.dumps({"format": FORMAT, **index}, sort_keys=True)
    )
    return archive


def _open_archive(packed: bytes) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    archive = zipfile.ZipFile(io.BytesIO(packed))
    index = json.loads(archive.read(INDEX))
    if index["format"] > FORMAT:
        detail = f"The job is stored in format {index['format']}. Upgrade this edgecut to read it."
        raise Problem(409, "newer_format", detail)
    return archive, index
