"""Which of a run's results may be set beside a paper's."""

from collections.abc import Iterable

from salbench.algorithms.catalogue import METHODS
from salbench.datasets.sources import SOURCES
from salbench.evaluation.published.matching import (
    dataset_key,
    is_authors_row,
    pair_datasets,
    pair_methods,
)
from salbench.evaluation.published.paper import Paper
from salbench.reports.view import APPROXIMATE, View
from salbench.runs.stored import Cell

# Not metrics: a claim on one of these is about a mean curve, given as its two axes.
CURVES = {"roc": ("fpr", "tpr"), "pr": ("recall", "precision")}


class Evidence:
    """A run beside a paper, in which every name that could be paired is the run's.

    A shipped paper is about salbench's own methods and data sets, so nothing else pairs with it.
    """

    def __init__(self, view: View, paper: Paper, *, is_shipped: bool = False) -> None:
        self.view, self.is_shipped = view, is_shipped
        self.name = paper.method if is_shipped else "published"  # in the names of its files
        self.paper, self.pairing_remarks = (paper, []) if is_shipped else _paired(paper, view)

    def cell(self, dataset: str, method: str) -> Cell:
        return self.view.cell(dataset, method, self.paper.protocol)

    def meanings(self, dataset: str, label: str) -> list[str]:
        """Return the metrics that a label may mean on a data set."""
        if self.is_shipped or label == "auc_sd":
            return [label]
        if not self._has_dataset(dataset):
            return []
        protocol = self.view.record.datasets[dataset].protocol(self.paper.protocol)
        return self.paper.meanings(label, protocol)

    def has_scores(self, dataset: str, method: str) -> bool:
        return self._has_dataset(dataset) and method in self.view.scored(dataset)

    def dataset_gap(self, dataset: str) -> str:
        """Return why the run's data set cannot stand for the paper's, or "" if it can."""
        record = self.view.record.datasets.get(dataset)
        if record is None:
            return "data set not in this run" if dataset else "names no data set; add `dataset`"
        if record.synthetic:
            return "synthetic data"
        if record.partial:
            return f"partial run, {len(record.images)} of {record.full_size} images"
        if not self._has_dataset(dataset):
            return f"protocol {self.paper.protocol} not in this run"
        return ""

    def method_gap(self, dataset: str, method: str) -> str:
        """Return why the run's method cannot stand for the paper's, or "" if it can."""
        record = self.view.record
        if any((f.dataset, f.method) == (dataset, method) for f in record.failures):
            return "the method failed"
        if method not in self.view.scored(dataset):
            return "method not in this run"
        described = record.methods[method]
        if not self.is_shipped and not (described.built_in and method in METHODS):
            return ""
        if method in METHODS:
            genuine = described.base == method and not described.changed
        elif method == "zhai2021-corrected":
            genuine = (described.base, described.changed) == ("zhai2021", {"reading": "corrected"})
        else:
            genuine = described.base == self.paper.method  # one of its ablations
        return "" if described.built_in and genuine else "not the built-in method's defaults"

    def metric_gap(self, dataset: str, method: str, metric: str) -> str:
        """Return why the run lacks a metric or a curve of a method, or "" if it has it."""
        results, cell = self.view.results, self.cell(dataset, method)
        if metric in CURVES:
            is_stored = set(CURVES[metric]) <= set(results.curves.get(cell, {}))
        elif metric == "auc_sd":
            is_of_fixations = self.view.record.datasets[dataset].kind == "fixations"
            is_single = method not in results.record.repeats
            is_stored = is_of_fixations and is_single and "auc" in results.own.get(cell, {})
        else:
            is_stored = metric in results.per_image[cell]
        return "" if is_stored else f"{metric} not in this run"

    def gap(self, dataset: str, method: str, metric: str = "") -> str:
        """Return the first reason why a published score cannot be judged, or "" if it can."""
        return (
            self.dataset_gap(dataset)
            or self.method_gap(dataset, method)
            or (metric and self.metric_gap(dataset, method, metric))
        )

    def caveats(self, dataset: str, methods: Iterable[str] = ()) -> list[str]:
        record = self.view.record
        notes = [record.datasets[dataset].note]
        for method in methods:
            notes.append(record.methods[method].approximate)
            if record.methods[method].built_in and not self.is_shipped:
                notes.append("salbench's implementation, not the authors' maps")
        return [note for note in notes if note]

    def size_remark(self, dataset: str) -> str:
        """Return a sentence if the user's folder has other than the usual number of images."""
        source, record = SOURCES.get(dataset_key(dataset)), self.view.record.datasets[dataset]
        if self.is_shipped or not source or source.size == record.full_size:
            return ""
        return f"{source.label} usually has {source.size} images, and here has {record.full_size}."

    def blindness(self, dataset: str) -> str:
        """Return a caveat if this reading of `qian2013` was first tried on Toronto, or else "".

        The sparse reading, which has no pixel scale, was chosen without a look at Toronto.
        """
        if not self.is_shipped or dataset != "toronto":
            return ""
        is_dense = "pixel_scale" in self.view.record.methods[self.paper.method].parameters
        return "not blind: this reading was first tried here" if is_dense else ""

    def label(self, method: str) -> str:
        """Return a method's name. It ignores the report's labels, since it is about the papers."""
        if not self.is_shipped:
            if record := self.view.record.methods.get(method):
                return record.label + APPROXIMATE if record.approximate else record.label
            return method
        if method == "zhai2021-corrected":
            return f"{METHODS['zhai2021'].label}, corrected"
        if method in METHODS:
            entry = METHODS[method]
            return entry.label + APPROXIMATE if entry.approximate else entry.label
        return method.removeprefix(f"{self.paper.method}-")

    def dataset_label(self, dataset: str) -> str:
        if self.is_shipped:
            return SOURCES[dataset].label
        record = self.view.record.datasets.get(dataset)
        return record.label if record else dataset

    def _has_dataset(self, dataset: str) -> bool:
        record = self.view.record.datasets.get(dataset)
        return record is not None and self.paper.protocol in ("", *record.protocols)


