"""Plots of stored results. Each draws on the Axes it is given, and returns the data it drew.

Lines and points are labelled, so `ax.legend()` names them.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from salbench.errors import InputError
from salbench.reports.bands import half_width
from salbench.reports.figures import limits
from salbench.reports.figures.cost_plots import accuracy_against_cost
from salbench.reports.figures.drawing import (
    Rows,
    Source,
    data_row,
    finish,
    name_ticks,
    tint,
    whiskers,
)
from salbench.reports.figures.looks import CURVES, CurveKind, style_of
from salbench.reports.figures.style import SMALL, literal
from salbench.reports.groups import Grouping, group_metrics, group_scores, group_sizes, groupings
from salbench.reports.metric_columns import metric_heading
from salbench.reports.view import View
from salbench.runs.costs import TIME
from salbench.runs.record import ReportSettings

ADAPTIVE = {"adaptive_precision": "Precision", "adaptive_recall": "Recall", "adaptive_f": "F"}
_FEWEST_IMAGES = 5
_WHISKERS = {"ecolor": "black", "elinewidth": 0.6, "capsize": 0}


def curves(
    ax: Axes,
    results: Source,
    dataset: str,
    kind: CurveKind,
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Draw mean ROC or P-R curves, or F or E against the threshold."""
    view, axes = View.of(results, settings), CURVES[kind]
    if not (stored := limits.stored_curves(view, dataset, kind)):
        raise InputError(f"{dataset} has no {kind} curve")
    rows = []
    for index, (method, (x, y, _)) in enumerate(stored.items()):
        # Staggered, so that the markers of curves that coincide do not hide each other.
        spacing = 0.2 if len(stored) <= 12 else 0.35
        stagger = spacing * (index * 0.618 % 1)
        style = style_of(view, method, dataset).line()
        ax.plot(x, y, label=literal(view.label(method)), markevery=(stagger, spacing), **style)
        points = zip(x.tolist(), y.tolist(), strict=True)
        about = data_row(view, dataset, method)
        drawn = [about | {axes.x: a, axes.y: b} for a, b in points]
        if (band := half_width(view, dataset, method, (axes.x, axes.y), x)) is not None:
            ax.fill_between(x, y - band, y + band, color=style["color"], alpha=0.2, linewidth=0)
            drawn = [row | {"deviation": at} for row, at in zip(drawn, band.tolist(), strict=True)]
        rows += drawn
    x_limits, y_limits = limits.whole(view, dataset, kind)
    ax.set(xlabel=axes.x_label, ylabel=axes.y_label, xlim=x_limits, ylim=y_limits)
    finish(ax, view, dataset)
    return rows


def bars(
    ax: Axes,
    results: Source,
    dataset: str,
    metric: str = "mae",
    *,
    settings: ReportSettings | None = None,
    slots: list[str] | None = None,
) -> Rows:
    """Draw a bar with its interval for each method. `slots` aligns those of several panels."""
    view = View.of(results, settings)
    methods = view.methods(dataset, metric)
    slots = slots or methods
    scores = [view.estimate(dataset, method, metric) for method in methods]
    places = [slots.index(method) for method in methods]
    colors = [style_of(view, method).color for method in methods]
    ax.barh(
        places,
        [score.value for score in scores],
        height=0.72,
        xerr=whiskers(scores),
        error_kw=_WHISKERS,
        color=[tint(color, 0.35) for color in colors],
        edgecolor=["black" if method == view.highlight(dataset) else "none" for method in methods],
        linewidth=0.9,
    )
    ax.set(xlabel=metric_heading(metric), ylim=(len(slots) - 0.4, -0.6))
    name_ticks(ax.yaxis, view, slots, view.highlight(dataset))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    finish(ax, view, dataset, grid="x")
    return [data_row(view, dataset, m, metric, s) for m, s in zip(methods, scores, strict=True)]


