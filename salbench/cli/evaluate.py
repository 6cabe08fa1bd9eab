"""`salbench evaluate`: score folders of maps."""

import argparse
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from salbench.cli import options
from salbench.cli.columns import aligned
from salbench.cli.parser import Commands, Parser, add_command
from salbench.errors import InputError
from salbench.evaluation.options import ScoringOptions

if TYPE_CHECKING:
    from salbench.evaluation.evaluation import Evaluation
    from salbench.runs.results import Cell, Results


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "evaluate",
        usage="MAPS [MAPS ...] [options]",
        summary="score folders of maps",
        description="Score saliency maps against masks, fixations or a standard data set. With "
        "--out, also write tables, figures and report.html.",
        examples=[
            "maps/ours --masks gt/SOD",
            "maps/* --masks gt/SOD --masks gt/ECSSD --protocol pysod --out paper",
            "maps/ours human --fixations gaze.csv --images photos --fit",
        ],
    )
    parser.add_argument(
        "maps",
        nargs="+",
        metavar="MAPS",
        help="one folder, archive or file of scanpaths per method; or a run's results; or "
        "center-fitted, human",
    )
    options.add_flags(parser, ScoringOptions)
    parser.add_argument("--out", type=Path, metavar="DIR", help="write results, tables and figures")
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings for --out, in YAML")
    options.add_overwrite(parser)
    options.add_no_figures(parser)
    add_common_options(parser)
    parser.set_defaults(handler=handle)


def add_common_options(parser: Parser) -> None:
    """Add the options that `evaluate` and `explain` share."""
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.add_cores(parser)
    options.add_dataset(parser)
    options.add_truth_options(parser)


