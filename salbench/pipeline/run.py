"""One run on one output folder.

Its steps are, in this order:

1. `Run(config)` reads the methods' code, and `schedule()` reads the data. A dry run ends with
   `find_pending()`. None of these writes anything.
2. `start()` claims the folder and locks it. Missing data sets are fetched after that.
3. `store_schedule()` lets other processes read the jobs, and returns the checks to run.
4. `prepare()` makes sure that no file of the user's is in the way, and removes the manifests of the
   pending jobs.
"""

import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial

from salbench.cache.dependencies import REWRITTEN, Dependencies
from salbench.cache.files import write_text
from salbench.cache.journal import Journal
from salbench.cache.locks import locked, new_token
from salbench.cache.store import Store
from salbench.datasets.pairing import some
from salbench.errors import InputError
from salbench.pipeline.config import Config, to_yaml
from salbench.pipeline.dropping import refuse_to_drop
from salbench.pipeline.ownership import check_outputs, claim
from salbench.pipeline.plan import Job, Plan, Schedule, job_name, schedule_file
from salbench.pipeline.planning.inputs import download_notice
from salbench.pipeline.planning.planner import Planner
from salbench.pipeline.saved_gaze import save_gaze
from salbench.prediction.hidden_state import may_keep_state
from salbench.reports import user_files
from salbench.runs.unfinished import mark_finished, mark_unfinished

# What an earlier run left in the hidden folder, and this one must not take for its own.
_SCRATCH = ("jobs/fetch", "jobs/check", "jobs/reached", "progress", "errors")


