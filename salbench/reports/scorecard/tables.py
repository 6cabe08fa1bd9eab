"""A paper's verdicts as tables."""

from dataclasses import replace

from salbench.datasets.pairing import some
from salbench.evaluation.published.labels import label_key
from salbench.evaluation.published.matching import status
from salbench.reports.captions import describe_dataset, method_footnotes
from salbench.reports.metric_columns import higher_is_better, metric_label
from salbench.reports.scorecard.evidence import CURVES, Evidence
from salbench.reports.scorecard.numbers import ScoreCheck, TimeCheck
from salbench.reports.scorecard.rules import VERDICTS, Verdict, score_rule
from salbench.reports.scorecard.shipped import ZHAI_CORRECTED, ZHAI_IS_TUNED
from salbench.reports.scorecard.verdicts import ClaimCheck
from salbench.reports.tables.table import Column, Entry, Qualified, Table
from salbench.runs.estimates import Estimate

_DATASET = Column("Data set", "dataset")
_METHOD = Column("Method", "method")
_PUBLISHED = Column("Published", "published", ".4f", sorts_highest_first=True)
_OURS = Column("Ours", "ours", ".4f", sorts_highest_first=True)
_MEASURED = replace(_OURS, title="Measured")
_MARGIN = Column("Margin", "margin", "+.4f", sorts_highest_first=True)
_VERDICT = Column("Verdict", "verdict")
_REMARKS = Column("Remarks", "remarks", prose=True)
_MARGIN_NOTE = (
    "The margin is the mean paired difference in the claim's weakest comparison, positive where "
    "the claim holds."
)


def name_of(evidence: Evidence, topic: str) -> str:
    return f"scorecard-{evidence.name}-{topic}"


