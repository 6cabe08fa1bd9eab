"""The observers as a model of each other. It shows how well any method can hope to score."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from salbench.errors import InputError
from salbench.metrics import Fixations, ModelDensity, roc
from salbench.metrics.fixations.blur import Blur, Factors
from salbench.metrics.fixations.center_bias import Smoothing, cross_validate, sample, spaced
from salbench.metrics.fixations.measuring import DENSITY_METRICS, DensityScorer
from salbench.metrics.fixations.model_density import MeanDensity
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.scores import Statistics

_BANDWIDTHS = 0.1, 8.0


@dataclass(frozen=True)
class HumanModel:
    """The other observers' blurred fixations, mixed with the centre bias."""

    smoothing: Smoothing  # its bandwidth is a multiple of the σ of the ground truth's density

    @classmethod
    def fit(cls, truths: Iterable[Fixations], *, fit_sigma: bool = False) -> "HumanModel":
        """Choose the centre's share, and σ if asked, by leaving out one observer at a time."""
        shared = [_bare(truth) for truth in truths if len(np.unique(_observers(truth))) > 1]
        if not shared:
            raise InputError("human needs an image that two observers or more have seen")
        images = [_HeldOut(shared[i]) for i in sample([len(truth.pixels) for truth in shared])]
        smoothing = cross_validate(
            lambda bandwidth: np.concatenate([image.densities(bandwidth) for image in images]),
            np.concatenate([image.center for image in images]),
            np.concatenate([image.weights for image in images]),
            _BANDWIDTHS if fit_sigma else (1, 1),
        )
        return cls(smoothing)

    def density(self, truth: Fixations, seen: Fixations | None = None) -> ModelDensity:
        """Return what the fixations `seen`, by default all, predict for another observer."""
        seen = truth if seen is None else seen
        blurred = self._blurred(seen)
        total = blurred.sum()
        density = self._mixed(truth, blurred, total)
        if center := truth.center_bias_factors:
            blur = _blur(self.smoothing.bandwidth, seen)
            points = blur.factors_of_points(seen.pixels, seen.shape, seen.weights)
            scale, center_scale = self._scales(total)
            density.factors = Factors(
                np.hstack([points.down * scale, center.down * center_scale]),
                np.hstack([points.across, center.across]),
            )
        return density

    def leaving_out(self, truth: Fixations) -> Callable[[Fixations], ModelDensity]:
        """Return a function from a part of the fixations to what the rest of them predict.

        It subtracts that part from the whole, which is quicker than blurring the rest.
        """
        from salbench.metrics.fixations.kernels import turn_into_rest

        everyone = self._blurred(truth)

        def density_without(part: Fixations) -> ModelDensity:
            rest = self._blurred(part)
            total = turn_into_rest(rest.ravel(), everyone.ravel())
            return self._mixed(truth, rest, total)

        return density_without

    def measure(
        self, truth: Fixations, protocol: FixationProtocol, metrics: Collection[str]
    ) -> Statistics:
        """Score each observer on the others. CC, SIM, KL and the like compare two halves."""
        if len(np.unique(_observers(truth))) < 2:
            return DensityScorer(center_density(truth), truth, protocol).measure(metrics)
        at_points = [metric for metric in metrics if metric not in DENSITY_METRICS]
        statistics = self._leaving_one_out(truth, protocol, at_points)
        halves = list(self._halves(truth, protocol)) if len(at_points) < len(metrics) else []
        for metric in filter(DENSITY_METRICS.__contains__, metrics):
            statistics[metric] = np.array(np.mean([half.score(metric) for half in halves]))
        return statistics

    def _leaving_one_out(
        self, truth: Fixations, protocol: FixationProtocol, metrics: Collection[str]
    ) -> Statistics:
        density_without, observers = self.leaving_out(truth), _observers(truth)
        measured, percentiles, weights = [], [], []
        for observer in np.unique(observers):
            own = truth.part(observers == observer)
            scorer = DensityScorer(density_without(own), own, protocol)
            measured.append(scorer.measure([each for each in metrics if each != "auc_judd"]))
            percentiles.append(scorer.points.percentiles())
            weights.append(np.ones(len(percentiles[-1])) if own.weights is None else own.weights)
        shares = [each.sum() for each in weights]
        statistics = {
            key: np.asarray(np.average([each[key] for each in measured], 0, shares), first.dtype)
            for key, first in measured[0].items()
        }
        if "auc_judd" in metrics:
            # Its bias depends on the number of fixations, so one curve must hold them all.
            area = roc.judd_auc_of_percentiles(np.concatenate(percentiles), np.concatenate(weights))
            statistics["auc_judd"] = np.array(area)
        return statistics | truth.counts(repeats=protocol.count_repeats)

    def _halves(self, truth: Fixations, protocol: FixationProtocol) -> Iterator[DensityScorer]:
        """Yield two scorers: every second observer predicts the rest, and the other way round."""
        is_even = np.unique(_observers(truth), return_inverse=True)[1] % 2 == 0
        for half in (is_even, ~is_even):
            yield DensityScorer(self.density(truth, truth.part(half)), truth.part(~half), protocol)

    def _blurred(self, seen: Fixations) -> np.ndarray:
        blur = _blur(self.smoothing.bandwidth, seen)
        return blur.of_points(seen.pixels, seen.shape, seen.weights)

    def _mixed(self, truth: Fixations, blurred: np.ndarray, total: float) -> ModelDensity:
        """Mix the centre bias into blurred fixations that sum to `total`. This overwrites them."""
        from salbench.metrics.fixations.kernels import mix_into

        scale, center_scale = self._scales(total)
        mix_into(blurred.ravel(), scale, truth.center_bias.ravel(), center_scale)
        return ModelDensity.unchecked(blurred, MeanDensity(truth.center_bias))

    def _scales(self, total: float) -> tuple[float, float]:
        """Return the weights of blurred fixations that sum to `total`, and of the centre bias."""
        share = self.smoothing.share
        return ((1 - share) / total, share) if total > 1e-300 else (0.0, 1.0)


