"""A model's mean density over the scored images. Shuffled AUC divides each density by it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from salbench import workers
from salbench.metrics import Fixations, ModelDensity
from salbench.metrics.fixations.blur import Shape
from salbench.metrics.fixations.model_density import MeanDensity, stretched_density
from salbench.metrics.scores import Truth
from salbench.threads import one_thread

# The parts are always cut alike, so that the sum's rounding does not depend on the cores.
_IMAGES_PER_PART = 25

ReadSaliency = Callable[[str, Any], Any]  # takes an image's name and its ground truth
ReadSeveral = Callable[[str, Any], Iterable[Any]]


def mean_density_of(
    read: ReadSaliency, truth_of: Callable[[str], Truth], names: Sequence[str], cores: int = 1
) -> MeanDensity | None:
    """Return the mean of a method's densities, at the first image's size.

    Return None for a single image, which has no others to be set against.
    """
    return mean_densities_of(partial(_as_list, read), 1, truth_of, names, cores)[0]


def mean_densities_of(
    read_all: ReadSeveral,
    count: int,
    truth_of: Callable[[str], Truth],
    names: Sequence[str],
    cores: int = 1,
) -> list[MeanDensity | None]:
    """Return `mean_density_of` for `count` methods, whose maps `read_all` gives together."""
    first = truth_of(names[0])
    if len(names) < 2 or not isinstance(first, Fixations):
        return [None] * count
    starts = range(0, len(names), _IMAGES_PER_PART)
    parts = [names[start : start + _IMAGES_PER_PART] for start in starts]
    totals, is_resized = np.zeros((count, *first.shape)), False
    add_up = partial(_add_up, read_all, count, truth_of, first.shape)
    # A few parts at a time, since each gives arrays of the image's size.
    step = max(2, 8 // count) * cores
    for start in range(0, len(parts), step):
        for sums, has_other_sizes in workers.in_order(add_up, parts[start : start + step], cores):
            totals += sums
            is_resized |= has_other_sizes
    return [MeanDensity(total / total.sum(), is_resized) for total in totals]


def _as_list(read: ReadSaliency, name: str, truth: Truth) -> list[Any]:
    return [read(name, truth)]


def _add_up(
    read_all: ReadSeveral,
    count: int,
    truth_of: Callable[[str], Truth],
    shape: Shape,
    names: Sequence[str],
) -> tuple[np.ndarray, bool]:
    """Return each method's sum of some images' densities, and whether any had another shape."""
    totals, is_resized = np.zeros((count, *shape)), False
    with one_thread():
        for name in names:
            truth = truth_of(name)
            for total, density in zip(totals, read_all(name, truth), strict=True):
                if isinstance(density, ModelDensity):
                    total += stretched_density(density.at_size(truth.shape), shape)
                    is_resized |= truth.shape != shape
    return totals, is_resized
