"""One data set with its methods' maps, and scoring it in memory."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from salbench.datasets.dataset import Dataset
from salbench.evaluation.assembling import Facts, assemble
from salbench.evaluation.averaging import mean_density_of
from salbench.evaluation.densities.models import FittedModel, fit_model
from salbench.evaluation.densities.names import caveat_of
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.map_folders import Selection
from salbench.evaluation.request import LIKELIHOOD, MetricChoice, Request, has_points
from salbench.evaluation.scoring import (
    MapFiles,
    Measurement,
    Scorable,
    measure_methods,
    statistics_of,
)
from salbench.evaluation.truth import open_truth
from salbench.metrics import Protocol
from salbench.metrics.scores import Statistics, Truth


@dataclass(frozen=True)
class OpenedDataset:
    """One data set, with all that is scored on it."""

    dataset: Dataset
    selection: Selection
    request: Request
    maps: dict[str, MapFiles]  # by method

    @property
    def facts(self) -> Facts:
        selection = self.selection
        return Facts.of(self.dataset, selection.names, selection.missing, selection.spare_maps)

    def maps_to_score(self, truth_of: Callable[[str], Truth], cores: int) -> dict[str, MapFiles]:
        """Return each method's maps. Densities get their mean, if shuffled AUC needs it."""
        ready = dict(self.maps)
        if has_points(self.dataset) and self.request.metrics.may_include_sauc:
            for method, maps in self.maps.items():
                if maps.hold_densities():
                    mean = mean_density_of(maps.read, truth_of, self.selection.names, cores)
                    ready[method] = replace(maps, mean_density=mean)
        return ready

    def evaluate(
        self,
        protocol: Protocol,
        cores: int,
        *,
        fit_sigma: bool = False,
        unlisted: Collection[str] = (),
    ) -> dict[str, Evaluation]:
        """Return the evaluation of each method, and of each model that is fitted to the data.

        The `unlisted` reference methods get none: other scores need only their likelihoods.
        """
        request, names, truth_of = self.request, self.selection.names, open_truth(self.dataset)
        models: dict[str, FittedModel] = {}
        for method in request.fitted_methods:
            maps = self.maps[request.fits[method]] if method in request.fits else None
            models[method] = fit_model(
                method,
                truth_of,
                self.dataset.names,
                names,
                maps,
                metrics=request.metrics,
                units=request.units,
                fit_sigma=fit_sigma,
                cores=cores,
            )
        methods: dict[str, Scorable] = {**self.maps_to_score(truth_of, cores), **models}
        methods |= {method: _OnlyLikelihood(models.pop(method)) for method in unlisted}
        measurements = [Measurement(protocol, request.metrics)]
        outcomes = measure_methods(truth_of, names, list(methods.values()), measurements, cores)
        statistics = {
            method: statistics_of(outcome)[0]
            for method, outcome in zip(methods, outcomes, strict=True)
        }

        likelihoods = {method: statistics.pop(method) for method in unlisted}
        evaluations = assemble(request, protocol, self.facts, statistics, likelihoods)
        for method, model in models.items():
            evaluations[method] = replace(
                evaluations[method], learned=model.values, caveat=caveat_of(method)
            )
        return evaluations


@dataclass(frozen=True)
class _OnlyLikelihood:
    """A model of which only the likelihood is measured, whatever the metrics."""

    model: FittedModel

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        metrics = MetricChoice(only=(LIKELIHOOD,))
        return self.model.measure(
            name, truth, [each._replace(metrics=metrics) for each in measurements]
        )

    def size(self) -> int:
        return self.model.size()
