"""The test by which MC and LPS decide that a first map needs more work."""

import numpy as np

MIDDLENESS = np.array([1, 2, 3, 4, 5, 5, 4, 3, 2, 1])


def ambiguity(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return how undecided a map in [0, 1] is: 1 if all is near 0 or 1, and 5 if near 0.5."""
    tenths = np.minimum((values * 10).astype(int), 9)
    return float(np.average(MIDDLENESS[tenths], weights=weights))
