"""zhai2021 with stages that the paper lacks.

The paper's estimate runs at several scales, on distances that also see texture and colour
histograms. A logistic model combines it with nine more cues. The scales' log-odds are averaged,
refined by each pixel's colour, smoothed within edges and sharpened. See docs/zhai2021.md.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from salbench.algorithms.objects import zhai2021
from salbench.algorithms.objects.parameters import MOST_SUPERPIXELS
from salbench.algorithms.parts.colours.colour import grey, lab_planes
from salbench.algorithms.parts.filters.domain_transform import domain_transform
from salbench.algorithms.parts.propagation.graphs import squared_distances
from salbench.algorithms.parts.regions.superpixels import (
    centroids,
    histograms,
    means,
    paint,
    renumbered,
    slic_on_lab,
    sums,
)
from salbench.algorithms.parts.scaling import unit

# The sides of a histogram's cell in L, a and b.
CELL = np.array([12.5, 8, 8], np.float32)
# Superpixels count as alike up to about this distance.
ALIKE = 10
# Gradients below this, on a grey scale of [0, 1], are noise.
FAINT = 0.02


class CueWeights(BaseModel):
    """Of the logistic model, as benchmarks/fit_zhai2021_plus.py fits them on the tuning images."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    bias: float = -3.40
    estimate: float = 1.29
    colour: float = 2.67
    spread: float = -1.09
    nearness: float = 0.49
    uprightness: float = 0.32
    lowness: float = 1.05
    off_centre: float = -17.59
    objectness: float = 2.29
    neighbours: float = 2.29
    redness: float = 1.19


class Parameters(zhai2021.Parameters):
    screening: zhai2021.Screening = "none"  # it gains nothing, and takes a fifth of the time
    scales: int = Field(3, ge=1, le=5, description="superpixel counts, a factor of 2 apart")
    texture_weight: float = Field(4, ge=0, le=100, description="of texture in the distances")
    histogram_weight: float = Field(10, ge=0, le=100, description="of histograms in the distances")
    cue_weights: CueWeights = Field(CueWeights(), description="of the logistic model")
    pixel_weight: float = Field(0.4, ge=0, le=10, description="of each pixel's own colour")
    smoothing: float = Field(0.03, ge=0, le=1, description="edge-aware σ, over the longer side")
    edge_contrast: float = Field(20, ge=0.1, description="the step in L that stops the smoothing")
    sharpness: float = Field(4, gt=0, le=100, description="factor on the final log-odds")


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    colours = lab_planes(image)
    cells = colour_cells(colours)
    weights = parameters.cue_weights.model_dump()
    log_odds = np.zeros(image.shape[:2], np.float32)
    for labels, cues in cues_by_scale(image, colours, cells, parameters, rng):
        evidence = np.sum([weights[name] * cue for name, cue in cues.items()], axis=0)
        log_odds += paint(labels, evidence / parameters.scales)

    log_odds += parameters.pixel_weight * colour_evidence(cells, logistic(2 * log_odds))
    if parameters.smoothing:
        log_odds = domain_transform(
            log_odds,
            colours[0],
            spatial_sigma=parameters.smoothing * max(log_odds.shape),
            range_sigma=parameters.edge_contrast,
            rounds=2,
        )
    return unit(logistic(parameters.sharpness * log_odds))


