"""A sheet of sample photographs with their ground truth, on which a wrong axis stands out."""

import io
import math
import warnings

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from salbench.datasets.dataset import Dataset
from salbench.datasets.gaze.recording import Shape
from salbench.reports import bitmaps
from salbench.reports.figures.style import RC, literal

SAMPLES = 12
_COLUMNS = 4
_TILE_INCHES = 2.6
_TILE_PIXELS = 480
_MOST_DOTS = 400
_MARK = (90, 255, 235)


def truth_sheet(dataset: Dataset, title: str, extension: str) -> bytes:
    """Return the sheet as a file. Its samples are spread evenly over the data set."""
    has_points = dataset.kind == "fixations" and dataset.truth_format != "densities"
    gaze = dataset.read_gaze() if has_points else {}
    names = [name for name in gaze if len(gaze[name].points)] or list(gaze) or dataset.names
    places = np.linspace(0, len(names) - 1, min(SAMPLES, len(names))).round().astype(int)
    columns = min(_COLUMNS, len(places))
    rows = math.ceil(len(places) / columns)

    # A name in a script that the fonts lack is drawn as boxes, which needs no warning.
    with mpl.rc_context(RC), warnings.catch_warnings(action="ignore", category=UserWarning):
        size = max(columns, 2) * _TILE_INCHES, rows * _TILE_INCHES * 0.9 + 0.4
        figure = Figure(figsize=size, layout="constrained")
        label = " (synthetic)" if dataset.synthetic else ""
        heading = f"{title}{label}: {len(places)} of {len(dataset.names)} images"
        figure.suptitle(literal(heading, width=80), size=11)
        for number, place in enumerate(places, 1):
            ax, name = figure.add_subplot(rows, columns, number), names[place]
            draw = _draw_points if has_points else _draw_region
            caption = draw(ax, dataset, name)
            ax.set_title(literal(f"{name}: {caption}", width=48))
            ax.set_axis_off()
        file = io.BytesIO()
        metadata = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(extension)
        figure.savefig(file, format=extension, dpi=150, metadata=metadata)
    return file.getvalue()


def _draw_points(ax: Axes, dataset: Dataset, name: str) -> str:
    """Draw the fixations at the pixels that are scored, and return a caption."""
    gaze = dataset.read_gaze()[name]
    _draw_photo(ax, dataset, name, gaze.frame)
    dots = np.floor(gaze.points[:: 1 + len(gaze.points) // _MOST_DOTS]) + 0.5
    ax.scatter(
        dots[:, 0],
        dots[:, 1],
        s=12,
        color=np.divide(_MARK, 255),
        edgecolors="black",
        linewidths=0.5,
    )
    drawn = f"{len(dots)} of " if len(dots) < len(gaze.points) else ""
    return f"{drawn}{len(gaze.points)} fixation{'' if len(gaze.points) == 1 else 's'}"


def _draw_region(ax: Axes, dataset: Dataset, name: str) -> str:
    """Tint the photo with a mask or a density, and return a caption."""
    if dataset.kind == "objects":
        truth = dataset.read_mask(name) / 255
    else:
        truth = dataset.read_density(name)
        truth = truth / truth.max()
    height, width = truth.shape
    photo_shape = _draw_photo(ax, dataset, name, (height, width))
    small = bitmaps.within(truth, _TILE_PIXELS)
    tint = np.dstack([np.broadcast_to(np.divide(_MARK, 255), (*small.shape, 3)), 0.45 * small])
    ax.imshow(tint.clip(0, 1), extent=(0, width, height, 0))
    if min(small.shape) > 1 and small.min() < 0.5 < small.max():
        ax.contour(
            small,
            [0.5],
            colors="black",
            linewidths=0.6,
            origin="upper",
            extent=(0, width, height, 0),
        )
    caption = f"{width}×{height}"
    if photo_shape and photo_shape != (height, width):
        caption += f", on a photo of {photo_shape[1]}×{photo_shape[0]}"
    return caption


def _draw_photo(ax: Axes, dataset: Dataset, name: str, shape: Shape) -> Shape | None:
    """Stretch the photo, or plain grey, over the ground truth's pixels. Return the photo's size."""
    photo = dataset.read_photo(name) if name in dataset.images else None
    grey = np.full((1, 1, 3), 110, np.uint8)
    shown = grey if photo is None else bitmaps.within(photo, _TILE_PIXELS)
    ax.imshow(shown, extent=(0, shape[1], shape[0], 0))
    ax.set_autoscale_on(False)
    return None if photo is None else (photo.shape[0], photo.shape[1])
