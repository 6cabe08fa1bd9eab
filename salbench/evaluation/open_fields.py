"""Whether a convention that a paper's table left open would change a method's printed scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from salbench.errors import InputError
from salbench.metrics import METRICS, Protocol, Scores
from salbench.metrics.scores import Statistics, Truth
from salbench.metrics.variants import Variants


class _Alternative(NamedTuple):
    """The protocol with another value in one open field."""

    field: str
    setting: str  # as the protocol's file would say it
    protocol: Protocol
    metrics: list[str]  # that it can change

    @property
    def needs_measuring(self) -> bool:
        return any(self.field in self.protocol.measuring_fields(each) for each in self.metrics)

    @property
    def prefix(self) -> str:
        """What the names of its own statistics start with."""
        return f"with {self.setting}, "


def measure_alternatives(
    saliency: Any, truth: Truth, protocol: Protocol, metrics: Sequence[str]
) -> Statistics:
    """Return the further statistics of one image that `changes_by_open_fields` needs."""
    prefixes, variants = _to_measure(protocol, tuple(metrics))
    return {
        prefix + name: array
        for prefix, measured in zip(prefixes, variants.measure(saliency, truth), strict=True)
        if not isinstance(measured, InputError)  # as for logits that are left unscaled
        for name, array in measured.items()
    }


def changes_by_open_fields(
    scores: Scores, metrics: Sequence[str], sequences: Sequence[str] | None
) -> list[str]:
    """Describe the largest change that each open field would make to the digits in a table."""
    if not scores.protocol.open:
        return []
    summary = scores.summary()
    changes: dict[str, list[tuple[float, str]]] = {}
    for alternative in _alternatives(scores.protocol, metrics):
        for metric, value in _scores_under(alternative, scores.statistics, sequences).items():
            before, after = (
                f"{each:.{METRICS[metric].digits}f}" for each in (summary[metric], value)
            )
            if before != after:
                text = f"{metric} from {before} to {after} with {alternative.setting}"
                changes.setdefault(alternative.field, []).append(
                    (abs(value - summary[metric]), text)
                )
    return [max(found)[1] for found in changes.values()]


def _alternatives(protocol: Protocol, metrics: Sequence[str]) -> Iterator[_Alternative]:
    for field, values in protocol.open.items():
        affected = [metric for metric in metrics if field in protocol.fields_of(metric)]
        if not affected:
            continue
        for value in dict.fromkeys(values):
            setting = f"{field}={value}"
            yield _Alternative(field, setting, replace(protocol, **{field: value}), affected)


@lru_cache(maxsize=8)
def _to_measure(protocol: Protocol, metrics: tuple[str, ...]) -> tuple[list[str], Variants]:
    needed = {
        each.protocol: each for each in _alternatives(protocol, metrics) if each.needs_measuring
    }
    prefixes = [each.prefix for each in needed.values()]
    return prefixes, Variants({each.protocol: each.metrics for each in needed.values()})


def _scores_under(
    alternative: _Alternative, statistics: Statistics, sequences: Sequence[str] | None
) -> dict[str, float]:
    """Return the scores under an alternative, or none if it cannot score these maps."""
    if alternative.needs_measuring:
        prefix = alternative.prefix
        statistics = {
            name.removeprefix(prefix): array
            for name, array in statistics.items()
            if name.startswith(prefix)
        }
    if not statistics:
        return {}
    try:
        scores = Scores(alternative.protocol, statistics, alternative.metrics, sequences=sequences)
    except InputError:  # it would skip every mask
        return {}
    return scores.summary()
