"""The metrics that read a map at the fixations, each as a method of its name."""

from functools import cached_property

import numpy as np

from salbench.errors import InputError
from salbench.metrics import roc
from salbench.metrics.fixations.distribution import EPS, Distribution, distribution
from salbench.metrics.fixations.model_density import MeanDensity, stretched_density
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.truth import Fixations, read_only

_RESIZING_ERROR = 1e-3  # relative, of a smooth density


class MapAtPoints:
    """A plain map, which every metric takes as it is."""

    def __init__(self, values: Distribution, truth: Fixations, protocol: FixationProtocol) -> None:
        self.values, self.truth, self.protocol = values, truth, protocol
        self.pixels = truth.counted(repeats=protocol.count_repeats)
        self.weights = truth.weights
        self.positives = values.flat[self.pixels]

    @cached_property
    def everywhere(self) -> roc.Negatives:
        return self.values.negatives(self.positives)

    @cached_property
    def curve(self) -> np.ndarray:
        return roc.roc_curve(self.positives, self.everywhere, self.weights)

    def of_part(self, part: Fixations) -> "MapAtPoints":
        """Return the same map at some of the fixations, without ranking its pixels again."""
        points = type(self)(self.values, part, self.protocol)
        points.everywhere = self.everywhere
        return points

    def auc(self) -> float:
        return roc.exact_auc(self.positives, self.everywhere, self.weights)

    def auc_judd(self) -> float:
        fixated = roc.Negatives(np.sort(self.values.flat[self.truth.distinct_pixels]))
        jitter = self.protocol.judd_jitter
        return roc.judd_auc(self.positives, self.everywhere, fixated, self.weights, jitter=jitter)

    def auc_borji(self) -> float:
        return roc.stepped_auc(self.positives, self.everywhere, self.values.steps, self.weights)

    def sauc(self) -> float:
        others = self.values.negatives(self.positives, *self._others())
        if self.protocol.stepped_sauc:
            return roc.stepped_auc(self.positives, others, self.values.steps, self.weights)
        return roc.exact_auc(self.positives, others, self.weights)

    def nss(self) -> float:
        values = self.values
        if values.constant:
            return 0.0
        count = values.flat.size - 1 if self.protocol.sample_deviation else values.flat.size
        deviation = np.sqrt(values.scatter / count)
        return (self._mean(self.positives) - values.mean) / deviation

    def contrast(self) -> float:
        values, fixated = self.values, self.values.flat[self.truth.distinct_pixels]
        if values.constant or len(fixated) == values.flat.size:
            return 0.0
        rest = values.mean * values.flat.size - fixated.sum(dtype=float)
        elsewhere = rest / (values.flat.size - len(fixated))
        return (self._mean(self.positives) - elsewhere) / (values.high - values.low)

    def log_likelihood(self) -> float:
        return self._mean(np.log2(self.probabilities() * self.values.flat.size))

    def ig(self) -> float:
        baseline: np.ndarray | float = 1 / self.values.flat.size
        if self.protocol.baseline == "center":
            down, across = map(_centred, self.truth.shape)
            rows, columns = np.divmod(self.pixels, len(across))
            baseline = down[rows] * across[columns]
            corner = down[0] * across[0]
            if self.protocol.subtract_minimum and max(self.truth.shape) > 2:
                baseline = (baseline - corner) / (1 - corner * self.values.flat.size) + EPS
        return self._mean(np.log2(self.probabilities() / baseline))

    def percentiles(self) -> np.ndarray:
        """Return the share of the pixels that each fixation outranks."""
        above, equal = self.everywhere.rank(self.positives)
        return 1 - (above + equal / 2) / self.everywhere.size

    def probabilities(self) -> np.ndarray:
        """Return the probability of each fixated pixel."""
        shifted = self.protocol.subtract_minimum
        return self.values.regularised(self.protocol, subtract_minimum=shifted).of(self.positives)

    def _others(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the pixels of the other images' fixations, and their weights if they have any."""
        pixels, weights = self.truth.other_pixels, self.truth.other_weights
        if not len(pixels):
            raise InputError("sauc needs the fixations of other images")
        if weights is None and not self.protocol.count_repeats:
            return self.truth.distinct_other_pixels, None
        return pixels, weights

    def _mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))


class DensityAtPoints(MapAtPoints):
    """A density that sums to 1. Stepped AUCs get it equalised, so that no threshold is wasted."""

    mean_density: MeanDensity | None = None

    def auc_borji(self) -> float:
        return roc.equalised_stepped_auc(self.curve)

    def sauc(self) -> float:
        pixels, weights = self._others()
        positives, others = self.over_the_mean(self.pixels, pixels)
        negatives = distribution(others).negatives(positives, weights=weights)
        if self.protocol.stepped_sauc:
            return roc.equalised_stepped_auc(roc.roc_curve(positives, negatives, self.weights))
        return roc.exact_auc(positives, negatives, self.weights)

    def over_the_mean(self, *places: np.ndarray) -> list[np.ndarray]:
        """Return the density divided by the model's mean density, at each list of pixels."""
        from salbench.metrics.fixations.kernels import fill_ratios

        if self.mean_density is None:
            raise InputError(
                "sauc divides a density by the model's mean density over the data set, which takes "
                "two images or more; for arrays, pass it as mean_density="
            )
        mean = stretched_density(self.mean_density.values, self.truth.shape).ravel()
        has_other_shape = self.mean_density.values.shape != self.truth.shape
        is_resized = self.mean_density.is_resized or has_other_shape
        # A model that ignores the image must tie everywhere, so errors are rounded away.
        error = _RESIZING_ERROR if is_resized else 0.0
        ratios = [np.empty(len(pixels)) for pixels in places]
        for ratio, pixels in zip(ratios, places, strict=True):
            fill_ratios(ratio, self.values.flat, read_only(mean), read_only(pixels), error)
        return ratios

    def probabilities(self) -> np.ndarray:
        return np.where(self.positives > 0, self.positives, EPS)


def _centred(side: int) -> np.ndarray:
    """Return a Gaussian with σ a quarter of the side, summing to 1."""
    profile = np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / (side / 4)) ** 2)
    return profile / profile.sum()
