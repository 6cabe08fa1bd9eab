"""The plan of a run: its data sets, its methods and its jobs, all fixed before the first job."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import PlainSerializer, SerializationInfo
from pydantic_core import to_json

from salbench.cache.files import digest_bytes, stamp
from salbench.cache.fingerprints import fingerprint
from salbench.cache.journal import Journal
from salbench.cache.store import Store
from salbench.datasets.dataset import Dataset
from salbench.evaluation.assembling import Facts
from salbench.evaluation.decoded import (
    DecodedTruth,
    digest_of_order,
    digests_of_scanpaths,
    sigmas_by_protocol,
)
from salbench.evaluation.published.paper import Paper
from salbench.evaluation.request import Request
from salbench.evaluation.scanpaths.request import ScanpathRequest
from salbench.frozen import Frozen
from salbench.metrics import Protocol
from salbench.metrics.protocol_files import stored_protocol
from salbench.pipeline.config import Config, as_given
from salbench.prediction.choice import Choice, Kind
from salbench.prediction.declarations import Declarations
from salbench.runs.code_version import CodeVersion
from salbench.runs.corruption import Corruption
from salbench.runs.originals import Originals
from salbench.runs.record import DatasetRecord, SweepRecord

Stage = Literal[
    "check",
    "train",
    "predict",
    "average",
    "score",
    "fit",
    "groups",
    "simulate",
    "scanpaths",
    "time",
    "cost",
    "bias",
    "stages",
    "collect",
    "report",
]
FOR_A_KEY = {"purpose": "key"}  # the context in which a job's inputs are serialised
Stamps = dict[str, str]  # file -> its stamp


class PinnedFile(NamedTuple):
    """A file, with the digest that its content had when the run was planned."""

    path: str
    digest: str


class PinnedResults(Frozen):
    """Another run's results, whose methods join this run."""

    folder: Path  # the one with `run.json`
    place: int  # among `Plan.choices`
    files: list[PinnedFile]
    pictures: PinnedFile


class GroundTruth:
    """Some images' ground truth, with the digest of every file that their scores depend on."""

    def __init__(self, dataset: Dataset, digests: dict[str, str]) -> None:
        self.dataset, self.digests = dataset, digests

    @cached_property
    def digest(self) -> str:
        """A digest of all of it. It is kept, because many jobs may share a large data set."""
        return digest_bytes(to_json([self.dataset, self.digests]))


class PlannedDataset(Frozen):
    files: Dataset  # all of it, since shuffled AUC takes its negatives from every image
    names: list[str]  # of the images that this run scores
    shard_starts: list[int]  # places in `names`
    digests: dict[str, str]  # of the photos and the ground truth that the run reads, by file
    context: str  # a digest of what else makes the ground truth what it is
    former_context: str  # the same as 0.2.0 had it
    protocols: list[str]
    protocol_files: dict[str, dict[str, Any]]  # the settings of those that are not built in
    request: Request
    given_maps: dict[str, dict[str, PinnedFile]]  # method -> image -> file, for folders of maps
    missing: list[str]  # images that are left out because some folder has no map of them
    spare_maps: dict[str, int]
    received: dict[str, str] = {}  # a folder of results -> its name for the clean data set
    derived_from: str = ""  # the clean data set, if this is a corrupted copy
    corruption: Corruption | None = None
    is_scored: bool = True  # false if it is only there for its scanpaths
    # These three are set if it is the data set on which another one's scanpaths are scored.
    scanpaths: ScanpathRequest | None = None
    scanpath_files: dict[str, list[PinnedFile]] = {}  # by method
    maps_from: str = ""  # that other one

    @property
    def shards(self) -> range:
        return range(len(self.shard_starts))

    @property
    def compares_groups(self) -> bool:
        return bool(self.files.observer_groups) and not self.corruption

    @cached_property
    def facts(self) -> Facts:
        return Facts.of(self.files, self.names, self.missing, self.spare_maps)

    def names_in(self, shard: int) -> list[str]:
        starts = [*self.shard_starts, len(self.names)]
        return self.names[starts[shard] : starts[shard + 1]]

    def photos(self, names: Sequence[str]) -> dict[str, PinnedFile]:
        files = {name: self.files.photo_file(name) for name in names}
        return {name: PinnedFile(file, self.digests[file]) for name, file in files.items()}

    def truth_of(self, names: Sequence[str]) -> GroundTruth:
        """Return the ground truth that the scores of these images depend on."""
        if self._is_shared:
            return self._whole_truth
        part = self.files.subset(names)
        files = [*part.truth_files.values(), *part.images.values()]
        return GroundTruth(part, {file: self.digests[file] for file in files})

    def originals(self) -> Originals:
        """Return what the results keep of it."""
        photos = self.photos(self.names if self.files.images else [])
        further = [*self.files.further_tables, *self.files.density_files.values()]
        return Originals(
            files=self.files,
            names=self.names,
            image_digests=[photo.digest for photo in photos.values()],
            truth_digests=[self.digests[self.files.truth_files[name]] for name in self.names],
            context=self.context,
            given_maps={
                method: [file.path for file in files.values()]
                for method, files in self.given_maps.items()
            },
            further_digests={file: self.digests[file] for file in further if file in self.digests},
        )

    def decoded(self, digests: Sequence[str], all_fixations: str) -> DecodedTruth:
        """Describe the decoded ground truth, given its digests."""
        photos = self.photos(self.names if self.files.images else [])
        has_fits = bool(self.request.fitted_methods) and not self.scanpaths
        return DecodedTruth(
            images=" ".join(digests),
            photos=" ".join(photo.digest[:8] for photo in photos.values()),
            all_fixations=all_fixations,
            order=digest_of_order(self.files) if has_fits else "",
            sigmas=sigmas_by_protocol(self.files, self._protocols),
        )

    def decoded_scanpaths(self) -> DecodedTruth:
        assert self.scanpaths
        return self.decoded(*digests_of_scanpaths(self.files, self.names, self.scanpaths.order))

    def describe(self, decoded: DecodedTruth | None) -> DatasetRecord:
        """Return what the results say of it, as far as that is known before it is scored."""
        files, request, originals = self.files, self.request, self.originals()
        former = originals.model_copy(update={"context": self.former_context})
        return DatasetRecord(
            label=f"{files.label} with {self.corruption}" if self.corruption else files.label,
            kind="scanpaths" if self.scanpaths else files.kind,
            protocols=self.protocols,
            protocol_files=self.protocol_files,
            revisions={each.name: each.revision for each in self._protocols if each.revision != 1},
            images=self.names,
            full_size=files.full_size,
            synthetic=files.synthetic,
            has_void=files.options.void is not None,
            by_sequence=request.by_sequence,
            units=request.units,
            ig_baseline=request.ig_baseline,
            derived_from=self.derived_from,
            images_digest=originals.digest_of_images,
            truth_digest=originals.digest_of_truth,
            former_truth_digest=former.digest_of_truth if former.context != self.context else "",
            decoded=decoded,
        )

    @property
    def _protocols(self) -> list[Protocol]:
        return [stored_protocol(each, self.protocol_files) for each in self.protocols]

    @cached_property
    def _is_shared(self) -> bool:
        return bool(self.files.shared_files)

    @cached_property
    def _whole_truth(self) -> GroundTruth:
        return GroundTruth(self.files, self.digests)


def digest_of_trainer(trainer: str) -> str:
    """Return a digest of a trainer's code, and of the code that reads its data."""
    return fingerprint(trainer.partition(":")[0], "salbench.pipeline.training_examples").digest


class Training(Frozen):
    """One piece of learned data that the run trains."""

    name: str
    stem: str  # of its file
    trainer: str  # module:function
    recipe: dict[str, Any]
    dataset: str
    seed: int
    code: str  # the `digest_of_trainer`
    key: str

    def path(self, store: Store) -> Path:
        return store.out / "learned" / f"{self.stem}.npz"


class PlannedMethod(Frozen):
    """A method as it runs on one kind of data set."""

    choice: Choice  # without its label; `Plan.choices` has that
    kind: Kind
    key: str  # a digest of all that its maps depend on, besides the images
    key_parts: dict[str, str]  # what the key is made of, to tell the user which part changed
    parameters: dict[str, Any]
    declarations: Declarations
    learned: dict[str, Training | str]  # parameter -> what this run trains, or a ready file
    directory: Path | None  # where a user's code runs
    time_limit: float | None
    caches_compiled_code: bool = False  # it is a user's method with Numba's cache on
    derived_from: str = ""  # the method whose maps it only blurs or weights
    keeps_values: bool = False  # beside the 8-bit pictures
    is_shown: bool = True  # false if it is only there for others to be made from
    corruption: Corruption | None = None  # of each photo, before the method sees it

    @property
    def scores_given_files(self) -> bool:
        """Whether a folder's own files are scored. They may be deeper than their 8-bit copies."""
        return self.choice.is_folder and not self.choice.settings

    @property
    def predicts_scanpaths(self) -> bool:
        return self.choice.is_table or self.declarations.returns_scanpaths

    @property
    def runs_users_code(self) -> bool:
        """Whether making its maps calls a function, an ONNX model or a user's corruption."""
        has_users_corruption = bool(self.corruption and self.corruption.function)
        return (self.choice.is_code or has_users_corruption) and not self.derived_from

    @property
    def is_sequential(self) -> bool:
        return self.choice.is_code and bool(self.declarations.sequential)

    @property
    def trainings(self) -> dict[str, Training]:
        return {name: each for name, each in self.learned.items() if isinstance(each, Training)}

    def trained_files(self, store: Store) -> dict[str, str]:
        return {name: str(training.path(store)) for name, training in self.trainings.items()}


