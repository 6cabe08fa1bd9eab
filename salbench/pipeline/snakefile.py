"""What the rules of the Snakefile ask of a run. Snakemake adds only the scheduling.

Snakemake reads a Snakefile before it says whether it will run jobs or only show them. So the run is
opened when the Snakefile is read, and started when a rule first asks for its inputs.
"""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from salbench.cache.files import read_json
from salbench.cache.store import Store
from salbench.errors import InputError, one_line
from salbench.pipeline.config import check_not_replaced, output_folder, read_settings, resolve
from salbench.pipeline.execution import TOKEN, execute
from salbench.pipeline.plan import Job, Schedule, stored_schedule
from salbench.pipeline.run import Run
from salbench.prediction.declarations import Declarations
from salbench.runs.report_files import COPY
from salbench.runs.unfinished import mark_unfinished

FOLDER = "SALBENCH_OUT"  # with TOKEN, this is all that a job on a cluster is told
TARGETS = ("all", "data", "learned", "maps", "scores")


@dataclass
class Attempt:
    """A run that has been opened, or else the mistake that stopped it."""

    out: Path
    run: Run | None = None
    error: InputError | OSError | None = None
    on_start: Callable[[], None] = lambda: None  # called once it is sure that jobs will run

    @classmethod
    def of(cls, out: Path, open_run: Callable[[], Run]) -> "Attempt":
        try:
            run = open_run()
            _refuse_braces(run)
        except (InputError, OSError) as error:
            return cls(out, error=error)
        return cls(out, run)


_handed_over: list[Attempt] = []


@contextmanager
def handing_over(attempt: Attempt) -> Iterator[None]:
    """Have a Snakefile that is read in this block use a run that the command has opened."""
    _handed_over.append(attempt)
    try:
        yield
    finally:
        _handed_over.pop()
        for variable in (TOKEN, FOLDER):
            os.environ.pop(variable, None)


class Rules:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        """Open the run. The arguments are the Snakefile's own `config` and `workflow`."""
        self._workflow = workflow
        self._is_handed_over = bool(_handed_over)
        self._has_begun = False
        # A job on a cluster reads the Snakefile again. It has no run, only the stored schedule.
        self._attempt: Attempt | None = None
        if _handed_over:
            self._attempt = _handed_over[-1]
        elif TOKEN not in os.environ:
            self._attempt = _attempt_from_snakemake(config, workflow)
            atexit.register(self._mark_if_never_begun)
        if self._attempt:
            run = self._attempt.run
            os.environ[TOKEN] = run.token if run else ""
            os.environ[FOLDER] = str(run.store.out if run else self._attempt.out)
        self.store = Store(Path(os.environ[FOLDER]))

    @property
    def workdir(self) -> Path:
        """Snakemake's working directory. After a mistake no output folder is made."""
        return Path.cwd() if self._attempt and not self._attempt.run else self.store.home

    def schedule(self) -> Schedule:
        with self._reporting_mistakes():
            run = self._run()
            return run.schedule() if run else stored_schedule(self.store)

    def missing(self) -> list[str]:
        """Return the data sets that must be fetched."""
        with self._reporting_mistakes():
            run = self._run()
        return run.missing if run else []

    def checks(self) -> list[str]:
        """Return the manifests of the checks that must be made before anything else."""
        with self._reporting_mistakes():
            run = self._run()
            if not run or not run.is_started or run.is_prepared:
                return []
            return [f"jobs/{name}" for name in run.store_schedule()]

    def outputs(self, *stages: str) -> list[str]:
        """Return the manifests of these stages' jobs."""
        self._prepare()
        return [f"jobs/{job.name}" for job in self.schedule().jobs.values() if job.stage in stages]

    def inputs(self, job: Job) -> list[str]:
        """Return the manifests of the jobs that a job needs."""
        self._prepare()
        needs = [f"jobs/{name}" for name in job.needs]
        # A dry run must delete nothing. So it gives an outdated job a new temporary input, and
        # Snakemake lists the job as due.
        if job.name in self._pending_in_a_dry_run:
            needs.append(self._new_file.name)
        return needs

    def job(self, stage: str, wildcards: Sequence[str]) -> Job:
        return self.schedule().job("/".join([stage, *wildcards]))

    def declarations(self, stage: str, wildcards: Sequence[str]) -> Declarations:
        """Return what a job's method has declared, such as its threads."""
        job = self.job(stage, wildcards)
        uses = self.schedule().plan.all_uses(job.method)
        if not uses:  # as for `NAME+saccades`
            return Declarations()
        method = uses.get(job.dataset) or next(iter(uses.values()))
        only_blurs = method.derived_from and job.stage == "predict"
        return Declarations() if only_blurs else method.declarations

    def execute(self, output: Sequence[str], threads: int) -> None:
        execute(self.store, os.environ[TOKEN], output[0].removeprefix("jobs/"), threads)

    def captions(self) -> dict[str, str]:
        return read_json(self.store.home / COPY / "captions.json") or {}

    def exhibit(self, output: Sequence[str]) -> None:
        """Copy the tables and figures for Snakemake's report, which removes a rule's outputs."""
        for folder in map(Path, output):
            folder.mkdir(parents=True)
            for file in (self.store.home / COPY / folder.name).glob("*"):
                shutil.copyfile(file, folder / file.name)

    def raise_failures(self) -> None:
        """Make a method's failure an error for Snakemake too. The command reports it by itself."""
        run = self._attempt.run if self._attempt else None
        if run and run.is_prepared and not self._is_handed_over and (failures := run.failures()):
            raise InputError("\n".join(failures))

    def _run(self) -> Run | None:
        """Return the run. The first call starts it, unless Snakemake runs no jobs."""
        if not (attempt := self._attempt):
            return None
        if not self._has_begun:
            self._has_begun = True
            will_run_jobs = _will_run_jobs(self._workflow)
            if will_run_jobs and not (attempt.run and attempt.run.is_started):
                mark_unfinished(attempt.out)
            if attempt.run:
                attempt.run.force(_forced_by(self._workflow))
                if will_run_jobs:
                    attempt.run.start()
                    attempt.on_start()
        if attempt.error:
            raise attempt.error
        return attempt.run

    def _mark_if_never_begun(self) -> None:
        """Mark the folder if Snakemake stopped before it asked any rule, as at a wrong target."""
        if not self._attempt or self._has_begun:
            return
        if _will_run_jobs(self._workflow) or _refused_to_run(self._workflow):
            mark_unfinished(self._attempt.out)

    def _prepare(self) -> None:
        with self._reporting_mistakes():
            run = self._run()
            if run and run.is_started:
                run.prepare()

    @cached_property
    def _pending_in_a_dry_run(self) -> set[str]:
        run = self._run()
        return set(run.find_pending()) if run and not run.is_started else set()

    @cached_property
    def _new_file(self) -> Any:
        return tempfile.NamedTemporaryFile(prefix="changed-code-or-data-")

    @contextmanager
    def _reporting_mistakes(self) -> Iterator[None]:
        """End Snakemake with one line and exit code 2, where it would print a traceback."""
        try:
            yield
        except (InputError, OSError) as error:
            if self._attempt:
                self._attempt.error = error
            if not self._is_handed_over:
                print(f"salbench: {one_line(error)}", file=sys.stderr)
            raise SystemExit(2) from None


