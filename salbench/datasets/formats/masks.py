"""Reading masks. What a mask's values mean can depend on the other masks in its folder.

A level of 64 is a faint object if other masks reach 255. If none does, it is the object itself.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import cv2
import numpy as np

from salbench.datasets.formats.pixels import (
    MAX_LABELS,
    coloured_share,
    read_pixels,
    to_255,
    to_grey,
)
from salbench.datasets.options import Channel, TruthOptions
from salbench.errors import InputError

# "bright": some mask has a level above 128, so levels are what they seem.
# "dim": none has, so any level but 0 is an object.
Scale = Literal["bright", "dim"]
THRESHOLD = 128
# PASCAL VOC's labels end at 20, and PASCAL-S's grey levels start at 21.
_LAST_LABEL = 20
_INVERSION_SAMPLE = 8

Item = TypeVar("Item")


class StoredMask(NamedTuple):
    """A mask as it was read from its own file, before the other masks are looked at."""

    path: str | Path
    grey: np.ndarray  # uint8, 0 where void
    void: np.ndarray | None
    scale: Scale | None  # what it says of its folder; None if it is empty or holds labels
    values: np.ndarray  # as stored, 0 where void

    def scaled(self, folder_scale: Scale | None) -> np.ndarray:
        """Return the mask as (H, W) uint8 with the object bright, given the scale of its folder."""
        if self.scale != "dim" or folder_scale == "bright":
            return self.grey
        lit = self.values > 0
        top = self.values.max()
        if top > 255 and self.values.dtype.kind != "f":
            return np.rint(self.values * (255 / top)).astype(np.uint8)  # such as 12-bit data
        is_labels = self.values.dtype.kind != "f" and (top <= MAX_LABELS or _has_label_1(self.grey))
        if not is_labels and (self.values[lit] != top).any():
            raise InputError(
                f"{self.path} has several levels, and no mask beside it has one above "
                f"{THRESHOLD}; save the masks as 0 and 255"
            )
        return to_255(lit)

    def looks_inverted(self) -> bool | None:
        """Return whether the object runs all around the border, or None if the mask is flat."""
        grey, level = self.grey, int(self.grey.max()) // 2
        if not level < grey.max() or grey.min() > level:
            return None
        border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
        return bool((border > level).mean() > 0.75 and (grey > level).mean() > 0.5)


def is_empty(grey: np.ndarray) -> bool:
    """Return whether a mask on the scale of 0 to 255 has no object, as `--skip-empty` means it."""
    return bool(grey.max() <= THRESHOLD)


def read_stored_mask(
    path: str | Path, void_value: int | None = None, channel: Channel | None = None
) -> StoredMask:
    values, is_labels, _ = read_pixels(path, channel=channel)
    if values.ndim == 3:
        values = _one_channel(values, path)
    return stored_mask(values, path, void_value, is_labels=is_labels)


def stored_mask(
    values: np.ndarray, path: str | Path, void_value: float | None, *, is_labels: bool = False
) -> StoredMask:
    """Work out what a mask's values mean, for a file and an array alike. `path` names it."""
    void = None
    if void_value is not None and (is_void := values.astype(float) == void_value).any():
        values, void = values * ~is_void, is_void
    if values.dtype.kind in "if" and (low := values.min()) < 0:
        raise InputError(
            f"{path} has negative values; a mask is bright on black. If {low:g} marks pixels to "
            f"ignore, pass --void={low:g}"
        )
    top = values.max()
    is_integer = values.dtype.kind in "iu"
    grey = _grey_levels(values, top)
    if top == 255 and _has_labels_beside_255(grey, is_labels):
        raise InputError(
            f"{path} holds labels and the value 255, which usually marks pixels to ignore; "
            "pass --void 255, or save the mask as 0 and 255"
        )
    if is_labels or top == 0 or (is_integer and _are_labels(grey, top)):
        return StoredMask(path, to_255(values > 0), void, None, values)
    return StoredMask(path, grey, void, "bright" if grey.max() > THRESHOLD else "dim", values)


def folder_scale(
    files: Sequence[str], options: TruthOptions, patience: int | None = None
) -> Scale | None:
    """Return "bright" if any of these masks is bright, and otherwise "dim".

    Return None if none of the first `patience` masks depends on the scale. This saves reading a
    whole folder whose masks hold only 0 and 1.
    """
    has_dim = False
    for count, file in enumerate(files):
        if count == patience and not has_dim:
            return None
        stored = _if_readable(file, options)
        scale = stored.scale if stored else None
        if scale == "bright":
            return scale
        has_dim |= scale == "dim"
    return "dim"


def inversion_remarks(
    masks: Sequence[Item], is_inverted: Callable[[Item], bool | None]
) -> list[str]:
    """Return a remark if most of a small sample have their object all around the border."""
    sample = masks[:: math.ceil(len(masks) / _INVERSION_SAMPLE)]
    votes = [vote for vote in map(is_inverted, sample) if vote is not None]
    if sum(votes) <= len(votes) / 2:
        return []
    return ["The masks look inverted, with the border bright; objects should be bright on black."]


def file_looks_inverted(file: str, options: TruthOptions) -> bool | None:
    stored = _if_readable(file, options)
    return stored.looks_inverted() if stored else None


def _if_readable(file: str, options: TruthOptions) -> StoredMask | None:
    """Return a mask, or None if it is damaged. The damage is reported when it is scored."""
    try:
        return read_stored_mask(file, options.void, options.truth_channel)
    except InputError:
        return None


def _one_channel(rgb: np.ndarray, path: str | Path) -> np.ndarray:
    """Reduce an RGB mask to one channel. It must be grey, or one colour on black."""
    if coloured_share(rgb) <= 0.25:  # ASD's masks have tinted edges
        return to_grey(rgb)
    if rgb.min() < 0:
        raise InputError(f"{path} has negative values; a mask is bright on black")
    lit = rgb.max(axis=2) > 0
    if (rgb[lit] != rgb[lit][0]).any():
        raise InputError(
            f"{path} has several colours; a mask is one colour on black, or indexed labels"
        )
    return lit


def _grey_levels(values: np.ndarray, top: float) -> np.ndarray:
    if values.dtype.kind not in "iu" or values.dtype == np.uint8:
        return to_255(values)
    full_scale = 255 if top <= 255 else max(top, 65535)
    return np.rint(values * (255 / full_scale)).astype(np.uint8)


def _are_labels(grey: np.ndarray, top: float) -> bool:
    """Return whether the values are labels such as 0, 1 and 2, whatever other masks hold."""
    return top == 1 or (top <= _LAST_LABEL and _has_label_1(grey))


def _has_label_1(grey: np.ndarray) -> bool:
    return _forms_a_region(cv2.inRange(grey, 1, 1))


def _has_labels_beside_255(grey: np.ndarray, is_labels: bool) -> bool:
    """Return whether a mask has both labels and 255, as PASCAL VOC's masks do."""
    if is_labels:
        return bool(cv2.countNonZero(cv2.inRange(grey, 1, 254)))
    low = cv2.inRange(grey, 1, _LAST_LABEL)
    return (
        cv2.countNonZero(low) > 0
        and cv2.countNonZero(cv2.inRange(grey, _LAST_LABEL + 1, 254)) == 0
        and cv2.countNonZero(grey) < grey.size
        and _forms_a_region(low)
    )


def _forms_a_region(marked: np.ndarray) -> bool:
    """Return whether the marked pixels form an area, and are no strays or soft edge."""
    return cv2.countNonZero(cv2.erode(marked, None)) > cv2.countNonZero(marked) / 10
