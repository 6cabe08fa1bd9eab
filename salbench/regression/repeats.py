"""Rows of repeats on both sides of a comparison."""

from collections.abc import Mapping, Sequence

import numpy as np

from salbench.errors import InputError
from salbench.evaluation.repeats import Repeats, check_rows, matching, with_fits
from salbench.regression.baseline import DatasetScores, MethodScores
from salbench.runs.code_version import CodeVersion
from salbench.runs.costs import mean_cost
from salbench.runs.repeats import remark_on_twins
from salbench.runs.shared_images import ImageScores


def with_shared_rows(
    base: DatasetScores, new: DatasetScores, declared: Mapping[str, Sequence[str]]
) -> tuple[DatasetScores, DatasetScores]:
    """Return both sides, with each row of repeats as one of their methods.

    A row that only one side has is also made on the other, of the methods there that have its
    repeats' names. `declared` has patterns for further rows.
    """
    # A base may have fewer trainings than the new run. But none of its own may go unjudged.
    in_base = {*base.methods, *base.failures}
    for_base = {
        row: [name for name in each if name in in_base] for row, each in new.repeats.items()
    }
    for_new = {
        row: [counterpart(name, base, new) for name in each] for row, each in base.repeats.items()
    }
    return with_rows(base, for_base, declared), with_rows(new, for_new, declared)


def counterpart(old: str, base: DatasetScores, new: DatasetScores) -> str:
    """Return the name in the new run of a method of the base run.

    That is the same name, or else the one variant of the method that only the new run has. This
    pairs two runs. Within one run, `evaluation.repeats.matching` finds the methods of a pattern.
    """
    if old in new.methods or old not in base.methods:
        return old
    variants = [
        name
        for name, method in new.methods.items()
        if name not in base.methods and method.base == base.methods[old].base
    ]
    return variants[0] if len(variants) == 1 else old


def with_rows(
    side: DatasetScores, others_rows: Repeats, declared: Mapping[str, Sequence[str]]
) -> DatasetScores:
    """Return one run's data set with a method for each row: declared, its own, or other runs'."""
    names = {name: name for name in [*side.methods, *side.failures]}
    given = {row: matching(patterns, names) for row, patterns in declared.items()}
    given = {row: members for row, members in given.items() if members}
    check_rows(given, names)
    repeats = with_fits(given, list(names))
    for row, members in [*side.repeats.items(), *others_rows.items()]:
        taken = {member for each in repeats.values() for member in each}
        if members and row not in names and row not in repeats and taken.isdisjoint(members):
            repeats[row] = members

    methods, failures = dict(side.methods), dict(side.failures)
    for row, members in repeats.items():
        if failed := [member for member in members if member in failures]:
            failures[row] = failures[failed[0]]
        elif not (lacking := [member for member in members if member not in methods]):
            methods[row] = _mean_of(row, {member: methods[member] for member in members})
        elif len(lacking) < len(members):
            failures[row] = f"{lacking[0]}, a repeat of {row}, has no maps"
    return side.model_copy(update={"methods": methods, "failures": failures, "repeats": repeats})


def refuse_unmatched(declared: Mapping[str, Sequence[str]], sides: Sequence[DatasetScores]) -> None:
    """Raise InputError if a pattern names nothing in either run."""
    names = {name: name for side in sides for name in side.methods}
    for row, patterns in declared.items():
        for pattern in patterns:
            if not matching([pattern], names):
                raise InputError(f"the repeats of {row}: {pattern!r} matches no method")


def _mean_of(row: str, by_name: Mapping[str, MethodScores]) -> MethodScores:
    """Return a row's scores, times and costs, as the means over its repeats."""
    repeats = list(by_name.values())
    first = repeats[0]
    remarks = [text for each in repeats for text in each.remarks]
    remarks.append(remark_on_twins({name: each.maps for name, each in by_name.items()}))
    scores = {
        protocol: {
            metric: np.mean([each.scores[protocol][metric] for each in repeats], axis=0).tolist()
            for metric in metrics
            if all(metric in each.scores[protocol] for each in repeats)
        }
        for protocol, metrics in first.scores.items()
    }
    seconds = [
        each.seconds for each in repeats if each.seconds and each.conditions == first.conditions
    ]
    changes = {
        "base": row,
        "scores": scores,
        "unscored": _unscored_by_all(repeats),
        # An image's digest changes if any repeat's map of it does.
        "maps": np.sum([each.maps for each in repeats], axis=0).tolist(),
        "remarks": list(dict.fromkeys(filter(None, remarks))),
        "corrections": list(dict.fromkeys(name for each in repeats for name in each.corrections)),
        "scored_in_format": min(filter(None, (r.scored_in_format for r in repeats)), default=None),
        "seconds": float(np.mean(seconds)) if len(seconds) == len(repeats) else None,
        "seconds_by_image": _mean_times(repeats),
        "code": first.code if all(each.code == first.code for each in repeats) else CodeVersion(),
        "disturbed": any(each.disturbed for each in repeats),
        "cost": mean_cost([each.cost for each in repeats]),
    }
    return first.model_copy(update=changes)


def _unscored_by_all(repeats: Sequence[MethodScores]) -> dict[str, dict[str, list[int]]]:
    """Return the places of the images on which no repeat has a score, by protocol and metric."""
    shared: dict[str, dict[str, list[int]]] = {}
    for protocol, metrics in repeats[0].unscored.items():
        for metric, places in metrics.items():
            others = (each.unscored.get(protocol, {}).get(metric, []) for each in repeats)
            shared.setdefault(protocol, {})[metric] = sorted(set(places).intersection(*others))
    return shared


def _mean_times(repeats: Sequence[MethodScores]) -> list[float]:
    """Return the repeats' mean time on each timed image, or nothing if they differ in number."""
    times = [each.seconds_by_image for each in repeats]
    return np.mean(times, axis=0).tolist() if len(set(map(len, times))) == 1 else []


def repeats_of(side: DatasetScores, method: str, protocol: str, metric: str) -> list[ImageScores]:
    """Return the images' scores of each of a row's repeats, or else of the one method."""
    members = side.repeats.get(method, [method])
    return [side.methods[each].image_scores(protocol, metric) for each in members]


def scores_of_repeats(side: DatasetScores, method: str, protocol: str, metric: str) -> np.ndarray:
    """Return the score of each of a row's repeats, or the one score of any other method."""
    return np.array([each.values.mean() for each in repeats_of(side, method, protocol, metric)])
