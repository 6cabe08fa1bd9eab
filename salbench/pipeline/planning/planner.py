"""Turning a config into a schedule. Planning only reads."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import chdir
from functools import cache
from pathlib import Path

from salbench.algorithms.catalogue import FLOOR
from salbench.cache.files import DigestCache, stamp
from salbench.cache.fingerprints import fingerprint
from salbench.cache.store import Store
from salbench.errors import InputError
from salbench.evaluation.published.paper import read_paper
from salbench.evaluation.request import check_names, protocols_for, with_metrics_of
from salbench.evaluation.scanpaths.request import scored_kinds
from salbench.pipeline.config import Config
from salbench.pipeline.plan import PinnedFile, Plan, PlannedMethod, Schedule, Stamps
from salbench.pipeline.planning import inputs
from salbench.pipeline.planning.choices import choose_methods
from salbench.pipeline.planning.code_versions import code_versions
from salbench.pipeline.planning.corruptions import CorruptionPlanner, with_corrupted_copies
from salbench.pipeline.planning.dag import Dag
from salbench.pipeline.planning.datasets import Methods, plan_datasets
from salbench.pipeline.planning.methods import MethodPlanner
from salbench.pipeline.planning.received import check_terms, pin_results
from salbench.pipeline.planning.scanpaths import with_scanpaths
from salbench.pipeline.saved_gaze import with_place_for_gaze
from salbench.prediction.choice import Kind
from salbench.runs.machine import digest_of_host

# With all that they import, these turn a map's file into its statistics.
SCORING = (
    "salbench.evaluation.decoded",
    "salbench.evaluation.scanpaths.scoring",
    "salbench.evaluation.scoring",
    "salbench.evaluation.truth",
    "salbench.pipeline.jobs.statistics",
)


class Planner:
    def __init__(self, config: Config) -> None:
        """Read the methods' code, and find every mistake that can be found without the data."""
        inputs.check_inputs(config)
        self.config, self.directory = config, config.directory or Path.cwd()
        if not self.directory.is_dir():
            raise InputError(f"the config's directory, {self.directory}, does not exist")
        self.paper = read_paper(config.published) if config.published else None
        self.digest_of = DigestCache(Store(config.out).home / "digests.json")
        self.kinds = {name: inputs.kind_of(name, config) for name in config.datasets}
        self.methods: dict[Kind, dict[str, MethodPlanner]] = {}
        with chdir(self.directory):
            self.chosen = chosen = choose_methods(config)
            kinds = scored_kinds(
                [*self.kinds.values()], has_maps=chosen.has_maps, has_scanpaths=chosen.has_scanpaths
            )
            check_names(config, kinds)
            for kind in dict.fromkeys(self.kinds.values()):
                suited = [choice for choice in self.chosen.choices if kind in choice.kinds]
                self.methods[kind] = {c.name: MethodPlanner(c, kind, config) for c in suited}
            self.corruptions = [
                CorruptionPlanner(name, settings, self.digest_of)
                for name, settings in config.corruptions.items()
            ]
        has_own_methods = any(c.definition and not c.is_packaged for c in self.chosen.choices)
        has_own_corruptions = any(each.function for each in config.corruptions.values())
        if has_own_methods or has_own_corruptions or self.chosen.results:
            # This lets the stored config find the user's methods from any other directory.
            self.config = config.model_copy(update={"directory": self.directory})

        self.scoring = fingerprint(*SCORING)
        self.code_stamps: dict[str, Stamps] = {
            self.scoring.digest: {file: stamp(file) for file in self.scoring.files}
        }
        planners = [each for by_name in self.methods.values() for each in by_name.values()]
        self.notices = list(dict.fromkeys(notice for each in planners for notice in each.notices))
        pieces = [piece for each in planners for piece in each.pieces.values()]
        self.trained_on = list(dict.fromkeys(piece.dataset for piece in pieces))
        name = config.training_data
        if name in self.trained_on and inputs.kind_of(name, config) != "fixations":
            raise InputError(f"training_data must have fixations, and {name} has none")

    def needed_datasets(self) -> list[str]:
        return list(dict.fromkeys([*self.kinds, *self.trained_on]))

    def missing_datasets(self) -> list[str]:
        return inputs.missing(self.needed_datasets(), self.config)

    def schedule(self, why_unfetched: Mapping[str, str]) -> Schedule:
        """Read the data, and return the jobs. `why_unfetched` has the downloads that failed."""
        planned_at = time.time_ns()
        plan = self._plan(self._unavailable(why_unfetched))
        plan = with_corrupted_copies(plan, self.corruptions, self.code_stamps)
        check_terms(plan, self.chosen.results)
        dag = Dag(plan, self.digest_of)
        return Schedule(
            plan=plan,
            jobs=dag.jobs,
            checks=dag.checks,
            planned_at=planned_at,
            code_stamps=self.code_stamps,
        )

    def _unavailable(self, why_unfetched: Mapping[str, str]) -> dict[str, str]:
        """Return why each needed data set that is still missing is not there."""
        unavailable = {}
        for name in self.needed_datasets():
            for folder in inputs.missing([name], self.config):
                unavailable[name] = why_unfetched.get(folder, f"{name} has not been fetched")
        if self.kinds.keys() <= unavailable.keys():
            raise InputError("\n".join(dict.fromkeys(unavailable.values())))
        return unavailable

    def _plan(self, unavailable: dict[str, str]) -> Plan:
        config, digest_of = self.config, self.digest_of
        training_data = {
            name: inputs.open_input(name, config)
            for name in self.trained_on
            if name not in unavailable
        }

        @cache
        def content_of(name: str) -> str:
            is_there = name in training_data
            return inputs.training_digest(training_data[name], digest_of) if is_there else ""

        with chdir(self.directory):
            by_kind = {kind: self._plan_methods(kind, content_of) for kind in self.methods}
            planners = [each for by_name in self.methods.values() for each in by_name.values()]
            versions = code_versions(planners, config.out)
        candidates = {
            name: {m: each for m, each in by_kind[kind].items() if not each.predicts_scanpaths}
            for name, kind in self.kinds.items()
            if name not in unavailable
        }
        of_scanpaths = {
            name: each
            for name, each in by_kind.get("fixations", {}).items()
            if each.predicts_scanpaths
        }
        protocols = [
            protocol
            for kind in self.methods
            for protocol in protocols_for(kind, config.protocol, getattr(config.protocols, kind))
        ]
        scoring = with_metrics_of(self.paper, config, protocols)
        datasets, methods = plan_datasets(scoring, self.chosen, candidates, digest_of)
        datasets, methods = with_scanpaths(
            config, self.chosen, datasets, methods, of_scanpaths, digest_of
        )
        for name, dataset in datasets.items():
            files = with_place_for_gaze(dataset.files, Store(config.out))
            datasets[name] = dataset.model_copy(update={"files": files})

        absent = {}
        for name in candidates:
            shown = [m for m, method in candidates[name].items() if method.is_shown and m != FLOOR]
            if without_maps := [method for method in shown if method not in methods[name]]:
                absent[name] = without_maps
        used = {method for by_name in methods.values() for method in by_name}
        return Plan(
            config=config,
            directory=self.directory,
            datasets=datasets,
            methods=methods,
            choices=self.chosen.choices,
            lenders=sorted(self.chosen.lenders),
            code_versions=versions,
            sweeps={
                n: each for n, each in self.chosen.sweeps.items() if each.points.keys() <= used
            },
            repeats=self.chosen.repeats,
            training_data=training_data,
            trained_digests={
                name: {file: digest_of(file) for file in inputs.training_files(dataset)}
                for name, dataset in training_data.items()
            },
            absent=absent,
            unavailable=unavailable,
            fit_sigma=self.chosen.fit_sigma,
            scoring_code=self.scoring.digest,
            report_files=[PinnedFile(str(file), digest_of(file)) for file in config.report.files],
            published=self.paper,
            received=pin_results(self.chosen.results, digest_of),
            host=digest_of_host(),
        )

    def _plan_methods(self, kind: Kind, content_of: Callable[[str], str]) -> Methods:
        """Plan the methods for one kind of data set.

        Those that differ only in their blur and centre prior are derived from one set of maps.
        """

        def plan(planner: MethodPlanner) -> PlannedMethod:
            method = planner.plan(self.digest_of, content_of)
            self.code_stamps.setdefault(method.key, {}).update(planner.stamps)
            return method

        planned = {name: plan(planner) for name, planner in self.methods[kind].items()}
        for name in self.chosen.lenders & planned.keys():
            planned[name] = planned[name].model_copy(update={"is_shown": False})
        origins = {}
        for name, planner in self.methods[kind].items():
            if choice := planner.without_postprocessing():
                origins[name] = plan(MethodPlanner(choice, kind, self.config))
        derived_count = Counter(origin.key for origin in origins.values())
        for name, origin in origins.items():
            found = next((other for other in planned if planned[other].key == origin.key), "")
            if not found and derived_count[origin.key] > 1:
                found = f"{origin.choice.base}~{origin.key[:8]}"
                planned[found] = origin.model_copy(update={"is_shown": False})
            if found:
                planned[found] = planned[found].model_copy(update={"keeps_values": True})
                planned[name] = planned[name].model_copy(update={"derived_from": found})
        return planned
