"""Each fault is followed by a plain rerun, which must give a clean run's scores."""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import time

import pytest

import salbench
from salbench.cli.main import main
from salbench.pipeline.plan import Job
from salbench.pipeline.progress import describe
from tests.project import CHECK_CALLS, STATE_CALLS, Project

# Stops at its fourth image for as long as a file exists, so that a fault lands in mid-shard. It
# looks for the file through C, or removing the file would redo all its maps.
STALLING = f"""
import ctypes, os, time

def red(image):
    with open("calls.log", "a") as log:
        log.write(".")
    is_fourth = os.path.getsize("calls.log") > {STATE_CALLS + 3}
    while is_fourth and ctypes.CDLL(None).access(b"stall", os.F_OK) == 0:
        time.sleep(0.05)
    return image[..., 0]
"""


def prepared(project):
    project.write("stalling.py", STALLING)
    project.settings["methods"] = ["stalling.py:red"]
    return project


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    project = prepared(Project(tmp_path_factory.mktemp("clean")))
    project.settings["shard_size"] = 4
    project.run("--cores", "1")
    return project.summary()


def stalled_run(project):
    prepared(project).write("stall", "")
    process = project.start(start_new_session=True)
    log, deadline = project.folder / "calls.log", time.monotonic() + 120
    while not (log.exists() and log.stat().st_size > STATE_CALLS + 3):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    return process


@pytest.mark.parametrize("fault", ["kill all", "kill the command only", "ctrl-c"])
def test_an_interrupted_run_resumes(fault, project, clean):
    process = stalled_run(project)
    assert f"(process {process.pid} on " in project.run(code=2)
    if fault == "kill the command only":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
    assert process.wait(timeout=60) == (130 if fault == "ctrl-c" else -signal.SIGKILL)
    (project.folder / "stall").unlink()
    project.run()
    assert project.summary() == clean
    assert project.calls() <= STATE_CALLS + 7 + CHECK_CALLS  # one image was cut short


def test_a_run_that_could_not_write_resumes(project, clean):
    # To a writer, a limit on file size is a full disk: the write fails part of the way through.
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    # Python itself would leave a truncated .pyc file, and later imports would fail on it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert "File too large" in prepared(project).run(code=2, preexec_fn=limit, env=environment)
    assert not (project.out / "tables" / "summary.csv").exists()
    project.run()
    assert project.summary() == clean
    assert project.calls() <= STATE_CALLS + 6 + CHECK_CALLS


DEATHS = {
    "segfault": ("ctypes.string_at(0)", "SIGSEGV", 1),
    "memory": ("os.kill(os.getpid(), 9)", "SIGKILL", 1),
    "exit": ("sys.exit(0)", "sys.exit(0)", 2),
    "hard_exit": ("os._exit(0)", "exit code 0", 1),
    "asks": ("input('sure? ')", "asked for input", 2),
    "hangs": ("time.sleep(600)", "time limit of 3 s", 1),
}


def with_deaths(project):
    functions = (f"def {name}(image):\n    {code}\n" for name, (code, *_) in DEATHS.items())
    project.write("deaths.py", "import ctypes, os, sys, time\n" + "".join(functions))
    return project


def test_a_method_that_dies_costs_only_its_own_cell(project):
    with_deaths(project).settings["methods"] += [f"deaths.py:{name}" for name in DEATHS]
    project.run("--time-limit", "3", code=1)
    assert {method for method, _ in project.summary()} == {"sr", "center"}
    for failure in salbench.Results.open(project.out).record.failures:
        log = (project.out / f"logs/predict/shapes/{failure.method}/0.log").read_text("utf-8")
        for text in (failure.message, log):
            assert "图 0.png" in text and DEATHS[failure.method][1] in text


@pytest.mark.parametrize("name", ["segfault", "exit", "asks"])
def test_predict_fails_when_its_method_dies(name, project, monkeypatch, capfd):
    monkeypatch.chdir(with_deaths(project).folder)
    assert main(["predict", f"deaths.py:{name}", "photos", "--out", "maps"]) == 2
    assert DEATHS[name][1] in capfd.readouterr().err


