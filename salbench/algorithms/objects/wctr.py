"""wCtr: contrast weighted by boundary connectivity, then a least-squares optimisation.

W. Zhu, S. Liang, Y. Wei and J. Sun, "Saliency optimization from robust background detection",
CVPR 2014.

As in the authors' program, and unlike the paper, both colour σ adapt to the image, weak contrast
is zeroed, and sure background is pinned.
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import BoundaryParameters
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.propagation.boundary_graph import BoundaryGraph, boundary_graph
from salbench.algorithms.parts.regions.superpixels import paint
from salbench.algorithms.parts.scaling import to_8_bits, unit

SURE_BACKGROUND = 3  # of boundary connectivity
SURE_BACKGROUND_WEIGHT = 1000


class Parameters(BoundaryParameters):
    spatial_sigma: float = Field(0.4, gt=0, description="reach of contrast, over the image's side")
    background_weight: float = Field(5, gt=0, description="pull of the background towards 0")
    smoothness: float = Field(0.1, gt=0, description="μ, the least weight between neighbours")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    box = frames.inside_sobel_frame(image) if parameters.remove_frame else np.s_[:, :]
    graph = boundary_graph(image[box], parameters.superpixels(image[box].shape))
    geodesic_sigma, neighbour_sigma = colour_sigmas(graph)

    connectivity = boundary_connectivity(graph, geodesic_sigma)
    background = 1 - np.exp(-(connectivity**2) / 2)
    foreground = weighted_contrast(graph, background, parameters.spatial_sigma)

    background[connectivity > SURE_BACKGROUND] = SURE_BACKGROUND_WEIGHT
    links = graph.near | graphs.clique(graph.on_border)
    weights = links * gaussian(graph.colour_distances, neighbour_sigma)
    # The program adds μ twice where each of two regions is somewhere above or left of the other.
    weights += parameters.smoothness * graph.precedes + parameters.smoothness * graph.precedes.T
    data_term = np.diag(parameters.background_weight * background + foreground)
    values = np.linalg.solve(graphs.laplacian(weights) + data_term, foreground)
    return frames.uncrop(paint(graph.labels, unit(values)), box, image.shape)


def colour_sigmas(graph: BoundaryGraph) -> tuple[float, float]:
    """Return σ for geodesic distances and σ for neighbours, from the weak and strong edges."""
    edges = np.sort(graph.colour_distances[np.triu(graph.adjacent)])
    strong = edges[-max(1, round(len(edges) / 100)) :].mean() if len(edges) else 0
    weak = 3 * graph.typical_gap(graph.adjacent)
    return max(5, min(10, weak, strong / 10)), max(1e-6, min(20, weak, strong / 5))


def boundary_connectivity(graph: BoundaryGraph, sigma: float) -> np.ndarray:
    """Return the length of each node's soft region along the border, over the root of its area."""
    same_region = gaussian(graphs.geodesic_between(*graph.paths()), sigma)
    return same_region @ graph.on_border.astype(float) / np.sqrt(same_region.sum(axis=1))


def weighted_contrast(graph: BoundaryGraph, background: np.ndarray, sigma: float) -> np.ndarray:
    """Return each node's contrast with the nearby background, or 0 below Otsu's threshold."""
    nearness = gaussian(graph.spatial_distances, sigma)
    contrast = unit((graph.colour_distances * nearness) @ background)
    _, above_otsu = cv2.threshold(to_8_bits(contrast), 0, 1, cv2.THRESH_OTSU)
    return contrast * above_otsu.ravel()


def gaussian(distances: np.ndarray, sigma: float) -> np.ndarray:
    """Return a Gaussian of the distances, cut off at 3σ."""
    scaled = distances / sigma
    return np.exp(-0.5 * np.minimum(scaled, 3) ** 2) * (scaled <= 3)
