"""One image's statistics, from predicted and observed scanpaths.

A metric's value is a mean over pairs, and `METRIC_count` says over how many. Where there are none,
such as for a measure of duration without durations, the value is 0 and the image weighs nothing.
"""

from collections.abc import Collection

import numpy as np

from salbench.metrics.scanpaths.catalogue import SCANPATH_METRICS, SIMILARITIES
from salbench.metrics.scanpaths.protocols import ScanpathProtocol
from salbench.metrics.scanpaths.scores import image_statistics, mean_statistics
from salbench.metrics.scanpaths.summaries import summary_of
from salbench.metrics.scanpaths.truth import Scanpaths


def measure_scanpaths(
    predicted: Scanpaths, observed: Scanpaths, protocol: ScanpathProtocol, metrics: Collection[str]
) -> dict[str, np.ndarray]:
    """Compare predicted scanpaths with the observers', by those metrics that compare two.

    Scanpaths that were predicted at another size are stretched to the image.
    """
    if predicted.shape != observed.shape:
        predicted = predicted.stretched_to(observed.shape)
    return _measure(predicted.scored_part, observed.scored_part, protocol, metrics)


def measure_observers(
    observed: Scanpaths, protocol: ScanpathProtocol, metrics: Collection[str]
) -> dict[str, np.ndarray]:
    """Compare each observer with the others, as if they were a model's samples."""
    scored = observed.scored_part
    return _measure(scored, scored, protocol, metrics, without_own=True)


def _measure(
    predicted: Scanpaths,
    observed: Scanpaths,
    protocol: ScanpathProtocol,
    metrics: Collection[str],
    *,
    without_own: bool = False,
) -> dict[str, np.ndarray]:
    from salbench.metrics.scanpaths.similarities import Similarities  # which imports Numba

    statistics = image_statistics(observed)
    statistics |= summary_of(predicted, "predicted") | summary_of(observed, "observed")
    has_pairs = len(predicted) and len(observed)
    similarities = Similarities(predicted, observed, protocol) if has_pairs else None
    for metric in metrics:
        if metric not in SIMILARITIES:
            continue
        values = similarities.of(metric) if similarities else np.full((1, 1), np.nan)
        if without_own:
            np.fill_diagonal(values, np.nan)
        if protocol.pairing == "best":
            better = np.fmax if SCANPATH_METRICS[metric].higher_is_better else np.fmin
            values = better.reduce(values, axis=1)
        statistics |= mean_statistics(metric, values[~np.isnan(values)])
    return statistics
