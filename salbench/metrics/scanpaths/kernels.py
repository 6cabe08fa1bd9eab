"""The loops of the measures that compare two scanpaths, and of the saccade kernel's table.

In the measures, all the sequences lie in one array. A row of `pairs` has the start and the length
of a predicted sequence in it, and then those of an observed one. `table` and `row` are room to work
in.
"""

import math

import numpy as np

from salbench.compiling import inlined, kernel


@inlined
def _distance(points: np.ndarray, first: int, second: int) -> float:
    across, down = points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
    return math.sqrt(across * across + down * down)


@kernel()
def warp(
    points: np.ndarray, pairs: np.ndarray, table: np.ndarray, costs: np.ndarray, routes: np.ndarray
) -> None:
    """Find each pair's monotone alignment with the least sum of distances, which `costs` gets.

    `routes` gets the two indices of each aligned step, from the last to the first. `table` must be
    infinite in its first row and column, but for a 0 in the corner.
    """
    for pair in range(len(pairs)):
        first, rows = pairs[pair, 0], pairs[pair, 1]
        second, columns = pairs[pair, 2], pairs[pair, 3]
        for i in range(rows):
            for j in range(columns):
                before = min(table[i, j], table[i, j + 1], table[i + 1, j])
                table[i + 1, j + 1] = before + _distance(points, first + i, second + j)
        costs[pair] = table[rows, columns]
        i, j, step = rows - 1, columns - 1, 0
        while i >= 0 and j >= 0:
            routes[pair, step, 0], routes[pair, step, 1] = first + i, second + j
            step += 1
            diagonal, above, left = table[i, j], table[i, j + 1], table[i + 1, j]
            if diagonal <= above and diagonal <= left:
                i, j = i - 1, j - 1
            elif above <= left:
                i -= 1
            else:
                j -= 1


@kernel()
def align(
    symbols: np.ndarray,
    pairs: np.ndarray,
    rewards: np.ndarray,
    gap: float,
    row: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Give `scores` each pair's best sum of rewards, by Needleman and Wunsch's alignment.

    Two aligned symbols earn their entry in `rewards`, and a symbol that is left out earns `gap`.
    """
    for pair in range(len(pairs)):
        first, rows = pairs[pair, 0], pairs[pair, 1]
        second, columns = pairs[pair, 2], pairs[pair, 3]
        for j in range(columns + 1):
            row[j] = j * gap
        for i in range(rows):
            symbol, diagonal, best = symbols[first + i], row[0], row[0] + gap
            row[0] = best
            for j in range(columns):
                above = row[j + 1]
                matched = diagonal + rewards[symbol, symbols[second + j]]
                best = max(best + gap, max(matched, above + gap))
                row[j + 1], diagonal = best, above
        scores[pair] = row[columns]


@kernel()
def embed(points: np.ndarray, pairs: np.ndarray, table: np.ndarray, scores: np.ndarray) -> None:
    """Give `scores` each pair's scaled time-delay embedding. `table` must be 0 along its edges."""
    for pair in range(len(pairs)):
        first, rows = pairs[pair, 0], pairs[pair, 1]
        second, columns = pairs[pair, 2], pairs[pair, 3]
        # Distances are summed along the diagonals, so that those of two runs are one subtraction.
        for i in range(rows):
            for j in range(columns):
                table[i + 1, j + 1] = table[i, j] + _distance(points, first + i, second + j)
        longest_run, total = min(rows, columns), 0.0
        for run in range(1, longest_run + 1):
            summed = 0.0
            for i in range(rows - run + 1):
                nearest = math.inf
                for j in range(columns - run + 1):
                    nearest = min(nearest, table[i + run, j + run] - table[i, j])
                summed += nearest
            total += math.exp(-summed / (run * (rows - run + 1)))
        scores[pair] = total / longest_run


@kernel()
def interpolate(
    grid: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    """Read a grid bilinearly. Every place must lie before its last row and its last column."""
    for index in range(len(values)):
        i, j = int(rows[index]), int(columns[index])
        down, across = rows[index] - i, columns[index] - j
        upper = grid[i, j] * (1 - across) + grid[i, j + 1] * across
        lower = grid[i + 1, j] * (1 - across) + grid[i + 1, j + 1] * across
        values[index] = upper * (1 - down) + lower * down
