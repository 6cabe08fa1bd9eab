"""The look that each method keeps, and the axes of each curve. None of it needs Matplotlib."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from salbench.algorithms.catalogue import FLOOR, METHODS
from salbench.evaluation.densities.names import FIT
from salbench.reports.figures.colors import PALETTE, choose_colors
from salbench.reports.view import CEILING, View

CurveKind = Literal["roc", "pr", "f", "e"]


class CurveAxes(NamedTuple):
    x: str
    y: str
    x_label: str
    y_label: str
    metric: str  # the score that sums the curve up


CURVES: dict[CurveKind, CurveAxes] = {
    "roc": CurveAxes("fpr", "tpr", "False positive rate", "True positive rate", "auc"),
    "pr": CurveAxes("recall", "precision", "Recall", "Precision", "max_f"),
    "f": CurveAxes("threshold", "f", "Threshold", "F-measure", "max_f"),
    "e": CurveAxes("threshold", "e", "Threshold", "E-measure", "max_e"),
}

_ACCENT = "#d55e00"  # from Okabe and Ito's palette, like some of `PALETTE`
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 2.2))
_MARKERS = "s^DvPo<X>"
_RESERVED = {
    FLOOR: ("#777777", (1, 2), "x"),
    CEILING: ("#000000", (1, 1), "+"),
    "qian2013": ("#000000", (), "h"),
    "zhai2021": (_ACCENT, (), "*"),
}


@dataclass(frozen=True)
class Style:
    color: str
    dashes: tuple[float, ...]
    marker: str
    filled: bool = True
    emphasised: bool = False

    def line(self) -> dict[str, Any]:
        return self.point() | {
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "linewidth": 1.8 if self.emphasised else 0.9,
            "markersize": (4.6 if self.emphasised else 3.4) * self._marker_scale,
        }

    def point(self) -> dict[str, Any]:
        return {
            "color": self.color,
            "linestyle": "none",
            "marker": self.marker,
            "markersize": (6.5 if self.emphasised else 5) * self._marker_scale,
            "markerfacecolor": self.color if self.filled else "white",
            "markeredgewidth": 0.7,
            "zorder": 3 if self.emphasised else 2,
        }

    @property
    def _marker_scale(self) -> float:
        """The factor that gives all the markers about the same area."""
        return {"*": 1.5, "D": 0.85, "s": 0.9, "P": 1.2, "X": 1.2}.get(self.marker, 1.0)


def style_of(view: View, method: str, dataset: str | None = None) -> Style:
    """Return a method's look. A built-in method has the same in every run.

    Any other keeps its colour, unless a method beside it has that colour too.
    """
    if method.endswith(FIT):
        raw = style_of(view, method.removesuffix(FIT))
        style = replace(raw, dashes=(7, 1.2, 1, 1.2, 1, 1.2), filled=not raw.filled)
    else:
        style = _fixed_style(view, method) or _users_style(view, method)
    style = replace(style, color=view.settings.figures.colors.get(method, style.color))
    return replace(style, emphasised=dataset is not None and view.highlight(dataset) == method)


def _fixed_style(view: View, method: str) -> Style | None:
    """Return the look of a built-in method, or of the user's highlighted one."""
    if method in _RESERVED:
        return Style(*_RESERVED[method])
    if method in METHODS:
        return series_style([name for name in METHODS if name not in _RESERVED].index(method))
    if method == view.settings.highlight and "zhai2021" not in view.record.methods:
        return Style(*_RESERVED["zhai2021"])
    return None


def _users_style(view: View, method: str) -> Style:
    """Return the look of a method that has no fixed one. Its marker follows the built-in ones'."""
    # Those that are drawn come first, so that repeats and variants use up no markers.
    methods = [*sorted(view.record.methods, key=lambda name: name not in view.order), method]
    rivals = any(name in METHODS and name not in _RESERVED for name in methods)
    names = dict.fromkeys([*(METHODS if rivals else []), *methods])
    style = series_style([name for name in names if name not in _RESERVED].index(method))

    fixed = {name: look.color for name in methods if (look := _fixed_style(view, name))}
    fixed |= view.settings.figures.colors
    free = [name for name in methods if name not in fixed and not name.endswith(FIT)]
    return replace(style, color=choose_colors(view, list(dict.fromkeys(free)), fixed)[method])


def series_style(index: int) -> Style:
    """Return the style of a series by its number.

    The markers alone tell 18 in a row apart, and with the dashes 90, so colour is never needed.
    """
    return Style(
        PALETTE[index % len(PALETTE)],
        _DASHES[index % len(_DASHES)],
        _MARKERS[index % len(_MARKERS)],
        filled=index % 2 == 0,
    )
