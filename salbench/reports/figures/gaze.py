"""Figures of fixation models: heat maps, lost bits, and the scale from centre to human.

`heat_maps`, `losses` and `scale` draw on an Axes, like the functions in `plots`.
"""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from salbench.algorithms.catalogue import FLOOR
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED, FIT, HUMAN, REFERENCES
from salbench.reports import bitmaps, images
from salbench.reports.captions import interval_note, pictured_note
from salbench.reports.figures import pictures
from salbench.reports.figures.drawing import Rows, Source, data_row, finish, name_ticks, whiskers
from salbench.reports.figures.layouts import Drawn, paper_figure_for
from salbench.reports.figures.looks import style_of
from salbench.reports.figures.style import SMALL, literal
from salbench.reports.view import View
from salbench.runs.record import ReportSettings

_TILE = 260  # pixels along the longer side
_MOST_METHODS = 12  # rows of heat maps
_BAR_ROOM = 0.3  # inches below the pictures, for a colour bar and its labels
_LOST, _GAINED = (215, 25, 28), (33, 102, 220)
_LOWEST_SHOWN = -0.5  # on the scale; a map with zeros can lie far below the centre


def recipes(view: View, dataset: str) -> Iterator[tuple[str, str, Callable[..., Drawn], tuple]]:
    """Yield each figure's name, title, layout and the layout's arguments."""
    record = view.record.datasets[dataset]
    if record.kind != "fixations":
        return
    has_points = view.results.has_points(dataset)
    if _heat_map_methods(view, dataset) and has_points and view.pictures.has_photos(dataset):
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
    """Draw sample photographs with their fixations, and below them each method's heat map."""
    view = View.of(results, settings)
    methods, (names, _) = _heat_map_methods(view, dataset), images.samples(view, dataset, count)
    strips: list[list[pictures.Picture]] = []
    for name in names:
        maps = view.pictures.maps_and_truth(dataset, name, methods)
        strips.append(_heat_strip(view, dataset, name, maps))
    labels = [
        "Fixations",
        *(literal(view.label(method)) for method in methods),
        "Fixation\ndensity",
    ]
    pictures.draw_strips(ax, strips, labels, [literal(name, width=16) for name in names], "rows")
    _heat_bar(ax, left=0.3)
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
    """Draw the images on which a method is furthest below `human`, and where it loses."""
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
        *maps, _ = view.pictures.maps_and_truth(dataset, name, [HUMAN, method])
        bits = _tinted(_photo(view, dataset, name), kept[name].astype(float))
        strips.append([*_heat_strip(view, dataset, name, maps), bits])
    labels = [
        "Fixations",
        *(literal(view.label(m), width=14) for m in (HUMAN, method)),
        "Bits lost",
    ]
    headings = [
        f"{literal(name, width=16)}\n{lost[index]:.1f} bits"
        for name, index in zip(names, worst, strict=True)
    ]
    pictures.draw_strips(ax, strips, labels, headings, "rows")
    _heat_bar(ax, left=0.05)
    gains_to_losses = _tinted(None, np.linspace(-1, 1, 255)[None])
    _colour_bar(ax, gains_to_losses, ["gained", "0", "lost"], left=0.55)
    return [
        data_row(view, dataset, method) | {"image": name, "bits_lost": lost[index]}
        for name, index in zip(names, worst, strict=True)
    ]


