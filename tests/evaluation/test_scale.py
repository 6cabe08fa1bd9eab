"""`center-fitted`, `human`, `--fit` and the baseline of IG, from a lab's table to the results."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import salbench
from salbench.cli.main import main
from salbench.errors import InputError
from salbench.runs.results import Results
from tests.metrics.gaze import blobs, recording
from tests.project import Project
from tests.test_docs import blocks

EVERYTHING = ["spots", "center-fitted", "human"]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Six photographs, a table with observers, and a folder of poorly scaled maps."""
    project = Project(tmp_path / "lab")
    monkeypatch.chdir(project.folder)
    (project.folder / "spots").mkdir()
    lines = ["image,x,y,observer"]
    for index, truth in enumerate(recording([blobs(index) for index in range(6)])):
        rows = zip(truth.points, truth.observers, strict=True)
        lines += [f"图 {index},{x:g},{y:g},p{observer}" for (x, y), observer in rows]
        washed_out = (blobs(index) / blobs(index).max()) ** 0.2
        Image.fromarray(np.uint8(washed_out * 255)).save(f"spots/图 {index}.png")
    project.write("gaze.csv", "\n".join(lines))
    project.write("nameless.csv", "\n".join(line.rpartition(",")[0] for line in lines))
    project.settings["own_datasets"] = {"lab": {"images": "photos", "fixations": "gaze.csv"}}
    project.settings |= {"methods": EVERYTHING, "fit": True, "center_bias": False}
    return project


def evaluate(maps="spots", **options):
    return salbench.evaluate(maps, **{"fixations": "gaze.csv", "images": "photos"} | options)


def test_the_workflow_reports_the_scale_and_agrees_with_evaluate(lab):
    lab.settings["report"] = {"formats": ["svg"]}
    lab.run("--ig-baseline", "center-fitted")
    results = Results.open(lab.out)
    names = ["spots", "spots+fit", "center", "center-fitted", "human"]
    assert list(results.record.methods) == names
    explained = {name: results.score("lab", name, "ig_explained") for name in names}
    assert [explained["center-fitted"], explained["human"]] == pytest.approx([0, 1])
    assert explained["spots+fit"] > explained["spots"] + 0.3
    assert results.score("lab", "center-fitted", "ig") == 0
    assert "IG is over Center (fitted)" in (lab.out / "report.html").read_text()
    assert "cross-validated" in (lab.out / "tables" / "fitted-lab.tex").read_text()
    for figure in ("heat", "scale", "losses"):
        assert (lab.out / "figures" / f"{figure}-lab.svg").is_file()
    assert not lab.pending(ig_baseline="center-fitted")

    found = evaluate(fit=True, ig_baseline="center-fitted", metrics=["sauc", "ig", "ig_explained"])
    for name, each in {"spots": found, "spots+fit": found.fitted}.items():
        assert each.scores == pytest.approx({m: results.score("lab", name, m) for m in each.scores})
    assert found.fitted.learned["blur"] == results.record.methods["spots+fit"].fitted["lab"]["blur"]


def test_only_what_an_edit_touches_is_learned_again(lab):
    lab.compute()

    def fits(**settings):
        return {job.method for job in lab.pending(**settings) if job.stage == "fit"}

    assert fits(ig_baseline="spots") == set()
    assert fits(set={"human": {"fit_sigma": True}}) == {"human"}
    shutil.copy("spots/图 1.png", "spots/图 0.png")
    assert fits() == {"spots+fit"}
    lab.write("gaze.csv", (lab.folder / "gaze.csv").read_text() + "\n图 0,1,1,p0")
    assert fits() == {"spots+fit", "center-fitted", "human"}


def test_shards_change_no_fit_and_a_users_picture_is_kept(lab):
    lab.compute()
    whole = Results.open(lab.out).summary()
    lab.compute(shard_size=4)
    assert Results.open(lab.out).summary().equals(whole)
    shutil.copy("spots/图 0.png", lab.out / "maps" / "lab" / "human" / "图 0.png")
    with pytest.raises(InputError, match="not as salbench wrote it"):
        lab.compute(shard_size=4)


