"""What the methods cost, as tables and figures show it: measured, or typed by the user."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from salbench.reports.labels import Label
from salbench.reports.tables.times import DISTURBED, DISTURBED_SIGN, clock_of
from salbench.reports.view import View
from salbench.runs.costs import TIME, Cost
from salbench.runs.record import Timing

TOO_LOW, TIMED_OTHERWISE = "+", "§"


class Measure(NamedTuple):
    noun: str
    heading: str  # of a column or an axis
    unit: float
    key: str  # in CSV


MEASURES = {
    TIME: Measure("time", "Seconds per image", 1, "seconds"),
    "parameters": Measure("parameters", "Params (M)", 1e6, "million_parameters"),
    "macs": Measure("multiply-accumulates", "MACs (G)", 1e9, "billion_macs"),
    "memory": Measure("peak memory", "Memory (MB)", 1e6, "memory_mb"),
    "gpu_memory": Measure("peak GPU memory", "GPU memory (MB)", 1e6, "gpu_memory_mb"),
}
_MEANINGS = {
    "macs": "MACs: multiply-accumulates of convolutions, matrix products and attention, for one "
    "image. One MAC is two FLOPs.",
    "memory": "Memory: the peak for one image, with the method's weights and libraries.",
    "gpu_memory": "GPU memory: the peak of PyTorch's tensors.",
}


class Amount(NamedTuple):
    value: float  # in the measure's unit
    sign: str = ""  # marks one that must not be ranked


def heading(view: View, name: str) -> Label:
    return view.named(name, MEASURES[name].heading if name in MEASURES else name)


def is_speed(name: str) -> bool:
    """Return whether more is better in a column that the user typed, as in FPS."""
    return bool(re.search(r"↑|\bfps\b|/s\b", name, re.IGNORECASE))


def costs_on(view: View, dataset: str) -> dict[str, Cost]:
    return {cost.method: cost for cost in view.record.costs if cost.dataset == dataset}


def timed_alike(view: View, dataset: str) -> dict[str, Timing]:
    """Return the largest set of the shown methods whose times can share an axis."""
    sets = [
        {m: timed[m] for m in view.methods(dataset) if m in timed and any(timed[m].seconds)}
        for timed in view.timings(dataset)
    ]
    return max(sets, key=len, default={})


def amounts(view: View, dataset: str, name: str) -> dict[str, Amount]:
    """Return one cost of each method that has it. `name` is a measure or a column of the user's."""
    found = {}
    if name == TIME:
        alike = timed_alike(view, dataset)
        for method, timing in _timings(view, dataset).items():
            sign = DISTURBED_SIGN if timing.disturbed else ""
            found[method] = Amount(
                fmean(timing.seconds), sign if method in alike else TIMED_OTHERWISE
            )
    elif name in MEASURES:
        for method, cost in costs_on(view, dataset).items():
            if (amount := cost.amount(name)) is not None:
                sign = TOO_LOW if cost.is_too_low(name) else ""
                found[method] = Amount(amount / MEASURES[name].unit, sign)
    else:
        typed = view.settings.table.columns.get(name, {})
        found = {m: Amount(value) for m, value in typed.items() if not isinstance(value, str)}
    return {method: found[method] for method in view.methods(dataset) if method in found}


def cost_notes(view: View, dataset: str, methods: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return what must be said beside these costs of these methods."""
    notes = [_MEANINGS[name] for name in names if name in _MEANINGS]
    notes += [f"{name}: as given, not measured here." for name in names if name not in MEASURES]
    if TIME in names:
        notes += _time_notes(view, dataset, methods)
    labels_by_remark: dict[str, list[str]] = {}
    costs = costs_on(view, dataset)
    for method in methods:
        if method in costs:
            for remark in _remarks(costs[method], names):
                labels_by_remark.setdefault(remark, []).append(view.label(method))
    notes += [f"{', '.join(labels)}: {remark}." for remark, labels in labels_by_remark.items()]
    return notes


def _timings(view: View, dataset: str) -> dict[str, Timing]:
    return {method: t for timed in view.timings(dataset) for method, t in timed.items()}


def _time_notes(view: View, dataset: str, methods: Sequence[str]) -> Iterator[str]:
    alike, timings = timed_alike(view, dataset), _timings(view, dataset)
    if usual := next(iter(alike.values()), None):
        yield f"Times: {clock_of(usual)}; {usual.machine}."
    for method in methods:
        if (timing := timings.get(method)) and method not in alike:
            yield f"{TIMED_OTHERWISE}{view.label(method)}: {clock_of(timing)}; {timing.machine}."
    if any(timing.disturbed for timing in alike.values()):
        yield DISTURBED


def _remarks(cost: Cost, names: Sequence[str]) -> Iterator[str]:
    count = cost.network
    if count.problem and not {"parameters", "macs"}.isdisjoint(names):
        yield f"not counted ({count.problem})"
    if "parameters" in names and count.has_other_weights:
        sign = f" ({TOO_LOW})" if count.parameters else ""
        yield f"has weights that could not be counted as parameters{sign}"
    if "macs" not in names:
        return
    if count.macs_range:
        least, most = (f"{end / MEASURES['macs'].unit:.3g}" for end in count.macs_range)
        taken = "mean of {} frames" if count.is_mean else "median of {} photographs"
        yield (
            f"MACs at an input of {count.input_size}, the {taken.format(cost.images)} "
            f"({least} to {most} G)"
        )
    elif count.macs:
        yield f"MACs at an input of {count.input_size}"
    if count.uncounted:
        sign = f", so they are too low ({TOO_LOW})" if count.macs else ""
        yield f"the MACs leave out {', '.join(count.uncounted)}{sign}"
