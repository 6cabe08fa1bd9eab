"""PMS: patterns mined from an initial map pick seeds, from which a random walk spreads saliency.

Y. Kong, L. Wang, X. Liu, H. Lu and X. Ruan, "Pattern mining saliency", ECCV 2016.

It follows the authors' single-model program. The initial map comes from another method, whose
time is counted too. Their demonstration uses CA (Goferman 2010), which is not built in; the
default here is MR. Deviations: the initial map is cropped with the image, which the program
forgets in one step; k-means starts from samples of either class; and phase congruency mirrors the
image at its borders.
"""

import math
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.linalg import cho_factor, cho_solve

from salbench.algorithms.objects import gs, lrmr, mc, mr, wctr
from salbench.algorithms.objects.parameters import RegionParameters
from salbench.algorithms.parts.colours.colour import grey, lab_planes
from salbench.algorithms.parts.colours.stretched_lab import stretched_lab
from salbench.algorithms.parts.contours.phase_congruency import phase_congruency
from salbench.algorithms.parts.filters.domain_transform import domain_transform
from salbench.algorithms.parts.filters.guided_filter import guided_filter
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.propagation.pattern_mining import matches, mine_rules
from salbench.algorithms.parts.regions.binary_patterns import PATTERNS, uniform_patterns
from salbench.algorithms.parts.regions.clustering import k_means
from salbench.algorithms.parts.regions.superpixels import (
    centroids,
    histograms,
    means,
    paint,
    slic_on_lab,
)
from salbench.algorithms.parts.scaling import unit

INITIAL_METHODS = {"gs": gs, "lrmr": lrmr, "mc": mc, "mr": mr, "wctr": wctr}
SCALES = (
    (300, 20),
    (400, 25),
    (500, 30),
)  # superpixels and compactness; the first is the working one
NEIGHBOURS = 20
MOST_WORDS = 500
# The least support, in percent, is lowered until there are enough rules.
SUPPORTS = 1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.08, 0.06, 0.04, 0.02, 0.01
LEAST_BORDER_CONTRAST = 0.2
SHARPNESS, DAMPING, FIDELITY = 10, 0.99, 0.01
COLOUR_CLUSTERS = 8


class Parameters(RegionParameters):
    initial: Literal["gs", "lrmr", "mc", "mr", "wctr"] = Field(
        "mr", description="the method whose map is refined"
    )
    words: int = Field(300, ge=2, le=MOST_WORDS, description="size of the colour vocabulary")
    rules: int = Field(1000, ge=1, le=100_000, description="number of rules that is enough")


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    method = INITIAL_METHODS[parameters.initial]
    box = frames.inside_plain_rim(image)
    initial, inside = method.saliency(image, method.Parameters())[box], image[box].copy()
    pixels = lab_planes(inside)
    segmentations = [slic_on_lab(pixels, count, compactness=m) for count, m in SCALES]
    labels = segmentations[0]
    if labels.max() == 0:
        return np.zeros(image.shape[:2])
    colours = means(labels, stretched_lab(inside))
    textures = unit(histograms(labels, uniform_patterns(inside), PATTERNS))

    seeds = mined_seeds(inside, initial, segmentations, parameters, rng)
    to_border = graphs.pairwise_distances(colours, colours[graphs.border(labels, depth=5)])
    contrast = to_border.min(axis=1) ** 2
    seeds &= contrast >= LEAST_BORDER_CONTRAST * contrast[seeds].max(initial=0)

    prior = means(labels, initial)
    adjacent = graphs.adjacency(labels)
    paths = adjacent | graphs.clique(graphs.border(labels, depth=8))
    links = graphs.closed_loop(adjacent, graphs.border(labels))
    walks = [random_walk(paths, links, features, prior, seeds) for features in (colours, textures)]
    coarse = paint(labels, unit(smooth_in_clusters(np.mean(walks, axis=0), colours, rng)))
    edges = phase_congruency(grey(inside))
    along_edges = domain_transform(coarse, edges, spatial_sigma=60, range_sigma=0.4, rounds=5)
    refined = unit(along_edges) + unit(guided_filter(coarse, radius=7, epsilon=0.1))
    return frames.uncrop(refined / 2, box, image.shape)


