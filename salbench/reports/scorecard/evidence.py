"""The verdicts' rules, and which of a run's results may be set beside a paper's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from salbench.algorithms.catalogue import METHODS
from salbench.reports.scorecard.claims import CURVES
from salbench.reports.scorecard.published import Paper
from salbench.reports.view import APPROXIMATE, View

Verdict = Literal["reproduced", "close", "not reproduced", "not run"]
VERDICTS: tuple[Verdict, ...] = ("reproduced", "close", "not reproduced", "not run")

# The largest distance that is "reproduced". Twice as much is "close".
SCORE_TOLERANCE = 0.01
DEVIATION_TOLERANCE = 0.005
TIME_FACTOR = 2

RULES = (
    f"A score is reproduced if ours is within {SCORE_TOLERANCE} of the published one, close if "
    f"within {2 * SCORE_TOLERANCE}, and otherwise not reproduced, even if ours is better. For a "
    f"standard deviation the limits are {DEVIATION_TOLERANCE} and {2 * DEVIATION_TOLERANCE}. The "
    "images are the paper's, so our interval is shown but does not widen the limits.",
    "Times come from other hardware and languages, so each is divided by the geometric mean of "
    "the methods timed in both. A ratio is reproduced within a factor of "
    f"{TIME_FACTOR} and close within a factor of {TIME_FACTOR**2}. Ours count only if they were "
    "taken alike (machine, clock, threads and device) and other work did not disturb them.",
    "A claim is a set of comparisons, each paired by image. It is reproduced if every 95 % "
    "interval lies on the claimed side of zero, not reproduced if any lies on the other side, and "
    "otherwise close. With a method missing, a claim can be refuted but not reproduced.",
    "A claim about a curve is reproduced if ours is nowhere below a rival's at 0.1, 0.2 and so on "
    f"to 0.9 along the horizontal axis, and close if never more than {SCORE_TOLERANCE} below.",
    "Only the paper's whole data set, under the paper's protocol and with a method's default "
    "parameters, counts. Anything else is not run.",
)


def judge(distance: float, tolerance: float) -> Verdict:
    distance = round(abs(distance), 4)  # as printed
    if distance <= tolerance:
        return "reproduced"
    return "close" if distance <= 2 * tolerance else "not reproduced"


@dataclass(frozen=True)
class Evidence:
    view: View
    paper: Paper

    def dataset_gap(self, dataset: str) -> str:
        """Why the run's data set cannot stand for the paper's, or "" if it can."""
        record = self.view.record.datasets.get(dataset)
        if record is None:
            return "data set not in this run"
        if record.synthetic:
            return "synthetic data"
        if record.partial:
            return f"partial run, {len(record.images)} of {record.full_size} images"
        if self.paper.method not in record.protocols:
            return f"protocol {self.paper.method} not in this run"
        return ""

    def method_gap(self, dataset: str, method: str) -> str:
        record = self.view.record
        if any((f.dataset, f.method) == (dataset, method) for f in record.failures):
            return "the method failed"
        if method not in self.view.scored(dataset):
            return "method not in this run"
        described = record.methods[method]
        if method in METHODS:
            genuine = described.base == method and not described.changed
        elif method == "zhai2021-corrected":
            genuine = (described.base, described.changed) == ("zhai2021", {"reading": "corrected"})
        else:
            genuine = described.base == self.paper.method  # one of its ablations
        return "" if described.built_in and genuine else "not the built-in method's defaults"

    def metric_gap(self, dataset: str, method: str, metric: str) -> str:
        results, cell = self.view.results, self.view.cell(dataset, method, self.paper.method)
        if metric in CURVES:
            is_stored = set(CURVES[metric]) <= set(results.curves.get(cell, {}))
        elif metric == "auc_sd":
            is_stored = "auc" in results.own.get(cell, {})
        else:
            is_stored = metric in results.per_image[cell]
        return "" if is_stored else f"{metric} not in this run"

    def gap(self, dataset: str, method: str, metric: str = "") -> str:
        return (
            self.dataset_gap(dataset)
            or self.method_gap(dataset, method)
            or (metric and self.metric_gap(dataset, method, metric))
        )

    def caveats(self, dataset: str, methods: Iterable[str] = ()) -> list[str]:
        record = self.view.record
        notes = [record.datasets[dataset].note, *(record.methods[m].approximate for m in methods)]
        return [note for note in notes if note]

    def blindness(self, dataset: str) -> str:
        """The sparse reading of `qian2013`, which has no pixel scale, was chosen blind."""
        is_dense = "pixel_scale" in self.view.record.methods[self.paper.method].parameters
        if is_dense and dataset == "toronto":
            return "not blind: this reading was first tried here"
        return ""

    def label(self, method: str) -> str:
        """Fixed names: the scorecard is about the papers, whatever the report's settings."""
        if method == "zhai2021-corrected":
            return f"{METHODS['zhai2021'].label}, corrected"
        if method in METHODS:
            entry = METHODS[method]
            return entry.label + APPROXIMATE if entry.approximate else entry.label
        return method.removeprefix(f"{self.paper.method}-")
