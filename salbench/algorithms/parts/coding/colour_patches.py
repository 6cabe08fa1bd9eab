"""The 8 × 8 colour patches that Qian et al. code, and the grid of cells that they overlap on."""

from typing import Literal

import cv2
import numpy as np

from salbench.algorithms.parts.colours.colour import lab
from salbench.algorithms.parts.resizing import resize

PATCH = 8
CELL = PATCH // 2  # patches overlap by half, so the same patches cover all of a cell

ColourSpace = Literal["lab", "rgb"]
Centring = Literal["image", "patch", "none"]


def working_image(image: np.ndarray, size: int) -> np.ndarray:
    """Resize an image to whole cells, with about `size` pixels on its longer side."""
    scale = size / max(image.shape[:2])
    shape = tuple(max(PATCH, CELL * round(side * scale / CELL)) for side in image.shape[:2])
    return resize(image, shape)


def cut_patches(
    image: np.ndarray,
    rows: np.ndarray | slice,
    columns: np.ndarray | slice,
    *,
    colour_space: ColourSpace,
    centring: Centring,
    pixel_scale: float,
) -> np.ndarray:
    """Return the patches with these top left corners, each as 192 numbers along the last axis."""
    channels = lab(image) / 100 if colour_space == "lab" else image / np.float32(255)
    if centring == "image":
        channels -= np.float32(cv2.mean(channels)[:3])
    channels *= np.float32(pixel_scale)
    windows = np.lib.stride_tricks.sliding_window_view(channels, (PATCH, PATCH, 3))
    patches = windows[rows, columns, 0]
    if centring == "patch":
        patches = patches - patches.mean(axis=(-3, -2), keepdims=True)
    return patches.reshape(*patches.shape[:-3], PATCH * PATCH * 3)


def as_pictures(atoms: np.ndarray, colour_space: ColourSpace) -> np.ndarray:
    """Return atoms as (n, 8, 8, 3) RGB in [0, 1], each at full contrast about mid-grey."""
    peaks = np.maximum(np.abs(atoms).max(axis=1, keepdims=True), 1e-6)
    swing = (0.5 * atoms / peaks).reshape(len(atoms), -1, 3)
    if colour_space == "lab":
        rgb = cv2.cvtColor(100 * swing + np.array([50, 0, 0], np.float32), cv2.COLOR_Lab2RGB)
    else:
        rgb = swing + 0.5
    return np.clip(rgb, 0, 1).reshape(-1, PATCH, PATCH, 3)
