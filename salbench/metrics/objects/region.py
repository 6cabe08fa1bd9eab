"""A binarised mask, and what the metrics derive from it alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

from salbench.metrics.objects.kernels import profiles

Block = tuple[slice, slice]
Derived = TypeVar("Derived")

VOID = 8  # the group after the four blocks' background and object
SPECK = 50  # pixels


class Region:
    """The object in a mask. `inside` is true on it, and `bits` is the same as 0 and 1."""

    def __init__(self, inside: np.ndarray, void: np.ndarray | None, photo: Any) -> None:
        self.inside, self.void, self.photo = inside, void, photo
        self.bits = inside.view(np.uint8)
        self._profiles = profiles(self.bits)
        self.area = int(self._profiles[0].sum())
        self.box = _box(self._profiles)
        self.size = inside.size - (0 if void is None else int(np.count_nonzero(void)))
        self._derived: dict[Callable, Any] = {}

    def derived(self, derive: Callable[["Region"], Derived]) -> Derived:
        """Return what `derive` makes of this region. It is made once, for all the maps."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]

    def window(self, margin: int) -> Block:
        """Return the object's box with a margin, within the image."""
        return _widened(self.box, margin, self.bits.shape)

    @cached_property
    def blocks(self) -> list[Block]:
        """The four parts around the centroid, whose row and column go to the upper left one."""
        top, left = (
            round(int(profile @ np.arange(len(profile))) / max(self.area, 1)) + 1
            for profile in self._profiles
        )
        return [
            (rows, columns)
            for rows in (slice(top), slice(top, None))
            for columns in (slice(left), slice(left, None))
        ]

    @cached_property
    def groups(self) -> np.ndarray:
        """For each pixel, twice its block's number plus 1 on the object; or VOID."""
        groups = self.bits.copy()
        for number, block in enumerate(self.blocks[1:], 1):
            groups[block] += 2 * number
        if self.void is not None:
            groups[self.void] = VOID
        return groups

    @cached_property
    def objects(self) -> int:
        """The number of 8-connected parts. Specks under 1 % of the largest do not count."""
        if not self.area:
            return 0
        count, labels = cv2.connectedComponents(self.bits[self.box])
        if count == 2:
            return 1
        areas = np.bincount(labels[self.inside[self.box]])[1:]
        return int(np.count_nonzero(areas >= min(SPECK, areas.max() / 100)))


def window_of(bits: np.ndarray, margin: int = 0) -> Block:
    """Return the box around all that is not 0, with a margin, within the image."""
    return _widened(_box(profiles(bits)), margin, bits.shape)


def _box(sums: tuple[np.ndarray, np.ndarray]) -> Block:
    rows, columns = (
        slice(int(at[0]), int(at[-1]) + 1) if len(at) else slice(0, 0)
        for at in map(np.flatnonzero, sums)
    )
    return rows, columns


def _widened(box: Block, margin: int, shape: tuple[int, ...]) -> Block:
    rows, columns = (
        slice(max(side.start - margin, 0), min(side.stop + margin, length))
        for side, length in zip(box, shape, strict=True)
    )
    return rows, columns
