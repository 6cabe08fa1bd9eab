"""`salbench predict`."""

import argparse
from dataclasses import fields
from pathlib import Path

from salbench.cli import options
from salbench.cli.parser import Commands, add_command
from salbench.errors import InputError
from salbench.pipeline.options import RunOptions

_OPTIONS_OF_A_RUN = ("seed", "activation", "returns", "time_limit")


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "predict",
        usage="METHOD IMAGE_OR_FOLDER [...] --out PATH [options]",
        summary="write a method's map for each image",
        description="Write a method's map for each image, at the image's size. This needs no ground"
        " truth.",
        examples=["zhai2021 photos --out maps", "bms+fit photos --fit-from fitted --out bms.hdf5"],
    )
    parser.add_argument(
        "method", metavar="METHOD", help="a name, or file.py:function; add +fit for its fit"
    )
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER", help="the photos"
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="PATH",
        help="a folder, or a file: .hdf5 or .zip",
    )
    options.add_overwrite(parser)
    parser.add_argument(
        "--format",
        choices=["png", "npy"],
        help="npy keeps what a run scores; default: png in a folder, npy in a file or for a fit",
    )
    parser.add_argument(
        "--kind",
        choices=["objects", "fixations"],
        help="what the maps are for; this chooses dinov2's head",
    )
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a config that names the method"
    )
    options.add_set(parser)
    options.add_flags(parser, RunOptions, _OPTIONS_OF_A_RUN)
    options.add_cores(parser)
    fit = parser.add_argument_group("a fitted method, such as bms+fit")
    fit.add_argument("--fit-from", type=Path, metavar="DIR", help="the run that fitted it")
    fit.add_argument("--fit-dataset", metavar="NAME", help="if that run fitted it on several")
    fit.add_argument(
        "--maps", type=Path, metavar="DIR", help="these images' maps, if it was a folder of maps"
    )
    parser.set_defaults(handler=predict)


def predict(arguments: argparse.Namespace) -> int:
    """Write the maps, and print what was written."""
    from salbench.cli.progress import progress_display
    from salbench.evaluation.densities.names import FIT
    from salbench.pipeline.config import read_settings, resolve
    from salbench.pipeline.predicting import FailedMapsError, PredictRequest, write_maps

    request = PredictRequest(
        **{each.name: getattr(arguments, each.name) for each in fields(PredictRequest)}
    )
    method = request.method.removesuffix(FIT) if request.fit_from else request.method
    given = options.given(arguments, *_OPTIONS_OF_A_RUN)
    settings = options.parse_settings(arguments.set, method)
    config = resolve({"preset": None}, read_settings(arguments.config), given, {"set": settings})
    with progress_display() as display:

        def show(subject: str, share: float) -> None:
            display.update(f"{request.method} on {subject}", share, None)

        try:
            summary = write_maps(request, config, settings, show)
        except FailedMapsError as error:
            raise InputError("\n".join(options.first_few(error.args))) from None
    print(summary)
    return 0
