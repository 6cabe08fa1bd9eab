"""Results and baselines of every released format open whole."""

import json
import os
import shlex
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import salbench
from salbench.cli.main import main
from salbench.regression.baseline import Baseline
from salbench.runs.machine import describe_machine
from salbench.testing import assert_no_regression
from tests.promises.scenes import make_maps, make_scene

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(("name", "pairs"), [("format-1", 4), ("format-2", 11)])
def test_a_run_and_its_baseline_open_whole(name, pairs, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    results = salbench.Results.open(folder)
    # An older baseline kept only the mean of the times.
    added = {"datasets": {"__all__": {"methods": {"__all__": {"seconds_by_image"}}}}}
    stored = Baseline.open(folder / "baseline.json")
    assert Baseline.of(results).model_dump(exclude=added) == stored.model_dump(exclude=added)
    assert results.photo("synthetic-objects", "01") is None  # the data is not stored with it
    assert results.curves.keys() == results.per_image.keys()
    assert len(assert_no_regression(folder / "baseline.json", folder).changes) == pairs
    assert main(["report", str(folder)]) == 0


def test_format_2_gives_the_summary_that_its_release_wrote():
    written = pd.read_csv(STORED / "format-2/summary.csv", keep_default_na=False)
    summary = salbench.Results.open(STORED / "format-2").summary()
    pd.testing.assert_frame_equal(summary[written.columns], written)


def test_a_run_goes_on_in_a_folder_of_format_2_but_keeps_an_edited_config(project):
    for name in ("as written", "edited"):
        results = shutil.copytree(STORED / "format-2/results", project.folder / name / "results")
        record = json.loads((results / "run.json").read_text())
        made_here = {
            "command": shlex.quote(f"{results}/config.yaml"),
            "machine": describe_machine(),
        }
        (results / "run.json").write_text(json.dumps(record | made_here))
    config = project.folder / "edited/results/config.yaml"
    config.write_text(config.read_text() + "# mine\n")
    os.utime(config, (0, time.time() + 60))
    assert project.compute(out="as written")
    with pytest.raises(salbench.InputError, match=r"config\.yaml .*--overwrite"):
        project.compute(out="edited")


def test_a_log_density_is_not_compared_with_its_scores_as_a_plain_map(tmp_path):
    """Release 0.2.0 scored it as a plain map. The baseline's other methods still compare."""
    rng = np.random.default_rng(0)
    scene = make_scene(tmp_path, "table", rng)
    for kind in ("log-density", "float"):
        make_maps(tmp_path / kind, kind, rng)
    folders = [tmp_path / "log-density", tmp_path / "float"]
    results = salbench.evaluate(
        folders, out=tmp_path / "new", report={"formats": []}, units="images", **scene.paths
    )
    older = Baseline.of(results).model_dump() | {"salbench_baseline": 2}
    for dataset in older["datasets"].values():
        del dataset["scored_in_format"]
        for method in dataset["methods"].values():
            del method["corrections"]
    (tmp_path / "old.json").write_text(json.dumps(older))
    with pytest.raises(salbench.InputError, match="scored a log-density as a plain map"):
        salbench.compare(tmp_path / "old.json", results, metrics=["cc"])
    assert_no_regression(tmp_path / "old.json", results, methods=["float"])
