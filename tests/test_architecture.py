"""Rules about the source code that no other test would notice being broken."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "salbench"
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}

# A layer may import only itself and the layers in earlier rows.
LAYERS = [
    ["errors", "threads", "workers", "fork_server", "compiling"],
    ["arrays", "file_checks", "frozen", "yaml_files"],
    ["archives"],
    ["datasets", "algorithms", "metrics", "cache"],
    ["evaluation", "neural"],
    ["runs"],
    ["prediction", "regression"],
    ["reports"],
    ["pipeline", "testing"],
    ["api", "cli"],
]
ROW_OF = {layer: row for row, layers in enumerate(LAYERS) for layer in layers}
# dinov2 is written as a user's model is, so it takes `@salbench.method` from the public package.
ALLOWED_UPWARD_IMPORTS = {Path("neural/dinov2.py"): {"prediction"}}
COMPILING_DECORATORS = {"jit", "njit", "vectorize", "guvectorize", "kernel", "inlined"}


def imported_names(tree, path):
    """Return pairs of a name that the file imports from salbench, and its full dotted name."""
    pairs = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                pairs.append((alias.asname or alias.name.split(".")[0], alias.name))
        elif isinstance(node, ast.ImportFrom):
            module = [node.module] if node.module else []
            if node.level:  # a relative import
                module = ["salbench", *path.parts[: -node.level], *module]
            for alias in node.names:
                pairs.append((alias.asname or alias.name, ".".join([*module, alias.name])))
    return [(name, dotted) for name, dotted in pairs if dotted.split(".")[0] == "salbench"]


def imported_layers(tree, path):
    """Return the layers that a file uses. A public name counts as the layer that defines it."""
    imports = imported_names(tree, path)
    members = {dotted.split(".")[1] for _, dotted in imports if "." in dotted}
    names_of_package = {name for name, dotted in imports if "salbench" in (name, dotted)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in names_of_package:
            members.add(node.attr)
    init = Path("__init__.py")
    homes = {name: dotted.split(".")[1] for name, dotted in imported_names(TREES[init], init)}
    return {homes.get(member, member) for member in members - {"__version__"}}


def forbidden_imports(tree, path):
    """Return the layers that a file uses and must not."""
    own = layer_of(path)
    others = imported_layers(tree, path) - {own} - ALLOWED_UPWARD_IMPORTS.get(path, set())
    return {other for other in others if ROW_OF[other] >= ROW_OF[own]}


def layer_of(path):
    return Path(path.parts[0]).stem


def is_compiled(node):
    if not isinstance(node, ast.FunctionDef):
        return False
    names = {ast.unparse(each).split("(")[0].split(".")[-1] for each in node.decorator_list}
    return bool(names & COMPILING_DECORATORS)


def names_in(nodes, context):
    """Return the names that these nodes read (`ast.Load`) or assign (`ast.Store`)."""
    names = [each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, context)}


def foreign_names_in_compiled_code(tree, path):
    """Return "function: name" for each use of another file's value in a compiled function."""
    foreign = {name for name, _ in imported_names(tree, path)}
    # A constant that is computed from another file's value goes stale in the same way.
    for statement in tree.body:
        is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
        if is_assignment and names_in([statement], ast.Load) & foreign:
            foreign |= names_in([statement], ast.Store)
    uses = []
    for function in filter(is_compiled, ast.walk(tree)):
        local = names_in(function.body, ast.Store)
        local |= {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        used = names_in(function.body, ast.Load) - local
        uses += [f"{function.name}: {name}" for name in sorted(used & foreign)]
    return uses


def test_every_package_has_a_layer():
    assert {layer_of(path) for path in TREES} == {*ROW_OF, "__init__", "__main__"}


@pytest.mark.parametrize("layer", ROW_OF)
def test_imports_go_one_way(layer):
    paths = [path for path in TREES if layer_of(path) == layer]
    found = {path: forbidden_imports(TREES[path], path) for path in paths}
    assert {path: layers for path, layers in found.items() if layers} == {}


def test_compiled_functions_use_nothing_from_other_files():
    """Numba's cache would miss an edit there, and go on running the old code."""
    found = {path: foreign_names_in_compiled_code(tree, path) for path, tree in TREES.items()}
    assert {path: uses for path, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    "code",
    [
        "from salbench.runs.results import Results",
        "import salbench.runs",
        "import salbench.runs.results as results",
        "from salbench import runs",
        "from salbench import Results",
        "import salbench\nsalbench.Results",
        "import salbench as bench\nbench.Results",
        "from ..runs import results",
        "def later():\n    from salbench import runs",
    ],
)
def test_the_layer_guard_sees_every_form_of_import(code):
    assert forbidden_imports(ast.parse(code), Path("metrics/roc.py")) == {"runs"}


@pytest.mark.parametrize("decorator", ["njit(cache=True)", "numba.njit", "kernel()", "inlined"])
@pytest.mark.parametrize(
    "definition",
    [
        "from salbench.compiling import CACHE_LINE as SIZE",
        "from salbench import compiling\nSIZE = 2 * compiling.CACHE_LINE",
    ],
)
def test_the_numba_guard_sees_every_kind_of_compiled_function(decorator, definition):
    tree = ast.parse(f"{definition}\n@{decorator}\ndef double(x):\n    return x * SIZE")
    assert foreign_names_in_compiled_code(tree, Path("metrics/roc.py")) == ["double: SIZE"]
