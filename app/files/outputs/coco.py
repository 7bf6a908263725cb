"""coco.json: a COCO data set of one image, with an annotation for each label."""

import json

import numpy as np

from app import VERSION
from app.files.outputs.subject import Subject
from core.regions.measurements import extents_of
from core.regions.rle import encoded_masks


def render(subject: Subject) -> bytes:
    result = subject.segmentation
    height, width = result.image.shape
    extents = extents_of(result.runs)
    classes = result.classes[extents.label].tolist()
    boxes = np.stack([extents.x, extents.y, extents.width, extents.height], axis=1).tolist()
    rows = (
        extents.label.tolist(),
        classes,
        boxes,
        extents.area.tolist(),
        encoded_masks(result.labels),
    )
    annotations = [
        {
            "id": label,
            "image_id": 1,
            "category_id": kind,
            "bbox": box,
            "area": area,
            "iscrowd": 0,
            "segmentation": {"size": (height, width), "counts": counts},
        }
        for label, kind, box, area, counts in zip(*rows, strict=True)
    ]
    data_set = {
        "info": {"description": f"Regions found by edgecut {subject.method}", "version": VERSION},
        "licenses": [],
        "images": [{"id": 1, "file_name": subject.file_name, "width": width, "height": height}],
        "categories": [
            {"id": kind, "name": f"class {kind}", "supercategory": "region"}
            for kind in sorted(set(classes))
        ],
        "annotations": annotations,
    }
    return json.dumps(data_set, separators=(",", ":")).encode()
