"""The Lasso for many small signals under one dictionary, by an active-set method.

It is the feature-sign search of Lee, Battle, Raina and Ng (NIPS 2006), stopping each line search
at the first change of sign. It ends at the same minimum as LARS. The search takes in one atom at a
time, so for dense codes it starts from an estimate, which matrix products give for all at once.
"""

import cv2
import numpy as np

from salbench.compiling import aligned_zeros, inlined, kernel

# Added to the diagonal, so that equal atoms cannot make a system singular.
RIDGE = 1e-5
# An atom stays out if its correlation with the residual passes the penalty by less than this share.
TOLERANCE = 1e-3

# These decide only how long the search takes.
DENSE = 40  # an estimate pays once a signal's best correlation is this many penalties
ESTIMATE_ROUNDS = 17
RELAXATION = 1.8
STIFFNESS = 15  # ADMM's ρ, in penalties over that correlation
LEAST_RHO = 1e-3  # that single precision can invert


def lasso(signals: np.ndarray, atoms: np.ndarray, penalty: float) -> np.ndarray:
    """Return, for each row x, the code a that minimises ½‖x − a·atoms‖² + penalty × ‖a‖₁."""
    correlations = signals @ atoms.T
    strength = float(np.abs(correlations).max(axis=1).mean()) / penalty
    if strength > DENSE:
        codes = _estimate(correlations, atoms, penalty, max(STIFFNESS / strength, LEAST_RHO))
    else:
        codes = np.zeros(correlations.shape, np.float32)
    n_atoms = len(atoms)
    residual, magnitudes = np.empty((2, n_atoms), np.float32)
    _search(
        codes,
        correlations,
        atoms @ atoms.T,
        float(penalty),
        residual,
        residual.view(np.int32),
        magnitudes,
        np.empty((2, n_atoms), np.uint32),
        np.empty((4, n_atoms)),
        aligned_zeros((n_atoms, n_atoms + -n_atoms % 8), np.float64),
    )
    return codes


def _estimate(
    correlations: np.ndarray, atoms: np.ndarray, penalty: float, rho: float
) -> np.ndarray:
    """Estimate the codes by a few rounds of over-relaxed ADMM (Boyd et al. 2011, section 6.4)."""
    # ρ(atoms·atomsᵀ + ρ)⁻¹, by way of the smaller inverse.
    scatter = atoms.T @ atoms + rho * np.eye(atoms.shape[1], dtype=np.float32)
    damping = np.eye(len(atoms), dtype=np.float32) - atoms @ cv2.invert(scatter)[1] @ atoms.T
    pull = correlations / rho
    codes, duals, fitted = np.zeros((3, *correlations.shape), np.float32)
    wanted = pull.copy()
    for _ in range(ESTIMATE_ROUNDS):
        np.matmul(wanted, damping, out=fitted)
        _shrink(fitted, pull, np.float32(penalty / rho), codes, duals, wanted)
    return codes


@kernel(fastmath=True)
def _shrink(
    fitted: np.ndarray,
    pull: np.ndarray,
    threshold: np.float32,
    codes: np.ndarray,
    duals: np.ndarray,
    wanted: np.ndarray,
) -> None:
    """Do the rest of a round of ADMM, which updates the last three arrays."""
    for i in range(codes.shape[0]):
        for j in range(codes.shape[1]):
            value = codes[i, j] + np.float32(RELAXATION) * (fitted[i, j] - codes[i, j])
            value += duals[i, j]
            dual = min(max(value, -threshold), threshold)
            codes[i, j], duals[i, j] = value - dual, dual
            wanted[i, j] = pull[i, j] + value - dual - dual


