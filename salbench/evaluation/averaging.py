"""A model's mean density over the scored images. Shuffled AUC divides each density by it."""

from collections.abc import Callable, Sequence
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
_IMAGES_PER_PART = 40

ReadSaliency = Callable[[str, Any], Any]  # takes an image's name and its ground truth


def mean_density_of(
    read: ReadSaliency, truth_of: Callable[[str], Truth], names: Sequence[str], cores: int = 1
) -> MeanDensity | None:
    """Return the mean of a method's densities, at the first image's size.

    Return None for a single image, which has no others to be set against.
    """
    first = truth_of(names[0])
    if len(names) < 2 or not isinstance(first, Fixations):
        return None
    starts = range(0, len(names), _IMAGES_PER_PART)
    parts = [names[start : start + _IMAGES_PER_PART] for start in starts]
    total, is_resized = np.zeros(first.shape), False
    add_up = partial(_add_up, read, truth_of, first.shape)
    # A few parts at a time, since each gives an array of the image's size.
    step = 8 * cores
    for start in range(0, len(parts), step):
        for part in workers.in_order(add_up, parts[start : start + step], cores):
            total += part.values
            is_resized |= part.is_resized
    return MeanDensity(total / total.sum(), is_resized)


def _add_up(
    read: ReadSaliency, truth_of: Callable[[str], Truth], shape: Shape, names: Sequence[str]
) -> MeanDensity:
    """Return the sum of some images' densities, each stretched to one shape."""
    total, is_resized = np.zeros(shape), False
    with one_thread():
        for name in names:
            truth = truth_of(name)
            if isinstance(density := read(name, truth), ModelDensity):
                total += stretched_density(density.at_size(truth.shape), shape)
                is_resized |= truth.shape != shape
    return MeanDensity(total, is_resized)
