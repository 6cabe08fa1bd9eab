"""The ground truth of salient object detection."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from salbench.arrays import as_plane
from salbench.errors import InputError
from salbench.metrics.maps import histogram
from salbench.metrics.objects.protocols import ObjectProtocol

if TYPE_CHECKING:
    from salbench.metrics.objects.region import Region


class Mask:
    """A mask as booleans, 0/1, fractions or grey levels. Reuse one to share work between maps.

    Pixels where `void` is true are left out of every metric that can leave them out.
    `full_scale` is the value of white; without it the mask's own values decide, and a mask of 0
    and one dim level is binary. `photo` is the RGB image, or a function that reads it; only
    `camouflage_context` needs it.
    """

    def __init__(
        self, mask: Any, void: Any = None, *, full_scale: float | None = None, photo: Any = None
    ) -> None:
        plane = as_plane(mask, "mask")
        self.shape: tuple[int, int] = (plane.shape[0], plane.shape[1])
        self.void = None if void is None else _void_pixels(void, self.shape)
        if self.void is not None:
            plane = plane * ~self.void
        self.grey = _grey_levels(plane, full_scale)
        self.photo = photo
        self._regions: dict[int, Region] = {}

    @cached_property
    def brightest(self) -> int:
        return int(self.grey.max())

    @cached_property
    def levels(self) -> list[int]:
        """The grey levels that occur, in rising order."""
        return np.flatnonzero(histogram(self.grey)).tolist()

    def white_under(self, protocol: ObjectProtocol) -> int:
        """Return the grey level that a protocol takes as 1."""
        return self.brightest if protocol.mask_scaling == "max" and self.brightest else 255

    def cut_under(self, protocol: ObjectProtocol) -> int:
        """Return the highest grey level that a protocol takes as background."""
        # A scaled level is rounded to 8 bits, with a half going up.
        return ((2 * protocol.foreground_above + 1) * self.white_under(protocol) - 1) // 510

    def region(self, protocol: ObjectProtocol) -> "Region":
        """Return the object, as a protocol cuts it from the grey levels."""
        from salbench.metrics.objects.region import Region  # which imports Numba

        above = self.cut_under(protocol)
        if above not in self._regions:
            self._regions[above] = Region(self.grey > above, self.void, self.photo)
        return self._regions[above]


def _void_pixels(void: Any, shape: tuple[int, int]) -> np.ndarray | None:
    if np.ndim(void) == 0:
        raise InputError(f"void is an array of booleans, such as mask == {void}")
    pixels = as_plane(void, "array of void pixels").astype(bool, order="C")
    if pixels.shape != shape:
        raise InputError(f"the mask has the shape {shape}, and its void pixels {pixels.shape}")
    if pixels.all():
        raise InputError("every pixel of the mask is void")
    return pixels if pixels.any() else None


def _grey_levels(plane: np.ndarray, full_scale: float | None) -> np.ndarray:
    if plane.dtype == bool:
        return np.ascontiguousarray(plane * np.uint8(255))
    low, top = float(plane.min()), float(plane.max())
    if low < 0 or top > (full_scale or 65535):
        raise InputError(f"the mask runs from {low:g} to {top:g}; use 0 and 1, or 0 and 255")
    if not full_scale:
        full_scale = min(scale for scale in (1, 255, 65535) if top <= scale)
        if 1 < top <= full_scale * 128 / 255:
            if np.any((plane > 0) & (plane < top)):
                raise InputError("the mask has several levels and none is bright; use 0 and 255")
            return np.ascontiguousarray((plane > 0) * np.uint8(255))
    if plane.dtype == np.uint8 and full_scale == 255:
        return np.array(plane, order="C")
    return np.rint(plane * (255 / full_scale)).astype(np.uint8, order="C")
