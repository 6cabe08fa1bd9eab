"""A run's scores with their 95 % intervals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from salbench.evaluation.layout import sequences_of
from salbench.evaluation.units import Units
from salbench.metrics.sequences import numbered, per_sequence
from salbench.metrics.statistics import interval, widening_for

Key = TypeVar("Key")
Arrays = dict[str, np.ndarray]


class Estimate(NamedTuple):
    """A number with its 95 % interval, which is NaN where there is none."""

    value: float
    low: float = np.nan
    high: float = np.nan


class Sample(NamedTuple):
    """One value for each image. If subfolders are the units, it also has each image's subfolder."""

    values: np.ndarray
    subfolders: np.ndarray | None = None

    def part(self, chosen: np.ndarray) -> "Sample":
        """Return the sample of some images, given as indices or booleans."""
        subfolders = None if self.subfolders is None else self.subfolders[chosen]
        return Sample(self.values[chosen], subfolders)

    def by_unit(self) -> np.ndarray:
        """Return what is resampled: one value for each unit, with the same mean."""
        if self.subfolders is None:
            return self.values
        return per_sequence(self.values, self.subfolders)


def subfolders_of(images: Sequence[str], units: Units | None) -> np.ndarray | None:
    """Return a number for each image's subfolder, or None unless subfolders are the units."""
    return numbered(sequences_of(images), len(images)) if units == "subfolders" else None


def mean_of(values: np.ndarray | Sample) -> Estimate:
    return means_of([values])[0]


def means_of(given: Sequence[np.ndarray | Sample]) -> list[Estimate]:
    """Return each sample's mean with its interval. A bare array has independent values.

    This is far quicker than one at a time, since samples of one size share their resamples.
    """
    samples = [each if isinstance(each, Sample) else Sample(each) for each in given]
    estimates = [Estimate(float(sample.values.mean())) for sample in samples]
    by_unit = [sample.by_unit() for sample in samples]
    for size in {len(values) for values in by_unit} - {1}:
        alike = [index for index, values in enumerate(by_unit) if len(values) == size]
        lows, highs = interval(np.stack([by_unit[index] for index in alike]))
        for index, low, high in zip(alike, lows, highs, strict=True):
            mean = estimates[index].value
            if samples[index].subfolders is not None:  # there are often only a few
                low, high = (mean + (end - mean) * widening_for(size) for end in (low, high))
            estimates[index] = Estimate(mean, float(low), float(high))
    return estimates


def deviation_of(sample: Sample) -> Estimate:
    """Return the sample standard deviation of the defined values, with an interval."""
    defined = sample.part(~np.isnan(sample.values))
    if len(defined.values) < 2:
        return Estimate(np.nan)
    variance = mean_of(Sample(squared_deviations(defined.values), defined.subfolders))
    return Estimate(*map(float, np.sqrt(np.maximum(variance, 0))))


def squared_deviations(values: np.ndarray) -> np.ndarray:
    """Return per-image terms whose mean is the sample variance."""
    return (values - values.mean()) ** 2 * len(values) / (len(values) - 1)


def estimate_all(cells: Mapping[Key, Mapping[str, Sample]]) -> dict[Key, dict[str, Estimate]]:
    """Return the mean and interval of every metric of every cell."""
    means = iter(means_of([sample for scores in cells.values() for sample in scores.values()]))
    return {cell: {name: next(means) for name in scores} for cell, scores in cells.items()}
