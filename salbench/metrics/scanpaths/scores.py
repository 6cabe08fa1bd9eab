"""A data set's scanpath metrics, from its images' statistics."""

from collections.abc import Mapping

import numpy as np

from salbench.metrics.scanpaths.catalogue import NEXT_FIXATION_METRICS
from salbench.metrics.scanpaths.protocols import ScanpathProtocol
from salbench.metrics.scanpaths.summaries import curves_of
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.metrics.sequences import by_sequence
from salbench.metrics.statistics import weighted_contributions


def image_statistics(observed: Scanpaths) -> dict[str, np.ndarray]:
    """Return the statistics that every image has, whatever is measured."""
    return {"fixations": np.array(observed.chosen.sum()), "constant_map": np.array(False)}


def mean_statistics(metric: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """Return an image's statistics for a metric, from its value for each pair or fixation."""
    mean = values.mean() if len(values) else 0.0
    return {metric: np.array(mean), f"{metric}_count": np.array(len(values))}


class ScanpathScores:
    def __init__(
        self,
        protocol: ScanpathProtocol,
        statistics: Mapping[str, np.ndarray],
        sequences: np.ndarray | None = None,
    ) -> None:
        self.protocol = protocol
        self.statistics = statistics
        self._sequences = sequences

    def has(self, metric: str) -> bool:
        """Return whether a metric was measured, and is defined on some image."""
        return metric in self.statistics and bool(self._counts(metric).any())

    def per_image(self, metric: str) -> np.ndarray:
        return weighted_contributions(self.statistics[metric], self.weights(metric))

    def own(self, metric: str) -> np.ndarray:
        """Return each image's own score, or NaN for an image on which it is not defined."""
        return np.where(self._counts(metric) > 0, self.statistics[metric], np.nan)

    def curves(self) -> dict[str, np.ndarray]:
        """Return what the figures draw. `summaries` describes it."""
        return curves_of(self.statistics)

    def special_cases(self) -> dict[str, np.ndarray]:
        return {"images without fixations": self.statistics["fixations"] == 0}

    def weights(self, metric: str) -> np.ndarray:
        """Return how much each image weighs in a metric's mean."""
        counts = self._counts(metric)
        by_fixation = self.protocol.weigh_by_fixations and metric in NEXT_FIXATION_METRICS
        return by_sequence(counts if by_fixation else counts > 0, self._sequences)

    def _counts(self, metric: str) -> np.ndarray:
        return self.statistics[f"{metric}_count"]
