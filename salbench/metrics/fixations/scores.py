"""A data set's fixation metrics, from its images' statistics."""

from collections.abc import Mapping

import numpy as np

from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.roc import FALSE_POSITIVE_RATES
from salbench.metrics.sequences import by_sequence
from salbench.metrics.statistics import weighted_contributions

_PER_FIXATION = ("auc", "sauc", "nss", "ig", "log_likelihood", "ig_explained")
_LEAST_GAIN = 1e-3  # bits from the centre to the observers, below which a share means nothing

Stacked = Mapping[str, np.ndarray]


class FixationScores:
    def __init__(
        self, protocol: FixationProtocol, statistics: Stacked, sequences: np.ndarray | None = None
    ) -> None:
        self.protocol = protocol
        self.statistics = statistics
        self._sequences = sequences

    def has(self, metric: str) -> bool:
        return metric in self.statistics

    def per_image(self, metric: str) -> np.ndarray:
        weights = self._weights(metric)
        values = weighted_contributions(self.statistics[metric], weights)
        if metric == "ig_explained":
            # The ratio's denominator varies with the images too.
            possible = weighted_contributions(self.statistics["ig_possible"], weights)
            return values - values.mean() * (possible - 1)
        return values

    def own(self, metric: str) -> np.ndarray:
        """Return each image's own score, or NaN for an image without fixations."""
        return np.where(self.statistics["fixations"] > 0, self.statistics[metric], np.nan)

    def curves(self) -> dict[str, np.ndarray]:
        if "roc" not in self.statistics:
            return {}
        weights = self._weights("auc").astype(float)
        tpr = np.average(self.statistics["roc"], axis=0, weights=weights if weights.any() else None)
        return {"fpr": FALSE_POSITIVE_RATES.copy(), "tpr": tpr.astype(float)}

    def special_cases(self) -> dict[str, np.ndarray]:
        return {"images without fixations": self.statistics["fixations"] == 0}

    def _weights(self, metric: str) -> np.ndarray:
        return by_sequence(
            weights_of_images(self.statistics, self.protocol, metric), self._sequences
        )


def over_baseline(statistics: Stacked, baseline: Stacked) -> dict[str, np.ndarray]:
    """Return the statistics with information gain measured from another method's."""
    return {**statistics, "ig": statistics["log_likelihood"] - baseline["log_likelihood"]}


def on_scale(
    statistics: Stacked,
    center: Stacked,
    human: Stacked,
    protocol: FixationProtocol,
    sequences: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Return the statistics with `ig_explained`, unless observers do no better than the centre.

    An image's value is its gain over the centre as a share of the observers' mean gain, so that the
    values' mean is a ratio of means.
    """
    gain, possible = (
        each["log_likelihood"] - center["log_likelihood"] for each in (statistics, human)
    )
    weights = by_sequence(weights_of_images(statistics, protocol, "ig_explained"), sequences)
    whole = weighted_contributions(possible, weights).mean()
    if whole < _LEAST_GAIN:
        return dict(statistics)
    return {**statistics, "ig_explained": gain / whole, "ig_possible": possible / whole}


def weights_of_images(statistics: Stacked, protocol: FixationProtocol, metric: str) -> np.ndarray:
    """Return how much each image weighs in a metric's mean."""
    if protocol.weigh_by_fixations and metric in _PER_FIXATION:
        return statistics.get("fixation_weight", statistics["fixations"])
    return statistics["fixations"] > 0
