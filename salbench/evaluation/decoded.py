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
from salbench.metrics.fixations.center_bias import sample, spaced
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.scanpaths.protocols import ScanpathProtocol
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
    order: str = ""  # see `digest_of_order`; empty if no method was fitted to the fixations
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
    images = dataset.read_gaze().values()
    fixated = [gaze for gaze in images if len(gaze.points)]
    digests = [_digest_of_fixations(gaze) for gaze in fixated]
    # Shuffled AUC scales fixations to another image's size before it cuts off their fractions.
    if len({gaze.frame for gaze in images}) > 1:
        digests += [_checksum(_sorted_rows(gaze.points.astype(np.float32))) for gaze in fixated]
    return digest(sorted(digests))


def digest_of_order(dataset: Dataset) -> str:
    """Return a digest of the order of the images and fixations, as far as a fit depends on it.

    A fit learns from every n-th image of a large data set, and from every n-th fixation of an
    image that has very many. No other score depends on the order.
    """
    fixated = [gaze for gaze in dataset.read_gaze().values() if len(gaze.points)]
    counts = [len(gaze.points) for gaze in fixated]
    of_images = []
    if fixated and len(sample(counts)) < len(counts):
        of_images = [_digest_of_fixations(gaze) for gaze in fixated]
    crowded = (gaze for gaze in fixated if len(spaced(len(gaze.points))) < len(gaze.points))
    return digest(of_images, sorted(_checksum(np.floor(gaze.points) + 0.0) for gaze in crowded))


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
    """Return the user's or the data set's sigma, for each protocol that blurs with it.

    Under a protocol of scanpaths, it is the blur of the density by which `human` predicts.
    """
    if not dataset.sigma or dataset.density_files:
        return {}
    return {
        protocol.name: dataset.sigma
        for protocol in protocols
        if _takes_the_sigma(protocol, is_users=bool(dataset.options.sigma_pixels))
    }


def _takes_the_sigma(protocol: Protocol, *, is_users: bool) -> bool:
    if isinstance(protocol, FixationProtocol):
        return is_users or not (protocol.sigma or protocol.density_cycles)
    return isinstance(protocol, ScanpathProtocol)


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
    rows = _sorted_rows(np.array(columns, dtype=float).T)
    return _checksum(np.array(gaze.frame, np.int64), rows.T)


def _sorted_rows(table: np.ndarray) -> np.ndarray:
    return table[np.lexsort(table.T)] + 0.0  # which turns -0.0 into 0.0


def _checksum(*arrays: np.ndarray) -> str:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(str(array.shape).encode(), checksum)
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return f"{checksum:08x}"
