"""Store pictures of a method's inner workings on one image, for the figures."""

import importlib

from salbench.algorithms.catalogue import METHODS
from salbench.algorithms.method import built_in
from salbench.cache.files import write_arrays
from salbench.datasets.images import read_photo
from salbench.pipeline.job_inputs import SampleInputs
from salbench.pipeline.task import Task
from salbench.threads import one_thread


def run(inputs: SampleInputs, task: Task) -> None:
    name = task.job.method
    path = task.store.results / "stages" / f"{name}.npz"
    path.unlink(missing_ok=True)
    if use := next((use for use in inputs.uses if task.has_maps_of(use.dataset)), None):
        choice, (photo,) = use.method.choice, use.sources.values()
        method = built_in(name, choice.settings | use.method.trained_files(task.store))
        stages = importlib.import_module(METHODS[name].module(name)).stages
        with one_thread():
            write_arrays(path, method.apply(stages, read_photo(photo.path), choice.seed))
    task.finish([path])
