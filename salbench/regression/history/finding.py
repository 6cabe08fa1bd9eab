"""From runs to their history."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from salbench.datasets.pairing import some
from salbench.errors import InputError, public_call
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.units import Units
from salbench.frozen import from_keywords
from salbench.regression.comparison import MetricChange, check_options
from salbench.regression.history.losses import (
    TIME,
    Loss,
    losses_of_score,
    losses_of_time,
    timed_alike,
)
from salbench.regression.history.order import Order, Run, Source, open_runs
from salbench.regression.history.series import Point, Series, series_of
from salbench.regression.history.tracks import Entry, Track, find_tracks
from salbench.regression.repeats import refuse_unmatched
from salbench.runs.estimates import Estimate, mean_of, means_of

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("run", "dataset", "method", "protocol", "metric", "value", "low", "high"),
    *("previous", "change", "change_low", "change_high", "verdict", "worse_than"),
    *("commit", "commit_date", "uncommitted_changes", "machine", "caveats"),
)


@dataclass(frozen=True)
class History:
    """The scores of many runs in order, with the losses that were found in them."""

    runs: list[str]  # their labels, from the oldest
    order: Order  # what that follows
    losses: list[Loss]  # in the order of their runs
    gaps: list[str]  # sentences on what could not be compared
    looks: int  # the number of comparisons that the intervals of changes hold for together
    tracks: list[Track] = field(repr=False)
    series: list[Series] = field(repr=False)
    estimates: dict[Point, Estimate] = field(repr=False)
    steps: dict[Point, MetricChange] = field(repr=False)  # each from the point before it

    @property
    def regressed(self) -> bool:
        """Whether there is a loss that later runs have not made good."""
        return any(not loss.recovered_at for loss in self.losses)

    def losses_in(self, track: Track, protocol: str, metric: str) -> dict[str, Loss]:
        """Return the losses of one score, or of the time, by run."""
        subject = track.dataset, track.title, protocol, metric
        return {
            loss.run: loss
            for loss in self.losses
            if (loss.dataset, loss.method, loss.protocol, loss.metric) == subject
        }

    def rows(self) -> list[dict[str, Any]]:
        """Return every score and time of every run, with the keys in `COLUMNS`."""
        rows = [row for series in self.series for row in self._rows_of_score(series)]
        rows += [row for track in self.tracks for row in self._rows_of_time(track)]
        return [{column: row.get(column) for column in COLUMNS} for row in rows]

    @public_call
    def to_frame(self) -> "pd.DataFrame":
        """Return every score and time of every run, in the columns of `history.csv`."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=COLUMNS)

    def _rows_of_score(self, series: Series) -> Iterator[dict[str, Any]]:
        losses = self.losses_in(series.track, series.protocol, series.metric)
        for point in series.points:
            row = _row(series.track, point.entry, self.estimates[point], losses)
            row |= {"protocol": series.protocol, "metric": series.metric}
            if point.previous:
                judged = self.steps[point].judgement
                row |= {"previous": point.previous.entry.run, "verdict": judged.verdict}
                row |= {"change": judged.change, "change_low": judged.low}
                row |= {"change_high": judged.high}
            yield row

    def _rows_of_time(self, track: Track) -> Iterator[dict[str, Any]]:
        losses = self.losses_in(track, "", TIME)
        for entry in track.entries:
            if estimate := time_of(entry):
                row = _row(track, entry, estimate, losses)
                caveats = [row["caveats"], "disturbed" if entry.method.disturbed else ""]
                row["caveats"] = ", ".join(filter(None, caveats))
                yield row | {"metric": TIME, "machine": entry.method.machine}


def time_of(entry: Entry) -> Estimate | None:
    """Return the seconds for an image. A baseline of 0.2.0 has only the mean, so no interval."""
    method = entry.method
    if method.seconds is None:
        return None
    if not method.seconds_by_image:
        return Estimate(method.seconds)
    return mean_of(np.array(method.seconds_by_image))._replace(value=method.seconds)


