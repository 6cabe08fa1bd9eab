"""The core of SLIC: k-means in which each centre sees only the pixels near it."""

import numpy as np

from salbench.compiling import aligned_zeros, inlined, kernel

# Pixels are held in upright strips this wide. A window's part of a strip is then contiguous, and
# long enough for vector code.
STRIP = 16

# A de Bruijn sequence: times each power of two, it has other top six bits. The table maps those
# bits back to the exponent.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_EXPONENTS = np.argsort([(int(_DE_BRUIJN) << exponent) % 2**64 for exponent in range(64)])


def regions_around(
    colours: np.ndarray,
    centres: np.ndarray,
    *,
    reach: int,
    colour_per_pixel: float,
    rounds: int,
    fragment: int,
) -> np.ndarray:
    """Return connected regions from local k-means, started at (L, a, b, row, column) centres.

    `colours` is (3, H, W) float32. A centre competes for the pixels within `reach`. Pieces of at
    most `fragment` pixels are merged.
    """
    height, width = colours.shape[1:]
    whole, rest = divmod(width, STRIP)
    strips = aligned_zeros((3, whole + bool(rest), height, STRIP), np.float32)
    _pieces(strips[:, :whole])[..., 0] = _pieces(colours[..., : whole * STRIP]).transpose(0, 2, 1)
    strips[:, whole:, :, :rest] = colours[:, None, :, whole * STRIP :]
    strips = strips.reshape(3, -1, height * STRIP)
    places = aligned_zeros((2, height * STRIP), np.float32)
    places[:] = np.indices((height, STRIP)).reshape(2, -1)

    # A pixel that no centre has reached yet has a number past the last.
    costs, claims = (aligned_zeros(strips.shape[1:], kind) for kind in (np.float32, np.int32))
    claims.fill(len(centres))
    owners, totals = claims.copy(), np.zeros((len(centres), 6))
    moved = np.zeros(claims.size + -claims.size % 64, bool)
    centres, weight = centres.astype(np.float32, order="C"), np.float32(colour_per_pixel**2)
    for remaining in reversed(range(rounds)):
        costs.fill(np.inf)
        _claim(strips, places, centres, reach, height, width, weight, costs, claims)
        if remaining:
            np.not_equal(claims, owners, out=moved[: claims.size].reshape(claims.shape))
            words = np.packbits(moved, bitorder="little").view("<u8")
            _transfer(strips, words, claims, owners, totals, centres)
    clusters = _pieces(claims).T.copy().view(np.int32)
    return _connected(np.ascontiguousarray(clusters[:, :width]), fragment)


def _pieces(rows: np.ndarray) -> np.ndarray:
    """Return a view in which a strip's piece of a row is one item, and so is copied at once."""
    return rows.view(f"V{STRIP * rows.itemsize}")


def _connected(clusters: np.ndarray, fragment: int) -> np.ndarray:
    """Number the 4-connected pieces. One of at most `fragment` pixels joins an earlier neighbour.

    Union-find over horizontal runs, in which a piece's root is its first run.
    """
    width, flat = clusters.shape[1], clusters.ravel()
    bounds, run_at = np.empty(flat.size + 1, np.int32), np.empty(flat.size, np.int32)
    count = _find_runs(flat, width, bounds, run_at)
    roots, sizes, numbers = np.zeros((3, count), np.int32)
    _number_runs(flat, width, bounds, run_at, fragment, roots, sizes, numbers)
    return numbers.take(run_at).reshape(clusters.shape)


