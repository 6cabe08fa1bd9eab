"""Pictures of a ground truth, a map and its errors, made from the arrays that were scored.

All of them are 8-bit grey, at the size of the ground truth.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from salbench.evaluation.scoring import Saliency
from salbench.metrics import Mask, Protocol
from salbench.metrics.as_scored import map_as_scored, truth_as_scored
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
    def is_mask(self) -> bool:
        return isinstance(self.truth, Mask)

    @property
    def void(self) -> np.ndarray | None:
        return self.truth.void if isinstance(self.truth, Mask) else None

    @cached_property
    def grey(self) -> np.ndarray:
        return self.as_grey(truth_as_scored(self.truth, self.protocol))

    def as_grey(self, values: np.ndarray) -> np.ndarray:
        """Return scored values as a picture, which is black at void pixels."""
        if self.is_mask:
            grey = cv2.convertScaleAbs(values, alpha=255)
            if self.void is not None:
                grey[self.void] = 0
            return grey
        # The fixation metrics give a map no scale, so its peak is drawn white.
        above_zero = values - min(values.min(), 0)
        return cv2.convertScaleAbs(above_zero / (above_zero.max() or 1), alpha=255)


class ScoredMap:
    """One method's map of one image, as the metrics saw it."""

    def __init__(self, saliency: Saliency, against: ScoredTruth) -> None:
        self.against, self.void = against, against.void
        self.values = map_as_scored(saliency, against.truth, against.protocol)
        self.grey = against.as_grey(self.values)

    def errors(self) -> Errors:
        """Return where the map is wrong. Against a mask, the mean error is the image's MAE.

        A fixation map has no scale, so only the order of its values is held against it.
        """
        wanted = self.against.grey
        given = self.grey if self.against.is_mask else _with_histogram_of(self.values, wanted)
        not_scored = np.zeros_like(wanted)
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
