"""`NAME+saccades`: a method's fitted density, times a kernel of saccade length and direction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from salbench.evaluation.densities.fitting import folds_of
from salbench.evaluation.densities.models import FittedMaps, fit_model
from salbench.evaluation.densities.saccades import CenterWithoutFold, cross_validate_kernels
from salbench.evaluation.request import LIKELIHOOD, MetricChoice
from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scanpaths.scoring import NextFixationMethod
from salbench.evaluation.scoring import MapFiles
from salbench.evaluation.units import Units
from salbench.metrics import Fixations
from salbench.metrics.scanpaths.next_fixation import NextFixation
from salbench.metrics.scanpaths.saccades import SaccadeKernel
from salbench.metrics.scores import Truth


@dataclass
class WithSaccades(NextFixationMethod):
    fitted: FittedMaps | None  # None for `center-fitted`
    kernels: Mapping[str, SaccadeKernel]  # by image, each learned without that image's fold

    def predict(self, name: str, truth: Fixations) -> NextFixation:
        density = self.fitted.density(name, truth).values if self.fitted else truth.center_bias
        return self.kernels[name].times(density)

    def size(self) -> int:
        return 20 * super().size()


def fit_saccades(
    observed: Observed,
    truth_of: Callable[[str], Truth],
    names: Sequence[str],
    maps: MapFiles | None,
    *,
    units: Units | None,
    seed: int,
    cores: int = 1,
) -> WithSaccades:
    """Learn the kernels for these maps, or without any for `center-fitted`.

    They are learned from whole scanpaths, so `--order` changes only what is scored.
    """
    whole, fitted = Observed(observed.dataset, order=None), None
    density_of: Callable[[int, str], np.ndarray]
    if maps:
        maps = replace(maps, files={name: maps.files[name] for name in names})
        metrics = MetricChoice((LIKELIHOOD,))
        model = fit_model(
            "", truth_of, names, names, maps, metrics=metrics, units=units, cores=cores
        )
        assert isinstance(model, FittedMaps)
        fitted, folds, density_of = model, model.fits.folds, partial(_density, model, truth_of)
    else:
        seen = [name for name in names if len(whole(name))]
        folds = folds_of(names, seen, by_subfolder=units == "subfolders")
        density_of = CenterWithoutFold(folds, whole)
    by_fold = cross_validate_kernels(folds, density_of, whole, cores)
    return WithSaccades(observed, seed, fitted, {name: by_fold[folds[name]] for name in names})


def _density(
    fitted: FittedMaps, truth_of: Callable[[str], Truth], fold: int, name: str
) -> np.ndarray:
    truth = truth_of(name)
    assert isinstance(truth, Fixations)
    return fitted.density_by(fold, name, truth).values
