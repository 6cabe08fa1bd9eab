"""Regression checks for a test suite."""

from pathlib import Path
from typing import Any

from salbench.regression.comparison import Comparison, compare
from salbench.reports.comparison import to_markdown
from salbench.runs.results import Results


def assert_no_regression(
    base: str | Path | Results, new: str | Path | Results, **options: Any
) -> Comparison:
    """Fail with the table of verdicts if `new` is worse. The options are those of `compare`."""
    __tracebackhide__ = True
    comparison = compare(base, new, **options)
    if comparison.regressed:
        raise AssertionError(to_markdown(comparison))
    return comparison
