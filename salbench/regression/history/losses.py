"""The runs at which a score got worse, or a method slower."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from salbench.algorithms.catalogue import FLOOR
from salbench.errors import InputError
from salbench.regression.comparison import MetricChange
from salbench.regression.history.series import Point, Series
from salbench.regression.history.tracks import Entry, Track
from salbench.regression.verdicts import FALSE_ALARM_RATE

TIME = "seconds"


@dataclass(frozen=True)
class Loss:
    """A score that is worse in `run` than in `since`, or a time that is too much longer."""

    dataset: str
    method: str
    protocol: str  # empty for a time
    metric: str  # or "seconds"
    since: str
    run: str
    before: float
    after: float
    interval: tuple[float, float] | None  # of the change; a time has none
    steps: int  # from `since` to `run`
    largest_step: str  # the run that lost the most of it
    is_drift: bool  # no single step exceeds the tolerance
    recovered_at: str  # the run that is back within the tolerance of `since`, if there is one


class _Drop(NamedTuple):
    since: Point
    change: MetricChange


def losses_of_score(
    series: Series, steps: Mapping[Point, MetricChange], comparisons: int
) -> Iterator[Loss]:
    """Yield each run that is worse than the one before it, or else than an earlier one.

    `steps` has each point's change from the one before. After a loss, the search starts anew from
    that run, so that the loss is told once.
    """
    for chain in series.chains():
        drops: dict[Point, _Drop] = {}
        earlier: list[Point] = []
        for point in chain:
            if point.previous and steps[point].judgement.verdict == "worse":
                drops[point] = _Drop(point.previous, steps[point])
            elif drop := _largest_sure_drop(series, earlier, point, comparisons):
                drops[point] = drop
            earlier = [point] if point in drops else [*earlier, point]
        for point in drops:
            yield _loss_of_score(series, chain, point, drops)


def _largest_sure_drop(
    series: Series, earlier: Sequence[Point], point: Point, comparisons: int
) -> _Drop | None:
    """Return the loss against the earlier run whose lead is largest at the end of its interval.

    Only that run is resampled. Choosing it raises no false alarms, as `comparisons` counts every
    pair.
    """
    drops = []
    for since in reversed(earlier):  # so that the latest of equal runs is named
        if series.drop(since, point) > series.tolerance:
            with suppress(InputError):  # two runs may each suit a third, and not each other
                drops.append(_Drop(since, series.change(since, point, comparisons)))

    def least_loss(drop: _Drop) -> float:
        return series.drop(drop.since, point) - drop.change.sample.margin(
            FALSE_ALARM_RATE / comparisons
        )

    largest = max(drops, key=least_loss, default=None)
    return largest if largest and largest.change.judgement.verdict == "worse" else None


def _loss_of_score(
    series: Series, chain: list[Point], point: Point, drops: Mapping[Point, _Drop]
) -> Loss:
    since, change = drops[point]
    start, end = chain.index(since), chain.index(point)
    steps = {new.entry.run: series.drop(old, new) for old, new in pairwise(chain[start : end + 1])}
    is_lost = {each.entry.run: series.drop(since, each) > series.tolerance for each in chain[end:]}
    low, high = change.judgement.low, change.judgement.high
    assert low is not None and high is not None
    return Loss(
        dataset=series.track.dataset,
        method=series.track.title,
        protocol=series.protocol,
        metric=series.metric,
        since=since.entry.run,
        run=point.entry.run,
        before=change.base,
        after=change.new,
        interval=(low, high),
        steps=len(steps),
        largest_step=max(steps, key=steps.__getitem__),
        is_drift=max(steps.values()) <= series.tolerance,
        recovered_at=_recovery(is_lost, [each.entry.run for each in drops]),
    )


def timed_alike(track: Track) -> list[dict[Entry, float]]:
    """Return a track's undisturbed times, in groups that can be compared."""
    groups: dict[tuple, dict[Entry, float]] = {}
    for entry in track.entries:
        method = entry.method
        if method.seconds and not method.disturbed:
            alike = method.conditions, entry.dataset.images_digest
            groups.setdefault(alike, {})[entry] = method.seconds
    return list(groups.values())


def losses_of_time(track: Track, max_slowdown: float) -> Iterator[Loss]:
    """Yield each run that takes too much longer than the one before it, or than an earlier one."""
    if track.title == FLOOR:  # it takes a fraction of a millisecond, so its ratio is noise
        return
    for group in timed_alike(track):
        seconds = {entry.run: time for entry, time in group.items()}
        slower: dict[str, str] = {}  # a run -> the latest one that it is too much slower than
        earlier: list[str] = []
        for run in seconds:
            for since in earlier:
                if seconds[run] / seconds[since] > max_slowdown:
                    slower[run] = since
            earlier = [run] if run in slower else [*earlier, run]
        for run in slower:
            yield _loss_of_time(track, seconds, run, slower, max_slowdown)


def _loss_of_time(
    track: Track, seconds: Mapping[str, float], run: str, slower: Mapping[str, str], limit: float
) -> Loss:
    since, runs = slower[run], list(seconds)
    start, end = runs.index(since), runs.index(run)
    steps = {new: seconds[new] / seconds[old] for old, new in pairwise(runs[start : end + 1])}
    is_lost = {each: seconds[each] / seconds[since] > limit for each in runs[end:]}
    return Loss(
        dataset=track.dataset,
        method=track.title,
        protocol="",
        metric=TIME,
        since=since,
        run=run,
        before=seconds[since],
        after=seconds[run],
        interval=None,
        steps=len(steps),
        largest_step=max(steps, key=steps.__getitem__),
        is_drift=max(steps.values()) <= limit,
        recovered_at=_recovery(is_lost, list(slower)),
    )


def _recovery(is_lost: Mapping[str, bool], runs_with_losses: Sequence[str]) -> str:
    """Return the run that made a loss good, or "" if none did.

    `is_lost` tells of each run from the loss on whether it has it. A recovery must last to the
    latest run, or to a new loss, which then takes the blame.
    """
    recovered_at = ""
    for run in is_lost:
        if not is_lost[run]:
            recovered_at = recovered_at or run
        elif recovered_at and run in runs_with_losses:
            break
        else:
            recovered_at = ""
    return recovered_at
