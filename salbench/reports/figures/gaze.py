"""Figures of fixation models: heat maps, lost bits, and the scale from centre to human.

`heat_maps`, `losses` and `scale` draw on an Axes, like the functions in `plots`.
"""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from salbench.algorithms.catalogue import FLOOR
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED, ENDS, FIT, HUMAN
from salbench.reports import images
from salbench.reports.figures import pictures
from salbench.reports.figures.drawing import Rows, Source, data_row, finish, name_ticks, whiskers
from salbench.reports.figures.layouts import Drawn, paper_figure_for
from salbench.reports.figures.looks import style_of
from salbench.reports.figures.style import SMALL, literal
from salbench.reports.view import View
from salbench.runs.record import ReportSettings

_TILE = 260  # pixels along the longer side
_MOST_METHODS = 12  # rows of heat maps
_LOST, _GAINED = (215, 25, 28), (33, 102, 220)
_LOWEST_SHOWN = -0.5  # on the scale; a map with zeros can lie far below the centre


def recipes(view: View, dataset: str) -> Iterator[tuple[str, str, Callable[..., Drawn], tuple]]:
    """Each figure's name, title, layout and the layout's arguments."""
    record = view.record.datasets[dataset]
    if record.kind != "fixations":
        return
    first = record.images[0]
    if _heated(view, dataset) and _photo_and_points(view, dataset, first):
        yield "heat", "Heat maps and fixations", _heat_layout, (dataset,)
    if "ig_explained" in view.metrics(dataset) and (rivals := _rivals(view, dataset)):
        yield "scale", "From the centre bias to the observers", _scale_layout, (dataset,)
        method = view.highlight(dataset) or rivals[0]
        method = method + FIT if method + FIT in view.scored(dataset) else method
        if view.results.lost_bits(dataset, method):
            title = f"Where {view.label(method)} loses most against the observers"
            yield "losses", title, _losses_layout, (dataset, method)


def heat_maps(
    ax: Axes,
    results: Source,
    dataset: str,
    *,
    settings: ReportSettings | None = None,
    count: int = 5,
) -> Rows:
    """Sample photographs under each method's map, with the fixations on top."""
    view = View.of(results, settings)
    methods, (names, _) = _heated(view, dataset), images.samples(view, dataset, count)
    strips: list[list[pictures.Picture]] = []
    for name in names:
        maps = [images.stored_map(view, dataset, method, name) for method in methods]
        maps.append(view.results.truth_picture(dataset, name))
        photo, points = _photo_and_points(view, dataset, name) or (None, None)
        strips.append([photo, *(_heat_map(photo, each, points) for each in maps)])
    labels = ["Image", *(literal(view.label(method)) for method in methods), "Fixations"]
    pictures.draw_strips(ax, strips, labels, [], "rows")
    return [data_row(view, dataset, m) | {"image": name} for name in names for m in methods]


def losses(
    ax: Axes,
    results: Source,
    dataset: str,
    method: str,
    *,
    settings: ReportSettings | None = None,
    count: int = 5,
) -> Rows:
    """The images on which a method is furthest below `human`, and where in them."""
    view = View.of(results, settings)
    if HUMAN not in view.scored(dataset):
        raise InputError(f"the run has no scores of {HUMAN} on {dataset}")
    human, own = (view.own(dataset, each, "log_likelihood") for each in (HUMAN, method))
    lost = human - own
    kept = view.results.lost_bits(dataset, method)
    if not kept:
        raise InputError(f"the run has no pictures of the bits that {method} loses on {dataset}")
    worst = np.argsort(-lost, kind="stable")[: min(count, len(kept))]
    names = [view.record.datasets[dataset].images[index] for index in worst]
    strips: list[list[pictures.Picture]] = []
    for name in names:
        photo, points = _photo_and_points(view, dataset, name) or (None, None)
        maps = (images.stored_map(view, dataset, each, name) for each in (HUMAN, method))
        heat = [_heat_map(photo, each, points) for each in maps]
        strips.append([photo, *heat, _tinted(photo, kept[name].astype(float))])
    labels = ["Image", *(literal(view.label(m), width=14) for m in (HUMAN, method)), "Bits lost"]
    pictures.draw_strips(ax, strips, labels, [f"{lost[i]:.1f} bits" for i in worst], "rows")
    return [
        data_row(view, dataset, method) | {"image": name, "bits_lost": lost[index]}
        for name, index in zip(names, worst, strict=True)
    ]


