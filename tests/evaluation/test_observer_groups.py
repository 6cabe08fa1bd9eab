"""Each group is scored as its own table would be, and the test keeps its rate of false alarms."""

import contextlib
import tempfile
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import stats

import salbench
from salbench.datasets.gaze.recording import Gaze
from salbench.evaluation.folders import Folders, split_keywords
from salbench.evaluation.observers.pair import Pair, seen_by
from salbench.evaluation.observers.splits import holm, make_splits, p_value, welch_sizes
from salbench.metrics import find_protocol
from salbench.metrics.fixations.by_observer import SUBSET_METRICS
from tests.evaluation.studies import GAZE, by_metric, make_study, write_table
from tests.promises.scenes import NAMES, SHAPE, save

GROUPED = GAZE | {"observer_groups": "diagnosis"}


@pytest.fixture
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compared(**options):
    return salbench.evaluate("ours", **GROUPED | options).observer_groups


def opened_study(**options):
    return Folders(["ours"], *split_keywords(GAZE | options)).opened["gaze"]


@settings(max_examples=15, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32),
    sizes=st.sampled_from([{"a": 3, "b": 3}, {"a": 2, "b": 4}, {"a": 3, "b": 2, "c": 3}]),
    missing=st.sampled_from([0, 0.35]),
    map_kind=st.sampled_from(["8 bits", "small", "log-density"]),
    options=st.fixed_dictionaries(
        {"protocol": st.sampled_from(["qian2013", "mit", "pysaliency"])},
        optional={
            "by_sequence": st.just(True),
            "weight": st.just("duration"),
            "order": st.just("2-"),
            "ig_baseline": st.sampled_from(["human", "center-fitted"]),
        },
    ),
)
def test_a_group_scores_as_a_table_of_its_rows_alone(seed, sizes, missing, map_kind, options):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = make_study(seed, sizes, missing=missing, map_kind=map_kind)
        found = salbench.evaluate("ours", **GROUPED, **options)
        pooled = salbench.evaluate("ours", **GAZE, **options)
        assert (found.scores, found.remarks) == (pooled.scores, pooled.remarks)
        alone = {}
        for group in sizes:
            write_table("gaze.csv", [row for row in rows if row[2] == group])
            alone[group] = salbench.evaluate("ours", **GAZE, **options).scores
    assert len(found.observer_groups.differences) >= 7 * len(list(combinations(sizes, 2)))
    for each in found.observer_groups.differences:
        expected = alone[each.first][each.metric], alone[each.second][each.metric]
        assert (each.first_score, each.second_score) == pytest.approx(expected, abs=1e-9)
        if each.difference is not None and not missing and options["protocol"] != "pysaliency":
            assert each.difference == pytest.approx(expected[0] - expected[1], abs=1e-9)


@pytest.mark.parametrize(
    ("map_kind", "options", "inexact"),
    [
        ("8 bits", {"protocol": "qian2013"}, []),
        ("float", {"protocol": "mit", "weight": "duration", "by_sequence": True}, ["sim"]),
        ("log-density", {"protocol": "qian2013"}, ["sim"]),
    ],
)
def test_each_split_has_the_difference_of_scoring_it_anew(in_a_folder, map_kind, options, inexact):
    """These images are too small for a grid to change anything."""
    make_study(1, {"a": 3, "b": 3}, map_kind=map_kind)
    opened = opened_study(metrics=SUBSET_METRICS, **options)
    protocol, observers = (
        find_protocol(options["protocol"]),
        np.array(["a1", "a2", "a3", "b1", "b2", "b3"]),
    )
    pair = Pair(opened, protocol, observers[:3], observers[3:])
    permuted = pair.permute({"ours": SUBSET_METRICS})
    for index in (0, 4, 9):
        sides = observers[pair.splits[index]], observers[~pair.splits[index]]
        first, second = (seen_by(opened, each).evaluate(protocol, 1)["ours"] for each in sides)
        for metric in SUBSET_METRICS:
            tolerance = 0.01 if metric in [*inexact, "contrast"] else 1e-5
            expected = pytest.approx(first[metric] - second[metric], abs=tolerance)
            assert permuted["ours", metric].differences[index] == expected, metric


