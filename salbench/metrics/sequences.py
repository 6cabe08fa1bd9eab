"""Video: a mean over each sequence's frames, and then over the sequences."""

from collections.abc import Sequence

import numpy as np

from salbench.errors import InputError


def numbered(sequences: Sequence[object] | np.ndarray, images: int) -> np.ndarray:
    """Return each image's sequence as a number, in the order of the sorted labels."""
    labels = np.asarray(sequences)
    if labels.shape != (images,):
        raise InputError(f"give one sequence for each of the {images} images, not {labels.size}")
    return np.unique(labels, return_inverse=True)[1]


def by_sequence(weights: np.ndarray, sequences: np.ndarray | None) -> np.ndarray:
    """Scale the images' weights, so that every sequence that has any weighs the same."""
    if sequences is None:
        return weights
    totals = np.bincount(sequences, weights)[sequences]
    return weights / np.where(totals > 0, totals, 1)


def per_sequence(per_image: np.ndarray, sequences: Sequence[object] | np.ndarray) -> np.ndarray:
    """Return one value per sequence, by sorted label.

    `per_image` comes from `Scores(sequences=...)`.

    Their plain mean is the score. Frames of one sequence are alike, so resample these instead.
    """
    numbers, score = numbered(sequences, len(per_image)), per_image.mean()
    excess = np.bincount(numbers, per_image - score)
    return score + excess * len(excess) / len(per_image)
