"""Measure the files of scanpaths and the reference rows together, to share each image's work."""

from salbench.errors import InputError
from salbench.evaluation.densities.names import HUMAN
from salbench.evaluation.scanpaths.names import ROWS
from salbench.evaluation.scanpaths.observed import Observed
from salbench.evaluation.scanpaths.scoring import tables_and_references
from salbench.evaluation.scoring import measure_methods
from salbench.evaluation.truth import open_truth
from salbench.pipeline.job_inputs import ScanpathsInputs, digest_of_inputs
from salbench.pipeline.jobs.statistics import key_of_statistics, write_statistics
from salbench.pipeline.task import Task


def run(inputs: ScanpathsInputs, task: Task) -> None:
    scoring = inputs.scoring
    task.check_code_unchanged(scoring.code)
    own_inputs: dict[str, object] = dict.fromkeys(ROWS)
    own_inputs[HUMAN] = inputs.has_next_fixations, inputs.fit_sigma
    own_inputs |= {name: (table, inputs.files[name]) for name, table in inputs.tables.items()}
    paths = {name: task.store.statistics(task.job.dataset, name, 0) for name in own_inputs}
    keys = {name: digest_of_inputs([scoring, inputs.order, own_inputs[name]]) for name in paths}
    due = [name for name in paths if task.is_forced or key_of_statistics(paths[name]) != keys[name]]
    if not due:
        return task.finish(paths.values())

    dataset = scoring.truth.dataset
    truth_of = open_truth(dataset)
    tables = {name: table for name, table in inputs.tables.items() if name in due}
    methods = tables_and_references(
        tables,
        Observed(dataset, inputs.order),
        truth_of,
        has_next_fixations=inputs.has_next_fixations and HUMAN in due,
        fit_sigma=inputs.fit_sigma,
    )
    outcomes = measure_methods(
        truth_of, scoring.names, [methods[name] for name in due], scoring.measurements, task.cores
    )
    task.check_files_unchanged(scoring.truth.digests)
    failures = {}
    for name, outcome in zip(due, outcomes, strict=True):
        if isinstance(outcome, InputError):
            failures[name] = str(outcome)
        else:
            task.check_files_unchanged(dict(inputs.files.get(name, [])))
            write_statistics(paths[name], scoring.protocols, outcome, keys[name])
    task.finish(paths.values(), failures=failures)
