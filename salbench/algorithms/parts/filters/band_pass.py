"""The spectrum of an image, and band-pass filters on it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from salbench.compiling import kernel

# Mirrored pixels on each side, so that opposite borders do not meet in the transform.
MARGIN = 12


@dataclass(frozen=True)
class Spectrum:
    values: np.ndarray  # complex64, with even sides, and divided by its size
    log_radius: np.ndarray  # of each frequency, in cycles per pixel
    angle: np.ndarray
    image_shape: tuple[int, ...]

    def filtered(self, response: np.ndarray) -> np.ndarray:
        """Return the complex image after a filter with this frequency response."""
        height, width = self.image_shape
        whole = _transform(self.values * response, cv2.DFT_INVERSE)
        return whole[MARGIN : MARGIN + height, MARGIN : MARGIN + width]

    def filtered_sparsely(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return every other row and column of `filtered(first * second)`, four times sooner."""
        folded = np.zeros((len(first) // 2, first.shape[1] // 2), np.complex64)
        _fold(self.values.view(np.float32), first, second, folded.view(np.float32))
        whole = _transform(folded, cv2.DFT_INVERSE)[MARGIN // 2 :, MARGIN // 2 :]
        return whole[: (self.image_shape[0] + 1) // 2, : (self.image_shape[1] + 1) // 2]

    def log_gabor(self, wavelength: float, spread: float) -> np.ndarray:
        """Return Kovesi's radial filter with σ/f = `spread`, faded out before the corners."""
        exponent = np.square(self.log_radius + np.float32(np.log(wavelength)))
        exponent *= np.float32(-0.5 / np.log(spread) ** 2)
        return bounded_exp(exponent) * self._fade

    @cached_property
    def _fade(self) -> np.ndarray:
        return 1 / (1 + bounded_exp(30 * (self.log_radius - np.float32(np.log(0.45)))))


def spectrum(grey: np.ndarray) -> Spectrum:
    """Return the Fourier transform of a grey image, without its mean and with mirrored margins."""
    height, width = (2 * cv2.getOptimalDFTSize((side + 1) // 2 + MARGIN) for side in grey.shape)
    after = height - grey.shape[0] - MARGIN, width - grey.shape[1] - MARGIN
    padded = np.pad(grey - grey.mean(), ((MARGIN, after[0]), (MARGIN, after[1])), mode="symmetric")
    down, across = (np.fft.fftfreq(side).astype(np.float32) for side in padded.shape)
    squares = down[:, None] ** 2 + across**2
    squares[0, 0] = 1e-12
    values = _transform(padded, cv2.DFT_SCALE)
    return Spectrum(values, np.log(squares) / 2, np.arctan2(down[:, None], across), grey.shape)


def bounded_exp(exponent: np.ndarray) -> np.ndarray:
    """Apply exp in place. A lower bound keeps later products clear of slow subnormal numbers."""
    return np.exp(exponent.clip(-20, 80, out=exponent), out=exponent)


def _transform(values: np.ndarray, flags: int) -> np.ndarray:
    """Apply the DFT in place, as complex64. OpenCV's takes half the time of NumPy's or SciPy's."""
    values = values.astype(np.complex64, copy=False)
    pairs = values.view(np.float32).reshape(*values.shape, 2)
    cv2.dft(pairs, pairs, flags)
    return values


@kernel(fastmath=True)
def _fold(values: np.ndarray, first: np.ndarray, second: np.ndarray, folded: np.ndarray) -> None:
    """Add up the four quarters of a filtered spectrum. Real and imaginary parts alternate."""
    width = first.shape[1] // 2
    for y in range(len(values)):
        total = folded[y % len(folded)]
        for start in range(0, 2 * width, width):
            row, one, other = values[y, 2 * start :], first[y, start:], second[y, start:]
            for x in range(width):
                gain = one[x] * other[x]
                real, imaginary = np.uint64(2 * x), np.uint64(2 * x + 1)
                total[real] += row[real] * gain
                total[imaginary] += row[imaginary] * gain
