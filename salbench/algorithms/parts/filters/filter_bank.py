"""Correlating an image with many filters at once.

The image is cut into overlapping strips. Down a strip the correlation is a product of Fourier
transforms; along it, it is a plain sum. Both are matrix products, which need a third to a fifth of
the arithmetic of multiplying out every patch and run far closer to the processor's peak than FFTs.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Filters per product: few enough for a strip's responses to stay in the processor's cache.
BATCH = 32


def correlate(image: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Return the responses of an (H, W, C) image to (K, n, n, C) filters.

    They are (K, H − n + 1, W − n + 1).
    """
    responses = np.empty((len(filters), *valid_shape(image, filters)), np.float32)
    for rows, batch, block in correlate_in_blocks(image, filters):
        responses[batch, rows] = block.transpose(1, 0, 2)
    return responses


def valid_shape(image: np.ndarray, filters: np.ndarray) -> tuple[int, int]:
    """Return the height and width of the places where a filter lies wholly inside the image."""
    return image.shape[0] - filters.shape[1] + 1, image.shape[1] - filters.shape[2] + 1


def correlate_in_blocks(
    image: np.ndarray, filters: np.ndarray
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Yield which rows, which filters, and their float32 responses as (rows, filters, columns)."""
    count, size, _, channels = filters.shape
    height, width = valid_shape(image, filters)
    step = min(height, 3 * size)
    forward, inverse = _fourier_matrices(step + size - 1)
    frequencies = len(forward) // 2
    kernels = [
        _kernels(filters[first : first + BATCH], forward) for first in range(0, count, BATCH)
    ]
    planes = np.ascontiguousarray(image.transpose(0, 2, 1), np.float32).reshape(len(image), -1)
    for top in range(0, height, step):
        strip = planes[top : top + step + size - 1]
        rows = len(strip) - size + 1
        spectra = (forward[:, : len(strip)] @ strip).reshape(frequencies, 2 * channels, -1)
        shifted = sliding_window_view(spectra, width, axis=2).reshape(frequencies, -1, width)
        for index, kernel in enumerate(kernels):
            block = inverse[:rows] @ (kernel @ shifted).reshape(2 * frequencies, -1)
            batch = slice(index * BATCH, (index + 1) * BATCH)
            yield slice(top, top + rows), batch, block.reshape(rows, -1, width)


def _fourier_matrices(length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices from a real signal to each frequency's cosine and sine, and back."""
    frequencies = np.arange(length // 2 + 1)
    angles = 2 * np.pi / length * np.outer(frequencies, np.arange(length))
    forward = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, length)
    copies = np.where(2 * frequencies % length, 2, 1)
    inverse = forward.T * np.repeat(copies, 2) / length
    return forward.astype(np.float32), inverse.astype(np.float32, order="C")


def _kernels(filters: np.ndarray, forward: np.ndarray) -> np.ndarray:
    """Return each frequency's real matrix that multiplies by the filters' conjugate transforms."""
    count, size = filters.shape[:2]
    columns = filters.transpose(1, 0, 3, 2).reshape(size, -1).astype(np.float32)
    spectra = (forward[:, :size] @ columns).reshape(len(forward) // 2, 2, count, -1)
    cosine, sine = spectra[:, 0], spectra[:, 1]
    return np.block([[cosine, sine], [-sine, cosine]])
