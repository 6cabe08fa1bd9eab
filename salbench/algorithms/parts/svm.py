"""A support vector machine, trained as LIBSVM trains its C-SVC, with C = 1.

R.-E. Fan, P.-H. Chen and C.-J. Lin, "Working set selection using second order information for
training support vector machines", JMLR 6, 2005.
"""

from typing import Any

import numpy as np

from salbench.compiling import aligned_zeros, inlined, kernel

TOLERANCE = 1e-3
LEAST_CURVATURE = np.float32(1e-12)
# Rounds have this many steps, then a tenth more each time.
FIRST_STEPS, MOST_ROUNDS = 1000, 100
INDEX_BITS = 16
# Whole groups of this many samples keep the loops in vector code.
GROUP = 32


def train(gram: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the weights and bias of the decision `gram @ weights + bias`, for classes 1 and −1."""
    gram = gram.astype(np.float32, copy=False)
    exact, weights, errors = gram.astype(float), np.zeros(len(truth)), truth.astype(float)
    # A weight lies between 0 and its sample's class.
    lows, highs = np.minimum(truth, 0), np.maximum(truth, 0)
    for turn in range(MOST_ROUNDS):
        can_rise, can_fall = weights < highs, weights > lows
        highest, lowest = errors[can_rise].max(), errors[can_fall].min()
        if highest - lowest < TOLERANCE:
            break
        # Most samples soon rest at a bound, and a round leaves those out.
        active = np.flatnonzero((can_rise & (errors >= lowest)) | (can_fall & (errors <= highest)))
        count = len(active)
        rows = aligned_zeros((count + 1, count + -count % GROUP), np.float32)
        rows[:-1, :count] = gram.take(active, axis=0).take(active, axis=1)
        rows[-1, :count] = gram.diagonal().take(active)
        state = aligned_zeros((4, rows.shape[1]), np.float64)
        state[:, :count] = np.take([lows, highs, errors, weights], active, axis=1)
        _optimise(rows, int(FIRST_STEPS * 1.1**turn), *state)
        weights[active] = state[-1, :count]
        errors = truth - exact @ weights
    free = can_rise & can_fall
    return weights, float(errors[free].mean() if free.any() else (highest + lowest) / 2)


@inlined
def _ranked(value: float | np.floating, index: int) -> Any:
    """Return an integer that sorts like the value and ends in the index.

    The maximum of such integers then also says where it is.
    """
    bits = np.float64(value).view(np.int64)
    return (bits ^ (bits >> 63 & 2**63 - 1)) >> INDEX_BITS << INDEX_BITS | index


@kernel(fastmath=True)
def _optimise(
    rows: np.ndarray,
    steps: int,
    lows: np.ndarray,
    highs: np.ndarray,
    errors: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Move weight from sample j to sample i, choosing the pair that gains most, until none does.

    The last of the `rows` is the diagonal of the others.
    """
    diagonal, nothing = rows[-1], -(2**63 - 1)
    i = j = 0
    step = 0.0
    for _ in range(steps):
        best = nothing
        for k in range(len(errors)):
            error = errors[k] - step * (np.float64(rows[i, k]) - rows[j, k])
            errors[k] = error
            best = max(best, _ranked(error, k) if weights[k] < highs[k] else nothing)
        i = best % 2**INDEX_BITS

        best, violations, highest, own = nothing, 0, errors[i], diagonal[i]
        for k in range(len(errors)):
            gap = np.float32(highest - errors[k] if weights[k] > lows[k] else 0)
            curvature = max(own + diagonal[k] - rows[i, k] - rows[i, k], LEAST_CURVATURE)
            best = max(best, _ranked(gap * abs(gap) / curvature, k))
            violations |= int(gap >= np.float32(TOLERANCE))
        if not violations:
            return
        j = best % 2**INDEX_BITS

        curvature = max(own + diagonal[j] - rows[i, j] - rows[i, j], LEAST_CURVATURE)
        rise, fall = highs[i] - weights[i], weights[j] - lows[j]
        step = min((highest - errors[j]) / curvature, rise, fall)
        weights[i] = highs[i] if step == rise else weights[i] + step
        weights[j] = lows[j] if step == fall else weights[j] - step
