"""Self-information of sparse features, from their histograms in a window around each cell."""

import numpy as np

from salbench.compiling import kernel

# Counts are multiplied this many at a time before a logarithm is taken; more could overflow.
CHUNK = 64


def self_information(features: np.ndarray, n_bins: int, radii: np.ndarray) -> np.ndarray:
    """Return −Σ ln p over (rows, columns, n) features, one map for each of the rising `radii`.

    p is the share of the cells within the radius whose feature is in the same bin as this cell's.
    Windows are square, and stop at the border.
    """
    rows, columns, n_features = features.shape
    bins, zero_bins = quantise(features, n_bins)
    in_zero_bin = bins == zero_bins
    rings = np.searchsorted(radii, np.arange(max(rows, columns)))
    log_counts = np.zeros((len(radii), rows, columns))
    _add_zero_bins(
        log_counts,
        in_zero_bin,
        radii,
        np.zeros((rows + 1, columns + 1, n_features), np.float32),
        np.ones(n_features + CHUNK, np.float32),
    )
    _add_other_bins(
        log_counts,
        np.ascontiguousarray(bins.transpose(2, 0, 1)),
        zero_bins,
        rings,
        np.log(np.arange(rows * columns) + 1),  # a cell is in its own window
        np.empty(256, np.int32),
        np.empty((3, rows * columns), np.int32),
        np.zeros((rows * columns, len(radii) + 1), np.int32),
    )
    heights, widths = _window_lengths(rows, radii), _window_lengths(columns, radii)
    log_areas = np.log(heights[:, :, None] * widths[:, None, :])
    return np.round(n_features * log_areas - log_counts, 6)  # or a flat image would show noise


def quantise(features: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's bin, and each feature's bin for 0.

    A feature's bins are equally wide, and span all its values and 0.
    """
    low = features.min(axis=(0, 1), initial=0)
    span = np.maximum(features.max(axis=(0, 1), initial=0) - low, 1e-6)
    scale = (n_bins - 1e-3) / span  # the largest value belongs to the last bin
    positions = features - low
    positions *= scale
    return positions.astype(np.uint8), (-low * scale).astype(np.uint8)


def _window_lengths(side: int, radii: np.ndarray) -> np.ndarray:
    centres, reach = np.arange(side), radii[:, None]
    return np.minimum(centres + reach + 1, side) - np.maximum(centres - reach, 0)


@kernel(fastmath=True)
def _add_zero_bins(
    sums: np.ndarray, inside: np.ndarray, radii: np.ndarray, table: np.ndarray, counts: np.ndarray
) -> None:
    """Add the log counts of the bins that hold 0.

    Many cells are there, so a summed-area table counts them.
    """
    rows, columns, n_features = inside.shape
    for y in range(rows):
        for x in range(columns):
            for k in range(n_features):
                before = table[y, x + 1, k] + table[y + 1, x, k] - table[y, x, k]
                counts[k] = before + inside[y, x, k]
            for k in range(n_features):
                table[y + 1, x + 1, k] = counts[k]

    for y in range(rows):
        for i in range(len(radii)):
            radius = radii[i]
            top, bottom = max(y - radius, 0), min(y + radius + 1, rows)
            for x in range(columns):
                left, right = max(x - radius, 0), min(x + radius + 1, columns)
                for k in range(n_features):
                    below = table[bottom, right, k] - table[bottom, left, k]
                    above = table[top, right, k] - table[top, left, k]
                    counts[k] = below - above if inside[y, x, k] else np.float32(1)
                for start in range(0, n_features, CHUNK):
                    product = 1.0
                    for k in range(CHUNK):
                        product *= counts[np.uint64(start + k)]
                    sums[i, y, x] += np.log(product)


@kernel()
def _add_other_bins(
    sums: np.ndarray,
    bins: np.ndarray,
    zero_bins: np.ndarray,
    rings: np.ndarray,
    logs: np.ndarray,
    latest: np.ndarray,
    entries: np.ndarray,
    neighbours: np.ndarray,
) -> None:
    """Add the log counts of the other bins. Few cells share one, so each pair of them is visited.

    `bins` has features first; `rings[d]` is the first radius that reaches distance d.
    """
    n_features, rows, columns = bins.shape
    earlier, ys, xs = entries[0], entries[1], entries[2]
    for k in range(n_features):
        for level in range(len(latest)):
            latest[level] = -1  # each bin's entries form a linked list
        entry = 0
        for y in range(rows):
            for x in range(columns):
                level = bins[k, y, x]
                if level == zero_bins[k]:
                    continue
                other = latest[level]
                latest[level], earlier[entry], ys[entry], xs[entry] = entry, other, y, x
                while other >= 0:
                    ring = rings[max(abs(ys[other] - y), abs(xs[other] - x))]
                    neighbours[entry, ring] += 1
                    neighbours[other, ring] += 1
                    other = earlier[other]
                entry += 1
        for done in range(entry):
            count = 0
            for i in range(len(sums)):
                count += neighbours[done, i]
                neighbours[done, i] = 0
                sums[i, ys[done], xs[done]] += logs[count]