def find_history(
    sources: Sequence[Source],
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    tolerances: Mapping[str, float] | None = None,
    max_slowdown: float | None = None,
    units: Units | None = None,
    repeats: Mapping[str, str | Sequence[str]] | None = None,
    order: Order | None = None,
) -> History:
    """Return the history of these runs, or raise InputError if no two can be compared."""
    check_options(metrics or (), tolerances or {}, units, max_slowdown)
    declared = from_keywords(ScoringOptions, {"repeats": repeats or {}}).repeats
    runs, order = open_runs(sources, order)
    refuse_unmatched(declared, [side for run in runs for side in run.scores.datasets.values()])
    tracks = find_tracks(runs, datasets, methods, declared)
    series = [each for t in tracks for each in series_of(t, metrics, tolerances or {}, units)]
    _refuse_if_nothing_compares(tracks, series, metrics or ())

    comparisons = sum(each.count_comparisons() for each in series)
    steps = {
        point: each.change(point.previous, point, comparisons)
        for each in series
        for point in each.points
        if point.previous
    }
    losses = [loss for each in series for loss in losses_of_score(each, steps, comparisons)]
    labels = [run.label for run in runs]
    gaps = list(_failures(runs, tracks, only_of_tracks=bool(methods or datasets)))
    gaps += [gap for each in series for gap in _gaps_in_scores(each, labels[-1])]
    if max_slowdown is not None:
        if not any(len(group) > 1 for track in tracks for group in timed_alike(track)):
            raise InputError(
                "cannot compare times: no method was timed twice on one machine, on one clock "
                "and undisturbed"
            )
        losses += [loss for track in tracks for loss in losses_of_time(track, max_slowdown)]
        gaps += [gap for track in tracks for gap in _gaps_in_times(track)]
    points = [point for each in series for point in each.points]
    return History(
        runs=labels,
        order=order,
        losses=sorted(losses, key=lambda loss: labels.index(loss.run)),
        gaps=list(dict.fromkeys(gaps)),
        looks=comparisons,
        tracks=tracks,
        series=series,
        estimates=dict(zip(points, means_of([point.sample for point in points]), strict=True)),
        steps=steps,
    )


def _row(track: Track, entry: Entry, value: Estimate, losses: Mapping[str, Loss]) -> dict[str, Any]:
    code = entry.method.code
    return value._asdict() | {
        "run": entry.run,
        "dataset": track.dataset,
        "method": entry.name,
        "worse_than": losses[entry.run].since if entry.run in losses else None,
        "commit": code.commit,
        "commit_date": code.commit_date,
        "uncommitted_changes": code.has_uncommitted_changes if code.commit else None,
        "caveats": entry.dataset.caveat,
    }


def _refuse_if_nothing_compares(
    tracks: Sequence[Track], series: Sequence[Series], metrics: Sequence[str]
) -> None:
    if absent := set(metrics) - {each.metric for each in series}:
        raise InputError(f"no run has {min(absent)}")
    if tracks and not series:
        raise InputError("no run has a headline metric; name one with --metrics")
    points = [point for each in series for point in each.points]
    if not any(point.previous for point in points):
        refusals = (point.refusal for point in points if point.refusal)
        usual = "no score of any method is in two runs; pair two names with --methods OLD:NEW"
        raise InputError(next(refusals, usual))


def _failures(
    runs: Sequence[Run], tracks: Sequence[Track], *, only_of_tracks: bool
) -> Iterator[str]:
    followed = {(track.dataset, name) for track in tracks for name in track.names}
    for run in runs:
        for name, dataset in run.scores.datasets.items():
            for method, message in dataset.failures.items():
                if (name, method) in followed or not only_of_tracks:
                    yield f"{method} failed on {name} in {run.label}: {message}"


def _gaps_in_scores(series: Series, latest: str) -> Iterator[str]:
    """Say which runs could not be compared, and whether the latest one lacks this score."""
    yield from (point.refusal for point in series.points if point.refusal)
    track, last = series.track, series.points[-1].entry.run
    if series.protocol not in track.entries[-1].method.scores:
        yield f"the protocol {series.protocol} of {track.subject} ends with {last}"
    elif last != track.entries[-1].run:
        yield f"{series.metric} ({series.protocol}) of {track.subject} ends with {last}"
    elif last != latest:
        yield f"{track.subject} ends with {last}"


def _gaps_in_times(track: Track) -> Iterator[str]:
    """Say which runs' times have no earlier one to be held against."""
    compared = {entry for group in timed_alike(track) for entry in list(group)[1:]}
    unchecked = [entry.run for entry in track.entries[1:] if entry not in compared]
    if unchecked and not track.entries[-1].dataset.corruption:  # copies are never timed
        yield (
            f"the time of {track.subject} in {some(unchecked)} is missing, disturbed, or the first "
            "of its machine and clock"
        )
