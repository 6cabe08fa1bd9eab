"""Each job's inputs, as one value.

A job is given this value and never the plan, and its key is the digest of this value. So whatever
a job can use is in its key, and cannot go stale.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic_core import to_json

from salbench.cache.files import digest_bytes
from salbench.cache.fingerprints import version
from salbench.datasets.clips import frames_by_sequence, sequence_of
from salbench.datasets.dataset import Dataset
from salbench.datasets.predicted import ScanpathFile
from salbench.evaluation.densities.names import HUMAN
from salbench.evaluation.request import MetricChoice, Request, has_points
from salbench.evaluation.scoring import Measurement
from salbench.evaluation.units import Units
from salbench.metrics.protocol_files import Settings, stored_protocol
from salbench.metrics.scanpaths.catalogue import SCANPATH_METRICS
from salbench.pipeline.plan import (
    FOR_A_KEY,
    GroundTruth,
    Job,
    PinnedFile,
    Plan,
    PlannedDataset,
    PlannedMethod,
    Stage,
    Training,
    job_name,
)

POSTPROCESSING = ("blur", "center_prior")

Files = dict[str, PinnedFile]  # by image


@dataclass(frozen=True)
class MethodOnImages:
    """A method with the images of one data set that it is to be run on."""

    dataset: str
    method: PlannedMethod
    sources: Files  # the photos, or a folder's maps
    # For a sequential method, every frame of the sequences that these images are in, in order.
    sequences: list[Files]


@dataclass(frozen=True)
class ScoredMaps:
    """Where the maps of one method on one data set are found."""

    dataset: str
    name: str
    method: PlannedMethod
    given: Files  # a folder's own files, if those are what is scored
    predict_jobs: list[str]  # whose manifests list the maps
    average_job: str  # that finds their mean density; empty if none can be needed


@dataclass(frozen=True)
class Scoring:
    """How some images are scored, whatever the method."""

    names: list[str]
    truth: GroundTruth
    protocols: list[str]
    protocol_files: dict[str, Settings]
    metrics: MetricChoice
    code: str  # a digest of it

    @property
    def measurements(self) -> list[Measurement]:
        protocols = (stored_protocol(name, self.protocol_files) for name in self.protocols)
        return [Measurement(protocol, self.metrics) for protocol in protocols]


@dataclass(frozen=True)
class CheckInputs:
    uses: list[MethodOnImages]
    all_photos: list[str]  # of all its data sets, whatever the limit


@dataclass(frozen=True)
class TrainInputs:
    training: Training
    dataset: Dataset | None
    digests: dict[str, str]  # of its files
    why_unavailable: str  # if there is no data set


@dataclass(frozen=True)
class PredictInputs:
    use: MethodOnImages
    origin: PlannedMethod | None  # the method that this one is derived from


@dataclass(frozen=True)
class AverageInputs:
    names: list[str]
    truth: GroundTruth
    maps: ScoredMaps


@dataclass(frozen=True)
class ScoreInputs:
    scoring: Scoring
    maps: list[ScoredMaps]


@dataclass(frozen=True)
class FitInputs:
    scoring: Scoring
    maps: ScoredMaps | None  # None for `center-fitted` and `human`
    fit_sigma: bool
    units: Units | None  # of the folds


@dataclass(frozen=True)
class SimulateInputs:
    dataset: str
    scoring: Scoring
    order: str | None
    method: PlannedMethod | None  # None for `NAME+saccades`
    maps: ScoredMaps | None  # those of that NAME, unless it is `center-fitted`
    units: Units | None  # of its folds
    seed: int


@dataclass(frozen=True)
class ScanpathsInputs:
    scoring: Scoring
    order: str | None
    tables: dict[str, ScanpathFile]
    files: dict[str, list[PinnedFile]]  # by table
    has_next_fixations: bool
    fit_sigma: bool


@dataclass(frozen=True)
class GroupsInputs:
    scoring: Scoring
    request: Request
    maps: list[ScoredMaps]
    fit_sigma: bool
    repeats: dict[str, list[str]]


@dataclass(frozen=True)
class BiasInputs:
    scoring: Scoring
    method: PlannedMethod
    postprocessing: dict[str, list[float]]  # of the method and of each one derived from it


@dataclass(frozen=True)
class SampleInputs:
    """For the jobs that run a method on a few images of each data set."""

    uses: list[MethodOnImages]


@dataclass(frozen=True)
class CostInputs:
    uses: list[MethodOnImages]
    counters: list[str]  # the versions of the libraries that count, so that installing one counts


@dataclass(frozen=True)
class ReportInputs:
    users_files: list[PinnedFile]
    received_pictures: list[PinnedFile]


def inputs_of(plan: Plan, job: Job) -> Any:
    """Return all that a job may use, besides the results of the jobs that it needs."""
    return _INPUTS[job.stage](plan, job)


def digest_of_inputs(inputs: Any) -> str:
    # The fallback is for GroundTruth, which has a digest of its own.
    return digest_bytes(to_json(inputs, fallback=lambda truth: truth.digest, context=FOR_A_KEY))


def scored_maps(plan: Plan, dataset: str, name: str, shards: Sequence[int]) -> ScoredMaps:
    """Describe where a method's maps of these shards are."""
    planned, method = plan.datasets[dataset], plan.methods[dataset][name]
    given = {}
    if method.scores_given_files:
        images = (image for shard in shards for image in planned.names_in(shard))
        given = {image: planned.given_maps[name][image] for image in images}
    jobs = [job_name("predict", dataset, name, shard) for shard in shards]
    if not has_predict_jobs(plan, method):
        jobs = []
    average_job = job_name("average", dataset, name) if has_average_job(planned, method) else ""
    return ScoredMaps(dataset, name, method, given, jobs, average_job)


