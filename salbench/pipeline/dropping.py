"""Stopping a run before it replaces scores that cannot be made again here."""

import os
from collections.abc import Iterator
from pathlib import Path

from salbench.algorithms.catalogue import FLOOR
from salbench.cache.store import Store
from salbench.datasets.pairing import some
from salbench.errors import InputError
from salbench.evaluation.densities.names import FIT, REFERENCES
from salbench.evaluation.layout import same_name
from salbench.evaluation.scanpaths.names import ROWS
from salbench.pipeline.joinings import joining_of
from salbench.pipeline.plan import Plan
from salbench.runs.combining import Joining
from salbench.runs.received import Received
from salbench.runs.result_texts import holds_our_record
from salbench.runs.results import Cell, Results
from salbench.runs.unfinished import take_back_mark


def refuse_to_drop(store: Store, plan: Plan) -> None:
    """Raise InputError if the run would drop scores that came from elsewhere, without maps."""
    if not holds_our_record(store.out):
        return
    try:
        last = Results.open(store.out)
    except InputError:  # they are damaged, so nothing is lost
        return
    was_made_here = last.record.was_made_in(store.out, plan.host)
    is_input = any(store.is_own_results(each.folder) for each in plan.received)
    joinings = [joining_of(plan, Received.open(each.folder)) for each in plan.received]
    lost: dict[str, list[str]] = {}  # methods, by data set
    for dataset in last.record.datasets:
        for method in _precious_methods(last, dataset):
            was_received = bool(last.record.methods[method].source)
            if was_made_here and not was_received and not is_input:
                continue
            is_changed_by_user = not was_received and _is_scored_again(plan, dataset, method)
            is_kept = is_changed_by_user or any(
                _joins_whole(plan, last, dataset, method, each) for each in joinings
            )
            if not is_kept and not _has_maps(last, dataset, method.removesuffix(FIT)):
                lost.setdefault(dataset, []).append(method)
    if not lost:
        return
    if not was_made_here:  # the folder is as it was received, and must stay of use
        take_back_mark(store.out)
    dataset, methods = next(iter(lost.items()))
    keeping = "name all its data sets, protocols and metrics" if is_input else "give it as a method"
    raise InputError(
        f"{store.out} holds scores of {some(methods)} on {dataset}, whose maps are not here, and "
        f"this command would drop them; {keeping}, choose another --out, or pass --overwrite"
    )


def _precious_methods(results: Results, dataset: str) -> Iterator[str]:
    """Yield the methods that take more than the ground truth and a moment to score again."""
    cheap = {FLOOR, *REFERENCES, *ROWS, *results.record.repeats}
    yield from dict.fromkeys(c.method for c in results.cells(dataset) if c.method not in cheap)


def _is_scored_again(plan: Plan, dataset: str, method: str) -> bool:
    """Return whether the run has a method of this name, as after a project has been moved."""
    for name in (each for each in plan.datasets if same_name(each, dataset)):
        scanpaths = plan.datasets[name].scanpaths
        scored = scanpaths.methods.names if scanpaths else plan.methods[name].keys() - plan.lenders
        if method.removesuffix(FIT) in scored:
            return True
    return False


def _joins_whole(plan: Plan, last: Results, dataset: str, method: str, joining: Joining) -> bool:
    """Return whether a method comes again with received results.

    If those are the very results that will be replaced, none of its scores may be left out.
    """
    received = joining.received
    is_in_place = Store(last.folder).is_own_results(received.folder)
    for name, their_name in joining.datasets.items():
        if not is_in_place and same_name(name, dataset) and method in received.methods(their_name):
            return True
        if is_in_place and their_name == dataset:
            described, kept = last.record.datasets[dataset], joining.metrics[name]
            metrics = last.per_image[Cell(dataset, method, described.protocols[0])]
            has_all_metrics = kept is None or metrics.keys() <= set(kept)
            has_all_protocols = set(described.protocols) <= set(plan.datasets[name].protocols)
            return has_all_metrics and has_all_protocols and not described.observer_groups
    return False


def _has_maps(results: Results, dataset: str, method: str) -> bool:
    """Return whether a method's maps are where they were, or were moved along with the results."""
    if f"{dataset}/{method}" not in results.digests:
        return False
    if results.has_maps(dataset, method):
        return True
    former = results.map_path(dataset, method, results.record.datasets[dataset].images[0])
    moved = Path(os.path.normpath(results.folder / os.path.relpath(former, results.record.out)))
    return moved != former and moved.is_file()
