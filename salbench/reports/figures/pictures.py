"""Figures made of images and maps, called like those in `plots`."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D

from salbench.errors import InputError
from salbench.reports import bitmaps, grid, images
from salbench.reports.figures.drawing import Rows, Source, data_row
from salbench.reports.figures.style import DPI, LEADING, SMALL, literal, wrap
from salbench.reports.view import View
from salbench.runs.record import ReportSettings
from salbench.runs.report_settings import PHOTO, TRUTH

Picture = np.ndarray | None
_PIXELS_PER_INCH = 200
_COARSEST = 160
_MISSING = 225  # the grey of a tile whose file has gone
_FRAME = 140  # a grey that shows against a black mask and against white paper


def map_grid(
    ax: Axes,
    results: Source,
    dataset: str | Sequence[str],
    *,
    settings: ReportSettings | None = None,
    count: int = 6,
    methods_in: Literal["rows", "columns"] | None = None,
) -> Rows:
    """Draw sample images of one or more data sets, each method's maps, and the ground truth."""
    view = View.of(results, settings)
    datasets = [dataset] if isinstance(dataset, str) else list(dataset)
    methods_in = methods_in or view.settings.grid.methods_in or "rows"
    samples = {name: images.samples(view, name, count)[0] for name in datasets}
    tiles = grid.tiles_of(view, datasets)
    strips = [_ordered_strip(view, d, image, tiles) for d in datasets for image in samples[d]]
    titles = [literal(tile.title) for tile in tiles]
    breaks = np.cumsum([len(names) for names in samples.values()])[:-1].tolist()
    photo_at = next(i for i, tile in enumerate(tiles) if tile.name == PHOTO and not tile.is_map)
    middles = draw_strips(ax, strips, titles, [], methods_in, breaks, photo_at).middles

    titled, headed = (ax.yaxis, ax.xaxis) if methods_in == "rows" else (ax.xaxis, ax.yaxis)
    highlight = view.highlight(*datasets)
    bold = [literal(tile.title) for tile in tiles if tile.is_map and tile.name == highlight]
    for label in titled.get_ticklabels():
        label.set_fontweight("bold" if label.get_text() in bold else "normal")
    if len(datasets) > 1:
        headings = [literal(view.dataset_label(name), width=12) for name in datasets]
        places = [part.mean() for part in np.split(middles, breaks)]
        headed.set_ticks(places, headings, linespacing=LEADING)
    return [
        _scored(view, d, method, images.grid_metric(view, d), index)
        for d in datasets
        for index in map(view.record.datasets[d].images.index, samples[d])
        for method in grid.methods_of(view, datasets)
        if method in view.scored(d)
    ]


