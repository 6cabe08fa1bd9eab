"""Which conventions turn a folder of maps into a figure printed in a paper."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple

from salbench.errors import InputError
from salbench.evaluation.assembling import assemble
from salbench.evaluation.densities.names import is_reference
from salbench.evaluation.folders import Folders, split_keywords
from salbench.evaluation.request import MetricChoice
from salbench.evaluation.scoring import Measurement, measure_methods, statistics_of
from salbench.evaluation.truth import open_truth
from salbench.metrics import DEFAULT_PROTOCOLS, METRICS, PROTOCOLS, find_protocol

_F = ("max_f", "mean_f", "adaptive_f", "oracle_f", "weighted_f")
_ADAPTIVE = ("adaptive_f", "adaptive_e", "adaptive_precision", "adaptive_recall")
_OVERLAP = ("iou", "max_iou", "mean_iou"), ("dice", "max_dice", "mean_dice")
_AUC = ("auc", "auc_judd", "auc_borji", "sauc", "auc_density")
# Papers print the members of a family under one label, such as "F-measure".
_FAMILIES = {"objects": (_F, ("max_e", "mean_e", "adaptive_e"), *_OVERLAP), "fixations": (_AUC,)}


class Change(NamedTuple):
    """A convention that some tool follows, tried on top of a protocol."""

    label: str
    fields: dict[str, Any]
    metrics: tuple[str, ...] | None = None  # the ones that it can affect; None for all


_CHANGES = {
    "objects": (
        Change("unscaled maps", {"scaling": "none"}),
        Change("any grey is object", {"foreground_above": 0}),
        Change("bicubic resizing", {"resize": "bicubic"}),
        Change("nearest-neighbour resizing", {"resize": "nearest"}),
        Change("thresholds by >", {"strictly_above": True}, ("max_f", "mean_f", "max_e", "mean_e")),
        Change("adaptive threshold uncapped", {"cap_adaptive": False}, _ADAPTIVE),
        Change("β² = 1", {"beta_squared": 1}, _F),
        Change("β = 0.3", {"beta_squared": 0.09}, _F),
        Change("grey masks", {"grey_mask_mae": True}, ("mae",)),
        Change("area of the mean curve", {"auc": "mean curve"}, ("auc",)),
    ),
    "fixations": (
        Change("mean over fixations", {"weigh_by_fixations": True}),
        Change("repeats count once", {"count_repeats": False}),
        Change("bicubic resizing", {"resize": "bicubic"}),
        Change("nearest-neighbour resizing", {"resize": "nearest"}),
        Change("no jitter", {"judd_jitter": False}, ("auc_judd",)),
        Change("edges replicated", {"density_border": "nearest"}, ("cc", "sim", "kl", "emd")),
        Change("uniform baseline", {"baseline": "uniform"}, ("ig",)),
        *(
            Change(f"density above {level}", {"density_level": level}, ("auc_density",))
            for level in (0.05, 0.2, 0.5)
        ),
    ),
}
_BASES = {"objects": (DEFAULT_PROTOCOLS["objects"], "pysod"), "fixations": ("qian2013",)}


@dataclass(frozen=True)
class Candidate:
    metric: str
    protocol: str
    change: str  # empty for the protocol itself
    value: float
    difference: float  # from the figure
    matches: bool  # the value, rounded or cut to the figure's digits, is the figure


@dataclass(frozen=True)
class Explanation:
    figure: float
    images: int
    missing: int  # images that were not scored
    candidates: list[Candidate]  # the metric that was asked for comes first


def explain(
    maps: str | Path, metric: str, figure: str | float, *, cores: int = 1, **keywords: Any
) -> Explanation:
    """Score `metric`, and the metrics that papers print under its label, under every convention.

    Give `figure` as printed, such as "0.840" or "84.0": its last digit sets the tolerance. The
    keywords are those of `evaluate`.
    """
    target, last_digit = _parse(str(figure), metric)
    if is_reference(maps):
        raise InputError(f"explain takes a folder of maps; score {maps} with `salbench evaluate`")
    if metric == "ig_explained":
        raise InputError("explain takes a metric of one method's maps, which ig_explained is not")
    opened, *others = Folders([maps], *split_keywords(keywords)).opened.values()
    if others:
        raise InputError("explain takes one data set")
    kind, names = opened.dataset.kind, opened.selection.names
    find_protocol(None, kind).check_metrics([metric])
    family = next((each for each in _FAMILIES[kind] if metric in each), (metric,))

    changes, measurements = zip(*_conventions(kind, family), strict=True)
    truth_of = open_truth(opened.dataset)
    methods = list(opened.maps_to_score(truth_of, cores).values())
    (outcome,) = measure_methods(truth_of, names, methods, measurements, cores)
    values = {}
    for change, (protocol, metrics), statistics in zip(
        changes, measurements, statistics_of(outcome), strict=True
    ):
        request = replace(opened.request, metrics=metrics)
        evaluation = assemble(request, protocol, opened.facts, {"maps": statistics})["maps"]
        for name, value in evaluation.scores.items():
            values[name, protocol.name, change] = value

    candidates = [
        Candidate(name, protocol, change, value, value - target, _gives(value, target, last_digit))
        for (name, protocol, change), value in values.items()
        # A change that makes no difference on these files would only repeat a line.
        if not change or abs(value - values[name, protocol, ""]) > 1e-9
    ]
    candidates.sort(key=lambda each: (each.metric != metric, family.index(each.metric)))
    return Explanation(target, len(names), len(opened.dataset.names) - len(names), candidates)


def _conventions(kind: str, family: tuple[str, ...]) -> Iterator[tuple[str, Measurement]]:
    """Yield each protocol, and then each single change to the main ones, with its label."""
    for protocol in PROTOCOLS.values():
        if protocol.kind == kind:
            yield "", Measurement(protocol, MetricChoice(family))
    for base in _BASES[kind]:
        for label, fields, affected in _CHANGES[kind]:
            if metrics := tuple(name for name in family if name in (affected or family)):
                yield label, Measurement(replace(PROTOCOLS[base], **fields), MetricChoice(metrics))


def _parse(text: str, metric: str) -> tuple[float, float]:
    """Return the figure and the unit of its last digit. A percentage becomes a fraction."""
    text = text.strip().replace(",", ".").replace("−", "-")
    try:
        number = Decimal(text.removesuffix("%"))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise InputError(f"the figure must be a number such as 0.844, not {text!r}")
    is_at_most_1 = metric in METRICS and METRICS[metric].bounds[1] <= 1
    scale = 0.01 if text.endswith("%") or (number > 1 and is_at_most_1) else 1
    return float(number) * scale, 10.0 ** int(number.as_tuple().exponent) * scale


def _gives(value: float, figure: float, last_digit: float) -> bool:
    """Return whether rounding or cutting the value gives the printed figure."""
    excess = value - figure if figure >= 0 else figure - value
    return -last_digit / 2 <= excess < last_digit
