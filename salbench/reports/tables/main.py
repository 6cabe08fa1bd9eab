"""A paper's main table: methods down, data sets and their metrics across."""

from dataclasses import replace
from typing import Any

import numpy as np

from salbench.metrics.catalogue import METRICS
from salbench.metrics.protocols import PROTOCOLS
from salbench.reports.captions import (
    describe_datasets,
    method_footnotes,
    missing_method_notes,
    single_training_notes,
)
from salbench.reports.costs import amounts
from salbench.reports.labels import Label
from salbench.reports.metric_columns import (
    further_columns,
    higher_is_better,
    metric_label,
)
from salbench.reports.tables.cells import (
    METHOD,
    columns_with_bias,
    marked,
    metric_notes,
    position,
    score_entry,
)
from salbench.reports.tables.costs import CostColumns
from salbench.reports.tables.table import Column, Entry, Qualified, Table, estimate_of, qualified
from salbench.reports.view import CEILING, HEADLINES, View
from salbench.runs.estimates import Estimate

Place = tuple[str, str]  # a data set and a metric

_USUAL = HEADLINES | {"objects": ("max_f", "mae", "s_measure", "mean_e")}
_FEW = 6  # a run with no more metrics than this shows them all
_LEAD, _QUOTED = "*", "‡"


def main_tables(view: View) -> list[Table]:
    """Return a table for each kind of data: `main` for the first, and then `main-KIND`."""
    kinds = [kind for kind in ("objects", "fixations", "scanpaths") if view.datasets(kind)]
    return [
        _main_table(view, "main" if kind == kinds[0] else f"main-{kind}", kind) for kind in kinds
    ]


def _main_table(view: View, name: str, kind: str) -> Table:
    options, datasets = view.settings.table, view.datasets(kind)
    places = {
        (d, metric): _column(view, d, metric) for d in datasets for metric in _metrics(view, d)
    }
    shown = {m for d in datasets for m in [*view.methods(d), *view.absent(d), *view.failed(d)]}
    scores = {
        method: {
            p: score_entry(view, p[0], method, p[1], interval=options.intervals) for p in places
        }
        for method in view.order
        if method in shown
    }
    leads = {}
    for place, column in places.items():
        if options.significance and (lead := _significant_lead(view, place, column)):
            leads[place] = lead
    leaders = {place: leader for place, (leader, _) in leads.items()}
    for place, leader in leaders.items():
        if isinstance(entry := scores[leader][place], Estimate | Qualified):
            scores[leader][place] = qualified(entry, sign=_LEAD)
    ranks = _mean_ranks(scores, places)
    costs = CostColumns.of_main_table(view, datasets)
    groups = _groups(view, list(scores), _sort_keys(view, scores, places, ranks, costs))
    methods = [method for group in groups.values() for method in group]
    quoted = [m for m, quotes in view.quoted.rows.items() if quotes.keys() & places.keys()]

    rows: list[list[Entry]] = []
    for method in methods:
        typed, measured = _own_cells(view, method), scores[method].values()
        rows.append([view.label(method), *typed, *costs.entries(method), *measured])
    for method in quoted:
        label, no_costs = view.named(method, method, _QUOTED), [None] * len(costs.names)
        rows.append([label, *_own_cells(view, method), *no_costs, *_quotes(view, method, places)])
    own = [Column(view.named(title, title), title, "g") for title in options.columns]
    # A data set with no scores has no metrics of its own, so its dashes take those of the first.
    unscored = view.lacking_photos(kind)
    dashes = [_column(view, d, metric) for d in unscored for metric in _metrics(view, datasets[0])]
    rows = [[*row, *[None] * len(dashes)] for row in rows]
    columns = [METHOD, *own, *costs.columns(), *places.values(), *dashes]
    if options.mean_rank:
        columns.append(Column(Label("Mean rank", "Rank"), "mean_rank", ".1f", False))
        for row, rank in zip(rows, [*map(ranks.get, methods), *[None] * len(quoted)], strict=True):
            row.append(None if rank is None else Estimate(rank))

    sections = {methods.index(group[0]): view.named(t, t) for t, group in groups.items() if group}
    if quoted:
        sections[len(methods)] = Label("Quoted from papers")
    extra: dict[str, list[Any]] = {
        "group": [title for title, group in groups.items() for _ in group] + [""] * len(quoted),
        "quoted": [False] * len(methods) + [True] * len(quoted),
        "source": [""] * len(methods) + ["; ".join(view.quoted.sources[m]) for m in quoted],
        "significant_leads": [
            "; ".join(places[p].key for p in leaders if leaders[p] == m) for m in methods
        ]
        + [""] * len(quoted),
    }
    notes = _notes(view, datasets, list(places), methods, quoted) + costs.notes(methods)
    notes += [
        note for dataset in view.lacking_photos() for note in missing_method_notes(view, dataset)
    ]
    if options.mean_rank:
        notes.append("Mean rank: over the columns, among the measured methods that have them all.")
    if leads:
        notes += _lead_notes(view, list(leads.values()))
    if not quoted:
        notes += view.quoted.remarks
    *others, last = map(view.dataset_label, datasets)
    title = options.caption or f"Scores on {' and '.join(filter(None, [', '.join(others), last]))}"
    return Table(
        name,
        view.named("caption", title),
        columns,
        rows,
        notes,
        position(view.highlight(*datasets), methods),
        sections={row: title for row, title in sections.items() if row or title},
        marks=options.marks,
        extra=extra,
    )


