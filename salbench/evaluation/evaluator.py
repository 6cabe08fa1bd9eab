"""Scoring arrays as they come, as in a training loop."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from salbench.arrays import as_array, as_plane
from salbench.datasets.activation import Activation, activated
from salbench.errors import InputError
from salbench.evaluation.evaluation import Evaluation
from salbench.metrics import Mask, ModelDensity, Protocol, Scores, find_protocol, measure, stack
from salbench.metrics.scores import Statistics, Truth, kind_of


class _Image(NamedTuple):
    name: str | None  # None: it is known by its place, which merging can change
    statistics: Statistics | None  # None: an empty mask that is skipped


class Evaluator:
    """Scores arrays or tensors as they come, keeping about 4 kB for each image and no pixels.

    `activation` is "sigmoid" for logits, "exp" for log-densities, or "none" for values that only
    look like those. `void` is the value of the pixels to leave out of masks given as arrays.
    `skip_empty` leaves out the masks that have no object. An evaluator can be pickled.

    >>> evaluator = Evaluator("pysod")
    >>> evaluator.add(np.eye(4), np.eye(4))
    >>> evaluator.result()["mae"]
    0.0
    """

    def __init__(
        self,
        protocol: str | Protocol | None = None,
        *,
        metrics: Iterable[str] | None = None,
        activation: Activation | None = None,
        void: float | None = None,
        skip_empty: bool = False,
    ) -> None:
        self._protocol = None if protocol is None else find_protocol(protocol)
        metrics = [metrics] if isinstance(metrics, str) else metrics
        self._metrics = None if metrics is None else tuple(metrics)
        self._activation, self._void, self._skip_empty = activation, void, skip_empty
        self._images: list[_Image] = []

    def __len__(self) -> int:
        """The number of images added."""
        return len(self._images)

    def add(self, saliency: Any, truth: Any, name: str | None = None) -> None:
        """Add one map, with its Mask, Fixations or Density. A bare array is taken as a mask."""
        self.add_batch([saliency], [truth], None if name is None else [name])

    def add_batch(self, maps: Any, masks: Any, names: Iterable[Any] | None = None) -> None:
        """Add (N, 1, H, W) or (N, H, W) tensors or arrays, or lists of what `add` takes.

        Tensors may be on any device and of any precision. After an error, none is added.
        """
        maps, masks = _items(maps, "maps"), _items(masks, "masks")
        labels = [None] * len(maps) if names is None else _names(names)
        for what, count in (("masks", len(masks)), ("names", len(labels))):
            if count != len(maps):
                raise InputError(f"the batch has {len(maps)} maps and {count} {what}")
        protocol, images = self._protocol, []
        for place, (saliency, truth, name) in enumerate(zip(maps, masks, labels, strict=True)):
            try:
                if not isinstance(truth, Truth) and (not protocol or protocol.kind == "objects"):
                    truth = self._mask(truth)
                protocol = find_protocol(protocol, kind_of(truth))
                images.append(_Image(name, self._measure(saliency, truth, protocol)))
            except InputError as error:
                cause = re.sub(r"--activation (\w+)", r'activation="\1"', str(error))
                raise InputError(f"image {name or len(self) + place}: {cause}") from None
        self._protocol = protocol
        self._images += images

    def merge(self, *others: "Evaluator", drop_repeats: bool = False) -> Self:
        """Take in the others' images, exactly as if they were added here next, and return this.

        With `drop_repeats` a name counts once, as is needed where a distributed sampler repeats
        images to fill its last batch.
        """
        everyone: list[Evaluator] = [self, *others]
        protocols = {each._protocol for each in everyone} - {None}
        settings = {
            (each._metrics, each._activation, each._void, each._skip_empty) for each in everyone
        }
        if len(protocols) > 1 or len(settings) > 1:
            raise InputError("only evaluators with the same protocol, metrics and options merge")
        images = [image for each in everyone for image in each._images]
        if drop_repeats:
            if any(image.name is None for image in images):
                raise InputError("drop_repeats needs the images' names; pass them to add_batch")
            first: dict[str | None, _Image] = {}
            images = [
                first.setdefault(each.name, each) for each in images if each.name not in first
            ]
        self._protocol, self._images = next(iter(protocols), None), images
        return self

    def result(self) -> Evaluation:
        """The scores of the images so far. More can be added afterwards."""
        scored = [
            (str(place) if name is None else name, statistics)
            for place, (name, statistics) in enumerate(self._images)
            if statistics is not None
        ]
        measured = stack([statistics for _, statistics in scored])
        scores = Scores(find_protocol(self._protocol), measured, self._metrics)
        skipped = len(self) - len(scored)
        left_out = scores.left_out() if self._metrics is None else ()
        return Evaluation.of(
            scores,
            [name for name, _ in scored],
            ignored={"skipped empty masks": skipped} if skipped else {},
            notes=[f"{metric} cannot leave out void pixels" for metric in left_out],
        )

    def reset(self) -> None:
        """Forget every image, and keep the settings."""
        self._images = []

    def _mask(self, values: Any) -> Mask:
        if self._void is None:
            return Mask(values)
        plane = as_plane(values, "mask")
        return Mask(plane, plane == self._void)

    def _measure(self, saliency: Any, truth: Truth, protocol: Protocol) -> Statistics | None:
        if not isinstance(saliency, ModelDensity):
            plane = as_plane(saliency, "map")
            values, is_density = activated(plane, self._activation, protocol.kind)
            saliency = ModelDensity(values) if is_density else values
        statistics = measure(saliency, truth, protocol, self._metrics)
        is_empty = isinstance(truth, Mask) and not statistics["objects"]
        return None if is_empty and self._skip_empty else statistics


def _items(batch: Any, what: str) -> Sequence[Any]:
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


def _names(names: Any) -> list[Any]:
    """A data loader turns numbers into a tensor."""
    if isinstance(names, str):
        raise InputError("names is a list, with one name for each image")
    return [str(name) for name in (names.tolist() if hasattr(names, "tolist") else names)]
