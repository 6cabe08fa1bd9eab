"""The schema of a config file, and how a preset, a file and options combine."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, get_args

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from salbench.datasets.options import TruthOptions
from salbench.errors import InputError
from salbench.evaluation.options import Patterns, ProtocolName
from salbench.evaluation.units import Units
from salbench.frozen import Frozen, Location, absolute_path
from salbench.pipeline.corruption_settings import Corruptions
from salbench.pipeline.options import DEFAULT_OUT, RunOptions, Seed
from salbench.prediction.choice import Kind, check_name
from salbench.prediction.declarations import OwnMethod
from salbench.runs.record import ReportSettings
from salbench.yaml_files import MAX_CHARACTERS, dump, line_of, parse_value, read_yaml

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the workflow inside the package; a clone has it beside.
WORKFLOW = (
    _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent / "workflow"
)


Name = Annotated[str, AfterValidator(check_name)]


def _truth_fields() -> dict[str, Any]:
    """Return each field of TruthOptions as a field of the config."""
    return {
        field.name: (
            Location | None if Path in get_args(field.type) else field.type,
            Field(field.default, description=field.metadata["description"]),
        )
        for field in fields(TruthOptions)
    }


class _DatasetOptions(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    by_sequence: bool = Field(False, description="average within each subfolder first, for video")
    units: Units | None = Field(None, description="in place of the run's `units`")

    def truth_options(self) -> TruthOptions:
        return TruthOptions(**{name: getattr(self, name) for name in _truth_fields()})


if TYPE_CHECKING:
    DatasetOptions = _DatasetOptions
else:
    DatasetOptions = create_model("DatasetOptions", __base__=_DatasetOptions, **_truth_fields())


class OwnDataset(DatasetOptions):
    @model_validator(mode="after")
    def one_truth(self) -> Self:
        options = self.truth_options()
        if not options.kind or (options.masks and options.fixations):
            raise ValueError("give exactly one of masks, fixations")
        return self


class Variant(Frozen):
    method: str
    parameters: dict[str, Any] = {}
    seed: Seed | None = None
    label: str | None = None
    group: str = Field("", description="the ablation that it belongs to")


class Sweep(Frozen):
    method: str | Annotated[list[str], Field(min_length=1)] = Field(description="or several")
    grid: dict[str, Annotated[list[Any], Field(min_length=1)] | str] = Field(
        min_length=1, description="parameter -> its values, or a pattern of files"
    )

    @property
    def methods(self) -> list[str]:
        return [self.method] if isinstance(self.method, str) else list(dict.fromkeys(self.method))


class Checkpoints(Sweep):
    """Repeats that are one method with several files of weights."""

    method: str


class ArchiveOverride(Frozen):
    url: str | None = Field(None, pattern="^https?://")
    mirrors: tuple[Annotated[str, Field(pattern="^https?://")], ...] = ()
    checksum: str | None = Field(None, pattern="^(md5|sha256):[0-9a-fA-F]+$")


class SourceOverride(Frozen):
    archives: dict[str, ArchiveOverride] = Field({}, description="by the archive's file name")
    size: int | None = Field(None, ge=1, description="the number of images to expect")


class Protocols(Frozen):
    objects: list[ProtocolName] = Field(["zhai2021"], min_length=1)
    fixations: list[ProtocolName] = Field(["qian2013"], min_length=1)
    scanpaths: list[ProtocolName] = Field(["chen2021"], min_length=1)


class Config(RunOptions):
    """A run's options, and the settings that only a file or Python can give."""

    directory: Location | None = Field(None, description="where users' methods are found and run")
    methods: list[str] | dict[Kind, list[str]] = Field([], description="or by kind of data set")
    only: list[str] | None = Field(None, description="run just these of all declared methods")
    set: dict[str, dict[str, Any]] = Field({}, description="method -> parameter -> value")
    own_datasets: dict[Name, OwnDataset] = {}
    dataset_options: dict[str, DatasetOptions] = Field({}, description="for standard data sets")
    own_methods: dict[Name, OwnMethod] = {}
    variants: dict[Name, Variant] = {}
    sweeps: dict[Name, Sweep] = {}
    repeats: dict[Name, Patterns | Checkpoints] = Field(  # type: ignore[assignment]
        {}, description="row -> its repeats: methods' names or patterns, or a method and its grid"
    )
    corruptions: Corruptions = Field({}, description="of the photographs: name -> levels")
    protocols: Protocols = Protocols()
    floor: bool = Field(True, description="also score `center`, a Gaussian that ignores the image")
    copy_maps: bool = Field(True, description="folders of maps are copied into maps/")
    center_bias: bool = Field(True, description="measure it, on data sets of fixations")
    training_data: str = "mit1003"
    sources: dict[str, SourceOverride] = {}
    shard_size: int = Field(500, ge=1, description="images per job")
    timing_images: int = Field(10, ge=0, description="per data set, for the time table")
    report: ReportSettings = ReportSettings()

    @property
    def declared(self) -> list[str]:
        """The names that it gives to methods."""
        return [*self.own_methods, *self.variants, *self.sweeps]

    @property
    def checkpoints(self) -> dict[str, Checkpoints]:
        """The rows of repeats that bring their own methods."""
        return {row: each for row, each in self.repeats.items() if isinstance(each, Checkpoints)}