def keywords_given(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the flags as the keywords of `salbench.evaluate`."""
    truth = options.given(arguments, "dataset") | options.truth_options(arguments)
    return options.flags_given(arguments, ScoringOptions) | truth


def handle(arguments: argparse.Namespace) -> int:
    """Score the maps, and print the scores or write an output folder."""
    if arguments.out:
        return _store(arguments)
    if arguments.config:
        raise InputError("--config goes with --out")
    from salbench.evaluation.densities.names import REFERENCES
    from salbench.evaluation.run_folders import results_in

    if any(each not in REFERENCES and results_in(each) for each in arguments.maps):
        return _print_combined(arguments)
    return _print_scores(arguments)


def _print_scores(arguments: argparse.Namespace) -> int:
    """Score folders of maps, and print a table or JSON. Nothing is stored."""
    from salbench.evaluation.folders import Folders, split_keywords

    folders = Folders(arguments.maps, *split_keywords(keywords_given(arguments)))
    by_dataset = {name: folders.evaluate(name, arguments.cores) for name in folders.scored}
    has_several_methods = max(len(arguments.maps), len(folders.given.listed)) > 1
    results = None
    if folders.paper or folders.repeats or folders.compared_groups:
        from salbench.runs.unstored import as_results

        results = as_results(folders, by_dataset)
    has_several_datasets = len(folders.scored) > 1
    path_of = folders.named.folders | folders.given.tables
    as_json = {}
    for name, evaluations in by_dataset.items():
        heading = {"dataset": name} if has_several_datasets else {}
        for method, evaluation in evaluations.items():
            if has_several_datasets or has_several_methods:
                heading["maps"] = str(path_of.get(method, method))
            as_json[name, method, evaluation.protocol] = heading | evaluation.as_dict()
        rows_of_repeats = _rows_of_repeats(results, name) if results else {}
        for cell, row in rows_of_repeats.items():
            as_json[cell] = row
        if evaluations and not arguments.json:
            table = _table(evaluations, list(rows_of_repeats.values()))
            print(f"{name}\n{table}" if has_several_datasets else table)
        listed = folders.given.of_scanpaths if name in folders.scanpaths else folders.named.listed
        absent = [method for method in listed if method not in evaluations]
        remarks = [*_remarks(evaluations), *(f"{each}: no maps for {name}" for each in absent)]
        for row in rows_of_repeats.values():
            remarks.append(f"{row['method']}: mean ± deviation of {', '.join(row['repeats'])}")
        for remark in remarks:
            print(remark, file=sys.stderr if arguments.json else sys.stdout)
    if results and folders.compared_groups and not arguments.json:
        _print_groups(results)
    if results and folders.paper:
        if arguments.json:
            _add_verdicts(as_json, results)
        else:
            _print_scorecard(results)
    if arguments.json:
        rows = list(as_json.values())
        is_list = has_several_datasets or has_several_methods
        print(json.dumps(rows if is_list else rows[0], indent=2))
    return 0


def _print_combined(arguments: argparse.Namespace) -> int:
    """Print the scores of folders of maps beside those of stored results."""
    from salbench.evaluation.folders import split_keywords
    from salbench.pipeline.given_maps import combined_results
    from salbench.reports.terminal import print_tables, summary_tables

    options_and_truth = split_keywords(keywords_given(arguments))
    with combined_results(arguments.maps, *options_and_truth, arguments.cores) as results:
        if arguments.json:
            _print_as_json(results)
        else:
            print_tables(summary_tables(results, only_headlines=False))
    return 0


def _rows_of_repeats(results: "Results", dataset: str) -> dict["Cell", dict[str, Any]]:
    """Return the JSON rows of a data set's rows of repeats."""
    cells = [cell for cell in results.per_image if cell.dataset == dataset]
    repeats = results.record.repeats
    return {cell: _json_row(results, cell) for cell in cells if cell.method in repeats}


def _json_row(results: "Results", cell: "Cell") -> dict[str, Any]:
    """Return one method's scores on one data set, as `--json` prints them."""
    from salbench.evaluation.evaluation import counts_as_dict

    dataset, scores = results.record.datasets[cell.dataset], results.per_image[cell]
    row = cell._asdict() | {"images": len(dataset.images)}
    row["scores"] = {metric: float(values.mean()) for metric, values in scores.items()}
    if members := results.record.repeats.get(cell.method):
        row["repeats"] = members
        row["deviations"] = {metric: results.deviation(cell, metric) for metric in scores}
    if blunt := dataset.blunt_metrics.get(cell.protocol):
        row["blunt_metrics"] = blunt
    if dataset.partial:
        row["subset"] = True
    if counts := counts_as_dict(dataset.counts_of(cell.method)):
        row["counts"] = counts
    if dataset.observer_groups and cell.protocol == dataset.protocols[0]:
        row["observer_groups"] = dataset.observer_groups.of_methods([cell.method]).model_dump()
    return row


def _print_groups(results: "Results") -> None:
    from salbench.reports.terminal import group_tables, print_tables

    print()
    print_tables(group_tables(results))


def _print_scorecard(results: "Results") -> None:
    from salbench.reports.terminal import print_tables, scorecard_tables

    print()
    print_tables(scorecard_tables(results))


def _add_verdicts(rows: Mapping[tuple[str, str, str], dict[str, Any]], results: "Results") -> None:
    """Add the verdicts of `--published` to JSON rows, given by data set, method and protocol."""
    from salbench.reports.scorecard.card import judge_published
    from salbench.reports.scorecard.plain import as_data, remarks_on

    if judged := judge_published(results):
        for (dataset, method, protocol), row in rows.items():
            if protocol == judged.evidence.cell(dataset, method).protocol:
                row.update(as_data(judged, dataset, method))
        for remark in remarks_on(judged):
            print(remark, file=sys.stderr)


def _store(arguments: argparse.Namespace) -> int:
    """Score the maps as a run does, and write the output folder."""
    from salbench.cli.progress import progress_display
    from salbench.cli.run import conclude
    from salbench.evaluation.folders import split_keywords
    from salbench.pipeline.config import check_not_replaced
    from salbench.pipeline.given_maps import config_for, run_here
    from salbench.pipeline.progress import describe
    from salbench.pipeline.run import Run
    from salbench.runs.results import Results
    from salbench.runs.unfinished import mark_unfinished

    mark_unfinished(arguments.out.expanduser())
    config = config_for(
        arguments.maps,
        *split_keywords(keywords_given(arguments)),
        out=arguments.out,
        file=arguments.config,
        report=arguments.report,
    )
    with Run(config, overwrite=arguments.overwrite) as run:
        check_not_replaced(arguments.config, run.config)
        with progress_display() as display:
            run_here(
                run, arguments.cores, lambda job, done: display.update(describe(job), done, None)
            )
        if arguments.json:
            _print_as_json(Results.open(config.out))
        return conclude(run, quiet=arguments.json)


def _print_as_json(results: "Results") -> None:
    """Print an object for each method on each data set, and the remarks on standard error."""
    rows: dict[tuple[str, str, str], dict[str, Any]] = {
        cell: _json_row(results, cell) for cell in results.per_image
    }
    _add_verdicts(rows, results)
    print(json.dumps(list(rows.values()), indent=2))
    for name, dataset in results.record.datasets.items():
        remarks = [*dataset.remarks, *dataset.counts]
        for method, counts_of_maps in dataset.map_counts.items():
            remarks += [f"{method}: {count}" for count in counts_of_maps]
        for remark in remarks:
            print(f"{name}: {remark}", file=sys.stderr)


def _with_fits(evaluations: dict[str, "Evaluation"]) -> dict[str, "Evaluation"]:
    """Return the evaluations with each method's fit, `NAME+fit`, after the method."""
    columns = {}
    for method, evaluation in evaluations.items():
        columns[method] = evaluation
        if evaluation.fitted:
            columns[f"{method}+fit"] = evaluation.fitted
    return columns


def _table(evaluations: dict[str, "Evaluation"], repeats: list[dict[str, Any]]) -> str:
    """Return a column for each method, and then for each of the JSON rows of repeats."""
    from salbench.evaluation.scanpaths.names import BLUNT

    columns = _with_fits(evaluations)
    first = next(iter(columns.values()))
    size = (
        f"{first.images} of {first.available}" if first.images < first.available else first.images
    )
    names = [*columns, *(row["method"] for row in repeats)]
    rows = [[f"protocol {first.protocol}", *names], ["images", *[str(size)] * len(names)]]
    for metric in dict.fromkeys(name for each in columns.values() for name in each.scores):
        values = (each.scores.get(metric) for each in columns.values())
        texts = ["–" if value is None else f"{value:.4f}" for value in values]
        for row in repeats:
            mean, deviation = row["scores"].get(metric), row["deviations"].get(metric)
            texts.append("–" if mean is None else f"{mean:.4f} ± {deviation:.4f}")
        rows.append([metric + BLUNT if metric in first.blunt_metrics else metric, *texts])
    return aligned(rows)


def _remarks(evaluations: dict[str, "Evaluation"]) -> list[str]:
    """Return the remarks on the data once, and then those on each method."""
    from salbench.evaluation.scanpaths.names import BLUNT, blunt_remarks

    if not evaluations:
        return []
    first = next(iter(evaluations.values()))
    remarks = [*first.notes, *map(str, first.data_counts())]
    remarks += [BLUNT + remark for remark in blunt_remarks(first.blunt_metrics)]
    if first.ig_baseline:
        remarks.append(f"IG is over {first.ig_baseline}.")
    for method, each in _with_fits(evaluations).items():
        if each.caveat:
            numbers = {name: v for name, v in each.learned.items() if isinstance(v, float)}
            learned = ", ".join(f"{name} {value:.3g}" for name, value in numbers.items())
            remarks.append(f"{method}: {each.caveat}" + (f" ({learned})" if learned else ""))
        remarks += [f"{method}: {count}" for count in each.map_counts()]
    return remarks
