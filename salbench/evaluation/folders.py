"""Scoring folders of maps in memory, as `evaluate` does without `--out`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from salbench.datasets.activation import Reading
from salbench.datasets.dataset import Dataset
from salbench.datasets.opening import open_own, open_standard
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError, refuse_unknown_keywords
from salbench.evaluation.by_dataset import one_for_each_method
from salbench.evaluation.densities.names import FIT, REFERENCES
from salbench.evaluation.evaluation import Evaluation
from salbench.evaluation.layout import truth_by_name
from salbench.evaluation.map_folders import (
    folder_for,
    refuse_shared_maps,
    select_images,
)
from salbench.evaluation.observers.comparing import compare_groups
from salbench.evaluation.observers.comparison import GroupComparison
from salbench.evaluation.opened import OpenedDataset
from salbench.evaluation.options import ScoringOptions
from salbench.evaluation.published.paper import read_paper
from salbench.evaluation.repeats import find_repeats, refuse_mixed_rows
from salbench.evaluation.request import (
    Request,
    check_names,
    make_request,
    protocols_for,
    refuse_unmet,
    refuse_without_baseline,
    with_metrics_of,
)
from salbench.evaluation.scanpaths.given import name_methods
from salbench.evaluation.scanpaths.names import ROWS
from salbench.evaluation.scanpaths.opened import OpenedScanpaths, open_scanpaths
from salbench.evaluation.scanpaths.request import refuse_options, scored_kinds
from salbench.evaluation.scoring import (
    MapFiles,
)
from salbench.frozen import from_keywords
from salbench.metrics import Protocol, find_protocol

Value = TypeVar("Value")

_READING_KEYWORDS = [each.name for each in fields(TruthOptions)]
TRUTH_KEYWORDS = ["dataset", "by_sequence", *_READING_KEYWORDS]


def split_keywords(keywords: Mapping[str, Any]) -> tuple[ScoringOptions, dict[str, Any]]:
    """Split `evaluate`'s keywords into the scoring options and those for the ground truth."""
    refuse_unknown_keywords(keywords, [*ScoringOptions.model_fields, *TRUTH_KEYWORDS])
    given = {key: value for key, value in keywords.items() if value is not None}
    truth = {key: given.pop(key) for key in TRUTH_KEYWORDS if key in given}
    return from_keywords(ScoringOptions, given), truth


