"""Scores of binarised maps, from counts of pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from salbench.metrics.objects.protocols import ObjectProtocol

_EPS = np.spacing(1)


def ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = 0) -> np.ndarray:
    """Divide two arrays. Where the denominator is 0, the result is `otherwise`."""
    quotient = np.full(np.broadcast_shapes(numerator.shape, denominator.shape), float(otherwise))
    return np.divide(numerator, denominator, out=quotient, where=denominator != 0)


def f_measure(precision: np.ndarray, recall: np.ndarray, beta_squared: float) -> np.ndarray:
    return ratio((1 + beta_squared) * precision * recall, beta_squared * precision + recall)


def f_slopes(
    precision: np.ndarray, recall: np.ndarray, beta_squared: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the derivatives of F by precision and by recall.

    F itself is the sum of each derivative times its variable.
    """
    scale = (beta_squared * precision + recall) ** 2 / (1 + beta_squared)
    return ratio(recall**2, scale), ratio(beta_squared * precision**2, scale)


def reaching(histograms: np.ndarray, protocol: ObjectProtocol) -> np.ndarray:
    """Count how many pixels each of the 256 thresholds selects."""
    below = np.cumsum(histograms, axis=-1, dtype=np.int64)
    above = below[..., -1:] - below
    return above if protocol.strictly_above else above + histograms


@dataclass(frozen=True)
class Confusion:
    """Selected pixels as (images, thresholds), and the masks' totals as (images, 1)."""

    false_alarms: np.ndarray
    hits: np.ndarray
    background: np.ndarray
    area: np.ndarray
    protocol: ObjectProtocol

    @classmethod
    def of(cls, counts: np.ndarray, totals: np.ndarray, protocol: ObjectProtocol) -> "Confusion":
        """Make one from (images, 2, thresholds) and (images, 2), each of background and object."""
        counts, totals = counts.astype(float, copy=False), totals.astype(float, copy=False)
        return cls(counts[:, 0], counts[:, 1], totals[:, :1], totals[:, 1:], protocol)

    @cached_property
    def selected(self) -> np.ndarray:
        return self.hits + self.false_alarms

    @cached_property
    def precision(self) -> np.ndarray:
        return ratio(self.hits, self.selected, self.protocol.empty_precision)

    @cached_property
    def recall(self) -> np.ndarray:
        return ratio(self.hits, self.area, self.protocol.empty_recall)

    @property
    def tpr(self) -> np.ndarray:
        return ratio(self.hits, self.area)

    @property
    def fpr(self) -> np.ndarray:
        return ratio(self.false_alarms, self.background)

    @property
    def specificity(self) -> np.ndarray:
        return ratio(self.background - self.false_alarms, self.background)

    @property
    def accuracy(self) -> np.ndarray:
        return (self.hits + self.background - self.false_alarms) / (self.area + self.background)

    @property
    def kappa(self) -> np.ndarray:
        size, negatives = self.area + self.background, self.background
        if self.protocol.kappa == "PySODMetrics":  # it has the hits in place of the false alarms
            negatives = self.background - self.false_alarms + self.hits
        chance = (self.selected * self.area + (size - self.selected) * negatives) / size**2
        return ratio(self.accuracy - chance, 1 - chance)

    @property
    def f(self) -> np.ndarray:
        return f_measure(self.precision, self.recall, self.protocol.beta_squared)

    @property
    def iou(self) -> np.ndarray:
        return ratio(self.hits, self.area + self.false_alarms)

    @property
    def jaccard(self) -> np.ndarray:
        """IoU as in DAVIS, where selecting nothing in an empty mask is right."""
        return ratio(self.hits, self.area + self.false_alarms, 1)

    @property
    def dice(self) -> np.ndarray:
        return ratio(2 * self.hits, self.area + self.selected)

    @property
    def ber(self) -> np.ndarray:
        return 1 - (self.tpr + self.specificity) / 2

    @property
    def e(self) -> np.ndarray:
        """Enhanced alignment (Fan et al., IJCAI 2018), divided by N − 1 as in their program."""
        size = self.area + self.background
        map_mean, mask_mean = self.selected / size, self.area / size
        on, off = 1 - map_mean, -map_mean
        total = (
            self.hits * _enhanced(on, 1 - mask_mean)
            + self.false_alarms * _enhanced(on, -mask_mean)
            + (self.area - self.hits) * _enhanced(off, 1 - mask_mean)
            + (self.background - self.false_alarms) * _enhanced(off, -mask_mean)
        )
        total = np.where(self.area == 0, size - self.selected, total)
        total = np.where(self.background == 0, self.selected, total)
        return total / np.maximum(size - 1, 1)


def _enhanced(map_bias: np.ndarray, mask_bias: np.ndarray) -> np.ndarray:
    alignment = map_bias * (2 * mask_bias) / (map_bias**2 + (mask_bias**2 + _EPS))
    return (1 + alignment) ** 2 / 4
