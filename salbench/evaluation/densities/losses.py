"""Where in an image a method loses its bits against the observers."""

from typing import Any

import cv2
import numpy as np

from salbench.metrics import ModelDensity
from salbench.metrics.fixations.distribution import EPS
from salbench.metrics.fixations.measuring import MapScorer
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.truth import Density

_PICTURE = 160  # pixels along the longer side


def lost_bits(human: ModelDensity, saliency: Any, protocol: FixationProtocol) -> np.ndarray:
    """Return each pixel's part of the bits by which the observers' density beats a method."""
    observed = human.values
    if isinstance(saliency, ModelDensity):
        predicted = saliency.at_size(observed.shape)
    else:
        plain = MapScorer(saliency, Density(observed), protocol).values
        shifted = protocol.subtract_minimum
        predicted = plain.probabilities(subtract_minimum=shifted).of(plain.saliency)
    return observed * np.log2(np.maximum(observed, EPS) / np.maximum(predicted, EPS))


def thumbnail(bits: np.ndarray) -> np.ndarray:
    """Return a small copy in signed 8 bits, scaled so that its largest value fills the range."""
    height, width = (max(1, side * _PICTURE // max(bits.shape)) for side in bits.shape)
    small = cv2.resize(bits, (width, height), interpolation=cv2.INTER_AREA)
    return np.rint(small * 127 / (np.abs(small).max() or 1)).astype(np.int8)
