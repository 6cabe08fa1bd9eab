import csv
import io

import numpy as np
import pytest
from openpyxl import load_workbook
from pydantic import ValidationError
from scipy.stats import rankdata, ttest_rel

from salbench.errors import InputError
from salbench.reports import user_files
from salbench.reports.tables.latex import to_latex
from salbench.reports.tables.main import main_tables
from salbench.reports.tables.markdown import to_markdown
from salbench.reports.tables.spreadsheets import to_csv, to_xlsx
from salbench.reports.view import View
from salbench.runs.estimates import Estimate
from salbench.runs.record import ReportSettings
from salbench.runs.results import Cell
from salbench.runs.summary_columns import SUMMARY_COLUMNS, SummaryColumn


@pytest.fixture
def results(make_results, tmp_path):
    runs = {"ecssd": ["a", "b", "c", "d"], "sod": ["c", "a", "b"]}
    return make_results(tmp_path, runs, maps=False, absent={"sod": ["d"]})


def main(results, settings=None, **table):
    return main_tables(View.of(results, ReportSettings(table=table, **settings or {})))[0]


def texts(table):
    return [[cell.text for cell in row] for row in table.shown()]


def test_every_format_has_the_scores_and_a_dash_for_missing_maps(results):
    table = main(results)
    assert table.spans == [("", 1), ("ECSSD", 4), ("SOD", 4)]
    rows = list(csv.DictReader(io.StringIO(to_csv(table).decode())))
    for row in rows[:3]:
        for column in table.columns[1:]:
            dataset, metric = column.key.split("/")
            assert float(row[column.key]) == results.score(dataset, row["method"], metric)
    assert rows[3]["sod/mae"] == "" and texts(table)[3][5:] == ["–"] * 4
    assert "No maps for SOD: d." in table.notes
    assert "| SOD MAE ↓ |" in to_markdown(table)
    sheet = load_workbook(io.BytesIO(to_xlsx([table])))["main"]
    assert (sheet["F2"].value, sheet["G3"].value, sheet["G6"].font.b) == ("SOD", "MAE ↓", True)
    assert sheet["G6"].value == pytest.approx(results.score("sod", "c", "mae"))


def test_the_user_chooses_columns_rows_and_numbers(results):
    table = main(
        results,
        {"datasets": ["sod", "ecssd"], "labels": {"mae": "M"}},
        metrics=["mae", "max_e"],
        digits={"mae": 4},
        leading_zero=False,
        intervals=True,
        rows={"New": ["c"], "Old": ["b", "a"]},
        columns={"Year": {"a": 2019, "b": 2021}, "GFLOPs": {"c": 1.25}},
        sort="Year",
        marks=["bold", "underline", "italic"],
    )
    assert [column.heading for column in table.columns[:4]] == ["Method", "Year", "GFLOPs", "M ↓"]
    assert texts(table)[0] == ["c", "–", "1.25", ".1000", ".850", ".1400", ".810"]
    assert [row[0] for row in texts(table)] == ["c", "a", "b", "d"]
    assert table.sections == {0: "New", 1: "Old", 3: ""}
    assert [row[5].mark for row in table.shown()] == ["italic", "bold", "underline", ""]
    assert table.shown()[0][3].interval.startswith("[.09")


def test_the_mean_rank_is_among_methods_with_every_column(results):
    results.per_image[Cell("sod", "b", "zhai2021")]["mae"][:] = 0.12  # as printed, a tie with a
    table = main(results, metrics=["mae"], mean_rank=True, sort="rank")
    errors = [[round(results.score(d, m, "mae"), 3) for m in "abc"] for d in ("ecssd", "sod")]
    expected = dict(zip("abc", rankdata(errors, axis=1).mean(axis=0), strict=True))
    assert {row[0].text: row[-1].value for row in table.shown()} == expected | {"d": None}
    assert [row[0] for row in texts(table)] == ["d", "b", "c", "a"]


