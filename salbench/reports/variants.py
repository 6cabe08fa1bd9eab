"""The ablations and sweeps that a run holds."""

import re
from itertools import takewhile
from pathlib import PurePath
from typing import Any, NamedTuple

from salbench.reports.view import View
from salbench.runs.record import SweepRecord

COUNTERS = ("epoch", "step", "iteration", "iter", "seed")  # what a checkpoint's number may be


class Ablation(NamedTuple):
    dataset: str
    base: str
    variants: list[str]  # those of one group are together


class Sweep(NamedTuple):
    name: str
    dataset: str
    base: str
    points: dict[str, dict[str, Any]]

    @property
    def parameters(self) -> list[str]:
        return list(next(iter(self.points.values())))


def ablations(view: View) -> list[Ablation]:
    found = []
    for dataset in view.record.uncorrupted:
        groups: dict[str, dict[str, list[str]]] = {}
        for name in view.scored(dataset):
            method = view.record.methods[name]
            if method.group and name not in view.record.row_of:
                groups_of_base = groups.setdefault(method.parent or method.base, {})
                groups_of_base.setdefault(method.group, []).append(name)
        for base, members in groups.items():
            found.append(Ablation(dataset, base, [m for group in members.values() for m in group]))
    return found


def sweeps(view: View) -> list[Sweep]:
    found = []
    for name, sweep in view.record.sweeps.items():
        for dataset in view.record.uncorrupted:
            points = {m: at for m, at in _points(view, sweep).items() if m in view.scored(dataset)}
            if points:
                found.append(Sweep(name, dataset, _swept(view, sweep), _numbered(points)))
    return found


def _swept(view: View, sweep: SweepRecord) -> str:
    """Return the swept method's name, or the labels of several."""
    return ", ".join(_labels(view, sweep).values()) if sweep.other_bases else sweep.base


def _labels(view: View, sweep: SweepRecord) -> dict[str, str]:
    """Return the label to show for each stored one, in a sweep of several methods."""
    stored = dict.fromkeys(point["Method"] for point in sweep.points.values())
    bases = [sweep.base, *sweep.other_bases]
    return {
        label: view.settings.labels.get(base, label)
        for base, label in zip(bases, stored, strict=False)
    }


def _points(view: View, sweep: SweepRecord) -> dict[str, dict[str, Any]]:
    """Return a sweep's points by method. A sweep of one number also has the run's default."""
    if sweep.other_bases:
        labels = _labels(view, sweep)
        return {m: at | {"Method": labels[at["Method"]]} for m, at in sweep.points.items()}
    base = view.record.methods.get(sweep.base)
    name, *more = next(iter(sweep.points.values()))
    changed = {key for point in sweep.points for key in view.record.methods[point].changed}
    if base is None or more or changed - {name}:
        return sweep.points
    default: dict[str, Any] = {name: base.parameters.get(name)}
    points = {sweep.base: default} | sweep.points
    if not all(isinstance(at[name], int | float) for at in points.values()):
        return sweep.points
    return dict(sorted(points.items(), key=lambda point: point[1][name]))


def _numbered(points: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Replace files, such as checkpoints, by the number that counts them or by what differs."""
    name = next(iter(next(iter(points.values()))))
    paths = [at[name] for at in points.values()]
    if not all(isinstance(path, str) and re.search(r"[/\\]|\.[a-z]\w*$", path) for path in paths):
        return points
    title, shown = _counter(paths) or (name, _differing(paths))
    if not title or title in next(iter(points.values())):
        title = name
    renamed = {
        method: {title: value} | {key: v for key, v in at.items() if key != name}
        for (method, at), value in zip(points.items(), shown, strict=True)
    }
    return dict(sorted(renamed.items(), key=lambda point: _natural(str(point[1][title]))))


def _counter(paths: list[str]) -> tuple[str, list[Any]] | None:
    """Return the first number that tells the files apart, with any word that names it."""
    parts = [re.split(r"(\d+)", path) for path in paths]
    if len({tuple(part[::2]) for part in parts}) > 1:
        return None
    for place in range(1, len(parts[0]), 2):
        numbers = [int(part[place]) for part in parts]
        if len(set(numbers)) == len(set(paths)) > 1:
            word = re.search(rf"({'|'.join(COUNTERS)})s?[\W_]*$", parts[0][place - 1].lower())
            return word[1] if word else "", numbers
    return None


def _differing(paths: list[str]) -> list[Any]:
    """Return the paths without the folders that they share, which may be the user's home."""
    parts = [PurePath(path).parts for path in paths]
    folders = zip(*(part[:-1] for part in parts), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return ["/".join(part[shared:]) for part in parts]


def _natural(text: str) -> list[Any]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", text))]


def base_label(view: View, base: str) -> str:
    """Return the label of a variant's base, which need not be in the run itself."""
    return view.label(base) if base in view.record.methods else view.settings.labels.get(base, base)
