"""Find a user's method's mean density over a whole data set, if its maps are densities."""

from dataclasses import replace
from pathlib import Path

from salbench.cache.files import digest_bytes, read_arrays, write_arrays
from salbench.cache.store import Store
from salbench.evaluation.averaging import mean_density_of
from salbench.evaluation.scoring import MapFiles
from salbench.evaluation.truth import open_truth
from salbench.metrics.fixations.model_density import MeanDensity
from salbench.pipeline.job_inputs import AverageInputs, ScoredMaps
from salbench.pipeline.jobs.maps import open_maps
from salbench.pipeline.task import Task


def run(inputs: AverageInputs, task: Task) -> None:
    if not task.has_maps_of(task.job.dataset):
        return task.finish([])
    opened, mean = open_maps(task.store, inputs.maps), None
    if opened.maps.hold_densities():
        truth_of = open_truth(inputs.truth.dataset)
        mean = mean_density_of(opened.maps.read, truth_of, inputs.names, task.cores)
    if mean is None:
        return task.finish([])
    task.check_files_unchanged(opened.digests)
    path = _path(task.store, inputs.maps)
    write_arrays(path, vars(mean), compress=False)
    task.finish([path], digest=digest_bytes(mean.values.tobytes()))


def digest_of_mean(store: Store, scored: ScoredMaps) -> str:
    """Return the digest of the mean density that this job stored, or "" if there is none."""
    return store.outcome(scored.average_job).get("digest", "") if scored.average_job else ""


def with_stored_mean(store: Store, scored: ScoredMaps, maps: MapFiles) -> MapFiles:
    """Return the maps with the mean density that this job stored for them, if any."""
    if not digest_of_mean(store, scored):
        return maps
    stored = read_arrays(_path(store, scored))
    return replace(maps, mean_density=MeanDensity(stored["values"], bool(stored["is_resized"])))


def _path(store: Store, scored: ScoredMaps) -> Path:
    return store.statistics(scored.dataset, scored.name, 0).with_name("mean-density.npz")
