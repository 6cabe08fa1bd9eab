"""The jobs of a plan, and which of them each one needs."""

import importlib
import os
from collections.abc import Iterator
from itertools import chain
from typing import Any

from salbench.algorithms.catalogue import METHODS
from salbench.cache.files import DigestCache, digest
from salbench.cache.fingerprints import PACKAGE
from salbench.evaluation.request import has_points
from salbench.pipeline.job_inputs import (
    digest_of_inputs,
    has_average_job,
    has_predict_jobs,
    inputs_of,
    scored_maps,
)
from salbench.pipeline.plan import Job, Plan, Stage, job_name
from salbench.runs.machine import versions

# Folders of the package that only some jobs run. An algorithm's code is in its method's key.
_NOT_IN_EVERY_JOB = ("algorithms/*/", "neural/shipped/", "cli/", "reports/", "workflow/")


class Dag:
    """Lists the jobs of a plan, each after those that it needs."""

    def __init__(self, plan: Plan, digest_of: DigestCache) -> None:
        self.plan = plan
        self.jobs: dict[str, Job] = {}
        self.checks: dict[str, Job] = {}
        self._code, self._report_code = _digests_of_code(digest_of)
        self._predict_jobs: dict[str, list[str]] = {}  # by method, on clean photos
        collected = []
        for name, dataset in plan.datasets.items():
            collected += self._add_scanpaths(name) if dataset.scanpaths else self._add_dataset(name)
        for method in dict.fromkeys(name for each in plan.methods.values() for name in each):
            collected += self._add_method(method)
        self._add("report", needs=[self._add("collect", needs=collected)])

    def _add(self, stage: Stage, **fields: Any) -> str:
        """Add a job with its key, and return its name."""
        subjects = [fields[each] for each in ("dataset", "method", "shard") if each in fields]
        if "training" in fields:
            subjects.append(fields["training"].stem)
        name = job_name(stage, *subjects)
        if name not in self.jobs:
            job = Job(name=name, stage=stage, **fields)
            code = self._report_code if stage == "report" else self._code
            needed = [self.jobs[each].key for each in job.needs]
            key = digest(name, code, digest_of_inputs(inputs_of(self.plan, job)), needed)
            self.jobs[name] = job.model_copy(update={"key": key})
        return name

    def _add_dataset(self, name: str) -> list[str]:
        """Add the jobs on one data set, and return those whose results are collected."""
        plan, collected = self.plan, []
        dataset, methods = plan.datasets[name], plan.methods[name]
        # A method comes before those that are derived from it.
        in_order = sorted(methods, key=lambda method: bool(methods[method].derived_from))
        predicted = [method for method in in_order if has_predict_jobs(plan, methods[method])]
        made: dict[str, list[str]] = {method: [] for method in methods}
        shards = dataset.shards
        for shard in shards:
            for method in predicted:
                made[method].append(self._add_prediction(name, method, shard))
        if not dataset.is_scored:
            return []
        averages = [
            self._add("average", needs=made[method], dataset=name, method=method)
            for method in methods
            if has_average_job(dataset, methods[method])
        ]
        for shard in shards:
            needs = [made[method][shard] for method in predicted if methods[method].is_shown]
            collected.append(self._add("score", needs=needs + averages, dataset=name, shard=shard))

        for method in dataset.request.fitted_methods:
            needs = made.get(dataset.request.fits.get(method, ""), [])
            collected.append(self._add("fit", needs=needs, dataset=name, method=method))
        if dataset.compares_groups:
            needs = [*chain.from_iterable(made.values()), *averages, *collected]
            collected.append(self._add("groups", needs=needs, dataset=name))
        if plan.config.center_bias and has_points(dataset.files) and not dataset.corruption:
            for method, planned in methods.items():
                if not (planned.choice.is_folder or planned.derived_from or method in plan.lenders):
                    job = self._add("bias", needs=made[method], dataset=name, method=method)
                    collected.append(job)
        return collected

    def _add_scanpaths(self, name: str) -> list[str]:
        """Add the jobs on a data set of scanpaths, and return them."""
        plan, dataset = self.plan, self.plan.datasets[name]
        assert dataset.scanpaths
        methods, source = dataset.scanpaths.methods, dataset.maps_from
        jobs = [self._add("scanpaths", dataset=name)]
        for method in [*methods.functions, *methods.saccades]:
            base, needs = methods.saccades.get(method, ""), []
            if base in plan.methods[source]:
                needs = scored_maps(plan, source, base, plan.datasets[source].shards).predict_jobs
            jobs.append(self._add("simulate", needs=needs, dataset=name, method=method))
        return jobs

    def _add_prediction(self, dataset: str, method: str, shard: int) -> str:
        planned = self.plan.methods[dataset][method]
        needs = [self._add("train", training=each) for each in planned.trainings.values()]
        if planned.derived_from:
            needs.append(job_name("predict", dataset, planned.derived_from, shard))
        job = self._add("predict", needs=needs, dataset=dataset, method=method, shard=shard)
        if not planned.corruption:
            self._predict_jobs.setdefault(method, []).append(job)
        return job

    def _add_method(self, name: str) -> list[str]:
        """Add the jobs that a method has once in a run, and return those that are collected."""
        method, collected = next(iter(self.plan.uses(name).values())), []
        if method.choice.is_folder or method.choice.is_table:
            return []
        needs = self._predict_jobs.get(name, [])
        if self.plan.config.timing_images and method.is_shown and not method.predicts_scanpaths:
            collected.append(self._add("time", needs=needs, method=name))
            collected.append(self._add("cost", needs=needs, method=name))
        if _has_stages(name) and name not in self.plan.lenders:
            collected.append(self._add("stages", needs=needs, method=name))
        runs_users_code = any(use.runs_users_code for use in self.plan.all_uses(name).values())
        if runs_users_code and method.declarations.check is not False:
            # A check is never cached, so it has no key.
            check = Job(name=job_name("check", name), stage="check", method=name)
            self.checks[check.name] = check
        return collected


def _digests_of_code(digest_of: DigestCache) -> tuple[str, str]:
    """Return a digest of the code that every job may run, and one of the report's.

    They are wide on purpose. A job that runs again for nothing still finds its maps and scores.
    """
    left_out = [folder for pattern in _NOT_IN_EVERY_JOB for folder in PACKAGE.glob(pattern)]
    prefixes = tuple(f"{folder}/" for folder in left_out)
    files = sorted(_files_of_the_package())
    common = [digest_of(file) for file in files if not file.startswith(prefixes)]
    reports = [digest_of(file) for file in files if file.startswith(f"{PACKAGE}/reports/")]
    return digest(common, versions()), digest(common, reports, versions())


def _files_of_the_package() -> Iterator[str]:
    """Yield the paths as strings. Every run lists them, and `Path.rglob` is much slower."""
    for folder, subfolders, names in os.walk(PACKAGE):
        if "__pycache__" in subfolders:
            subfolders.remove("__pycache__")
        yield from (f"{folder}/{name}" for name in names if "." in name)


def _has_stages(name: str) -> bool:
    """Return whether a built-in method can show its inner workings."""
    if name not in METHODS:
        return False
    return hasattr(importlib.import_module(METHODS[name].module(name)), "stages")
