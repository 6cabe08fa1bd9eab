"""Models that predict each fixation from those before it: their scores, and samples of them.

The scores follow Kümmerer and Bethge's pysaliency: each real fixation is scored in a density of its
own, which the model makes from the observer's true history.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from salbench.metrics.fixations.distribution import EPS
from salbench.metrics.scanpaths.protocols import ScanpathProtocol
from salbench.metrics.scanpaths.scores import image_statistics, mean_statistics
from salbench.metrics.scanpaths.summaries import sums_by_number
from salbench.metrics.scanpaths.truth import Scanpaths, center_of

# From the history, (n, 2) x and y, to a density: a ModelDensity, or an array up to a factor.
NextFixation = Callable[[np.ndarray], Any]


def measure_next_fixations(
    model: NextFixation,
    observed: Scanpaths,
    protocol: ScanpathProtocol,
    baseline: np.ndarray | None = None,
    *,
    log: bool = False,
) -> dict[str, np.ndarray]:
    """Return an image's statistics under all the metrics of the next fixation.

    Information gain is over `baseline`, a density of the image's size, or else over a uniform one.
    With `log`, the model's arrays hold natural logarithms.
    """
    values = score_fixations(lambda _: model, observed, protocol, baseline, log=log)
    return _statistics(values, observed, protocol)


def measure_fixed_densities(
    density_of: Callable[[int], Any],
    observed: Scanpaths,
    protocol: ScanpathProtocol,
    baseline: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Return an image's statistics for a model that ignores the history.

    `density_of` is given a scanpath's index, and returns one density for all its fixations.
    """

    def model_of(index: int) -> NextFixation:
        density = density_of(index)
        return lambda _: density

    return _statistics(score_fixations(model_of, observed, protocol, baseline), observed, protocol)


def score_fixations(
    model_of: Callable[[int], NextFixation],
    observed: Scanpaths,
    protocol: ScanpathProtocol,
    baseline: np.ndarray | None = None,
    *,
    log: bool = False,
) -> dict[str, np.ndarray]:
    """Return each metric's value at each scored fixation, given each scanpath's model."""
    from salbench.metrics.scanpaths.predictions import predict  # which imports Numba

    is_scored, scores = _is_scored(observed, protocol), []
    for index, flags in enumerate(observed.split(is_scored)):
        model, path = model_of(index), observed.paths[index]
        for step in np.flatnonzero(flags):
            x, y = path[step]
            scores.append(predict(model, path[:step], observed.shape, log=log).at(int(y), int(x)))
    bits, auc, nss = np.reshape(scores, (-1, 3)).T
    gain = bits
    if baseline is not None:
        columns, rows = observed.points[is_scored].astype(int).T
        expected = baseline[rows, columns] / baseline.sum()
        gain = bits - np.log2(np.where(expected > 0, expected, EPS) * baseline.size)
    return {"next_log_likelihood": bits, "next_ig": gain, "next_auc": auc, "next_nss": nss}


def sample_scanpaths(
    model: NextFixation,
    observed: Scanpaths,
    protocol: ScanpathProtocol,
    rng: np.random.Generator,
    *,
    log: bool = False,
) -> Scanpaths:
    """Draw the protocol's number of scanpaths, each with the length of a random observer's.

    No observer lends a length twice before all have lent one. Where first fixations are only
    history, a sample starts at the image's centre: a real first fixation would tell the model
    where people look.
    """
    from salbench.metrics.scanpaths.predictions import predict  # which imports Numba

    if not len(observed):
        return observed
    flags = observed.split(observed.chosen)
    lenders = np.resize(rng.permutation(len(observed)), protocol.samples)
    first_drawn = 0 if protocol.score_first_fixations else 1
    paths = []
    for lender in lenders:
        path = np.tile(center_of(observed.shape), (observed.lengths[lender], 1))
        for step in range(first_drawn, len(path)):
            path[step] = predict(model, path[:step], observed.shape, log=log).draw(rng)
        paths.append(path)
    return Scanpaths(paths, observed.shape, chosen=[flags[lender] for lender in lenders])


def _is_scored(observed: Scanpaths, protocol: ScanpathProtocol) -> np.ndarray:
    return observed.chosen & ((observed.numbers > 1) | protocol.score_first_fixations)


def _statistics(
    values: Mapping[str, np.ndarray], observed: Scanpaths, protocol: ScanpathProtocol
) -> dict[str, np.ndarray]:
    statistics = image_statistics(observed)
    for metric, each in values.items():
        statistics |= mean_statistics(metric, each)
    return statistics | sums_by_number(values, observed.numbers[_is_scored(observed, protocol)])
