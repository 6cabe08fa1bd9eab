"""A run's scorecard: the two shipped papers' if it has their methods, and the user's own."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from salbench.reports.scorecard import rules, tables
from salbench.reports.scorecard.evidence import Evidence
from salbench.reports.scorecard.numbers import ScoreCheck, TimeCheck, check_scores, check_times
from salbench.reports.scorecard.rules import VERDICTS, Verdict
from salbench.reports.scorecard.shipped import shipped_paper
from salbench.reports.scorecard.verdicts import ClaimCheck, check_claims
from salbench.reports.tables.markdown import escape, to_markdown
from salbench.reports.tables.table import Column, Entry, Table
from salbench.reports.view import View
from salbench.runs.frames import PAPERS
from salbench.runs.results import Results

_ROWS_ON_THE_FIRST_SCREEN = 12


class Tally(NamedTuple):
    title: str
    table: str  # the name of the table whose verdicts it counts
    counts: dict[Verdict, int]


class Headline(NamedTuple):
    """What the page says first about a paper."""

    table: Table
    tallies: list[Tally]


@dataclass(frozen=True)
class Judged:
    """One paper, with a verdict on each of its scores, claims and times."""

    evidence: Evidence
    scores: list[ScoreCheck]
    claims: list[ClaimCheck]
    times: list[TimeCheck]

    @classmethod
    def of(cls, evidence: Evidence) -> "Judged":
        return cls(evidence, check_scores(evidence), check_claims(evidence), check_times(evidence))

    @property
    def details(self) -> list[Table]:
        found = [
            tables.scores(self.evidence, self.scores),
            tables.claims(self.evidence, self.claims),
            tables.times(self.evidence, self.times),
        ]
        return [table for table in found if table.rows]

    @property
    def counts(self) -> dict[str, list[Verdict]]:
        """The verdicts, by what is judged."""
        own, nearest = self.evidence.paper.method, self.evidence.paper.nearest_reading
        scores = [check for check in self.scores if check.method != nearest]
        claims = [check.verdict for check in self.claims if check.claim.method != nearest]
        times = [check.verdict for check in self.times]
        if self.evidence.is_shipped:
            return {
                "Its own scores": [check.verdict for check in scores if check.method == own],
                "Its claims": claims,
                "Rivals' scores": [check.verdict for check in scores if check.method != own],
                "Times": times,
            }
        counts = {"Its scores": [c.verdict for c in scores], "Its claims": claims, "Times": times}
        return {topic: verdicts for topic, verdicts in counts.items() if verdicts}

    @cached_property
    def headline(self) -> Headline | None:
        """What the page says first of the paper.

        For a shipped one it needs the paper's own method.
        """
        evidence, paper = self.evidence, self.evidence.paper
        scores, claims = (tables.name_of(evidence, topic) for topic in ("scores", "claims"))
        tallies = [Tally("Its claims", claims, _counted(self.counts.get("Its claims", [])))]
        if evidence.is_shipped:
            own = [check for check in self.scores if check.method == paper.method]
            if not any(check.ours for check in own):
                return None
            nearest = [c for c in self.scores if c.ours and c.method == paper.nearest_reading]
            counts = _counted([check.verdict for check in nearest])
            tallies.append(Tally("Its scores in the reading nearest the paper", scores, counts))
            table = tables.own_scores(evidence, own, counts)
        else:
            tallies.insert(
                0, Tally("Its scores", scores, _counted(self.counts.get("Its scores", [])))
            )
            table = tables.measured_scores(evidence, self.scores, _ROWS_ON_THE_FIRST_SCREEN)
        return Headline(table, [tally for tally in tallies if tally.counts])


@dataclass(frozen=True)
class Scorecard:
    shipped: list[Judged]  # only those whose method the run has
    users: Judged | None  # the paper of `--published`
    all_built_in: bool

    @classmethod
    def of(cls, view: View) -> "Scorecard":
        papers = [shipped_paper(method) for method in PAPERS if method in view.papers]
        shipped = [Judged.of(Evidence(view, paper, is_shipped=True)) for paper in papers]
        all_built_in = all(method.built_in for method in view.record.methods.values())
        return cls(shipped, judge_published(view), all_built_in)

    @property
    def papers(self) -> list[Judged]:
        return [self.users, *self.shipped] if self.users else self.shipped

    @property
    def headlines(self) -> list[Headline]:
        """The headlines of the shipped papers."""
        return [paper.headline for paper in self.shipped if paper.headline]

    @property
    def is_reproduction(self) -> bool:
        """Whether the run is about the shipped papers, and not the user's own methods."""
        return bool(self.headlines) and self.all_built_in

    @cached_property
    def details(self) -> list[Table]:
        return [table for paper in self.papers for table in paper.details]

    @property
    def tables(self) -> list[Table]:
        return [*self._headline_tables, *self.details]

    @cached_property
    def tested(self) -> list[Table]:
        return [table for table in self.details if any(row[-2] != "not run" for row in table.rows)]

    @property
    def rules(self) -> list[str]:
        found = []
        for judged in self.papers:
            paper, is_shipped = judged.evidence.paper, judged.evidence.is_shipped
            whose = f"{paper.citation}: " if self.shipped and not is_shipped else ""
            found.append(whose + rules.score_rule(paper.tolerance))
            if paper.seconds:
                found.append(rules.TIME_RULE)
            if paper.claims:
                found += rules.CLAIM_RULES
            found.append(rules.SHIPPED_RULE if is_shipped else whose + rules.USERS_RULE)
        return list(dict.fromkeys(found))

    @property
    def tally(self) -> Table:
        rows: list[list[Entry]] = []
        sections, last_title = {}, "Not run"
        for paper in self.papers:
            sections[len(rows)] = paper.evidence.paper.citation
            for topic, found in paper.counts.items():
                *counts, not_run, not_judged = map(found.count, VERDICTS)
                rows.append([topic, *counts, not_run + not_judged])  # a phone has room for no more
                last_title = "Not run or judged" if not_judged else last_title
        columns = [Column(verdict.capitalize(), verdict, "d") for verdict in VERDICTS[:3]]
        has_two_readings = any(paper.evidence.paper.nearest_reading for paper in self.papers)
        return Table(
            "scorecard",
            "All verdicts",
            [Column("Topic", "topic"), *columns, Column(last_title, "not run", "d")],
            rows,
            ["The rows of a corrected reading are not counted."] if has_two_readings else [],
            sections=sections,
        )

    def markdown(self) -> str:
        return "\n".join(
            [
                "# Reproduction scorecard\n",
                *(to_markdown(table, level=2) for table in [*self._headline_tables, self.tally]),
                "## Rules\n\n" + "".join(f"- {escape(rule)}\n" for rule in self.rules),
                *(to_markdown(table, level=2) for table in self.details),
            ]
        )

    @property
    def _headline_tables(self) -> list[Table]:
        return [paper.headline.table for paper in self.papers if paper.headline]


def judge_published(results: Results | View) -> Judged | None:
    """Judge the paper of `--published`, if the run has one."""
    view = View.of(results)
    paper = view.published
    return Judged.of(Evidence(view, paper)) if paper else None


def _counted(verdicts: list[Verdict]) -> dict[Verdict, int]:
    return {verdict: verdicts.count(verdict) for verdict in VERDICTS if verdict in verdicts}