def _config_as_json(config: Config, info: SerializationInfo) -> dict[str, Any]:
    """Return the keys that were set. For a key, a default that is spelt out makes no difference."""
    return config.model_dump(mode="json") if info.context == FOR_A_KEY else as_given(config)


class Plan(Frozen):
    """What a run computes."""

    config: Annotated[Config, PlainSerializer(_config_as_json)]
    directory: Path  # where the run was started
    datasets: dict[str, PlannedDataset]
    methods: dict[str, dict[str, PlannedMethod]]  # by data set, then by name
    choices: list[Choice]  # in the order of the tables
    code_versions: dict[str, CodeVersion]  # by method; folders of maps have none
    lenders: list[str]  # those of them that only lend their maps to `NAME+saccades`
    sweeps: dict[str, SweepRecord]
    repeats: dict[str, list[str]]
    training_data: dict[str, Dataset]
    trained_digests: dict[str, dict[str, str]]  # of the files of each of `training_data`
    absent: dict[str, list[str]]  # data set -> the methods that can have no maps for it
    unavailable: dict[str, str]  # data set -> why it could not be fetched
    fit_sigma: bool  # the parameter of `human`
    scoring_code: str  # a digest of it
    report_files: list[PinnedFile]  # the user's files that the report reads
    published: Paper | None
    received: list[PinnedResults]
    host: str  # a digest of the name of the machine that planned it

    def uses(self, method: str) -> dict[str, PlannedMethod]:
        """Return a method as it runs on each of its data sets, without the corrupted copies."""
        return {name: use for name, use in self.all_uses(method).items() if not use.corruption}

    def all_uses(self, method: str) -> dict[str, PlannedMethod]:
        """Return a method as it runs on each of its data sets, and on their corrupted copies."""
        return {name: each[method] for name, each in self.methods.items() if method in each}

    def journal(self, store: Store, dataset: str, method: str) -> Journal:
        return Journal(store, dataset, method, self.methods[dataset][method].key)


class Job(Frozen):
    name: str  # its stage, then its subjects, such as predict/sod/wctr/0
    stage: Stage
    key: str = ""  # a digest of its inputs, its code and the keys of the jobs that it needs
    needs: list[str] = []
    dataset: str = ""
    method: str = ""
    shard: int = 0
    training: Training | None = None


def job_name(stage: Stage, *subjects: str | int) -> str:
    return "/".join(map(str, [stage, *subjects]))


class Schedule(Frozen):
    """A plan with its jobs. It is stored for jobs in other processes to read."""

    plan: Plan
    jobs: dict[str, Job]  # each after those that it needs
    checks: dict[str, Job]  # they run first, because they can make other jobs due
    # These two tell a job that a file was edited after the plan was made.
    planned_at: int  # in nanoseconds
    code_stamps: dict[str, Stamps]  # by a method's key, or by `Plan.scoring_code`
    overwrite: bool = False
    forced: list[str] = []  # stages and jobs to compute anew whatever is cached, or "all"

    def job(self, name: str) -> Job:
        return self.checks.get(name) or self.jobs[name]

    def is_forced(self, job: Job) -> bool:
        return not {"all", job.stage, job.name}.isdisjoint(self.forced)


def schedule_file(store: Store) -> Path:
    return store.home / "plan.json"


def stored_schedule(store: Store) -> Schedule:
    path = schedule_file(store)
    return _read_schedule(path, stamp(path))


@lru_cache(maxsize=1)
def _read_schedule(path: Path, file_stamp: str) -> Schedule:
    return Schedule.model_validate_json(path.read_bytes())
