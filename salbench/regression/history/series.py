"""One score of one method through the runs, with each run linked to the one before it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import comb

import numpy as np

from salbench.errors import InputError
from salbench.evaluation.units import Units, has_subfolders
from salbench.metrics.catalogue import METRICS
from salbench.regression.baseline import Baseline
from salbench.regression.comparison import HEADLINE_METRICS, MetricChange, compare
from salbench.regression.history.tracks import Entry, Track
from salbench.regression.repeats import scores_of_repeats
from salbench.runs.estimates import Sample, subfolders_of, variance_over_repeats


@dataclass(frozen=True, eq=False)
class Point:
    """One run's score."""

    entry: Entry
    sample: Sample = field(repr=False)
    value: float
    # The latest earlier point that `compare` accepts beside it.
    previous: "Point | None" = field(default=None, repr=False)
    refusal: str = ""  # why that is not the point just before it


@dataclass
class Series:
    """The points of one metric under one protocol, from the oldest run."""

    track: Track = field(repr=False)
    protocol: str
    metric: str
    tolerance: float
    units: Units | None  # in place of those that the runs stored
    points: list[Point] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        """Add the next run's score, and find the earlier one that it can be compared with."""
        values = np.array(entry.method.scores[self.protocol][self.metric])
        point = Point(entry, self._sample(entry, values), float(values.mean()))
        for earlier in reversed(self.points):
            try:
                self.change(earlier, point)
            except InputError as error:
                reason = str(error).removeprefix("cannot compare").lstrip(": ")
                refusal = f"{entry.run} cannot be compared with {earlier.entry.run}: {reason}"
                point = replace(point, refusal=point.refusal or refusal)
            else:
                point = replace(point, previous=earlier)
                break
        self.points.append(point)

    def change(self, earlier: Point, later: Point, comparisons: int = 1) -> MetricChange:
        """Return what `compare` finds between two runs, as one of so many comparisons."""
        base, new = (
            Baseline.model_construct(
                datasets={self.track.dataset: point.entry.alone(later.entry.name, self.protocol)}
            )
            for point in (earlier, later)
        )
        (change,) = compare(
            base,
            new,
            metrics=[self.metric],
            tolerances={self.metric: self.tolerance},
            units=self.units,
        ).changes
        return replace(change.metrics[0], comparisons=comparisons)

    def chains(self) -> list[list[Point]]:
        """Return its points in groups whose runs can be compared, each from the oldest."""
        chains: list[list[Point]] = []
        chain_of: dict[Point, list[Point]] = {}
        for point in self.points:
            if point.previous is None:
                chains.append([])
            chain_of[point] = chain_of[point.previous] if point.previous else chains[-1]
            chain_of[point].append(point)
        return chains

    def count_comparisons(self) -> int:
        """Count the pairs of runs that could raise a false alarm. Equal scores count once."""
        distinct = ({point.sample.values.tobytes() for point in chain} for chain in self.chains())
        return sum(comb(len(each), 2) for each in distinct)

    def drop(self, earlier: Point, later: Point) -> float:
        """Return how much worse the later score is. A gain is negative."""
        before, after = self.values(earlier, later)
        return before - after if METRICS[self.metric].higher_is_better else after - before

    def values(self, earlier: Point, later: Point) -> tuple[float, float]:
        """Return two runs' scores, over the images on which both have one."""
        if earlier.entry.method.unscored != later.entry.method.unscored:
            with suppress(InputError):  # two runs may each suit a third, and not each other
                change = self.change(earlier, later)
                return change.base, change.new
        return earlier.value, later.value

    def _sample(self, entry: Entry, values: np.ndarray) -> Sample:
        """Return one run's scores as its own tables resample them."""
        dataset = entry.dataset
        units = self.units if self.units and has_subfolders(dataset.images) else dataset.units
        repeats = scores_of_repeats(dataset, entry.name, self.protocol, self.metric)
        subfolders = subfolders_of(dataset.images, units)
        sample = Sample(values, subfolders, dataset.by_sequence, variance_over_repeats(repeats))
        return sample.without(entry.method.unscored.get(self.protocol, {}).get(self.metric, []))


def series_of(
    track: Track,
    metrics: Sequence[str] | None,
    tolerances: Mapping[str, float],
    units: Units | None,
) -> Iterator[Series]:
    """Yield a series for each protocol and wanted metric that any of a track's runs has."""
    protocols = dict.fromkeys(name for entry in track.entries for name in entry.method.scores)
    kinds = dict.fromkeys(entry.dataset.kind for entry in track.entries)
    headline = [metric for kind in kinds for metric in HEADLINE_METRICS[kind]]
    for protocol in protocols:
        for metric in dict.fromkeys(metrics or headline):
            tolerance = tolerances.get(metric, METRICS[metric].tolerance)
            series = Series(track, protocol, metric, tolerance, units)
            for entry in track.entries:
                if metric in entry.method.scores.get(protocol, {}):
                    series.add(entry)
            if series.points:
                yield series
