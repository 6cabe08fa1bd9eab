"""Adding the methods of received results to a run's own."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from salbench.algorithms.catalogue import FLOOR
from salbench.errors import InputError
from salbench.evaluation.corrections import CORRECTIONS, FOLDS_BY_SUBFOLDER
from salbench.evaluation.densities.names import CENTER_FITTED, FIT, REFERENCES
from salbench.evaluation.repeats import check_rows, with_fits
from salbench.evaluation.scanpaths.names import CHANCE, ROWS, SACCADES
from salbench.evaluation.units import Units
from salbench.metrics.scanpaths.summaries import curves_in_order
from salbench.runs.estimates import Arrays
from salbench.runs.originals import Originals
from salbench.runs.received import Received
from salbench.runs.record import FORMAT_VERSION, DatasetRecord, MethodRecord, RunRecord, Source
from salbench.runs.stored import Cell, Stored
from salbench.runs.terms import Terms, what_differs

# Two machines may differ in a score's last digits.
_EQUAL_WITHIN = 1e-6
_LAST = (CENTER_FITTED, CENTER_FITTED + SACCADES, *ROWS)  # in the order of the tables

Value = TypeVar("Value")


class Joining(NamedTuple):
    """One folder of results, and how it joins a run."""

    received: Received
    datasets: dict[str, str]  # the run's name of a data set -> the folder's
    metrics: dict[str, list[str] | None]  # by the run's name: those to keep, or None for all
    is_own: bool  # it was made in the run's folder, on this machine
    replaced: Collection[str]  # its methods that the user has changed since, or may have


@dataclass
class Collected:
    """All that a run stores of its scores."""

    numbers: Stored
    map_digests: Arrays
    losses: Arrays
    originals: dict[str, Originals]
    # Where each method on each data set came from, if it was received.
    folders: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def record(self) -> RunRecord:
        return self.numbers.record

    def change_record(self, **changes: Any) -> None:
        self.numbers = self.numbers._replace(record=self.record.model_copy(update=changes))

    def change_dataset(self, name: str, **changes: Any) -> None:
        self.record.datasets[name] = self.record.datasets[name].model_copy(update=changes)


def refuse_other_terms(
    name: str, ours: Terms, corrections: Iterable[str], units: Units | None, joining: Joining
) -> None:
    """Raise InputError unless a received data set was scored as ours is.

    `corrections` are those that the reading of our ground truth depends on, and `units` are
    what our intervals and the folds of our fits resample.
    """
    received, their_name = joining.received, joining.datasets[name]
    theirs, kept = received.terms(their_name), joining.metrics[name]
    stored_metrics = [m for each in ours.protocols for m in received.metrics(their_name, each)]
    with_ig = "ig" in stored_metrics and (kept is None or "ig" in kept)
    start = f"cannot combine {received.out} with this run: on {name}"
    if cause := what_differs(ours, theirs, with_ig=with_ig):
        if set(theirs.images) < set(ours.images):
            cause += "; --allow-missing scores only those that the results have"
        raise InputError(f"{start} the two have {cause}")
    for fit in (each for each in received.methods(their_name) if each.endswith(FIT)):
        noted = received.record.datasets[their_name].corrections.get(fit, [])
        folds = "subfolders" if FOLDS_BY_SUBFOLDER in noted else "images"
        if units and units != folds and fit not in joining.replaced:
            raise InputError(
                f"{start} the folds of its {fit} are of {folds}, and this run resamples {units}; "
                f"pass --units {folds}"
            )
    for correction in (CORRECTIONS[each] for each in corrections):
        is_agreed_on = correction.is_in_truth_digest and ours.truth_digest == theirs.truth_digest
        is_felt = any(correction.changes(p, m) for p in ours.protocols for m in stored_metrics)
        if theirs.scored_in_format < correction.first_format and is_felt and not is_agreed_on:
            raise InputError(f"{start}, {correction.explanation}; score its maps again")


def join(run: Collected, joining: Joining) -> None:
    """Add a folder's methods to a run, after the run's own. The terms must have been checked."""
    received = joining.received
    added: dict[str, list[str]] = {}  # by data set
    for name, their_name in joining.datasets.items():
        _take_what_concerns_the_data(run, name, joining)
        added[name] = [
            method
            for method in received.methods(their_name)
            if method not in joining.replaced and _join_scores(run, name, method, joining)
        ]
        _join_facts(run, name, added[name], joining)
    _join_methods(run, added, joining)
    for name, sweep in received.record.sweeps.items():
        if sweep.points.keys() <= run.record.methods.keys():
            run.record.sweeps.setdefault(name, sweep)


def conclude(
    run: Collected,
    joinings: Collection[Joining],
    order: list[str],
    repeats: Mapping[str, list[str]],
) -> None:
    """Put the methods in `order`, make the rows of repeats, and say what the received ones lack."""
    methods = run.record.methods
    names = [name for name in [*order, *methods] if name in methods and name not in _LAST]
    names += [name for name in _LAST if name in methods]
    methods = {name: methods[name] for name in names}
    run.change_record(methods=methods, repeats=_rows_of_repeats(joinings, repeats, methods))
    # `--json` lists the scores as they are stored, and any run stores the fitted ones last.
    in_order = sorted(methods, key=lambda method: bool(methods[method].fitted))
    cells = [
        Cell(name, method, protocol)
        for name, dataset in run.record.datasets.items()
        for method in in_order
        for protocol in dataset.protocols
    ]
    run.numbers = run.numbers._replace(
        per_image=_only(run.numbers.per_image, cells),
        curves=_only(run.numbers.curves, cells),
        own=_only(run.numbers.own, cells),
    )
    for name, dataset in run.record.datasets.items():
        run.change_dataset(name, remarks=[*dataset.remarks, *_remarks(run, name)])
        _note_absent(run, name)


def _only(values: Mapping[Cell, Value], cells: Iterable[Cell]) -> dict[Cell, Value]:
    return {cell: values[cell] for cell in cells if cell in values}


def _take_what_concerns_the_data(run: Collected, name: str, joining: Joining) -> None:
    """Take the counts of empty masks and the like, if no method of the run's has given them."""
    if name in run.numbers.attributes:
        return
    received, their_name = joining.received, joining.datasets[name]
    theirs, ours = received.record.datasets[their_name], run.record.datasets[name]
    places = received.places(their_name, ours.images)
    attributes = received.numbers.attributes.get(their_name, {})
    run.numbers.attributes[name] = {key: values[places] for key, values in attributes.items()}
    remarks = [each for each in theirs.remarks if not each.startswith(_OF_RECEIVED)]
    run.change_dataset(name, counts=theirs.counts, remarks=[*remarks, *ours.remarks])


