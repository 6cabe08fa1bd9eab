"""Loading a planned method inside a job."""

import os
import sys
from functools import partial
from pathlib import Path

from salbench.pipeline.plan import PlannedMethod
from salbench.pipeline.task import Task
from salbench.prediction import devices
from salbench.prediction.building import build
from salbench.prediction.corrupting import with_corruption
from salbench.prediction.loading import check_declarations
from salbench.prediction.loop import Predictor
from salbench.prediction.model import Model


def predictor_of(task: Task, method: PlannedMethod) -> Predictor:
    load = partial(_load, task, method)
    return Predictor(task.job.method, load, method.choice.seed, method.kind, method.time_limit)


def _load(task: Task, method: PlannedMethod) -> Model:
    if method.choice.is_code or method.runs_users_code:
        sys.dont_write_bytecode = True  # also for what the method imports later
    if method.choice.is_code:
        devices.reserve(method.declarations, task.store.home / "cards")
    if method.caches_compiled_code:
        _separate_numba_cache(task.store.home / "numba" / method.key)
    kind = "scanpaths" if method.predicts_scanpaths else method.kind
    model = build(method.choice, method.trained_files(task.store), kind)
    if method.corruption:
        model = with_corruption(model, method.corruption)
    task.check_code_unchanged(method.key)
    if method.choice.is_code:
        check_declarations(
            model.declarations, method.declarations, ["threads", "gpu", "sequential"]
        )
    return model


def _separate_numba_cache(folder: Path) -> None:
    """Give this version of a method its own cache, since Numba misses edits in other files."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    if numba := sys.modules.get("numba"):  # it has read the variable already
        numba.config.CACHE_DIR = str(folder)
