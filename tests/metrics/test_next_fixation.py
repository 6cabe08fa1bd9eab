"""Scoring and sampling next-fixation models, and learning the kernel of saccades."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from salbench import InputError
from salbench.evaluation.densities.saccades import (
    CenterWithoutFold,
    cross_validate_kernels,
    learn_kernel,
)
from salbench.metrics import ModelDensity
from salbench.metrics.scanpaths.catalogue import NEXT_FIXATION_METRICS
from salbench.metrics.scanpaths.next_fixation import (
    measure_fixed_densities,
    measure_next_fixations,
    sample_scanpaths,
    score_fixations,
)
from salbench.metrics.scanpaths.predictions import LogPrediction, predict
from salbench.metrics.scanpaths.saccades import DIRECTION_KNOTS, LENGTH_KNOTS, SaccadeKernel
from salbench.metrics.scanpaths.scores import ScanpathScores
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.metrics.scores import stack
from tests.metrics.test_scanpath_measures import CHEN, scanpaths

SHAPE = (30, 41)
WITH_FIRST = replace(CHEN, score_first_fixations=True)
ROWS, COLUMNS = np.indices(SHAPE)


def near_the_last(history):
    """Return the logarithms of a Gaussian, whose symmetry makes many ties."""
    x, y = history[-1].astype(int) if len(history) else (20, 15)
    return -((COLUMNS - x) ** 2 + (ROWS - y) ** 2) / (60 + len(history))


def gaussian(history):
    return np.exp(near_the_last(history))


def blobs(seed):
    x, y = np.random.default_rng(seed).random(2) * SHAPE[::-1]
    return 0.1 + np.exp(-((COLUMNS - x) ** 2 + (ROWS - y) ** 2) / 50)


def short_and_rightwards():
    by_length = np.exp(-0.5 * (np.arange(LENGTH_KNOTS) - 8).clip(0))
    by_direction = np.exp(np.cos(np.arange(DIRECTION_KNOTS) / DIRECTION_KNOTS * 2 * np.pi))
    return SaccadeKernel(tuple(map(tuple, np.outer(by_length, by_direction))))


def values_of(model, observed, protocol=CHEN, baseline=None, log=False):
    scored = score_fixations(lambda _: model, observed, protocol, baseline, log=log)
    return np.array([scored[metric] for metric in NEXT_FIXATION_METRICS]).T


@pytest.mark.parametrize("protocol", [CHEN, WITH_FIRST])
@pytest.mark.parametrize(
    ("model", "log"),
    [
        (gaussian, False),
        (lambda history: 1e-250 * gaussian(history)[None], False),
        (lambda history: np.asfortranarray(near_the_last(history)) + 5000, True),
        (lambda history: ModelDensity(near_the_last(history), log=True), True),
    ],
)
def test_each_fixation_is_scored_in_the_density_that_its_history_gives(model, log, protocol):
    observed, baseline, expected = scanpaths(0, [5, 1, 8], SHAPE), blobs(0), []
    for path in observed.paths:
        for step in range(0 if protocol.score_first_fixations else 1, len(path)):
            density, (x, y) = gaussian(path[:step]), path[step].astype(int)
            here = density[y, x]
            bits = np.log2(here / density.mean())
            gain = bits - np.log2(baseline[y, x] / baseline.mean())
            auc = np.mean(density < here) + np.mean(density == here) / 2
            expected.append([bits, gain, auc, (here - density.mean()) / density.std()])
    assert values_of(model, observed, protocol, baseline, log) == pytest.approx(np.array(expected))


def test_logarithms_keep_what_their_exponentials_lose():
    logs = -100.0 * COLUMNS
    logs[0, 40] = -np.inf
    observed = Scanpaths([[(0, 0), (20, 3), (40, 0)]], SHAPE)
    (bits, _, auc, _), (of_zero, *_) = values_of(lambda _: logs, observed, log=True)
    assert (bits, auc) == pytest.approx((np.log2(41) - 2000 / np.log(2), 0.5))
    assert of_zero == pytest.approx(np.log2(30 * 41) - 52)


@pytest.mark.parametrize("size", [SHAPE, (1, 1), (60, 82)])
def test_a_uniform_density_of_any_size_scores_chance(size):
    values = values_of(lambda _: np.full(size, 0.3), scanpaths(0, [4], SHAPE))
    assert values == pytest.approx(np.tile([0, 0, 0.5, 0], (3, 1)))


@pytest.mark.parametrize(
    ("density", "log", "message"),
    [
        (blobs(0) - 0.11, False, "negative values"),
        (np.zeros(SHAPE), False, "sums to 0"),
        (np.where(ROWS == 7, np.nan, 1), False, "NaN"),
        (np.where(ROWS == 7, np.nan, 1), True, "NaN"),
        (np.full(SHAPE, -np.inf), True, "infinite"),
        (np.array([[3.0, 4.0]]), False, "list of coordinates"),
        ((3.0, 4.0), False, "one grey image"),
    ],
)
def test_what_is_no_density_is_refused(density, log, message):
    observed = scanpaths(0, [4], SHAPE)
    with pytest.raises(InputError, match=message):
        measure_next_fixations(lambda _: density, observed, CHEN, log=log)
    with pytest.raises(InputError, match=message):
        sample_scanpaths(lambda _: density, observed, CHEN, np.random.default_rng(0), log=log)


def test_choosing_fixations_changes_no_history_and_nor_can_a_model():
    def meddling(history):
        density = gaussian(history)
        history[:] = 0
        return density

    whole = scanpaths(0, [5, 4], SHAPE)
    later = Scanpaths(whole.paths, SHAPE, chosen=whole.split(whole.numbers > 3))
    assert values_of(meddling, later).tolist() == values_of(gaussian, whole)[[2, 3, 6]].tolist()


def test_scores_are_means_by_image_by_fixation_or_by_number():
    images = [scanpaths(seed, each, SHAPE) for seed, each in enumerate([[3, 40], [2], [1], []])]
    statistics = stack([measure_next_fixations(gaussian, each, CHEN) for each in images])
    first, second = (values_of(gaussian, each)[:, 3] for each in images[:2])
    by_image = ScanpathScores(CHEN, statistics)
    by_fixation = ScanpathScores(replace(CHEN, weigh_by_fixations=True), statistics)
    assert by_image.per_image("next_nss").mean() == pytest.approx((first.mean() + second[0]) / 2)
    assert by_fixation.per_image("next_nss").mean() == pytest.approx(np.mean([*first, *second]))
    curves = by_image.curves()
    assert curves["fixations_by_number"][:4].tolist() == [0, 3, 2, 1]
    assert curves["next_nss_by_number"][1] == pytest.approx((first[0] + first[2] + second[0]) / 3)


def test_each_scanpath_can_have_a_density_of_its_own():
    observed = scanpaths(0, [3, 3], SHAPE)
    alone = [
        measure_next_fixations(lambda _, i=i: blobs(i), Scanpaths([path], SHAPE), CHEN)["next_auc"]
        for i, path in enumerate(observed.paths)
    ]
    statistics = measure_fixed_densities(blobs, observed, CHEN)
    assert statistics["next_auc"] == pytest.approx(np.mean(alone))


def test_samples_follow_the_seed_and_have_the_observers_lengths_and_choice():
    whole = scanpaths(0, [2, 3, 4, 5, 6], SHAPE)
    observed = Scanpaths(whole.paths, SHAPE, chosen=whole.split(whole.numbers < 4))
    first, again, other = (
        sample_scanpaths(gaussian, observed, CHEN, np.random.default_rng(seed))
        for seed in (0, 0, 1)
    )
    assert first.points.tolist() == again.points.tolist() != other.points.tolist()
    assert sorted(first.lengths) == sorted([*observed.lengths] * 2)
    assert first.chosen.tolist() == (first.numbers < 4).tolist()
    assert (first.points[first.starts] == (20.5, 15)).all()
    assert not len(sample_scanpaths(gaussian, Scanpaths([], SHAPE), CHEN, np.random.default_rng(0)))


def test_samples_have_the_models_distribution():
    density = np.zeros(SHAPE)
    density[0, 0], density[0, 40], density[29, 7] = 1, 3, 6
    observed, rng = scanpaths(0, [200], SHAPE), np.random.default_rng(0)
    points = sample_scanpaths(lambda _: density, observed, WITH_FIRST, rng).points
    places, counts = np.unique(points, axis=0, return_counts=True)
    assert places.tolist() == [[0.5, 0.5], [7.5, 29.5], [40.5, 0.5]]
    assert counts / 2000 == pytest.approx([0.1, 0.6, 0.3], abs=0.03)


def test_the_fast_path_of_a_kernel_gives_what_its_maps_give():
    model, observed = short_and_rightwards().times(blobs(0)), scanpaths(0, [9, 30], SHAPE)
    corners = Scanpaths([[(0, 0), (40.9, 29.9), (0, 0), (0, 0)]], SHAPE)

    def by_maps(history):
        return model(history)

    for each in (observed, corners):
        slow = values_of(by_maps, each, WITH_FIRST)
        assert values_of(model, each, WITH_FIRST) == pytest.approx(slow, abs=1e-12)
    fast, slow = (
        sample_scanpaths(each, observed, CHEN, np.random.default_rng(0))
        for each in (model, by_maps)
    )
    assert fast.points.tolist() == slow.points.tolist()
    around = model(np.array([[20.0, 15.0]])) / blobs(0)
    assert around[15, 23] > around[12, 20] == pytest.approx(around[18, 20])
    assert around[12, 20] > around[15, 17]


def viewed(seed, kernel):
    model, lengths = kernel.times(blobs(seed)), scanpaths(0, [20], SHAPE)
    return sample_scanpaths(model, lengths, WITH_FIRST, np.random.default_rng(seed))


def test_a_learned_kernel_predicts_new_images_nearly_as_well_as_the_true_one():
    true = short_and_rightwards()
    learned = learn_kernel((blobs(seed), viewed(seed, true)) for seed in range(20))
    flat = learn_kernel([])
    assert np.ptp(flat.gains) == 0
    new = {seed: viewed(seed, true) for seed in range(20, 30)}
    of_flat, of_learned, of_true = (
        np.mean([values_of(kernel.times(blobs(seed)), new[seed])[:, 0] for seed in new])
        for kernel in (flat, learned, true)
    )
    assert of_true - of_flat > 0.5
    assert of_learned == pytest.approx(of_true, abs=0.04)


@pytest.mark.parametrize("count", [2, 5])
def test_a_folds_kernel_knows_nothing_of_its_fixations(count):
    folds = {str(number): number % 3 for number in range(count)}
    recorded = {name: scanpaths(int(name), [6, 5], SHAPE) for name in folds}
    changed = recorded | {name: scanpaths(9, [8], SHAPE) for name in folds if folds[name] == 1}
    before, after = (
        cross_validate_kernels(folds, CenterWithoutFold(folds, each.get), each.get)
        for each in (recorded, changed)
    )
    assert before[1] == after[1]
    assert before[0] != after[0]


@pytest.mark.parametrize("spread", [1e-3, 1, 10, 40, 400])
def test_logarithms_of_any_range_score_as_scipy_sums_them(spread):
    logs = np.random.default_rng(0).normal(-50, spread, (23, 37))
    logs[0, 0] = -np.inf
    density = softmax(logs)
    for pixel in zip(*np.unravel_index(np.argsort(logs, None)[1::85], logs.shape), strict=True):
        bits = (logs[pixel] - logsumexp(logs)) / np.log(2) + np.log2(logs.size)
        auc = np.mean(logs < logs[pixel]) + 0.5 / logs.size
        nss = (density[pixel] - density.mean()) / density.std()
        assert LogPrediction(logs).at(*pixel) == pytest.approx((bits, auc, nss), abs=1e-11)


@pytest.mark.parametrize("size", [(47, 67), (224, 224), (25, 100)])
def test_shrinking_a_density_keeps_its_ties(size):
    density = np.ones(size)
    density[: size[0] // 4] = 3
    prediction = predict(lambda _: density, np.zeros((1, 2)), SHAPE, log=False)
    aucs = {prediction.at(row, column).auc for row in range(15, 30, 4) for column in range(41)}
    assert len(aucs) == 1
    assert aucs.pop() == pytest.approx(0.375, abs=0.02)


@pytest.mark.parametrize("factor", [1 / 3, 3])
def test_a_log_density_of_another_size_keeps_what_would_round_to_zero(factor):
    def logs(height, width):
        y, x = (np.indices((height, width)) + 0.5) / height
        return np.where(y > 0.9, -np.inf, -2000 * x.round(1))

    def bits(plane, row, column):
        return predict(lambda _: plane, np.zeros((1, 2)), (30, 30), log=True).at(row, column).bits

    other, own = logs(int(30 * factor), int(30 * factor)), logs(30, 30)
    assert bits(other, 4, 25) == pytest.approx(bits(own, 4, 25), rel=0.13)
    assert bits(other, 4, 25) < -2000
    assert bits(other, 29, 25) == bits(own, 29, 25) == pytest.approx(np.log2(900) - 52)


def test_no_pixel_is_lost_where_one_side_shrinks_and_the_other_grows():
    for column in range(200, 210):
        density = np.zeros((20, 410))
        density[:, column] = 1
        prediction = predict(lambda _, each=density: each, np.zeros((1, 2)), SHAPE, log=False)
        assert prediction.at(9, 20).bits == pytest.approx(np.log2(41))
