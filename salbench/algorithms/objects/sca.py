"""SCA: a cellular automaton that refines a map of contrast with the border (BSCA in the paper).

Y. Qin, H. Lu, Y. Xu and H. Wang, "Saliency detection via cellular automata", CVPR 2015.

It follows the authors' program, which suppresses the border and stretches the map between
updates. Deviation: k-means refills an empty cluster, where the program starts again with two.
"""

import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import RegionParameters, Sharpness, SuperpixelCount
from salbench.algorithms.parts.colours.colour import lab_planes
from salbench.algorithms.parts.colours.stretched_lab import stretched_lab
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.propagation.closed_loop import closed_loop_weights, transitions
from salbench.algorithms.parts.regions.clustering import k_means
from salbench.algorithms.parts.regions.superpixels import centroids, means, paint, slic_on_lab
from salbench.algorithms.parts.scaling import unit

COLOUR_SIGMA, SPATIAL_SIGMA, BETA = 0.2, 1.3, 10
BORDER_PENALTY = 0.6
# If under this share of the cells is above this level, the others are stretched to join them.
PEAK_SHARE, PEAK_LEVEL = 0.02, 0.93


class Parameters(RegionParameters):
    superpixels: SuperpixelCount = 300
    sharpness: Sharpness = 10
    updates: int = Field(20, ge=0, le=1000, description="steps of the automaton")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    box = frames.inside_canny_frame(image)
    colours = lab_planes(image[box])
    labels = slic_on_lab(colours, parameters.superpixels)
    if graphs.border(labels).all():
        return np.zeros(image.shape[:2])
    compact_labels = slic_on_lab(colours, parameters.superpixels, compactness=30)
    prior = background_prior(stretched_lab(image[box]), labels, compact_labels)
    impact = closed_loop_weights(image[box], labels, sharpness=parameters.sharpness)
    values = evolve(prior, impact, graphs.border(labels), parameters.updates)
    return frames.uncrop(paint(labels, values), box, image.shape)


def background_prior(
    colours: np.ndarray, labels: np.ndarray, seed_labels: np.ndarray
) -> np.ndarray:
    """Return the contrast with three clusters of border seeds, weighted by nearness to each."""
    on_border = graphs.border(seed_labels)
    seed_colours = means(seed_labels, colours)[on_border]
    seed_positions = centroids(seed_labels)[on_border]
    count = len(seed_colours)
    starts = seed_colours.take([1, (count - 1) // 2, count - 2], axis=0, mode="clip")
    clusters = k_means(seed_colours, starts)

    distances = graphs.pairwise_distances(means(labels, colours), seed_colours)
    contrasts = 1 / (np.exp(-distances / (2 * COLOUR_SIGMA**2)) + BETA)
    positions = unit(centroids(labels))
    prior = np.zeros(len(positions))
    for cluster in np.unique(clusters):
        members = clusters == cluster
        # The program stretches the positions of each cluster on their own.
        offsets = graphs.pairwise_distances(positions, unit(seed_positions[members]))
        nearness = np.exp(-(offsets**2) / (2 * SPATIAL_SIGMA**2)).mean(axis=1)
        prior += nearness * unit(contrasts[:, members].mean(axis=1))
    return unit(prior)


def evolve(
    prior: np.ndarray, impact: np.ndarray, on_border: np.ndarray, updates: int
) -> np.ndarray:
    """Run the automaton, and return its last state.

    Each cell moves towards its neighbours. The more it differs from them all, the less it moves.
    """
    coherence = 0.6 * unit(1 / impact.max(axis=1)) + 0.2
    influence = transitions(impact)
    state = prior.copy()
    for update in range(updates):
        early = update < updates // 2
        if early:
            state[on_border] -= BORDER_PENALTY
            state[state < 0] = 0.001
            below_peak = state <= PEAK_LEVEL
            if update >= updates // 4 and below_peak.mean() > 1 - PEAK_SHARE:
                state[below_peak] = unit(state[below_peak])
        state = coherence * state + (1 - coherence) * (influence @ state)
        stretched = ~on_border if early else slice(None)
        state[stretched] = unit(state[stretched])
    return state
