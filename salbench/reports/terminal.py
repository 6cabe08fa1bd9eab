"""The headline numbers of a run, for a terminal."""

import sys

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from salbench.reports.captions import dataset_sentences, method_footnotes, missing_method_notes
from salbench.reports.robustness import robustness_of
from salbench.reports.scorecard.card import judge_published
from salbench.reports.scorecard.plain import brief_tables
from salbench.reports.tables.cells import columns_with_bias, marked, metric_notes, score_entry
from salbench.reports.tables.observers import observer_tables
from salbench.reports.tables.robustness import largest_drop_table
from salbench.reports.tables.table import Column, Entry, Table
from salbench.reports.tables.times import DISTURBED, clock_of, time_entry
from salbench.reports.view import APPROXIMATE, HEADLINES, View
from salbench.runs.results import Results


def summary_tables(results: Results, *, only_headlines: bool = True) -> list[RenderableType]:
    """Return a table for each data set. Variants and sweep points follow the main methods."""
    view = View.of(results)
    datasets = [dataset for dataset in results.record.uncorrupted if view.scored(dataset)]
    return [
        *(_renderable(_scores(view, name, only_headlines=only_headlines)) for name in datasets),
        *(
            Text(note)
            for name in view.lacking_photos()
            for note in missing_method_notes(view, name)
        ),
        *(_renderable(largest_drop_table(view, found)) for found in robustness_of(view)),
        *group_tables(view, only_headlines=only_headlines),
        *scorecard_tables(view),
    ]


def group_tables(results: Results | View, *, only_headlines: bool = False) -> list[RenderableType]:
    """Return the tables that compare groups of observers, if any were named."""
    view, tables = View.of(results), []
    for name in view.datasets():
        metrics = _headline_metrics(view, name) if only_headlines else view.metrics(name)
        tables += observer_tables(view, name, metrics)
    return list(map(_renderable, tables))


def scorecard_tables(results: Results | View) -> list[RenderableType]:
    """Return the verdicts of `--published`, if any, and the remarks on the user's files."""
    view = View.of(results)
    tables = brief_tables(judged) if (judged := judge_published(view)) else []
    return [*map(_renderable, tables), *map(Text, view.remarks())]


def print_tables(tables: list[RenderableType]) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 200)
    for table in tables:
        console.print(table)


def _headline_metrics(view: View, dataset: str) -> list[str]:
    stored = view.metrics(dataset)
    usual = [m for m in stored if m in HEADLINES[view.record.datasets[dataset].kind]]
    if "ig_explained" in usual:  # the same on a plainer scale, and 80 columns hold only one
        usual = [metric for metric in usual if metric != "log_likelihood"]
    return usual if len(stored) > 6 and usual else stored[:6]


def _scores(view: View, dataset: str, *, only_headlines: bool) -> Table:
    others = [method for method in view.scored(dataset) if method not in view.record.row_of]
    methods = list(dict.fromkeys([*view.methods(dataset), *others]))
    shown = _headline_metrics(view, dataset) if only_headlines else view.metrics(dataset)
    metrics = columns_with_bias(view, dataset, shown)
    columns = [Column("Method", "method")]
    columns += [marked(view, Column.of(metric, digits=4), dataset, metric) for metric in metrics]
    rows: list[list[Entry]] = [
        [
            method + APPROXIMATE if view.record.methods[method].approximate else method,
            *(score_entry(view, dataset, method, metric, interval=False) for metric in metrics),
        ]
        for method in methods
    ]
    notes = [*metric_notes(view, [dataset], metrics), *method_footnotes(view, methods)]
    if alike := view.timings(dataset):
        timings = {method: t for timed in reversed(alike) for method, t in timed.items()}
        columns.append(Column("s/image", "seconds", "significant"))
        for row, method in zip(rows, methods, strict=True):
            row.append(time_entry(timings[method], interval=False) if method in timings else None)
        notes.append(f"Times: {clock_of(next(iter(alike[0].values())))}.")
        notes += [f"{m}: {clock_of(t)}." for m, t in timings.items() if m not in alike[0]]
        if any(timing.disturbed for timing in timings.values()):
            notes.append(DISTURBED)
    rows += [[method, *[None] * (len(columns) - 1)] for method in view.absent(dataset)]
    title, *remarks = dataset_sentences(view, dataset, methods=methods, metrics=metrics)
    notes = [*remarks, *notes, *missing_method_notes(view, dataset)]
    return Table(dataset, title.removesuffix("."), columns, rows, notes)


def _renderable(table: Table) -> RenderableType:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    # Rich would narrow the longest column first, and break names before it breaks headings.
    crowded = len(table.columns) > 6
    for column in table.columns:
        heading = column.title.replace(" ", "\n") + f" {column.arrow}".rstrip()
        grid.add_column(
            Text(heading if crowded else column.heading),
            justify="right" if column.format else "left",
            overflow="fold",
        )
    for row in table.shown():
        texts = (f"{cell.text}{cell.sign} {cell.deviation}".rstrip() for cell in row)
        styles = ("bold" if cell.rank == 1 else "" for cell in row)
        grid.add_row(*map(Text, texts, styles))
    notes = [Text(note, "dim") for note in table.notes]
    return Group(Text(table.title, "bold"), *([grid] if table.rows else []), *notes, Text())