def adaptive_bars(
    ax: Axes,
    results: Source,
    dataset: str,
    *,
    settings: ReportSettings | None = None,
    horizontal: bool = False,
) -> Rows:
    """Draw precision, recall and F at the adaptive threshold: tinted, hollow and solid."""
    view = View.of(results, settings)
    methods = view.methods_with(dataset, ADAPTIVE)
    colors = [style_of(view, method).color for method in methods]
    draw: Any = ax.barh if horizontal else ax.bar
    rows = []
    for index, metric in enumerate(ADAPTIVE):
        scores = [view.estimate(dataset, method, metric) for method in methods]
        draw(
            np.arange(len(methods)) + 0.28 * (index - 1),
            [score.value for score in scores],
            0.22,
            error_kw=_WHISKERS,
            label=ADAPTIVE[metric],
            **adaptive_fill(metric, colors),
            **{"xerr" if horizontal else "yerr": whiskers(scores)},
        )
        rows += [
            data_row(view, dataset, m, metric, s) for m, s in zip(methods, scores, strict=True)
        ]
    label, ends = "Score at the adaptive threshold", (-0.6, len(methods) - 0.4)
    if horizontal:
        ax.set(xlabel=label, xlim=(0, 1), ylim=ends[::-1])
    else:
        ax.set(ylabel=label, ylim=(0, 1), xlim=ends)
    name_ticks(ax.yaxis if horizontal else ax.xaxis, view, methods, view.highlight(dataset))
    finish(ax, view, dataset, grid="x" if horizontal else "y")
    return rows


def adaptive_fill(metric: str, colors: list[str]) -> dict[str, Any]:
    whiteness = {"adaptive_precision": 0.6, "adaptive_recall": 1, "adaptive_f": 0}[metric]
    faces = [tint(color, whiteness) for color in colors]
    return {"facecolor": faces, "edgecolor": colors, "linewidth": 0.5}


def accuracy_against_time(
    ax: Axes,
    results: Source,
    dataset: str,
    metric: str | None = None,
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    return accuracy_against_cost(ax, results, dataset, TIME, metric, settings=settings)


def plotted(grouping: Grouping) -> list[str]:
    """Return the groups that are large enough to plot.

    A group of a few stray images would set the scale for all, so it is only in the table.
    """
    fewest = max(_FEWEST_IMAGES, sum(map(len, grouping.groups.values())) / 100)
    large = [name for name, images in grouping.groups.items() if len(images) >= fewest]
    return large if len(large) > 1 else list(grouping.groups)


def groups(
    ax: Axes,
    results: Source,
    dataset: str,
    attribute: str,
    metric: str | None = None,
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Draw each method's score, with its interval, in each group of images."""
    view = View.of(results, settings)
    grouping = next((g for g in groupings(view, dataset) if g.attribute == attribute), None)
    if grouping is None:
        raise InputError(f"the images of {dataset} are not divided by {attribute}")
    metric = metric or group_metrics(view, dataset)[0]
    methods, names = view.methods(dataset, metric), plotted(grouping)
    scores, sizes = group_scores(view, grouping, metric), group_sizes(view, grouping, metric)
    rows = []
    for index, method in enumerate(methods):
        own = {group: scores[method, group] for group in names if (method, group) in scores}
        x = np.array([names.index(group) for group in own]) + 0.7 * (
            (index + 0.5) / len(methods) - 0.5
        )
        value, low, high = np.array(list(own.values())).reshape(-1, 3).T
        style = style_of(view, method, dataset)
        look: dict[str, Any] = style.line() | {"linestyle": "none"}
        ax.plot(x, value, label=literal(view.label(method)), **look)
        # One broken line draws far faster than a collection of whiskers.
        ends = np.column_stack([low, high, np.full(len(x), np.nan)])
        ax.plot(x.repeat(3), ends.ravel(), color=style.color, linewidth=0.7, zorder=1.5)
        rows += [
            data_row(view, dataset, method, metric, score)
            | {"group": group, "images": sizes[group]}
            for group, score in own.items()
        ]
    for place in range(1, len(names), 2):
        ax.axvspan(place - 0.5, place + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    labels = [literal(f"{name} ({sizes[name]})") for name in names]
    ax.set_xticks(range(len(names)), labels, size=8 if len(names) <= 12 else SMALL)
    ax.tick_params(axis="x", length=0)
    title = literal(f"{grouping.title[:1].upper()}{grouping.title[1:]} (images)", width=40)
    ax.set(xlabel=title, ylabel=metric_heading(metric), xlim=(-0.5, len(names) - 0.5))
    finish(ax, view, dataset, grid="y")
    return rows
