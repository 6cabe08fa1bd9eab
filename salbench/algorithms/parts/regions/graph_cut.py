"""Sharpening a map by a minimum cut on the pixel grid, as Tong et al. (2015) do in GL and BL."""

from dataclasses import dataclass

import cv2
import numpy as np

from salbench.algorithms.parts.priors.frames import outermost
from salbench.algorithms.parts.regions.pseudoflow import Network, best_set, network
from salbench.algorithms.parts.regions.superpixels import sums
from salbench.algorithms.parts.scaling import unit
from salbench.compiling import kernel

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # the two ends of each, and its capacity

SMOOTHNESS = 300
# A cut is distrusted if it takes more of the border than this, or if the map is brighter than this.
MOST_BORDER, MOST_SALIENCY = 0.2, 0.8


@dataclass(frozen=True)
class PixelGraph:
    nodes: np.ndarray  # (H, W): each pixel's node
    network: Network


def pixel_graph(image: np.ndarray, *, merges: int = 0) -> PixelGraph:
    """Return the 4-connected grid, on which parting two pixels costs 300/(1 + RGB distance).

    Each of the `merges` joins every node to its most strongly tied neighbour, from which a cut
    seldom parts it. That leaves about a quarter of the nodes.
    """
    nodes = np.arange(image.shape[0] * image.shape[1], dtype=np.int32).reshape(image.shape[:2])
    first = np.append(nodes[:, :-1], nodes[:-1])
    second = np.append(nodes[:, 1:], nodes[1:])
    steps = cv2.absdiff(image[:, 1:], image[:, :-1]), cv2.absdiff(image[1:], image[:-1])
    squares = np.square(np.concatenate(steps, axis=None), dtype=np.float32).reshape(-1, 3)
    edges = first, second, SMOOTHNESS / (1 + np.sqrt(squares @ np.ones(3, np.float32)))
    count = nodes.size
    for _ in range(merges):
        groups, count, edges = _merged(count, *edges)
        nodes = groups.take(nodes)
    return PixelGraph(nodes, network(count, *edges))


def minimum_cut(graph: PixelGraph, probability: np.ndarray) -> np.ndarray:
    """Return the cheapest mask, where a pixel costs 1 − p inside it and p outside."""
    return best_set(graph.network, sums(graph.nodes, 2 * probability - 1)).take(graph.nodes)


def sharpen(graph: PixelGraph, saliency: np.ndarray) -> np.ndarray:
    """Dilate a map slightly, and average it with its minimum cut."""
    blurred = cv2.GaussianBlur(saliency, (5, 5), np.sqrt(5), borderType=cv2.BORDER_REFLECT)
    probability = unit(np.maximum(saliency, blurred))
    if probability.mean() > MOST_SALIENCY:
        return probability
    mask = minimum_cut(graph, probability)
    return probability if outermost(mask).mean() > MOST_BORDER else unit(probability + mask)


def _merged(
    count: int, first: np.ndarray, second: np.ndarray, capacities: np.ndarray
) -> tuple[np.ndarray, int, Edges]:
    """Merge nodes, and return each one's group, the number of groups, and the groups' edges."""
    strongest, groups = np.zeros(count, np.int64), np.arange(count, dtype=np.int32)
    _group(first, second, capacities.view(np.int32), strongest, groups)
    while not np.array_equal(onward := groups.take(groups), groups):
        groups = onward
    numbers = (groups == np.arange(count)).cumsum(dtype=np.int32) - 1
    groups, count = numbers.take(groups), int(numbers[-1]) + 1

    first, second = groups.take(first), groups.take(second)
    between = np.flatnonzero(first != second)
    first, second, capacities = first.take(between), second.take(between), capacities.take(between)
    latest, earlier = np.full(count, -1, np.int32), np.empty(len(between), np.int32)
    kept = _add_parallel_edges(first, second, capacities, latest, earlier)
    return groups, count, (first[:kept], second[:kept], capacities[:kept])


@kernel()
def _group(
    first: np.ndarray, second: np.ndarray, bits: np.ndarray, best: np.ndarray, leaders: np.ndarray
) -> None:
    """Point each node along its strongest edge; of two that choose each other, the first leads."""
    for edge in range(len(first)):
        # A rank holds the capacity's bits above the edge's index, so the maximum names the edge.
        rank = np.int64(bits[edge]) << 32 | edge
        for end in np.uint32(first[edge]), np.uint32(second[edge]):
            best[end] = max(best[end], rank)
    for node in range(len(leaders) if len(first) else 0):
        chosen = np.uint32(best[node] & 0xFFFFFFFF)
        other = np.uint32(first[chosen] + second[chosen] - node)
        leaders[node] = node if (best[other] == best[node]) & (node < other) else other


@kernel()
def _add_parallel_edges(
    first: np.ndarray,
    second: np.ndarray,
    capacities: np.ndarray,
    latest: np.ndarray,
    earlier: np.ndarray,
) -> int:
    """Leave one edge for each pair of nodes, at the front, and return how many those are."""
    count = 0
    for edge in range(len(first)):
        low, high = min(first[edge], second[edge]), max(first[edge], second[edge])
        twin = latest[np.uint32(low)]
        while twin >= 0 and second[np.uint32(twin)] != high:
            twin = earlier[np.uint32(twin)]
        if twin >= 0:
            capacities[twin] += capacities[edge]
        else:
            first[count], second[count], capacities[count] = low, high, capacities[edge]
            earlier[count], latest[low] = latest[low], count
            count += 1
    return count
