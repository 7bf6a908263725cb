"""`background`, `connected`, `split` and `min_size`, which every segmentation shares."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import draw
from skimage.measure import label

import core
from benchmarks.nuclei import matches, read_nuclei
from tests.label_maps import label_maps


def squares():
    """On dark gray: two mid-gray squares, a bright one with a hole, and a bright speck."""
    image = np.full((30, 60), 20, np.uint8)
    image[12:22, 2:12] = image[2:12, 20:30] = 120
    image[5:25, 35:55] = image[27, 5] = 240
    image[10, 40] = 20
    return image


def discs(*circles, shape=(90, 130)):
    image = np.zeros(shape, np.uint8)
    for y, x, radius in circles:
        image[draw.disk((y, x), radius, shape=shape)] = 200
    return image


def split(image, distance):
    return core.threshold(image, background="darkest", split=distance)


@pytest.mark.parametrize(
    ("background", "labels"), [("darkest", [0, 1, 2]), ("brightest", [1, 2, 0])]
)
def test_the_background_becomes_zero_and_leaves_no_gap(background, labels):
    result = core.threshold(squares(), k=3, background=background)
    assert [np.unique(result.labels[squares() == v]).item() for v in (20, 120, 240)] == labels
    assert result.region_count == 2


def test_given_intervals_keep_their_labels():
    result = core.threshold(squares(), thresholds=[0.2, 0.3, 0.7], background="darkest", min_size=2)
    assert np.unique(result.labels).tolist() == [0, 3, 4]
    assert result.region_count == 2


def test_connected_regions_go_by_first_pixel_and_know_their_class():
    result = core.threshold(squares(), k=3, background="darkest", connected=True)
    assert result.labels[[2, 5, 12, 27, 10], [20, 35, 2, 5, 40]].tolist() == [1, 2, 3, 4, 0]
    assert result.classes.tolist() == [0, 2, 3, 2, 3]


@pytest.mark.parametrize("connected", [False, True])
def test_min_size_removes_specks_and_fills_holes(connected):
    result = core.threshold(squares(), k=3, background="darkest", connected=connected, min_size=5)
    assert result.labels[27, 5] == 0
    assert result.labels[10, 40] == result.labels[5, 35] == 2
    assert result.region_count == 2 + connected


def test_regions_take_the_darkest_as_background_wherever_it_is():
    image = np.repeat(np.array([[200, 10, 100]], np.uint8), 30, axis=1).repeat(40, axis=0)
    labels = core.meanshift(image, background="darkest").labels
    assert labels[20, [15, 45, 75]].tolist() == [1, 0, 2]


@pytest.mark.parametrize("degrees", range(0, 180, 20))
def test_touching_discs_part_along_their_neck(degrees):
    dy, dx = 14 * np.sin(np.radians(degrees)), 14 * np.cos(np.radians(degrees))
    image = discs((45 - dy, 65 - dx, 18), (45 + dy, 65 + dx, 18))
    result = split(image, 20)
    assert result.region_count == 2
    y, x = np.indices(image.shape)
    along = ((y - 45) * dy + (x - 65) * dx) / 14
    for side in (along > 1.5, along < -1.5):
        assert len(np.unique(result.labels[side & (image > 0)])) == 1
    assert split(image, 35).region_count == 1


def test_shapes_without_a_neck_stay_whole():
    image = np.zeros((200, 300), np.uint8)
    for index in range(6):
        image[draw.ellipse(35, 28 + 48 * index, 22, 8, rotation=0.3 * index)] = 200
    image[80:92, 10:200] = 200
    image[draw.polygon([110, 120, 195, 185], [20, 14, 150, 156])] = 200
    image |= discs((140, 240, 45), shape=image.shape) & ~discs((140, 240, 30), shape=image.shape)
    assert split(image, 5).region_count == 9


def test_a_faint_seam_parts_objects_that_have_no_neck():
    image = np.zeros((60, 60), np.uint8)
    image[18:42, 15:45] = 200
    assert split(image, 8).region_count == 1
    image[29:31, 15:45] = 120
    labels = core.threshold(image, thresholds=0.2, background="darkest", split=8).labels
    assert labels[[20, 27, 32, 40], 30].tolist() == [1, 1, 2, 2]


def test_split_drops_crumbs_unless_min_size_is_given():
    image = discs((45, 65, 18))
    image[5, 5], image[45, 60] = 200, 0
    assert np.array_equal(split(image, 10).labels, discs((45, 65, 18)) > 0)
    kept = core.threshold(image, background="darkest", split=10, min_size=0)
    assert np.array_equal(kept.labels > 0, image > 0)


@given(
    label_maps(40),
    st.sampled_from(["none", "darkest", "brightest"]),
    st.sampled_from([0, 3]),
    st.sampled_from([0, 6]),
)
def test_objects_are_connected_and_numbered_by_first_pixel(classes, background, split, min_size):
    steps = {"background": background, "split": split, "min_size": min_size}
    result = core.threshold(
        classes.astype(np.uint8), mask=classes > 0, k=4, connected=True, **steps
    )
    assert np.array_equal(result.labels, label(result.labels, connectivity=1))
    assert result.region_count == result.labels.max() == len(result.classes) - 1
    assert not result.labels[classes == 0].any()
    if not min_size:
        inside = result.labels > 0
        assert np.array_equal(result.classes[result.labels][inside], result.partition()[inside])


def test_nuclei_are_counted_in_one_call(data_folder):
    image, truth = read_nuclei(data_folder)
    result = core.mixture(image, k=2, background="darkest", split=10)
    assert matches(result.labels, truth) >= 102
    assert result.region_count <= 135
