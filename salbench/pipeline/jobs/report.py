"""Draw the tables, the figures and the page."""

from salbench.pipeline.job_inputs import ReportInputs
from salbench.pipeline.task import Task
from salbench.reports.render import render
from salbench.runs.results import Results


def run(inputs: ReportInputs, task: Task) -> None:
    # The results name the user's files, and the report reads them from there.
    results = Results.open(task.store.out)
    task.finish(render(results, cores=task.cores, overwrite=task.overwrite))