def _join_scores(run: Collected, name: str, method: str, joining: Joining) -> bool:
    """Add a method's scores and curves on one data set. Return False if the run has it already."""
    received, their_name = joining.received, joining.datasets[name]
    dataset, kept = run.record.datasets[name], joining.metrics[name]
    places = received.places(their_name, dataset.images)

    outdated = received.outdated_metrics(their_name, method)

    def taken(arrays: Arrays) -> Arrays:
        metrics = arrays if kept is None else [metric for metric in kept if metric in arrays]
        return {metric: arrays[metric][places] for metric in metrics if metric not in outdated}

    is_new = Cell(name, method, dataset.protocols[0]) not in run.numbers.per_image
    if any((each.dataset, each.method) == (name, method) for each in run.record.failures):
        return False  # the received scores must not pass for those of the method that failed
    for protocol in dataset.protocols:
        ours, theirs = Cell(name, method, protocol), Cell(their_name, method, protocol)
        scores = taken(received.numbers.per_image[theirs])
        if not scores and method in CHANCE:  # which have no scores of the next fixation
            return False
        if not scores:
            raise InputError(f"{received.out} has none of the chosen metrics of {method} on {name}")
        known = run.numbers.per_image.get(ours, {})
        if not is_new and not _are_equal(known, scores):
            other = run.folders.get((name, method), "this run")
            advice = "leave it out, to take that one" if method in REFERENCES else "rename yours"
            raise InputError(
                f"two methods are called {method}, one in {received.out} and one in {other}, and "
                f"their scores on {name} are not the same; {advice}"
            )
        for cells, values in (
            (run.numbers.per_image, scores),
            (run.numbers.own, taken(received.numbers.own.get(theirs, {}))),
            (run.numbers.curves, curves_in_order(received.numbers.curves.get(theirs, {}), places)),
        ):
            present = cells.setdefault(ours, {})
            present.update({key: values[key] for key in values if key not in present})
    if is_new:
        run.folders[name, method] = str(received.out)
        run.map_digests[f"{name}/{method}"] = received.map_digests[f"{their_name}/{method}"][places]
    return is_new


