"""Two runs compared image by image."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from salbench.algorithms.catalogue import FLOOR, METHODS
from salbench.errors import InputError, public_call
from salbench.evaluation.corrections import CORRECTIONS
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.units import Units, check_units, has_subfolders, undecided_error
from salbench.frozen import from_keywords
from salbench.metrics.catalogue import METRICS
from salbench.metrics.definitions import choices
from salbench.regression.baseline import Baseline, DatasetScores, MethodScores
from salbench.regression.growth import Growth, check_limits, growths
from salbench.regression.repeats import (
    counterpart,
    refuse_unmatched,
    repeats_of,
    scores_of_repeats,
    with_shared_rows,
)
from salbench.regression.verdicts import Judgement, judge
from salbench.runs.estimates import Sample, subfolders_of, variance_over_repeats
from salbench.runs.results import Results
from salbench.runs.shared_images import ImageScores, on_shared_images
from salbench.runs.terms import what_differs

# A few that measure different things: each further one widens every interval.
HEADLINE_METRICS = {
    "objects": ("mae", "max_f", "adaptive_f", "s_measure"),
    "fixations": ("auc", "sauc", "nss", "cc"),
    "scanpaths": ("scanmatch", "sequence_score", "multimatch_position", "next_log_likelihood"),
}


@dataclass(frozen=True)
class MetricChange:
    """How one metric of one method changed between two runs."""

    protocol: str
    metric: str
    base: float
    new: float
    tolerance: float
    differences: np.ndarray = field(repr=False)
    sample: Sample = field(repr=False)  # the differences as they are resampled
    comparisons: int  # how many intervals must hold together

    @cached_property
    def judgement(self) -> Judgement:
        """The interval and the verdict. They are found on request, since resampling takes time."""
        return judge(
            self.sample,
            higher_is_better=METRICS[self.metric].higher_is_better,
            tolerance=self.tolerance,
            comparisons=self.comparisons,
        )


@dataclass(frozen=True)
class MethodChange:
    """How one method's scores, time and costs changed on one data set."""

    dataset: str
    caveat: str
    images: list[str] = field(repr=False)
    base_method: str
    new_method: str
    changed_maps: int
    metrics: list[MetricChange]
    time_ratio: float | None  # new / base; None unless both were timed alike, and undisturbed
    too_slow: bool
    remarks: list[str] = field(default_factory=list)  # on the new run's data and maps
    units: Units = "images"  # that the intervals resample
    repeats: tuple[int, int] = (1, 1)  # how many trainings the base and the new side have
    is_built_in: bool = False  # and so it is no training of the user's
    growths: list[Growth] = field(default_factory=list)  # of the costs that both sides have

    @property
    def regressed(self) -> bool:
        costs_too_much = self.too_slow or any(each.is_too_large for each in self.growths)
        return costs_too_much or any(m.judgement.verdict == "worse" for m in self.metrics)


@dataclass(frozen=True)
class Comparison:
    base: Path
    new: Path
    changes: list[MethodChange]

    @property
    def regressed(self) -> bool:
        return any(change.regressed for change in self.changes)


# A protocol, a metric, and each image's value before and after.
Column = tuple[str, str, ImageScores, ImageScores]


class Pair(NamedTuple):
    """A method of the base run, and the method of the new run that it is compared with."""

    dataset: str
    base_method: str
    new_method: str
    base: MethodScores
    new: MethodScores
    repeats: tuple[int, int]


