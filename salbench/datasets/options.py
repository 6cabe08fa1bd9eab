"""The options that say where ground truth is and how to read it.

Flags, keywords and the config's keys are all derived from these fields, so `--help` imports this
module, and it must stay light.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from salbench.errors import InputError

# The part of a file with transparency that holds the map or the ground truth.
Channel = Literal["grey", "alpha"]
# Where a table has x = y = 0. From the bottom and from the centre, y runs upwards.
Origin = Literal["top-left", "bottom-left", "centre", "center", "centre-y-down"]
# The tests in `gaze/guards.py`, which `accept` turns off.
GUARDS = ("samples", "one-point", "centred", "outside")

COLUMN_ROLES = (
    "image",
    "x",
    "y",
    "observer",
    "group",
    "trial",
    "order",
    "start",
    "duration",
    "event",
    "task",
)
COMPARED = "compared"  # the role of the column that `observer_groups` names
PATHS = ("masks", "fixations", "densities", "images", "stimuli")
MAX_SIDE = 100_000
MAX_SIGMA = 10_000

# Which options go with what, besides the paths.
FOR_MASKS = ("void", "skip_empty")
FOR_PLACING = ("one_based", "coordinates", "origin", "screen", "placement")
FOR_TABLES = ("columns", "skip_stimuli", "task", "numbered_in_groups", *FOR_PLACING)
FOR_POINTS = ("drop_outside", "lost_gaze", "accept")
FOR_CHOOSING = ("observers", "groups", "order", "time", "weight")
FOR_GROUPING = ("observer_groups", "observer_table")
FOR_BLURRING = ("sigma", "sigma_degrees", "pixels_per_degree")


def _option(description: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"description": description, "metavar": metavar})


@dataclass(frozen=True)
class TruthOptions:
    """Where a data set's files are, and how to read them."""

    masks: Path | None = _option("a folder of masks, or a pattern such as 'set/*/GT'", "DIR")
    fixations: Path | None = _option(
        "a table, a .mat or .json file, or a folder of tables, .mat files or binary maps", "PATH"
    )
    densities: Path | None = _option("a folder of blurred fixation maps", "DIR")
    images: Path | None = _option("the photos", "DIR")

    truth_channel: Channel | None = _option(
        "what holds the ground truth, in image files with transparency"
    )
    void: int | None = _option("the value that marks a mask's pixels to ignore", "VALUE")
    skip_empty: bool = _option("leave out and count masks with no object", default=False)
    skip_end_frames: bool = _option("leave out each clip's first and last frames", default=False)

    columns: str | None = _option(
        "the table's titles, as in image=Stimulus,x=PosX,y=PosY, or positions from 1",
        "ROLE=TITLE,...",
    )
    stimuli: Path | None = _option("a second table, of stimulus numbers and their files", "FILE")
    task: str | None = _option("only the viewings with this task; * is a wildcard", "NAME")
    skip_stimuli: list[str] | None = _option(
        "stimuli in the table that are not to be scored; * is a wildcard", "NAME,..."
    )
    one_based: bool = _option("the table counts pixels from 1, as MATLAB does", default=False)
    coordinates: Literal["pixels", "shares"] | None = _option(
        "shares run from 0 to 1 across the image, or the screen"
    )
    origin: Origin | None = _option(
        "where the table has x = y = 0; y runs up from bottom-left and from centre"
    )
    screen: str | None = _option("the table's coordinates are on a screen of this size", "WxH")
    placement: Literal["centre", "center", "fit"] | None = _option(
        "images were centred on the screen at their own size, or scaled to fit it"
    )
    size: str | None = _option(
        "the size of every image, or 'maps' if each has its map's size", "WxH|maps"
    )
    drop_outside: bool = _option("drop and count fixations outside the image", default=False)
    lost_gaze: str | None = _option("drop and count the fixations at this exact point", "X,Y")
    accept: list[str] | None = _option(
        f"score fixations although they look misread: {', '.join(GUARDS)}", "GUARD,..."
    )

    observers: list[str] | None = _option("only these observers; * is a wildcard", "NAME,...")
    groups: list[str] | None = _option("only these values of the group column", "NAME,...")
    order: str | None = _option("only these fixations of a viewing: 2- drops the first", "FROM-TO")
    time: str | None = _option("only fixations that start within these milliseconds", "FROM-TO")
    weight: Literal["duration"] | None = _option("weigh each fixation by its duration")

    observer_groups: str | dict[str, list[str] | str] | None = _option(
        "compare groups of observers: a column's title, or lists as in 'old=1,2,young=y*'",
        "TITLE|LISTS",
    )
    observer_table: Path | None = _option("a table with each observer's group, to compare", "FILE")
    numbered_in_groups: bool = _option(
        "one observer's name in two groups stands for two people", default=False
    )

    sigma: float | None = _option("the blur of fixation densities", "PIXELS")
    sigma_degrees: float | None = _option("the same in degrees of visual angle", "DEGREES")
    pixels_per_degree: float | None = _option("the image's pixels in a degree", "PIXELS")

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not None:
                object.__setattr__(self, each.name, _plain(each.name, value, each.type))
        # Reading them reports a mistake now, and not in the middle of a run.
        _ = self.titles, self.screen_shape, self.stated_shape, self.order_range, self.time_range
        _ = self.sigma_pixels, self.lost_points
        if unknown := [guard for guard in self.accept or [] if guard not in GUARDS]:
            raise InputError(f"--accept takes {', '.join(GUARDS)}, not {unknown[0]!r}")
        if self.observer_table and isinstance(self.observer_groups, dict):
            raise InputError("give the groups as lists or as --observer-table, not both")
        if self.accepts("outside"):
            object.__setattr__(self, "drop_outside", True)
        if self.origin == "center":
            object.__setattr__(self, "origin", "centre")
        if self.one_based and self.origin in ("centre", "centre-y-down"):
            raise InputError("--one-based goes with an origin in a corner")
        if self.one_based and self.coordinates == "shares":
            raise InputError("--one-based goes with pixels, not with shares")

    @property
    def kind(self) -> Literal["objects", "fixations"] | None:
        """None if the options name no ground truth."""
        if self.masks:
            return "objects"
        return "fixations" if self.fixations or self.densities else None

    def given(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, except for paths."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: value
            for name, value in values.items()
            if name not in PATHS and value is not None and value is not False
        }

    def accepts(self, guard: str) -> bool:
        return guard in (self.accept or [])

    def skips(self, image: str) -> bool:
        """Return whether `skip_stimuli` names an image, perhaps without folder or extension."""
        file = image.replace("\\", "/").rpartition("/")[2]
        names = {image, image.rpartition(".")[0], file, file.rpartition(".")[0]} - {""}
        patterns = self.skip_stimuli or []
        return any(name == each or fnmatchcase(name, each) for name in names for each in patterns)

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Raise InputError with this reason if any of these options is given."""
        given = self.given()
        for name in names:
            if name in given:
                raise InputError(f"{_flag(name)} {reason}")

    @property
    def titles(self) -> dict[str, str]:
        """The title of the column for each role that `columns` names."""
        titles = {}
        pairs = re.split(r",(?=[^,]*=)", self.columns) if self.columns else []
        for pair in pairs:
            role, _, title = (part.strip() for part in pair.partition("="))
            if role.lower() not in COLUMN_ROLES or not title:
                raise InputError(
                    f"--columns takes ROLE=TITLE, not {pair!r}; the roles are "
                    + ", ".join(COLUMN_ROLES)
                )
            titles[role.lower()] = title
        if isinstance(self.observer_groups, str) and not self.observer_table:
            titles[COMPARED] = self.observer_groups
        return titles

    @property
    def wants_pixels(self) -> bool:
        """Whether the options are meant for pixels, where a table has shares too."""
        return bool(self.screen or self.placement or self.one_based or self.coordinates == "pixels")

    @property
    def lost_points(self) -> list[tuple[float, float]]:
        """The points that `lost_gaze` names, each as x and y."""
        try:
            numbers = [float(text) for text in self.lost_gaze.split(",")] if self.lost_gaze else []
            return list(zip(numbers[::2], numbers[1::2], strict=True))
        except ValueError:
            raise InputError(
                f"--lost-gaze takes a point, as in 0,0, not {self.lost_gaze!r}"
            ) from None

    @property
    def screen_shape(self) -> tuple[int, int] | None:
        return _shape(self.screen, "--screen") if self.screen else None

    @property
    def stated_shape(self) -> tuple[int, int] | None:
        return _shape(self.size, "--size") if self.size and self.size != "maps" else None

    @property
    def order_range(self) -> tuple[float, float] | None:
        """The first and the last place to keep, counted from 1."""
        if self.order is None:
            return None
        text = f"{self.order}-{self.order}" if self.order.isdecimal() else self.order
        return _range(text, "--order", "2- or 1-3")

    @property
    def time_range(self) -> tuple[float, float] | None:
        return None if self.time is None else _range(self.time, "--time", "0-1000 or 500-")

    @property
    def sigma_pixels(self) -> float | None:
        if (self.sigma_degrees is None) != (self.pixels_per_degree is None):
            raise InputError("--sigma-degrees and --pixels-per-degree go together")
        sigma = self.sigma
        if self.sigma_degrees is not None and self.pixels_per_degree is not None:
            if sigma is not None:
                raise InputError("give --sigma or --sigma-degrees, not both")
            sigma = self.sigma_degrees * max(self.pixels_per_degree, 0)
        if sigma is not None and not 0 < sigma <= MAX_SIGMA:
            raise InputError(f"sigma must be above 0 and at most {MAX_SIGMA} pixels, not {sigma:g}")
        return sigma


def _plain(name: str, value: Any, annotation: Any) -> Any:
    """Convert an option's value to its field's type, such as (1920, 1080) to "1920x1080"."""
    if name == "observer_groups":
        return _title_or_lists(value)
    wanted = (get_args(annotation) or [annotation])[0]
    if get_origin(wanted) is Literal:
        if value not in get_args(wanted):
            raise InputError(f"{_flag(name)} is {' or '.join(get_args(wanted))}, not {value!r}")
        return value
    if get_origin(wanted) is list:
        items = value.split(",") if isinstance(value, str) else value
        return [str(item).strip() for item in (items if isinstance(items, Iterable) else [items])]
    if isinstance(value, Mapping):
        return ",".join(f"{role}={title}" for role, title in value.items())
    if isinstance(value, tuple | list):
        separator = {"screen": "x", "size": "x", "lost_gaze": ","}.get(name, "-")
        return separator.join("" if item is None else str(item) for item in value)
    try:
        return wanted(value)
    except (TypeError, ValueError):
        raise InputError(f"{_flag(name)} cannot be {value!r}") from None


def _title_or_lists(value: Any) -> str | dict[str, list[str]]:
    """Return a column's title, or the observers of each group."""
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif isinstance(value, Path) or re.search(r"\.(csv|tsv|txt|xls[xm]?)$", str(value).lower()):
        raise InputError(f"--observer-groups takes no file; pass {value} as --observer-table")
    elif not isinstance(value, str | int) or not str(value).strip():
        raise InputError(f"--observer-groups takes a column's title or lists, not {value!r}")
    elif "=" not in str(value):
        return str(value).strip()
    else:
        pairs = [part.partition("=")[::2] for part in re.split(r"[,;](?=[^,;]*=)", str(value))]
    lists: dict[str, list[str]] = {}
    for group, observers in pairs:
        listed = observers if isinstance(observers, list | tuple) else [observers]
        if numbers := [each for each in listed if isinstance(each, float)]:
            raise InputError(f"put the observer {numbers[0]} in quotes, or 1.10 would be 1.1")
        names = _plain("observers", observers, list[str] | None)
        lists.setdefault(str(group).strip(), []).extend(names)
    return lists


def _shape(text: str, flag: str) -> tuple[int, int]:
    """Return the height and the width in a text such as "1920x1080"."""
    match = re.fullmatch(r"\s*(\d+)\s*[xX×,]\s*(\d+)\s*", text)
    if not match or not all(0 < int(side) <= MAX_SIDE for side in match.groups()):
        raise InputError(f"{flag} takes a width and a height, as in 1920x1080, not {text!r}")
    return int(match[2]), int(match[1])


def _range(text: str, flag: str, example: str) -> tuple[float, float]:
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*[-–]\s*(\d+\.?\d*)?\s*", text)
    if match:
        low, high = float(match[1]), float(match[2] or math.inf)
        if low <= high:
            return low, high
    raise InputError(f"{flag} takes a range, as in {example}, not {text!r}")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
