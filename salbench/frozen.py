"""The base of every record and setting: immutable, and strict about unknown keys."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

# Jobs run in another directory, so paths are pinned when they are read.
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Frozen(BaseModel):
    # Without "constants", a parameter of infinity would reach a job as None.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )
