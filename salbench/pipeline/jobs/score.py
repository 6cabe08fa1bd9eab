"""Measure one shard for all methods at once, so that the work on the ground truth is shared."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from salbench.errors import InputError
from salbench.evaluation.scoring import measure_methods
from salbench.evaluation.truth import open_truth
from salbench.pipeline.job_inputs import ScoreInputs, Scoring, digest_of_inputs
from salbench.pipeline.jobs.average import digest_of_mean, with_stored_mean
from salbench.pipeline.jobs.maps import OpenedMaps, open_maps
from salbench.pipeline.jobs.statistics import key_of_statistics, write_statistics
from salbench.pipeline.task import Task


class _Unscored(NamedTuple):
    method: str
    opened: OpenedMaps
    path: Path  # of its statistics
    key: str


def run(inputs: ScoreInputs, task: Task) -> None:
    scoring, store = inputs.scoring, task.store
    task.check_code_unchanged(scoring.code)
    paths, unscored = [], []
    for scored in inputs.maps:
        if any(map(store.failures, filter(None, [*scored.predict_jobs, scored.average_job]))):
            continue
        opened = open_maps(store, scored)
        path = store.statistics(scored.dataset, scored.name, task.job.shard)
        paths.append(path)
        # The key is made of the maps themselves, so an edit that changes none needs no new scores.
        maps, digests = opened.maps, [*opened.digests.values(), digest_of_mean(store, scored)]
        how_to_read = maps.reading, maps.photo_shapes, sorted(maps.from_corrected_files)
        key = digest_of_inputs([scoring, digests, how_to_read])
        if task.is_forced or key_of_statistics(path) != key:
            opened = replace(opened, maps=with_stored_mean(store, scored, maps))
            unscored.append(_Unscored(scored.name, opened, path, key))
    task.finish(paths, failures=_measure(scoring, unscored, task) if unscored else {})


def _measure(scoring: Scoring, unscored: list[_Unscored], task: Task) -> dict[str, str]:
    """Measure these methods and store their statistics. Return what went wrong, by method."""
    truth_of, maps = open_truth(scoring.truth.dataset), [each.opened.maps for each in unscored]
    outcomes = measure_methods(truth_of, scoring.names, maps, scoring.measurements, task.cores)
    task.check_files_unchanged(scoring.truth.digests)
    failures = {}
    for each, outcome in zip(unscored, outcomes, strict=True):
        if isinstance(outcome, InputError):
            failures[each.method] = str(outcome)
        else:
            task.check_files_unchanged(each.opened.digests)
            write_statistics(each.path, scoring.protocols, outcome, each.key)
    return failures
