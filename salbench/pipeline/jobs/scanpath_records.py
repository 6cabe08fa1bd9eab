"""Describing the methods that only scanpaths have, for `results/run.json`."""

from collections.abc import Mapping

from salbench.cache.files import digest
from salbench.cache.store import Store
from salbench.evaluation.densities.names import CENTER_FITTED, HUMAN, REFERENCES
from salbench.evaluation.scanpaths.names import ROWS, SACCADES, caveat_of, caveat_of_samples
from salbench.metrics.protocol_files import stored_protocol
from salbench.pipeline.plan import Plan, PlannedDataset, job_name
from salbench.runs.record import MethodRecord


def samples_caveat_on(dataset: PlannedDataset) -> str:
    """Return what must be said of a next-fixation model's samples, under the main protocol."""
    return caveat_of_samples(stored_protocol(dataset.protocols[0], dataset.protocol_files))


def describe_saccades(
    plan: Plan, store: Store, base: str, plain: MethodRecord
) -> dict[str, MethodRecord]:
    """Describe `NAME+saccades`, given the record of NAME. There is none if the run lacks it."""
    name, caveats, keys = base + SACCADES, {}, []
    for dataset, planned in plan.datasets.items():
        if planned.scanpaths and name in planned.scanpaths.methods.saccades:
            inherited = plain.caveats.get(planned.maps_from)
            own = [caveat_of(name), samples_caveat_on(planned)]
            caveats[dataset] = "; ".join(filter(None, [inherited, *own]))
            keys.append(store.outcome(job_name("simulate", dataset, name))["key"])
    if not caveats:
        return {}
    record = MethodRecord(
        label=f"{plain.label} + saccades",
        base=name,
        built_in=plain.built_in,
        seed=plan.config.seed,
        approximate=plain.approximate,
        caveats=caveats,
        code=plain.code,
        key=digest(keys),
    )
    return {name: record}


def with_reference_rows(
    plan: Plan, store: Store, methods: Mapping[str, MethodRecord]
) -> dict[str, MethodRecord]:
    """Add `center-fitted+saccades` and the rows of every table of scanpaths, with `human` last."""
    described = dict(methods)
    datasets = [name for name, planned in plan.datasets.items() if planned.scanpaths]
    if not datasets:
        return described
    center = MethodRecord(
        label=REFERENCES[CENTER_FITTED], base=CENTER_FITTED, built_in=True, key=""
    )
    described |= describe_saccades(plan, store, CENTER_FITTED, center)
    of_maps = {HUMAN: described.pop(HUMAN)} if HUMAN in described else {}
    for row, label in ROWS.items():
        record = of_maps.get(row) or MethodRecord(label=label, base=row, built_in=True, key="")
        caveats = record.caveats | dict.fromkeys(datasets, caveat_of(row))
        described[row] = record.model_copy(update={"caveats": caveats})
    return described