def test_the_p_is_that_of_permuting_welchs_p():
    values, splits = np.random.default_rng(0).normal(size=(1, 10)), make_splits(3, 7)
    differences = splits @ values[0] / 3 - ~splits @ values[0] / 7
    weights, shares = np.ones((len(splits), 1)), np.full((1, 10), 0.1)
    sizes = welch_sizes(splits, differences, weights, shares, (values - values.mean()) / 10)
    expected = stats.permutation_test(
        (values[0, :3], values[0, 3:]),
        lambda a, b, axis: stats.ttest_ind(a, b, axis=axis, equal_var=False).pvalue,
        alternative="less",
    )
    assert 2 * np.exp(-sizes[0]) == pytest.approx(expected.statistic)
    assert p_value(sizes) == pytest.approx(expected.pvalue)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_sampled_splits_keep_the_sizes_and_start_with_the_real_one():
    splits = make_splits(12, 12)
    assert splits.shape == (2000, 24) and splits[0, :12].all() and {*splits.sum(axis=1)} == {12}
    assert (splits == make_splits(12, 12)).all()


def rate_of_alarms(sizes, spreads, shift, metric, trials):
    """Simulate observers who each have their own chance of looking at the map's bright half."""
    make_study(0, {"a": 1})
    for name in NAMES:
        save(Path("ours", name), np.uint8(np.indices(SHAPE)[1] >= 16) * 200 + 20)
    opened, rng, alarms = opened_study(), np.random.default_rng(0), []
    observers = np.array([f"{number:02}" for number in range(sum(sizes))])
    for _ in range(trials):
        chances = rng.normal(np.repeat([0.5 + shift, 0.5], sizes), np.repeat(spreads, sizes))
        is_bright = rng.random((len(observers), 40)) < chances[:, None]
        x = (rng.integers(16, size=is_bright.shape) + 16 * is_bright).ravel()
        points = np.column_stack([x, rng.integers(24, size=len(x))])
        gaze = {NAMES[0]: Gaze(points, SHAPE, observers.repeat(40))}
        study = replace(opened, dataset=opened.dataset.keeping(gaze))
        pair = Pair(study, find_protocol("qian2013"), *np.split(observers, sizes[:1]), 200)
        alarms.append(pair.p(pair.permute({"ours": [metric]})["ours", metric], metric) < 0.05)
    return np.mean(alarms)


def test_false_alarms_are_rare_and_a_real_shift_is_found(in_a_folder):
    assert rate_of_alarms((7, 7), (0.1, 0.1), 0, "cc", trials=300) <= 0.07
    # A small group with a wide spread is the hard case: an unstudentised test gives 0.16.
    assert rate_of_alarms((8, 24), (0.2, 0.05), 0, "nss", trials=300) <= 0.07
    assert rate_of_alarms((7, 7), (0.1, 0.1), 0.25, "nss", trials=30) >= 0.8


def test_a_group_that_mostly_drops_out_raises_no_more_alarms(in_a_folder):
    """Its last two observers carry all of the later images, and so their noise does too."""
    make_study(0, {"a": 1})
    opened, rng, alarms = opened_study(), np.random.default_rng(0), []
    observers = np.array([f"{number:02}" for number in range(20)])
    for _ in range(400):
        gaze = {}
        for name in NAMES:
            viewers = (observers if name == NAMES[0] else observers[:12]).repeat(4)
            gaze[name] = Gaze(rng.integers(SHAPE[::-1], size=(len(viewers), 2)), SHAPE, viewers)
        study = replace(opened, dataset=opened.dataset.keeping(gaze))
        pair = Pair(study, find_protocol("qian2013"), *np.split(observers, 2), 200)
        alarms.append(pair.p(pair.permute({"ours": ["nss"]})["ours", "nss"], "nss") < 0.05)
    assert np.mean(alarms) <= 0.07


