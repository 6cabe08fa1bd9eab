import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from salbench.reports.captions import dataset_caveats, describe_dataset
from salbench.reports.tables.files import table_files
from salbench.reports.tables.latex import to_latex
from salbench.reports.tables.markdown import to_markdown
from salbench.reports.tables.scores import (
    auc_table,
    fitted_table,
    scores_table,
    sweep_table,
    tables_by_section,
)
from salbench.reports.tables.spreadsheets import to_csv, to_xlsx
from salbench.reports.tables.summary import per_image_csv, timings_csv
from salbench.reports.tables.table import Column, Table
from salbench.reports.tables.times import time_table
from salbench.reports.variants import sweeps
from salbench.reports.view import View, file_stem
from salbench.runs.estimates import Estimate
from salbench.runs.record import ReportSettings, SweepRecord, Timing
from salbench.runs.results import Cell


def table_of(names, values, metric="mae"):
    rows = [[n, Estimate(v, v - 0.01, v + 0.01)] for n, v in zip(names, values, strict=True)]
    return Table("t", "Title", [Column("Method", "method"), Column.of(metric)], rows, ["A note."])


@pytest.mark.parametrize(
    ("metric", "values", "ranks"),
    [
        ("mae", [0.3, 0.1, 0.2], [0, 1, 2]),
        ("auc", [0.3, 0.1, 0.2], [1, 0, 2]),
        ("mae", [0.1001, 0.1002, 0.2], [1, 1, 2]),
        ("mae", [0.2, 0.1], [0, 1]),
        ("mae", [0.2], [0]),
    ],
)
def test_best_and_second_best_are_ranked_as_printed(metric, values, ranks):
    shown = table_of("abc"[: len(values)], values, metric).shown()
    assert [row[1].rank for row in shown] == ranks


def test_latex_and_markdown_mark_ranks_direction_and_intervals():
    table = table_of("abc", [0.3, 0.1, 0.2])
    for expected in (r"\textbf{0.100}", r"\underline{0.200}", r"MAE $\downarrow$", "0.090, 0.110]"):
        assert expected in to_latex(table)
    assert "| b | **0.100** [0.090, 0.110] |" in to_markdown(table)


@given(st.text(min_size=1))
def test_no_name_breaks_a_markdown_row(name):
    row = to_markdown(table_of([name], [0.1])).splitlines()[4]
    plain = re.sub(r"\\.", "", row)
    assert plain.count("|") == 3 and "<" not in plain


@given(st.text(min_size=1), st.text(min_size=1))
def test_file_stems_are_plain_and_distinct(a, b):
    assert re.fullmatch(r"[a-z0-9_-]{1,120}", file_stem("pr", a))
    assert (file_stem("pr", a) == file_stem("pr", b)) == (a == b)
    assert file_stem("pr", "Mine") != file_stem("pr", "mine")


