"""Make one piece of learned data."""

from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from salbench.algorithms import learned
from salbench.cache.files import DAMAGED, replacing
from salbench.datasets.dataset import Dataset
from salbench.pipeline.job_inputs import TrainInputs
from salbench.pipeline.task import Task
from salbench.threads import limited_to


def run(inputs: TrainInputs, task: Task) -> None:
    training, dataset = inputs.training, inputs.dataset
    if dataset is None:
        advice = f"or pass --train none to use the shipped {training.name}"
        return task.finish([], failures={training.name: f"{inputs.why_unavailable}; {advice}"})
    path = training.path(task.store)
    if task.is_forced or trained_key(path) != training.key:
        train = resolve_name(training.trainer)
        with limited_to(task.cores):
            rng = np.random.default_rng(training.seed)
            arrays = train(_examples(dataset), rng, **training.recipe)
        provenance = {
            "trained_on": dataset.label,
            "images": len(dataset.images),
            "seed": training.seed,
            "key": training.key,
        }
        with replacing(path) as file:
            learned.save(file, arrays, provenance)
    task.finish([path])


def _examples(dataset: Dataset) -> list[learned.Example]:
    read_fixations = cache(dataset.read_fixations)

    def points(name: str) -> np.ndarray:
        return read_fixations()[name][0].astype(int)

    readers = dataset.read_photo, points, dataset.read_mask
    return [learned.Example(*(partial(read, name) for read in readers)) for name in dataset.names]


def trained_key(path: Path) -> str | None:
    """Return the key that a run trained a file under: "" if no run did, None if it is damaged."""
    try:
        return learned.provenance(learned.Learned(str(path))).get("key", "")
    except DAMAGED:
        return None
