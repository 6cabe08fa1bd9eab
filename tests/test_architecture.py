import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "salbench"
# A layer may import only itself and those of a lower number.
LAYERS = {
    "errors": 0,
    "arrays": 0.5,
    "frozen": 0,
    "threads": 0,
    "workers": 0,
    "compiling": 0,
    "datasets": 1,
    "algorithms": 1,
    "metrics": 1,
}
LAYERS |= {"cache": 1, "evaluation": 2, "neural": 2, "runs": 3, "prediction": 4, "regression": 4}
LAYERS |= {"reports": 5, "pipeline": 6, "testing": 6, "api": 7, "cli": 7}
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def imports(tree):
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return [node for node in nodes if node.module.startswith("salbench.")]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    for path, tree in TREES.items():
        if Path(path.parts[0]).stem == layer:
            for node in imports(tree):
                other = node.module.split(".")[1]
                assert other == layer or LAYERS[other] < LAYERS[layer], f"{path}: {node.module}"


def test_every_package_has_a_layer():
    assert {Path(path.parts[0]).stem for path in TREES} == {*LAYERS, "__init__", "__main__"}


def test_compiled_functions_use_nothing_from_other_files():
    """Numba's cache would miss an edit there, and go on running the old code."""
    for path, tree in TREES.items():
        imported = {alias.asname or alias.name for node in imports(tree) for alias in node.names}
        for function in ast.walk(tree):
            if "jit" in " ".join(map(ast.unparse, getattr(function, "decorator_list", []))):
                nodes = [node for statement in function.body for node in ast.walk(statement)]
                names = [node for node in nodes if isinstance(node, ast.Name)]
                local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
                local |= {argument.arg for argument in function.args.args}
                assert not ({node.id for node in names} - local) & imported, (
                    f"{path}: {function.name}"
                )
