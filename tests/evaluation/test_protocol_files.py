"""A protocol's YAML file, wherever a protocol's name goes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import salbench
from salbench.cli.main import main
from salbench.metrics import PROTOCOLS, find_protocol
from salbench.metrics.protocol_files import protocol_as_yaml
from tests.promises.scenes import make_maps, make_scene

THEIRS = "based_on: pysod\nempty_masks: zero\nlabels: {mF: adaptive_f}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    make_scene(tmp_path, "empty", rng)
    make_maps(tmp_path / "ours", "some constant", rng)
    Path("theirs.yaml").write_text(THEIRS)


def stored(out, protocol="theirs.yaml"):
    options = {"masks": "masks", "units": "images", "report": {"formats": []}}
    return salbench.evaluate("ours", protocol=protocol, out=out, **options)


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_survives_its_file(name):
    protocol = replace(PROTOCOLS[name], name="mine.yaml", resize="nearest")
    protocol = replace(
        protocol, labels={"1e-3": protocol.metrics[0]}, open={"resize": ("bicubic",)}
    )
    Path("mine.yaml").write_text(protocol_as_yaml(protocol))
    assert find_protocol(Path("mine.yaml")) == protocol


def test_results_keep_the_protocol_and_follow_an_edit():
    before = stored("paper").score("masks", "ours", "mae")
    assert before == salbench.evaluate("ours", masks="masks", protocol="theirs.yaml")["mae"]
    Path("theirs.yaml").write_text(THEIRS.replace("zero", "skipped"))
    assert stored("paper").score("masks", "ours", "mae") > before
    Path("theirs.yaml").unlink()
    assert main(["report", "paper"]) == 0
    protocol = salbench.Results.open("paper").record.datasets["masks"].protocol()
    assert (protocol.empty_masks, protocol.labels) == ("skipped", {"mF": "adaptive_f"})


def test_compare_refuses_other_conventions_under_the_same_name():
    stored("before")
    assert main(["baseline", "before"]) == 0
    Path("theirs.yaml").write_text(THEIRS + "description: the same, with a note\n")
    stored("same")
    assert main(["compare", "baseline.json", "same"]) == 0
    Path("theirs.yaml").write_text(THEIRS + "scaling: none\n")
    with pytest.raises(salbench.InputError, match="other values of scaling in theirs"):
        salbench.compare("baseline.json", stored("after"))


def test_a_config_lists_a_file_beside_a_name():
    Path("config.yaml").write_text("protocols: {objects: [pysod, theirs.yaml]}")
    assert (
        main(
            [
                "evaluate",
                "ours",
                "--masks",
                "masks",
                "--config",
                "config.yaml",
                "--out",
                "o",
                "--no-figures",
            ]
        )
        == 0
    )
    results = salbench.Results.open("o")
    plain, theirs = (results.score("masks", "ours", "mae", p) for p in ("pysod", "theirs.yaml"))
    assert theirs < plain


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scaling: none", "line 1: based_on: name one of zhai2021"),
        ("based_on: pysod\nsigma: 3", "line 2: sigma: unknown key"),
        ("based_on: pysod\nempty_masks: 0", "line 2: empty_masks: Input should be 'scored'"),
        ("based_on: pysod\nforeground_above: 0.5", "line 2: foreground_above"),
        ("based_on: pysod\nforeground_above: 255", "less than or equal to 254"),
        ("based_on: pysod\nbeta_squared: .nan", "line 2: beta_squared"),
        ("based_on: pysod\nlabels: {F: nss}", "line 2: labels: 'nss' is not a metric"),
        ("based_on: pysod\nmetrics: []", "line 2: metrics"),
        ("based_on: pysod\nopen:\n  resize: [round]", "line 3: open.resize"),
        ("based_on: pysod\nopen:\n  name: [x]", "line 3: open.name"),
        ("based_on: mit", "scores fixations"),
    ],
)
def test_a_mistake_in_the_file_is_one_line(text, message, capsys):
    Path("theirs.yaml").write_text(text)
    assert main(["evaluate", "ours", "--masks", "masks", "--protocol", "theirs.yaml"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "theirs.yaml" in line and message in line


def test_evaluate_says_when_an_open_field_would_change_a_printed_score():
    def evaluated(text):
        Path("theirs.yaml").write_text("based_on: pysod\nmetrics: [mae, max_f]\n" + text)
        return salbench.evaluate("ours", masks="masks", protocol="theirs.yaml")

    plain, skipped, unscaled = map(evaluated, ["", "empty_masks: skipped", "scaling: none"])
    found = evaluated("open: {empty_masks: [skipped], scaling: [none], kappa: [Cohen]}")
    assert found.scores == plain.scores
    assert found.open_changes == [
        f"max_f from {plain['max_f']:.3f} to {skipped['max_f']:.3f} with empty_masks=skipped",
        f"mae from {plain['mae']:.3f} to {unscaled['mae']:.3f} with scaling=none",
    ]
    assert "open fields that would change a printed score: 2 (max_f" in found.remarks[-1]
    assert evaluated("open: {resize: [nearest], kappa: [Cohen]}").remarks == plain.remarks


def test_a_file_whose_metrics_the_ground_truth_does_not_allow_is_refused():
    Path("theirs.yaml").write_text("based_on: mit\nmetrics: [nss]")
    with pytest.raises(salbench.InputError, match="allows none of the metrics"):
        salbench.evaluate("ours", densities="ours", limit=1, protocol="theirs.yaml")