@pytest.mark.parametrize("count", [2, 3, 8, 60])
def test_the_mark_of_a_lead_follows_the_paired_t_test(make_results, tmp_path, count):
    results = make_results(tmp_path, {"sod": ["a", "b", "c"]}, images=count, maps=False)
    a, b, c = (results.per_image[Cell("sod", method, "zhai2021")]["mae"] for method in "abc")
    rng, verdicts = np.random.default_rng(count), set()
    for lead in np.geomspace(0.2, 40, 40):
        a[:], c[:] = rng.uniform(0.1, 0.5, count), 0.9
        b[:] = a + 0.001 * rng.normal(lead / count**0.5, 1, count)
        significant = ttest_rel(a, b).pvalue < 0.05
        expected = ["*" * bool(significant and x.mean() < y.mean()) for x, y in ((a, b), (b, a))]
        assert [row[1].sign for row in main(results, metrics=["mae"]).shown()] == [*expected, ""]
        verdicts.add(significant)
    assert verdicts == {True, False}
    assert not any(row[1].sign for row in main(results, significance=False).shown())


def test_a_lead_in_video_is_tested_over_sequences(make_results, tmp_path):
    frames = [f"{sequence}/{number}" for sequence in "xyz" for number in range(20)]
    signs = []
    for by_sequence, units in ((False, "images"), (True, "subfolders")):
        video = {"sod": {"images": frames, "by_sequence": by_sequence, "units": units}}
        results = make_results(tmp_path, {"sod": ["a", "b"]}, images=60, maps=False, datasets=video)
        results.per_image[Cell("sod", "b", "zhai2021")]["mae"][:] = np.repeat([0.1, 0.1, 0.3], 20)
        table = main(results, metrics=["mae"])
        signs.append(table.shown()[0][1].sign)
    assert signs == ["*", ""] and "3 sequences" in table.notes[0]


def test_latex_is_raw_only_where_it_is_asked_for(results):
    settings = {
        "labels": {"a": r"A\cite{x}"},
        "latex": {"b": r"B$^2$\cite{y}", "sod": r"\textsc{s}"},
    }
    table = main(results, settings)
    source = to_latex(table)
    assert r"A$\backslash$cite\{x\}" in source and r"{B$^2$\cite{y}}" in source
    assert r"\textsc{s}" in source and "cite{y}" not in to_markdown(table)


QUOTED = [
    "method,dataset,mae,max_f,source\na,SOD,0.01,.99,Wu 2020\nZ,duts,0.1,-,\n",
    "\ufeffMethod;Dataset;MAE;Max F;Source\r\na;sod;0,01;0,99;Wu 2020\r\n;;;;\r\nZ;duts;0,1\r\n",
    "method,dataset,metric,value,source\na,sod,mae,0.01,Wu 2020\na,sod,max_f,0.99\nZ,duts,mae,0.1",
    "| | SOD | | duts | Source |\n|-|-|-|-|-|\n| | M↓ | maxF | M↓ | |\n"
    "| a | 1% | **.99** | | Wu 2020 |\n| Z | - | - | 0.1 | |",
]


@pytest.mark.parametrize("content", QUOTED)
def test_quoted_rows_stand_apart_and_change_no_mark(results, tmp_path, content):
    (tmp_path / "q.csv").write_bytes(content.encode())
    options = {"metrics": ["mae", "max_f"], "mean_rank": True}
    table = main(results, quoted=tmp_path / "q.csv", **options)
    assert table.shown()[:4] == main(results, **options).shown()
    assert texts(table)[4:] == [["a‡", "–", "–", "0.01", "0.99", "–"]]
    assert not any(cell.rank or cell.sign for cell in table.shown()[4])
    assert table.sections == {4: "Quoted from papers"} and "Wu 2020" in " ".join(table.notes)
    assert table.extra["quoted"] == [False] * 4 + [True]
    view = View.of(results, ReportSettings(table={"quoted": tmp_path / "q.csv"}))
    assert view.remarks() == ["q.csv quotes data sets not in this run: duts."]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (None, "cannot read"),
        ("", "no header row"),
        ("name,year\na,2019", "no header row with the columns method, dataset"),
        ("name,mae\na,0.1", "line 2 has no dataset"),
        ("method,dataset,metric,value\na,sod,mae,.1\na,sod,mF,.8", "'mF' may mean adaptive_f or"),
        ("method,dataset,mea\na,sod,0.1", "'mea' is no metric"),
        ("method,dataset,max_f\na,sod,91.2", "percentage"),
        ("method,dataset,mae\na,sod,0,1", "line 2 has more cells"),
        ("method,dataset,mae\na,sod,-0.1", "at least 0"),
        ("method,dataset,nss\na,sod,1e999", "not a number"),
        ("method,dataset,mae\na,sod,good", "not a number"),
        ("method,dataset,mae\na,sod,0.1\na,SOD,0.2", "line 2 gives another mae"),
    ],
)
def test_a_bad_file_is_refused_at_first_and_never_enters_a_table(results, tmp_path, content, named):
    path = tmp_path / "q.csv"
    if content is not None:
        path.write_text(content)
    with pytest.raises(InputError, match=named):
        user_files.check(ReportSettings(table={"quoted": path}))
    with pytest.raises(InputError, match=named):
        main(results, quoted=path)


