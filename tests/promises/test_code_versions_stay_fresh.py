"""A run records the commit and the libraries of each method, and never a stale one."""

from importlib.metadata import version

import pytest

import salbench
from salbench.cache.store import Store
from salbench.pipeline.callers_methods import CallersMethods
from salbench.pipeline.config import resolve
from salbench.pipeline.run import Run
from salbench.regression.baseline import Baseline
from salbench.runs.code_version import Checkout, CodeVersion
from tests.git import commit, git, needs_git

pytestmark = needs_git


def version_in(folder, *sources, outputs=()):
    return Checkout(folder, outputs).version_of([folder / name for name in sources], {})


def test_a_new_commit_is_recorded_without_making_maps_again(project):
    project.write("helper.py", "import yaml\n" + (project.folder / "helper.py").read_text())
    project.settings |= {"methods": ["mine.py:redness", "masks"], "floor": False}
    first = commit(project.folder)
    git(project.folder, "remote", "add", "origin", "https://example.org/someone/secret.git")
    project.compute()
    methods = salbench.Results.open(project.out).record.methods
    code = methods["redness"].code
    assert (code.commit, code.has_uncommitted_changes) == (first, False)
    assert code.commit_date == git(project.folder, "log", "-1", "--format=%cI")
    assert code.libraries["PyYAML"] == version("PyYAML")
    assert methods["masks"].code == CodeVersion()
    assert "secret" not in (project.out / "results/run.json").read_text()

    # Now the results are in the repository too, and the rerun changes them.
    project.write(".gitignore", "calls.log")
    second = commit(project.folder)
    assert [job.stage for job in project.compute()] == ["collect"]
    assert project.pending() == []
    saved = project.folder / "baseline.json"
    Baseline.open(project.out).save(saved)
    code = Baseline.open(saved).datasets["shapes"].methods["redness"].code
    assert (code.commit, code.has_uncommitted_changes) == (second, False)
    assert project.folder.name not in code.model_dump_json()


def test_a_callers_function_has_its_own_commit_and_libraries(repository, project, monkeypatch):
    source = "import numpy\ndef red(image):\n    import yaml\n    return numpy.sqrt(image[..., 0])"
    (repository / "my code/模型.py").write_text(source)
    expected = commit(repository)
    commit(project.folder)  # another repository, which the run is started in
    monkeypatch.chdir(project.folder)
    names = {"__name__": "__main__"}
    exec(compile(source, repository / "my code/模型.py", "exec"), names)
    packed = CallersMethods(Store(project.out))
    config = resolve(packed.replaced_in(project.settings | {"methods": [names["red"]]}))
    packed.save()
    plan = Run(config).plan
    assert plan.code_versions["red"].commit == expected
    assert plan.code_versions["red"].libraries["PyYAML"] == version("PyYAML")
    # Maps that an older library made must not be recorded under the new one's version.
    monkeypatch.setattr("salbench.runs.code_version.version", lambda name: "99")
    assert Run(config).plan.methods["shapes"]["red"].key != plan.methods["shapes"]["red"].key


@pytest.fixture
def repository(tmp_path):
    tmp_path /= "repository"
    (tmp_path / "my code").mkdir(parents=True)
    for name in ("my code/模型.py", "notes.txt", "result.csv"):
        (tmp_path / name).write_text("1")
    commit(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("edited", "is_a_change"),
    [
        ("my code/模型.py", True),
        ("notes.txt", True),
        ("my code/imported.py", True),
        ("my code/untracked.log", False),
        ("result.csv", False),
    ],
)
def test_what_counts_as_an_uncommitted_change(repository, edited, is_a_change):
    (repository / edited).write_text("2")
    folder = repository / "my code"
    sources = [file.name for file in folder.glob("*.py")]
    code = version_in(folder, *sources, outputs=[repository / "result.csv"])
    assert code.has_uncommitted_changes == is_a_change
    assert code.short == git(repository, "rev-parse", "HEAD")[:7] + "-dirty" * is_a_change


def test_the_variables_of_a_git_hook_are_ignored(repository, monkeypatch):
    expected = version_in(repository / "my code")
    monkeypatch.setenv("GIT_DIR", str(repository / ".git"))
    assert version_in(repository / "my code") == expected


def test_without_git_or_a_commit_nothing_is_recorded(repository, monkeypatch):
    git(repository, "init", "-q", "empty")
    assert version_in(repository / "empty") == CodeVersion()
    monkeypatch.setenv("PATH", "")
    assert version_in(repository) == CodeVersion()
