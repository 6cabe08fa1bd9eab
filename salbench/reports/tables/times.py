"""How long the methods take. Only times that were taken alike are ranked against each other."""

from collections import Counter
from statistics import fmean

import numpy as np

from salbench.reports.captions import dataset_caveats, method_footnotes
from salbench.reports.tables.cells import METHOD, position
from salbench.reports.tables.table import Column, Entry, Qualified, Table
from salbench.reports.view import View
from salbench.runs.estimates import Estimate, mean_of
from salbench.runs.record import Timing

DISTURBED_SIGN = "?"
DISTURBED = f"{DISTURBED_SIGN}: other work disturbed this time; the next run measures it again."


def clock_of(timing: Timing) -> str:
    threads = "one thread" if timing.threads == 1 else f"{timing.threads} threads"
    device = f", on {timing.device}" if timing.device != "cpu" else ""
    return f"{'CPU' if timing.clock == 'cpu' else 'wall'} time, {threads}{device}"


def images_per_second(timing: Timing) -> float | None:
    seconds = fmean(timing.seconds)
    return timing.images_per_second or (1 / seconds if seconds else None)


def time_entry(timing: Timing, *, ranked: bool = True, interval: bool = True) -> Qualified:
    estimate = mean_of(np.array(timing.seconds)) if interval else Estimate(fmean(timing.seconds))
    return Qualified(estimate, _sign_of(timing), ranked and not timing.disturbed)


def time_table(view: View, kind: str) -> Table:
    """Return the table of times, with a column for each data set and machine.

    It is Qian et al.'s table 2, and Zhai et al.'s table 1.
    """
    timings = [
        timed[method]
        for dataset in view.datasets(kind)
        for timed in view.timings(dataset)
        for method in view.methods(dataset)
        if method in timed
    ]
    machines = list(dict.fromkeys(timing.machine for timing in timings))
    tags = {m: f", machine {n}" if len(machines) > 1 else "" for n, m in enumerate(machines, 1)}
    places = {
        (t.dataset, t.machine): view.dataset_label(t.dataset) + tags[t.machine] for t in timings
    }
    clocks = [clock for clock, _ in Counter(map(clock_of, timings)).most_common()]
    by_row: dict[tuple[str, str], dict[tuple[str, str], Timing]] = {}
    for t in sorted(timings, key=lambda t: (clocks.index(clock_of(t)), view.order.index(t.method))):
        by_row.setdefault((clock_of(t), t.method), {})[t.dataset, t.machine] = t

    columns = [METHOD, *(Column(title, title, "significant", False) for title in places.values())]
    rows: list[list[Entry]] = [
        [
            view.label(method),
            *(
                time_entry(timed[p], ranked=clock == clocks[0]) if p in timed else None
                for p in places
            ),
        ]
        for (clock, method), timed in by_row.items()
    ]
    notes = [f"Latency after warm-up: {clocks[0]}."] if len(clocks) == 1 else []
    if len(clocks) > 1:
        notes.append("Latency after warm-up. Only the first group is ranked.")
    # A user's model is expected to come with these, and the papers' own tables have none.
    if any(not view.record.methods[timing.method].built_in for timing in timings):
        titles = [
            f"Images/s, {title}" if len(places) > 1 else "Images/s" for title in places.values()
        ]
        columns += [
            Column(
                t,
                t.replace("Images/s", "images_per_second"),
                "significant",
                sorts_highest_first=True,
            )
            for t in titles
        ]
        columns += [Column("Load (s)", "load_seconds", "significant"), Column("Device", "device")]
        for row, timed in zip(rows, by_row.values(), strict=True):
            row += _model_entries([timed.get(place) for place in places])
        notes.append("Images/s is in batches where a method takes them.")
    notes += [
        f"Machine{tags[machine].removeprefix(', machine')}: {machine}." for machine in machines
    ]
    for (dataset, machine), title in places.items():
        sample = min(
            len(t.seconds) for t in timings if (t.dataset, t.machine) == (dataset, machine)
        )
        timed_on = "timed on 1 image" if sample == 1 else f"timed on {sample} images"
        notes.append(f"{title}: {'; '.join([timed_on, *dataset_caveats(view, dataset)])}.")
    if any(timing.disturbed for timing in timings):
        notes.append(DISTURBED)
    row_clocks, methods = [clock for clock, _ in by_row], [method for _, method in by_row]
    return Table(
        f"time-{kind}",
        f"Seconds per image on {kind.removesuffix('s')} data",
        columns,
        rows,
        [*notes, *method_footnotes(view, methods)],
        position(view.highlight(*view.datasets(kind)), methods),
        sections={row_clocks.index(c): c[0].upper() + c[1:] for c in clocks if len(clocks) > 1},
        extra={
            "clock": row_clocks,
            "disturbed": [any(t.disturbed for t in timed.values()) for timed in by_row.values()],
        },
    )


def _model_entries(timings: list[Timing | None]) -> list[Entry]:
    """Return a method's images a second on each data set, its load time and its device."""
    first = next(filter(None, timings))
    load = None if first.load_seconds is None else Estimate(first.load_seconds)
    return [*map(_speed_entry, timings), load, first.device]


def _speed_entry(timing: Timing | None) -> Entry:
    if timing is None or (speed := images_per_second(timing)) is None:
        return None
    return Qualified(Estimate(speed), _sign_of(timing))


def _sign_of(timing: Timing) -> str:
    return DISTURBED_SIGN if timing.disturbed else ""
