"""Fixtures for real data, and the rules that every test runs under."""

import fcntl
import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# As in the command. With PyTorch and the rest imported, a full collection takes long.
gc.set_threshold(50_000)


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs real data: set {variable}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data_dir():
    """The unpacked data sets, as `--data-dir` takes them."""
    return _folder("SALBENCH_TEST_DATA")


@pytest.fixture(scope="session")
def reference_dir():
    """Maps and scores from the methods' original programs."""
    return _folder("SALBENCH_TEST_REFERENCE")


def pytest_collection_finish():
    gc.freeze()  # garbage collections need not visit the imported modules again


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SALBENCH_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


def pytest_terminal_summary(terminalreporter):
    """List the skipped tests in a file, if asked to. `pytest @FILE` runs them."""
    if file := os.environ.get("SALBENCH_TEST_LIST_SKIPS"):
        skipped = terminalreporter.stats.get("skipped", [])
        Path(file).write_text("".join(sorted(f"{report.nodeid}\n" for report in skipped)))


@pytest.fixture
def project(tmp_path):
    from tests.project import Project

    return Project(tmp_path / "my проект {x}")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The output folder of `salbench demo`, made once for all processes. Do not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with (root / "demo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / "demo" / "report.html").exists():
            subprocess.run([sys.executable, "-P", "-m", "salbench", "demo"], cwd=root, check=True)
    return root / "demo"


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """No test, and no process that a test starts, uses the user's cache of learned data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SALBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _loopback_only():
    """A download from any other host goes to a closed port here instead."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("http_proxy", "https_proxy"):
            patch.setenv(variable, "http://127.0.0.1:9")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield
