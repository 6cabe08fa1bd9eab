"""Exact Euclidean distances up to a limit."""

import numpy as np

from salbench.compiling import kernel

MAX_LIMIT = 175  # twice its square, and a little more, fits in 16 bits
_CHUNK = 32  # pixels of a row that are worked on together
_AT_ONCE = 8  # columns tried on each side, between tests for being done


def squared_distances(marked: np.ndarray, limit: int) -> np.ndarray:
    """Return the squared distance from each pixel to the nearest that is not 0, up to `limit`².

    It tries ever farther columns until none can be nearer. In vectors of 16-bit numbers that is
    several times quicker than the usual envelope of parabolas.
    """
    result, width = np.empty(marked.shape, np.uint16), marked.shape[1]
    gaps = np.full(width, limit, np.uint16)  # to the nearest mark in each column
    squares = np.full(width + 2 * (limit + _AT_ONCE) + _CHUNK, limit**2, np.uint16)
    _search(marked, limit, gaps, squares, np.zeros(width + _CHUNK, np.uint16), result)
    return result


@kernel()
def _search(
    marked: np.ndarray,
    limit: int,
    gaps: np.ndarray,
    squares: np.ndarray,
    best: np.ndarray,
    result: np.ndarray,
) -> None:
    height, width = marked.shape
    far, margin = np.uint16(limit), limit + _AT_ONCE
    for y in range(height):
        for x in range(width):
            gap = min(np.uint16(gaps[x] + 1), far)
            gaps[x] = result[y, x] = np.uint16(gap * (marked[y, x] == 0))
    own = squares[margin:]
    for y in range(height - 1, -1, -1):
        for x in range(width):
            gaps[x] = min(np.uint16(gaps[x] + 1), result[y, x])
        for x in range(width):
            own[x] = best[x] = gaps[x] * gaps[x]
        closest, left, right = np.uint16(limit * limit), np.int32(width), np.int32(0)
        for x in range(width):
            closest = min(closest, own[x])
            left = min(left, np.int32(x) if gaps[x] < far else np.int32(width))
            right = max(right, np.int32(x) if gaps[x] < far else np.int32(0))
        for start in range(0, width, _CHUNK):
            step = max(1, int(left) - start - _CHUNK, start - int(right))
            worst = np.uint16(limit * limit)
            while step * step + closest < worst:
                worst = np.uint16(0)
                for offset in range(_CHUNK):
                    x = start + offset
                    value = best[np.uint64(x)]
                    for k in range(_AT_ONCE):
                        before, after = margin + x - step - k, margin + x + step + k
                        nearer = min(squares[np.uint64(before)], squares[np.uint64(after)])
                        value = min(value, np.uint16(nearer + np.uint16((step + k) * (step + k))))
                    best[np.uint64(x)] = value
                    worst = max(worst, value)
                step += _AT_ONCE
        for x in range(width):
            result[y, x] = best[x]
