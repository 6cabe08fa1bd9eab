"""One image's scores against thousands of subsets of its observers, from sums for each observer."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from salbench.metrics.fixations.measuring import MapScorer
from salbench.metrics.fixations.points import DensityAtPoints
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.truth import Fixations

MEANS_OVER_FIXATIONS = ("auc", "auc_borji", "nss", "ig", "log_likelihood", "contrast")
ON_A_GRID = ("cc", "sim", "kl")
SUBSET_METRICS = (*MEANS_OVER_FIXATIONS, "sauc", *ON_A_GRID)
GRID_CELLS = 1024  # a smaller image keeps its pixels
_TINY = 1e-30  # replaces a divisor of 0, where a subset has no fixations


class SubsetScores(NamedTuple):
    scores: np.ndarray  # of each subset; meaningless for one without fixations
    # How much each observer raises the score of all of them. It is zero for metrics on the grid.
    influence: np.ndarray


class ObserverSubsets:
    """Scores maps against subsets of one image's observers. Reuse one to share work between maps.

    `subsets` has a row for each subset, with 1 in the columns of its observers. `owners` gives the
    column of each of the image's fixations, and `other_owners` that of the other images' ones.
    """

    def __init__(
        self,
        truth: Fixations,
        protocol: FixationProtocol,
        subsets: np.ndarray,
        owners: np.ndarray,
        other_owners: np.ndarray,
    ) -> None:
        self._truth, self._protocol, self._subsets = truth, protocol, subsets
        self._owners, self._other_owners = owners, other_owners
        self._count = subsets.shape[1]
        self._weights = np.ones(len(owners)) if truth.weights is None else truth.weights
        self._parts = {owner: truth.part(owners == owner) for owner in np.unique(owners)}

    def score(self, scorer: MapScorer, metrics: list[str]) -> dict[str, SubsetScores]:
        """Return the subsets' scores under each of these `SUBSET_METRICS`."""
        found = self._means(scorer, [each for each in metrics if each in MEANS_OVER_FIXATIONS])
        if "sauc" in metrics:
            found["sauc"] = self._shuffled_auc(scorer)
        for metric in [each for each in metrics if each in ON_A_GRID]:
            found[metric] = SubsetScores(self._on_the_grid(scorer, metric), np.zeros(self._count))
        return found

    def _means(self, scorer: MapScorer, metrics: list[str]) -> dict[str, SubsetScores]:
        """Score each observer alone. A subset's score is then a weighted mean of its observers'."""
        own_scores, weights = np.zeros((len(metrics), self._count)), np.zeros(self._count)
        for owner, part in self._parts.items():
            points = scorer.points.of_part(part)
            own_scores[:, owner] = [getattr(points, metric)() for metric in metrics]
            weights[owner] = len(points.pixels) if part.weights is None else part.weights.sum()
        shares = weights / weights.sum()
        totals = np.maximum(self._subsets @ shares, _TINY)
        return {
            metric: SubsetScores(
                self._subsets @ (own * shares) / totals, shares * (own - own @ shares)
            )
            for metric, own in zip(metrics, own_scores, strict=True)
        }

    def _shuffled_auc(self, scorer: MapScorer) -> SubsetScores:
        """Rank each subset's fixations against its own fixations on the other images."""
        truth, count = self._truth, self._count
        positives, negatives = self._values_to_rank(scorer)
        # Level 2k + 1 is that of the k-th distinct positive, and even levels lie between.
        distinct, places = np.unique(positives, return_inverse=True)
        levels = distinct.searchsorted(negatives) + distinct.searchsorted(negatives, "right")
        bins = (2 * len(distinct) + 1) * count
        at_level = np.bincount(levels * count + self._other_owners, truth.other_weights, bins)
        at_level = at_level.reshape(-1, count) / at_level.sum()
        beaten = (at_level.cumsum(axis=0) - at_level / 2)[2 * places + 1]
        # `wins[a, b]` is the share of all pairs in which a's positive outranks b's negative.
        shares = self._by_observer / self._weights.sum()
        wins = shares @ beaten
        of_positives, of_negatives = shares.sum(axis=1), at_level.sum(axis=0)
        pairs = (self._subsets @ of_positives) * (self._subsets @ of_negatives)
        won = np.einsum("so,so->s", self._subsets @ wins, self._subsets)
        influence = wins.sum(axis=1) + wins.sum(axis=0) - wins.sum() * (of_positives + of_negatives)
        return SubsetScores(np.where(pairs > 0, won / np.maximum(pairs, _TINY), 0.5), influence)

    def _values_to_rank(self, scorer: MapScorer) -> list[np.ndarray]:
        """Return the values that shuffled AUC compares: at the fixations, and at the others."""
        places = self._truth.pixels, self._truth.other_pixels
        if isinstance(scorer.points, DensityAtPoints):
            return scorer.points.over_the_mean(*places)
        values = [scorer.values.flat[pixels] for pixels in places]
        if self._protocol.stepped_sauc:
            return [scorer.values.steps[::-1].searchsorted(each, "right") for each in values]
        return values

    def _on_the_grid(self, scorer: MapScorer, metric: str) -> np.ndarray:
        """Return each subset's CC, SIM or KL, measured on a coarse grid."""
        values, protocol = scorer.map_for(metric), self._protocol
        if metric == "cc":
            if values.constant:
                return np.zeros(len(self._subsets))
            standard = self._cells(values.saliency - values.mean)
            standard /= np.sqrt(values.scatter / values.flat.size * standard.size)
            return self._mixtures @ (self._own_densities @ standard) / self._spreads
        if metric == "sim":
            probabilities = values.probabilities(subtract_minimum=protocol.subtract_minimum)
            cells = self._cells(probabilities.of(values.saliency))
            return np.minimum(self._densities, np.float32(cells / cells.sum())).sum(axis=1)
        probabilities = values.regularised(protocol, subtract_minimum=False)
        logs = self._cells(np.log(probabilities.of(values.saliency)))
        logs += np.log(values.flat.size / logs.size)  # from a pixel's probability to a cell's
        return -self._entropies - self._mixtures @ (self._own_densities @ logs)

    def _cells(self, plane: np.ndarray) -> np.ndarray:
        """Return a map's mean in each cell of the grid."""
        rows, columns = self._grid
        return cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA).ravel()

    @cached_property
    def _grid(self) -> tuple[int, int]:
        height, width = self._truth.shape
        step = max(1.0, np.sqrt(height * width / GRID_CELLS))
        return max(1, round(height / step)), max(1, round(width / step))

    @cached_property
    def _by_observer(self) -> np.ndarray:
        """A row for each observer, with the weights of that observer's fixations."""
        return (self._owners == np.arange(self._count)[:, None]) * self._weights

    @cached_property
    def _own_densities(self) -> np.ndarray:
        """A row of cells for each observer, with that observer's blurred fixations."""
        truth, profiles = self._truth, []
        blur, places = truth.blur_under(self._protocol), np.divmod(truth.pixels, truth.shape[1])
        for along, side, cells in zip(places, truth.shape, self._grid, strict=True):
            size = (cells, len(along))
            profiles.append(
                cv2.resize(blur.weights(along, side), size, interpolation=cv2.INTER_AREA)
            )
        down, across = profiles
        return self._by_observer @ np.einsum("fy,fx->fyx", down, across).reshape(len(down), -1)

    @cached_property
    def _mixtures(self) -> np.ndarray:
        """For each subset, the factors by which the observers' densities add up to a sum of 1."""
        totals = self._subsets @ self._own_densities.sum(axis=1)
        return self._subsets / np.maximum(totals, _TINY)[:, None]

    @cached_property
    def _spreads(self) -> np.ndarray:
        """The root of each subset's squared deviations, from the observers' inner products."""
        centred = self._own_densities - self._own_densities.mean(axis=1, keepdims=True)
        squares = np.einsum("so,so->s", self._mixtures @ (centred @ centred.T), self._mixtures)
        return np.sqrt(np.maximum(squares, _TINY))

    @cached_property
    def _densities(self) -> np.ndarray:
        """A row of cells for each subset. Single precision halves the time."""
        own = self._own_densities
        # Values too small for single precision would slow the product, and add nothing.
        own = np.where(own > 1e-12 * own.max(), own, 0)
        return self._mixtures.astype(np.float32) @ own.astype(np.float32)

    @cached_property
    def _entropies(self) -> np.ndarray:
        logs = self._densities + np.float32(_TINY)
        return -np.einsum("sc,sc->s", self._densities, np.log(logs, out=logs)).astype(float)
