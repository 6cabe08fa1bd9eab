"""The types that every file of fixations is read into."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from salbench.datasets.options import Origin, TruthOptions
from salbench.errors import InputError

Shape = tuple[int, int]
# Beyond any coordinate or clock, yet small enough that sums and products cannot overflow.
LARGEST_NUMBER = 1e30
# An array of labels gives every fixation the room of the longest one.
MAX_LABEL_LENGTH = 255
MAX_NAME_LENGTH = 4096  # of an image, which may be a path
# With the other line breaks of Unicode, and the halves of pairs that JSON can spell.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]")
# What a file may state of the screen, and of the image's place and size on it, in pixels.
LAYOUT = ("left", "top", "centre_x", "centre_y", "width", "height", "screen_width", "screen_height")
# The fields of `Gaze` that have an entry per fixation.
COLUMNS = (
    *("points", "observers", "groups", "viewings", "order", "ranks"),
    *("start", "duration", "weights", "layout", "unrounded"),
)


@dataclass(frozen=True)
class Gaze:
    """One image's fixations. Each array has an entry per fixation, or is None if unknown."""

    points: np.ndarray  # (n, 2) x and y, from 0
    shape: Shape | None = None
    observers: np.ndarray | None = None  # labels
    groups: np.ndarray | None = None
    viewings: np.ndarray | None = None  # for a table: a number for each observer and trial
    order: np.ndarray | None = None  # within a viewing, from 1
    ranks: np.ndarray | None = None  # for a table: the same among the rows that it still has
    start: np.ndarray | None = None  # milliseconds into the viewing
    duration: np.ndarray | None = None  # milliseconds
    weights: np.ndarray | None = None  # only if the user asked for them
    layout: np.ndarray | None = None  # the values of LAYOUT or NaN, until the points are placed
    unrounded: np.ndarray | None = None  # for scanpaths, if `points` are rounded for the maps
    # SALICON defines its ground truth by the pixels that a mouse touched, not by how often.
    is_traced: bool = False
    is_anonymous: bool = False  # the observers' labels are only their places in the image's list
    order_doubt: str = ""  # why a table's fixations may not be the scanpaths that they seem
    corrections: tuple[str, ...] = ()  # see `datasets/corrections.py`

    @property
    def frame(self) -> Shape:
        """The shape, once it is known."""
        assert self.shape
        return self.shape

    @property
    def exact_points(self) -> np.ndarray:
        """The points with their fractions."""
        return self.points if self.unrounded is None else self.unrounded

    @property
    def sequence(self) -> np.ndarray | None:
        """Each fixation's place among those that its viewing still has, from 1."""
        return self.order if self.ranks is None else self.ranks

    @property
    def viewing_labels(self) -> np.ndarray | None:
        """What tells the viewings apart: their numbers, or else their observers."""
        return self.observers if self.viewings is None else self.viewings

    def where(self, keep: np.ndarray) -> "Gaze":
        """Return the fixations that a boolean mask, or an array of indices, selects."""
        columns = {name: getattr(self, name) for name in COLUMNS}
        return replace(self, **{n: each[keep] for n, each in columns.items() if each is not None})


@dataclass(frozen=True)
class TableFacts:
    """What a table's format says about its coordinates."""

    in_shares: bool  # they run from 0 to 1
    on_screen: bool  # so they are probably not the image's pixels
    is_tracker: bool
    origin: Origin

    def are_shares(self, options: TruthOptions) -> bool:
        return options.coordinates == "shares" if options.coordinates else self.in_shares


@dataclass
class Recording:
    """The fixations on many images, as they were read."""

    images: dict[str, Gaze]  # by the image's name as the file writes it
    format: str  # its name, for the user
    table: TableFacts | None = None  # None for a data set's release, which has its own axes
    columns: dict[str, str] = field(default_factory=dict)  # role -> title
    left_out: Counter[str] = field(default_factory=Counter)
    # Each observer with each value that their rows have in the column of `observer_groups`.
    memberships: list[tuple[str, str]] = field(default_factory=list)

    @property
    def truth_format(self) -> Literal["fixation-table", "fixation-file"]:
        return "fixation-table" if self.table else "fixation-file"

    @property
    def has_sizes(self) -> bool:
        return all(gaze.shape for gaze in self.images.values())


def all_points(images: Mapping[str, Gaze]) -> np.ndarray:
    return np.concatenate([np.empty((0, 2)), *(gaze.points for gaze in images.values())])


def from_scanpaths(
    paths: Sequence[np.ndarray],
    shape: Shape | None,
    observers: Sequence[object] | None = None,
    durations: Sequence[np.ndarray] | None = None,
) -> Gaze:
    """Join one (n, 2) array of x and y per observer. Unnamed observers are numbered from 1."""
    counts = [len(path) for path in paths]
    labels = np.array([str(each) for each in observers or range(1, len(paths) + 1)], dtype=str)
    return Gaze(
        np.concatenate([np.empty((0, 2)), *paths]),
        shape,
        observers=np.repeat(labels, counts),
        order=np.concatenate([np.empty(0), *(np.arange(count) + 1 for count in counts)]),
        duration=None if durations is None else np.concatenate([np.empty(0), *durations]),
        is_anonymous=not observers,
    )


def checked_label(label: str, where: str) -> str:
    """Return the label of an observer, a trial or a group, unless it is too long."""
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(
            f"{where}: {label[:20]!r}… is past the limit of {MAX_LABEL_LENGTH} characters"
        )
    return label


def checked_name(image: str, where: str) -> str:
    """Return an image's name, unless no file can have it."""
    if not image:
        raise InputError(f"{where}: the image's name is missing")
    if len(image) > MAX_NAME_LENGTH:
        raise InputError(
            f"{where}: the name {image[:20]!r}… is past the limit of {MAX_NAME_LENGTH:,} characters"
        )
    if _CONTROL_CHARACTER.search(image):
        raise InputError(f"{where}: the name {image!r} has a control character")
    return image