@public_call
def compare(
    base: str | Path | Results | Baseline,
    new: str | Path | Results | Baseline,
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    tolerances: Mapping[str, float] | None = None,
    max_slowdown: float | None = None,
    max_growth: Mapping[str, float] | None = None,
    units: Units | None = None,
    repeats: Mapping[str, str | Sequence[str]] | None = None,
) -> Comparison:
    """Compare two results, output folders or baseline files, or raise InputError.

    Everything in `base` must be in `new`, unless `datasets` or `methods` narrow it. A method may
    be given as "OLD:NEW" to pair two names. `units` overrides those that the runs stored, and
    `repeats`, such as {"Ours": "ours-s*"}, adds to their rows of repeats. `max_growth`, such as
    {"macs": 1.1}, limits the ratios of parameters, macs, memory and gpu_memory.
    """
    tolerances, limits = dict(tolerances or {}), dict(max_growth or {})
    check_options(metrics or (), tolerances, units, max_slowdown)
    check_limits(limits)
    before, after = Baseline.open(base), Baseline.open(new)
    base, new = path_of(base), path_of(new)
    declared = from_keywords(ScoringOptions, {"repeats": repeats or {}}).repeats
    refuse_unmatched(declared, [*before.datasets.values(), *after.datasets.values()])
    methods = [_by_stored_names(text, before, after) for text in methods or ()]
    sides: dict[str, tuple[DatasetScores, DatasetScores]] = {}
    pairs: list[Pair] = []
    units_of: dict[str, Units] = {}
    for name in datasets or before.datasets:
        for run, path in ((before, base), (after, new)):
            if name not in run.datasets:
                raise InputError(f"cannot compare: {path} has no {name}; narrow it with --datasets")
        _check_same_task(name, before.datasets[name], after.datasets[name], metrics or ())
        units_of[name] = _units(name, before.datasets[name], after.datasets[name], units)
        in_order = after.datasets[name].in_order(before.datasets[name].images)
        sides[name] = with_shared_rows(before.datasets[name], in_order, declared)
        pairs += _pairs(name, *sides[name], methods)
    if (limits or max_slowdown) and all(base_side.corruption for base_side, _ in sides.values()):
        raise InputError(
            "cannot compare times or costs on corrupted photographs; add a clean data set to "
            "--datasets"
        )
    if absent := {_old_and_new(m)[0] for m in methods or ()} - {pair.base_method for pair in pairs}:
        raise InputError(f"cannot compare: {base} has no scores for {min(absent)}")

    columns = [list(_columns(pair, *sides[pair.dataset], metrics)) for pair in pairs]
    if absent := set(metrics or ()) - {metric for found in columns for _, metric, *_ in found}:
        raise InputError(f"cannot compare: the runs do not both have {min(absent)}")
    if not any(columns):
        raise InputError("cannot compare: no headline metric is in both; name one with --metrics")
    # Identical scores cannot raise a false alarm, so they do not count.
    comparisons = sum(
        (old.values != now.values).any() for found in columns for *_, old, now in found
    )
    changes = []
    for pair, found in zip(pairs, columns, strict=True):
        dataset, new_dataset = sides[pair.dataset]
        _check_same_corrections(pair, dataset, new_dataset, found)
        subfolders = subfolders_of(dataset.images, units_of[pair.dataset])
        judged = []
        for protocol, metric, old, now in found:
            tolerance = tolerances.get(metric, METRICS[metric].tolerance)
            training = variance_over_repeats(
                scores_of_repeats(new_dataset, pair.new_method, protocol, metric),
                scores_of_repeats(dataset, pair.base_method, protocol, metric),
            )
            differences = now.values - old.values
            sample = Sample(differences, subfolders, dataset.by_sequence, training)
            sample = sample.without(now.unscored)
            means = float(old.values.mean()), float(now.values.mean())
            judged.append(
                MetricChange(protocol, metric, *means, tolerance, differences, sample, comparisons)
            )
        changes.append(
            _method_change(pair, dataset, units_of[pair.dataset], judged, max_slowdown, limits)
        )
    return Comparison(base, new, changes)


