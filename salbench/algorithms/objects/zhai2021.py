"""Saliency from optimised foreground cues and a probability estimate.

J. Zhai, J. Zhou and Y. Huo, "Saliency detection based on foreground optimization and probability
estimation", Control and Decision 36(4), 2021, doi:10.13195/j.kzyjc.2019.1101.

Deviations, by `reading` (docs/zhai2021.md gives the reasons):
- all: the σ of eq. 2 is a quarter of a side, not its reciprocal; Pb's gradients are taken on a
  reduced image; and objectness scores fewer candidates.
- corrected: also undoes the inversions of eqs. 17 and 18, which make the object darkest.
- tuned: also changes the scale and form of s in eq. 11, and the weights of eq. 12.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.learned import Learned
from salbench.algorithms.objects.parameters import RegionParameters, SuperpixelCount
from salbench.algorithms.parts.colours.colour import lab
from salbench.algorithms.parts.contours.pb import boundary_probability
from salbench.algorithms.parts.contours.textons import load_textons
from salbench.algorithms.parts.propagation import graphs
from salbench.algorithms.parts.regions.outlines import outline_means, outlines
from salbench.algorithms.parts.regions.superpixels import centroids, means, paint, slic
from salbench.algorithms.parts.scaling import to_8_bits, unit
from salbench.algorithms.parts.windows.objectness import gaussian_map, objectness

# τ of eq. 12 for each reading, in squared Lab units.
TAU = {"printed": 100, "corrected": 100, "tuned": 18}
# A superpixel's local colour scale is its distance to the seventh most similar one, plus 1, over 5.
SCALE_RANK, TYPICAL_SCALE = 7, 5
# Keeps H invertible when part of the graph has no path to a penalised node.
RIDGE = 1e-9

Screening = Annotated[
    Literal["image", "superpixels", "border", "none"],
    Field(description="whose Pb values give Otsu's threshold; none keeps the whole border"),
]


class Parameters(RegionParameters):
    reading: Literal["printed", "corrected", "tuned"] = Field(
        "tuned", description="how far to depart from the printed equations"
    )

    # Fixed by the paper.
    superpixels: SuperpixelCount = 200
    windows: int = Field(1000, ge=1, le=10_000, description="M of eq. 2")
    optimise_foreground: bool = Field(True, description="apply eq. 10")
    theta: float = Field(1, ge=0, le=50, description="θ of eqs. 6 to 8")
    background_weight: float = Field(0.5, ge=0, le=1, description="λ of eq. 19")

    # Left open by the paper.
    compactness: float = Field(30, gt=0, le=100, description="SLIC's weight of position")
    screening: Screening = "image"
    gaussian_size: Literal["window", "image"] = Field(
        "window", description="whose width and height set the σ of eq. 2"
    )
    colour_space: Literal["lab", "rgb"] = Field("lab", description="of c in eqs. 9 and 12")
    lightness_weight: float = Field(0.5, ge=0, le=4, description="factor on Lab's L")
    graph: Literal["closed-loop", "two-hop", "adjacent", "complete"] = Field(
        "closed-loop", description="the pairs that eq. 12 links"
    )
    tau: float | None = Field(None, ge=0.01, description="τ of eq. 12; by default the reading's")
    normalisation: Literal["range", "maximum"] = Field(
        "range", description="what each p is divided by to lie in [0, 1]"
    )
    textons: Learned = Learned("textons")

    # Used by the tuned reading only.
    penalty: float = Field(100, gt=0, le=1e6, description="s of a node taken for background")
    seed_threshold: float = Field(
        0.3, ge=0, le=10, description="S_seed up to this times its mean is taken for background"
    )
    local_scaling: float = Field(0.5, ge=0, le=1, description="how far τ follows local colours")
    link_floor: float = Field(0.002, ge=0, le=1, description="added to w of adjacent pairs")
    degree_power: float = Field(0.25, ge=0, le=0.5, description="w is divided by degrees to this")

    # Shortcuts. The full settings are no limit and 100,000.
    pb_side: int | None = Field(128, ge=32, description="longer side for Pb's gradients")
    candidates: int = Field(10_000, ge=15, le=1_000_000, description="windows scored by objectness")


@dataclass(frozen=True)
class Cues:
    """The two maps that do not depend on the superpixels."""

    boundaries: Callable[[], np.ndarray]  # Pb, which is slow, and so is found only if needed
    objectness: np.ndarray  # O(p) of eq. 2


@dataclass(frozen=True)
class Estimate:
    """The result of every stage, with one value or row for each superpixel."""

    adjacent: np.ndarray  # the pairs that touch
    background: np.ndarray  # the background cues, as booleans
    initial: np.ndarray  # S_in
    seeds: np.ndarray  # S_seed
    from_background: np.ndarray  # S_b
    from_foreground: np.ndarray  # S_f
    fused: np.ndarray  # Sal


def saliency(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    labels, _, result = _run(image, parameters, rng)
    return paint(labels, result.fused)


def stages(
    image: np.ndarray, parameters: Parameters, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return pictures of the pipeline, as in the paper's figure 1."""
    labels, cues, result = _run(image, parameters, rng)
    return {
        "Input": image,
        "Superpixels": np.where(outlines(labels)[..., None], image // 2 + 128, image),
        "Boundaries (Pb)": cues.boundaries(),
        "Background cues": np.where(result.background[labels, None], image, image // 4),
        "Foreground cues": paint(labels, result.initial),
        "Optimised foreground": paint(labels, result.seeds),
        "From background": paint(labels, result.from_background),
        "From foreground": paint(labels, result.from_foreground),
        "Fused": paint(labels, result.fused),
    }


def _run(
    image: np.ndarray, parameters: Parameters, rng: np.random.Generator
) -> tuple[np.ndarray, Cues, Estimate]:
    labels = slic(image, parameters.superpixels, compactness=parameters.compactness)
    cues = find_cues(image, parameters, rng)
    return (
        labels,
        cues,
        estimate(labels, colour_distances(image, labels, parameters), cues, parameters),
    )


def find_cues(image: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> Cues:
    """Return the maps of boundaries and of objectness."""
    textons = load_textons(parameters.textons)
    windows = objectness(image, rng, candidates=parameters.candidates, keep=parameters.windows)
    return Cues(
        cache(lambda: boundary_probability(image, textons, max_side=parameters.pb_side)),
        gaussian_map(windows, image.shape, relative_to=parameters.gaussian_size),  # eq. 2
    )


def colour_distances(image: np.ndarray, labels: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Return ‖cᵢ − cⱼ‖ for every pair of superpixels. RGB runs to 100, like lightness."""
    rgb = means(labels, image)
    if parameters.colour_space == "rgb":
        return graphs.pairwise_distances(rgb / 2.55)
    return graphs.pairwise_distances(lab(rgb) * (parameters.lightness_weight, 1, 1))


def estimate(
    labels: np.ndarray, distances: np.ndarray, cues: Cues, parameters: Parameters
) -> Estimate:
    """Run sections 1.1 to 1.3 of the paper on these superpixels."""
    adjacent = graphs.adjacency(labels)

    # §1.1: background and foreground cues.
    if parameters.screening == "none":
        background = graphs.border(labels)
    else:
        background = background_cues(labels, cues.boundaries(), parameters.screening)
    initial = seeds = unit(means(labels, cues.objectness))  # eq. 3

    # §1.2: foreground optimisation.
    if parameters.optimise_foreground:
        d1 = spatial_bias(labels, initial, parameters.theta)
        d2 = distance_to_background(adjacent, distances, background, initial)
        seeds = unit(initial * d1 * d2)  # eqs. 4 and 10

    # §1.3: probability estimation.
    laplacian = graphs.laplacian(similarities(adjacent, distances, background, parameters))
    from_background, from_foreground = (
        probability(laplacian, s, parameters.normalisation)
        for s in penalties(background, seeds, parameters)
    )
    if parameters.reading == "printed":
        from_background = 1 - from_background  # eq. 17
    weight = parameters.background_weight
    fused = weight * from_background + (1 - weight) * from_foreground  # eq. 19
    return Estimate(adjacent, background, initial, seeds, from_background, from_foreground, fused)


def background_cues(labels: np.ndarray, boundaries: np.ndarray, screening: str) -> np.ndarray:
    """Return the border's superpixels, except those whose outline has a high mean Pb (eq. 1)."""
    border = graphs.border(labels)
    scores = outline_means(labels, boundaries)
    sample = {"image": boundaries, "superpixels": scores, "border": scores[border]}[screening]
    threshold, _ = cv2.threshold(to_8_bits(sample), 0, 1, cv2.THRESH_OTSU)
    kept = border & (to_8_bits(scores) <= threshold)
    return kept if kept.any() else border


def spatial_bias(labels: np.ndarray, initial: np.ndarray, theta: float) -> np.ndarray:
    """Return d₁ of eqs. 5 to 8: a Gaussian fitted to the pixels, weighted by exp(θ·S_in)."""
    weights = paint(labels, np.exp(theta * (initial - 1)))
    exponent = 0
    for marginal, centres in zip(
        (weights.sum(1), weights.sum(0)), centroids(labels).T, strict=True
    ):
        positions = np.arange(len(marginal))
        mean = np.average(positions, weights=marginal)
        variance = np.average((positions - mean) ** 2, weights=marginal)
        exponent += (centres - mean) ** 2 / (2 * variance)
    return np.exp(-exponent)


def distance_to_background(
    adjacent: np.ndarray, distances: np.ndarray, background: np.ndarray, initial: np.ndarray
) -> np.ndarray:
    """Return d₂ of eq. 9: each superpixel's geodesic distance to the background.

    The background is one more node, which is S_in away from each background cue.
    """
    costs = np.zeros(distances.shape)
    if adjacent.any():
        costs[adjacent] = unit(distances[adjacent])
    return graphs.geodesic_from(adjacent, costs, np.where(background, initial, np.inf))


def similarities(
    adjacent: np.ndarray, distances: np.ndarray, background: np.ndarray, parameters: Parameters
) -> np.ndarray:
    """Return the weights of the graph's edges, W of eq. 12."""
    if parameters.graph == "closed-loop":
        links = graphs.closed_loop(adjacent, background)
    elif parameters.graph == "complete":
        links = ~np.eye(len(adjacent), dtype=bool)
    else:
        links = graphs.within_hops(adjacent, 2 if parameters.graph == "two-hop" else 1)
    linked = np.flatnonzero(links)
    exponents = distances.take(linked) ** 2 / (parameters.tau or TAU[parameters.reading])
    weights = np.zeros(links.shape)
    if parameters.reading != "tuned":
        weights.put(linked, np.exp(-exponents.clip(max=30)))
        return weights

    # p grows without bound on a weakly linked node, which then takes the whole range of the map.
    # Each of the three changes below strengthens the links of such nodes.
    rank = min(SCALE_RANK, len(distances) - 1)
    scales = (np.partition(distances, rank)[:, rank] + 1) / TYPICAL_SCALE
    exponents /= np.outer(scales, scales).take(linked) ** parameters.local_scaling
    weights.put(linked, np.exp(-exponents.clip(max=30)))
    weights[adjacent] += parameters.link_floor
    divisors = (weights.sum(axis=1) + RIDGE) ** parameters.degree_power
    return weights / np.outer(divisors, divisors)


def penalties(
    background: np.ndarray, seeds: np.ndarray, parameters: Parameters
) -> tuple[np.ndarray, np.ndarray]:
    """Return the s of eq. 11, which suppresses p: first that for S_b, then that for S_f."""
    if parameters.reading == "printed":
        return 1.0 * background, seeds
    if parameters.reading == "corrected":
        return 1.0 * background, 1 - seeds
    unlikely = seeds <= parameters.seed_threshold * seeds.mean()
    return parameters.penalty * background, parameters.penalty * unlikely


def probability(laplacian: np.ndarray, s: np.ndarray, normalisation: str) -> np.ndarray:
    """Return p = H⁻¹·1 with H = Q − W + S (eq. 16), scaled to [0, 1]."""
    p = np.linalg.solve(laplacian + np.diag(s + RIDGE), np.ones(len(s)))
    return unit(p) if normalisation == "range" else p / p.max()
