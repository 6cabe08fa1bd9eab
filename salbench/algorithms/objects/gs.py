"""GS: saliency as the geodesic distance to the background on the image's border.

Y. Wei, F. Wen, W. Zhu and J. Sun, "Geodesic saliency using background priors", ECCV 2012.

This is the superpixel version that a co-author released with wCtr.
"""

import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import BoundaryParameters
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.propagation.boundary_graph import BoundaryGraph, boundary_graph
from salbench.algorithms.parts.regions.superpixels import paint
from salbench.algorithms.parts.scaling import unit


class Parameters(BoundaryParameters):
    saturated: float = Field(0.02, ge=0, le=1, description="share of superpixels that reach 1")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    box = frames.inside_sobel_frame(image) if parameters.remove_frame else np.s_[:, :]
    graph = boundary_graph(image[box], parameters.superpixels(image[box].shape))
    distances = graphs.geodesic_from(*graph.paths(), np.where(background(graph), 0, np.inf))
    ceiling = np.sort(distances)[-max(1, round(parameters.saturated * len(distances)))]
    values = unit(np.minimum(distances, ceiling or np.inf))
    return frames.uncrop(paint(graph.labels, values), box, image.shape)


def background(graph: BoundaryGraph) -> np.ndarray:
    """Return the border's nodes, except those that stand out and may be a cropped object."""
    seeds = graph.on_border.copy()
    pairs = np.ix_(seeds, seeds)
    contrasts = graph.colour_distances[pairs] / (1 + 3 * graph.spatial_distances[pairs])
    # The first of each sorted row is the node itself.
    most_similar = np.sort(contrasts, axis=1)[:, 1 : 1 + int(len(seeds) / 40 + 0.5)]
    if most_similar.size:
        distinctness = most_similar.mean(axis=1)
        if np.ptp(distinctness) > 1:
            seeds[graph.on_border] = unit(distinctness) <= 0.5
    return seeds
