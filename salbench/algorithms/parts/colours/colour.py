"""Grey, and CIE Lab under each of the transfer curves that published programs use."""

from typing import Literal

import cv2
import numpy as np

# How RGB is made linear. "709x255" is the Rec. 709 curve fed 0..255 in place of 0..1, as several
# programs do: L then reaches thousands, and their constants were chosen on that scale.
# "srgb2.2" is the sRGB curve with that exponent in place of 2.4.
Curve = Literal["srgb", "srgb2.2", "linear", "709", "709x255"]

GREY_WEIGHTS = np.array([0.2989, 0.5870, 0.1140], np.float32)
D65 = np.array([0.950456, 1, 1.088754])
RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
# Acts on the three compressed coordinates less their common offset of 16/116.
ROOTS_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


def grey(image: np.ndarray) -> np.ndarray:
    """Return the luma of a uint8 RGB image, as float32 in [0, 1]."""
    return image.astype(np.float32) @ (GREY_WEIGHTS / 255)


def lab(rgb: np.ndarray, curve: Curve = "srgb") -> np.ndarray:
    """Convert RGB in 0..255, along the last axis, to Lab: float32 from uint8, or else float64."""
    return np.stack(list(lab_planes(rgb, curve)), axis=-1)


def lab_planes(rgb: np.ndarray, curve: Curve = "srgb") -> np.ndarray:
    """Convert as `lab` does, but put L, a and b along the first axis, which is faster."""
    if rgb.dtype == np.uint8:
        table = _linearise(np.arange(256.0), curve).astype(np.float32)
        linear = cv2.LUT(rgb.reshape(1, -1), table)
    else:
        linear = _linearise(rgb.astype(np.float64), curve)
    xyz = (RGB_TO_XYZ / D65[:, None]).astype(linear.dtype) @ linear.reshape(-1, 3).T
    roots = np.cbrt(xyz)
    roots -= 16 / 116
    np.multiply(xyz, 7.787, out=roots, where=xyz <= 0.008856)
    return np.matmul(ROOTS_TO_LAB.astype(linear.dtype), roots, out=xyz).reshape(3, *rgb.shape[:-1])


def _linearise(rgb: np.ndarray, curve: Curve) -> np.ndarray:
    values = rgb if curve == "709x255" else rgb / 255
    if curve == "linear":
        return values
    if curve in ("srgb", "srgb2.2"):
        exponent = 2.4 if curve == "srgb" else 2.2
        return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** exponent)
    power = ((values + 0.099) / 1.099) ** (1 / 0.45)
    return np.where(power < 0.018, values / 4.5138, power)
