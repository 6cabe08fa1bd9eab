"""The metrics of salient objects: names and meanings."""

from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from salbench.metrics.definitions import AUC, MINUS_ONE_TO_ONE, NOT_NEGATIVE, Metric

Threshold = Literal["best", "mean", "adaptive", "half"]


class Counted(NamedTuple):
    """A metric that follows from counts of selected pixels."""

    score: str  # a property of `Confusion`
    threshold: Threshold
    per_object: bool = False  # each object's box is scored by itself
    pooled: bool = False  # over all pixels or objects of the data set, not image by image


_object = partial(Metric, kinds=("objects",))
# A metric of neighbourhoods or shapes, which a hole in the mask would change.
_spatial = partial(_object, skips_void=False)
_outline = partial(_spatial, depends_on=("binarise",))

_OF_F = ("beta_squared", "empty_precision", "empty_recall")
_OF_THE_F_CURVE = (*_OF_F, "strictly_above", "curve_f")

_NAMED: dict[str, Metric] = {
    "mae": _object(
        "MAE",
        "mean absolute difference from the mask",
        higher_is_better=False,
        depends_on=("grey_mask_mae",),
    ),
    "max_f": _object(
        "Max F", "F-measure at the data set's best threshold", symbol=r"$F_\beta^{\max}$"
    ),
    "mean_f": _object(
        "Mean F", "F-measure averaged over 256 thresholds", symbol=r"$F_\beta^{\mathrm{mn}}$"
    ),
    "adaptive_f": _object(
        "Adaptive F", "F-measure at twice each map's mean", symbol=r"$F_\beta^{\mathrm{adp}}$"
    ),
    "adaptive_precision": _object("Adaptive precision", "precision at twice each map's mean"),
    "adaptive_recall": _object("Adaptive recall", "recall at twice each map's mean"),
    "oracle_f": _object(
        "Oracle F",
        "F-measure at each image's best threshold, an upper bound",
        depends_on=(*_OF_F, "strictly_above"),
    ),
    "weighted_f": _spatial(
        "Weighted F",
        "F-measure with errors weighted by place (Margolin 2014)",
        symbol=r"$F_\beta^{w}$",
    ),
    "s_measure": _object(
        "S-measure", "structural similarity to the mask (Fan 2017)", symbol=r"$S_\alpha$"
    ),
    "max_e": _object(
        "Max E",
        "enhanced alignment (Fan 2018) at the data set's best threshold",
        symbol=r"$E_\xi^{\max}$",
    ),
    "mean_e": _object(
        "Mean E", "enhanced alignment averaged over 256 thresholds", symbol=r"$E_\xi^{\mathrm{mn}}$"
    ),
    "adaptive_e": _object(
        "Adaptive E",
        "enhanced alignment at twice each map's mean",
        symbol=r"$E_\xi^{\mathrm{adp}}$",
    ),
    "iou": _object("IoU", "intersection over union of the map above 0.5"),
    "max_iou": _object("Max IoU", "intersection over union at the data set's best threshold"),
    "mean_iou": _object("Mean IoU", "intersection over union averaged over 256 thresholds"),
    "iou_at_max_f": _object(
        "IoU at max F", "intersection over union at max F's threshold", depends_on=_OF_THE_F_CURVE
    ),
    "dice": _object("Dice", "Dice coefficient of the map above 0.5"),
    "max_dice": _object("Max Dice", "Dice coefficient at the data set's best threshold"),
    "mean_dice": _object("Mean Dice", "Dice coefficient averaged over 256 thresholds"),
    "ber": _object(
        "BER", "balanced error rate of the map above 0.5, from 0 to 1", higher_is_better=False
    ),
    "auc": AUC,
    "boundary_iou": _outline("Boundary IoU", "IoU of the bands inside the outlines (Cheng 2021)"),
    "mba": _outline("mBA", "mean accuracy in five bands around the mask's outline (Cheng 2020)"),
    "relaxed_f": _spatial(
        "Relaxed boundary F",
        "F of outlines within 3 pixels (Qin 2019)",
        depends_on=("binarise", "beta_squared"),
    ),
    "hce": _outline(
        "HCE",
        "clicks needed to correct the map (Qin 2022)",
        higher_is_better=False,
        bounds=NOT_NEGATIVE,
        tolerance=1,
        digits=0,
    ),
    "msiou": _spatial(
        "MSIoU",
        "overlap of the outlines on ten grids (Ahmadzadeh 2021)",
        depends_on=("binarise", "round_edge_counts"),
    ),
    "max_msiou": _spatial(
        "Max MSIoU", "MSIoU at the data set's best threshold", depends_on=("round_edge_counts",)
    ),
    "mean_msiou": _spatial(
        "Mean MSIoU", "MSIoU averaged over 257 thresholds", depends_on=("round_edge_counts",)
    ),
    "adaptive_msiou": _spatial(
        "Adaptive MSIoU",
        "MSIoU at twice each map's mean",
        depends_on=("cap_adaptive", "round_edge_counts"),
    ),
    "si_mae": _spatial(
        "SI-MAE",
        "MAE with every object weighing the same (Li 2024)",
        higher_is_better=False,
        depends_on=("si_smallest_object", "si_mae_divisor"),
    ),
    "si_max_f": _spatial("SI max F", "F-measure of each object's box at its own best threshold"),
    "si_mean_f": _spatial(
        "SI mean F", "F-measure of each object's box, averaged over the thresholds"
    ),
    "context": _spatial("Context measure", "agreement within a context (Wang 2025)"),
    "camouflage_context": _spatial(
        "Camouflage context measure",
        "the same, weighted by camouflage; needs the photos",
        needs_photo=True,
    ),
    "davis_j": _object(
        "J",
        "DAVIS's region similarity: IoU, and 1 if map and mask are empty",
        depends_on=("binarise",),
    ),
    "davis_f": _object("Contour F", "DAVIS's contour accuracy", depends_on=("binarise",)),
    "davis_jf": _object("J&F", "the mean of DAVIS's J and F", depends_on=("binarise",)),
}

