"""`run` and `evaluate`, as Python calls them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from salbench.errors import InputError, public_call

if TYPE_CHECKING:
    from salbench.evaluation.evaluation import Evaluation
    from salbench.evaluation.folders import Folders
    from salbench.metrics import Protocol
    from salbench.runs.results import Results

Location = str | Path


@public_call
def run(
    config: Location | None = None,
    *,
    cores: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> "Results":
    """Do what `salbench run` does. The keywords are the config's keys, and override its file.

    `methods` and `own_methods` may hold functions, classes and other callable objects, such as a
    notebook's. If a method fails the others are still reported, and InputError is raised.
    """
    from salbench.pipeline.calling import run_apart

    return run_apart(Path(config) if config else None, settings, cores, overwrite)


@overload
def evaluate(maps: Location, *, out: None = None, **options: Any) -> "Evaluation": ...
@overload
def evaluate(
    maps: Location | Sequence[Location], *, out: Location, **options: Any
) -> "Results": ...
@public_call
def evaluate(
    maps: Location | Sequence[Location],
    *,
    protocol: "Location | Protocol | None" = None,
    cores: int = 1,
    out: Location | None = None,
    overwrite: bool = False,
    config: Location | None = None,
    report: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Evaluation | Results":
    """Score a folder of maps against `masks=`, `fixations=`, `densities=` or `dataset=`.

    A file of scanpaths stands where a folder would.
    The options are those of `salbench evaluate`. With `out` it takes a list of folders and several
    data sets (`masks={"SOD": "gt/sod", ...}`), writes the full report there and returns `Results`.
    More than one core starts processes, so a script then needs `if __name__ == "__main__":`.
    """
    from salbench.evaluation.folders import Folders, split_keywords
    from salbench.metrics import Protocol

    if out is not None:
        from salbench.runs.unfinished import mark_unfinished

        mark_unfinished(Path(out).expanduser())
    folders = [maps] if isinstance(maps, Location) else maps
    if not isinstance(folders, list | tuple) or not all(isinstance(f, Location) for f in folders):
        raise InputError("evaluate takes folders; use Evaluator for arrays")
    unnamed_protocol = protocol if isinstance(protocol, Protocol) else None
    scoring, truth = split_keywords(options | {"protocol": None if unnamed_protocol else protocol})

    if out is None:
        if config or report:
            raise InputError("`config` and `report` go with `out`")
        opened = Folders(folders, scoring, truth)
        if len(opened.given.listed) != 1 or len(opened.scored) > 1:
            raise InputError("give `out` to evaluate several folders or data sets")
        (name,), (method,) = opened.scored, opened.given.listed
        evaluation = opened.evaluate(name, cores, unnamed_protocol)[method]
        return _beside_published(opened, name, method, evaluation) if opened.paper else evaluation

    from salbench.pipeline.config import check_not_replaced
    from salbench.pipeline.given_maps import config_for, run_here
    from salbench.pipeline.run import Run
    from salbench.runs.results import Results

    if unnamed_protocol:
        raise InputError("stored results take a protocol by its name, or as a .yaml file")
    file = Path(config) if config else None
    settings = config_for(folders, scoring, truth, out=out, file=file, report=report)
    with Run(settings, overwrite=overwrite) as started:
        check_not_replaced(file, started.config)
        run_here(started, cores)
        if failures := started.failures():
            raise InputError("\n".join(failures))
        return Results.open(started.store.out)


def _beside_published(
    folders: "Folders", dataset: str, method: str, evaluation: "Evaluation"
) -> "Evaluation":
    """Return the evaluation with the verdicts on its published scores."""
    from salbench.reports.scorecard.card import judge_published
    from salbench.reports.scorecard.plain import as_data, remarks_on
    from salbench.runs.unstored import as_results

    judged = judge_published(as_results(folders, {dataset: {method: evaluation}}))
    if not judged or not (rows := as_data(judged, dataset, method).get("published")):
        lacking = f"{folders.options.published} has no score of {method} on {dataset}."
        raise InputError(" ".join([lacking, *(remarks_on(judged) if judged else [])]))
    return replace(evaluation, published=rows)
