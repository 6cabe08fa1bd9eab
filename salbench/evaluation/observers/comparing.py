"""Scoring every method against each group of observers, and testing the differences.

Plain `evaluate` and a run's `groups` job both call `compare_groups`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from salbench.errors import InputError
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.observers.comparison import GroupComparison, GroupDifference
from salbench.evaluation.observers.pair import ByScore, Pair, Permuted, seen_by, weighted_sum
from salbench.evaluation.observers.remarks import remarks_on
from salbench.evaluation.observers.splits import holm
from salbench.evaluation.opened import OpenedDataset
from salbench.evaluation.repeats import Repeats, with_fits
from salbench.evaluation.request import EXPLAINED, LIKELIHOOD, Request
from salbench.metrics import Protocol
from salbench.metrics.fixations.by_observer import SUBSET_METRICS
from salbench.metrics.fixations.protocols import FixationProtocol

Evaluations = dict[str, Evaluation]  # by method


def compare_groups(
    opened: OpenedDataset,
    protocol: Protocol,
    cores: int = 1,
    *,
    fit_sigma: bool = False,
    repeats: Repeats | None = None,
) -> GroupComparison:
    """Compare every pair of a data set's groups. A row of `repeats` is its members' mean."""
    assert isinstance(protocol, FixationProtocol)
    groups, scored = opened.dataset.observer_groups, {}
    for group, observers in groups.items():
        try:
            scored[group] = seen_by(opened, observers).evaluate(
                protocol, cores, fit_sigma=fit_sigma
            )
        except InputError as error:
            raise InputError(f"cannot score the group {group!r}: {error}") from None
    methods = list(next(iter(scored.values())))
    complete = {row: each for row, each in (repeats or {}).items() if set(each) <= set(methods)}
    rows = {method: [method] for method in methods} | with_fits(complete, methods)

    pairs = {}
    differences: list[GroupDifference] = []
    for first, second in combinations(groups, 2):
        pair = pairs[first, second] = Pair(opened, protocol, groups[first], groups[second])
        scores = _ScoredPair(pair, {first: scored[first], second: scored[second]})
        differences += scores.differences(rows, cores)
    return GroupComparison(
        sizes={group: len(observers) for group, observers in groups.items()},
        differences=_corrected_for_pairs(differences),
        remarks=[*opened.dataset.remarks_on_groups, *remarks_on(pairs, differences)],
    )


@dataclass(frozen=True)
class _ScoredPair:
    pair: Pair
    scored: dict[str, Evaluations]  # by group

    @property
    def request(self) -> Request:
        return self.pair.opened.request

    def differences(self, rows: Repeats, cores: int) -> Iterator[GroupDifference]:
        """Yield the two groups' scores, their difference and its p, for each row and metric."""
        first, second = self.scored
        to_test = {
            method: [
                metric for metric in self._metrics([method]) if self._is_tested(method, metric)
            ]
            for method in self.pair.opened.maps
        }
        permuted = self.pair.permute(to_test, cores) if any(to_test.values()) else {}
        for row, members in rows.items():
            for metric in self._metrics(members):
                p = None
                if all(metric in to_test.get(member, ()) for member in members):
                    terms = [self._sums(permuted, member, metric) for member in members]
                    p = self.pair.p(weighted_sum(terms, [1 / len(terms)] * len(terms)), metric)
                yield GroupDifference(
                    method=row,
                    metric=metric,
                    first=first,
                    second=second,
                    first_score=np.mean([self.scored[first][each][metric] for each in members]),
                    second_score=np.mean([self.scored[second][each][metric] for each in members]),
                    difference=self._difference(members, metric),
                    p=p,
                )

    def _metrics(self, methods: Sequence[str]) -> list[str]:
        """Return the metrics under which all these methods have a score against both groups."""
        scores = [group[method].scores for group in self.scored.values() for method in methods]
        return [metric for metric in scores[0] if all(metric in each for each in scores)]

    def _is_learned(self, method: str, metric: str) -> bool:
        """Return whether a score rests on a model that was fitted to the group's own fixations."""
        fitted = self.request.fitted_methods
        has_fitted_baseline = metric == "ig" and self.request.ig_baseline in fitted
        return method in fitted or metric == EXPLAINED or has_fitted_baseline

    def _is_tested(self, method: str, metric: str) -> bool:
        if metric not in SUBSET_METRICS or self._is_learned(method, metric):
            return False
        if self.pair.has_too_many_false_alarms(metric):
            return False
        return min(self.pair.sizes) > 1 and bool(self.pair.image_weights(metric).any())

    def _sums(self, permuted: ByScore, method: str, metric: str) -> Permuted:
        baseline = self.request.ig_baseline
        if metric == "ig" and baseline in self.pair.opened.maps:
            likelihoods = [permuted[method, LIKELIHOOD], permuted[baseline, LIKELIHOOD]]
            return weighted_sum(likelihoods, [1, -1])
        return permuted[method, metric]

    def _difference(self, methods: Sequence[str], metric: str) -> float | None:
        """Return the weighted mean of the images' own differences, or None if there are none."""
        weights = self.pair.image_weights(metric, is_learned=self._is_learned(methods[0], metric))
        if not weights.any():
            return None
        names = np.array(self.pair.names)[weights > 0]

        def mean_score(evaluation: Evaluation) -> float:
            own = dict(zip(evaluation.names, evaluation.details.own()[metric], strict=True))
            return weights[weights > 0] @ [own[name] for name in names]

        first, second = self.scored.values()
        return float(np.mean([mean_score(first[m]) - mean_score(second[m]) for m in methods]))


def _corrected_for_pairs(differences: list[GroupDifference]) -> list[GroupDifference]:
    """Correct each p for the number of pairs that its method and metric were tested on."""
    families: dict[tuple[str, str], dict[int, float]] = {}
    for index, each in enumerate(differences):
        if each.p is not None:
            families.setdefault((each.method, each.metric), {})[index] = each.p
    corrected = list(differences)
    for family in families.values():
        for index, p in zip(family, holm(list(family.values())), strict=True):
            corrected[index] = differences[index].model_copy(update={"p": p})
    return corrected
