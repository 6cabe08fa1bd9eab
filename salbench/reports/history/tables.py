"""A history in words and tables."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import groupby, pairwise
from math import isnan

from salbench.algorithms.catalogue import METHODS
from salbench.regression.history.finding import COLUMNS, History, time_of
from salbench.regression.history.losses import TIME, Loss
from salbench.regression.history.series import Series
from salbench.regression.history.tracks import Track
from salbench.reports.captions import SINGLE_TRAININGS
from salbench.reports.metric_columns import metric_heading, metric_label
from salbench.reports.tables.markdown import escape
from salbench.reports.tables.markdown import to_markdown as table_to_markdown
from salbench.reports.tables.spreadsheets import csv_bytes
from salbench.reports.tables.table import Column, Entry, Qualified, Table
from salbench.reports.tables.times import DISTURBED_SIGN
from salbench.reports.view import file_stem
from salbench.runs.code_version import CodeVersion

_WORSE_SIGN = " ✗"
_ORDERS = {
    "commit": "in the order of their commits (`--order given` keeps yours)",
    "number": "in the order of the numbers in their names",
    "given": "in the order given",
}


@dataclass(frozen=True)
class Part:
    """What one table and one figure show: a method on a data set under a protocol."""

    name: str  # the stem of its files
    title: str
    track: Track
    series: list[Series]

    @property
    def runs(self) -> list[str]:
        """The labels of the runs that have any of its scores."""
        scored = {point.entry for series in self.series for point in series.points}
        return [entry.run for entry in self.track.entries if entry in scored]


def parts_of(history: History) -> list[Part]:
    parts: list[Part] = []
    for track in history.tracks:
        own = [series for series in history.series if series.track is track]
        caveats = dict.fromkeys(entry.dataset.caveat for entry in track.entries)
        for protocol, series in groupby(own, key=lambda each: each.protocol):
            name = file_stem("history", track.dataset, track.title, protocol)
            if any(part.name == name for part in parts):
                name += f"-{len(parts)}"
            details = ", ".join(filter(None, [protocol, *caveats]))
            title = f"{track.subject} ({details})"
            parts.append(Part(name, title, track, list(series)))
    return parts


def headline(history: History) -> str:
    """Name the first run with a loss that still stands."""
    standing = [loss for loss in history.losses if not loss.recovered_at]
    if standing:
        first, *others = standing
        more = f", and {len(others)} more" if others else ""
        return f"First worse at {_run(history, first)}: {_subject(history, first)}{more}"
    remarks = []
    if history.losses:
        remarks.append(f"{history.losses[0].run} was worse, and later runs made that good")
    if history.gaps:
        remarks.append("some scores could not be compared")
    return "; ".join([f"No regression shown in {len(history.runs)} runs", *remarks])


def describe_loss(history: History, loss: Loss) -> str:
    if loss.interval is None:
        size = f"rose {loss.after / loss.before:.2f} times, {loss.before:.3g} to {loss.after:.3g} s"
    else:
        change, (low, high) = loss.after - loss.before, loss.interval
        size = (
            f"went from {loss.before:.4f} to {loss.after:.4f}, by {change:+.4f} "
            f"({low:+.4f} to {high:+.4f})"
        )
    sentences = [f"{_run(history, loss)}: since {loss.since}, {_subject(history, loss)} {size}"]
    if loss.is_drift:
        sentences.append(f"It is a drift: none of the {loss.steps} steps exceeds the tolerance")
    elif loss.steps > 1:
        sentences.append(f"The largest of the {loss.steps} steps is at {loss.largest_step}")
    if loss.recovered_at:
        sentences.append(f"It is back within the tolerance at {loss.recovered_at}")
    return ". ".join(sentences) + "."


def _run(history: History, loss: Loss) -> str:
    """Return the label of a loss's run, with its commit."""
    track = next(t for t in history.tracks if (t.dataset, t.title) == (loss.dataset, loss.method))
    commit = next((e.method.code.short for e in track.entries if e.run == loss.run), "")
    return f"{loss.run} (commit {commit})" if commit else loss.run


def _subject(history: History, loss: Loss) -> str:
    name = "the time" if loss.metric == TIME else metric_label(loss.metric)
    protocols = {each.protocol for each in history.series if each.track.dataset == loss.dataset}
    if loss.protocol and len(protocols) > 1:
        name += f" ({loss.protocol})"
    return f"{name} of {loss.method} on {loss.dataset}"


def table_of(history: History, part: Part) -> Table:
    """Make a table with a row for each run, and a column for each score and the time."""
    track, runs = part.track, part.runs
    entries = [entry for entry in track.entries if entry.run in runs]
    columns: dict[Column, Mapping[str, Entry]] = {Column("Run", "run"): {run: run for run in runs}}
    columns[Column("Commit", "commit")] = {e.run: e.method.code.short for e in entries}
    if len(track.names) > 1:
        columns[Column("Method", "method")] = {entry.run: entry.name for entry in entries}
    for series in part.series:
        lost = history.losses_in(track, series.protocol, series.metric)
        columns[Column(metric_heading(series.metric), series.metric, ".4f")] = {
            p.entry.run: Qualified(history.estimates[p], _WORSE_SIGN if p.entry.run in lost else "")
            for p in series.points
        }
    slower, times = history.losses_in(track, "", TIME), {}
    for entry in entries:
        if estimate := time_of(entry):
            sign = _WORSE_SIGN if entry.run in slower else ""
            times[entry.run] = Qualified(
                estimate, DISTURBED_SIGN if entry.method.disturbed else sign
            )
    columns[Column("Seconds", TIME, "significant")] = times
    columns[Column("What changed", "remarks", prose=True)] = _what_changed(part)
    columns = {column: cells for column, cells in columns.items() if any(cells.values())}
    rows = [[cells.get(run) for cells in columns.values()] for run in runs]
    notes = [f"{_WORSE_SIGN.strip()}: a loss."] if _has_sign(rows, _WORSE_SIGN) else []
    if _has_sign(rows, DISTURBED_SIGN):
        notes.append(f"{DISTURBED_SIGN}: other work disturbed this time.")
    return Table(part.name, part.title, list(columns), rows, notes)


def _has_sign(rows: list[list[Entry]], sign: str) -> bool:
    return any(isinstance(cell, Qualified) and cell.sign == sign for row in rows for cell in row)


def _what_changed(part: Part) -> dict[str, str]:
    """Return, by run, what besides the code may explain a change since the run before."""
    found: dict[str, list[str]] = {run: [] for run in part.runs}
    for series in part.series:
        for point in (point for point in series.points if point.refusal):
            other = f"compared with {point.previous.entry.run}" if point.previous else "a new start"
            found[point.entry.run].append(other)
    entries = [entry for entry in part.track.entries if entry.run in found]
    for old, new in pairwise(entries):
        found[new.run] += _changed_libraries(old.method.code, new.method.code)
        counts = [len(each.dataset.repeats.get(each.name, [each.name])) for each in (old, new)]
        if counts[0] != counts[1]:
            found[new.run].append(f"repeats {counts[0]} → {counts[1]}")
        found[new.run] += [text for text in new.method.remarks if text not in old.method.remarks]
    for old, new in pairwise(entry for entry in entries if entry.method.seconds):
        if old.method.conditions != new.method.conditions:
            machine, clock, threads, device = new.method.conditions
            found[new.run].append(
                f"timed on {machine} ({device}, {clock} clock, threads: {threads})"
            )
    return {run: "; ".join(dict.fromkeys(texts)) for run, texts in found.items()}


def _changed_libraries(old: CodeVersion, new: CodeVersion) -> list[str]:
    return [
        f"{name} {old.libraries[name]} → {version}"
        for name, version in new.libraries.items()
        if old.libraries.get(name, version) != version
    ]


def legend(history: History) -> str:
    sentences = [
        f"The runs are {_ORDERS[history.order]}. Each is compared image by image with the earlier "
        "ones, so a loss can be sure although two scores' own intervals overlap."
    ]
    if history.looks > 1:
        sentences.append(
            f"The intervals of the changes hold together with 95 % confidence, over all "
            f"{history.looks} comparisons."
        )
    entries = [entry for track in history.tracks for entry in track.entries]
    if any(e.method.base not in METHODS and e.name not in e.dataset.repeats for e in entries):
        sentences.append(SINGLE_TRAININGS)
    return " ".join(sentences)


def to_markdown(history: History, *, links_figures: bool = False) -> str:
    blocks = [f"## {escape(headline(history))}"]
    if history.losses:
        lines = (f"- {escape(describe_loss(history, loss))}" for loss in history.losses)
        blocks.append("\n".join(lines))
    if history.gaps:
        blocks += ["Not compared:", "\n".join(f"- {escape(gap)}" for gap in history.gaps)]
    for part in parts_of(history):
        blocks.append(table_to_markdown(table_of(history, part)).rstrip())
        if links_figures and len(part.runs) > 1:
            blocks.append(f"![{escape(part.title)}]({part.name}.png)")
    return "\n\n".join([*blocks, legend(history)])


def to_csv(history: History) -> bytes:
    return csv_bytes([COLUMNS, *(list(row.values()) for row in history.rows())])


def to_json(history: History) -> str:
    rows = [
        {
            key: None if isinstance(value, float) and isnan(value) else value
            for key, value in row.items()
        }
        for row in history.rows()
    ]
    fields = {
        "regression": history.regressed,
        "headline": headline(history),
        "runs": history.runs,
        "order": history.order,
        "looks": history.looks,
        "losses": [asdict(loss) for loss in history.losses],
        "gaps": history.gaps,
        "scores": rows,
    }
    return json.dumps(fields, indent=1)
