"""The scorecard of a paper that the user gives."""

import re

import numpy as np
import pytest

from salbench.errors import InputError
from salbench.evaluation.published.paper import read_paper
from salbench.reports.render import render
from salbench.reports.scorecard.card import Scorecard, judge_published
from salbench.reports.scorecard.shipped import shipped_paper
from salbench.reports.scorecard.tables import brief_claims
from salbench.reports.tables.latex import to_latex
from salbench.reports.view import View
from salbench.runs.record import ReportSettings
from salbench.runs.results import Cell
from tests.reports.programs import compile_latex
from tests.test_docs import blocks

# The made-up results have an MAE of 0.10 for A and 0.12 for B, and other scores of 0.85 and 0.83.
TABLE = "table: |\n  | | SOD | |\n  |-|-|-|\n  | | M | mF |\n  | A | .100 | .850 |\n"


@pytest.fixture
def run(make_results, tmp_path):
    def make(content, runs=None, **options):
        path = tmp_path / ("paper.yaml" if ": " in content else "paper.csv")
        path.write_text(content, encoding="utf-8")
        runs = runs or {"sod": ["a", "b"]}
        return make_results(tmp_path, runs, maps=False, published=read_paper(path), **options)

    return make


def verdicts(results):
    return [check.verdict for check in judge_published(results).scores]


def notes(results):
    return " ".join(judge_published(results).headline.table.notes)


@pytest.mark.parametrize(
    ("measured", "shown", "verdict"),
    [
        (0.0996, "0.0996", "reproduced"),
        (0.10099, "0.10099", "reproduced"),
        (0.102, "0.1020", "close"),
        (0.0979, "0.0979", "not reproduced"),
    ],
)
@pytest.mark.parametrize("printed", [".100", "10.0"])
def test_a_score_is_judged_by_its_printed_digits(run, printed, measured, shown, verdict):
    results = run(f"Method,SOD/M\nA,{printed}", means={("sod", "a", "mae"): measured})
    (row,) = judge_published(results).headline.table.shown()
    assert [cell.text for cell in row] == ["a, SOD, M (MAE)", "0.100", shown, verdict]
    assert ("percentages" in notes(results)) == (printed == "10.0")


def test_a_claim_without_a_data_set_says_so_if_the_run_has_several(run):
    results = run(
        "claims: [{method: a, beats: b, metric: MAE}]", {"x": ["a", "b"], "y": ["a", "b"]}
    )
    card = judge_published(results)
    (row,) = brief_claims(card.evidence, card.claims).rows
    assert row == ["a beats b (MAE)", None, "not run", "names no data set; add `dataset`"]


def test_a_papers_ours_is_not_the_users_but_a_claim_may_name_that_folder(run):
    runs = {"sod": ["ours", "b"]}
    for name in ("ours", "Ours"):
        results = run(f"Method,SOD/MAE\n{name},.100\nb,.120", runs)
        assert verdicts(results) == ["not run", "reproduced"]
        assert "is not taken to be ours" in notes(results)
    results = run("claims: [{method: ours, beats: b, metric: MAE}]", runs)
    assert [check.verdict for check in judge_published(results).claims] == ["reproduced"]


def test_a_tolerance_takes_the_place_of_the_digits(run):
    means = {("sod", "a", "mae"): 0.109}
    assert verdicts(run(TABLE, means=means))[0] == "not reproduced"
    assert verdicts(run(TABLE + "tolerance: 0.01", means=means))[0] == "reproduced"


def test_an_ambiguous_label_is_not_given_the_metric_that_fits(run):
    means = {("sod", "a", "max_f"): 0.7, ("sod", "a", "mean_f"): 0.7}
    results = run(TABLE, means=means)
    assert verdicts(results) == ["reproduced", "not judged"]
    assert "mF may mean adaptive_f, mean_f or max_f" in notes(results)

    protocol = {"based_on": "zhai2021", "labels": {"$mF\\uparrow$": "max_f"}, "description": "fit"}
    options = {"means": means, "datasets": {"sod": {"protocol_files": {"zhai2021": protocol}}}}
    assert verdicts(run(TABLE, **options))[1] == "not reproduced"
    assert "Protocol zhai2021: fit." in notes(run(TABLE, **options))
    assert verdicts(run(TABLE + "labels: {mF: adaptive_f}", **options))[1] == "reproduced"


@pytest.mark.parametrize(
    ("method", "options", "reason"),
    [
        ("a", {"datasets": {"sod": {"full_size": 300}}}, "partial run, 12 of 300 images"),
        ("a", {"datasets": {"sod": {"synthetic": True}}}, "synthetic data"),
        ("gs", {"methods": {"gs": {"changed": {"x": 1}}}}, "not the built-in method's defaults"),
    ],
)
def test_a_stand_in_is_shown_with_its_label_and_no_verdict(run, method, options, reason):
    results = run(f"Method,SOD/MAE\n{method},.100", {"sod": [method]}, **options)
    (check,) = judge_published(results).scores
    assert (check.ours.value, check.verdict) == (pytest.approx(0.1), "not judged")
    assert f"Not judged: {reason}." in notes(results)


