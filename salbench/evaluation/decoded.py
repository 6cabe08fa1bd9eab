"""Digests of ground truth as it was decoded, which are the same for every copy of it.

A file's digest changes when the file is saved again, or when a table's rows are sorted. These do
not, so two runs can tell whether they were scored against the same ground truth.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from salbench.cache.files import digest
from salbench.datasets.dataset import Dataset
from salbench.datasets.gaze.recording import Gaze
from salbench.evaluation.request import has_points
from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scoring import Measurement
from salbench.frozen import Frozen
from salbench.metrics import Density, Mask, Protocol
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.scores import Statistics, Truth

DIGEST = "digest"  # the one statistic that `TruthDigests` measures
UNKNOWN = "?"  # stands for a digest that has not been taken yet, and agrees with any


class DecodedTruth(Frozen):
    """What a data set's scores depend on, besides the maps and the protocol."""

    # These two have a short digest for each scored image, with spaces between them.
    images: str
    photos: str = ""  # of the photos' files, if there are any
    # Shuffled AUC and the centre bias draw on every image's fixations, scored or not.
    all_fixations: str = ""
    sigmas: dict[str, float] = {}  # by protocol, where the protocol does not decide the blur


class TruthDigests:
    """Stands among the methods in the scoring loop, so that no mask is decoded twice."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        return [{DIGEST: np.array(digest_of_truth(self.dataset, name, truth))}]

    def size(self) -> int:
        return 0


def digest_of_truth(dataset: Dataset, name: str, truth: Truth) -> str:
    """Return a short digest of one image's ground truth."""
    if isinstance(truth, Mask):
        return _checksum(truth.grey, *([] if truth.void is None else [truth.void]))
    if isinstance(truth, Density):
        return _digest_of_density(truth)
    of_density = _digest_of_density(truth.density) if dataset.density_files else ""
    return _digest_of_fixations(dataset.read_gaze()[name]) + of_density


def digest_of_all_fixations(dataset: Dataset) -> str:
    """Return a digest of every image's fixations, or "" if the ground truth has none."""
    if not has_points(dataset):
        return ""
    fixated = (gaze for gaze in dataset.read_gaze().values() if len(gaze.points))
    return digest(sorted(map(_digest_of_fixations, fixated)))


def digests_of_scanpaths(
    dataset: Dataset, names: Sequence[str], order: str | None
) -> tuple[list[str], str]:
    """Return a digest of each named image's scanpaths, and one of every image's.

    Unlike those of fixations, they cover the fractions, the order and the durations.
    """
    observed, digests = Observed(dataset, order), {}
    for name, gaze in dataset.read_gaze().items():
        paths = observed(name)
        arrays = [paths.points + 0.0, paths.lengths, paths.chosen]
        arrays += [] if paths.durations is None else [paths.durations]
        digests[name] = _checksum(np.array(gaze.frame, np.int64), *arrays)
    seen = (digests[name] for name, gaze in dataset.read_gaze().items() if len(gaze.points))
    return [digests[name] for name in names], digest(sorted(seen))


def sigmas_by_protocol(dataset: Dataset, protocols: Sequence[Protocol]) -> dict[str, float]:
    """Return the user's or the data set's sigma, for each protocol that blurs with it."""
    if not dataset.sigma or dataset.density_files:
        return {}
    return {
        protocol.name: dataset.sigma
        for protocol in protocols
        if isinstance(protocol, FixationProtocol)
        if dataset.options.sigma_pixels or not (protocol.sigma or protocol.density_cycles)
    }


def _digest_of_density(density: Density) -> str:
    # Its last bits depend on how a machine adds the values up.
    return _checksum(density.values.astype(np.float32))


def _digest_of_fixations(gaze: Gaze) -> str:
    """Return a digest of the fixated pixels, their observers and their weights, in any order."""
    columns = [*np.floor(gaze.points).T]
    if gaze.observers is not None:
        columns.append(np.unique(gaze.observers, return_inverse=True)[1])
    if gaze.weights is not None:
        columns.append(gaze.weights)
    table = np.array(columns, dtype=float) + 0.0  # which turns -0.0 into 0.0
    return _checksum(np.array(gaze.frame, np.int64), table[:, np.lexsort(table)])


def _checksum(*arrays: np.ndarray) -> str:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(str(array.shape).encode(), checksum)
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return f"{checksum:08x}"
