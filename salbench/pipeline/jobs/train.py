"""Make one piece of learned data, or copy it from the user's cache."""

import io
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from salbench.algorithms import learned
from salbench.cache import user_cache
from salbench.cache.files import DAMAGED, digest, write_bytes
from salbench.errors import InputError
from salbench.pipeline.job_inputs import TrainInputs
from salbench.pipeline.plan import digest_of_trainer
from salbench.pipeline.task import Task
from salbench.pipeline.training_examples import examples_of
from salbench.runs.machine import describe_machine
from salbench.threads import limited_to


def run(inputs: TrainInputs, task: Task) -> None:
    training, dataset = inputs.training, inputs.dataset
    if dataset is None:
        advice = f"or pass --train none to use the shipped {training.name}"
        return task.finish([], failures={training.name: f"{inputs.why_unavailable}; {advice}"})
    path = training.path(task.store)
    if task.is_forced or trained_key(path) != training.key:
        write_bytes(path, _cached_or_trained(inputs, task))
    task.finish([path])


def _cached_or_trained(inputs: TrainInputs, task: Task) -> bytes:
    """Return the content of the piece's file: from the user's cache, or else by training."""
    training, dataset = inputs.training, inputs.dataset
    assert dataset
    provenance = {
        "trained_on": dataset.label,
        "images": len(dataset.images),
        "seed": training.seed,
        "key": training.key,  # a digest of the data, the recipe, the seed and the code
    }
    # Training magnifies rounding errors, so machines that share a cache each get their own entry.
    entry = f"learned/{training.name}-{digest(provenance, describe_machine())}"
    if not task.is_forced and (cached := user_cache.read(entry)):
        print(f"Copied from {user_cache.folder() / entry}")
        return cached

    train = resolve_name(training.trainer)
    with limited_to(task.cores):
        rng = np.random.default_rng(training.seed)
        arrays = train(examples_of(dataset), rng, **training.recipe)
    # What was learned from an edited file must not be kept under the key of the old one.
    task.check_files_unchanged(inputs.digests)
    if digest_of_trainer(training.trainer) != training.code:
        raise InputError(f"the code that trains {training.name} changed during the run; run again")
    file = io.BytesIO()
    learned.save(file, arrays, provenance)
    user_cache.write(entry, file.getvalue())
    return file.getvalue()


def trained_key(path: Path) -> str | None:
    """Return the key that a run trained a file under: "" if no run did, None if it is damaged."""
    try:
        return learned.provenance(learned.Learned(str(path))).get("key", "")
    except DAMAGED:
        return None
