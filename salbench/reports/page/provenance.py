"""What was run, and how to run it again somewhere else."""

import json
import shlex
from typing import Any, NamedTuple

from markupsafe import Markup

from salbench.reports.page.templating import data_address, home_pattern
from salbench.reports.view import View
from salbench.runs.record import ReportSettings

CONFIG_FILE = "salbench-config.yaml"


class Rerun(NamedTuple):
    command: str
    config: str = ""

    @property
    def address(self) -> Markup:
        return data_address("application/yaml", self.config.encode())


class Roster(NamedTuple):
    """A run's methods by their part in the report. Every count on the page is of one of these."""

    shown: list[str]
    variants: list[str]  # in the tables of ablations and sweeps only
    repeats: list[str]  # in their rows' means
    hidden: list[str]  # by the report's settings
    unscored: list[str]

    def groups(self) -> dict[str, list[str]]:
        titles = (
            counted(self.shown, "method"),
            counted(self.variants, "variant"),
            counted(self.repeats, "repeat"),
            f"{len(self.hidden)} more not shown",
            f"{len(self.unscored)} more without scores",
        )
        groups = zip(titles, self, strict=True)
        return {title: names for title, names in groups if names or names is self.shown}

    def __str__(self) -> str:
        return ", ".join(self.groups())


def roster(view: View, dataset: str | None = None) -> Roster:
    """Sort the methods of one data set, or of the whole run, by their part in the report."""
    record = view.record
    datasets = [dataset] if dataset else list(record.datasets)
    by_default = View(view.results, ReportSettings())
    shown, main, scored = (
        {method for name in datasets for method in listed(name)}
        for listed in (view.methods, by_default.methods, view.scored)
    )
    tried = {f.method for f in record.failures if f.dataset == dataset}
    tried = tried.union(record.absent.get(dataset, [])) if dataset else set(record.methods)
    repeats = scored.intersection(record.row_of) - shown
    groups = shown, scored - main - shown - repeats, repeats, main - shown, tried - scored
    return Roster(*([name for name in record.methods if name in group] for group in groups))


def rerun(view: View) -> Rerun:
    """Return the command, and any config, with which the run can be repeated elsewhere."""
    if config := view.results.portable_config():
        command = f"salbench run --config {CONFIG_FILE} --out rerun"
        return Rerun(command, home_pattern().sub("~", config))
    return Rerun(" ".join(map(_shell_word, shlex.split(view.record.command))))


def counted(things: list[Any], noun: str) -> str:
    return f"1 {noun}" if len(things) == 1 else f"{len(things)} {noun}s"


def settings(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in values.items())


def _shell_word(word: str) -> str:
    """Quote a word for a shell, with $HOME in place of a home folder.

    A shell expands ~ neither in quotes nor after an equals sign.
    """
    pieces = home_pattern().split(word)
    return '"$HOME"'.join(piece and shlex.quote(piece) for piece in pieces) or "''"
