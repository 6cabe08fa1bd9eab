"""What a run recomputes, and that it is all that it recomputes."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import salbench
from salbench.cache.files import stamp
from salbench.errors import InputError
from tests.project import CHECK_CALLS, STATE_CALLS


def stamps(project, method="sr"):
    return {path.name: stamp(path) for path in (project.out / "maps" / "shapes" / method).iterdir()}


def scores(folder):
    per_image = salbench.Results.open(folder).per_image
    return {
        (*cell, name): row.tolist() for cell in per_image for name, row in per_image[cell].items()
    }


def rewritten(project, **settings):
    before = stamps(project)
    project.compute(**settings)
    return {name for name, now in stamps(project).items() if before.get(name) != now}


def test_a_run_agrees_with_evaluate_on_its_maps(project):
    project.compute()
    evaluated = salbench.evaluate(
        project.out / "maps/shapes/sr", masks=project.folder / "masks", protocol="zhai2021"
    )
    results = salbench.Results.open(project.out)
    for metric, value in evaluated.scores.items():
        assert results.score("shapes", "sr", metric) == pytest.approx(value, abs=1e-12)


def test_extra_metrics_join_the_kind_that_they_fit(project):
    project.compute(extra_metrics=["iou", "nss"])
    assert {"iou", "mae", "nss"} & {key[-1] for key in scores(project.out)} == {"iou", "mae"}


def test_changed_fixations_reach_every_shard(project):
    project.settings["own_datasets"]["shapes"] = {"images": "photos", "fixations": "gaze.csv"}
    project.settings["shard_size"] = 3
    table = "image,x,y\n" + "".join(f"图 {index},{20 + index},20\n" for index in range(5))
    project.write("gaze.csv", table)
    project.compute()
    before = scores(project.out)["shapes", "sr", "qian2013", "sauc"]
    project.write("gaze.csv", table + "图 5,1,1\n")
    assert not rewritten(project)
    assert scores(project.out)["shapes", "sr", "qian2013", "sauc"][:3] != before[:3]


def test_shard_size_changes_no_score(project):
    project.settings["methods"] = ["zhai2021"]
    project.compute()
    project.compute(out="sharded", shard_size=4)
    assert scores(project.out) == scores(project.folder / "sharded")


def test_limit_and_shard_size_reuse_maps_and_tables_follow_the_request(project):
    project.compute(limit=2)
    assert len(rewritten(project)) == 4
    assert not rewritten(project, limit=3, shard_size=2)
    assert {len(values) for values in scores(project.out).values()} == {3}


def test_a_changed_image_is_the_only_one_redone(project):
    project.compute()
    Image.new("RGB", (64, 48), "red").save(project.folder / "photos" / "图 2.png")
    assert rewritten(project) == {"图 2.png"}


def test_a_changed_mask_is_scored_again_and_no_map_is_redone(project):
    project.compute()
    before = scores(project.out)
    Image.new("1", (64, 48), 1).save(project.folder / "masks" / "图 2.png")
    assert [job.stage for job in project.compute()] == ["score", "collect"]
    assert scores(project.out) != before


def test_changed_parameters_sit_beside_the_default(project):
    project.compute()
    assert not rewritten(project, set={"sr": {"blur": 0.1}})
    assert len(stamps(project, "sr@blur=0.1")) == 6
    assert {key[1] for key in scores(project.out)} == {"sr@blur=0.1", "center"}


def test_a_seed_leaves_no_map_of_another_and_going_back_is_free(project, monkeypatch):
    project.settings["methods"] = ["zhai2021", "sr"]
    project.compute()
    first = scores(project.out)
    assert not rewritten(project, seed=1, limit=2)  # sr draws no random numbers
    assert len(stamps(project, "zhai2021")) == 2
    monkeypatch.setattr("salbench.pipeline.jobs.loading.build", None)
    project.compute()
    assert scores(project.out) == first


@pytest.mark.parametrize("damage", ["delete", "truncate"])
@pytest.mark.parametrize(
    "pattern",
    [
        "maps/*/sr/图 1.png",
        ".salbench/jobs/*/*/[0-9]",
        ".salbench/statistics/*/*/*",
        ".salbench/history/**/*.json*",
        ".salbench/*.json",
        "results/*.*",
    ],
)
def test_a_damaged_file_is_made_again(pattern, damage, project):
    project.compute()
    clean, paths = scores(project.out), list(project.out.glob(pattern))
    assert paths
    for path in paths:
        path.unlink() if damage == "delete" else path.write_bytes(path.read_bytes()[:11])
    assert rewritten(project) == ({"图 1.png"} if pattern.startswith("maps") else set())
    assert scores(project.out) == clean


def test_a_copied_folder_is_checked_and_kept(project, monkeypatch):
    project.compute()
    shutil.copytree(project.out, project.folder / "copy")
    monkeypatch.setattr("salbench.pipeline.jobs.loading.build", None)
    project.compute(out="copy")
    assert scores(project.out) == scores(project.folder / "copy")


def test_a_corrupt_image_is_named_and_costs_no_other_map(project):
    photo = project.folder / "photos" / "图 2.png"
    sound = photo.read_bytes()
    photo.write_bytes(sound[:200])
    project.compute()
    results = salbench.Results.open(project.out)
    assert not results.per_image
    assert "图 2.png" in results.record.failures[0].message
    photo.write_bytes(sound)
    assert rewritten(project) == {"图 2.png"}


def test_a_mask_of_another_shape_is_named(project):
    Image.new("1", (48, 64)).save(project.folder / "masks" / "图 2.png")
    project.compute()
    failures = salbench.Results.open(project.out).record.failures
    assert "图 2 is 48×64 but its image is 64×48" in failures[0].message


def test_a_folder_of_maps_is_scored_at_its_own_depth(project):
    folder, rng = project.folder / "deep", np.random.default_rng(0)
    folder.mkdir()
    for index in range(6):
        np.save(folder / f"图 {index}_net.npy", rng.random((24, 32)))
    project.compute(methods=["deep"])
    evaluated = salbench.evaluate(folder, masks=project.folder / "masks", protocol="zhai2021")
    results = salbench.Results.open(project.out)
    assert results.score("shapes", "deep", "mae") == pytest.approx(
        evaluated.scores["mae"], abs=1e-12
    )
    assert len(stamps(project, "deep")) == 6


def test_the_stored_config_repeats_the_run_from_any_folder(project, tmp_path):
    project.compute(methods=["mine.py:redness"])
    stored = project.out / "results" / "config.yaml"
    before = stored.read_bytes()
    command = [sys.executable, "-m", "salbench", "run", "--config", stored]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
    assert (project.calls(), stored.read_bytes()) == (STATE_CALLS + 6 + CHECK_CALLS, before)
    refused = subprocess.run([*command, "--limit", "2"], cwd=tmp_path, capture_output=True)
    assert b"is an input" in refused.stderr


def test_users_files_in_the_output_folder_are_safe(project):
    project.compute(out=".")
    assert len(list((project.folder / "masks").iterdir())) == 6
    with pytest.raises(InputError, match="where this run writes its maps"):
        project.pending(out=".", methods=["maps/shapes/sr"])
