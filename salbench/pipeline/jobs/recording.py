"""Describing a run for `results/run.json`."""

import shlex
from collections.abc import Collection, Mapping

from salbench.algorithms import learned
from salbench.algorithms.catalogue import METHODS
from salbench.cache.files import digest, digest_as_number
from salbench.cache.store import Store
from salbench.evaluation.decoded import DecodedTruth
from salbench.evaluation.densities.names import FIT, REFERENCES, caveat_of
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.layout import same_name
from salbench.evaluation.observers.comparison import GroupComparison
from salbench.evaluation.repeats import with_fits
from salbench.neural.catalogue import HEADS
from salbench.neural.catalogue import METHODS as PACKAGED
from salbench.pipeline.job_inputs import scored_maps
from salbench.pipeline.jobs.maps import open_maps
from salbench.pipeline.jobs.scanpath_records import (
    describe_saccades,
    samples_caveat_on,
    with_reference_rows,
)
from salbench.pipeline.plan import Plan, PlannedMethod, Training, job_name
from salbench.pipeline.task import Task
from salbench.prediction.choice import Choice
from salbench.runs.code_version import CodeVersion
from salbench.runs.corruption import Corruption
from salbench.runs.costs import Cost
from salbench.runs.machine import describe_machine, versions
from salbench.runs.record import DatasetRecord, Failure, MapSource, MethodRecord, RunRecord, Timing


def describe_run(
    plan: Plan, task: Task, datasets: dict[str, DatasetRecord], failures: list[Failure]
) -> RunRecord:
    store = task.store
    biases: dict[str, dict[str, float]] = {}
    for name in plan.datasets:
        for job in task.needed("bias", name):
            biases.setdefault(name, {}).update(store.outcome(job).get("biases", {}))
    timings = [
        Timing(**timing)
        for job in task.needed("time")
        for timing in store.outcome(job).get("timings", [])
    ]
    costs = [
        Cost(**cost) for job in task.needed("cost") for cost in store.outcome(job).get("costs", [])
    ]
    methods = _describe_methods(plan, store)
    return RunRecord(
        command=shlex.join(["salbench", "run", "--config", str(store.results / "config.yaml")]),
        directory=str(plan.directory),
        seed=plan.config.seed,
        machine=describe_machine(),
        host=plan.host,
        versions=versions(),
        datasets=datasets,
        methods=methods,
        map_sources={name: _map_sources(plan, store, name, failures) for name in datasets},
        sweeps=plan.sweeps,
        repeats=with_fits(plan.repeats, list(methods)),
        timings=timings,
        costs=costs,
        failures=failures,
        absent=plan.absent,
        unavailable={n: why for n, why in plan.unavailable.items() if n in plan.config.datasets},
        center_bias=biases,
        report=plan.config.report,
        published=plan.published,
    )


def describe_dataset(
    plan: Plan,
    store: Store,
    name: str,
    evaluations: Mapping[str, Evaluation],
    received: Collection[str],
) -> DatasetRecord:
    """Describe a data set, with the remarks of its evaluations under the main protocol.

    `received` are the methods of other results that its scores may be measured from.
    """
    dataset = plan.datasets[name]
    baseline = dataset.request.ig_baseline
    is_trained_on = any(_was_trained_on(plan, each, name) for each in plan.methods[name].values())
    # What concerns the data is the same for every method.
    first = next(iter(evaluations.values()), None)
    map_counts = {method: each.map_counts() for method, each in evaluations.items()}
    groups, on_groups = _compared_groups(plan, store, name)
    outcomes = {
        "note": dataset.files.note or ("used for training" if is_trained_on else ""),
        "ig_baseline": baseline if baseline in (*evaluations, *received) else "",
        "remarks": [*(first.notes if first else []), *on_groups],
        "counts": first.data_counts() if first else [],
        "map_counts": {method: counts for method, counts in map_counts.items() if counts},
        "corrections": {m: each.corrections for m, each in evaluations.items() if each.corrections},
        "observer_groups": groups,
        "corruption": _describe_corruption(plan, store, name),
    }
    return dataset.describe(_decoded_truth(plan, store, name)).model_copy(update=outcomes)