def has_predict_jobs(plan: Plan, method: PlannedMethod) -> bool:
    """Return False for a folder of maps that is left where it is."""
    return plan.config.copy_maps or not method.scores_given_files


def has_average_job(dataset: PlannedDataset, method: PlannedMethod) -> bool:
    """Return whether a method's maps may be densities that shuffled AUC is wanted of."""
    may_be_densities = method.choice.definition is not None and method.is_shown
    wants_sauc = has_points(dataset.files) and dataset.request.metrics.may_include_sauc
    return may_be_densities and wants_sauc


def _check(plan: Plan, job: Job) -> CheckInputs | list[SimulateInputs]:
    if of_scanpaths := [name for name in plan.uses(job.method) if plan.datasets[name].scanpaths]:
        return [_simulate(plan, job.model_copy(update={"dataset": name})) for name in of_scanpaths]
    checked = [name for name, use in plan.all_uses(job.method).items() if use.runs_users_code]
    datasets = {name: plan.datasets[name] for name in checked}
    uses = [_use(plan, name, job.method, dataset.names) for name, dataset in datasets.items()]
    photos = (photo for dataset in datasets.values() for photo in dataset.files.images.values())
    return CheckInputs(uses, list(dict.fromkeys(photos)))


def _train(plan: Plan, job: Job) -> TrainInputs:
    assert job.training
    name = job.training.dataset
    dataset, digests = plan.training_data.get(name), plan.trained_digests.get(name, {})
    return TrainInputs(job.training, dataset, digests, plan.unavailable.get(name, ""))


def _predict(plan: Plan, job: Job) -> PredictInputs:
    use = _use(plan, job.dataset, job.method, plan.datasets[job.dataset].names_in(job.shard))
    return PredictInputs(use, plan.methods[job.dataset].get(use.method.derived_from))


def _average(plan: Plan, job: Job) -> AverageInputs:
    dataset = plan.datasets[job.dataset]
    maps = scored_maps(plan, job.dataset, job.method, dataset.shards)
    return AverageInputs(dataset.names, dataset.truth_of(dataset.names), maps)


def _score(plan: Plan, job: Job) -> ScoreInputs:
    dataset = plan.datasets[job.dataset]
    shown = [name for name, method in plan.methods[job.dataset].items() if method.is_shown]
    return ScoreInputs(
        _scoring(plan, dataset, dataset.names_in(job.shard)),
        [scored_maps(plan, job.dataset, name, [job.shard]) for name in shown],
    )


def _fit(plan: Plan, job: Job) -> FitInputs:
    dataset = plan.datasets[job.dataset]
    base = dataset.request.fits.get(job.method)
    return FitInputs(
        _scoring(plan, dataset, dataset.names),
        scored_maps(plan, job.dataset, base, dataset.shards) if base else None,
        plan.fit_sigma and job.method == HUMAN,
        dataset.request.units if base else None,
    )


