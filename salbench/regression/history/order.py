"""Opening the runs of a history, naming them, and putting them in order."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from salbench.algorithms.catalogue import FLOOR
from salbench.datasets.clips import natural_order
from salbench.errors import InputError
from salbench.regression.baseline import Baseline
from salbench.regression.comparison import path_of
from salbench.runs.results import Results

Source = str | Path | Results | Baseline
Order = Literal["commit", "number", "given"]
ORDERS = get_args(Order)
MOST_RUNS = 500


class Run(NamedTuple):
    label: str
    path: Path
    scores: Baseline


def open_runs(sources: Sequence[Source], order: Order | None) -> tuple[list[Run], Order]:
    """Return the runs from the oldest to the newest, and what that order follows.

    Without an `order` it follows the commits if every run has one, and else the names' numbers.
    """
    if order not in (None, *ORDERS):
        raise InputError(f"unknown order {order!r}; choose from {', '.join(ORDERS)}")
    if not isinstance(sources, Sequence) or isinstance(sources, str) or len(sources) < 2:
        raise InputError("a history needs a list of two runs or more")
    if len(sources) > MOST_RUNS:
        raise InputError(f"a history takes up to {MOST_RUNS} runs, not {len(sources)}")
    opened = [Baseline.open(source) for source in sources]
    paths = [path_of(source) for source in sources]
    given = [Run(*fields) for fields in zip(_labels(paths), paths, opened, strict=True)]
    if order == "given":
        return given, "given"
    runs = _by_number(given)
    if order != "number" and (dates := _commit_dates(runs)):
        by_date = sorted(runs, key=lambda run: dates[run.label])
        commits = groupby(by_date, key=lambda run: dates[run.label])
        return [run for _, alike in commits for run in _clean_first(list(alike))], "commit"
    if order == "commit":
        raise InputError("no method has a commit in every run; choose another --order")
    is_as_given = [run.label for run in runs] == [run.label for run in given]
    return runs, "given" if is_as_given else "number"


def _labels(paths: Sequence[Path]) -> list[str]:
    """Name each run by its path, without the folders that all of them share."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100, to keep links' names
    shared = os.path.commonpath([path.parent for path in whole])
    labels, seen = [], Counter[str]()
    for name in (str(path.relative_to(shared)) for path in whole):
        seen[name] += 1
        labels.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return labels


def _clean_first(runs: list[Run]) -> list[Run]:
    """Order the runs of one commit. Uncommitted changes come after it, unless numbers decide."""

    def has_uncommitted_changes(run: Run) -> bool:
        methods = (m for dataset in run.scores.datasets.values() for m in dataset.methods.values())
        return any(method.code.has_uncommitted_changes for method in methods)

    are_numbered = len(set(map(_series_name, runs))) == 1
    return runs if are_numbered else sorted(runs, key=has_uncommitted_changes)


def _series_name(run: Run) -> str:
    """Return what the numbered runs of one series share, such as "run0" for run12-wide.

    That is the label up to its first whole number. Digits within a word, as in a commit's hash,
    do not end it.
    """
    start = re.split(r"(?<=\d)[\W_]", run.label + " ", maxsplit=1)[0]
    return re.sub(r"\d+", "0", start)


def _by_number(runs: Sequence[Run]) -> list[Run]:
    """Undo a shell's order, which is run1, run10, run2.

    Only neighbours of one series are sorted, and only if they are in a shell's order. Any other
    order is the user's own.
    """
    ordered = []
    for _, neighbours in groupby(runs, key=_series_name):
        alike = list(neighbours)
        is_shells = _is_sorted_as_text([str(run.path) for run in alike])
        ordered += _sorted_by_numbers(alike) if is_shells else alike
    return ordered


def _sorted_by_numbers(runs: list[Run]) -> list[Run]:
    """Sort 0.9 before 0.10, as versions. But beside a number such as 0.05, all are fractions."""
    are_fractions = any(re.search(r"\d\.0\d", run.label) for run in runs)

    def key(run: Run) -> tuple[str, str]:
        name = run.label.removesuffix(".json")  # so that v1.json comes before v1.1.json
        if are_fractions:
            name = re.sub(r"(?<=\d\.)\d+", lambda digits: digits[0].ljust(20, "0"), name)
        return natural_order(name)

    return sorted(runs, key=key)


def _is_sorted_as_text(names: list[str]) -> bool:
    # Many locales skip punctuation, or sort it before digits.
    spellings = [names]
    for gap in ("", " "):
        spellings.append([re.sub(r"[\W_]", gap, name) for name in names])
    return any(each == sorted(each) for each in spellings)


def _commit_dates(runs: Sequence[Run]) -> dict[str, list[tuple[float, int]]]:
    """Return, by label, when the code of the methods that have a commit in every run was committed.

    Results can hold other people's methods, whose commits stay the same. So each run gets all its
    dates, the latest first. The result is empty if there is no such method.
    """
    commits = {
        run.label: [
            (method.base, method.code)
            for dataset in run.scores.datasets.values()
            for method in dataset.methods.values()
            if method.code.commit and method.base != FLOOR  # the floor joins any run
        ]
        for run in runs
    }
    everywhere = set.intersection(*({base for base, _ in each} for each in commits.values()))
    if not everywhere:
        return {}
    dates = {}
    for label, found in commits.items():
        try:
            times = {
                (datetime.fromisoformat(code.commit_date).timestamp(), code.commit_count)
                for base, code in found
                if base in everywhere
            }
        except ValueError:
            raise InputError(f"the date of a commit in {label} is damaged") from None
        dates[label] = sorted(times, reverse=True)
    return dates
