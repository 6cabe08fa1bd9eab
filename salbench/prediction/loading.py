"""Finding a user's function or class, reading its declarations, and importing it."""

import ast
import importlib
import importlib.util
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from salbench.cache.fingerprints import Module, find_module, parse
from salbench.errors import InputError
from salbench.prediction.declarations import Declarations, OwnMethod, declared

PICKLED = ".pkl"  # a Python caller's function or object, as `pickling` packs it


class Outline(NamedTuple):
    """What a method's source says, without being run."""

    declarations: dict[str, Any]
    arguments: set[str] | None  # None if they are defined elsewhere


def locate_function(reference: str) -> tuple[Module, str]:
    """Return the module and the name that file.py:name or module:name refers to."""
    place, _, function = reference.rpartition(":")
    if not place or not function:
        raise InputError(f"{reference!r} is not of the form file.py:function")
    if not place.endswith((".py", PICKLED)):
        return find_module(place), function
    file = Path(place).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"there is no file {place}")
    root = file.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    if root == file.parent:
        # Not the file's own name, which may be no identifier, or that of a library.
        return Module("own_" + file.stem.replace(".", "_"), file, root), function
    return Module(".".join(file.relative_to(root).with_suffix("").parts), file, root), function


def outline(reference: str) -> Outline:
    """Read a function's or a class's declarations and arguments from its source."""
    module, name = locate_function(reference)
    body = parse(module.file).body if module.file.suffix == ".py" else []
    found = Outline({}, None)
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            found = Outline(_constants(node.decorator_list), _arguments(node))
    return found


def declarations_of(definition: OwnMethod | None) -> Declarations:
    """Return what the config and the source declare, as far as that needs no code to be run."""
    if definition is None:
        return Declarations()
    in_source = outline(definition.function).declarations if definition.function else {}
    return declared(**in_source | definition.said())


def check_declarations(loaded: Declarations, planned: Declarations, names: Iterable[str]) -> None:
    """Raise InputError if running the code declared something that had to be known before."""
    for name in names:
        if getattr(loaded, name) != getattr(planned, name):
            raise InputError(
                f"`{name}` must be known before the method is imported: write it as a constant "
                "in @salbench.method(...) in the named file, or under own_methods"
            )


def _constants(decorators: list[ast.expr]) -> dict[str, Any]:
    """Return the keywords of `@salbench.method(...)` that are written as constants."""
    constants = {}
    for call in decorators:
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("salbench.method", "method"):
            for keyword in call.keywords:
                if keyword.arg:
                    with suppress(ValueError):
                        constants[keyword.arg] = ast.literal_eval(keyword.value)
    return constants


def _arguments(node: ast.FunctionDef | ast.ClassDef) -> set[str] | None:
    if isinstance(node, ast.FunctionDef):
        return {argument.arg for argument in [*node.args.args, *node.args.kwonlyargs]}
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return _arguments(member)
    return None


def load_function(reference: str) -> Callable[..., Any]:
    """Import a function or a class. A plain file is run anew each time."""
    module, name = locate_function(reference)
    if module.file.suffix == PICKLED:
        import_path, pickled, *_ = pickle.loads(module.file.read_bytes())
        sys.path += [folder for folder in import_path if folder not in sys.path]
        return pickle.loads(pickled)
    if str(module.root) not in sys.path:
        sys.path.insert(0, str(module.root))
    # Python trusts bytecode whose source has the same size and second, even after an edit.
    usual = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        loaded = _imported(module)
    finally:
        sys.dont_write_bytecode = usual
    if not callable(getattr(loaded, name, None)):
        raise InputError(f"{module.file} has no function {name}")
    return getattr(loaded, name)


def _imported(module: Module) -> Any:
    if "." in module.name or module.file.stem == "__init__":
        return importlib.import_module(module.name)
    spec = importlib.util.spec_from_file_location(module.name, module.file)
    assert spec and spec.loader
    loaded = sys.modules[module.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded
