"""From the fixations as they were read to those that are scored."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from salbench.datasets.corrections import TRACKER_FORMAT
from salbench.datasets.gaze import guards
from salbench.datasets.gaze.choosing import choose_fixations
from salbench.datasets.gaze.placing import is_inside, place_on_images
from salbench.datasets.gaze.recording import Gaze, TableFacts
from salbench.datasets.gaze.strays import Strays
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError

Images = Mapping[str, Gaze]
_MOST_LOST_POINTS = 4  # that one tracker uses


class Prepared(NamedTuple):
    images: dict[str, Gaze]
    left_out: Counter[str]  # by reason
    remarks: list[str]


def prepare_gaze(
    read: Images, options: TruthOptions, source: str, table: TableFacts | None, *, is_guarded: bool
) -> Prepared:
    """Place, test and choose the fixations. Their images' shapes must be known.

    The guards run when ground truth is opened. Stored results are drawn again without them.
    """
    count_read = _count(read)
    read = _without_points(read, options.lost_points)
    if table and table.is_tracker and not options.accepts("one-point"):
        read = _without_trackers_lost_gaze(read, options, table, source)
    left_out = Counter(lost_gaze=count_read - _count(read))
    images = place_on_images(read, options, table, source) if table else dict(read)
    if is_guarded and not options.accepts("samples"):
        guards.refuse_samples(images, source)
    if is_guarded and not options.accepts("one-point"):
        if not options.accepts("centred"):
            # From a centred origin, 0,0 is the cross. But lost gaze at -1,-1 is no such origin.
            found = guards.crowded_point(read, images)
            if found and not found[0].any():
                Strays(read, images, options, table, source).refuse_centred()
        are_maps = not table and all(gaze.order is None for gaze in read.values())
        guards.refuse_crowded_point(read, images, options.lost_gaze, source, are_maps=are_maps)

    kept = choose_fixations(images, options, source)
    left_out["unchosen_fixations"] = _count(images) - _count(kept)
    if not _count(kept) and _count(images):
        raise InputError(f"{source} has none of the chosen fixations")
    before, kept = kept, {name: _without_returns(gaze) for name, gaze in kept.items()}
    left_out["repeated_points"] = _count(before) - _count(kept)

    strays = Strays(read, kept, options, table, source)
    if is_guarded and not options.accepts("centred"):
        strays.refuse_centred()
    if is_guarded and not options.accepts("outside"):
        strays.refuse_many()
    if options.drop_outside:
        before, kept = kept, {name: gaze.where(is_inside(gaze)) for name, gaze in kept.items()}
        left_out["dropped_fixations"] = _count(before) - _count(kept)
    else:
        strays.refuse_any()
    remarks = strays.remarks() if table and is_guarded else []
    return Prepared(kept, +left_out, remarks)  # the + drops the counts of 0


def _without_trackers_lost_gaze(
    read: Images, options: TruthOptions, table: TableFacts, source: str
) -> Images:
    """Drop a known tracker's fixations at 0,0, and at any other point that many share."""
    is_centred = (options.origin or "").startswith("centre")
    kept = read if is_centred else _without_points(read, [(0, 0)])
    for _ in range(_MOST_LOST_POINTS):
        found = guards.crowded_point(kept, place_on_images(kept, options, table, source))
        if not found:
            break
        kept = _without_points(kept, [found[0]])
    return {
        name: replace(gaze, corrections=(*gaze.corrections, TRACKER_FORMAT))
        if len(gaze.points) < len(read[name].points)
        else gaze
        for name, gaze in kept.items()
    }


def _without_points(images: Images, points: Iterable[Sequence[float] | np.ndarray]) -> Images:
    for point in points:
        images = {
            name: gaze.where((gaze.points != point).any(axis=1)) for name, gaze in images.items()
        }
    return images


def _without_returns(gaze: Gaze) -> Gaze:
    """Keep only each observer's first visit to a pixel, if the points are a mouse's trace."""
    if not gaze.is_traced or gaze.observers is None:
        return gaze
    observers = np.unique(gaze.observers, return_inverse=True)[1]
    firsts = np.unique(np.column_stack([observers, gaze.points]), axis=0, return_index=True)[1]
    return gaze.where(np.sort(firsts))


def _count(images: Images) -> int:
    return sum(len(gaze.points) for gaze in images.values())
