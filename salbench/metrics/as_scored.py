"""A map and its ground truth as the metrics see them, for drawing pictures of both.

Masks can be very large, so their pictures are made without an array of floats where possible.
"""

from typing import Any

import cv2
import numpy as np

from salbench.metrics.definitions import Protocol
from salbench.metrics.fixations.measuring import scorer_of
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.truth import Density, Fixations
from salbench.metrics.maps import prepare_map
from salbench.metrics.objects.mask import Mask
from salbench.metrics.objects.protocols import ObjectProtocol


def object_map_in_grey(saliency: Any, mask: Mask, protocol: Protocol) -> np.ndarray:
    """Return a map at the mask's size and after the protocol's scaling, as 8-bit grey."""
    from salbench.metrics.objects.tally import EightBitTally, tally  # which imports Numba

    assert isinstance(protocol, ObjectProtocol)
    prepared = prepare_map(saliency, mask.shape, protocol.resize)
    counted = tally(prepared, mask.region(protocol), protocol)
    if isinstance(counted, EightBitTally):
        return _black_where_void(cv2.LUT(counted.pixels, _in_grey(counted.table)), mask)
    return _black_where_void(_in_grey(counted.values), mask)


def mask_in_grey(mask: Mask, protocol: Protocol) -> np.ndarray:
    """Return the mask that MAE compares maps with, as 8-bit grey."""
    assert isinstance(protocol, ObjectProtocol)
    if protocol.grey_mask_mae:
        return _black_where_void(_in_grey(mask.grey / mask.white_under(protocol)), mask)
    return _black_where_void(mask.region(protocol).bits * np.uint8(255), mask)


def fixation_map_as_scored(
    saliency: Any, truth: Fixations | Density, protocol: Protocol
) -> np.ndarray:
    """Return a map at the ground truth's size, and scaled if the protocol scales maps."""
    assert isinstance(protocol, FixationProtocol)
    return scorer_of(saliency, truth, protocol).values.saliency


def density_as_scored(truth: Fixations | Density, protocol: Protocol) -> np.ndarray:
    """Return the density that CC compares maps with."""
    if isinstance(truth, Density):
        return truth.values
    assert isinstance(protocol, FixationProtocol)
    return truth.density_under(protocol).values if len(truth.pixels) else np.zeros(truth.shape)


def peak_as_white(values: np.ndarray) -> np.ndarray:
    """Return a fixation map or a density as 8-bit grey. The metrics give neither a scale."""
    above_zero = values - min(values.min(), 0)
    return _in_grey(above_zero / (above_zero.max() or 1))


def _in_grey(values: np.ndarray) -> np.ndarray:
    """Round values in [0, 1] to 8 bits."""
    return cv2.convertScaleAbs(values, alpha=255)


def _black_where_void(grey: np.ndarray, mask: Mask) -> np.ndarray:
    if mask.void is not None:
        grey[mask.void] = 0
    return grey
