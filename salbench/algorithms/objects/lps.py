"""LPS: labels spread from the border and, where that is not decisive, from objectness too.

H. Li, H. Lu, Z. Lin, X. Shen and B. Price, "Inner and inter label propagation: salient object
detection in the wild", TIP 24(10), 2015.

It follows the first author's program, which leaves out the paper's L0 smoothing. Deviation:
objectness has smoothed likelihood tables.
"""

import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import RegionParameters, Sharpness, SuperpixelCount
from salbench.algorithms.parts.ambiguity import ambiguity
from salbench.algorithms.parts.colours.colour import lab, lab_planes
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.propagation.closed_loop import closed_loop_weights, transitions
from salbench.algorithms.parts.regions.superpixels import areas, centroids, means, slic
from salbench.algorithms.parts.scaling import unit
from salbench.algorithms.parts.windows.objectness import gaussian_map, objectness
from salbench.compiling import kernel

FRAME_REACH = 60
DROPPED_BORDER = 0.3
# Labels tend to 1 everywhere, so the stopping rule is part of the method: propagation ends when
# the variance over this many sweeps, averaged over the nodes, falls to this level.
HISTORY, SETTLED = 20, 1e-6
# How many of its weakest nodes each propagation hands to the other after a sweep.
NEW_OBJECT_SEEDS, NEW_BACKGROUND_SEEDS, NEW_BACKGROUND_SEEDS_IF_FEWER = 2, 150, 100
BACKGROUND_SHARE = 0.6
COLOUR_DECAY, SPATIAL_DECAY = 0.2, 0.01


class Parameters(RegionParameters):
    superpixels: SuperpixelCount = 205
    sharpness: Sharpness = 10
    ambiguous: float = Field(1.6, ge=1, le=5, description="ambiguity from which objectness is used")
    object_level: float = Field(0.8, ge=0, lt=1, description="objectness above which a node seeds")


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    box = frames.inside_canny_frame(image, reach=FRAME_REACH)
    inside = np.ascontiguousarray(image[box])
    labels = slic(inside, parameters.superpixels)
    if labels.max() == 0:
        return np.zeros(image.shape[:2])
    weights = closed_loop_weights(inside, labels, sharpness=parameters.sharpness)
    steps = transitions(weights)
    background = border_seeds(weights, graphs.border(labels))
    values = 1 - unit(inner_propagation(steps, background))

    if ambiguity(values, areas(labels)) >= parameters.ambiguous:
        heat = gaussian_map(objectness(inside, rng), labels.shape, cut_off=True)
        objects = unit(means(labels, heat)) > parameters.object_level
        values = co_transduction(steps, background, objects)
    return frames.uncrop(unit(pixel_saliency(inside, labels, values)), box, image.shape)


def border_seeds(weights: np.ndarray, on_border: np.ndarray) -> np.ndarray:
    """Return the border's nodes, except those that are least like the rest of it."""
    members = np.flatnonzero(on_border)
    ranked = members[weights[np.ix_(members, members)].sum(axis=1).argsort(kind="stable")]
    seeds = on_border.copy()
    seeds[ranked[: max(0, int(DROPPED_BORDER * len(members)) - 1)]] = False
    return seeds


def inner_propagation(steps: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Spread the label of the seeds over the graph, until the values have settled."""
    values, history = seeds.astype(float), np.zeros((HISTORY + 1, len(seeds)))
    sweep = 0
    while _sweep(steps, seeds, values, history, sweep) > SETTLED:
        sweep += 1
    return values


def co_transduction(steps: np.ndarray, background: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """Spread both labels, each taking as new seeds the nodes that the other has reached least."""
    seeds = np.array([background, objects])
    values, histories = seeds.astype(float), np.zeros((2, HISTORY + 1, len(steps)))
    enough = len(steps) >= NEW_BACKGROUND_SEEDS
    handed_over = NEW_BACKGROUND_SEEDS if enough else NEW_BACKGROUND_SEEDS_IF_FEWER
    sweep, variance = 0, np.inf
    while variance > SETTLED:
        variance = min(_sweep(steps, seeds[k], values[k], histories[k], sweep) for k in (0, 1))
        least_background, least_object = values.argsort(axis=1, kind="stable")
        seeds[0, least_object[:handed_over]] = seeds[1, least_background[:NEW_OBJECT_SEEDS]] = True
        values[seeds] = 1
        sweep += 1
    return unit(BACKGROUND_SHARE * (1 - unit(values[0])) + (1 - BACKGROUND_SHARE) * unit(values[1]))


def pixel_saliency(image: np.ndarray, labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each pixel's weighted mean over the superpixels that touch its own."""
    adjacent = graphs.adjacency(labels)
    # The program compares a pixel's (row, column) with a centroid's (column, row).
    centres = np.hstack([lab(means(labels, image), "709"), centroids(labels)[:, ::-1]])
    centres, values = centres.astype(np.float32), values.astype(np.float32)
    by_region = labels.astype(np.uint16).argsort(axis=None, kind="stable")
    colours = lab_planes(image, "709").reshape(3, -1).take(by_region, axis=1)
    rows = by_region // labels.shape[1]
    pixels = np.vstack([colours, rows, by_region - rows * labels.shape[1]], dtype=np.float32)

    grouped, result = np.empty((2, labels.size), np.float32)
    ends = areas(labels).cumsum()
    for neighbours, start, end in zip(adjacent, [0, *ends[:-1]], ends, strict=True):
        near = np.flatnonzero(neighbours)
        weights = np.empty((len(near), end - start), np.float32)
        _log_weights(pixels, start, centres.take(near, axis=0), weights)
        np.exp(weights, out=weights)
        np.divide(values.take(near) @ weights, weights.sum(axis=0), out=grouped[start:end])
    result[by_region] = grouped
    return result.reshape(labels.shape)


@kernel(fastmath=True)
def _sweep(
    steps: np.ndarray, seeds: np.ndarray, values: np.ndarray, history: np.ndarray, sweep: int
) -> float:
    """Update the free nodes in order and in place. Return the mean variance of their history.

    The last row of `history` takes the mean of the others.
    """
    count, average = len(values), history[-1]
    for i in range(count):
        if not seeds[i]:
            total = 0.0
            for j in range(count):
                total += steps[i, j] * values[j]
            values[i] = total
        history[sweep % HISTORY, i], average[i] = values[i], 0
    for past in range(HISTORY):
        for i in range(count):
            average[i] += history[past, i] / HISTORY
    squares = 0.0
    for past in range(HISTORY):
        for i in range(count):
            squares += (history[past, i] - average[i]) ** 2
    return squares / (HISTORY * count)


@kernel()
def _log_weights(pixels: np.ndarray, start: int, centres: np.ndarray, logs: np.ndarray) -> None:
    """Fill `logs` with the log weight of each centre for each pixel from `start` on.

    `pixels` is (5, n) and `centres` is (k, 5). Both hold L, a, b and two coordinates.
    """
    for k in range(len(centres)):
        c0, c1, c2, c3, c4 = centres[k]
        for offset in range(logs.shape[1]):
            p = np.uint64(start + offset)
            colour = (pixels[0, p] - c0) ** 2 + (pixels[1, p] - c1) ** 2 + (pixels[2, p] - c2) ** 2
            space = (pixels[3, p] - c3) ** 2 + (pixels[4, p] - c4) ** 2
            cost = np.float32(COLOUR_DECAY) * np.sqrt(colour)
            cost += np.float32(SPATIAL_DECAY) * np.sqrt(space)
            # The floor keeps a weight within float32.
            logs[k, offset] = max(-cost, np.float32(-80))
