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
from salbench.metrics.fixations.blur import Blur, Shape
from salbench.metrics.maps import prepare_map


class ModelDensity:
    """A model's probability for each pixel, or with `log` its natural logarithm, up to a factor.

    Score it in a map's place: nothing stretches it, and each metric gets the map that suits it.
    Shuffled AUC also needs `mean_density`, the mean of the model's densities over the data set.
    """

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

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def at_size(self, shape: Shape) -> np.ndarray:
        """Return the probabilities of the pixels of an image of this shape."""
        if self.values.shape == shape:
            return self.values
        if self.values.size > shape[0] * shape[1] and self.values.min() < self.values.max():
            values = cv2.resize(self.values, shape[::-1], interpolation=cv2.INTER_AREA)
        else:
            values = prepare_map(self.values, shape, "bilinear")
        return values / values.sum()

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


def stretched_density(values: np.ndarray, shape: Shape) -> np.ndarray:
    """Stretch a density over an image of any shape, such as a landscape one over a portrait."""
    if values.shape == shape:
        return values
    stretched = cv2.resize(values, shape[::-1], interpolation=cv2.INTER_LINEAR)
    return stretched / (stretched.sum() or 1)


def best_for_similarity(
    density: np.ndarray, expected: np.ndarray, blur: Blur, fixations: float
) -> np.ndarray:
    """The map with the highest expected SIM against so many blurred draws from `density`.

    At the optimum every pixel is the same quantile of its blurred draws, whose mean is `expected`.
    They are taken as gamma-distributed, with Wilson and Hilferty's formula for the quantiles.
    """
    from scipy.optimize import brentq

    kernel = blur.kernel / blur.kernel.sum()
    squared = Blur(blur.sigma / np.sqrt(2), blur.border, blur.reach, blur.period)
    second_moment = squared.of_map(density) * (kernel @ kernel) ** 2
    mean = np.maximum(expected, 1e-150)
    spread = np.sqrt((second_moment / mean**2 - 1).clip(0, 1e12) / (9 * fixations))

    def quantile(z: float, step: int = 1) -> np.ndarray:
        some = spread[::step, ::step]
        root = (1 + some * (z - some)).clip(0)
        return mean[::step, ::step] * root * root * root

    step = max(1, int(blur.sigma / 3))
    total = mean[::step, ::step].sum()
    if not quantile(0, step).sum() < total < quantile(8, step).sum():
        return expected
    return quantile(brentq(lambda z: quantile(z, step).sum() - total, 0, 8, xtol=1e-6))
