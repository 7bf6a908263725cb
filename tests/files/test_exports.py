"""Label maps and their exports, read back by the programs that users load them in."""

import csv
import io
import json

import cv2
import numpy as np
import pytest
import shapely
import skimage.io
import tifffile
from hypothesis import example, given
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from scipy import ndimage
from shapely.geometry import shape
from skimage.measure import regionprops

import core
from app.errors import Problem
from tests.files.rendering import picture, render, segmentation_of
from tests.label_maps import label_maps

# pycocotools' own `decode` is behind NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

RING_WITH_ISLAND = np.pad(np.pad(np.pad(np.ones((2, 3), np.uint32), 2), 3, constant_values=1), 1)
CHECKERBOARD = (np.indices((7, 8)).sum(axis=0) % 2 + 1).astype(np.uint32)
PINCHED = np.array([[1, 1, 1, 0], [1, 0, 1, 1], [1, 1, 0, 1], [0, 1, 1, 0]], np.uint32)


def present(labels):
    return np.unique(labels[labels > 0]).tolist()


def dots(count):
    image = np.zeros((60, 60), np.uint8)
    image[::3, ::3] = 255 * (np.arange(400) < count).reshape(20, 20)
    return core.threshold(image, background="darkest", connected=True)


def table_of(result):
    return list(csv.DictReader(io.StringIO(render(result, "regions.csv").decode())))


@pytest.mark.parametrize(("count", "dtype"), [(255, np.uint8), (256, np.uint16), (300, np.uint16)])
def test_labels_png_is_the_labels_in_every_reader(count, dtype, tmp_path):
    result, path = dots(count), tmp_path / "labels.png"
    path.write_bytes(render(result, "labels.png"))
    assert result.region_count == count
    by_opencv = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    for labels in (picture(result, "labels.png"), by_opencv, skimage.io.imread(path)):
        assert labels.dtype == dtype
        assert np.array_equal(labels, result.labels)


def test_too_many_labels_for_a_png_come_as_tiff():
    result = core.threshold(np.indices((260, 260)).sum(axis=0) % 2 == 0, connected=True)
    with pytest.raises(Problem, match=r"67,600 labels.*labels\.tiff") as refusal:
        render(result, "labels.png")
    assert refusal.value.status == 422

    data = render(result, "labels.tiff")
    assert tifffile.imread(io.BytesIO(data)).dtype == np.uint32
    by_opencv = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    for labels in (tifffile.imread(io.BytesIO(data)), Image.open(io.BytesIO(data)), by_opencv):
        assert np.array_equal(labels, np.arange(1, 67_601).reshape(260, 260))
    assert len(np.unique(picture(result, "segments.png").reshape(-1, 3), axis=0)) == 67_600


@given(label_maps(40))
@example(RING_WITH_ISLAND)
@example(CHECKERBOARD)
@example(PINCHED)
def test_polygons_are_valid_and_rasterise_back(labels):
    features = json.loads(render(segmentation_of(labels), "regions.geojson"))["features"]
    assert [feature["properties"]["label"] for feature in features] == present(labels)
    y, x = np.indices(labels.shape) + 0.5
    for feature in features:
        geometry, mask = shape(feature["geometry"]), labels == feature["id"]
        assert geometry.is_valid, shapely.is_valid_reason(geometry)
        assert geometry.area == feature["properties"]["area"] == mask.sum()
        assert np.array_equal(shapely.contains_xy(geometry, x, y), mask)
        for polygon in shapely.get_parts(geometry):
            assert polygon.exterior.is_ccw
            assert not any(hole.is_ccw for hole in polygon.interiors)


def test_a_rectangle_has_four_corners():
    labels = np.zeros((1200, 110), np.uint32)
    labels[9:1000, 10:101] = 1
    (feature,) = json.loads(render(segmentation_of(labels), "regions.geojson"))["features"]
    ring = [[10, 9], [101, 9], [101, 1000], [10, 1000], [10, 9]]
    assert feature["geometry"] == {"type": "Polygon", "coordinates": [ring]}


