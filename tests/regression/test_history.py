"""`history` on made-up scores, whose true course is known, and on stored runs."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import salbench
from salbench.cli.main import main
from salbench.regression.baseline import Baseline, DatasetScores, MethodScores
from salbench.reports.history.tables import to_markdown
from salbench.runs.code_version import CodeVersion
from salbench.runs.unfinished import mark_unfinished
from tests.test_docs import blocks

STORED = Path(__file__).parents[1] / "stored"
IMAGES = 12
DIFFICULTY = np.linspace(0.1, 0.5, IMAGES)


def method(added_mae=0, base="net", **fields):
    scores = {"pysod": {"mae": list(DIFFICULTY + added_mae)}}
    return MethodScores(base=base, scores=scores, maps=[0] * IMAGES, **fields)


def run_of(methods, **fields):
    """Return a run of some methods, or of one that is called net."""
    methods = methods if isinstance(methods, dict) else {"net": methods}
    usual = {"kind": "objects", "protocols": ["pysod"], "units": "images", "methods": methods}
    usual |= {"images": list(map(str, range(IMAGES))), "images_digest": "", "truth_digest": ""}
    return Baseline(datasets={"set": DatasetScores(**usual | fields)})


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Save runs as files that are called 1, 2, …, or as named, and return their names."""
    monkeypatch.chdir(tmp_path)

    def save(runs, names=None):
        names = names or [str(number) for number in range(1, len(runs) + 1)]
        for name, run in zip(names, runs, strict=True):
            (run if isinstance(run, Baseline) else run_of(run)).save(Path(name))
        return names

    return save


def story(history):
    return [(each.since, each.run, each.is_drift, each.recovered_at) for each in history.losses]


@pytest.mark.parametrize(
    ("thousandths", "expected"),
    [
        ([0, 1, 0, -9], []),
        ([0, 0, 10, 10, 11], [("2", "3", False, "")]),
        ([0, 2, 4, 5], [("1", "3", True, "")]),
        ([20, 0, 2, 4], [("2", "4", True, "")]),  # it is still far better than at first
        ([0, 10, 10, 1], [("1", "2", False, "4")]),
        ([0, 10, 0, 10], [("1", "2", False, "3"), ("3", "4", False, "")]),
        ([0, 10, 20, 10], [("1", "2", False, ""), ("2", "3", False, "4")]),
    ],
)
def test_steps_drifts_and_recoveries(saved, thousandths, expected):
    names = saved([method(each / 1000) for each in thousandths])
    assert story(salbench.history(names)) == expected
    assert main(["history", *names]) == any(not recovered for *_, recovered in expected)


def test_a_score_that_should_be_high_gets_worse_by_falling(saved):
    runs = [
        method().model_copy(update={"scores": {"pysod": {"max_f": [f] * IMAGES}}})
        for f in (0.5, 0.6, 0.4)
    ]
    assert story(salbench.history(saved(runs))) == [("2", "3", False, "")]


@given(st.integers(0, 1000), st.floats(-0.05, 0.05), st.sampled_from([1, 3]))
def test_two_runs_get_the_verdict_of_compare(seed, shift, repeats):
    rng, names = np.random.default_rng(seed), [f"net-{each}" for each in range(repeats)]
    runs = [
        run_of(
            {name: method(rng.normal(mean, 0.02, IMAGES)) for name in names},
            repeats={"Net": names} if repeats > 1 else {},
        )
        for mean in (0, shift)
    ]
    history, comparison = salbench.history(runs), salbench.compare(*runs)
    (step,) = history.steps.values()
    assert step.judgement == comparison.changes[0].metrics[0].judgement
    assert history.regressed == comparison.regressed


def noisy_history(rng, drift, **options):
    noise = rng.normal(0, 0.002, (8, IMAGES))
    runs = [run_of(method(each + drift * place)) for place, each in enumerate(noise)]
    return salbench.history(runs, **options)


def test_false_alarms_stay_within_5_percent_over_all_the_looks():
    rng = np.random.default_rng(0)
    histories = [noisy_history(rng, 0, tolerances={"mae": 0}) for _ in range(100)]
    assert {history.looks for history in histories} == {28}
    uncorrected = [
        any(step.differences.mean() > step.sample.margin(0.05) for step in each.steps.values())
        for each in histories
    ]
    assert sum(bool(history.losses) for history in histories) <= 5 < 10 < sum(uncorrected)


