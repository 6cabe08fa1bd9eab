"""Decoding the one plane that a file of a map or a mask holds, however it was saved.

The EXIF orientation is applied, so an array is what a viewer shows. Pillow decodes all but plain
PNGs, because it rejects a truncated file, where OpenCV fills the rest of a JPEG with grey.
"""

import logging
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import kornia_rs
import numpy as np
from PIL import Image, ImageOps

from salbench.archives.paths import open_file, place_in_archive
from salbench.arrays import with_finite_logarithms, without_unit_axes
from salbench.datasets.formats.transparency import choose_channel, fades_into, former_channel
from salbench.datasets.options import Channel
from salbench.errors import InputError
from salbench.file_checks import reading

MAX_PIXELS = 64_000_000
MAX_LABELS = 32
# Lossy formats leave a grey image's channels a few levels apart.
_GREY_TOLERANCE = 8
_PNG_HEADER = struct.Struct(">16xIIBB")  # width, height, bits, colour type
_PNG_GREY = 0
_PNG_RGB = 2
_PNG_MODES = {_PNG_GREY: "mono", _PNG_RGB: "rgb", 6: "rgba"}  # by colour type
_PLAIN_CHUNKS = frozenset(b"IHDR IDAT IEND pHYs tIME tEXt sBIT bKGD gAMA cHRM sRGB".split())
_VOC_FIRST_COLOUR = (128, 0, 0)
_MAX_CHANNELS = 4