def test_the_first_screen_says_what_was_not_compared_like_for_like(run):
    table = "Method,Year,SOD/MAE,SOD/HCE,CAMO/MAE\nLRMR,2012,.1,9,.1\nA*,,.1,,\nDSS,,.1,,"
    said = notes(run(table, {"sod": ["lrmr", "a"]}))
    for words in (
        "not the authors' maps: LRMR†",
        "†LRMR: rebuilt without its program",
        "The table's A* is taken to be a.",
        "not among those scored: DSS.",
        "not among those scored: CAMO.",
        "hce not in this run",
        "SOD usually has 300 images, and here has 12",
    ):
        assert words in said


def test_a_long_table_opens_with_the_scores_that_agree_least(run):
    methods = [f"net{number}" for number in range(14)]
    rows = [f"{name},{0.1 + 0.02 * place:.3f}" for place, name in enumerate(methods[:-1])]
    results = run("\n".join(["Method,SOD/MAE", *rows, "net13,.9"]), {"sod": methods})
    headline = judge_published(results).headline
    assert len(headline.table.rows) == 12 and headline.table.rows[0][0] == "net13, SOD, MAE"
    assert headline.tallies[0].counts == {"reproduced": 13, "not reproduced": 1}


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("beats: B, metric: M", "reproduced"),
        ("beats: B, metric: maxF", "reproduced"),
        ("loses_to: B, metric: M", "not reproduced"),
        ("beats: B, metric: pr", "reproduced"),
        ("loses_to: B, metric: pr", "not reproduced"),
        ("beats: [B, DSS], metric: M", "not run"),
        ("beats: B, metric: mF", "not judged"),
        ("beats: B, metric: M, dataset: CAMO", "not run"),
    ],
)
def test_claims(run, claim, verdict):
    (check,) = judge_published(run(f"{TABLE}method: A\nclaims: [{{{claim}}}]")).claims
    assert check.verdict == verdict


def test_a_claim_is_tested_over_the_units_of_its_data_set(run):
    found = {}
    for units, count in (("images", 60), ("subfolders", 60), ("images", 1)):
        images = [f"{number // 20}/{number}" for number in range(count)]
        datasets = {"sod": {"images": images, "units": units}}
        claims = "claims: [{method: A, beats: B, metric: M}]"
        results = run(claims, images=count, datasets=datasets)
        results.per_image[Cell("sod", "b", "zhai2021")]["mae"][:] = np.repeat([0.1, 0.1, 0.3], 20)[
            -count:
        ]
        found[units, count] = judge_published(results).claims[0].verdict
    assert list(found.values()) == ["reproduced", "close", "close"]


def test_a_shipped_file_gives_the_same_verdicts_when_the_user_gives_it(make_results, tmp_path):
    paper = shipped_paper("qian2013")
    results = make_results(tmp_path, {"toronto": paper.methods}, maps=False, published=paper)
    users, shipped = Scorecard.of(View.of(results)).papers
    for topic in ("scores", "claims", "times"):
        ours, theirs = ([check.verdict for check in getattr(p, topic)] for p in (users, shipped))
        assert ours == theirs[: len(ours)] and set(ours) != {"not run"}


def test_a_table_with_nothing_in_common_says_so_on_the_page(run):
    results = run("Method,CAMO/MAE\n<b>DSS</b>,.1")
    render(results, ReportSettings(formats=[]))
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    assert "No published score has a measured one." in page and "<b>DSS" not in page


def test_the_latex_compiles(run, tmp_path):
    table = "Method,SOD/Sα↑,SOD/Fβω (%),SOD/Eξ\nA,.85,85.0,.9\nR_3 & \\x,.1,1,.1"
    tables = [*Scorecard.of(View.of(run(table))).tables]
    tables += Scorecard.of(View.of(run("Method,CAMO/MAE\nDSS,.1"))).tables
    compile_latex(tmp_path, "article", "\\clearpage\n".join(map(to_latex, tables)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("citation: X", "neither `table` nor `claims`"),
        ("table: gone.csv", "cannot read"),
        (TABLE + "labels: {mF: avg}", "line 6: labels.mF: Value error, 'avg' is no metric"),
        (TABLE + "claim: []", "line 6: claim: unknown key"),
        (TABLE + "claims:\n- {method: A, metric: M}", "line 7: a claim needs"),
        (TABLE.replace(".850", "x.850"), "`table`, line 4: mF is 'x.850'"),
    ],
)
def test_a_mistake_in_a_papers_file_names_its_place(run, content, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        run(content)


def test_the_docs_example_is_valid(tmp_path):
    (table,), (claims,) = blocks("guides/published-table.md", "csv"), blocks("explain.md", "yml")
    (tmp_path / "table.csv").write_text(table, encoding="utf-8")
    (tmp_path / "f3net.yaml").write_text(claims, encoding="utf-8")
    paper = read_paper(tmp_path / "f3net.yaml")
    assert len(paper.cells) == 8 and paper.claims
