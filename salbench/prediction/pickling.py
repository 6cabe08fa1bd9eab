"""Packing a Python caller's function or object, with its state, for a job to load."""

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from salbench.arrays import as_array
from salbench.cache.files import digest_bytes
from salbench.cache.fingerprints import PACKAGE, is_installed
from salbench.errors import InputError, describe

# Python adds these to a class by itself.
_NOT_A_CLASSES_STATE = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")


@dataclass(frozen=True)
class Packed:
    content: bytes  # what `loading.load_function` reads
    digest: str  # stays the same while the code and its state do
    left_behind: str = ""  # why the state of the user's modules is not in it, if it is not


def pack(function: Any, name: str) -> Packed:
    """Pickle a callable with the values that it refers to, also in the user's own modules.

    Left to itself, pickle only names a module's function. A job would then import the module anew,
    without the weights that the caller has loaded into it.
    """
    modules = _users_modules()
    try:
        with _by_value(modules):
            return _pack(function, {"__main__", *modules})
    except Exception as error:  # pickling calls the user's code, which may raise anything
        left_behind = describe(error)
    try:
        return _pack(function, {"__main__"}, left_behind)
    except Exception as error:
        raise InputError(
            f"{name} cannot be sent to a job ({describe(error)}); "
            "make it a class or a factory that opens what it needs"
        ) from None


def _pack(function: Any, copied_modules: set[str], left_behind: str = "") -> Packed:
    content = pickle.dumps((sys.path, cloudpickle.dumps(function)))
    steady = io.BytesIO()
    try:
        _SteadyPickler(steady, copied_modules).dump((sys.path, function))
    except Exception:
        # The content's own digest is always right. At worst the maps are made again.
        return Packed(content, digest_bytes(content), left_behind)
    return Packed(content, digest_bytes(steady.getvalue()), left_behind)


class _SteadyPickler(cloudpickle.Pickler):
    """Writes the same bytes in every process for the same state. They are only for a digest.

    An ordinary pickle holds a random name for each class, and the address of each tensor.
    """

    def __init__(self, file: io.BytesIO, copied_modules: set[str]) -> None:
        super().__init__(file)
        self._copied_modules = copied_modules
        self._classes: list[type] = []

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type) and value.__module__ in self._copied_modules:
            if value in self._classes:
                return "class", self._classes.index(value)
            self._classes.append(value)
            members = vars(value).items()
            state = [(name, each) for name, each in members if name not in _NOT_A_CLASSES_STATE]
            return value.__qualname__, value.__bases__, state
        if hasattr(type(value), "detach") and hasattr(type(value), "numpy"):
            pixels = digest_bytes(as_array(value).tobytes())
            return f"{value.dtype} {value.shape} {value.device} {pixels}"
        if type(value) in (set, frozenset) and all(isinstance(each, str) for each in value):
            return "set", sorted(value)
        return None


def _users_modules() -> dict[str, ModuleType]:
    """Return the imported modules whose source is neither installed nor salbench's."""
    modules = {}
    for name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        file = members.get("__file__")
        if name == "__main__" or members.get("__name__") != name or not isinstance(file, str):
            continue
        path = Path(file)
        is_source = path.suffix == ".py" and path.is_file()
        if is_source and not is_installed(path) and not path.is_relative_to(PACKAGE):
            modules[name] = module
    return modules


@contextmanager
def _by_value(modules: dict[str, ModuleType]) -> Iterator[None]:
    """Have cloudpickle copy what these modules define, and restore its settings afterwards."""
    already = cloudpickle.list_registry_pickle_by_value()
    added = [module for name, module in modules.items() if name not in already]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
