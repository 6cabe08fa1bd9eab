"""From the images' statistics to each method's scores and remarks.

`Evaluator`, `evaluate` and a run's `collect` job all end here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from salbench.datasets.clips import sequences_of
from salbench.datasets.dataset import Dataset
from salbench.errors import InputError
from salbench.evaluation.corrections import (
    CORRECTIONS,
    FOLDS_BY_SUBFOLDER,
    IG_BASELINE,
    MAP_CHANNEL,
    MEAN_DENSITY,
    RESIZED_DENSITY,
)
from salbench.evaluation.densities.names import CENTER_FITTED, HUMAN
from salbench.evaluation.evaluation import SPARE_MAPS, Evaluation
from salbench.evaluation.flipping import FLIPPED_ORIGINS, flip_count
from salbench.evaluation.open_fields import changes_by_open_fields
from salbench.evaluation.request import EXPLAINED, LIKELIHOOD, Request, has_points
from salbench.evaluation.scoring import IS_DENSITY
from salbench.metrics import Protocol, Scores
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.scores import on_scale, over_baseline
from salbench.metrics.objects.protocols import size_invariance_remarks
from salbench.metrics.scores import Statistics
from salbench.metrics.sequences import numbered


@dataclass(frozen=True)
class Facts:
    """What is known about the scored images, besides their statistics."""

    names: Sequence[str]
    available: int  # images with ground truth, scored or not
    notes: Sequence[str] = ()  # sentences on how the ground truth was read
    left_out: Mapping[str, int] = field(default_factory=dict)
    # The user's sigma and the data set's, if densities are made by blurring the fixations.
    sigmas: tuple[float | None, float | None] | None = None
    missing: Sequence[str] = ()  # images that some method has no map of
    spare_maps: Mapping[str, int] = field(default_factory=dict)  # by method
    corrections: Sequence[str] = ()  # of how the ground truth is read
    flipped_origin: str = ""  # the `--origin` that would flip y, for a table

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        names: Sequence[str],
        missing: Sequence[str],
        spare_maps: Mapping[str, int],
    ) -> "Facts":
        is_blurred = has_points(dataset) and not dataset.density_files
        return cls(
            names=names,
            available=len(dataset.names),
            notes=dataset.remarks,
            left_out={what.replace("_", " "): count for what, count in dataset.left_out.items()},
            sigmas=(dataset.options.sigma_pixels, dataset.sigma) if is_blurred else None,
            missing=missing,
            spare_maps=spare_maps,
            corrections=dataset.corrections_for(names),
            flipped_origin=FLIPPED_ORIGINS.get(dataset.origin, ""),
        )


def assemble(
    request: Request,
    protocol: Protocol,
    facts: Facts,
    statistics: Mapping[str, Statistics],
    received: Mapping[str, Statistics] | None = None,
) -> dict[str, Evaluation]:
    """Return each method's evaluation on one data set, under one protocol.

    All the methods were measured on the same images. One that failed is left out of `statistics`.
    `received` has the likelihoods of other runs' methods, which scores may be measured from.
    """
    known = {**(received or {}), **statistics}
    sequences = sequences_of(facts.names) if request.by_sequence else None
    any_density = any(each[IS_DENSITY].all() for each in statistics.values())
    on_sauc = _notes_on_sauc(request, protocol, facts, statistics)
    evaluations = {}
    for method in statistics:
        related = _related_to_others(method, request, protocol, known, sequences)
        metrics = _metrics_to_report(request, protocol, related, any_density)
        if not metrics:
            problem = f"this ground truth allows none of the metrics of {protocol.name}"
            raise InputError(f"{problem}; name others with --metrics")
        scores = Scores(protocol, related, metrics, sequences=sequences)
        if len(scores.special_cases().get("images without fixations", ())) == len(scores):
            raise InputError("none of the images has any fixations")
        is_fitted = method in request.fitted_methods
        ignored = {**facts.left_out, SPARE_MAPS: facts.spare_maps.get(method, 0)}
        evaluations[method] = Evaluation(
            protocol.name,
            scores.summary(),
            list(facts.names),
            scores,
            available=facts.available,
            missing=list(facts.missing),
            ignored={what: count for what, count in ignored.items() if count},
            densities=0 if is_fitted else int(related[IS_DENSITY].sum()),
            flipped=None if is_fitted else flip_count(related, facts.flipped_origin),
            open_changes=changes_by_open_fields(scores, _of_one_method(request, scores), sequences),
            notes=[*_notes(request, facts, scores), *on_sauc],
            ig_baseline=_ig_baseline(request, scores, known),
            corrections=_corrections(method, request, facts, known),
        )
    return evaluations


def _related_to_others(
    method: str,
    request: Request,
    protocol: Protocol,
    statistics: Mapping[str, Statistics],
    sequences: Sequence[str] | None,
) -> Statistics:
    """Add the statistics that set a method against others: `ig` and `ig_explained`."""
    related = statistics[method]
    if request.ig_baseline in statistics and "ig" in related:
        related = over_baseline(related, statistics[request.ig_baseline])
    if {CENTER_FITTED, HUMAN} <= statistics.keys():
        assert isinstance(protocol, FixationProtocol)
        center, human = statistics[CENTER_FITTED], statistics[HUMAN]
        numbers = None if sequences is None else numbered(sequences, len(sequences))
        related = on_scale(related, center, human, protocol, numbers)
    return related


def _of_one_method(request: Request, scores: Scores) -> list[str]:
    """Return the reported metrics that no other method's statistics enter."""
    related = (EXPLAINED, "ig") if request.ig_baseline else (EXPLAINED,)
    return [metric for metric in scores.metrics if metric not in related]


