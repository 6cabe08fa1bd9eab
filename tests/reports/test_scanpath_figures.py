"""The figures of scanpaths show what was scored, from the stored results alone."""

import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure

import salbench
from salbench import InputError
from salbench.reports.figures import scanpaths
from salbench.reports.figures.catalogue import finish, recipes
from salbench.reports.view import View
from salbench.runs.record import ReportSettings
from salbench.runs.results import Cell, Results
from tests.promises.gaze_study import HEIGHT, IMAGES, TRUTH, WIDTH, make_study

PATHS, FLOOR = "gaze-scanpaths", "center-fitted+saccades"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Return the results, whose inputs have gone, and the observers' and the model's paths."""
    inputs, out = tmp_path_factory.mktemp("study"), tmp_path_factory.mktemp("out")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(inputs)
        observed, predicted = make_study()
        report = {"formats": ["svg"], "size": "single"}
        salbench.evaluate(["model.csv", FLOOR], out=out, report=report, cores=1, **TRUTH)
    shutil.rmtree(inputs)
    return Results.open(out), {"observers": observed, "model": predicted}


def axes():
    return Figure().add_subplot()


def test_the_page_has_the_three_figures(study):
    page = (study[0].folder / "report.html").read_text(encoding="utf-8")
    for name in ("paths", "saccades", "by-number"):
        assert f'<figure id="figure-{name}-{PATHS}">' in page


def test_each_fixation_is_drawn_at_its_place_on_its_own_tile(study):
    (results, paths), ax = study, axes()
    settings = ReportSettings(methods=["model"], samples={PATHS: ["04", "01"]})
    rows = scanpaths.numbered_scanpaths(ax, results, PATHS, settings=settings)
    tiles = [(who, sample) for who in paths for sample in (0, 1)]
    given = [[paths[who][image][sample][:, :2] for image in ("04", "01")] for who, sample in tiles]
    shares = np.concatenate([path for row in given for path in row]) / (WIDTH, HEIGHT)
    assert np.array([(row["x"], row["y"]) for row in rows]) == pytest.approx(shares)

    across, down = ax.get_xticks(), ax.get_yticks()  # the middles of the tiles
    size = 2 * np.array([across[0], down[0]])
    for lines, row, y in zip(ax.collections[::2], given, down, strict=True):
        for line, path, x in zip(lines.get_segments(), row, across, strict=True):
            expected = (x, y) + (path / (WIDTH, HEIGHT) - 0.5) * size - 0.5
            assert line == pytest.approx(expected, abs=1e-3)


def test_the_distributions_count_every_saccade(study):
    results, paths = study
    lengths, directions = (
        scanpaths.saccades(axes(), results, PATHS, aspect) for aspect in ("lengths", "directions")
    )
    for who, images in paths.items():
        steps = [np.diff(path[:, :2], axis=0) for image in IMAGES for path in images[image]]
        across, down = np.concatenate(steps).T
        short = sum(r["share"] for r in lengths if r["method"] == who and r["length"] < 0.3)
        assert short == pytest.approx(np.mean(np.hypot(across, down) < 0.3 * WIDTH))
        up = sum(r["share"] for r in directions if r["method"] == who and 0 < r["degrees"] < 180)
        degrees = np.degrees(np.arctan2(-down, across))
        assert up == pytest.approx(np.mean((degrees > 7.5) & (degrees < 172.5)))


def test_the_scores_by_number_add_up_to_the_images_scores(study):
    results, paths = study
    rows = scanpaths.score_by_number(axes(), results, PATHS, "next_auc")
    assert {row["method"] for row in rows} == {FLOOR, "human"}
    rows = [row for row in rows if row["method"] == FLOOR]
    assert [row["number"] for row in rows] == [2, 3, 4, 5, 6]
    counts = [sum(len(path) - 1 for path in paths["observers"][image]) for image in IMAGES]
    own = results.own[Cell(PATHS, FLOOR, "chen2021")]["next_auc"]
    assert sum(row["value"] * row["fixations"] for row in rows) == pytest.approx(own @ counts)


def test_a_table_of_scanpaths_has_no_scores_by_number(study):
    view = View.of(study[0], ReportSettings(methods=["model"], formats=["svg"]))
    names = [finish(view, recipe).name for recipe in recipes(view)]
    assert names == [f"paths-{PATHS}", f"saccades-{PATHS}"]
    with pytest.raises(InputError, match="no next_log_likelihood by the fixation's number"):
        scanpaths.score_by_number(axes(), view, PATHS)