def test_a_drift_of_a_third_of_the_tolerance_a_run_is_found():
    rng = np.random.default_rng(0)
    assert sum(noisy_history(rng, 0.001).regressed for _ in range(20)) >= 18


def test_runs_with_equal_scores_are_no_further_looks(saved):
    assert salbench.history(saved([method(each) for each in (0, 0, 0.1, 0.1, 0)])).looks == 1


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("run1 run10 run2", "run1 run2 run10"),
        ("run10.json run1.json run2.json", "run1.json run2.json run10.json"),  # as in en_US
        ("start v0.10 v0.9", "start v0.9 v0.10"),
        ("1-base 10-deep 2-wide", "1-base 2-wide 10-deep"),
        ("v0.10.json v0.9.1.json v0.9.json", "v0.9.json v0.9.1.json v0.10.json"),
        ("w0.05 w0.15 w0.2", "w0.05 w0.15 w0.2"),
        ("12ab 3fa9", "12ab 3fa9"),
        ("before after", "before after"),
        ("31-01 01-02", "31-01 01-02"),
    ],
)
def test_a_shells_order_is_undone_and_the_users_is_kept(saved, names, expected):
    names = saved([method()] * len(names.split()), names.split())
    assert salbench.history(names).runs == expected.split()
    assert salbench.history(names, order="given").runs == names


def test_uncommitted_changes_come_after_their_commit_unless_the_runs_are_numbered(saved):
    clean = CodeVersion(commit="a" * 40, commit_date="2026-01-01")
    edited = clean.model_copy(update={"has_uncommitted_changes": True})
    runs = [method(0.01, code=edited), method(code=clean)]
    assert story(salbench.history(saved(runs, ["idea", "main"]))) == [("main", "idea", False, "")]
    assert story(salbench.history(saved(runs, ["run1", "run2"]))) == []


def test_runs_are_put_in_the_order_of_their_commits(saved):
    def made(date, count):
        return method(code=CodeVersion(commit="a" * 40, commit_date=date, commit_count=count))

    rival = made("2030-01-01T00:00:00+00:00", 1).model_copy(update={"base": "rival"})
    # Two are of one second, as after a rebase, and the earliest is in another time zone.
    own = [made("2026-01-01T10:00:00+00:00", count) for count in (8, 7)]
    own.append(made("2026-01-01T12:00:00+08:00", 6))
    names = saved([{"net": each, "rival": rival} for each in own], ["a", "b", "c"])
    assert salbench.history(names).runs == ["c", "b", "a"]
    names += saved([method()], ["d"])
    assert salbench.history(names).runs == names
    with pytest.raises(salbench.InputError, match="no method has a commit in every run"):
        salbench.history(names, order="commit")


def test_methods_come_go_and_fail(saved):
    old, new = method(base="old"), method(base="a:b")
    runs = [
        {"net": method(), "old": old},
        run_of({"old": old, "a:b": new}, failures={"net": "it raised"}),
        {"net": method(0.1), "a:b": method(0.1, "a:b")},
    ]
    history = salbench.history(saved(runs))
    assert [(each.method, each.since) for each in history.losses] == [("net", "1"), ("a:b", "2")]
    assert history.gaps == ["net failed on set in 2: it raised", "old on set ends with 2"]


def test_checkpoints_and_renamed_methods_are_followed(saved):
    names = saved([{f"net@epoch={n}": method(n / 10)} for n in (2, 1, 3)])
    assert story(salbench.history(names)) == [("2", "3", False, "")]
    names = saved([{"old": method(base="old")}, {"new": method(0.1, "new")}])
    with pytest.raises(salbench.InputError, match="OLD:NEW"):
        salbench.history(names)
    assert salbench.history(names, methods=["old:new"]).losses[0].method == "old → new"


def test_a_row_of_repeats_is_followed_with_its_luck(saved):
    def trainings(*added):
        return {f"s{seed}": method(each, f"s{seed}") for seed, each in enumerate(added)}

    runs = [trainings(0, 0.02, -0.02), trainings(0.02, -0.01, 0.01)]
    assert salbench.history(saved(runs)).regressed
    assert not salbench.history(saved(runs), repeats={"Ours": "s*"}).regressed
    # Only the latest run declares the row, and has a further repeat.
    runs.append(run_of(trainings(0.3, 0.31, 0.29, 0.3), repeats={"Ours": ["s0", "s1", "s2", "s3"]}))
    history = salbench.history(saved(runs))
    assert [(each.method, each.run) for each in history.losses] == [("Ours", "3")]
    assert "repeats 3 → 4" in to_markdown(history)


