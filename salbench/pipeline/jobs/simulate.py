"""Run one model of scanpaths on a whole data set, and store its statistics.

Its densities are too many to keep. So every metric is measured, whichever are reported.
"""

import random
from dataclasses import asdict

import numpy as np

from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scanpaths.saccades import fit_saccades
from salbench.evaluation.scoring import Scorable, measure_methods, statistics_of
from salbench.evaluation.truth import open_truth
from salbench.metrics.scores import Statistics
from salbench.pipeline.job_inputs import SimulateInputs, digest_of_inputs
from salbench.pipeline.jobs.loading import predictor_of
from salbench.pipeline.jobs.maps import open_maps
from salbench.pipeline.jobs.statistics import key_of_statistics, read_statistics, write_statistics
from salbench.pipeline.task import Task
from salbench.prediction.loop import MethodError
from salbench.prediction.scanpaths import UsersMethod
from salbench.prediction.watching import FileWatcher

_IMAGES_TO_CHECK = 3  # of each data set


def run(inputs: SimulateInputs, task: Task) -> None:
    job, store, scoring = task.job, task.store, inputs.scoring
    task.check_needed_succeeded()
    task.check_code_unchanged(scoring.code)
    digests, watcher = dict(scoring.truth.digests), None
    method: Scorable
    if inputs.method:
        method = users_method = _users_method(inputs, task)
        watcher = FileWatcher(already_known=task.code_stamps[inputs.method.key])
        users_method.predictor.watching = watcher.watching
    else:
        opened = open_maps(store, inputs.maps) if inputs.maps else None
        digests |= opened.digests if opened else {}
        method = fit_saccades(
            Observed(scoring.truth.dataset, inputs.order),
            open_truth(scoring.truth.dataset),
            scoring.names,
            opened.maps if opened else None,
            units=inputs.units,
            seed=inputs.seed,
            cores=task.cores,
        )
    measured = _measure(method, inputs, scoring.names, task.cores)
    task.check_files_unchanged(digests)

    path = store.statistics(job.dataset, job.method, 0)
    write_statistics(path, scoring.protocols, measured, digest_of_inputs(inputs))
    task.finish([path], dependencies=asdict(watcher.dependencies) if watcher else {})


def check(uses: list[SimulateInputs], task: Task) -> None:
    """Score a few images again. A failure makes the method's `simulate` jobs due.

    No list of the ways in which a method can reach its weights is complete.
    """
    try:
        is_same = all(_gives_its_stored_scores(inputs, task) for inputs in uses)
    except MethodError as error:
        return task.finish([], failures={task.job.method: str(error)})
    reason = "it now gives other scores. If it is random, seed it, or declare `check: false`"
    task.finish([], failures={} if is_same else {task.job.method: reason})


def _gives_its_stored_scores(inputs: SimulateInputs, task: Task) -> bool:
    path, names = task.store.statistics(inputs.dataset, task.job.method, 0), inputs.scoring.names
    if key_of_statistics(path) != digest_of_inputs(inputs):
        return True  # they will be replaced anyway
    # The first image is one, in case the weights were swapped while a run was going.
    later = random.SystemRandom().sample(
        range(1, len(names)), min(_IMAGES_TO_CHECK, len(names)) - 1
    )
    places = [0, *later]
    again = _measure(_users_method(inputs, task), inputs, [names[each] for each in places], 1)
    for protocol, measured in zip(inputs.scoring.protocols, again, strict=True):
        stored = read_statistics(path, protocol)
        for key in measured.keys() & stored.keys():
            if not np.allclose(measured[key], stored[key][places], rtol=0, atol=1e-6):
                return False
    return True


def _users_method(inputs: SimulateInputs, task: Task) -> UsersMethod:
    assert inputs.method
    dataset = inputs.scoring.truth.dataset
    predictor = predictor_of(task, inputs.method)
    return UsersMethod(predictor, dataset.images, Observed(dataset, inputs.order))


def _measure(
    method: Scorable, inputs: SimulateInputs, names: list[str], cores: int
) -> list[Statistics]:
    truth_of, measurements = open_truth(inputs.scoring.truth.dataset), inputs.scoring.measurements
    (outcome,) = measure_methods(truth_of, names, [method], measurements, cores)
    return statistics_of(outcome)
