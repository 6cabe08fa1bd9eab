"""The scorecard as tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from salbench.reports.scorecard.claims import CURVES
from salbench.reports.scorecard.evidence import RULES, VERDICTS, Evidence, Verdict
from salbench.reports.scorecard.numbers import ScoreCheck, TimeCheck, check_scores, check_times
from salbench.reports.scorecard.published import DATASET_LABELS, PAPERS, ZHAI
from salbench.reports.scorecard.verdicts import ClaimCheck, check_claims
from salbench.reports.tables.markdown import escape, to_markdown
from salbench.reports.tables.table import Column, Entry, Table
from salbench.reports.view import View, higher_is_better, metric_label
from salbench.runs.estimates import Estimate

_DATASET = Column("Data set", "dataset")
_METHOD = Column("Method", "method")
_PUBLISHED = Column("Published", "published", ".4f", sorts_highest_first=True)
_OURS = Column("Ours", "ours", ".4f", sorts_highest_first=True)
_OUTCOME = [Column("Verdict", "verdict"), Column("Remarks", "remarks", prose=True)]
_ZHAI_READ_AS = (
    "The paper's MSRA is taken to be MSRA10K, and its precision and F to be at the adaptive "
    "threshold. Its sentence with the MAE of wCtr and PMS contradicts itself; its word order is "
    "followed."
)
_ZHAI_IS_TUNED = (
    "Zhai 2021 is the tuned reading, which departs from the paper in its weights and penalties."
)
_ZHAI_CORRECTED = "The corrected reading only undoes the paper's two inversions."


class Headline(NamedTuple):
    """What a paper says of its own method, without its rivals' numbers or any times."""

    table: Table
    claims: dict[Verdict, int]
    claims_table: str
    corrected: dict[Verdict, int]  # the measured scores of the reading nearest the paper
    scores_table: str


@dataclass(frozen=True)
class Scorecard:
    papers: list[str]  # by their methods; only those that the run has
    headlines: list[Headline]  # of the papers whose own method was measured
    details: list[Table]
    counts: dict[str, dict[str, list[Verdict]]]  # paper -> what is judged -> its verdicts
    is_reproduction: bool  # and so not a run about the user's own methods

    @classmethod
    def of(cls, view: View) -> "Scorecard":
        papers = [paper for paper in PAPERS if paper.method in view.papers]
        headlines, details, counts = [], [], {}
        for paper in papers:
            evidence = Evidence(view, paper)
            scores, claims, times = (
                check_scores(evidence),
                check_claims(evidence),
                check_times(evidence),
            )
            details += [
                scored := _scores(evidence, scores),
                claimed := _claims(evidence, claims),
                _times(evidence, times),
            ]
            own = [check for check in scores if check.method == paper.method]
            verdicts = {
                "Its own scores": [check.verdict for check in own],
                "Its claims": [c.verdict for c in claims if c.claim.method == paper.method],
                "Rivals' scores": [c.verdict for c in scores if c.method not in paper.readings],
                "Times": [check.verdict for check in times],
            }
            counts[paper.citation] = verdicts
            if any(check.ours for check in own):
                corrected = _counted(
                    [c.verdict for c in scores if c.ours and c.method in paper.readings[1:]]
                )
                table, tally = _headline(evidence, own, corrected), _counted(verdicts["Its claims"])
                headlines.append(Headline(table, tally, claimed.name, corrected, scored.name))
        all_built_in = all(method.built_in for method in view.record.methods.values())
        names = [paper.method for paper in papers]
        return cls(names, headlines, details, counts, bool(headlines) and all_built_in)

    @property
    def tables(self) -> list[Table]:
        return [*(headline.table for headline in self.headlines), *self.details]

    @cached_property
    def tested(self) -> list[Table]:
        return [table for table in self.details if any(row[-2] != "not run" for row in table.rows)]

    @property
    def tally(self) -> Table:
        rows: list[list[Entry]] = []
        sections = {}
        for citation, topics in self.counts.items():
            sections[len(rows)] = citation
            rows += [[topic, *map(found.count, VERDICTS)] for topic, found in topics.items()]
        return Table(
            "scorecard",
            "All verdicts",
            [Column("Topic", "topic"), *(Column(v.capitalize(), v, "d") for v in VERDICTS)],
            rows,
            ["The rows of a corrected reading are not counted."]
            if ZHAI.method in self.papers
            else [],
            sections=sections,
        )

    def markdown(self) -> str:
        first = [*(headline.table for headline in self.headlines), self.tally]
        return "\n".join(
            [
                "# Reproduction scorecard\n",
                *(to_markdown(table, level=2) for table in first),
                "## Rules\n\n" + "".join(f"- {escape(rule)}\n" for rule in RULES),
                *(to_markdown(table, level=2) for table in self.details),
            ]
        )


def _counted(verdicts: list[Verdict]) -> dict[Verdict, int]:
    return {verdict: verdicts.count(verdict) for verdict in VERDICTS if verdict in verdicts}


def _lower_is_better_rows(checks: list[ScoreCheck]) -> list[int]:
    return [row for row, check in enumerate(checks) if not higher_is_better(check.metric)]