def test_a_run_on_other_ground_truth_is_set_only_against_its_like(saved):
    runs = [method(), run_of(method(0.2), truth_digest="other"), method(0.1)]
    history = salbench.history(saved(runs))
    assert story(history) == [("1", "3", False, "")]
    assert "2 cannot be compared with 1: on set the runs have other ground" in history.gaps[0]
    with pytest.raises(salbench.InputError, match="other ground truth"):
        salbench.history(["1", "2"])


def test_a_protocol_that_goes_leaves_the_other_one_compared(saved):
    scores = method().scores
    both = method().model_copy(update={"scores": scores | {"cheng": scores["pysod"]}})
    history = salbench.history(saved([run_of(both, protocols=["pysod", "cheng"]), method(0.1)]))
    assert story(history) == [("1", "2", False, "")]
    assert history.gaps == ["the protocol cheng of net on set ends with 1"]


def test_the_example_in_the_docs(saved, capsys):
    Path("runs").mkdir()
    saved([method(each) for each in (0, 0.0015, 0.003)], ["runs/1", "runs/2", "runs/10"])
    exec(blocks("history.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("mae 1 10 ")


def test_times_are_compared_only_if_taken_alike(saved):
    runs = [method(seconds=seconds, machine="here") for seconds in (1, 1.3, 9, 9, 1.6)]
    runs[2] = method(seconds=9, machine="there")
    runs[3] = method(seconds=9, machine="here", disturbed=True)
    names = saved(runs)
    assert not salbench.history(names).regressed
    history = salbench.history(names, max_slowdown=1.5)
    assert story(history) == [("1", "5", True, "")]
    assert "in 3, 4 is missing, disturbed" in history.gaps[0]
    assert "timed on there" in to_markdown(history)
    with pytest.raises(salbench.InputError, match="cannot compare times"):
        salbench.history(names[1:4], max_slowdown=1.5)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_older_formats_give_the_scores_and_intervals_of_their_tables(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    frame = salbench.history([folder / "baseline.json", folder]).to_frame()
    keys = ["dataset", "method", "protocol", "metric"]
    both = frame.merge(salbench.Results.open(folder).summary(), on=keys)
    assert len(both) == (frame.metric != "seconds").sum() > 0
    for column in ("value", "low", "high"):
        assert np.allclose(both[f"{column}_x"], both[f"{column}_y"], atol=1e-5)
    assert set(frame.verdict.dropna()) == {"same"}
    mark_unfinished(folder)
    with pytest.raises(salbench.InputError, match="has not finished"):
        salbench.history([folder / "baseline.json", folder])


def test_the_files(saved, capsys):
    def made(added, numpy):
        code = CodeVersion(commit="b" * 40, commit_date="2026-01-01", libraries={"numpy": numpy})
        return {"=$a_|": method(added, code=code, seconds=1.5, seconds_by_image=[1, 2])}

    names = saved([made(0, "1.0"), made(0.1, "2.0")], ["$x^$", "y"])
    assert main(["history", *names, "--out", "out", "--json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["headline"] == "First worse at y (commit bbbbbbb): MAE of =$a_| on set"
    with Path("out/history.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["metric"], row["worse_than"]) for row in rows[:2]] == [
        ("mae", ""),
        ("mae", "$x^$"),
    ]
    assert [rows[3][key] for key in ("method", "low", "high")] == ["'=$a_|", "1.0", "2.0"]
    (picture,) = Path("out").glob("*.png")
    text = Path("out/history.md").read_text(encoding="utf-8")
    assert "numpy 1.0 → 2.0" in text and f"]({picture.name})" in text

    assert main(["history", *saved([method()] * 2), "--out", "out"]) == 0
    assert not picture.exists()
    Path("out/history.md").write_text("mine")
    assert main(["history", *names, "--out", "out"]) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("1", "two runs or more"),
        ("1 3", "no run or baseline at 3"),
        ("1 2 --metrics mea", "unknown metric"),
        ("1 2 --metrics auc", "no run has auc"),
        ("1 2 --methods other", "no run has scores for other"),
        ("1 2 --datasets other", "no run has other"),
        ("1 2 --tolerance mae=-1", "at least 0"),
        ("1 2 --out 1", "is a file"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_2(saved, capsys, words, message):
    saved([method()] * 2)
    assert main(["history", *words.split()]) == 2
    assert message in capsys.readouterr().err
