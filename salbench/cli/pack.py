"""`salbench pack`: write a run's report and results into one zip file."""

import argparse
from pathlib import Path

from salbench.cli import options
from salbench.cli.parser import Commands, add_command


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "pack",
        usage="RESULTS --out FILE [options]",
        summary="write the report and the results into one zip file",
        description="Write a run's page, tables, figures, results and config into one zip file, "
        "such as a paper's supplement.",
        examples=["paper --out supplement.zip --anonymous"],
    )
    parser.add_argument("results", type=Path, metavar="RESULTS", help="the run's output folder")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the zip file")
    flags = {
        "--anonymous": "leave out paths, addresses, user names and host names, for a blind review",
        "--maps": "add the maps, as maps/METHOD/DATASET",
        "--photos": "show the data sets' photographs in the figures, if their licences allow it",
    }
    for flag, description in flags.items():
        parser.add_argument(flag, action="store_true", help=description)
    options.add_overwrite(parser)
    options.add_cores(parser)
    parser.set_defaults(handler=handle)


def handle(arguments: argparse.Namespace) -> int:
    from salbench.reports.pack.packing import pack

    given = options.given(arguments, "anonymous", "maps", "photos", "overwrite", "cores")
    file = pack(arguments.results, arguments.out, say=print, **given)
    print(f"Wrote {arguments.out} ({file.stat().st_size / 1e6:.1f} MB)")
    return 0
