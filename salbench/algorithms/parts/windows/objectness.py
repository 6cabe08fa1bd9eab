"""Objectness: windows, each with the probability that it holds an object.

B. Alexe, T. Deselaers and V. Ferrari, "Measuring the objectness of image windows", TPAMI 34(11),
2012, with the learned constants of the authors' release 2.2.

Deviations: the likelihood tables are smoothed to a few knots, and a window is one pixel narrower
and lower than the release's, which puts its edges and its surround's on a coarse lattice.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

import cv2
import numpy as np

from salbench.algorithms.parts.colours.colour import grey
from salbench.algorithms.parts.contours.edges import canny
from salbench.algorithms.parts.regions.segmentation import felzenszwalb
from salbench.algorithms.parts.windows import window_cues
from salbench.algorithms.parts.windows.window_sampling import THRESHOLDS, sample_windows
from salbench.compiling import kernel

# Multi-scale saliency, colour contrast, edge density, superpixel straddling.
Cue = Literal["ms", "cc", "ed", "ss"]

PRIOR = 0.0797
MOST_OVERLAP = 0.5
BLOCK = 64  # kept boxes that are tested at once, as a vector

# ln p(bin | object) / p(bin | background), at the bins between which it is interpolated.
# fmt: off
LOG_RATIOS: dict[Cue, dict[int, float]] = {
    "ms": {0: -1.78, 2: -1.26, 5: -0.99, 10: -0.62, 15: -0.49, 20: -0.04, 30: 0.42, 40: 0.59,
           50: 0.67, 75: 0.85, 100: 1.07, 150: 1.23, 200: 1.20, 250: 1.73},
    "cc": {0: -2.21, 1: -0.61, 3: -0.95, 5: -0.90, 10: -0.61, 15: -0.22, 20: 0.01, 30: 0.19,
           40: 0.65, 50: 0.89, 60: 1.16, 80: 1.72, 100: 1.92, 120: 2.35},
    "ed": {0: -3.72, 1: -1.69, 2: -1.53, 4: -1.58, 6: -1.12, 8: -1.03, 10: -1.24, 12: -1.52,
           20: -0.92, 30: -0.27, 40: 0.25, 50: 0.67, 60: 1.16, 80: 2.09},
    "ss": {0: -3.51, 1: -2.69, 4: -2.45, 8: -2.00, 12: -1.89, 16: -1.64, 20: -0.94, 24: -0.21,
           28: 0.11, 36: 0.52, 44: 0.89, 52: 1.12, 60: 1.51, 70: 2.00, 80: 2.31, 90: 2.40},
}
# fmt: on
TABLES = {
    cue: np.interp(np.arange(max(knots) + 1), list(knots), list(knots.values()))
    for cue, knots in LOG_RATIOS.items()
}


@dataclass(frozen=True)
class Windows:
    """Scored boxes, the best first."""

    boxes: np.ndarray  # (n, 4): left, top, right, bottom; the whole image is (0, 0, W, H)
    scores: np.ndarray  # (n,) probabilities


def objectness(
    image: np.ndarray,
    rng: np.random.Generator,
    *,
    cues: Collection[Cue] = ("ms", "cc", "ed"),
    candidates: int = 100_000,
    keep: int = 1000,
    suppress: bool = True,
    smallest: int = 2,
    edge_bins: float = 2,
) -> Windows:
    """Return the best `keep` of about `candidates` windows of a uint8 RGB image.

    With `suppress`, one that overlaps a better one is dropped, so fewer may be left. `smallest` is
    a window's least side in grid cells. `edge_bins` is the number of likelihood bins per unit of
    edge density: the release looks up with 2 a table that it trained with 20.
    """
    bins_per_unit = {"ms": 1, "cc": 100, "ed": edge_bins, "ss": 100}
    scorers = {cue: _scorer(cue, image) for cue in cues if cue != "ms"}
    per_map = -(-candidates // (3 * len(THRESHOLDS)))
    all_boxes, all_odds = [], []
    for boxes, saliency in sample_windows(image, per_map, rng, smallest=smallest):
        log_odds = np.full(len(boxes), np.log(PRIOR / (1 - PRIOR)))
        for cue in cues:
            scores = saliency if cue == "ms" else scorers[cue](boxes)
            log_odds += log_ratio(cue, scores * bins_per_unit[cue])
        all_boxes.append(boxes.T)
        all_odds.append(log_odds)
    boxes, log_odds = np.hstack(all_boxes).T, np.concatenate(all_odds)
    best = _falling_order(log_odds)
    best = best[without_overlaps(boxes.T.take(best, axis=1).T, keep)] if suppress else best[:keep]
    return Windows(boxes[best], 1 / (1 + np.exp(-log_odds[best])))


def log_ratio(cue: Cue, bins: np.ndarray) -> np.ndarray:
    """Return the evidence for an object in a cue's scores, which are given in units of its bins."""
    return TABLES[cue].take((bins + 0.5).astype(np.int64), mode="clip")


