"""ITTI: centre-surround contrast of colour, intensity and orientation, favouring lone peaks.

L. Itti, C. Koch and E. Niebur, "A model of saliency-based visual attention for rapid scene
analysis", IEEE TPAMI 20(11), 1998, in the version that Harel ships with GBVS.

That version departs from the paper: it has two pairs of scales for the paper's six, squares the
differences, counts the global maximum among the local ones, and blurs the result. Other programs of
this name give quite different maps, and Qian et al. (2013) do not say which they ran.
"""

import numpy as np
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

CENTRES_AND_SURROUNDS = ((2, 4), (3, 5))
PIXELS_PER_CELL = 8
PEAK = 10


class Parameters(MethodParameters):
    min_side = 128

    smoothing: float = Field(0.03, gt=0, le=1, description="σ of the blur, over the longer side")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    shape = image.shape[:2]
    grid = grid_shape(shape, int(max(shape) / PIXELS_PER_CELL + 0.5))
    levels = pyramid(image, np.max(CENTRES_AND_SURROUNDS))
    master = np.zeros(grid, np.float32)
    for channel in colours, intensity, edges:
        conspicuity = np.zeros(grid, np.float32)
        for centre, surround in CENTRES_AND_SURROUNDS:
            for feature in contrasts(channel(levels[centre]), channel(levels[surround]), grid):
                conspicuity += normalise(feature)
        master += normalise(conspicuity)
    return finish(master, shape, smoothing=parameters.smoothing)


def colours(level: np.ndarray) -> np.ndarray:
    """Return the strength of the blue-yellow and the red-green opponency."""
    red, green, blue, brightest = level.transpose(2, 0, 1)
    opponents = (blue - np.minimum(red, green), red - green)
    return np.dstack([np.abs(opponent) / np.maximum(brightest, 1e-12) for opponent in opponents])


def intensity(level: np.ndarray) -> np.ndarray:
    return level[..., 3]


def edges(level: np.ndarray) -> np.ndarray:
    return orientations(intensity(level))


def contrasts(centre: np.ndarray, surround: np.ndarray, grid: tuple[int, int]) -> list[np.ndarray]:
    """Return the squared centre-surround difference of each feature, on the grid."""
    squares = bicubic((centre - bicubic(surround, centre.shape[:2])) ** 2, grid)
    maps = np.atleast_3d(squares).transpose(2, 0, 1).copy()
    return [contrast for contrast in maps if contrast.max() > ROUNDING**2]


def normalise(values: np.ndarray) -> np.ndarray:
    """Apply the paper's N, which promotes a map with one strong peak over one with many."""
    values = PEAK * unit(values)
    inner = values[1:-1, 1:-1]
    beside = np.maximum(values[1:-1, :-2], values[1:-1, 2:])
    around = np.maximum(beside, np.maximum(values[:-2, 1:-1], values[2:, 1:-1]))
    peaks = inner[(inner >= around) & (inner >= 1)]
    if len(peaks) > 1:
        return values * (PEAK - peaks.mean()) ** 2
    return values * PEAK**2 if len(peaks) else values