@kernel(fastmath=True)
def _search(
    codes: np.ndarray,
    correlations: np.ndarray,
    gram: np.ndarray,
    penalty: float,
    residual: np.ndarray,  # each atom's correlation with what is left
    residual_bits: np.ndarray,
    magnitudes: np.ndarray,
    indices: np.ndarray,
    vectors: np.ndarray,
    factor: np.ndarray,
) -> None:
    """Move each row of `codes` to its minimum. The arrays after `penalty` are room to work in."""
    n_signals, n_atoms = correlations.shape
    active = indices[0]
    signs, values, forward, target = vectors[0], vectors[1], vectors[2], vectors[3]

    for signal in range(n_signals):
        code = codes[signal]
        # The smallest values are the likeliest to leave, and the last are the cheapest to.
        size = _largest_first(code, active, indices[1], magnitudes)
        for i in range(size):
            values[i], signs[i] = code[active[i]], np.sign(code[active[i]])
        factored = 0
        for _ in range(4 * n_atoms):
            while True:
                # The minimum if every active atom kept its sign.
                _extend_factor(factor, gram, active, factored, size)
                for i in range(factored, size):
                    right = correlations[signal, active[i]] - penalty * signs[i]
                    for j in range(i):
                        right -= factor[i, j] * forward[j]
                    forward[i] = right * factor[i, i]
                factored = size
                for i in range(size):
                    target[i] = forward[i]
                for i in range(size - 1, -1, -1):
                    entry = target[i] = target[i] * factor[i, i]
                    row = factor[i]
                    for j in range(i):
                        target[j] -= entry * row[j]

                # Move towards it, but only until a value reaches zero: that atom leaves.
                step, leaving = 1.0, -1
                for i in range(size):
                    if target[i] * signs[i] < 0 and values[i] / (values[i] - target[i]) < step:
                        step, leaving = values[i] / (values[i] - target[i]), i
                for i in range(size):
                    values[i] += step * (target[i] - values[i])
                if leaving < 0:
                    break
                size, factored = size - 1, leaving
                for i in range(leaving, size):
                    active[i], signs[i], values[i] = active[i + 1], signs[i + 1], values[i + 1]

            _find_residual(residual, correlations[signal], gram, active, values, size)
            best = _largest_magnitude(residual_bits)
            if abs(residual[best]) <= penalty * (1 + TOLERANCE):
                break
            active[size], signs[size], values[size] = best, np.sign(residual[best]), 0
            size += 1

        for j in range(n_atoms):
            code[j] = 0
        for i in range(size):
            code[active[i]] = values[i]


@inlined
def _largest_first(
    code: np.ndarray, order: np.ndarray, used: np.ndarray, magnitudes: np.ndarray
) -> int:
    """Fill `order` with the indices of the non-zero values, and count them."""
    size = 0
    for j in range(len(code)):
        used[size], magnitudes[size] = j, abs(code[j])
        size += code[j] != 0
    for i in range(size):
        rank = 0
        for j in range(size):
            rank += (magnitudes[j] > magnitudes[i]) | ((magnitudes[j] == magnitudes[i]) & (j < i))
        order[rank] = used[i]
    return size


@kernel(fastmath=True)
def _extend_factor(
    factor: np.ndarray, gram: np.ndarray, active: np.ndarray, start: int, stop: int
) -> None:
    """Fill rows `start` to `stop` of the active atoms' Cholesky factor, its diagonal inverted.

    Rows are made four at a time, since each alone would wait for its own previous entry.
    """
    for first in range(start, stop, 4):
        last = min(first + 4, stop) - 1
        i1, i2 = min(first + 1, last), min(first + 2, last)  # a short group repeats its last row
        for j in range(first):
            atom = active[j]
            a, b = np.float64(gram[active[first], atom]), np.float64(gram[active[i1], atom])
            c, d = np.float64(gram[active[i2], atom]), np.float64(gram[active[last], atom])
            for k in range(j):
                a -= factor[first, k] * factor[j, k]
                b -= factor[i1, k] * factor[j, k]
                c -= factor[i2, k] * factor[j, k]
                d -= factor[last, k] * factor[j, k]
            scale = factor[j, j]
            factor[first, j], factor[i1, j] = a * scale, b * scale
            factor[i2, j], factor[last, j] = c * scale, d * scale
        for i in range(first, last + 1):
            for j in range(first, i + 1):
                entry = np.float64(gram[active[i], active[j]])
                for k in range(j):
                    entry -= factor[i, k] * factor[j, k]
                if j < i:
                    factor[i, j] = entry * factor[j, j]
                else:
                    factor[i, i] = 1 / np.sqrt(max(entry + RIDGE, RIDGE))


@inlined
def _find_residual(
    residual: np.ndarray,
    correlations: np.ndarray,
    gram: np.ndarray,
    active: np.ndarray,
    values: np.ndarray,
    size: int,
) -> None:
    for j in range(len(residual)):
        residual[j] = correlations[j]
    for i in range(size):
        atom, value = active[i], np.float32(values[i])
        for j in range(len(residual)):
            residual[j] -= value * gram[atom, j]
    for i in range(size):
        residual[active[i]] = 0


@inlined
def _largest_magnitude(bits: np.ndarray) -> int:
    """Return the index of the float with the largest magnitude, given the floats' bits.

    Magnitudes sort as their bits do, and a search among integers is vectorised.
    """
    best = 0
    for j in range(len(bits)):
        best = max(best, (bits[j] & 0x7FFFFFFF) << 32 | j)
    return best & 0xFFFFFFFF
