"""Multiscale IoU (Ahmadzadeh, Kempton, Chen and Angryk, ICIP 2021), as in PySODMetrics.

It is the share of the mask's edge cells that hold an edge of the map too, on grids of 1 to 512
pixels. Every step is bitwise, so one pass scores as many thresholds as a pixel has bits.
"""

import cv2
import numpy as np

from salbench.metrics.objects.region import Region
from salbench.metrics.objects.tally import Tally

_GRIDS = 10
_BITS = 32
_HALF_PRECISION_LIMIT = 65504


def msiou(tally: Tally, region: Region, threshold: float) -> float:
    return float(_by_bit(tally.selected(threshold).view(np.uint8), tally, region)[0])


def msiou_curve(tally: Tally, region: Region) -> np.ndarray:
    """Return MSIoU at the thresholds from 0 to 256, of which the last selects nothing."""
    reached = np.packbits(np.tri(256, dtype=bool), axis=1, bitorder="little").view(f"i{_BITS // 8}")
    planes = (cv2.LUT(tally.bins, np.ascontiguousarray(table)) for table in reached.T)
    parts = [_by_bit(plane, tally, region) for plane in planes]
    return np.concatenate([*parts, [msiou(tally, region, np.inf)]])


def _by_bit(selected: np.ndarray, tally: Tally, region: Region) -> np.ndarray:
    shares = []
    for grid, cells in zip(_edge_grids(selected), region.derived(_edge_cells), strict=True):
        bits = np.unpackbits(grid.take(cells).view(np.uint8), bitorder="little")
        shared, wanted = bits.reshape(-1, 8 * grid.itemsize).sum(axis=0), len(cells) + 1.0
        if tally.protocol.round_edge_counts and wanted < _HALF_PRECISION_LIMIT:
            wanted = float(np.float16(len(cells)) + 1)
        shares.append((shared + 1) / wanted)
    return np.asarray(np.trapezoid(shares, dx=1 / (_GRIDS - 1), axis=0))


def _edge_cells(region: Region) -> list[np.ndarray]:
    return [np.flatnonzero(grid.view(bool)) for grid in _edge_grids(region.bits)]


def _edge_grids(selected: np.ndarray) -> list[np.ndarray]:
    """Return where Sobel's filter is not 0, on grids aligned with the lower right corner."""
    padded = cv2.copyMakeBorder(selected, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    grids = [_sums_differ(padded) | _sums_differ(padded.T).T]
    while len(grids) < _GRIDS:
        grids.append(_paired(_paired(grids[-1]).T).T)
    return grids


def _sums_differ(padded: np.ndarray) -> np.ndarray:
    """Return whether a + 2b + c of the three pixels above differs from that of the three below."""
    a, b, c = padded[:, :-2], padded[:, 1:-1], padded[:, 2:]
    carry = a & c
    ones, twos, fours = a ^ c, b ^ carry, b & carry
    return (ones[:-2] ^ ones[2:]) | (twos[:-2] ^ twos[2:]) | (fours[:-2] ^ fours[2:])


def _paired(grid: np.ndarray) -> np.ndarray:
    """Join the rows in pairs, from the last one up."""
    odd = len(grid) % 2
    halved = grid[1 - odd :: 2].copy(order="K")
    halved[odd:] |= grid[odd::2]
    return halved
