"""Two groups of observers: the images on which they are compared, and the test between them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from salbench import workers
from salbench.datasets.clips import sequences_of
from salbench.errors import InputError
from salbench.evaluation.observers.splits import (
    MOST_SPLITS,
    make_splits,
    p_value,
    sizes_of,
    welch_sizes,
)
from salbench.evaluation.opened import OpenedDataset
from salbench.evaluation.scoring import MapFiles
from salbench.evaluation.truth import open_truth
from salbench.metrics import Fixations
from salbench.metrics.fixations.by_observer import MEANS_OVER_FIXATIONS, ON_A_GRID, ObserverSubsets
from salbench.metrics.fixations.measuring import scorer_of
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.scores import weights_of_images
from salbench.metrics.scores import Truth
from salbench.metrics.sequences import by_sequence, numbered
from salbench.threads import one_thread

# The parts are always cut alike, so that the sums' rounding does not depend on the cores.
_IMAGES_PER_PART = 50


class Permuted(NamedTuple):
    """What the test of one method under one metric needs."""

    differences: np.ndarray  # for each split, as weighted sums over the images
    influence: np.ndarray  # of each observer, with a row for each image that both groups saw


ByScore = dict[tuple[str, str], Permuted]  # by method and metric


def weighted_sum(terms: Sequence[Permuted], factors: Sequence[float]) -> Permuted:
    """Combine the sums of several scores into those of their mean, or of their difference."""
    return Permuted(*(np.tensordot(factors, each, axes=1) for each in zip(*terms, strict=True)))


def seen_by(opened: OpenedDataset, observers: Collection[str]) -> OpenedDataset:
    """Return the data set as it would be if its table had only these observers' rows."""
    gaze = {}
    for name, each in opened.dataset.read_gaze().items():
        if each.observers is not None and (is_own := np.isin(each.observers, [*observers])).any():
            gaze[name] = each.where(is_own)
    names = [name for name in opened.selection.names if name in gaze]
    if not names:
        raise InputError("it has no fixations on the scored images")
    return replace(
        opened,
        dataset=opened.dataset.subset(gaze).keeping(gaze),
        selection=replace(opened.selection, names=names),
        maps={
            method: replace(maps, files={name: maps.files[name] for name in names})
            for method, maps in opened.maps.items()
        },
    )


