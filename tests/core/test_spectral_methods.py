import json

import numpy as np
import pytest
from pydantic import ValidationError

import core
from benchmarks.classic import noisy, three_regions
from benchmarks.scenes import accuracy, mosaic
from core.progress import listening
from tests.core.spectral_oracle import PLAIN, blotches, cost_of

ASSIGNMENTS = ["kmeans", "discretize", "recursive", "thresholds"]
CUTS = [*((core.ncut, {"assign": one}) for one in ASSIGNMENTS), (core.affinity, {})]
every_cut = pytest.mark.parametrize(("cut", "options"), CUTS, ids=[*ASSIGNMENTS, "affinity"])
every_method = pytest.mark.parametrize("method", [core.ncut, core.affinity, core.spectrum])


def codes(result):
    return [notice.code for notice in result.warnings]


def halves(height=20, width=30):
    return np.repeat([np.arange(width) >= width // 2], height, axis=0) * 1.0


@every_cut
@pytest.mark.parametrize("zoom", [1, 4])
def test_classes_are_found_and_numbered_by_brightness(cut, options, zoom):
    image = np.kron(three_regions()[0][::-1, ::-1], np.ones((zoom, zoom)))
    result = cut(image, **options)
    np.testing.assert_array_equal(result.labels, 2 * image + 1)
    assert (result.parameters.k, result.warnings) == (3, [])


@every_cut
def test_the_cost_is_that_of_the_labels(cut, options):
    result = cut(blotches((18, 20)), k=4, **options)
    assert result.cut_cost == pytest.approx(cost_of(result.matrix, result.labels), rel=1e-3)


@every_cut
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 1), (1, 40), (16, 16), (60, 70)])
def test_a_flat_image_is_one_class(cut, options, shape):
    assert (cut(np.full(shape, 200, np.uint8), **options).labels == 1).all()


@every_cut
@pytest.mark.parametrize("image", [[[0.0, 1.0]], [[0.5]], np.zeros((9, 9)), halves()])
@pytest.mark.parametrize("k", [2, 6])
def test_k_classes_or_a_warning(cut, options, image, k):
    result = cut(image, k=k, floor=0, **options)
    found = np.unique(result.labels)
    assert found.tolist() == list(range(1, len(found) + 1))
    assert codes(result) == ([] if len(found) == k else ["fewer_classes"])
    assert np.isfinite(result.eigenvectors).all()
    json.dumps(result.figures(), allow_nan=False)


@every_cut
@pytest.mark.parametrize("floor", [0, 1e-4])
@pytest.mark.parametrize("side", [20, 100])
def test_a_hot_pixel_is_not_a_region(cut, options, floor, side):
    for ground, k in ((np.zeros((side, side)), None), (0.3 * halves(side, side), 2)):
        image = ground.copy()
        image[5, 4] = 1
        np.testing.assert_array_equal(
            cut(image, k=k, floor=floor, **options).labels, 1 + (ground > 0)
        )


def test_equal_pixels_are_not_parted_without_the_distance_cue():
    result = core.ncut(halves(), cues="intensity", k=6)
    np.testing.assert_array_equal(result.labels, halves() + 1)
    assert codes(result) == ["fewer_classes"]


def test_affinity_parts_twin_clusters():
    line = np.abs(np.arange(30) - 14.5) > 8
    labels = core.affinity(np.ones((30, 30)), mask=np.outer(line, line), sigma_distance=2).labels
    assert sorted(np.bincount(labels.ravel())[1:]) == [49] * 4


@pytest.mark.parametrize("thresholds", [[0.1], [-0.1, 0.3]])
def test_ncut_thresholds_are_signed_and_start_at_the_second_vector(thresholds):
    result = core.ncut(blotches((20, 20)), thresholds=thresholds, sigma_intensity=0.3)
    pairs = zip(result.eigenvectors[1:], thresholds, strict=False)
    claims = [vector > limit if limit > 0 else vector < limit for vector, limit in pairs]
    assert accuracy(result.labels, np.select(claims, range(1, len(claims) + 1))) == 1


def test_found_thresholds_can_be_given():
    image = noisy(three_regions()[0], 0.01, 0)
    found = core.ncut(image, k=3, assign="thresholds")
    np.testing.assert_array_equal(
        core.ncut(image, thresholds=found.thresholds).labels, found.labels
    )


def test_affinity_thresholds_claim_free_pixels_by_size():
    result = core.affinity(blotches((20, 20)), thresholds=[0.2, 0.1], sigma_intensity=0.3)
    first, second = np.abs(result.eigenvectors[:2])
    assert accuracy(result.labels, np.select([first > 0.2, second > 0.1], [1, 2])) == 1


def test_an_unclear_gap_is_reported():
    result = core.ncut(blotches((40, 40)), sigma_intensity=0.15, denoise=0)
    assert codes(result) == ["unclear_gap"]
    assert result.parameters.k == result.spectra[0].suggested_k == result.labels.max()