class Folders:
    """Methods' folders of maps, paired with the ground truth of one data set or several."""

    def __init__(
        self, maps: Sequence[str | Path], options: ScoringOptions, truth: Mapping[str, Any]
    ) -> None:
        self.options = options
        self.compared_groups: dict[str, GroupComparison] = {}  # of the evaluated data sets
        self.paper = read_paper(options.published) if options.published else None
        maps = one_for_each_method(maps, truth, options.data_dir)
        self.given = given = name_methods(maps, options.ig_baseline)
        self.named = given.maps
        if stored := [m for m in self.named.listed if m not in self._known_methods()]:
            raise InputError(
                f"{stored[0]} holds a run's results, and no maps; they go only with "
                "`salbench evaluate`, or in Python with `out`"
            )
        trainings = [*self.named.listed, *given.tables, *sorted(given.lenders)]
        self.repeats = find_repeats(options.repeats, {name: name for name in trainings})
        refuse_mixed_rows(self.repeats, given.tables)
        refuse_options(options, given.of_scanpaths, has_maps=given.has_maps)
        baseline = self.named.ig_baseline
        if baseline and not {baseline, baseline.removesuffix(FIT)} & self._known_methods():
            raise InputError(
                f"the baseline {baseline} is no folder of maps, nor {' or '.join(REFERENCES)}"
            )
        # Without any ground truth, opening says which options give one.
        by_name = truth_by_name(truth) or {"": dict(truth)}
        self._dataset_names = list(by_name)
        datasets = {name: self._open(name, each) for name, each in by_name.items()}
        kinds = [dataset.kind for dataset in datasets.values()]
        has_scanpaths = bool(given.of_scanpaths)
        check_names(
            options, scored_kinds(kinds, has_maps=given.has_maps, has_scanpaths=has_scanpaths)
        )
        protocols = [protocols_for(each.kind, options.protocol)[0] for each in datasets.values()]
        self.options = with_metrics_of(self.paper, options, protocols)
        self.opened = {
            name: self._plan(name, dataset, bool(by_name[name].get("by_sequence")))
            for name, dataset in datasets.items()
        }

        requests = {name: each.request for name, each in self.opened.items()}
        selections = {name: each.selection for name, each in self.opened.items()}
        refuse_unmet(options, self._references(), datasets, requests)
        refuse_shared_maps(datasets, selections, self.named.folders)
        self._refuse_if_no_maps()
        self.scanpaths = open_scanpaths(given, self.opened, options, by_name)

    @property
    def scored(self) -> dict[str, OpenedDataset | OpenedScanpaths]:
        """The data sets to evaluate, by name: those of the maps, then those of the scanpaths."""
        return {**(self.opened if self.given.has_maps else {}), **self.scanpaths}

    def evaluate(
        self, name: str, cores: int, protocol: Protocol | None = None
    ) -> dict[str, Evaluation]:
        """Score one data set, and return the evaluation of each listed method that has maps.

        `protocol` is for a protocol that has no name, which the options cannot hold.
        """
        if name in self.scanpaths:
            chosen = protocols_for("scanpaths", self.options.protocol)[0]
            chosen = find_protocol(protocol or chosen, "scanpaths")
            found = self.scanpaths[name].evaluate(chosen, cores)
            listed = [each for each in self.given.listed if each not in ROWS]
            return {each: found[each] for each in [*listed, *ROWS] if each in found}
        opened = self.opened[name]
        opened = replace(opened, maps=self._scored(opened.maps))
        kind, request = opened.dataset.kind, opened.request
        (chosen,) = protocols_for(kind, self.options.protocol)
        if protocol:
            chosen = find_protocol(protocol, kind)
        unlisted = [each for each in request.references if each not in self.named.listed]
        evaluations = opened.evaluate(chosen, cores, unlisted=unlisted)
        if opened.dataset.observer_groups:
            compared = compare_groups(opened, chosen, cores, repeats=self.repeats)
            self.compared_groups[name] = compared
            for method, each in evaluations.items():
                evaluations[method] = replace(each, observer_groups=compared.of_methods([method]))
        for fitted, method in request.fits.items():
            evaluations[method] = replace(evaluations[method], fitted=evaluations[fitted])
        return {each: evaluations[each] for each in self.named.listed if each in evaluations}

    def _open(self, name: str, truth: Mapping[str, Any]) -> Dataset:
        options = TruthOptions(**{key: truth[key] for key in _READING_KEYWORDS if key in truth})
        if "dataset" in truth:
            return open_standard(truth["dataset"], self.options.data_dir, options)
        folders = list(self._folders_for(name).values())
        return open_own(name, options, folders, truth_names_images=bool(self.given.tables))

    def _folders_for(self, name: str) -> dict[str, Path]:
        return {
            method: folder_for(path, name, self._dataset_names)
            for method, path in self.named.folders.items()
        }

    def _plan(self, name: str, dataset: Dataset, by_sequence: bool) -> OpenedDataset:
        selection = select_images(dataset, self._folders_for(name), self.options)
        request = Request()
        if self.given.has_maps:
            request = make_request(
                dataset,
                self.options,
                name=name,
                by_sequence=by_sequence,
                references=self._references(),
                fittable=list(self._scored(selection.maps)),
                ig_baseline=self.named.ig_baseline,
            )
        refuse_without_baseline(request, name, selection.maps)
        reading = Reading(self.options.activation, self.options.returns, self.options.map_channel)
        maps = {method: MapFiles(files, reading) for method, files in selection.maps.items()}
        return OpenedDataset(dataset, selection, request, maps)

    def _scored(self, by_method: Mapping[str, Value]) -> dict[str, Value]:
        """Leave out the folders that only lend their maps to `NAME+saccades`."""
        return {name: each for name, each in by_method.items() if name not in self.given.lenders}

    def _known_methods(self) -> set[str]:
        return {*self.named.folders, *REFERENCES}

    def _references(self) -> list[str]:
        """Return those of `center-fitted` and `human` that the user named."""
        named = [*self.named.listed, self.named.ig_baseline] if self.given.has_maps else []
        return [method for method in named if method in REFERENCES]

    def _refuse_if_no_maps(self) -> None:
        """Say which files are missing, if no folder has maps for any of the data sets."""
        if any(each.maps for each in self.opened.values()):
            return
        name, opened = next(iter(self.opened.items()))
        for folder in self._folders_for(name).values():
            opened.dataset.find_maps(folder)
            raise InputError(f"{folder} has no maps for {name}")
