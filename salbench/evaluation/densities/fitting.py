"""Learning a method's `Conversion` by likelihood, cross-validated.

Each map is read once, and blurred only at its fixations and on a lattice that stands for its area.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from salbench import workers
from salbench.datasets.clips import sequence_of
from salbench.errors import InputError
from salbench.evaluation.densities.conversion import (
    Conversion,
    as_values,
    map_blur,
    radius,
    stretched,
)
from salbench.evaluation.densities.curves import Curves, best_curves, tents
from salbench.metrics import Fixations
from salbench.metrics.fixations.center_bias import spaced
from salbench.threads import one_thread

FOLDS = 5
_ENOUGH_IMAGES = 400  # to learn some thirty numbers from
_IMAGES_PER_WORKER = 40  # fewer do not repay starting a process
_BLURS = (0.0, *(0.003 * 2 ** (step / 2) for step in range(12)))
_ASPECTS = tuple(2 ** (step / 4) for step in range(-6, 7))
# Of the map's values, where the curve may bend. They crowd at the top, as the fixations do.
_PERCENTILES = (2, 6, 12, 20, 30, 40, 50, 60, 70, 78, 85, 90, 93.5, 96, 97.8, 99, 99.6, 99.9, 100)
_RINGS = 12
_LATTICE = tuple((np.arange(points) + 0.5) / points for points in (56, 72))


@dataclass(frozen=True)
class CrossValidation:
    """One conversion for each fold, learned from the other folds' fixations."""

    conversions: tuple[Conversion, ...]
    folds: dict[str, int]  # by image
    from_all_folds: Conversion | None = None  # for other images; it is never scored on these


