"""The tables that a user adds to a report: scores from papers, and attributes of images."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from salbench.datasets.catalogue import standard_name
from salbench.datasets.formats.cells import UNREADABLE, read_cells
from salbench.datasets.pairing import names_of
from salbench.errors import InputError
from salbench.evaluation.published.files import entries_in_file
from salbench.evaluation.published.labels import candidates
from salbench.evaluation.published.matching import as_fractions
from salbench.evaluation.published.paper import Paper, read_paper
from salbench.evaluation.published.table import read_cell
from salbench.frozen import Frozen
from salbench.metrics.catalogue import METRICS
from salbench.runs.record import ReportSettings, RunRecord

Row = tuple[int, dict[str, str]]  # a line's number, and its cells by heading


class Quote(NamedTuple):
    value: float
    digits: int  # that the paper printed


class QuotedScore(NamedTuple):
    method: str
    dataset: str
    metric: str
    quote: Quote
    source: str
    line: int


@dataclass
class Quoted:
    # method -> (data set, metric) -> score
    rows: dict[str, dict[tuple[str, str], Quote]] = field(default_factory=dict)
    sources: dict[str, list[str]] = field(default_factory=dict)  # by method
    remarks: list[str] = field(default_factory=list)


@dataclass
class Attributes:
    # data set -> attribute -> group -> indices of its images
    groups: dict[str, dict[str, dict[str, list[int]]]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


class StoredFiles(Frozen):
    """The content of a user's files, by each file's name. Results keep it for other machines."""

    quoted: dict[str, tuple[list[QuotedScore], list[str]]] = {}  # with the unused columns
    groups: dict[str, list[Row]] = {}

    def updated(self, settings: ReportSettings) -> "StoredFiles":
        """Read the files that the settings name. One that has gone keeps its stored content."""
        quoted, groups = dict(self.quoted), dict(self.groups)
        if (path := settings.table.quoted) and (path.exists() or path.name not in quoted):
            quoted[path.name] = _quoted_scores(path)
        if (path := settings.groups.file) and (path.exists() or path.name not in groups):
            groups[path.name] = _read(path, "image")
        return StoredFiles(quoted=quoted, groups=groups)

    def named_by(self, *settings: ReportSettings) -> "StoredFiles":
        """Return only the files that any of these settings name."""
        names = {path.name for each in settings for path in each.files}
        return StoredFiles(
            quoted={name: each for name, each in self.quoted.items() if name in names},
            groups={name: each for name, each in self.groups.items() if name in names},
        )


def check(settings: ReportSettings) -> None:
    """Refuse a file that is missing or malformed, before any work is spent."""
    StoredFiles().updated(settings)


def quoted(settings: ReportSettings, record: RunRecord, files: StoredFiles) -> Quoted:
    """Return the quoted scores on the run's data sets."""
    if not (path := settings.table.quoted):
        return Quoted()
    scores, unused_columns = files.quoted[path.name]
    found, datasets = Quoted(), _datasets_by_spelling(settings, record)
    for score in scores:
        if dataset := datasets.get(_dataset_key(score.dataset)):
            found.rows.setdefault(score.method, {})[dataset, score.metric] = score.quote
            sources = found.sources.setdefault(score.method, [])
            if score.source and score.source not in sources:
                sources.append(score.source)
    if others := sorted({s.dataset for s in scores if _dataset_key(s.dataset) not in datasets}):
        found.remarks.append(f"{path.name} quotes data sets not in this run: {', '.join(others)}.")
    if unused_columns:
        titles = ", ".join(unused_columns)
        found.remarks.append(
            f"These columns of {path.name} name no single metric, and are left out: {titles}."
        )
    return found


def published(stored: Paper | None) -> Paper | None:
    """Return the paper of `--published` as its files are now, or else as it was stored."""
    if stored is None or not all(file.exists() for file in stored.files):
        return stored
    return read_paper(stored.files[0])


def attributes(settings: ReportSettings, record: RunRecord, files: StoredFiles) -> Attributes:
    """Return the groups of the user's file. An image on several lines is in several groups."""
    if not (path := settings.groups.file):
        return Attributes()
    rows = files.groups[path.name]
    datasets = _datasets_by_spelling(settings, record)
    written = [cells["image"] for _, cells in rows]
    indices = {name: _indices(written, dataset.images) for name, dataset in record.datasets.items()}
    # A data set's corrupted copies and its scanpaths have its images, and so its groups.
    origins = {
        name: each.derived_from or each.plain_name(name) for name, each in record.datasets.items()
    }
    found = Attributes()
    unknown: list[str] = []
    shared: list[str] = []
    for _, cells in rows:
        named = list(indices)
        if given := cells.get("dataset"):
            wanted = datasets.get(_dataset_key(given), given)
            named = [
                d
                for d in indices
                if d == wanted or _dataset_key(origins[d]) == _dataset_key(wanted)
            ]
        places = [(d, i) for d in named if (i := indices[d].get(cells["image"])) is not None]
        if len({origins[dataset] for dataset, _ in places}) != 1:
            left_out = shared if places else unknown
            left_out.append(cells["image"])
            continue
        for (dataset, index), (attribute, group) in product(places, cells.items()):
            if group and attribute not in ("image", "dataset"):
                groups = found.groups.setdefault(dataset, {}).setdefault(attribute, {})
                groups.setdefault(group, []).append(index)
    problems = {
        "name no image of this run": unknown,
        "name an image of several data sets, and need a column `dataset`": shared,
    }
    found.remarks += [
        f"Left out of {path.name}: {len(names)} of {len(rows)} lines, which {problem}, "
        f"such as {names[0]}."
        for problem, names in problems.items()
        if names
    ]
    return found


