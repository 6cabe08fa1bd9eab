"""Plots of ablations and sweeps, called like those in `plots`."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from salbench.errors import InputError
from salbench.reports.figures.drawing import Rows, Source, data_row, finish, name_ticks, whiskers
from salbench.reports.figures.looks import series_style, style_of
from salbench.reports.figures.style import SMALL, literal
from salbench.reports.metric_columns import higher_is_better, metric_heading
from salbench.reports.variants import COUNTERS, ablations, sweeps
from salbench.reports.view import View
from salbench.runs.record import ReportSettings


def ablation(
    ax: Axes,
    results: Source,
    dataset: str,
    base: str,
    metric: str | None = None,
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Draw each variant's mean paired difference from `base`, with its interval."""
    view = View.of(results, settings)
    variants = next((a.variants for a in ablations(view) if a[:2] == (dataset, base)), None)
    if not variants or base not in view.scored(dataset):
        raise InputError(f"the run has no ablation of {base} beside {base} itself on {dataset}")
    metric = metric or view.metrics(dataset)[0]
    changes = view.differences(dataset, variants, base, metric)
    ax.axvline(0, color="black", linewidth=0.7)
    ax.errorbar(
        [change.value for change in changes],
        range(len(variants)),
        xerr=whiskers(changes),
        elinewidth=0.9,
        **style_of(view, base).point(),
    )
    groups = [view.record.methods[variant].group for variant in variants]
    for place, (above, below) in enumerate(pairwise(groups)):
        if above != below:
            ax.axhline(place + 0.5, color="#bbbbbb", linewidth=0.5)
    ax.set(xlabel=f"Change in {metric_heading(metric)}", ylim=(len(variants) - 0.5, -0.5))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    # Printed too, since one large change makes the rest look alike.
    for place, change in enumerate(changes):
        number = f"{change.value:+.4f}".replace("-", "−")
        ax.text(1.02, place, number, transform=ax.get_yaxis_transform(), va="center", size=SMALL)
    name_ticks(ax.yaxis, view, variants, None)
    ax.spines.left.set_visible(False)
    finish(ax, view, dataset, grid="x")
    return [
        data_row(view, dataset, variant, metric, change) | {"difference_from": base}
        for variant, change in zip(variants, changes, strict=True)
    ]


def sweep(
    ax: Axes,
    results: Source,
    dataset: str,
    name: str,
    metric: str | None = None,
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Draw score against a sweep's first parameter, with a line for each value of the others."""
    view = View.of(results, settings)
    found = next((s for s in sweeps(view) if (s.name, s.dataset) == (name, dataset)), None)
    if found is None:
        raise InputError(f"the run has no sweep {name!r} on {dataset}")
    metric = metric or view.metrics(dataset)[0]
    first, *others = found.parameters
    places = _place_values(
        ax, [at[first] for at in found.points.values()], linear=first in COUNTERS
    )
    lines: dict[str, list[str]] = {}
    for method, at in sorted(found.points.items(), key=lambda item: places[str(item[1][first])]):
        lines.setdefault(", ".join(f"{p} = {at[p]}" for p in others), []).append(method)
    rows = []
    for index, (label, methods) in enumerate(lines.items()):
        scores = [view.estimate(dataset, method, metric) for method in methods]
        x = [places[str(found.points[method][first])] for method in methods]
        style = series_style(index) if others else style_of(view, found.base)
        value, low, high = np.array(scores).T
        ax.fill_between(x, low, high, color=style.color, alpha=0.12, linewidth=0)
        every = int(np.ceil(len(x) / 25))  # so that a line has at most 25 markers
        ax.plot(x, value, label=literal(label), markevery=every, **style.line())
        for method, score in zip(methods, scores, strict=True):
            swept = {f"parameter_{key}": str(v) for key, v in found.points[method].items()}
            rows.append(data_row(view, dataset, method, metric, score) | swept)
    choose = max if higher_is_better(metric) else min
    best = choose(rows, key=lambda row: row["value"])
    where = (places[best[f"parameter_{first}"]], best["value"])
    ax.scatter(*where, s=110, facecolors="none", edgecolors="black", linewidths=0.7, zorder=4)
    ax.set(xlabel=literal(first), ylabel=metric_heading(metric))
    finish(ax, view, dataset)
    return rows


def _place_values(ax: Axes, values: list[Any], *, linear: bool) -> dict[str, float]:
    """Set up the horizontal axis for these values, and return each one's place on it.

    Numbers go on a linear or a log axis, whichever spaces them more evenly. Others go in turn.
    """
    if all(type(value) in (int, float) for value in values):
        places = {str(value): float(value) for value in sorted(values)}
        x = np.unique(values)
        if not linear and len(x) > 2 and x[0] > 0 and _crowding(np.log(x)) < _crowding(x):
            ax.set_xscale("log")
            ax.xaxis.set_minor_locator(NullLocator())
            x = np.log(x)
        elif len(x) > 10:  # such as every epoch
            ax.locator_params(axis="x", nbins=6, integer=x.dtype.kind == "i")
            return places
        ticks = [value for value, kept in zip(np.unique(values), _spaced(x), strict=True) if kept]
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        return places
    names = list(dict.fromkeys(map(str, values)))
    ax.set_xticks(range(len(names)), [literal(name, width=14) for name in names])
    return {name: float(place) for place, name in enumerate(names)}


def _crowding(x: np.ndarray) -> float:
    return float(np.ptp(x) / np.diff(x).min())


def _spaced(x: np.ndarray) -> list[bool]:
    """Return which of the sorted positions leave room for a label."""
    kept, last = [], -np.inf
    for position in x:
        kept.append(bool(position - last >= np.ptp(x) / 9))
        last = position if kept[-1] else last
    return kept
