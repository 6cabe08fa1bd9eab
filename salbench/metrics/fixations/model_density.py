"""A prediction that is a probability density, and the best map that it implies for each metric.

See Kümmerer, Wallis and Bethge, "Saliency benchmarking made easy: separating models, maps and
metrics", ECCV 2018.
"""

import copy
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from salbench.arrays import as_plane
from salbench.errors import InputError
from salbench.metrics.fixations.blur import Blur, Factors, Shape
from salbench.metrics.maps import prepare_map, refuse_rotated, resized

_ROUNDING_NOISE = 5e-7  # as a share of a value. OpenCV weighs areas in single precision.
_MOST_FLAT_BY_CHANCE = 0.002  # of a smooth density's pixels. So few can hardly move an AUC.


class ModelDensity:
    """A model's probability for each pixel, or with `log` its natural logarithm, up to a factor.

    Score it in a map's place: nothing stretches it, and each metric gets the map that suits it.
    Shuffled AUC also needs `mean_density`, the mean of the model's densities over the data set.
    """

    factors: Factors | None = None  # of `values`, if they are known; they make a blur quicker

    def __init__(self, values: Any, *, log: bool = False, mean_density: Any = None) -> None:
        self.mean_density = None if mean_density is None else MeanDensity.of(mean_density)
        if log:
            plane = as_plane(values, "log-density", is_log=True).astype(float, order="C")
            plane = np.exp(plane - plane.max())
        else:
            plane = as_plane(values, "density")
            if plane.min() < 0:
                raise InputError("the density has negative values; is it a log-density?")
        total = plane.sum(dtype=float)
        if not 0 < total < np.inf:
            raise InputError(f"the density sums to {total:g}")
        self.values = np.divide(plane, total, dtype=float, order="C")

    @classmethod
    def unchecked(
        cls,
        probabilities: np.ndarray,
        mean_density: "MeanDensity | None" = None,
        factors: Factors | None = None,
    ) -> "ModelDensity":
        """Wrap an array of float64 that is known to sum to 1, without reading or copying it."""
        density = cls.__new__(cls)
        density.values, density.mean_density, density.factors = probabilities, mean_density, factors
        return density

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def at_size(self, shape: Shape) -> np.ndarray:
        """Return the probabilities of the pixels of an image of this shape."""
        if self.values.shape == shape:
            return self.values
        refuse_rotated(self.values.shape, shape)
        if self.values.min() == self.values.max():  # interpolation would add rounding noise
            values = np.full(shape, self.values[0, 0])
        else:
            values = _shrunk_or_enlarged(self.values, shape)
        return values / values.sum()

    def resized(self, shape: Shape) -> "ModelDensity":
        """Return `at_size` as a density. An enlarged one gets factors, from its few rows."""
        if self.values.shape == shape:
            return self
        values, rows, factors = self.at_size(shape), len(self.values), None
        is_enlarged = 2 * rows <= shape[0] and self.values.shape[1] <= shape[1]
        if is_enlarged:
            down = resized(np.eye(rows), (shape[0], rows), "bilinear")
            across = resized(self.values, (rows, shape[1]), "bilinear").T
            factors = Factors(down / (down.sum(axis=0) @ across.sum(axis=0)), across)
        return ModelDensity.unchecked(values, self.mean_density, factors)

    def is_resizing_corrected(self, shape: Shape) -> bool:
        """Return whether 0.2.0 resized it to this shape in a way that gave other scores."""
        values = self.values
        if values.shape == shape or values.min() == values.max():
            return False
        if _would_skip_pixels(values.shape, shape):
            return True
        if values.size <= shape[0] * shape[1]:  # it was rounded if it looked like an 8-bit map
            return prepare_map(values, values.shape, "bilinear").dtype == np.uint8
        # Noise ranked the pixels of the parts that are flat, or nearly so.
        with_noise = _by_area(values, shape)
        is_changed = _without_noise(with_noise, values) != with_noise
        return bool(is_changed.mean() > _MOST_FLAT_BY_CHANCE)

    def blurred(self, blur: Blur) -> np.ndarray:
        """Return the probabilities after a blur."""
        if self.factors and blur.is_quicker_on(self.factors):
            return blur.of_factors(self.factors)
        return blur.of_map(self.values)

    def with_mean(self, mean_density: Any) -> "ModelDensity":
        """Return the same density with the mean that shuffled AUC divides it by."""
        joined = copy.copy(self)
        joined.mean_density = None if mean_density is None else MeanDensity.of(mean_density)
        return joined


