import csv
import json
import subprocess
import sys
from pathlib import Path

from PIL import Image

import salbench
from salbench.algorithms.catalogue import METHODS
from salbench.pipeline.config import read_config
from salbench.pipeline.run import Run
from salbench.testing import assert_no_regression
from tests.project import STATE_CALLS
from tests.server import serving

ROOT = Path(__file__).parents[2]


def command(module, *arguments, cwd):
    arguments = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    done = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_the_demo_trains_and_reports_and_then_nothing_is_left_to_do(demo):
    results = salbench.Results.open(demo)
    mae = {m: results.score("synthetic-objects", m, "mae") for m in ("zhai2021", "center")}
    assert mae["zhai2021"] < mae["center"]
    assert results.score("synthetic-fixations", "qian2013", "sauc") > 0.6
    trained = results.record.methods["qian2013"].learned["dictionary"]
    assert trained["trained_on"] == "Synthetic fixations"
    assert "synthetic" in (demo / "report.html").read_text(encoding="utf-8")
    assert "trained on" in results.record.methods["qian2013"].caveats["synthetic-fixations"]
    pending = Run(read_config(demo / "results" / "config.yaml")).find_pending().values()
    assert {job.stage for job in pending} <= {"time", "collect", "report"}  # if it was disturbed


def test_a_users_method_is_never_stale_and_its_failure_costs_no_other(project):
    project.write("bad.py", "def broken(image):\n    return 1 / 0\n")
    project.settings["methods"] = ["mine.py:redness", "bad.py:broken"]
    output = project.run(code=2)
    assert "broken failed on" in output and "图 0.png: ZeroDivisionError" in output
    first = project.summary()
    assert {method for method, _ in first} == {"redness", "center"}
    assert project.calls() == STATE_CALLS + 6

    project.settings["methods"].pop()
    project.write("helper.py", (project.folder / "helper.py").read_text() + "# a remark\n")
    assert "predict" not in {job.stage for job in project.pending()}

    project.write("weight.txt", "2")
    project.run()
    second = project.summary()
    assert project.calls() == 6
    assert second["redness", "mae"] != first["redness", "mae"]

    project.write("helper.py", (project.folder / "helper.py").read_text().replace("0]", "1]"))
    assert [job.method for job in project.pending() if job.stage == "predict"] == ["redness"]


def test_a_reading_option_of_the_command_reaches_the_configs_data_sets(project):
    Image.new("1", (64, 48)).save(project.folder / "masks" / "图 2.png")
    assert "shapes: 5 images" in project.run("--skip-empty")


def test_the_large_data_sets_go_from_a_download_to_a_report(data_dir, tmp_path):
    def files(folder):
        folder = data_dir / "layout-samples" / folder
        paths = [path for path in folder.rglob("*") if path.is_file()]
        return {str(path.relative_to(folder.parent)): path.read_bytes() for path in paths}

    omron = {
        "DUT-OMRON-image.zip": files("dut-omron/DUT-OMRON-image"),
        "DUT-OMRON-gt-pixelwise.zip.zip": files("dut-omron/pixelwiseGT-new-PNG"),
    }
    with serving() as server:
        sources = {
            "msra10k": server.offer({"MSRA10K_Imgs_GT.zip": files("msra10k/MSRA10K_Imgs_GT")}, 18),
            "msra-b": server.offer({"MSRA-B.zip": files("msra-b/MSRA-B")}, 2),
            "dut-omron": server.offer(omron, 2),
        }
        settings = {"sources": sources, "datasets": list(sources), "report": {"formats": []}}
        (tmp_path / "config.yaml").write_text(json.dumps(settings))
        output = command(
            "salbench", "run", "--preset", "quick", "--config", "config.yaml", cwd=tmp_path
        )
    assert output.startswith("MSRA10K") and "To download" in output
    assert "18 of 10000 images (partial run)" in output
    with (tmp_path / "out" / "tables" / "summary.csv").open(encoding="utf-8-sig") as file:
        assert {row["dataset"] for row in csv.DictReader(file)} == set(sources)


def test_no_built_in_method_has_moved_on_real_data(data_dir, tmp_path):
    config, baseline = (
        ROOT / "tests" / "regression" / name for name in ("config.yaml", "baseline.json")
    )
    command("salbench", "run", "--config", config, "--data-dir", data_dir, cwd=tmp_path)
    changes = assert_no_regression(baseline, tmp_path / "out").changes
    assert {change.new_method for change in changes} == set(METHODS)
    # So few images would prove only a large drop, so the means themselves must also stay put.
    moved = [
        (c.new_method, m)
        for c in changes
        for m in c.metrics
        if abs(m.new - m.base) > 3 * m.tolerance
    ]
    assert not moved
