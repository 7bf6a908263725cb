from functools import partial

import numpy as np
import pytest

import core
from benchmarks.copies import agreements, whole_photo
from core.samples import still_life


@pytest.fixture(scope="module")
def photo(data_folder):
    return whole_photo(data_folder / "photos/iphone_13_pro_max.HEIC")


@pytest.mark.parametrize("method", ["kmeans", "mixture", "meanshift"])
def test_twelve_megapixels_give_about_the_regions_of_a_small_copy(photo, method):
    assert photo.shape == (4032, 3024, 3)
    assert np.median(agreements(getattr(core, method), photo)) > 0.85


@pytest.mark.parametrize(
    ("method", "options"), [("kmeans", {}), ("mixture", {"max_nodes": 150_000})]
)
def test_grain_adds_no_classes_to_a_large_image(method, options):
    small = still_life()[::2, ::2]
    large = small.repeat(3, axis=0).repeat(3, axis=1)
    grainy = np.uint8((large + np.random.default_rng(0).normal(0, 10, large.shape)).clip(0, 255))
    divide = partial(getattr(core, method), **options)
    assert divide(grainy).parameters.k == divide(small).parameters.k
