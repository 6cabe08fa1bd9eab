"""Scoring in two steps: `measure` each image, then summarise the statistics with `Scores`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from salbench.errors import InputError
from salbench.metrics.catalogue import METRICS
from salbench.metrics.definitions import Protocol
from salbench.metrics.fixations.measuring import DENSITY_METRICS, measure_fixations
from salbench.metrics.fixations.model_density import ModelDensity
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.scores import FixationScores
from salbench.metrics.fixations.truth import Density, Fixations
from salbench.metrics.maps import prepare_map
from salbench.metrics.objects.mask import Mask
from salbench.metrics.objects.protocols import ObjectProtocol
from salbench.metrics.objects.scores import ObjectScores
from salbench.metrics.protocols import find_protocol
from salbench.metrics.scanpaths.protocols import ScanpathProtocol
from salbench.metrics.scanpaths.scores import ScanpathScores
from salbench.metrics.sequences import numbered

Truth = Mask | Fixations | Density
Statistics = dict[str, np.ndarray]


def kind_of(truth: Truth) -> str:
    if not isinstance(truth, Truth):
        raise InputError("say what the ground truth is: wrap it in Mask, Fixations or Density")
    return "objects" if isinstance(truth, Mask) else "fixations"


def default_metrics(protocol: Protocol, truth: Truth, saliency: Any = None) -> tuple[str, ...]:
    """Return the protocol's own metrics, as far as one image's ground truth and map allow."""
    if isinstance(truth, Mask):
        has_void = truth.void is not None
        return tuple(name for name in protocol.metrics if METRICS[name].skips_void or not has_void)
    if isinstance(truth, Density):
        return tuple(name for name in protocol.metrics if name in DENSITY_METRICS)
    has_sauc = len(truth.other_pixels) and not lacks_its_mean(saliency)
    return tuple(name for name in protocol.metrics if name != "sauc" or has_sauc)


def lacks_its_mean(saliency: Any) -> bool:
    """Return whether a map is a density without the mean density that shuffled AUC needs."""
    return isinstance(saliency, ModelDensity) and saliency.mean_density is None


def measure(
    saliency: Any,
    truth: Truth,
    protocol: str | Protocol | None = None,
    metrics: Iterable[str] | None = None,
) -> Statistics:
    """Return one image's statistics, whose shapes do not depend on the image.

    The map is resized to fit the ground truth.

    Without `metrics`, the protocol's own are measured, as far as the ground truth allows.
    """
    protocol = find_protocol(protocol, kind_of(truth))
    if metrics is None:
        metrics = default_metrics(protocol, truth, saliency)
        if isinstance(saliency, ModelDensity) and isinstance(truth, Fixations):
            metrics = (*metrics, "log_likelihood")
    names = protocol.check_metrics(metrics)
    if isinstance(truth, Mask):
        from salbench.metrics.objects.measuring import measure_objects  # which imports Numba

        assert isinstance(protocol, ObjectProtocol)
        prepared = prepare_map(saliency, truth.shape, protocol.resize)
        return measure_objects(prepared, truth, protocol, names)
    assert isinstance(protocol, FixationProtocol)
    return measure_fixations(saliency, truth, protocol, names)


def stack(measured: Sequence[Statistics]) -> Statistics:
    """Stack several images' statistics for `Scores`. What some image lacks is left out."""
    if not measured:
        raise InputError("there are no images to score")
    shared = [key for key in measured[0] if all(key in each for each in measured)]
    return {key: np.array([each[key] for each in measured]) for key in shared}


def concatenate(parts: Sequence[Statistics]) -> Statistics:
    """Join what `stack` gave for several batches. What some batch lacks is left out."""
    shared = [key for key in parts[0] if all(key in part for part in parts)]
    return {key: np.concatenate([part[key] for part in parts]) for key in shared}


class Scores:
    """The scores of a set of images, from their statistics stacked on axis 0.

    With `sequences`, one label for each image, every mean is taken within each sequence and then
    over the sequences, as for video.
    """

    def __init__(
        self,
        protocol: str | Protocol,
        statistics: Mapping[str, np.ndarray],
        metrics: Iterable[str] | None = None,
        *,
        sequences: Sequence[object] | np.ndarray | None = None,
    ) -> None:
        self.protocol = find_protocol(protocol)
        self.statistics = {key: np.asarray(values) for key, values in statistics.items()}
        numbers = None if sequences is None else numbered(sequences, len(self))
        self._scores: ObjectScores | FixationScores | ScanpathScores
        if isinstance(self.protocol, ObjectProtocol):
            self._scores = ObjectScores(self.protocol, self.statistics, numbers)
        elif isinstance(self.protocol, ScanpathProtocol):
            self._scores = ScanpathScores(self.protocol, self.statistics, numbers)
        else:
            assert isinstance(self.protocol, FixationProtocol)
            self._scores = FixationScores(self.protocol, self.statistics, numbers)
        if metrics is None:
            stored = [key for key in self.statistics if key in METRICS]
            metrics = filter(self._scores.has, [*self.protocol.metrics, *stored])
        self.metrics = self.protocol.check_metrics(metrics)
        if lacking := [metric for metric in self.metrics if not self._scores.has(metric)]:
            raise InputError(f"{', '.join(lacking)} was not measured on these images")

    def __len__(self) -> int:
        return len(self.statistics["constant_map"])

    def summary(self) -> dict[str, float]:
        """Return the score under each metric."""
        return {metric: float(values.mean()) for metric, values in self._per_image.items()}

    def per_image(self) -> dict[str, np.ndarray]:
        """Return one finite value per image, whose plain mean is the score.

        Where the score is not a mean, such as F of mean precision and recall, the values are the
        images' linearised contributions, at the data set's best threshold if there is one.
        """
        return {metric: values.copy() for metric, values in self._per_image.items()}

    def own(self) -> dict[str, np.ndarray]:
        """Return each image's own score, which no other image enters, or NaN if it is undefined.

        For `max_f` and its like, it is the image's value at the data set's best threshold. Show,
        count and export these; resample `per_image`.
        """
        return {metric: self._scores.own(metric) for metric in self.metrics}

    def curves(self) -> dict[str, np.ndarray]:
        """Return the mean curves: by threshold from 0 to 255 for objects, and ROC for fixations."""
        return self._scores.curves()

    def attributes(self) -> dict[str, np.ndarray]:
        """Return each mask's `object_share` of the pixels and its number of `objects`.

        Fixations have no attributes.
        """
        return self._scores.attributes() if isinstance(self._scores, ObjectScores) else {}

    def left_out(self) -> tuple[str, ...]:
        """Return the protocol's metrics that are missing, as they cannot leave out void pixels."""
        if not np.any(self.statistics.get("void", False)):
            return ()
        return tuple(metric for metric in self.protocol.metrics if not METRICS[metric].skips_void)

    def special_cases(self) -> dict[str, np.ndarray]:
        """Return the indices of empty masks, constant maps and the like, if there are any."""
        cases = self._scores.special_cases() | {"constant maps": self.statistics["constant_map"]}
        return {case: np.flatnonzero(flags) for case, flags in cases.items() if flags.any()}

    @cached_property
    def _per_image(self) -> dict[str, np.ndarray]:
        return {metric: self._scores.per_image(metric) for metric in self.metrics}
