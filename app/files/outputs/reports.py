"""result.json and spectrum.json."""

import json
from typing import Any

from app import VERSION
from app.files.outputs.subject import Subject
from core.regions.segmentation import Segmentation


def result(subject: Subject) -> bytes:
    parameters = subject.result.parameters.model_dump(mode="json", exclude_none=True)
    if subject.page is not None:
        parameters["page"] = subject.page
    report: dict[str, Any] = {
        "method": subject.method,
        "version": VERSION,
        "image": subject.image_info,
        "parameters": parameters,
    }
    if isinstance(subject.result, Segmentation):
        report["region_count"] = subject.result.region_count
    return _readable(report | subject.result.figures())


def spectrum(subject: Subject) -> bytes:
    return _readable(subject.spectrum())


def _readable(report: dict[str, Any]) -> bytes:
    return f"{json.dumps(report, indent=2, allow_nan=False)}\n".encode()