def cues_by_scale(
    image: np.ndarray,
    colours: np.ndarray,
    cells: np.ndarray,
    parameters: Parameters,
    rng: np.random.Generator,
) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Yield each scale's superpixels, and their value of each cue in `CueWeights`."""
    pixel_cues = zhai2021.find_cues(image, parameters, rng)
    gradients = gradient_sizes(grey(image))
    for step in np.arange(parameters.scales) - (parameters.scales - 1) / 2:
        count = min(round(parameters.superpixels * 2**step), MOST_SUPERPIXELS)
        labels = slic_on_lab(colours, count, compactness=parameters.compactness)
        texture = np.log(means(labels, gradients) + FAINT)
        counts = histograms(labels, cells, cells.max() + 1)
        squares = zhai2021.colour_distances(image, labels, parameters) ** 2
        squares += squared_distances(parameters.texture_weight * texture)
        squares += parameters.histogram_weight**2 * squared_hellinger(counts)
        stages = zhai2021.estimate(labels, np.sqrt(squares), pixel_cues, parameters)
        estimate, areas = unit(stages.fused), counts.sum(axis=1)
        positions = (centroids(labels) + 0.5) / labels.shape
        x = positions[:, 1] - 0.5
        middle, off_centre, objectness = means_of_alike(squares, areas, [x, x * x, stages.initial])
        cues = {
            "bias": np.ones_like(estimate),
            "estimate": np.sqrt(estimate),
            "colour": foreground_colour(counts, estimate),
            "spread": np.sqrt(np.maximum(off_centre - middle**2, 0)),  # backgrounds are wide
            "nearness": nearness(positions, areas * (estimate**2 + 1e-9)),
            "uprightness": texture[:, 0] - texture[:, 1],
            "lowness": positions[:, 0],
            "off_centre": off_centre,
            "objectness": objectness,
            "neighbours": stages.adjacent @ estimate / np.maximum(stages.adjacent.sum(axis=1), 1),
            "redness": means(labels, colours[1]) / 50,
        }
        yield labels, cues


def colour_cells(colours: np.ndarray) -> np.ndarray:
    """Return each pixel's cell of a grid in Lab, with the occupied cells numbered from 0."""
    lightness, a, b = (
        (channel / side + 16).astype(np.int32) for channel, side in zip(colours, CELL, strict=True)
    )
    cells = (lightness * 32 + a) * 32 + b
    return renumbered(cells)


def gradient_sizes(luma: np.ndarray) -> np.ndarray:
    """Return the sizes of the derivatives in x and y and of the Laplacian, as (H, W, 3)."""
    return np.abs(
        cv2.merge([cv2.Sobel(luma, -1, 1, 0), cv2.Sobel(luma, -1, 0, 1), cv2.Laplacian(luma, -1)])
    )


def squared_hellinger(counts: np.ndarray) -> np.ndarray:
    """Return the squared Hellinger distance of all pairs: 0 if equal, and 1 if disjoint."""
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True), dtype=np.float32)
    return np.maximum(1 - roots @ roots.T, 0)


def foreground_colour(counts: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Return the mean chance that a superpixel's colours are foreground, at even prior odds."""
    foreground, background = (_shares(weights @ counts) for weights in (estimate, 1 - estimate))
    return counts @ (foreground / (foreground + background)) / counts.sum(axis=1)


def colour_evidence(cells: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Return the log ratio of how common each pixel's colour is in foreground and background."""
    foreground, background = (_shares(sums(cells, weights)) for weights in (chances, 1 - chances))
    return paint(cells, np.log(foreground / background))


def means_of_alike(squares: np.ndarray, areas: np.ndarray, values: list[np.ndarray]) -> np.ndarray:
    """Return each value's mean over the superpixels that look like each superpixel.

    `squares` are the squared distances between them.
    """
    alike = np.exp((squares.astype(np.float32) / -(ALIKE**2)).clip(min=-30)).astype(float)
    return (areas * np.array(values)) @ alike / (areas @ alike)


def nearness(positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return a centre prior that follows the object: a Gaussian of twice the weights' variance."""
    squares = (positions - np.average(positions, axis=0, weights=weights)) ** 2
    variance = np.average(squares, axis=0, weights=weights) + 1e-3
    return np.exp(-(squares / (4 * variance)).sum(axis=1))


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _shares(totals: np.ndarray) -> np.ndarray:
    """Scale a histogram to sum 1, and leave no cell quite empty."""
    return totals / max(totals.sum(), 1e-9) + 1e-5