def _are_equal(one: Arrays, other: Arrays) -> bool:
    shared = one.keys() & other.keys()
    return bool(shared) and all(
        np.allclose(one[metric], other[metric], rtol=0, atol=_EQUAL_WITHIN) for metric in shared
    )


def _join_facts(run: Collected, name: str, methods: list[str], joining: Joining) -> None:
    """Add what else is stored of these methods on one data set."""
    received, their_name = joining.received, joining.datasets[name]
    record, ours = run.record, run.record.datasets[name]
    theirs = received.record.datasets[their_name]

    def of_methods(by_method: Mapping[str, Value]) -> dict[str, Value]:
        return {method: by_method[method] for method in methods if method in by_method}

    def moved(entries: Iterable[Any]) -> list[Any]:
        wanted = (each for each in entries if each.dataset == their_name and each.method in methods)
        return [each.model_copy(update={"dataset": name}) for each in wanted]

    run.change_record(
        timings=[*record.timings, *moved(received.record.timings)],
        costs=[*record.costs, *moved(received.record.costs)],
    )
    run.change_dataset(
        name,
        map_counts=ours.map_counts | of_methods(theirs.map_counts),
        corrections=ours.corrections | of_methods(theirs.corrections),
        note=ours.note or theirs.note,
    )
    has_fits = any(received.record.methods[method].fitted for method in methods)
    if has_fits and ours.decoded and theirs.decoded:
        decoded = ours.decoded.model_copy(update={"order": theirs.decoded.order})
        run.change_dataset(name, decoded=decoded)
    if biases := of_methods(received.record.center_bias.get(their_name, {})):
        record.center_bias.setdefault(name, {}).update(biases)

    places = received.places(their_name, ours.images)
    for method, source in of_methods(received.record.map_sources.get(their_name, {})).items():
        digests = source.digests.split()
        in_order = " ".join(digests[place] for place in places) if digests else ""
        record.map_sources[name][method] = source.model_copy(update={"digests": in_order})
    for method in methods:
        if files := received.map_files(their_name, method, ours.images):
            run.originals[name].given_maps[method] = files
    for key, picture in received.losses.items():
        dataset, method, image = key.split("/", 2)
        if dataset == their_name and method in methods:
            run.losses[f"{name}/{method}/{image}"] = picture


def _join_methods(run: Collected, added: Mapping[str, list[str]], joining: Joining) -> None:
    """Add the description of each method that was added on some data set."""
    received, methods = joining.received, run.record.methods
    for method, described in received.record.methods.items():
        names = {name: joining.datasets[name] for name in added if method in added[name]}
        if not names:
            continue
        known = methods.get(method)
        is_scored = any(
            cell.method == method and cell.dataset not in names for cell in run.numbers.per_image
        )
        if known and is_scored:
            _refuse_other_method(method, known, described, received)
        else:
            known = described.model_copy(update={"caveats": {}, "fitted": {}})
        source = described.source or (None if joining.is_own else _source_of(received.record))
        changes = {
            "caveats": known.caveats | _renamed(described.caveats, names),
            "fitted": known.fitted | _renamed(described.fitted, names),
            "source": known.source or source,
        }
        methods[method] = known.model_copy(update=changes)


def _refuse_other_method(
    name: str, known: MethodRecord, described: MethodRecord, received: Received
) -> None:
    """Raise InputError if one name stands for other code on other data sets."""
    # A built-in method's key depends on the kind of data set, and a folder's says nothing.
    facts = ["built_in"]
    if known.needs_photos and described.needs_photos:
        facts += ["seed", "changed"] if known.built_in else ["key"]
    if any(getattr(known, fact) != getattr(described, fact) for fact in facts):
        raise InputError(f"two methods are called {name}, one in {received.out}; rename yours")


