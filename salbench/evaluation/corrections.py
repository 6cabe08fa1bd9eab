"""Mended faults that change some users' scores, although no protocol has changed.

A score notes the corrections that it depends on. `compare` then refuses to set it against a score
from before the correction, and still compares all the others.
"""

from dataclasses import dataclass

from salbench.datasets.corrections import (
    DATASET_SIGMA,
    ROUNDED_POINTS,
    TABLE_ORDER,
    TRACKER_FORMAT,
    TRUTH_CHANNEL,
)


@dataclass(frozen=True)
class Correction:
    first_format: int  # of the results that have it
    explanation: str  # of what was wrong before
    metrics: tuple[str, ...] | None = None  # those that it changes; None for all
    spared_protocols: tuple[str, ...] = ()  # under which it changes nothing
    is_in_truth_digest: bool = False  # so that runs with equal digests agree on it

    def changes(self, protocol: str, metric: str) -> bool:
        """Return whether it changes a metric under a protocol."""
        if protocol in self.spared_protocols:
            return False
        return self.metrics is None or metric in self.metrics


UNDECLARED_DENSITY = "undeclared-density"
MAP_CHANNEL = "map-channel"
MEAN_DENSITY = "mean-density"
RESIZED_DENSITY = "resized-density"
FOLDS_BY_SUBFOLDER = "folds-by-subfolder"
IG_BASELINE = "ig-baseline"

CORRECTIONS = {
    UNDECLARED_DENSITY: Correction(
        3, "0.2.0 scored a log-density as a plain map unless `returns` was declared"
    ),
    MEAN_DENSITY: Correction(
        3,
        "0.2.0 divided a density by center-fitted for shuffled AUC, not by the model's own mean",
        metrics=("sauc",),
    ),
    RESIZED_DENSITY: Correction(
        3, "0.2.0 rounded this density, skipped pixels or broke its ties when it resized it"
    ),
    FOLDS_BY_SUBFOLDER: Correction(
        3, "0.2.0 spread the frames of one subfolder over the folds of --fit"
    ),
    MAP_CHANNEL: Correction(
        3, "0.2.0 took a map's alpha channel whenever it varied, and its grey otherwise"
    ),
    IG_BASELINE: Correction(
        3, "0.2.0 read or fitted the maps of the --ig-baseline in another way", metrics=("ig",)
    ),
    TRUTH_CHANNEL: Correction(
        3,
        "0.2.0 took the ground truth's alpha channel whenever it varied, and its grey otherwise",
        is_in_truth_digest=True,
    ),
    TABLE_ORDER: Correction(
        3,
        "0.2.0 ignored a table's own numbers for --order, and joined the viewings of several files",
    ),
    TRACKER_FORMAT: Correction(
        3, "0.2.0 ignored this tracker's origin, its lost gaze, or where it says the image was"
    ),
    ROUNDED_POINTS: Correction(
        3, "0.2.0 truncated OSIE's fixations to a pixel, where its authors round them"
    ),
    DATASET_SIGMA: Correction(
        3,
        "0.2.0 blurred CAT2000's fixations with a sigma of 38 px, and the benchmark's is 40 px",
        metrics=("cc", "sim", "kl", "emd", "auc_density"),
        spared_protocols=("mit",),  # it has a filter of its own
        is_in_truth_digest=True,
    ),
}