def scale(
    ax: Axes, results: Source, dataset: str, *, settings: ReportSettings | None = None
) -> Rows:
    """Draw each method's share of the explainable gain: hollow if raw, and filled if fitted."""
    view = View.of(results, settings)
    having = view.methods(dataset, "ig_explained")
    scores = {method: view.estimate(dataset, method, "ig_explained") for method in having}
    rows = _rivals(view, dataset)
    rows.sort(key=lambda method: -scores.get(method + FIT, scores[method]).value)
    shown = [each for method in rows for each in (method, method + FIT) if each in scores]
    left = max(min(0, *(np.fmin(scores[m].low, scores[m].value) for m in shown)), _LOWEST_SHOWN)
    right = max(1, *(np.fmax(scores[m].high, scores[m].value) for m in shown))
    for method in shown:
        score = scores[method]
        base = method if method in rows else method.removesuffix(FIT)
        color = style_of(view, base).color
        place: float = rows.index(base)
        if base + FIT in scores:
            place += 0.16 if base == method else -0.16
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
    methods = _heat_map_methods(view, dataset)
    count = max(3 if view.settings.inches < 5.5 else 5, (len(methods) + 2) // 2)
    notes = [
        "Dots are fixations. Each map is scaled to its own peak.",
        images.samples(view, dataset, count)[1],
    ]
    if len(methods) == _MOST_METHODS:
        notes.append(f"At most {_MOST_METHODS} maps of an image are shown.")
    paper = paper_figure_for(view, [dataset], methods, *notes, pictured_note(view, methods))
    rows = heat_maps(paper.picture_panel(), view, dataset, count=count)
    paper.lay_out_picture(pictures.natural_width(paper.figure.axes[0]), below=_BAR_ROOM)
    return paper, rows


def _losses_layout(view: View, dataset: str, method: str) -> Drawn:
    note = (
        "Above each image: its name and the bits lost per fixation. Dots are fixations. Red: "
        "observers look there more than the method expects; blue: less. Each picture has its own "
        "scale."
    )
    paper = paper_figure_for(view, [dataset], [method, HUMAN], note, pictured_note(view, [method]))
    rows = losses(paper.picture_panel(), view, dataset, method, count=3 if paper.single else 5)
    paper.lay_out_picture(pictures.natural_width(paper.figure.axes[0]), below=_BAR_ROOM)
    return paper, rows


def _scale_layout(view: View, dataset: str) -> Drawn:
    methods = view.methods(dataset, "ig_explained")
    paper = paper_figure_for(view, [dataset], methods, interval_note(view, methods))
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
    """Return the methods other than the two baselines. Each also stands for its fitted form."""
    having = view.methods_with(dataset, ["ig_explained"])
    fitted = {method + FIT for method in having}
    return [method for method in having if method not in REFERENCES and method not in fitted]


def _heat_map_methods(view: View, dataset: str) -> list[str]:
    """Return the methods that get a row of heat maps, each followed by its fitted form."""
    methods = []
    for method in images.grid_methods(view, dataset):
        if method not in (FLOOR, *REFERENCES):
            methods.append(method)
            if method + FIT in view.methods(dataset) and not view.settings.grid.methods:
                methods.append(method + FIT)
    return methods[:_MOST_METHODS]


def _photo(view: View, dataset: str, image: str) -> pictures.Picture:
    """Return the photograph at the size of a tile."""
    photo = view.pictures.photo(dataset, image)
    if photo is None:
        return None
    height, width = (round(side * _TILE / max(photo.shape[:2])) for side in photo.shape[:2])
    return bitmaps.resized(photo, height, width)


def _heat_strip(
    view: View, dataset: str, image: str, maps: list[pictures.Picture]
) -> list[pictures.Picture]:
    """Return the photograph with its fixations, and then each map as a heat map over it."""
    photo = _photo(view, dataset, image)
    if photo is None:
        return [None, *maps]
    # The dots stay off the maps, because they gather on a good map's peaks and would hide them.
    dotted = _with_dots(photo, view.pictures.dots(dataset, image))
    return [dotted, *(None if each is None else _heat_map(photo, each) for each in maps)]


def _heat_map(photo: np.ndarray, saliency: np.ndarray) -> np.ndarray:
    small = bitmaps.resized(saliency, *photo.shape[:2])
    levels = bitmaps.as_8_bits(small / max(small.max(), 1))
    colors = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    return _blended(_grey(photo) * 0.75, colors, 0.25 + 0.6 * np.sqrt(levels / 255))


def _with_dots(photo: np.ndarray, points: np.ndarray | None) -> np.ndarray:
    if points is None:
        return photo
    tile = photo.copy()
    # OpenCV takes places in sixteenths of a pixel.
    places = (points * photo.shape[1::-1] * 16).astype(int)
    for radius, color in ((28, (0, 0, 0)), (14, (90, 255, 235))):
        for x, y in places.tolist():
            cv2.circle(tile, (x, y), radius, color, cv2.FILLED, cv2.LINE_AA, shift=4)
    return tile


def _heat_bar(ax: Axes, *, left: float) -> None:
    mid_grey = np.full((1, 256, 3), 128, np.uint8)
    colours = _heat_map(mid_grey, np.arange(256, dtype=np.uint8)[None])
    _colour_bar(ax, colours, ["0", "half", "peak"], left=left)


def _colour_bar(ax: Axes, colours: np.ndarray, labels: list[str], *, left: float) -> None:
    """Draw a row of colours under the Axes, with labels at its start, middle and end."""
    # Across it is placed in shares of the Axes, and down in inches, so it keeps its thickness.
    to_bottom = ScaledTranslation(0, 0, ax.transAxes)  # type: ignore[arg-type]
    inches_from_bottom = ax.figure.dpi_scale_trans + to_bottom
    place = blended_transform_factory(ax.transAxes, inches_from_bottom)
    bar = ax.inset_axes((left, -0.14, 0.4, 0.08), transform=place)
    bar.imshow(colours, aspect="auto", extent=(0, 1, 0, 1))
    bar.set_xticks([0, 0.5, 1], labels, size=SMALL)
    bar.tick_params(length=1.5, pad=1.5)
    bar.set(yticks=[], frame_on=False)


def _tinted(photo: np.ndarray | None, bits: np.ndarray) -> np.ndarray:
    """Tint a photograph red where bits are lost, and blue where they are gained."""
    paper = np.full((*bits.shape, 3), 255.0) if photo is None else 140 + 0.45 * _grey(photo)
    small = bitmaps.resized(bits, *paper.shape[:2])
    strength = np.sqrt(np.abs(small) / (np.abs(small).max() or 1))
    return _blended(paper, np.where(small[..., None] > 0, _LOST, _GAINED), 0.95 * strength)


def _grey(photo: np.ndarray) -> np.ndarray:
    return bitmaps.as_rgb(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))


def _blended(below: np.ndarray, above: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    return np.rint(below + opacity[..., None] * (above - below)).astype(np.uint8)