def test_each_kind_of_data_has_its_own_main_table(make_results, tmp_path):
    results = make_results(tmp_path, {"toronto": ["human", "is", "sr"], "sod": ["gs"]}, maps=False)
    del results.per_image[Cell("toronto", "human", "qian2013")]["cc"]
    objects, fixations = main_tables(View.of(results))
    assert (objects.name, fixations.name, len(objects.rows)) == ("main", "main-fixations", 1)
    best, _, people = fixations.shown()
    assert (best[1].rank, people[1].rank, people[4].text) == (1, 0, "–")


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"datasets": ["sdo"]}, "no data set 'sdo'"),
        ({"latex": {"z": "x"}}, "no method or data set 'z' to label"),
        ({"table": {"metrics": ["hce"]}}, "no metric 'hce'"),
        ({"table": {"rows": {"Old": ["z"]}}}, "no method 'z'"),
        ({"table": {"sort": "Yaer"}}, "no column 'Yaer' to sort by"),
        ({"figures": {"limits": {"pr-x": {}}}}, "no curves 'pr-x' to limit"),
        ({"grid": {"gains": "z"}}, "no method 'z'"),
        ({"groups": {"by": ["colour"]}}, "no attribute 'colour'"),
    ],
)
def test_a_name_that_the_run_lacks_is_reported_and_harmless(results, settings, problem):
    view = View.of(results, ReportSettings(**settings))
    assert view.unmatched() == [problem]
    assert len(main_tables(view)[0].rows) == 4


@pytest.mark.parametrize(
    "figures", [{"colors": {"a": "redd"}}, {"limits": {"pr": {"y": [1, 0]}}}, {"height": 0}]
)
def test_impossible_figures_are_refused(figures):
    with pytest.raises(ValidationError):
        ReportSettings(figures=figures)


def test_settings_are_overridden_key_by_key_within_sections():
    stored = ReportSettings(highlight="a", table={"digits": 4, "mean_rank": True})
    reopened = ReportSettings.model_validate_json(stored.model_dump_json())
    merged = reopened.overridden_by(ReportSettings(table={"digits": 2}))
    assert merged == ReportSettings(highlight="a", table={"digits": 2, "mean_rank": True})


def test_quoted_rows_may_have_exponents_and_further_columns(results, tmp_path):
    (tmp_path / "q.csv").write_text("method,year,dataset,max_f,mae,mea\nZ,2020,sod,8.82E-01,5e-2,1")
    table = main(results, quoted=tmp_path / "q.csv", metrics=["max_f", "mae"])
    assert texts(table)[-1][-2:] == ["0.882", "0.05"]
    view = View.of(results, ReportSettings(table={"quoted": tmp_path / "q.csv"}))
    assert view.remarks() == [
        "These columns of q.csv name no single metric, and are left out: year, mea."
    ]


def test_a_new_summary_column_needs_only_its_entry(results, monkeypatch):
    worst = SummaryColumn("Worst MAE", "mae", "objects", lambda s: Estimate(s.values.max()), False)
    monkeypatch.setitem(SUMMARY_COLUMNS, "worst_mae", worst)
    view = View.of(results, ReportSettings(table={"metrics": ["worst_mae"]}))
    table = main_tables(view)[0]
    assert table.columns[1].heading == "Worst MAE ↓" and view.unmatched() == []
    assert table.shown()[0][1].value == view.own("ecssd", "a", "mae").max()