# Without a handler, these libraries print their own notes on a damaged file beside our message.
for _library in ("tifffile", "PIL"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


class Pixels(NamedTuple):
    """A decoded file."""

    # (H, W) at the stored depth: grey, or the alpha channel, or labels.
    # (H, W, 3) only if the channels differ.
    values: np.ndarray
    is_labels: bool = False
    is_corrected: bool = False  # 0.2.0 took the other of grey and alpha, with other values


def read_pixels(
    path: str | Path, *, is_log: bool = False, channel: Channel | None = None
) -> Pixels:
    """Decode a file. With `is_log` it holds logarithms, so -inf is allowed.

    `channel` chooses between the grey and the alpha of a file that has both. Without it the pixels
    must show which one is meant.
    """
    suffix = str(path).rpartition(".")[2].lower()
    values = None
    if suffix == "png":
        with reading(path, "an image"):
            values = _read_plain_png(path)
    elif suffix == "npy":
        values = _read_npy(path)
    elif suffix in ("tif", "tiff"):
        values = _read_deep_tiff(path)
    if values is None:
        with opened(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "P" and (indexed := _read_indexed(image)):
                if channel == "alpha" and image.has_transparency_data:
                    alpha = np.array(image.convert("RGBA").getchannel("A"))
                    return Pixels(alpha, is_corrected=not np.array_equal(alpha, indexed.values))
                return indexed
            if image.mode not in ("1", "L", "RGB", "F") and not image.mode.startswith("I"):
                image = image.convert("RGBA")
            # Pillow's own booleans hold the byte 255.
            values = np.asarray(image.convert("L")) > 0 if image.mode == "1" else np.asarray(image)
        values = _as_image(values, path)
    values = finite(with_finite_logarithms(values) if is_log else values, path)
    return Pixels(values) if values.ndim == 2 else _from_channels(values, channel, path)


def is_corrected(path: str | Path, channel: Channel | None) -> bool:
    """Return whether 0.2.0 took the other of a file's grey and alpha. Few files need decoding."""
    try:
        return _may_have_alpha(path) and read_pixels(path, channel=channel).is_corrected
    except InputError:
        return False  # reported when the file is scored


@contextmanager
def opened(path: str | Path) -> Iterator[Image.Image]:
    """Yield the image, not yet decoded. A failure inside the block becomes an InputError."""
    with reading(path, "an image"):
        try:
            with open_file(path) as file, Image.open(file) as image:
                check_size(image.height, image.width, path)
                yield image
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise InputError(f"{path} is past the limit of {MAX_PIXELS:,} pixels") from None


def check_size(height: int, width: int, path: str | Path) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"{path} is {width}×{height}, past the limit of {MAX_PIXELS:,} pixels")


def finite(array: np.ndarray, path: str | Path) -> np.ndarray:
    """Return the array, or raise InputError if it has NaN or infinite values."""
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{path} contains NaN or infinite values")
    return array


def coloured_share(rgb: np.ndarray) -> float:
    """Return the share of a picture's brighter pixels that are not grey."""
    red, green, blue = np.ascontiguousarray(np.moveaxis(rgb, 2, 0))
    high = np.maximum(np.maximum(red, green), blue)
    spread = high - np.minimum(np.minimum(red, green), blue)
    top = float(high.max())
    bright = high >= top - abs(top) / 2
    return float(np.mean(spread[bright] > _GREY_TOLERANCE / 255 * top))


def to_grey(rgb: np.ndarray) -> np.ndarray:
    if rgb.dtype == np.uint8:
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return np.ascontiguousarray(rgb[..., 1])


def to_255(values: np.ndarray) -> np.ndarray:
    """Convert values whose full scale is 1, 255 or 65535 to 8-bit grey."""
    if values.dtype == np.uint8:
        return values
    if values.dtype == bool:
        return values * np.uint8(255)
    top = float(values.max())
    if top <= 1:
        full_scale = 1.0
    elif top <= 255:
        full_scale = 255
    elif values.dtype.kind != "f" and top < 32768:
        full_scale = top  # such as 12-bit data in a 16-bit file
    else:
        full_scale = max(top, 65535)
    return np.rint(np.maximum(values, 0) * (255 / full_scale)).astype(np.uint8)


def _may_have_alpha(path: str | Path) -> bool:
    """Return False if the file's header rules out transparency."""
    if str(path).lower().endswith((".npy", ".tif", ".tiff")):
        return True
    with reading(path, "an image"), open_file(path) as file:
        header = file.read(_PNG_HEADER.size)
    is_png = header.startswith(b"\x89PNG") and len(header) == _PNG_HEADER.size
    if is_png and _PNG_HEADER.unpack(header)[3] in (_PNG_GREY, _PNG_RGB):
        return False  # the usual case, in which Pillow would be slower
    with opened(path) as image:
        return image.has_transparency_data


def _read_npy(path: str | Path) -> np.ndarray:
    """Return the array of an .npy file. On disk it is mapped, so a huge one is never loaded."""
    with reading(path, "an .npy file of numbers"), open_file(path) as file:
        if file.read(4) == b"PK\x03\x04":
            raise InputError(f"{path} is an .npz archive; save the one array with numpy.save")
        file.seek(0)
        with np.errstate(over="raise"):  # in the product of an absurd shape
            if place_in_archive(path):
                array = np.lib.format.read_array(file)
            else:
                array = np.lib.format.open_memmap(path, mode="r")
        return _as_image(array, path)


def _read_plain_png(path: str | Path) -> np.ndarray | None:
    """Decode a PNG without Pillow, or return None if it must be left to Pillow.

    Other libraries read the usual PNGs faster, and Pillow would cut 16-bit colours to 8 bits.
    """
    with open_file(path) as file:
        data = file.read()
    if not data.startswith(b"\x89PNG") or len(data) < _PNG_HEADER.size:
        return None
    width, height, bits, colours = _PNG_HEADER.unpack_from(data)
    check_size(height, width, path)
    chunks = _kinds_of_chunks(data)
    if bits == 16 and colours != _PNG_GREY:
        deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if chunks else None
        if deep is None:  # Pillow may still read it, but with half the bits
            raise InputError(f"cannot read {path}: it is damaged")
        return deep[..., [2, 1, 0, 3][: deep.shape[2]]]
    if not chunks or chunks - _PLAIN_CHUNKS:  # other chunks may hold an orientation
        return None
    if bits == 1 and colours == _PNG_GREY:
        grey = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        return None if grey is None else grey > 0
    if bits != 8 or colours not in _PNG_MODES:
        return None
    try:
        values = kornia_rs.io.decode_image_png_u8(data, (height, width), _PNG_MODES[colours])
    except Exception:  # it raises nothing narrower; Pillow will say what is wrong
        return None
    return values[..., 0] if colours == _PNG_GREY else values


def _kinds_of_chunks(data: bytes) -> set[bytes]:
    """Return the kinds of a PNG's chunks, or none if one is damaged: libpng would print that."""
    kinds: set[bytes] = set()
    start, view = 8, memoryview(data)
    while b"IEND" not in kinds:
        end = start + 8 + int.from_bytes(data[start : start + 4])
        if zlib.crc32(view[start + 4 : end]).to_bytes(4) != data[end : end + 4]:
            return set()
        is_exif_as_text = data.startswith(b"tEXtRaw profile", start + 4)
        kinds.add(b"eXIf" if is_exif_as_text else data[start + 4 : start + 8])
        start = end + 4
    return kinds


def _read_deep_tiff(path: str | Path) -> np.ndarray | None:
    """Decode a TIFF of more than 8 bits, or return None for any other.

    Pillow cannot open several kinds of these.
    """
    import tifffile

    with reading(path, "a TIFF"), open_file(path) as file, tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagelength, page.imagewidth, path)
        # A page may also state any number of channels or slices, and tiles of any size.
        for shape in (page.shape, page.chunks):
            if math.prod(shape) > _MAX_CHANNELS * MAX_PIXELS:
                raise InputError(
                    f"{path} states the shape {shape}, past the limit of {MAX_PIXELS:,} pixels"
                )
        if page.bitspersample <= 8 or page.compression not in tifffile.TIFF.DECOMPRESSORS:
            return None
        return _as_image(page.asarray(), path)


