"""One method on one array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from salbench.algorithms.parts.scaling import to_8_bits
from salbench.datasets.formats.pixels import MAX_PIXELS
from salbench.errors import InputError, public_call
from salbench.prediction.building import build
from salbench.prediction.choice import named, with_settings
from salbench.prediction.kinds.functions import from_function
from salbench.threads import limited_to


@public_call
def predict(
    method: str | Callable[..., Any], image: np.ndarray, *, seed: int = 0, **parameters: Any
) -> np.ndarray:
    """Return the saliency map of an RGB or grey image, as (H, W) float32 in [0, 1].

    `method` is a name, "file.py:function", a function or a class. The image is uint8, uint16, or
    float in [0, 1]. Other keywords set the method's parameters; for `dinov2`, `kind="fixations"`
    chooses that head.
    """
    if callable(method):
        model = from_function(getattr(method, "__name__", "method"), method, parameters)
    else:
        choice = named(method)
        choice.refuse_if_folder()
        if choice.is_packaged:
            choice = choice.for_kind(parameters.pop("kind", "objects"))
        choice = with_settings(choice, parameters)
        choice.fetch_weights()
        model = build(choice)
    with limited_to(model.declarations.threads or 1):
        return model.predict([as_rgb(image)], seed)[0].picture(None)


def as_rgb(image: Any) -> np.ndarray:
    """Return an image of any usual type as (H, W, 3) uint8."""
    pixels = np.asarray(image)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise InputError(f"an image has shape (H, W, 3) or (H, W), not {np.shape(image)}")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(f"the image is past the limit of {MAX_PIXELS:,} pixels")
    if pixels.dtype != np.uint8:
        top = 65535 if pixels.dtype == np.uint16 else 255
        if pixels.dtype.kind in "fb":
            top = 1
        if pixels.dtype.kind not in "fbiu" or not 0 <= pixels.min() <= pixels.max() <= top:
            raise InputError(f"a {pixels.dtype} image must lie in [0, {top}]; or pass uint8")
        pixels = to_8_bits(pixels / top)
    if pixels.shape[2] == 4:  # laid on white, as in files
        alpha = pixels[..., 3:] / 255
        pixels = to_8_bits(pixels[..., :3] / 255 * alpha + 1 - alpha)
    return np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
