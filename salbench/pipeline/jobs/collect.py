"""Join the shards into the run's results."""

from dataclasses import dataclass

import numpy as np

from salbench.cache.files import digest_as_number
from salbench.cache.store import Store
from salbench.evaluation.assembling import assemble
from salbench.evaluation.densities.names import HUMAN
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.scanpaths.assembling import assemble_scanpaths
from salbench.evaluation.scanpaths.names import ROWS
from salbench.evaluation.scanpaths.scoring import PREDICTION
from salbench.metrics import Scores
from salbench.metrics.protocol_files import stored_protocol
from salbench.metrics.scores import Statistics, concatenate
from salbench.pipeline.config import file_holds_config, to_yaml
from salbench.pipeline.job_inputs import scored_maps
from salbench.pipeline.jobs.losses import worst_losses
from salbench.pipeline.jobs.recording import describe_dataset, describe_run
from salbench.pipeline.jobs.statistics import read_statistics
from salbench.pipeline.joinings import join_all, open_joinings, received_likelihoods
from salbench.pipeline.plan import Plan, job_name
from salbench.pipeline.task import Task
from salbench.runs import stored
from salbench.runs.combining import Collected
from salbench.runs.estimates import Arrays
from salbench.runs.originals import originals_as_json
from salbench.runs.record import Failure
from salbench.runs.stored import Cell
from salbench.runs.unfinished import mark_finished


@dataclass(frozen=True)
class _Work:
    """The jobs that one method's scores on one data set come from."""

    making: list[str]  # those that made its maps
    scoring: list[str]  # those that wrote its statistics, one file each
    averaging: str = ""  # the one that found its mean density


def run(plan: Plan, task: Task) -> None:
    store, joinings = task.store, open_joinings(plan, task)
    scores: dict[Cell, Scores] = {}
    losses: Arrays = {}
    records, originals, attributes, map_digests, failures = {}, {}, {}, {}, []
    for name, dataset in plan.datasets.items():
        if not dataset.is_scored:
            continue
        succeeded = {}
        for method, work in _work_by_method(plan, name).items():
            if message := _first_failure(store, method, work):
                failures.append(Failure(dataset=name, method=method, message=message))
            else:
                succeeded[method] = work
                map_digests[f"{name}/{method}"] = _map_digests(plan, store, name, method, work)

        received = {p: received_likelihoods(plan, joinings, name, p) for p in dataset.protocols}
        by_protocol = {
            protocol: _evaluate(plan, store, name, protocol, succeeded, received[protocol])
            for protocol in dataset.protocols
        }
        for method in succeeded:
            for protocol, evaluations in by_protocol.items():
                if method in evaluations:  # a reference row of scanpaths may have no scores
                    scores[Cell(name, method, protocol)] = evaluations[method].details
        main = by_protocol[dataset.protocols[0]]
        originals[name] = dataset.originals()
        records[name] = describe_dataset(plan, store, name, main, received[dataset.protocols[0]])
        if dataset.scanpaths:
            blunt = {
                p: each[HUMAN].blunt_metrics for p, each in by_protocol.items() if HUMAN in each
            }
            records[name] = records[name].model_copy(update={"blunt_metrics": blunt})
        else:
            losses |= worst_losses(plan, store, name, main)
        if main:
            attributes[name] = next(iter(main.values())).details.attributes()

    results = stored.Stored(
        describe_run(plan, task, records, failures),
        per_image={cell: each.per_image() for cell, each in scores.items()},
        curves={cell: each.curves() for cell, each in scores.items()},
        own={cell: each.own() for cell, each in scores.items()},
        attributes=attributes,
    )
    collected = Collected(results, map_digests, losses, originals)
    if joinings:
        join_all(plan, collected, joinings)
    texts = {"originals.json": originals_as_json(originals)}
    # The stored config may be this run's input, or have the user's comments in it.
    config = store.results / "config.yaml"
    if not file_holds_config(config, plan.config):
        texts["config.yaml"] = to_yaml(plan.config)
    files = stored.write(store.results, collected.numbers, map_digests, texts, losses)
    mark_finished(store.out)
    task.finish({*files, config})


def _work_by_method(plan: Plan, name: str) -> dict[str, _Work]:
    dataset, work = plan.datasets[name], {}
    if dataset.scanpaths:
        methods = dataset.scanpaths.methods
        for method in [*methods.names, *ROWS]:
            is_model = method in (*methods.functions, *methods.saccades)
            job = job_name("simulate", name, method) if is_model else job_name("scanpaths", name)
            work[method] = _Work([], [job])
        return work
    score_jobs = [job_name("score", name, shard) for shard in dataset.shards]
    for method, planned in plan.methods[name].items():
        if planned.is_shown:
            maps = scored_maps(plan, name, method, dataset.shards)
            work[method] = _Work(maps.predict_jobs, score_jobs, maps.average_job)
    for method in dataset.request.fitted_methods:
        fit_job = job_name("fit", name, method)
        work[method] = _Work([fit_job], [fit_job])
    return work


def _first_failure(store: Store, method: str, work: _Work) -> str:
    jobs = filter(None, [*work.making, work.averaging, *work.scoring])
    messages = (store.failures(job).get(method, "") for job in jobs)
    return next(filter(None, messages), "")


def _map_digests(plan: Plan, store: Store, name: str, method: str, work: _Work) -> np.ndarray:
    """Return a 32-bit digest of each of a method's pictures, given files or scanpaths."""
    if plan.datasets[name].scanpaths:
        path = store.statistics(name, method, 0)
        return read_statistics(path, plan.datasets[name].protocols[0])[PREDICTION]
    if work.making:
        digests = [entry["map"] for job in work.making for entry in store.outcome(job)["maps"]]
    else:
        digests = [file.digest for file in plan.datasets[name].given_maps[method].values()]
    return np.array([digest_as_number(each) for each in digests], np.uint32)


def _evaluate(
    plan: Plan,
    store: Store,
    name: str,
    protocol: str,
    methods: dict[str, _Work],
    received: dict[str, Statistics],
) -> dict[str, Evaluation]:
    """Join each method's shards, and return its scores on one data set."""
    statistics = {}
    for method, work in methods.items():
        paths = [store.statistics(name, method, shard) for shard in range(len(work.scoring))]
        statistics[method] = concatenate([read_statistics(path, protocol) for path in paths])
    dataset = plan.datasets[name]
    found = stored_protocol(protocol, dataset.protocol_files)
    if dataset.scanpaths:
        return assemble_scanpaths(
            dataset.request, dataset.scanpaths, found, dataset.facts, statistics
        )
    return assemble(dataset.request, found, dataset.facts, statistics, received)
