import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import salbench
from salbench.algorithms.catalogue import METHODS
from salbench.algorithms.parts.scaling import to_8_bits
from salbench.cli.main import main

RUN = ["run", "--datasets", "sod"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu"], "invalid choice"),
        (["run", "--datasets", "ecsd"], "unknown data set 'ecsd'"),
        ([*RUN, "--methods", "zhai"], "unknown method 'zhai'"),
        ([*RUN, "--methods", "absent.py:f"], "no file absent.py"),
        ([*RUN, "--preset", "slow"], "unknown preset"),
        ([*RUN, "--limit", "0"], "greater than or equal to 1"),
        ([*RUN, "--seed", "-1"], "seed"),
        ([*RUN, "--set", "blur=1"], "METHOD.PARAM=VALUE"),
        ([*RUN, "--methods", "sr", "--set", "is.blur=0.1"], "not in this run"),
        ([*RUN, "--methods", "sr", "--set", "sr.bulr=0.1"], "unknown parameter sr.bulr"),
        ([*RUN, "--methods", "sr", "--set", "sr.blur=much"], "sr.blur"),
        ([*RUN, "--config", "absent.yaml"], "absent.yaml"),
        ([*RUN, "stray"], "stray"),
        (["predict", "sr", "absent.jpg", "--out", "o"], "absent.jpg"),
        (["compare", "a", "b"], "no run or baseline at a"),
        (["baseline", "."], "no finished run"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_nothing(
    arguments, message, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    code = "import sys, salbench.cli.main as m; m.build_parser(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "rich", "snakemake"} & set(modules)


def test_list_shows_everything_and_marks_what_is_approximate(capsys):
    assert main(["list"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert {*METHODS, "dut-omron", "pysod", "max_f"} <= lines.keys()
    assert "approximate" in lines["mr"]


def test_predict_writes_the_map_that_python_returns_and_names_a_bad_file(project, capfd):
    photos, out = project.folder / "photos", project.folder / "maps"
    (photos / "broken.jpg").write_bytes(b"not a photo")
    assert main(["predict", "sr", str(photos), "--out", str(out), "--set", "sr.blur=0.1"]) == 2
    assert "broken.jpg" in capfd.readouterr().err
    expected = salbench.predict("sr", Image.open(photos / "图 5.png"), blur=0.1)
    assert np.array_equal(Image.open(out / "图 5.png"), to_8_bits(expected))


def test_predict_never_writes_over_an_input(project, capfd):
    photos, masks = (str(project.folder / name) for name in ("photos", "masks"))
    assert main(["predict", "sr", photos, "--out", photos]) == 2
    assert main(["predict", "sr", photos, masks, "--out", str(project.out)]) == 2
    assert "would both be written" in capfd.readouterr().err
