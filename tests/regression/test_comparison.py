import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import salbench
from salbench.cli.main import main
from salbench.regression.verdicts import judge
from salbench.runs.estimates import Sample
from salbench.testing import assert_no_regression
from tests.promises.scenes import make_scene


def verdict(differences, tolerance=0.003, comparisons=1):
    sample = Sample(differences)
    return judge(sample, higher_is_better=True, tolerance=tolerance, comparisons=comparisons)


@pytest.mark.parametrize(
    ("shift", "noise", "expected"),
    [
        (-0.02, 0.02, "worse"),
        (0.02, 0.02, "better"),
        (-0.001, 0.001, "same"),
        (-0.005, 0.2, "inconclusive"),
    ],
)
def test_the_four_verdicts(shift, noise, expected):
    assert verdict(shift + noise * np.tile([-1, 1], 50)).verdict == expected


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30))
def test_swapping_the_runs_mirrors_the_verdict(differences):
    forward, backward = (verdict(sign * np.array(differences)).verdict for sign in (1, -1))
    assert backward == {"better": "worse", "worse": "better"}.get(forward, forward)


@pytest.mark.parametrize("images", [4, 60])
def test_false_alarms_and_power_are_as_stated(images):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.05, (200, images))
    judged = [verdict(row, tolerance=0) for row in noise]
    assert np.mean([j.verdict == "worse" for j in judged]) <= 0.05
    drop = np.mean([j.detectable_drop for j in judged])
    assert (
        0.65
        < np.mean([verdict(row - drop, tolerance=0).verdict == "worse" for row in noise])
        < 0.92
    )


def test_more_comparisons_widen_the_interval():
    differences = np.random.default_rng(0).normal(size=50)
    assert verdict(differences, comparisons=20).low < verdict(differences).low


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.chdir(project.folder)

    def run(out, **settings):
        project.compute(out=out, **{"methods": ["rc"]} | settings)
        return out

    return run


def test_a_regression_in_every_form(run, capsys):
    run("base"), run("new", set={"rc": {"blur": 0.5}})
    assert main(["baseline", "base"]) == 0
    assert main(["compare", "baseline.json", "base"]) == 0
    assert "maps are identical" in capsys.readouterr().out
    assert main(["compare", "new", "base"]) == 0
    assert main(["compare", "base", "new", "--out", "report"]) == 1
    change = json.loads(Path("report/comparison.json").read_text())["changes"][0]
    assert (change["new_method"], change["changed_maps"]) == ("rc@blur=0.5", 6)
    assert "**worse**" in Path("report/comparison.md").read_text(encoding="utf-8")
    assert Path("report/comparison.html").read_text(encoding="utf-8").count("<img") == 24
    assert main(["compare", "base", "new", "--metrics", "mae", "--tolerance", "mae=1"]) == 0
    with pytest.raises(AssertionError, match="Regression"):
        assert_no_regression("baseline.json", "new")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"limit": 3}, "other images"),
        ({"protocols": {"objects": ["pysod"]}}, "other protocols"),
        ({"methods": ["sr"]}, "has no rc"),
        ({}, "other ground truth"),
    ],
)
def test_runs_that_cannot_be_compared(settings, cause, run, capsys):
    run("base")
    if not settings:
        Image.new("1", (64, 48), 1).save("masks/图 2.png")
    assert main(["compare", "base", run("new", **settings)]) == 2
    assert cause in capsys.readouterr().err


def test_another_revision_of_a_protocol_is_no_regression(run, capsys):
    main(["baseline", run("base")])
    stored = json.loads(Path("baseline.json").read_text())
    stored["datasets"]["shapes"]["revisions"] = {"zhai2021": 7}
    Path("baseline.json").write_text(json.dumps(stored))
    assert main(["compare", "baseline.json", run("new", set={"rc": {"blur": 0.5}})]) == 2
    assert "revisions 7 and 1 of the protocol zhai2021" in capsys.readouterr().err


def test_time_fails_only_when_asked_and_only_on_one_machine(run):
    main(["baseline", run("base", timing_images=2)])
    stored = json.loads(Path("baseline.json").read_text())
    timing = stored["datasets"]["shapes"]["methods"]["rc"]

    def against(*options, **changes):
        for name, values in (("new.json", {}), ("old.json", {"seconds": 0.1} | changes)):
            timing.update(
                {"seconds": 1, "disturbed": False, "machine": "m", "clock": "cpu"} | values
            )
            Path(name).write_text(json.dumps(stored))
        return main(["compare", "old.json", "new.json", *options])

    assert timing["seconds"] > 0
    assert (against(), against("--max-slowdown", "2")) == (0, 1)
    for unlike in ({"machine": "another"}, {"clock": "wall"}, {"disturbed": True}):
        assert against("--max-slowdown", "2", **unlike) == 2


def test_results_can_be_compared_even_after_their_folder_is_reused(run):
    before = salbench.Results.open(run("out"))
    after = salbench.Results.open(run("out", set={"rc": {"blur": 0.5}}))
    assert assert_no_regression(before, before).changes[0].changed_maps == 0
    assert salbench.compare(before, after).changes[0].changed_maps == 6
    with pytest.raises(AssertionError, match="Regression"):
        assert_no_regression(before, after)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "[" * 100_000,
        lambda text: text.replace('"maps": [', '"maps": ' + "[" * 100_000),
        lambda text: re.sub(r'("mae": \[)[^,]+', r"\1NaN", text),
        lambda text: text.replace('"zhai2021": {', '"another": {'),
    ],
)
def test_a_damaged_baseline_is_no_regression(damage, run, capsys):
    main(["baseline", run("base")])
    Path("baseline.json").write_text(damage(Path("baseline.json").read_text()))
    capsys.readouterr()
    for sides in (["baseline.json", "base"], ["base", "baseline.json"]):
        assert main(["compare", *sides]) == 2
        assert capsys.readouterr().err == (
            "salbench: baseline.json is damaged, or was not made by `salbench baseline`\n"
        )


def test_an_internal_error_is_no_regression(run, monkeypatch, capsys):
    monkeypatch.setattr("salbench.regression.comparison.judge", None)
    assert main(["compare", run("base"), "base"]) == 2
    assert "internal error: TypeError" in capsys.readouterr().err


def test_a_run_with_fewer_metrics_does_not_narrow_the_gate(tmp_path):
    make_scene(tmp_path, "binary", np.random.default_rng(0))
    masks, report = tmp_path / "masks", {"formats": []}
    whole, narrow = (
        salbench.evaluate(masks, masks=masks, metrics=metrics, out=tmp_path / out, report=report)
        for out, metrics in (("whole", None), ("narrow", ["max_f"]))
    )
    with pytest.raises(salbench.InputError, match="has no mae"):
        salbench.compare(whole, narrow, units="images")
    assert not salbench.compare(narrow, whole, units="images").regressed