def best_and_worst(
    ax: Axes,
    results: Source,
    dataset: str,
    method: str,
    *,
    settings: ReportSettings | None = None,
    count: int = 4,
) -> Rows:
    """Draw a method's `count` best images, and then its worst, by MAE or AUC."""
    view = View.of(results, settings)
    record, ranked = view.record.datasets[dataset], images.worst_first(view, dataset, method)
    if not ranked:
        raise InputError(f"the run has no scores of {method}'s single images on {dataset}")
    best = ranked[::-1][: min(count, (len(ranked) + 1) // 2)]
    worst = ranked[: min(count, len(ranked) // 2)][::-1]
    rows = [
        _scored(view, dataset, method, images.ranking_metric(view, dataset), index)
        | {"among": among}
        for among, indices in (("best", best), ("worst", worst))
        for index in indices
    ]
    strips = [_strip(view, dataset, row["image"], [method]) for row in rows]
    labels = ["Image", literal(view.label(method), width=14), grid.TRUTH_TITLES[record.kind]]
    headings = [f"{row['among'].capitalize()}\n{row['value']:.3f}" for row in rows]
    draw_strips(ax, strips, labels, headings, "rows", breaks=[len(best)])
    return rows


def dictionaries(ax: Axes, results: Source, *, columns: int = 3) -> Rows:
    """Draw Qian et al.'s figure 1: the long-term dictionary, an image and its short-term one."""
    exhibit = _exhibit(results, "qian2013")
    shown = {n: _mosaic(p) if p.ndim == 4 else bitmaps.as_8_bits(p) for n, p in exhibit.items()}
    _draw_captioned(ax, shown, columns, DPI)  # an atom has only a few pixels to lose
    return [
        {"dictionary": name, "atom": index, "rgb_by_row": bitmaps.as_8_bits(atom).tobytes().hex()}
        for name, atoms in exhibit.items()
        if atoms.ndim == 4
        for index, atom in enumerate(atoms)
    ]


def stages(ax: Axes, results: Source, *, columns: int = 5) -> Rows:
    """Draw Zhai et al.'s figure 1: the stages of the method on one image."""
    exhibit = _exhibit(results, "zhai2021")
    _draw_captioned(
        ax, {name: bitmaps.as_8_bits(stage) for name, stage in exhibit.items()}, columns
    )
    return [
        {"stage": name, "height": stage.shape[0], "width": stage.shape[1], "mean": stage.mean()}
        for name, stage in exhibit.items()
    ]


def natural_width(ax: Axes) -> float:
    """Return the most inches that a grid fills without looking coarse."""
    return max(ax.images[0].get_size()[1] / _COARSEST, 1)


def _exhibit(results: Source, method: str) -> dict[str, np.ndarray]:
    exhibit = View.of(results).results.exhibit(method)
    if not exhibit:
        raise InputError(f"the run holds no pictures of {method}'s stages")
    return exhibit


def _scored(view: View, dataset: str, method: str, metric: str, index: int) -> dict:
    return data_row(view, dataset, method) | {
        "image": view.record.datasets[dataset].images[index],
        "metric": metric,
        "value": view.own(dataset, method, metric)[index],
    }


def _strip(view: View, dataset: str, image: str, methods: list[str]) -> list[Picture]:
    photo = view.pictures.photo(dataset, image)
    return [photo, *view.pictures.maps_and_truth(dataset, image, methods)]


def _ordered_strip(view: View, dataset: str, image: str, tiles: list[grid.Tile]) -> list[Picture]:
    methods = [tile.name for tile in tiles if tile.is_map and tile.name in view.scored(dataset)]
    photo, *maps, truth = _strip(view, dataset, image, methods)
    by_method, others = dict(zip(methods, maps, strict=True)), {PHOTO: photo, TRUTH: truth}
    return [by_method.get(tile.name) if tile.is_map else others[tile.name] for tile in tiles]


class Places(NamedTuple):
    """Where the pictures of some strips lie, in the data coordinates of their Axes."""

    starts: np.ndarray  # of each strip
    sizes: np.ndarray  # each strip's breadth
    offsets: np.ndarray  # of each picture along its strip
    length: int  # of every picture along its strip

    @property
    def middles(self) -> np.ndarray:
        return self.starts + self.sizes / 2


def draw_strips(
    ax: Axes,
    strips: list[list[Picture]],
    labels: list[str],
    headings: list[str],
    labels_name: str,
    breaks: Sequence[int] = (),
    photo_at: int = 0,
) -> Places:
    """Draw the pictures of each image as one strip, and return where they lie.

    A strip keeps its image's proportions, and a wider gap comes before each strip in `breaks`.
    They are joined into one array: a hundred separate images would take seconds to save.
    """
    if all(strip[photo_at] is None for strip in strips):  # maps can be scored without photographs
        strips = [strip[:photo_at] + strip[photo_at + 1 :] for strip in strips]
        labels = labels[:photo_at] + labels[photo_at + 1 :]
    upright = labels_name == "rows"  # a strip runs down the page
    shapes = [next((p.shape[:2] for p in strip if p is not None), (3, 4)) for strip in strips]
    breadths = np.clip([w / h if upright else h / w for h, w in shapes], 0.2, 5)
    pixels = _axes_inches(ax) * _PIXELS_PER_INCH
    length = int(np.clip(pixels / (breadths.sum() if upright else len(labels)), 24, 200))
    gap = max(2, length // 30)
    sizes = np.rint(breadths * length).astype(int)
    starts = np.cumsum([0, *(sizes[:-1] + gap)])
    for first in breaks:
        starts[first:] += 4 * gap
    offsets = np.arange(len(labels)) * (length + gap)

    extent = (offsets[-1] + length, starts[-1] + sizes[-1])
    paper = np.full((*(extent if upright else extent[::-1]), 3), 255, np.uint8)
    for strip, start, size in zip(strips, starts, sizes, strict=True):
        for picture, offset in zip(strip, offsets, strict=True):
            along, across = slice(offset, offset + length), slice(start, start + size)
            tile = paper[along, across] if upright else paper[across, along]
            if picture is None:
                tile[:] = _MISSING
            else:
                tile[:] = bitmaps.as_rgb(bitmaps.resized(picture, *tile.shape[:2]))
            edges = [0, -1] if length < 120 else [0, 1, -2, -1]
            tile[edges] = tile[:, edges] = _FRAME

    _show(ax, paper)
    named, headed = (ax.yaxis, ax.xaxis) if upright else (ax.xaxis, ax.yaxis)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    named.set_ticks(offsets + length / 2, labels, size=8 if upright else SMALL, linespacing=LEADING)
    places = Places(starts, sizes, offsets, length)
    headed.set_ticks(places.middles[: len(headings)], headings, linespacing=LEADING)
    ax.set_frame_on(False)
    return places


def _draw_captioned(
    ax: Axes, pictures: dict[str, np.ndarray], columns: int, per_inch: int = _PIXELS_PER_INCH
) -> None:
    """Draw pictures in rows, with lettered captions. The Axes' data coordinates are inches."""
    width, gap, points = _axes_inches(ax), 0.08, 8
    columns = min(columns, len(pictures))
    cell = (width - gap * (columns - 1)) / columns
    # The tallest fills its cell, and the others are no taller.
    height = cell * min(max(p.shape[0] / p.shape[1] for p in pictures.values()), 1.2)
    items, top = list(enumerate(pictures.items())), 0.0
    for row in (items[start : start + columns] for start in range(0, len(items), columns)):
        lines = 1
        for index, (name, picture) in row:
            middle = (index % columns + (columns - len(row)) / 2) * (cell + gap) + cell / 2
            inches = min(cell / picture.shape[1], height / picture.shape[0])  # to a pixel
            half, tall = inches * picture.shape[1] / 2, inches * picture.shape[0]
            scale = min(1.0, inches * per_inch)
            small = bitmaps.resized(picture, *(round(side * scale) for side in picture.shape[:2]))
            extent = (middle - half, middle + half, top + height, top + height - tall)
            _show(ax, bitmaps.as_rgb(small), extent)
            caption = wrap(f"({chr(ord('a') + index)}) {name}", cell, points)
            ax.text(
                middle,
                top + height + 0.04,
                "\n".join(caption),
                ha="center",
                va="top",
                size=points,
                linespacing=LEADING,
            )
            lines = max(lines, len(caption))
        top += height + 0.1 + lines * 1.25 * points / 72
    ax.set(xlim=(0, width), ylim=(top - 0.05, 0), xticks=[], yticks=[], frame_on=False)


class _Picture(AxesImage):
    """RGBA bytes, which need none of Matplotlib's slow conversions through floating point."""

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        pixels, box = np.asarray(self.get_array()), self.get_window_extent(renderer)
        room = self.axes.bbox.padded(1)
        if not (room.contains(box.x0, box.y0) and room.contains(box.x1, box.y1)):
            return super().make_image(renderer, magnification, unsampled)  # the user has zoomed in
        height, width = pixels.shape[:2]
        if unsampled:
            scale = Affine2D().scale(box.width / width, box.height / height)
            return np.ascontiguousarray(pixels[::-1]), box.x0, box.y0, scale
        size = (round(box.height * magnification), round(box.width * magnification))
        return np.ascontiguousarray(bitmaps.resized(pixels, *size)[::-1]), box.x0, box.y0, None


def _show(ax: Axes, rgb: np.ndarray, extent: tuple | None = None) -> None:
    picture = _Picture(ax, interpolation="none", origin="upper")
    picture.set_data(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA))
    picture.set_extent(extent or picture.get_extent())
    ax.add_image(picture)
    ax.set_aspect("equal")


def _mosaic(atoms: np.ndarray) -> np.ndarray:
    """Return atoms in rows, ruled apart, and enlarged so that no viewer blurs their pixels."""
    count, side = atoms.shape[:2]
    columns = int(np.ceil(np.sqrt(count * 4 / 3)))
    rows = int(np.ceil(count / columns))
    tiles = np.full((rows * columns, side * 4 + 3, side * 4 + 3, 3), 255, np.uint8)
    tiles[:count, :-3, :-3] = bitmaps.as_8_bits(atoms).repeat(4, axis=1).repeat(4, axis=2)
    paper = tiles.reshape(rows, columns, *tiles.shape[1:]).swapaxes(1, 2)
    return paper.reshape(rows * tiles.shape[1], -1, 3)[:-3, :-3]


def _axes_inches(ax: Axes) -> float:
    return float(ax.bbox.width / ax.figure.dpi)
