"""Learning the kernel of `NAME+saccades` by likelihood, cross-validated.

A histogram of saccades would count twice what the density already explains, such as the short
saccades within one face. So the kernel is the one under which its product with the density makes
the real saccades likeliest. That product's sum is linear in the kernel's gains, so each density is
read once, on rings around the fixations, and a step of the optimiser sees no pixels.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial

import numpy as np

from salbench import workers
from salbench.evaluation.densities.curves import tents
from salbench.evaluation.densities.fitting import shuffled
from salbench.metrics import FixationPool
from salbench.metrics.fixations.blur import Shape
from salbench.metrics.fixations.center_bias import spaced
from salbench.metrics.scanpaths.saccades import (
    DIRECTION_KNOTS,
    LENGTH_KNOTS,
    SaccadeKernel,
    lengths_at,
    on_knots,
)
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.threads import one_thread

DensityOf = Callable[[int, str], np.ndarray]  # from a fold and an image's name

_KNOTS = LENGTH_KNOTS, DIRECTION_KNOTS
_ENOUGH_SACCADES, _ENOUGH_IMAGES = 12_000, 400  # to learn some 400 smooth numbers from
_IMAGES_PER_WORKER = 20  # fewer do not repay starting a process
_FINE = 2  # rings, and places on a ring, between two knots
# Weak priors, in nats, on the steps and bends of the gains' logarithms. They fill in the lengths
# and directions that nobody's saccades had.
_STEP_COST, _BEND_COST, _TURN_COST = 0.05, 2.0, 2.0
_WIDEST_LOG = 20  # so that no gain is 0 in single precision


def cross_validate_kernels(
    folds: Mapping[str, int],
    density_of: DensityOf,
    scanpaths_of: Callable[[str], Scanpaths],
    cores: int = 1,
) -> tuple[SaccadeKernel, ...]:
    """Learn one kernel for each fold of the images, from the other folds' saccades.

    `density_of(fold, image)` must not have learned from that fold's fixations either.
    """
    learn = partial(_kernel_of_fold, folds, density_of, scanpaths_of)
    cores = min(cores, 1 + len(folds) // _IMAGES_PER_WORKER)
    return tuple(workers.in_order(learn, range(max(folds.values()) + 1), cores))


def _kernel_of_fold(
    folds: Mapping[str, int],
    density_of: DensityOf,
    scanpaths_of: Callable[[str], Scanpaths],
    fold: int,
) -> SaccadeKernel:
    import scipy.optimize  # noqa: F401 - as in `fit_model`, before the threads are limited

    def training_images() -> Iterator[tuple[np.ndarray, Scanpaths]]:
        others = [name for name in shuffled(folds) if folds[name] != fold]
        images = saccades = 0
        for name in others:
            scanpaths = scanpaths_of(name)
            if count := len(_landings(scanpaths)):
                yield density_of(fold, name), scanpaths
                images, saccades = images + 1, saccades + count
            if images >= _ENOUGH_IMAGES or saccades >= _ENOUGH_SACCADES:
                return

    with one_thread():
        return learn_kernel(training_images())


class CenterWithoutFold:
    """The `density_of` for `center-fitted`: the centre bias of the other folds' other images."""

    def __init__(self, folds: Mapping[str, int], scanpaths_of: Callable[[str], Scanpaths]) -> None:
        self._folds, self._scanpaths_of = folds, scanpaths_of
        self._pools: dict[int, tuple[list[str], FixationPool]] = {}

    def __call__(self, fold: int, name: str) -> np.ndarray:
        if fold not in self._pools:
            self._pools[fold] = self._pool_without(fold)
        (names, pool), shape = self._pools[fold], self._scanpaths_of(name).shape
        if len(names) < 2:  # there is no other image
            return np.ones(shape)
        return pool.center_bias.density(names.index(name), shape)

    def _pool_without(self, fold: int) -> tuple[list[str], FixationPool]:
        names = [name for name in sorted(self._folds) if self._folds[name] != fold]
        others = {name: self._scanpaths_of(name).scored_part for name in names}
        seen = {name: each for name, each in others.items() if len(each)}
        points, shapes = zip(*((each.points, each.shape) for each in seen.values()), strict=True)
        return list(seen), FixationPool(points, shapes)


