"""`salbench run` and `salbench demo`."""

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from salbench.cli import options
from salbench.cli.parser import Commands, add_command
from salbench.datasets.options import PATHS
from salbench.errors import InputError
from salbench.pipeline.options import RunOptions

if TYPE_CHECKING:
    from salbench.pipeline.config import Config
    from salbench.pipeline.run import Run


def register(commands: Commands) -> None:
    demo = add_command(
        commands,
        "demo",
        usage="[options]",
        summary="run the whole workflow on small synthetic data",
        description="Run the whole workflow on small synthetic data. This needs no network.",
        examples=["--out demo"],
    )
    demo.add_argument("--out", default="demo", metavar="DIR", help="default: demo")
    options.add_overwrite(demo)
    options.add_cores(demo)
    demo.set_defaults(handler=run_demo)

    run = add_command(
        commands,
        "run",
        usage="[options] [-- SNAKEMAKE_ARGUMENT ...]",
        summary="run methods on data sets, and write the report",
        description="Fetch the data sets, run the methods, score their maps and write the report. A"
        " second run does only what is missing or out of date. The options for reading "
        "ground truth apply to your own data set, or else to every data set of the run.",
        examples=[
            "--preset quick --datasets toronto,ecssd",
            "--images photos --masks masks --methods model.py:saliency,wctr",
            "--config config.yaml -- --dry-run",
        ],
    )
    options.add_config(run)
    run.add_argument(
        "--methods",
        type=options.names,
        dest="only",
        metavar="A,B",
        help="names, file.py:function or folders of maps; default: the preset's",
    )
    options.add_set(run)
    options.add_flags(run, RunOptions)
    options.add_overwrite(run)
    options.add_no_figures(run)
    options.add_cores(run)
    run.add_argument("--profile", metavar="NAME", help="slurm, or your own Snakemake profile")
    run.add_argument(
        "snakemake",
        nargs="*",
        metavar="-- ARGUMENT",
        help="passed on to Snakemake, such as -n, or a target: data, learned, maps or scores",
    )
    options.add_truth_options(run)
    run.set_defaults(handler=run_workflow)


def run_demo(arguments: argparse.Namespace) -> int:
    """Run the two papers' methods on the synthetic data sets."""
    settings = {
        "preset": "quick",
        "datasets": ["synthetic-fixations", "synthetic-objects"],
        "training_data": "synthetic-fixations",
        "data_dir": Path(arguments.out) / ".salbench" / "data",
        "out": arguments.out,
    }
    return _run(lambda: [settings], arguments, config_file=None)


def run_workflow(arguments: argparse.Namespace) -> int:
    """Run the workflow that the config and the flags describe."""
    from salbench.pipeline.config import WORKFLOW
    from salbench.pipeline.snakefile import TARGETS

    snakemake = arguments.snakemake
    if arguments.profile:
        shipped = WORKFLOW / "profiles" / arguments.profile
        profile = shipped if shipped.is_dir() else arguments.profile
        snakemake = [*snakemake, "--profile", str(profile)]
    if snakemake and not snakemake[0].startswith("-") and snakemake[0] not in TARGETS:
        _mark_unfinished(arguments.config, arguments.out)
        raise InputError(f"unexpected {snakemake[0]!r}; separate names with commas")
    return _run(partial(_layers, arguments), arguments, arguments.config, snakemake)


def mark_despite_a_wrong_flag(words: Sequence[str]) -> None:
    """Mark the output folder as unfinished, after a command that could not be parsed."""
    # What follows `--` may ask for a dry run, which marks nothing.
    if not words or words[0] not in ("run", "evaluate") or "--" in words:
        return
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--out", nargs="?")
    parser.add_argument("--config", nargs="?", type=Path)
    found, _ = parser.parse_known_args(words[1:])
    if words[0] == "run" or found.out:
        _mark_unfinished(found.config, found.out)


def _mark_unfinished(config_file: Path | None, out: object) -> None:
    from salbench.pipeline.config import output_folder
    from salbench.runs.unfinished import mark_unfinished

    mark_unfinished(output_folder([config_file] if config_file else [], out))


def _layers(arguments: argparse.Namespace) -> list[dict[str, Any]]:
    """Return the settings of the config file, and then those of the flags."""
    from salbench.pipeline.config import read_settings, resolve
    from salbench.pipeline.given_maps import datasets_layer

    flags = options.flags_given(arguments, RunOptions) | options.given(arguments, "only", "report")
    layers = [
        read_settings(arguments.config),
        flags | {"set": options.parse_settings(arguments.set)},
    ]
    if truth := options.truth_options(arguments):
        has_paths = not truth.keys().isdisjoint(PATHS)
        named = datasets_layer(truth | {"dataset": arguments.datasets}) if has_paths else {}
        layers.append(named or _for_every_dataset(truth, resolve(*layers)))
    return layers


def _for_every_dataset(reading: dict[str, Any], config: "Config") -> dict[str, Any]:
    """Return settings that give every data set the same options for reading it."""
    layer: dict[str, Any] = {"own_datasets": {}, "dataset_options": {}}
    for name in config.datasets:
        layer["own_datasets" if name in config.own_datasets else "dataset_options"][name] = reading
    return layer


def _run(
    read_layers: Callable[[], list[dict[str, Any]]],
    arguments: argparse.Namespace,
    config_file: Path | None,
    snakemake: Sequence[str] = (),
) -> int:
    """Run Snakemake with a progress display, show the results, and return the exit code."""
    from salbench.cli.progress import progress_display
    from salbench.pipeline.config import check_not_replaced, output_folder, resolve
    from salbench.pipeline.launch import JobError, launch
    from salbench.pipeline.progress import Estimator
    from salbench.pipeline.run import Run
    from salbench.pipeline.snakefile import Attempt

    def open_run() -> Run:
        run = Run(resolve(*read_layers()), overwrite=arguments.overwrite)
        check_not_replaced(config_file, run.config)
        return run

    # Arguments for Snakemake may ask for a dry run. Then the Snakefile decides about the mark.
    if not snakemake:
        _mark_unfinished(config_file, arguments.out)
    attempt = Attempt.of(
        output_folder([config_file] if config_file else [], arguments.out), open_run
    )
    with attempt.run or nullcontext() as run:
        estimator = Estimator(run, arguments.cores) if run else None
        try:
            with progress_display() as display:

                def show() -> None:
                    if estimator:
                        display.update(*estimator.state())

                if run:
                    run.say = display.say
                launch(attempt, arguments.cores, snakemake, show)
        except JobError as error:
            print(f"salbench: {error}", file=sys.stderr)
            return 1
        if not run or not run.is_prepared:  # it was a dry run, or it only fetched
            return 0
        if not snakemake and run.had_nothing_to_do():
            retimed = ", but disturbed times were measured again" if run.pending else ""
            print(f"Nothing to be done: the results are up to date{retimed}.\n")
        return conclude(run)


def conclude(run: "Run", *, quiet: bool = False) -> int:
    """Show the results, and then what failed. Return the exit code."""
    from salbench.reports.terminal import print_tables, summary_tables
    from salbench.runs.results import Results

    if run.store.outcome("report") and not quiet:  # Snakemake may have been told to stop short
        print_tables(summary_tables(Results.open(run.store.out)))
        print(f"Report: {run.store.out / 'report.html'}")
    if failures := run.failures():
        for line in options.first_few(failures):
            print(f"salbench: {line}", file=sys.stderr)
    if run.has_a_death():
        return 1
    return 2 if failures else 0
