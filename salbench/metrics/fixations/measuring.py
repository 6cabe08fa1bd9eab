"""One map, or one model's density, against one image's fixations.

The definitions follow Bylinskii, Judd, Oliva, Torralba and Durand, "What do different evaluation
metrics tell us about saliency models?", PAMI 2019.
"""

import copy
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np

from salbench.arrays import as_plane
from salbench.errors import InputError
from salbench.metrics import roc
from salbench.metrics.fixations.blur import Blur, imresize
from salbench.metrics.fixations.distribution import Distribution, distribution
from salbench.metrics.fixations.earth_mover import earth_movers_distance
from salbench.metrics.fixations.model_density import ModelDensity, best_for_similarity
from salbench.metrics.fixations.points import DensityAtPoints, MapAtPoints
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.fixations.truth import Density, Fixations, default_sigma
from salbench.metrics.maps import prepare_map


def measure_fixations(
    saliency: Any,
    truth: Fixations | Density,
    protocol: FixationProtocol,
    metrics: Collection[str],
) -> dict[str, np.ndarray]:
    """Return each metric's value. An image without fixations gets chance or 0, and no weight."""
    return scorer_of(saliency, truth, protocol).measure(metrics)


def scorer_of(saliency: Any, truth: Fixations | Density, protocol: FixationProtocol) -> "MapScorer":
    scorer = DensityScorer if isinstance(saliency, ModelDensity) else MapScorer
    return scorer(saliency, truth, protocol)


class MapScorer:
    """Scores one map against one image's ground truth, and shares work between the metrics."""

    def __init__(
        self, saliency: Any, truth: Fixations | Density, protocol: FixationProtocol
    ) -> None:
        self.truth, self.protocol = truth, protocol
        self._overshoots = False
        self.values = distribution(self._prepared(saliency))
        if not np.isfinite(self.values.mean):
            as_plane(saliency, "map")

    def under(self, protocol: FixationProtocol) -> "MapScorer":
        """Return a scorer of the same prepared map, for a protocol that resizes maps alike."""
        scorer = copy.copy(self)
        scorer.protocol = protocol
        for made_under_this_protocol in ("points", "_blur", "_expected"):
            vars(scorer).pop(made_under_this_protocol, None)
        return scorer

    def measure(self, metrics: Collection[str], *, with_roc: bool = True) -> dict[str, np.ndarray]:
        counts = {"fixations": np.array(1)}
        if isinstance(self.truth, Fixations):
            counts = self.truth.counts(repeats=self.protocol.count_repeats)
        count = counts["fixations"]
        statistics = counts | {"constant_map": np.array(self.values.constant)}
        for metric in metrics:
            if metric == "ig_explained":
                metric = "log_likelihood"  # the two ends of its scale join it later
            chance = 0.5 if "auc" in metric else 0.0
            score = self.score(metric) if count else chance
            statistics[metric] = np.array(float(score))
        if with_roc and isinstance(self.truth, Fixations):
            curve = self.points.curve if count else roc.FALSE_POSITIVE_RATES
            statistics["roc"] = curve.astype(np.float32)
        return statistics

    @cached_property
    def points(self) -> MapAtPoints:
        assert isinstance(self.truth, Fixations)
        return MapAtPoints(self.values, self.truth, self.protocol)

    def score(self, metric: str) -> float:
        truth = self.truth
        if metric in DENSITY_METRICS:
            density = truth if isinstance(truth, Density) else truth.density_under(self.protocol)
            return DENSITY_METRICS[metric](self.map_for(metric), density, self.protocol)
        if isinstance(truth, Density):
            raise InputError(f"{metric} needs fixation points, not a density")
        return getattr(self.points, metric)()

    def _prepared(self, saliency: Any) -> np.ndarray:
        shape = self.truth.shape
        if self.protocol.resize == "bicubic":
            plane = as_plane(saliency, "map")
            if plane.shape not in (shape, shape[::-1]) and plane.min() < plane.max():
                self._overshoots = plane.min() >= 0
                return imresize(prepare_map(plane, plane.shape, "bicubic"), shape)
        is_resized = getattr(saliency, "shape", None) != shape  # which could drop a NaN
        return prepare_map(saliency, shape, self.protocol.resize, check_finite=is_resized)

    def map_for(self, metric: str) -> Distribution:
        """Return the map that one of `DENSITY_METRICS` compares with the fixations' density."""
        if metric in ("kl", "emd") and self._overshoots and self.values.low < 0:
            return distribution(self.values.saliency.clip(0))  # a mass cannot be negative
        return self.values


class DensityScorer(MapScorer):
    """Scores a model's density. Against blurred fixations it is first blurred as they are."""

    @cached_property
    def points(self) -> MapAtPoints:
        assert isinstance(self.truth, Fixations)
        points = DensityAtPoints(self.values, self.truth, self.protocol)
        points.mean_density = self._density.mean_density
        return points

    def _prepared(self, saliency: ModelDensity) -> np.ndarray:
        self._density = saliency.resized(self.truth.shape)
        return self._density.values

    def map_for(self, metric: str) -> Distribution:
        if self.values.constant:
            return self.values
        if metric != "sim" or isinstance(self.truth, Density):
            return self._expected
        weights = self.points.weights
        draws = (
            len(self.points.pixels) if weights is None else weights.sum() ** 2 / (weights @ weights)
        )
        best = best_for_similarity(self._density, self._expected.saliency, self._blur, draws)
        return distribution(best)

    @cached_property
    def _blur(self) -> Blur:
        if isinstance(self.truth, Density):
            return Blur(default_sigma(self.truth.shape), self.protocol.density_border)
        return self.truth.blur_under(self.protocol)

    @cached_property
    def _expected(self) -> Distribution:
        return distribution(self._density.blurred(self._blur))


def _cc(values: Distribution, density: Density, protocol: FixationProtocol) -> float:
    if values.constant or density.scatter * density.values.size < 1e-24:
        return 0.0
    return values.covariance(density) / np.sqrt(values.scatter * density.scatter)


def _sim(values: Distribution, density: Density, protocol: FixationProtocol) -> float:
    predicted = values.probabilities(subtract_minimum=protocol.subtract_minimum)
    observed = density.above_minimum if protocol.subtract_minimum else density
    return values.overlap(predicted, observed)


def _kl(values: Distribution, density: Density, protocol: FixationProtocol) -> float:
    # MIT's second ε, inside the logarithm, changes the sum by less than ε.
    predicted = values.regularised(protocol, subtract_minimum=False)
    return values.divergence(predicted, density)


def _auc_density(values: Distribution, density: Density, protocol: FixationProtocol) -> float:
    region = density.values > protocol.density_level * density.values.max()
    return 0.5 if region.all() or not region.any() else values.auc_of(region)


def _emd(values: Distribution, density: Density, protocol: FixationProtocol) -> float:
    predicted = values.probabilities(subtract_minimum=False).of(values.saliency)
    return earth_movers_distance(predicted, density.values, cubic=protocol.emd_cells == "cubic")


DENSITY_METRICS: dict[str, Callable[[Distribution, Density, FixationProtocol], float]] = {
    "cc": _cc,
    "sim": _sim,
    "kl": _kl,
    "auc_density": _auc_density,
    "emd": _emd,
}
