"""Thinning (Zhang and Suen 1984), to the skeleton that scikit-image gives.

scikit-image visits every pixel in each of hundreds of passes; this visits only the outline.
"""

import numpy as np
from numba import njit

# A neighbourhood is a bit for each neighbour, clockwise from the upper left one. Its rule says in
# which of two alternating passes the pixel goes: 0 in neither, 3 in both. In these neighbourhoods
# scikit-image's rule is not the paper's.
_DEPARTURES = {
    0: (48, 129),
    1: (3, 6, 11, 12, 14, 131, 134, 161, 194, 198),
    2: (24, 26, 56, 96, 104, 108, 176, 192, 224),
    3: (10, 40, 130, 160),
}


def _rules() -> np.ndarray:
    rules = np.zeros(256, np.uint8)
    for code in range(256):
        ring = [code >> bit & 1 for bit in range(8)]
        north, east, south, west = ring[1::2]
        if 2 <= sum(ring) <= 6 and sum(ring[k] < ring[k - 1] for k in range(8)) == 1:
            first, second = east * south * (north | west), north * west * (east | south)
            rules[code] = 3 - first - 2 * second
    for rule, codes in _DEPARTURES.items():
        rules[list(codes)] = rule
    return rules


_RULES = _rules()


def skeleton(inside: np.ndarray) -> np.ndarray:
    padded = np.ascontiguousarray(np.pad(inside, 1))
    _thin(padded.reshape(-1), padded.shape[1], _RULES)
    return padded[1:-1, 1:-1]


@njit(cache=True, nogil=True)
def _thin(inside: np.ndarray, width: int, rules: np.ndarray) -> None:
    """Thin a shape in place.

    A pixel is queued at the start and when a neighbour goes, and stays queued while it may go.
    """
    ring = (-width - 1, -width, -width + 1, 1, width + 1, width, width - 1, -1)
    codes, queued = np.zeros(len(inside), np.uint8), ~inside
    middle = codes[width + 1 : -width - 1]
    for bit in range(8):
        neighbours = inside[width + 1 + ring[bit] :]
        for i in range(len(middle)):
            middle[i] |= np.uint8(neighbours[i]) << bit
    queue, removed = np.empty(len(inside), np.uint32), np.empty(len(inside), np.uint32)
    count = 0
    for i in range(len(inside)):
        if inside[i] and codes[i] != 255:
            queue[count], queued[i] = i, True
            count += 1
    turn = 1
    while count:
        kept = gone = 0
        for pixel in queue[:count]:
            rule = rules[codes[pixel]]
            if rule & turn:
                removed[gone], inside[pixel] = pixel, False
                gone += 1
            elif rule:
                queue[kept] = pixel
                kept += 1
            else:
                queued[pixel] = False
        for pixel in removed[:gone]:
            for bit in range(8):
                other = np.uint32(pixel + ring[bit])
                codes[other] &= ~(1 << (bit ^ 4))
                if not queued[other]:
                    queue[kept], queued[other] = other, True
                    kept += 1
        count, turn = kept, 3 - turn
