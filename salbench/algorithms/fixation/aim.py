"""AIM: a pixel is salient when its patch's ICA responses are rare within the image.

N. Bruce and J. Tsotsos, "Saliency based on information maximization", NIPS 2005, as computed by the
authors' release of April 2009.

Deviations: the 25 filters are retrained, by FastICA in place of JADE. The blur, optional in the
release, is on, because that gives the score in Qian et al. (2013).
"""

import numpy as np
from numba import njit
from pydantic import Field

from salbench.algorithms.learned import Learned
from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.filters.filter_bank import correlate
from salbench.algorithms.parts.filters.learned_filters import load_filters
from salbench.algorithms.parts.filters.smoothing import faded_blur
from salbench.algorithms.parts.flatness import is_flat
from salbench.algorithms.parts.scaling import unit


class Parameters(MethodParameters):
    filters: Learned = Field(Learned("aim-filters"), description="the ICA filters")
    bins: int = Field(1000, ge=2, le=65536, description="levels in a filter's histogram")
    smooth: bool = Field(True, description="apply the authors' blur of σ = 8 pixels")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    filters = load_filters(parameters.filters)
    if is_flat(image):
        return np.zeros(image.shape[:2], np.float32)
    information = self_information(correlate(image, filters), parameters.bins)
    if parameters.smooth:
        information = faded_blur(information, size=30, sigma=8)
    side = filters.shape[1]
    return np.pad(unit(information), ((side - 1) // 2, side // 2))


def self_information(responses: np.ndarray, bins: int) -> np.ndarray:
    """Return −Σ ln p over (filters, h, w) responses. Each filter's own histogram gives its p."""
    total = np.zeros(responses[0].size, np.float32)
    for response in responses.reshape(len(responses), -1):
        low, span = response.min(), np.ptp(response)
        if span > 0:
            _add_surprise(total, response, low, (bins - 1) / span, bins)
    return total.reshape(responses.shape[1:])


@njit(cache=True)
def _add_surprise(
    total: np.ndarray, response: np.ndarray, low: float, gain: float, bins: int
) -> None:
    """Add −ln p of each pixel's response to `total`."""
    levels = np.empty(len(response), np.uint16)
    for pixel in range(len(response)):
        levels[pixel] = np.int32((response[pixel] - low) * gain + np.float32(0.5))
    counts = np.zeros(bins, np.int32)
    for level in levels:
        counts[level] += 1
    surprise = np.empty(bins, np.float32)
    for index in range(bins):
        surprise[index] = -np.log(counts[index] / len(response) + 1e-6)
    for pixel in range(len(response)):
        total[pixel] += surprise[levels[pixel]]
