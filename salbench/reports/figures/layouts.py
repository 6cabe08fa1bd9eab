"""Each figure of a report, composed from the plots at the configured size."""

import math
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from salbench.reports import grid, images
from salbench.reports.bands import band_note
from salbench.reports.captions import (
    describe_datasets,
    interval_note,
    method_footnotes,
    pictured_note,
    single_training_notes,
)
from salbench.reports.costs import amounts, cost_notes
from salbench.reports.figures import cost_plots, limits, pictures, plots, variant_plots
from salbench.reports.figures.drawing import Rows
from salbench.reports.figures.looks import CURVES, CurveKind
from salbench.reports.figures.paper_figure import PaperFigure
from salbench.reports.figures.style import SMALL, literal
from salbench.reports.groups import Grouping, group_in_words, group_metrics, group_note
from salbench.reports.metric_columns import metric_heading, metric_label
from salbench.reports.variants import Ablation, Sweep, base_label
from salbench.reports.view import View
from salbench.runs.costs import TIME

Drawn = tuple[PaperFigure, Rows]
_MANY_CURVES = 7
_NARROWEST_PANEL = 1.15  # inches
_LINE = 0.16  # inches for a line of text beside a bar
_AXES_TEXT = 0.65  # inches for a panel's title and its horizontal axis


def curves(view: View, dataset: str, kind: CurveKind) -> Drawn:
    methods, metric = list(limits.stored_curves(view, dataset, kind)), CURVES[kind].metric
    paper = paper_figure_for(view, [dataset], methods, band_note(view, methods))
    crowded = view.settings.figures.inset and not paper.single and len(methods) >= _MANY_CURVES
    window = limits.detail(view, dataset, kind) if crowded else None
    axes = paper.panels(1, 2 if window else 1)
    rows = plots.curves(axes[0], view, dataset, kind)
    if window:
        plots.curves(axes[1], view, dataset, kind)
        _magnify(axes[0], axes[1], *window)
    entries = dict(zip(methods, _entries(axes[0]), strict=True))
    title = None
    scores = {m: found.value for m in methods if (found := view.find(dataset, m, metric))}
    if len(scores) == len(methods):
        # In the order of the curves, which helps to match them without colour.
        order = methods if view.settings.methods else sorted(methods, key=lambda m: -scores[m])
        entries = {m: (entries[m][0], f"{entries[m][1]} ({scores[m]:.3f})") for m in order}
        title = f"Method ({metric_label(metric)})"
    method_legend(paper, view.highlight(dataset), entries, title)
    paper.lay_out(view.settings.figures.height or (2.9 if paper.single or window else 3.3))
    return paper, rows


def curves_in_a_row(view: View, datasets: list[str], kind: CurveKind) -> Drawn:
    """Draw a panel per data set above one legend, in further rows if they get too narrow."""
    methods = view.methods_on(datasets)
    paper = paper_figure_for(view, datasets, methods, band_note(view, methods))
    down = math.ceil(len(datasets) / max(1, int(paper.width / _NARROWEST_PANEL)))
    across = math.ceil(len(datasets) / down)
    axes, rows = paper.panels(down, across), []
    entries: dict[str, tuple[Artist, str]] = {}
    small = paper.width / across < 2
    for index, (ax, dataset) in enumerate(zip(axes, datasets, strict=False)):
        rows += plots.curves(ax, view, dataset, kind)
        entries |= zip(limits.stored_curves(view, dataset, kind), _entries(ax), strict=True)
        _wrap_title(ax, int(13 * paper.width / across))
        ax.locator_params(nbins=3 if small else 6, axis="x", steps=[1, 2, 2.5, 5, 10])
        ax.locator_params(nbins=5 if small else 7, axis="y", steps=[1, 2, 5, 10])
        if small:
            ax.tick_params(labelsize=SMALL)
            ax.tick_params(axis="y", pad=1.5)
            for line in ax.lines:
                line.set(linewidth=0.8 * line.get_linewidth(), ms=0.75 * line.get_markersize())
        if index % across:
            ax.set_ylabel("")
    for ax in axes[len(datasets) :]:
        ax.remove()
    ordered = {method: entries[method] for method in view.order if method in entries}
    method_legend(paper, view.highlight(*datasets), ordered, None, below=True)
    usual = min(2.7, max(1.7, 0.9 * paper.width / across + 0.3))
    paper.lay_out(down * (view.settings.figures.height or usual))
    return paper, rows