def _refuse_braces(run: Run) -> None:
    """Raise InputError at a name that Snakemake would take for a wildcard."""
    for name in [*run.config.datasets, *(choice.name for choice in run.planner.chosen.choices)]:
        if "{" in name or "}" in name:
            raise InputError(f"the workflow cannot use a name with braces, as in {name}; rename it")


# All that salbench needs to know of Snakemake's settings is asked below. Snakemake has already
# combined its flags, their abbreviations and the profiles.


def _will_run_jobs(workflow: Any) -> bool:
    """Return False for a dry run, and for commands such as --summary, --dag and --report."""
    return workflow.execution_settings is not None and not workflow.dryrun and not workflow.touch


def _refused_to_run(workflow: Any) -> bool:
    """Return whether Snakemake, now ended, refused the settings of a run, as without --cores.

    --lint and --list-rules ask for no graph of jobs. Every other command builds one, unless it is
    refused.
    """
    is_refused = workflow.dag_settings is not None and workflow.dag is None
    return is_refused and not workflow.output_settings.dryrun


def _forced_by(workflow: Any) -> list[str]:
    """Return the stages and jobs that --forcerun names, or "all" for --forceall."""
    settings = workflow.dag_settings
    if settings.forceall:
        return ["all"]
    return [str(name).removeprefix("draw_").removeprefix("jobs/") for name in settings.forcerun]


def _attempt_from_snakemake(config: Mapping[str, Any], workflow: Any) -> Attempt:
    files = list(workflow.config_settings.configfiles)
    # With files, only the values of --config are taken from Snakemake. The files are read again,
    # because Snakemake takes 010 for 8 and names no line at a mistake.
    settings = dict(workflow.config_settings.config if files else config)
    overwrite = bool(settings.pop("overwrite", False))

    def open_run() -> Run:
        run = Run(resolve(*map(read_settings, files), settings), overwrite=overwrite)
        for file in files:
            check_not_replaced(file, run.config)
        atexit.register(run.close)
        return run

    return Attempt.of(output_folder(files, settings.get("out")), open_run)
