"""A table apart from any file format."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from salbench.reports.metric_columns import (
    CENTER_BIAS,
    higher_is_better,
    metric_digits,
    metric_label,
)
from salbench.runs.estimates import Estimate

# Dark enough to read on white, and apart in lightness for colour-blind readers.
COLOURS = {"red": "#d7191c", "green": "#00803c", "blue": "#1f4fd8"}
_MARK_NAMES = {"underline": "Underlined"}
_PLACES = ("best", "second best", "third best")


class Qualified(NamedTuple):
    """A number that is not to be read like the rest of its column."""

    estimate: Estimate
    sign: str = ""  # a superscript, which the table's notes explain
    ranked: bool = True
    format: str | None = None  # in place of the column's
    deviation: float = math.nan  # over repeats


Entry = str | int | Estimate | Qualified | None


def estimate_of(entry: Entry) -> Estimate | None:
    """Return the entry's number, if it has one."""
    estimate = entry.estimate if isinstance(entry, Qualified) else entry
    return estimate if isinstance(estimate, Estimate) and math.isfinite(estimate.value) else None


def qualified(entry: Estimate | Qualified, **changes: Any) -> Qualified:
    """Return a number with some of Qualified's fields set, and the others as they were."""
    return (entry if isinstance(entry, Qualified) else Qualified(entry))._replace(**changes)


@dataclass(frozen=True)
class Column:
    title: str
    key: str  # its name in CSV
    format: str | None = None  # of its numbers; None for a column of text
    higher_is_better: bool | None = None  # None if its values are not ranked
    prose: bool = False  # long enough to need wrapping
    span: str = ""  # the title that it shares with its neighbours, such as their data set
    leading_zero: bool = True
    sorts_highest_first: bool | None = None  # where the best is, if its values are not ranked

    @classmethod
    def of(cls, metric: str, digits: int | None = None) -> "Column":
        """Make a metric's column. `digits` replaces its usual decimals, unless it is a count."""
        direction = None if metric == CENTER_BIAS else higher_is_better(metric)
        if digits is None or metric_digits(metric) == 0:
            digits = metric_digits(metric)
        return cls(metric_label(metric), metric, f".{digits}f", direction)

    @property
    def arrow(self) -> str:
        return {True: "↑", False: "↓", None: ""}[self.higher_is_better]

    @property
    def heading(self) -> str:
        return f"{self.title} {self.arrow}".rstrip()

    def rounded(self, value: float) -> float:
        """Return a value as it is printed. Ranks use this, so equal-looking numbers rank alike."""
        return float(self.number(value).replace("−", "-"))

    def number(self, value: float, format: str | None = None) -> str:
        format = format or self.format or ""
        if format == "significant":
            format = f".{max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0}f"
        text = f"{value:{format}}".replace("-", "−")
        if not self.leading_zero and text.lstrip("+−").startswith("0."):
            return text.replace("0.", ".", 1)
        return text


class Shown(NamedTuple):
    """An entry as a reader sees it."""

    text: str
    interval: str = ""
    rank: int = 0  # 1 for the best, and so on for as many places as the table marks
    value: float | None = None
    mark: str = ""  # how its rank is shown: bold, underline, italic, or one of `COLOURS`
    sign: str = ""
    deviation: str = ""  # over repeats, with its ±

    @property
    def uncertainty(self) -> str:
        """What follows the number in small type."""
        return f"{self.deviation} {self.interval}".strip()


@dataclass(frozen=True)
class Table:
    name: str  # the stem of its files
    title: str
    columns: list[Column]
    rows: list[list[Entry]]
    notes: list[str] = field(default_factory=list)
    highlight: int | None = None  # a row
    row_labels: int = 1  # how many leading columns identify a row
    sections: dict[int, str] = field(default_factory=dict)  # first row -> its title, or ""
    marks: Sequence[str] = ("bold", "underline")  # of the best, the second best, ...
    extra: dict[str, list[Any]] = field(default_factory=dict)  # columns that only CSV has
    # Where rows hold different metrics: those in which the lowest value is the best.
    lower_is_better_rows: Sequence[int] = ()

    @property
    def has_prose(self) -> bool:
        return any(column.prose for column in self.columns)

    @property
    def spans(self) -> list[tuple[str, int]]:
        """The header row above the headings, as titles and their widths in columns."""
        return spans_of(self.columns)

    def shown(self) -> list[list[Shown]]:
        """Return the rows as a reader sees them, with the best entries marked."""
        return self._shown

    @cached_property
    def _shown(self) -> list[list[Shown]]:
        columns = [
            _show(column, [row[index] for row in self.rows], self.marks)
            for index, column in enumerate(self.columns)
        ]
        return [list(row) for row in zip(*columns, strict=True)]

    @cached_property
    def key(self) -> str:
        """The sentences that explain the table's marks."""
        cells = [cell for row in self.shown() for cell in row]
        has_repeats = any(cell.deviation for cell in cells)
        parts = ["±: the standard deviation over repeats."] if has_repeats else []
        if any(cell.interval for cell in cells):
            kind = "intervals over images and any repeats" if has_repeats else "intervals"
            parts.append(f"Brackets: 95 % {kind}.")
        for rank in sorted({cell.rank for cell in cells} - {0}):
            mark = self.marks[rank - 1]
            parts.append(f"{_MARK_NAMES.get(mark, mark.title())}: {_PLACES[rank - 1]}.")
        return " ".join(parts)


def spans_of(columns: list[Column]) -> list[tuple[str, int]]:
    spans = [(title, len(list(run))) for title, run in groupby(c.span for c in columns)]
    return spans if any(title for title, _ in spans) else []


def _show(column: Column, entries: list[Entry], marks: Sequence[str]) -> list[Shown]:
    printed = {
        index: column.rounded(estimate.value)
        for index, entry in enumerate(entries if column.higher_is_better is not None else [])
        if (estimate := estimate_of(entry)) and getattr(entry, "ranked", True)
    }
    best_first = sorted(set(printed.values()), reverse=bool(column.higher_is_better))
    podium = best_first[: min(len(marks), len(printed) - 1)]

    def show(index: int, entry: Entry) -> Shown:
        if isinstance(entry, str):
            return Shown(entry)
        if isinstance(entry, int):
            return Shown(str(entry), value=entry)
        if (estimate := estimate_of(entry)) is None:
            return Shown("–")
        how = entry if isinstance(entry, Qualified) else Qualified(estimate)
        ends = (column.number(end) for end in estimate[1:])
        interval = f"[{', '.join(ends)}]" if math.isfinite(estimate.low + estimate.high) else ""
        rank = podium.index(printed[index]) + 1 if printed.get(index) in podium else 0
        text, mark = column.number(estimate.value, how.format), marks[rank - 1] if rank else ""
        deviation = "" if math.isnan(how.deviation) else f"±{column.number(how.deviation)}"
        return Shown(text, interval, rank, estimate.value, mark, how.sign, deviation)

    return [show(index, entry) for index, entry in enumerate(entries)]
