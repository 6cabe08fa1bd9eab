"""A run's results as the report's settings show them: which methods, under what names.

`captions` has the sentences that describe them.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from salbench.algorithms.catalogue import FLOOR
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED, FIT, HUMAN
from salbench.evaluation.published.paper import Paper
from salbench.evaluation.scanpaths.names import CHANCE, SACCADES
from salbench.reports import user_files
from salbench.reports.labels import Label
from salbench.reports.last_report import LastReport
from salbench.reports.metric_columns import CENTER_BIAS
from salbench.reports.picture_source import Pictures
from salbench.reports.unmatched import unmatched
from salbench.runs.estimates import Estimate, means_of
from salbench.runs.frames import papers_of
from salbench.runs.record import ReportSettings, RunRecord, Timing
from salbench.runs.results import Cell, Results

# In order of importance. Shuffled AUC follows AUC, which a bias to the centre inflates.
HEADLINES = {
    "fixations": ("auc", "sauc", "nss", "cc", "log_likelihood", "ig_explained"),
    "objects": ("mae", "adaptive_f", "max_f", "s_measure"),
    "scanpaths": (
        *("scanmatch", "sequence_score", "multimatch_position", "edit_distance"),
        *("next_log_likelihood", "next_auc"),
    ),
}
PAPERS_METHOD = {"fixations": "qian2013", "objects": "zhai2021"}
APPROXIMATE = "†"
CEILING = HUMAN  # shown beside the methods, but no rival of theirs

# A part of the page: ("dataset", its name), ("main",), ("overview",), ("variants",) or ("stages",).
Section = tuple[str, ...]
_CENTERS = (FLOOR, FLOOR + FIT, CENTER_FITTED, CENTER_FITTED + SACCADES, *CHANCE)


def file_stem(*parts: str) -> str:
    """Return a name that LaTeX and any file system accept, and that differs for other parts."""
    name = "-".join(parts)
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:100]
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class View:
    """A run's results with a report's settings. Every table and figure is made from one."""

    results: Results
    settings: ReportSettings

    @classmethod
    def of(cls, results: "Results | View", settings: ReportSettings | None = None) -> "View":
        if isinstance(results, View):
            return results if settings is None else cls(results.results, settings)
        return cls(results, settings or results.record.report)

    @property
    def record(self) -> RunRecord:
        return self.results.record

    def cell(self, dataset: str, method: str, protocol: str | None = None) -> Cell:
        """Return the key of a method's scores on a data set, by default under its main protocol."""
        if dataset not in self.record.datasets:
            raise InputError(f"the run has no data set {dataset!r}")
        return Cell(dataset, method, protocol or self.record.datasets[dataset].protocols[0])

    def scored(self, dataset: str) -> list[str]:
        """Return every method with scores on the data set, variants included."""
        scores = self.results.per_image
        return [method for method in self.record.methods if self.cell(dataset, method) in scores]

    @cached_property
    def order(self) -> list[str]:
        """The methods of the main tables and figures, on whichever data sets they have."""
        methods, chosen = self.record.methods, self.settings.methods
        grouped = [method for group in self.settings.table.rows.values() for method in group]
        if chosen is None:
            swept = {point for sweep in self.record.sweeps.values() for point in sweep.only_here}
            apart = {*swept, *self.record.row_of}
            main = [m for m in methods if not methods[m].group and m not in apart]
            chosen = [*grouped, *sorted(main, key=lambda m: (m == CEILING, m in _CENTERS))]
        return [method for method in dict.fromkeys(chosen) if method in methods]

    def methods(self, dataset: str, metric: str | None = None) -> list[str]:
        """Return the shown methods that have scores on a data set, or that have this metric."""
        scores = self.results.per_image
        methods = [method for method in self.order if self.cell(dataset, method) in scores]
        if metric is None:
            return methods
        if not (having := [m for m in methods if metric in scores[self.cell(dataset, m)]]):
            raise InputError(f"the run has no {metric} on {dataset}")
        return having

    def methods_with(self, dataset: str, metrics: Iterable[str]) -> list[str]:
        """Return the shown methods that have all these metrics. Received ones may lack some."""
        scores, wanted = self.results.per_image, set(metrics)
        return [m for m in self.methods(dataset) if wanted <= scores[self.cell(dataset, m)].keys()]

    def methods_on(self, datasets: Iterable[str]) -> list[str]:
        """Return the shown methods that have scores on any of these data sets."""
        present = {method for dataset in datasets for method in self.methods(dataset)}
        return [method for method in self.order if method in present]

    def datasets(self, kind: str | None = None) -> list[str]:
        """Return the data sets with something to show in the main tables and figures."""
        records = self.record.datasets
        usual = [name for name, record in records.items() if not record.derived_from]
        chosen = [name for name in self.settings.datasets or [] if name in records] or usual
        return [
            n for n in dict.fromkeys(chosen) if kind in (None, records[n].kind) and self.methods(n)
        ]

    @property
    def papers(self) -> set[str]:
        """Which of the two papers' methods the run has, itself or in a variant."""
        return {p for method in self.record.methods.values() for p in papers_of(method)}

    def highlight(self, *datasets: str) -> str | None:
        """Return the method to emphasise, if it is on any of these data sets."""
        kinds = (self.record.datasets[dataset].kind for dataset in datasets)
        choices = [self.settings.highlight, *(PAPERS_METHOD.get(kind) for kind in kinds)]
        return next((method for method in choices if method in self.methods_on(datasets)), None)

    def metrics(self, dataset: str, protocol: str | None = None) -> list[str]:
        """Return the stored metrics, the headline ones first."""
        cells = (self.cell(dataset, method, protocol) for method in self.scored(dataset))
        stored = {name: None for cell in cells for name in self.results.per_image.get(cell, {})}
        first = [name for name in HEADLINES[self.record.datasets[dataset].kind] if name in stored]
        return list(dict.fromkeys([*first, *stored]))

    def shared_metrics(self, dataset: str, methods: Iterable[str]) -> list[str]:
        """Return those of `metrics` that all these methods have. Received ones may lack some."""
        scores = [self.results.per_image.get(self.cell(dataset, method)) for method in methods]
        return [m for m in self.metrics(dataset) if all(m in each for each in scores if each)]

    def leading_metrics(self, dataset: str) -> list[str]:
        """Return the metrics that the user chose for the main table, or else the first two."""
        stored = self.metrics(dataset)
        chosen = [
            each for each in dict.fromkeys(self.settings.table.metrics or []) if each in stored
        ]
        return chosen or stored[:2]

    def values(self, dataset: str, method: str, metric: str) -> np.ndarray:
        """Return a value for each image, whose mean is the score."""
        cell = self.cell(dataset, method)
        if metric not in self.results.per_image.get(cell, {}):
            raise InputError(f"the run has no {metric} of {method} on {dataset}")
        return self.results.per_image[cell][metric]

    def own(self, dataset: str, method: str, metric: str) -> np.ndarray:
        """Return each image's own score, or NaN where it has none or the run did not keep it.

        These go beside pictures, so for a row of repeats they are those of the pictured one.
        """
        cell = self.cell(dataset, self.results.pictured(method))
        own = self.results.own.get(cell, {}).get(metric)
        return np.full(len(self.record.datasets[dataset].images), np.nan) if own is None else own

    def find(
        self, dataset: str, method: str, metric: str, protocol: str | None = None
    ) -> Estimate | None:
        """Return a score with its interval, or None if the run lacks it."""
        if metric == CENTER_BIAS:
            bias = self.record.center_bias.get(dataset, {}).get(method)
            return None if bias is None else Estimate(bias)
        cell = self.cell(dataset, method, protocol)
        return self.results.estimates(dataset).get(cell, {}).get(metric)

    def estimate(
        self, dataset: str, method: str, metric: str, protocol: str | None = None
    ) -> Estimate:
        """Return a score with its interval, or raise InputError if the run lacks it."""
        if (found := self.find(dataset, method, metric, protocol)) is None:
            raise InputError(f"the run has no {metric} of {method} on {dataset}")
        return found

    def differences(
        self, dataset: str, methods: list[str], base: str, metric: str
    ) -> list[Estimate]:
        """Return each method's mean paired difference from `base`."""
        cells, theirs = [self.cell(dataset, each) for each in methods], self.cell(dataset, base)
        return means_of([self.results.differences(cell, theirs, metric) for cell in cells])

    def timings(self, dataset: str) -> list[dict[str, Timing]]:
        """Return sets of times that were taken alike, by method. The largest set is first."""
        alike: dict[tuple, dict[str, Timing]] = {}
        for timing in sorted(self.record.timings, key=lambda timing: timing.conditions):
            if timing.dataset == dataset and timing.seconds:
                alike.setdefault(timing.conditions, {})[timing.method] = timing
        return sorted(alike.values(), key=lambda timed: (-len(timed), FLOOR in timed))

    def seconds(self, dataset: str) -> dict[str, np.ndarray]:
        """Return the times that can be compared: taken alike, and undisturbed."""
        timed = next(iter(self.timings(dataset)), {})
        return {method: np.array(t.seconds) for method, t in timed.items() if not t.disturbed}

    def stem(self, *parts: str) -> str:
        """Return the name of a table's or figure's files, such as `pr-PASCAL-S`.

        It keeps its capitals, unless the run has another name that differs only in those: some
        file systems would take the two files for one. Then it gets a digest from `file_stem`.
        """
        name = "-".join(parts)
        has_symbols = file_stem(name.lower()) != name.lower() or not name.isascii()
        if has_symbols or self._names_alike_but_for_case.intersection(parts):
            return file_stem(name)
        return name

    @cached_property
    def _names_alike_but_for_case(self) -> set[str]:
        found = set()
        for names in (self.record.datasets, self.record.methods, self.record.sweeps):
            counts = Counter(name.lower() for name in names)
            found |= {name for name in names if counts[name.lower()] > 1}
        return found

    def named(self, key: str, usual: str, signs: str = "") -> Label:
        """Return what the settings print for a method, data set, metric or title."""
        text = self.settings.labels.get(key, usual)
        return Label(text, self.settings.latex.get(key, getattr(text, "latex", None)), signs)

    def blunt_metrics(self, dataset: str, protocol: str | None = None) -> list[str]:
        """Return the measures of scanpaths that do not tell people from chance."""
        record = self.record.datasets[dataset]
        return record.blunt_metrics.get(protocol or record.protocols[0], [])

    def label(self, method: str) -> Label:
        record = self.record.methods[method]
        return self.named(method, record.label, APPROXIMATE if record.approximate else "")

    def dataset_label(self, dataset: str) -> Label:
        return self.named(dataset, self.record.datasets[dataset].label)

    def absent(self, dataset: str) -> list[str]:
        """Return the methods shown elsewhere that have no maps for this data set."""
        return [method for method in self.order if method in self.record.absent.get(dataset, [])]

    def failed(self, dataset: str) -> list[str]:
        return list(dict.fromkeys(f.method for f in self.record.failures if f.dataset == dataset))

    def needs_photos(self, method: str) -> bool:
        return all(self.record.methods[each].needs_photos for each in self.results.members(method))

    def lacking_photos(self, kind: str | None = None) -> list[str]:
        """Return the data sets that have no scores at all, since their methods need photographs."""
        records = self.record.datasets
        return [
            name
            for name in self.settings.datasets or records
            if name in records and kind in (None, records[name].kind) and not self.scored(name)
            if any(map(self.needs_photos, self.absent(name)))
        ]

    @cached_property
    def last_report(self) -> LastReport:
        return LastReport.of(self.results)

    @cached_property
    def pictures(self) -> Pictures:
        last = self.last_report
        return Pictures(
            self.results, without_photos=last.without_photos and last.shows(self.results)
        )

    @cached_property
    def users_files(self) -> user_files.StoredFiles:
        """What the user's files hold now, or else what they held for the last report."""
        return self.last_report.users_files.updated(self.settings)

    @cached_property
    def quoted(self) -> user_files.Quoted:
        return user_files.quoted(self.settings, self.record, self.users_files)

    @cached_property
    def published(self) -> Paper | None:
        last = self.last_report
        is_newer = last.published and last.shows(self.results)
        return user_files.published(last.published if is_newer else self.record.published)

    @cached_property
    def attributes(self) -> user_files.Attributes:
        return user_files.attributes(self.settings, self.record, self.users_files)

    def remarks(self) -> list[str]:
        """Return sentences on what the report could not take from the user's files."""
        return [*self.quoted.remarks, *self.attributes.remarks]

    def unmatched(self) -> list[str]:
        """Return the settings that name something which the run does not have."""
        return unmatched(self.settings, self.results, self.quoted, self.attributes)
