"""SUN: a pixel is salient when its patch's ICA responses are rare in natural images.

L. Zhang, M. Tong, T. Marks, H. Shan and G. Cottrell, "SUN: a Bayesian framework for saliency using
natural statistics", Journal of Vision 8(7), 2008; the ICA variant, which the authors released.

Deviations: the 362 filters and their distributions are retrained. The release has no default scale
and returns a map without its rim. Half scale and stretching that map over the whole image give the
score in Qian et al. (2013); `aligned` pads it instead, which scores higher.
"""

import numpy as np
from pydantic import Field

from salbench.algorithms import learned
from salbench.algorithms.learned import Learned
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.filters.filter_bank import correlate_in_blocks, valid_shape
from salbench.algorithms.parts.filters.learned_filters import load_filters
from salbench.algorithms.parts.filters.resampling import bicubic, bicubic_by
from salbench.algorithms.parts.flatness import is_flat
from salbench.algorithms.parts.scaling import unit
from salbench.errors import InputError


class Parameters(MethodParameters):
    filters: Learned = Field(Learned("sun-filters"), description="ICA filters with their σ and θ")
    scale: float = Field(0.5, gt=0, le=1, description="the image is first resized by this factor")
    aligned: bool = Field(
        False, description="pad the map's missing rim rather than stretch over it"
    )


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    filters, shapes = _model(parameters.filters)
    side = filters.shape[1]
    scale = max(parameters.scale, side / min(image.shape[:2]))
    reduced = np.rint(bicubic_by(image, scale).clip(0, 255))
    if is_flat(reduced):
        return np.zeros(image.shape[:2], np.float32)
    information = unit(self_information(reduced / reduced.std(), filters, shapes))
    if parameters.aligned:
        information = np.pad(information, ((side - 1) // 2, side // 2))
    return unit(bicubic(information, image.shape[:2]))


def self_information(image: np.ndarray, filters: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Return Σ |f|^θ over the filters' responses f, which is −ln p up to a constant."""
    total = np.zeros(valid_shape(image, filters), np.float32)
    for rows, batch, block in correlate_in_blocks(image, filters):
        # Unlike its power, NumPy's logarithm and exponential are vectorised on most processors.
        np.abs(block, out=block)
        with np.errstate(divide="ignore"):
            np.log(block, out=block)
        block *= shapes[batch, None]
        total[rows] += np.exp(block, out=block).sum(axis=1)
    return total


def _model(source: Learned) -> tuple[np.ndarray, np.ndarray]:
    """Return the filters, each divided by its σ, and their θ."""
    filters = load_filters(source)
    scales, shapes = (learned.numbers(source, name) for name in ("scales", "shapes"))
    if not all(len(filters) == values.size and (values > 0).all() for values in (scales, shapes)):
        raise InputError(f"{source} needs positive 'scales' and 'shapes', one for each filter")
    return filters / scales.reshape(-1, 1, 1, 1), shapes.ravel().astype(np.float32)
