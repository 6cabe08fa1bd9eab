"""GL: global contrast with the border, plus local coding on the samples that this yields.

N. Tong, H. Lu, Y. Zhang and X. Ruan, "Salient object detection via global and local cues", Pattern
Recognition 48(10), 2015.

It follows the authors' program, with its unscaled features. Deviations: objectness has smoothed
likelihood tables, and the graph cuts work on small groups of pixels unless `cut_merges` is 0.
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.objects.parameters import CutMerges, RegionParameters, SuperpixelCount
from salbench.algorithms.parts.colours.colour import lab
from salbench.algorithms.parts.priors import frames
from salbench.algorithms.parts.priors.border_contrast import (
    border_contrast,
    centre_offsets,
    chi_squared,
    combined,
    samples,
)
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.binary_patterns import PATTERNS, uniform_patterns
from salbench.algorithms.parts.regions.graph_cut import pixel_graph, sharpen
from salbench.algorithms.parts.regions.superpixels import histograms, means, paint, slic
from salbench.algorithms.parts.scaling import unit
from salbench.algorithms.parts.windows.objectness import coverage, objectness

DIRECTIONS = 8
BATCH = 2**16  # entries of the covariances that are solved together


class Parameters(RegionParameters):
    superpixels: SuperpixelCount = 100
    windows: int = Field(3000, ge=1, le=100_000, description="objectness windows in the prior")
    regularisation: float = Field(0.1, ge=1e-6, description="β of the locality-constrained coding")
    cut_merges: CutMerges = 1


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    box = frames.inside_plain_rim(image)
    inside = np.ascontiguousarray(image[box])
    labels = slic(inside, parameters.superpixels)
    on_border = graphs.border(labels)
    rgb = means(labels, inside)
    colours = [rgb, lab(rgb, "709x255")]
    patterns = histograms(labels, uniform_patterns(inside), PATTERNS)
    textures = [gradient_histograms(inside, labels), patterns]
    grid = pixel_graph(inside, merges=parameters.cut_merges)

    windows = objectness(
        inside, rng, cues=("ms", "cc", "ss"), keep=parameters.windows, suppress=False, smallest=1
    )
    prior = unit(coverage(windows.boxes, labels.shape))
    distances = combined(
        [graphs.squared_distances(colour, colour[on_border]) for colour in colours]
        + [chi_squared(texture, texture[on_border]) for texture in textures]
    )
    distances[on_border] *= 2
    global_map = sharpen(grid, paint(labels, border_contrast(labels, distances, prior)))

    # The program measures locality by squared offset from the centre, so mirror images coincide.
    features, positions = np.hstack(colours + textures), centre_offsets(labels)
    unlike_foreground, unlike_background = (
        unit(coding_errors(features, positions, codebook, parameters.regularisation))
        for codebook in samples(global_map, labels, on_border)
    )
    local_map = sharpen(grid, paint(labels, unlike_background * (1 - unlike_foreground)))
    return frames.uncrop(unit(global_map + local_map), box, image.shape)


def gradient_histograms(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each region's gradient magnitude by direction, stretched to [0, 1]."""
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    dy, dx = np.gradient(luma)
    sectors = np.floor(np.arctan2(dy, dx) * np.float32(DIRECTIONS / (2 * np.pi))).astype(np.int32)
    sums = histograms(labels, sectors % DIRECTIONS, DIRECTIONS, cv2.magnitude(dx, dy))
    sums -= sums.min(axis=1, keepdims=True)
    spans = sums.max(axis=1, keepdims=True)
    return sums / np.where(spans > 0, spans, 1)


def coding_errors(
    features: np.ndarray, positions: np.ndarray, codebook: np.ndarray, regularisation: float
) -> np.ndarray:
    """Return the squared error of coding each region on the nearest two thirds of the codebook."""
    size = max(1, 2 * codebook.sum() // 3)
    nearest = graphs.pairwise_distances(positions, positions[codebook]).argsort(axis=1)[:, :size]
    squares = graphs.squared_distances(features, features[codebook])
    between = squares[codebook]
    errors = np.zeros(len(features))
    batch = max(1, BATCH // size**2)
    for first in range(0, len(features), batch):
        words = nearest[first : first + batch]
        lengths = np.take_along_axis(squares[first : first + batch], words, axis=1)
        # The words' offsets from the region have these inner products, by the law of cosines.
        covariances = lengths[:, None] + lengths[..., None]
        covariances -= between.take(words[:, None] + len(between) * words[..., None])
        covariances /= 2
        ridges = regularisation * lengths.sum(axis=1)
        systems = covariances + np.where(ridges > 0, ridges, 1)[:, None, None] * np.eye(size)
        codes = np.linalg.solve(systems, np.ones(size))
        codes /= codes.sum(axis=1, keepdims=True)
        errors[first : first + batch] = (codes[:, None] @ covariances @ codes[..., None]).ravel()
    return errors
