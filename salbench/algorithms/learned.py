"""Learned data: what there is, and how it is stored.

Each piece is an `.npz` file of named arrays with a provenance note. Workflow rules make them, and
the package ships a copy of each in `shipped/`.

A piece's recipe is the settings that it must be trained with to suit a method's parameters. A
parameter class whose learned data depends on it has a method `recipe(field)`. The trainer takes
the recipe as keywords and returns it among its arrays, so it is in the file however that is saved.
"""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, NewType

import numpy as np
from pydantic import BaseModel

from salbench.errors import InputError
from salbench.file_checks import check_zip, reading

# The type of a method's parameter that names a key of TRAINERS, or an .npz file.
Learned = NewType("Learned", str)

SHIPPED = Path(__file__).parent / "shipped"
_EXPECTED = "an .npz file of learned data"

# The function in `training/` that makes each piece: train(examples, rng, **recipe) -> arrays.
TRAINERS = {
    "dictionary": "dictionary:train_on_fixated_patches",
    "dictionary-random": "dictionary:train_on_random_patches",
    "dictionary-sparse": "dictionary:train_on_fixated_patches",
    "aim-filters": "ica_filters:train_aim",
    "icl-filters": "ica_filters:train_icl",
    "sun-filters": "ica_filters:train_sun",
    "textons": "textons:train",
}


def _absent() -> np.ndarray:
    raise InputError("this training image lacks the ground truth that the trainer needs")


@dataclass(frozen=True)
class Example:
    """A training image, read only when asked for."""

    photo: Callable[[], np.ndarray]  # (H, W, 3) uint8
    fixations: Callable[[], np.ndarray] = _absent  # (n, 2) integers: x, y
    mask: Callable[[], np.ndarray] = _absent  # (H, W)


Recipe = dict[str, Any]  # JSON values, named as the method's parameters are
Trainer = Callable[..., dict[str, np.ndarray]]


def sources(parameters: BaseModel) -> dict[str, Learned]:
    """Return the learned data that a method reads with these parameters, by parameter."""
    fields = type(parameters).model_fields
    return {
        field: source
        for field, source in parameters
        if fields[field].annotation is Learned and _recipe(parameters, field) is not None
    }


def recipe(parameters: BaseModel, field: str) -> Recipe:
    """Return what the piece in `field` must be trained with. It is empty if any training suits."""
    return _recipe(parameters, field) or {}


def _recipe(parameters: BaseModel, field: str) -> Recipe | None:
    """Return a piece's recipe, or None if these parameters leave the piece unused."""
    return parameters.recipe(field) if hasattr(parameters, "recipe") else {}


def mismatch(source: Learned | Path, wanted: Recipe) -> str:
    """Say how a file's training differs from a recipe. Return "" if it fits or records none."""
    note = provenance(Learned(str(source)))
    if wanted and "key" in note and "recipe" not in note:  # a run of release 0.1 trained it
        note = provenance(Learned("dictionary-sparse"))
    found = note.get("recipe", {})
    return "; ".join(
        f"{name}={_as_option(found[name])}, not {_as_option(value)}"
        for name, value in wanted.items()
        if found.get(name, value) != value
    )


def check(method: str, parameters: BaseModel) -> None:
    """Stop, and give the training command, if a method's learned data does not suit it."""
    for field, source in sources(parameters).items():
        wanted = recipe(parameters, field)
        if difference := mismatch(source, wanted):
            changed = parameters.model_dump(mode="json", exclude_defaults=True)
            if source not in TRAINERS:
                del changed[field]
            settings = "".join(
                f" --set {method}.{name}={_as_option(value)}" for name, value in changed.items()
            )
            raise InputError(
                f"{method}.{field}: {source} was trained with {difference}. Train one that fits "
                f"with `salbench run --datasets mit1003 --limit 2 --methods {method}{settings} "
                f"--out trained`, and set {method}.{field} to the file in trained/learned"
            )


def _as_option(value: Any) -> str:
    return (
        value if isinstance(value, str) else shlex.quote(json.dumps(value, separators=(",", ":")))
    )


def can_train(name: str) -> bool:
    """Return whether the libraries that train this piece are installed."""
    return not TRAINERS[name].startswith("dictionary:") or find_spec("spams") is not None


def trainer_module(name: str) -> str:
    return f"salbench.algorithms.training.{TRAINERS[name].partition(':')[0]}"


def trainer(name: str) -> Trainer:
    return getattr(import_module(trainer_module(name)), TRAINERS[name].partition(":")[2])


def locate(source: str) -> Path:
    """Return the file of a piece that the package ships, or of a user's own."""
    path = SHIPPED / f"{source}.npz" if source in TRAINERS else Path(source)
    if not path.is_file():
        raise InputError(f"{source} is neither an .npz file nor one of: {', '.join(TRAINERS)}")
    return path


def load(source: Learned) -> Mapping[str, np.ndarray]:
    """Return the arrays of a piece of learned data, read-only."""
    path = locate(source)
    return _read(path, path.stat().st_mtime_ns)


def provenance(source: Learned) -> dict[str, Any]:
    """Return where a piece came from, with its `recipe`, as far as its file says."""
    arrays = load(source)
    with reading(source, _EXPECTED):
        note = dict(json.loads(str(arrays.get("provenance", "{}"))))
        if "recipe" in arrays:
            note["recipe"] = json.loads(str(arrays["recipe"]))
        if not isinstance(note.get("recipe", {}), dict):
            raise ValueError("the recipe is no table of settings")
    return note


def save(file: Path | IO[bytes], arrays: Mapping[str, Any], provenance: dict[str, Any]) -> None:
    np.savez_compressed(file, provenance=json.dumps(provenance), **arrays)


def read_arrays(path: Path, expected: str = _EXPECTED) -> dict[str, np.ndarray]:
    """Return the arrays of an .npz file by name. In errors, `expected` says what it should be."""
    with reading(path, expected):
        check_zip(path)
        with np.load(path) as archive:
            arrays = dict(archive)
        if not all(isinstance(array, np.ndarray) for array in arrays.values()):
            raise ValueError("an entry is no array")  # NumPy then returns its bytes
    return arrays


def numbers(source: Learned, name: str) -> np.ndarray:
    """Return an array of a piece of learned data. It is empty unless the file has numbers there."""
    array = load(source).get(name)
    if array is None or array.dtype.kind not in "iuf":
        return np.empty(0)
    return array


@lru_cache(maxsize=16)
def _read(path: Path, modified: int) -> dict[str, np.ndarray]:
    arrays = read_arrays(path)
    for array in arrays.values():
        array.flags.writeable = False
    return arrays
