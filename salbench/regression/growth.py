"""Whether a method's parameters, MACs or memory grew beyond a limit."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from salbench.errors import InputError
from salbench.runs.costs import COST_NAMES, Cost


class Growth(NamedTuple):
    """One cost of a method in two runs."""

    cost: str  # one of `COST_NAMES`
    base: int
    new: int
    limit: float | None  # of the ratio

    @property
    def ratio(self) -> float:
        return self.new / self.base

    @property
    def is_too_large(self) -> bool:
        return self.limit is not None and self.ratio > self.limit

    @property
    def is_news(self) -> bool:
        """Whether it is worth a mention. Memory differs a little in every run."""
        return self.is_too_large or (self.new != self.base and "memory" not in self.cost)


def check_limits(limits: Mapping[str, float]) -> None:
    for name, limit in limits.items():
        if name not in COST_NAMES:
            raise InputError(f"unknown cost {name!r}; choose from {', '.join(COST_NAMES)}")
        if not 0 < limit < inf:
            raise InputError(f"the most growth of {name} is a ratio above 0, such as 1.1")


def growths(
    method: str, base: Cost | None, new: Cost | None, limits: Mapping[str, float]
) -> list[Growth]:
    """Return the costs that can be compared, or raise InputError if one with a limit cannot."""
    found = []
    for name in COST_NAMES:
        if reason := _why_not_comparable(name, base, new):
            if name in limits:
                raise InputError(f"cannot compare the {name} of {method}: {reason}")
        elif base and new:
            amounts = base.amount(name) or 0, new.amount(name) or 0
            found.append(Growth(name, *amounts, limits.get(name)))
    return found


def _why_not_comparable(name: str, base: Cost | None, new: Cost | None) -> str:
    """Return why a cost cannot be compared between two runs, or "" if it can."""
    if not base or not new:
        side = "new run" if base else "base"
        return (
            f"the {side} has no costs; run it with timing_images above 0, or if it is a folder of "
            "maps, leave it out with --methods"
        )
    for side, cost in (("base", base), ("new run", new)):
        if not cost.amount(name):
            return f"the {side} has no such number; leave the method out with --methods"
        if cost.is_too_low(name):
            return f"the count in the {side} is incomplete, as its table of costs says"
    if name != "parameters" and base.images != new.images:
        return "they were measured on other photographs; run both with the same timing_images"
    if "memory" in name and base.conditions != new.conditions:
        return "they were measured on another machine or device, or with other threads"
    return ""
