"""GCS: region contrast with a centre prior, a mask of border regions and smoothing by colour.

M.-M. Cheng, N. Mitra, X. Huang, P. Torr and S.-M. Hu, "Global contrast based salient region
detection", IEEE TPAMI 37(3), 2015, as computed by the authors' library. The 2011 version is `rc`.

Deviations: the segmentation may take edges of equal weight in another order.
"""

import numpy as np
from pydantic import Field

from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.colours.palette import reduce_colours
from salbench.algorithms.parts.priors.frames import inset, uncrop
from salbench.algorithms.parts.regions.region_contrast import contrast, regions, soften
from salbench.algorithms.parts.regions.superpixels import histograms, paint
from salbench.algorithms.parts.scaling import unit

BAND = 0.02  # the border band's share of each side


class Parameters(MethodParameters):
    k: float = Field(50, ge=0, le=1e6, description="a larger one gives larger regions")
    min_size: int = Field(200, ge=20, le=10**9, description="pixels in the smallest region")
    spread: float = Field(0.4, ge=1e-3, description="σ² of the weight on distance between regions")
    border_share: float = Field(0.4, ge=0, description="contact that makes a region background")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    colours, distances = reduce_colours(image)
    if len(distances) <= 2:
        return colours.astype(np.float32)  # the rarer of two colours, if there are two
    labels = regions(image, k=parameters.k, min_size=parameters.min_size)
    counts = histograms(labels, colours, len(distances))
    height, width = labels.shape
    rows = histograms(labels, np.arange(height)[:, None], height)
    columns = histograms(labels, np.arange(width), width)

    off_centre = (_deviation(rows, height / 2) / height) ** 2
    off_centre += (_deviation(columns, width / 2) / width) ** 2
    values = contrast(labels, counts, distances, spread=parameters.spread)
    values = unit(values * np.exp(-9 * off_centre))

    band_height, band_width = (int(BAND * side + 0.5) for side in labels.shape)
    inner = inset(labels.shape, np.repeat([band_height, band_width], 2))
    foreground = border_contact(rows, columns, band_height, band_width) <= parameters.border_share

    by_colour = np.bincount(
        colours[inner].ravel(), (values * foreground).take(labels[inner]).ravel(), len(distances)
    )
    pixels = counts.sum(axis=0)
    by_colour = smooth_by_colour(unit(by_colour / pixels), distances, pixels)
    values = unit(counts @ by_colour / counts.sum(axis=1)) * foreground
    return soften(uncrop(paint(labels[inner], values), inner, labels.shape))


def border_contact(
    rows: np.ndarray, columns: np.ndarray, band_height: int, band_width: int
) -> np.ndarray:
    """Return each region's pixels in the border bands, relative to its extent along them.

    `rows` and `columns` count each region's pixels in each line of the image.
    """
    contact = np.zeros(len(rows))
    # Dividing by the other pair of bands' thickness follows the authors' library.
    for across, along, band, other_band in (
        (columns, rows, band_width, band_height),
        (rows, columns, band_height, band_width),
    ):
        inside = across[:, :band].sum(axis=1) + across[:, -band:].sum(axis=1)
        centres = along @ np.arange(along.shape[1]) / along.sum(axis=1)
        contact += inside / (4 * other_band * _deviation(along, centres[:, None]) + 1e-9)
    return contact


def smooth_by_colour(values: np.ndarray, distances: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Average each colour's value over the nearest tenth of the palette, itself included."""
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : max(2, (len(values) + 5) // 10)]
    near = np.take_along_axis(distances, nearest, axis=1)
    weights = (1 - near / near.sum(axis=1, keepdims=True)) * pixels[nearest]
    return unit(np.sum(weights * values[nearest], axis=1) / pixels[nearest].sum(axis=1))


def _deviation(lines: np.ndarray, origin: float | np.ndarray) -> np.ndarray:
    """Return the mean distance of each region's pixels from a line, given their counts by line."""
    return np.sum(lines * np.abs(np.arange(lines.shape[1]) - origin), axis=1) / lines.sum(axis=1)
