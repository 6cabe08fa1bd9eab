"""A scaled map's values, counted on the background and on the object.

An 8-bit map is reduced to histograms in one pass; a deeper one keeps its pixels.
"""

from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from salbench.errors import InputError
from salbench.metrics.objects.kernels import (
    bins,
    by_group,
    count_at_least,
    count_levels,
    flat,
    square_deviations,
    stretch,
)
from salbench.metrics.objects.protocols import ObjectProtocol
from salbench.metrics.objects.region import VOID, Block, Region
from salbench.metrics.roc import Negatives, exact_auc, histogram_auc

_ABOVE_HALF = float(np.nextafter(0.5, 1))
_WHOLE = np.s_[:, :]


class Moments(NamedTuple):
    """Each is (4, 2): the region's blocks, by background and object."""

    count: np.ndarray  # type: ignore[assignment]
    mean: np.ndarray
    scatter: np.ndarray  # the sum of squared deviations from the mean


class EightBitTally:
    """An 8-bit map, as histograms. `values` is the map after the protocol's scaling."""

    def __init__(self, levels: np.ndarray, region: Region, protocol: ObjectProtocol) -> None:
        self.pixels, self.protocol = levels, protocol
        counts = _count_by_block(levels, region)
        self._counts = counts.sum(axis=0)
        low, high = np.flatnonzero(self._counts.any(axis=0))[[0, -1]].tolist()
        self.constant = low == high
        self.table = _table(low, high, protocol)  # the value of each level
        self.half = _ABOVE_HALF  # the lowest value that is selected when the map is binarised
        if protocol.binarise == "stored above 128":
            self.half = self.table[129] if high > 128 else np.inf
        count = counts.sum(axis=2)
        mean = (counts * self.table).sum(axis=2) / np.maximum(count, 1)
        scatter = (counts * (self.table - mean[..., None]) ** 2).sum(axis=2)
        self.moments = Moments(count, mean, scatter)

    @cached_property
    def values(self) -> np.ndarray:
        return self.values_in(_WHOLE)

    def values_in(self, block: Block) -> np.ndarray:
        return cv2.LUT(self.pixels[block], self.table)

    @cached_property
    def bins(self) -> np.ndarray:
        """The highest of the 256 thresholds that each pixel reaches."""
        return cv2.LUT(self.pixels, bins(self.table))

    def histograms(self) -> np.ndarray:
        levels = bins(self.table)
        return np.array([np.bincount(levels, counts, 256) for counts in self._counts])

    def at_least(self, threshold: float) -> np.ndarray:
        """Count the background and the object pixels that reach a threshold."""
        return self._counts[:, self.table.searchsorted(threshold) :].sum(axis=1)

    def selected(self, threshold: float, block: Block = _WHOLE) -> np.ndarray:
        return self.pixels[block] >= int(self.table.searchsorted(threshold))

    def auc(self) -> float:
        return histogram_auc(self._counts[1], self._counts[0])


class DeepTally:
    """A map of floats, which answers the same questions as `EightBitTally`."""

    table = np.empty(0)

    def __init__(self, values: np.ndarray, region: Region, protocol: ObjectProtocol) -> None:
        low, high = values.min(), values.max()
        self.constant, self.protocol = bool(low == high), protocol
        self.pixels = self.values = _scaled(values, low, high, protocol)
        self.half = _ABOVE_HALF
        if protocol.binarise == "stored above 128":
            would_round_above = values >= (128.5 if high > 1 else 128.5 / 255)
            self.half = self.values.min(where=would_round_above, initial=np.inf)
        self.bins = bins(self.values)
        self._counts = _count_by_block(self.bins, region)
        starts = np.append(0, self._counts.sum(axis=2).cumsum())
        ordered = by_group(self.values, region.groups, starts)
        self._groups = [ordered[start:end] for start, end in pairwise(starts.tolist())]
        moments = [_moments(group) for group in self._groups]
        self.moments = Moments(*np.transpose(moments).reshape(3, 4, 2))

    def values_in(self, block: Block) -> np.ndarray:
        return self.values[block]

    def histograms(self) -> np.ndarray:
        return self._counts.sum(axis=0)

    def at_least(self, threshold: float) -> np.ndarray:
        counts = [count_at_least(group, float(threshold)) for group in self._groups]
        return np.array([sum(counts[::2]), sum(counts[1::2])])

    def selected(self, threshold: float, block: Block = _WHOLE) -> np.ndarray:
        return self.values[block] >= threshold

    def auc(self) -> float:
        background, inside = (np.sort(np.concatenate(self._groups[side::2])) for side in (0, 1))
        return exact_auc(inside, Negatives(background))


Tally = EightBitTally | DeepTally


def tally(saliency: np.ndarray, region: Region, protocol: ObjectProtocol) -> Tally:
    """Scale a map as the protocol says, and count its values against the region."""
    if region.void is not None:  # so that they do not set the map's scale
        saliency = np.where(region.void, saliency.flat[region.void.argmin()], saliency)
    kind = EightBitTally if saliency.dtype == np.uint8 else DeepTally
    return kind(saliency, region, protocol)


def adaptive_threshold(mean: float, *, capped: bool) -> float:
    # A value that equals the threshold is selected, however the mean was rounded.
    threshold = 2 * mean * (1 - 1e-14)
    return min(threshold, 1) if capped else threshold


def _count_by_block(levels: np.ndarray, region: Region) -> np.ndarray:
    return count_levels(levels, region.groups, VOID + 1)[:VOID].reshape(4, 2, 256)


def _moments(values: np.ndarray) -> tuple[int, float, float]:
    if not len(values):
        return 0, 0, 0
    mean, squares = values.sum() / len(values), np.empty_like(values)
    square_deviations(values, mean, squares)
    variance = squares.sum() / len(values)
    return len(values), mean, variance * len(values)


@lru_cache(maxsize=256)
def _table(low: int, high: int, protocol: ObjectProtocol) -> np.ndarray:
    """Return the scaled value of each 8-bit level, for a map that runs from `low` to `high`."""
    levels = np.arange(256).clip(low, high)
    if protocol.eight_bit and protocol.scaling == "min-max" and low < high:
        # As OpenCV's `normalize` does, whose single precision decides which way halves round.
        gain = 255 * (1 / (high - low))
        stretched = levels * float(np.float32(gain)) + float(np.float32(-low * gain))
        return np.rint(stretched.astype(np.float32)).astype(np.uint8) / 255
    return _scaled(levels / 255, low / 255, high / 255, protocol)


def _scaled(values: np.ndarray, low: float, high: float, protocol: ObjectProtocol) -> np.ndarray:
    if protocol.scaling == "min-max" and low < high:
        source, values = flat(values), np.empty(values.shape)
        stretch(source, low, high, values.ravel())
    elif protocol.scaling == "min-max" and protocol.zero_constant_maps:
        values = np.zeros_like(values)
    elif protocol.scaling == "min-max":
        values = values.clip(0, 1)
    elif low < 0 or (protocol.scaling == "none" and high > 255):
        raise InputError(
            f"the map runs from {low:g} to {high:g}, and the protocol {protocol.name} does not "
            "stretch maps; scale it to [0, 1]"
        )
    elif protocol.scaling == "max" and high > 0:
        values = values / high
    elif high > 1:
        values = values / 255
    return np.rint(values * 255) / 255 if protocol.eight_bit else values
