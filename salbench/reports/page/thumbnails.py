"""The pictures of one image, as large as their share of a page allows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from markupsafe import Markup

from salbench.datasets.images import encode_map
from salbench.reports import bitmaps
from salbench.reports.page.templating import data_address
from salbench.runs.scored_pictures import Errors, ScoredMap, ScoredTruth

# The longer side in pixels, of the main pictures and of the minor ones.
_SIDES = ((480, 480), (400, 288), (352, 208), (304, 176), (256, 144), (192, 112), (128, 72))
_SIDES_OF_ERRORS = ((480, 480), (320, 200), (240, 120), (176, 80), (128, 56), (80, 40), (48, 24))
_SHARE_OF_ERRORS = 0.4  # of an image's bytes, at most
_QUALITY = 62

Picture = TypeVar("Picture")


class Thumbnails(NamedTuple):
    """Data addresses, or None for what is not available."""

    photo: Markup | None
    truth: Markup | None
    maps: list[Markup | None]
    errors: list[Markup | None]  # of each map; see `_errors_file`
    has_void: bool


class ThumbnailFiles(NamedTuple):
    """The same as files: JPEG, and PNG for the errors."""

    photo: bytes | None
    truth: bytes | None
    maps: list[bytes | None]
    errors: list[bytes | None]
    has_void: bool

    def addresses(self) -> Thumbnails:
        photo, truth, *maps = _addresses("image/jpeg", [self.photo, self.truth, *self.maps])
        return Thumbnails(photo, truth, maps, _addresses("image/png", self.errors), self.has_void)


def thumbnails(
    photo: np.ndarray | None,
    truth: ScoredTruth | None,
    maps: Sequence[ScoredMap | None],
    *,
    most_bytes: int,
    minor: Sequence[bool] = (),
) -> ThumbnailFiles:
    """Reduce one image's pictures to fit in `most_bytes`. The `minor` maps shrink first."""
    minor = minor or [False] * len(maps)
    errors = [each.errors() if each else None for each in maps]
    room_for_errors = _SHARE_OF_ERRORS * most_bytes
    pngs = _largest_files(errors, minor, _errors_file, _SIDES_OF_ERRORS, room_for_errors)

    pictures = [photo, bitmaps.picture_of(truth), *map(bitmaps.picture_of, maps)]
    largest = [
        None if picture is None else bitmaps.within(picture, _SIDES[0][0]) for picture in pictures
    ]
    room = most_bytes - _size(pngs)
    jpegs = _largest_files(largest, [False, False, *minor], _picture_file, _SIDES, room)

    small_photo, small_truth, *small_maps = jpegs
    has_void = truth is not None and truth.void is not None
    return ThumbnailFiles(small_photo, small_truth, small_maps, pngs, has_void)


def _largest_files(
    pictures: Sequence[Picture | None],
    minor: Sequence[bool],
    encode: Callable[[Picture, int], bytes],
    sides: Sequence[tuple[int, int]],
    most_bytes: float,
) -> list[bytes | None]:
    """Encode the pictures at the first of `sides` at which they fit, or else at the last."""
    for main_side, minor_side in sides:
        is_last_try = (main_side, minor_side) == sides[-1]
        files: list[bytes | None] = []
        for picture, is_minor in zip(pictures, minor, strict=True):
            side = minor_side if is_minor else main_side
            files.append(None if picture is None else encode(picture, side))
            if _size(files) > most_bytes and not is_last_try:
                break
        if _size(files) <= most_bytes:
            break
    return files


def _picture_file(picture: np.ndarray, side: int) -> bytes:
    return bitmaps.jpeg(bitmaps.within(picture, side), _QUALITY)


def _errors_file(errors: Errors, side: int) -> bytes:
    """Return a PNG of the three planes, one below the other, as `overlay.js` reads them.

    Each is reduced by itself, so that errors of opposite signs cannot cancel. JPEG would add
    errors around every edge.
    """
    return encode_map(np.vstack([bitmaps.within(plane, side) for plane in errors]))


def _size(files: Sequence[bytes | None]) -> int:
    return sum(len(file) for file in files if file)


def _addresses(media_type: str, files: Sequence[bytes | None]) -> list[Markup | None]:
    return [data_address(media_type, file) if file else None for file in files]
