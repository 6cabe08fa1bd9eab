"""The superpixel graph of Zhu et al. (2014), on which wCtr and GS both work."""

from dataclasses import dataclass

import numpy as np

from salbench.algorithms.parts.colours.colour import lab, lab_planes
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.superpixels import centroids, means, slic_on_lab

BORDER_DEPTH = 8


@dataclass(frozen=True)
class BoundaryGraph:
    labels: np.ndarray
    on_border: np.ndarray
    precedes: np.ndarray  # see graphs.precedes
    adjacent: np.ndarray
    near: np.ndarray  # within two hops
    colour_distances: np.ndarray
    spatial_distances: np.ndarray  # with each side of the image as 1

    def typical_gap(self, links: np.ndarray) -> float:
        """Return the mean colour distance from a node to the most similar one linked to it."""
        gaps = np.where(links, self.colour_distances, np.inf).min(axis=1)
        return float(gaps.mean()) if links.any() else 0

    def paths(self) -> tuple[np.ndarray, np.ndarray]:
        """Return links and costs for geodesics. Small costs become 0, or texture would add up."""
        costs = np.maximum(self.colour_distances - self.typical_gap(self.near), 0)
        return self.adjacent | graphs.clique(self.on_border), costs


def boundary_graph(image: np.ndarray, superpixels: int) -> BoundaryGraph:
    labels = slic_on_lab(lab_planes(image, "srgb2.2"), superpixels, centred=True)
    precedes = graphs.precedes(labels, diagonal=False)
    adjacent = precedes | precedes.T
    return BoundaryGraph(
        labels=labels,
        on_border=graphs.border(labels, depth=BORDER_DEPTH),
        precedes=precedes,
        adjacent=adjacent,
        near=graphs.within_hops(adjacent),
        colour_distances=graphs.pairwise_distances(lab(means(labels, image), "709")),
        spatial_distances=graphs.pairwise_distances(centroids(labels) / labels.shape),
    )
