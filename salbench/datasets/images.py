"""Photos, masks and maps as users save them."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from salbench.datasets.formats.masks import read_stored_mask
from salbench.datasets.formats.pixels import (
    Pixels,
    coloured_share,
    finite,
    opened,
    read_pixels,
    to_255,
    to_grey,
)
from salbench.datasets.options import Channel
from salbench.errors import InputError

_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations


def read_photo(path: str | Path) -> np.ndarray:
    """Return a photo as (H, W, 3) uint8 RGB, upright. Transparent parts are laid on white."""
    with opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return cv2.cvtColor(to_255(finite(np.asarray(image), path)), cv2.COLOR_GRAY2RGB)
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def read_mask(path: str | Path) -> np.ndarray:
    """Return one mask as (H, W) uint8 with the object bright, without a look at other masks."""
    return read_stored_mask(path).scaled(None)


def read_map(
    path: str | Path, *, is_log: bool = False, channel: Channel | None = None
) -> np.ndarray:
    """Return a map as (H, W) uint8 or float. A 16-bit file is scaled to run from 0 to 1.

    With `is_log` the file holds logarithms, so -inf is allowed. `channel` chooses between the
    grey and the alpha of a file that has both.
    """
    return map_of(read_pixels(path, is_log=is_log, channel=channel), path)


def map_of(pixels: Pixels, path: str | Path) -> np.ndarray:
    """Return a decoded file as `read_map` does."""
    values = pixels.values
    if pixels.is_labels or values.dtype == bool:
        values = to_255(values > 0)
    if values.ndim == 3:
        if coloured_share(values) > 0.01:
            raise InputError(f"{path} is in colour, like a heat map; save the map itself, in grey")
        values = to_grey(values)
    if values.dtype == np.uint16:
        return values / 65535
    return values if values.dtype in (np.uint8, np.float32) else values.astype(np.float64)


def read_shape(path: str | Path) -> tuple[int, int]:
    """Return the height and width of a photo, a mask or a map."""
    if Path(path).suffix.lower() in (".npy", ".tif", ".tiff"):
        height, width = read_pixels(path, is_log=True, channel="grey").values.shape[:2]
        return height, width
    with opened(path) as image:
        is_turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return image.size if is_turned else (image.height, image.width)


def encode_map(saliency: np.ndarray) -> bytes:
    """Return an 8-bit map as the bytes of a PNG file."""
    if saliency.dtype != np.uint8 or saliency.ndim != 2:
        raise ValueError(f"expected a 2-D uint8 map, not {saliency.dtype} {saliency.shape}")
    return cv2.imencode(".png", saliency)[1].tobytes()


def write_map(path: str | Path, saliency: np.ndarray) -> None:
    Path(path).write_bytes(encode_map(saliency))
