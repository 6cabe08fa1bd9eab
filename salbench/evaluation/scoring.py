"""The one scoring loop: several methods' maps against one data set's ground truth."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple
from typing import Protocol as Interface

import numpy as np

from salbench import workers
from salbench.archives.paths import size_of
from salbench.arrays import refuse_coordinates
from salbench.datasets.activation import Reading
from salbench.datasets.formats.pixels import read_pixels
from salbench.datasets.images import map_of
from salbench.errors import InputError
from salbench.evaluation.corrections import MAP_CHANNEL, RESIZED_DENSITY, UNDECLARED_DENSITY
from salbench.evaluation.flipping import FLIP_TEST, auc_both_ways
from salbench.evaluation.open_fields import measure_alternatives
from salbench.evaluation.request import MetricChoice
from salbench.metrics import Fixations, ModelDensity, Protocol, measure, stack
from salbench.metrics.fixations.model_density import MeanDensity
from salbench.metrics.scores import Statistics, Truth, concatenate, kind_of
from salbench.threads import one_thread

IS_DENSITY = "is_density"  # the statistic that says whether a map was scored as a density
MAX_ASPECT_ERROR = 0.02
_IMAGES_PER_PART = 20
_BYTES_PER_WORKER = 400_000  # of maps; fewer do not repay starting a process

Saliency = np.ndarray | ModelDensity
# A method's statistics for each measurement, or what was wrong with its maps or the ground truth.
Outcome = list[Statistics] | InputError


class Measurement(NamedTuple):
    """The metrics to measure under one protocol."""

    protocol: Protocol
    metrics: MetricChoice


def as_saliency(values: np.ndarray, reading: Reading, truth: Truth) -> Saliency:
    """Return a map's values in the form that the metrics take."""
    refuse_coordinates(values, truth.shape)
    activated = reading.apply(values, kind_of(truth))
    return ModelDensity(activated.values) if activated.is_density else activated.values


def measure_map(
    saliency: Saliency, truth: Truth, measurement: Measurement, reading: Reading | None = None
) -> Statistics:
    """Return one image's statistics. `reading` is how the map was read, if it is a user's."""
    protocol, metrics = measurement
    names = metrics.to_measure(protocol, truth, saliency)
    statistics = measure(saliency, truth, protocol, names)
    if protocol.open:
        statistics |= measure_alternatives(saliency, truth, protocol, names)
    is_density = isinstance(saliency, ModelDensity)
    statistics[IS_DENSITY] = np.array(is_density)
    if isinstance(truth, Fixations):
        statistics[FLIP_TEST] = auc_both_ways(np.asarray(saliency), truth)
    if kind_of(truth) == "fixations":
        is_corrected = isinstance(saliency, ModelDensity) and saliency.is_resizing_corrected(
            truth.shape
        )
        statistics[RESIZED_DENSITY] = np.array(is_corrected)
        if reading and not reading.says_density:
            statistics[UNDECLARED_DENSITY] = np.array(is_density)
    return statistics


class Scorable(Interface):
    """A method as the scoring loop sees it."""

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        """Return one image's statistics for each measurement."""

    def size(self) -> int:
        """Return roughly how many bytes it reads, as a measure of work."""