def groups(view: View, grouping: Grouping) -> Drawn:
    dataset, attribute = grouping[:2]
    metrics = group_metrics(view, dataset)[:3]
    methods = view.methods(dataset, metrics[0])
    notes = [group_note(view, dataset), interval_note(view, methods)]
    if small := [group for group in grouping.groups if group not in plots.plotted(grouping)]:
        names = "; ".join(group_in_words(grouping, group) for group in small)
        notes.append(f"Groups with too few images to plot: {names}.")
    paper = paper_figure_for(view, [dataset], methods, *notes, metrics=metrics)
    axes, rows = paper.panels(len(metrics), 1), []
    for ax, metric in zip(axes, metrics, strict=True):
        rows += plots.groups(ax, view, dataset, attribute, metric)
    entries = dict(zip(methods, _entries(axes[0]), strict=True))
    many = len(grouping.groups) > 4
    method_legend(paper, view.highlight(dataset), entries, None, below=many, handlelength=1.2)
    if len(metrics) > 1:
        paper.lay_out(2.3 * len(metrics))
    else:
        paper.lay_out(3.2 if many else 2.6)
    return paper, rows


def mae_bars(view: View, datasets: list[str]) -> Drawn:
    slots = view.methods_on(datasets)
    paper = paper_figure_for(view, datasets, slots, interval_note(view, slots))
    down = math.ceil(len(datasets) / (2 if paper.single else 4))
    across = math.ceil(len(datasets) / down)
    axes = paper.panels(down, across, sharex=True)
    rows = []
    for index, (ax, dataset) in enumerate(zip(axes, datasets, strict=False)):
        rows += plots.bars(ax, view, dataset, "mae", slots=slots)
        _wrap_title(ax, 20)
        ax.tick_params(labelbottom=True)
        if index % across:
            ax.set_yticks([])
    for ax in axes[len(datasets) :]:
        ax.remove()
    paper.lay_out(down * (_AXES_TEXT + _labels_height(view, slots)))
    return paper, rows


def adaptive_bars(view: View, dataset: str) -> Drawn:
    methods = view.methods_with(dataset, plots.ADAPTIVE)
    paper = paper_figure_for(view, [dataset], methods, interval_note(view, methods))
    long_names = any(len(view.label(method)) > 20 for method in methods)
    horizontal = paper.single or long_names or len(methods) > 30
    rows = plots.adaptive_bars(paper.panels()[0], view, dataset, horizontal=horizontal)
    keys: list[tuple[Artist, str]] = []
    for metric, label in plots.ADAPTIVE.items():
        fill = plots.adaptive_fill(metric, ["#333333"])
        keys.append((Patch(facecolor=fill["facecolor"][0], edgecolor="#333333", lw=0.5), label))
    paper.legend(keys, below=True, handlelength=1.2)
    tall = _AXES_TEXT + max(0.27 * len(methods), _labels_height(view, methods))
    paper.lay_out(tall if horizontal else 2.6)
    return paper, rows


def accuracy_against_cost(view: View, dataset: str, cost: str) -> Drawn:
    costs = cost_plots.plotted(view, dataset, cost)
    methods = list(costs)
    notes = [interval_note(view, methods), cost_plots.front_note(costs)]
    notes += cost_notes(view, dataset, methods, [cost])
    # A method that was never timed, such as a folder of maps, needs no mention.
    known = amounts(view, dataset, TIME) if cost == TIME else view.methods(dataset)
    if left_out := [view.label(method) for method in known if method not in methods]:
        reason = "Timed in another way" if cost == TIME else "Without this number"
        notes.append(f"{reason}, and so left out: {', '.join(left_out)}.")
    paper = paper_figure_for(view, [dataset], methods, *notes)
    metrics = cost_plots.metrics_against(view, dataset, cost)[: 1 if paper.single else 2]
    axes = paper.panels(1, len(metrics))
    rows = []
    for ax, metric in zip(axes, metrics, strict=True):
        rows += cost_plots.accuracy_against_cost(ax, view, dataset, cost, metric)
    entries = dict(zip(methods, _entries(axes[0]), strict=True))
    method_legend(paper, view.highlight(dataset), entries, None, handlelength=1.2)
    paper.lay_out(2.7)
    return paper, rows


def ablation(view: View, ablation: Ablation) -> Drawn:
    dataset, base, variants = ablation
    whiskers = interval_note(view, [base, *variants])
    note = f"Mean paired differences from {view.label(base)}. {whiskers}"
    caveats = single_training_notes(view, [(variant, base) for variant in variants])
    paper = paper_figure_for(view, [dataset], [base, *variants], note, *caveats)
    metrics = view.shared_metrics(dataset, [base, *variants])[: 1 if paper.single else 2]
    axes = paper.panels(1, len(metrics), sharey=True)
    rows = []
    for ax, metric in zip(axes, metrics, strict=True):
        rows += variant_plots.ablation(ax, view, dataset, base, metric)
    paper.lay_out(_AXES_TEXT + 0.2 + _labels_height(view, variants))
    return paper, rows


def sweep(view: View, sweep: Sweep) -> Drawn:
    first_point = list(sweep.points)[:1]
    bands = interval_note(view, first_point, "Bands")
    note = f"Method: {base_label(view, sweep.base)}. {bands} Ring: the best."
    paper = paper_figure_for(view, [sweep.dataset], first_point, note)
    metrics = view.shared_metrics(sweep.dataset, sweep.points)[: 1 if paper.single else 2]
    axes = paper.panels(1, len(metrics))
    rows = []
    for ax, metric in zip(axes, metrics, strict=True):
        rows += variant_plots.sweep(ax, view, sweep.dataset, sweep.name, metric)
    if len(sweep.parameters) > 1:
        paper.legend([(line, str(line.get_label())) for line in axes[0].lines], below=True)
    paper.lay_out(2.5)
    return paper, rows


