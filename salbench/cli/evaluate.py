"""`salbench evaluate`: score folders of maps."""

import argparse
from pathlib import Path
from typing import Any

from salbench.cli import options
from salbench.cli.parser import Commands, Parser, add_command
from salbench.errors import InputError
from salbench.evaluation.options import ScoringOptions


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
    from salbench.cli.printed_scores import PrintedScores
    from salbench.evaluation.folders import Folders, split_keywords

    folders = Folders(arguments.maps, *split_keywords(keywords_given(arguments)))
    scores = PrintedScores(folders, arguments.cores)
    if arguments.json:
        methods = max(len(arguments.maps), len(folders.given.listed))
        scores.print_json(has_several_methods=methods > 1)
    else:
        scores.print_tables()
    return 0


def _print_combined(arguments: argparse.Namespace) -> int:
    """Print the scores of folders of maps beside those of stored results."""
    from salbench.cli import scores_as_json
    from salbench.evaluation.folders import split_keywords
    from salbench.pipeline.given_maps import combined_results
    from salbench.reports.terminal import print_tables, summary_tables

    options_and_truth = split_keywords(keywords_given(arguments))
    with combined_results(arguments.maps, *options_and_truth, arguments.cores) as results:
        if arguments.json:
            scores_as_json.print_results(results)
        else:
            print_tables(summary_tables(results, only_headlines=False))
    return 0


def _store(arguments: argparse.Namespace) -> int:
    """Score the maps as a run does, and write the output folder."""
    from salbench.cli import scores_as_json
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
            scores_as_json.print_results(Results.open(config.out))
        return conclude(run, quiet=arguments.json)
