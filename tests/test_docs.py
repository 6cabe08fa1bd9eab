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
from salbench.cli.parser import SECTIONS
from salbench.datasets.download import fetch
from salbench.datasets.sources import SOURCES
from salbench.metrics.protocol_files import from_settings
from salbench.pipeline.config import resolve
from salbench.pipeline.planning.choices import choose_methods

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = {"README.md": ROOT / "README.md", "CHANGELOG.md": ROOT / "CHANGELOG.md"}
PAGES |= {path.relative_to(DOCS).as_posix(): path for path in DOCS.rglob("*.md")}


def text_of(page):
    """Return a page, or for `page#Heading` the section of that page."""
    name, _, heading = page.partition("#")
    text = PAGES[name].read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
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
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = PAGES[page].parent / link if link else PAGES[page]
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{link}#{anchor}"


def tables(page):
    """Return a page's tables, each as a dictionary from a row's first cell to its other cells."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", text_of(page) + "\n", re.MULTILINE):
        rows = [[cell.strip(" *`†") for cell in line[1:].split("|")] for line in table.splitlines()]
        found.append({row[0]: row[1:] for row in rows})
    return found


def test_the_readmes_scores_are_those_of_the_results_and_the_scorecard():
    (readme,) = tables("README.md#Results")
    fixations, objects = tables("results.md#Fixations")[0], tables("results.md#Salient objects")[0]
    qian, zhai = tables("scorecard.md")[:2]
    sources = {
        "Qian 2013, Toronto AUC ↑": (qian["Toronto, AUC"], fixations, "qian2013", 0),
        "Zhai 2021, ECSSD MAE ↓": (zhai["ECSSD, MAE"], objects, "zhai2021", 0),
        "Zhai 2021, SOD MAE ↓": (zhai["SOD, MAE"], objects, "zhai2021", 3),
        "Zhai 2021, SOD adaptive F ↑": (zhai["SOD, Adaptive F"], objects, "zhai2021", 4),
    }
    assert list(readme)[2:] == list(sources)
    for title, (scorecard, results, method, column) in sources.items():
        published, measured, plus, dinov2 = readme[title][:4]
        assert published == scorecard[0]
        assert measured == scorecard[1].split()[0] == results[method][column]
        assert plus == (results["zhai2021-plus"][column] if results is objects else "")
        assert dinov2 == results["dinov2"][column]
        # The tables of ablations start with the method as it is.
        assert re.search(rf"(?i)\*\*default\*\*.*{measured}", text_of(f"{method}.md#Ablations"))


def test_the_readmes_speeds_are_those_of_the_page_on_speed():
    readme, speed = " ".join(text_of("README.md").split()), text_of("speed.md")
    objects = re.search(r"([\d.]+) times as fast as with PySODMetrics", readme)[1]
    assert re.search(rf"ten methods to the tables.*\| {objects}× \|", speed)
    low, high = re.search(r"(\d+) to (\d+) times as fast as with pysaliency", readme).groups()
    assert f"from {low}× to {high}×" in speed


def test_the_pages_that_code_and_configs_name_exist():
    for folder in ("salbench", "workflow", "examples", "benchmarks"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".py", ".yaml", ".yml", ".smk", ".sh", ".html"):
                named = re.findall(r"docs/([\w/-]+\.md)", path.read_text(encoding="utf-8"))
                assert set(named) <= set(PAGES), path


def test_every_help_ends_with_valid_examples(capsys):
    names = re.findall(r"^    (\w+) ", build_parser().format_help(), re.MULTILINE)
    assert {"run", "evaluate", "list"} <= set(names)
    for name in names:
        with pytest.raises(SystemExit):
            main([name, "--help"])
        examples = capsys.readouterr().out.split("\nexamples:\n")[1].splitlines()
        assert examples
        for example in examples:
            assert example.startswith(f"  salbench {name}")
            assert build_parser().parse_args(shlex.split(example)[1:]).handler


def test_the_sections_of_the_help_name_real_options():
    options = vars(build_parser().parse_args(["evaluate", "maps"]))
    assert {name for names in SECTIONS.values() for name in names} <= set(options)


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
    """Run a command in this process, and expand its patterns as a shell does."""
    words = [path for word in arguments for path in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
    code = main(words)
    assert code == 0 or (words[0], code) == ("compare", 1), words


def run_page(page, stand_ins):
    """Run a page's commands, with some of their text replaced."""
    for arguments in commands(page):
        line = " ".join(arguments)
        for real, stand_in in stand_ins.items():
            line = line.replace(real, stand_in)
        run(*line.split())


