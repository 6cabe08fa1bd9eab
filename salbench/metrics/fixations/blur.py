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

    def _down(self, plane: np.ndarray) -> np.ndarray:
        filtered = np.empty(plane.shape)
        for lines, weights, used in _bands(self, len(plane)):
            np.matmul(weights, plane[used], out=filtered[lines])
        return filtered

    @lru_cache(maxsize=64)  # noqa: B019 - a Blur is only a few numbers
    def _sources(self, side: int) -> np.ndarray:
        """Return which pixel each place of a padded line repeats, or -1 for none."""
        if self.border == "periodic":
            wrapped = np.arange(-self.radius, side + self.radius) % self.period
            return np.where(wrapped < side, wrapped, -1)
        padded = np.pad(np.arange(1, side + 1), self.radius, _PADDING[self.border])  # type: ignore[call-overload]
        return padded - 1


@lru_cache(maxsize=32)
def _bands(blur: Blur, side: int) -> list[tuple[slice, np.ndarray, slice]]:
    """Return the filter's matrix in bands, without its zeros.

    Each band has the lines that it makes, its weights, and the lines that it reads.
    """
    weights, bands = blur.weights(np.arange(side), side), []
    for lines in (slice(top, top + _BAND) for top in range(0, side, _BAND)):
        first, last = np.flatnonzero(weights[lines].any(axis=0))[[0, -1]]
        used = slice(first, last + 1)
        bands.append((lines, weights[lines, used].copy(), used))
    return bands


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
