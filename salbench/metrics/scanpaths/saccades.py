"""A kernel of saccade length and direction, which makes a next-fixation model of any density."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from salbench.metrics.fixations.blur import Shape
from salbench.metrics.fixations.model_density import ModelDensity

LENGTH_KNOTS, DIRECTION_KNOTS = 18, 24
# Lengths are shares of the longer side. Knots are evenly spaced up to about this one, and
# logarithmically from there to the diagonal of a square.
_SHORT = 0.01
_KNOT_STEP = np.log1p(np.sqrt(2) / _SHORT) / (LENGTH_KNOTS - 1)


@dataclass(frozen=True)
class SaccadeKernel:
    """How much likelier a pixel is to be fixated, by where it lies from the last fixation.

    `gains` has a row for each knot of length and a column for each knot of direction. The kernel is
    bilinear between them.
    """

    gains: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        assert np.shape(self.gains) == (LENGTH_KNOTS, DIRECTION_KNOTS)

    def times(self, density: np.ndarray) -> "SaccadeModel":
        """Return the next-fixation model that multiplies a density of the image's size by this."""
        from salbench.metrics.scanpaths.kernels import interpolate  # which imports Numba

        values = ModelDensity(density).values
        lengths, directions = _every_saccade_on_knots(values.shape)
        # A full turn leads back to the first direction. The last row and column are only spare.
        around = np.pad(self.gains, ((0, 1), (0, 2)), mode="wrap")
        table = np.empty_like(lengths)
        interpolate(around, lengths.ravel(), directions.ravel(), table.ravel())
        return SaccadeModel(values, table)


@dataclass(frozen=True, eq=False)
class SaccadeModel:
    """A density times a kernel around the last fixation. The first fixation has no kernel."""

    density: np.ndarray
    # The kernel's value for every saccade that fits the image. Its middle is that of no movement.
    table: np.ndarray

    def __call__(self, history: np.ndarray) -> np.ndarray:
        if not len(history):
            return self.density
        (top, left), (height, width) = self.corner(history), self.density.shape
        return self.density * self.table[top : top + height, left : left + width]

    def corner(self, history: np.ndarray) -> tuple[int, int]:
        """Return the row and the column of `table` that lie on the image's first pixel."""
        (x, y), (height, width) = history[-1], self.density.shape
        return height - 1 - int(y), width - 1 - int(x)


def on_knots(across: np.ndarray, down: np.ndarray, shape: Shape) -> np.ndarray:
    """Return where saccades of so many pixels lie among the knots of length and of direction.

    A place is a knot's index with a fraction. Directions run anticlockwise from rightwards.
    """
    lengths = np.log1p(np.hypot(across, down) / (max(shape) * _SHORT)) / _KNOT_STEP
    turns = np.arctan2(-down, across) / (2 * np.pi) % 1
    return np.array([lengths, turns * DIRECTION_KNOTS])


def lengths_at(places: np.ndarray, shape: Shape) -> np.ndarray:
    """Return the lengths in pixels at some places among the knots."""
    return np.expm1(places * _KNOT_STEP) * (max(shape) * _SHORT)


@lru_cache(maxsize=2)
def _every_saccade_on_knots(shape: Shape) -> np.ndarray:
    """Return `on_knots` for every saccade that fits an image, laid out as a model's `table`."""
    downs, across = (np.arange(1 - side, side) for side in shape)
    places = np.empty((2, len(downs), len(across)), np.float32)
    for row, down in enumerate(downs):  # all at once would take several times the memory
        places[:, row] = on_knots(across, np.array(down), shape)
    return places
