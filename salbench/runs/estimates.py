"""A run's scores with their 95 % intervals."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from salbench.metrics.statistics import interval

Key = TypeVar("Key")
Arrays = dict[str, np.ndarray]


class Estimate(NamedTuple):
    """A number with its 95 % interval, which is NaN where there is none."""

    value: float
    low: float = np.nan
    high: float = np.nan


def mean_of(values: np.ndarray) -> Estimate:
    return means_of([values])[0]


def means_of(samples: list[np.ndarray]) -> list[Estimate]:
    """Return each sample's mean with its interval.

    This is far quicker than one at a time, since samples of one size share their resamples.
    """
    estimates = [Estimate(float(values.mean())) for values in samples]
    for size in {len(values) for values in samples} - {1}:
        alike = [index for index, values in enumerate(samples) if len(values) == size]
        ends = interval(np.stack([samples[index] for index in alike]))
        for index, low, high in zip(alike, *ends, strict=True):
            estimates[index] = Estimate(estimates[index].value, float(low), float(high))
    return estimates


def deviation_of(values: np.ndarray) -> Estimate:
    """Return the sample standard deviation of the defined values, with an interval."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(np.nan)
    variance = mean_of(squared_deviations(values))
    return Estimate(*map(float, np.sqrt(np.maximum(variance, 0))))


def squared_deviations(values: np.ndarray) -> np.ndarray:
    """Return per-image terms whose mean is the sample variance."""
    return (values - values.mean()) ** 2 * len(values) / (len(values) - 1)


def estimate_all(cells: Mapping[Key, Arrays]) -> dict[Key, dict[str, Estimate]]:
    """Return the mean and interval of every metric of every cell."""
    means = iter(means_of([values for scores in cells.values() for values in scores.values()]))
    return {cell: {name: next(means) for name in scores} for cell, scores in cells.items()}
