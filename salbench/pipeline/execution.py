"""Doing one job: here, or in a process of its own with a log, so that a crash costs only itself."""

import faulthandler
import importlib
import json
import os
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from salbench import workers
from salbench.cache import locks
from salbench.cache.files import write_text
from salbench.cache.store import Store
from salbench.errors import InputError, describe, one_line
from salbench.evaluation.scanpaths.names import ROWS
from salbench.pipeline.job_inputs import inputs_of
from salbench.pipeline.plan import Job, Plan, Schedule, stored_schedule
from salbench.pipeline.task import Task
from salbench.prediction.loop import MethodError, describe_death

TOKEN = "SALBENCH_RUN"  # the variable by which a job on a cluster knows its run
PROGRESS_INTERVAL = 0.25  # seconds
# Without these a run has nothing to show. Any other job's failure costs only its own scores.
ESSENTIAL = ("fetch", "collect", "report")


def perform(store: Store, name: str, cores: int = 1, schedule: Schedule | None = None) -> None:
    """Do a job in this process. Without a `schedule`, the stored one is read."""
    stage, _, subject = name.partition("/")
    module = importlib.import_module(f"salbench.pipeline.jobs.{stage}")
    if stage == "fetch":  # there is no schedule before the data
        return module.run(store, subject)
    schedule = schedule or stored_schedule(store)
    task = Task.of(schedule, name, store, cores)
    try:
        module.run(inputs_of(schedule.plan, task.job), task)
    except Exception as error:
        if stage in ESSENTIAL or isinstance(error, OSError):  # such as a full disk
            raise
        cause = str(error)
        if not isinstance(error, InputError | MethodError):
            traceback.print_exc()
            cause = f"the job {name} failed: {describe(error)}"
        task.finish([], failures=dict.fromkeys(_methods_of(schedule.plan, task.job), cause))


def execute(
    store: Store, token: str, name: str, cores: int, show: Callable[[], None] = lambda: None
) -> None:
    """Do a job in a worker, and leave its progress where the command can show it."""
    progress = _ProgressFile(store, token, name, show)
    work = partial(_work, store, token, cores)
    try:
        ((_, outcome),) = workers.supervise(work, [name], 1, progress.update)
        if isinstance(outcome, workers.WorkerDied):
            _record_death(store, name, outcome)
    except (InputError, OSError) as error:
        write_text(store.home / "errors" / name.replace("/", " "), one_line(error))
        raise


class _ProgressFile:
    """Writes a worker's latest note to a file, a few times a second."""

    def __init__(self, store: Store, token: str, job: str, show: Callable[[], None]) -> None:
        self.store, self.token, self.job, self.show = store, token, job, show
        self.started_at = self.changed_at = time.monotonic()
        self.written_at = 0.0
        self.latest: dict[str, Any] | None = None

    def update(self, _: int, note: dict[str, Any]) -> None:
        now = time.monotonic()
        if note != self.latest:
            self.latest, self.changed_at = note, now
        if now - self.written_at >= PROGRESS_INTERVAL:
            self.written_at = now
            locks.check_current(self.store.home, self.token)
            times = {"seconds": now - self.started_at, "stalled": now - self.changed_at}
            write_text(self.store.home / "progress" / self.job, json.dumps(note | times))
            self.show()


def _work(store: Store, token: str, cores: int, name: str) -> None:
    """Do a job inside a worker, with all that it prints going to its log."""
    log = store.log(name)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    faulthandler.enable(2)
    os.environ.pop(TOKEN, None)  # a method may start a workflow of its own
    with locks.joined(store.home, token):
        workers.note({"done": 0})
        print(f"Job {name}", flush=True)
        if not name.startswith("fetch/"):
            os.chdir(stored_schedule(store).plan.directory)
        perform(store, name, cores)
        for line in dict.fromkeys(store.failures(name).values()) or ["Done"]:
            print(line)


def _record_death(store: Store, name: str, death: workers.WorkerDied) -> None:
    """Write the manifest of a job whose worker crashed or was killed."""
    if name.partition("/")[0] in ESSENTIAL:
        raise InputError(f"the job {name} failed: {death}")
    schedule = stored_schedule(store)
    task = Task.of(schedule, name, store)
    job = task.job
    message = describe_death(job.method if job.stage == "predict" else f"the job {name}", death)
    with store.log(name).open("a", encoding="utf-8", errors="replace") as log:
        print(message, file=log)
    if job.stage == "bias":  # a method need not survive images of noise
        return task.finish([])
    task.finish([], failures=dict.fromkeys(_methods_of(schedule.plan, job), message), died=True)


def _methods_of(plan: Plan, job: Job) -> list[str]:
    """Return the methods that go without a result if this job fails."""
    if job.method:
        return [job.method]
    if job.stage == "scanpaths":
        return [*plan.datasets[job.dataset].scanpath_files, *ROWS]
    if job.dataset and job.stage != "groups":  # without that job, the pooled scores still stand
        return list(plan.methods[job.dataset])
    return [job.name]
