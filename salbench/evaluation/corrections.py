"""Mended faults that change some users' scores, although no protocol has changed.

A score notes the corrections that it depends on. `compare` then refuses to set it against a score
from before the correction, and still compares all the others.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Correction:
    first_format: int  # of the results that have it
    explanation: str  # of what was wrong before
    metrics: tuple[str, ...] | None = None  # those that it changes; None for all


UNDECLARED_DENSITY = "undeclared-density"

CORRECTIONS = {
    UNDECLARED_DENSITY: Correction(
        3, "0.2.0 scored a log-density as a plain map unless `returns` was declared"
    ),
}