def _metrics(view: View, dataset: str) -> list[str]:
    """Return the metrics to show on a data set.

    They are the user's choice, or else the usual four and any that the run added to its protocol's.
    """
    record, stored = view.record.datasets[dataset], view.metrics(dataset)
    available = [*stored, *further_columns(stored, record.kind)]
    if chosen := [m for m in view.settings.table.metrics or [] if m in available]:
        return list(dict.fromkeys(chosen))
    # The metrics in a protocol's file were chosen, as those of a paper's table are.
    protocol = record.protocols[0]
    defaults = PROTOCOLS[protocol].metrics if protocol in PROTOCOLS else ()
    usual = [metric for metric in _USUAL[record.kind] if metric in stored]
    chosen_in_run = len(stored) <= _FEW or not usual
    others = [m for m in stored if m not in usual and (chosen_in_run or m not in defaults)]
    return columns_with_bias(view, dataset, [*usual, *others])


def _column(view: View, dataset: str, metric: str) -> Column:
    options = view.settings.table
    column = Column.of(metric)
    if isinstance(options.digits, dict) and metric in options.digits:
        column = replace(column, format=f".{options.digits[metric]}f")
    elif isinstance(options.digits, int):
        column = Column.of(metric, options.digits)
    symbol = METRICS[metric].symbol if metric in METRICS else None
    column = replace(
        column,
        title=view.named(metric, Label(metric_label(metric), symbol)),
        key=f"{dataset}/{metric}",
        span=view.dataset_label(dataset),
        leading_zero=options.leading_zero,
    )
    return marked(view, column, dataset, metric)


def _significant_lead(view: View, place: Place, column: Column) -> tuple[str, str] | None:
    """Return the best method and the next, if a two-sided t-test sets them apart."""
    dataset, metric = place
    if metric not in view.metrics(dataset):
        return None
    sign = 1 if column.higher_is_better else -1
    merits = {
        method: sign * view.values(dataset, method, metric)
        for method in view.methods(dataset)
        if method != CEILING and estimate_of(view.find(dataset, method, metric))
    }
    if len(merits) < 2:
        return None
    leader, second = sorted(merits, key=lambda method: -merits[method].mean())[:2]
    sample = view.results.differences(
        view.cell(dataset, leader), view.cell(dataset, second), metric
    )
    return (leader, second) if sign * sample.values.mean() > sample.margin() else None


def _lead_notes(view: View, leads: list[tuple[str, str]]) -> list[str]:
    """Return the notes that explain the marks of these leads, each a leader and a runner-up."""
    has_repeats = any(method in view.record.repeats for pair in leads for method in pair)
    test = "t-test over images and repeats" if has_repeats else "paired t-test"
    meaning = f"{_LEAD}: ahead of the runner-up ({test}, p<0.05)."
    return [meaning, *single_training_notes(view, leads)]