def why_unsettled(label: str, meanings: list[str]) -> str:
    """Return why a label does not name one metric, or "" if it does."""
    if len(meanings) > 1:
        return f"{label} may mean {', '.join(meanings[:-1])} or {meanings[-1]}"
    return "" if meanings else f"{label} names no metric that salbench knows"


def _paired(paper: Paper, view: View) -> tuple[Paper, list[str]]:
    """Return the paper under the run's names, and remarks on how they were paired."""
    claims, record = paper.claims, view.record
    claimed = [name for claim in claims for name in (claim.method, *claim.rivals)]
    # The user writes the claims, so there the exact name of a folder `ours` means that folder.
    methods = pair_methods(
        [*paper.methods, *(n for n in claimed if not (is_authors_row(n) and n in record.methods))],
        {name: [each.label] for name, each in record.methods.items()},
    )
    printed = [each.dataset for each in paper.cells] + [each.dataset for each in claims]
    datasets = pair_datasets(
        [*printed, paper.timed_on] if paper.seconds else printed,
        {name: [each.label] for name, each in record.datasets.items() if not each.derived_from},
    )

    def method(name: str) -> str:
        if name in methods.unpaired and name in record.methods:
            return f"{name} (the paper's)"
        return methods.pairs.get(name, name)

    def dataset(name: str) -> str:
        return datasets.pairs.get(name, name)

    cells = [c._replace(method=method(c.method), dataset=dataset(c.dataset)) for c in paper.cells]
    claims = [
        claim.model_copy(
            update={
                "method": method(claim.method),
                "dataset": dataset(claim.dataset),
                "beats": list(map(method, claim.beats)),
                "loses_to": list(map(method, claim.loses_to)),
            }
        )
        for claim in claims
    ]
    renamed = {
        "cells": cells,
        "claims": claims,
        "method": method(paper.method),
        "timed_on": dataset(paper.timed_on),
        "seconds": {method(name): value for name, value in paper.seconds.items()},
        "remarks": {method(name): text for name, text in paper.remarks.items()},
    }
    return paper.model_copy(update=renamed), [*methods.remarks, *datasets.remarks]
