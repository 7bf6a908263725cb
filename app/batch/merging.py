"""One file for a whole batch, from the files of its images. Each is read when it is reached."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

Parts = Mapping[str, Path]  # each image's name, and its own file


def merged_table(parts: Parts) -> Iterator[bytes]:
    """Join region tables, with the image's name first. Images differ in their `mean_` columns."""
    columns = {"file": None}
    for path in parts.values():
        with path.open(newline="") as file:
            columns |= dict.fromkeys(next(csv.reader(file)))
    yield _lines([columns])
    for name, path in parts.items():
        # A spreadsheet would run a name such as =1+1.png. This is the same path, and stays text.
        cell = name if name[0].isalnum() else f"./{name}"
        with path.open(newline="") as file:
            rows = ({"file": cell, **row} for row in csv.DictReader(file))
            yield _lines([row.get(column, "") for column in columns] for row in rows)


def merged_coco(parts: Parts) -> Iterator[bytes]:
    """Join COCO data sets, numbering images and annotations afresh."""
    rest: dict[str, Any] = {}
    images, categories, count = [], dict[int, Any](), 0
    yield b'{"annotations": ['
    for image_id, (name, path) in enumerate(parts.items(), 1):
        rest = json.loads(path.read_bytes())
        images.append(rest["images"][0] | {"id": image_id, "file_name": name})
        categories |= {category["id"]: category for category in rest["categories"]}
        for annotation in rest.pop("annotations"):
            count += 1
            entry = json.dumps(annotation | {"id": count, "image_id": image_id})
            yield f"{',' * (count > 1)}\n{entry}".encode()
    rest |= {"images": images, "categories": [categories[one] for one in sorted(categories)]}
    yield f"],\n{json.dumps(rest).removeprefix('{')}\n".encode()


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="surrogateescape")


MERGERS: dict[str, Callable[[Parts], Iterator[bytes]]] = {
    "regions.csv": merged_table,
    "coco.json": merged_coco,
}
