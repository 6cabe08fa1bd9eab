"""Learned data is trained once for all output folders, and is never stale or damaged."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from salbench.algorithms import learned
from salbench.algorithms.training import dictionary, ica_filters
from salbench.cache import user_cache
from salbench.pipeline.config import resolve
from salbench.pipeline.execution import perform
from salbench.pipeline.given_maps import run_here
from salbench.pipeline.jobs import train
from salbench.pipeline.planning import methods
from salbench.pipeline.run import Run
from salbench.runs.results import Results
from tests.promises.gaze_study import TRUTH, make_study

pytestmark = pytest.mark.skipif(not learned.can_train("dictionary"), reason="needs SPAMS")


class Trainings:
    """Does only a run's training, each time in a new output folder, with a stand-in trainer."""

    def __init__(self):
        self.calls = self.folders = 0
        self.meanwhile = lambda: None

    def trainer(self, examples, rng, **recipe):
        self.calls += 1
        self.meanwhile()
        return {"atoms": rng.random(50), "call": np.array(self.calls)}

    def run(self, *, forced=False, truth=TRUTH, **settings):
        """Return the number of the trainer's call whose result the new folder holds."""
        self.folders += 1
        out = Path(f"out{self.folders}")
        usual = {"own_datasets": {"study": truth}, "training_data": "study", "out": out}
        with Run(resolve(usual, {"methods": ["qian2013"]}, settings)) as run:
            run.force(["train"] if forced else [])
            (job,) = [job for job in run.schedule().jobs.values() if job.stage == "train"]
            perform(run.store, job.name, 1, run.schedule())
            if failures := run.store.failures(job.name):
                return failures[job.name]
        (file,) = out.glob("learned/*")
        assert not file.is_symlink() and file.stat().st_nlink == 1
        return learned.read_arrays(file)["call"]


@pytest.fixture
def trainings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SALBENCH_CACHE", str(tmp_path / "cache"))
    make_study()
    trainings = Trainings()
    monkeypatch.setattr(dictionary, "train_on_fixated_patches", trainings.trainer)
    return trainings


def test_a_second_folder_gets_a_copy_and_forcing_renews_the_entry(trainings):
    shutil.copytree("photos", "moved")
    assert trainings.run() == 1
    assert trainings.run(truth=TRUTH | {"images": "moved"}) == 1
    assert trainings.run(forced=True) == 2
    assert trainings.run() == 2


def test_other_data_or_another_recipe_seed_or_code_trains_again(trainings, monkeypatch):
    assert trainings.run() == 1
    assert trainings.run(seed=1) == 2
    assert trainings.run(set={"qian2013": {"atoms": 7}}) == 3
    assert trainings.run(truth=TRUTH | {"order": "1-2"}) == 4
    make_study(seed=1)
    assert trainings.run() == 5
    for module in (methods, train):
        monkeypatch.setattr(module, "digest_of_trainer", lambda trainer: "edited")
    assert trainings.run() == 6


def test_another_kind_of_processor_trains_again(trainings, monkeypatch):
    assert trainings.run() == 1
    monkeypatch.setattr(train, "describe_machine", lambda: "another processor")
    assert trainings.run() == 2


@pytest.mark.parametrize("renewal", ["forced", "deleted"])
def test_maps_follow_learned_data_that_was_replaced_under_the_same_key(
    trainings, monkeypatch, renewal
):
    """The same training gives other arrays where a library rounds in another way."""
    rng = np.random.default_rng(0)

    def trainer(examples, _):
        return {"filters": rng.normal(size=(12, 8, 8, 3)).astype(np.float32)}

    monkeypatch.setattr(ica_filters, "train_icl", trainer)
    settings = {
        "own_datasets": {"study": TRUTH},
        "training_data": "study",
        "train": "all",
        "methods": ["icl"],
        "variants": {"soft": {"method": "icl", "parameters": {"blur": 0.02}}},
        "floor": False,
        "center_bias": False,
        "timing_images": 0,
    }

    def scores(out, forced=()):
        with Run(resolve(settings, {"out": out})) as run:
            run.force(forced)
            run_here(run, 1, with_report=False)
            assert not run.failures()
        return {cell.method: each["nss"].tolist() for cell, each in Results.open(out).own.items()}

    before = scores("first")
    if renewal == "forced":
        after = scores("first", forced=["train"])
    else:
        scores("second", forced=["train"])
        shutil.rmtree("first/learned")
        after = scores("first")
    assert after == scores("fresh")
    assert all(after[method] != before[method] for method in ("icl", "soft"))


def test_keeping_a_trackers_lost_gaze_trains_again(trainings):
    table = Path("gaze.csv")
    as_eyelink = table.read_text().replace(",x,y,", ",CURRENT_FIX_X,CURRENT_FIX_Y,")
    table.write_text(as_eyelink + "00,1,9,0,0,100\n")
    assert trainings.run() == 1
    assert trainings.run(truth=TRUTH | {"accept": ["one-point"]}) == 2


def test_renaming_a_table_that_names_its_observer_trains_again(trainings):
    Path("tables").mkdir()
    for seed, observer in enumerate(["old1", "old2", "young1"]):
        make_study(seed)
        Path("gaze.csv").rename(f"tables/{observer}.csv")
    truth = TRUTH | {"fixations": "tables", "columns": "observer=file", "observers": ["old*"]}
    assert trainings.run(truth=truth) == 1
    Path("tables/old2.csv").rename("tables/young0.csv")
    assert trainings.run(truth=truth) == 2


@pytest.mark.parametrize("edited", ["data", "code"])
def test_what_was_edited_during_the_training_is_not_kept(trainings, monkeypatch, edited):
    edits = {
        "data": lambda: make_study(seed=1),
        "code": lambda: monkeypatch.setattr(train, "digest_of_trainer", lambda trainer: "edited"),
    }
    trainings.meanwhile = edits[edited]
    assert "changed during the run" in trainings.run()
    assert not Path("cache").exists()


def test_a_damaged_entry_is_trained_again_and_an_unwritable_cache_is_skipped(trainings):
    trainings.run()
    (entry,) = Path("cache/learned").iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert [trainings.run(), trainings.run()] == [2, 2]
    shutil.rmtree("cache")
    Path("cache").write_text("a file, which stops even the administrator")
    assert [trainings.run(), trainings.run()] == [3, 4]


def test_any_damage_to_an_entry_is_noticed(trainings):
    user_cache.write("entry", b"content")
    stored = Path("cache/entry").read_bytes()
    Path("cache/renamed").write_bytes(stored)
    assert user_cache.read("renamed") is None
    for place in range(len(stored)):
        flipped = stored[:place] + bytes([stored[place] ^ 1]) + stored[place + 1 :]
        for damaged in (stored[:place], flipped):
            Path("cache/entry").write_bytes(damaged)
            assert user_cache.read("entry") is None


def test_runs_at_the_same_time_see_only_whole_entries(trainings):
    contents = [bytes([number]) * 200_000 for number in range(40)]

    def write_and_read(content):
        user_cache.write("learned/entry", content)
        return user_cache.read("learned/entry")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, contents)) <= set(contents)
    assert [file.name for file in Path("cache/learned").iterdir()] == ["entry"]


def test_the_default_is_in_the_users_cache_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("SALBENCH_CACHE", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert user_cache.folder().is_relative_to(tmp_path)
