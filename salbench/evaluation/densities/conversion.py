"""A map made into a density: blurred, sent through a rising curve, and times a centre bias.

The model is that of Kümmerer, Wallis and Bethge, "Information-theoretic model comparison unifies
saliency metrics", PNAS 2015.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from salbench.arrays import as_plane
from salbench.metrics import ModelDensity
from salbench.metrics.fixations.blur import Blur, Shape
from salbench.metrics.maps import resized


@dataclass(frozen=True)
class Conversion:
    """How one method's maps become densities. Both of its curves are piecewise linear."""

    stretch: bool  # each map to [0, 1] first; otherwise the maps share one scale
    blur: float  # σ, as a share of the longer side
    levels: tuple[float, ...]  # of the blurred map
    gains: tuple[float, ...]  # at those levels, rising to 1
    aspect: float  # the centre bias's width over its height, each as a share of that side
    center: tuple[float, ...]  # at even steps from the centre to the corners, starting at 1
    top_over_median: float  # the gain of the brightest hundredth of pixels over the median pixel's

    def density(self, saliency: Any, shape: Shape) -> ModelDensity:
        return next(densities_by([self], saliency, shape))

    def center_over_edge(self) -> float:
        """Return the bias at the centre, over its geometric mean at the middles of the edges."""
        radii = radius(np.array([0.5, 0]), np.array([0, 0.5]), self.aspect)
        return float(np.prod(_along(self.center, radii)) ** -0.5)


def densities_by(
    conversions: Iterable[Conversion], saliency: Any, shape: Shape
) -> Iterator[ModelDensity]:
    """Yield one map's density under each conversion. Those that blur alike share that work."""
    from salbench.metrics.fixations.kernels import fill_gains

    plane = as_values(saliency, shape)

    @cache
    def blurred(share: float, stretch: bool) -> np.ndarray:
        return map_blur(share, shape).of_map(stretched(plane) if stretch else plane).ravel()

    for each in conversions:
        gains, curve = np.empty(shape), np.array([each.levels, each.gains], float)
        bias = _center_bias(each.center, each.aspect, shape).ravel()
        fill_gains(gains.ravel(), blurred(each.blur, each.stretch), curve[0], curve[1], bias)
        gains /= gains.sum()
        yield ModelDensity.unchecked(gains)


def as_values(saliency: Any, shape: Shape) -> np.ndarray:
    """Return a map as floats at the image's size.

    Eight bits become [0, 1], and a density becomes a multiple of the uniform density.
    """
    if isinstance(saliency, ModelDensity):
        return saliency.at_size(shape) * (shape[0] * shape[1])
    plane = as_plane(saliency, "map")
    values = np.divide(
        plane, np.iinfo(plane.dtype).max if plane.dtype.kind == "u" else 1, dtype=float
    )
    if values.min() == values.max():  # interpolation would add rounding noise, to be stretched
        return np.full(shape, values[0, 0])
    return values if values.shape == shape else resized(values, shape, "bilinear")


def stretched(plane: np.ndarray) -> np.ndarray:
    return (plane - plane.min()) / (np.ptp(plane) or 1)


def map_blur(share: float, shape: Shape) -> Blur:
    return Blur(share * max(shape), "nearest")


def radius(down: np.ndarray, across: np.ndarray, aspect: float) -> np.ndarray:
    """Return the elliptical distance from the centre: 0 there, and 1 in the corners.

    The places are given as fractions of the sides.
    """
    return 2 * np.sqrt((((down - 0.5) * aspect) ** 2 + (across - 0.5) ** 2) / (aspect**2 + 1))


def _along(center: tuple[float, ...], radii: np.ndarray) -> np.ndarray:
    return np.interp(radii, np.linspace(0, 1, len(center)), center)


@lru_cache(maxsize=5)
def _center_bias(center: tuple[float, ...], aspect: float, shape: Shape) -> np.ndarray:
    down, across = ((np.arange(side) + 0.5) / side for side in shape)
    return _along(center, radius(down[:, None], across, aspect))