class Run(ExitStack):
    def __init__(self, config: Config, *, overwrite: bool = False) -> None:
        super().__init__()
        if config.out.exists() and not config.out.is_dir():
            raise InputError(f"{config.out} is a file; choose another --out")
        self.store, self.planner = Store(config.out), Planner(config)
        self.config, self.overwrite = self.planner.config, overwrite
        user_files.check(config.report)
        self.missing = self.planner.missing_datasets()
        self.token = new_token()
        self.say: Callable[[str], None] = partial(print, file=sys.stderr)
        self.is_started = self.is_prepared = False
        self.checks: list[str] | None = None  # set by `store_schedule`
        self.pending: dict[str, Job] = {}  # set by `prepare`
        self._forced: list[str] = []
        self._schedule: Schedule | None = None
        self._journals: dict[tuple[str, str], Journal] = {}
        self._outdated: dict[tuple[str, str], str] = {}
        self._is_retiming = False
        for notice in filter(None, [download_notice(self.missing, config), *self.planner.notices]):
            self.say(notice)

    def force(self, names: Iterable[str]) -> None:
        """Have these stages or jobs, or "all", computed anew. Call it before `schedule`."""
        self._forced += names

    def schedule(self) -> Schedule:
        """Return the plan and its jobs. They are made once, when the data has been fetched."""
        if self._schedule is None:
            why_unfetched: dict[str, str] = {}
            for name in self.missing:
                why_unfetched |= self.store.failures(f"fetch/{name}")
            settings = {"overwrite": self.overwrite, "forced": self._forced}
            self._schedule = self.planner.schedule(why_unfetched).model_copy(update=settings)
        return self._schedule

    @property
    def plan(self) -> Plan:
        return self.schedule().plan

    def find_pending(self) -> dict[str, Job]:
        """Return the jobs that are not done, or that need one which is not."""
        schedule, pending = self.schedule(), {}
        self._outdated = {}  # a check may have run since the last call
        for name, job in schedule.jobs.items():
            needs_a_pending_job = any(needed in pending for needed in job.needs)
            if schedule.is_forced(job) or needs_a_pending_job or not self._is_done(job):
                pending[name] = job
        return pending

    def start(self) -> None:
        """Claim the output folder, and lock it until the run is closed."""
        if self.is_started:
            return
        for choice in self.planner.chosen.choices:
            choice.fetch_weights()
        if not self.missing:
            self.schedule()  # first, so that a mistake leaves no folder behind
        claim(self.store, overwrite=self.overwrite)
        self.enter_context(locked(self.store.home, self.token, self.say))
        self.is_started = True
        # The caller has marked it too, but a run that was still going may have finished since.
        mark_unfinished(self.store.out)
        for scratch in _SCRATCH:
            shutil.rmtree(self.store.home / scratch, ignore_errors=True)
        write_text(self.store.home / "config.yaml", to_yaml(self.config))

    def store_schedule(self) -> list[str]:
        """Write the schedule for the jobs to read, and return the checks that must run first."""
        if self.checks is None:
            schedule = self.schedule()
            self.planner.digest_of.save()
            save_gaze((each.files for each in self.plan.datasets.values()), self.store)
            write_text(schedule_file(self.store), schedule.model_dump_json())
            self.checks = [name for name, job in schedule.checks.items() if self._is_due(job)]
        return self.checks

    def prepare(self) -> None:
        """Find the pending jobs, and clear the way for them. Call it after the checks."""
        if self.is_prepared:
            return
        self.store_schedule()
        pending = self.find_pending()
        if "collect" in pending and not self.overwrite:
            refuse_to_drop(self.store, self.plan)
        check_outputs(self.store, self.schedule(), pending.values())
        self._discard_outdated_maps(pending.values())
        for name, job in pending.items():
            if job.stage == "simulate" and (reason := self._why_rerun(job)):
                self.say(f"Running {job.method} again: {reason}.")
            self.store.manifest(name).unlink(missing_ok=True)
        if "collect" not in pending:
            mark_finished(self.store.out)
        self.pending, self.is_prepared = pending, True

    def failures(self) -> list[str]:
        """Return what went wrong in this run."""
        unavailable = self.plan.unavailable
        messages = [unavailable[name] for name in unavailable if name in self.config.datasets]
        messages += [why for job in self.pending for why in self.store.failures(job).values()]
        return list(dict.fromkeys(messages))

    def had_nothing_to_do(self) -> bool:
        """Return whether at most disturbed times were measured again."""
        harmless = {"time", "collect", "report"} if self._is_retiming else set()
        return all(job.stage in harmless for job in self.pending.values())

    def has_a_death(self) -> bool:
        """Return whether a job was killed or crashed."""
        return any(self.store.outcome(job).get("died") for job in self.pending)

    def _is_due(self, check: Job) -> bool:
        """Return whether a method has cached maps, or has yet to be tested for hidden state."""
        uses = self.plan.all_uses(check.method)
        if any(method.predicts_scanpaths for method in uses.values()):
            return any(self.store.outcome(job_name("simulate", d, check.method)) for d in uses)
        if any(self._journal(dataset, check.method).folder.exists() for dataset in uses):
            return True
        return any(
            may_keep_state(method.choice, method.declarations)
            and not self.store.stateless_mark(method.key).exists()
            for method in uses.values()
        )

    def _is_done(self, job: Job) -> bool:
        manifest = self.store.outcome(job.name)
        if not self.store.is_intact(manifest, job.key) or manifest.get("failures"):
            return False
        if manifest.get("provisional"):
            self._is_retiming = True
            return False
        if job.stage == "simulate":
            return not self._why_rerun(job)
        return job.stage != "predict" or self._has_trusted_maps(job)

    def _why_rerun(self, job: Job) -> str:
        """Return why a user's model of scanpaths may no longer give its stored scores, or ""."""
        method = self.plan.methods[job.dataset].get(job.method)
        if not method or not method.directory:
            return ""
        used = Dependencies(**self.store.outcome(job.name).get("dependencies", {}))
        rewritten = [file for file, known in used.reads.items() if known == REWRITTEN]
        doubts = self.store.failures(job_name("check", job.method)) if self.is_started else {}
        change = used.first_change(method.directory, self.planner.digest_of, rewritten)
        return change or doubts.get(job.method, "")

    def _has_trusted_maps(self, job: Job) -> bool:
        """Return False if a user's method may no longer make the maps that this job stored."""
        method = self.plan.methods[job.dataset][job.method]
        if not method.choice.definition and not method.runs_users_code:
            return True
        if self.is_started and self.store.failures(job_name("check", job.method)):
            return False
        # Maps that no journal knows could not be checked.
        known = self._journal(job.dataset, job.method).entries
        names = self.plan.datasets[job.dataset].names_in(job.shard)
        return all(name in known for name in names) and not self._why_outdated(job)

    def _discard_outdated_maps(self, pending: Iterable[Job]) -> None:
        """Mark the maps that must be made again, and tell the user why."""
        methods_by_reason: dict[str, list[str]] = {}
        one_job_each = {(job.dataset, job.method): job for job in pending if job.stage == "predict"}
        for (dataset, method), job in one_job_each.items():
            journal = self._journal(dataset, method)
            journal.remove_partial_files()
            if reason := self._why_outdated(job):
                journal.distrust(reason)
            else:
                reason = journal.why_replaced(self.plan.methods[dataset][method].key_parts)
            if reason:
                methods_by_reason.setdefault(reason, []).append(method)
        for reason, methods in methods_by_reason.items():
            self.say(f"Making the maps of {some(list(dict.fromkeys(methods)))} again: {reason}.")

    def _why_outdated(self, job: Job) -> str:
        pair = job.dataset, job.method
        if pair not in self._outdated:
            directory = self.plan.methods[job.dataset][job.method].directory
            journal, digest_of = self._journal(*pair), self.planner.digest_of
            self._outdated[pair] = journal.why_outdated(directory, digest_of) if directory else ""
        return self._outdated[pair]

    def _journal(self, dataset: str, method: str) -> Journal:
        if (dataset, method) not in self._journals:
            self._journals[dataset, method] = self.plan.journal(self.store, dataset, method)
        return self._journals[dataset, method]