def check_options(
    metrics: Sequence[str],
    tolerances: Mapping[str, float],
    units: Units | None,
    max_slowdown: float | None,
) -> None:
    """Raise InputError at a mistake in these options of `compare`."""
    if unknown := {*tolerances, *metrics} - METRICS.keys():
        raise InputError(f"unknown metric {min(unknown)!r}; {choices(min(unknown), METRICS)}")
    if not all(0 <= tolerance < np.inf for tolerance in tolerances.values()):
        raise InputError("a tolerance is a number of at least 0")
    check_units(units)
    if max_slowdown is not None and not 0 < max_slowdown < np.inf:
        raise InputError("the most slowdown is a ratio above 0, such as 1.5")


def path_of(run: str | Path | Results | Baseline) -> Path:
    """Return where a run is stored. An opened baseline does not know that."""
    if isinstance(run, Baseline):
        return Path()
    return run.folder if isinstance(run, Results) else Path(run)


def _check_same_corrections(
    pair: Pair, base: DatasetScores, new: DatasetScores, columns: Sequence[Column]
) -> None:
    """Raise InputError if one side was scored before a correction that the other depends on."""
    has_same_truth = base.truth_digest == new.truth_digest
    base_format = pair.base.scored_in_format or base.scored_in_format
    new_format = pair.new.scored_in_format or new.scored_in_format
    for method, other_format in ((pair.new, base_format), (pair.base, new_format)):
        for correction in (CORRECTIONS[name] for name in method.corrections if name in CORRECTIONS):
            if correction.is_in_truth_digest and has_same_truth:
                continue
            changed = {
                metric for protocol, metric, *_ in columns if correction.changes(protocol, metric)
            }
            if changed and other_format < correction.first_format:
                raise InputError(
                    f"cannot compare {', '.join(sorted(changed))} of {pair.new_method} on "
                    f"{pair.dataset}: {correction.explanation}; run the older one again with this "
                    "release"
                )


def _check_same_task(
    name: str, base: DatasetScores, new: DatasetScores, metrics: Sequence[str]
) -> None:
    """Raise InputError if the runs differ in their images, ground truth or conventions."""
    if cause := what_differs(base, new, with_ig="ig" in metrics):
        raise InputError(f"cannot compare: on {name} the runs have {cause}")


def _units(name: str, base: DatasetScores, new: DatasetScores, given: Units | None) -> Units:
    """Return the units that were given, or else those of the new run, or else of the base."""
    # One choice serves all the data sets, and some may have no subfolders.
    if given and has_subfolders(base.images):
        return given
    # The older formats stored no choice, so theirs is only the default.
    both_stored_units = min(base.scored_in_format, new.scored_in_format) > 2
    if both_stored_units and {base.units, new.units} == {"images", "subfolders"}:
        raise InputError(
            f"cannot compare: on {name} one run's units are images, and the other's subfolders; "
            "choose with --units"
        )
    if not (stored := new.units or base.units):
        raise undecided_error(name)
    return stored


def _pairs(
    name: str, base: DatasetScores, new: DatasetScores, wanted: Sequence[str] | None
) -> Iterator[Pair]:
    """Yield the pairs to compare on a data set, or raise InputError if a side is missing."""
    members = {member for row in base.repeats.values() for member in row}
    if wanted:
        names = [_old_and_new(method) for method in wanted]
    else:
        names = [(old, "") for old in base.methods if old not in members]
    for old, now in names:
        if old in base.failures and old in base.repeats:
            raise InputError(f"cannot compare {old}: in the base run, {base.failures[old]}")
        if old not in base.methods:
            continue
        now = now or counterpart(old, base, new)
        if now in new.failures:
            raise InputError(f"cannot compare: in the new run, {new.failures[now]}")
        if now not in new.methods:
            raise InputError(
                f"cannot compare: the new run has no {now} on {name}; "
                "choose with --methods A,B, or pair two names with --methods OLD:NEW"
            )
        repeats = len(base.repeats.get(old, [old])), len(new.repeats.get(now, [now]))
        yield Pair(name, old, now, base.methods[old], new.methods[now], repeats)
    if base.failures and not wanted:
        method, failure = next(iter(base.failures.items()))
        raise InputError(f"cannot compare {method}: in the base run, {failure}")


