"""Which part of the plane a panel of curves shows."""

import math
from typing import NamedTuple

import numpy as np

from salbench.reports.figures.looks import CURVES, CurveKind
from salbench.reports.view import View

Range = tuple[float, float]
_LEADERS = 5


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    merit: np.ndarray  # of each point; the curve is judged where this is greatest

    @property
    def knee(self) -> tuple[float, float]:
        best = self.merit.argmax()
        return float(self.x[best]), float(self.y[best])


def stored_curves(view: View, dataset: str, kind: CurveKind) -> dict[str, Curve]:
    """Return the curve of each shown method that has one."""
    axes, found = CURVES[kind], {}
    for method in view.methods(dataset):
        stored = view.results.curves.get(view.cell(dataset, method), {})
        if axes.y in stored:
            x, y = stored[axes.x], stored[axes.y]
            merit = {"roc": y - x, "pr": stored.get("f", y)}.get(kind, y)
            # Precision is undefined where nothing is selected.
            kept = x > 0 if kind == "pr" else slice(None)
            found[method] = Curve(x[kept], y[kept], merit[kept])
    return found


def whole(view: View, dataset: str, kind: CurveKind) -> tuple[Range, Range]:
    """Return the user's limits, or else limits that hold every curve's top and little below."""
    curves = [curve for curve in stored_curves(view, dataset, kind).values() if len(curve.x)]
    x: Range = (0, max([1, *(curve.x.max() for curve in curves)]))
    y: Range = (0, 1)
    if curves and kind != "roc":
        lowest, top = min(c.knee[1] for c in curves), max(c.y.max() for c in curves)
        y = _rounded(lowest - max(0.08, 0.25 * (top - lowest)), top + 0.005, 0.05)
    if curves and kind == "pr":
        x = _rounded(min(curve.x.min() for curve in curves) - 0.01, 1, 0.1)
    for name in (kind, f"{kind}-{dataset}"):
        if given := view.settings.figures.limits.get(name):
            x = (given.x[0], given.x[1]) if given.x else x
            y = (given.y[0], given.y[1]) if given.y else y
    return x, y


def detail(view: View, dataset: str, kind: CurveKind) -> tuple[Range, Range] | None:
    """Return limits around the best points of the leaders and of the highlighted method."""
    curves = {m: curve for m, curve in stored_curves(view, dataset, kind).items() if len(curve.x)}

    def score(method: str) -> float:
        found = view.find(dataset, method, CURVES[kind].metric)
        return found.value if found else float(curves[method].merit.max())

    leaders = sorted(curves, key=score, reverse=True)[: min(_LEADERS, (len(curves) + 1) // 2)]
    shown = [curve for m, curve in curves.items() if m in [*leaders, view.highlight(dataset)]]
    if not shown:
        return None
    xs, ys = np.array([curve.knee for curve in shown]).T
    right = max(1, *(curve.x.max() for curve in shown))
    reach = right * (0.07 if kind in ("pr", "roc") else 0.25)
    x = (max(xs.min() - reach, 0), min(xs.max() + reach, right))
    top = max(curve.y[(x[0] <= curve.x) & (curve.x <= x[1])].max() for curve in shown)
    margin = max(0.005, 0.1 * (top - ys.min()))
    return x, (max(ys.min() - 3 * margin, 0), min(top + margin, 1))


def _rounded(low: float, high: float, step: float) -> Range:
    return max(math.floor(low / step) * step, 0), min(math.ceil(high / step) * step, 1)
