"""The fixation metrics' passes over pixels. Scoring objects never imports this, nor Numba."""

import numpy as np
from numba import njit

_SUMS = {"reassoc", "contract", "nsz", "nnan"}
_BUCKETS = 2**15 - 1  # 1024 to each of 32 octaves


@njit(cache=True, nogil=True, fastmath=_SUMS)
def shifted_dot(values: np.ndarray, shift: float, density: np.ndarray) -> float:
    """Return Σ (value − shift) × density. Unlike BLAS, it gives the same bits on any threads."""
    total = 0.0
    for i in range(len(values)):
        total += (values[i] - shift) * density[i]
    return total


@njit(cache=True, nogil=True, fastmath=_SUMS)
def looked_up_dot(levels: np.ndarray, table: np.ndarray, density: np.ndarray) -> float:
    total = 0.0
    for i in range(len(levels)):
        total += table[levels[i]] * density[i]
    return total


@njit(cache=True, nogil=True, fastmath=_SUMS)
def overlap(
    values: np.ndarray, shift: float, scale: float, floor: float, density: np.ndarray
) -> float:
    total = 0.0
    for i in range(len(values)):
        predicted, observed = (values[i] - shift) * scale + floor, density[i]
        total += predicted if predicted < observed else observed
    return total


@njit(cache=True, nogil=True, fastmath=_SUMS)
def scatter(values: np.ndarray, mean: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += (values[i] - mean) * (values[i] - mean)
    return total


@njit(cache=True, nogil=True, fastmath=_SUMS - {"nnan"})
def moments(values: np.ndarray, near_mean: float) -> tuple[float, float, float, float]:
    """Return the least and greatest value, the mean and the scatter, in one pass."""
    # The compiler vectorises the extremes of integers, but not those of floats.
    bits = values.view(np.int64)
    low = high = _in_order(bits[0])
    total = squares = 0.0
    for i in range(len(values)):
        low, high = min(low, _in_order(bits[i])), max(high, _in_order(bits[i]))
        total += values[i] - near_mean
        squares += (values[i] - near_mean) * (values[i] - near_mean)
    ends = np.array([_in_order(low), _in_order(high)]).view(np.float64)
    return ends[0], ends[1], near_mean + total / len(values), squares - total * total / len(values)


@njit(cache=True, nogil=True)
def _in_order(bits: int) -> int:
    """Turn a float's bits into an integer that sorts as the float does, or back again."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@njit(cache=True, nogil=True, error_model="numpy")
def ratios(
    density: np.ndarray, values: np.ndarray, shift: float, scale: float, floor: float
) -> np.ndarray:
    """Return the observed over the predicted probabilities. Each ratio has a logarithm."""
    ratio = np.empty(len(values))
    for i in range(len(values)):
        ratio[i] = (density[i] + 1e-300) / ((values[i] - shift) * scale + floor)
    return ratio


@njit(cache=True, nogil=True)
def cosines(angles: np.ndarray, terms: int) -> np.ndarray:
    """Return cos(k × angle) for each angle and each k below `terms`, by Chebyshev's recurrence."""
    table = np.ones((terms, len(angles)))
    table[1] = np.cos(angles)
    for k in range(2, terms):
        for i in range(len(angles)):
            table[k, i] = 2 * table[1, i] * table[k - 1, i] - table[k - 2, i]
    return table.T


@njit(cache=True, nogil=True)
def sift(
    values: np.ndarray, probes: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the values close to one of the sorted probes, and how many others are below each.

    Values are counted by their leading bits, so only the close ones need sorting.
    """
    first = _leading_bits(high - low) - _BUCKETS + 1
    # A bucket with a probe is a run of its own, with an odd number. Even runs lie between.
    runs, homes = np.empty(_BUCKETS, np.uint16), np.empty(len(probes), np.int64)
    run = start = 0
    for i in range(len(probes)):
        bucket = max(_leading_bits(min(max(probes[i], low), high) - low) - first, 0)
        if bucket >= start:
            runs[start:bucket], runs[bucket] = run, run + 1
            run, start = run + 2, bucket + 1
        homes[i] = run - 1
    runs[start:] = run
    # Neighbours share a run, and would wait for each other at a single counter.
    counts = np.zeros((run + 1, 4), np.int64)
    close, found = np.empty(len(values)), np.uint64(0)
    buckets = np.empty(1024, np.uint32)
    for offset in range(0, len(values), len(buckets)):
        piece = values[offset : offset + len(buckets)]
        for i in range(len(piece)):  # on its own, this loop is vectorised
            buckets[i] = max(_leading_bits(piece[i] - low) - first, 0)
        for i in range(len(piece)):
            own = runs[buckets[i]]
            counts[own, i & 3] += 1
            close[found] = piece[i]
            found += np.uint64(own & 1)
    below = np.empty(len(probes), np.int64)
    total = counted = 0
    for i in range(len(probes)):
        while counted < homes[i]:
            total += (
                counts[counted, 0] + counts[counted, 1] + counts[counted, 2] + counts[counted, 3]
            )
            counted += 2
        below[i] = total
    return close[:found], below


@njit(cache=True, nogil=True)
def _leading_bits(height: float) -> int:
    return np.float64(abs(height)).view(np.int64) >> 42  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def gather(places: np.ndarray, sources: np.ndarray, kernel: np.ndarray, side: int) -> np.ndarray:
    """Return the weights by which a filter along one axis makes its value at each place."""
    weights = np.zeros((len(places), side))
    for point in range(len(places)):
        for tap in range(len(kernel)):
            source = sources[places[point] + tap]
            if source >= 0:
                weights[point, source] += kernel[tap]
    return weights


@njit(cache=True, nogil=True)
def spread(places: np.ndarray, sources: np.ndarray, kernel: np.ndarray, side: int) -> np.ndarray:
    """Return each point's profile along one axis, with what its copies beyond the border add."""
    profiles = np.zeros((len(places), side))
    last = len(kernel) - 1
    for point in range(len(places)):
        for place in range(len(sources)):
            if sources[place] == places[point]:
                for i in range(max(place - last, 0), min(place + 1, side)):
                    profiles[point, i] += kernel[place - i]
    return profiles


@njit(cache=True, nogil=True, fastmath=_SUMS)
def add_patches(
    blurred: np.ndarray, down: np.ndarray, across: np.ndarray, columns: np.ndarray, radius: int
) -> None:
    for row in range(blurred.shape[0]):
        for point in range(len(columns)):
            weight = down[point, row]
            if weight > 0:
                left, right = max(columns[point] - radius, 0), columns[point] + radius + 1
                target, profile = blurred[row, left:right], across[point, left:right]
                for i in range(len(target)):
                    target[i] += weight * profile[i]


@njit(cache=True, nogil=True, error_model="numpy")
def turn_into_spreads(
    second_moments: np.ndarray, scale: float, means: np.ndarray, draws: float
) -> None:
    """Replace each second moment by a third of the relative deviation of a mean of `draws`."""
    for i in range(len(means)):
        mean = max(means[i], 1e-150)
        relative_variance = min(max(second_moments[i] * scale / (mean * mean) - 1, 0.0), 1e12)
        second_moments[i] = np.sqrt(relative_variance / (9 * draws))


@njit(cache=True, nogil=True)
def fill_quantiles(quantiles: np.ndarray, means: np.ndarray, spreads: np.ndarray, z: float) -> None:
    """Write the gamma distributions' quantiles that answer to `z` in a normal distribution."""
    for i in range(len(means)):
        root = max(1 + spreads[i] * (z - spreads[i]), 0.0)
        quantiles[i] = max(means[i], 1e-150) * root * root * root


@njit(cache=True, nogil=True, fastmath=_SUMS)
def turn_into_rest(part: np.ndarray, whole: np.ndarray) -> float:
    """Replace a part by what remains of the whole without it, and return the sum of that."""
    total = 0.0
    for i in range(len(part)):
        rest = whole[i] - part[i]
        part[i] = rest if rest > 0 else 0.0
        total += part[i]
    return total


@njit(cache=True, nogil=True)
def mix_into(values: np.ndarray, scale: float, others: np.ndarray, others_scale: float) -> None:
    for i in range(len(values)):
        values[i] = values[i] * scale + others[i] * others_scale


@njit(cache=True, nogil=True, error_model="numpy")
def fill_gains(
    gains: np.ndarray, values: np.ndarray, knots: np.ndarray, at_knots: np.ndarray, bias: np.ndarray
) -> None:
    """Write `np.interp(values, knots, at_knots) * bias`, for values that change smoothly."""
    last = len(knots) - 2
    piece, slope = 0, (at_knots[1] - at_knots[0]) / (knots[1] - knots[0])
    low, high, start = knots[0], knots[1], at_knots[0]
    for i in range(len(values)):
        value = min(max(values[i], knots[0]), knots[last + 1])
        if not low <= value < high:
            while piece < last and value >= knots[piece + 1]:
                piece += 1
            while value < knots[piece]:
                piece -= 1
            low, high, start = knots[piece], knots[piece + 1], at_knots[piece]
            slope = (at_knots[piece + 1] - start) / (high - low)
        gains[i] = (slope * (value - low) + start) * bias[i]


@njit(cache=True, nogil=True, error_model="numpy")
def fill_ratios(
    ratios: np.ndarray, values: np.ndarray, means: np.ndarray, pixels: np.ndarray, error: float
) -> None:
    """Write value / mean at these pixels, in single precision. Within `error` of 1, write 1."""
    for i in range(len(pixels)):
        pixel = np.uint64(pixels[i])
        ratio = values[pixel] / max(means[pixel], 1e-300)
        ratios[i] = 1.0 if abs(ratio - 1) < error else np.float32(min(ratio, 1e30))
