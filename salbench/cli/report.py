"""`salbench report`: redraw a finished run's tables, figures and page."""

import argparse
from pathlib import Path

from salbench.cli.options import add_overwrite
from salbench.cli.parser import Commands, add_command
from salbench.errors import InputError
from salbench.workers import all_cores


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "report",
        usage="OUT [options]",
        summary="draw the tables, figures and report.html again",
        description="Draw a finished run's tables, figures and report.html again, from its stored "
        "scores. No method is run.",
        examples=["out", "out --config paper.yaml"],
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
    """Draw the report again, with the run's settings or those of `--config`."""
    from salbench.cache.locks import locked
    from salbench.cache.store import Store
    from salbench.pipeline.config import read_config
    from salbench.reports import user_files
    from salbench.reports.render import render
    from salbench.reports.view import View
    from salbench.runs.results import Results

    # Refuse a wrong folder now, because taking the lock would create it.
    Results.open(arguments.out)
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
