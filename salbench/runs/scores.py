"""A run's stored scores, with their intervals and remarks."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from salbench.evaluation.layout import sequences_of
from salbench.metrics import per_sequence
from salbench.runs.estimates import Arrays, Estimate, deviation_of, estimate_all
from salbench.runs.record import RunRecord
from salbench.runs.stored import Cell, Cells


def samples_of(values: np.ndarray, images: list[str], *, by_sequence: bool) -> np.ndarray:
    """Return what intervals and paired tests resample, from one value for each image.

    The frames of a video are not independent, so there it is one value for each sequence.
    """
    return per_sequence(values, sequences_of(images)) if by_sequence else values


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

    def remarks(self, dataset: str, method: str) -> list[str]:
        """Return all that a reader of one method's scores on a data set should know."""
        record = self.record.datasets[dataset]
        return [*record.remarks, *map(str, record.counts_of(method))]

    def cells(self, dataset: str) -> list[Cell]:
        """Return the keys of a data set's scores, by method and then by protocol."""
        protocols = self.record.datasets[dataset].protocols
        cells = (Cell(dataset, m, protocol) for m in self.record.methods for protocol in protocols)
        return [cell for cell in cells if cell in self.per_image]

    def samples(self, cell: Cell) -> Arrays:
        """Return what intervals and paired tests resample, by metric."""
        dataset = self.record.datasets[cell.dataset]
        return {
            metric: samples_of(values, dataset.images, by_sequence=dataset.by_sequence)
            for metric, values in self.per_image[cell].items()
        }

    def estimates(self, dataset: str) -> dict[Cell, dict[str, Estimate]]:
        """Return a data set's scores with their intervals. Fixations also get `auc_sd`."""
        if dataset not in self._estimates:
            estimates = estimate_all({cell: self.samples(cell) for cell in self.cells(dataset)})
            for cell, scores in estimates.items():
                if self.record.datasets[dataset].kind == "fixations" and "auc" in scores:
                    scores["auc_sd"] = deviation_of(self.own.get(cell, {}).get("auc", np.empty(0)))
            self._estimates[dataset] = estimates
        return self._estimates[dataset]

    @cached_property
    def _estimates(self) -> dict[str, dict[Cell, dict[str, Estimate]]]:
        return {}
