"""k-means from given starting centres."""

import numpy as np

from salbench.compiling import kernel

ROUNDS = 100


def k_means(points: np.ndarray, starts: np.ndarray, *, tolerance: float = 0) -> np.ndarray:
    """Return each point's cluster, once no centre moves by more than `tolerance`.

    A cluster that falls empty takes the most distant point of the largest one.
    """
    by_axis = points.T.astype(np.float32, order="C")
    centres = starts[: len(points)].astype(np.float32, order="C")
    clusters = np.empty(len(points), np.int32)
    squares, least = np.empty((2, len(points)), np.float32)
    for turn in range(ROUNDS):
        least.fill(np.inf)
        _assign(by_axis, centres, squares, least, clusters)
        sizes = np.bincount(clusters, minlength=len(centres))
        for empty in np.flatnonzero(sizes == 0):
            members = np.flatnonzero(clusters == sizes.argmax())
            offsets = points[members] - points[members].mean(axis=0)
            clusters[members[np.square(offsets).sum(axis=1).argmax()]] = empty
            sizes[sizes.argmax()] -= 1
            sizes[empty] = 1
        totals = np.column_stack([np.bincount(clusters, values) for values in by_axis])
        before, centres = centres, (totals / sizes[:, None]).astype(np.float32)
        if turn and np.square(centres - before).sum(axis=1).max() <= tolerance**2:
            break
    return clusters


@kernel()
def _assign(
    by_axis: np.ndarray,
    centres: np.ndarray,
    squares: np.ndarray,
    least: np.ndarray,
    clusters: np.ndarray,
) -> None:
    for k in range(len(centres)):
        for p in range(len(squares)):
            squares[p] = 0
        for axis in range(len(by_axis)):
            value = centres[k, axis]
            for p in range(len(squares)):
                squares[p] += (by_axis[axis, p] - value) * (by_axis[axis, p] - value)
        for p in range(len(squares)):
            if squares[p] < least[p]:
                least[p], clusters[p] = squares[p], k
