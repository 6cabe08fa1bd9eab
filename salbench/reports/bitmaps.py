"""Resizing, colouring and encoding pictures."""

import cv2
import numpy as np

from salbench.runs.scored_pictures import ScoredMap, ScoredTruth

VOID_COLOUR = (150, 60, 160)  # `overlay.js` and `pictures.css` have it too
_PAGE_PIXELS = 1200


def picture_of(scored: ScoredMap | ScoredTruth | None) -> np.ndarray | None:
    """Return a map or a ground truth in grey, with any void pixels in purple."""
    if scored is None:
        return None
    void = scored.void
    if void is None:
        return scored.grey
    picture = as_rgb(scored.grey)
    picture[void] = VOID_COLOUR
    return picture


def as_8_bits(picture: np.ndarray) -> np.ndarray:
    if picture.dtype == np.uint8:
        return picture
    return np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)


def resized(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    height, width = max(height, 1), max(width, 1)
    if not picture.any():  # as many planes of errors are; this test is far quicker than resizing
        return np.zeros((height, width, *picture.shape[2:]), picture.dtype)
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, (width, height), interpolation=method)


def as_rgb(picture: np.ndarray) -> np.ndarray:
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def jpeg(picture: np.ndarray, quality: int) -> bytes:
    pixels = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def preview(figure: np.ndarray) -> bytes:
    """Return a JPEG of a figure, for the page."""
    width = min(_PAGE_PIXELS, figure.shape[1])
    return jpeg(resized(figure, figure.shape[0] * width // figure.shape[1], width), 78)


def png(picture: np.ndarray) -> bytes:
    pixels = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", pixels)[1].tobytes()


def decoded(file: bytes) -> np.ndarray | None:
    """Return what `jpeg` or `png` was given, or None if the file is damaged."""
    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_ANYCOLOR)
    return pixels if pixels is None or pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def within(picture: np.ndarray, side: int) -> np.ndarray:
    """Shrink a picture until neither of its sides is longer than `side`."""
    scale = side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    return resized(picture, *(round(length * scale) for length in picture.shape[:2]))
