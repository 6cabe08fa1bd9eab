"""Pictures of a ground truth, a map and its errors, made from the arrays that were scored.

All of them are 8-bit grey, at the size of the ground truth.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from salbench.evaluation.scoring import Saliency
from salbench.metrics import Mask, Protocol, as_scored
from salbench.metrics.maps import histogram
from salbench.metrics.scores import Truth


class Errors(NamedTuple):
    """By how much each pixel of a map is above or below the ground truth; 255 is a whole error."""

    too_high: np.ndarray
    too_low: np.ndarray
    void: np.ndarray  # 255 where a pixel is not scored. It has no error there.


@dataclass(frozen=True)
class ScoredTruth:
    """One image's ground truth under one protocol."""

    truth: Truth
    protocol: Protocol

    @property
    def void(self) -> np.ndarray | None:
        return self.truth.void if isinstance(self.truth, Mask) else None

    @cached_property
    def grey(self) -> np.ndarray:
        if isinstance(self.truth, Mask):
            return as_scored.mask_in_grey(self.truth, self.protocol)
        return as_scored.peak_as_white(as_scored.density_as_scored(self.truth, self.protocol))


class ScoredMap:
    """One method's map of one image, as the metrics saw it."""

    def __init__(self, saliency: Saliency, against: ScoredTruth) -> None:
        self.against, self.void = against, against.void
        truth, protocol = against.truth, against.protocol
        self._values: np.ndarray | None = None  # of a fixation map, whose 8 bits would hide ranks
        if isinstance(truth, Mask):
            self.grey = as_scored.object_map_in_grey(saliency, truth, protocol)
        else:
            self._values = as_scored.fixation_map_as_scored(saliency, truth, protocol)
            self.grey = as_scored.peak_as_white(self._values)

    def errors(self) -> Errors:
        """Return where the map is wrong. Against a mask, the mean error is the image's MAE.

        A fixation map has no scale, so only the order of its values is held against it.
        """
        wanted = self.against.grey
        given = self.grey if self._values is None else _with_histogram_of(self._values, wanted)
        not_scored = np.zeros(wanted.shape, np.uint8)
        if self.void is not None:
            not_scored[self.void] = 255
        # OpenCV's subtraction stops at 0.
        return Errors(cv2.subtract(given, wanted), cv2.subtract(wanted, given), not_scored)


def _with_histogram_of(values: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Replace each value by the grey level that has the same rank in `picture`.

    Equal values share their middle rank.
    """
    picture_ranks = histogram(picture).cumsum()  # of the first pixel above each level
    if values.dtype == np.uint8:
        counts = histogram(values)
        middle_ranks = counts.cumsum() - counts / 2
        return cv2.LUT(values, picture_ranks.searchsorted(middle_ranks).astype(np.uint8))
    # Finding the 255 values at which the level rises is far quicker than ranking every pixel.
    ordered = np.sort(values, axis=None)
    steps = ordered[np.minimum(picture_ranks[:-1], values.size - 1)]
    middle_ranks = (ordered.searchsorted(steps, "left") + ordered.searchsorted(steps, "right")) / 2
    steps = np.where(middle_ranks > picture_ranks[:-1], steps, np.nextafter(steps, np.inf))
    return steps.searchsorted(values, "right").astype(np.uint8)