def test_a_data_set_that_is_damaged_or_cannot_be_fetched_costs_only_its_own_rows(project):
    shutil.copytree(project.folder / "masks", project.folder / "bad")
    (project.folder / "bad" / "图 3.png").write_text("damaged")
    project.settings["own_datasets"]["other"] = {"images": "photos", "masks": "bad"}
    output = project.run("--datasets", "shapes,other,hku-is", code=2)
    assert "bad/图 3.png" in output and "hku-is" in output
    assert {cell.dataset for cell in salbench.Results.open(project.out).per_image} == {"shapes"}


def test_a_hanging_image_is_named_and_the_last_report_stays_meanwhile(project, clean):
    project.run()
    before, process = project.summary(), stalled_run(project)
    assert main(["report", str(project.out)]) == 2
    notes = (project.out / ".salbench/progress").glob("predict/*/red/0")
    note = next(notes).read_text(encoding="utf-8")
    job = Job(name="", stage="predict", key="", dataset="shapes", method="red")
    assert "red on shapes (图 " in describe(
        job, json.loads(note) | {"subject": "图 3", "stalled": 12}
    )
    assert project.summary() == before
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


HAZARDOUS = """
import ctypes, os, time

def red(image):
    libc, byte = ctypes.CDLL(None), ctypes.create_string_buffer(1)
    libc.read(libc.open(b"weight.txt", 0), byte, 1)
    time.sleep(0.05)
    if "CRASH" in os.environ:
        ctypes.string_at(0)
    return (image[..., 0] / 255) ** float(byte.raw)
"""


def test_any_series_of_faults_ends_in_clean_scores_or_a_cause(project):
    """Set SALBENCH_TEST_FAULTS to try more series than the one that always runs."""
    project.write("hazardous.py", HAZARDOUS)
    project.settings |= {"methods": ["hazardous.py:red"], "shard_size": 4}
    clean, mask = {}, project.folder / "masks" / "图 4.png"
    for weight in "21":
        project.write("weight.txt", weight)
        project.compute(out=f"clean-{weight}")
        clean[weight] = salbench.Results.open(project.folder / f"clean-{weight}").summary()
    started = time.monotonic()
    project.run()
    duration = time.monotonic() - started
    users = {
        p: p.read_bytes() for name in ("photos", "masks") for p in project.folder.glob(f"{name}/*")
    }
    for seed in range(int(os.environ.get("SALBENCH_TEST_FAULTS", 1))):
        rng = random.Random(seed)
        for fault in rng.sample(["kill", "kill", "kill the command", "crash", "damage"], 5):
            weight = "2" if weight == "1" else "1"
            project.write("weight.txt", weight)
            if fault == "crash":
                assert "SIGSEGV" in project.run(code=1, env=os.environ | {"CRASH": ""})
            elif fault == "damage":
                mask.write_bytes(users[mask][:40])
                assert "图 4.png" in project.run(code=2)
                mask.write_bytes(users[mask])
            else:
                process = project.start(start_new_session=True)
                time.sleep(rng.uniform(0.2, 1) * duration)
                with contextlib.suppress(ProcessLookupError):
                    (os.killpg if fault == "kill" else os.kill)(process.pid, signal.SIGKILL)
                process.wait()
            if rng.random() < 0.5:
                project.run()
                assert salbench.Results.open(project.out).summary().equals(clean[weight])
        project.run()
        assert salbench.Results.open(project.out).summary().equals(clean[weight])
    assert users == {path: path.read_bytes() for path in users}


@pytest.mark.parametrize("utf8_mode", ["", "0"])
def test_a_run_works_in_the_c_locale(utf8_mode, project):
    project.settings |= {"methods": ["mine.py:redness"], "report": {"formats": []}}
    project.run(env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": utf8_mode}, errors="replace")
    assert ("redness", "mae") in project.summary()
