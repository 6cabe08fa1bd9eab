"""Each metric as a plain function of one map and its ground truth.

To score many images or metrics use `measure` and `Scores`, which share the work.
"""

from typing import Any

from salbench.errors import InputError
from salbench.metrics.definitions import Protocol
from salbench.metrics.fixations.model_density import ModelDensity
from salbench.metrics.fixations.truth import Density, Fixations
from salbench.metrics.objects.mask import Mask
from salbench.metrics.protocols import find_protocol
from salbench.metrics.scores import Scores, Truth, kind_of, measure, stack

# `salbench.metrics` offers all of these.
__all__ = [
    "adaptive_e",
    "adaptive_f",
    "adaptive_precision",
    "adaptive_recall",
    "auc",
    "auc_borji",
    "auc_density",
    "auc_judd",
    "ber",
    "boundary_iou",
    "camouflage_context",
    "cc",
    "context",
    "contrast",
    "davis_f",
    "davis_j",
    "davis_jf",
    "dice",
    "emd",
    "hce",
    "ig",
    "iou",
    "kl",
    "log_likelihood",
    "mae",
    "max_e",
    "max_f",
    "mba",
    "mean_e",
    "mean_f",
    "msiou",
    "nss",
    "relaxed_f",
    "s_measure",
    "sauc",
    "score",
    "si_mae",
    "si_max_f",
    "si_mean_f",
    "sim",
    "weighted_f",
]

Choice = str | Protocol | None


def score(metric: str, saliency: Any, truth: Truth, *, protocol: Choice = None) -> float:
    """Return the score of any metric in `METRICS`, against a Mask, Fixations or a Density."""
    chosen = find_protocol(protocol, kind_of(truth))
    statistics = stack([measure(saliency, truth, chosen, [metric])])
    return Scores(chosen, statistics, [metric]).summary()[metric]


def auc(saliency: Any, truth: Any, *, protocol: Choice = None) -> float:
    """Return the area under the ROC curve, against Fixations or else a mask."""
    truth = truth if isinstance(truth, Fixations) else _mask(truth)
    return score("auc", saliency, truth, protocol=protocol)


