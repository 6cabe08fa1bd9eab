"""The texture features of Shen and Wu (2012), as means over regions."""

import math

import cv2
import numpy as np
from scipy.sparse import coo_array

from salbench.algorithms.parts.filters.band_pass import Spectrum, bounded_exp
from salbench.algorithms.parts.regions.superpixels import areas, means, paint

SCALES = 3
STEERABLE_ORIENTATIONS, GABOR_ORIENTATIONS = 4, 12
SHORTEST_WAVELENGTH, RADIAL_SPREAD = 6, 0.65
ANGULAR_SIGMA = np.pi / GABOR_ORIENTATIONS / 1.5
# A response below this, on a grey scale of [0, 1], is rounding error.
FLAT = 1e-5


def steerable_means(frequencies: Spectrum, labels: np.ndarray) -> np.ndarray:
    """Return each region's means of a steerable pyramid's signed bands, as (N, 12).

    The finest come first, and all are in units of their deviation.
    """
    cosine, sine = np.cos(frequencies.angle), np.sin(frequencies.angle)
    # Each odd filter has a real response, so two of them share one complex transform.
    pairs = np.empty((STEERABLE_ORIENTATIONS // 2, *cosine.shape), np.complex64)
    for index in range(STEERABLE_ORIENTATIONS):
        angle = index * math.pi / STEERABLE_ORIENTATIONS
        along = cosine * math.cos(angle) + sine * math.sin(angle)
        part, sign = (pairs.real, -1) if index % 2 else (pairs.imag, 1)
        part[index // 2] = sign * 0.8**0.5 * along * along * along
    octaves = frequencies.log_radius / math.log(2) + 2
    power = np.abs(frequencies.values) ** 2

    # The deviation is over the coefficients of the decimated pyramid and its high-pass residual.
    energy, coefficients = (power * np.sin(np.pi / 2 * octaves.clip(0, 1)) ** 2).sum(), 1.0
    columns = []
    for scale in range(SCALES):
        ring = np.sin(np.pi / 2 * (1 - np.abs(octaves + scale)).clip(0))
        energy += (power * ring**2).sum() / 4**scale
        coefficients += STEERABLE_ORIENTATIONS / 4**scale
        for pair in pairs:
            bands = frequencies.filtered(ring * pair)
            columns.append(means(labels, bands[..., None].view(np.float32)))
    return np.column_stack(columns) / max(np.sqrt(energy / coefficients), FLAT)


def gabor_means(frequencies: Spectrum, labels: np.ndarray) -> np.ndarray:
    """Return each region's mean log-Gabor magnitudes, as (N, 36).

    The finest come first, and each is divided by its maximum in the image.
    """
    rings = [
        frequencies.log_gabor(SHORTEST_WAVELENGTH * 2**s, RADIAL_SPREAD) for s in range(SCALES)
    ]
    magnitudes = np.empty((SCALES, GABOR_ORIENTATIONS, *labels[::2, ::2].shape), np.float32)
    for orientation in range(GABOR_ORIENTATIONS):
        turn = np.abs(frequencies.angle - orientation * np.pi / GABOR_ORIENTATIONS)
        np.square(np.minimum(turn, 2 * np.pi - turn, out=turn), out=turn)
        wedge = bounded_exp(np.multiply(turn, -0.5 / ANGULAR_SIGMA**2, out=turn))
        for ring, magnitude in zip(rings, magnitudes[:, orientation], strict=True):
            # A narrow band's magnitude varies slowly, so every other pixel is enough.
            np.abs(frequencies.filtered_sparsely(ring, wedge), out=magnitude)
    bands = magnitudes.reshape(SCALES * GABOR_ORIENTATIONS, -1)
    return _averaging(labels) @ cv2.transpose(bands) / np.maximum(bands.max(axis=1), FLAT)


def _averaging(labels: np.ndarray) -> coo_array:
    """Return the matrix that takes region means of a flat image sampled at every other pixel."""
    rows, columns = (np.arange(side, dtype=np.int32) // 2 for side in labels.shape)
    cells = rows[:, None] * (columns[-1] + 1) + columns
    return coo_array((paint(labels, 1 / areas(labels)).ravel(), (labels.ravel(), cells.ravel())))
