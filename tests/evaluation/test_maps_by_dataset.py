"""`evaluate` reads the layout that `run` writes, maps/DATASET/METHOD."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from tests.promises.scenes import save

TRUTH = ["--masks", "gt/one", "--masks", "gt/two"]


@pytest.fixture(autouse=True)
def two_datasets(tmp_path, monkeypatch):
    """Both number their images alike, and only the first has maps of B."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name in ("1", "2"):
        for dataset, methods in {"one": "AB", "two": "A"}.items():
            save(Path("gt", dataset, name), rng.random((8, 8)) > 0.5)
            for method in methods:
                values = rng.integers(0, 256, (8, 8), np.uint8)
                save(Path("usual", method, dataset, name), values)
                save(Path("out/maps", dataset, method, name), values)


def maes(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    return [row["scores"]["mae"] for row in json.loads(capsys.readouterr().out)]


@pytest.mark.parametrize("route", [[], ["--out", "paper", "--no-figures"]])
def test_the_layout_gives_the_scores_of_the_usual_one(capsys, route):
    wanted = maes(capsys, "usual/A", "usual/B", *TRUTH)
    assert len(wanted) == 3
    assert maes(capsys, "out/maps", *TRUTH, *route) == wanted
    assert maes(capsys, *sorted(Path("out/maps").glob("*/*")), *TRUTH, *route) == wanted
    assert maes(capsys, "out/maps/*/A", "usual/B", *TRUTH, *route) == wanted
    assert maes(capsys, "out/maps", *TRUTH[:2], *route) == wanted[:2]


def test_only_the_methods_of_the_run_are_taken_from_its_folder(capsys):
    masks = {"one": "gt/one", "two": "gt/two"}
    salbench.evaluate(["usual/A", "usual/B"], masks=masks, out="out", report={"formats": []})
    shutil.copytree("out/maps/one/A", "out/maps/one/left-by-an-earlier-run")
    wanted = maes(capsys, "usual/A", "usual/B", *TRUTH)
    assert maes(capsys, "out/maps", *TRUTH) == wanted
    assert maes(capsys, "out/maps/one", *TRUTH[:2]) == wanted[:2]


def test_the_clips_of_one_method_are_not_taken_for_methods():
    for clip in ("kite", "boat"):
        shutil.copytree("gt/one", f"video/{clip}")
        shutil.copytree("usual/A/one", f"maps/video/{clip}")
    assert salbench.evaluate("maps", masks="video").images == 4


def test_folders_that_are_named_after_their_training_data_stay_apart(capsys):
    shutil.copytree("usual/A", "trained-on/one/maps")
    shutil.copytree("usual/B", "trained-on/two/maps")
    wanted = maes(capsys, "usual/A", "usual/B", *TRUTH)
    assert maes(capsys, "trained-on/one/maps", "trained-on/two/maps", *TRUTH) == wanted
