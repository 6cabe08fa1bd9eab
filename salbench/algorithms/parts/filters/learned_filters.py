"""Reading a bank of RGB filters that may come from a user's own file."""

import numpy as np

from salbench.algorithms import learned
from salbench.errors import InputError

# Every method's working image is at least this large.
WIDEST = 32


def load_filters(source: learned.Learned) -> np.ndarray:
    """Return the (count, side, side, 3) array named `filters`."""
    filters = learned.numbers(source, "filters")
    shape = filters.shape
    if len(shape) != 4 or not filters.size or shape[1] != shape[2] or shape[3] != 3:
        raise InputError(f"{source} has no array 'filters' of shape (count, side, side, 3)")
    if shape[1] > WIDEST or not np.isfinite(filters).all():
        raise InputError(f"{source}: filters must be finite and at most {WIDEST} pixels wide")
    return filters