@pytest.mark.parametrize("cues", [None, ("distance", "texture")])
def test_textures_of_equal_brightness_are_parted(cues):
    cases = [mosaic(seed) for seed in range(8)]
    found = [core.ncut(image, k=truth.max(), cues=cues).labels for image, truth in cases]
    assert (
        np.mean([accuracy(one, truth) for one, (_, truth) in zip(found, cases, strict=True)]) > 0.93
    )


@pytest.mark.parametrize("cue", ["texture", "contour"])
def test_affinity_sees_textures_finer_than_its_cells(cue):
    image, truth = mosaic(4)
    assert accuracy(core.affinity(image, k=2, cues=("distance", cue)).labels, truth) > 0.93


@every_method
@pytest.mark.parametrize(
    "options", [{}, {"max_nodes": 3000}, {"cues": ("texture", "intensity"), "max_nodes": 500}]
)
def test_the_stated_parameters_give_the_same_result(method, options):
    image = blotches((64, 75))
    first = method(image, **options)
    stated = json.loads(first.parameters.model_dump_json(exclude_none=True))
    again = method(image, **stated)
    restored = type(first).restore(first.image, first.parameters, first.arrays(), first.figures())
    assert again.parameters == first.parameters
    assert again.spectra == restored.spectra == first.spectra
    for name, array in first.arrays().items():
        np.testing.assert_array_equal(again.arrays()[name], array)


@every_method
def test_pixels_without_data_affect_nothing(method):
    image, mask = blotches((60, 60)), np.ones((60, 60), bool)
    mask[10:30, 20:50] = False
    first, second = (
        method(np.where(mask, image, np.nan)),
        method(np.where(mask, image, 1e9), mask=mask),
    )
    np.testing.assert_array_equal(first.eigenvectors, second.eigenvectors)
    np.testing.assert_array_equal(np.isfinite(first.eigenvectors).all(axis=0), mask)


@every_method
@pytest.mark.parametrize("options", [{}, {"radius": 2, "cues": ("distance", "texture", "contour")}])
def test_an_image_without_data(method, options):
    result = method(np.full((8, 9), np.nan), **options)
    assert (codes(result), result.nodes, result.matrix.shape) == (["no_data"], 0, (0, 0))
    assert not getattr(result, "labels", np.zeros(1)).any()


@pytest.mark.parametrize("cut", [core.ncut, core.affinity])
@pytest.mark.parametrize("scale", [1e-12, 3000, 1e12])
def test_estimates_follow_the_units_of_the_image(cut, scale):
    image = noisy(three_regions()[0], 0.05, 0)
    assert np.mean(cut(image * scale, k=3).labels == cut(image, k=3).labels) > 0.995


@pytest.mark.parametrize("cut", [core.ncut, core.affinity])
def test_a_reduced_solve_follows_the_edges_at_full_size(cut):
    y, x = np.indices((641, 767))
    disc = np.hypot(y - 300, x - 350) < 170
    result = cut(np.uint8(60 + 120 * disc), k=2, max_nodes=5000)
    assert result.nodes == np.prod(result.solved_size) <= 5000
    assert result.eigenvectors.shape[1:] == disc.shape
    assert np.mean(result.labels == disc + 1) > 0.999


def test_a_sweep_is_its_single_spectra_at_one_radius():
    image, options = blotches((20, 20)), {"sigma_intensity": 0.2, "radius": 4, **PLAIN}
    singles = [core.spectrum(image, sigma_distance=one, **options).spectra[0] for one in (1, 3)]
    assert core.spectrum(image, sigma_distance=[1, 3], **options).spectra == singles


@every_cut
def test_progress_only_rises(cut, options):
    fractions = []
    with listening(lambda fraction, stage: fractions.append(fraction)):
        cut(blotches((60, 60)), k=4, **options)
    assert len(fractions) >= 3
    assert np.all(np.diff([0, *fractions, 1]) > -1e-9)


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ({"k": 2, "thresholds": 0.1}, ("k", "thresholds")),
        ({"thresholds": 0.1, "assign": "kmeans"}, ("thresholds", "assign")),
        ({"cues": "distance", "sigma_intensity": 0.1}, ("sigma_intensity", "cues")),
        ({"cues": ("distance", "distance")}, ("cues",)),
        ({"radius": 0.5}, ("radius",)),
        ({"sigma_intensity": 20}, ("sigma_intensity",)),
        ({"radius": 500}, ("radius", "max_nodes")),
        ({"max_nodes": 12_000_000}, ("radius", "max_nodes")),
    ],
)
def test_refusals_name_their_fields(options, fields):
    with pytest.raises(core.InputError) as refusal:
        core.ncut(np.broadcast_to(np.uint8(0), (3000, 4000)), **options)
    assert refusal.value.fields == fields


def test_affinity_thresholds_are_sizes():
    with pytest.raises(ValidationError, match="thresholds"):
        core.affinity(halves(), thresholds=-0.1)


def test_affinity_drops_only_pairs_that_its_eigenvalues_cannot_feel():
    result = core.affinity(blotches((32, 32)), k=3, sigma_distance=2)
    exact = np.linalg.eigvalsh(result.matrix.astype(float))[::-1]
    found = result.spectra[0].eigenvalues
    assert found == pytest.approx(exact[: len(found)], rel=1e-5)
