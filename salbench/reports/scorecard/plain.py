"""The scorecard of `--published` for a terminal, and as plain data."""

import math
from dataclasses import replace
from typing import Any

from salbench.reports.scorecard import tables
from salbench.reports.scorecard.card import Judged
from salbench.reports.tables.table import Table


def brief_tables(judged: Judged) -> list[Table]:
    """Return every measured score and every claim, in tables that fit 80 columns."""
    scores = tables.measured_scores(judged.evidence, judged.scores)
    tallies = [
        f"{tally.title}: {tables.in_words(tally.counts)}."
        for tally in (judged.headline.tallies if judged.headline else [])
    ]
    scores = replace(scores, notes=[*tallies, *scores.notes])
    return (
        [scores, tables.brief_claims(judged.evidence, judged.claims)] if judged.claims else [scores]
    )


def as_data(judged: Judged, dataset: str, method: str) -> dict[str, list[dict[str, Any]]]:
    """Return the verdicts on one method's scores and claims, under the keys of `--json`."""
    scores = [
        {
            "label": check.published.label,
            "metric": check.metric or None,
            "published": check.published.value,
            "measured": _or_none(check.ours.value) if check.ours else None,
            "verdict": check.verdict,
            "remarks": check.notes,
        }
        for check in judged.scores
        if (check.dataset, check.method) == (dataset, method)
    ]
    claims = [
        {
            "claim": check.claim.text,
            "margins": {
                judged.evidence.label(rival): [_or_none(part) for part in margin]
                for rival, margin in check.margins.items()
            },
            "verdict": check.verdict,
            "remarks": check.notes,
        }
        for check in judged.claims
        if (check.claim.dataset, check.claim.method) == (dataset, method)
    ]
    return {key: found for key, found in (("published", scores), ("claims", claims)) if found}


def remarks_on(judged: Judged) -> list[str]:
    """Return what `as_data` leaves unsaid, such as the names that were not paired."""
    return tables.reading_notes(judged.evidence, judged.scores)


def _or_none(value: float) -> float | None:
    """Return None for NaN, which JSON cannot hold."""
    return None if math.isnan(value) else value
