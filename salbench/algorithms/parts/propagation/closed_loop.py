"""The weighted graph of Yang et al. (2013), which MR, SCA and LPS share."""

import numpy as np

from salbench.algorithms.parts.colours.colour import lab
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.superpixels import means


def closed_loop_weights(image: np.ndarray, labels: np.ndarray, *, sharpness: float) -> np.ndarray:
    """Return colour affinities between regions within two hops, once the border is a clique."""
    links = graphs.closed_loop(graphs.adjacency(labels), graphs.border(labels))
    distances = graphs.pairwise_distances(lab(means(labels, image), "709"))
    return graphs.affinities(links, distances, sharpness=sharpness)


def transitions(weights: np.ndarray) -> np.ndarray:
    """Scale each row of the weights to sum 1. The row of a node without links stays zero."""
    degrees = weights.sum(axis=1, keepdims=True)
    return weights / np.where(degrees > 0, degrees, 1)
