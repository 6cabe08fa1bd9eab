"""The spectral residual of Hou and Zhang (2007), before any smoothing."""

import cv2
import numpy as np


def residual_energy(channels: np.ndarray) -> np.ndarray:
    """Return the squared image that is left once the log spectrum's local mean is taken out.

    `channels` is (H, W), or a stack of such.
    """
    spectrum = np.fft.fft2(channels.astype(float))
    # Synthetic pictures lack some frequencies altogether.
    trend = np.log(np.abs(spectrum) + 1e-9, order="C")
    for plane in trend.reshape(-1, *trend.shape[-2:]):
        plane[:] = cv2.blur(plane, (3, 3), borderType=cv2.BORDER_REPLICATE)
    return np.abs(np.fft.ifft2(spectrum * np.exp(-trend))) ** 2