def mined_seeds(
    image: np.ndarray,
    initial: np.ndarray,
    segmentations: list[np.ndarray],
    parameters: Parameters,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the superpixels whose neighbourhood shows a pattern typical of the salient ones."""
    positive = np.concatenate([unit(means(labels, initial)) >= 0.5 for labels in segmentations])
    colours = np.vstack([means(labels, image) / 255 for labels in segmentations])
    positions = np.vstack([centroids(labels) for labels in segmentations])
    scales = np.repeat(range(len(SCALES)), [labels.max() + 1 for labels in segmentations])
    starts = rng.permutation(colours)[: parameters.words]
    words = k_means(colours, starts, tolerance=0.009)

    samples = word_counts(words, positions, groups=2 * scales + positive)
    for support in sorted({math.ceil(len(words) * s / 100) for s in SUPPORTS}, reverse=True):
        rules = mine_rules(samples, positive, support)
        if len(rules) > parameters.rules:
            break
    working = scales == 0
    # Now a neighbourhood may mix the two classes.
    return matches(word_counts(words[working], positions[working], scales[working]), rules)


def word_counts(words: np.ndarray, positions: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Count, for each sample, how often each word occurs among the nearest of its group."""
    counts = np.zeros((len(words), MOST_WORDS), np.uint8)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        size = NEIGHBOURS if len(members) > NEIGHBOURS else max(1, len(members) // 2)
        nearest = graphs.squared_distances(positions[members]).argpartition(size - 1)[:, :size]
        cells = members[:, None] * MOST_WORDS + words[members].take(nearest)
        np.add.at(counts.ravel(), cells.ravel(), np.uint8(1))
    return counts


def random_walk(
    paths: np.ndarray, links: np.ndarray, features: np.ndarray, prior: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    """Spread the seeds over the `links`, staying near the prior, then smooth.

    A link's affinity falls with the geodesic distance of its ends along the `paths`.
    """
    distances = graphs.pairwise_distances(np.column_stack([features, prior]))
    weights = np.zeros(links.shape)
    geodesics = graphs.geodesic_between(paths, distances)[links]
    weights[links] = np.exp(-SHARPNESS * geodesics.astype(float))
    laplacian = graphs.laplacian(weights, damping=DAMPING)

    values, free = seeds.astype(float), np.flatnonzero(~seeds)
    system = laplacian.take(free, axis=0).take(free, axis=1)
    values[free] = solve_positive(system, FIDELITY, (FIDELITY * prior - laplacian @ values)[free])
    return unit(solve_positive(laplacian @ laplacian.T, 1, values))


def solve_positive(matrix: np.ndarray, ridge: float, values: np.ndarray) -> np.ndarray:
    """Solve (matrix + ridge·I)·x = values by Cholesky's method, overwriting the matrix."""
    matrix[np.diag_indices_from(matrix)] += ridge
    return cho_solve(cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False), values)


def smooth_in_clusters(
    values: np.ndarray, colours: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Move each value halfway to those of similar colour, from the most salient down."""
    clusters = k_means(colours, rng.permutation(colours)[:COLOUR_CLUSTERS])
    variance = colours.var(axis=0).sum() / 9 or 1
    weights = np.exp(-(graphs.squared_distances(colours)) / (2 * variance))
    weights *= clusters[:, None] == clusters
    np.fill_diagonal(weights, 0)
    values, totals = values.copy(), weights.sum(axis=1)
    for node in np.argsort(-values, kind="stable"):
        if totals[node]:
            values[node] = (values[node] + weights[node].dot(values) / totals[node]) / 2
    return values
