"""The measures that compare two scanpaths, against slow versions and the original programs."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.io import loadmat
from sklearn.cluster import MeanShift, estimate_bandwidth

from salbench import InputError
from salbench.metrics.scanpaths.catalogue import DURATION_METRICS, SCANPATH_METRICS, SIMILARITIES
from salbench.metrics.scanpaths.clusters import (
    cluster_centers,
    estimated_bandwidth,
    mean_shift,
    nearest,
)
from salbench.metrics.scanpaths.measuring import measure_observers, measure_scanpaths
from salbench.metrics.scanpaths.protocols import SCANPATH_PROTOCOLS
from salbench.metrics.scanpaths.scores import ScanpathScores
from salbench.metrics.scanpaths.similarities import Similarities
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.metrics.scores import stack

CHEN, SCANDIFF = SCANPATH_PROTOCOLS
SHAPE = (90, 130)
ASPECTS = ("vector", "direction", "length", "position", "duration")


def scanpaths(seed, lengths, shape=SHAPE, timed=True):
    rng = np.random.default_rng(seed)
    paths = [rng.random((length, 2)) * shape[::-1] for length in lengths]
    durations = [rng.integers(10, 200, length) for length in lengths]
    return Scanpaths(paths, shape, durations=durations if timed else None)


def cheapest_route(first, second):
    @cache
    def to(i, j):
        steps = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
        cost, route = min((to(*step) for step in steps if min(step) >= 0), default=(0, ()))
        return cost + np.linalg.norm(first[i] - second[j]), (*route, (i, j))

    return to(len(first) - 1, len(second) - 1)


def best_alignment(first, second, reward, gap):
    @cache
    def of(i, j):
        if not (i and j):
            return gap * (i + j)
        matched = of(i - 1, j - 1) + reward(first[i - 1], second[j - 1])
        return max(matched, of(i - 1, j) + gap, of(i, j - 1) + gap)

    return of(len(first), len(second))


def slow_multimatch(a, b, times_a, times_b):
    if min(len(a), len(b)) < 3:
        return [np.nan] * 5
    norm, diagonal, differences = np.linalg.norm, np.hypot(*SHAPE), []
    for i, j in cheapest_route(np.diff(a, axis=0), np.diff(b, axis=0))[1]:
        u, v = a[i + 1] - a[i], b[j + 1] - b[j]
        differences.append(
            [
                norm(u - v) / 2 / diagonal,
                np.arccos(u @ v / norm(u) / norm(v)) / np.pi,
                abs(norm(u) - norm(v)) / diagonal,
                norm(a[i] - b[j]) / diagonal,
                abs(times_a[i] - times_b[j]) / max(times_a[i], times_b[j]),
            ]
        )
    return 1 - np.median(differences, axis=0)


def cells(path, across, down):
    return [(int(x / SHAPE[1] * across), int(y / SHAPE[0] * down)) for x, y in path]


def slow_scanmatch(a, b, repeats_a=1, repeats_b=1):
    a, b = np.repeat(cells(a, 16, 12), repeats_a, 0), np.repeat(cells(b, 16, 12), repeats_b, 0)
    best = best_alignment(a, b, lambda u, v: 3.5 - np.hypot(*(u - v)), 0)
    return best / 3.5 / max(len(a), len(b))


def slow_stde(a, b):
    def runs(path, k):
        return [path[start : start + k] / max(SHAPE) for start in range(len(path) - k + 1)]

    def nearest_run(run):
        return min(np.linalg.norm(run - other, axis=1).mean() for other in runs(b, len(run)))

    lengths = range(1, min(len(a), len(b)) + 1)
    return np.mean([np.exp(-np.mean([nearest_run(run) for run in runs(a, k)])) for k in lengths])


def slow_measures(a, b, times_a, times_b, centers):
    multimatch = slow_multimatch(a, b, times_a, times_b)
    repeats = [[round(time / 50) for time in times] for times in (times_a, times_b)]
    edits = -best_alignment(cells(a, 5, 5), cells(b, 5, 5), lambda u, v: -(u != v), -1)
    common = best_alignment(nearest(a, centers), nearest(b, centers), lambda u, v: int(u == v), 0)
    return {f"multimatch_{name}": each for name, each in zip(ASPECTS, multimatch, strict=True)} | {
        "scanmatch": slow_scanmatch(a, b),
        "scanmatch_duration": slow_scanmatch(a, b, *repeats),
        "edit_distance": edits,
        "stde": slow_stde(a, b),
        "dtw": cheapest_route(a, b)[0],
        "sequence_score": common / max(len(a), len(b)),
    }


@pytest.mark.parametrize("seed", range(3))
def test_every_pair_scores_as_the_slow_versions_do(seed):
    predicted, observed = scanpaths(seed, [7, 1, 3, 4]), scanpaths(seed + 10, [5, 2, 9])
    similarities, centers = (
        Similarities(predicted, observed, CHEN),
        cluster_centers(observed, SHAPE),
    )
    values = {metric: similarities.of(metric) for metric in SIMILARITIES}
    for i, j in np.ndindex(4, 3):
        times = predicted.split(predicted.durations)[i], observed.split(observed.durations)[j]
        expected = slow_measures(predicted.paths[i], observed.paths[j], *times, centers)
        ours = {metric: values[metric][i, j] for metric in SIMILARITIES}
        assert ours == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("protocol", SCANPATH_PROTOCOLS)
def test_a_scanpath_matches_itself_perfectly_and_all_but_stde_are_symmetric(protocol):
    paths = scanpaths(0, [3, 8, 20, 5])
    similarities = Similarities(paths, paths, protocol)
    for metric in SIMILARITIES:
        values, (low, high) = similarities.of(metric), SCANPATH_METRICS[metric].bounds
        assert values.diagonal() == pytest.approx(int(SCANPATH_METRICS[metric].higher_is_better))
        assert low <= values.min() < values.max() <= high
        assert np.allclose(values, values.T) == (metric != "stde")


@pytest.mark.parametrize("pairing", ["all", "best"])
def test_an_image_scores_the_mean_of_its_pairs_and_no_observer_meets_themself(pairing):
    observed, protocol = scanpaths(1, [4, 6, 2, 5]), replace(CHEN, pairing=pairing)
    statistics = measure_observers(observed, protocol, SIMILARITIES)
    for metric in SIMILARITIES:
        values = Similarities(observed, observed, protocol).of(metric)
        rows = [np.delete(row, index) for index, row in enumerate(values)]
        rows = [row[~np.isnan(row)] for row in rows if not np.isnan(row).all()]
        best = max if SCANPATH_METRICS[metric].higher_is_better else min
        kept = np.concatenate(rows) if pairing == "all" else [best(row) for row in rows]
        assert statistics[metric] == pytest.approx(np.mean(kept))
        assert statistics[f"{metric}_count"] == len(kept)


def test_an_image_weighs_nothing_where_a_metric_is_not_defined():
    observed, nothing = scanpaths(0, [4, 5]), Scanpaths([], SHAPE)
    cases = [
        (scanpaths(1, [4], timed=False), observed),
        (scanpaths(2, [2], timed=False), observed),
        (nothing, observed),
        (observed, nothing),
    ]
    measured = [measure_scanpaths(*case, CHEN, SCANPATH_METRICS) for case in cases]
    scores = ScanpathScores(CHEN, stack(measured))
    assert all(np.isfinite(values).all() for values in scores.statistics.values())
    assert [metric for metric in SIMILARITIES if not scores.has(metric)] == [*DURATION_METRICS]
    vector = "multimatch_vector"
    assert scores.per_image(vector).mean() == pytest.approx(measured[0][vector])
    assert np.isnan(scores.own("dtw")).tolist() == [False, False, True, True]


def test_an_unknown_duration_takes_only_its_scanpath_out_of_the_measures_of_duration():
    observed, whole = scanpaths(0, [4, 5]), scanpaths(1, [4, 6])
    durations = whole.split(whole.durations.copy())
    durations[1][-1] = np.nan
    gapped = Scanpaths(whole.paths, SHAPE, durations=durations)
    first = Scanpaths(whole.paths[:1], SHAPE, durations=durations[:1])
    ours, of_first, of_whole = (
        measure_scanpaths(each, observed, CHEN, SIMILARITIES) for each in (gapped, first, whole)
    )
    for metric in SIMILARITIES:
        assert ours[metric] == (of_first if metric in DURATION_METRICS else of_whole)[metric]


def test_padding_adds_fixations_in_the_corner_of_the_frame():
    short, observed = Scanpaths([[(50, 40)]], SHAPE, durations=[[90]]), scanpaths(0, [4, 5])
    corner = (130 / 512, 90 / 384)
    by_hand = Scanpaths([[(50, 40), corner, corner]], SHAPE, durations=[[90, 1, 1]])
    ours, padded = (
        measure_scanpaths(each, observed, SCANDIFF, SIMILARITIES) for each in (short, by_hand)
    )
    differing = [metric for metric in SIMILARITIES if ours[metric] != padded[metric]]
    assert set(differing) <= {"edit_distance", "stde", "dtw"}
    assert "dtw" in differing


def test_only_the_chosen_fixations_are_compared_and_any_size_is_stretched():
    observed, predicted = scanpaths(0, [6, 7, 1]), scanpaths(1, [5, 4], timed=False)
    flags = observed.split(observed.numbers > 1)
    chosen = Scanpaths(observed.paths, SHAPE, chosen=flags)
    cut = Scanpaths([path[1:] for path in observed.paths], SHAPE)
    ours = measure_scanpaths(predicted.stretched_to((45, 260)), chosen, CHEN, SIMILARITIES)
    for key, value in measure_scanpaths(predicted, cut, CHEN, SIMILARITIES).items():
        assert ours[key] == pytest.approx(value)


def test_the_stored_summary_counts_saccades_as_one_sees_them():
    right_up_still = Scanpaths([[(0, 80), (66, 80), (66, 70), (66, 70)], [(5, 5)]], SHAPE)
    statistics = measure_observers(right_up_still, CHEN, [])
    assert np.flatnonzero(statistics["observed_saccade_directions"]).tolist() == [0, 6]
    assert np.flatnonzero(statistics["observed_saccade_lengths"]).tolist() == [0, 3, 20]
    assert statistics["observed_shown_lengths"].tolist() == [4, 1]
    assert statistics["observed_shown_points"][0, 2] == pytest.approx([66 / 130, 70 / 90])


@pytest.mark.parametrize("seed", range(2))
def test_the_mean_shift_finds_the_clusters_of_scikit_learn(seed):
    points = scanpaths(seed, [30]).points
    bandwidth = estimated_bandwidth(points)
    assert bandwidth == pytest.approx(estimate_bandwidth(points))
    for factor in (0.3, 1):
        theirs = MeanShift(bandwidth=factor * bandwidth).fit(points).cluster_centers_
        assert mean_shift(points, factor * bandwidth) == pytest.approx(theirs)


@pytest.mark.parametrize("count", [1, 3, 10])
def test_fixations_on_one_spot_are_one_cluster(count):
    observed = Scanpaths([[(0.1, 7.3)] * count], SHAPE)
    assert len(cluster_centers(observed, SHAPE)) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": [[(130, 0)]]}, "outside the 130×90 image"),
        ({"paths": [[(np.nan, 0)]]}, "outside"),
        ({"paths": [np.ones((1001, 2))]}, "past the limit of 1,000"),
        ({"paths": [[(1, 1)]], "durations": [[1, 2]]}, "as many durations"),
        ({"paths": [[(1, 1)]], "durations": [[-1]]}, "not negative"),
        ({"paths": [[(1, 1)]], "durations": [[2e6]]}, "in milliseconds"),
        ({"paths": [np.ones((1000, 2))] * 11}, "past the limit of 100,000,000 pairs"),
    ],
)
def test_bad_scanpaths_are_refused(arguments, message):
    metrics = ["scanmatch_duration", "sequence_score"]
    with pytest.raises(InputError, match=message):
        measure_observers(Scanpaths(shape=SHAPE, **arguments), CHEN, metrics)


def test_too_many_fixations_are_not_clustered():
    with pytest.raises(InputError, match="at most 10,000 fixations"):
        cluster_centers(Scanpaths([np.ones((1000, 2))] * 11, SHAPE), SHAPE)


def test_osie_scores_as_in_the_original_programs(data_dir, reference_dir):
    images = loadmat(data_dir / "osie/data/eye/fixations.mat", simplify_cells=True)["fixations"]
    observers = {image["img"]: image["subjects"] for image in images}
    with (reference_dir / "scanpaths/scanpaths.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 60
    for row in rows:
        recorded = observers[row["image"]]
        paths = [np.column_stack([each["fix_x"], each["fix_y"]]) for each in recorded]
        durations = [np.atleast_1d(each["fix_duration"]) for each in recorded]
        everyone = Scanpaths(paths, (600, 800), durations=durations)
        moved = Scanpaths([path - 1 for path in paths], (600, 800), durations=durations)
        human, model = int(row["observer_a"]) - 1, int(row["observer_b"]) - 1
        chen, scandiff = (Similarities(everyone, everyone, each) for each in (CHEN, SCANDIFF))
        chen_moved = Similarities(moved, moved, CHEN)
        ours = {f"mm_{aspect}": chen.of(f"multimatch_{aspect}") for aspect in ASPECTS} | {
            "scanmatch": chen.of("scanmatch"),
            "scanmatch_duration": chen.of("scanmatch_duration"),
            "sed_5": chen.of("edit_distance"),
            "sed_10": scandiff.of("edit_distance"),
            "stde": chen.of("stde"),
            "stde_swapped": chen.of("stde").T,
            "dtw": chen.of("dtw"),
            "sequence_score": scandiff.of("sequence_score"),
            "scanmatch_minus1": chen_moved.of("scanmatch"),
            "scanmatch_duration_minus1": chen_moved.of("scanmatch_duration"),
            "sed_5_minus1": chen_moved.of("edit_distance"),
        }
        for column, values in ours.items():
            expected = pytest.approx(float(row[column] or "nan"), abs=1e-6, nan_ok=True)
            assert values[model, human] == expected, (row["image"], column)
        padded = everyone.padded(3, (384, 512))
        centers = cluster_centers(padded, (384, 512))
        assert len(centers) == int(row["clusters"])
        labels = padded.split(nearest(padded.points_in((384, 512)), centers))
        assert " ".join(map(str, labels[model][:16])) == " ".join(row["clusters_b"].split()[:16])