def test_names_stay_text_in_spreadsheets():
    names = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "#N/A", "a\x07b"]
    table = table_of(names, [-0.5] * 6)
    rows = list(csv.reader(io.StringIO(to_csv(table).decode())))
    assert rows[0] == ["method", "mae", "mae_low", "mae_high", "notes"]
    assert [row[:2] for row in rows[1:5]] == [[f"'{name}", "-0.5"] for name in names[:4]]
    sheet = load_workbook(io.BytesIO(to_xlsx([table])))["t"]
    cells = [sheet.cell(3 + index, 1) for index in range(6)]
    assert [cell.value for cell in cells] == [*names[:5], "a b"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert sheet["B3"].value == -0.5


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def test_per_image_files_hold_own_scores_exactly(make_results, tmp_path):
    images = ["=a", 'b,"c"', "NaN],[é"]
    results = make_results(
        tmp_path,
        {"My-Set": ["a", "b"]},
        images=3,
        maps=False,
        datasets={"My-Set": {"images": images}},
    )
    own = results.own[Cell("My-Set", "b", "zhai2021")]
    own["auc"][:] = [1e-7 / 3, np.nan, 1]
    rows = rows_of(table_files(View.of(results), [])["tables/per-image-My-Set.csv"])
    assert list(rows[0]) == ["method", "protocol", "image", *own]
    assert [(row["method"], row["image"]) for row in rows[3:]] == [
        ("b", image) for image in ["'=a", *images[1:]]
    ]
    for metric, values in own.items():
        np.testing.assert_array_equal([float(row[metric] or "nan") for row in rows[3:]], values)
    assert rows[4]["auc"] == ""


def test_names_that_differ_only_in_case_keep_separate_files(make_results, tmp_path):
    view = View.of(make_results(tmp_path, {"SOD": ["a"], "sod": ["a"]}, maps=False))
    assert view.stem("per-image", "SOD").lower() != view.stem("per-image", "sod")


def test_counts_leave_out_images_without_a_score(make_results, tmp_path):
    skipped = {"toronto": {"remarks": ["2 empty masks skipped"]}}
    results = make_results(tmp_path, {"toronto": ["a"]}, maps=False, datasets=skipped)
    own = results.own[Cell("toronto", "a", "qian2013")]
    for values in own.values():
        values[0] = np.nan
    own["sauc"][1] = np.nan
    assert auc_table(View.of(results), "toronto").notes[0] == (
        "TORONTO: 11 images, besides 1 without a score, protocol qian2013; Shuffled AUC on 10. "
        "2 empty masks skipped."
    )
    assert rows_of(per_image_csv(View.of(results), "toronto"))[0]["auc"] == ""


def test_the_centre_bias_stands_beside_auc_and_is_blank_for_a_folder(make_results, tmp_path):
    bias = {"toronto": {"gbvs": 0.79, "is": 0.6}}
    view = View.of(make_results(tmp_path, {"toronto": ["gbvs", "is", "maps"]}, center_bias=bias))
    for table in (auc_table(view, "toronto"), scores_table(view, "toronto", "qian2013")):
        place = [column.key for column in table.columns].index("center_bias")
        assert table.columns[place - 1].key == "sauc"
        cells = [row[place] for row in table.shown()]
        assert [(cell.text[:4], cell.rank) for cell in cells] == [("0.79", 0), ("0.60", 0), ("", 0)]


@pytest.mark.parametrize(
    ("method", "shown"), [("mine", False), ("wctr", False), ("zhai2021", True), ("lrmr", True)]
)
def test_the_tuning_caveat_goes_only_with_tuned_methods(make_results, tmp_path, method, shown):
    tuned = {"ecssd": {"note": "includes 160 tuning images"}}
    view = View.of(make_results(tmp_path, {"ecssd": [method, "center"]}, datasets=tuned))
    assert (
        ("tuning" in describe_dataset(view, "ecssd"))
        == shown
        == bool(dataset_caveats(view, "ecssd"))
    )
    assert (b"tuning" in table_files(view, [])["tables/summary.csv"]) == shown


@pytest.mark.parametrize(("baseline", "named"), [("", "a centre Gaussian"), ("gbvs", "GBVS")])
def test_every_table_with_information_gain_names_its_baseline(
    make_results, tmp_path, baseline, named
):
    datasets = {"toronto": {"ig_baseline": baseline}}
    results = make_results(tmp_path, {"toronto": ["gbvs"]}, maps=False, datasets=datasets)
    results.per_image[Cell("toronto", "gbvs", "qian2013")]["ig"] = np.zeros(12)
    view = View.of(results, ReportSettings(table={"metrics": ["ig"]}))
    tables = [table for section in tables_by_section(view).values() for table in section]
    with_ig = [t.name for t in tables if any(c.key.split("/")[-1] == "ig" for c in t.columns)]
    assert [t.name for t in tables if f"IG is over {named}." in " ".join(t.notes)] == with_ig
    assert with_ig == ["main", "scores-toronto-qian2013"]


def test_fitted_values_stand_beside_raw_and_fitted_scores(make_results, tmp_path):
    values = {"blur": 0.025, "center_over_edge": 6, "aspect": 1.2, "top_over_median": 11}
    fitted = {"sr+fit": {"fitted": {"toronto": values}}}
    results = make_results(tmp_path, {"toronto": ["sr", "sr+fit"]}, maps=False, methods=fitted)
    (row,) = fitted_table(View.of(results), "toronto").shown()
    assert [c.text for c in row[:7]] == ["SR", "2.50", "6.00", "1.20", "11.0", "0.850", "0.830"]


def test_only_undisturbed_times_taken_alike_are_ranked(make_results, tmp_path):
    def timing(method, seconds, **more):
        fields = {"clock": "cpu", "machine": "m", "dataset": "sod"} | more
        return Timing(method=method, seconds=[seconds] * 2, **fields)

    on_a_card = {"clock": "wall", "device": "cuda:0", "load_seconds": 2.5, "images_per_second": 900}
    timings = [
        *(timing("net", 0.002, **on_a_card), timing("gs", 0.01, disturbed=True)),
        *(timing("mc", 0.2), timing("wctr", 0.1)),
    ]
    view = View.of(make_results(tmp_path, {"sod": ["net", "gs", "mc", "wctr"]}, timings=timings))
    table = time_table(view, "objects")
    assert [(row[0].text, row[1].rank, row[1].sign) for row in table.shown()] == [
        *(("GS", 0, "?"), ("MC", 0, ""), ("wCtr", 1, ""), ("net", 0, ""))
    ]
    assert table.sections == {0: "CPU time, one thread", 3: "Wall time, one thread, on cuda:0"}
    assert [cell.text for cell in table.shown()[3][2:]] == ["900", "2.50", "cuda:0"]
    assert (table.shown()[0][2].text, table.shown()[0][2].sign) == ("100", "?")
    assert list(view.seconds("sod")) == ["mc", "wctr"]
    rows = {row["method"]: row for row in rows_of(timings_csv(view))}
    assert (rows["net"]["clock"], rows["net"]["load_seconds"]) == ("wall", "2.5")
    assert (rows["gs"]["disturbed"], rows["mc"]["images_per_second"]) == ("True", "5.0")


@pytest.mark.parametrize(
    ("files", "heading", "shown"),
    [
        (["v2/epoch=10-loss=0.1.ckpt", "v2/epoch=9-loss=0.3.ckpt"], "epoch", ["9", "10"]),
        (["r50_100.pth", "r50_020.pth"], "checkpoint", ["20", "100"]),
        (["a/last.pt", "a/e10.pt", "a/e9.pt"], "checkpoint", ["e9.pt", "e10.pt", "last.pt"]),
    ],
)
def test_checkpoints_are_shown_by_their_number(make_results, tmp_path, files, heading, shown):
    points = {f"net+{n}": {"checkpoint": f"/home/me/{file}"} for n, file in enumerate(files)}
    swept = {"epochs": SweepRecord(base="net", points=points)}
    view = View.of(make_results(tmp_path, {"sod": list(points)}, maps=False, sweeps=swept))
    table = sweep_table(view, sweeps(view)[0])
    assert (table.columns[0].title, [row[0] for row in table.rows]) == (heading, shown)
    assert table.rows[-1][1].value == view.results.score("sod", "net+0", "mae")


def test_built_in_methods_alone_get_only_seconds(make_results, tmp_path):
    timing = Timing(dataset="sod", method="gs", seconds=[0.1], machine="m", images_per_second=10)
    view = View.of(make_results(tmp_path, {"sod": ["gs"]}, timings=[timing], maps=False))
    assert [column.title for column in time_table(view, "objects").columns] == ["Method", "SOD"]


def test_latex_says_for_which_width_it_was_set():
    table = table_of(["a"], [0.1])
    assert "% Set for a width of 3.4 in (86 mm)." in to_latex(table, size="single")
    assert "% Set for a width of 6.875 in (175 mm)." in to_latex(table, inches=6.875)
