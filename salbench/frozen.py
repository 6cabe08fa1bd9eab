"""The base of every record and setting: immutable, and strict about unknown keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from salbench.errors import InputError


def absolute_path(path: Path) -> Path:
    """Return a path that holds in any working directory, since jobs run in another one."""
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError(f"there is no home directory for {path.parts[0]}") from None


Location = Annotated[Path, AfterValidator(absolute_path)]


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
