"""A digest of some code and of everything that it imports, found without running it.

Comments, docstrings and layout do not count. Source files are followed through their imports;
installed libraries count as a whole.
"""

import ast
import importlib.metadata
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from salbench.cache.files import digest, digest_bytes, digest_file, stamp, stamp_all
from salbench.errors import InputError

# Libraries that compute our numbers, by import name.
LIBRARIES = {
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "kornia_rs": "kornia-rs",
    "numba": "numba",
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "scipy": "scipy",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "spams": "spams-bin",
}
BENEATH = {"skimage": ("scipy",), "sklearn": ("scipy",)}  # libraries that these call
# Lists of what exists: adding a method or a data set changes no other's result.
CATALOGUES = {"salbench", "salbench.algorithms.catalogue", "salbench.datasets.sources"}
PACKAGE = Path(__file__).parents[1]
_OUR_ROOT = PACKAGE.parent
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
INSTALLED = tuple(
    {*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")}
)


class Fingerprint(NamedTuple):
    digest: str
    files: list[str]
    libraries: list[str]  # the top-level names of the installed ones that are imported


class Module(NamedTuple):
    name: str
    file: Path
    root: Path  # the folder that its top-level name is imported from


def fingerprint(*starts: str | Module) -> Fingerprint:
    """Return the digest and the files of some modules, with all that they import.

    salbench's own modules are given by name, and a user's as a `Module`.
    """
    users_modules = [start for start in starts if isinstance(start, Module)]
    waiting = list(users_modules)
    for name in (start for start in starts if isinstance(start, str)):
        waiting += _modules(name, _OUR_ROOT)
        if waiting[-1].name != name:  # it has moved, so its edits would go unnoticed
            raise ModuleNotFoundError(name)
    # These are followed file by file, even if they are installed.
    followed = {module.name.partition(".")[0] for module in users_modules}
    roots = [str(module.root) for module in users_modules]
    digests: dict[str, str] = {}
    files: list[str] = []
    libraries = {
        module.name.partition(".")[0]
        for module in users_modules
        if is_installed(module.file) and not module.file.is_relative_to(PACKAGE)
    }
    # Many imports pass through the same packages. Files may come and go before the next call.
    find = cache(_find)
    while waiting:
        module = waiting.pop()
        if module.name in digests or module.name in CATALOGUES:
            continue
        files.append(str(module.file))
        digests[module.name], imports = _summary(module, stamp(module.file))
        is_ours = module.file.is_relative_to(PACKAGE)
        for name in imports:
            top = name.partition(".")[0]
            if top == "salbench":
                waiting += _modules(name, _OUR_ROOT, find)
            elif top in LIBRARIES:
                for library in (top, *BENEATH.get(top, ())):
                    digests[library] = _release(library)
                    libraries.add(library)
            elif not is_ours and (location := locate(top, roots)):
                if top in followed or not is_installed(location):
                    waiting += _modules(name, location.parent, find)
                elif top not in sys.stdlib_module_names:
                    digests[top] = _stamp_library(location)
                    libraries.add(top)
    return Fingerprint(digest(digests), sorted(files), sorted(libraries))


def locate(top: str, roots: list[str]) -> Path | None:
    """Return the file or folder that a top-level name would be imported from."""
    if top == "__main__":
        return None
    spec = PathFinder.find_spec(top, roots)
    if not spec or not spec.has_location:
        spec = importlib.util.find_spec(top) or spec
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def find_module(name: str) -> Module:
    location = locate(name.partition(".")[0], [str(Path.cwd())])
    modules = list(_modules(name, location.parent)) if location else []
    if not modules or modules[-1].name != name:
        raise InputError(f"there is no module {name}")
    return modules[-1]


def is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in INSTALLED)


def is_users_source(file: Path) -> bool:
    """Return whether this is Python source that is neither installed nor salbench's."""
    return file.suffix == ".py" and not is_installed(file) and not file.is_relative_to(PACKAGE)


@cache
def version(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return "unknown"


@cache
def _release(library: str) -> str:
    """Return a library's version, or its files' dates if it was installed under another name."""
    number = version(LIBRARIES[library])
    location = locate(library, []) if number == "unknown" else None
    return _stamp_library(location) if location else number


class _Found(NamedTuple):
    module: Module | None  # None for a folder without an __init__.py
    is_package: bool


def _find(name: str, root: Path) -> _Found:
    """Look for one module or package below a folder."""
    *packages, last = name.split(".")
    spec = PathFinder.find_spec(last, [str(root.joinpath(*packages))])
    if not spec:
        return _Found(None, is_package=False)
    module = Module(name, Path(spec.origin), root) if spec.origin and spec.has_location else None
    return _Found(module, is_package=spec.submodule_search_locations is not None)


def _modules(
    name: str, root: Path, find: Callable[[str, Path], _Found] = _find
) -> Iterator[Module]:
    """Yield the files that importing `name` runs: each package on the way, then the module."""
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        module, is_package = find(".".join(parts[:depth]), root)
        if module:
            yield module
        if not is_package:
            return


def parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}") from None


@cache
def _summary(module: Module, file_stamp: str) -> tuple[str, list[str]]:
    """Return the digest of a file's code and the names that it imports.

    `file_stamp` is not used, but it makes the cache miss after an edit.
    """
    if module.file.suffix != ".py":
        return digest_file(module.file), []
    tree = parse(module.file)
    package = module.name.split(".")[: None if module.file.stem == "__init__" else -1]
    imports = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            base += [node.module] if node.module else []
            imports += [".".join([*base, alias.name]) for alias in node.names]
        elif isinstance(node, _DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
    return digest_bytes(ast.dump(tree).encode()), imports


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every statement. This is far quicker than `ast.walk`, which visits expressions too."""
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


@cache
def _stamp_library(location: Path) -> str:
    """Return a stamp of a library's files.

    Its version would not do: one's own package often gets new code under the same version.
    """
    code = [path for path in location.rglob("*") if path.suffix in (".py", ".so")]
    return stamp_all(sorted(code) or [location])
