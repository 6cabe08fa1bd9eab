"""The verdicts, and the rules by which they are reached."""

from typing import Literal

from salbench.evaluation.published.matching import CLOSE, Status, status
from salbench.evaluation.published.table import PublishedCell

Verdict = Literal["reproduced", "close", "not reproduced", "not run", "not judged"]
VERDICTS: tuple[Verdict, ...] = ("reproduced", "close", "not reproduced", "not run", "not judged")
_BY_STATUS: dict[Status, Verdict] = {
    "match": "reproduced",
    "close": "close",
    "differs": "not reproduced",
}

CURVE_TOLERANCE = 0.01
TIME_FACTOR = 2

TIME_RULE = (
    "Times come from other hardware and languages, so each is divided by the geometric mean of "
    "the methods timed in both. A ratio is reproduced within a factor of "
    f"{TIME_FACTOR} and close within a factor of {TIME_FACTOR**2}. Ours count only if they were "
    "taken alike (machine, clock, threads and device) and other work did not disturb them."
)
CLAIM_RULES = (
    "A claim is a set of comparisons, each paired by image. It is reproduced if every 95 % "
    "interval lies on the claimed side of zero, not reproduced if any lies on the other side, and "
    "otherwise close. With a method missing, a claim can be refuted but not reproduced.",
    "A claim about a curve is reproduced if ours is nowhere below a rival's at 0.1, 0.2 and so on "
    f"to 0.9 along the horizontal axis, and close if never more than {CURVE_TOLERANCE} below.",
)
SHIPPED_RULE = (
    "Only the paper's whole data set, under the paper's protocol and with a method's default "
    "parameters, counts. Anything else is not run."
)
USERS_RULE = (
    "A score is not judged if it comes from a partial run, synthetic data or a built-in method "
    "with changed parameters, or if its label may mean several metrics."
)


def score_rule(tolerance: float | None) -> str:
    if tolerance is None:
        return (
            "A score is reproduced if rounding or cutting the measured one gives the published "
            f"digits, close if within {CLOSE}, and otherwise not reproduced."
        )
    return (
        f"A score is reproduced if ours is within {tolerance:g} of the published one, close if "
        f"within {2 * tolerance:g}, and otherwise not reproduced, even if ours is better. For a "
        f"standard deviation the limits are {tolerance / 2:g} and {tolerance:g}. The images are "
        "the paper's, so our interval is shown but does not widen the limits."
    )


def judge_score(
    cell: PublishedCell, metric: str, measured: float, tolerance: float | None
) -> Verdict:
    """Judge by the paper's tolerance if it has one, and otherwise by the printed digits."""
    if tolerance is None:
        return _BY_STATUS[status(cell, measured)]
    return judge(measured - cell.value, tolerance / 2 if metric == "auc_sd" else tolerance)


def judge(distance: float, tolerance: float) -> Verdict:
    """Judge a distance: it is reproduced within the tolerance, and close within twice that."""
    distance = round(abs(distance), 4)  # as printed
    if distance <= tolerance:
        return "reproduced"
    return "close" if distance <= 2 * tolerance else "not reproduced"
