"""Each kind of method that predicts scanpaths, as the one scoring loop takes it."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from salbench.datasets.gaze.recording import Gaze
from salbench.datasets.predicted import ScanpathFile
from salbench.errors import InputError
from salbench.evaluation.densities.human import HumanModel
from salbench.evaluation.densities.names import HUMAN, OTHER_IMAGE, STARE
from salbench.evaluation.scanpaths.observed import Observed, as_scanpaths
from salbench.evaluation.scoring import Measurement
from salbench.metrics import Fixations
from salbench.metrics.scanpaths.catalogue import NEXT_FIXATION_METRICS
from salbench.metrics.scanpaths.measuring import measure_observers, measure_scanpaths
from salbench.metrics.scanpaths.next_fixation import (
    NextFixation,
    measure_fixed_densities,
    measure_next_fixations,
    sample_scanpaths,
)
from salbench.metrics.scanpaths.protocols import ScanpathProtocol
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.metrics.scores import Statistics, Truth

PREDICTION = "digest_of_prediction"  # the statistic by which `compare` counts changed images
_WORK_PER_IMAGE = 10_000  # in the bytes that `Scorable.size` counts


@dataclass
class ScanpathMethod:
    observed: Observed

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        assert isinstance(truth, Fixations)
        prediction, measured = self.predict(name, truth), []
        for protocol, choice in measurements:
            assert isinstance(protocol, ScanpathProtocol)
            metrics = [*(protocol.metrics if choice.only is None else choice.only), *choice.extra]
            measured.append(self.score(prediction, name, truth, protocol, metrics))
        return measured

    def size(self) -> int:
        return len(self.observed.dataset.names) * _WORK_PER_IMAGE

    def predict(self, name: str, truth: Fixations) -> Any:
        """Return what the method says of an image, under any protocol. Here it is Scanpaths."""
        raise NotImplementedError

    def score(
        self,
        prediction: Any,
        name: str,
        truth: Fixations,
        protocol: ScanpathProtocol,
        metrics: Sequence[str],
    ) -> Statistics:
        statistics = measure_scanpaths(prediction, self.observed(name), protocol, metrics)
        return statistics | _digest_of(prediction)


@dataclass
class GivenScanpaths(ScanpathMethod):
    """Scanpaths from a file."""

    place: str
    images: Mapping[str, Gaze]

    def predict(self, name: str, truth: Fixations) -> Scanpaths:
        if name not in self.images:  # which is allowed if it has no observers
            return Scanpaths([], truth.shape)
        try:
            return as_scanpaths(self.images[name], self.observed.order)
        except InputError as error:
            raise InputError(f"{self.place}, on {name}: {error}") from None


class OtherImage(ScanpathMethod):
    def predict(self, name: str, truth: Fixations) -> Scanpaths:
        return self.observed.on_another_image(name)


class Staring(ScanpathMethod):
    def predict(self, name: str, truth: Fixations) -> Scanpaths:
        return self.observed(name).staring_at_center()


@dataclass
class Observers(ScanpathMethod):
    """Each observer against the others. Their density, without history, predicts each fixation."""

    model: HumanModel | None

    def predict(self, name: str, truth: Fixations) -> Scanpaths:
        return self.observed(name)

    def score(
        self,
        prediction: Scanpaths,
        name: str,
        truth: Fixations,
        protocol: ScanpathProtocol,
        metrics: Sequence[str],
    ) -> Statistics:
        statistics = measure_observers(prediction, protocol, metrics) | _digest_of(prediction)
        if not (model := self.model) or set(metrics).isdisjoint(NEXT_FIXATION_METRICS):
            return statistics
        observers = self.observed.observers(name) or []
        of_the_rest = model.leaving_out(truth)

        def density_without(path: int) -> np.ndarray:
            return of_the_rest(truth.part(np.asarray(truth.observers) == observers[path])).values

        baseline = truth.center_bias
        return statistics | measure_fixed_densities(density_without, prediction, protocol, baseline)


@dataclass
class NextFixationMethod(ScanpathMethod):
    """It is scored given the observers' histories, and is sampled for the other measures."""

    seed: int
    is_log: bool = field(default=False, kw_only=True)  # its densities are logarithms

    def predict(self, name: str, truth: Fixations) -> NextFixation:
        raise NotImplementedError

    def score(
        self,
        prediction: NextFixation,
        name: str,
        truth: Fixations,
        protocol: ScanpathProtocol,
        metrics: Sequence[str],
    ) -> Statistics:
        observed, is_log = self.observed(name), self.is_log
        # An image's samples depend on no other image, and on no other protocol.
        generator = np.random.default_rng([self.seed, zlib.crc32(name.encode(errors="replace"))])
        samples = sample_scanpaths(prediction, observed, protocol, generator, log=is_log)
        statistics = super().score(samples, name, truth, protocol, metrics)
        if set(metrics).isdisjoint(NEXT_FIXATION_METRICS):
            return statistics
        baseline = truth.center_bias
        return statistics | measure_next_fixations(
            prediction, observed, protocol, baseline, log=is_log
        )


def tables_and_references(
    tables: Mapping[str, ScanpathFile],
    observed: Observed,
    truth_of: Callable[[str], Truth],
    *,
    has_next_fixations: bool,
    fit_sigma: bool = False,
) -> dict[str, ScanpathMethod]:
    """Return the files of scanpaths, and then the reference rows."""
    dataset = observed.dataset
    given: dict[str, ScanpathMethod] = {
        method: GivenScanpaths(observed, table.place, table.read(dataset).images)
        for method, table in tables.items()
    }
    model = None
    if has_next_fixations and _knows_observers(observed):
        truths = (truth for truth in map(truth_of, dataset.names) if isinstance(truth, Fixations))
        model = HumanModel.fit(truths, fit_sigma=fit_sigma)
    return given | {
        OTHER_IMAGE: OtherImage(observed),
        STARE: Staring(observed),
        HUMAN: Observers(observed, model),
    }


def _knows_observers(observed: Observed) -> bool:
    """Return whether every fixation's observer is known, and some image has two."""
    seen = [gaze.observers for gaze in observed.dataset.read_gaze().values() if len(gaze.points)]
    known = [observers for observers in seen if observers is not None]
    return len(known) == len(seen) and any(len(np.unique(each)) > 1 for each in known)


def _digest_of(scanpaths: Scanpaths) -> Statistics:
    arrays = (scanpaths.lengths, scanpaths.points, scanpaths.durations)
    content = b"".join(each.tobytes() for each in arrays if each is not None)
    return {PREDICTION: np.array(zlib.crc32(content), np.uint32)}
