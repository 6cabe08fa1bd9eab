"""Where a method wins: a data set's images divided into groups, and the scores in each."""

import re
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from salbench.evaluation.published.numbers import number_in
from salbench.reports.images import ranking_metric
from salbench.reports.view import View
from salbench.runs.estimates import Estimate, means_of, variance_over_repeats

Groups = dict[str, np.ndarray]  # name -> indices of its images
_TITLES = {"size": "object size", "objects": "number of objects", "folder": "subfolder"}
_MOST_GROUPS = 100
_MOST_NUMBERS = 12  # an attribute with more distinct ones is divided at its quartiles


class Grouping(NamedTuple):
    dataset: str
    attribute: str
    title: str
    groups: Groups


def groupings(view: View, dataset: str) -> list[Grouping]:
    """Return the ways to group a data set's images: those chosen, or else all that divide it."""
    given = view.attributes.groups.get(dataset, {})
    divided = _known(view, dataset) | {name: _given(groups) for name, groups in given.items()}
    chosen = view.settings.groups.by
    found = []
    for name in divided if chosen is None else dict.fromkeys(name.lower() for name in chosen):
        groups = {group: images for group, images in divided.get(name, {}).items() if len(images)}
        asked = chosen is not None or name in given
        if groups and (asked or 1 < len(groups) <= _MOST_GROUPS):
            found.append(Grouping(dataset, name, name if name in given else _TITLES[name], groups))
    return found if group_metrics(view, dataset) else []


def group_metrics(view: View, dataset: str) -> list[str]:
    """Return the metrics to show by group. The run must hold each image's own score of them."""
    chosen = [m for m in view.settings.groups.metrics or [] if m in view.metrics(dataset)]
    return [
        metric
        for metric in dict.fromkeys(chosen or [ranking_metric(view, dataset)])
        if any(not np.isnan(view.own(dataset, m, metric)).all() for m in view.methods(dataset))
    ]


def group_scores(view: View, grouping: Grouping, metric: str) -> dict[tuple[str, str], Estimate]:
    """Return the mean of the images' own scores, by method and group, where any has one."""
    samples = {}
    for method in view.methods(grouping.dataset):
        members = view.results.members(method)
        own = np.array([view.own(grouping.dataset, member, metric) for member in members])
        means = view.results.sample(grouping.dataset, own.mean(axis=0))
        for group, images in grouping.groups.items():
            if len(defined := images[~np.isnan(means.values[images])]):
                training = variance_over_repeats(own[:, defined].mean(axis=1))
                samples[method, group] = means.part(defined)._replace(training=training)
    return dict(zip(samples, means_of(list(samples.values())), strict=True))


def group_note(view: View, dataset: str) -> str:
    """Return a sentence on what the groups' scores are."""
    metrics = group_metrics(view, dataset)
    note = "Means of the images' own scores"
    if any(re.search("(^|_)(max|min)_", metric) for metric in metrics):
        note += ", at the whole data set's best threshold"
    pairs = [
        (view.own(dataset, method, metric), view.results.score(dataset, method, metric))
        for metric in metrics
        for method in map(view.results.pictured, view.methods(dataset, metric))
    ]
    if not all(np.isnan(own).all() or np.isclose(np.nanmean(own), score) for own, score in pairs):
        note += "; the data set's score is no such mean, so they do not average to it"
    return f"{note}."


def group_in_words(grouping: Grouping, group: str) -> str:
    """Name a group for a sentence, in which a bare "0" would read as a count of images."""
    if grouping.title == _TITLES["objects"]:
        return {"0": "no object", "1": "1 object"}.get(group, f"{group} objects")
    return group if group == "no object" else f"{grouping.title} {group}"


def group_sizes(view: View, grouping: Grouping, metric: str) -> dict[str, int]:
    """Count how many images of each group have a score."""
    own = [view.own(grouping.dataset, method, metric) for method in view.methods(grouping.dataset)]
    scored = np.asarray(~np.isnan(own).all(axis=0))
    return {group: int(scored[images].sum()) for group, images in grouping.groups.items()}


def _known(view: View, dataset: str) -> dict[str, Groups]:
    """Return the groups that need no file: by object size, number of objects and subfolder."""
    facts, found = view.results.attributes.get(dataset, {}), {}
    if (shares := facts.get("object_share")) is not None:
        edges = view.settings.groups.sizes
        sized = _between(np.where(shares > 0, shares, np.nan), edges, scale=100, unit=" %")
        found["size"] = {"no object": np.flatnonzero(shares == 0)} | sized
    if (counts := facts.get("objects")) is not None:
        names = ("0", "1", "2", "3 or more")
        found["objects"] = {
            n: np.flatnonzero(np.minimum(counts, 3) == i) for i, n in enumerate(names)
        }
    folders = np.array([str(PurePosixPath(n).parent) for n in view.record.datasets[dataset].images])
    if (folders != ".").any():
        found["folder"] = {
            name: np.flatnonzero(folders == name) for name in sorted(set(folders.tolist()))
        }
    return found


def _given(groups: dict[str, list[int]]) -> Groups:
    """Return the groups of a user's attribute. Words keep the file's order; numbers are sorted."""
    images = {name: np.unique(indices) for name, indices in groups.items()}
    if not (numbers := _as_numbers(list(groups))):
        return images
    if len(groups) <= _MOST_NUMBERS:
        return {name: images[name] for name in sorted(groups, key=numbers.__getitem__)}
    values = np.full(max(indices.max() for indices in images.values()) + 1, np.nan)
    for name, indices in images.items():
        values[indices] = numbers[name]
    return _between(
        values, sorted({float(f"{q:.4g}") for q in np.nanquantile(values, [0.25, 0.5, 0.75])})
    )


def _as_numbers(names: list[str]) -> dict[str, float]:
    """Return the number that each name stands for, or nothing unless all are clearly numbers."""
    numbers = {name: float(number) for name in names if (number := number_in(name)) is not None}
    with_comma = [name for name in names if "," in name]
    # Beside 950, the comma of 1,200 may separate thousands, and 1.2 would be in the wrong group.
    may_be_thousands = all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})?|0", name) for name in names)
    if len(numbers) < len(names) or (may_be_thousands and 0 < len(with_comma) < len(names)):
        return {}
    return numbers


def _between(values: np.ndarray, edges: list[float], *, scale: int = 1, unit: str = "") -> Groups:
    """Group the images by the intervals between these edges."""
    texts = [f"{edge * scale:g}" for edge in edges]
    names = [f"< {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f"≥ {texts[-1]}"]
    return {
        name + unit: np.flatnonzero((low <= values) & (values < high))
        for name, (low, high) in zip(names, pairwise([-np.inf, *edges, np.inf]), strict=True)
    }
