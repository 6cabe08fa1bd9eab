"""The outlines of the regions of a label image."""

import numpy as np


def outlines(labels: np.ndarray) -> np.ndarray:
    """Return the pixels with a 4-neighbour in another region. The image's border is no outline."""
    on_outline = np.zeros(labels.shape, bool)
    for first, second in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        differs = labels[first] != labels[second]
        on_outline[first] |= differs
        on_outline[second] |= differs
    return on_outline


def outline_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the mean of a map along each region's outline, or 0 if it has none."""
    count = labels.max() + 1
    on_outline = np.flatnonzero(outlines(labels))
    owners = labels.take(on_outline)
    lengths = np.bincount(owners, minlength=count)
    return np.bincount(owners, values.take(on_outline), count) / np.maximum(lengths, 1)