@dataclass(frozen=True, eq=False)
class MeanDensity:
    """A model's mean density over a data set, which is its centre bias.

    The MIT/Tübingen benchmark takes the mean over the other images. The mean over all of them
    ranks an image's pixels in the same way, since d / (d + others) rises with d / others.
    """

    values: np.ndarray  # they sum to 1
    is_resized: bool = False  # some of the densities in it had another size

    @classmethod
    def of(cls, values: Any) -> "MeanDensity":
        return values if isinstance(values, MeanDensity) else cls(ModelDensity(values).values)


def _shrunk_or_enlarged(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Shrink a density by area, or enlarge it bilinearly. It may need both, one for each side."""
    (rows, columns), (height, width) = values.shape, shape
    if _would_skip_pixels(values.shape, shape):
        values = _shrunk(values, (min(rows, height), min(columns, width)))
    if values.size > height * width:
        return _shrunk(values, shape)
    return resized(values, shape, "bilinear")


def _would_skip_pixels(source: tuple[int, ...], shape: Shape) -> bool:
    """Return whether resizing in one step would lose the probability of some pixels.

    If one side grows, OpenCV interpolates the other too. That skips pixels once the side shrinks
    to less than half.
    """
    (rows, columns), (height, width) = source, shape
    return (rows > 2 * height and columns < width) or (columns > 2 * width and rows < height)


def _shrunk(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Resize by area. Flat parts stay flat, or rounding noise would decide the ties of AUC."""
    return _without_noise(_by_area(values, shape), values)


def _by_area(values: np.ndarray, shape: Shape) -> np.ndarray:
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_AREA)


def _without_noise(shrunk: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Put the source's own values back where the shrunk ones differ only by rounding."""
    height, width = shrunk.shape
    # Whole factors weigh all pixels alike, so the ties hold and the smallest differences are real.
    if values.shape[0] % height == 0 and values.shape[1] % width == 0:
        return shrunk
    nearest = resized(values, (height, width), "nearest")
    return np.where(np.abs(shrunk - nearest) <= _ROUNDING_NOISE * nearest, nearest, shrunk)


def stretched_density(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Stretch a density over an image of any shape, such as a landscape one over a portrait."""
    if values.shape == shape:
        return values
    stretched = cv2.resize(values, shape[::-1], interpolation=cv2.INTER_LINEAR)
    return stretched / (stretched.sum() or 1)


def best_for_similarity(
    density: ModelDensity, expected: np.ndarray, blur: Blur, fixations: float
) -> np.ndarray:
    """Return the map with the best expected SIM against so many blurred draws from `density`.

    At the optimum every pixel is the same quantile of its blurred draws, whose mean is `expected`.
    They are taken as gamma-distributed, with Wilson and Hilferty's formula for the quantiles.
    """
    from scipy.optimize import brentq

    from salbench.metrics.fixations.kernels import fill_quantiles, turn_into_spreads

    kernel = blur.kernel / blur.kernel.sum()
    squared = Blur(blur.sigma / np.sqrt(2), blur.border, blur.reach, blur.period)
    spreads = density.blurred(squared)
    turn_into_spreads(spreads.ravel(), (kernel @ kernel) ** 2, expected.ravel(), float(fixations))

    # The quantile is chosen on a grid of pixels, so that their sum stays the same.
    step = max(1, int(blur.sigma / 3))
    some_means, some_spreads = expected[::step, ::step].ravel(), spreads[::step, ::step].ravel()
    total, some_quantiles = np.maximum(some_means, 1e-150).sum(), np.empty(len(some_means))

    def excess(z: float) -> float:
        fill_quantiles(some_quantiles, some_means, some_spreads, z)
        return some_quantiles.sum() - total

    if not excess(0.0) < 0 < excess(8.0):
        return expected
    best = np.empty(expected.shape)
    fill_quantiles(best.ravel(), expected.ravel(), spreads.ravel(), brentq(excess, 0, 8, xtol=1e-6))
    return best
