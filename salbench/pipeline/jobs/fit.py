"""Learn `center-fitted`, `human` or one method's fit from a whole data set, and score it."""

from collections.abc import Callable
from functools import partial

from salbench.cache.files import digest_bytes
from salbench.cache.outputs import Outputs
from salbench.cache.store import Store
from salbench.datasets.images import encode_map
from salbench.evaluation.densities.models import FittedModel, fit_model
from salbench.evaluation.scoring import measure_methods, statistics_of
from salbench.evaluation.truth import open_truth
from salbench.metrics.scores import Truth
from salbench.pipeline.job_inputs import FitInputs
from salbench.pipeline.jobs.maps import open_maps
from salbench.pipeline.jobs.statistics import write_statistics
from salbench.pipeline.task import Task
from salbench.threads import one_thread
from salbench.workers import in_order


def run(inputs: FitInputs, task: Task) -> None:
    job, store, scoring = task.job, task.store, inputs.scoring
    task.check_needed_succeeded()
    task.check_code_unchanged(scoring.code)
    dataset, names = scoring.truth.dataset, scoring.names
    truth_of = open_truth(dataset)
    opened = open_maps(store, inputs.maps) if inputs.maps else None
    maps = opened.maps if opened else None
    model = fit_model(
        job.method,
        truth_of,
        dataset.names,
        names,
        maps,
        metrics=scoring.metrics,
        units=inputs.units,
        fit_sigma=inputs.fit_sigma,
        cores=task.cores,
    )

    pictures = pictures_of(store, job.dataset, job.method)
    with one_thread():
        (outcome,) = measure_methods(truth_of, names, [model], scoring.measurements, task.cores)
        measured = statistics_of(outcome)
        digests = in_order(partial(_draw, pictures, model, truth_of), names, task.cores)
    pictures.tidy()
    task.check_files_unchanged(scoring.truth.digests | (opened.digests if opened else {}))

    statistics = store.statistics(job.dataset, job.method, 0)
    write_statistics(statistics, scoring.protocols, measured, job.key)
    files = [statistics, *(pictures.folder / f"{name}.png" for name in names)]
    task.finish(files, values=model.values, maps=[{"map": digest} for digest in digests])


def pictures_of(store: Store, dataset: str, method: str) -> Outputs:
    """Return the folder of a fitted method's pictures."""
    ledger = store.history(dataset, method) / "pictures.jsonl"
    return Outputs(store.maps(dataset, method), ledger=ledger)


def _draw(
    pictures: Outputs, model: FittedModel, truth_of: Callable[[str], Truth], name: str
) -> str:
    """Write the picture of one image's density, and return its digest."""
    content = encode_map(model.picture(name, truth_of(name)))
    pictures.write(f"{name}.png", content)
    return digest_bytes(content)