def _read_indexed(image: Image.Image) -> Pixels | None:
    """Return a palette image's grey levels or labels, or None if it is a picture in colour."""
    indices = np.asarray(image)
    used = np.flatnonzero(image.histogram())
    palette = np.zeros((256, 3), np.uint8)
    stored = image.getpalette() or []
    palette.ravel()[: len(stored)] = stored
    shown = palette[used]
    # In the palette of PASCAL VOC and DAVIS, label 7 is a middle grey.
    is_voc = tuple(palette[1]) == _VOC_FIRST_COLOUR and shown.max() <= 128
    if (shown == shown[:, :1]).all() and not is_voc:
        grey = palette[:, 0][indices]
        if not image.has_transparency_data:
            return Pixels(grey)
        hidden = np.asarray(image.convert("RGBA"))[..., 3] < 255
        return Pixels(grey * ~hidden) if fades_into(grey, hidden) else None
    if palette[0].any() or len(used) > MAX_LABELS + 1 or _is_banded(indices, used):
        return None
    return Pixels(indices, is_labels=True)


def _is_banded(indices: np.ndarray, used: np.ndarray) -> bool:
    """Return whether the colours lie inside one another, as those of a heat map do.

    Most objects in a mask of labels touch the background instead.
    """
    labels = np.count_nonzero(used)
    if labels <= 3:
        return False
    beside = cv2.dilate((indices == 0).view(np.uint8), None).view(bool)
    return bool(np.count_nonzero(np.unique(indices[beside])) < labels / 2)


def _as_image(array: np.ndarray, path: str | Path) -> np.ndarray:
    """Drop the batch and channel axes that a network leaves, and check what remains."""
    is_one_row_in_colour = array.ndim == 3 and array.shape[2] in (3, 4)
    if not is_one_row_in_colour:
        array = without_unit_axes(array)
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if not is_image or array.size == 0 or array.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {array.dtype} values of shape {array.shape}, not an image")
    check_size(array.shape[0], array.shape[1], path)
    return np.array(array, dtype=array.dtype.newbyteorder("="), order="C")


def _from_channels(values: np.ndarray, channel: Channel | None, path: str | Path) -> Pixels:
    """Return the colours of an RGB or RGBA image, or its alpha."""
    if values.dtype == bool:
        values = to_255(values)
    if channel != "alpha" and (grey := _as_opaque_grey(values)) is not None:
        return Pixels(grey)
    colours = _colours(values)
    if values.shape[2] == 3:
        return Pixels(colours)
    alpha = _channel(values, 3)
    channel = channel or choose_channel(colours, alpha)
    if channel is None:
        raise InputError(
            f"{path} has transparency, and either its grey or its alpha may be meant; save it "
            "without transparency or margins, or pass --map-channel (for ground truth, "
            "--truth-channel) with grey or alpha"
        )
    differs = channel != former_channel(alpha) and not np.array_equal(colours, alpha)
    return Pixels(alpha if channel == "alpha" else colours, is_corrected=differs)


def _as_opaque_grey(values: np.ndarray) -> np.ndarray | None:
    """Return the one plane of an 8-bit image that is grey and opaque, or None for any other.

    Many programs save maps so. This tells it in half the time that separating the channels takes.
    """
    if values.dtype != np.uint8:
        return None
    has_alpha = values.shape[2] == 4
    grey = cv2.cvtColor(values, cv2.COLOR_RGBA2GRAY if has_alpha else cv2.COLOR_RGB2GRAY)
    expected = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGBA if has_alpha else cv2.COLOR_GRAY2RGB)
    return grey if cv2.norm(values, expected, cv2.NORM_INF) == 0 else None


def _colours(values: np.ndarray) -> np.ndarray:
    """Return one plane if red, green and blue are equal, or else all three."""
    green = _channel(values, 1)
    is_grey = all(np.array_equal(_channel(values, index), green) for index in (0, 2))
    return green if is_grey else np.ascontiguousarray(values[..., :3])


def _channel(values: np.ndarray, index: int) -> np.ndarray:
    is_fast = values.dtype == np.uint8 and values.flags.c_contiguous
    return cv2.extractChannel(values, index) if is_fast else values[..., index].copy()
