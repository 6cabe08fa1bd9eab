"""The figure of score against the level of each corruption."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from salbench.evaluation.corruptions import BUILT_IN
from salbench.reports.captions import interval_note
from salbench.reports.figures.drawing import Rows, data_row
from salbench.reports.figures.layouts import Drawn, method_legend, paper_figure_for
from salbench.reports.figures.looks import style_of
from salbench.reports.figures.style import literal
from salbench.reports.metric_columns import metric_heading
from salbench.reports.robustness import Robustness, corrupted_methods, is_built_in, robustness_notes
from salbench.reports.view import View
from salbench.runs.estimates import Estimate

_PANEL_HEIGHT = 1.6  # inches


def score_against_level(view: View, found: Robustness, metric: str) -> Drawn:
    """Draw a panel for each corruption, with a line for each method that could be corrupted."""
    methods = corrupted_methods(view, found, metric)
    notes = [interval_note(view, methods, "Bands"), *robustness_notes(view, found)]
    paper = paper_figure_for(view, [found.dataset], methods, *notes, metrics=[metric])
    down = math.ceil(len(found.copies) / (2 if paper.single else 3))
    across = math.ceil(len(found.copies) / down)
    axes, rows = paper.panels(down, across, sharey=True), []
    for ax, corruption in zip(axes, found.copies, strict=False):
        rows += _panel(ax, view, found, corruption, methods, metric)
    for ax in axes[::across]:
        ax.set_ylabel(metric_heading(metric))
    for ax in axes[len(found.copies) :]:
        ax.remove()
    entries: dict[str, tuple[Artist, str]] = {
        method: (line, literal(view.label(method)))
        for method, line in zip(methods, axes[0].lines, strict=True)
    }
    method_legend(paper, view.highlight(found.dataset), entries, None, below=True)
    paper.lay_out(max(2.2, down * _PANEL_HEIGHT))
    return paper, rows


def _panel(
    ax: Axes, view: View, found: Robustness, corruption: str, methods: list[str], metric: str
) -> Rows:
    levels = {copy: f"{level:g}" for copy, level in found.copies[corruption].items()}
    levels[found.dataset] = "clean"
    datasets, rows = _in_order(view, found, corruption), []
    for method in methods:
        scores = {name: view.find(name, method, metric) for name in datasets}
        value, low, high = np.array([score or Estimate(np.nan) for score in scores.values()]).T
        style = style_of(view, method, found.dataset)
        ax.fill_between(range(len(datasets)), low, high, color=style.color, alpha=0.12, linewidth=0)
        ax.plot(value, **style.line())
        for name, score in scores.items():
            if score:
                place = {"corruption": corruption, "level": levels[name]}
                rows.append(data_row(view, name, method, metric, score) | place)
    ax.set_xticks(range(len(datasets)), [levels[name] for name in datasets])
    ax.set_title(literal(corruption))
    ax.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    ax.grid()
    return rows


def _in_order(view: View, found: Robustness, corruption: str) -> list[str]:
    """Return the data sets from left to right, so that the levels lead away from the clean one."""
    levels = found.copies[corruption]
    if not is_built_in(view, next(iter(levels))):
        return [found.dataset, *levels]
    mildest = BUILT_IN[corruption].mildest
    levels = {found.dataset: mildest} | levels
    return sorted(levels, key=levels.__getitem__, reverse=max(levels.values()) == mildest)
