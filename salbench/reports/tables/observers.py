"""The tables that set two groups of observers against each other."""

from itertools import product

from salbench.evaluation.observers.comparison import GroupDifference
from salbench.reports.captions import describe_dataset, method_footnotes, missing_method_notes
from salbench.reports.metric_columns import metric_label
from salbench.reports.tables.cells import METHOD
from salbench.reports.tables.table import Column, Entry, Table
from salbench.reports.view import View
from salbench.runs.estimates import Estimate


def observer_tables(view: View, dataset: str, metrics: list[str] | None = None) -> list[Table]:
    """Return a table for each pair of groups. It has no intervals, which would be over images."""
    comparison = view.record.datasets[dataset].observer_groups
    if comparison is None:
        return []
    methods, metrics = view.methods(dataset), metrics or view.metrics(dataset)
    by_pair: dict[tuple[str, str], dict[tuple[str, str], GroupDifference]] = {}
    for each in comparison.of_methods(methods).differences:
        by_pair.setdefault((each.first, each.second), {})[each.metric, each.method] = each

    tables = []
    for (first, second), found in by_pair.items():
        shown = [found[key] for key in product(metrics, methods) if key in found]
        metric_of_row = [each.metric for each in shown]
        columns = [
            Column("Metric", "metric"),
            METHOD,
            Column(f"{first} ({comparison.sizes[first]})", "first_score", ".4f"),
            Column(f"{second} ({comparison.sizes[second]})", "second_score", ".4f"),
            Column("Δ", "difference", "+.4f"),
            Column("p", "p", ".4f"),
        ]
        notes = [
            describe_dataset(view, dataset, methods=methods, metrics=metrics),
            f"Parentheses: the number of observers. Δ: {first} less {second}.",
            *comparison.remarks,
            *method_footnotes(view, methods),
            *missing_method_notes(view, dataset),
        ]
        tables.append(
            Table(
                view.stem("observers", first, second, dataset),
                f"Scores on {view.dataset_label(dataset)} against the groups {first} and {second}",
                columns,
                [_row(view, each) for each in shown],
                notes,
                row_labels=2,
                sections={metric_of_row.index(metric): "" for metric in metric_of_row},
                extra={"first": [first] * len(shown), "second": [second] * len(shown)},
            )
        )
    return tables


def _row(view: View, each: GroupDifference) -> list[Entry]:
    numbers = each.first_score, each.second_score, each.difference, each.p
    entries = (None if number is None else Estimate(number) for number in numbers)
    return [metric_label(each.metric), view.label(each.method), *entries]