def center_density(truth: Fixations) -> ModelDensity:
    """Return `center-fitted` on one image.

    For shuffled AUC it is divided by itself, as `human` is by it. Their own means would leak: an
    image's centre bias lacks that image's fixations, and all the other images' have them.
    """
    bias = truth.center_bias
    return ModelDensity.unchecked(bias, MeanDensity(bias), truth.center_bias_factors)


class _HeldOut:
    """The other observers' density at an image's fixations, from pairs of points and no map."""

    def __init__(self, truth: Fixations) -> None:
        self._truth, chosen = truth, spaced(len(truth.pixels))
        weights = np.ones(len(truth.pixels)) if truth.weights is None else truth.weights
        observers = _observers(truth)
        self._sources = weights * (observers[chosen, None] != observers)
        self._sources /= self._sources.sum(axis=1, keepdims=True)
        self._chosen = chosen
        self.weights = weights[chosen] / weights[chosen].sum()
        self.center = truth.center_bias_at(truth.pixels[chosen])

    def densities(self, bandwidth: float) -> np.ndarray:
        """Return the density at each fixation, as a multiple of the uniform density."""
        blur, shape = _blur(bandwidth, self._truth), self._truth.shape
        down, across = (
            blur.weights(places[self._chosen], side).take(places, axis=1)
            for places, side in zip(np.divmod(self._truth.pixels, shape[1]), shape, strict=True)
        )
        return np.einsum("ij,ij,ij->i", down, across, self._sources) * (shape[0] * shape[1])


def _blur(bandwidth: float, truth: Fixations) -> Blur:
    return Blur(bandwidth * truth.sigma, "reflect")


def _observers(truth: Fixations) -> np.ndarray:
    if truth.observers is None and len(truth.pixels):
        raise InputError("human needs to know whose each fixation is, as from an observer column")
    return np.empty(0) if truth.observers is None else truth.observers


def _bare(truth: Fixations) -> Fixations:
    """Return the fixations without a supplied density, which is too large to keep for all."""
    extras: dict = {"observers": truth.observers, "weights": truth.weights}
    return Fixations(truth.points, truth.shape, truth.others, truth.sigma, **extras)
