"""After a run stops early, the folder's earlier scores must not pass for new ones."""

import shutil
from pathlib import Path

import pytest
import yaml

import salbench
from salbench.cli.main import main

EVALUATE = "evaluate maps --masks masks --out out --no-figures"
RUN = "run --config config.yaml"


@pytest.fixture(autouse=True)
def finished(project, monkeypatch):
    """A folder `out` with results, and a baseline of them."""
    monkeypatch.chdir(project.folder)
    shutil.copytree("masks", "maps")
    project.settings |= {"out": "out", "methods": ["mine.py:redness"]}
    project.write("config.yaml", yaml.safe_dump(project.settings))
    assert main(EVALUATE.split()) == main(["baseline", "out"]) == 0


def assert_refused(capfd):
    for command in ("compare baseline.json out", "compare out baseline.json", "baseline out"):
        capfd.readouterr()
        assert main(command.split()) == 2
        assert "has not finished" in capfd.readouterr().err
    with pytest.raises(salbench.InputError, match="has not finished"):
        salbench.compare("baseline.json", salbench.Results.open("out"))


@pytest.mark.parametrize(
    ("command", "file", "text"),
    [
        (RUN, "mine.py", "def redness(:"),
        (RUN, "config.yaml", "out: out\nlimit: ["),
        (RUN + " --limit many", None, None),
        (RUN + " --methods unknown", None, None),
        (RUN + " -- --no-such-flag", None, None),
        (EVALUATE, "maps/图 1.png", None),
        (EVALUATE, "out/tables/main.tex", "% edited"),
        (EVALUATE + " --protocol mit", None, None),
        (EVALUATE + " --no-such-flag", None, None),
    ],
)
def test_a_command_that_stops(command, file, text, capfd):
    if file:
        Path(file).unlink() if text is None else Path(file).write_text(text)
    assert main(command.split()) == 2
    assert_refused(capfd)


@pytest.mark.parametrize(
    "call",
    [
        lambda: salbench.run(out="out", limits=2),
        lambda: salbench.run("config.yaml", methods=["mine.py:nothing:here"]),
        lambda: salbench.evaluate("nowhere", masks="masks", out="out"),
    ],
)
def test_a_call_that_stops(call, capfd):
    with pytest.raises(salbench.InputError):
        call()
    assert_refused(capfd)


def test_the_mark_survives_a_copy_and_goes_once_a_run_has_finished(capfd):
    assert main([*EVALUATE.split(), "--metrics", "unknown"]) == 2
    shutil.copytree("out", "copy", ignore=shutil.ignore_patterns(".*"))
    assert main(["compare", "baseline.json", "copy"]) == 2
    assert main(EVALUATE.split()) == 0  # which has nothing to do
    assert main(["compare", "baseline.json", "out"]) == 0
