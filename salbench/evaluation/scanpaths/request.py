"""Deciding what is scored as scanpaths on a data set. Every route to scores asks this module."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from salbench.datasets.dataset import Dataset
from salbench.datasets.gaze.recording import Gaze
from salbench.datasets.gaze.viewings import why_no_scanpaths
from salbench.datasets.options import FOR_GROUPING
from salbench.datasets.pairing import some
from salbench.datasets.predicted import ScanpathFile
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.request import MetricChoice, Request, has_points
from salbench.evaluation.scanpaths.names import DATASET_SUFFIX, SACCADES
from salbench.evaluation.units import Units, choose_units, undecided_error
from salbench.metrics.scanpaths.catalogue import SCANPATH_METRICS

_SECOND_VIEWINGS = (
    "Some observers saw an image twice. Each viewing is a scanpath, so human also compares one "
    "person's viewings."
)


@dataclass(frozen=True)
class ScanpathMethods:
    """The methods that are scored as scanpaths on one data set, besides the reference rows."""

    tables: dict[str, ScanpathFile] = field(default_factory=dict)
    saccades: dict[str, str] = field(default_factory=dict)  # such as "bms+saccades" -> "bms"
    functions: tuple[str, ...] = ()  # of the user's, of either kind
    has_next_fixations: bool = False  # some method is a next-fixation model

    @property
    def names(self) -> list[str]:
        return [*self.tables, *self.functions, *self.saccades]


@dataclass(frozen=True)
class ScanpathRequest:
    methods: ScanpathMethods
    order: str | None  # as `--order` gives it
    left_out: dict[str, dict[str, int]]  # by table: what was not read, counted


@dataclass(frozen=True)
class ScanpathDataset:
    """A data set as scanpaths are scored on it."""

    dataset: Dataset  # with all the fixations of each viewing, whatever `--order` chooses
    names: list[str]  # of the scored images
    missing: list[str]  # images that some method has nothing for
    request: Request
    scanpaths: ScanpathRequest


def why_unsuitable(dataset: Dataset) -> str:
    """Return why scanpaths cannot be scored on a data set, or "" if they can."""
    if not has_points(dataset):
        return f"{dataset.label} has no fixation points"
    if dataset.truth_format == "fixation-maps" and not _first_map_has_order(dataset):
        return f"{dataset.label} has maps of fixations, without their order"
    for name, gaze in dataset.read_gaze().items():
        if problem := why_no_scanpaths(gaze):
            return f"{dataset.label} has only fixations: on the image {name}, {problem}"
    return ""


def suitable_datasets(datasets: Mapping[str, Dataset], method: str, *, has_maps: bool) -> list[str]:
    """Return the data sets that have scanpaths. Any others must have maps to score."""
    reasons = {name: why_unsuitable(dataset) for name, dataset in datasets.items()}
    problems = list(filter(None, reasons.values()))
    if problems and (len(problems) == len(datasets) or not has_maps):
        raise InputError(f"{method} needs observers' scanpaths, and {problems[0]}")
    return [name for name, reason in reasons.items() if not reason]


def refuse_options(options: ScoringOptions, methods: Collection[str], *, has_maps: bool) -> None:
    """Raise InputError at an option that does not suit the methods, which predict scanpaths."""
    if not methods:
        if options.scanpath_size or options.scanpath_columns:
            raise InputError("--scanpath-size and --scanpath-columns go with a file of scanpaths")
        return
    if options.published:
        raise InputError("--published goes with maps, not with scanpaths")
    if options.fit and not has_maps:
        raise InputError("--fit goes with maps, and these methods predict scanpaths")
    if options.ig_baseline in methods or (options.ig_baseline or "").endswith(SACCADES):
        raise InputError("--ig-baseline goes with maps; next_ig is always over center-fitted")


def scored_kinds(of_datasets: Sequence[str], *, has_maps: bool, has_scanpaths: bool) -> list[str]:
    """Return the kinds that a protocol or a metric may be for."""
    return [*(of_datasets if has_maps else []), *(["scanpaths"] if has_scanpaths else [])]


def name_beside(dataset: str, all_datasets: Collection[str]) -> str:
    """Return the name under which a data set's scanpaths are scored."""
    if (name := dataset + DATASET_SUFFIX) in all_datasets:
        raise InputError(f"the data set name {name!r} is taken; choose another")
    return name


def refuse_base(method: str, *, is_map: bool) -> None:
    """Raise InputError unless `+saccades` can follow this method's name."""
    if not is_map:
        raise InputError(f"{SACCADES} follows a method of maps or center-fitted, not {method}")


