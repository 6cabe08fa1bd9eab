"""The earth mover's distance between two distributions over an image, solved by POT."""

import math
import os
import sys
import warnings
from types import ModuleType

import cv2
import numpy as np

from salbench.errors import InputError
from salbench.metrics.fixations.blur import imresize

CELL = 32  # pixels, as in the MIT benchmark
MAX_CELLS = 4096
_BACKENDS = {"torch": "PYTORCH", "jax": "JAX", "tensorflow": "TENSORFLOW", "cupy": "CUPY"}


def earth_movers_distance(predicted: np.ndarray, observed: np.ndarray, *, cubic: bool) -> float:
    """Return the least mean distance, in cells, that mass must move to turn one into the other.

    Cells are means of pixels, or with `cubic` shrunk as MIT's code does, which can leave a cell
    with a negative mass.
    """
    ot = _solver()
    height, width = (math.ceil(side / CELL) for side in observed.shape)
    if height * width > MAX_CELLS:
        raise InputError(f"emd takes images of at most {MAX_CELLS} cells of {CELL}×{CELL} pixels")
    if cubic:
        source = imresize(predicted, (height, width))
        target = imresize(observed, (height, width), 1 / CELL)
    else:
        source, target = (
            cv2.resize(mass, (width, height), interpolation=cv2.INTER_AREA)
            for mass in (predicted, observed)
        )
    # Mass that both have in a cell stays where it is.
    surplus = (source / source.sum() - target / target.sum()).ravel()
    givers, takers = np.flatnonzero(surplus > 1e-15), np.flatnonzero(surplus < -1e-15)
    if not len(givers) or not len(takers):
        return 0.0
    offsets = (
        np.array(np.divmod(givers, width))[..., None] - np.array(np.divmod(takers, width))[:, None]
    )
    return float(ot.emd2(surplus[givers], -surplus[takers], np.hypot(*offsets), numItermax=10**8))


def _solver() -> ModuleType:
    """Import POT and return it. Left to itself, it would import every installed array library."""
    unused = (name for module, name in _BACKENDS.items() if module not in sys.modules)
    switches = {f"POT_BACKEND_DISABLE_{name}" for name in unused} - os.environ.keys()
    os.environ.update(dict.fromkeys(switches, "1"))
    try:
        with warnings.catch_warnings():
            import ot
    except ImportError:
        raise InputError("emd needs the POT library: pip install pot") from None
    finally:
        for switch in switches:
            del os.environ[switch]
    return ot
