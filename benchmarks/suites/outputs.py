"""Encoding, the region table, every output's cost, and the steps that segmentations share."""

import io
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image
from skimage.measure import label, regionprops_table

import core
from app.files.outputs import Subject, outputs_of, warm_up
from benchmarks import data
from benchmarks.harness import Row, race, timed
from benchmarks.nuclei import matches, read_nuclei
from core.arrays import Array
from core.image import prepare
from core.regions.components import components
from core.regions.segmentation import Segmentation, SegmentationParameters
from core.result import Result
from core.scale import enlarge_labels, reduce
from core.source import Source

REGIONS = 10_000
PROPERTIES = ("label", "area", "centroid", "bbox", "perimeter", "intensity_mean")


@dataclass(kw_only=True, eq=False, repr=False)
class Given(Segmentation[SegmentationParameters]):
    """A segmentation whose labels were made beforehand."""

    given: Array

    def partition(self) -> Array:
        return self.given


def rows() -> Iterator[Row | str]:
    photo = data.large_photo()
    parameters = SegmentationParameters()
    image = prepare(Source.of_array(photo), parameters)
    cells = Given(image=image, parameters=parameters, given=voronoi(image.shape))

    yield from encoding(photo, cells)
    yield race(
        "regions.csv, 10,000 regions, 8 MP",
        "`regionprops_table`",
        lambda result: render(replace(result), "regions.csv"),
        lambda result: regionprops_table(result.given, photo, PROPERTIES),
        [cells],
        same_table,
        seconds=0.3,
    )
    yield race(
        "Connected parts of 8 classes, 8 MP",
        "scikit-image `label`",
        lambda classes: components(classes)[0],
        partial(label, connectivity=1),
        [core.kmeans(photo, k=8).labels],
        same_arrays,
        seconds=0.3,
    )
    yield scaling(photo)
    yield from costs(photo, cells)
    yield nuclei()


def voronoi(shape: tuple[int, int]) -> Array:
    seeds = np.ones(shape, np.uint8)
    seeds.ravel()[np.random.default_rng(0).choice(seeds.size, REGIONS, replace=False)] = 0
    nearest = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return nearest[1].astype(np.uint32)


def render(result: Result[Any], name: str) -> bytes:
    return outputs_of(type(result))[name].render(Subject("benchmark", result, {}, "photo.jpg"))


def encoding(photo: Array, cells: Given) -> Iterator[Row]:
    """OpenCV is handed arrays that are already of the file's type."""
    small = [core.canny(one, color="gray") for one in data.small_photos()]
    cases = [
        ("edges.png, 0.15 MP", small, "edges", np.uint8),
        ("edges.png, 8 MP", [core.canny(photo, color="gray")], "edges", np.uint8),
        ("labels.png, 8 classes, 8 MP", [core.kmeans(photo, k=8)], "labels", np.uint8),
        ("labels.png, 10,000 regions, 8 MP", [cells], "labels", np.uint16),
    ]
    for task, results, layer, dtype in cases:
        yield race(
            task,
            "OpenCV `imencode`",
            lambda pair, layer=layer: render(pair[0], f"{layer}.png"),
            lambda pair: cv2.imencode(".png", pair[1])[1].tobytes(),
            [(result, getattr(result, layer).astype(dtype)) for result in results],
            same_pictures,
            seconds=0.3,
        )


def scaling(photo: Array) -> Row:
    jpeg = io.BytesIO()
    Image.fromarray(photo).resize((4000, 3000)).save(jpeg, "JPEG", quality=92)
    result = core.meanshift(np.asarray(Image.open(jpeg)))
    image, coarse = result.image, result.solved_labels

    def there_and_back(_: object) -> Array:
        reduce(image, coarse.size)
        return enlarge_labels(coarse, image, connected=True)

    def kept(ours: list[Array], _: object) -> str:
        assert components(ours[0])[1] == coarse.max()
        return f"all {coarse.max()} regions kept whole"

    task = "Reduce 12 MP, and enlarge mean shift's labels"
    return race(task, "Pillow's decode", there_and_back, decoded, [jpeg.getvalue()], kept, 0.5)


def costs(photo: Array, cells: Given) -> Iterator[str]:
    """Time each output from a result that holds only the layers that it reads."""
    jpeg = (data.folder() / "photos/jolla.jpg").read_bytes()
    decode = median_seconds(lambda: decoded(jpeg))
    lines = ["| Output | Time | In decodes | Size |", "|---|--:|--:|--:|"]
    warm_up()
    seen = set()
    others = [core.canny(photo), core.sobel(photo), core.spectrum(photo, count=9)]
    for result in [cells, *others, core.meanshift(photo), core.mixture(photo, k=5)]:
        for name, output in outputs_of(type(result)).items():
            if name not in seen:
                seen.add(name)
                read = set(output.layers) & set(result.layers())
                layers = {layer: getattr(result, layer) for layer in read}
                work = partial(render_afresh, result, layers, name)
                size, seconds = len(work()), median_seconds(work)
                figures = f"{seconds * 1000:.1f} ms | {seconds / decode:.1f} | {size / 1e6:.2f} MB"
                lines.append(f"| `{name}` | {figures} |")
    yield f"Each output at 8 MP. Pillow decodes the JPEG in {decode * 1000:.1f} ms."
    yield "\n".join(lines)


def render_afresh(result: Result[Any], layers: dict[str, Any], name: str) -> bytes:
    fresh = replace(result)
    vars(fresh).update(layers)
    return render(fresh, name)


def nuclei() -> str:
    image, truth = read_nuclei(data.folder())
    lines = ["| `split` | Nuclei found, of 125 | Objects |", "|--:|--:|--:|"]
    for split in (0, 6, 8, 10, 12, 15):
        result = core.mixture(image, k=2, background="darkest", connected=True, split=split)
        lines.append(f"| {split} | {matches(result.labels, truth)} | {result.region_count} |")
    return "\n".join(lines)


def median_seconds(work: Callable[[], Any]) -> float:
    return statistics.median(timed(work)[0] for _ in range(3))


def decoded(file: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(file))
    picture.load()
    return picture


def same_arrays(ours: list[Any], theirs: list[Any]) -> str:
    assert all(map(np.array_equal, ours, theirs))
    return "identical"


def same_pictures(ours: list[bytes], theirs: list[bytes]) -> str:
    same_arrays(list(map(decoded, ours)), list(map(decoded, theirs)))
    return f"same pixels, {sum(map(len, ours)) / sum(map(len, theirs)):.2f}× the bytes"


def same_table(ours: list[bytes], theirs: list[dict[str, Array]]) -> str:
    table = np.genfromtxt(io.BytesIO(ours[0]), delimiter=",", names=True)
    names = {"centroid_x": "centroid-1", "y": "bbox-0", "mean_2": "intensity_mean-2"}
    for column in ("label", "area", "perimeter", *names):
        np.testing.assert_allclose(table[column], theirs[0][names.get(column, column)], 1e-9)
    return "equal to 1e-9"
