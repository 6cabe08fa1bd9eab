"""The base of every record and setting: immutable, and strict about unknown keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from salbench.errors import InputError

# Jobs run in another directory, so paths are pinned when they are read.
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Frozen(BaseModel):
    # Without "constants", a parameter of infinity would reach a job as None.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )


Settings = TypeVar("Settings", bound=Frozen)


@dataclass(frozen=True)
class Metavar:
    """Annotates an option with the word that stands for its value in `--help`."""

    text: str


def from_keywords(model: type[Settings], keywords: Mapping[str, Any]) -> Settings:
    """Build settings from a caller's keywords, with InputError for a wrong value."""
    try:
        return model(**keywords)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from None