def _by_stored_names(text: str, *runs: Baseline) -> str:
    """Replace spelled-out names, alone or in OLD:NEW, by those that the runs store."""
    stored = {
        frozenset(method.spelled_out.split("@")): name  # parameters may come in any order
        for run in runs
        for dataset in run.datasets.values()
        for name, method in dataset.methods.items()
        if method.spelled_out
    }
    return ":".join(stored.get(frozenset(side.split("@")), side) for side in text.split(":"))


def _old_and_new(method: str) -> tuple[str, str]:
    """Split "OLD:NEW". Of a single name, the second part is empty."""
    old, _, now = method.partition(":")
    return old, now


def _columns(
    pair: Pair, base: DatasetScores, new: DatasetScores, metrics: Sequence[str] | None
) -> Iterator[Column]:
    """Yield the per-image scores that both sides of a pair have, by protocol and metric."""
    for protocol, before in pair.base.scores.items():
        after = pair.new.scores[protocol]
        for metric in metrics or HEADLINE_METRICS[base.kind]:
            if metric in before and metric in after:
                yield protocol, metric, *_paired(pair, base, new, protocol, metric)
            elif metric in before and not metrics:  # the gate must not narrow unnoticed
                raise InputError(
                    f"cannot compare: the new run has no {metric} of {pair.new_method} on "
                    f"{pair.dataset}; choose with --metrics"
                )


def _paired(
    pair: Pair, base: DatasetScores, new: DatasetScores, protocol: str, metric: str
) -> tuple[ImageScores, ImageScores]:
    """Return the scores before and after, on the images that both sides have a score on."""
    if base.kind != "scanpaths":  # the ground truth alone decides which maps have a score
        return pair.base.image_scores(protocol, metric), pair.new.image_scores(protocol, metric)
    return on_shared_images(
        repeats_of(base, pair.base_method, protocol, metric),
        repeats_of(new, pair.new_method, protocol, metric),
        base.images,
        is_by_sequence=base.by_sequence,
    )


def _method_change(
    pair: Pair,
    dataset: DatasetScores,
    units: Units,
    metrics: list[MetricChange],
    max_slowdown: float | None,
    max_growth: Mapping[str, float],
) -> MethodChange:
    """Join a pair's changes in its metrics with those in its time and its costs."""
    ratio = None
    base, new = pair.base, pair.new
    is_sound = not base.disturbed and not new.disturbed
    if base.seconds and new.seconds and base.conditions == new.conditions and is_sound:
        ratio = new.seconds / base.seconds
    # `center` takes a fraction of a millisecond, so its ratio is noise. Copies are not timed.
    has_limits = pair.base_method != FLOOR and not dataset.corruption
    is_checked = max_slowdown is not None and has_limits
    if is_checked and ratio is None:
        raise InputError(
            f"cannot compare times: {pair.new_method} was not timed twice on one machine, "
            "on one clock and undisturbed; run both again"
        )
    limits = max_growth if has_limits else {}
    only_in_base = [f"in the base, {each}" for each in base.remarks if each not in new.remarks]
    remarks = [*new.remarks, *only_in_base]
    if dataset.kind == "scanpaths" and base.unscored != new.unscored:
        remarks.append("each score is over the images on which it is defined in both runs")
    return MethodChange(
        dataset=pair.dataset,
        caveat=dataset.caveat,
        images=dataset.images,
        base_method=pair.base_method,
        new_method=pair.new_method,
        changed_maps=int(np.not_equal(pair.base.maps, pair.new.maps).sum()),
        metrics=metrics,
        time_ratio=ratio,
        too_slow=bool(is_checked and ratio and max_slowdown and ratio > max_slowdown),
        remarks=remarks,
        units=units,
        repeats=pair.repeats,
        growths=growths(pair.new_method, base.cost, new.cost, limits),
        is_built_in=base.base in METHODS and new.base in METHODS,
    )
