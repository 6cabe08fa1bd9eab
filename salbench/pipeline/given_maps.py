"""`evaluate --out`: a run of nothing but folders of maps, which needs no Snakemake."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from salbench.errors import InputError
from salbench.evaluation.by_dataset import one_for_each_method
from salbench.evaluation.densities.names import FIT
from salbench.evaluation.layout import truth_by_name
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.scanpaths.given import name_methods
from salbench.evaluation.scanpaths.names import SACCADES
from salbench.pipeline.config import Config, read_settings, resolve
from salbench.pipeline.execution import execute, perform
from salbench.pipeline.plan import Job
from salbench.pipeline.run import Run
from salbench.prediction.choice import free_name
from salbench.runs.results import Results

_ONLY_THE_GIVEN_MAPS = {"preset": None, "floor": False, "copy_maps": False, "timing_images": 0}


def config_for(
    maps: Sequence[str | Path],
    options: ScoringOptions,
    truth: Mapping[str, Any],
    *,
    out: str | Path,
    file: Path | None = None,
    report: Mapping[str, Any] | None = None,
) -> Config:
    """Return the config of a run that scores these folders. The options override its file."""
    methods = name_methods(one_for_each_method(maps, truth, options.data_dir), options.ig_baseline)
    named = methods.maps
    names = {label: free_name(label) for label in [*named.folders, *methods.tables]}
    if len(set(names.values())) < len(names):
        raise InputError("two of the folders would get the same name; rename one")

    renamed = names | {m: names.get(base, base) + SACCADES for m, base in methods.saccades.items()}
    given = options.model_dump(exclude_unset=True) | datasets_layer(truth)
    given |= {"out": out, "only": [renamed.get(label, label) for label in methods.listed]}
    given["own_methods"] = {
        names[label]: {source: path}
        for source, paths in (("maps", named.folders), ("scanpaths", methods.tables))
        for label, path in paths.items()
    }
    if report:
        given["report"] = report
    if baseline := named.ig_baseline:
        plain = baseline if baseline in names else baseline.removesuffix(FIT)
        given["ig_baseline"] = names.get(plain, plain) + baseline.removeprefix(plain)
    # The labels come before the file, which may give better ones.
    labels = {"own_methods": {name: {"label": label} for label, name in names.items()}}
    return resolve(_ONLY_THE_GIVEN_MAPS | labels, read_settings(file), given)


@contextmanager
def combined_results(
    maps: Sequence[str | Path], options: ScoringOptions, truth: Mapping[str, Any], cores: int
) -> Iterator[Results]:
    """Give what `evaluate --out` would store, from a folder that is removed afterwards."""
    with TemporaryDirectory(prefix="salbench-") as out:
        with Run(config_for(maps, options, truth, out=out)) as run:
            run_here(run, cores, with_report=False)
            if failures := run.failures():
                raise InputError("\n".join(failures))
        yield Results.open(out)


def datasets_layer(truth: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that name and read ground truth as keys of the config."""
    layer: dict[str, Any] = {}
    for name, options in truth_by_name(truth).items():
        key = "dataset_options" if options.pop("dataset", None) else "own_datasets"
        layer.setdefault(key, {})[name] = options
        layer.setdefault("datasets", []).append(name)
    return layer


def run_here(
    run: Run,
    cores: int,
    on_job: Callable[[Job, float], None] = lambda *_: None,
    *,
    with_report: bool = True,
) -> None:
    """Do the pending jobs in turn. `on_job` is told each job, and the share that is done."""
    if run.missing:
        raise InputError(f"{run.missing[0]} is not in {run.config.data_dir}; run `salbench fetch`")
    run.start()
    # The baseline of information gain may be a user's method, whose code needs its own process.
    for check in run.store_schedule():
        execute(run.store, run.token, check, 1)
    run.prepare()
    for index, job in enumerate(run.pending.values()):
        if job.stage == "report" and not with_report:
            break
        on_job(job, index / len(run.pending))
        uses = run.plan.all_uses(job.method).values()
        if any(method.choice.is_code or method.runs_users_code for method in uses):
            execute(run.store, run.token, job.name, cores)
        else:
            perform(run.store, job.name, cores, run.schedule())
