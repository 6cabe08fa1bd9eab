"""Testing a paper's claims on a run's results."""

from typing import NamedTuple

import numpy as np

from salbench.evaluation.published.paper import Claim
from salbench.reports.metric_columns import higher_is_better
from salbench.reports.scorecard.evidence import CURVES, Evidence, why_unsettled
from salbench.reports.scorecard.rules import CURVE_TOLERANCE, Verdict, judge
from salbench.reports.scorecard.shipped import qian_leaves_open
from salbench.runs.estimates import Estimate, Sample, means_of, squared_deviations

_CURVE_POINTS = np.arange(1, 10) / 10


class ClaimCheck(NamedTuple):
    claim: Claim
    verdict: Verdict
    notes: list[str]
    margins: dict[str, Estimate]  # by rival; positive where the claim holds

    @property
    def weakest(self) -> str | None:
        return min(self.margins, key=lambda rival: self.margins[rival].value, default=None)


def check_claims(evidence: Evidence) -> list[ClaimCheck]:
    checks = [_check(evidence, claim) for claim in evidence.paper.claims]
    return [*checks, _check_no_tuning(evidence)] if evidence.name == "qian2013" else checks


def _check(evidence: Evidence, claim: Claim) -> ClaimCheck:
    if gap := evidence.gap(claim.dataset, claim.method):
        return ClaimCheck(claim, "not run", [gap], {})
    if claim.metric not in CURVES:
        meanings = evidence.meanings(claim.dataset, claim.metric)
        if why := why_unsettled(claim.metric, meanings):
            return ClaimCheck(claim, "not judged", [why], {})
        claim = claim.model_copy(update={"metric": meanings[0]})
    if gap := evidence.metric_gap(claim.dataset, claim.method, claim.metric):
        return ClaimCheck(claim, "not run", [gap], {})
    rivals = claim.rivals
    missing = [rival for rival in rivals if evidence.gap(claim.dataset, rival, claim.metric)]
    margins = _margins(evidence, claim, [rival for rival in rivals if rival not in missing])
    if claim.metric in CURVES:
        against = [rival for rival, margin in margins.items() if margin.value < -CURVE_TOLERANCE]
        undecided = [r for r, margin in margins.items() if margin.value < 0 and r not in against]
    else:
        against = [rival for rival, margin in margins.items() if margin.high < 0]
        # With a single image there is no interval, and so no decision.
        undecided = [r for r, margin in margins.items() if not margin.low > 0 and r not in against]

    verdict: Verdict = "close" if undecided else "reproduced"
    if against or missing:
        verdict = "not reproduced" if against else "not run"
    lists = {"fails against": against, "undecided against": undecided, "lacks": missing}
    notes = [
        f"{words} {', '.join(map(evidence.label, who))}" for words, who in lists.items() if who
    ]
    if margins and len(rivals) > 1:
        held = len(margins) - len(against) - len(undecided)
        notes.insert(0, f"holds against {held} of {len(rivals)}")
    if margins:
        notes += evidence.caveats(claim.dataset)
    return ClaimCheck(claim, verdict, notes, margins)


def _margins(evidence: Evidence, claim: Claim, rivals: list[str]) -> dict[str, Estimate]:
    leads = [_lead(evidence, claim, rival) for rival in rivals]
    if claim.metric in CURVES:
        margins = [Estimate(float(lead.values.min())) for lead in leads]
    else:
        margins = means_of(leads)
    return dict(zip(rivals, margins, strict=True))


def _lead(evidence: Evidence, claim: Claim, rival: str) -> Sample:
    """Return by how much the claim holds, on each image or at each point of a curve."""
    results = evidence.view.results
    winner, loser = (evidence.cell(claim.dataset, method) for method in (claim.method, rival))
    if rival not in claim.beats:
        winner, loser = loser, winner
    if claim.metric in CURVES:
        x, y = CURVES[claim.metric]
        above, below = (
            _heights(results.curves[c][x], results.curves[c][y]) for c in (winner, loser)
        )
        return Sample(above - below)
    if claim.metric == "auc_sd":
        own = np.array([results.own[cell]["auc"] for cell in (winner, loser)])
        is_defined = ~np.isnan(own).any(axis=0)
        less, more = map(squared_deviations, own[:, is_defined])
        # A difference of deviations is the difference of variances over the deviations' sum.
        lead = (more - less) / (np.sqrt(less.mean()) + np.sqrt(more.mean()))
        return results.sample(claim.dataset, own[0]).part(is_defined)._replace(values=lead)
    if higher_is_better(claim.metric):
        return results.differences(winner, loser, claim.metric)
    return results.differences(loser, winner, claim.metric)


def _heights(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    order = np.lexsort((y, x))
    return np.interp(_CURVE_POINTS, x[order], y[order])


def _check_no_tuning(evidence: Evidence) -> ClaimCheck:
    """Test that no choice which the paper leaves open moves AUC by more than the tolerance."""
    text = "No parameter needs tuning (AUC under choices that the paper leaves open)"
    claim = Claim(text=text, dataset="toronto", metric="auc", method="qian2013")
    if gap := evidence.gap(claim.dataset, claim.method, claim.metric):
        return ClaimCheck(claim, "not run", [gap], {})
    methods = evidence.view.record.methods
    variants = [
        name
        for name in evidence.view.scored(claim.dataset)
        if methods[name].base == claim.method and qian_leaves_open(methods[name].changed)
    ]
    changes = _margins(evidence, claim.model_copy(update={"beats": variants}), variants)
    if not changes:
        return ClaimCheck(claim, "not run", ["no such variant in this run"], {})
    largest = max(changes, key=lambda name: abs(changes[name].value))
    note = f"the largest change of {len(changes)} tried, judged by the limits for a score"
    verdict = judge(changes[largest].value, evidence.paper.tolerance or 0)
    return ClaimCheck(claim, verdict, [note], {largest: changes[largest]})
