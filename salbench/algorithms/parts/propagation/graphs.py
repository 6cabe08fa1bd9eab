"""Graphs over the regions of a label image.

With a few hundred nodes, dense matrices are fastest: `links` is (N, N) boolean, symmetric and
false on its diagonal, and a set of nodes is (N,) boolean.
"""

import numpy as np

from salbench.algorithms.parts.scaling import unit
from salbench.compiling import aligned_zeros, kernel


def adjacency(labels: np.ndarray, *, diagonal: bool = True) -> np.ndarray:
    """Return links between the regions that touch. With `diagonal`, a corner is enough."""
    ordered = precedes(labels, diagonal=diagonal)
    return ordered | ordered.T


def precedes(labels: np.ndarray, *, diagonal: bool) -> np.ndarray:
    """Return True at (i, j) if a pixel of i touches one of j that comes later in raster order."""
    ordered = np.zeros((labels.max() + 1,) * 2, bool)
    ordered[labels[:-1, -1], labels[1:, -1]] = True
    _contacts(labels, diagonal, ordered)
    np.fill_diagonal(ordered, False)
    return ordered


def within_hops(links: np.ndarray, hops: int = 2) -> np.ndarray:
    """Return links between the nodes that a path of at most `hops` links joins."""
    # Each node takes the union of its neighbours' rows and its own, packed 64 nodes to a word.
    count = len(links)
    padded = np.zeros((count, count + -count % 64), bool)
    padded[:, :count] = links
    rows = np.packbits(padded, axis=1).view(np.uint64)
    nodes, neighbours = np.divmod(np.flatnonzero(links | np.eye(count, dtype=bool)), count)
    firsts = nodes.searchsorted(np.arange(count))
    for _ in range(hops - 1):
        rows = np.bitwise_or.reduceat(rows.take(neighbours, axis=0), firsts)
    reached = np.unpackbits(rows.view(np.uint8), axis=1, count=count).view(bool)
    np.fill_diagonal(reached, False)
    return reached


def components(links: np.ndarray) -> np.ndarray:
    """Return each node's connected component, numbered in the order of their first nodes."""
    firsts = np.arange(len(links))
    while ((onward := np.where(links, firsts, len(links)).min(axis=1)) < firsts).any():
        firsts = firsts.take(np.minimum(firsts, onward))
    return np.unique(firsts, return_inverse=True)[1].astype(np.int32)


def sides(labels: np.ndarray, *, depth: int = 1) -> np.ndarray:
    """Return the regions with a pixel in the top, bottom, left and right `depth` lines: (4, N)."""
    members = np.zeros((4, labels.max() + 1), bool)
    strips = labels[:depth], labels[-depth:], labels[:, :depth], labels[:, -depth:]
    for side, strip in zip(members, strips, strict=True):
        side[strip] = True
    return members


def border(labels: np.ndarray, *, depth: int = 1) -> np.ndarray:
    """Return the regions with a pixel in the outer `depth` lines."""
    return np.logical_or.reduce(sides(labels, depth=depth))


def clique(members: np.ndarray) -> np.ndarray:
    """Return links between all the members of a set."""
    links = np.outer(members, members)
    np.fill_diagonal(links, False)
    return links


def closed_loop(adjacent: np.ndarray, on_border: np.ndarray) -> np.ndarray:
    """Join the border's nodes, and then link all nodes within two hops (Yang et al. 2013)."""
    return within_hops(adjacent | clique(on_border))


def affinities(links: np.ndarray, distances: np.ndarray, *, sharpness: float = 10) -> np.ndarray:
    """Return exp(−sharpness·d) on the links, and 0 elsewhere. d is stretched to [0, 1] first."""
    weights = np.zeros(links.shape)
    if links.any():
        weights[links] = np.exp(-sharpness * unit(distances[links]))
    return weights


def laplacian(weights: np.ndarray, *, damping: float = 1) -> np.ndarray:
    """Return D − damping·W, where D holds the row sums of W."""
    return np.diag(weights.sum(axis=1)) - damping * weights


def pairwise_distances(points: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """Return the Euclidean distance from each row of `points` to each of `others`, or its own."""
    squares = squared_distances(points, others)
    return np.sqrt(squares, out=squares)


def squared_distances(points: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """Return the squares of `pairwise_distances`."""
    others = points if others is None else others
    squares = np.zeros((len(points), len(others)))
    _add_squares(np.array(points, float, order="C"), np.array(others.T, float, order="C"), squares)
    return squares


def geodesic_from(links: np.ndarray, costs: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Return shortest distances from a virtual node, whose edge to node i costs start[i].

    A cost of inf stands for no edge.

    Here and in `geodesic_between`, a link of cost zero is a link like any other.
    """
    first, second = np.divmod(np.flatnonzero(links), len(links))
    lengths, distances = costs[first, second], start.astype(np.float64)
    while ((onward := distances[first] + lengths) < distances[second]).any():
        np.minimum.at(distances, second, onward)
    return distances


def geodesic_between(links: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Return shortest distances between all pairs of nodes, as float32."""
    lengths = np.where(links, costs, np.inf).astype(np.float32)
    np.fill_diagonal(lengths, 0)
    # Padding each row to whole cache lines keeps the inner loop in vector code.
    count = len(lengths)
    padded = aligned_zeros((count + 1, count + -count % 64), np.float32)
    padded[:-1, :count] = lengths
    _floyd_warshall(padded[:-1], padded[-1])
    return padded[:-1, :count]


@kernel()
def _contacts(labels: np.ndarray, diagonal: bool, ordered: np.ndarray) -> None:
    height, width = labels.shape
    for y in range(height):
        row, below = labels[y], labels[min(y + 1, height - 1)]
        for x in range(width - 1):
            here, right, under, corner = row[x], row[x + 1], below[x], below[x + 1]
            if (here != right) | (here != under) | (here != corner):
                ordered[here, right] = ordered[here, under] = True
                if diagonal & (y + 1 < height):
                    ordered[here, corner] = ordered[right, under] = True


@kernel()
def _add_squares(points: np.ndarray, others_by_axis: np.ndarray, squares: np.ndarray) -> None:
    for i in range(len(points)):
        for axis in range(points.shape[1]):
            value = points[i, axis]
            for j in range(others_by_axis.shape[1]):
                difference = value - others_by_axis[axis, j]
                squares[i, j] += difference * difference


@kernel()
def _floyd_warshall(lengths: np.ndarray, onward: np.ndarray) -> None:
    for via in range(len(lengths)):
        for j in range(len(onward)):
            onward[j] = lengths[via, j]
        for i in range(len(lengths)):
            first = lengths[i, via]
            if first < np.inf:
                for j in range(len(onward)):
                    lengths[i, j] = min(lengths[i, j], first + onward[j])
