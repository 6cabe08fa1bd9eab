"""GBVS: a random walk over each feature map lingers where the map differs from its surroundings.

J. Harel, C. Koch and P. Perona, "Graph-based visual saliency", NIPS 2006, as computed by Harel's
release of July 2012: it weighs edges by plain differences, and raises activations to a power in
place of the paper's second walk.

Deviations: the walk's equilibrium is computed exactly, not by iteration. The monitor curves behind
the DKL colours are interpolated from 18 points. Grey images keep their colour features.
"""

import numpy as np
from numba import njit
from pydantic import Field

from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.filters.pyramids import (
    ROUNDING,
    finish,
    grid_shape,
    orientations,
    pyramid,
)
from salbench.algorithms.parts.filters.resampling import bicubic
from salbench.algorithms.parts.scaling import unit

LEVELS = (2, 3, 4)

# The light that red, green and blue give at the codes 0, 15, ..., 255, in parts of 10,000.
MONITOR = (
    (249, 261, 289, 343, 494, 799, 1188, 1734, 2474,
     3370, 4299, 5188, 5955, 6688, 7273, 7987, 8896, 10000),
    (77, 89, 118, 179, 361, 697, 1134, 1731, 2505,
     3447, 4409, 5311, 6092, 6774, 7395, 8076, 8918, 10000),
    (423, 434, 464, 534, 741, 1091, 1553, 2181, 2963,
     3877, 4758, 5551, 6222, 6894, 7511, 8216, 9020, 10000),
)  # fmt: skip
LIGHT = np.array([np.interp(range(256), range(0, 256, 15), curve) for curve in MONITOR]) / 10000
LIGHT_TO_DKL = np.array(
    [[0.4134, 1.3425, 0.2604], [0.6334, -0.3702, -0.2656], [-0.1708, -0.5278, 0.6956]]
)


class Parameters(MethodParameters):
    min_side = 128

    grid: int = Field(32, ge=8, le=128, description="cells along the longer side")
    reach: float = Field(0.15, ge=0.01, description="σ of a step, over the grid's mean side")
    power: float = Field(1.5, gt=0, le=8, description="exponent that sharpens each activation")
    smoothing: float = Field(0.02, gt=0, le=1, description="σ of the blur, over the longer side")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    grid = grid_shape(image.shape[:2], parameters.grid)
    levels = pyramid(image, max(LEVELS))
    features = np.concatenate([feature_maps(levels[level], grid) for level in LEVELS])
    activations = equilibria(features, sigma=parameters.reach * sum(grid) / 2)
    master = np.sum(activations**parameters.power, axis=0)
    return finish(master, image.shape[:2], smoothing=parameters.smoothing)


def feature_maps(level: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """Return three DKL colours, intensity and four orientations on the grid, each in [0, 1]."""
    intensity = level[..., 3]
    colours = np.dstack([dkl(level[..., :3]), intensity])
    maps = np.dstack([bicubic(colours, grid), bicubic(orientations(intensity), grid)])
    return np.array([unit(m) * (np.ptp(m) > ROUNDING) for m in maps.transpose(2, 0, 1)])


def dkl(rgb: np.ndarray) -> np.ndarray:
    """Convert RGB in [0, 1] to the DKL colours: luminance, red-green and blue-yellow."""
    # The allowance keeps rounding errors from splitting a uniform area between two codes.
    codes = np.maximum(255 * rgb - 255 * ROUNDING, 0).astype(np.uint8)
    light = np.dstack([LIGHT[primary].take(codes[..., primary]) for primary in range(3)])
    return (light @ LIGHT_TO_DKL.T).astype(np.float32)


def equilibria(features: np.ndarray, *, sigma: float) -> np.ndarray:
    """Return the share of its time that a random walk spends in each cell of each map.

    In a map a, the edge between the cells i and j weighs |aᵢ − aⱼ|·exp(−d²/2σ²).

    The weights are symmetric, so a cell's share of the time is its share of their sum.
    """
    offsets = (np.subtract.outer(range(side), range(side)) for side in features.shape[1:])
    down, across = (np.exp(-0.5 * (offset / sigma) ** 2).astype(np.float32) for offset in offsets)
    degrees = _degrees(features.reshape(len(features), -1), down, across)
    degrees[~degrees.any(axis=1)] = 1
    return (degrees / degrees.sum(axis=1, keepdims=True)).reshape(features.shape)


@njit(cache=True, fastmath=True)
def _degrees(features: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Return the sum of the weights of each cell's edges, for each feature."""
    count, cells = features.shape
    width = len(across)
    degrees = np.empty((count, cells))
    nearness = np.empty(cells, np.float32)
    for i in range(cells):
        for y in range(len(down)):
            weight, row, target = down[i // width, y], across[i % width], nearness[y * width :]
            for x in range(width):
                target[x] = weight * row[x]
        for feature in range(count):
            values, total = features[feature], np.float32(0)
            for j in range(cells):
                total += abs(values[i] - values[j]) * nearness[j]
            degrees[feature, i] = total
    return degrees