@pytest.mark.parametrize("baseline", ["spots", "spots+fit", "human"])
def test_any_method_is_a_baseline_that_scores_nothing(lab, baseline):
    options = {"fit": True, "ig_baseline": baseline, "protocol": "mit", "metrics": ["ig"]}
    results = evaluate(["spots"], out="stored", **options)
    (dataset,) = results.record.datasets
    assert results.score(dataset, baseline, "ig") == 0
    assert results.record.datasets[dataset].ig_baseline == baseline
    plain = evaluate(**options)
    assert (plain["ig"], plain.ig_baseline) == (results.score(dataset, "spots", "ig"), baseline)


def test_the_command_prints_fitted_beside_raw_scores(lab, capsys):
    command = ["evaluate", *EVERYTHING, "--fixations", "gaze.csv", "--images", "photos", "--fit"]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert printed.split()[2:6] == ["spots", "spots+fit", "center-fitted", "human"]
    assert "cross-validated" in printed and "IG is over a centre Gaussian" in printed
    assert main([*command, "--json"]) == 0
    spots, _, human = json.loads(capsys.readouterr().out)
    assert len(spots["fitted"]["learned"]["folds"]) == 5
    assert human["scores"]["ig_explained"] == pytest.approx(1)


def test_a_subset_is_placed_on_the_scale_of_its_own_images(lab):
    (lab.folder / "spots" / "图 0.png").unlink()
    found = evaluate(allow_missing=True, metrics=["ig_explained"])
    center, human = (
        evaluate(end).per_image()["log_likelihood"][1:].mean() for end in EVERYTHING[1:]
    )
    expected = (found["log_likelihood"] - center) / (human - center)
    assert found["ig_explained"] == pytest.approx(expected)


def test_without_observers_there_is_no_scale(lab):
    found = evaluate(fixations="nameless.csv", metrics=["auc", "ig_explained"])
    assert list(found.scores) == ["auc", "log_likelihood"]
    assert any("no image has two known observers" in note for note in found.notes)
    with pytest.raises(InputError, match="observer column"):
        evaluate("human", fixations="nameless.csv")
    nameless = {"images": "photos", "fixations": "nameless.csv"}
    with pytest.raises(InputError, match="observer column"):
        lab.pending(own_datasets={"lab": nameless})
    lab.compute(own_datasets={"other": nameless})
    scored = Results.open(lab.out).summary().query("metric == 'ig_explained' or method == 'human'")
    assert set(scored["dataset"]) == {"lab"}


def test_masks_cannot_be_fitted(lab):
    for options in ({}, {"out": "stored"}):
        with pytest.raises(InputError, match="--fit needs fixation points"):
            salbench.evaluate("spots", masks="masks", fit=True, **options)


def test_a_plain_run_gains_no_metric_and_no_method(lab):
    lab.compute(methods=["spots"], fit=False)
    results = Results.open(lab.out)
    assert list(results.record.methods) == ["spots", "center"]
    assert set(results.summary()["metric"]) == {
        *salbench.metrics.PROTOCOLS["qian2013"].metrics,
        "auc_sd",
    }


def test_a_run_on_densities_alone_leaves_out_what_needs_points(lab):
    densities = {"lab": {"images": "photos", "fixations": None, "densities": "spots"}}
    lab.compute(own_datasets=densities, methods=["spots"], fit=False, extra_metrics=["contrast"])
    assert set(Results.open(lab.out).summary()["metric"]) == {"cc", "sim", "kl"}


def test_the_examples_in_the_docs(lab):
    shutil.copytree("spots", "maps/ours")
    xy = [[3, 4], [20, 9]]
    names = {"saliency": blobs(0), "xy": xy, "height": 48, "width": 64}
    names |= {"all_xy": [xy] * 8, "all_shapes": [(48, 64)] * 8}
    names["all_densities"] = [names["saliency"]] * 8
    for code in blocks("fixations.md", "python"):
        exec(code, names)
    assert names["found"].fitted["ig_explained"] > names["found"]["ig_explained"]
