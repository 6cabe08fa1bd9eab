"""The likeliest rising curve and centre bias, for maps that are already blurred.

Both curves are piecewise linear, so an image's normaliser is bilinear in their values at the knots,
and a step of the optimiser sees no pixels. A place on a curve is a knot's index, with a fraction.
"""

from typing import NamedTuple

import numpy as np

_FINE = 16  # fixations are counted at so many places between two knots
# Weak priors, in nats, on the curve's rises and the centre's bends. They keep small fits finite.
_RISE_COST, _BEND_COST = 1.0, 10.0


class Curves(NamedTuple):
    loss: float  # in nats a fixation
    gains: np.ndarray
    center: np.ndarray


def best_curves(
    masses: np.ndarray, on_gains: np.ndarray, on_center: np.ndarray, weights: np.ndarray
) -> Curves:
    """Find the curves under which the fixations are likeliest.

    `on_gains` and `on_center` are the fixations' places on each curve. Their `weights` sum to 1.
    `masses` is (images, knots, rings): the share of an image that each pair of knots governs.
    """
    from scipy.linalg import block_diag
    from scipy.optimize import minimize

    images, knots, rings = masses.shape
    flat = masses.reshape(images, -1)
    at_gains, to_gains = _fine_counts(on_gains, weights, knots)
    at_center, to_center = _fine_counts(on_center, weights, rings)
    bends = np.diff(np.eye(rings - 1), axis=0)
    prior = block_diag(_RISE_COST * np.eye(knots - 1), _BEND_COST * bends.T @ bends) / len(weights)

    def curves(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Build both curves from the steps of their logarithms. Steps of at least 0 rise."""
        rises = np.append(0, steps[: knots - 1].cumsum())
        return np.exp(rises - rises[-1]), np.exp(np.append(0, steps[knots - 1 :].cumsum()))

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        gains, center = curves(steps)
        totals = flat @ np.outer(gains, center).ravel()
        fine_gains, fine_center = to_gains @ gains, to_center @ center
        fixated = at_gains @ np.log(fine_gains) + at_center @ np.log(fine_center)
        expected = ((1 / (images * totals)) @ flat).reshape(knots, rings)
        by_gains = gains * (expected @ center - (at_gains / fine_gains) @ to_gains)
        by_center = center * (gains @ expected - (at_center / fine_center) @ to_center)
        # Each of the two sums to 0, so the sum after a step is minus the sum before it.
        gradient = -np.append(by_gains.cumsum()[:-1], by_center.cumsum()[:-1])
        pull = prior @ steps
        return np.log(totals).mean() - fixated + pull @ steps, gradient + 2 * pull

    found = minimize(
        loss,
        np.append(np.full(knots - 1, 0.1), np.full(rings - 1, -0.2)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, 12)] * (knots - 1) + [(-5, 5)] * (rings - 1),
        options={"ftol": 1e-8, "maxcor": 30},
    )
    return Curves(found.fun, *curves(found.x))


def tents(places: np.ndarray, knots: int) -> np.ndarray:
    """Return the weights of linear interpolation, as an array of shape (places, knots)."""
    return np.maximum(1 - np.abs(places[:, None] - np.arange(knots, dtype=places.dtype)), 0)


def _fine_counts(
    places: np.ndarray, weights: np.ndarray, knots: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a histogram that shares each weight between two bins, and the bins' `tents`."""
    bins = (knots - 1) * _FINE + 1
    lower = np.minimum((places * _FINE).astype(int), bins - 2)
    upper = weights * (places * _FINE - lower)
    counts = np.bincount(lower, weights - upper, bins) + np.bincount(lower + 1, upper, bins)
    return counts, tents(np.arange(bins) / _FINE, knots)