def _decoded_truth(plan: Plan, store: Store, name: str) -> DecodedTruth | None:
    """Join the digests that the `score` jobs took. Return None if one of them could not."""
    dataset = plan.datasets[name]
    if dataset.scanpaths:
        return dataset.decoded_scanpaths()
    jobs = [job_name("score", name, shard) for shard in dataset.shards]
    outcomes = [store.outcome(job).get("decoded") or {} for job in jobs]
    if not all(outcomes):
        return None
    digests = [each for outcome in outcomes for each in outcome["images"]]
    return dataset.decoded(digests, outcomes[0]["all_fixations"])


def _compared_groups(
    plan: Plan, store: Store, name: str
) -> tuple[GroupComparison | None, list[str]]:
    """Return the comparison of a data set's groups of observers, or a remark on its failure."""
    if not plan.datasets[name].compares_groups:
        return None, []
    job = job_name("groups", name)
    if failures := store.failures(job):
        return None, [f"The groups of observers were not compared: {failures[job]}."]
    return GroupComparison(**store.outcome(job)["comparison"]), []


def _describe_corruption(plan: Plan, store: Store, name: str) -> Corruption | None:
    """Return a data set's corruption. A user's is known by the photos that it made."""
    dataset = plan.datasets[name]
    if not dataset.corruption or not dataset.corruption.function:
        return dataset.corruption
    jobs = [
        job_name("predict", name, method, shard)
        for method, planned in plan.methods[name].items()
        if not planned.derived_from
        for shard in dataset.shards
    ]
    entries = [entry for job in jobs for entry in store.outcome(job).get("maps", [])]
    seen = sorted({(entry["name"], entry["photo_digest"]) for entry in entries})
    return dataset.corruption.model_copy(update={"photos_digest": digest(seen)})


def _map_sources(
    plan: Plan, store: Store, name: str, failures: list[Failure]
) -> dict[str, MapSource]:
    """Describe the files that were scored on a data set, so that pictures can be made of them."""
    dataset, sources = plan.datasets[name], {}
    failed = {failure.method for failure in failures if failure.dataset == name}
    for method, planned in plan.methods[name].items():
        if not planned.is_shown or planned.predicts_scanpaths or method in failed:
            continue
        scored = scored_maps(plan, name, method, dataset.shards)
        opened = open_maps(store, scored)
        digests = []
        is_copied_folder = planned.scores_given_files and bool(scored.predict_jobs)
        if planned.choice.is_code or is_copied_folder:
            digests = [opened.digests[str(opened.maps.files[image])] for image in dataset.names]
        sources[method] = MapSource(
            reading=opened.maps.reading,
            version=planned.key if planned.choice.is_code else "",
            digests=" ".join(f"{digest_as_number(each):08x}" for each in digests),
        )
    return sources


def _describe_methods(plan: Plan, store: Store) -> dict[str, MethodRecord]:
    """Describe the methods in the tables' order: each before its fit, and the references last."""
    absent = {method for methods in plan.absent.values() for method in methods}
    methods = {}
    for choice in plan.choices:
        if plan.uses(choice.name) or choice.name in absent:
            plain = _describe_method(plan, store, choice)
            if choice.name not in plan.lenders:
                methods[choice.name] = plain
            if fitted := _describe_fitted(plan, store, choice.name + FIT, plain):
                methods[choice.name + FIT] = fitted
            methods |= describe_saccades(plan, store, choice.name, plain)
    for reference in REFERENCES:
        if fitted := _describe_fitted(plan, store, reference, None):
            methods[reference] = fitted
    return with_reference_rows(plan, store, methods)


