"""coco.json: a COCO data set of one image, with an annotation for each label."""

import json

from app import VERSION
from app.files.outputs.limits import MOST_LISTED_LABELS, refuse_beyond
from app.files.outputs.subject import Subject
from core.regions.measurements import extents_of
from core.regions.rle import encoded_masks

# Filling in text takes a fraction of the time that building and dumping dictionaries does.
ANNOTATION = (
    '{"id":%d,"image_id":1,"category_id":%d,"bbox":[%d,%d,%d,%d],"area":%d,"iscrowd":0,'
    '"segmentation":{"size":[%d,%d],"counts":%s}}'
)


def render(subject: Subject) -> bytes:
    result = subject.segmentation
    refuse_beyond(MOST_LISTED_LABELS, result.runs.highest, "labels", "coco.json")
    height, width = result.image.shape
    extents = extents_of(result.runs)
    classes = result.classes[extents.label]
    box = extents.x, extents.y, extents.width, extents.height
    columns = [column.tolist() for column in (extents.label, classes, *box, extents.area)]
    annotations = ",\n".join(
        ANNOTATION % (*numbers, height, width, json.dumps(counts))
        for *numbers, counts in zip(*columns, encoded_masks(result.labels), strict=True)
    )
    head = {
        "info": {"description": f"Regions found by edgecut {subject.method}", "version": VERSION},
        "licenses": [],
        "images": [{"id": 1, "file_name": subject.file_name, "width": width, "height": height}],
        "categories": [
            {"id": kind, "name": f"class {kind}", "supercategory": "region"}
            for kind in sorted(set(classes.tolist()))
        ],
    }
    return f'{json.dumps(head)[:-1]}, "annotations": [\n{annotations}\n]}}\n'.encode()
