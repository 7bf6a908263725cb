"""regions.csv: a row of measurements for each label."""

import numpy as np
from pydantic_core import to_json

from app.files.outputs.limits import MOST_LISTED_LABELS, refuse_beyond
from app.files.outputs.subject import Subject
from core.arrays import Array
from core.regions.means import means_of
from core.regions.measurements import extents_of, perimeters_of
from core.strips import strips

CELLS_AT_ONCE = 65_536


def render(subject: Subject) -> bytes:
    columns = _columns(subject)
    lines = [",".join(columns).encode()]
    for rows in strips((len(columns["label"]), len(columns)), CELLS_AT_ONCE):
        lines.append(_lines([column[rows] for column in columns.values()]))
    return b"\n".join([*lines, b""])


def _lines(columns: list[Array]) -> bytes:
    """Write all cells as one JSON list, far faster than `csv` can, and break it into lines."""
    cells = np.stack(columns, axis=1, dtype=object).ravel().tolist()
    text = np.frombuffer(bytearray(to_json(cells)[1:-1]), np.uint8)
    commas = np.flatnonzero(text == ord(","))
    text[commas[len(columns) - 1 :: len(columns)]] = ord("\n")
    return text.tobytes()


def _columns(subject: Subject) -> dict[str, Array]:
    result = subject.segmentation
    refuse_beyond(MOST_LISTED_LABELS, result.runs.highest, "labels", "regions.csv")
    extents = extents_of(result.runs)
    perimeters = perimeters_of(result.labels)[extents.label]
    means = means_of(result.runs, np.moveaxis(result.image.source.pixels, 2, 0))[extents.label]
    columns = {
        "label": extents.label,
        "class": result.classes[extents.label],
        "area": extents.area,
        "centroid_x": extents.centroid_x,
        "centroid_y": extents.centroid_y,
        "x": extents.x,
        "y": extents.y,
        "width": extents.width,
        "height": extents.height,
        "perimeter": perimeters,
        "touches_border": extents.touches_border.astype(np.uint8),
        **{f"mean_{channel}": mean for channel, mean in enumerate(means.T)},
    }
    if side := result.parameters.pixel_size:
        columns |= {"area_scaled": extents.area * side**2, "perimeter_scaled": perimeters * side}
    return columns
