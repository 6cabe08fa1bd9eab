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
        "papers", description="supplies what is not given: papers (default), quick, …"
    )
    out: Annotated[Location, Metavar("DIR")] = Field(
        DEFAULT_OUT, validate_default=True, description="the output folder; default: out"
    )
    datasets: Annotated[list[str], Metavar("A,B")] = Field([], description="default: the preset's")
    seed: Annotated[Seed, Metavar("N")] = Field(0, description="of all randomness; default: 0")
    train: Literal["none", "dictionary", "all"] = Field(
        "dictionary", description="what to learn instead of using the shipped copy"
    )
    time_limit: Annotated[float | None, Metavar("SECONDS")] = Field(
        None, gt=0, allow_inf_nan=False, description="for a method, on each image"
    )
