"""Where people look whatever the image shows: a kernel density of the other images' fixations.

Places are fractions of the image's sides, and the Gaussian is reflected at the borders. That blur
only damps each term of a cosine series, so one small matrix holds any number of fixations, serves
every image size, and gives up one image's fixations by a subtraction.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from salbench.errors import InputError
from salbench.metrics.fixations.blur import Factors, Shape

_BANDWIDTHS = 0.008, 0.5
_LEAST_SHARE = 1e-4  # of a mixture's broader part, so that no fixation is impossible
_ENOUGH_FIXATIONS = 20_000  # to hold out in choosing two numbers
_ENOUGH_ON_AN_IMAGE = 500


class Smoothing(NamedTuple):
    """A kernel density's σ, and the share of a broader density that is mixed in."""

    bandwidth: float
    share: float
    log_likelihood: float  # of the fixations held out, in bits over a uniform density


class CenterBias:
    """The centre bias of a data set, for any one image that is left out.

    `places` has each image's (n, 2) x and y as fractions, and `weights` has their weights.
    """

    def __init__(self, places: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> None:
        self._places, self._weights = places, weights
        self._seen = [index for index, each in enumerate(weights) if each.any()]

    @cached_property
    def smoothing(self) -> Smoothing:
        """The smoothing that best predicts one left-out image at a time.

        It mixes in a uniform density.
        """
        if len(self._seen) < 2:
            raise InputError("a centre bias needs fixations on two images or more")
        held_out = [self._seen[i] for i in sample([len(self._places[i]) for i in self._seen])]
        bases = {index: self._basis(index, _terms(_BANDWIDTHS[0])) for index in held_out}

        def at_fixations(bandwidth: float) -> np.ndarray:
            terms, values = _terms(bandwidth), []
            for index, (down, across) in bases.items():
                basis = down[:, :terms], across[:, :terms]
                series = self._series(index, bandwidth, basis)
                values.append(np.einsum("ij,ij->i", basis[0] @ series, basis[1]))
            return np.concatenate(values).clip(0)

        weights = np.concatenate([self._weights[i] / self._weights[i].sum() for i in held_out])
        return cross_validate(at_fixations, 1.0, weights, _BANDWIDTHS)

    def density(self, index: int, shape: Shape) -> np.ndarray:
        """Return the probability of each pixel, from every image but this one."""
        return self.density_and_factors(index, shape)[0]

    def density_and_factors(self, index: int, shape: Shape) -> tuple[np.ndarray, Factors | None]:
        """Return that density with its factors. It has none if the series had to be cut at 0."""
        bandwidth, share, _ = self.smoothing
        terms = _terms(bandwidth)
        down, across = (_cosines((np.arange(side) + 0.5) / side, terms) for side in shape)
        down = down @ self._series(index, bandwidth, self._basis(index, terms))
        values = down @ across.T
        is_cut = values.min() < 0
        if is_cut:
            np.maximum(values, 0, out=values)
        scale = (1 - share) / max(values.sum(), 1e-300)
        values *= scale
        values += share / values.size
        down *= scale
        down[:, 0] += share / values.size  # the first cosine is 1 everywhere
        return values, None if is_cut else Factors(down, across)

    def at(self, index: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return `density` at a few places, as a multiple of the uniform density."""
        bandwidth, share, _ = self.smoothing
        terms = _terms(bandwidth)
        series = self._series(index, bandwidth, self._basis(index, terms))
        values = np.einsum("ij,ij->i", _cosines(y, terms) @ series, _cosines(x, terms))
        return (1 - share) * values.clip(0) + share

    @cached_property
    def _total(self) -> np.ndarray:
        terms = _terms(_BANDWIDTHS[0])
        total = np.zeros((terms, terms))
        for index in self._seen:
            down, across = self._basis(index, terms)
            total += (down.T * self._weights[index]) @ across
        return total

    def _basis(self, index: int, terms: int) -> tuple[np.ndarray, np.ndarray]:
        x, y = self._places[index].T
        return _cosines(y, terms), _cosines(x, terms)

    def _series(
        self, index: int, bandwidth: float, basis: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray:
        """Return the cosine series of the blurred fixations on every image but this one."""
        down, across = basis
        terms = down.shape[1]
        others = self._total[:terms, :terms] - (down.T * self._weights[index]) @ across
        damping = 2 * np.exp(-0.5 * (np.pi * bandwidth * np.arange(terms)) ** 2)
        damping[0] = 1
        return others * (damping[:, None] / others[0, 0] * damping)


def sample(counts: Sequence[int]) -> range:
    """Choose evenly spaced images, with enough fixations between them to choose a smoothing."""
    return range(0, len(counts), math.ceil(sum(counts) / _ENOUGH_FIXATIONS))


def spaced(count: int) -> np.ndarray:
    """Choose evenly spaced fixations, enough to stand for one image's in a fit."""
    return np.arange(0, count, math.ceil(count / _ENOUGH_ON_AN_IMAGE))


def cross_validate(
    held_out: Callable[[float], np.ndarray],
    broader: np.ndarray | float,
    weights: np.ndarray,
    bandwidths: tuple[float, float],
) -> Smoothing:
    """Return the likeliest smoothing. `held_out` gives a bandwidth's densities at test points."""
    from scipy.optimize import minimize_scalar

    def best(loss: Callable[[float], float], low: float, high: float) -> None:
        bounds = math.log(low), math.log(high)
        minimize_scalar(
            lambda x: loss(math.exp(x)), bounds=bounds, method="bounded", options={"xatol": 0.02}
        )

    tried: list[Smoothing] = []

    def bandwidth_loss(bandwidth: float) -> float:
        narrow, start = held_out(bandwidth), len(tried)

        def share_loss(share: float) -> float:
            bits = np.average(np.log2((1 - share) * narrow + share * broader), weights=weights)
            tried.append(Smoothing(bandwidth, share, float(bits)))
            return -bits

        best(share_loss, _LEAST_SHARE, 1)
        return -max(each.log_likelihood for each in tried[start:])

    best(bandwidth_loss, *bandwidths)
    return max(tried, key=lambda each: each.log_likelihood)


def _terms(bandwidth: float) -> int:
    """Return how many terms of the series are needed. Later ones are damped to under 3e-7."""
    return math.ceil(5.5 / (math.pi * bandwidth)) + 1


def _cosines(fractions: np.ndarray, terms: int) -> np.ndarray:
    from salbench.metrics.fixations.kernels import cosines

    return cosines(np.pi * fractions, terms)
