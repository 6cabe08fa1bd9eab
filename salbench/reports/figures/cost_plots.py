"""Accuracy against a cost, with the Pareto front."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from salbench.errors import InputError
from salbench.reports.costs import (
    MEASURES,
    TIMED_OTHERWISE,
    Amount,
    amounts,
    heading,
    is_speed,
    timed_alike,
)
from salbench.reports.figures.drawing import Rows, Source, data_row, finish
from salbench.reports.figures.looks import style_of
from salbench.reports.figures.style import literal
from salbench.reports.metric_columns import higher_is_better, metric_label
from salbench.reports.view import CEILING, View
from salbench.runs.costs import TIME
from salbench.runs.record import ReportSettings

_WIDE = 10  # a ratio of costs from which the axis is logarithmic


def accuracy_against_cost(
    ax: Axes,
    results: Source,
    dataset: str,
    cost: str = TIME,
    metric: str | None = None,
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Plot scores against time, parameters, macs, memory, or a column of `table.columns`."""
    view = View.of(results, settings)
    if cost not in (known := [*MEASURES, *view.settings.table.columns]):
        raise InputError(f"unknown cost {cost!r}; choose from {', '.join(known)}")
    metric = metric or view.metrics(dataset)[0]
    costs = plotted(view, dataset, cost)
    methods = [method for method in view.methods(dataset, metric) if method in costs]
    scores = {method: view.estimate(dataset, method, metric) for method in methods}
    x_sign = -1 if is_speed(cost) else 1
    y_sign = -1 if higher_is_better(metric) else 1
    rivals = [method for method in methods if not costs[method].sign and method != CEILING]
    front = pareto_front({m: (x_sign * costs[m].value, y_sign * scores[m].value) for m in rivals})

    rows: Rows = []
    for method in methods:
        (x, sign), score, style = costs[method], scores[method], style_of(view, method, dataset)
        ax.plot([x, x], score[1:], color=style.color, linewidth=0.6, zorder=1.5)
        label = f"{literal(view.label(method))} {sign}".rstrip()
        ax.plot(x, score.value, label=label, **style.point())
        row = data_row(view, dataset, method, metric, score)
        row |= {MEASURES[cost].key if cost in MEASURES else "cost": x}
        if cost == TIME:
            row |= timed_alike(view, dataset)[method].model_dump(include={"clock", "disturbed"})
        rows.append(row | {"pareto": method in front})
    steps = [costs[method].value for method in front], [scores[method].value for method in front]
    ax.step(*steps, where="post", color="#999999", linewidth=0.9, zorder=1.2)

    name = heading(view, cost).rstrip(" ↑↓")
    ax.set(xlabel=f"{literal(name)} {'↑' if is_speed(cost) else '↓'}", ylabel=metric_label(metric))
    _scale_costs(ax, [costs[method].value for method in methods], always_log=cost == TIME)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    finish(ax, view, dataset)
    return rows


def figures_wanted(view: View, dataset: str) -> dict[str, str]:
    """Return the costs that a report plots, with the titles of their figures."""
    costs = view.settings.figures.costs
    if costs is None:
        counted = [cost for cost in ("parameters", "macs") if len(plotted(view, dataset, cost)) > 1]
        costs = [TIME, *counted]
    return {
        cost: f"Accuracy against {MEASURES[cost].noun if cost in MEASURES else cost}"
        for cost in costs
        if plotted(view, dataset, cost) and metrics_against(view, dataset, cost)
    }


def metrics_against(view: View, dataset: str, cost: str) -> list[str]:
    """Return the leading metrics, or others if some plotted method has none of those."""
    shared = view.shared_metrics(dataset, plotted(view, dataset, cost))
    return [metric for metric in view.leading_metrics(dataset) if metric in shared] or shared


def plotted(view: View, dataset: str, cost: str) -> dict[str, Amount]:
    """Return the amounts that can share an axis."""
    found = amounts(view, dataset, cost)
    return {method: amount for method, amount in found.items() if amount.sign != TIMED_OTHERWISE}


def front_note(costs: Mapping[str, Amount]) -> str:
    signs = " or ".join(sorted({amount.sign for amount in costs.values()} - {""}))
    without = f", without those marked {signs}" if signs else ""
    return f"Grey line: the Pareto front of the means{without}."


def pareto_front(points: Mapping[str, tuple[float, float]]) -> list[str]:
    """Return the points that no other beats, cheapest first. Less is better on both axes."""

    def is_beaten(point: tuple[float, float]) -> bool:
        return any(x <= point[0] and y <= point[1] and (x, y) != point for x, y in points.values())

    return sorted((name for name in points if not is_beaten(points[name])), key=points.__getitem__)


def _scale_costs(ax: Axes, values: list[float], *, always_log: bool) -> None:
    least, most = min(values, default=0), max(values, default=0)
    if least > 0 and (always_log or most / least >= _WIDE):
        ax.set(xscale="log", xlim=(least / 2, most * 2))
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most / least < 30 else (1,)))
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: np.format_float_positional(x, 8, trim="-"))
    )