def _quoted_scores(path: Path) -> tuple[list[QuotedScore], list[str]]:
    """Return the scores in a file, and the titles of its further columns, such as a year."""
    entries = entries_in_file(path)
    metrics = {label: _meanings(label) for label in dict.fromkeys(e.label for e in entries.found)}
    # A label that is not understood is left out if it has columns of its own. If no label is
    # understood, one is probably misspelt.
    used_columns = {entry.column for entry in entries.found if len(metrics[entry.label]) == 1}
    scores: dict[tuple[str, str, str], QuotedScore] = {}
    for entry in entries.found:
        where, meanings = f"{path}, line {entry.line}", metrics[entry.label]
        if used_columns and entry.column not in used_columns:
            entries.unused.append(entry.label)
            continue
        if not meanings:
            raise InputError(f"{where}: {entry.label!r} is no metric; `salbench list` names them")
        if len(meanings) > 1:
            raise InputError(f"{where}: {entry.label!r} may mean {' or '.join(meanings)}; name one")
        if not entry.dataset:
            raise InputError(f"{where} has no dataset")
        (metric,) = meanings
        quote = _quote(entry.text, metric, where)
        score = QuotedScore(entry.method, entry.dataset, metric, quote, entry.source, entry.line)
        first = scores.setdefault((entry.method, _dataset_key(entry.dataset), metric), score)
        if first.quote.value != quote.value:
            raise InputError(f"{where}: line {first.line} gives another {metric} for this")
    return list(scores.values()), list(dict.fromkeys(entries.unused))


def _meanings(label: str) -> list[str]:
    """Return the metrics that a label may mean. Our own names and labels have one meaning."""
    for name, metric in METRICS.items():
        if _plain(label) in (_plain(name), _plain(metric.label)):
            return [name]
    return list(dict.fromkeys([*candidates(label, "objects"), *candidates(label, "fixations")]))


def _quote(text: str, metric: str, where: str) -> Quote:
    try:
        cell = read_cell(text, label=metric)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if "%" in cell.text:
        (cell,) = as_fractions([cell], metric)
    lowest, highest = METRICS[metric].bounds
    if cell.value > highest:
        raise InputError(
            f"{where}: {metric} is {text}, but is at most {highest:g}; divide a percentage by 100"
        )
    if cell.value < lowest:
        raise InputError(f"{where}: {metric} is {text}, but is at least {lowest:g}")
    return Quote(cell.value, cell.digits)


def _read(path: Path, *required: str) -> list[Row]:
    """Return the lines below a table's header, with their cells by lower-case heading."""
    titles, table = read_cells(path, required)
    header = [title.lower() for title in titles]
    if not set(header) - {*required, ""}:
        raise InputError(f"{path} has no columns besides {', '.join(required)}")
    if twice := [title for title, count in Counter(header).items() if title and count > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}")
    rows = []
    for line, cells in table:
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line} has more cells than the header")
        if any(UNREADABLE in cell for cell in cells):
            raise InputError(f"{path}, line {line} is not UTF-8; save it as CSV UTF-8")
        named = {title: cell for title, cell in zip(header, cells, strict=False) if title}
        if lacking := [title for title in required if not named.get(title)]:
            raise InputError(f"{path}, line {line} has no {lacking[0]}")
        rows.append((line, named))
    return rows


def _datasets_by_spelling(settings: ReportSettings, record: RunRecord) -> dict[str, str]:
    labels = {_dataset_key(settings.labels.get(name, "")): name for name in record.datasets}
    labels |= {_dataset_key(dataset.label): name for name, dataset in record.datasets.items()}
    return labels | {_dataset_key(name): name for name in record.datasets}


def _indices(written: list[str], images: list[str]) -> dict[str, int]:
    """Return the place among `images` of each name, in whatever form it was written."""
    places = {name: index for index, name in enumerate(images)}
    names = names_of(written, [(name, "") for name in images])
    return {text: places[name] for text, name in names.items() if name in places}


@lru_cache(maxsize=256)
def _dataset_key(name: str) -> str:
    return standard_name(name) or _plain(name)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())
