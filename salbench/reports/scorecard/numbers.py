"""Published scores and times beside ours."""

import math
from collections import Counter
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from salbench.evaluation.published.matching import as_fractions
from salbench.evaluation.published.table import PublishedCell
from salbench.reports.metric_columns import higher_is_better
from salbench.reports.scorecard.evidence import Evidence, why_unsettled
from salbench.reports.scorecard.rules import TIME_FACTOR, Verdict, judge, judge_score
from salbench.runs.estimates import Estimate, mean_of
from salbench.runs.record import Timing

_FEWEST_TIMED = 3


class ScoreCheck(NamedTuple):
    dataset: str
    metric: str  # empty if the label does not settle it
    method: str
    published: PublishedCell  # on our scale
    ours: Estimate | None
    verdict: Verdict
    notes: list[str]


class TimeCheck(NamedTuple):
    method: str
    published_seconds: float
    verdict: Verdict
    notes: list[str]
    published_ratio: float | None = None
    our_ratio: Estimate | None = None
    published_rank: int | None = None  # 1 is the fastest
    our_rank: int | None = None


def check_scores(evidence: Evidence) -> list[ScoreCheck]:
    """Return a check for each printed score, in the table's order."""
    paper = evidence.paper
    columns: dict[tuple[str, str], list[PublishedCell]] = {}
    for cell in paper.cells:
        columns.setdefault((cell.dataset, cell.label), []).append(cell)
    checks: dict[PublishedCell, list[ScoreCheck]] = {}
    for (dataset, label), cells in columns.items():
        meanings = evidence.meanings(dataset, label)
        # Whether a label is in per cent shows best from all its cells, on any data set.
        alike = [cell for cell in paper.cells if cell.label == label]
        scaled = dict(zip(alike, as_fractions(alike, meanings[0] if meanings else ""), strict=True))
        for cell in cells:
            has_two_readings = paper.nearest_reading and cell.method == paper.method
            methods = [cell.method, paper.nearest_reading] if has_two_readings else [cell.method]
            checks[cell] = [_check_score(evidence, scaled[cell], m, meanings) for m in methods]
    return [check for cell in paper.cells for check in checks[cell]]


def _check_score(
    evidence: Evidence, cell: PublishedCell, method: str, meanings: list[str]
) -> ScoreCheck:
    paper, dataset = evidence.paper, cell.dataset
    metric = meanings[0] if len(meanings) == 1 else ""
    check = partial(ScoreCheck, dataset, metric, method, cell)
    gap = evidence.gap(dataset, method, metric)
    # Beside the user's own table, a score is shown even if it cannot be judged.
    if not evidence.has_scores(dataset, method) or (gap and evidence.is_shipped):
        return check(None, "not run", [gap])
    if not metric:
        return check(None, "not judged", [why_unsettled(cell.label, meanings)])
    if lacking := evidence.metric_gap(dataset, method, metric):
        return check(None, "not run", [lacking])
    ours = evidence.view.estimate(dataset, method, metric, paper.protocol)
    notes = evidence.caveats(dataset, [method])
    if gap or math.isnan(ours.value):
        return check(ours, "not judged", [gap or "no image has this score", *notes])

    verdict = judge_score(cell, metric, ours.value, paper.tolerance)
    if verdict != "reproduced":
        better = (ours.value > cell.value) == higher_is_better(metric)
        whose = "ours" if evidence.is_shipped else "measured"
        notes.insert(0, f"{whose} is {'better' if better else 'worse'}")
    if method in paper.remarks:
        notes.append(paper.remarks[method])
    if method == paper.method and (caveat := evidence.blindness(dataset)):
        notes.append(caveat)
    return check(ours, verdict, notes)


def check_times(evidence: Evidence) -> list[TimeCheck]:
    """Return a check for each published time, relative to the methods that both have timed."""
    dataset, published = evidence.paper.timed_on, evidence.paper.seconds
    gaps = {method: evidence.gap(dataset, method) for method in published}
    timings = [
        timing
        for timing in evidence.view.record.timings
        if timing.dataset == dataset and timing.seconds and gaps.get(timing.method) == ""
    ]
    ours = {timing.method: mean_of(np.array(timing.seconds)) for timing in _alike(timings)}
    for method in published:
        if not gaps[method] and method not in ours:
            gaps[method] = _why_unusable([each for each in timings if each.method == method])
    if len(ours) < _FEWEST_TIMED:
        few = f"fewer than {_FEWEST_TIMED} methods timed"
        return [TimeCheck(m, published[m], "not run", [gap or few]) for m, gap in gaps.items()]
    their_unit = geometric_mean(published[method] for method in ours)
    our_unit = geometric_mean(time.value for time in ours.values())

    def check(method: str) -> TimeCheck:
        if gaps[method]:
            return TimeCheck(method, published[method], "not run", [gaps[method]])
        theirs = published[method] / their_unit
        ratio = Estimate(*(part / our_unit for part in ours[method]))
        approximate = evidence.view.record.methods[method].approximate
        return TimeCheck(
            method,
            published[method],
            judge(math.log(ratio.value / theirs, TIME_FACTOR), 1),
            [approximate] if approximate else [],
            theirs,
            ratio,
            1 + sum(published[other] < published[method] for other in ours),
            1 + sum(time.value < ours[method].value for time in ours.values()),
        )

    return [check(method) for method in published]


def _alike(timings: list[Timing]) -> list[Timing]:
    """Return the largest set of undisturbed times that were taken under the same conditions."""
    quiet = [timing for timing in timings if not timing.disturbed]
    usual = Counter(timing.conditions for timing in quiet).most_common(1)
    return [timing for timing in quiet if timing.conditions == usual[0][0]]


def _why_unusable(timings: list[Timing]) -> str:
    if not timings:
        return "not timed"
    if all(timing.disturbed for timing in timings):
        return "other work disturbed its timing"
    return "timed under other conditions than the rest"