_SCORES = {
    "f": "F",
    "precision": "precision",
    "recall": "recall",
    "specificity": "specificity",
    "fpr": "FPR",
    "iou": "IoU",
    "dice": "Dice",
    "ber": "BER",
    "accuracy": "accuracy",
    "kappa": "kappa",
}
LOWER_IS_BETTER = ("fpr", "ber")
_THRESHOLDS: dict[Threshold, str] = {
    "best": "at the best threshold",
    "mean": "averaged over 256 thresholds",
    "adaptive": "at twice the map's mean",
    "half": "of the map above 0.5",
}
_SCOPES = {
    (False, False): "",
    (False, True): ", over all the data set's pixels",
    (True, False): ", in each object's box",
    (True, True): ", over the boxes of all the data set's objects",
}


def _prefixes(counted: Counted) -> list[str]:
    """Return the words that come before the score in a metric's name, such as "SI" and "max"."""
    best = "min" if counted.score in LOWER_IS_BETTER else "max"
    half = "binary" if counted.score == "f" and not counted.pooled else ""  # a bare F is ambiguous
    threshold = {"best": best, "half": half}.get(counted.threshold, counted.threshold)
    words = []
    if counted.per_object:
        words.append("SI")
    if counted.pooled:
        words.append("pooled")
    if threshold:
        words.append(threshold)
    return words


def _variant(counted: Counted) -> Metric:
    score = _SCORES[counted.score]
    label = " ".join([*_prefixes(counted), score])
    scope = _SCOPES[counted.per_object, counted.pooled]
    return Metric(
        label[0].upper() + label[1:],
        f"{score} {_THRESHOLDS[counted.threshold]}{scope}",
        ("objects",),
        higher_is_better=counted.score not in LOWER_IS_BETTER,
        skips_void=not counted.per_object,
        listed=False,
        bounds=MINUS_ONE_TO_ONE if counted.score == "kappa" else (0, 1),
    )


def _fields_of(counted: Counted) -> tuple[str, ...]:
    """Return the protocol's fields that can change a metric of counts."""
    score, threshold = counted.score, counted.threshold
    of_score = {
        "f": _OF_F,
        "precision": ("empty_precision",),
        "recall": ("empty_recall",),
        "kappa": ("kappa",),
    }
    of_threshold = {"adaptive": "cap_adaptive", "half": "binarise"}
    names = [*of_score.get(score, ()), of_threshold.get(threshold, "strictly_above")]
    if counted.per_object:
        names += ["si_smallest_object", "si_f_curve", "si_f_regions"]
    elif score == "f" and threshold != "half":
        names.append("adaptive_f" if threshold == "adaptive" else "curve_f")
    elif score == "e" and threshold == "adaptive":
        names.append("cap_adaptive_e")
    return tuple(names)


def _all_counted() -> list[Counted]:
    forms: list[tuple[Threshold, bool, bool]] = [
        *((threshold, si, False) for si in (False, True) for threshold in _THRESHOLDS),
        ("half", False, True),
        *((threshold, True, True) for threshold in _THRESHOLDS if threshold != "adaptive"),
    ]
    alignment = [Counted("e", threshold) for threshold in _THRESHOLDS if threshold != "half"]
    return [Counted(score, *form) for form in forms for score in _SCORES] + alignment


COUNTED = {"_".join([*_prefixes(each), each.score]).lower(): each for each in _all_counted()}
# These follow from the counts, which are always stored. The others need the pixels.
FROM_COUNTS = {"oracle_f", "iou_at_max_f", "davis_j"}
FROM_COUNTS |= {name for name, counted in COUNTED.items() if not counted.per_object}
OBJECT_METRICS: dict[str, Metric] = _NAMED | {
    name: replace(_NAMED.get(name) or _variant(counted), depends_on=_fields_of(counted))
    for name, counted in COUNTED.items()
}