def schema() -> str:
    """Return what `workflow/config.schema.json` holds, for editors."""
    return json.dumps(Config.model_json_schema(), indent=1, ensure_ascii=False)


def preset_names() -> list[str]:
    return sorted(path.stem for path in (WORKFLOW / "presets").glob("*.yaml"))


def read_config(path: Path) -> Config:
    """Read one file as it stands, with no preset applied."""
    return validate(read_yaml(path), path)


def read_settings(path: Path | None) -> dict[str, Any]:
    """Read a file as a layer for `resolve`. It is checked now, so that a mistake names the file."""
    settings = read_yaml(path) if path else {}
    validate(settings, path)
    return settings


def output_folder(files: Sequence[Path], out: object = None) -> Path:
    """Return the folder that a run is meant for, even if its config has mistakes."""
    for file in reversed(files):
        if out is None and file.is_file():
            out = _out_in(file)
    if isinstance(out, str | Path):
        with suppress(ValueError):  # the run will refuse it
            return absolute_path(Path(out))
    return absolute_path(DEFAULT_OUT)


def _out_in(file: Path) -> object:
    try:
        return read_yaml(file).get("out")
    except InputError:
        # The mistake is probably on another line.
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            line = re.search(r"^out:(.*)", text.read(MAX_CHARACTERS), re.MULTILINE)
        return parse_value(line[1]) if line else None


def resolve(*layers: Mapping[str, Any]) -> Config:
    """Combine layers of settings, later ones winning, on top of the preset that they name."""
    given: dict[str, Any] = {}
    for layer in layers:
        if "protocols" in layer:
            given.pop("protocol", None)  # which would otherwise win over this later layer
        given = _merge(given, layer)
    config = validate(given, "config")
    if config.own_datasets:
        given.setdefault("datasets", list(config.own_datasets))
    if config.preset is None:
        return validate(given, "config")
    preset: dict[str, Any] = {}
    for name in config.preset.split(","):  # later ones add what the earlier lack, such as variants
        if name not in preset_names():
            raise InputError(f"unknown preset {name!r}; choose from {', '.join(preset_names())}")
        preset = _merge(read_yaml(WORKFLOW / "presets" / f"{name}.yaml"), preset)
    if "methods" in given or "only" in given:
        preset.pop("extra_metrics", None)  # they serve the preset's own comparison
    if "methods" in given:
        preset.pop("methods", None)
        variants = preset.pop("variants", {})
        named = [*(config.only or []), *listed_methods(config)]
        preset["variants"] = {name: variants[name] for name in variants if name in named}
    return validate(_merge(preset, given) | {"preset": None}, "config")


def listed_methods(config: Config) -> list[str]:
    if isinstance(config.methods, list):
        return config.methods
    return [name for names in config.methods.values() for name in names]


def as_given(config: Config) -> dict[str, Any]:
    """Return the keys that were set, and the paths that depend on the working directory."""
    paths = {"out": str(config.out), "data_dir": str(config.data_dir)}
    return config.model_dump(mode="json", exclude_unset=True) | paths


def to_yaml(config: Config) -> str:
    return dump(as_given(config))


def file_holds_config(file: Path, config: Config) -> bool:
    """Return whether a file holds this config, whatever its layout and comments."""
    try:
        return read_config(file).model_dump() == config.model_dump()
    except InputError:
        return False


def check_not_replaced(file: Path | None, config: Config) -> None:
    """Raise InputError if a run from the stored config would change that file, its own input."""
    stored = config.out / "results" / "config.yaml"
    is_stored = file and stored.exists() and file.samefile(stored)
    if is_stored and not file_holds_config(stored, config):
        raise InputError(f"{file} is an input, which this run would replace; run a copy of it")


def validate(settings: Mapping[str, Any], origin: object) -> Config:
    """Return the settings as a config, or raise InputError with the place of the first mistake."""
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        # Pydantic also lists which member of a union it tried.
        where = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        where = " ".join(where.split())
        if isinstance(origin, Path):
            origin = f"{origin}, line {line_of(origin, problem['loc'])}"
        if problem["type"] == "extra_forbidden":
            raise InputError(f"{origin}: unknown key {where}") from None
        hint = ""
        if problem["type"] == "string_type":
            hint = f"; YAML read this one as {problem['input']!r}, so put it in quotes"
        raise InputError(f"{origin}: {where}: {problem['msg']}{hint}") from None


def _merge(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of both, where those `above` win. Sections are merged key by key."""
    merged = dict(below)
    for key, value in above.items():
        nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge(merged[key], value) if nested else value
    return merged
