"""Sparse coding with the interface of `spams_coding`, but faster. Signals and atoms are rows."""

from typing import Literal

import numpy as np

from salbench.algorithms.parts.coding.lasso import lasso
from salbench.compiling import kernel

Start = Literal["mixtures", "signals"]


def initial_dictionary(
    signals: np.ndarray, n_atoms: int, rng: np.random.Generator, *, start: Start
) -> np.ndarray:
    """Return atoms of unit length: random mixtures of the signals, or single ones as in SPAMS."""
    if start == "mixtures":
        atoms = (rng.random((n_atoms, len(signals)), np.float32) - 0.5) @ signals
    else:
        atoms = signals[np.resize(rng.permutation(len(signals)), n_atoms)]
    atoms += 1e-3 * rng.standard_normal(atoms.shape, np.float32)  # no atom is empty, or a copy
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def learn_dictionary(
    signals: np.ndarray, atoms: np.ndarray, penalty: float, *, passes: int
) -> np.ndarray:
    """Improve the atoms by turns: code every signal, then refit every atom."""
    atoms = atoms.copy()
    for _ in range(passes):
        codes = lasso(signals, atoms, penalty)
        code_products = np.zeros((len(atoms), len(atoms)), np.float32)
        _refit_atoms(atoms, signals, codes, code_products, np.zeros_like(atoms))
    return atoms


@kernel(fastmath=True)
def _refit_atoms(
    atoms: np.ndarray,
    signals: np.ndarray,
    codes: np.ndarray,
    code_products: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Refit one atom at a time by least squares: algorithm 2 of Mairal et al. (JMLR 2010)."""
    n_atoms, length = atoms.shape
    for signal in range(len(signals)):
        for k in range(n_atoms):
            value = codes[signal, k]
            if value != 0:
                for j in range(n_atoms):
                    code_products[k, j] += value * codes[signal, j]
                for j in range(length):
                    targets[k, j] += value * signals[signal, j]
    for k in range(n_atoms):
        if code_products[k, k] < 1e-6:
            continue
        for other in range(n_atoms):
            product = code_products[k, other]
            if other != k and product != 0:
                for j in range(length):
                    targets[k, j] -= product * atoms[other, j]
        square = np.float32(0)
        for j in range(length):
            square += targets[k, j] * targets[k, j]
        scale = 1 / max(np.sqrt(square), code_products[k, k])  # atoms stay within unit length
        for j in range(length):
            atoms[k, j] = targets[k, j] * scale
