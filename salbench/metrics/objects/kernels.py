"""The passes over every pixel that all object metrics share. Import this only when measuring."""

import numpy as np

from salbench.compiling import kernel

_EVERY_BYTE = np.uint64(0x0101010101010101)
_LOW_BYTE = np.uint64(255)


def flat(plane: np.ndarray) -> np.ndarray:
    """Return a read-only view in one dimension, so that one compiled version serves every array."""
    view = plane.ravel().view()
    view.flags.writeable = False
    return view


def count_levels(levels: np.ndarray, groups: np.ndarray, group_count: int) -> np.ndarray:
    """Return a histogram of 8-bit levels for each group of pixels."""
    counts, levels, groups = np.zeros((group_count, 256), np.int64), flat(levels), flat(groups)
    _count_levels(levels, words(levels), groups, words(groups), counts)
    return counts


def bins(values: np.ndarray) -> np.ndarray:
    """Return the highest of the 256 thresholds that each value in [0, 1] reaches."""
    levels = np.empty(values.shape, np.uint8)
    _bins(flat(values), levels.ravel())
    return levels


def by_group(values: np.ndarray, groups: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the values sorted stably by group, given where each group is to start."""
    ordered, groups = np.empty(values.size), flat(groups)
    _by_group(flat(values), groups, words(groups), starts.astype(np.uint64), ordered)
    return ordered


def profiles(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum of each row and of each column."""
    rows, columns = np.zeros(bits.shape[0], np.int32), np.zeros(bits.shape[1], np.int32)
    _profiles(bits, rows, columns)
    return rows, columns


@kernel()
def count_at_least(values: np.ndarray, threshold: float) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] >= threshold
    return count


@kernel()
def stretch(values: np.ndarray, low: float, high: float, stretched: np.ndarray) -> None:
    for i in range(len(values)):
        stretched[i] = (values[i] - low) / (high - low)


@kernel()
def square_deviations(values: np.ndarray, mean: float, squares: np.ndarray) -> None:
    for i in range(len(values)):
        squares[i] = (values[i] - mean) * (values[i] - mean)


def words(pixels: np.ndarray) -> np.ndarray:
    """View eight pixels as one number. Where all eight are alike, they are handled at once."""
    return pixels[: len(pixels) // 8 * 8].view(np.uint64)


@kernel()
def _count_levels(
    levels: np.ndarray,
    level_words: np.ndarray,
    groups: np.ndarray,
    group_words: np.ndarray,
    counts: np.ndarray,
) -> None:
    for word in range(len(level_words)):
        level, group = level_words[word] & _LOW_BYTE, group_words[word] & _LOW_BYTE
        if level_words[word] == level * _EVERY_BYTE and group_words[word] == group * _EVERY_BYTE:
            counts[group, level] += 8
        else:
            for k in range(8):
                i = np.uint64(8 * word + k)
                counts[groups[i], levels[i]] += 1
    for last in range(8 * len(level_words), len(levels)):
        counts[groups[last], levels[last]] += 1


@kernel()
def _bins(values: np.ndarray, levels: np.ndarray) -> None:
    for i in range(len(values)):
        levels[i] = np.int32(values[i] * 255)


@kernel()
def _by_group(
    values: np.ndarray,
    groups: np.ndarray,
    words: np.ndarray,
    cursors: np.ndarray,
    ordered: np.ndarray,
) -> None:
    for word in range(len(words) + 1):
        if word < len(words) and words[word] == (words[word] & _LOW_BYTE) * _EVERY_BYTE:
            cursor = cursors[words[word] & _LOW_BYTE]
            for k in range(8):
                ordered[cursor + np.uint64(k)] = values[np.uint64(8 * word + k)]
            cursors[words[word] & _LOW_BYTE] += np.uint64(8)
        else:
            for i in range(8 * word, min(8 * word + 8, len(values))):
                ordered[cursors[groups[i]]] = values[i]
                cursors[groups[i]] += np.uint64(1)


@kernel()
def _profiles(bits: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    for y in range(len(rows)):
        total = np.int32(0)
        for x in range(len(columns)):
            columns[x] += bits[y, x]
            total = np.int32(total + bits[y, x])
        rows[y] = total