def scale(
    ax: Axes, results: Source, dataset: str, *, settings: ReportSettings | None = None
) -> Rows:
    """Each method's share of the explainable information gain: hollow if raw, filled if fitted."""
    view = View.of(results, settings)
    having = view.methods(dataset, "ig_explained")
    scores = {method: view.estimate(dataset, method, "ig_explained") for method in having}
    rows = _rivals(view, dataset)
    rows.sort(key=lambda method: -scores.get(method + FIT, scores[method]).value)
    shown = [each for method in rows for each in (method, method + FIT) if each in scores]
    left = max(min(0, *(np.fmin(scores[m].low, scores[m].value) for m in shown)), _LOWEST_SHOWN)
    right = max(1, *(np.fmax(scores[m].high, scores[m].value) for m in shown))
    for method in shown:
        score, base = scores[method], method if method in rows else method.removesuffix(FIT)
        color = style_of(view, base).color
        place = rows.index(base) + (0.16 if base == method else -0.16) * (base + FIT in scores)
        is_hollow = base == method and len(shown) > len(rows)
        look: dict[str, Any] = {"color": color, "ms": 4.5, "mfc": "white" if is_hollow else color}
        if score.value < left:
            ax.plot(left, place, "<", **look)
            text = f"{score.value:.2f}".replace("-", "−")
            ax.annotate(
                text, (left, place), (5, 0), textcoords="offset points", va="center", size=SMALL
            )
        else:
            ax.errorbar(score.value, place, xerr=whiskers([score]), fmt="o", lw=0.9, **look)
    for place in (0, 1):
        ax.axvline(place, color="#555555", lw=0.8, zorder=1)
    ends = ax.secondary_xaxis("top")
    ends.set_ticks([0, 1], [literal(view.label(end)) for end in (CENTER_FITTED, HUMAN)])
    ends.tick_params(length=0)
    ends.spines["top"].set_visible(False)
    ax.set(xlim=(left - 0.04, right + 0.06), ylim=(len(rows) - 0.4, -0.6))
    ax.set_xlabel("Share of the explainable information gain")
    name_ticks(ax.yaxis, view, rows, view.highlight(dataset))
    finish(ax, view, dataset, grid="x")
    ax.set_title(ax.get_title(), pad=15)
    return [data_row(view, dataset, m, "ig_explained", scores[m]) for m in shown]


def _heat_layout(view: View, dataset: str) -> Drawn:
    methods = _heated(view, dataset)
    count = max(3 if view.settings.inches < 5.5 else 5, (len(methods) + 2) // 2)
    notes = (
        "Dots are fixations; each map has its own scale.",
        images.samples(view, dataset, count)[1],
    )
    paper = paper_figure_for(view, [dataset], methods, *notes)
    rows = heat_maps(paper.picture_panel(), view, dataset, count=count)
    paper.lay_out_picture(pictures.natural_width(paper.figure.axes[0]))
    return paper, rows


def _losses_layout(view: View, dataset: str, method: str) -> Drawn:
    note = (
        "Above each image: the bits lost per fixation. Red: observers look there more than the "
        "method expects; blue: less. Each picture has its own scale."
    )
    paper = paper_figure_for(view, [dataset], [method, HUMAN], note)
    rows = losses(paper.picture_panel(), view, dataset, method, count=3 if paper.single else 5)
    paper.lay_out_picture(pictures.natural_width(paper.figure.axes[0]))
    return paper, rows


def _scale_layout(view: View, dataset: str) -> Drawn:
    methods = view.methods(dataset, "ig_explained")
    paper = paper_figure_for(view, [dataset], methods, "Whiskers: 95 % bootstrap intervals.")
    rows = scale(paper.panels()[0], view, dataset)
    if any(method + FIT in methods for method in methods):
        fills = {"Raw": "white", "Fitted": "#333333"}
        dot: dict[str, Any] = {"marker": "o", "ls": "none", "color": "#333333", "ms": 4.5}
        paper.legend(
            [(Line2D([], [], mfc=fill, **dot), name) for name, fill in fills.items()], below=True
        )
    paper.lay_out(0.85 + 0.27 * max(len(_rivals(view, dataset)), 2))
    return paper, rows


def _rivals(view: View, dataset: str) -> list[str]:
    """The methods between the ends. One stands for its fitted form too."""
    if "ig_explained" not in view.metrics(dataset):
        return []
    having = view.methods(dataset, "ig_explained")
    fitted = {method + FIT for method in having}
    return [method for method in having if method not in ENDS and method not in fitted]


def _heated(view: View, dataset: str) -> list[str]:
    methods = images.grid_methods(view, dataset)
    return [method for method in methods if method not in (FLOOR, *ENDS)][:_MOST_METHODS]


def _photo_and_points(view: View, dataset: str, image: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The photograph as a tile, and the fixations as fractions of its sides."""
    photo, points = view.results.photo(dataset, image), view.results.fixations(dataset, image)
    if photo is None or points is None:
        return None
    height, width = (round(side * _TILE / max(photo.shape[:2])) for side in photo.shape[:2])
    return images.resized(photo, height, width), points


def _heat_map(
    photo: np.ndarray | None, saliency: np.ndarray | None, points: np.ndarray | None
) -> pictures.Picture:
    if photo is None or saliency is None or points is None:
        return saliency
    levels = images.resized(saliency, *photo.shape[:2])
    colors = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    tile = _blended(_grey(photo) * 0.75, colors, 0.25 + 0.6 * np.sqrt(levels / 255))
    # OpenCV takes places in sixteenths of a pixel.
    places = (points[:: 1 + len(points) // 400] * photo.shape[1::-1] * 16).astype(int)
    for radius, color in ((28, (0, 0, 0)), (14, (90, 255, 235))):
        for x, y in places.tolist():
            cv2.circle(tile, (x, y), radius, color, cv2.FILLED, cv2.LINE_AA, shift=4)
    return tile


def _tinted(photo: np.ndarray | None, bits: np.ndarray) -> np.ndarray:
    paper = np.full((*bits.shape, 3), 255.0) if photo is None else 140 + 0.45 * _grey(photo)
    small = images.resized(bits, *paper.shape[:2])
    strength = np.sqrt(np.abs(small) / (np.abs(small).max() or 1))
    return _blended(paper, np.where(small[..., None] > 0, _LOST, _GAINED), 0.95 * strength)


def _grey(photo: np.ndarray) -> np.ndarray:
    return images.as_rgb(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))


def _blended(below: np.ndarray, above: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    return np.rint(below + opacity[..., None] * (above - below)).astype(np.uint8)
