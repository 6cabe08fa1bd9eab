"""Whether paired per-image differences show a change."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from salbench.metrics.statistics import bootstrap_means, widening_for
from salbench.runs.estimates import Sample

FALSE_ALARM_RATE = 0.05  # over all the comparisons together
POWER = 0.8
RESAMPLES = 2000

Verdict = Literal["better", "worse", "same", "inconclusive"]


@dataclass(frozen=True)
class Judgement:
    """A change with its interval and its verdict."""

    change: float  # new − base
    low: float | None  # None: one image gives no interval
    high: float | None
    verdict: Verdict
    detectable_drop: float | None  # the smallest that would be called worse 80 % of the time


def judge(
    sample: Sample, *, higher_is_better: bool, tolerance: float, comparisons: int
) -> Judgement:
    """Judge a sample of differences, new minus base.

    Better or worse means that the interval excludes 0 and the change exceeds the tolerance.
    """
    differences = sample.by_unit()
    count, change = len(differences), float(differences.mean())
    if not differences.any():
        return Judgement(0.0, 0.0, 0.0, "same", tolerance)
    if count < 2:
        return Judgement(change, None, None, "inconclusive", None)
    error_rate = FALSE_ALARM_RATE / comparisons  # Bonferroni's correction
    margin = sample.margin(error_rate)
    low, high = change - margin, change + margin
    if not sample.training:
        # The bootstrap's own far tails are too noisy to read, and too narrow on few images. So its
        # 95 % interval, which carries the skew, is widened to Student's t.
        widening = widening_for(count, sample.degrees_of_freedom(), error_rate)
        ends = np.quantile(bootstrap_means(differences, RESAMPLES), [0.025, 0.975])
        low, high = map(float, change + (ends - change) * widening)

    verdict: Verdict = "inconclusive"
    if (low > 0 or high < 0) and abs(change) > tolerance:
        verdict = "better" if (change > 0) == higher_is_better else "worse"
    elif -tolerance <= low and high <= tolerance:
        verdict = "same"
    detectable = max(tolerance, margin) + ndtri(POWER) * sample.standard_error()
    return Judgement(change, low, high, verdict, float(detectable))
