"""The minimum cut of a graph, exactly.

D. Hochbaum, "The pseudoflow algorithm: a new algorithm for the maximum-flow problem", Operations
Research 56(4), 2008, taking the highest label first. The nodes form trees, and only a root holds
an excess or a deficit. A tree with an excess hangs itself on a node one label lower and pushes its
excess to the new root, breaking wherever an arc fills. If it finds no such node, its labels rise.
"""

from typing import NamedTuple

import numpy as np

from salbench.compiling import kernel

NONE = np.iinfo(np.uint32).max  # no arc or node; and the label of a node that is inside the cut


class Network(NamedTuple):
    """Each edge as two arcs, in the order of the nodes that they leave."""

    starts: np.ndarray  # each node's first arc, then the number of arcs
    heads: np.ndarray
    reverses: np.ndarray
    capacities: np.ndarray


def network(count: int, first: np.ndarray, second: np.ndarray, capacities: np.ndarray) -> Network:
    """Return the network of `count` nodes with undirected edges between `first` and `second`."""
    degrees = np.bincount(first, minlength=count) + np.bincount(second, minlength=count)
    starts = np.append(0, degrees.cumsum()).astype(np.uint32)
    heads, reverses = np.empty((2, starts[-1]), np.uint32)
    result = Network(starts, heads, reverses, np.empty(starts[-1]))
    _add_arcs(first, second, capacities, starts.copy(), *result[1:])
    return result


def best_set(graph: Network, gains: np.ndarray) -> np.ndarray:
    """Return the nodes whose gains most exceed the capacity of the edges that leave them."""
    count = len(gains)
    labels = (gains > 0).astype(np.uint32)
    population = np.bincount(labels, minlength=count + 3)
    links = np.full((5, count + 3), NONE, np.uint32)
    _flow(*graph[:3], graph.capacities.copy(), gains.astype(float), labels, population, links)
    return labels == NONE


@kernel()
def _add_arcs(
    first: np.ndarray,
    second: np.ndarray,
    edge_capacities: np.ndarray,
    free: np.ndarray,
    heads: np.ndarray,
    reverses: np.ndarray,
    capacities: np.ndarray,
) -> None:
    for edge in range(len(first)):
        one, other = np.uint32(first[edge]), np.uint32(second[edge])
        out, back = free[one], free[other]
        free[one], free[other] = out + 1, back + 1
        heads[out], heads[back] = other, one
        reverses[out], reverses[back] = back, out
        capacities[out] = capacities[back] = edge_capacities[edge]


@kernel()
def _enqueue(root: np.uint32, label: np.uint32, links: np.ndarray) -> None:
    """Put a root with an excess at the back of its label's queue."""
    following, fronts, backs = links[2], links[3], links[4]
    if fronts[label] == NONE:
        fronts[label] = root
    else:
        following[backs[label]] = root
    backs[label], following[root] = root, NONE


@kernel()
def _flow(
    starts: np.ndarray,
    heads: np.ndarray,
    reverses: np.ndarray,
    room: np.ndarray,
    excess: np.ndarray,
    labels: np.ndarray,
    population: np.ndarray,
    links: np.ndarray,
) -> None:
    """Push the excesses until the cut is found. The nodes inside it then have the label NONE.

    `population` counts the nodes of each label, and `room` is what each arc can still take.
    """
    parents, upward, following, fronts = links[0], links[1], links[2], links[3]
    one, none = np.uint32(1), np.uint32(NONE)
    for index in range(len(labels)):
        if labels[index]:
            _enqueue(np.uint32(index), one, links)
    level = one
    while True:
        while level and fronts[level] == none:
            level = np.uint32(level - 1)
        root = fronts[level]
        if root == none:
            return
        fronts[level] = following[root]
        if level and not population[level - 1]:
            # With a gap in the labels, no node above it can reach a deficit.
            for index in range(len(labels)):
                labels[index] = none if labels[index] >= level else labels[index]
            fronts[level] = none
            for index in range(level, len(population)):
                if not population[index]:
                    break
                population[index] = 0
            continue

        # Search the part of the tree that has the root's label, raising each node left behind.
        node, arc = root, starts[root]
        while True:
            if arc == starts[node + 1]:
                labels[node] += 1
                population[level] -= 1
                population[level + 1] += 1
                if node == root:
                    break
                node, arc = parents[node], np.uint32(reverses[upward[node]] + 1)
            elif (labels[heads[arc]] + 1 == level) & (room[arc] > 0):
                break
            elif (labels[heads[arc]] == level) & (upward[heads[arc]] == reverses[arc]):
                node, arc = heads[arc], starts[heads[arc]]
            else:
                arc = np.uint32(arc + 1)
        if labels[root] > level:
            level = labels[root]
            _enqueue(root, level, links)
            continue

        # Hang the tree from that arc, turning round the path to its old root.
        while parents[node] != none:
            parent, old = parents[node], upward[node]
            parents[node], upward[node] = heads[arc], arc
            node, arc = parent, reverses[old]
        parents[root], upward[root] = heads[arc], arc

        amount, excess[root] = excess[root], 0.0
        while amount > 0 and parents[node] != none:
            parent, arc = parents[node], upward[node]
            if amount > room[arc]:
                amount, excess[node] = room[arc], amount - room[arc]
                parents[node] = upward[node] = none
                _enqueue(node, labels[node], links)
            room[arc] -= amount
            room[reverses[arc]] += amount
            node = parent
        if excess[node] <= 0 < excess[node] + amount:
            _enqueue(node, labels[node], links)
        excess[node] += amount
