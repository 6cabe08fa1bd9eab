"""ICL: energy goes to the ICA features whose further activity would raise the entropy.

X. Hou and L. Zhang, "Dynamic visual attention: searching for coding length increments", NIPS 2008,
as computed by the authors' program for still images.

Deviations: the 192 filters are retrained. The map is the one that the authors' demonstration
displays, squared once more and blurred, because its score is nearest to Qian et al. (2013).
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.learned import Learned
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.filters.filter_bank import correlate
from salbench.algorithms.parts.filters.learned_filters import load_filters
from salbench.algorithms.parts.filters.resampling import bicubic
from salbench.algorithms.parts.filters.smoothing import faded_blur
from salbench.algorithms.parts.scaling import unit

WORKING_SHAPE = (80, 120)  # whatever the image's proportions


class Parameters(MethodParameters):
    filters: Learned = Field(Learned("icl-filters"), description="the ICA filters")
    smooth: bool = Field(True, description="square and blur the map, as the authors display it")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    filters = load_filters(parameters.filters)
    activity = correlate(bicubic(image, WORKING_SHAPE) / 255, filters)
    np.abs(activity, out=activity)
    increments = coding_length_increments(activity.sum(axis=(1, 2)))
    energy = np.tensordot(increments.astype(np.float32), activity, 1)
    result = unit(_spread_over_patches(energy, filters.shape[1]) ** 2)
    if parameters.smooth:
        result = faded_blur(result**2, size=8, sigma=8)
    return unit(bicubic(result, image.shape[:2]))


def coding_length_increments(activity: np.ndarray) -> np.ndarray:
    """Return each feature's ICL, given its total activity. It is 0 unless the feature is rare."""
    increments = np.zeros(len(activity))
    active = activity > 0
    p = activity[active] / activity.sum(dtype=float)
    entropy = -p @ np.log2(p)
    increments[active] = np.maximum(-entropy - p - (1 + p) * np.log2(p), 0)
    return increments


def _spread_over_patches(energy: np.ndarray, side: int) -> np.ndarray:
    """Give each pixel the sum over the patches that cover it."""
    padded = np.pad(energy, (side // 2, (side - 1) // 2))
    anchor = ((side - 1) // 2,) * 2
    return cv2.boxFilter(
        padded, -1, (side, side), anchor=anchor, normalize=False, borderType=cv2.BORDER_CONSTANT
    )
