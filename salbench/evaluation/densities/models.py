"""The methods that are learned from the data set that they are scored on.

These are `center-fitted`, `human`, and `NAME+fit` for any other method.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from salbench.evaluation.averaging import mean_densities_of
from salbench.evaluation.densities.conversion import Conversion, densities_by
from salbench.evaluation.densities.fitting import CrossValidation, cross_validate
from salbench.evaluation.densities.human import HumanModel, center_density
from salbench.evaluation.densities.names import CENTER_FITTED, HUMAN
from salbench.evaluation.request import MetricChoice
from salbench.evaluation.scoring import IS_DENSITY, MapFiles, Measurement, Saliency, measure_map
from salbench.evaluation.units import Units
from salbench.metrics import Fixations, ModelDensity
from salbench.metrics.fixations.center_bias import Smoothing
from salbench.metrics.fixations.model_density import MeanDensity
from salbench.metrics.fixations.protocols import FixationProtocol
from salbench.metrics.scores import Statistics, Truth
from salbench.threads import one_thread

_WORK_PER_IMAGE = 40_000  # in the bytes that `Scorable.size` counts


@dataclass
class FittedModel:
    """A density for each image. `values` says what was learned, in JSON's types."""

    images: int
    values: dict[str, Any]

    def density(self, name: str, truth: Fixations) -> ModelDensity:
        raise NotImplementedError

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        density = self.density(name, _points(truth))
        return [measure_map(density, truth, each) for each in measurements]

    def picture(self, name: str, truth: Truth) -> np.ndarray:
        """Return an image's density as 8-bit grey."""
        values = self.density(name, _points(truth)).values
        return np.rint(values * (255 / values.max())).astype(np.uint8)

    def size(self) -> int:
        return self.images * _WORK_PER_IMAGE


@dataclass
class FittedCenter(FittedModel):
    def density(self, name: str, truth: Fixations) -> ModelDensity:
        return center_density(truth)


@dataclass
class Human(FittedModel):
    model: HumanModel

    def density(self, name: str, truth: Fixations) -> ModelDensity:
        """Return the density of all the observers. It is only for pictures, and is not scored."""
        return self.model.density(truth)

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        measured = []
        for protocol, metrics in measurements:
            assert isinstance(protocol, FixationProtocol)
            names = list(dict.fromkeys(metrics.to_measure(protocol, truth)))
            statistics = self.model.measure(_points(truth), protocol, names)
            measured.append(statistics | {IS_DENSITY: np.array(True)})
        return measured


@dataclass
class FittedMaps(FittedModel):
    maps: MapFiles
    fits: CrossValidation
    mean_densities: dict[int, MeanDensity | None] = field(default_factory=dict)  # by fold

    def density(self, name: str, truth: Fixations) -> ModelDensity:
        fold = self.fits.folds[name]
        return self.density_by(fold, name, truth).with_mean(self.mean_densities.get(fold))

    def find_mean_densities(self, truth_of: Callable[[str], Truth], cores: int) -> None:
        """Average each fold's conversion over all the images, for shuffled AUC.

        One mean of the cross-validated densities would leak: the other folds learned their centre
        bias from this image's fixations. On 20 images that lowers the score by 0.04.
        """
        folds, names = len(self.fits.conversions), list(self.maps.files)
        means = mean_densities_of(self._densities_by_every_fold, folds, truth_of, names, cores)
        self.mean_densities = dict(enumerate(means))

    def _densities_by_every_fold(self, name: str, truth: Fixations) -> Iterator[ModelDensity]:
        return densities_by(self.fits.conversions, self.maps.read(name, truth), truth.shape)

    def density_by(self, fold: int, name: str, truth: Fixations) -> ModelDensity:
        return self.fits.conversions[fold].density(self.maps.read(name, truth), truth.shape)


def fit_model(
    method: str,
    truth_of: Callable[[str], Truth],
    all_images: Sequence[str],
    scored_images: Sequence[str],
    maps: MapFiles | None,
    *,
    metrics: MetricChoice,
    units: Units | None,
    fit_sigma: bool = False,
    cores: int = 1,
) -> FittedModel:
    """Learn a reference method from all the images, or the fit of `maps` from the scored ones."""
    # SciPy brings a BLAS of its own, whose threads slow these small products fivefold. It must be
    # loaded before the threads are limited.
    import scipy.optimize  # noqa: F401

    fixations_of = partial(_fixations_of, truth_of)
    with one_thread():
        if maps:
            fitted = _fit_maps(maps, fixations_of, by_subfolder=units == "subfolders", cores=cores)
            if metrics.may_include_sauc:
                fitted.find_mean_densities(truth_of, cores)
            return fitted
        first = fixations_of(scored_images[0])
        if method == CENTER_FITTED:
            bandwidth, share, _ = first.center_smoothing
            values = {"bandwidth": bandwidth, "uniform_share": share}
            return FittedCenter(len(scored_images), values)
        assert method == HUMAN
        model = HumanModel.fit(map(fixations_of, all_images), fit_sigma=fit_sigma)
        factor, share, _ = model.smoothing
        values = {"sigma": factor * first.sigma, "sigma_factor": factor, "center_share": share}
        return Human(len(scored_images), values, model)


def restore_human(values: dict[str, Any]) -> Human:
    """Build `human` again from its stored values."""
    smoothing = Smoothing(values["sigma_factor"], values["center_share"], np.nan)
    return Human(0, values, HumanModel(smoothing))


def restore_fit(values: dict[str, Any], maps: MapFiles) -> FittedMaps:
    """Build the fit of these maps again from its stored values."""
    conversions = TypeAdapter(tuple[Conversion, ...]).validate_python(values["folds"])
    folds = {name: index for index, fold in enumerate(values["folds"]) for name in fold["images"]}
    return FittedMaps(len(folds), values, maps, CrossValidation(conversions, folds))


def _fit_maps(
    maps: MapFiles, fixations_of: Callable[[str], Fixations], *, by_subfolder: bool, cores: int
) -> FittedMaps:
    """Turn a method's maps into densities.

    The values are the folds' medians, then each fold's, then those of one fit on all the folds.
    """
    fits = cross_validate(
        list(maps.files),
        partial(_map_of, maps, fixations_of),
        fixations_of,
        by_subfolder=by_subfolder,
        cores=cores,
    )
    folds = fits.conversions
    assert fits.from_all_folds
    values = {
        "blur": median(fold.blur for fold in folds),
        "center_over_edge": median(fold.center_over_edge() for fold in folds),
        "aspect": median(fold.aspect for fold in folds),
        "top_over_median": median(fold.top_over_median for fold in folds),
        "folds": [
            asdict(fold) | {"images": [name for name in fits.folds if fits.folds[name] == index]}
            for index, fold in enumerate(folds)
        ],
        "all_images": asdict(fits.from_all_folds),
        "of_densities": maps.hold_densities(),
    }
    return FittedMaps(len(maps.files), values, maps, fits)


def _map_of(maps: MapFiles, fixations_of: Callable[[str], Fixations], name: str) -> Saliency:
    return maps.read(name, fixations_of(name))


def _fixations_of(truth_of: Callable[[str], Truth], name: str) -> Fixations:
    return _points(truth_of(name))


def _points(truth: Truth) -> Fixations:
    assert isinstance(truth, Fixations), "a request has fitted methods only on fixation points"
    return truth
