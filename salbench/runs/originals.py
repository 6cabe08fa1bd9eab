"""A data set as a run used it, and pictures of its files for as long as they stay the same."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from salbench.algorithms.parts.scaling import to_8_bits, unit
from salbench.cache.files import digest_file
from salbench.datasets.activation import activated
from salbench.datasets.dataset import Dataset
from salbench.datasets.images import read_map
from salbench.errors import InputError
from salbench.evaluation.truth import open_truth
from salbench.frozen import Frozen
from salbench.metrics import METRICS, PROTOCOLS, Fixations
from salbench.metrics.fixations.measuring import DENSITY_METRICS


class PlannedDataset(Frozen):
    files: Dataset  # all of it: shuffled AUC takes its negatives from every image
    names: list[str]  # those that this run uses
    image_digests: list[str]
    truth_digests: list[str]
    context: str  # a digest of what else makes its ground truth what it is
    reading: str = ""  # a digest of all else that its scores depend on
    protocols: list[str]
    only_metrics: list[str] | None = None
    extra_metrics: list[str]
    given_maps: dict[str, list[str]] = {}  # method -> file by image, for folders of maps
    given_digests: dict[str, list[str]] = {}

    @property
    def scoring(self) -> list[Any]:
        """With an image's map and ground truth, this decides its scores."""
        metrics = [name for protocol in self.protocols for name in self.metrics(protocol) or ()]
        photos = self.image_digests if "camouflage_context" in metrics else None
        return [self.context, self.reading, self.protocols, metrics, photos]

    def metrics(self, protocol: str) -> list[str] | None:
        """None leaves it to the protocol."""
        if not self.only_metrics and not self.extra_metrics:
            return None
        usual = PROTOCOLS[protocol].metrics
        if self.files.departures.get("void") is not None:
            usual = tuple(name for name in usual if METRICS[name].skips_void)
        extra = self.extra_metrics
        if self.files.truth_format == "densities":
            usual = tuple(name for name in usual if name in DENSITY_METRICS)
            extra = [name for name in extra if name in DENSITY_METRICS]
        if len(self.files.names) < 2:
            usual = tuple(name for name in usual if name != "sauc")
        return list(dict.fromkeys([*(self.only_metrics or usual), *extra]))

    def given_map(self, method: str, name: str) -> Path | None:
        files = self.given_maps.get(method)
        return Path(files[self.names.index(name)]) if files else None

    def photo(self, name: str) -> np.ndarray | None:
        index = self.names.index(name)
        if (
            not self.files.images
            or digest_file(self.files.images[name]) != self.image_digests[index]
        ):
            return None
        return self.files.read_photo(name)

    def truth_picture(self, name: str) -> np.ndarray | None:
        if self.files.kind == "objects":
            return self.files.read_mask(name) if self._is_unchanged(name) else None
        truth = self._gaze(name)
        if truth is None:
            return None
        return to_8_bits(unit(truth.sketch() if isinstance(truth, Fixations) else truth.values))

    def fixations(self, name: str) -> np.ndarray | None:
        truth = self._gaze(name)
        return (truth.points + 0.5) / truth.shape[::-1] if isinstance(truth, Fixations) else None

    def _gaze(self, name: str) -> Any:
        try:
            return self._truth_of(name) if self._is_unchanged(name) else None
        except InputError:  # another of its files has gone
            return None

    def _is_unchanged(self, name: str) -> bool:
        known = self.truth_digests[self.names.index(name)]
        return digest_file(self.files.truth_files[name]) == known

    @cached_property
    def _truth_of(self) -> Callable[[str], Any]:
        return open_truth(self.files)


ORIGINALS = TypeAdapter(dict[str, PlannedDataset])


def read_originals(path: Path) -> dict[str, PlannedDataset]:
    return ORIGINALS.validate_json(path.read_bytes()) if path.is_file() else {}


def picture_of_map(path: Path, activation: Any) -> np.ndarray | None:
    if not path.is_file():
        return None
    values = read_map(path)
    if values.dtype != np.uint8:
        values, _ = activated(values, activation, None)
    return values if values.dtype == np.uint8 else to_8_bits(unit(values))
