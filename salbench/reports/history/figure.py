"""The figure of one method's scores and time, run by run."""

import math
from collections.abc import Mapping
from itertools import cycle

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes

from salbench.regression.history.finding import History, time_of
from salbench.regression.history.losses import TIME, Loss, timed_alike
from salbench.regression.history.series import Series
from salbench.regression.history.tracks import Track
from salbench.reports.figures.colors import PALETTE
from salbench.reports.figures.paper_figure import PaperFigure, png
from salbench.reports.figures.style import RC, SMALL, literal
from salbench.reports.history.tables import Part
from salbench.reports.metric_columns import metric_heading
from salbench.reports.tables.table import COLOURS
from salbench.runs.estimates import Estimate
from salbench.runs.record import ReportSettings

_PANEL_HEIGHT = 1.9  # inches
_MOST_TICKS = 12
_LONGEST_LABEL = 18
_NOTE = (
    "Bands: each run's own 95 % interval. Whiskers: the interval of the change from the run "
    "before, paired by image and corrected for all the comparisons. Red: a loss, joined to the run "
    "that it is measured from. Runs that can be compared share a line and a colour."
)

Places = Mapping[str, int]  # of the runs on the horizontal axis, by label


def figure_files(history: History, part: Part) -> dict[str, bytes]:
    """Draw a panel for each score and one for the time. Return the files, by name."""
    runs = history.runs[history.runs.index(part.runs[0]) : history.runs.index(part.runs[-1]) + 1]
    places = {run: place for place, run in enumerate(runs)}
    timed = [entry for entry in part.track.entries if entry.run in places and time_of(entry)]
    count = len(part.series) + (1 if timed else 0)
    down = math.ceil(count / 3)
    notes = [f"{part.title}.", _NOTE]
    if any(entry.method.disturbed for entry in timed):
        notes.append("Hollow: other work disturbed this time.")
    with matplotlib.style.context(["default", RC]):
        paper = PaperFigure(ReportSettings(), notes)
        axes = paper.panels(down, math.ceil(count / down))
        for ax, series in zip(axes, part.series, strict=False):
            _draw_score(ax, history, series, places)
        if timed:
            _draw_time(axes[count - 1], history, part.track, places)
        for ax in axes[:count]:
            _name_runs(ax, runs)
        for ax in axes[count:]:
            ax.remove()
        paper.lay_out(down * _PANEL_HEIGHT + 0.3)
        return {f"{part.name}.pdf": paper.vector("pdf"), f"{part.name}.png": png(paper.pixels())}


def _draw_score(ax: Axes, history: History, series: Series, places: Places) -> None:
    for chain, color in zip(series.chains(), cycle(PALETTE)):
        _draw_line(
            ax, {places[point.entry.run]: history.estimates[point] for point in chain}, color
        )
        for point in chain[1:]:
            judged = history.steps[point].judgement
            if judged.low is not None and judged.high is not None:
                before = point.value - judged.change
                ends = before + judged.low, before + judged.high
                ax.vlines(places[point.entry.run], *ends, color=color, linewidth=0.7)
    _draw_losses(ax, history.losses_in(series.track, series.protocol, series.metric), places)
    ax.set_title(metric_heading(series.metric))


def _draw_time(ax: Axes, history: History, track: Track, places: Places) -> None:
    times = {e: time for e in track.entries if e.run in places and (time := time_of(e))}
    for group, color in zip(timed_alike(track), cycle(PALETTE)):
        if shown := {places[entry.run]: times[entry] for entry in group if entry in times}:
            _draw_line(ax, shown, color)
    for entry, time in times.items():
        if entry.method.disturbed:
            ax.plot(places[entry.run], time.value, "o", color="grey", ms=3, mfc="white", mew=0.7)
    _draw_losses(ax, history.losses_in(track, "", TIME), places)
    ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    ax.set_title("Seconds per image ↓")


def _draw_line(ax: Axes, estimates: Mapping[int, Estimate], color: str) -> None:
    places = list(estimates)
    value, low, high = np.array(list(estimates.values())).T
    # One run alone gets a narrow band, which would otherwise have no width.
    across = places if len(places) > 1 else [places[0] - 0.2, places[0] + 0.2]
    low, high = (np.broadcast_to(end, len(across)) for end in (low, high))
    ax.fill_between(across, low, high, color=color, alpha=0.12, linewidth=0)
    ax.plot(places, value, "o-", color=color, linewidth=0.9, markersize=2.5)


def _draw_losses(ax: Axes, losses: Mapping[str, Loss], places: Places) -> None:
    for loss in losses.values():
        if loss.since in places and loss.run in places:
            across, values = [places[loss.since], places[loss.run]], [loss.before, loss.after]
            ax.plot(
                across,
                values,
                "X--",
                color=COLOURS["red"],
                linewidth=0.9,
                ms=6,
                mew=0,
                markevery=[1],
            )


def _name_runs(ax: Axes, runs: list[str]) -> None:
    """Label the latest run, and as many of the others as there is room for."""
    places = range(len(runs))[:: -math.ceil(len(runs) / _MOST_TICKS)][::-1]
    names = [runs[place].removesuffix(".json") for place in places]
    names = [n if len(n) <= _LONGEST_LABEL else f"{n[:8]}…{n[-9:]}" for n in names]
    ax.set_xticks(places, list(map(literal, names)), size=SMALL)
    ax.set_xlim(-0.5, len(runs) - 0.5)
    ax.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    ax.grid(axis="y")