def _mean_ranks(
    scores: dict[str, dict[Place, Entry]], places: dict[Place, Column]
) -> dict[str, float]:
    """Return each method's mean rank, by the printed numbers. Equal ones share their ranks."""
    merits = {}
    for method, entries in scores.items():
        ranked = [(c, estimate_of(entries[p])) for p, c in places.items() if c.arrow]
        if method != CEILING and ranked and all(estimate for _, estimate in ranked):
            merits[method] = np.array(
                [c.rounded(e.value) * (1 if c.higher_is_better else -1) for c, e in ranked if e]
            )
    everyone = np.array(list(merits.values()))
    return {
        method: float(((everyone > own).sum(0) + ((everyone == own).sum(0) + 1) / 2).mean())
        for method, own in merits.items()
    }


def _sort_keys(
    view: View,
    scores: dict[str, dict[Place, Entry]],
    places: dict[Place, Column],
    ranks: dict[str, float],
    costs: CostColumns,
) -> dict[str, Any]:
    """Return the keys that sort the rows with the best last, as papers do.

    A metric to sort by is that of the first data set.
    """
    options = view.settings.table
    if options.sort in options.columns:
        values = options.columns[options.sort]
        return {method: (isinstance(value, str), value) for method, value in values.items()}
    if options.sort and options.sort in costs.names:
        return {m: -each.value for m, each in amounts(view, costs.dataset, options.sort).items()}
    if options.sort == "rank":
        return {method: -rank for method, rank in ranks.items()}
    dataset, metric = next(iter(places))[0], options.sort or ""
    found = {method: view.find(dataset, method, metric) for method in scores}
    return {m: e.value * (1 if higher_is_better(metric) else -1) for m, e in found.items() if e}


def _groups(view: View, methods: list[str], keys: dict[str, Any]) -> dict[str, list[str]]:
    """Return the user's groups of rows, and then the methods that are in none."""
    groups: dict[str, list[str]] = {}
    for title, members in [*view.settings.table.rows.items(), ("", methods)]:
        group = [method for method in dict.fromkeys(members) if method in methods]
        methods = [method for method in methods if method not in group]
        keyed = sorted((method for method in group if method in keys), key=keys.__getitem__)
        groups.setdefault(title, []).extend([*(m for m in group if m not in keys), *keyed])
    return groups


def _own_cells(view: View, method: str) -> list[Entry]:
    """Return the cells that the user typed."""
    values = (column.get(method) for column in view.settings.table.columns.values())
    return [Estimate(value) if isinstance(value, float) else value for value in values]


def _quotes(view: View, method: str, places: dict[Place, Column]) -> list[Entry]:
    """Return a method's quoted scores, with no more digits than its paper printed."""

    def entry(place: Place, column: Column) -> Entry:
        if (quote := view.quoted.rows[method].get(place)) is None:
            return None
        format = min(column.format or "", f".{min(quote.digits, 9)}f")
        return Qualified(Estimate(quote.value), ranked=False, format=format)

    return [entry(place, column) for place, column in places.items()]


def _notes(
    view: View, datasets: list[str], places: list[Place], methods: list[str], quoted: list[str]
) -> list[str]:
    metrics = [metric for _, metric in places]
    notes = describe_datasets(view, datasets, metrics=metrics)
    notes += [note for dataset in datasets for note in missing_method_notes(view, dataset)]
    notes += [f"{name} could not be opened." for name in view.record.unavailable]
    notes += [*metric_notes(view, datasets, metrics), *method_footnotes(view, methods)]
    if quoted:
        sources = [
            f"{view.named(method, method)}: {', '.join(view.quoted.sources[method])}"
            for method in quoted
            if view.quoted.sources[method]
        ]
        cited = f" ({'; '.join(sources)})" if sources else ""
        notes.append(f"{_QUOTED}Quoted{cited}: not measured here, and neither ranked nor tested.")
    return notes
