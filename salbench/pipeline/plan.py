"""Everything that a run's jobs need to know, fixed before the first one starts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer

from salbench.cache.files import digest_file, stamp
from salbench.cache.journal import Journal
from salbench.cache.store import Store
from salbench.datasets.dataset import Dataset
from salbench.errors import InputError
from salbench.frozen import Frozen
from salbench.pipeline.config import Config, as_given
from salbench.prediction.choice import Choice, Kind
from salbench.prediction.declarations import Declarations
from salbench.runs.originals import PlannedDataset
from salbench.runs.record import SweepRecord

Stage = Literal[
    "check", "train", "predict", "score", "fit", "time", "bias", "stages", "collect", "report"
]


class Training(Frozen):
    name: str
    stem: str  # of its file
    trainer: str  # module:function
    recipe: dict[str, Any]
    dataset: str
    seed: int
    key: str

    def path(self, store: Store) -> Path:
        return store.out / "learned" / f"{self.stem}.npz"


class PlannedMethod(Frozen):
    """A method as it runs on one kind of data set."""

    choice: Choice
    kind: Kind
    key: str
    parts: dict[str, str]  # what the key is a digest of, to tell the user which changed
    parameters: dict[str, Any]
    declarations: Declarations
    learned: dict[str, Training | str]  # parameter -> what this run trains, or a ready file
    stamps: dict[str, str]  # of its files when the key was made
    caches_compiled_code: bool = False  # a user's method, with Numba's cache on
    source: str = ""  # the method whose maps it only blurs or weights
    keeps_values: bool = False  # beside the 8-bit pictures
    is_shown: bool = True  # not if it is only the source of others

    @property
    def scores_given_files(self) -> bool:
        """A folder's own files are scored, as they may be deeper than their 8-bit copies."""
        return self.choice.is_folder and not self.choice.settings

    @property
    def trainings(self) -> dict[str, Training]:
        return {name: each for name, each in self.learned.items() if isinstance(each, Training)}

    def trained_files(self, store: Store) -> dict[str, str]:
        return {name: str(training.path(store)) for name, training in self.trainings.items()}


class PlannedFits(Frozen):
    """What is learned from a data set of fixations itself."""

    methods: dict[str, str] = {}  # name -> the method whose maps it fits, or "" for an end
    baseline: str = ""  # the method that information gain is measured from
    fit_sigma: bool = False  # of `human`
    remarks: list[str] = []


class Job(Frozen):
    name: str  # its stage, then its subjects, such as predict/sod/wctr/0
    stage: Stage
    key: str  # covers everything that its result depends on
    needs: list[str] = []
    dataset: str = ""
    method: str = ""
    shard: int = 0
    training: Training | None = None
    forced: bool = False  # to be computed anew, whatever is cached


class Plan(Frozen):
    config: Annotated[Config, PlainSerializer(as_given)]
    directory: Path  # where users' code runs, for its relative paths
    made: int  # the time at which files were first read, in nanoseconds
    datasets: dict[str, PlannedDataset]
    training_data: dict[str, Dataset]
    methods: dict[str, dict[str, PlannedMethod]]  # by data set, then by name
    choices: list[Choice]  # in the order of the tables
    trained_digests: dict[str, list[str]]  # of the images of `training_data`
    absent: dict[str, list[str]]  # data set -> folders of maps that have none for it
    unavailable: dict[str, str]  # data set -> why it could not be fetched
    sweeps: dict[str, SweepRecord]
    fits: dict[str, PlannedFits] = {}  # by data set
    scoring_key: str
    scoring_stamps: dict[str, str]
    overwrite: bool = False  # files that are not salbench's
    jobs: dict[str, Job] = {}  # each after those that it needs
    checks: dict[str, Job] = {}  # which come before it is known what else is pending

    def job(self, name: str) -> Job:
        return self.checks.get(name) or self.jobs[name]

    def shard(self, job: Job) -> range:
        size, count = self.config.shard_size, len(self.datasets[job.dataset].names)
        return range(job.shard * size, min((job.shard + 1) * size, count))

    def uses(self, method: str) -> dict[str, PlannedMethod]:
        """A method by the data sets that it runs on."""
        return {name: each[method] for name, each in self.methods.items() if method in each}

    def declarations(self, job: Job) -> Declarations:
        """What a job needs in order to run its method."""
        uses = self.uses(job.method)
        method = uses.get(job.dataset) or next(iter(uses.values()), None)
        runs_it = method and not (method.source and job.stage == "predict")
        return method.declarations if method and runs_it else Declarations()

    def journal(self, store: Store, dataset: str, method: str) -> Journal:
        return Journal(store, dataset, method, self.methods[dataset][method].key)

    def check_unchanged(self, digests: Mapping[str, str]) -> None:
        """Otherwise results of new files would be stored under the digests of the old."""
        for file, known in digests.items():
            changed = int(stamp(file).rpartition(" ")[2] or self.made)
            if changed > self.made - 2 * 10**9 and digest_file(file) != known:
                raise InputError(f"{file} changed during the run; run again")


@dataclass(frozen=True)
class Task:
    """A job as it runs."""

    job: Job
    plan: Plan
    store: Store
    cores: int = 1

    def finish(self, files: Iterable[Path], **outcome: Any) -> None:
        """`failures`, by method, leave the job to be tried again by the next run."""
        needed = [self.store.manifest(job) for job in self.job.needs]
        self.store.finish(self.job.name, self.job.key, [*files, *needed], **outcome)

    def needed(self, stage: Stage) -> list[Job]:
        jobs = (self.plan.jobs[name] for name in self.job.needs)
        return [job for job in jobs if job.stage == stage]

    def predicted_datasets(self) -> list[str]:
        """Those on which the needed predictions all succeeded."""
        jobs = self.needed("predict")
        failed = {job.dataset for job in jobs if self.store.failures(job.name)}
        return list(dict.fromkeys(job.dataset for job in jobs if job.dataset not in failed))


def stored_plan(store: Store) -> Plan:
    path = store.home / "plan.json"
    return _read_plan(path, stamp(path))


@lru_cache(maxsize=1)
def _read_plan(path: Path, file_stamp: str) -> Plan:
    return Plan.model_validate_json(path.read_bytes())


def check_unedited(stamps: dict[str, str]) -> None:
    """Otherwise results of new code would be stored under the key of the old."""
    for file, planned in stamps.items():
        if stamp(file) != planned:
            raise InputError(f"{file} changed during the run; run again")
