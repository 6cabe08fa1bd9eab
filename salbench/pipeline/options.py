"""The options that a run has beside those for scoring.

Each field becomes a flag, a keyword and a key of the config. `--help` imports this module, so it
must not import NumPy.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from salbench.evaluation.options import ScoringOptions
from salbench.frozen import Location, Metavar

Seed = Annotated[int, Field(ge=0, lt=2**63)]
DEFAULT_OUT = Path("out")


class RunOptions(ScoringOptions):
    preset: Annotated[str | None, Metavar("NAME")] = Field(
        "papers", description="data sets and methods from `salbench list presets`; default: papers"
    )
    out: Annotated[Location, Metavar("DIR")] = Field(
        DEFAULT_OUT, validate_default=True, description="the output folder; default: out"
    )
    datasets: Annotated[list[str], Metavar("A,B")] = Field(
        [], description="names from `salbench list datasets`; default: the preset's"
    )
    seed: Annotated[Seed, Metavar("N")] = Field(0, description="the random seed; default: 0")
    train: Literal["none", "dictionary", "all"] = Field(
        "dictionary", description="what to train, in place of the shipped copy; default: dictionary"
    )
    time_limit: Annotated[float | None, Metavar("SECONDS")] = Field(
        None, gt=0, allow_inf_nan=False, description="stop a method that needs longer for one image"
    )
