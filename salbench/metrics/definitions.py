"""What a metric and a protocol are."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from difflib import get_close_matches
from typing import Any, ClassVar, Literal

from salbench.errors import InputError

Kind = Literal["objects", "fixations", "scanpaths"]
Resize = Literal["bilinear", "bicubic", "nearest", "corner-aligned"]

# The bounds of metrics that do not run from 0 to 1.
UNBOUNDED = (-math.inf, math.inf)
NOT_NEGATIVE = (0, math.inf)
MINUS_ONE_TO_ONE = (-1, 1)

# The fields of a protocol that change no score.
_DESCRIPTIVE = ("name", "description", "metrics", "revision", "labels", "open")


@dataclass(frozen=True)
class Metric:
    """How a metric is printed and ranked, and what it can score."""

    label: str
    description: str
    kinds: tuple[Kind, ...]
    _: KW_ONLY
    higher_is_better: bool = True
    skips_void: bool = True  # it can leave out a mask's void pixels
    listed: bool = True  # false for the many variants whose names follow a pattern
    needs_photo: bool = False  # it reads the photograph, besides the map and the ground truth
    bounds: tuple[float, float] = (0, 1)  # the lowest and the highest possible score
    tolerance: float = 0.003  # by how much `compare` lets it get worse, by default
    digits: int = 3  # decimals in a table
    symbol: str | None = None  # LaTeX for the main table, whose columns are too narrow for `label`
    # The protocol's fields that can change it, besides those that change every metric.
    depends_on: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A named set of conventions. Each kind of ground truth has a subclass with its own."""

    kind: ClassVar[Kind]
    known_metrics: ClassVar[dict[str, Metric]]
    common_fields: ClassVar[tuple[str, ...]]  # they can change every metric
    name: str
    description: str
    metrics: tuple[str, ...] = field(hash=False)  # the defaults, in the order of printing
    resize: Resize = "bilinear"
    revision: int = 1  # raised whenever the protocol's numbers change
    # These two are for a protocol that was found from a paper's table: the metric that each printed
    # label means, and the other values of each field that the table allows.
    labels: dict[str, str] = field(default_factory=dict, hash=False)
    open: dict[str, tuple[Any, ...]] = field(default_factory=dict, hash=False)

    @property
    def conventions(self) -> dict[str, Any]:
        """The fields that decide the scores, by name."""
        names = (each.name for each in fields(self))
        return {name: getattr(self, name) for name in names if name not in _DESCRIPTIVE}

    def differences_from(self, other: "Protocol") -> dict[str, Any]:
        """Return those of this protocol's conventions that another one does not share."""
        theirs = other.conventions
        return {name: value for name, value in self.conventions.items() if value != theirs[name]}

    def fields_of(self, metric: str) -> set[str]:
        """Return the fields that can change a metric."""
        own = (name for name in self.known_metrics[metric].depends_on if hasattr(self, name))
        return {*self.common_fields, *own}

    def measuring_fields(self, metric: str) -> set[str]:
        """Return the fields that can change an image's statistics for a metric.

        The metric's other fields only change how the statistics are combined.
        """
        raise NotImplementedError

    def check_metrics(self, metrics: Iterable[str]) -> tuple[str, ...]:
        """Return the names without repeats, or raise InputError if one is unknown."""
        known = self.known_metrics
        chosen = tuple(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics))
        for name in chosen:
            if name not in known:
                raise InputError(
                    f"{name!r} is not a metric for {self.kind}; {choices(name, known)}"
                )
        return chosen


def limited(default: Any, **limits: float) -> Any:
    """Return a protocol's field whose value in a file must be within limits, such as `ge=0`."""
    return field(default=default, metadata=limits)


def choices(unknown: str, known: Mapping[str, Metric]) -> str:
    """Return advice for an error: the listed metrics, and variants named like the unknown one."""
    alike = get_close_matches(str(unknown).lower(), known)
    names = [name for name, metric in known.items() if metric.listed or name in alike]
    return f"choose from {', '.join(names)}"


AUC = Metric(
    "AUC",
    "area under the ROC curve of the object or the fixations against the image",
    ("objects", "fixations"),
    depends_on=("auc", "strictly_above", "weigh_by_fixations"),
)
