"""Which figures a run's results allow, and the files of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import matplotlib.style

from salbench.algorithms.catalogue import FLOOR
from salbench.reports import bitmaps, grid, images
from salbench.reports.costs import MEASURES
from salbench.reports.figures import cost_plots, gaze, layouts, limits, plots, scanpaths
from salbench.reports.figures.finished import Finished
from salbench.reports.figures.looks import CurveKind
from salbench.reports.figures.paper_figure import png
from salbench.reports.figures.robustness import score_against_level
from salbench.reports.figures.style import RC
from salbench.reports.groups import groupings
from salbench.reports.metric_columns import metric_label
from salbench.reports.robustness import corrupted_methods, robustness_of
from salbench.reports.tables.latex import figure_float
from salbench.reports.tables.spreadsheets import csv_bytes
from salbench.reports.variants import ablations, base_label, sweeps
from salbench.reports.view import Section, View
from salbench.runs.costs import TIME

_CURVE_TITLES: dict[CurveKind, str] = {
    "pr": "Precision against recall",
    "f": "F-measure against threshold",
    "roc": "ROC curves",
}
_EXHIBITS = {
    "qian2013": ("dictionaries", "The two dictionaries of qian2013"),
    "zhai2021": ("stages", "The stages of zhai2021"),
}
_MOST_GROUPS = 40  # more are only tabled


@dataclass(frozen=True)
class FigureRecipe:
    """A figure that can be drawn: `layout` draws it, given the view and `arguments`."""

    name: str
    title: str
    section: Section
    layout: Callable[..., layouts.Drawn]
    arguments: tuple[Any, ...]
    twin: str = ""  # another name for the same drawing


def recipes(view: View) -> Iterator[FigureRecipe]:
    """Yield every figure that the run's results allow."""
    for kind, title in _CURVE_TITLES.items():
        if len(datasets := _with_curves(view, kind)) > 1:
            yield FigureRecipe(kind, title, ("main",), layouts.curves_in_a_row, (datasets, kind))
    if joined := grid.joined_datasets(view):
        yield FigureRecipe("maps", "Sample maps", ("main",), layouts.map_grid, tuple(joined))
    for dataset in view.datasets():
        yield from _dataset_recipes(view, dataset)
    if datasets := [name for name in view.datasets("objects") if view.methods_with(name, ["mae"])]:
        yield FigureRecipe(
            "mae", "Mean absolute error", ("overview",), layouts.mae_bars, (datasets,)
        )
    for method, (name, title) in _EXHIBITS.items():
        if view.results.exhibit(method):
            yield FigureRecipe(name, title, ("stages",), layouts.exhibit, (method,))
    yield from _robustness_recipes(view)
    for ablation in ablations(view):
        has_base = ablation.base in view.scored(ablation.dataset)
        metrics = view.shared_metrics(ablation.dataset, [ablation.base, *ablation.variants])
        if has_base and metrics and len(ablation.variants) > 1:
            name = view.stem("ablation", ablation.base, ablation.dataset)
            title = f"Ablations of {view.label(ablation.base)}"
            yield FigureRecipe(name, title, ("variants",), layouts.ablation, (ablation,))
    for sweep in (each for each in sweeps(view) if view.shared_metrics(each.dataset, each.points)):
        title = f"{base_label(view, sweep.base)} by {' and '.join(sweep.parameters)}"
        name = view.stem("sweep", sweep.name, sweep.dataset)
        yield FigureRecipe(name, title, ("variants",), layouts.sweep, (sweep,))


def _robustness_recipes(view: View) -> Iterator[FigureRecipe]:
    for found in robustness_of(view):
        for metric in found.metrics:
            if corrupted_methods(view, found, metric):
                name = view.stem("robustness", metric, found.dataset)
                title = f"{metric_label(metric)} on corrupted {view.dataset_label(found.dataset)}"
                arguments = found, metric
                yield FigureRecipe(name, title, ("robustness",), score_against_level, arguments)


def _with_curves(view: View, kind: CurveKind) -> list[str]:
    datasets = view.datasets("fixations" if kind == "roc" else "objects")
    return [dataset for dataset in datasets if limits.stored_curves(view, dataset, kind)]


def _dataset_recipes(view: View, dataset: str) -> Iterator[FigureRecipe]:
    def recipe(
        name: str, title: str, layout: Callable[..., layouts.Drawn], *more: Any
    ) -> FigureRecipe:
        return FigureRecipe(
            view.stem(name, dataset), title, ("dataset", dataset), layout, (dataset, *more)
        )

    for kind, title in _CURVE_TITLES.items():
        if dataset in (datasets := _with_curves(view, kind)):
            # A row of one panel is that panel.
            yield replace(
                recipe(kind, title, layouts.curves, kind), twin=kind if len(datasets) == 1 else ""
            )
    if view.methods_with(dataset, plots.ADAPTIVE):
        yield recipe("adaptive", "Precision, recall and F", layouts.adaptive_bars)
    for cost, title in cost_plots.figures_wanted(view, dataset).items():
        if cost == TIME:
            name = cost
        elif cost in MEASURES:
            name = f"cost-{cost}"
        else:  # a user's "MACs" and our "macs" would be one file on some file systems
            name = f"cost-own-{cost}"
        yield recipe(name, title, layouts.accuracy_against_cost, cost)
    for grouping in groupings(view, dataset):
        if len(grouping.groups) <= _MOST_GROUPS:
            name = view.stem("groups", grouping.attribute, dataset)
            title = f"Scores by {grouping.title}"
            yield FigureRecipe(name, title, ("dataset", dataset), layouts.groups, (grouping,))
    for name, title, layout, arguments in [
        *gaze.recipes(view, dataset),
        *scanpaths.recipes(view, dataset),
    ]:
        yield recipe(name, title, layout, *arguments[1:])
    if methods := images.grid_methods(view, dataset):
        yield recipe("maps", "Sample maps", layouts.map_grid)
        method = view.highlight(dataset) or next((m for m in methods if m != FLOOR), methods[0])
        if len(images.worst_first(view, dataset, method)) > 1:
            title = f"Best and worst images of {view.label(method)}"
            yield recipe("extremes", title, layouts.best_and_worst, method)


def finish(view: View, recipe: FigureRecipe) -> Finished:
    """Draw a figure, whatever the user's own Matplotlib settings, in every configured format."""
    formats = view.settings.formats
    with matplotlib.style.context(["default", RC]):
        paper, rows = recipe.layout(view, *recipe.arguments)
        files: dict[str, bytes] = {end: paper.vector(end) for end in formats if end != "png"}
        if "png" in formats or paper.has_pictures:
            pixels = paper.pixels()
        if "png" in formats:
            files["png"] = png(pixels)
        if paper.has_pictures:
            preview = ("image/jpeg", bitmaps.preview(pixels))
        else:
            preview = ("image/svg+xml", files.get("svg") or paper.vector("svg"))
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [[row.get(key) for key in header] for row in rows]
    files["csv"] = csv_bytes([header, *lines])
    if paper.caption:
        caption = f"{recipe.title}. {paper.caption}"
        files["tex"] = figure_float(
            recipe.twin or recipe.name, caption, wide=not paper.single
        ).encode()
    return Finished(
        recipe.name, recipe.title, recipe.section, files, *preview, paper.caption, recipe.twin
    )