def in_words(counts: dict[Verdict, int]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def own_scores(
    evidence: Evidence, checks: list[ScoreCheck], corrected: dict[Verdict, int]
) -> Table:
    """Return the brief table of what a shipped paper prints for its own method."""
    measured = [check for check in checks if check.ours]
    notes = _basis(evidence, [check.dataset for check in measured])
    if better := [_subject(evidence, c) for c in measured if c.notes[:1] == ["ours is better"]]:
        notes.insert(0, f"Better than published: {'; '.join(better)}.")
    for dataset in dict.fromkeys(check.dataset for check in measured):
        if caveat := evidence.blindness(dataset):
            notes.append(f"{evidence.dataset_label(dataset)} is {caveat}.")
    if gaps := {evidence.dataset_label(c.dataset): c.notes[0] for c in checks if not c.ours}:
        notes.append(f"Not run: {', '.join(f'{name} ({gap})' for name, gap in gaps.items())}.")
    if evidence.name == "zhai2021":
        notes.append(ZHAI_IS_TUNED)
    if corrected:
        notes.append(
            f"The corrected reading is nearest the paper. Its scores: {in_words(corrected)}."
        )
    return _brief(evidence, "its own scores", measured, notes)


def measured_scores(evidence: Evidence, checks: list[ScoreCheck], most: int | None = None) -> Table:
    """Return the brief table of the user's paper. Past `most` rows, it keeps the worst verdicts."""
    measured = shown = [check for check in checks if check.ours]
    notes = [] if measured or not checks else ["No published score has a measured one."]
    if most and len(measured) > most:
        shown = sorted(measured, key=_disagreement, reverse=True)[:most]
        notes.append(f"These are the {most} of {len(measured)} measured scores that agree least.")
    notes += reading_notes(evidence, checks)
    notes += [score_rule(evidence.paper.tolerance)] if measured else []
    if any(check.verdict == "not reproduced" for check in measured):
        notes.append("The paper may follow other conventions, which `salbench explain` looks for.")
    methods = list(dict.fromkeys(check.method for check in measured))
    records = evidence.view.record.methods
    if built_in := [evidence.label(method) for method in methods if records[method].built_in]:
        notes.append(f"salbench's implementations, not the authors' maps: {', '.join(built_in)}.")
    notes += method_footnotes(evidence.view, methods)
    notes += _basis(evidence, [check.dataset for check in measured])
    return _brief(evidence, "published beside measured", shown, notes)


def scores(evidence: Evidence, checks: list[ScoreCheck]) -> Table:
    numbers = [
        _PUBLISHED,
        _OURS if evidence.is_shipped else _MEASURED,
        Column("Difference", "difference", "+.4f", sorts_highest_first=True),
    ]
    rows: list[list[Entry]] = [
        [
            evidence.dataset_label(check.dataset),
            _metric_label(check),
            evidence.label(check.method),
            _as_printed(check),
            _measured(evidence, check),
            Estimate(check.ours.value - check.published.value) if check.ours else None,
            check.verdict,
            "; ".join(check.notes),
        ]
        for check in checks
    ]
    notes = [*_basis(evidence, [c.dataset for c in checks if c.ours]), *evidence.paper.notes]
    if evidence.name == "zhai2021":
        notes += [ZHAI_IS_TUNED, ZHAI_CORRECTED]
    if not evidence.is_shipped:
        notes += reading_notes(evidence, checks)
    columns = [_DATASET, Column("Metric", "metric"), _METHOD, *numbers]
    table = _table(evidence, "scores", columns, rows, notes)
    return replace(table, lower_is_better_rows=_lower_is_better_rows(checks))


def brief_claims(evidence: Evidence, checks: list[ClaimCheck]) -> Table:
    rows: list[list[Entry]] = [
        [
            f"{check.claim.text} on {evidence.dataset_label(check.claim.dataset)}"
            if check.claim.dataset
            else check.claim.text,
            check.margins[check.weakest] if check.weakest else None,
            check.verdict,
            "; ".join(check.notes),
        ]
        for check in checks
    ]
    return _table(evidence, "claims", [Column("Claim", "claim"), _MARGIN], rows, [_MARGIN_NOTE])


def claims(evidence: Evidence, checks: list[ClaimCheck]) -> Table:
    # The rows that the tallies count stand together, so that a reader can add them up.
    nearest = evidence.paper.nearest_reading
    counted = [check for check in checks if check.claim.method != nearest]
    others = [check for check in checks if check.claim.method == nearest]
    checks = [*counted, *others]
    columns = [
        Column("Claim", "claim", prose=True),
        _DATASET,
        _METHOD,
        Column("Against", "against"),
        _MARGIN,
    ]
    rows: list[list[Entry]] = [
        [
            check.claim.text,
            evidence.dataset_label(check.claim.dataset),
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
        _MARGIN_NOTE,
    ]
    if any(check.margins and check.claim.metric in CURVES for check in checks):
        notes.append("For a curve it is the least height above a rival's, and has no interval.")
    if any(check.margins and check.claim.metric == "contrast" for check in checks):
        notes.append("Contrast is the mean grey at fixations minus the mean grey elsewhere.")
    rivals = [
        rival for check in checks for rival in check.margins if rival in evidence.paper.methods
    ]
    table = _table(
        evidence, "claims", columns, rows, [*notes, *method_footnotes(evidence.view, rivals)]
    )
    if not others:
        return table
    sections = {0: "The tuned reading", len(counted): "The corrected reading, which is not counted"}
    return replace(table, sections=sections)


def times(evidence: Evidence, checks: list[TimeCheck]) -> Table:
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
        f"On {evidence.dataset_label(evidence.paper.timed_on)}. Ratios and ranks are among the "
        "methods timed in both; rank 1 is the fastest. They compare programs, not algorithms."
    )
    return _table(evidence, "times", columns, rows, [note])


def _table(
    evidence: Evidence, topic: str, columns: list[Column], rows: list[list[Entry]], notes: list[str]
) -> Table:
    title = f"{evidence.paper.citation}: {topic}"
    return Table(name_of(evidence, topic), title, [*columns, _VERDICT, _REMARKS], rows, notes)


def _brief(evidence: Evidence, topic: str, checks: list[ScoreCheck], notes: list[str]) -> Table:
    return Table(
        name_of(evidence, "headline"),
        f"{evidence.paper.citation}: {topic}",
        [Column("Score", "score"), _PUBLISHED, _MEASURED, _VERDICT],
        [
            [_subject(evidence, c), _as_printed(c), _measured(evidence, c), c.verdict]
            for c in checks
        ],
        notes,
        lower_is_better_rows=_lower_is_better_rows(checks),
    )


def _subject(evidence: Evidence, check: ScoreCheck) -> str:
    subject = f"{evidence.dataset_label(check.dataset)}, {_metric_label(check)}"
    return subject if evidence.is_shipped else f"{evidence.label(check.method)}, {subject}"


def _metric_label(check: ScoreCheck) -> str:
    """Return our label, after the printed one if that is another."""
    printed = check.published.label
    if not check.metric:
        return printed
    ours = metric_label(check.metric)
    is_ours = label_key(printed) in (label_key(ours), label_key(check.metric))
    return ours if is_ours else f"{printed} ({ours})"


def _as_printed(check: ScoreCheck) -> Qualified:
    return Qualified(Estimate(check.published.value), format=f".{check.published.digits}f")


def _measured(evidence: Evidence, check: ScoreCheck) -> Entry:
    """Print more decimals where four would contradict the verdict, as 0.0710 for 0.07099 does."""
    if not check.ours or evidence.paper.tolerance:
        return check.ours
    cell, value = check.published, check.ours.value
    enough = (n for n in range(4, 8) if status(cell, round(value, n)) == status(cell, value))
    return Qualified(check.ours, format=f".{next(enough, 8)}f")


def _disagreement(check: ScoreCheck) -> tuple[int, float]:
    assert check.ours
    is_judged = check.verdict != "not judged"
    rank = VERDICTS.index(check.verdict) if is_judged else -1
    return rank, abs(check.ours.value - check.published.value)


def _lower_is_better_rows(checks: list[ScoreCheck]) -> list[int]:
    return [row for row, c in enumerate(checks) if c.metric and not higher_is_better(c.metric)]


def reading_notes(evidence: Evidence, checks: list[ScoreCheck]) -> list[str]:
    """Return sentences on how the user's table was read, and on what has no verdict."""
    notes = []
    unjudged = [check for check in checks if check.verdict == "not judged"]
    if reasons := dict.fromkeys(check.notes[0] for check in unjudged):
        notes.append(f"Not judged: {'; '.join(reasons)}.")
    if any(not check.metric for check in unjudged):
        notes.append(
            "Give a label's metric under `labels` in the paper's or the protocol's file; "
            "`salbench explain --save` finds it."
        )
    # A whole method or data set that the run lacks is among the remarks on pairing.
    record = evidence.view.record
    gaps = dict.fromkeys(
        f"{evidence.label(c.method)} on {evidence.dataset_label(c.dataset)} ({c.notes[0]})"
        for c in checks
        if c.verdict == "not run" and c.method in record.methods and c.dataset in record.datasets
    )
    if gaps:
        notes.append(f"Not run: {some(list(gaps))}.")
    as_printed = {cell[:4]: cell.value for cell in evidence.paper.cells}
    scaled = [c.published for c in checks if c.published.value != as_printed[c.published[:4]]]
    if labels := dict.fromkeys(cell.label for cell in scaled):
        notes.append(f"Published as percentages, and divided by 100 here: {', '.join(labels)}.")
    return [*notes, *evidence.paper.reading_notes, *evidence.pairing_remarks]


def _basis(evidence: Evidence, datasets: list[str]) -> list[str]:
    """Return sentences on the data and the protocol behind the measured scores."""
    view, paper, notes = evidence.view, evidence.paper, []
    for name in dict.fromkeys(datasets):
        methods = [method for method in paper.methods if method in view.scored(name)]
        notes += [
            describe_dataset(view, name, paper.protocol, methods=methods),
            evidence.size_remark(name),
        ]
        # Agreement is weaker evidence under a protocol that was fitted to the table.
        if (protocol := view.record.datasets[name].protocol(paper.protocol)).labels:
            notes.append(f"Protocol {protocol.name}: {protocol.description.removesuffix('.')}.")
    return list(dict.fromkeys(filter(None, notes)))
