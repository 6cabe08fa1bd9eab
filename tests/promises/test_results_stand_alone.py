"""Results that are sent elsewhere without their inputs give the same report, and never a worse."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from salbench.reports.view import View
from salbench.runs import stored_pictures
from tests.promises.gaze_study import TRUTH, make_study
from tests.promises.scenes import make_maps, make_scene

SETTINGS = {
    "formats": ["svg"],
    "size": "single",
    "grid": {"count": 2},
    "table": {"quoted": "inputs/q.csv"},
    "groups": {"file": "inputs/groups.csv", "by": ["light"]},
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prepare(kind):
    """Write a data set, three methods' maps and the user's files. Return `evaluate`'s options."""
    rng = np.random.default_rng(0)
    scene = make_scene(Path("inputs").absolute(), kind, rng)
    for method in ("A", "B", "New"):
        make_maps(Path("inputs", method), "8 bits", rng)
    name, metric = ("masks", "mae") if "masks" in scene.paths else ("gaze", "auc")
    Path("inputs/q.csv").write_text(f"method,dataset,{metric}\nQuotedNet,{name},0.123")
    Path("inputs/groups.csv").write_text("image,light\na/1,day\na/2,day\nb/1,night")
    return scene.paths | scene.options | {"units": "images", "report": SETTINGS}


def report_in(out):
    files = [Path(out, "report.html"), *Path(out).glob("tables/*"), *Path(out).glob("figures/*")]
    return {str(file.relative_to(out)): file.read_bytes() for file in files}


@pytest.mark.parametrize(("kind", "references"), [("void", []), ("table", ["human"])])
def test_the_results_alone_give_the_same_report(kind, references):
    salbench.evaluate(["inputs/A", "inputs/B", *references], out="original", **prepare(kind))
    before = report_in("original")
    assert b"QuotedNet" in before["tables/main.md"]
    shutil.copytree("original/results", "received/results")
    for folder in ("original", "inputs"):
        shutil.rmtree(folder)
    assert main(["report", "received"]) == 0
    assert report_in("received") == before


def test_the_page_is_the_same_when_only_the_maps_have_gone(monkeypatch):
    monkeypatch.setattr("salbench.reports.page.gallery.MOST_BYTES", 150_000)
    monkeypatch.setattr("salbench.reports.page.thumbnails._SIDES", ((32, 32), (8, 8)))
    options = prepare("binary") | {"report": {"formats": []}}
    salbench.evaluate(["inputs/A", "inputs/B"], out="out", **options)
    before = report_in("out")
    for method in ("A", "B"):
        shutil.rmtree(f"inputs/{method}")
    assert main(["report", "out"]) == 0
    assert report_in("out") == before


def test_the_results_of_scanpaths_alone_give_the_same_report():
    make_study()
    settings = {"formats": ["svg"], "size": "single"}
    salbench.evaluate(["model.csv", "maps+saccades"], out="original", report=settings, **TRUTH)
    before = report_in("original")
    assert "figures/paths-gaze-scanpaths.svg" in before
    shutil.copytree("original/results", "received/results")
    for folder in ("original", "photos", "maps"):
        shutil.rmtree(folder)
    for table in ("gaze.csv", "model.csv"):
        Path(table).unlink()
    assert main(["report", "received"]) == 0
    assert report_in("received") == before


def test_adding_a_method_in_place_keeps_the_quoted_rows():
    options = prepare("binary") | {"report": SETTINGS | {"formats": []}}
    salbench.evaluate(["inputs/A"], out="original", **options)
    shutil.copytree("original/results", "received/results")
    Path("inputs/q.csv").unlink()
    labels = {"report": {"labels": {"New": "Ours"}}}
    salbench.evaluate(["received", "inputs/New"], out="received", **options | labels)
    table = Path("received/tables/main.md").read_text()
    assert "QuotedNet" in table and "Ours" in table


def test_a_redraw_keeps_a_figure_whose_pictures_have_gone(capsys):
    salbench.evaluate(["inputs/A"], out="out", **prepare("binary"))
    before = report_in("out")
    shutil.rmtree("inputs")
    Path("out/results/pictures.zip").unlink()
    Path("labels.yaml").write_text("report: {labels: {A: Renamed}}")
    for _ in range(2):
        assert main(["report", "out", "--config", "labels.yaml"]) == 0
        assert "maps-masks stays as it was" in capsys.readouterr().out
        after = report_in("out")
        assert after.keys() == before.keys()
        for name in ("figures/maps-masks.svg", "figures/extremes-masks.svg", "report.html"):
            assert after[name] == before[name]
        assert b"Renamed" in after["tables/main.md"]


def test_a_missing_file_that_was_never_stored_stops_the_redraw(capsys):
    options = prepare("binary")
    salbench.evaluate(["inputs/A"], out="out", **options | {"report": SETTINGS | {"formats": []}})
    before = report_in("out")
    for name in ("inputs/q.csv", "out/results/report.json"):  # 0.2.0 stored no such file
        Path(name).unlink()
    assert main(["report", "out"]) == 2
    assert "q.csv" in capsys.readouterr().err
    assert report_in("out") == before


def test_combined_results_show_every_method_beside_its_own_name(monkeypatch):
    monkeypatch.setattr("salbench.reports.images._SPARE_SAMPLES", 2)
    options = prepare("binary")
    rivals = salbench.evaluate(["inputs/A", "inputs/B"], out="rivals", **options)
    images = rivals.record.datasets["masks"].images
    wanted = {n: View.of(rivals).pictures.maps_and_truth("masks", n, ["A", "B"]) for n in images}
    for method in ("A", "B"):
        shutil.rmtree(f"inputs/{method}")
    paper = salbench.evaluate(["rivals", "inputs/New"], out="paper", **options)
    shutil.rmtree("rivals")

    view = View.of(paper)
    assert not any(name.startswith("maps") for name in view.last_report.missing)
    rows = Path("paper/figures/maps-masks.csv").read_text().splitlines()
    shown = [image for image in images if any(image in row for row in rows)]
    assert len(shown) == 2
    for image in shown:
        np.testing.assert_array_equal(
            view.pictures.maps_and_truth("masks", image, ["A", "B"]), wanted[image]
        )


def test_a_stored_picture_never_stands_for_another_map():
    options = prepare("binary") | {"report": {"formats": []}}
    salbench.evaluate(["inputs/A"], out="out", **options)
    stored = set(zipfile.ZipFile("out/results/pictures.zip").namelist())
    make_maps(Path("inputs/A"), "8 bits", np.random.default_rng(1))
    results = salbench.evaluate(["inputs/A"], out="out", **options)
    names = stored_pictures.PictureNames(results, "masks")
    assert not any(name.startswith(names.map(place, "A")) for name in stored for place in range(5))
    salbench.evaluate(["inputs/A"], out="fresh", **options)
    pictures = [Path(out, "results/pictures.zip").read_bytes() for out in ("out", "fresh")]
    assert pictures[0] == pictures[1]


def test_the_stored_pictures_stay_within_their_limit(monkeypatch):
    monkeypatch.setattr(stored_pictures, "MOST_BYTES", 5000)
    salbench.evaluate(["inputs/A"], out="out", **prepare("binary") | {"report": {"formats": []}})
    assert 3000 < Path("out/results/pictures.zip").stat().st_size <= 5000
