"""`salbench report`: redraw a finished run's tables, figures and page."""

import argparse
from pathlib import Path

from salbench.cli.options import Commands, add_overwrite
from salbench.errors import InputError
from salbench.workers import all_cores


def register(subparsers: Commands) -> None:
    parser = subparsers.add_parser(
        "report",
        help="redraw tables, figures and report.html from stored results",
        description="Redraw a finished run's tables, figures and report.html. No method is rerun.",
    )
    parser.add_argument("out", type=Path, metavar="OUT", help="the run's output folder")
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a YAML file whose `report` section overrides the run's",
    )
    add_overwrite(parser)
    parser.set_defaults(handler=report)


def report(arguments: argparse.Namespace) -> int:
    from salbench.cache.locks import locked
    from salbench.cache.store import Store
    from salbench.pipeline.config import read_config
    from salbench.reports import user_files
    from salbench.reports.render import render
    from salbench.reports.view import View
    from salbench.runs.results import Results

    Results.open(arguments.out)  # before the lock, which would make the folder
    with locked(Store(arguments.out).home):
        results = Results.open(arguments.out)
        settings = results.record.report
        if arguments.config:
            given = read_config(arguments.config).report
            user_files.check(given)
            settings = settings.overridden_by(given)
            # The run's own settings may name methods that its options left out.
            tolerated = View.of(results).unmatched()
            for problem in View.of(results, settings).unmatched():
                if problem not in tolerated:
                    raise InputError(f"{arguments.config}: report: {arguments.out} has {problem}")
        written = render(
            results, settings, cores=all_cores(), overwrite=arguments.overwrite, say=print
        )
    for remark in View.of(results, settings).remarks():
        print(remark)
    print(f"Wrote {len(written)} files. Open {arguments.out / 'report.html'}")
    return 0
