"""Figures of scanpaths: numbered ones over the photograph, their saccades, and scores by number.

All but the photographs comes from the stored curves, which `metrics.scanpaths.summaries` describes.
`numbered_scanpaths`, `saccades` and `score_by_number` draw on an Axes, like those in `plots`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from salbench.errors import InputError
from salbench.evaluation.scanpaths.names import ROWS
from salbench.metrics.scanpaths.summaries import (
    DIRECTIONS,
    LENGTH_EDGES,
    SHOWN_FIXATIONS,
    SHOWN_SCANPATHS,
)
from salbench.reports import images
from salbench.reports.captions import dataset_caveats, pictured_note
from salbench.reports.figures import pictures
from salbench.reports.figures.drawing import Rows, Source, data_row, finish
from salbench.reports.figures.layouts import Drawn, method_legend, paper_figure_for
from salbench.reports.figures.looks import style_of
from salbench.reports.figures.style import literal
from salbench.reports.metric_columns import metric_heading
from salbench.reports.view import CEILING, View
from salbench.runs.record import ReportSettings

Aspect = Literal["lengths", "directions"]

_MOST_METHODS = 8  # rows of scanpaths
_BLANK_SIDE = 272  # pixels along the longer side of a tile without a photograph
_DISC = 6.5  # points across a fixation
_OBSERVERS = "Observers"
_BY_NUMBER = ("next_log_likelihood", "next_auc")
_RAREST_NUMBER = 0.05  # of the commonest. Later fixations are too few for a mean.


def recipes(view: View, dataset: str) -> Iterator[tuple[str, str, Callable[..., Drawn], tuple]]:
    """Yield each figure's name, title, layout and the layout's arguments."""
    if view.record.datasets[dataset].kind != "scanpaths" or not _with_scanpaths(view, dataset):
        return
    yield "paths", "Sample scanpaths", _scanpaths_layout, (dataset,)
    if _observed(view, dataset)["observed_saccade_directions"].any():
        yield "saccades", "Lengths and directions of saccades", _saccades_layout, (dataset,)
    if any(_scored_by_number(view, dataset, metric) for metric in _BY_NUMBER):
        yield "by-number", "Score against the fixation's number", _by_number_layout, (dataset,)


class _Row(NamedTuple):
    """One scanpath on each of a figure's images."""

    method: str
    whose: Literal["observed", "predicted"]
    sample: int


def numbered_scanpaths(
    ax: Axes,
    results: Source,
    dataset: str,
    *,
    settings: ReportSettings | None = None,
    count: int = 4,
) -> Rows:
    """Draw two observers' scanpaths on sample photographs, and below them each method's."""
    view = View.of(results, settings)
    methods = _models(view, dataset)[:_MOST_METHODS]
    names = _sample_images(view, dataset, count)
    indices = [view.record.datasets[dataset].images.index(name) for name in names]
    samples = range(SHOWN_SCANPATHS if len(methods) <= 2 else 1)
    rows = [_Row(_any_method(view, dataset), "observed", each) for each in range(SHOWN_SCANPATHS)]
    rows += [_Row(method, "predicted", sample) for method in methods for sample in samples]
    paths = {(row, index): _path(view, dataset, row, index) for row in rows for index in indices}
    # A method may have only one sample, and an image only one observer.
    rows = [row for row in rows if not row.sample or any(len(paths[row, i]) for i in indices)]

    strips: list[list[pictures.Picture]] = [
        [_backdrop(view, dataset, index)] * len(rows) for index in indices
    ]
    labels = [
        "Observer" if row.whose == "observed" else literal(view.label(row.method), width=14)
        for row in rows
    ]
    tiles = pictures.draw_strips(ax, strips, labels, [literal(n, width=16) for n in names], "rows")
    drawn = []
    for row, top in zip(rows, tiles.offsets, strict=True):
        places = zip(indices, tiles.starts, tiles.sizes, strict=True)
        # A pixel's middle is at a whole number, so a tile's edge is half a pixel before it.
        placed = [
            paths[row, i] * (size, tiles.length) + (x - 0.5, top - 0.5) for i, x, size in places
        ]
        is_observed = row.whose == "observed"
        _draw_paths(ax, placed, "black" if is_observed else style_of(view, row.method).color)
        about = _about(view, dataset, None if is_observed else row.method)
        drawn += [
            about | {"image": name, "scanpath": row.sample + 1, "number": number, "x": x, "y": y}
            for name, index in zip(names, indices, strict=True)
            for number, (x, y) in enumerate(paths[row, index].tolist(), 1)
        ]
    return drawn