def refuse_several_datasets(table: str, suitable: Sequence[str]) -> None:
    """Raise InputError if one file could be for several data sets. Many number images alike."""
    if len(suitable) > 1:
        raise InputError(
            f"the scanpaths of {table} could be for {suitable[0]} or {suitable[1]}; score one data "
            "set, or give `run` a file for each under own_methods"
        )


def with_maps(saccades: Mapping[str, str], maps: Collection[str]) -> dict[str, str]:
    """Return those of the methods `NAME+saccades` whose NAME has maps on a data set."""
    return {name: base for name, base in saccades.items() if base in (*maps, CENTER_FITTED)}


def refuse_unscored(methods: Sequence[str], requests: Sequence[ScanpathRequest]) -> None:
    """Raise InputError if one of the methods is scored on no data set."""
    for method in methods:
        if not any(method in request.methods.names for request in requests):
            raise InputError(
                f"{method} has nothing to score: it needs its file, its maps or the photographs, "
                "on a data set with scanpaths"
            )


def plan_scanpaths(
    name: str,
    dataset: Dataset,
    methods: ScanpathMethods,
    options: ScoringOptions,
    *,
    images: Sequence[str],
    missing: Sequence[str],
    by_sequence: bool,
    units: Units | None = None,
    received: Collection[str] | None = None,
) -> ScanpathDataset:
    """Decide what to score. `images` and `missing` are those that the maps on it have and lack.

    `received` are the images that other runs' results have, if any join this one.
    """
    dataset.options.refuse(["time", "weight", *FOR_GROUPING], "goes with maps, not with scanpaths")
    units = choose_units(name, dataset.names, by_sequence=by_sequence, given=units or options.units)
    if methods.saccades and units is None:
        raise undecided_error(name)
    whole = _with_history(dataset)
    if dataset.options.order and (problem := why_unsuitable(whole)):
        raise InputError(f"scanpaths cannot be scored: {problem}")

    observed = dataset.read_gaze()
    seen = [image for image in images if len(observed[image].points)]
    lacking, left_out = set(), {}
    for method, table in methods.tables.items():
        predicted = table.read(whole)
        absent = [image for image in seen if image not in predicted.images]
        if len(absent) == len(seen):
            raise InputError(f"{table.place} has no scanpaths on {some(absent, 3)}")
        if absent and not options.allow_missing:
            raise InputError(
                f"{table.place} has no scanpaths on {some(absent, 3)}; --allow-missing scores the "
                "rest, marked as a subset"
            )
        lacking.update(absent)
        left_out[method] = {
            f"{what.replace('_', ' ')} in its file": count
            for what, count in predicted.left_out.items()
        }
    if received is not None and options.allow_missing:
        lacking.update(set(images) - set(received))
    if lacking >= set(seen):
        raise InputError(f"no image of {dataset.label} has scanpaths in every file")

    return ScanpathDataset(
        whole,
        names=[image for image in images if image not in lacking],
        missing=[image for image in dataset.names if image in lacking or image in missing],
        request=Request(_metrics(options), by_sequence, remarks=_remarks(whole), units=units),
        scanpaths=ScanpathRequest(methods, dataset.options.order, left_out),
    )


def _remarks(dataset: Dataset) -> tuple[str, ...]:
    def has_a_second_viewing(gaze: Gaze) -> bool:
        if gaze.observers is None or gaze.viewings is None:
            return False
        return len(np.unique(gaze.viewings)) > len(np.unique(gaze.observers))

    images = dataset.read_gaze().values()
    return (_SECOND_VIEWINGS,) if any(map(has_a_second_viewing, images)) else ()


def _with_history(dataset: Dataset) -> Dataset:
    """Return the data set with the fixations that `--order` left out, since they are history."""
    label = f"{dataset.label} scanpaths"
    if not dataset.options.order:
        return replace(dataset, label=label).keeping(dataset.read_gaze())
    whole = replace(dataset, label=label, options=replace(dataset.options, order=None))
    return whole.keeping(whole.survey().images)


def _first_map_has_order(dataset: Dataset) -> bool:
    """Look at one file, since a video has too many to read for this."""
    (gaze,) = dataset.subset(dataset.names[:1]).read_gaze().values()
    return gaze.order is not None


def _metrics(options: ScoringOptions) -> MetricChoice:
    """Keep the metrics of scanpaths, since the options also serve the maps."""

    def suitable(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name in SCANPATH_METRICS)

    if options.metrics and not suitable(options.metrics):
        first, known = options.metrics[0], ", ".join(SCANPATH_METRICS)
        raise InputError(f"{first!r} is not a metric for scanpaths; choose from {known}")
    only = suitable(options.metrics) if options.metrics else None
    return MetricChoice(only, suitable(options.extra_metrics))
