import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from skimage.morphology import thin

from benchmarks.bsds import Sample, borders
from benchmarks.matching import thin_in_place


def sample_of(*regions):
    sample = Sample(None)
    vars(sample).update(regions=regions, boundaries=[thin(borders(one)) for one in regions])
    return sample


def halves(column):
    return np.tile(np.arange(481) >= column, (321, 1)) + 1


@given(st.integers(0, 1000))
def test_thinning_is_scikit_images(seed):
    marks = np.pad(np.random.default_rng(seed).random((20, 25)) < 0.7, 1)
    expected = thin(marks)
    thin_in_place(marks.ravel(), np.flatnonzero(marks), marks.shape[1])
    np.testing.assert_array_equal(marks, expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_matching_is_a_maximum_one(seed):
    found, true = np.zeros((2, 321, 481), bool)
    found[:90:2, :90:2], true[:90, :90] = (
        np.random.default_rng([seed, side]).random((side, side)) < share
        for side, share in ((45, 0.2), (90, 0.05))
    )
    sample = sample_of(halves(240))
    vars(sample)["boundaries"] = [true]
    near = cdist(np.argwhere(true), np.argwhere(found)) <= 0.0075 * np.hypot(321, 481)
    most = np.count_nonzero(sparse.csgraph.maximum_bipartite_matching(sparse.csr_array(near)) >= 0)
    score = sample.score_edges(found)
    assert score.recalled == score.correct == most


def test_scores_of_a_shifted_border():
    sample = sample_of(halves(240), halves(100))
    near, far = (sample.score_labels(halves(column)) for column in (244, 245))
    assert (near.precision, near.recall, far.f) == (1, 0.5, 0)
    covered = 240 * 240 / 244 + 237 + 100 * 100 / 244 + 237
    assert near.covering == pytest.approx(covered / (2 * 481))