def cross_validate(
    names: Sequence[str],
    read_map: Callable[[str], Any],
    read_truth: Callable[[str], Fixations],
    *,
    by_subfolder: bool = False,
    cores: int = 1,
) -> CrossValidation:
    """Learn one conversion for each of the images' `folds_of`."""
    seen = [name for name in shuffled(names) if len(read_truth(name).pixels)]
    folds = folds_of(names, seen, by_subfolder=by_subfolder)
    learned_from = seen[:_ENOUGH_IMAGES]
    fold_of = np.array([folds[name] for name in learned_from])
    cores = min(cores, 1 + len(learned_from) // _IMAGES_PER_WORKER)
    sample = partial(_read_and_sample, read_map, read_truth)
    sampled = workers.in_order(sample, learned_from, cores, preload="salbench.metrics.preloading")
    learner = _Learner(sampled)
    conversions = tuple(learner.learn(fold_of != fold) for fold in range(max(folds.values()) + 1))
    return CrossValidation(conversions, folds, learner.learn(np.ones(learner.images, bool)))


def folds_of(names: Sequence[str], seen: Iterable[str], *, by_subfolder: bool) -> dict[str, int]:
    """Return each image's fold. The images that have fixations, `seen`, are dealt out evenly.

    The folds depend on the images' names alone, so every method gets the same ones. With
    `by_subfolder` the frames of a video stay in one fold, since they are too alike.
    """

    def unit_of(name: str) -> str:
        return sequence_of(name) if by_subfolder else name

    seen = shuffled(seen)
    units = shuffled({unit_of(name) for name in seen})
    fold_of_unit = {unit: index % FOLDS for index, unit in enumerate(units)}
    folds = {name: fold_of_unit.get(unit_of(name), 0) for name in names}
    if len({folds[name] for name in seen[:_ENOUGH_IMAGES]}) < 2:
        what = "subfolders or more, or --units images" if by_subfolder else "images or more"
        raise InputError(f"a cross-validated fit needs fixations on two {what}")
    return folds


def shuffled(names: Iterable[str]) -> list[str]:
    """Return the names in an order that looks random, and is always the same."""
    return sorted(names, key=lambda name: (zlib.crc32(name.encode(errors="replace")), name))


def learn(maps: Sequence[Any], truths: Sequence[Fixations]) -> Conversion:
    """Learn one conversion from all these images, to use on others."""
    pairs = zip(maps, truths, strict=True)
    learner = _Learner(
        [_sampled(saliency, truth) for saliency, truth in pairs if len(truth.pixels)]
    )
    return learner.learn(np.ones(learner.images, bool))


class _Sampled(NamedTuple):
    """One stretched map under each of the blurs."""

    lattice: np.ndarray  # (blurs, points)
    fixated: np.ndarray  # (blurs, fixations)
    places: np.ndarray  # of the fixations: (2, fixations) fractions, down and across
    weights: np.ndarray  # summing to 1
    low: float
    span: float


def _read_and_sample(
    read_map: Callable[[str], Any], read_truth: Callable[[str], Fixations], name: str
) -> _Sampled:
    with one_thread():
        return _sampled(read_map(name), read_truth(name))


def _sampled(saliency: Any, truth: Fixations) -> _Sampled:
    plane, shape, chosen = as_values(saliency, truth.shape), truth.shape, spaced(len(truth.pixels))
    unit = stretched(plane).astype(np.float32)
    unit[unit < 1e-20] = 0  # products with these would be subnormal, and slow
    fixations = np.divmod(truth.pixels[chosen], shape[1])
    rows, columns = (
        np.append((_LATTICE[axis] * shape[axis]).astype(int), fixations[axis]) for axis in (0, 1)
    )
    height, width = map(len, _LATTICE)
    lattice, fixated = [], []
    for share in _BLURS:
        blur = map_blur(share, shape)
        down = blur.down_at(rows, unit)
        across = blur.weights(columns, shape[1]).astype(np.float32)
        lattice.append((down[:height] @ across[:width].T).ravel())
        fixated.append(np.einsum("ij,ij->i", down[height:], across[width:]))
    weights = np.ones(len(chosen)) if truth.weights is None else truth.weights[chosen]
    places = (np.array(fixations) + 0.5) / np.array(shape)[:, None]
    low, span = float(plane.min()), float(np.ptp(plane))
    return _Sampled(
        np.array(lattice), np.array(fixated), places, weights / weights.sum(), low, span
    )


class _Choice(NamedTuple):
    stretch: bool
    blur: int
    aspect: float


class _Learner:
    def __init__(self, sampled: Sequence[_Sampled]) -> None:
        if not sampled:
            raise InputError("none of the images has any fixations")
        self.images = len(sampled)
        self._sampled = sampled
        self._image_of = np.repeat(np.arange(self.images), [len(each.weights) for each in sampled])
        self._weights = np.concatenate([each.weights for each in sampled])
        self._places = np.concatenate([each.places for each in sampled], axis=1)
        self._ranges = np.array([(each.low, each.span) for each in sampled]).T
        self._on_curve = cache(self._find_on_curve)
        self._masses = cache(self._find_masses)

    def learn(self, training: np.ndarray) -> Conversion:
        """Search the blurs, aspects and scalings in turn, with the best curves for each."""
        curves = cache(lambda choice: self._curves(choice, training))

        def loss(choice: _Choice) -> float:
            return round(curves(choice).loss, 7)  # so that rounding errors break no ties

        scalings = (True, False) if np.ptp(self._ranges, axis=1).any() else (True,)
        blurs = range(0, len(_BLURS), 2)
        best = min((_Choice(each, blur, 1.0) for each in scalings for blur in blurs), key=loss)
        while (better := min([best, *_neighbours(best)], key=loss)) != best:
            best = better
        levels, lattice, _ = self._on_curve(best.stretch, best.blur)
        gains = curves(best).gains
        top, middle = np.interp(np.quantile(lattice, [0.99, 0.5]), np.arange(len(gains)), gains)
        return Conversion(
            stretch=best.stretch,
            blur=_BLURS[best.blur],
            levels=tuple(levels.tolist()),
            gains=tuple(gains.tolist()),
            aspect=best.aspect,
            center=tuple(curves(best).center.tolist()),
            top_over_median=float(top / middle),
        )

    def _curves(self, choice: _Choice, training: np.ndarray) -> Curves:
        used = training[self._image_of]
        down, across = self._places[:, used]
        return best_curves(
            self._masses(choice)[training],
            self._on_curve(choice.stretch, choice.blur)[2][used],
            radius(down, across, choice.aspect) * (_RINGS - 1),
            self._weights[used] / training.sum(),
        )

    def _find_on_curve(self, stretch: bool, blur: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the knots, and where among them the lattice and the fixations lie."""
        lattice = np.array([each.lattice[blur] for each in self._sampled], float)
        fixated = np.concatenate([each.fixated[blur] for each in self._sampled], dtype=float)
        if not stretch:
            low, span = self._ranges
            lattice = low[:, None] + span[:, None] * lattice
            fixated = low[self._image_of] + span[self._image_of] * fixated
        levels = _knots(lattice)
        indices = np.arange(len(levels))
        on_lattice, on_fixations = (np.interp(each, levels, indices) for each in (lattice, fixated))
        return levels, on_lattice.astype(np.float32), on_fixations

    def _find_masses(self, choice: _Choice) -> np.ndarray:
        levels, lattice, _ = self._on_curve(choice.stretch, choice.blur)
        radii = radius(_LATTICE[0][:, None], _LATTICE[1], choice.aspect).ravel()
        rings = tents(radii * (_RINGS - 1), _RINGS).astype(np.float32) / len(radii)
        return np.array([tents(each, len(levels)).T @ rings for each in lattice], float)


def _knots(values: np.ndarray) -> np.ndarray:
    low = values.min()
    above = values[values > low]
    if not len(above):
        return np.array([low, low + abs(low) + 1])
    levels = np.append(low, np.percentile(above, _PERCENTILES))
    # A flat area is flat only up to rounding, and knots inside it would fit the rounding.
    return levels[np.diff(levels, prepend=-np.inf) > 1e-5 * (levels - low)]


def _neighbours(choice: _Choice) -> list[_Choice]:
    aspect = _ASPECTS.index(choice.aspect)
    blurs = [blur for blur in (choice.blur - 1, choice.blur + 1) if 0 <= blur < len(_BLURS)]
    aspects = [_ASPECTS[i] for i in (aspect - 1, aspect + 1) if 0 <= i < len(_ASPECTS)]
    return [choice._replace(blur=each) for each in blurs] + [
        choice._replace(aspect=each) for each in aspects
    ]
