from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from salbench.errors import InputError
from salbench.metrics.statistics import interval
from salbench.reports.figures import plots
from salbench.reports.groups import groupings
from salbench.reports.tables.scores import groups_table
from salbench.reports.view import View
from salbench.runs.record import ReportSettings
from salbench.runs.results import Cell


def divided(results, dataset="sod", **groups):
    found = groupings(View.of(results, ReportSettings(groups=groups)), dataset)
    return {g.attribute: {name: list(i) for name, i in g.groups.items()} for g in found}


def test_images_are_divided_by_size_objects_and_folder(make_results, tmp_path):
    facts = {"object_share": np.array([0, 0.05, 0.1, 0.7]), "objects": np.array([0, 1, 1, 9])}
    names = {"sod": {"images": ["Art/1", "Art/2", "Indoor/1", "Indoor/2"]}}
    results = make_results(
        tmp_path, {"sod": ["a"]}, images=4, maps=False, datasets=names, attributes={"sod": facts}
    )
    assert divided(results) == {
        "size": {"no object": [0], "< 10 %": [1], "10 to 30 %": [2], "≥ 30 %": [3]},
        "objects": {"0": [0], "1": [1, 2], "3 or more": [3]},
        "folder": {"Art": [0, 1], "Indoor": [2, 3]},
    }
    assert divided(results, by=["size"], sizes=[0.5]) == {
        "size": {"no object": [0], "< 50 %": [1, 2], "≥ 50 %": [3]}
    }
    assert divided(results, by=[]) == {}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(shares=st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_every_image_has_one_size(make_results, shares):
    facts = {"sod": {"object_share": np.array(shares)}}
    results = make_results(
        Path("unused"), {"sod": ["a"]}, images=len(shares), maps=False, attributes=facts
    )
    groups = divided(results, by=["size"])["size"].values()
    assert sorted(index for group in groups for index in group) == list(range(len(shares)))


def test_a_file_gives_any_attributes(make_results, tmp_path):
    results = make_results(tmp_path, {"sod": ["a"]}, images=20, maps=False)
    path = tmp_path / "groups.csv"
    path.write_text("Image,Group,Light\n0003.jpg,blur,day\n3,clutter,\n0001,blur,night\n99,blur,")
    assert divided(results, file=path) == {
        "group": {"blur": [1, 3], "clutter": [3]},
        "light": {"day": [3], "night": [1]},
    }
    (remark,) = View.of(results, ReportSettings(groups={"file": path})).remarks()
    assert "1 of 4 lines" in remark and "99" in remark
    path.write_text("image,depth\n" + "".join(f"{n},{n * 10}\n" for n in range(20)))
    quartiles = divided(results, file=path)["depth"]
    assert list(quartiles.values()) == np.arange(20).reshape(4, 5).tolist()
    path.unlink()
    with pytest.raises(InputError, match=r"cannot read .*groups\.csv"):
        divided(results, file=path)


def test_a_name_in_two_data_sets_is_not_guessed(make_results, tmp_path):
    results = make_results(tmp_path, {"sod": ["a"], "ecssd": ["a"]}, maps=False)
    path = tmp_path / "groups.csv"
    path.write_text("image,group,dataset\n0001,x,SOD\n0002,y,")
    assert divided(results, file=path) == {"group": {"x": [1]}}
    assert divided(results, "ecssd", file=path) == {}
    assert "`dataset`" in View.of(results, ReportSettings(groups={"file": path})).remarks()[0]


def test_table_and_plot_give_the_means_of_own_scores(make_results, tmp_path):
    facts = {"sod": {"objects": np.array([1] * 7 + [2] * 5)}}
    results = make_results(tmp_path, {"sod": ["a", "b"]}, maps=False, attributes=facts)
    own = results.own[Cell("sod", "b", "zhai2021")]["mae"]
    own[:] = np.linspace(0.3, 0, 12)
    own[0] = results.own[Cell("sod", "a", "zhai2021")]["mae"][0] = np.nan
    view = View.of(results)
    table = groups_table(view, groupings(view, "sod")[0])
    assert table.spans == [("", 1), ("1 (6)", 1), ("2 (5)", 1)]
    assert table.rows[1][1] == pytest.approx((own[1:7].mean(), *interval(own[1:7])))
    assert [cell.rank for cell in table.shown()[1][1:]] == [0, 1]
    assert "do not average" in table.notes[1]
    rows = plots.groups(Figure().subplots(), results, "sod", "objects")
    assert [row["value"] for row in rows] == [e.value for row in table.rows for e in row[1:]]


def groups_by_depth(make_results, folder, values):
    lines = [f"{number:04};{value}" for number, value in enumerate(values)]
    (folder / "groups.csv").write_text("\n".join(["image;depth", *lines]))
    results = make_results(folder, {"sod": ["a"]}, images=len(values), maps=False)
    (grouping,) = groupings(
        View.of(results, ReportSettings(groups={"file": folder / "groups.csv"})), "sod"
    )
    return {name: images.tolist() for name, images in grouping.groups.items()}


@pytest.mark.parametrize("pattern", ["0,{:02}", "{}E-02"])
def test_numbers_give_the_same_groups_however_they_are_written(make_results, tmp_path, pattern):
    usual = groups_by_depth(make_results, tmp_path, [n / 100 for n in range(20)])
    assert len(usual) == 4
    assert groups_by_depth(make_results, tmp_path, [pattern.format(n) for n in range(20)]) == usual


def test_a_comma_that_may_separate_thousands_is_no_decimal_mark(make_results, tmp_path):
    assert list(groups_by_depth(make_results, tmp_path, ["950", "1,200"])) == ["950", "1,200"]
