"""`salbench predict`."""

import argparse
from pathlib import Path

from salbench.cli import options
from salbench.errors import InputError
from salbench.pipeline.options import RunOptions

_OPTIONS_OF_A_RUN = ("seed", "activation", "returns", "time_limit")


def register(commands: options.Commands) -> None:
    parser = commands.add_parser("predict", help="write a method's map for each image")
    parser.add_argument("method", metavar="METHOD", help="a name, or file.py:function")
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    options.add_overwrite(parser)
    parser.add_argument(
        "--format", choices=["png", "npy"], default="png", help="npy keeps a map's exact values"
    )
    parser.add_argument(
        "--kind", choices=["objects", "fixations"], help="what the maps are for, as dinov2's head"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="one that describes the method")
    options.add_set(parser)
    options.add_flags(parser, RunOptions, _OPTIONS_OF_A_RUN)
    options.add_cores(parser)
    parser.set_defaults(handler=predict)


def predict(arguments: argparse.Namespace) -> int:
    from salbench.cache.outputs import Outputs
    from salbench.cli.progress import progress_display
    from salbench.pipeline.config import read_settings, resolve
    from salbench.pipeline.planning.choices import choose_one
    from salbench.prediction.folders import map_names, predict_files

    method, out = arguments.method, arguments.out
    given = options.given(arguments, *_OPTIONS_OF_A_RUN)
    settings = options.parse_settings(arguments.set, method)
    config = resolve({"preset": None}, read_settings(arguments.config), given, {"set": settings})
    choice = choose_one(method, config, settings).for_kind(arguments.kind or "objects")
    sources = map_names(arguments.images, out, f".{arguments.format}")
    with progress_display() as display:
        failures = predict_files(
            choice,
            sources,
            Outputs(out, overwrite=arguments.overwrite),
            kind=arguments.kind,
            cores=arguments.cores,
            time_limit=config.time_limit,
            on_note=lambda done, note: display.update(
                f"{method} on {note['subject']}", done / len(sources), None
            ),
        )
    if failures:
        raise InputError("\n".join(options.first_few(failures)))
    print(f"Wrote {len(sources)} {'map' if len(sources) == 1 else 'maps'} to {out}")
    return 0
