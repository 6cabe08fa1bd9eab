"""A map's values as the fixation metrics read them.

An 8-bit map is reduced to a histogram. Of a deeper one, only the values that are needed are sorted.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.truth import Density, read_only
from salbench.metrics.maps import histogram
from salbench.metrics.roc import Negatives, exact_auc, histogram_auc

EPS = 2.2204e-16  # as the MIT benchmark writes it
_FLOOR = 1e-20  # what pysaliency adds to every pixel
_WORTH_SIFTING = 20_000  # fewer values are sorted sooner


class Probabilities(NamedTuple):
    """How a map's values become probabilities, so that the whole image need not be converted."""

    shift: float
    scale: float
    floor: float

    def of(self, values: np.ndarray) -> np.ndarray:
        return (values - self.shift) * self.scale + self.floor


class _Sifted(Negatives):
    """Negatives that can rank the sorted `probes` only, which spares sorting most of them."""

    def __init__(self, values: np.ndarray, probes: np.ndarray, low: float, high: float) -> None:
        from salbench.metrics.fixations.kernels import sift

        close, below = sift(values, probes, low, high)
        close.sort()
        first, last = close.searchsorted(probes, "left"), close.searchsorted(probes, "right")
        self.size, self._probes = len(values), probes
        self._above, self._equal = self.size - below - last, last - first

    def rank(self, positives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = self._probes.searchsorted(positives)
        return self._above[places], self._equal[places]


class Distribution:
    """A map of floats, with the sums and ranks of its values that the metrics share."""

    def __init__(self, saliency: np.ndarray) -> None:
        self.saliency = saliency
        self.flat = read_only(saliency.ravel())
        self.low, self.high, self.mean, self.scatter = self._moments()
        self.constant = self.low == self.high

    def _moments(self) -> tuple[float, float, float, float]:
        """Return the lowest and highest value, the mean, and the sum of squared deviations."""
        from salbench.metrics.fixations.kernels import moments

        with np.errstate(invalid="ignore"):  # the caller refuses infinities
            return moments(self.flat, self.flat[:: 1 + self.flat.size // 251].mean())

    @cached_property
    def steps(self) -> np.ndarray:
        """Falling thresholds, a tenth of the range apart."""
        return self.low + (self.high - self.low) * (np.linspace(1, 0, 11) - 1e-12)

    def negatives(
        self,
        positives: np.ndarray,
        pixels: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> Negatives:
        """Return the values at `pixels`, or all. They can rank only these positives and `steps`."""
        values = self.flat if pixels is None else read_only(self.flat.take(pixels))
        if weights is not None:
            order = np.argsort(values)
            return Negatives(values[order], weights[order])
        if len(values) < _WORTH_SIFTING:
            return Negatives(np.sort(values))
        return _Sifted(
            values, np.sort(np.concatenate([positives, self.steps])), self.low, self.high
        )

    def auc_of(self, region: np.ndarray) -> float:
        """Return the AUC of the pixels inside a region against those outside it."""
        return exact_auc(np.sort(self.saliency[region]), Negatives(np.sort(self.saliency[~region])))

    def probabilities(self, *, subtract_minimum: bool, add: float = 0) -> Probabilities:
        """Return how to scale the map, plus `add`, to sum 1. A constant map becomes uniform."""
        shift = self.low if subtract_minimum or self.low < 0 else 0.0
        if self.constant or self.mean <= shift:
            return Probabilities(0.0, 0.0, 1 / self.flat.size)
        scale = 1 / ((self.mean - shift + add) * self.flat.size)
        return Probabilities(shift, scale, add * scale)

    def regularised(self, protocol: FixationProtocol, *, subtract_minimum: bool) -> Probabilities:
        """Return probabilities that are all above 0, so that each has a logarithm."""
        if protocol.regularise == "before normalising":
            return self.probabilities(subtract_minimum=subtract_minimum, add=_FLOOR)
        plain = self.probabilities(subtract_minimum=subtract_minimum)
        return plain._replace(floor=plain.floor + EPS)

    def divergence(self, probabilities: Probabilities, density: Density) -> float:
        """Return the Kullback-Leibler divergence of the map from the fixations' density."""
        from salbench.metrics.fixations.kernels import ratios

        return density.expected_log(
            lambda piece: ratios(density.flat[piece], self.flat[piece], *probabilities)
        )

    def covariance(self, density: Density) -> float:
        from salbench.metrics.fixations.kernels import shifted_dot

        return shifted_dot(self.flat, self.mean, density.flat)

    def overlap(self, probabilities: Probabilities, density: Density) -> float:
        """Return the sum over the pixels of the smaller of the two probabilities."""
        from salbench.metrics.fixations.kernels import overlap

        return overlap(self.flat, *probabilities, density.flat)


class EightBitDistribution(Distribution):
    """A map of 8-bit levels, whose histogram gives the same answers sooner."""

    _levels = np.arange(256.0)

    def __init__(self, saliency: np.ndarray) -> None:
        self._counts = histogram(saliency)
        super().__init__(saliency)

    def _moments(self) -> tuple[float, float, float, float]:
        present = self._levels[self._counts > 0]
        mean = float((self._counts * self._levels).sum() / self.flat.size)
        scatter = float((self._counts * (self._levels - mean) ** 2).sum())
        return float(present[0]), float(present[-1]), mean, scatter

    def negatives(
        self,
        positives: np.ndarray,
        pixels: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> Negatives:
        if pixels is None:
            return Negatives(self._levels, self._counts)
        return Negatives(self._levels, np.bincount(self.flat.take(pixels), weights, minlength=256))

    def auc_of(self, region: np.ndarray) -> float:
        inside = histogram(self.saliency, region.view(np.uint8))
        return histogram_auc(inside, self._counts - inside)

    def divergence(self, probabilities: Probabilities, density: Density) -> float:
        from salbench.metrics.fixations.kernels import looked_up_dot

        logs = np.log(probabilities.of(self._levels.clip(self.low, self.high)))
        return -looked_up_dot(self.flat, logs, density.flat) - density.entropy


def distribution(saliency: np.ndarray) -> Distribution:
    return (EightBitDistribution if saliency.dtype == np.uint8 else Distribution)(saliency)