def mae(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the mean absolute difference between the scaled map and the mask. Lower is better."""
    return score("mae", saliency, _mask(mask), protocol=protocol)


def max_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the F-measure (β² = 0.3) at the best of 256 thresholds.

    In a data set, all the images share one threshold.
    """
    return score("max_f", saliency, _mask(mask), protocol=protocol)


def mean_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the F-measure (β² = 0.3) averaged over 256 thresholds."""
    return score("mean_f", saliency, _mask(mask), protocol=protocol)


def adaptive_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the F-measure (β² = 0.3) at twice the map's mean."""
    return score("adaptive_f", saliency, _mask(mask), protocol=protocol)


def adaptive_precision(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the precision at twice the map's mean."""
    return score("adaptive_precision", saliency, _mask(mask), protocol=protocol)


def adaptive_recall(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the recall at twice the map's mean."""
    return score("adaptive_recall", saliency, _mask(mask), protocol=protocol)


def weighted_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the F-measure with errors weighted by their place (Margolin et al., CVPR 2014)."""
    return score("weighted_f", saliency, _mask(mask), protocol=protocol)


def s_measure(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the structure measure (Fan et al., ICCV 2017)."""
    return score("s_measure", saliency, _mask(mask), protocol=protocol)


def max_e(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the enhanced alignment (Fan et al., IJCAI 2018) at the best of 256 thresholds."""
    return score("max_e", saliency, _mask(mask), protocol=protocol)


def mean_e(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the enhanced alignment (Fan et al., IJCAI 2018) averaged over 256 thresholds."""
    return score("mean_e", saliency, _mask(mask), protocol=protocol)


def adaptive_e(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the enhanced alignment (Fan et al., IJCAI 2018) at twice the map's mean."""
    return score("adaptive_e", saliency, _mask(mask), protocol=protocol)


def iou(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the intersection over union of the scaled map above 0.5."""
    return score("iou", saliency, _mask(mask), protocol=protocol)


def dice(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the Dice coefficient, or F1, of the scaled map above 0.5."""
    return score("dice", saliency, _mask(mask), protocol=protocol)


def ber(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the balanced error rate of the scaled map above 0.5, from 0 to 1. Lower is better."""
    return score("ber", saliency, _mask(mask), protocol=protocol)


def boundary_iou(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the IoU of the bands inside the two outlines (Cheng et al., CVPR 2021)."""
    return score("boundary_iou", saliency, _mask(mask), protocol=protocol)


def mba(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the mean accuracy in five bands around the outline (Cheng et al., CVPR 2020)."""
    return score("mba", saliency, _mask(mask), protocol=protocol)


def relaxed_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the F-measure of the outlines, matched within 3 pixels (Qin et al., CVPR 2019)."""
    return score("relaxed_f", saliency, _mask(mask), protocol=protocol)


def hce(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the human correction effort, in clicks (Qin et al., ECCV 2022). Lower is better."""
    return score("hce", saliency, _mask(mask), protocol=protocol)


def msiou(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the multiscale IoU of the scaled map above 0.5 (Ahmadzadeh et al., ICIP 2021)."""
    return score("msiou", saliency, _mask(mask), protocol=protocol)


def si_mae(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the MAE in which every object weighs the same (Li et al., ICML 2024).

    Lower is better.
    """
    return score("si_mae", saliency, _mask(mask), protocol=protocol)


def si_max_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the mean over objects of the best F in each one's box (Li et al., ICML 2024)."""
    return score("si_max_f", saliency, _mask(mask), protocol=protocol)


def si_mean_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the mean over objects and thresholds of the F-measure in each object's box."""
    return score("si_mean_f", saliency, _mask(mask), protocol=protocol)


def context(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the context measure (Wang et al., 2025)."""
    return score("context", saliency, _mask(mask), protocol=protocol)


def camouflage_context(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the context measure weighted by camouflage. It needs `Mask(mask, photo=...)`."""
    return score("camouflage_context", saliency, _mask(mask), protocol=protocol)


def davis_j(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return DAVIS's region similarity J: IoU, and 1 if map and mask are both empty."""
    return score("davis_j", saliency, _mask(mask), protocol=protocol)


def davis_f(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return DAVIS's contour accuracy F (Perazzi et al., CVPR 2016)."""
    return score("davis_f", saliency, _mask(mask), protocol=protocol)


def davis_jf(saliency: Any, mask: Any, *, protocol: Choice = None) -> float:
    """Return the mean of DAVIS's J and F."""
    return score("davis_jf", saliency, _mask(mask), protocol=protocol)


def auc_judd(saliency: Any, fixations: Fixations, *, protocol: Choice = None) -> float:
    """Return the AUC against unfixated pixels, with a threshold for each fixation."""
    return score("auc_judd", saliency, _points(fixations), protocol=protocol)


def auc_borji(saliency: Any, fixations: Fixations, *, protocol: Choice = None) -> float:
    """Return the area under the ROC curve against all pixels, with thresholds 0.1 apart."""
    return score("auc_borji", saliency, _points(fixations), protocol=protocol)


def sauc(
    saliency: Any, fixations: Fixations, *, protocol: Choice = None, mean_density: Any = None
) -> float:
    """Return the shuffled AUC, against the other images' fixations, which `fixations` must hold.

    A density is divided by `mean_density`, the mean of the model's densities over the data set or
    over its other images. With that, a bare array is taken as a density too.
    """
    if mean_density is not None:
        density = saliency if isinstance(saliency, ModelDensity) else ModelDensity(saliency)
        saliency = density.with_mean(mean_density)
    return score("sauc", saliency, _points(fixations), protocol=protocol)


def nss(saliency: Any, fixations: Fixations, *, protocol: Choice = None) -> float:
    """Return the normalised scanpath saliency: the map's mean z-score at the fixations."""
    return score("nss", saliency, _points(fixations), protocol=protocol)


def ig(saliency: Any, fixations: Fixations, *, protocol: Choice = None) -> float:
    """Return the information gain over the protocol's baseline, in bits per fixation."""
    return score("ig", saliency, _points(fixations), protocol=protocol)


def log_likelihood(saliency: Any, fixations: Fixations, *, protocol: Choice = None) -> float:
    """Return the log-likelihood, in bits per fixation over a uniform density."""
    return score("log_likelihood", saliency, _points(fixations), protocol=protocol)


def contrast(saliency: Any, fixations: Fixations, *, protocol: Choice = None) -> float:
    """Return the map's mean grey at the fixations, minus its mean grey elsewhere."""
    return score("contrast", saliency, _points(fixations), protocol=protocol)


def cc(saliency: Any, density: Density, *, protocol: Choice = None) -> float:
    """Return Pearson's correlation with the fixation density."""
    return score("cc", saliency, _density(density), protocol=protocol)


def sim(saliency: Any, density: Density, *, protocol: Choice = None) -> float:
    """Return the histogram intersection with the fixation density."""
    return score("sim", saliency, _density(density), protocol=protocol)


def kl(saliency: Any, density: Density, *, protocol: Choice = None) -> float:
    """Return the Kullback-Leibler divergence from the fixation density. Lower is better."""
    return score("kl", saliency, _density(density), protocol=protocol)


def auc_density(saliency: Any, density: Density, *, protocol: Choice = None) -> float:
    """Return the area under the ROC curve of the pixels where the fixation density is high."""
    return score("auc_density", saliency, _density(density), protocol=protocol)


def emd(saliency: Any, density: Density, *, protocol: Choice = None) -> float:
    """Return the earth mover's distance to the fixation density. Lower is better.

    It needs the `emd` extra.
    """
    return score("emd", saliency, _density(density), protocol=protocol)


def _mask(mask: Any) -> Mask:
    if isinstance(mask, Fixations | Density):
        raise InputError(f"this metric takes a mask, not {type(mask).__name__}")
    return mask if isinstance(mask, Mask) else Mask(mask)


def _points(fixations: Fixations) -> Fixations:
    if not isinstance(fixations, Fixations):
        raise InputError("this metric takes Fixations(points, shape)")
    if not len(fixations.pixels):
        raise InputError("the image has no fixations")
    return fixations


def _density(density: Density) -> Density:
    if not isinstance(density, Density):
        raise InputError("this metric takes Density(array), or `fixations.density`")
    return density
