"""Graph-based segmentation.

P. Felzenszwalb and D. Huttenlocher, "Efficient graph-based image segmentation", IJCV 59(2), 2004.
Edges of equal weight, whose order the paper leaves open, are taken in raster order.
"""

import math

import cv2
import numpy as np

from salbench.compiling import kernel

# An edge is one integer: the float32 bits of its weight, then its first pixel, then two bits for
# its direction. Non-negative floats sort like their bits, so one plain sort orders the edges.
WEIGHT_SHIFT = 32
POSITION_MASK = 2**32 - 1
BLOCK = 128  # edges screened at a time


def felzenszwalb(image: np.ndarray, *, sigma: float, k: float, min_size: int) -> np.ndarray:
    """Segment an (H, W, 3) image of any type into (H, W) int32 labels, from 0 in raster order.

    `k` is in the units of the image's values: a larger one gives larger regions.
    """
    return segment(sorted_edges(image, sigma=sigma), image.shape[:2], k=k, min_size=min_size)


def sorted_edges(image: np.ndarray, *, sigma: float) -> np.ndarray:
    """Return the 8-connected edges of the smoothed image, the lightest first."""
    smooth = np.ascontiguousarray(image, np.float32)
    if sigma:
        taps = 2 * math.ceil(4 * sigma) + 1
        smooth = cv2.GaussianBlur(smooth, (taps, taps), sigma, borderType=cv2.BORDER_REPLICATE)
    height, width = smooth.shape[:2]
    edges = np.empty(4 * height * width, np.int64)
    edges = edges[: _list_edges(np.array(cv2.split(smooth)), edges)]
    edges.sort()
    return edges


def segment(edges: np.ndarray, shape: tuple[int, ...], *, k: float, min_size: int) -> np.ndarray:
    """Merge pixels along the sorted edges, and return the label image."""
    height, width = shape
    parent, size = np.arange(height * width, dtype=np.uint32), np.ones(height * width, np.int32)
    threshold, labels = np.full(len(size), k, np.float32), np.full(len(size), -1, np.int32)
    offsets = np.array([1, width - 1, width, width + 1])
    pending, refused = np.empty((BLOCK, 3), np.uint32), np.empty((len(edges), 2), np.uint32)
    count = _merge(
        edges, offsets, np.float32(k), min_size, parent, size, threshold, pending, refused
    )
    _absorb_and_number(refused[:count], min_size, parent, size, labels)
    return labels.reshape(height, width)


@kernel()
def _list_edges(planes: np.ndarray, edges: np.ndarray) -> int:
    """Fill in the edges to the right, below left, below and below right, and count them."""
    _, height, width = planes.shape
    count = 0
    for y in range(height):
        for direction in range(4 if y + 1 < height else 1):
            y2, step = (y + 1, direction - 2) if direction else (y, 1)
            start, length = int(step < 0), width - abs(step)
            for index in range(length):
                x, x2 = np.uint64(start + index), np.uint64(start + step + index)
                first = planes[0, y, x] - planes[0, y2, x2]
                second = planes[1, y, x] - planes[1, y2, x2]
                third = planes[2, y, x] - planes[2, y2, x2]
                weight = np.float32(math.sqrt(first * first + second * second + third * third))
                position = 4 * (y * width + start + index) + direction
                bits = np.int64(weight.view(np.int32))
                edges[np.uint64(count + index)] = bits << WEIGHT_SHIFT | position
            count += length
    return count


@kernel()
def _root(parent: np.ndarray, pixel: np.uint32) -> np.uint32:
    # Unsigned indices spare Numba's test for negative ones.
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel


@kernel()
def _join(parent: np.ndarray, size: np.ndarray, a: np.uint32, b: np.uint32) -> np.uint32:
    if size[a] < size[b]:
        a, b = b, a
    parent[b] = a
    size[a] += size[b]
    return a


@kernel()
def _screen(edges: np.ndarray, parent: np.ndarray, offsets: np.ndarray, pending: np.ndarray) -> int:
    """Note an ancestor of each end, and the weight, of the edges not plainly within one region.

    Most edges are. Dropping them without a branch lets the processor fetch many at once.
    """
    count = np.uint32(0)
    for edge in edges:
        start = np.uint32((edge & POSITION_MASK) >> 2)
        end = np.uint32(start + offsets[edge & 3])
        a, b = parent[parent[parent[start]]], parent[parent[parent[end]]]
        parent[start], parent[end] = a, b
        pending[count, 0], pending[count, 1], pending[count, 2] = a, b, edge >> WEIGHT_SHIFT
        count = np.uint32(count + (a != b))
    return int(count)


@kernel()
def _merge(
    edges: np.ndarray,
    offsets: np.ndarray,
    k: np.float32,
    min_size: int,
    parent: np.ndarray,
    size: np.ndarray,
    threshold: np.ndarray,
    pending: np.ndarray,
    refused: np.ndarray,
) -> int:
    """Join the regions that the paper's criterion allows, and return how many edges it refused.

    `refused` takes only the edges that may yet absorb a small region.
    """
    count = 0
    for first in range(0, len(edges), BLOCK):
        for index in range(_screen(edges[first : first + BLOCK], parent, offsets, pending)):
            a, b = _root(parent, pending[index, 0]), _root(parent, pending[index, 1])
            if a == b:
                continue
            weight = np.uint32(pending[index, 2]).view(np.float32)
            if weight <= min(threshold[a], threshold[b]):
                root = _join(parent, size, a, b)
                threshold[root] = weight + k / np.float32(size[root])
            elif min(size[a], size[b]) < min_size:
                refused[count, 0], refused[count, 1] = a, b
                count += 1
    return count


@kernel()
def _absorb_and_number(
    refused: np.ndarray, min_size: int, parent: np.ndarray, size: np.ndarray, labels: np.ndarray
) -> None:
    for index in range(len(refused)):
        a, b = _root(parent, refused[index, 0]), _root(parent, refused[index, 1])
        if a != b and min(size[a], size[b]) < min_size:
            _join(parent, size, a, b)

    count = 0
    for pixel in range(len(labels)):
        root = _root(parent, np.uint32(pixel))
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[pixel] = labels[root]