def _corrections(
    method: str, request: Request, facts: Facts, statistics: Mapping[str, Statistics]
) -> list[str]:
    """Return the names of the corrections that a method's scores depend on."""
    noted = _corrections_of_maps(method, request, statistics)
    baseline = request.ig_baseline
    if baseline in statistics and _corrections_of_maps(baseline, request, statistics):
        noted.add(IG_BASELINE)
    if _is_over_its_mean(method, request, statistics):
        noted.add(MEAN_DENSITY)
    return sorted({*noted, *facts.corrections})


def _corrections_of_maps(
    method: str, request: Request, statistics: Mapping[str, Statistics]
) -> set[str]:
    """Return the corrections that change a method's maps, and so all of its scores."""
    noted = _corrections_in(statistics[method])
    # A fit is made from another method's files.
    fitted_to = statistics.get(request.fits.get(method, ""), {})
    noted |= _corrections_in(fitted_to) & {MAP_CHANNEL, RESIZED_DENSITY}
    if method in request.fits and request.units == "subfolders":
        noted.add(FOLDS_BY_SUBFOLDER)
    return noted


def _corrections_in(statistics: Statistics) -> set[str]:
    """Return the corrections that any of a method's images notes."""
    return {name for name in CORRECTIONS if name in statistics and statistics[name].any()}


def _is_over_its_mean(method: str, request: Request, statistics: Mapping[str, Statistics]) -> bool:
    """Return whether a method's shuffled AUC divides its densities by their mean."""
    own = statistics[method]
    return method not in request.references and "sauc" in own and bool(own[IS_DENSITY].any())


def _notes_on_sauc(
    request: Request, protocol: Protocol, facts: Facts, statistics: Mapping[str, Statistics]
) -> list[str]:
    """Say where a density's shuffled AUC is missing, or rests on a part of the data set."""
    notes, count = [], len(facts.names)
    densities = [each for each in statistics.values() if each[IS_DENSITY].any() and "roc" in each]
    is_expected = request.metrics.only is None and "sauc" in protocol.metrics
    if is_expected and any("sauc" not in each for each in densities):
        notes.append("A density has no sauc without the model's mean density over several images.")
    if count < facts.available and any(
        _is_over_its_mean(m, request, statistics) for m in statistics
    ):
        notes.append(f"For sauc, a density is divided by its mean over only these {count} images.")
    return notes


def _metrics_to_report(
    request: Request, protocol: Protocol, statistics: Statistics, any_density: bool
) -> list[str]:
    chosen = request.metrics
    if chosen.only is None:
        # One of the protocol's metrics is absent if some image's ground truth did not allow it.
        measured = Scores(protocol, statistics).metrics
        metrics = [name for name in protocol.metrics if name in measured]
    else:
        metrics = list(chosen.only)
    metrics += chosen.extra
    if chosen.only is None and any_density and LIKELIHOOD in statistics:
        metrics.append(LIKELIHOOD)
    if EXPLAINED in statistics:
        metrics.append(EXPLAINED)
    return metrics


def _notes(request: Request, facts: Facts, scores: Scores) -> list[str]:
    notes = list(facts.notes)
    if facts.sigmas and isinstance(scores.protocol, FixationProtocol):
        notes.append(scores.protocol.describe_density(*facts.sigmas))
    notes += size_invariance_remarks(scores.protocol, scores.metrics)
    if request.metrics.only is None:
        for metric in scores.left_out():
            notes.append(f"{metric} is absent: it cannot leave out void pixels.")
    return [*notes, *request.remarks]


def _ig_baseline(request: Request, scores: Scores, statistics: Mapping[str, Statistics]) -> str:
    if "ig" not in scores.metrics or not isinstance(scores.protocol, FixationProtocol):
        return ""
    if request.ig_baseline in statistics:
        return request.ig_baseline
    return scores.protocol.baseline_label
