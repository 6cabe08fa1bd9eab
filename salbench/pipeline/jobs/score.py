"""Measure one shard for all methods at once, so that the work on the ground truth is shared."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from salbench.cache.files import read_json, write_text
from salbench.errors import InputError
from salbench.evaluation.decoded import DIGEST, TruthDigests, digest_of_all_fixations
from salbench.evaluation.scoring import Scorable, measure_methods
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
    failures = {}
    if unscored or not _stored_digests(scoring, task):
        failures = _measure(scoring, unscored, task)
    task.finish(paths, failures=failures, decoded=_stored_digests(scoring, task))


def _measure(scoring: Scoring, unscored: list[_Unscored], task: Task) -> dict[str, str]:
    """Measure these methods and store their statistics. Return what went wrong, by method."""
    dataset = scoring.truth.dataset
    methods: list[Scorable] = [TruthDigests(dataset), *(each.opened.maps for each in unscored)]
    digests, *outcomes = measure_methods(
        open_truth(dataset), scoring.names, methods, scoring.measurements, task.cores
    )
    task.check_files_unchanged(scoring.truth.digests)
    if not isinstance(digests, InputError):
        _store_digests(scoring, task, digests[0][DIGEST].tolist())
    elif not unscored:
        raise digests
    failures = {}
    for each, outcome in zip(unscored, outcomes, strict=True):
        if isinstance(outcome, InputError):
            failures[each.method] = str(outcome)
        else:
            task.check_files_unchanged(each.opened.digests)
            write_statistics(each.path, scoring.protocols, outcome, each.key)
    return failures


def _digests_file(task: Task) -> Path:
    return task.store.home / "decoded" / task.job.dataset / f"{task.job.shard}.json"


def _store_digests(scoring: Scoring, task: Task, of_images: list[str]) -> None:
    """Keep the digests of the decoded ground truth, so that a rerun need not decode it."""
    # Every shard would find the same for the whole data set.
    of_all = digest_of_all_fixations(scoring.truth.dataset) if task.job.shard == 0 else ""
    decoded = {"images": of_images, "all_fixations": of_all}
    write_text(_digests_file(task), json.dumps({digest_of_inputs(scoring): decoded}))


def _stored_digests(scoring: Scoring, task: Task) -> dict[str, Any] | None:
    return (read_json(_digests_file(task)) or {}).get(digest_of_inputs(scoring))
