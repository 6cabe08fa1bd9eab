import csv
import json
import subprocess
import sys

import pytest

from salbench.cli.main import main
from salbench.errors import InputError
from salbench.metrics.statistics import interval
from salbench.reports.render import render
from salbench.reports.terminal import summary_tables
from salbench.runs import stored
from salbench.runs.record import Failure, ReportSettings, SweepRecord, Timing
from salbench.runs.report_files import LEDGER, ReportFiles
from salbench.runs.results import Cell

RUNS = {"toronto": ["qian2013", "center"], "ecssd": ["zhai2021", "mr", "zhai2021-corrected"]}
NO_FIGURES = ReportSettings(formats=[])


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def reported(folder):
    """The content of every file that is not a map or a stored result."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    names = {path.relative_to(folder).as_posix(): path for path in files}
    return {
        n: p.read_bytes() for n, p in names.items() if not n.startswith(("maps", "results", "."))
    }


def test_summary_has_every_score_at_full_precision(make_results, tmp_path):
    results = make_results(tmp_path, RUNS, datasets={"ecssd": {"protocols": ["zhai2021", "cheng"]}})
    render(results, ReportSettings(formats=[], methods=["center"]))
    rows = read_rows(tmp_path / "tables/summary.csv")
    assert list(rows[0])[:5] == ["dataset", "method", "protocol", "metric", "value"]
    found = {(Cell(*list(row.values())[:3]), row["metric"]): row for row in rows}
    assert len(found) == len(rows) == sum(map(len, results.per_image.values())) + 2
    for cell, scores in results.per_image.items():
        for metric, values in scores.items():
            row = found[cell, metric]
            assert float(row["value"]) == values.mean()
            assert (float(row["low"]), float(row["high"])) == pytest.approx(interval(values))
    cell = Cell("toronto", "center", "qian2013")
    deviation = found[cell, "auc_sd"]
    assert float(deviation["value"]) == pytest.approx(results.per_image[cell]["auc"].std(ddof=1))
    assert float(deviation["low"]) < float(deviation["value"]) < float(deviation["high"])


def test_summary_does_not_depend_on_timings(make_results, tmp_path):
    render(make_results(tmp_path / "a", RUNS), NO_FIGURES)
    render(make_results(tmp_path / "b", RUNS, timings=[], machine="another"), NO_FIGURES)
    a, b = reported(tmp_path / "a"), reported(tmp_path / "b")
    assert a["tables/summary.csv"] == b["tables/summary.csv"]
    assert a["tables/timings.csv"] != b["tables/timings.csv"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_same_results_give_the_same_bytes_on_any_number_of_cores(make_results, tmp_path):
    results = make_results(tmp_path, {"toronto": ["qian2013", "center"]})
    written = render(results)
    first = reported(tmp_path)
    assert sorted(written) == sorted(tmp_path / name for name in first)
    assert {f"figures/roc-toronto.{end}" for end in ("pdf", "svg", "png", "csv")} <= set(first)
    captions = json.loads((tmp_path / ".salbench/report/captions.json").read_bytes())
    assert {name.rpartition(".")[0] for name in first if name.endswith(("md", "pdf"))} == set(
        captions
    )
    assert "TORONTO: 12 images" in captions["tables/main"]
    render(results, cores=2)
    assert reported(tmp_path) == first


def test_only_files_of_an_earlier_render_are_removed(make_results, tmp_path):
    render(make_results(tmp_path, RUNS), NO_FIGURES)
    (tmp_path / "tables/mine.tex").write_text("keep")
    assert (tmp_path / "tables/auc-toronto.tex").exists()
    written = render(make_results(tmp_path, {"sod": ["wctr"]}), NO_FIGURES)
    names = {path.relative_to(tmp_path).as_posix() for path in written}
    assert not any("toronto" in name or name.startswith("figures") for name in names)
    assert set(reported(tmp_path)) == {*names, "tables/mine.tex"}


def test_a_users_file_stops_the_report_and_the_last_one_stays_whole(make_results, tmp_path):
    render(make_results(tmp_path, {"sod": ["wctr"]}), NO_FIGURES)
    (tmp_path / "tables/main.tex").write_text("edited")
    before, results = reported(tmp_path), make_results(tmp_path, RUNS)
    with pytest.raises(InputError, match=r"main\.tex.*--overwrite"):
        render(results, NO_FIGURES)
    assert reported(tmp_path) == before
    render(results, NO_FIGURES, overwrite=True)
    assert "Zhai" in (tmp_path / "tables/main.tex").read_text(encoding="utf-8")


def test_an_edited_listing_removes_nothing_outside_the_report(make_results, tmp_path):
    (tmp_path / "out/results").mkdir(parents=True)
    (tmp_path / "out/tables").mkdir()
    kept = tmp_path / "thesis.tex"
    kept.write_text("keep")
    names = [str(kept), "../thesis.tex", "tables/../../thesis.tex"]
    (tmp_path / "out/results/rendered.json").write_text(json.dumps(names))
    render(make_results(tmp_path / "out", {"sod": ["wctr"]}), NO_FIGURES)
    assert kept.exists()


def test_variants_and_sweep_points_stay_out_of_the_main_tables(make_results, tmp_path):
    sweep = SweepRecord(base="wctr", points={"wctr": {"blur": 0}, "wctr+1": {"blur": 0.1}})
    runs = {"ecssd": ["zhai2021", "zhai2021-corrected", "wctr", "wctr+1"]}
    means = {("ecssd", "zhai2021", "mae"): 0.2, ("ecssd", "zhai2021-corrected", "mae"): 0.25}
    render(make_results(tmp_path, runs, means=means, sweeps={"blur": sweep}), NO_FIGURES)
    main_rows = read_rows(tmp_path / "tables/scores-ecssd-zhai2021.csv")
    assert [row["method"] for row in main_rows] == ["Zhai 2021", "wCtr"]
    default, variant = read_rows(tmp_path / "tables/ablation-zhai2021-ecssd.csv")
    assert (default["mae_change"], float(variant["mae_change"])) == ("", pytest.approx(0.05))
    swept = read_rows(tmp_path / "tables/sweep-blur-ecssd.csv")
    assert [row["blur"] for row in swept] == ["0", "0.1"]


def test_times_of_two_machines_are_not_pooled(make_results, tmp_path):
    timings = [
        Timing(dataset="sod", method="gs", seconds=[1.0, 1.0], machine="slow"),
        Timing(dataset="sod", method="gs", seconds=[0.1, 0.1], machine="fast"),
    ]
    render(make_results(tmp_path, {"sod": ["gs"]}, timings=timings), NO_FIGURES)
    (row,) = read_rows(tmp_path / "tables/time-objects.csv")
    assert (row["SOD, machine 1"], row["SOD, machine 2"]) == ("0.1", "1.0")


def test_caveats_follow_the_numbers_into_every_file(make_results, tmp_path):
    flagged = {"ecssd": {"synthetic": True, "full_size": 99, "note": "was tuned on"}}
    results = make_results(tmp_path, {"ecssd": ["mr", "gs"]}, datasets=flagged)
    render(results, ReportSettings(formats=["svg"]))
    files = {
        n: c for n, c in reported(tmp_path).items() if "per-image" not in n and "xlsx" not in n
    }
    assert len(files) > 25
    for name, content in files.items():
        for caveat in (b"synthetic", b"partial", b"tuned", b"RS" * ("extremes" not in name)):
            assert caveat in content, name


def test_a_run_of_one_image_without_maps_or_times_renders(make_results, tmp_path):
    results = make_results(tmp_path, {"sod": ["center"]}, images=1, maps=False, timings=[])
    render(results, ReportSettings(formats=["svg"], size="single"))
    assert {row["low"] for row in read_rows(tmp_path / "tables/summary.csv")} == {""}
    assert (tmp_path / "figures/maps-sod.svg").exists()


def test_a_run_in_which_everything_failed_says_so(make_results, tmp_path):
    failure = Failure(dataset="sod", method="gs", message="NaN on 0003")
    results = make_results(tmp_path, {"sod": ["gs"]}, failures=[failure], timings=[])
    results.per_image.clear()
    render(results)
    assert "NaN on 0003" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert summary_tables(results) == []


def test_terminal_tables_show_scores_seconds_and_caveats(make_results, tmp_path):
    from rich.console import Console

    runs, means = {"sod": ["[red]x", "mr"]}, {("sod", "mr", "mae"): 0.2345}
    results = make_results(tmp_path, runs, means=means, datasets={"sod": {"full_size": 300}})
    console = Console(width=80)
    with console.capture() as capture:
        console.print(*summary_tables(results))
    for expected in ("[red]x", "0.2345", "0.0150", "12 of 300", "stands in for RS"):
        assert expected in capture.get()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("salbench.reports.render", "matplotlib pandas"),
        ("salbench.cli.report", "numpy"),
        ("salbench.reports.terminal", "matplotlib pandas"),
    ],
)
def test_imports_are_lean(module, unwanted):
    code = f"import sys, {module}; print(*set(sys.modules) & set({unwanted.split()}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.fixture
def stored_run(make_results, tmp_path):
    settings = ReportSettings(formats=[], labels={"gs": "Geodesic"})
    results = make_results(tmp_path, {"sod": ["wctr", "gs", "mc"]}, report=settings)
    parts = stored.Stored(results.record, results.per_image, results.curves, results.own, {})
    stored.write(tmp_path / "results", parts, {}, {})
    return tmp_path


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_command_overrides_only_the_settings_that_a_file_gives(stored_run):
    config = stored_run / "paper.yaml"
    config.write_text("report: {methods: [mc, gs]}")
    assert main(["report", str(stored_run), "--config", str(config)]) == 0
    rows = read_rows(stored_run / "tables/mae.csv")
    assert [row["method"] for row in rows] == ["MC", "Geodesic"]
    assert not (stored_run / "figures").exists()


@pytest.mark.parametrize(
    ("section", "named"),
    [
        ("{methods: [wctrr]}", "wctrr"),
        ("{highlight: ours}", "ours"),
        ("{labels: {sodd: SOD}}", "sodd"),
        ("{samples: {sod: ['9999']}}", "9999"),
        ("{colour: red}", "colour"),
    ],
)
def test_command_names_a_mistake_in_one_line(stored_run, capsys, section, named):
    config = stored_run / "paper.yaml"
    config.write_text(f"report: {section}")
    assert main(["report", str(stored_run), "--config", str(config)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line and "paper.yaml" in line


def test_file_names_have_a_digest_only_to_stay_distinct_and_are_foreseen(make_results, tmp_path):
    datasets = ["PASCAL-S", "SOD", "sod"]
    results = make_results(tmp_path, {name: ["zhai2021", "gs"] for name in datasets}, images=3)
    paths = render(results, ReportSettings(formats=["svg"]))
    names = [str(path.relative_to(tmp_path)) for path in paths]
    assert {"figures/pr-PASCAL-S.svg", "tables/scores-PASCAL-S-zhai2021.tex"} <= set(names)
    assert len({name.lower() for name in names}) == len(names)
    # Without the ledger, only the pattern of names can foresee the files.
    (tmp_path / LEDGER).unlink()
    assert sorted(ReportFiles(tmp_path).foreseen(datasets)) == sorted(names)
