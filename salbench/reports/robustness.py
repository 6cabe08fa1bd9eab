"""The corrupted copies that a run holds, and how much each method loses on them."""

from typing import NamedTuple

from salbench.evaluation.corruptions import BUILT_IN
from salbench.reports.captions import data_remarks, missing_method_notes
from salbench.reports.metric_columns import higher_is_better
from salbench.reports.view import View
from salbench.runs.estimates import Estimate, means_of


class Robustness(NamedTuple):
    """One clean data set with its corrupted copies."""

    dataset: str
    copies: dict[str, dict[str, float]]  # corruption -> the name of each copy -> its level
    metrics: list[str]

    @property
    def all_copies(self) -> list[str]:
        return [copy for levels in self.copies.values() for copy in levels]


def robustness_of(view: View) -> list[Robustness]:
    found = []
    for dataset in view.datasets():
        copies: dict[str, dict[str, float]] = {}
        for name, record in view.record.datasets.items():
            if record.corruption and record.derived_from == dataset:
                copies.setdefault(record.corruption.name, {})[name] = record.corruption.level
        if copies:
            found.append(Robustness(dataset, copies, view.leading_metrics(dataset)))
    return found


def drops(view: View, found: Robustness, method: str, metric: str) -> dict[str, Estimate]:
    """Return how much worse a method is on each copy than on the clean photos, paired by image."""
    if not view.find(found.dataset, method, metric):
        return {}
    clean = view.cell(found.dataset, method)
    cells = [
        view.cell(copy, method) for copy in found.all_copies if view.find(copy, method, metric)
    ]
    pairs = [(clean, cell) if higher_is_better(metric) else (cell, clean) for cell in cells]
    means = means_of([view.results.differences(*pair, metric) for pair in pairs])
    return {cell.dataset: mean for cell, mean in zip(cells, means, strict=True)}


def corrupted_methods(view: View, found: Robustness, metric: str) -> list[str]:
    """Return the main table's methods that have this score on any copy."""
    methods = view.methods(found.dataset)
    return [m for m in methods if any(view.find(copy, m, metric) for copy in found.all_copies)]


def is_built_in(view: View, copy: str) -> bool:
    corruption = view.record.datasets[copy].corruption
    return corruption is not None and not corruption.function


def robustness_notes(view: View, found: Robustness) -> list[str]:
    """Return what the levels mean, and what sets the copies apart from the clean data set."""
    meanings = [
        f"{name} ({BUILT_IN[name].meaning})"
        for name, levels in found.copies.items()
        if is_built_in(view, next(iter(levels)))
    ]
    notes = [f"Levels: {', '.join(meanings)}."] if meanings else []
    records = view.record.datasets
    for copy in found.all_copies:
        notes += [
            each for each in records[copy].remarks if each not in records[found.dataset].remarks
        ]
        notes += missing_method_notes(view, copy)
    return list(dict.fromkeys(notes))


def map_notes(view: View, found: Robustness, methods: list[str]) -> list[str]:
    """Return what is unusual in the maps of each copy alone, such as more constant ones."""
    records = view.record.datasets
    on_clean = data_remarks(view, found.dataset, methods)
    return [
        f"With {records[copy].corruption}: {remark}"
        for copy in found.all_copies
        for remark in data_remarks(view, copy, methods)
        if remark not in on_clean and remark not in records[copy].remarks
    ]
