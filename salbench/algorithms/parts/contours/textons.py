"""Textons: the typical responses of a bank of oriented filters (Martin et al., 2004)."""

from functools import cache

import cv2
import numpy as np

from salbench.algorithms import learned
from salbench.algorithms.parts.contours.half_discs import OUTSIDE
from salbench.errors import InputError

ORIENTATIONS = 6
SIGMAS = (1, np.sqrt(2))
ELONGATION = 2
# Each filter is averaged over this many points a side in each of its pixels.
SAMPLES = 10
BATCH = 2048  # pixels whose distances to the textons fit in the processor's cache
MAX_TEXTONS = OUTSIDE  # an index must differ from that mark


def load_textons(source: learned.Learned) -> np.ndarray:
    """Return the array named `textons`, with a row of filter responses for each texton."""
    textons = learned.numbers(source, "textons")
    filters = len(filter_bank())
    has_shape = textons.shape[1:] == (filters,) and 1 <= len(textons) <= MAX_TEXTONS
    if not has_shape or not np.isfinite(textons).all():
        raise InputError(
            f"{source} needs finite `textons` of shape (n, {filters}), with n up to {MAX_TEXTONS}"
        )
    return textons


@cache
def filter_bank() -> tuple[np.ndarray, ...]:
    """Return 24 filters: an even and an odd one at each scale and orientation."""
    return tuple(
        _oriented_filter(sigma, np.pi * turn / ORIENTATIONS, odd=odd)
        for sigma in SIGMAS
        for turn in range(ORIENTATIONS)
        for odd in (False, True)
    )


def filter_responses(grey: np.ndarray) -> np.ndarray:
    """Return the (24, H, W) responses of a float32 grey image to the filter bank."""
    return np.array(
        [cv2.filter2D(grey, -1, kernel, borderType=cv2.BORDER_REFLECT) for kernel in filter_bank()]
    )


def texton_map(grey: np.ndarray, textons: np.ndarray) -> np.ndarray:
    """Return the index of the texton nearest to each pixel's responses, as uint8."""
    responses = filter_responses(grey).reshape(-1, grey.size)
    half_squares, nearest = np.square(textons).sum(axis=1) / 2, np.empty(grey.size, np.uint8)
    for first in range(0, grey.size, BATCH):
        closeness = responses[:, first : first + BATCH].T @ textons.T
        closeness -= half_squares
        nearest[first : first + BATCH] = closeness.argmax(axis=1)
    return nearest.reshape(grey.shape)


def _oriented_filter(sigma: float, angle: float, *, odd: bool) -> np.ndarray:
    """Return a filter that is a Gaussian along it, and a Gaussian's second derivative across.

    An odd filter has the Hilbert transform of that derivative.
    """
    side = 2 * int(np.ceil(3 * ELONGATION * sigma)) + 1
    u = (np.arange(side * SAMPLES) + 0.5) / SAMPLES - side / 2
    v = u[:, None]
    along, across = u * np.cos(angle) + v * np.sin(angle), v * np.cos(angle) - u * np.sin(angle)

    positions = np.linspace(-side, side, 2048, endpoint=False)
    profile = np.exp(-0.5 * (positions / sigma) ** 2) * ((positions / sigma) ** 2 - 1)
    if odd:
        profile = np.fft.irfft(-1j * np.fft.rfft(profile))
    fine = np.exp(-0.5 * (along / (ELONGATION * sigma)) ** 2) * np.interp(
        across, positions, profile
    )
    kernel = fine.reshape(side, SAMPLES, side, SAMPLES).sum(axis=(1, 3))
    kernel -= kernel.mean()
    return (kernel / np.abs(kernel).sum()).astype(np.float32)
