"""BL: boosted SVMs, trained for each image on samples drawn from a weak saliency map.

N. Tong, H. Lu, X. Ruan and M.-H. Yang, "Salient object detection via bootstrap learning",
CVPR 2015.

It follows the authors' program, with its unscaled features and three kernels. Deviations: the
graph cuts work on small groups of pixels unless `cut_merges` is 0, and the linear SVMs are
regularised along axes of very high variance, on which LIBSVM would take seconds to converge.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import CutMerges, RegionParameters
from salbench.algorithms.parts import svm
from salbench.algorithms.parts.colours.colour import lab, lab_planes
from salbench.algorithms.parts.filters.guided_filter import guided_filter
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.priors.border_contrast import (
    border_contrast,
    chi_squared,
    combined,
    samples,
)
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.binary_patterns import PATTERNS, uniform_patterns
from salbench.algorithms.parts.regions.graph_cut import pixel_graph, sharpen
from salbench.algorithms.parts.regions.superpixels import histograms, means, paint, slic_on_lab
from salbench.algorithms.parts.scaling import unit

SCALES = 100, 150, 200, 250
MOST_DARK_BORDER = 0.8


class Parameters(RegionParameters):
    weak_share: float = Field(0.3, ge=0, le=1, description="weight of the weak map in the result")
    highest_cost: float = Field(
        10, gt=0, le=1e4, description="cap on a linear SVM's C × the variance of an axis"
    )
    cut_merges: CutMerges = 2


@dataclass(frozen=True)
class Classifier:
    decisions: np.ndarray  # for every superpixel
    reliability: np.ndarray


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    box = frames.inside_plain_rim(image)
    inside = np.ascontiguousarray(image[box])
    colours, patterns, prior = lab_planes(inside), uniform_patterns(inside), dark_channel(inside)
    segmentations = [slic_on_lab(colours, count) for count in SCALES]
    grid = pixel_graph(inside, merges=parameters.cut_merges)

    weak = np.zeros(inside.shape[:2], np.float32)
    features, drawn = [], []
    for labels in segmentations:
        rgb, texture = means(labels, inside), histograms(labels, patterns, PATTERNS)
        features.append((rgb, lab(rgb, "709x255"), texture))
        distances = [graphs.squared_distances(colour) for colour in features[-1][:2]]
        on_border = graphs.border(labels)
        to_border = combined([*distances, chi_squared(texture, texture)])[:, on_border]
        scale_map = sharpen(grid, paint(labels, border_contrast(labels, to_border, prior)))
        drawn.append(samples(scale_map, labels, on_border))
        weak = unit(weak + scale_map)

    foreground, background = np.concatenate(drawn, axis=1)
    pooled = [np.vstack(kind) for kind in zip(*features, strict=True)]
    scores = strong_scores(pooled, foreground, background, parameters.highest_cost)
    by_scale = np.split(scores, np.cumsum([labels.max() + 1 for labels in segmentations])[:-1])
    strong = np.zeros_like(weak)
    for labels, values in zip(segmentations, by_scale, strict=True):
        strong += sharpen(grid, paint(labels, values))

    weak, strong = (frames.uncrop(each, box, image.shape) for each in (weak, unit(strong)))
    strong = guided_filter(strong, radius=7, epsilon=0.1)
    return unit(parameters.weak_share * weak + (1 - parameters.weak_share) * strong)


def dark_channel(image: np.ndarray) -> np.ndarray:
    """Return a prior that is high on dark or colourful patches, and low on sky.

    It is 0 everywhere if the border is dark too.
    """
    darkest = cv2.erode(np.minimum.reduce(cv2.split(image)), np.ones((5, 5), np.uint8))
    prior = unit(255 - darkest.astype(np.float32))
    return prior * (frames.outermost(prior).mean() <= MOST_DARK_BORDER)


def strong_scores(
    features: list[np.ndarray], foreground: np.ndarray, background: np.ndarray, highest_cost: float
) -> np.ndarray:
    """Return each superpixel's boosted vote: over 0.6 if for the object, under 0.4 if against."""
    training = np.append(np.flatnonzero(foreground), np.flatnonzero(background))
    truth = np.repeat([1, -1], [foreground.sum(), background.sum()])
    scores = np.zeros(len(foreground))
    for kind in features:
        scores += boost(classifiers(kind, training, truth, highest_cost), training, truth)
    above = 0.6 + 0.4 * scores / (scores.max() or 1)
    below = 0.4 - 0.4 * scores / (scores.min() or 1)
    return np.where(scores > 0, above, below)


def classifiers(
    features: np.ndarray, training: np.ndarray, truth: np.ndarray, highest_cost: float
) -> list[Classifier]:
    """Train three SVMs, one for each kernel, with LIBSVM's C = 1 and γ = 1/dimension.

    The polynomial kernel, γ·x·y + 3, gives the same machine as the linear one with C = γ.
    """
    gamma = 1 / features.shape[1]
    centred = features - features[training].mean(axis=0)
    variances, axes = np.linalg.eigh(centred[training].T @ centred[training] / len(training))
    principal = (centred @ axes).astype(np.float32)

    def linear(cost: float) -> np.ndarray:
        # Scaling an axis by √C is the same as training with cost C along it.
        costs = highest_cost / np.maximum(variances, highest_cost / cost)
        return (principal * costs.astype(np.float32)) @ principal[training].T

    def trained(kernel: np.ndarray) -> Classifier:
        weights, bias = svm.train(kernel[training], truth)
        vectors = features[training]
        prototypes = np.array([vectors[side].mean(axis=0) for side in (weights > 0, weights < 0)])
        near_object, near_background = np.exp(-graphs.pairwise_distances(prototypes, features))
        ratio = near_object / (near_background + 1e-5)
        reliability = 1 - np.minimum(ratio, 1 / np.maximum(ratio, 1))
        return Classifier(kernel @ weights.astype(np.float32) + np.float64(bias), reliability)

    lengths = gamma * np.square(centred).sum(axis=1)
    exponents = 2 * gamma * centred @ centred[training].T
    exponents -= lengths[training]
    exponents -= lengths[:, None]
    radial = np.exp(exponents.astype(np.float32).clip(-50, 0))
    return [trained(kernel) for kernel in (linear(1), linear(gamma), radial)]


def boost(waiting: list[Classifier], training: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Combine one feature's classifiers by AdaBoost: add the best until none beats chance."""
    votes = np.zeros_like(waiting[0].decisions)
    log_weights = np.zeros(len(truth))
    while waiting:
        margins = np.array([classifier.decisions[training] * truth for classifier in waiting])
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        right, wrong = np.maximum([margins, -margins], 0) @ weights + np.finfo(float).eps
        merits = np.log(right / wrong) / 2
        best = merits.argmax()
        if merits[best] < 0:
            break
        votes += merits[best] * waiting[best].decisions * waiting[best].reliability
        log_weights -= merits[best] * margins[best]
        waiting = waiting[:best] + waiting[best + 1 :]
    return votes