class Pair:
    """Two groups, each given by its observers' names, on the images that either of them saw."""

    def __init__(
        self,
        opened: OpenedDataset,
        protocol: FixationProtocol,
        first: Sequence[str],
        second: Sequence[str],
        most_splits: int = MOST_SPLITS,
    ) -> None:
        self.opened, self.protocol = seen_by(opened, [*first, *second]), protocol
        self.names = self.opened.selection.names
        self.sizes = len(first), len(second)
        self.splits = make_splits(*self.sizes, most_splits)
        self._column_of = {observer: column for column, observer in enumerate([*first, *second])}
        gaze = self.opened.dataset.read_gaze()
        self._owners = {name: self._columns(each.observers) for name, each in gaze.items()}
        weights = {
            name: np.bincount(self._owners[name], each.weights, sum(self.sizes))
            for name, each in gaze.items()
        }
        # A row for each scored image, with the weight of each observer's fixations.
        self._fixations = np.array([weights[name] for name in self.names], float)
        in_first, in_second = self._viewers(self._fixations)
        self.is_shared = (in_first > 0) & (in_second > 0)
        self.is_balanced = self.is_shared & (in_first == in_second) & (len(first) == len(second))
        # Shuffled AUC draws on the images that are not scored too.
        in_first, in_second = self._viewers(np.array(list(weights.values())))
        self.saw_the_same_images = bool(((in_first > 0) == (in_second > 0)).all())

    def depends_on_size(self, metric: str) -> bool:
        """Return whether more observers of the same kind would change a plain map's score."""
        # Without repeats, the other images' fixations fill the centre up and then spread out.
        if metric == "sauc":
            return not self.protocol.count_repeats
        return metric not in MEANS_OVER_FIXATIONS

    def has_too_many_false_alarms(self, metric: str) -> bool:
        """Return whether a metric's p would be too small too often, so that none is given.

        `benchmarks/observers.py` found this for IG, when some observers missed some images.
        """
        return metric == "ig" and not (self._fixations[self.is_shared] > 0).all()

    def image_weights(self, metric: str, *, is_learned: bool = False) -> np.ndarray:
        """Return each image's weight in a difference. All are 0 if the groups cannot be compared.

        Both groups get the same weights, so that no difference comes from which images they saw.
        """
        is_compared = self.is_shared
        if is_learned or self.depends_on_size(metric):
            is_compared = self.is_balanced
        if metric == "sauc" and not self.saw_the_same_images:
            return np.zeros(len(self.names))
        counts = {"fixations": self._fixations.sum(axis=1) * is_compared}
        sequences = None
        if self.opened.request.by_sequence:
            sequences = numbered(sequences_of(self.names), len(self.names))
        weights = by_sequence(weights_of_images(counts, self.protocol, metric), sequences)
        return weights / (weights.sum() or 1)

    def permute(self, metrics: Mapping[str, Sequence[str]], cores: int = 1) -> ByScore:
        """Score every split of the observers. `metrics` are those to test, by method."""
        truth_of = open_truth(self.opened.dataset)
        maps = self.opened.maps_to_score(truth_of, cores)
        images = np.flatnonzero(self.is_shared)
        parts = np.split(images, range(_IMAGES_PER_PART, len(images), _IMAGES_PER_PART))
        work = partial(self._permute_part, truth_of, maps, metrics)
        done = workers.in_order(work, parts, cores, preload="salbench.metrics.preloading")
        return {
            key: Permuted(
                np.sum([part[key].differences for part in done], axis=0),
                np.vstack([part[key].influence for part in done]),
            )
            for key in done[0]
        }

    def p(self, permuted: Permuted, metric: str) -> float:
        """Return the two-sided p of a score's difference."""
        weights = (self._is_shared_by_split.T * self.image_weights(metric))[:, self.is_shared]
        with np.errstate(invalid="ignore"):
            totals = weights.sum(axis=1)
            differences, weights = permuted.differences / totals, weights / totals[:, None]
        if metric in ON_A_GRID:  # the sizes are equal, so unequal spreads do no harm
            return p_value(sizes_of(differences))
        fixations = self._fixations[self.is_shared]
        shares = fixations / fixations.sum(axis=1, keepdims=True)
        return p_value(welch_sizes(self.splits, differences, weights, shares, permuted.influence))

    @property
    def ratio_of_fixations(self) -> float:
        """How many times as many fixations one group has as the other, on the balanced images."""
        by_group = np.hsplit(self._fixations[self.is_balanced], self.sizes[:1])
        fewer, more = sorted(part.sum() for part in by_group)
        return float(more / fewer) if fewer else 1.0

    def _permute_part(
        self,
        truth_of: Callable[[str], Truth],
        maps: Mapping[str, MapFiles],
        metrics: Mapping[str, Sequence[str]],
        images: np.ndarray,
    ) -> ByScore:
        count, observers = self.splits.shape
        keys = [(method, metric) for method in metrics for metric in metrics[method]]
        sums = {key: Permuted(np.zeros(count), np.zeros((len(images), observers))) for key in keys}
        weights = {metric: self.image_weights(metric) for metric in {metric for _, metric in keys}}
        sides = np.vstack([self.splits, ~self.splits]).astype(float)
        with one_thread():
            for row, image in enumerate(images):
                name, is_shared = self.names[image], self._is_shared_by_split[image]
                truth = truth_of(name)
                assert isinstance(truth, Fixations)
                others = [owners for other, owners in self._owners.items() if other != name]
                subsets = ObserverSubsets(
                    truth,
                    self.protocol,
                    sides,
                    self._columns(truth.observers),
                    np.concatenate([np.empty(0, int), *others]),
                )
                for method, wanted in metrics.items():
                    scorer = scorer_of(maps[method].read(name, truth), truth, self.protocol)
                    weighted = [metric for metric in wanted if weights[metric][image]]
                    for metric, (scores, influence) in subsets.score(scorer, weighted).items():
                        weight, total = weights[metric][image], sums[method, metric]
                        total.differences[:] += (
                            weight * is_shared * (scores[:count] - scores[count:])
                        )
                        total.influence[row] = influence
        return sums

    @cached_property
    def _is_shared_by_split(self) -> np.ndarray:
        """For each image and each split, whether both of its groups saw the image."""
        has_seen = (self._fixations > 0).astype(np.float32)
        return (has_seen @ self.splits.T > 0) & (has_seen @ ~self.splits.T > 0)

    def _viewers(self, fixations: np.ndarray) -> list[np.ndarray]:
        """Return how many observers of each real group saw each image."""
        return [np.count_nonzero(part, axis=1) for part in np.hsplit(fixations, self.sizes[:1])]

    def _columns(self, observers: np.ndarray | None) -> np.ndarray:
        assert observers is not None
        return np.array([self._column_of[observer] for observer in observers.tolist()], int)
