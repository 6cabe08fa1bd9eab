"""Nothing is taken for what it is not."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from tests.promises.scenes import make_maps, make_scene, save

ROUTES = ["evaluate {maps}", "evaluate {maps} --out out --no-figures", "run --methods {maps}"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Two data sets with the same names, fixations on the first, and a folder of maps."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name, kind in (("first", "binary"), ("second", "binary"), ("lab", "table")):
        make_scene(tmp_path / name, kind, rng)
    make_maps(tmp_path / "ours", "8 bits", rng)


def refusal(command, capfd):
    assert main(command.split()) == 2
    (line,) = capfd.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize("route", ROUTES)
def test_one_map_serves_two_data_sets_only_if_their_photographs_are_the_same(route, capfd):
    command = route.format(maps="ours") + " --masks X=first/masks --masks Y=second/masks"
    assert "not known to be the same" in refusal(command, capfd)
    command += " --images X=first/photos --images Y=second/photos"
    assert "photographs differ" in refusal(command, capfd)
    if not route.startswith("run"):
        shutil.copytree("first/photos", "second/photos", dirs_exist_ok=True)
        assert main(command.split()) == 0


@pytest.mark.parametrize("route", ROUTES)
def test_a_folder_does_not_replace_the_method_human(route, capfd):
    shutil.copytree("ours", "human")
    command = route.format(maps="human") + " --fixations lab/gaze.csv --images lab/photos"
    assert "./human" in refusal(command, capfd)


def test_a_folder_called_human_is_scored_under_another_name():
    truth = {"fixations": "lab/gaze.csv", "images": "lab/photos"}
    method = salbench.evaluate("human", **truth).scores
    Path("human").mkdir()  # without maps, it cannot be meant
    assert salbench.evaluate("human", **truth).scores == method
    shutil.copytree("ours", "human", dirs_exist_ok=True)
    maps = salbench.evaluate("ours", **truth).scores
    assert salbench.evaluate("./human", **truth).scores == maps
    results = salbench.evaluate(Path("human"), out="out", report={"formats": []}, **truth)
    assert list(results.record.methods) == ["own-human"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("folder", ["paper/tables"])
def test_a_folder_of_tables_is_no_method(route, folder, capfd):
    salbench.evaluate("ours", masks="first/masks", out="paper", report={"formats": []})
    maps = f"ours,{folder}" if route.startswith("run") else f"ours {folder}"
    assert "holds a run's results" in refusal(
        route.format(maps=maps) + " --masks first/masks", capfd
    )


@pytest.mark.parametrize("shape", [(7, 2), (2, 7), (2, 2), (9, 3), (5, 4), (1, 1000)])
def test_coordinates_are_no_map(shape):
    points = np.random.default_rng(0).uniform(0, 24, shape)
    mask = np.eye(24, 32)
    save(Path("points/1"), points)
    save(Path("mask/1"), mask)
    for score in (
        lambda: salbench.predict(lambda image: points, np.zeros((24, 32, 3), np.uint8)),
        lambda: salbench.evaluate("points", masks="mask"),
        lambda: salbench.Evaluator().add(points, mask),
    ):
        with pytest.raises(salbench.InputError, match="list of coordinates"):
            score()


@pytest.mark.parametrize("shape", [(7, 7), (4, 4), (3, 4), (1, 1), (5, 40)])
def test_a_coarse_map_is_still_a_map(shape):
    values = np.random.default_rng(0).random(shape)
    assert salbench.predict(lambda image: values, np.zeros((24, 32))).shape == (24, 32)


def test_explain_refuses_human_in_one_line(capfd):
    command = "explain human --fixations lab/gaze.csv --images lab/photos --metric auc --value 0.9"
    assert "takes a folder of maps" in refusal(command, capfd)
