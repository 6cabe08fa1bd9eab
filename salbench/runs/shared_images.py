"""Pairing two methods by image, where a score is undefined on other images for each.

That happens with scanpaths: MultiMatch needs three fixations, and some measures need durations.
The two means are then over other images, and their difference says nothing about the methods.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salbench.datasets.clips import sequences_of
from salbench.metrics.sequences import by_sequence, numbered
from salbench.metrics.statistics import weighted_contributions


class ImageScores(NamedTuple):
    """One method's scores under one metric, as they are stored."""

    values: np.ndarray  # one for each image; their mean is the score
    unscored: Sequence[int]  # the places of the images that add nothing to it


def unscored_by_any(sides: Sequence[ImageScores]) -> list[int]:
    """Return the places of the images on which any of these has no score."""
    return sorted({place for side in sides for place in side.unscored})


def on_shared_images(
    one: Sequence[ImageScores],
    other: Sequence[ImageScores],
    images: Sequence[str],
    *,
    is_by_sequence: bool,
) -> tuple[ImageScores, ImageScores]:
    """Return two methods' scores as if only the images that both have a score on were scored.

    Each is given as its repeats, or else as a list of one.
    """
    sequences = numbered(sequences_of(images), len(images)) if is_by_sequence else None
    unscored = unscored_by_any([*one, *other])

    def weights_without(places: Sequence[int]) -> np.ndarray:
        weights = np.ones(len(images))
        weights[list(places)] = 0
        return by_sequence(weights, sequences)

    def reweighted(scores: ImageScores) -> np.ndarray:
        if len(unscored) in (len(scores.unscored), len(images)):
            return scores.values
        own = _own_values(scores.values, weights_without(scores.unscored))
        return weighted_contributions(own, weights_without(unscored))

    first, second = (np.mean([reweighted(each) for each in side], axis=0) for side in (one, other))
    if len(unscored) == len(images):
        # Nothing is paired. The two means then count as one observation, which has no interval.
        unscored = unscored[1:]
    return ImageScores(first, unscored), ImageScores(second, unscored)


def _own_values(contributions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Undo `weighted_contributions`. An image of weight 0 gets the mean."""
    mean = contributions.mean()
    relative = np.where(weights > 0, weights / weights.mean(), 1)
    return mean + (contributions - mean) / relative