def map_grid(view: View, *datasets: str) -> Drawn:
    """Draw methods in rows as in Qian et al., or in columns as in Zhai et al. where they fit."""
    methods, chosen = grid.methods_of(view, datasets), view.settings.grid.methods_in
    objects = all(view.record.datasets[name].kind == "objects" for name in datasets)
    single, tiles = view.settings.inches < 4, len(methods) + 2
    fits_across = tiles <= 3.2 * view.settings.inches
    usual: Literal["rows", "columns"]
    usual = "columns" if objects and tiles >= 8 and fits_across and not single else "rows"
    if (chosen or usual) == "columns":
        count = 6
    else:  # with many rows, more images keep the figure within a page
        count = max(4, tiles // 3) if single else max(6, round(tiles * 0.65))
    count = math.ceil(count / len(datasets))
    if fits_across and sum(len(images.samples(view, name, count)[0]) for name in datasets) <= 2:
        usual = "columns"
    paper = paper_figure_for(view, list(datasets), methods, *grid.notes(view, datasets, count))
    rows = pictures.map_grid(
        paper.picture_panel(),
        view,
        datasets,
        count=count,
        methods_in=chosen or usual,
    )
    paper.lay_out_picture(pictures.natural_width(paper.figure.axes[0]))
    return paper, rows


def best_and_worst(view: View, dataset: str, method: str) -> Drawn:
    note = f"Above each image: its {metric_heading(images.ranking_metric(view, dataset))}."
    notes = [note, pictured_note(view, [method]), images.void_note(view, dataset)]
    paper = paper_figure_for(view, [dataset], [method], *notes)
    count = 2 if paper.single else 4
    rows = pictures.best_and_worst(paper.picture_panel(), view, dataset, method, count=count)
    paper.lay_out_picture(pictures.natural_width(paper.figure.axes[0]))
    return paper, rows


def exhibit(view: View, method: str) -> Drawn:
    synthetic = any(dataset.synthetic for dataset in view.record.datasets.values())
    note = "From a run on synthetic data." if synthetic else ""
    paper = PaperFigure(view.settings, [note], note)
    if method == "qian2013":
        rows = pictures.dictionaries(
            paper.picture_panel(), view, columns=1 if paper.width < 4 else 3
        )
    else:
        count = len(view.results.exhibit(method) or {})
        down = math.ceil(count / (3 if paper.single else 6))
        columns = math.ceil(count / down)
        rows = pictures.stages(paper.picture_panel(), view, columns=columns)
    paper.lay_out_picture()
    return paper, rows


def paper_figure_for(
    view: View,
    datasets: list[str],
    methods: list[str],
    *notes: str,
    metrics: list[str] | None = None,
) -> PaperFigure:
    """Return an empty figure, with the notes on these data sets and methods as its footnote."""
    everything = [
        *describe_datasets(view, datasets, methods=methods, metrics=metrics),
        *notes,
        *method_footnotes(view, methods),
    ]
    flags = dict.fromkeys(flag for name in datasets for flag in view.record.datasets[name].labels)
    return PaperFigure(
        view.settings, everything, f"{' and '.join(flags).capitalize()} data." if flags else ""
    )


def _wrap_title(ax: Axes, characters: int) -> None:
    ax.set_title(literal(ax.get_title().replace(r"\$", "$"), width=characters))


def _entries(ax: Axes) -> list[tuple[Artist, str]]:
    return [(line, str(line.get_label())) for line in ax.lines if line.get_marker() != "None"]


def method_legend(
    paper: PaperFigure,
    highlight: str | None,
    entries: dict[str, tuple[Artist, str]],
    title: str | None,
    **options: Any,
) -> None:
    legend = paper.legend(list(entries.values()), title=title, **options)
    for method, text in zip(entries, legend.get_texts(), strict=True):
        text.set_fontweight("bold" if method == highlight else "normal")


def _labels_height(view: View, methods: list[str]) -> float:
    lines = max(literal(view.label(method)).count("\n") + 1 for method in methods)
    return (_LINE + 0.12 * (lines - 1)) * max(len(methods), 3)


def _magnify(whole: Axes, detail: Axes, x: limits.Range, y: limits.Range) -> None:
    """Show a part of `whole` in `detail`, and outline it there."""
    detail.set(xlim=x, ylim=y, title="Detail", ylabel="")
    detail.locator_params(nbins=7, steps=[1, 2, 5, 10])
    corners = ([x[0], x[1], x[1], x[0]], [y[0], y[0], y[1], y[1]])
    whole.fill(*corners, fill=False, edgecolor="#555555", lw=0.5, zorder=4)