def without_overlaps(boxes: np.ndarray, most: int) -> np.ndarray:
    """Choose up to `most` boxes by index, skipping any whose IoU with an earlier one is over ½."""
    kept, chosen = np.zeros((5, most + BLOCK), np.float32), np.empty(most, np.int64)
    return chosen[: _suppress(boxes.T.astype(np.float32, order="C"), kept, chosen)]


def gaussian_map(
    windows: Windows,
    shape: tuple[int, ...],
    *,
    relative_to: Literal["window", "image"] = "window",
    spread: float = 0.25,
    cut_off: bool = False,
) -> np.ndarray:
    """Return the sum of a Gaussian on each window's centre, as high as its score.

    σ is `spread` times the sides of the window or the image. `cut_off` ends it at the window.
    """
    profiles = []
    for axis, length in (1, shape[0]), (0, shape[1]):
        start, end = windows.boxes[:, axis::2].T.astype(np.float32)[..., None]
        offsets = np.arange(0.5, length, dtype=np.float32) - (start + end) / 2
        sigma = spread * (end - start if relative_to == "window" else length)
        inside = np.abs(offsets) <= (end - start) / 2 if cut_off else None
        profile = np.square(offsets, out=offsets)
        profile *= -0.5 / sigma**2
        # The floor keeps the products clear of subnormal numbers, which are very slow.
        np.exp(profile.clip(-30, 0, out=profile), out=profile)
        profiles.append(profile if inside is None else np.multiply(profile, inside, out=profile))
    rows, columns = profiles
    return (rows.T * windows.scores.astype(np.float32)) @ columns


def coverage(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Count how many of the boxes cover each pixel."""
    left, top, right, bottom = window_cues.whole_pixels(boxes, shape).T
    steps = np.zeros((shape[0] + 1, shape[1] + 1), np.float32)
    for corner, sign in (
        ((top, left), 1),
        ((top, right), -1),
        ((bottom, left), -1),
        ((bottom, right), 1),
    ):
        np.add.at(steps.ravel(), np.ravel_multi_index(corner, steps.shape), np.float32(sign))
    return cv2.integral(steps, sdepth=cv2.CV_32F)[1:-1, 1:-1]


def _scorer(cue: Cue, image: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    if cue == "cc":
        return partial(window_cues.colour_contrast, window_cues.colour_bins(image))
    if cue == "ed":
        return partial(window_cues.edge_density, canny(grey(image)))
    scale = np.sqrt(image.shape[0] * image.shape[1] / 60_000)
    segments = felzenszwalb(image, sigma=0.5 * scale, k=450, min_size=int(200 * scale))
    return partial(window_cues.straddling, segments)


def _falling_order(log_odds: np.ndarray) -> np.ndarray:
    """Return a stable order from high to low, by a radix sort of the odds to three decimals."""
    return np.argsort(np.rint(log_odds * -1000).astype(np.int16), kind="stable")


@kernel(fastmath=True)
def _suppress(edges: np.ndarray, kept: np.ndarray, chosen: np.ndarray) -> int:
    """Fill `chosen` with the boxes that overlap no earlier choice, and return their number.

    `kept` takes their edges and areas. Its zeros overlap nothing.
    """
    count, zero = 0, np.float32(0)
    for index in range(edges.shape[1]):
        left, top = edges[0, index], edges[1, index]
        right, bottom = edges[2, index], edges[3, index]
        area = (right - left) * (bottom - top)
        for first in range(count - count % BLOCK, -1, -BLOCK):
            clashes = False
            for offset in range(BLOCK):
                k = np.uint64(first + offset)
                across = max(min(right, kept[2, k]) - max(left, kept[0, k]), zero)
                down = max(min(bottom, kept[3, k]) - max(top, kept[1, k]), zero)
                union = area + kept[4, k] - across * down
                clashes |= across * down > np.float32(MOST_OVERLAP) * union
            if clashes:
                break
        else:
            for edge in range(4):
                kept[edge, count] = edges[edge, index]
            kept[4, count], chosen[count] = area, index
            count += 1
            if count == len(chosen):
                break
    return count
