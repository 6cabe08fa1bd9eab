"""The ways to split observers into two groups, and the p that follows from them."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

MOST_SPLITS = 2000
_TIE = 1e-6  # relative; a split that repeats the real one must tie with it, however sums round
_ZERO = 1e-10  # a smaller difference is an error of rounding
_LEAST_FREEDOM = 0.5  # of a group whose score is almost one observer's


def count_splits(first: int, second: int) -> int:
    """Return in how many ways two groups of these sizes can be formed. A swap is no other way."""
    return math.comb(first + second, first) // (2 if first == second else 1)


def make_splits(first: int, second: int, most: int = MOST_SPLITS) -> np.ndarray:
    """Return a row for each split, which is true for the observers of its first group.

    The first row is the real split. The others are all that there are, or else a seeded sample.
    """
    observers = np.arange(first + second)
    if count_splits(first, second) <= most:
        chosen = combinations(observers, first)
        splits = np.array([np.isin(observers, each) for each in chosen])
        return splits[: count_splits(first, second)]  # the second half would be the swaps
    real = observers < first
    shuffled = np.random.default_rng(0).permuted(np.tile(real, (most - 1, 1)), axis=1)
    if first == second:
        shuffled = shuffled == shuffled[:, :1]  # the first observer stays, as in the list above
    return np.vstack([real, shuffled])


def welch_sizes(
    splits: np.ndarray,
    differences: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    influence: np.ndarray,
) -> np.ndarray:
    """Return how surprising each split's difference is: minus the log of Welch's p.

    Welch's t alone would not do. A group that is small, or in which a few observers saw most of the
    images, has few degrees of freedom, and the mixed groups of the other splits have more.

    `weights` has the images' weights for each split. `shares` and `influence` have a row for each
    image: the observers' shares of its fixations, and how much each raises its score.
    """
    from scipy.special import stdtr  # every `evaluate` imports this module, and SciPy loads slowly

    first, second = (_spread(members, weights, shares, influence) for members in (splits, ~splits))
    variance = first.variance + second.variance
    freedom = variance**2 / sum(each.variance**2 / each.freedom for each in (first, second))
    chances = stdtr(freedom, -sizes_of(differences) / np.sqrt(variance))
    return -np.log(np.maximum(chances, np.finfo(float).tiny))


class _Spread(NamedTuple):
    """The variance of one group's score in each split, with its degrees of freedom."""

    variance: np.ndarray
    freedom: np.ndarray


def _spread(
    members: np.ndarray, weights: np.ndarray, shares: np.ndarray, influence: np.ndarray
) -> _Spread:
    """Estimate it from the group's own observers. With equal shares, it is s²/n with n − 1."""
    # The group's viewers of an image divide that image's whole weight among themselves.
    factors = weights / np.maximum(members @ shares.T, _ZERO)
    own_shares, own_influence = members * (factors @ shares), members * (factors @ influence)
    residuals = own_influence - own_shares * own_influence.sum(axis=1, keepdims=True)
    squares = (own_shares**2).sum(axis=1)
    # An observer pulls the group's mean closer, which shrinks the residual by this factor.
    shrinking = np.maximum(1 - 2 * own_shares + squares[:, None], _ZERO)
    observers = squares**2 / np.maximum((own_shares**4).sum(axis=1), _ZERO**2)
    return _Spread(
        variance=np.maximum((residuals**2 / shrinking).sum(axis=1), _ZERO**2),
        freedom=np.maximum(observers - 1, _LEAST_FREEDOM),
    )


def sizes_of(differences: np.ndarray) -> np.ndarray:
    """Return the absolute differences, without the errors of rounding."""
    return np.where(np.abs(differences) < _ZERO, 0, np.abs(differences))


def p_value(sizes: np.ndarray) -> float:
    """Return the share of the splits that are as extreme as the first one, which is the real one.

    A split has no size if its groups have no image in common. It then counts as extreme.
    """
    return float(1 - np.mean(sizes < sizes[0] * (1 - _TIE)))


def holm(p_values: list[float]) -> list[float]:
    """Return these p-values after Holm's correction for their number."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)].tolist()
