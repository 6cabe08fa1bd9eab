"""From the images' statistics to each scanpath method's scores and remarks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from salbench.datasets.clips import sequences_of
from salbench.datasets.pairing import some
from salbench.errors import InputError
from salbench.evaluation.assembling import Facts
from salbench.evaluation.densities.names import HUMAN, STARE
from salbench.evaluation.evaluation import Count, Evaluation
from salbench.evaluation.request import Request
from salbench.evaluation.scanpaths.names import CHANCE, ROWS, caveat_of, caveat_of_samples
from salbench.evaluation.scanpaths.request import ScanpathRequest
from salbench.metrics import METRICS, Protocol, Scores
from salbench.metrics.scores import Statistics
from salbench.metrics.sequences import per_sequence


def assemble_scanpaths(
    request: Request,
    scanpaths: ScanpathRequest,
    protocol: Protocol,
    facts: Facts,
    statistics: Mapping[str, Statistics],
) -> dict[str, Evaluation]:
    """Return each method's evaluation on one data set, under one protocol.

    A method has only the metrics that its predictions allow. A reference row with none is left out.
    """
    sequences = sequences_of(facts.names) if request.by_sequence else None
    only, extra = request.metrics.only, request.metrics.extra
    wanted = [*(protocol.metrics if only is None else only), *extra]
    scores = {}
    for method, own in statistics.items():
        allowed = Scores(protocol, own).metrics
        if metrics := [metric for metric in wanted if metric in allowed]:
            scores[method] = Scores(protocol, own, metrics, sequences=sequences)
        elif method not in ROWS:
            raise InputError(f"the scanpaths of {method} allow none of {', '.join(wanted)}")

    subfolders = sequences_of(facts.names) if request.units == "subfolders" else None
    blunt = _blunt_metrics(scores, subfolders)
    notes = [*facts.notes, *request.remarks, *_notes(scanpaths, scores)]
    evaluations = {
        method: Evaluation(
            protocol.name,
            each.summary(),
            list(facts.names),
            each,
            available=facts.available,
            missing=list(facts.missing),
            ignored={what: count for what, count in facts.left_out.items() if count},
            own_counts=_counts(each, scanpaths.left_out.get(method, {})),
            notes=notes,
            blunt_metrics=blunt,
            caveat=_caveat(method, scanpaths, protocol),
        )
        for method, each in scores.items()
    }
    references = {row: evaluations[row] for row in ROWS if row in evaluations}
    return {
        method: each if method in ROWS else replace(each, references=references)
        for method, each in evaluations.items()
    }


def _caveat(method: str, scanpaths: ScanpathRequest, protocol: Protocol) -> str:
    if method in scanpaths.methods.saccades:
        return "; ".join(filter(None, [caveat_of(method), caveat_of_samples(protocol)]))
    return caveat_of(method) if method in ROWS else ""


def _counts(scores: Scores, left_out: Mapping[str, int]) -> list[Count]:
    """Count what was left out of a method's file, and the images that some of its scores lack."""
    counts = [Count(what, number) for what, number in left_out.items()]
    is_seen = scores.statistics["fixations"] > 0
    undefined = {metric: np.isnan(own) & is_seen for metric, own in scores.own().items()}
    if metrics := [metric for metric, flags in undefined.items() if flags.any()]:
        number = int(np.any(list(undefined.values()), axis=0).sum())
        counts.append(Count("images on which a score is undefined", number, some(metrics, 3)))
    return counts


def _blunt_metrics(scores: Mapping[str, Scores], subfolders: Sequence[str] | None) -> list[str]:
    """Return the metrics on which the observers do not clearly beat both rows of chance."""
    if HUMAN not in scores:
        return []
    human, blunt = scores[HUMAN].own(), []
    rivals = [scores[row].own() for row in CHANCE if row in scores]
    for metric in human:
        sign = 1 if METRICS[metric].higher_is_better else -1
        leads = [sign * (human[metric] - rival[metric]) for rival in rivals if metric in rival]
        if not all(_is_clearly_positive(lead, subfolders) for lead in leads):
            blunt.append(metric)
    return blunt


def _is_clearly_positive(values: np.ndarray, subfolders: Sequence[str] | None) -> bool:
    """Return whether the mean's 95 % interval, by Student's t over the units, lies above 0."""
    from scipy.special import stdtrit

    is_known = ~np.isnan(values)
    values = values[is_known]
    if subfolders is not None and len(values):
        values = per_sequence(values, np.array(subfolders)[is_known])
    if len(values) < 2:
        return False
    margin = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return bool(values.mean() > margin)


def _notes(scanpaths: ScanpathRequest, scores: Mapping[str, Scores]) -> list[str]:
    notes = []
    if scanpaths.order:
        notes.append("The predicted scanpaths are cut alike, and a model's history is not.")
    if HUMAN not in scores and STARE in scores:
        notes.append(f"{HUMAN} is absent: no image has two scanpaths.")
    return notes