def _source_of(record: RunRecord) -> Source:
    return Source(
        salbench=record.versions.get("salbench", ""), format=record.format, machine=record.machine
    )


def _renamed(by_dataset: Mapping[str, Value], names: Mapping[str, str]) -> dict[str, Value]:
    return {ours: by_dataset[theirs] for ours, theirs in names.items() if theirs in by_dataset}


def _rows_of_repeats(
    joinings: Collection[Joining],
    declared: Mapping[str, list[str]],
    methods: Mapping[str, MethodRecord],
) -> dict[str, list[str]]:
    """Return the received rows, and the run's own. One of the run's replaces a row of its name."""
    rows: dict[str, list[str]] = {}
    for joining in joinings:
        for name, repeats in joining.received.record.repeats.items():
            # `ROW+saccades` may be there without ROW.
            row = name.removesuffix(SACCADES)
            members = [member.removesuffix(SACCADES) for member in repeats]
            if row.endswith(FIT) or row in declared:
                continue
            if rows.setdefault(row, members) != members:
                raise InputError(
                    f"two folders of results have a row {row}, of other repeats; say which repeats "
                    "it has, with --repeats"
                )
    rows |= declared
    rows = {row: each for row, each in rows.items() if with_fits({row: each}, list(methods))}
    check_rows(rows, dict.fromkeys(methods, ""))
    return with_fits(rows, list(methods))


_OF_RECEIVED = "The stored results of "  # starts each remark that combining adds


def _remarks(run: Collected, name: str) -> list[str]:
    """Return sentences on what the received methods lack on one data set."""
    dataset = run.record.datasets[name]
    scores = {
        cell.method: metrics
        for cell, metrics in run.numbers.per_image.items()
        if (cell.dataset, cell.protocol) == (name, dataset.protocols[0])
    }
    all_metrics = dict.fromkeys(metric for metrics in scores.values() for metric in metrics)
    methods_by_remark: dict[str, list[str]] = {}
    for method in (each for each in scores if (name, each) in run.folders):
        for remark in _remarks_on_method(run.record, dataset, method, scores, all_metrics):
            methods_by_remark.setdefault(remark, []).append(run.record.methods[method].label)
    return [
        f"{_OF_RECEIVED}{', '.join(labels)} {remark}."
        for remark, labels in methods_by_remark.items()
    ]


def _remarks_on_method(
    record: RunRecord,
    dataset: DatasetRecord,
    method: str,
    scored: Mapping[str, Arrays],
    all_metrics: Iterable[str],
) -> list[str]:
    remarks = []
    if lacking := [metric for metric in all_metrics if metric not in scored[method]]:
        remarks.append(f"have no {', '.join(lacking)}")
    has_fits = any(each.endswith(FIT) for each in scored)
    is_fittable = not method.endswith(FIT) and method not in (FLOOR, *REFERENCES)
    if has_fits and is_fittable and method + FIT not in scored:
        remarks.append("have no fit, which needs the maps")
    if dataset.observer_groups:
        remarks.append("are not compared between the groups of observers, which needs the maps")
    source = record.methods[method].source
    if source and source.format < FORMAT_VERSION:
        remarks.append(f"are from salbench {source.salbench}; its changelog lists later fixes")
    return remarks


def _note_absent(run: Collected, name: str) -> None:
    """Note the received methods that have scores only on other data sets of this kind."""
    record, kind = run.record, run.record.datasets[name].kind
    scored = {cell.method for cell in run.numbers.per_image if cell.dataset == name}
    failed = {failure.method for failure in record.failures if failure.dataset == name}
    elsewhere = {method for other, method in run.folders if record.datasets[other].kind == kind}
    absent = {*record.absent.get(name, []), *elsewhere} - scored - failed - REFERENCES.keys()
    record.absent.pop(name, None)
    if absent:
        record.absent[name] = [method for method in record.methods if method in absent]
