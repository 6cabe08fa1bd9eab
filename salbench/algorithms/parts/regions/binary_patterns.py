"""Uniform local binary patterns, of eight neighbours at radius 1.

Ojala, Pietikäinen and Mäenpää, "Multiresolution gray-scale and rotation invariant texture
classification with local binary patterns", TPAMI 2002.
"""

import cv2
import numpy as np

PATTERNS = 59
# The neighbours in order round the circle, as (row, column) offsets.
CIRCLE = (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)
# Bilinear weights at a diagonal neighbour: of the corner pixel, and of the two beside it.
CORNER, BESIDE = 0.5, 0.5**0.5 - 0.5


def uniform_patterns(image: np.ndarray) -> np.ndarray:
    """Return each pixel's pattern in an RGB image: 0 to 57 if it is uniform, and otherwise 58."""
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    height, width = luma.shape
    padded = np.pad(luma, 1)
    rises = [padded[1 + v : 1 + v + height, 1 + u : 1 + u + width] - luma for v, u in CIRCLE]
    codes = np.zeros(luma.shape, np.uint8)
    for bit, rise in enumerate(rises):
        if bit % 2:
            rise = CORNER * rise + BESIDE * (rises[bit - 1] + rises[(bit + 1) % 8])
        codes += (rise >= 0) * np.uint8(1 << bit)

    every_code = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(every_code ^ (every_code << 1 | every_code >> 7)) <= 2
    return cv2.LUT(codes, np.where(uniform, uniform.cumsum() - 1, PATTERNS - 1).astype(np.uint8))