def _simulate(plan: Plan, job: Job) -> SimulateInputs:
    dataset, maps = plan.datasets[job.dataset], None
    assert dataset.scanpaths
    base, source = dataset.scanpaths.methods.saccades.get(job.method), dataset.maps_from
    if base and base in plan.methods[source]:
        maps = scored_maps(plan, source, base, plan.datasets[source].shards)
    every_metric = MetricChoice(tuple(SCANPATH_METRICS))
    return SimulateInputs(
        job.dataset,
        replace(_scoring(plan, dataset, dataset.names), metrics=every_metric),
        dataset.scanpaths.order,
        plan.methods[job.dataset].get(job.method),
        maps,
        dataset.request.units,
        plan.config.seed,
    )


def _scanpaths(plan: Plan, job: Job) -> ScanpathsInputs:
    dataset = plan.datasets[job.dataset]
    assert dataset.scanpaths
    return ScanpathsInputs(
        _scoring(plan, dataset, dataset.names),
        dataset.scanpaths.order,
        dataset.scanpaths.methods.tables,
        dataset.scanpath_files,
        dataset.scanpaths.methods.has_next_fixations,
        plan.fit_sigma,
    )


def _groups(plan: Plan, job: Job) -> GroupsInputs:
    dataset = plan.datasets[job.dataset]
    shown = [name for name, method in plan.methods[job.dataset].items() if method.is_shown]
    return GroupsInputs(
        _scoring(plan, dataset, dataset.names),
        dataset.request,
        [scored_maps(plan, job.dataset, name, dataset.shards) for name in shown],
        plan.fit_sigma,
        plan.repeats,
    )


def _bias(plan: Plan, job: Job) -> BiasInputs:
    dataset, methods = plan.datasets[job.dataset], plan.methods[job.dataset]
    scoring = replace(
        _scoring(plan, dataset, dataset.names),
        protocols=dataset.protocols[:1],
        metrics=MetricChoice(("auc",)),
    )
    postprocessing = {job.method: [0.0, 0.0]}
    for name, method in methods.items():
        if method.derived_from == job.method:
            postprocessing[name] = [method.parameters.get(each, 0) for each in POSTPROCESSING]
    return BiasInputs(scoring, methods[job.method], postprocessing)


def _time(plan: Plan, job: Job) -> SampleInputs:
    uses = []
    for name, method in plan.uses(job.method).items():
        names = plan.datasets[name].names
        count = min(plan.config.timing_images, len(names))
        if method.is_sequential:  # it may fail on frames of several videos
            sample = next(iter(frames_by_sequence(names).values()))[:count]
        else:
            sample = [names[index] for index in np.linspace(0, len(names) - 1, count).astype(int)]
        uses.append(MethodOnImages(name, method, plan.datasets[name].photos(sample), []))
    return SampleInputs(uses)


def _cost(plan: Plan, job: Job) -> CostInputs:
    return CostInputs(_time(plan, job).uses, [version("torch"), version("onnx")])


def _stages(plan: Plan, job: Job) -> SampleInputs:
    uses = []
    for name, method in plan.uses(job.method).items():
        dataset = plan.datasets[name]
        image = (plan.config.report.samples.get(name) or dataset.names)[0]
        uses.append(MethodOnImages(name, method, dataset.photos([image]), []))
    return SampleInputs(uses)


def _use(plan: Plan, dataset: str, name: str, images: Sequence[str]) -> MethodOnImages:
    planned, method = plan.datasets[dataset], plan.methods[dataset][name]
    if name in planned.given_maps:
        maps = {image: planned.given_maps[name][image] for image in images}
        return MethodOnImages(dataset, method, maps, [])
    sequences = []
    if method.is_sequential:
        frames = frames_by_sequence([*planned.files.images, *planned.files.skipped_photos])
        sequences = [
            planned.photos(frames[each]) for each in dict.fromkeys(map(sequence_of, images))
        ]
    return MethodOnImages(dataset, method, planned.photos(images), sequences)


def _scoring(plan: Plan, dataset: PlannedDataset, names: list[str]) -> Scoring:
    truth, metrics = dataset.truth_of(names), dataset.request.metrics
    return Scoring(
        names, truth, dataset.protocols, dataset.protocol_files, metrics, plan.scoring_code
    )


_INPUTS: dict[Stage, Callable[[Plan, Job], Any]] = {
    "check": _check,
    "train": _train,
    "predict": _predict,
    "average": _average,
    "score": _score,
    "fit": _fit,
    "groups": _groups,
    "simulate": _simulate,
    "scanpaths": _scanpaths,
    "time": _time,
    "cost": _cost,
    "bias": _bias,
    "stages": _stages,
    "collect": lambda plan, job: plan,  # the results describe the whole run
    "report": lambda plan, job: ReportInputs(
        plan.report_files, [each.pictures for each in plan.received]
    ),
}
