"""A data set's mean curves, for the page's script to draw."""

from typing import Any

import numpy as np

from salbench.reports.bands import half_width
from salbench.reports.figures.finished import Finished
from salbench.reports.figures.looks import CURVES, CurveKind, style_of
from salbench.reports.view import View

_KINDS: dict[str, tuple[CurveKind, ...]] = {"fixations": ("roc",), "objects": ("pr", "f")}
_TITLES = {"roc": "ROC", "pr": "P-R", "f": "F-measure"}
_MOST_POINTS = 1024


def curves(view: View, dataset: str, figures: list[Finished]) -> dict[str, Any]:
    methods = [m for m in view.methods(dataset) if view.results.curves.get(view.cell(dataset, m))]
    stored = [view.results.curves[view.cell(dataset, method)] for method in methods]
    paths = [path for figure in figures for path in figure.paths]
    plots = []
    for kind in _KINDS.get(view.record.datasets[dataset].kind, ()):
        axes, name = CURVES[kind], view.stem(kind, dataset)
        if stored and all(axes.y in arrays for arrays in stored):
            lines = [_line(arrays[axes.x], arrays[axes.y], kind) for arrays in stored]
            for method, line in zip(methods, lines, strict=True):
                band = half_width(view, dataset, method, (axes.x, axes.y), np.array(line["x"]))
                if band is not None:
                    line["band"] = band.round(5).tolist()
            plots.append(
                {
                    "xLabel": axes.x_label,
                    "yLabel": axes.y_label,
                    "xMax": max(max([1, *line["x"]]) for line in lines),
                    "lines": lines,
                    "figure": name,
                    "title": _TITLES[kind],
                    "files": [path for path in paths if path.startswith(f"figures/{name}.")],
                }
            )
    return {"methods": [_look(view, dataset, method) for method in methods], "curves": plots}


def _line(x: np.ndarray, y: np.ndarray, kind: str) -> dict[str, list[float]]:
    defined = np.isfinite(x + y)
    if kind == "pr":
        defined &= x > 0  # precision is undefined where nothing is selected
    points = np.flatnonzero(defined)
    points = points[
        np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round().astype(int)
    ]
    return {
        "x": x[points].astype(float).round(5).tolist(),
        "y": y[points].astype(float).round(5).tolist(),
    }


def _look(view: View, dataset: str, method: str) -> dict[str, Any]:
    style = style_of(view, method, dataset)
    return {
        "label": view.label(method),
        "colour": style.color,
        "dashes": style.dashes,
        "marker": style.marker,
        "filled": style.filled,
        "emphasised": style.emphasised,
    }