def test_more_fixations_in_one_group_are_pointed_out(in_a_folder):
    rows = make_study(0, {"a": 4, "b": 4})
    write_table("gaze.csv", [row for i, row in enumerate(rows) if row[2] == "a" or i % 2])
    assert "fixations, which by itself changes CC" in compared(metrics=["cc"]).remarks[-1]
    assert "by itself" not in " ".join(compared(metrics=["cc"], order="1").remarks)


def test_what_depends_on_the_number_of_observers_needs_equal_groups(in_a_folder):
    make_study(0, {"a": 4, "b": 5})
    comparison = compared(ig_baseline="center-fitted")
    found = by_metric(comparison)
    with_difference = {metric for metric in found if found[metric].difference is not None}
    assert with_difference == {"auc", "sauc", "nss", "auc_borji", "log_likelihood"}
    assert with_difference == {metric for metric in found if found[metric].p is not None}
    assert "CC, SIM, KL, AUC-Judd and of fitted models depend" in comparison.remarks[-1]
    assert by_metric(compared(observers="a*,b[1-4]"))["cc"].p is not None


def test_images_that_one_group_missed_make_no_difference(in_a_folder):
    rows = [row for row in make_study(0, {"a": 4}) if row[0] != NAMES[4]]
    twins = [(image, "b" + observer[1:], "b", *rest) for image, observer, _, *rest in rows]
    twins = [row for row in twins if row[0] != NAMES[0] and row[:2] != (NAMES[1], "b1")]
    write_table("gaze.csv", [*rows, *twins])
    comparison = compared()
    found = by_metric(comparison)
    assert found["cc"].first_score != pytest.approx(found["cc"].second_score)
    assert (found["cc"].difference, found["cc"].p) == (pytest.approx(0, abs=1e-12), 1)
    assert (found["sauc"].difference, found["sauc"].p) == (None, None)
    assert "the 3 of 4 images that both" in " ".join(comparison.remarks)
    assert "the 2 images that equally many saw" in " ".join(comparison.remarks)

    write_table("gaze.csv", [*(row for row in rows if row[0] == NAMES[0]), *twins])
    comparison = compared(metrics=["nss"])
    assert by_metric(comparison)["nss"].difference is None
    assert "no image in common" in comparison.remarks[-1]


def test_information_gain_has_no_p_if_an_observer_missed_an_image(in_a_folder):
    rows = make_study(0, {"a": 4, "b": 4})
    metrics = ["ig", "log_likelihood"]
    assert by_metric(compared(metrics=metrics))["ig"].p is not None
    write_table("gaze.csv", [row for row in rows if row[:2] != (NAMES[0], "a1")])
    comparison = compared(metrics=metrics)
    found = by_metric(comparison)
    assert found["ig"].p is None and found["ig"].difference is not None
    assert found["log_likelihood"].p is not None
    assert "IG has no p" in " ".join(comparison.remarks)


@pytest.mark.parametrize(
    ("sizes", "remark"),
    [
        ({"a": 3, "b": 3}, "too few observers for any p under 0.05; the least is 0.1."),
        ({"a": 4, "b": 4, "c": 4}, "too few observers for any p under 0.05; the least is 0.086."),
        ({"a": 1, "b": 30}, "a group of one observer cannot be tested."),
    ],
)
def test_too_few_observers_are_pointed_out(in_a_folder, sizes, remark):
    make_study(0, sizes)
    comparison = compared(metrics=["nss"])
    assert comparison.remarks[-1].endswith(remark)
    assert all(each.p is None or each.p > 0.05 for each in comparison.differences)


def test_equal_scores_have_a_p_of_1(in_a_folder):
    make_study(0, {"a": 5, "b": 6})
    assert by_metric(compared(ig_baseline="ours"))["ig"].p == 1
    for name in NAMES:
        save(Path("ours", name), np.full(SHAPE, 9, np.uint8))
    found = by_metric(compared())
    assert [found[metric].p for metric in ("auc", "sauc", "nss")] == [1, 1, 1]
