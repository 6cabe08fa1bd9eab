"""A run's stored scores, with their intervals and remarks."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from salbench.evaluation.scanpaths.names import blunt_remarks
from salbench.runs.estimates import (
    Arrays,
    Estimate,
    Sample,
    estimate_all,
    subfolders_of,
    variance_over_repeats,
)
from salbench.runs.record import RunRecord
from salbench.runs.shared_images import ImageScores, on_shared_images
from salbench.runs.stored import Cell, Cells
from salbench.runs.summary_columns import SUMMARY_COLUMNS, SummaryColumn


@dataclass(frozen=True, repr=False)
class RunScores:
    """The numbers of a finished run. `Results` adds the pictures and the DataFrames."""

    folder: Path
    record: RunRecord
    # metric -> one value per image of `record.datasets[dataset].images`; the mean is the score
    per_image: Cells
    # name -> the data set's mean curve, as `Scores.curves` gives it
    curves: Cells = field(default_factory=dict)
    # metric -> each image's own score, NaN where it has none
    own: Cells = field(default_factory=dict, kw_only=True)
    # data set -> facts about each image's ground truth, such as `object_share`
    attributes: dict[str, Arrays] = field(default_factory=dict, kw_only=True)

    def score(self, dataset: str, method: str, metric: str, protocol: str | None = None) -> float:
        """Return one score, by default under the data set's main protocol."""
        protocol = protocol or self.record.datasets[dataset].protocols[0]
        return float(self.per_image[Cell(dataset, method, protocol)][metric].mean())

    def members(self, method: str) -> list[str]:
        """Return the names of a row's repeats, or else the one method's name."""
        return self.record.repeats.get(method, [method])

    def scores_of_repeats(self, cell: Cell, metric: str) -> np.ndarray:
        """Return the score of each of a row's repeats, or the one score of any other method."""
        members = self.members(cell.method)
        return np.array([self.score(cell.dataset, each, metric, cell.protocol) for each in members])

    def deviation(self, cell: Cell, metric: str) -> float:
        """Return the standard deviation of a score over a row's repeats, or else NaN."""
        if cell.method not in self.record.repeats or metric not in self.per_image.get(cell, {}):
            return np.nan
        return float(self.scores_of_repeats(cell, metric).std(ddof=1))

    def remarks(self, dataset: str, method: str) -> list[str]:
        """Return all that a reader of one method's scores on a data set should know."""
        record = self.record.datasets[dataset]
        blunt = blunt_remarks(record.blunt_metrics.get(record.protocols[0], []))
        return [*record.remarks, *blunt, *map(str, record.counts_of(method))]

    def cells(self, dataset: str) -> list[Cell]:
        """Return the keys of a data set's scores, by method and then by protocol."""
        protocols = self.record.datasets[dataset].protocols
        cells = (Cell(dataset, m, protocol) for m in self.record.methods for protocol in protocols)
        return [cell for cell in cells if cell in self.per_image]

    def sample(self, dataset: str, values: np.ndarray) -> Sample:
        """Join one value for each of a data set's images with the units that are resampled."""
        return Sample(values, self._subfolders[dataset], self.record.datasets[dataset].by_sequence)

    def unscored(self, cell: Cell, metric: str) -> list[int]:
        """Return the places of the images that add nothing to a score, as without fixations."""
        own, values = self.own.get(cell, {}).get(metric), self.per_image[cell][metric]
        if own is None or np.isnan(own).all():
            return []
        return np.flatnonzero(np.isnan(own) & np.isclose(values, values.mean())).tolist()

    def differences(self, cell: Cell, base: Cell, metric: str) -> Sample:
        """Return one method's scores minus another's, paired by image.

        The cells may also be one method's on two data sets that have the same images. Only then
        are the repeats paired too, since they are the same trainings.
        """
        new, old = self._paired(cell, base, metric)
        ours, theirs = (self.scores_of_repeats(each, metric) for each in (cell, base))
        if cell.method == base.method:
            training = variance_over_repeats(ours - theirs)
        else:
            training = variance_over_repeats(ours, theirs)
        sample = self.sample(cell.dataset, new.values - old.values)._replace(training=training)
        return sample.without(new.unscored)

    def samples(self, cell: Cell) -> Arrays:
        """Return what intervals and paired tests resample, by metric: a value for each unit."""
        return {metric: sample.by_unit() for metric, sample in self._samples_of(cell).items()}

    def estimates(self, dataset: str) -> dict[Cell, dict[str, Estimate]]:
        """Return a data set's scores with their intervals, and its `SUMMARY_COLUMNS`."""
        if dataset not in self._estimates:
            estimates = estimate_all({cell: self._samples_of(cell) for cell in self.cells(dataset)})
            record = self.record.datasets[dataset]
            for cell, scores in estimates.items():
                for metric, estimate in scores.items():  # so that not even the last digit differs
                    value = self.score(dataset, cell.method, metric, cell.protocol)
                    scores[metric] = estimate._replace(value=value)
                for name, column in SUMMARY_COLUMNS.items():
                    if record.kind == column.kind and column.metric in scores:
                        scores[name] = self._summary(cell, column)
            self._estimates[dataset] = estimates
        return self._estimates[dataset]

    def _paired(self, cell: Cell, base: Cell, metric: str) -> tuple[ImageScores, ImageScores]:
        """Return two methods' scores on the images that both have a score on."""

        def stored(each: Cell) -> ImageScores:
            return ImageScores(self.per_image[each][metric], self.unscored(each, metric))

        def repeats(row: Cell) -> list[ImageScores]:
            return [stored(row._replace(method=member)) for member in self.members(row.method)]

        record = self.record.datasets[cell.dataset]
        if record.kind != "scanpaths":  # the ground truth alone decides which maps have a score
            return stored(cell), stored(base)
        return on_shared_images(
            repeats(cell), repeats(base), record.images, is_by_sequence=record.by_sequence
        )

    def _summary(self, cell: Cell, column: SummaryColumn) -> Estimate:
        """Return one method's entry in a column. For a row it is the mean over its repeats."""
        if members := self.record.repeats.get(cell.method):
            each = (self._summary(cell._replace(method=m), column) for m in members)
            return Estimate(float(np.mean([estimate.value for estimate in each])))
        undefined = np.full(len(self.record.datasets[cell.dataset].images), np.nan)
        own = self.own.get(cell, {}).get(column.metric, undefined)
        return column.summarise(self.sample(cell.dataset, own))

    def _samples_of(self, cell: Cell) -> dict[str, Sample]:
        samples = {}
        for metric, values in self.per_image[cell].items():
            training = variance_over_repeats(self.scores_of_repeats(cell, metric))
            sample = self.sample(cell.dataset, values)._replace(training=training)
            samples[metric] = sample.without(self.unscored(cell, metric))
        return samples

    @cached_property
    def _subfolders(self) -> dict[str, np.ndarray | None]:
        datasets = self.record.datasets.items()
        return {name: subfolders_of(each.images, each.units) for name, each in datasets}

    @cached_property
    def _estimates(self) -> dict[str, dict[Cell, dict[str, Estimate]]]:
        return {}
