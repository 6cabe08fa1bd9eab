"""Gaussian blur of points and of maps, and MATLAB's resizing: filters that act on each axis."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

Shape = tuple[int, int]
Border = Literal["zero", "reflect", "nearest", "periodic"]

_PADDING = {"zero": "constant", "reflect": "symmetric", "nearest": "edge"}
_BAND = 48  # lines filtered by one matrix product


class Factors(NamedTuple):
    """A map as the product `down @ across.T`. Each column is a profile along one axis."""

    down: np.ndarray
    across: np.ndarray


@dataclass(frozen=True)
class Blur:
    """SciPy's Gaussian filter. A periodic one wraps round at `period`, with zeros up to there."""

    sigma: float
    border: Border = "zero"
    reach: float = 4  # in σ
    period: int = 0

    @classmethod
    def low_pass(cls, shape: Shape, cycles: float) -> "Blur":
        """Return MIT's Fourier filter. It halves `cycles` on the image padded to a power of two."""
        period = 2 ** math.ceil(math.log2(max(*shape, 2)))
        return cls(period * math.sqrt(math.log(2) / 2) / (math.pi * cycles), "periodic", 6, period)

    @property
    def radius(self) -> int:
        return int(self.reach * self.sigma + 0.5)

    @property
    def kernel(self) -> np.ndarray:
        """The filter's weights along one axis, with a peak of 1."""
        offsets = np.arange(-self.radius, self.radius + 1)
        return np.exp(-0.5 * (offsets / self.sigma) ** 2) if self.radius else np.ones(1)

    def of_points(
        self, pixels: np.ndarray, shape: Shape, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Blur a few pixels, given as flat indices, by adding up small patches.

        The result equals the filter's, up to a constant factor.
        """
        from salbench.metrics.fixations.kernels import add_patches

        down, across = self.factors_of_points(pixels, shape, weights)
        wraps = self.border == "periodic" and shape[1] + self.radius > self.period
        blurred, columns = np.zeros(shape), pixels % shape[1]
        add_patches(blurred, down.T, across.T, columns, shape[1] if wraps else self.radius)
        return blurred

    def factors_of_points(
        self, pixels: np.ndarray, shape: Shape, weights: np.ndarray | None = None
    ) -> Factors:
        """Return the factors of what `of_points` returns, with a column for each point."""
        from salbench.metrics.fixations.kernels import spread

        rows, columns = np.divmod(pixels, shape[1])
        down = spread(rows, self._sources(shape[0]), self.kernel, shape[0])
        across = spread(columns, self._sources(shape[1]), self.kernel, shape[1])
        if weights is not None:
            down *= weights[:, None]
        return Factors(down.T, across.T)

    def is_quicker_on(self, factors: Factors) -> bool:
        """Return whether `of_factors` takes fewer multiplications than `of_map`."""
        (height, columns), width = factors.down.shape, len(factors.across)
        pixels, taps = height * width, 2 * self.radius + _BAND
        return columns * (pixels + (height + width) * taps) < 2 * pixels * taps

    def of_factors(self, factors: Factors) -> np.ndarray:
        """Blur the map that has these factors."""
        return self._down(factors.down) @ self._down(factors.across).T

    def of_map(self, plane: np.ndarray) -> np.ndarray:
        if not self.radius:
            return plane.astype(float)
        return np.ascontiguousarray(self._down(self._down(plane.astype(float, copy=False).T).T))

    def weights(self, places: np.ndarray, side: int) -> np.ndarray:
        """Return how much each pixel of a line adds to the value at each of these places."""
        from salbench.metrics.fixations.kernels import gather

        kernel = self.kernel
        return gather(places.astype(np.intp), self._sources(side), kernel / kernel.sum(), side)

    def down_at(self, rows: np.ndarray, plane: np.ndarray) -> np.ndarray:
        """Blur a map only downwards, and return only these rows, in the map's precision."""
        # Sorted rows lie close together, so each band of them reads only a part of the map.
        in_order, places = np.unique(rows, return_inverse=True)
        weights = self.weights(in_order, len(plane)).astype(plane.dtype)
        return _multiplied(_in_bands(weights), plane)[places]

    def _down(self, plane: np.ndarray) -> np.ndarray:
        return _multiplied(_bands_of(self, len(plane)), plane)

    @lru_cache(maxsize=64)  # noqa: B019 - a Blur is only a few numbers
    def _sources(self, side: int) -> np.ndarray:
        """Return which pixel each place of a padded line repeats, or -1 for none."""
        if self.border == "periodic":
            wrapped = np.arange(-self.radius, side + self.radius) % self.period
            return np.where(wrapped < side, wrapped, -1)
        padded = np.pad(np.arange(1, side + 1), self.radius, _PADDING[self.border])  # type: ignore[call-overload]
        return padded - 1


class _Band(NamedTuple):
    """Some rows of a filter's matrix, without the zeros at their ends."""

    made: slice  # the lines of the result
    weights: np.ndarray
    used: slice  # the lines of the input


@lru_cache(maxsize=32)
def _bands_of(blur: Blur, side: int) -> list[_Band]:
    return _in_bands(blur.weights(np.arange(side), side))


def _in_bands(weights: np.ndarray) -> list[_Band]:
    bands = []
    for top in range(0, len(weights), _BAND):
        made = slice(top, min(top + _BAND, len(weights)))
        first, last = np.flatnonzero(weights[made].any(axis=0))[[0, -1]]
        used = slice(first, last + 1)
        bands.append(_Band(made, weights[made, used].copy(), used))
    return bands


def _multiplied(bands: list[_Band], plane: np.ndarray) -> np.ndarray:
    """Return the matrix that has these bands, times the plane."""
    product = np.empty((bands[-1].made.stop, plane.shape[1]), bands[0].weights.dtype)
    for made, weights, used in bands:
        np.matmul(weights, plane[used], out=product[made])
    return product


def imresize(plane: np.ndarray, shape: Shape, scale: float | None = None) -> np.ndarray:
    """Resize as MATLAB's cubic `imresize` does, which mirrors the borders and keeps overshoot.

    `scale` is the factor that MATLAB was given, if `shape` was rounded up from it.
    """
    down, across = (
        _cubic_weights(old, new, scale or new / old)
        for old, new in zip(plane.shape, shape, strict=True)
    )
    return np.linalg.multi_dot([down, plane.astype(float, copy=False), across.T])


def _cubic_weights(old: int, new: int, scale: float) -> np.ndarray:
    narrowing = min(scale, 1)  # the kernel widens to shrink without aliasing
    centres = (np.arange(new)[:, None] + 0.5) / scale - 0.5
    reach = math.ceil(2 / narrowing)
    taps = np.floor(centres).astype(int) + np.arange(-reach, reach + 2)
    x = np.abs(centres - taps) * narrowing
    cubic = np.where(x <= 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    cubic *= x < 2
    taps %= 2 * old
    mirrored = np.minimum(taps, 2 * old - 1 - taps)
    weights = np.zeros((new, old))
    np.add.at(weights, (np.arange(new)[:, None], mirrored), cubic / cubic.sum(1, keepdims=True))
    return weights
