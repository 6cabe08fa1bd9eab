"""Grey-level morphological reconstruction of 8-bit maps, 8-connected.

L. Vincent, "Morphological grayscale reconstruction in image analysis", IEEE TIP 2(2), 1993:
sweeps do nearly all the work, and a queue finishes the paths that wind.
"""

import cv2
import numpy as np

from salbench.compiling import kernel

ROUNDS = 2  # of sweeps in all four directions; after them the queue is the quicker


def reconstruct(marker: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Dilate `marker` under `mask` until nothing changes."""
    marker, mask = (
        cv2.copyMakeBorder(array, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        for array in (np.minimum(marker, mask), mask)
    )
    # Only a sweep down the rows is vectorised, so the arrays are turned a quarter after each.
    ceilings = [mask]
    for _ in range(3):
        ceilings.append(cv2.rotate(ceilings[-1], cv2.ROTATE_90_CLOCKWISE))
    for ceiling in ceilings * ROUNDS:
        _sweep(marker, ceiling, np.empty(marker.shape[1], np.uint8))
        marker = cv2.rotate(marker, cv2.ROTATE_90_CLOCKWISE)
    risen = np.minimum(cv2.dilate(marker, None), mask)
    waiting = (risen != marker).ravel()
    # No pixel waits twice, so a ring of their number cannot overflow.
    seeds, ring = np.flatnonzero(waiting), np.empty(mask.size, np.int32)
    ring[: len(seeds)] = seeds
    _spread(risen.ravel(), mask.ravel(), mask.shape[1], waiting, ring, len(seeds))
    return risen[1:-1, 1:-1]


def open_by_reconstruction(values: np.ndarray, side: int) -> np.ndarray:
    """Level the bright details that cannot hold a square, and keep the outline of the rest."""
    anchor = ((side - 1) // 2,) * 2
    return reconstruct(cv2.erode(values, np.ones((side, side), np.uint8), anchor=anchor), values)


@kernel()
def _sweep(marker: np.ndarray, mask: np.ndarray, offered: np.ndarray) -> None:
    """Raise each row of `marker` to the row above it, as far as `mask` allows."""
    height, width = marker.shape
    # Going through a buffer shows the compiler that rows do not overlap, so that it vectorises.
    for y in range(1, height - 1):
        above, row, ceiling = marker[y - 1], marker[y, 1:], mask[y, 1:]
        for x in range(width - 2):
            offered[x] = min(max(max(above[x], above[x + 1]), above[x + 2]), ceiling[x])
        for x in range(width - 2):
            row[x] = max(row[x], offered[x])


@kernel()
def _spread(
    marker: np.ndarray,
    mask: np.ndarray,
    width: int,
    waiting: np.ndarray,
    ring: np.ndarray,
    tail: int,
) -> None:
    """Raise the neighbours of the pixels in the queue `ring`, until the queue is empty."""
    head = 0
    while head != tail:
        pixel = ring[head]
        head = head + 1 if head + 1 < len(ring) else 0
        waiting[pixel] = False
        for offset in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
            neighbour = np.uint32(pixel + offset)
            level = min(marker[pixel], mask[neighbour])
            if level > marker[neighbour]:
                marker[neighbour] = level
                if not waiting[neighbour]:
                    ring[tail], waiting[neighbour] = neighbour, True
                    tail = tail + 1 if tail + 1 < len(ring) else 0
