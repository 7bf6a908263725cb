"""regions.geojson: a feature for each label, in pixel coordinates."""

from app.files.outputs.limits import MOST_LISTED_LABELS, MOST_TRACED_RUNS, refuse_beyond
from app.files.outputs.subject import Subject
from core.regions.means import areas_of
from core.regions.numbering import ascending
from core.regions.outlines import polygons_of

FEATURE = b'{"type":"Feature","id":%d,"properties":{"label":%d,"class":%d,"area":%d},"geometry":%b}'
POLYGON = b'{"type":"Polygon","coordinates":%b}'
MULTI_POLYGON = b'{"type":"MultiPolygon","coordinates":[%b]}'


def render(subject: Subject) -> bytes:
    result = subject.segmentation
    refuse_beyond(MOST_LISTED_LABELS, result.runs.highest, "labels", "regions.geojson")
    refuse_beyond(MOST_TRACED_RUNS, len(result.runs.labels), "runs of pixels", "regions.geojson")
    labels = ascending(result.runs)
    classes, areas = result.classes[labels].tolist(), areas_of(result.runs)[labels].tolist()
    features = (
        FEATURE % (label, label, kind, area, (POLYGON if count == 1 else MULTI_POLYGON) % polygons)
        for label, kind, area, (count, polygons) in zip(
            labels.tolist(), classes, areas, polygons_of(result.runs), strict=True
        )
    )
    return b'{"type":"FeatureCollection","features":[\n%b\n]}\n' % b",\n".join(features)
