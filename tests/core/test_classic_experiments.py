import numpy as np
import pytest

import core
from benchmarks.classic import four_clumps, median_accuracy, three_regions, three_shapes
from benchmarks.scenes import accuracy


@pytest.mark.parametrize("sigmas", [{}, {"sigma_distance": 2.5, "sigma_intensity": 0.05}])
@pytest.mark.parametrize(("cut", "least"), [(core.affinity, 0.97), (core.ncut, 0.98)])
def test_three_regions_under_noise(cut, least, sigmas):
    assert median_accuracy(cut, *three_regions(), 0.05, **sigmas) >= least


@pytest.mark.parametrize("assign", ["kmeans", "discretize", "recursive"])
def test_ncut_finds_three_shapes_under_noise(assign):
    assert median_accuracy(core.ncut, *three_shapes(), 0.1, assign=assign) >= 0.98


@pytest.mark.parametrize("k", [4, None])
def test_each_clean_shape_is_its_own_region(k):
    image, truth = three_shapes()
    assert accuracy(core.ncut(image, k=k).labels, truth) == 1


@pytest.mark.parametrize("cut", [core.ncut, core.affinity])
def test_intensity_alone_sees_two_clusters(cut):
    image, _ = three_shapes()
    np.testing.assert_array_equal(cut(image, cues="intensity").labels, image + 1)


@pytest.mark.parametrize("seed", range(3))
def test_four_clumps_show_only_at_their_own_scale(seed):
    dots, _ = four_clumps(seed)
    options = {"mask": dots, "cues": "distance", "matrix": "affinity"}
    small, good, large = core.spectrum(dots, sigma_distance=[1, 8, 60], **options).spectra
    assert (good.suggested_k, good.gap_is_clear) == (4, True)
    assert good.eigenvalues[3] > 3 * good.eigenvalues[4]
    assert not small.gap_is_clear
    assert large.suggested_k == 1


@pytest.mark.parametrize("cut", [core.ncut, core.affinity])
def test_four_clumps_are_four_classes(cut):
    dots, quadrants = four_clumps()
    assert accuracy(cut(dots, mask=dots, cues="distance").labels[dots], quadrants[dots]) == 1