@kernel()
def _claim(
    strips: np.ndarray,
    places: np.ndarray,
    centres: np.ndarray,
    reach: int,
    height: int,
    width: int,
    weight: np.float32,
    costs: np.ndarray,
    claims: np.ndarray,
) -> None:
    """Let each centre take the pixels of its window to which it is the nearest so far."""
    for k in range(len(centres)):
        lightness, a, b = centres[k, 0], centres[k, 1], centres[k, 2]
        row, column = centres[k, 3], centres[k, 4]
        top, bottom = max(0, int(row) - reach), min(height, int(row) + reach)
        left, right = max(0, int(column) - reach), min(width, int(column) + reach)
        for j in range(left // STRIP, (right - 1) // STRIP + 1):
            # Unsigned indices spare Numba's test for negative ones, which prevents vector code.
            for p in range(np.uint64(top * STRIP), np.uint64(bottom * STRIP)):
                x = places[1, p] + np.float32(j * STRIP)
                dl, da, db = strips[0, j, p] - lightness, strips[1, j, p] - a, strips[2, j, p] - b
                dy, dx = places[0, p] - row, x - column
                cost = dl * dl + da * da + db * db + weight * (dy * dy + dx * dx)
                if (x >= np.float32(left)) & (x < np.float32(right)) & (cost < costs[j, p]):
                    costs[j, p], claims[j, p] = cost, k


@inlined
def _lowest_set_bit(bits: np.uint64) -> int:
    """Return the position of the lowest bit that is 1. There must be one."""
    power_of_two = bits & ~(bits - np.uint64(1))
    return _EXPONENTS[(power_of_two * _DE_BRUIJN) >> np.uint64(58)]


@kernel()
def _transfer(
    strips: np.ndarray,
    moved: np.ndarray,
    claims: np.ndarray,
    owners: np.ndarray,
    totals: np.ndarray,
    centres: np.ndarray,
) -> None:
    """Update the clusters' sums and centres from the few pixels whose bits in `moved` are set."""
    j, length = 0, claims.shape[1]
    for index in range(len(moved)):
        bits = moved[index]
        while bits:
            pixel = 64 * index + _lowest_set_bit(bits)
            bits &= bits - np.uint64(1)
            while pixel >= (j + 1) * length:
                j += 1
            p = np.uint32(pixel - j * length)
            lightness, a, b = strips[0, j, p], strips[1, j, p], strips[2, j, p]
            for cluster, sign in (owners[j, p], -1.0), (claims[j, p], 1.0):
                if cluster < len(centres):
                    row = np.uint32(cluster)
                    totals[row, 0] += sign * lightness
                    totals[row, 1] += sign * a
                    totals[row, 2] += sign * b
                    totals[row, 3] += sign * (p // STRIP)
                    totals[row, 4] += sign * (p % STRIP + j * STRIP)
                    totals[row, 5] += sign
            owners[j, p] = claims[j, p]
    for k in range(len(centres)):
        for axis in range(5 if totals[k, 5] else 0):
            centres[k, axis] = totals[k, axis] / totals[k, 5]


@kernel()
def _find_runs(flat: np.ndarray, width: int, bounds: np.ndarray, run_at: np.ndarray) -> int:
    """Fill in where each run starts and the run of each pixel, and return the number of runs."""
    count = 0
    for start in range(0, len(flat), width):
        previous = -1
        for pixel in range(np.uint64(start), np.uint64(start + width)):
            bounds[np.uint32(count)] = pixel
            count += flat[pixel] != previous
            previous, run_at[pixel] = flat[pixel], count - 1
    bounds[count] = len(flat)
    return count


@kernel()
def _number_runs(
    flat: np.ndarray,
    width: int,
    bounds: np.ndarray,
    run_at: np.ndarray,
    fragment: int,
    roots: np.ndarray,
    sizes: np.ndarray,
    numbers: np.ndarray,
) -> None:
    for run in range(len(roots)):
        roots[run], start = run, bounds[run]
        if start >= width:
            for above in range(run_at[start - width], run_at[bounds[run + 1] - 1 - width] + 1):
                if flat[bounds[above]] == flat[start]:
                    root, own = above, int(roots[run])
                    while roots[root] != root:
                        root = roots[root]
                    roots[max(root, own)] = roots[run] = min(root, own)
    for run in range(len(roots)):
        roots[run] = roots[roots[run]]
        sizes[roots[run]] += bounds[run + 1] - bounds[run]

    used = 0
    for run in range(len(roots)):
        numbers[run], start = numbers[roots[run]], bounds[run]
        if sizes[run] > fragment:
            numbers[run] = used
            used += 1
        elif sizes[run]:
            # Left, above, right and below, where a pixel at a side stands in for the one beyond.
            x = start % width
            for near in start - (x > 0), start - width, start + (x + 1 < width), start + width:
                if 0 <= near < len(flat) and roots[run_at[near]] < run:
                    numbers[run] = numbers[roots[run_at[near]]]
