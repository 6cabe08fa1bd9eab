"""GP: diffusion by a matrix rebuilt from the most discriminative eigenvectors of the graph.

P. Jiang, N. Vasconcelos and J. Peng, "Generic promotion of diffusion-based salient object
detection", ICCV 2015.

Approximate: the program of this paper was not available. The cropping, the graph and the choice
of eigenvectors are those of the authors' program for its sequel, "Super diffusion for salient
object detection".
"""

import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import RegionParameters, Sharpness, SuperpixelCount
from salbench.algorithms.parts.colours.colour import grey, lab
from salbench.algorithms.parts.contours.edges import sobel
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.superpixels import means, paint, slic
from salbench.algorithms.parts.scaling import unit

MARGIN = 10
FRAME_REACH = 100
FRAME_ASYMMETRY = 5


class Parameters(RegionParameters):
    superpixels: SuperpixelCount = 200
    sharpness: Sharpness = 10
    least_variance: float = Field(300, ge=0, description="of a kept eigenvector, scaled to 0..255")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    rows, columns = box = inside_frame(image)
    labels = slic(image[box], parameters.superpixels)
    if labels.max() < 2:
        return np.zeros(image.shape[:2])
    on_border = graphs.border(labels)
    one_hop = graphs.adjacency(labels, diagonal=False) | graphs.clique(on_border)
    distances = graphs.pairwise_distances(lab(means(labels, image[box])))
    distances[~one_hop] *= 2
    links = graphs.within_hops(one_hop)
    weights = graphs.affinities(links, distances, sharpness=parameters.sharpness)

    diffusion = promoted_diffusion(weights + np.eye(len(weights)), parameters.least_variance)
    seeds = diffusion @ ~on_border
    inside = paint(labels, unit(diffusion @ seeds))
    height, width = image.shape[:2]
    margins = (rows.start, height - rows.stop), (columns.start, width - columns.stop)
    return np.pad(inside, margins, mode="edge")


def inside_frame(image: np.ndarray) -> frames.Box:
    """Drop a fixed margin, then any pair of straight edges equally far from opposite sides."""
    edges = sobel(grey(image[frames.inset(image.shape, MARGIN)]))
    pairs = frames.line_depths(edges, FRAME_REACH).reshape(2, 2)
    is_frame = pairs.all(axis=1) & (np.ptp(pairs, axis=1) <= FRAME_ASYMMETRY)
    return frames.inset(image.shape, MARGIN + np.repeat(is_frame * pairs.max(axis=1), 2))


def promoted_diffusion(weights: np.ndarray, least_variance: float) -> np.ndarray:
    """Return Σ uuᵀ/λ over the eigenvectors of (D − W)u = λDu that part the graph's clusters."""
    scale = weights.sum(axis=1)[:, None] ** -0.5
    values, vectors = np.linalg.eigh(scale * graphs.laplacian(weights) * scale.T)
    # The first eigenvector is constant, and those after the largest gap are noise.
    last = 1 + np.diff(values[1:]).argmax()
    values, vectors = values[1 : last + 1], scale * vectors[:, 1 : last + 1]
    kept = (255 * vectors / np.ptp(vectors, axis=0)).var(axis=0) > least_variance
    if kept.any():
        values, vectors = values[kept], vectors[:, kept]
    return (vectors / values) @ vectors.T
