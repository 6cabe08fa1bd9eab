"""The description of a finished run, stored as `results/run.json`."""

import shlex
from pathlib import Path
from typing import Any, Literal

from salbench.datasets.activation import Activation, Reading
from salbench.datasets.options import Channel
from salbench.errors import InputError
from salbench.evaluation.decoded import DecodedTruth
from salbench.evaluation.evaluation import Count
from salbench.evaluation.observers.comparison import GroupComparison
from salbench.evaluation.published.paper import Paper
from salbench.evaluation.scanpaths.names import DATASET_SUFFIX
from salbench.evaluation.units import Units, choose_units
from salbench.frozen import Frozen
from salbench.metrics.definitions import Kind, Protocol
from salbench.metrics.protocol_files import Settings, stored_protocol
from salbench.runs.code_version import CodeVersion
from salbench.runs.corruption import Corruption
from salbench.runs.costs import Cost
from salbench.runs.machine import describe_machine
from salbench.runs.report_settings import ReportOptions

# Each format only adds to the one before, and the defaults below are what the older ones meant.
FORMAT_VERSION = 3


def check_format(version: int, source: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{source} has format {version}, which needs a newer salbench")


def add_units(datasets: dict[str, Any]) -> None:
    """Give the stored data sets of format 1 or 2, which had no units, those of the default."""
    for name, dataset in datasets.items():
        by_sequence = dataset.get("by_sequence", False)
        dataset.setdefault("units", choose_units(name, dataset["images"], by_sequence=by_sequence))


class ReportSettings(ReportOptions):
    """The `report` section of the config."""


class DatasetRecord(Frozen):
    label: str
    kind: Kind
    protocols: list[str]  # the first is the main one
    protocol_files: dict[str, Settings] = {}  # all the fields of those that are not built in
    images: list[str]  # names, in the order of every per-image array
    full_size: int  # the number of images in the whole data set
    synthetic: bool = False
    has_void: bool = False  # its masks were read with a value for void pixels
    note: str = ""  # a caveat that belongs beside its scores
    images_digest: str
    truth_digest: str
    former_truth_digest: str = ""  # that 0.2.0 gave the same files and options, if it differs
    decoded: DecodedTruth | None = None  # None if the ground truth could not be read
    revisions: dict[str, int] = {}  # protocol -> its revision, where that is not 1
    by_sequence: bool = False  # means are within each subfolder first
    # What intervals and tests resample. None leaves it open; intervals then take the images.
    units: Units | None = "images"
    ig_baseline: str = ""  # the method that IG is measured from, if not the protocol's baseline
    remarks: list[str] = []  # sentences on how the files were read
    counts: list[Count] = []  # of what is unusual in the data, such as empty masks
    map_counts: dict[str, list[Count]] = {}  # the same for each method's maps
    corrections: dict[str, list[str]] = {}  # by method; see `evaluation/corrections.py`
    observer_groups: GroupComparison | None = None  # under the main protocol
    # By protocol: the measures of scanpaths that do not tell people from chance.
    blunt_metrics: dict[str, list[str]] = {}
    derived_from: str = ""  # the data set of which this is a corrupted copy
    corruption: Corruption | None = None  # of the photos that the methods saw

    @property
    def partial(self) -> bool:
        return len(self.images) < self.full_size

    def protocol(self, name: str | None = None) -> Protocol:
        """Return one of its protocols as it was when the run was scored, or else the main one."""
        return stored_protocol(name or self.protocols[0], self.protocol_files)

    def plain_name(self, name: str) -> str:
        """Return its name in the run, without what marks it as a data set of scanpaths."""
        return name.removesuffix(DATASET_SUFFIX) if self.kind == "scanpaths" else name

    def counts_of(self, method: str) -> list[Count]:
        """Return the counts that belong beside one method's scores."""
        return [*self.counts, *self.map_counts.get(method, [])]

    @property
    def labels(self) -> list[str]:
        """The words that go wherever its numbers do."""
        applies = {"synthetic": self.synthetic, "partial": self.partial}
        return [word for word in applies if applies[word]]


class Source(Frozen):
    """What scored a method that came with another folder's results."""

    salbench: str  # the version
    format: int
    machine: str


class MethodRecord(Frozen):
    label: str
    base: str  # the method that this one is a variant of, or its own name
    built_in: bool
    changed: dict[str, Any] = {}  # parameters that differ from the base's defaults
    parameters: dict[str, Any] = {}
    seed: int = 0
    approximate: str = ""
    group: str = ""  # the ablation that a variant belongs to, such as "radius" or "seed"
    learned: dict[str, dict[str, Any]] = {}  # parameter -> provenance of its learned data
    parent: str = ""  # the method of the run that a variant is compared with, if not `base`
    activation: Activation | None = None  # that a folder of maps was read with
    map_channel: Channel | None = None  # likewise
    caveats: dict[str, str] = {}  # data set -> what belongs beside this method's scores there
    fitted: dict[str, dict[str, Any]] = {}  # data set -> what was learned from its fixations
    needs_photos: bool = False  # false for a folder of maps
    code: CodeVersion = CodeVersion()  # empty for a folder of maps
    source: Source | None = None  # None if this run scored it
    key: str  # a digest of the code, parameters, seed and learned data


class MapSource(Frozen):
    """Which files of one method were scored on one data set, and how they were read."""

    reading: Reading = Reading()
    version: str = ""  # the key of the journal that holds a function's exact values
    # Each file's 32-bit digest in hexadecimal, with spaces between them. It is empty if the files
    # are those that `results/maps.npz` has the digests of.
    digests: str = ""


class SweepRecord(Frozen):
    base: str
    points: dict[str, dict[str, Any]]  # method name -> the values of the swept parameters
    other_bases: list[str] = []  # if it sweeps several methods

    @property
    def only_here(self) -> set[str]:
        """Its points, but for those that are a swept method with its defaults."""
        return self.points.keys() - {self.base, *self.other_bases}


class Timing(Frozen):
    dataset: str
    method: str
    seconds: list[float]  # the latency of each sampled image, after warm-up, on `clock`
    machine: str
    clock: Literal["cpu", "wall"] = "wall"  # CPU time for one thread that never waits
    threads: int = 1
    device: str = "cpu"
    cpu_seconds: list[float] = []
    wall_seconds: list[float] = []
    load_seconds: float | None = None
    images_per_second: float | None = None  # in batches, if the method takes them
    disturbed: bool = False  # by other work on the machine; the next run measures it again

    @property
    def conditions(self) -> tuple[str, str, int, str]:
        """What the time was taken under. Only times with the same conditions are compared."""
        return self.machine, self.clock, self.threads, self.device


class Failure(Frozen):
    dataset: str
    method: str
    message: str


class RunRecord(Frozen):
    format: int = FORMAT_VERSION
    command: str  # reruns this request
    directory: str = ""  # where it was started
    seed: int
    machine: str
    host: str = ""  # a digest of the machine's name
    versions: dict[str, str]
    datasets: dict[str, DatasetRecord]
    methods: dict[str, MethodRecord]
    map_sources: dict[str, dict[str, MapSource]] = {}  # by data set, then by method
    sweeps: dict[str, SweepRecord] = {}
    repeats: dict[str, list[str]] = {}  # the name of a row -> its repeats' names
    timings: list[Timing] = []
    costs: list[Cost] = []
    failures: list[Failure] = []  # these pairs have no scores
    absent: dict[str, list[str]] = {}  # data set -> the methods that can have no maps for it
    unavailable: dict[str, str] = {}  # data set -> why it could not be fetched or opened
    # data set -> method -> the AUC of the method's mean map of noise
    center_bias: dict[str, dict[str, float]] = {}
    report: ReportSettings = ReportSettings()
    published: Paper | None = None  # as `--published` was read

    @property
    def out(self) -> Path:
        """The folder that it was written to, which is the one that its command names."""
        return Path(["", *shlex.split(self.command)][-1]).parent.parent

    def was_made_in(self, out: Path, host: str) -> bool:
        """Return whether it was written to this folder on this machine, and was not copied here."""
        is_this_machine = self.host == host if self.host else self.machine == describe_machine()
        return is_this_machine and self.out.resolve() == out.resolve()

    @property
    def row_of(self) -> dict[str, str]:
        """The row that each repeat belongs to."""
        return {member: row for row, members in self.repeats.items() for member in members}

    @property
    def uncorrupted(self) -> dict[str, DatasetRecord]:
        """The data sets without their corrupted copies."""
        return {name: each for name, each in self.datasets.items() if not each.corruption}
