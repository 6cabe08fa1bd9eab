"""MC: saliency as the time that a random walk takes to be absorbed at the border.

B. Jiang, L. Zhang, H. Lu, C. Yang and M.-H. Yang, "Saliency detection via absorbing Markov chain",
ICCV 2013.

It follows the authors' program, whose graph wraps round like a torus, and which leaves a frame
and isolated superpixels out of the chain.
"""

import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import RegionParameters, Sharpness, SuperpixelCount
from salbench.algorithms.parts.ambiguity import ambiguity
from salbench.algorithms.parts.colours.colour import lab
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.superpixels import means, paint, slic
from salbench.algorithms.parts.scaling import unit

LEAST_WEIGHT = 1e-5
FRAME_WEIGHT = 13  # a border tied to the interior by no more than this is a frame
OUTLIER_DEGREE = 1.1
SALIENT_NEIGHBOUR = 0.3


class Parameters(RegionParameters):
    superpixels: SuperpixelCount = 250
    sharpness: Sharpness = 10
    ambiguous: float = Field(2, ge=1, le=5, description="ambiguity from which time is weighted")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    labels = slic(image, parameters.superpixels)
    adjacent = graphs.adjacency(labels)
    links = graphs.within_hops(adjacent | opposite_ends(labels))
    distances = graphs.pairwise_distances(lab(means(labels, image), "709x255"))
    weights = graphs.affinities(links, distances, sharpness=parameters.sharpness)
    weights += LEAST_WEIGHT * links + np.eye(len(links))
    degrees = weights.sum(axis=1)

    absorbing, frame = absorbing_nodes(weights, adjacent, graphs.border(labels))
    outliers = (degrees < OUTLIER_DEGREE) & ~frame
    transient = ~(outliers | frame)
    values = np.zeros(len(links))
    if (absorbing & transient).any():
        outflow = degrees + weights @ (absorbing & transient)
        steps = (weights / outflow[:, None])[transient][:, transient]
        costs = np.column_stack([np.ones(len(steps)), 1 / degrees[transient]])
        time, weighted_time = np.linalg.solve(np.eye(len(steps)) - steps, costs).T
        # A large smooth background keeps the walk long too. Its nodes have high degrees.
        is_ambiguous = ambiguity(unit(time)) >= parameters.ambiguous
        values[transient] = unit(weighted_time if is_ambiguous else time)

    for node in np.flatnonzero(outliers):
        values[node] = (values[adjacent[node]] > SALIENT_NEIGHBOUR).any()
    return paint(labels, values)


def opposite_ends(labels: np.ndarray) -> np.ndarray:
    """Return links between the regions at the two ends of each row and each column."""
    links = np.zeros((labels.max() + 1,) * 2, bool)
    links[labels[0], labels[-1]] = links[labels[:, 0], labels[:, -1]] = True
    return links | links.T


def absorbing_nodes(
    weights: np.ndarray, adjacent: np.ndarray, on_border: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes that get an absorbing copy, and the nodes of the frame, if there is one."""
    inward = adjacent[on_border] & ~on_border
    if weights[on_border][inward].sum() > FRAME_WEIGHT:
        return on_border, np.zeros_like(on_border)
    return inward.any(axis=0), on_border
