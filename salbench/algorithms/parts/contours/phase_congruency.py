"""Phase congruency: an edge strength that does not depend on contrast.

P. Kovesi, "Image features from phase congruency", Videre 1(3), 1999, in his later form with
monogenic filters.
"""

from functools import reduce

import cv2
import numpy as np

from salbench.algorithms.parts.filters.band_pass import spectrum

SCALES, SHORTEST_WAVELENGTH, SCALE_FACTOR, SPREAD = 4, 3, 2.1, 0.55
NOISE_DEVIATIONS = 3
# Congruency counts only where the responses spread over more than this share of the scales.
WIDTH_CUTOFF, WIDTH_GAIN = 0.5, 10
DEVIATION_GAIN = 1.5
EPSILON = 1e-6


def phase_congruency(grey: np.ndarray) -> np.ndarray:
    """Return each pixel's edge strength in [0, 1], for a grey image in [0, 1]."""
    frequencies = spectrum(grey)
    riesz = _complex(np.sin(frequencies.angle), -np.cos(frequencies.angle))
    bands = [
        frequencies.log_gabor(SHORTEST_WAVELENGTH * SCALE_FACTOR**scale, SPREAD)
        for scale in range(SCALES)
    ]
    even: list[np.ndarray] = []
    for first, second in zip(bands[::2], bands[1::2], strict=True):
        # An even filter has a real response, so two of them share one complex transform.
        both = frequencies.filtered(_complex(first, second))
        even += both.real.copy(), both.imag.copy()
    odd = [frequencies.filtered(band * riesz) for band in bands]
    amplitudes = list(map(_amplitude, even, odd))
    energy = _amplitude(reduce(np.add, even), reduce(np.add, odd))
    total = reduce(np.add, amplitudes)

    # The finest scale is mostly noise, whose amplitude follows a Rayleigh distribution.
    halves = np.partition(amplitudes[0], grey.size // 2, axis=None)
    median = (halves[grey.size // 2] + halves[: (grey.size + 1) // 2].max()) / 2
    mode = median / np.sqrt(np.log(4)) * np.sum(SCALE_FACTOR ** -np.arange(SCALES))
    noise = float(mode * (np.sqrt(np.pi / 2) + NOISE_DEVIATIONS * np.sqrt(2 - np.pi / 2)))
    above_noise = np.maximum(energy - noise, 0) / (energy + EPSILON)

    width = (total / (reduce(np.maximum, amplitudes) + EPSILON) - 1) / (SCALES - 1)
    weight = 1 / (1 + np.exp((WIDTH_CUTOFF - width) * WIDTH_GAIN))
    deviation = np.arccos(np.minimum(energy / (total + EPSILON), 1))
    return weight * np.maximum(1 - DEVIATION_GAIN * deviation, 0) * above_noise


def _amplitude(even: np.ndarray, odd: np.ndarray) -> np.ndarray:
    return cv2.magnitude(even, np.abs(odd))


def _complex(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    return cv2.merge([real, imaginary]).view(np.complex64)[..., 0]
