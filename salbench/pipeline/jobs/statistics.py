"""The files in which `score` and `fit` jobs leave a method's statistics for `collect`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from salbench.cache.files import DAMAGED, write_arrays
from salbench.metrics.scores import Statistics


def write_statistics(
    path: Path, protocols: Sequence[str], measured: Sequence[Statistics], key: str
) -> None:
    arrays = {
        f"{protocol}/{name}": array
        for protocol, statistics in zip(protocols, measured, strict=True)
        for name, array in statistics.items()
    }
    write_arrays(path, arrays | {"key": key}, compress=False)


def read_statistics(path: Path, protocol: str) -> Statistics:
    prefix = f"{protocol}/"
    with np.load(path) as stored:
        return {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}


def key_of_statistics(path: Path) -> str | None:
    """Return the key that a file was written with, or None if it is missing or damaged."""
    try:
        with np.load(path) as stored:
            return str(stored["key"])
    except DAMAGED:
        return None