def learn_kernel(images: Iterable[tuple[np.ndarray, Scanpaths]]) -> SaccadeKernel:
    """Learn one kernel from pairs of a density and the scanpaths on its image.

    Without any saccades it is flat.
    """
    no_rows = np.empty((0, LENGTH_KNOTS * DIRECTION_KNOTS), np.float32)
    parts = [(no_rows, no_rows), *(_saccades(*image) for image in images)]
    made, offered = (np.concatenate(each) for each in zip(*parts, strict=True))
    logs = _likeliest_logs(made, offered)
    gains = np.exp(logs - logs.max()).reshape(_KNOTS)
    return SaccadeKernel(tuple(map(tuple, gains.tolist())))


def _landings(scanpaths: Scanpaths) -> np.ndarray:
    """Return the indices of the fixations that end the saccades to learn from."""
    indices = np.flatnonzero(scanpaths.chosen & (scanpaths.numbers > 1))
    return indices[spaced(len(indices))] if len(indices) else indices


def _saccades(density: np.ndarray, scanpaths: Scanpaths) -> tuple[np.ndarray, np.ndarray]:
    """Return each saccade's weights on the knots, and the density's mass on them from its start."""
    shape, pixels, landings = scanpaths.shape, scanpaths.points.astype(int), _landings(scanpaths)
    starts = pixels[landings - 1]
    steps = pixels[landings] - starts
    made = _knot_weights(steps[:, 0], steps[:, 1], shape)

    across, down, weights = _rings(shape)
    framed = np.pad((density / density.mean()).astype(np.float32), 1)  # it is 0 outside the image
    rows = (starts[:, 1, None] + down + 1).clip(0, shape[0] + 1)
    columns = (starts[:, 0, None] + across + 1).clip(0, shape[1] + 1)
    offered = framed[rows, columns] @ weights
    # The rings can pass by the pixel that was fixated, which must never be more than certain.
    x, y = pixels[landings].T
    return made, np.maximum(offered, made * framed[y + 1, x + 1, None]) + np.float32(1e-10)


@lru_cache(maxsize=5)
def _rings(shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return whole-pixel steps that stand for all saccades, and the area that each gives a knot."""
    edges = lengths_at(np.arange((LENGTH_KNOTS - 1) * _FINE + 1) / _FINE, shape)
    angles = np.linspace(0, 2 * np.pi, DIRECTION_KNOTS * _FINE, endpoint=False)
    radii = (edges[1:] + edges[:-1]) / 2
    across, down = (np.rint(np.outer(radii, wave(angles))).ravel() for wave in (np.cos, np.sin))
    areas = np.repeat(np.pi * np.diff(edges**2) / len(angles), len(angles)).astype(np.float32)
    return across.astype(int), down.astype(int), _knot_weights(across, down, shape) * areas[:, None]


def _knot_weights(across: np.ndarray, down: np.ndarray, shape: Shape) -> np.ndarray:
    """Return the weights of bilinear interpolation, as an array of shape (saccades, knots)."""
    lengths, directions = on_knots(across, down, shape).astype(np.float32)
    around = tents(directions, DIRECTION_KNOTS + 1)
    around[:, 0] += around[:, -1]
    weights = tents(lengths, LENGTH_KNOTS)[:, :, None] * around[:, None, :-1]
    return weights.reshape(-1, LENGTH_KNOTS * DIRECTION_KNOTS)


def _likeliest_logs(made: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """Return the logarithms of the gains that make the saccades likeliest, under the priors."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    taken, masses, prior = csr_array(made, dtype=float), offered.astype(float), _prior()
    # Knots differ a thousandfold in how many saccades they have. Steps in these units do not.
    units = 1 / np.sqrt(made.sum(axis=0) + 2 * prior.diagonal())

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        logs = steps * units
        gains, pull = np.exp(logs), prior @ logs
        at_landings, totals = taken @ gains, masses @ gains
        gradient = gains * ((1 / totals) @ masses - (1 / at_landings) @ taken) + 2 * pull
        return np.log(totals / at_landings).sum() + pull @ logs, gradient * units

    bounds = np.outer(_WIDEST_LOG / units, [-1, 1])
    start = np.zeros(len(units))
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8}
    )
    return found.x * units


def _prior() -> np.ndarray:
    """Return the matrix of the priors' quadratic cost."""
    lengths, directions = np.eye(LENGTH_KNOTS), np.eye(DIRECTION_KNOTS)
    steps, bends = np.diff(lengths, axis=0), np.diff(lengths, 2, axis=0)
    turns = directions - np.roll(directions, 1, axis=0)
    outwards = _STEP_COST * steps.T @ steps + _BEND_COST * bends.T @ bends
    return np.kron(outwards, directions) + np.kron(lengths, _TURN_COST * turns.T @ turns)
