"""A benchmark harness for visual saliency."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from salbench.api import evaluate, run
    from salbench.errors import InputError
    from salbench.evaluation.evaluator import Evaluator
    from salbench.evaluation.explain.explaining import explain
    from salbench.prediction.arrays import predict
    from salbench.prediction.declarations import method
    from salbench.regression.comparison import compare
    from salbench.reports.history.writing import history
    from salbench.reports.inspecting import inspect
    from salbench.reports.pack.packing import pack
    from salbench.runs.results import Results

__version__ = "0.2.0"
__all__ = [
    "Evaluator",
    "InputError",
    "Results",
    "compare",
    "evaluate",
    "explain",
    "history",
    "inspect",
    "method",
    "pack",
    "predict",
    "run",
]

# Imported on first use, so that the command and every job start quickly.
_HOMES = {
    "Evaluator": "evaluation.evaluator",
    "InputError": "errors",
    "Results": "runs.results",
    "compare": "regression.comparison",
    "evaluate": "api",
    "history": "reports.history.writing",
    "inspect": "reports.inspecting",
    "explain": "evaluation.explain.explaining",
    "method": "prediction.declarations",
    "pack": "reports.pack.packing",
    "predict": "prediction.arrays",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'salbench' has no attribute {name!r}")
    with warnings.catch_warnings():  # NumPy and SciPy add filters when they are imported
        return getattr(import_module(f"salbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