def _headline(evidence: Evidence, checks: list[ScoreCheck], corrected: dict[Verdict, int]) -> Table:
    measured = [check for check in checks if check.ours]
    columns = [
        Column("Score", "score"),
        _PUBLISHED,
        replace(_OURS, title="Measured"),
        Column("Verdict", "verdict"),
    ]
    rows: list[list[Entry]] = [
        [_subject(check), Estimate(check.published), check.ours, check.verdict]
        for check in measured
    ]
    notes = _basis(evidence, [check.dataset for check in measured])
    if better := [_subject(check) for check in measured if check.notes[:1] == ["ours is better"]]:
        notes.insert(0, f"Better than published: {'; '.join(better)}.")
    for dataset in dict.fromkeys(check.dataset for check in measured):
        if caveat := evidence.blindness(dataset):
            notes.append(f"{DATASET_LABELS[dataset]} is {caveat}.")
    if gaps := {DATASET_LABELS[c.dataset]: c.notes[0] for c in checks if not c.ours}:
        notes.append(f"Not run: {', '.join(f'{name} ({gap})' for name, gap in gaps.items())}.")
    if evidence.paper is ZHAI:
        notes.append(_ZHAI_IS_TUNED)
    if corrected:
        tally = ", ".join(f"{count} {verdict}" for verdict, count in corrected.items())
        notes.append(f"The corrected reading is nearest the paper. Its scores: {tally}.")
    paper = evidence.paper
    name, title = f"scorecard-{paper.method}-headline", f"{paper.citation}: its own scores"
    return Table(
        name, title, columns, rows, notes, lower_is_better_rows=_lower_is_better_rows(measured)
    )


def _subject(check: ScoreCheck) -> str:
    return f"{DATASET_LABELS[check.dataset]}, {metric_label(check.metric)}"


def _scores(evidence: Evidence, checks: list[ScoreCheck]) -> Table:
    numbers = [
        _PUBLISHED,
        _OURS,
        Column("Difference", "difference", "+.4f", sorts_highest_first=True),
    ]
    rows: list[list[Entry]] = [
        [
            DATASET_LABELS[check.dataset],
            metric_label(check.metric),
            evidence.label(check.method),
            Estimate(check.published),
            check.ours,
            Estimate(check.ours.value - check.published) if check.ours else None,
            check.verdict,
            "; ".join(check.notes),
        ]
        for check in checks
    ]
    notes = _basis(evidence, [check.dataset for check in checks if check.ours])
    if evidence.paper is ZHAI:
        notes += [_ZHAI_READ_AS, _ZHAI_IS_TUNED, _ZHAI_CORRECTED]
    columns = [_DATASET, Column("Metric", "metric"), _METHOD, *numbers]
    table = _table(evidence, "scores", columns, rows, notes)
    return replace(table, lower_is_better_rows=_lower_is_better_rows(checks))


def _claims(evidence: Evidence, checks: list[ClaimCheck]) -> Table:
    # The rows that the tallies count stand together, so that a reader can add them up.
    counted = [check for check in checks if check.claim.method == evidence.paper.method]
    others = [check for check in checks if check.claim.method != evidence.paper.method]
    checks = [*counted, *others]
    columns = [
        Column("Claim", "claim", prose=True),
        _DATASET,
        _METHOD,
        Column("Against", "against"),
        Column("Margin", "margin", "+.4f", sorts_highest_first=True),
    ]
    rows: list[list[Entry]] = [
        [
            check.claim.text,
            DATASET_LABELS[check.claim.dataset],
            evidence.label(check.claim.method),
            evidence.label(check.weakest) if check.weakest else None,
            check.margins[check.weakest] if check.weakest else None,
            check.verdict,
            "; ".join(check.notes),
        ]
        for check in checks
    ]
    notes = [
        *_basis(evidence, [check.claim.dataset for check in checks if check.margins]),
        "The margin is the mean paired difference in the claim's weakest comparison, positive "
        "where the claim holds.",
    ]
    if any(check.margins and check.claim.metric in CURVES for check in checks):
        notes.append("For a curve it is the least height above a rival's, and has no interval.")
    if any(check.margins and check.claim.metric == "contrast" for check in checks):
        notes.append("Contrast is the mean grey at fixations minus the mean grey elsewhere.")
    rivals = [
        rival for check in checks for rival in check.margins if rival in evidence.paper.rivals
    ]
    table = _table(evidence, "claims", columns, rows, [*notes, *evidence.view.footnotes(rivals)])
    if not others:
        return table
    sections = {0: "The tuned reading", len(counted): "The corrected reading, which is not counted"}
    return replace(table, sections=sections)


def _times(evidence: Evidence, checks: list[TimeCheck]) -> Table:
    columns = [
        _METHOD,
        Column("Published s", "published_seconds", "g"),
        Column("Published ratio", "published_ratio", "significant"),
        Column("Our ratio", "our_ratio", "significant"),
        Column("Published rank", "published_rank", "d"),
        Column("Our rank", "our_rank", "d"),
    ]
    rows: list[list[Entry]] = [
        [
            evidence.label(check.method),
            Estimate(check.published_seconds),
            Estimate(check.published_ratio) if check.published_ratio else None,
            check.our_ratio,
            check.published_rank,
            check.our_rank,
            check.verdict,
            "; ".join(check.notes),
        ]
        for check in checks
    ]
    note = (
        f"On {DATASET_LABELS[evidence.paper.timed_on]}. Ratios and ranks are among the methods "
        "timed in both; rank 1 is the fastest. They compare programs, not algorithms."
    )
    return _table(evidence, "times", columns, rows, [note])


def _table(
    evidence: Evidence, topic: str, columns: list[Column], rows: list[list[Entry]], notes: list[str]
) -> Table:
    paper = evidence.paper
    name, title = f"scorecard-{paper.method}-{topic}", f"{paper.citation}: {topic}"
    return Table(name, title, [*columns, *_OUTCOME], rows, notes)


def _basis(evidence: Evidence, datasets: list[str]) -> list[str]:
    view, paper = evidence.view, evidence.paper
    return [
        view.describe(
            name, paper.method, methods=[m for m in paper.seconds if m in view.scored(name)]
        )
        for name in dict.fromkeys(datasets)
    ]
