"""What a trainer gets from a data set. This file's code is part of the key of all learned data."""

from functools import cache, partial

import numpy as np

from salbench.algorithms import learned
from salbench.datasets.dataset import Dataset


def examples_of(dataset: Dataset) -> list[learned.Example]:
    """Return an example for each image. Nothing is read until the trainer asks for it."""
    read_fixations = cache(dataset.read_fixations)

    def points(name: str) -> np.ndarray:
        return read_fixations()[name][0].astype(int)

    readers = dataset.read_photo, points, dataset.read_mask
    return [learned.Example(*(partial(read, name) for read in readers)) for name in dataset.names]
