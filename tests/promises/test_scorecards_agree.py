"""`--published` gives one scorecard by every route, and never a stale one."""

import io
import json
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from tests.promises.scenes import make_maps, make_scene

NO_FIGURES = {"formats": []}
# Each has a label of one meaning, an ambiguous one, and one that the protocol does not score.
LABELS = {"binary": ["MAE", "mF", "relaxF"], "table": ["NSS", "AUC", "contrast"]}
METRICS = {"binary": ["mae", "mean_f", "relaxed_f"], "table": ["nss", "auc_judd", "contrast"]}
TRUTH = {"binary": "--masks set=masks", "table": "--fixations set=gaze.csv --images photos"}


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def project(kind, seed):
    """Write maps, and a paper that prints the scores of `mine` exactly, and the others 0.01 off."""
    rng = np.random.default_rng(seed)
    scene = make_scene(Path.cwd(), kind, rng)
    lines = [",".join(["Method", *LABELS[kind]])]
    for method, offset in (("mine", 0), ("sr", 0.01)):
        make_maps(Path(method), "8 bits", rng)
        scores = salbench.evaluate(method, metrics=METRICS[kind], **scene.paths).scores
        lines.append(",".join([method.upper(), *(f"{v + offset:.3f}" for v in scores.values())]))
    Path("table.csv").write_text("\n".join(lines))
    claim = {"method": "Mine", "beats": "SR", "metric": LABELS[kind][0]}
    Path("paper.yaml").write_text(json.dumps({"table": "table.csv", "claims": [claim]}))
    based_on = "zhai2021" if kind == "binary" else "qian2013"
    protocol = {"based_on": based_on, "labels": {LABELS[kind][1]: METRICS[kind][1]}}
    Path("theirs.yaml").write_text(json.dumps(protocol))
    return scene


def printed_by(command):
    with redirect_stdout(io.StringIO()) as printed:
        assert main(command.split()) == 0
    return printed.getvalue()


def card_in(out):
    return Path(out, "tables/scorecard.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ["reproduced", "not judged", "reproduced"]),
        ("--protocol theirs.yaml --units subfolders", ["reproduced"] * 3),
        ("--protocol theirs.yaml --limit 4", ["not judged"] * 3),
    ],
)
def test_the_commands_print_the_same_verdicts(kind, options, expected):
    project(kind, len(options))
    command = f"evaluate mine sr {TRUTH[kind]} --published paper.yaml --cores 1 {options}"
    stored_command = f"{command} --out out --no-figures"
    plain, stored = (printed_by(each) for each in (command, stored_command))
    card = plain[plain.index("paper.yaml: published beside measured") :]
    assert card in stored and "Mine beats SR" in card

    plain, stored = (json.loads(printed_by(f"{each} --json")) for each in (command, stored_command))
    assert [score["verdict"] for score in plain[0]["published"]] == expected
    assert "reproduced" not in [score["verdict"] for score in plain[1]["published"]]
    for one, other in zip(plain, stored, strict=True):
        assert one["published"] == other["published"]
        assert [c["verdict"] for c in one.get("claims", [])] == [
            c["verdict"] for c in other.get("claims", [])
        ]


def test_python_and_a_run_give_the_same_scorecard():
    scene = project("binary", 0)
    options = {"published": "paper.yaml", "protocol": "theirs.yaml"}
    rows = json.loads(
        printed_by(
            "evaluate mine --masks masks --published paper.yaml --protocol theirs.yaml --json"
        )
    )
    assert salbench.evaluate("mine", **scene.paths, **options).published == rows["published"]
    shutil.copytree("mine", "unknown")
    with pytest.raises(salbench.InputError, match="has no score of unknown on masks"):
        salbench.evaluate("unknown", **scene.paths, **options)

    salbench.evaluate(["mine", "sr"], out="given", report=NO_FIGURES, **scene.paths, **options)
    salbench.run(
        own_datasets={"masks": scene.paths},
        own_methods={"mine": {"maps": "mine"}, "theirs": {"maps": "sr", "label": "sr"}},
        methods=[],
        protocols={"objects": ["theirs.yaml"]},
        published="paper.yaml",
        out="run",
        report=NO_FIGURES,
    )
    assert card_in("run") == card_in("given")


def test_explain_and_the_scorecard_read_a_papers_file_alike():
    project("binary", 0)
    Path("paper.yaml").write_text("table: table.csv\nlabels: {mF: oracle_f}")
    given = "mine --masks masks --published paper.yaml --cores 1 --json"
    cells = json.loads(printed_by(f"explain {given} --save found.yaml"))["cells"]
    scores = json.loads(printed_by(f"evaluate {given} --protocol found.yaml"))["published"]
    assert [cell["metric"] for cell in cells] == ["mae", "oracle_f", "relaxed_f"]
    measured = {cell["metric"]: cell["measured"] for cell in cells}
    assert {score["metric"]: score["measured"] for score in scores} == pytest.approx(measured)


def test_after_any_edit_a_rerun_and_a_redrawn_report_equal_a_fresh_run():
    project("binary", 0)
    command = "evaluate mine sr --masks masks --protocol theirs.yaml --no-figures --cores 1"

    def card_of_a_run(out):
        printed_by(f"{command} --published paper.yaml --out {out}")
        return card_in(out)

    def redrawn():
        return printed_by("report out"), card_in("out")

    cards = [card_of_a_run("out")]
    edits = [
        ("table.csv", "SR,0.", "SR,0.0"),
        ("table.csv", "MAE", "Sm"),
        ("paper.yaml", "beats", "loses_to"),
        ("table.csv", "relaxF", "mBA"),
        ("theirs.yaml", "mean_f", "max_f"),
    ]
    for number, (file, old, new) in enumerate(edits):
        Path(file).write_text(Path(file).read_text().replace(old, new))
        cards.append(card_of_a_run(f"fresh{number}"))
        # The last two need scores that the results do not have yet.
        assert (redrawn()[1] == cards[-1]) == (number < 3)
        assert card_of_a_run("out") == cards[-1]
    assert len(set(cards)) == len(cards)

    table = Path("table.csv").read_text()
    Path("table.csv").write_text("damaged")
    assert main(["report", "out"]) == 2
    assert Path("out/tables/scorecard.md").read_text() == cards[-1]
    Path("table.csv").write_text(table)
    assert card_of_a_run("out") == cards[-1]

    for file in ("table.csv", "paper.yaml", "theirs.yaml"):
        Path(file).unlink()
    assert redrawn()[1] == cards[-1]
    printed_by("evaluate mine sr --masks masks --no-figures --cores 1 --out out")
    assert not list(Path("out/tables").glob("scorecard*"))
