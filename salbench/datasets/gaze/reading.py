"""From any files of fixations to the chosen fixations on each image."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from salbench.datasets.gaze.choosing import chosen
from salbench.datasets.gaze.placing import check_inside, inside, look_misplaced, placed
from salbench.datasets.gaze.point_maps import read_point_map
from salbench.datasets.gaze.recording import Gaze, Recording
from salbench.datasets.gaze.releases import read_matlab, read_salicon_json
from salbench.datasets.gaze.tables import read_tables
from salbench.datasets.options import Channel, TruthOptions
from salbench.errors import InputError

RELEASE_SUFFIXES = (".mat", ".json")


def read_recording(files: Sequence[Path], options: TruthOptions) -> Recording:
    """Tables, or one MATLAB or JSON file, that cover many images."""
    suffix = files[0].suffix.lower()
    if suffix not in RELEASE_SUFFIXES:
        return read_tables(files, options)
    return Recording(read_matlab(files[0]) if suffix == ".mat" else read_salicon_json(files[0]))


def read_one_image(path: Path, channel: Channel | None) -> Gaze:
    """A binary map, or a MATLAB file of one image."""
    if path.suffix.lower() != ".mat":
        return read_point_map(path, channel)
    gaze, *others = read_matlab(path).values()
    if others or not gaze.shape:
        raise InputError(f"{path} covers several images; pass the file itself as --fixations")
    return gaze


def prepared(
    images: Mapping[str, Gaze], options: TruthOptions, source: str, table: Recording | None
) -> tuple[dict[str, Gaze], Counter[str], list[str]]:
    """The fixations to score, how many were left out and why, and remarks. Shapes must be known."""
    remarks = []
    if table:
        images = placed(images, options, table.in_shares, source)
        if table.on_screen and not options.screen:
            remarks.append(
                "The tracker's coordinates are taken as the images' pixels; if the images did "
                "not fill the screen at their own size, pass --screen."
            )
    kept = chosen(images, options, source)
    left_out = Counter(unchosen_fixations=_count(images) - _count(kept))
    if not _count(kept) and _count(images):
        raise InputError(f"{source} has none of the chosen fixations")
    before, kept = kept, {name: _without_returns(gaze) for name, gaze in kept.items()}
    left_out["repeated_points"] = _count(before) - _count(kept)
    if options.drop_outside:
        if table and not options.screen and look_misplaced(kept):
            remarks.append(
                "So many fixations lie outside the images that the rest may be misplaced; "
                "if the coordinates are the screen's, pass --screen."
            )
        before, kept = kept, {name: gaze.where(inside(gaze)) for name, gaze in kept.items()}
        left_out["dropped_fixations"] = _count(before) - _count(kept)
    check_inside(kept, options, source, bool(table))
    return kept, +left_out, remarks


def _without_returns(gaze: Gaze) -> Gaze:
    """A trace counts each pixel once for each observer."""
    if not gaze.is_traced or gaze.observers is None:
        return gaze
    observers = np.unique(gaze.observers, return_inverse=True)[1]
    firsts = np.unique(np.column_stack([observers, gaze.points]), axis=0, return_index=True)[1]
    return gaze.where(np.sort(firsts))


def _count(images: Mapping[str, Gaze]) -> int:
    return sum(len(gaze.points) for gaze in images.values())