def write_config(file, **settings):
    """Write a config that leaves out what is slow, and is tested elsewhere."""
    quick = {"center_bias": False, "timing_images": 0, "report": {"formats": ["pdf"]}}
    Path(file).write_text(yaml.safe_dump(quick | settings))


def named_files(page):
    """Return the tables, figures and pages that a guide tells its reader to open."""
    return set(re.findall(r"`([\w/-]+\.(?:tex|pdf|png|html|md))`", text_of(page)))


def test_the_guide_to_the_papers(workspace):
    """Two images, with few methods and no timing. Only the second run draws figures."""
    write_config("quick.yaml", train="none", limit=2)
    first, second, third = (
        " ".join([*arguments, "--config", "quick.yaml"])
        .replace("toronto,ecssd,sod", "toronto,ecssd")
        .replace("toronto", "synthetic-fixations")
        .split()
        for arguments in commands("guides/papers.md")
    )
    run(*first, "--no-figures")
    run(*second, "--methods", "qian2013,zhai2021")
    for name in named_files("guides/papers.md"):
        path = Path("out", name.removeprefix("out/").replace("toronto", "synthetic-fixations"))
        assert path.exists() or path.name.startswith("time-"), name
    run(*third, "--methods", "zhai2021,zhai2021-background", "--no-figures")
    assert Path("out/tables/ablation-zhai2021-ecssd.md").exists()


def test_the_guide_to_a_network(workspace):
    """Two seeds of two designs, on one data set. Other tests measure costs and draw the figures."""
    shutil.copytree(ROOT / "examples" / "network", workspace, dirs_exist_ok=True)
    config = yaml.safe_load("".join(blocks("guides/network.md", "yaml")))
    assert config == yaml.safe_load(Path("config.yaml").read_text())
    shutil.copytree("photos", "data/asd/images")
    shutil.copytree("masks", "data/asd/binarymasks")
    subprocess.run([sys.executable, "train.py", "--epochs", "1"], check=True)
    chosen = choose_methods(resolve(config))
    assert {row: len(each) for row, each in chosen.repeats.items()} == dict.fromkeys(
        ["Plain", "Context", "Ours"], 3
    )
    for checkpoint in Path("checkpoints").glob("*-s2.pt"):
        checkpoint.unlink()
    del config["repeats"]["Ours"]
    config |= {"datasets": ["ecssd"], "methods": [], "corruptions": {}, "timing_images": 0}
    config["report"]["formats"] = []
    Path("config.yaml").write_text(yaml.safe_dump(config))
    for arguments in commands("guides/network.md")[1:]:  # the first fetches ASD
        run(*(word.replace("sod,ecssd", "ecssd") for word in arguments))
    assert "±" in Path("out/tables/main.md").read_text(encoding="utf-8")
    assert zipfile.Path("supplement.zip", "tables/ablation.tex").exists()


