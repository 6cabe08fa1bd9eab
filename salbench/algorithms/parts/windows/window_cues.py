"""Objectness' scores of given boxes: colour contrast, edge density and superpixel straddling."""

import cv2
import numpy as np

from salbench.algorithms.parts.colours.colour import lab_planes
from salbench.compiling import aligned_zeros, inlined, kernel

# The authors' learned margins, as shares of a box's side.
SURROUND = 0.5
RING = 17 / (2 * (100 + 17))


def colour_bins(image: np.ndarray) -> np.ndarray:
    """Return each pixel's cell of a 4 × 8 × 8 grid in Lab. Occupied cells are numbered from 0."""
    lightness, a, b = lab_planes(image, "linear")
    cells = np.minimum(lightness / 25, 3).astype(np.uint8) * 64
    cells += (a / 30 + 4).astype(np.uint8) * 8 + (b / 30 + 4).astype(np.uint8)
    occupied = cv2.calcHist([cells], [0], None, [256], [0, 256]).ravel() > 0
    return cv2.LUT(cells, (occupied.cumsum() - 1).astype(np.uint8)).astype(np.int32)


def colour_contrast(bins: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return CC: the χ² distance, in [0, 2], between the histograms of a box and its surround."""
    starts, ends = boxes.T[:2], boxes.T[2:]
    margins = SURROUND * (ends - starts)
    grown = np.vstack([starts - margins, ends + margins])
    table, corners, areas = _integral_histogram(bins, np.hstack([boxes.T, grown]).T)
    scores = np.zeros(len(boxes))
    _contrasts(table, corners, areas, aligned_zeros((2, table.shape[1]), np.float32), scores)
    return scores


def edge_density(edges: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return ED: the share of edge pixels in a ring just inside a box, times the ring's width."""
    table, stride = cv2.integral(edges.view(np.uint8)), edges.shape[1] + 1
    left, top, right, bottom = whole_pixels(boxes, edges.shape).T
    across, down = ((RING * side + 0.5).astype(np.int32) for side in (right - left, bottom - top))

    def edges_and_area(dx: np.ndarray | int, dy: np.ndarray | int) -> np.ndarray:
        x1, y1, x2, y2 = left + dx, top + dy, right - dx, bottom - dy
        corners = table.take(_corners(x1, y1, x2, y2, stride))
        return np.array([corners[3] - corners[2] - corners[1] + corners[0], (x2 - x1) * (y2 - y1)])

    count, area = edges_and_area(0, 0) - edges_and_area(across, down)
    return (across + down) / 2 * count / np.maximum(area, 1)


def straddling(segments: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return SS: 1 if no segment crosses a box's edge, and the less the more they do."""
    scores = np.zeros(len(boxes))
    table, corners, areas = _integral_histogram(segments, boxes)
    _straddlings(table, corners, areas, aligned_zeros(table.shape[1:], np.float32), scores)
    return scores


def whole_pixels(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Round the boxes, and clip them to the image."""
    # The excess over a half makes a tie round the same way however it was computed.
    edges = (boxes.T + 0.500001).astype(np.int32, order="C")
    for lines, length in (edges[::2], shape[1]), (edges[1::2], shape[0]):
        lines.clip(np.int32(0), np.int32(length), out=lines)
    return edges.T


def _corners(
    left: np.ndarray, top: np.ndarray, right: np.ndarray, bottom: np.ndarray, stride: int
) -> np.ndarray:
    """Return where the boxes' corners are in a flattened table, as (4, n) in raster order."""
    top, bottom = top * stride, bottom * stride
    return np.array([top + left, top + right, bottom + left, bottom + right])


def _integral_histogram(labels: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return an integral histogram, the places of the boxes' corners in it, and their areas.

    The histogram counts each label above and left of a point.

    Only the lines on which some box has an edge are kept, which is few for boxes from one grid.
    """
    edges = whole_pixels(boxes, labels.shape).T
    areas = ((edges[2] - edges[0]) * (edges[3] - edges[1])).astype(np.float32)
    ranks = []
    for lines, length in (edges[1::2], labels.shape[0]), (edges[::2], labels.shape[1]):
        positions, used = lines.astype(np.intp), np.zeros(length + 1, bool)
        used[positions] = used[0] = used[-1] = True
        ranks.append(used.cumsum(dtype=np.int32) - 1)
        lines[:] = ranks[-1].take(positions)
    # Whole groups of 16 labels keep the loops over them in vector code.
    depth = (int(labels.max()) + 16) // 16 * 16
    table = aligned_zeros((int(ranks[0][-1]) + 1, int(ranks[1][-1]) + 1, depth), np.float32)
    _accumulate(labels, ranks[0] + 1, ranks[1] + 1, table)
    left, top, right, bottom = edges
    corners = _corners(left, top, right, bottom, table.shape[1]).view(np.uint32)
    return table.reshape(-1, depth), corners, areas


@kernel()
def _accumulate(
    labels: np.ndarray, rows: np.ndarray, columns: np.ndarray, table: np.ndarray
) -> None:
    for y in range(labels.shape[0]):
        strip = table[rows[y]]
        for x in range(labels.shape[1]):
            strip[np.uint32(columns[x]), np.uint32(labels[y, x])] += np.float32(1)
    for i in range(table.shape[0] - 1):
        above, here = table[i], table[i + 1]
        for j in range(table.shape[1] - 1):
            for label in range(table.shape[2]):
                here[j + 1, label] += here[j, label] + (above[j + 1, label] - above[j, label])


@inlined
def _fill(counts: np.ndarray, table: np.ndarray, corners: np.ndarray, box: int) -> None:
    a, b, c, d = corners[0, box], corners[1, box], corners[2, box], corners[3, box]
    for label in range(len(counts)):
        counts[label] = (table[d, label] - table[b, label]) - (table[c, label] - table[a, label])


@kernel(fastmath=True)
def _contrasts(
    table: np.ndarray,
    corners: np.ndarray,
    areas: np.ndarray,
    counts: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores` with CC. The second half of `corners` and `areas` is of the grown boxes."""
    inner, outer = counts[0], counts[1]
    for box in range(len(scores)):
        grown = box + len(scores)
        area, surround = areas[box], areas[grown] - areas[box]
        if (area > 0) & (surround > 0):
            _fill(inner, table, corners, box)
            _fill(outer, table, corners, grown)
            distance = np.float32(0)
            for label in range(len(inner)):
                p, q = inner[label] / area, (outer[label] - inner[label]) / surround
                distance += (p - q) * (p - q) / (p + q + np.float32(1e-12))
            scores[box] = distance


@kernel(fastmath=True)
def _straddlings(
    table: np.ndarray,
    corners: np.ndarray,
    areas: np.ndarray,
    inside: np.ndarray,
    scores: np.ndarray,
) -> None:
    for box in range(len(scores)):
        _fill(inside, table, corners, box)
        crossing = np.float32(0)
        for label in range(len(inside)):
            crossing += min(inside[label], table[-1, label] - inside[label])
        scores[box] = 1 - crossing / areas[box] if areas[box] else 0
