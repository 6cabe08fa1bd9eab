"""The docs' examples, run in a folder that holds small stand-ins for what they mention."""

import glob
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from salbench.cli.main import build_parser, main
from salbench.datasets.download import fetch
from salbench.datasets.sources import SOURCES
from salbench.metrics.protocol_files import from_settings
from salbench.pipeline.config import resolve
from salbench.pipeline.planning.choices import choose_methods

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def blocks(page, *languages):
    text = PAGES[page].read_text(encoding="utf-8")
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    lines = "\n".join(blocks(page, "sh", "console")).replace("\\\n", " ")
    found = re.findall(r"^(?:\$ )?salbench (.*)", lines, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_configs_and_links_are_valid(page):
    for arguments in commands(page):
        assert build_parser().parse_args(arguments).handler
    for code in blocks(page, "yaml"):
        settings = yaml.safe_load(code)
        if "based_on" in settings:
            assert from_settings("theirs.yaml", settings).metrics
            continue
        config = resolve(settings)
        assert config.own_methods or choose_methods(config)  # those name files that are not here
    text = PAGES[page].read_text(encoding="utf-8")
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / (link or page)
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{link}#{anchor}"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """Six synthetic images stand in for ECSSD."""
    monkeypatch.chdir(tmp_path)
    fetch(SOURCES["synthetic-objects"], tmp_path, print)
    for index in range(1, 7):
        for source, suffix, targets in (
            ("images", "jpg", ["data/ecssd/images", "photos"]),
            ("masks", "png", ["data/ecssd/ground_truth_mask", "masks", "maps/ours"]),
        ):
            for target in map(Path, targets):
                target.mkdir(parents=True, exist_ok=True)
                original = f"synthetic-objects/{source}/{index:02}.{suffix}"
                shutil.copy(original, target / f"0{200 + 5 * index}.{suffix}")
    return tmp_path


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", "salbench", *arguments], capture_output=True)
    assert done.returncode == 0 or (arguments[0], done.returncode) == ("compare", 1), done.stderr


@pytest.mark.parametrize("page", ["README.md", "evaluate.md", "explain.md", "fixations.md"])
def test_the_commands_of_a_page(page, workspace):
    """With no figures or training, and with the stand-ins for data sets that are not here."""
    Path("model.py").write_text("def saliency(image):\n    return image.std(axis=2)\n")
    for copy in ("gt/PASCAL-S", "gt/SOD", "maps/ours/pascal-s", "maps/ours/sod", "maps/DSS/SOD"):
        shutil.copytree("masks", copy)
    for copy in ("maps/DSS/ecssd", "maps/DSS/PASCAL-S"):
        shutil.copytree("masks", copy)
    rng, names = np.random.default_rng(0), [path.stem for path in Path("photos").iterdir()]
    rows = [f"{name},{x},{y},{x % 4}" for name in names for x, y in rng.integers(0, 200, (20, 2))]
    Path("gaze.csv").write_text("\n".join(["image,x,y,observer", *rows]))
    Path("table.csv").write_text("method,dataset,MAE,maxF\nDSS,PASCAL-S,.000,1.000\n")
    stand_ins = {
        "toronto,ecssd": "synthetic-fixations,ecssd",
        "ecssd-tuning": "ecssd",
        "--dataset sod": "--dataset ecssd",
        "--datasets osie": "--images photos --fixations gaze.csv",
    }
    for arguments in commands(page):
        line = " ".join(arguments)
        for real, stand_in in stand_ins.items():
            line = line.replace(real, stand_in)
        line += " --train none" * line.startswith("run")
        line += " --no-figures" * (line.startswith("run") or "--out" in line)
        run(*(path for word in line.split() for path in glob.glob(word) or [word]))  # noqa: PTH207


def test_the_sharing_page(workspace):
    for copy in ("gt/SOD", "theirs"):
        shutil.copytree("masks", copy)
    making = "evaluate theirs --masks gt/SOD --protocol pysod --out received"
    for arguments in [making.split(), *commands("sharing.md")]:
        assert main([*arguments, *(["--no-figures"] if arguments[0] == "evaluate" else [])]) == 0
    assert "theirs, ours" in zipfile.Path("supplement.zip", "README.md").read_text()


def test_the_regression_page(workspace):
    for arguments in commands("regression.md"):
        run(*arguments)
    assert (workspace / "comparison" / "comparison.html").exists()
    names = {}
    exec(blocks("regression.md", "python")[0], names)
    names["test_the_method_is_no_worse"]()


def test_own_methods(workspace):
    import torch

    files = ("contrast.py", "net.py", "fading.py")
    for name, code in zip(files, blocks("own-methods.md", "python"), strict=True):
        Path(name).write_text(code)
    Path("frames").mkdir()
    for frame in ("1", "2"):
        shutil.copy(min(Path("masks").iterdir()), f"frames/{frame}.png")
    torch.save(torch.nn.Conv2d(3, 1, 3).state_dict(), "epoch-10.pt")
    for arguments in commands("own-methods.md"):
        run(*(word.replace("ecssd-tuning", "ecssd") for word in arguments))
    run("predict", "fading.py:Fading", "frames", "--out", "faded")
    assert len(list(Path("faded").glob("*.png"))) == 2
    for code in blocks("reports.md", "python"):
        exec(code, {})
    assert (workspace / "mine.pdf").exists()
    assert (workspace / "out" / "maps" / "ecssd" / "contrast@power=2").is_dir()


def test_the_networks_example_trains_and_its_config_finds_the_checkpoints(workspace):
    shutil.copytree(ROOT / "examples" / "network", workspace, dirs_exist_ok=True)
    shutil.copytree("photos", "data/asd/images")
    shutil.copytree("masks", "data/asd/binarymasks")
    subprocess.run([sys.executable, "train.py", "--epochs", "1"], check=True)
    chosen = choose_methods(resolve(yaml.safe_load(Path("config.yaml").read_text())))
    assert {row: len(each) for row, each in chosen.repeats.items()} == dict.fromkeys(
        ["Plain", "Context", "Ours"], 3
    )
    weights = "weights=checkpoints/full-s0.pt"
    run("predict", "network.py:Saliency", "photos", "--out", "made", "--set", weights)
    assert len(list(Path("made").glob("*.png"))) == 6


def test_your_own_corruption(workspace):
    Path("fog.py").write_text(blocks("robustness.md", "python")[0])
    Path("fog.yaml").write_text(blocks("robustness.md", "yaml")[1] + "timing_images: 0")
    run(*["run", "--config", "fog.yaml", "--datasets", "ecssd", "--methods", "sr", "--no-figures"])
    assert "fog 0.6" in Path("out/tables/robustness-ecssd.md").read_text(encoding="utf-8")


def test_the_python_reference(workspace, capsys):
    names = {"__name__": "__main__"}
    for code in blocks("api.md", "python"):
        exec(code, names)
    assert names["result"]["mae"] == 0 and names["saliency"].shape == (300, 451)
    assert set(names["results"].record.methods) == {"ours", "own-wctr"}
    assert "Judgement" in capsys.readouterr().out


def test_the_method_template(workspace):
    Path("template.py").write_text(blocks("architecture.md", "python")[0])
    run("predict", "template.py:saliency", "photos", "--out", "made", "--set", "power=2")
    assert len(list(Path("made").glob("*.png"))) == 6


def test_the_scoring_examples(workspace, capsys):
    rng = np.random.default_rng(0)
    saliency, mask, xy = rng.random((30, 40)), rng.random((30, 40)) > 0.5, [[3, 4], [20, 9]]
    names = {"saliency": saliency, "mask": mask, "pairs": [(saliency, mask)], "xy": xy}
    names |= {"height": 30, "width": 40, "all_xy": [xy] * 8, "all_shapes": [(30, 40)] * 8}
    names["labels"] = ["first"]
    for code in blocks("metrics.md", "python"):
        exec(code, names)
    assert isinstance(names["metrics"].mae(saliency, mask), float)