def test_the_guide_to_a_published_table(workspace):
    for copy in ("gt", "maps/AFNet", "maps/F3Net", "maps/mine"):
        shutil.copytree("masks", f"{copy}/PASCAL-S")
    shutil.rmtree("maps/ours")
    (table,) = blocks("guides/published-table.md", "csv")
    # The stand-ins are perfect maps, so the table gets their scores.
    Path("table.csv").write_text(
        re.sub(r",\.0.*", ",.000,1.000,1.000,1.000", table), encoding="utf-8"
    )
    write_config("quick.yaml")
    run_page("guides/published-table.md", {"--out": "--config quick.yaml --out"})
    assert all(Path(name).exists() for name in named_files("guides/published-table.md"))
    assert "mine" in Path("paper/tables/main.tex").read_text(encoding="utf-8")
    assert "not reproduced |" not in Path("paper/tables/scorecard.md").read_text(encoding="utf-8")


def test_the_guide_to_an_eye_tracker(workspace):
    Path("model.py").write_text(blocks("guides/eye-tracker.md", "python")[0])
    rng, rows = np.random.default_rng(0), blocks("guides/eye-tracker.md", "csv")[0].split()[:1]
    for photo in sorted(Path("photos").iterdir()):
        spot = rng.uniform([700, 300], [1200, 800])
        points = rng.normal(spot, 60, (20, 2))
        rows += [f"{photo.name},{index % 4},{x},{y}" for index, (x, y) in enumerate(points)]
    Path("gaze.csv").write_text("\n".join(rows))
    write_config("quick.yaml")
    run_page("guides/eye-tracker.md", {"--fit": "--fit --config quick.yaml"})
    assert all(Path(name).exists() for name in named_files("guides/eye-tracker.md"))


@pytest.mark.parametrize("page", ["README.md", "evaluate.md", "explain.md"])
def test_the_commands_that_score_maps(page, workspace):
    for copy in ("gt/PASCAL-S", "gt/SOD", "maps/ours/pascal-s", "maps/ours/sod", "maps/DSS/SOD"):
        shutil.copytree("masks", copy)
    for copy in ("maps/DSS/ecssd", "maps/DSS/PASCAL-S"):
        shutil.copytree("masks", copy)
    Path("table.csv").write_text("method,dataset,MAE,maxF\nDSS,PASCAL-S,.000,1.000\n")
    run_page(page, {"--dataset sod": "--dataset ecssd", "--out": "--no-figures --out"})


def test_the_sharing_page(workspace):
    for copy in ("gt/SOD", "theirs"):
        shutil.copytree("masks", copy)
    making = "evaluate theirs --masks gt/SOD --protocol pysod --out received"
    for arguments in [making.split(), *commands("sharing.md")]:
        assert main([*arguments, *(["--no-figures"] if arguments[0] == "evaluate" else [])]) == 0
    assert "theirs, ours" in zipfile.Path("supplement.zip", "README.md").read_text()


def test_the_regression_page(workspace):
    write_config("quick.yaml", report={"formats": []})
    run_page("regression.md", {"--preset": "--config quick.yaml --preset"})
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
    write_config("quick.yaml", report={"formats": []})
    run_page("own-methods.md", {"ecssd-tuning": "ecssd --config quick.yaml"})
    run("predict", "fading.py:Fading", "frames", "--out", "faded")
    assert len(list(Path("faded").glob("*.png"))) == 2
    for code in blocks("reports.md", "python"):
        exec(code, {})
    assert (workspace / "mine.pdf").exists()
    assert (workspace / "out" / "maps" / "ecssd" / "contrast@power=2").is_dir()


def test_your_own_corruption(workspace):
    Path("fog.py").write_text(blocks("robustness.md", "python")[0])
    Path("fog.yaml").write_text(blocks("robustness.md", "yaml")[1] + "timing_images: 0")
    run(*["run", "--config", "fog.yaml", "--datasets", "ecssd", "--methods", "sr", "--no-figures"])
    assert "fog 0.6" in Path("out/tables/robustness-ecssd.md").read_text(encoding="utf-8")


def test_the_python_reference(workspace, capsys):
    names = {"__name__": "__main__"}
    for code in blocks("api.md", "python"):
        if code not in blocks("api.md#In a training loop", "python"):  # see test_evaluator.py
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
