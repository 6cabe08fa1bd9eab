"""Choosing fixations by observer, group, order and time, and weighing them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from salbench.datasets.corrections import TABLE_ORDER
from salbench.datasets.gaze.recording import Gaze
from salbench.datasets.options import TruthOptions
from salbench.datasets.pairing import some
from salbench.errors import InputError


def choose_fixations(
    images: Mapping[str, Gaze], options: TruthOptions, source: str
) -> dict[str, Gaze]:
    """Keep the fixations that the options choose, and give them weights if that is asked for."""
    seen = {name: gaze for name, gaze in images.items() if len(gaze.points)}
    keep = {name: np.ones(len(gaze.points), bool) for name, gaze in seen.items()}

    def column(attribute: str, flag: str, role: str) -> dict[str, np.ndarray]:
        """Return one attribute for each image, or raise InputError if an image lacks it."""
        found = {name: getattr(gaze, attribute) for name, gaze in seen.items()}
        if lacking := [name for name, values in found.items() if values is None]:
            raise InputError(
                f"{flag} needs the {role} of every fixation, which {source} does not give for "
                f"{some(lacking, 1)}; in a table, name the column with --columns {role}=TITLE"
            )
        return found

    for role, patterns in (("observer", options.observers), ("group", options.groups)):
        if patterns:
            labels = column(f"{role}s", f"--{role}s", role)
            wanted = _matching(patterns, labels, role, source)
            keep = {name: keep[name] & np.isin(labels[name], wanted) for name in keep}
    if options.time_range:
        first, last = options.time_range
        seen = {name: _with_starts(gaze) for name, gaze in seen.items()}
        for name, start in column("start", "--time", "start").items():
            # A fixation that was under way when the image appeared starts with it.
            keep[name] &= (start.clip(0) >= first) & (start < last)
    if options.order_range:
        for name, order in column("order", "--order", "order").items():
            gaze, is_wanted = seen[name], _is_within(order, *options.order_range)
            # 0.2.0 chose by rank, which differs where a table lacks some of its rows.
            ranks = order if gaze.ranks is None else gaze.ranks
            if (is_wanted != _is_within(ranks, *options.order_range))[keep[name]].any():
                seen[name] = replace(gaze, corrections=(*gaze.corrections, TABLE_ORDER))
            keep[name] &= is_wanted
    if options.weight:
        durations = column("duration", "--weight", "duration")
        seen = {name: replace(gaze, weights=durations[name]) for name, gaze in seen.items()}
    return {**images, **{name: gaze.where(keep[name]) for name, gaze in seen.items()}}


def describe_choice(options: TruthOptions) -> list[str]:
    """Return sentences that say which fixations count, to be printed beside the scores."""
    parts = []
    if options.observers:
        parts.append(f"of the observers {', '.join(options.observers)}")
    if options.groups:
        parts.append(f"of the groups {', '.join(options.groups)}")
    if options.order_range:
        parts.append(f"number {_span(*options.order_range)} in their viewing")
    if options.time_range:
        parts.append(f"starting at {_span(*options.time_range, ' ms')}")
    sentences = [f"Only these fixations count: {'; '.join(parts)}."] if parts else []
    if options.weight:
        sentences.append("Fixations are weighted by their duration.")
    return sentences


def _is_within(numbers: np.ndarray, first: float, last: float) -> np.ndarray:
    return (numbers >= first) & (numbers <= last)


def _span(first: float, last: float, unit: str = "") -> str:
    if first == last:
        return f"{first:g}{unit}"
    return f"{first:g}{unit} or later" if last == np.inf else f"{first:g} to {last:g}{unit}"


def _matching(
    patterns: Sequence[str], labels: Mapping[str, np.ndarray], role: str, source: str
) -> list[str]:
    """Return the labels that the patterns name. Every pattern must name at least one."""
    known = sorted({label for each in labels.values() for label in each.tolist()})
    wanted = []
    for pattern in patterns:
        found = [label for label in known if label == pattern or fnmatchcase(label, pattern)]
        if not found:
            raise InputError(f"{source} has no {role} {pattern!r}, only {some(known, 20)}")
        wanted += found
    return wanted


def _with_starts(gaze: Gaze) -> Gaze:
    """Add start times where only durations are known, as in OSIE. Saccades take no time."""
    if gaze.start is not None or gaze.duration is None:
        return gaze
    order = gaze.sequence
    if order is None or gaze.observers is None:
        return gaze
    start = np.zeros(len(gaze.points))
    for observer in np.unique(gaze.observers):
        own = np.flatnonzero(gaze.observers == observer)
        if len(np.unique(order[own])) < len(own):  # the image was shown twice
            return gaze
        own = own[np.argsort(order[own])]
        start[own] = np.cumsum(gaze.duration[own]) - gaze.duration[own]
    return replace(gaze, start=start)