def _describe_method(plan: Plan, store: Store, choice: Choice) -> MethodRecord:
    uses = plan.uses(choice.name)
    first = next(iter(uses.values()), None)
    caveats = {name: _caveat(plan, use, name) for name, use in plan.all_uses(choice.name).items()}
    activation = None
    if first and choice.is_folder:
        reading = first.declarations.reading
        activation = "exp" if reading.is_log else reading.activation
    return MethodRecord(
        label=choice.label,
        base=choice.base,
        parent=choice.parent if choice.parent != choice.base else "",
        built_in=not choice.definition,
        changed=choice.changed,
        parameters=first.parameters if first else {},
        seed=choice.seed,
        approximate="" if choice.definition else METHODS[choice.base].approximate,
        group=choice.group,
        learned={name: facts for use in uses.values() for name, facts in _learned(store, use)},
        activation=activation,
        map_channel=first.declarations.map_channel if first else None,
        caveats={dataset: text for dataset, text in caveats.items() if text},
        needs_photos=not (choice.is_folder or choice.is_table),
        code=plan.code_versions.get(choice.name, CodeVersion()),
        key=first.key if first else "",
    )


def _learned(store: Store, method: PlannedMethod) -> list[tuple[str, dict]]:
    """Return where each piece of a method's learned data came from, with its parameter's name."""
    found = []
    for parameter, source in method.learned.items():
        if isinstance(source, Training):
            if store.failures(job_name("train", source.stem)):
                continue
            source = str(source.path(store))
        name = f"{parameter} for {method.kind}" if method.choice.is_packaged else parameter
        found.append((name, learned.provenance(learned.Learned(source))))
    return found


def _describe_fitted(
    plan: Plan, store: Store, name: str, plain: MethodRecord | None
) -> MethodRecord | None:
    """Describe the fit of `plain`, or a reference method. Return None if the run lacks it."""
    outcomes = {
        dataset: store.outcome(job_name("fit", dataset, name))
        for dataset, planned in plan.datasets.items()
        if name in planned.request.fitted_methods
    }
    if not outcomes:
        return None
    inherited = plain.caveats if plain else {}
    return MethodRecord(
        label=f"{plain.label} (fitted)" if plain else REFERENCES[name],
        base=name,
        built_in=plain.built_in if plain else True,
        approximate=plain.approximate if plain else "",
        caveats={
            dataset: "; ".join(filter(None, [inherited.get(dataset), caveat_of(name)]))
            for dataset in outcomes
        },
        fitted={dataset: each["values"] for dataset, each in outcomes.items() if "values" in each},
        code=plain.code if plain else CodeVersion(),
        key=digest([outcome["key"] for outcome in outcomes.values()]),
    )


def _caveat(plan: Plan, method: PlannedMethod, dataset: str) -> str:
    """Return what must be said beside a method's scores on a data set."""
    caveats, trained_on = [], list(method.declarations.trained_on or ())
    if method.choice.is_packaged:
        caveats.append(PACKAGED[method.choice.base].caveat.removesuffix("."))
        if (head := method.parameters["head"]) in HEADS:
            trained_on.append(HEADS[head].dataset)
    clean = plan.datasets[dataset].derived_from or plan.datasets[dataset].maps_from or dataset
    is_declared = any(same_name(clean, name) for name in trained_on)
    if is_declared or _was_trained_on(plan, method, dataset):
        caveats.insert(0, "trained on images that it is scored on")
    if method.declarations.returns == "next-fixation":
        caveats.append(samples_caveat_on(plan.datasets[dataset]))
    return "; ".join(filter(None, caveats))


def _was_trained_on(plan: Plan, method: PlannedMethod, name: str) -> bool:
    """Return whether this run trains a method on any photo that it is scored on.

    Photos are told by their content, since one folder may go by two names.
    """
    if not method.trainings:
        return False
    dataset = plan.datasets[name]
    scored = {photo.digest for photo in dataset.photos(dataset.names).values()}
    trained = (plan.trained_digests.get(each.dataset, {}) for each in method.trainings.values())
    return any(not scored.isdisjoint(digests.values()) for digests in trained)
