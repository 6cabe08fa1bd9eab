"""`salbench fetch`."""

import argparse
from math import inf

from salbench.cli import options
from salbench.cli.parser import Commands, add_command
from salbench.errors import InputError
from salbench.pipeline.options import RunOptions


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "fetch",
        usage="[DATASET ...] [options]",
        summary="download and verify data sets",
        description="Download data sets, and check that every file can be read. A run also "
        "downloads what it lacks.",
        examples=["toronto ecssd --data-dir data"],
    )
    parser.add_argument("names", nargs="*", metavar="DATASET", help="the same as --datasets")
    options.add_config(parser)
    options.add_flags(parser, RunOptions, ["preset", "data_dir", "datasets"])
    parser.set_defaults(handler=fetch_datasets)


def fetch_datasets(arguments: argparse.Namespace) -> int:
    """Download the missing data sets, and verify the others."""
    from salbench.cli.progress import progress_display
    from salbench.datasets.download import fetch, verify
    from salbench.pipeline.config import read_settings, resolve
    from salbench.pipeline.planning import inputs
    from salbench.pipeline.planning.planner import Planner

    arguments.datasets = [*arguments.names, *(arguments.datasets or [])] or None
    given = options.flags_given(arguments, RunOptions)
    config = resolve(read_settings(arguments.config), given)
    inputs.check_inputs(config)
    names = arguments.datasets or Planner(config).needed_datasets()
    missing = inputs.missing(names, config)
    failures = {}
    with progress_display() as display:
        if notice := inputs.download_notice(missing, config):
            display.say(notice)
        for name in missing:
            try:
                fetch(
                    inputs.source_of(name, config),
                    config.data_dir,
                    lambda done, total, file: display.update(file, done / (total or inf), None),
                )
            except InputError as error:  # the others are still fetched
                failures[name] = str(error)
    for name in names:
        if inputs.missing([name], config):  # its download failed
            continue
        dataset = inputs.open_input(name, config)
        if name not in missing:
            verify(dataset, inputs.expected_size(name, config))
        print(f"{name}: {len(dataset.names)} images, verified")
    if failures:
        raise InputError("\n".join(failures.values()))
    return 0
