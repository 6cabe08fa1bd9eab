"""Small steps that the plots share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from salbench.reports.captions import dataset_caveats
from salbench.reports.figures.style import LEADING, literal
from salbench.reports.view import Estimate, View
from salbench.runs.results import Results

Rows = list[dict[str, Any]]
Source = Results | View


def data_row(
    view: View, dataset: str, method: str, metric: str = "", score: Estimate | None = None
) -> dict[str, Any]:
    """Return a row for a figure's CSV file, with the caveats of its data set and method."""
    record = view.record.methods[method]
    caveats = [*dataset_caveats(view, dataset), record.approximate, record.caveats.get(dataset)]
    row = {
        **view.cell(dataset, method)._asdict(),
        "images": len(view.record.datasets[dataset].images),
        "caveats": "; ".join(filter(None, caveats)),
    }
    return row | ({"metric": metric, **score._asdict()} if score else {})


def whiskers(scores: list[Estimate]) -> np.ndarray:
    """Return how far each interval reaches below and above its score, as Matplotlib wants it."""
    value, low, high = np.array(scores).T
    return np.nan_to_num(np.maximum([value - low, high - value], 0))


def tint(color: str, whiteness: float) -> tuple[float, ...]:
    return tuple(part + (1 - part) * whiteness for part in to_rgb(color))


def name_ticks(axis: Any, view: View, methods: list[str], highlight: str | None) -> None:
    axis.set_ticks(
        range(len(methods)),
        [literal(view.label(method)) for method in methods],
        linespacing=LEADING,
    )
    axis.set_tick_params(length=0)
    for method, tick in zip(methods, axis.get_major_ticks(), strict=True):
        tick.label1.set_fontweight("bold" if method == highlight else "normal")


def finish(ax: Axes, view: View, dataset: str, grid: Any = "both") -> None:
    """Give a panel its grid, and its data set's name as a title."""
    record = view.record.datasets[dataset]
    title = view.dataset_label(dataset)
    flags = [flag for flag in record.labels if flag not in title.lower()]
    ax.set_title(literal(f"{title} ({', '.join(flags)})" if flags else title))
    ax.grid(axis=grid)
