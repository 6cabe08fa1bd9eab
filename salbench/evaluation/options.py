"""The options that say what to score. `evaluate` and `run` both take all of them.

Each field becomes a flag, a keyword and a key of the config. `--help` imports this module, so it
must not import NumPy.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from salbench.datasets.options import Channel
from salbench.frozen import Frozen, Location, Metavar, absolute_path
from salbench.yaml_files import is_yaml_name


def _as_list(names: Any) -> Any:
    if isinstance(names, str):
        return [names]
    return list(names) if isinstance(names, Iterable) else names


def folder_as_text(method: Any) -> Any:
    """Turn a Path into text that still names a folder, even one that is called `human`."""
    if not isinstance(method, Path):
        return method
    return str(method) if len(method.parts) > 1 else f"./{method}"


def _protocol_as_text(protocol: Any) -> Any:
    """Make the path of a protocol's file absolute, so that a stored config finds it again."""
    if isinstance(protocol, str | Path) and is_yaml_name(str(protocol)):
        return str(absolute_path(Path(protocol)))
    return protocol


def _split_at_commas(patterns: Any) -> Any:
    if isinstance(patterns, str):
        return [pattern.strip() for pattern in patterns.split(",")]
    return patterns


Patterns = Annotated[list[str], BeforeValidator(_split_at_commas), Field(min_length=1)]
MetricNames = Annotated[list[str], BeforeValidator(_as_list)]
ProtocolName = Annotated[str, BeforeValidator(_protocol_as_text)]  # or a YAML file


class ScoringOptions(Frozen):
    data_dir: Annotated[Location, Metavar("DIR")] = Field(
        Path("data"), validate_default=True, description="where data sets are kept; default: data"
    )
    protocol: Annotated[ProtocolName | None, Metavar("NAME")] = Field(
        None,
        description="how metrics are computed: a name or a .yaml file; default: zhai2021 for "
        "masks, qian2013 for fixations, chen2021 for scanpaths",
    )
    metrics: Annotated[MetricNames | None, Metavar("A,B")] = Field(
        None, description="the metrics to compute; default: the protocol's own"
    )
    extra_metrics: Annotated[MetricNames, Metavar("A,B")] = Field(
        [], description="metrics to add to the protocol's own"
    )
    limit: Annotated[int | None, Metavar("N")] = Field(
        None, ge=1, description="score the first N images of each data set, marked as partial"
    )
    allow_missing: bool = Field(
        False, description="score the images that every folder has a map of, marked as partial"
    )
    activation: Literal["none", "sigmoid", "exp"] | None = Field(
        None,
        description="for your maps: sigmoid for logits, exp for logarithms, none to take them "
        "as they are",
    )
    returns: Literal["map", "density", "log-density"] | None = Field(
        None,
        description="for your maps: a density gives each fixation metric the map that suits it",
    )
    units: Literal["images", "subfolders"] | None = Field(
        None,
        description="what intervals, tests and the folds of --fit resample; default: subfolders "
        "if there are five or more, as of video",
    )
    map_channel: Channel | None = Field(
        None, description="for your folders of maps: what holds the map, in files with transparency"
    )
    scanpath_size: Annotated[str | None, Metavar("WxH|images")] = Field(
        None, description="for your files of scanpaths: the size at which the model saw the images"
    )
    scanpath_columns: Annotated[str | None, Metavar("ROLE=TITLE,...")] = Field(
        None, description="like --columns, for your tables of scanpaths"
    )
    fit: bool = Field(
        False,
        description="on fixations, also score each method with its blur and centre bias "
        "cross-validated",
    )
    ig_baseline: Annotated[str | None, BeforeValidator(folder_as_text), Metavar("METHOD")] = Field(
        None, description="what information gain is measured from, such as center-fitted"
    )
    published: Annotated[Location | None, Metavar("FILE")] = Field(
        None, description="a paper's table, or its .yaml file, to set beside the measured scores"
    )
    repeats: Annotated[dict[str, Patterns], Metavar("NAME=PATTERN")] = Field(
        {}, description="make one row of several trainings, as in 'Ours=ours-s*'; may be repeated"
    )
