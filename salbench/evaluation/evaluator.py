"""Scoring arrays as they come, as in a training loop."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from salbench.arrays import as_array, as_plane
from salbench.cache.files import digest_bytes
from salbench.datasets.activation import Activation, Reading, Returns
from salbench.datasets.formats.masks import Scale, inversion_remarks, is_empty, stored_mask
from salbench.errors import InputError, public_call
from salbench.evaluation.assembling import Facts, assemble
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.request import MetricChoice, Request
from salbench.evaluation.scoring import Measurement, as_saliency, measure_map
from salbench.metrics import Fixations, Mask, ModelDensity, Protocol, find_protocol, stack
from salbench.metrics.fixations.model_density import MeanDensity
from salbench.metrics.scores import Statistics, Truth, kind_of


@dataclass(frozen=True)
class _Settings:
    metrics: MetricChoice
    reading: Reading
    void: float | None
    skip_empty: bool
    by_sequence: bool
    mean_digest: str  # of the mean density, since arrays cannot be compared as settings


@dataclass(frozen=True)
class _Image:
    """What is kept of one image.

    A dim mask, such as one of 0 and 64, is empty among bright masks and an object among dim ones.
    The other masks may come later, so it is measured both ways.
    """

    name: str | None  # None if it is known by its place, which merging can change
    statistics: Statistics | None  # None for an empty mask that is skipped
    mask_scale: Scale | None = None
    among_dim_masks: Statistics | InputError | None = None
    looks_inverted: bool | None = None
    sigmas: tuple[float | None, float | None] | None = None


class Evaluator:
    """Scores arrays or tensors as they come, keeping about 4 kB for each image and no pixels.

    It gives the scores and remarks that `evaluate` gives for the same arrays in files, and its
    options mean the same. The one exception is a density's `sauc`. An evaluator cannot see the
    maps to come, so that needs `mean_density`, the mean of the model's densities over the data set.

    An evaluator can be pickled.

    >>> evaluator = Evaluator("pysod")
    >>> evaluator.add(np.eye(4), np.eye(4))
    >>> evaluator.result()["mae"]
    0.0
    """

    @public_call
    def __init__(
        self,
        protocol: str | Path | Protocol | None = None,
        *,
        metrics: Iterable[str] | None = None,
        activation: Activation | None = None,
        returns: Returns | None = None,
        void: float | None = None,
        skip_empty: bool = False,
        by_sequence: bool = False,
        mean_density: Any = None,
    ) -> None:
        self._protocol = None if protocol is None else find_protocol(protocol)
        metrics = [metrics] if isinstance(metrics, str) else metrics
        chosen = MetricChoice(None if metrics is None else tuple(metrics))
        reading = Reading(activation, returns)
        self._mean = None if mean_density is None else MeanDensity.of(mean_density)
        mean_digest = digest_bytes(self._mean.values.tobytes()) if self._mean else ""
        self._settings = _Settings(chosen, reading, void, skip_empty, by_sequence, mean_digest)
        self._images: list[_Image] = []

    def __len__(self) -> int:
        """Return the number of images added."""
        return len(self._images)

    def add(self, saliency: Any, truth: Any, name: str | None = None) -> None:
        """Add one map, with its Mask, Fixations or Density. A bare array is taken as a mask."""
        self.add_batch([saliency], [truth], None if name is None else [name])

    def add_batch(self, maps: Any, masks: Any, names: Iterable[Any] | None = None) -> None:
        """Add (N, 1, H, W) or (N, H, W) tensors or arrays, or lists of what `add` takes.

        Tensors may be on any device and of any precision. After an error, none is added.
        """
        maps, masks = _split_batch(maps, "maps"), _split_batch(masks, "masks")
        labels = [None] * len(maps) if names is None else _as_names(names)
        for what, count in (("masks", len(masks)), ("names", len(labels))):
            if count != len(maps):
                raise InputError(f"the batch has {len(maps)} maps and {count} {what}")
        if self._settings.by_sequence and names is None:
            raise InputError('by_sequence needs the images\' names, such as "clip/0001"')

        protocol = self._protocol
        images: list[_Image] = []
        for saliency, truth, name in zip(maps, masks, labels, strict=True):
            with _naming_the_image(name or len(self) + len(images)):
                is_bare_mask = not isinstance(truth, Truth) and (
                    protocol is None or protocol.kind == "objects"
                )
                protocol = find_protocol(protocol, "objects" if is_bare_mask else kind_of(truth))
                if is_bare_mask:
                    images.append(self._with_bare_mask(name, saliency, truth, protocol))
                else:
                    sigmas = truth.sigmas if isinstance(truth, Fixations) else None
                    statistics = self._measure(saliency, truth, protocol)
                    images.append(_Image(name, statistics, sigmas=sigmas))
        self._protocol = protocol
        self._images += images

    @public_call
    def merge(self, *others: "Evaluator", drop_repeats: bool = False) -> Self:
        """Take in the others' images, exactly as if they were added here next, and return this.

        With `drop_repeats` a name counts once, as is needed where a distributed sampler repeats
        images to fill its last batch.
        """
        everyone: list[Evaluator] = [self, *others]
        protocols = {each._protocol for each in everyone} - {None}
        if len(protocols) > 1 or len({each._settings for each in everyone}) > 1:
            raise InputError("only evaluators with the same protocol, metrics and options merge")
        images = [image for each in everyone for image in each._images]
        if drop_repeats:
            if any(image.name is None for image in images):
                raise InputError("drop_repeats needs the images' names; pass them to add_batch")
            first_by_name: dict[str | None, _Image] = {}
            for image in images:
                first_by_name.setdefault(image.name, image)
            images = list(first_by_name.values())
        self._protocol, self._images = next(iter(protocols), None), images
        return self

    def result(self) -> Evaluation:
        """Return the scores of the images so far. More can be added afterwards."""
        has_bright_mask = any(image.mask_scale == "bright" for image in self._images)
        names, measured = [], []
        for place, image in enumerate(self._images):
            name = str(place) if image.name is None else image.name
            is_among_dim_masks = image.mask_scale == "dim" and not has_bright_mask
            statistics = image.among_dim_masks if is_among_dim_masks else image.statistics
            if isinstance(statistics, InputError):
                advice = "pass salbench.metrics.Mask(mask, full_scale=255)"
                raise InputError(f"image {name}: {statistics}, or {advice}")
            if statistics is not None:
                names.append(name)
                measured.append(statistics)
        stacked = stack(measured)

        sigmas = {image.sigmas for image in self._images}
        facts = Facts(
            names=names,
            available=len(names),
            notes=inversion_remarks(self._images, lambda image: image.looks_inverted),
            left_out={"skipped empty masks": len(self) - len(names)},
            sigmas=sigmas.pop() if len(sigmas) == 1 else None,
        )
        request = Request(self._settings.metrics, self._settings.by_sequence)
        return assemble(request, find_protocol(self._protocol), facts, {"maps": stacked})["maps"]

    def reset(self) -> None:
        """Forget every image, and keep the settings."""
        self._images = []

    def _with_bare_mask(
        self, name: str | None, saliency: Any, values: Any, protocol: Protocol
    ) -> _Image:
        """Measure a map against an array, which is read by the rules for mask files."""
        stored = stored_mask(as_plane(values, "mask"), "the mask", self._settings.void)

        def measure_against(grey: np.ndarray) -> Statistics | None:
            if self._settings.skip_empty and is_empty(grey):
                return None
            return self._measure(saliency, Mask(grey, stored.void, full_scale=255), protocol)

        statistics = measure_against(stored.scaled("bright"))
        among_dim_masks: Statistics | InputError | None = None
        if stored.scale == "dim":
            try:
                among_dim_masks = measure_against(stored.scaled("dim"))
            except InputError as error:
                among_dim_masks = InputError(str(error))  # without the traceback and its pixels
        return _Image(name, statistics, stored.scale, among_dim_masks, stored.looks_inverted())

    def _measure(self, saliency: Any, truth: Truth, protocol: Protocol) -> Statistics | None:
        if self._settings.skip_empty and isinstance(truth, Mask) and is_empty(truth.grey):
            return None
        reading = self._settings.reading
        if not isinstance(saliency, ModelDensity):
            saliency = as_saliency(as_plane(saliency, "map", is_log=reading.is_log), reading, truth)
        if self._mean:
            if not isinstance(saliency, ModelDensity):
                raise InputError('mean_density goes with densities; pass returns="density"')
            saliency = saliency.with_mean(self._mean)
        return measure_map(saliency, truth, Measurement(protocol, self._settings.metrics))


@contextmanager
def _naming_the_image(name: str | int) -> Iterator[None]:
    """Say which image an error is about, and give its advice as keywords instead of flags."""
    try:
        yield
    except InputError as error:
        cause = re.sub(r"--activation (\w+)", r'activation="\1"', str(error))
        cause = re.sub(r"--void[ =]", "void=", cause)
        raise InputError(f"image {name}: {cause}") from None


def _split_batch(batch: Any, what: str) -> Sequence[Any]:
    if isinstance(batch, Truth | ModelDensity):
        raise InputError(f"add_batch takes a list of {what}; use add for one image")
    if not hasattr(batch, "shape"):
        return list(batch)
    array = as_array(batch)
    if array.ndim not in (3, 4) and array.dtype != object:
        raise InputError(
            f"the {what} must be (N, 1, H, W), (N, H, W) or a list, not {array.shape}; "
            "use add for one image"
        )
    return list(array)


def _as_names(names: Any) -> list[Any]:
    """Return the names as text. A data loader turns numbers into a tensor."""
    if isinstance(names, str):
        raise InputError("names is a list, with one name for each image")
    return [str(name) for name in (names.tolist() if hasattr(names, "tolist") else names)]
