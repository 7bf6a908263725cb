"""The table of outputs: which files a result can give, and how each is made."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from app.files.outputs import arrays, coco, geojson, pictures, plots, reports, sheets, table
from app.files.outputs.limits import listing_memory
from app.files.outputs.plots import warm_up
from app.files.outputs.subject import Subject
from core.regions.segmentation import Segmentation
from core.result import Result

__all__ = ["Output", "Subject", "outputs_of", "warm_up", "zipped"]

PNG, JSON = "image/png", "application/json"


@dataclass(frozen=True)
class Output:
    media_type: str
    layers: tuple[str, ...]  # the attributes of the result that it reads
    render: Callable[[Subject], bytes]
    # Bytes that it needs for what it lists, which no header can foretell.
    memory: Callable[[Subject], int] = lambda _: 0


# A layer that is not here is drawn from black at 0 to white at its largest value.
LAYER_PICTURES = {
    "edges": Output(PNG, ("edges",), pictures.edges),
    "labels": Output(PNG, ("labels",), pictures.labels),
    "gx": Output(PNG, ("gx",), partial(pictures.signed, "gx")),
    "gy": Output(PNG, ("gy",), partial(pictures.signed, "gy")),
    "direction": Output(PNG, ("direction", "magnitude"), pictures.direction),
    "confidence": Output(PNG, ("confidence",), partial(pictures.share, "confidence")),
    "filtered": Output(PNG, ("filtered",), pictures.filtered),
    "eigenvectors": Output(PNG, (), sheets.eigenvectors),
    "posteriors": Output(PNG, (), sheets.posteriors),
}

OF_REGIONS = {
    "segments.png": Output(PNG, ("labels",), pictures.segments),
    "overlay.png": Output(PNG, ("labels",), pictures.regions_overlay),
    "mean.png": Output(PNG, ("labels",), pictures.mean),
    "boundaries.png": Output(PNG, ("labels",), pictures.borders),
    "regions.csv": Output("text/csv", ("labels",), table.render, listing_memory),
    "regions.geojson": Output("application/geo+json", ("runs",), geojson.render, listing_memory),
    "coco.json": Output(JSON, ("labels",), coco.render, listing_memory),
}

OF_GRAPHS = {
    "spectrum.json": Output(JSON, (), reports.spectrum),
    "spectrum.png": Output(PNG, (), plots.spectrum),
}


@cache
def outputs_of(result_type: type[Result[Any]]) -> dict[str, Output]:
    """Return every output that suits a kind of result, by file name; those to look at first."""
    layers, has_regions = result_type.layers(), issubclass(result_type, Segmentation)
    outputs = dict(OF_REGIONS) if has_regions else {}
    if "magnitude" in layers:
        drawn = "edges" if "edges" in layers else "magnitude"
        outputs["overlay.png"] = Output(PNG, (drawn,), partial(pictures.edges_overlay, drawn))
    if "eigenvectors" in layers:
        outputs |= OF_GRAPHS
    for name in layers:
        plain = Output(PNG, (name,), partial(pictures.strength, name))
        outputs[f"{name}.png"] = LAYER_PICTURES.get(name, plain)
    outputs["image.png"] = Output(PNG, (), pictures.image)
    outputs["result.json"] = Output(JSON, ("region_count",) if has_regions else (), reports.result)
    for name in layers:
        outputs[f"{name}.npy"] = Output(
            "application/octet-stream", (name,), partial(arrays.npy, name)
        )
        outputs[f"{name}.tiff"] = Output("image/tiff", (name,), partial(arrays.tiff, name))
    return outputs


def zipped(files: dict[str, bytes]) -> bytes:
    """Store files in a ZIP. It holds no dates, so the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # a plain file that anyone may read
            archive.writestr(entry, content)
    return buffer.getvalue()