@given(label_maps())
@example(RING_WITH_ISLAND)
@example(np.pad(RING_WITH_ISLAND, 400))
def test_coco_masks_are_those_of_pycocotools(labels):
    annotations = json.loads(render(segmentation_of(labels), "coco.json"))["annotations"]
    assert [one["id"] for one in annotations] == present(labels)
    for one in annotations:
        expected = coco_mask.encode(np.asfortranarray(labels == one["id"]))
        assert one["segmentation"] == {**expected, "counts": expected["counts"].decode()}
        assert one["bbox"] == coco_mask.toBbox(expected).tolist()
        assert one["area"] == coco_mask.area(expected)


def test_pycocotools_loads_the_data_set(tmp_path):
    result = segmentation_of(RING_WITH_ISLAND + 1, connected=True)
    (tmp_path / "coco.json").write_bytes(render(result, "coco.json"))
    data_set = COCO(tmp_path / "coco.json")
    assert data_set.imgs[1]["file_name"] == 'a "cat".png'
    assert data_set.getCatIds() == [1, 2]
    assert data_set.getAnnIds(catIds=[2]) == [2, 4]
    for label, annotation in data_set.anns.items():
        assert np.array_equal(data_set.annToMask(annotation), result.labels == label)


@given(label_maps())
def test_the_table_is_regionprops(labels):
    pixels = np.random.default_rng(0).integers(-9000, 9000, (*labels.shape, 2), np.int16)
    rows = table_of(segmentation_of(labels, pixels, pixel_size=0.5))
    height, width = labels.shape
    for row, region in zip(rows, regionprops(labels, pixels), strict=True):
        top, left, bottom, right = region.bbox
        expected = {
            "label": region.label,
            "class": region.label,
            "area": region.area,
            "centroid_x": region.centroid[1],
            "centroid_y": region.centroid[0],
            "x": left,
            "y": top,
            "width": right - left,
            "height": bottom - top,
            "perimeter": region.perimeter,
            "touches_border": 0 in (top, left, height - bottom, width - right),
            "mean_0": region.intensity_mean[0],
            "mean_1": region.intensity_mean[1],
            "area_scaled": region.area / 4,
            "perimeter_scaled": region.perimeter / 2,
        }
        assert list(row) == list(expected)
        np.testing.assert_allclose([float(cell) for cell in row.values()], [*expected.values()])


def test_perimeters_run_on_across_strips():
    field = ndimage.gaussian_filter(np.random.default_rng(0).random((3, 90, 9000)), (0, 2, 2))
    labels = field.argmax(axis=0)
    found = [float(row["perimeter"]) for row in table_of(segmentation_of(labels))]
    np.testing.assert_allclose(found, [region.perimeter for region in regionprops(labels)])


def test_means_cover_every_channel_in_the_files_units():
    pixels = np.full((8, 8, 5), [10, 20, 3e9, np.nan, -5])
    pixels[:, 4:, 1] = 900
    rows = table_of(core.kmeans(pixels, k=2, channel=1, contrast="stretch"))
    means = [[float(row[f"mean_{channel}"]) for channel in range(5)] for row in rows]
    np.testing.assert_array_equal(means, pixels[0, [0, 7]])


@pytest.mark.parametrize("name", ["regions.csv", "regions.geojson", "coco.json"])
def test_millions_of_labels_are_refused(name):
    result = segmentation_of(np.arange(1, 2_000_002).reshape(3, -1))
    with pytest.raises(Problem, match=r"2,000,001 labels.*holds 2,000,000.*min_size"):
        render(result, name)


def test_the_outlines_of_noise_are_refused():
    stripes = np.tile(np.array([1, 2], np.uint32), (2001, 2000))
    with pytest.raises(Problem, match="8,004,000 runs"):
        render(segmentation_of(stripes), "regions.geojson")


def test_a_long_table_keeps_every_row():
    labels = np.arange(1, 10_001).reshape(100, 100)
    assert [int(row["label"]) for row in table_of(segmentation_of(labels))] == [*range(1, 10_001)]
