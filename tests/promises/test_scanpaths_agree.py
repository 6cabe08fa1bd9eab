"""Every route scores scanpaths alike, and a rerun equals a fresh run."""

from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from salbench.datasets.images import read_photo
from salbench.errors import InputError
from salbench.pipeline.config import resolve
from salbench.pipeline.given_maps import run_here
from salbench.pipeline.run import Run
from salbench.runs.results import Cell
from tests.promises.gaze_study import FLAGS, IMAGES, TRUTH, make_study, rows_of, write_table
from tests.promises.test_routes_agree import NO_FIGURES, printed_by

PATHS = "gaze-scanpaths"
ROWS = ["human-other-image", "center-stare", "human"]
MODELS = """
import os, numpy as np, salbench

@salbench.method(returns="scanpaths")
def fixed(image):
    name = np.flatnonzero([np.array_equal(image, each) for each in np.load("photos.npy")])[0]
    table = np.loadtxt("model.csv", delimiter=",", skiprows=1)
    table = table[table[:, 0] == name]
    return [table[table[:, 1] == sample, 3:] for sample in np.unique(table[:, 1])]

@salbench.method(returns="next-fixation")
def near(image):
    spread = float(open("spread.txt").read()) * float(os.environ.get("FACTOR", 1))
    y, x = np.mgrid[: image.shape[0], : image.shape[1]]

    def density(history):
        a, b = history[-1]
        return (image[..., 0] + 1.0) * np.exp(-np.hypot(x - a, y - b) / spread)

    return density
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_study()


def stored(*methods, out="out", **options):
    return salbench.evaluate(list(methods), out=out, report=NO_FIGURES, **TRUTH, **options)


def scores_of(results, method, dataset=PATHS):
    cell = Cell(dataset, method, results.record.datasets[dataset].protocols[0])
    return {metric: float(values.mean()) for metric, values in results.per_image[cell].items()}


def computed(out="out", **settings):
    """Do a run without Snakemake. Return its results, and the jobs that it did."""
    usual = {"out": out, "own_datasets": {"gaze": TRUTH}, "report": NO_FIGURES, "preset": None}
    with Run(resolve(usual, settings)) as run:
        run_here(run, cores=1)
        assert run.failures() == []
    return salbench.Results.open(out), set(run.pending) - {"collect", "report"}


@pytest.mark.parametrize("options", [{}, {"protocol": "scandiff", "order": "2-4", "limit": 5}])
def test_python_the_command_and_stored_results_agree(options):
    methods = ["model.csv", "maps+saccades", "center-fitted+saccades"]
    flags = [f"--{key}={value}" for key, value in options.items()]
    printed = printed_by(["evaluate", *methods, *FLAGS, *flags, "--json"])
    results = stored(*methods, "human", **options)
    assert list(results.record.datasets) == [PATHS]
    names = ["model", *methods[1:], *ROWS]
    assert list(results.record.methods) == names
    assert [row["scores"] for row in printed] == [scores_of(results, name) for name in names]
    alone = salbench.evaluate("model.csv", **TRUTH, **options)
    assert alone.scores == scores_of(results, "model")
    assert alone.remarks == results.remarks(PATHS, "model")
    assert alone.references["center-stare"].scores == scores_of(results, "center-stare")


def test_a_run_of_maps_and_scanpaths_gives_what_each_gives_alone(study):
    np.save("photos.npy", [read_photo(f"photos/{image}.png") for image in IMAGES])
    Path("models.py").write_text(MODELS)
    results = salbench.run(
        own_datasets={"gaze": TRUTH},
        methods=["maps", "maps+saccades", "model.csv", "models.py:fixed"],
        metrics=["nss", "scanmatch", "multimatch_duration", "next_nss"],
        floor=False,
        cores=2,
        report=NO_FIGURES,
    )
    options = TRUTH | {"metrics": ["scanmatch", "multimatch_duration", "next_nss"]}
    assert scores_of(results, "model") == salbench.evaluate("model.csv", **options).scores
    assert scores_of(results, "fixed") == scores_of(results, "model")
    sampled = salbench.evaluate("maps+saccades", **options).scores
    assert scores_of(results, "maps+saccades") == sampled
    assert list(sampled) == ["scanmatch", "next_nss"]
    assert scores_of(results, "maps", "gaze")["nss"] == salbench.evaluate("maps", **TRUTH)["nss"]
    table = (results.folder / "tables/main-scanpaths.md").read_text(encoding="utf-8")
    assert all(text in table for text in ("Human (other image)", "Center (staring)", "–", "§"))


def test_a_rerun_follows_an_edited_table_and_compare_sees_it(study):
    observed, predicted = study
    stored("model.csv")
    assert main(["baseline", "out", "--out", "base.json"]) == 0
    assert main(["compare", "base.json", "out"]) == 0
    write_table("model.csv", {image: [p[::-1] for p in each] for image, each in predicted.items()})
    assert stored("model.csv").summary().equals(stored("model.csv", out="fresh").summary())
    assert main(["compare", "base.json", "out"]) == 1

    # The same pixels in another order are the same ground truth for maps, but not for scanpaths.
    write_table("gaze.csv", {image: [p[::-1] for p in each] for image, each in observed.items()})
    assert scores_of(stored("model.csv"), "model") == salbench.evaluate("model.csv", **TRUTH).scores
    assert main(["compare", "base.json", "out"]) == 2


def test_a_next_fixation_model_is_run_again_only_when_it_changes(monkeypatch):
    Path("models.py").write_text(MODELS)
    Path("spread.txt").write_text("10")
    settings = {"methods": ["models.py:near"]}
    first, _ = computed(**settings)
    assert computed(**settings, metrics=["next_nss"])[1] == {f"scanpaths/{PATHS}"}

    Path("spread.txt").write_text("20")
    wider = scores_of(computed(**settings)[0], "near")
    assert wider["next_nss"] != scores_of(first, "near")["next_nss"]
    monkeypatch.setenv("FACTOR", "0.5")  # which no key and no watched file shows
    assert scores_of(computed(**settings)[0], "near") == scores_of(first, "near")


def test_repeats_of_tables_are_one_row(study):
    write_table("model2.csv", {image: each[:1] for image, each in study[1].items()})
    options = {"metrics": ["stde"]}
    results = stored("model.csv", "model2.csv", repeats={"Ours": "model*"}, **options)
    each = [salbench.evaluate(f, **TRUTH, **options)["stde"] for f in ("model.csv", "model2.csv")]
    assert results.score(PATHS, "Ours", "stde") == pytest.approx(np.mean(each))
    command = ["evaluate", "model.csv", "model2.csv", *FLAGS, "--repeats=Ours=model*", "--json"]
    assert printed_by(command)[-1]["scores"]["stde"] == pytest.approx(np.mean(each))


def test_the_table_of_repeats_counts_only_the_images_with_a_score(study):
    write_table(
        "gaze.csv", None, rows=[*rows_of({i: study[0][i] for i in IMAGES[1:]}), ["00", *[""] * 5]]
    )
    write_table("model2.csv", study[1])
    results = stored("model.csv", "model2.csv", repeats={"Ours": "model*"}, metrics=["stde"])
    table = (results.folder / f"tables/repeats-{PATHS}.md").read_text(encoding="utf-8")
    assert "5 images, besides 1 without a score" in table


@pytest.mark.parametrize("new", ["new.csv", "maps", None])
def test_stored_scanpaths_join_another_run(new, study):
    write_table("new.csv", {image: each[:1] for image, each in study[1].items()})
    options = {"metrics": ["nss", "stde", "next_nss"] if new == "maps" else ["stde", "next_nss"]}
    sent, added = ["model.csv", "center-fitted+saccades"], [new] if new else []
    stored(*sent, out="sent", **options)
    together = stored(*sent, *added, out="together", **options)
    Path("model.csv").unlink()
    joined = stored("sent", *added, **options)
    assert list(joined.record.methods) == list(together.record.methods)
    assert (
        joined.summary().drop(columns="remarks").equals(together.summary().drop(columns="remarks"))
    )
    for cell, curves in together.curves.items():
        np.testing.assert_equal(joined.curves[cell], curves)


def test_received_maps_and_scanpaths_are_never_dropped_or_mismatched(study):
    options = {"metrics": ["nss", "stde"]}
    sent = stored("maps", "model.csv", out="sent", **options)
    Path("sent").rename("received")
    Path("model.csv").rename("new.csv")
    with pytest.raises(InputError, match="holds scores of model on gaze-scanpaths"):
        stored("maps", "new.csv", out="received", **options)
    joined = stored("received", "new.csv", out="received", **options)
    assert scores_of(joined, "maps", "gaze") == scores_of(sent, "maps", "gaze")
    assert scores_of(joined, "model") == scores_of(joined, "new") == scores_of(sent, "model")

    write_table("gaze.csv", {image: [p[::-1] for p in each] for image, each in study[0].items()})
    with pytest.raises(InputError, match="on gaze-scanpaths the two have other ground truth"):
        stored("received", **options)


def test_scanpaths_do_not_join_if_human_was_blurred_otherwise(study):
    stored("model.csv", out="sent", sigma=3)
    with pytest.raises(InputError, match="other sigmas"):
        stored("sent", sigma=9)
    assert "human" in stored("sent", sigma=3).record.methods
