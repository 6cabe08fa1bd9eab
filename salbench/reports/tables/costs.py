"""Costs as columns of the main table, as a table of their own, and in full for scripts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from salbench.reports.captions import dataset_caveats, method_footnotes
from salbench.reports.costs import MEASURES, amounts, cost_notes, costs_on, heading
from salbench.reports.tables.cells import METHOD, position
from salbench.reports.tables.spreadsheets import csv_bytes
from salbench.reports.tables.table import Column, Entry, Qualified, Table
from salbench.reports.view import View
from salbench.runs.costs import COST_NAMES, Cost
from salbench.runs.estimates import Estimate


class CostColumns(NamedTuple):
    """Some costs of the methods on one data set."""

    view: View
    dataset: str
    names: Sequence[str]

    @classmethod
    def of_main_table(cls, view: View, datasets: Sequence[str]) -> "CostColumns":
        """Return the chosen costs, on the first of these data sets where any was measured."""
        timed = (dataset for dataset in datasets if view.timings(dataset))
        return cls(view, next(timed, datasets[0]), list(dict.fromkeys(view.settings.table.costs)))

    def columns(self) -> list[Column]:
        # They are not ranked, since the least cost is no merit without the scores.
        return [
            Column(heading(self.view, n), MEASURES[n].key, "significant", sorts_highest_first=False)
            for n in self.names
        ]

    def entries(self, method: str) -> list[Entry]:
        found = (amounts(self.view, self.dataset, name).get(method) for name in self.names)
        return [Qualified(Estimate(each.value), each.sign) if each else None for each in found]

    def notes(self, methods: Sequence[str]) -> list[str]:
        if not self.names:
            return []
        if not any(amounts(self.view, self.dataset, name) for name in MEASURES):
            return ["No costs were measured: that needs methods that are run, and `timing_images`."]
        place = "; ".join(
            [self.view.dataset_label(self.dataset), *dataset_caveats(self.view, self.dataset)]
        )
        return [f"Costs are on {place}.", *cost_notes(self.view, self.dataset, methods, self.names)]


def cost_table(view: View, dataset: str) -> Table:
    """Return every cost that was measured on a data set. It has no rows if there are only times."""
    methods = [method for method in view.methods(dataset) if method in costs_on(view, dataset)]
    costs = CostColumns(
        view, dataset, [name for name in MEASURES if _is_shown(view, dataset, name)]
    )
    return Table(
        view.stem("cost", dataset),
        f"Cost on {view.dataset_label(dataset)}",
        [METHOD, *costs.columns()],
        [[view.label(method), *costs.entries(method)] for method in methods],
        [*costs.notes(methods), *method_footnotes(view, methods)],
        position(view.highlight(dataset), methods),
    )


def _is_shown(view: View, dataset: str, name: str) -> bool:
    """Return whether a cost gets a column. A failed count does, so that the notes say why."""
    counts = (cost.network for cost in costs_on(view, dataset).values())
    has_failed = name in ("parameters", "macs") and any(c.problem or c.uncounted for c in counts)
    return has_failed or bool(amounts(view, dataset, name))


def costs_csv(view: View) -> bytes:
    """Return the exact numbers of every method, with memory in bytes."""
    rows = list(map(_fields, view.record.costs))
    return csv_bytes([list(rows[0]), *(list(row.values()) for row in rows)])


def _fields(cost: Cost) -> dict[str, Any]:
    count = cost.network
    least, most = count.macs_range or (count.macs, count.macs)
    return {
        "dataset": cost.dataset,
        "method": cost.method,
        **{name: cost.amount(name) for name in COST_NAMES},
        **cost.model_dump(include={"working_memory", "images", "machine", "threads", "device"}),
        **count.model_dump(include={"input_size", "has_other_weights", "problem"}),
        "least_macs": least,
        "most_macs": most,
        "uncounted": " ".join(count.uncounted),
        "ignored": " ".join(count.ignored),
    }
