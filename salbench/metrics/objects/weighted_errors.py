"""The weighted F-measure (Margolin, Zelnik-Manor and Tal, CVPR 2014).

An error on the object is forgiven as far as its neighbourhood is right; one on the background
costs more the farther it lies from the object.

A map is given as 8-bit levels with a table of their values, or as values with an empty table. The
order of every sum fixes the last bit of stored scores, by which a comparison knows that nothing
changed.
"""

import cv2
import numpy as np

from salbench.compiling import kernel
from salbench.metrics.objects.distances import squared_distances
from salbench.metrics.objects.kernels import flat, words
from salbench.metrics.objects.region import Region
from salbench.metrics.objects.tally import Tally

_RADIUS = 3
_TAPS = 2 * _RADIUS + 1
_GAUSSIAN = tuple(cv2.getGaussianKernel(_TAPS, 5, cv2.CV_64F).ravel().tolist())
_HALF_WEIGHT_DISTANCE = 5
_FAR = 121  # from here on a weight is 2 to the last bit
_REACH = 2 * _RADIUS**2  # the squared distance to the blur's corner
_CHUNK = 8192
_EPS = np.spacing(1)
_ALL_INSIDE = np.uint64(0x0101010101010101)  # eight pixels of the object
_NO_BLOCKS = flat(np.empty(0, np.uint64))


def _weights_by_squared_distance() -> np.ndarray:
    distances = np.sqrt(np.arange(_FAR**2 + 1, dtype=np.float32))
    weights = 2 - np.exp2(distances * np.float32(-1 / _HALF_WEIGHT_DISTANCE))
    weights[0] = 0  # the object itself
    return weights


def _steps_by_squared_distance() -> np.ndarray:
    """Return the steps in y and x that have each squared length, as (_REACH + 1, 8, 2).

    The leftmost and then the topmost comes first, as in SciPy.
    """
    span = range(-int(_REACH**0.5), int(_REACH**0.5) + 1)
    table = np.zeros((_REACH + 1, 8, 2), np.intp)
    for squared in range(1, _REACH + 1):
        steps = [(y, x) for x in span for y in span if y * y + x * x == squared]
        table[squared, : len(steps)] = np.reshape(steps, (-1, 2))
    return table


_WEIGHTS = _weights_by_squared_distance()
_STEPS = _steps_by_squared_distance()


class ErrorWeights:
    """What the measure needs from a mask that is not empty."""

    def __init__(self, region: Region) -> None:
        self.bits, self.area = region.bits, region.area
        self.object_blocks = words(flat(region.bits))
        # Only this window can affect the smoothed error on the object.
        rows, columns = region.window(_RADIUS)
        self.window = rows.start, rows.stop, columns.start, columns.stop
        self.squared = squared_distances(region.bits, _FAR)
        rim = np.empty((region.bits[rows, columns].size, 2), np.int32)
        self.rim = rim[: _find_rim(self.squared, self.window, _STEPS, rim)]
        self.spans = np.zeros((len(region.bits), 2), np.int32)
        _find_spans(self.squared, self.window, self.spans)


def weighted_f(tally: Tally, region: Region) -> float:
    """Return the weighted F-measure, with β = 1."""
    if not region.area:
        return 0.0
    pixels, table, weights = flat(tally.pixels), tally.table, region.derived(ErrorWeights)
    rows = np.zeros((2 * _TAPS + 1, weights.window[3] - weights.window[2] + 2 * _RADIUS))
    missed = _error_on_object(
        pixels, table, weights.bits, weights.window, weights.spans, weights.rim, rows
    )
    recall = 1 - missed * (1 / weights.area)
    hits = recall * weights.area
    # A network's map is mostly black, and black pixels add nothing unless the protocol lifts them.
    can_skip_black = len(table) > 0 and table[0] == 0
    blocks = words(pixels) if can_skip_black else _NO_BLOCKS
    false_alarms = _error_on_background(
        pixels, blocks, weights.object_blocks, table, flat(weights.squared), _WEIGHTS
    )
    precision = hits / (hits + false_alarms + _EPS)
    return float(2 * recall * precision / (recall + precision + _EPS))


@kernel()
def _value(pixel: float, table: np.ndarray) -> float:
    return table[np.uint8(pixel)] if len(table) else pixel


@kernel()
def _find_rim(squared: np.ndarray, window: tuple, steps: np.ndarray, rim: np.ndarray) -> int:
    """Count and list, as flat indices, the background in the blur's reach and its nearest object.

    A known distance leaves at most eight places where the nearest pixel can be.
    """
    top, bottom, left, right = window
    height, width = squared.shape
    count = 0
    for y in range(top, bottom):
        row = squared[y, left:right]
        for column in range(len(row)):
            if np.uint16(row[column] - 1) < _REACH:  # 0 wraps round
                x, distance = left + column, row[column]
                for k in range(8):
                    v, u = y + steps[distance, k, 0], x + steps[distance, k, 1]
                    if 0 <= v < height and 0 <= u < width and squared[v, u] == 0:
                        rim[count, 0], rim[count, 1] = y * width + x, v * width + u
                        count += 1
                        break
    return count


@kernel()
def _find_spans(squared: np.ndarray, window: tuple, spans: np.ndarray) -> None:
    """Write where the object and its rim start and stop in each row, counted within the window."""
    top, bottom, left, right = window
    for y in range(top, bottom):
        row = squared[y, left:right]
        first, stop = np.int32(len(row)), np.int32(0)
        for x in range(len(row)):
            first = min(first, np.int32(x) if row[x] <= _REACH else np.int32(len(row)))
            stop = max(stop, np.int32(x + 1) if row[x] <= _REACH else np.int32(0))
        spans[y, 0], spans[y, 1] = min(first, stop), stop


@kernel(fastmath={"contract"})
def _blur_across(padded: np.ndarray, blurred: np.ndarray) -> None:
    for x in range(len(padded) - 2 * _RADIUS):
        blur = 0.0
        for k in range(_TAPS):
            blur += _GAUSSIAN[k] * padded[x + k]
        blurred[x] = blur


@kernel()
def _error_on_object(
    pixels: np.ndarray,
    table: np.ndarray,
    bits: np.ndarray,
    window: tuple,
    spans: np.ndarray,
    rim: np.ndarray,
    rows: np.ndarray,
) -> float:
    """Return the sum of the smaller of each error and its blur.

    Only a few rows are kept, and only their spans are written. What an earlier row has left
    outside a span is too far from the object to reach it.
    """
    top, bottom, left, _ = window
    errors, across, forgiven = rows[:_TAPS], rows[_TAPS:-1], rows[-1]
    total, done = 0.0, 0
    for y in range(top, bottom + _RADIUS):
        padded, blurred = errors[y % _TAPS], across[y % _TAPS]
        if y < bottom:
            first, stop = spans[y, 0], spans[y, 1]
            start, width = y * bits.shape[1] + left + first, stop - first
            row, error = pixels[start : start + width], padded[_RADIUS + first :]
            for x in range(width):
                error[x] = 1 - _value(row[x], table)
            while done < len(rim) and rim[done, 0] < start + width:
                error[rim[done, 0] - start] = 1 - _value(pixels[rim[done, 1]], table)
                done += 1
            _blur_across(padded[first : stop + 2 * _RADIUS], blurred[first:])
        else:
            blurred[:] = 0
        centre = y - _RADIUS
        if centre < top:
            continue
        first, stop = spans[centre, 0], spans[centre, 1]
        error, inside = errors[centre % _TAPS, _RADIUS + first :], bits[centre, left + first :]
        middle = across[centre % _TAPS, first:]
        up1, down1 = across[(centre - 1) % _TAPS, first:], across[(centre + 1) % _TAPS, first:]
        up2, down2 = across[(centre - 2) % _TAPS, first:], across[(centre + 2) % _TAPS, first:]
        up3, down3 = across[(centre - 3) % _TAPS, first:], across[(centre + 3) % _TAPS, first:]
        for x in range(stop - first):
            blur = _GAUSSIAN[3] * middle[x]
            blur += _GAUSSIAN[2] * (up1[x] + down1[x])
            blur += _GAUSSIAN[1] * (up2[x] + down2[x])
            blur += _GAUSSIAN[0] * (up3[x] + down3[x])
            forgiven[x] = min(error[x], blur) if inside[x] else 0.0
        for x in range(stop - first):
            total += forgiven[x]
    return total


@kernel()
def _error_on_background(
    pixels: np.ndarray,
    blocks: np.ndarray,
    object_blocks: np.ndarray,
    table: np.ndarray,
    squared: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Return the weighted sum of the values, in the order of `numpy.einsum`.

    `blocks` is empty, or has eight pixels in each number. Those that are 0 add nothing, and nor
    do those that lie wholly on the object, so both are skipped.
    """
    total = 0.0
    for start in range(0, len(pixels), _CHUNK):
        chunk, distances = pixels[start : start + _CHUNK], squared[start : start + _CHUNK]
        even = odd = 0.0
        for block in range(len(chunk) // 8):
            index = np.uint64(start // 8 + block)
            if (len(blocks) and blocks[index] == 0) or object_blocks[index] == _ALL_INSIDE:
                continue
            for k in range(6, -1, -2):
                i, j = np.uint64(8 * block + k), np.uint64(8 * block + k + 1)
                even += _value(chunk[i], table) * weights[distances[i]]
                odd += _value(chunk[j], table) * weights[distances[j]]
        for last in range(len(chunk) // 8 * 8, len(chunk)):
            term = _value(chunk[last], table) * weights[distances[last]]
            even, odd = (even, odd + term) if last % 2 else (even + term, odd)
        total += even + odd
    return total
