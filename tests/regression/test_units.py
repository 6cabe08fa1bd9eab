"""Frames of one video are not independent, so subfolders are what is resampled."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from salbench.regression.baseline import Baseline, DatasetScores, MethodScores
from salbench.runs.estimates import Sample, mean_of
from tests.promises.scenes import SHAPE, save

NO_FIGURES = {"formats": []}
TRIALS = 400


def frame_scores(rng, lengths):
    """Return scores that differ much more between sequences than between their frames."""
    return np.repeat(rng.normal(0, 0.05, len(lengths)), lengths) + rng.normal(0, 0.01, sum(lengths))


def save_baseline(path, lengths, scores):
    images = [f"{clip}/{frame}" for clip, length in enumerate(lengths) for frame in range(length)]
    method = MethodScores(base="m", scores={"pysod": {"mae": list(scores)}}, maps=[0] * len(images))
    digests = {"images_digest": "", "truth_digest": ""}
    dataset = DatasetScores(
        kind="objects",
        images=images,
        protocols=["pysod"],
        methods={"m": method},
        units="subfolders",
        **digests,
    )
    Baseline(datasets={"video": dataset}).save(path)
    return path


@pytest.mark.parametrize("lengths", [[20] * 5, [20] * 12, [10, 15, 20, 40, 80], [100] + [10] * 7])
def test_two_equally_good_methods_seldom_differ(lengths, tmp_path):
    rng, alarms = np.random.default_rng(0), {"subfolders": 0, "images": 0}
    for _ in range(TRIALS):
        sides = [
            save_baseline(tmp_path / name, lengths, frame_scores(rng, lengths)) for name in "ab"
        ]
        for units in alarms:
            (change,) = salbench.compare(*sides, units=units).changes
            alarms[units] += change.metrics[0].judgement.verdict in ("better", "worse")
    assert alarms["subfolders"] <= 0.07 * TRIALS < 0.3 * TRIALS < alarms["images"]


@pytest.mark.parametrize("lengths", [[20] * 5, [10, 15, 20, 40, 80]])
def test_an_interval_over_a_few_subfolders_holds_the_truth(lengths):
    rng, subfolders = np.random.default_rng(1), np.repeat(np.arange(len(lengths)), lengths)
    estimates = [mean_of(Sample(frame_scores(rng, lengths), subfolders)) for _ in range(TRIALS)]
    assert np.mean([each.low <= 0 <= each.high for each in estimates]) >= 0.92


def make_video(subfolders):
    """Write masks, fixations and maps. Each sequence's maps have an error of their own."""
    rng, rows = np.random.default_rng(0), ["image,x,y"]
    for clip in range(subfolders):
        haze = rng.uniform(0, 0.9)
        for name in (f"clip{clip}/{frame}" for frame in range(4)):
            mask = np.indices(SHAPE).sum(axis=0) < rng.integers(14, 18)
            save(Path("masks", name), mask)
            save(Path("ours", name), np.uint8(255 * np.maximum(mask, haze * rng.random(SHAPE))))
            rows += [f"{name},{x},{y}" for x, y in rng.integers(0, 12, (5, 2))]
    Path("gaze.csv").write_text("\n".join(rows))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate(out, **options):
    return salbench.evaluate("ours", out=out, report=NO_FIGURES, **{"masks": "masks"} | options)


def test_five_subfolders_are_the_units_and_no_score_changes():
    make_video(5)
    by_default, by_image = evaluate("default"), evaluate("images", units="images")
    assert by_default.record.datasets["masks"].units == "subfolders"
    wide, narrow = (each.summary().set_index("metric") for each in (by_default, by_image))
    assert wide["value"].equals(narrow["value"])
    assert (wide["high"] - wide["low"])["mae"] > 2 * (narrow["high"] - narrow["low"])["mae"]
    assert "over its 5 subfolders" in Path("default/tables/main.tex").read_text()
    assert "tests are over images" in Path("images/tables/main.tex").read_text()
    # A group of one subfolder is one observation, so it has no interval.
    assert (
        "[" not in Path("default/tables/groups-folder-masks.md").read_text().partition("\n\n|")[2]
    )


def test_a_limit_within_one_video_gives_no_verdict():
    make_video(6)
    before = evaluate("before", limit=4)
    for mask in Path("masks/clip0").iterdir():
        Path("ours/clip0", mask.name).write_bytes(mask.read_bytes())
    (change,) = salbench.compare(before, evaluate("after", limit=4)).changes
    assert {each.judgement.verdict for each in change.metrics} <= {"inconclusive", "same"}


@pytest.mark.parametrize("by_sequence", [False, True])
@pytest.mark.parametrize("watched", [1, 3])
def test_videos_without_fixations_are_no_observations(watched, by_sequence):
    make_video(6)
    header, *rows = Path("gaze.csv").read_text().splitlines()
    seen, unseen = rows[: watched * 20], rows[watched * 20 :]
    empty = sorted({row.split(",")[0] + ",," for row in unseen})
    shutil.copytree("ours", "other")
    for frame in Path("other").glob("*/*.png"):
        save(frame, np.random.default_rng(len(seen)).integers(0, 256, SHAPE, np.uint8))
    found = []
    for name, lines in {"all": seen + empty, "seen": seen}.items():
        Path(f"{name}.csv").write_text("\n".join([header, *lines]))
        options = {"size": "maps", "units": "subfolders", "by_sequence": by_sequence}
        results = salbench.evaluate(
            ["ours", "other"], fixations=f"{name}.csv", out=name, report=NO_FIGURES, **options
        )
        (change,) = salbench.compare(name, name, methods=["ours:other"], metrics=["nss"]).changes
        judged = change.metrics[0].judgement
        ends = results.summary().query("metric == 'nss'")[["low", "high"]].to_numpy(float)
        found.append(np.array([judged.low, judged.high, *ends.ravel()], float))
    np.testing.assert_allclose(*found, atol=1e-4)


def test_runs_with_different_units_need_a_choice():
    make_video(5)
    chosen, by_default = evaluate("chosen", units="images"), evaluate("default")
    with pytest.raises(salbench.InputError, match="choose with --units"):
        salbench.compare(chosen, by_default)
    assert not salbench.compare(chosen, by_default, units="images").regressed


def test_a_known_set_of_stills_keeps_images():
    make_video(5)
    assert evaluate("out", masks={"CAT2000": "masks"}).record.datasets["CAT2000"].units == "images"


def test_three_subfolders_need_the_users_choice(capsys):
    make_video(3)
    evaluate("open"), evaluate("chosen", units="images")
    assert "assume independent images" in Path("open/tables/main.md").read_text()
    assert main(["compare", "open", "open"]) == 2
    assert "--units images" in capsys.readouterr().err
    for arguments in ("open open --units subfolders", "open chosen", "chosen open"):
        assert main(["compare", *arguments.split()]) == 0
    fit = "evaluate ours --fixations gaze.csv --size maps --fit"
    assert main(fit.split()) == main(f"{fit} --out fitted".split()) == 2
    assert main(f"{fit} --units images".split()) == 0


def test_the_folds_of_a_fit_keep_each_subfolder_whole():
    make_video(6)
    truth = {"fixations": "gaze.csv", "size": "maps", "fit": True}
    plain = salbench.evaluate("ours", **truth).fitted
    clips = [{name.split("/")[0] for name in fold["images"]} for fold in plain.learned["folds"]]
    assert sorted(map(len, clips)) == [1, 1, 1, 1, 2]
    assert evaluate("out", masks=None, **truth).score("gaze", "ours+fit", "nss") == plain["nss"]
    assert "folds-by-subfolder" in plain.corrections
