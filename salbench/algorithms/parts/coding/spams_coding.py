"""Sparse coding with SPAMS (Mairal et al., JMLR 2010). Signals and atoms are rows.

SPAMS has no seed, and repeats its results only on one thread.
"""

from types import ModuleType

import numpy as np

from salbench.errors import InputError

BATCH_SIZE = 512


def library() -> ModuleType:
    """Import SPAMS and return it. This is done late, since it is slow and may be missing."""
    try:
        import spams
    except ImportError:
        raise InputError(
            "training a dictionary, and solver=spams, need SPAMS: `pip install spams-bin`, or "
            "where that has no wheel, `pip install spams`, which needs a C++ compiler and BLAS"
        ) from None
    return spams


def lasso(signals: np.ndarray, atoms: np.ndarray, penalty: float) -> np.ndarray:
    """Return each signal x's code a that minimises ½‖x − a·atoms‖² + penalty × ‖a‖₁, by LARS."""
    codes = library().lasso(_columns(signals), D=_columns(atoms), lambda1=penalty, numThreads=1)
    return codes.T.toarray().astype(np.float32)


def learn_dictionary(
    signals: np.ndarray, atoms: np.ndarray, penalty: float, *, passes: int, online: bool = False
) -> np.ndarray:
    """Improve the atoms after each pass over the signals, or if `online` after each batch."""
    learned = library().trainDL(
        _columns(signals),
        D=_columns(atoms),
        lambda1=penalty,
        batch=not online,
        batchsize=BATCH_SIZE,
        iter=passes * -(-len(signals) // BATCH_SIZE) if online else passes,
        iter_updateD=1,
        clean=online,  # replaces unused atoms
        numThreads=1,
        verbose=False,
    )
    return learned.T.astype(np.float32)


def _columns(rows: np.ndarray) -> np.ndarray:
    """Return rows as float64 columns. In float32, LARS can stop early if atoms are alike."""
    return rows.T.astype(np.float64, order="F")
