"""Splitting a matrix into a low-rank part and a sparse part.

Z. Lin, M. Chen and Y. Ma, "The augmented Lagrange multiplier method for exact recovery of
corrupted low-rank matrices", 2010: the inexact method.
"""

import numpy as np

GROWTH = 1.5
TOLERANCE = 1e-5
MOST_ROUNDS = 100


def sparse_part(matrix: np.ndarray, sparsity: float) -> np.ndarray:
    """Return the S that minimises ‖matrix − S‖_* + sparsity·‖S‖₁. A wide matrix is fastest."""
    if not matrix.any():
        return matrix.copy()
    norm = np.sqrt(np.linalg.eigvalsh(matrix @ matrix.T)[-1])
    multipliers = matrix / max(norm, np.abs(matrix).max() / sparsity)
    penalty = 1.25 / norm
    low_rank = np.zeros_like(matrix)
    for _ in range(MOST_ROUNDS):
        target = matrix + multipliers / penalty
        excess = target - low_rank
        sparse = excess - excess.clip(-sparsity / penalty, sparsity / penalty)
        low_rank = _shrink_singular_values(target - sparse, 1 / penalty)
        residual = matrix - low_rank - sparse
        if np.linalg.norm(residual) < TOLERANCE * np.linalg.norm(matrix):
            break
        multipliers += penalty * residual
        penalty *= GROWTH
    return sparse


def _shrink_singular_values(matrix: np.ndarray, amount: float) -> np.ndarray:
    # The small Gram matrix gives the same left singular vectors far faster than an SVD.
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    kept = 1 - amount / np.sqrt(np.maximum(squares, amount**2))
    return (vectors * kept) @ vectors.T @ matrix
