"""Packing a Python caller's function or object, with its state, for a job to load."""

import dis
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from salbench.arrays import as_array
from salbench.cache.files import digest_bytes
from salbench.cache.fingerprints import is_installed, is_users_source, locate
from salbench.errors import InputError, describe

# Python adds these to a class by itself.
_NOT_A_CLASSES_STATE = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")


@dataclass(frozen=True)
class Packed:
    content: bytes  # what `loading.load_function` reads
    digest: str  # stays the same while the code and its state do
    left_behind: str = ""  # why the state of the user's modules is not in it, if it is not


class Origin(NamedTuple):
    """Where the code of a packed callable came from."""

    sources: list[str]  # the user's files, the callable's own first; a notebook has none
    libraries: list[str]  # the top-level names of the installed ones that it refers to


def origin_of(packed_file: Path) -> Origin:
    """Read a packed callable's origin, without loading the callable. 0.2.0 stored none."""
    try:
        _, _, *origin = pickle.loads(packed_file.read_bytes())
    except (pickle.UnpicklingError, EOFError):
        raise InputError(f"{packed_file} is damaged; call `salbench.run` again") from None
    return Origin(*origin) if origin else Origin([], [])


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
    pickled, steady = cloudpickle.dumps(function), io.BytesIO()
    pickler = _SteadyPickler(steady, copied_modules)
    try:
        pickler.dump((sys.path, function))
        digest = digest_bytes(steady.getvalue())
    except Exception:
        # The content's own digest is always right. At worst the maps are made again.
        digest = digest_bytes(pickle.dumps((sys.path, pickled)))
    return Packed(pickle.dumps((sys.path, pickled, *pickler.origin())), digest, left_behind)


class _SteadyPickler(cloudpickle.Pickler):
    """Writes the same bytes in every process for the same state. They are only for a digest.

    An ordinary pickle holds a random name for each class, and the address of each tensor.
    """

    def __init__(self, file: io.BytesIO, copied_modules: set[str]) -> None:
        super().__init__(file)
        self._copied_modules = copied_modules
        self._classes: list[type] = []
        self._files: list[str] = []
        self._modules: set[str] = set()

    def origin(self) -> Origin:
        """Return where the code that it has pickled came from."""
        files = map(Path, dict.fromkeys(self._files))
        sources = [
            str(file.absolute()) for file in files if file.is_file() and is_users_source(file)
        ]
        names = {module.partition(".")[0] for module in self._modules}
        names -= {"", "salbench", "cloudpickle", *self._copied_modules, *sys.stdlib_module_names}
        return Origin(sources, sorted(filter(_is_library, names)))

    def _note_origin(self, value: Any) -> None:
        if isinstance(value, ModuleType):
            self._modules.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._modules.add(str(value.__module__))
        if isinstance(value, FunctionType):
            self._files.append(value.__code__.co_filename)
        elif isinstance(value, CodeType):  # for the imports inside a function
            steps = dis.get_instructions(value)
            self._modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")

    def persistent_id(self, value: Any) -> Any:
        self._note_origin(value)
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


def _is_library(name: str) -> bool:
    try:
        location = locate(name, sys.path)
    except ValueError:  # the module was made in memory
        return False
    return location is not None and is_installed(location)


def _users_modules() -> dict[str, ModuleType]:
    """Return the imported modules whose source is neither installed nor salbench's."""
    modules = {}
    for name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        file = members.get("__file__")
        if name == "__main__" or members.get("__name__") != name or not isinstance(file, str):
            continue
        path = Path(file)
        if path.is_file() and is_users_source(path):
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