@dataclass(frozen=True)
class MapFiles:
    """A method whose maps are files."""

    files: Mapping[str, str | Path]  # by image
    reading: Reading = field(default_factory=Reading)
    # The shapes of the photos that the maps were made from, where they are known.
    photo_shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # The images whose maps were made from a file of which 0.2.0 took another channel.
    from_corrected_files: Collection[str] = ()
    mean_density: MeanDensity | None = None  # of these maps, if they are densities

    def hold_densities(self) -> bool:
        """Return whether the maps are densities, if scored on fixations. The first one tells."""
        name = next(iter(self.files))
        values, _ = self._read_values(name)
        with self._naming_the_file(name):
            return self.reading.apply(values, "fixations").is_density

    def read(self, name: str, truth: Truth) -> Saliency:
        return self._read(name, truth)[0]

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        if name in self.photo_shapes:
            check_aspect(name, self.photo_shapes[name], truth.shape)
        saliency, is_corrected = self._read(name, truth)
        with self._naming_the_file(name):
            measured = [measure_map(saliency, truth, each, self.reading) for each in measurements]
        return [statistics | {MAP_CHANNEL: np.array(is_corrected)} for statistics in measured]

    def size(self) -> int:
        first_size = size_of(next(iter(self.files.values())))
        return len(self.files) * max(first_size, 4000)

    def _read(self, name: str, truth: Truth) -> tuple[Saliency, bool]:
        """Return a map, and whether 0.2.0 took another channel for it."""
        values, is_corrected = self._read_values(name)
        with self._naming_the_file(name):
            saliency = as_saliency(values, self.reading, truth)
        if isinstance(saliency, ModelDensity):
            saliency = saliency.with_mean(self.mean_density)
        return saliency, is_corrected

    def _read_values(self, name: str) -> tuple[np.ndarray, bool]:
        file, reading = self.files[name], self.reading
        pixels = read_pixels(file, is_log=reading.is_log, channel=reading.channel)
        return map_of(pixels, file), pixels.is_corrected or name in self.from_corrected_files

    @contextmanager
    def _naming_the_file(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.files[name]}: {error}") from None


def measure_methods(
    truth_of: Callable[[str], Truth],
    names: Sequence[str],
    methods: Sequence[Scorable],
    measurements: Sequence[Measurement],
    cores: int = 1,
) -> list[Outcome]:
    """Measure every method on the named images, and return each method's outcome.

    Each ground truth is read once, for all the methods. No score depends on the cores.
    """
    if cores < 1:
        raise InputError(f"the number of cores must be at least 1, not {cores}")
    work = sum(method.size() for method in methods) * len(measurements)
    cores = min(cores, work // _BYTES_PER_WORKER)
    step = min(_IMAGES_PER_PART, 1 + len(names) // 16)
    parts = [_Part(start, names[start : start + step]) for start in range(0, len(names), step)]
    measure_part = partial(_measure_part, truth_of, methods, measurements)
    by_part = workers.in_order(measure_part, parts, cores, preload="salbench.metrics.preloading")
    return [_join_parts(outcomes) for outcomes in zip(*by_part, strict=True)]


def statistics_of(outcome: Outcome) -> list[Statistics]:
    """Return an outcome's statistics, or raise its error."""
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


class _Part(NamedTuple):
    """The images that a worker takes at a time."""

    start: int
    names: Sequence[str]


def _measure_part(
    truth_of: Callable[[str], Truth],
    methods: Sequence[Scorable],
    measurements: Sequence[Measurement],
    part: _Part,
) -> list[Outcome]:
    by_method: list[list[list[Statistics]]] = [[] for _ in methods]
    errors: dict[int, InputError] = {}
    with one_thread():
        for done, name in enumerate(part.names, part.start):
            workers.note({"done": done, "subject": name})
            try:
                truth = truth_of(name)
            except InputError as error:
                return [error for _ in methods]
            for index, method in enumerate(methods):
                try:
                    by_method[index].append(method.measure(name, truth, measurements))
                except InputError as error:
                    errors.setdefault(index, error)
    return [
        errors.get(index) or [stack(images) for images in zip(*by_image, strict=True)]
        for index, by_image in enumerate(by_method)
    ]


def _join_parts(outcomes: Sequence[Outcome]) -> Outcome:
    """Join one method's outcomes on all the parts, or return its first error."""
    parts = []
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            return outcome
        parts.append(outcome)
    return [concatenate(measurement) for measurement in zip(*parts, strict=True)]


def check_aspect(name: str, photo: Sequence[int], truth: tuple[int, int]) -> None:
    """Refuse ground truth of another shape than its photo, which is rotated or mismatched."""
    if abs(photo[0] * truth[1] / (photo[1] * truth[0]) - 1) > MAX_ASPECT_ERROR:
        raise InputError(
            f"the ground truth of {name} is {truth[1]}×{truth[0]} "
            f"but its image is {photo[1]}×{photo[0]}"
        )