def saccades(
    ax: Axes,
    results: Source,
    dataset: str,
    aspect: Aspect = "lengths",
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Draw the shares of the saccades by length or direction: the observers', and each method's."""
    view = View.of(results, settings)
    counts: dict[str | None, np.ndarray]
    counts = {None: _observed(view, dataset)[f"observed_saccade_{aspect}"]}
    for method in _models(view, dataset):
        counts[method] = _curves(view, dataset, method)[f"predicted_saccade_{aspect}"]
    if aspect == "lengths":
        bins = np.arange(len(LENGTH_EDGES) - 1)
        places, column = (LENGTH_EDGES[1:] + LENGTH_EDGES[:-1]) / 2, "length"
        ax.set(xlabel="Length, as a share of the longer side", xlim=(0, LENGTH_EDGES[-1]))
    else:
        # From downwards to downwards, so that neither horizontal peak is cut in two.
        bins = np.arange(-DIRECTIONS // 4, 3 * DIRECTIONS // 4 + 1)
        places, column = bins * 360 / DIRECTIONS, "degrees"
        ax.set_xticks(range(-90, 271, 90), ["down", "right", "up", "left", "down"])
        ax.set(xlabel="Direction", xlim=(-90, 270))
    rows = []
    for whose, counted in counts.items():
        shares = counted[bins] / (counted.sum() or 1)
        if whose is None:
            ax.fill_between(places, shares, color="#d0d0d0", linewidth=0, label=_OBSERVERS)
        else:
            style = style_of(view, whose, dataset).line()
            ax.plot(places, shares, label=literal(view.label(whose)), markevery=3, **style)
        about, points = _about(view, dataset, whose), zip(places, shares.tolist(), strict=True)
        rows += [about | {column: round(place, 4), "share": share} for place, share in points]
    ax.set(ylabel="Share of the saccades", ylim=(0, None))
    finish(ax, view, dataset)
    return rows


def score_by_number(
    ax: Axes,
    results: Source,
    dataset: str,
    metric: str = "next_log_likelihood",
    *,
    settings: ReportSettings | None = None,
) -> Rows:
    """Draw each method's mean score on the second fixations, the third, and so on."""
    view, rows = View.of(results, settings), []
    if not (methods := _scored_by_number(view, dataset, metric)):
        raise InputError(f"the run has no {metric} by the fixation's number on {dataset}")
    for method in methods:
        curves = _curves(view, dataset, method)
        counts = curves["fixations_by_number"]
        shown = np.flatnonzero(counts > _RAREST_NUMBER * counts.max())
        values, style = curves[f"{metric}_by_number"][shown], style_of(view, method, dataset)
        ax.plot(shown + 1, values, label=literal(view.label(method)), **style.line())
        about = data_row(view, dataset, method) | {"metric": metric}
        rows += [
            about | {"number": index + 1, "fixations": int(counts[index]), "value": value}
            for index, value in zip(shown.tolist(), values.tolist(), strict=True)
        ]
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Number of the fixation", ylabel=metric_heading(metric))
    finish(ax, view, dataset)
    return rows


def _scanpaths_layout(view: View, dataset: str) -> Drawn:
    models = _models(view, dataset)
    count = 2 if view.settings.inches < 5.5 else 4
    methods = models[:_MOST_METHODS]
    notes = [
        f"Each image's first scanpaths, with up to {SHOWN_FIXATIONS} of the compared fixations.",
        f"Only the first {_MOST_METHODS} methods are shown." if models != methods else "",
        pictured_note(view, methods),
    ]
    paper = paper_figure_for(view, [dataset], methods, *notes)
    rows = numbered_scanpaths(paper.picture_panel(), view, dataset, count=count)
    paper.lay_out_picture()
    return paper, rows


def _saccades_layout(view: View, dataset: str) -> Drawn:
    methods = _models(view, dataset)
    note = "The last length includes all longer ones."
    paper = paper_figure_for(view, [dataset], methods, note)
    lengths, directions = paper.panels(2, 1) if paper.single else paper.panels(1, 2)
    rows = [*saccades(lengths, view, dataset), *saccades(directions, view, dataset, "directions")]
    entries = {"": (lengths.collections[0], _OBSERVERS), **_entries(lengths, methods)}
    method_legend(paper, view.highlight(dataset), entries, None, below=True)
    paper.lay_out(4.2 if paper.single else 2.4)
    return paper, rows


def _by_number_layout(view: View, dataset: str) -> Drawn:
    metrics = [metric for metric in _BY_NUMBER if _scored_by_number(view, dataset, metric)]
    methods = _scored_by_number(view, dataset, metrics[0])
    notes = ["Means over fixations, each given those before it. Rare numbers are left out."]
    if CEILING in methods:
        notes.append(f"{view.label(CEILING)} ignores the history, so a model can beat it.")
    paper = paper_figure_for(view, [dataset], methods, *notes)
    axes, rows = paper.panels(1, 1 if paper.single else len(metrics)), []
    for ax, metric in zip(axes, metrics, strict=False):
        rows += score_by_number(ax, view, dataset, metric)
    method_legend(paper, view.highlight(dataset), _entries(axes[0], methods), None, below=True)
    paper.lay_out(2.4)
    return paper, rows


def _entries(ax: Axes, methods: list[str]) -> dict[str, tuple[Artist, str]]:
    return {m: (line, str(line.get_label())) for m, line in zip(methods, ax.lines, strict=True)}


def _curves(view: View, dataset: str, method: str) -> Mapping[str, np.ndarray]:
    return view.results.curves.get(view.cell(dataset, method), {})


def _with_scanpaths(view: View, dataset: str) -> list[str]:
    return [m for m in view.scored(dataset) if "observed_shown_points" in _curves(view, dataset, m)]


def _any_method(view: View, dataset: str) -> str:
    """Return a method to read the observers' scanpaths from, since each stores the same."""
    if not (methods := _with_scanpaths(view, dataset)):
        raise InputError(f"the run has no scanpaths on {dataset}")
    return view.results.pictured(methods[0])


def _observed(view: View, dataset: str) -> Mapping[str, np.ndarray]:
    return _curves(view, dataset, _any_method(view, dataset))


def _models(view: View, dataset: str) -> list[str]:
    """Return the methods to draw. The reference rows have no scanpaths but the observers' own."""
    stored = _with_scanpaths(view, dataset)
    return [method for method in view.methods(dataset) if method in stored and method not in ROWS]


def _scored_by_number(view: View, dataset: str, metric: str) -> list[str]:
    stored = {method: _curves(view, dataset, method) for method in view.methods(dataset)}
    return [
        method
        for method, curves in stored.items()
        if f"{metric}_by_number" in curves and curves["fixations_by_number"].any()
    ]


def _sample_images(view: View, dataset: str, count: int) -> list[str]:
    """Return the images that the user named, or else some whose photographs every run stores."""
    scored = view.record.datasets[dataset].images
    named = [name for name in view.settings.samples.get(dataset, []) if name in scored]
    return named or images.spare_samples(view, dataset)[:count]


def _about(view: View, dataset: str, method: str | None) -> dict[str, Any]:
    """Return the first columns of a method's rows of data, or without one of the observers'."""
    if method:
        return data_row(view, dataset, method)
    caveats = "; ".join(dataset_caveats(view, dataset))
    row = data_row(view, dataset, _any_method(view, dataset))
    return row | {"method": _OBSERVERS.lower(), "caveats": caveats}


def _path(view: View, dataset: str, row: _Row, image: int) -> np.ndarray:
    """Return one scanpath as shares of the image's sides. It may be empty."""
    curves = _curves(view, dataset, view.results.pictured(row.method))
    length = int(curves[f"{row.whose}_shown_lengths"][image, row.sample])
    return curves[f"{row.whose}_shown_points"][image, row.sample, :length]


def _backdrop(view: View, dataset: str, image: int) -> np.ndarray:
    """Return the photograph, paled so that lines show on it, or else a blank of its shape."""
    photo = view.pictures.photo(dataset, view.record.datasets[dataset].images[image])
    if photo is not None:
        return (0.6 * photo + 0.4 * 255).astype(np.uint8)
    shape = _observed(view, dataset)["observed_shown_shape"][image]
    return np.full(np.ceil(shape * _BLANK_SIDE / shape.max()).astype(int), 240, np.uint8)


def _draw_paths(ax: Axes, paths: list[np.ndarray], color: str) -> None:
    """Draw lines with a numbered disc at each fixation. An earlier disc covers a later one."""
    ax.add_collection(LineCollection(paths, colors=color, linewidths=0.7), autolim=False)
    # One collection of outlines draws many times faster than a text for each number.
    outlines, faces, places = [], [], []
    for path in paths:
        for index in reversed(range(len(path))):
            ring, disc = (Path.circle(radius=_DISC / 2 - inset) for inset in (0, 0.6))
            outlines += [ring, disc, _numeral(index + 1)]
            faces += [color, "white", "black"] if index else [color, color, "white"]
            places += [path[index]] * 3
    if outlines:
        points_to_pixels = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans
        marks = PathCollection(outlines, offsets=places, offset_transform=ax.transData, zorder=3)
        marks.set(transform=points_to_pixels, facecolor=faces, edgecolor="none", clip_on=False)
        ax.add_collection(marks, autolim=False)


def _numeral(number: int) -> Path:
    """Return a number's outline around the origin, in points."""
    font = FontProperties(family="DejaVu Sans", size=4.6 if number < 10 else 3.7)
    text = TextPath((0, 0), str(number), prop=font)
    inked = np.asarray(text.vertices)[np.asarray(text.codes) != Path.CLOSEPOLY]
    return text.transformed(Affine2D().translate(*-(inked.min(axis=0) + inked.max(axis=0)) / 2))
