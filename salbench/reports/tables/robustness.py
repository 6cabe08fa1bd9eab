"""The table of how much each method loses under each corruption."""

from salbench.algorithms.catalogue import FLOOR
from salbench.evaluation.densities.names import FIT, is_reference
from salbench.reports.captions import (
    dataset_caveats,
    describe_dataset,
    method_footnotes,
    missing_method_notes,
    single_training_notes,
)
from salbench.reports.metric_columns import metric_heading
from salbench.reports.robustness import Robustness, drops, map_notes, robustness_notes
from salbench.reports.tables.cells import METHOD, metric_notes, score_entry
from salbench.reports.tables.table import Column, Entry, Table
from salbench.reports.view import View
from salbench.runs.estimates import Estimate

_DROP = "Drop: how much worse the score is than on the clean photographs, paired by image."


def drop_table(view: View, found: Robustness) -> Table:
    """Make a table with a column for each level of each corruption, and a part for each metric."""
    dataset, methods = found.dataset, _methods(view, found)
    columns = [METHOD, Column("Clean", "clean", ".3f")]
    columns += [
        Column(f"{level:g}", f"{name}/{level:g}", "+.3f", span=name, sorts_highest_first=False)
        for name, levels in found.copies.items()
        for level in levels.values()
    ]
    rows: list[list[Entry]] = []
    sections = {}
    for metric in found.metrics:
        sections[len(rows)] = metric_heading(metric)
        for method in methods:
            clean = score_entry(view, dataset, method, metric, interval=False)
            lost = drops(view, found, method, metric)
            rows.append([view.label(method), clean, *map(lost.get, found.all_copies)])
    return Table(
        view.stem("robustness", dataset),
        f"Drop under corruptions on {view.dataset_label(dataset)}",
        columns,
        rows,
        [
            describe_dataset(view, dataset, methods=methods, metrics=found.metrics),
            _DROP,
            *single_training_notes(view, [(method, method) for method in methods]),
            *robustness_notes(view, found),
            *map_notes(view, found, methods),
            *metric_notes(view, [dataset], found.metrics),
            *method_footnotes(view, methods),
        ],
        sections=sections,
        extra={"metric": [metric for metric in found.metrics for _ in methods]},
    )


def largest_drop_table(view: View, found: Robustness) -> Table:
    """Make a table that is narrow enough for a terminal: one metric, and one level of each."""
    metric = found.metrics[0]
    rows: list[list[Entry]] = []
    for method in _methods(view, found):
        lost = drops(view, found, method, metric)
        rows.append([method])
        for levels in found.copies.values():
            is_whole = levels.keys() <= lost.keys()
            rows[-1].append(Estimate(max(lost[c].value for c in levels)) if is_whole else None)
    label = ", ".join([view.dataset_label(found.dataset), *dataset_caveats(view, found.dataset)])
    missing = dict.fromkeys(
        note for copy in found.all_copies for note in missing_method_notes(view, copy)
    )
    return Table(
        found.dataset,
        f"Largest drop in {metric_heading(metric)} under each corruption ({label})",
        [METHOD, *(Column(name, name, "+.4f") for name in found.copies)],
        rows,
        [_DROP, *missing],
    )


def _methods(view: View, found: Robustness) -> list[str]:
    """Return the main table's methods, without those that ignore the photograph."""
    methods = view.methods(found.dataset)
    return [m for m in methods if m.removesuffix(FIT) != FLOOR and not is_reference(m)]
