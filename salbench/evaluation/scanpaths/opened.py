"""One data set with its methods of scanpaths, and scoring it in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from salbench.datasets.dataset import Dataset
from salbench.datasets.predicted import ScanpathFile
from salbench.evaluation.assembling import Facts
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.opened import OpenedDataset
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.request import Request
from salbench.evaluation.scanpaths.assembling import assemble_scanpaths
from salbench.evaluation.scanpaths.given import GivenMethods
from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scanpaths.request import (
    ScanpathDataset,
    ScanpathMethods,
    name_beside,
    plan_scanpaths,
    refuse_several_datasets,
    refuse_unscored,
    suitable_datasets,
    with_maps,
)
from salbench.evaluation.scanpaths.saccades import fit_saccades
from salbench.evaluation.scanpaths.scoring import tables_and_references
from salbench.evaluation.scoring import MapFiles, Measurement, measure_methods, statistics_of
from salbench.evaluation.truth import open_truth
from salbench.metrics import Protocol


@dataclass(frozen=True)
class OpenedScanpaths:
    planned: ScanpathDataset
    maps: Mapping[str, MapFiles]  # by method, of which `NAME+saccades` are made

    @property
    def dataset(self) -> Dataset:
        return self.planned.dataset

    @property
    def request(self) -> Request:
        return self.planned.request

    def evaluate(self, protocol: Protocol, cores: int) -> dict[str, Evaluation]:
        """Return the evaluation of each method, and of each reference row."""
        planned, request, scanpaths = self.planned, self.request, self.planned.scanpaths
        truth_of, observed = open_truth(self.dataset), Observed(self.dataset, scanpaths.order)
        wanted = scanpaths.methods
        methods = tables_and_references(
            wanted.tables, observed, truth_of, has_next_fixations=wanted.has_next_fixations
        )
        for method, base in wanted.saccades.items():
            maps = self.maps.get(base)
            methods[method] = fit_saccades(
                observed, truth_of, planned.names, maps, units=request.units, seed=0, cores=cores
            )
        measurements = [Measurement(protocol, request.metrics)]
        outcomes = measure_methods(
            truth_of, planned.names, [*methods.values()], measurements, cores
        )
        statistics = {
            method: statistics_of(outcome)[0]
            for method, outcome in zip(methods, outcomes, strict=True)
        }
        facts = Facts.of(self.dataset, planned.names, planned.missing, {})
        return assemble_scanpaths(request, scanpaths, protocol, facts, statistics)


def open_scanpaths(
    given: GivenMethods,
    datasets: Mapping[str, OpenedDataset],
    options: ScoringOptions,
    truth: Mapping[str, Mapping[str, Any]],
) -> dict[str, OpenedScanpaths]:
    """Return the data sets on which the given scanpaths are scored. `truth` has their options."""
    if not given.of_scanpaths:
        return {}
    files = {name: opened.dataset for name, opened in datasets.items()}
    suitable = suitable_datasets(files, given.of_scanpaths[0], has_maps=given.has_maps)
    tables, found = {}, {}
    for method, path in given.tables.items():
        refuse_several_datasets(method, suitable)
        tables[method] = ScanpathFile(str(path), options.scanpath_size, options.scanpath_columns)
    for name in suitable:
        opened = datasets[name]
        saccades = with_maps(given.saccades, opened.maps)
        if tables or saccades:
            planned = plan_scanpaths(
                name,
                opened.dataset,
                ScanpathMethods(tables, saccades, has_next_fixations=bool(saccades)),
                options,
                images=opened.selection.names,
                missing=opened.selection.missing,
                by_sequence=bool(truth[name].get("by_sequence")),
            )
            found[name_beside(name, datasets)] = OpenedScanpaths(planned, opened.maps)
    refuse_unscored(given.of_scanpaths, [each.planned.scanpaths for each in found.values()])
    return found
