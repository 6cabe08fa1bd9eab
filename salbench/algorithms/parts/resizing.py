"""Changing the size of an image or a map."""

import cv2
import numpy as np


def resize(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize by area averaging when shrinking, and otherwise bilinearly.

    An array that has the size already is returned without a copy.
    """
    height, width = shape
    if array.shape[:2] == (height, width):
        return array
    shrinking = height < array.shape[0] or width < array.shape[1]
    interpolation = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(array, (width, height), interpolation=interpolation)
