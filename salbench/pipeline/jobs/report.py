"""Draw the tables, the figures and the page."""

from pathlib import Path

from salbench.pipeline.job_inputs import ReportInputs
from salbench.pipeline.task import Task
from salbench.reports import last_report
from salbench.reports.render import render
from salbench.reports.view import View
from salbench.runs import stored_pictures
from salbench.runs.results import Results


def run(inputs: ReportInputs, task: Task) -> None:
    # The results name the user's files, and the report reads them from there.
    results = Results.open(task.store.out)
    view = View.of(results)
    view.pictures.add_files(Path(file.path) for file in inputs.received_pictures)
    written = render(view, cores=task.cores, overwrite=task.overwrite)
    kept_for_redraws = (
        task.store.results / name for name in (last_report.FILE, stored_pictures.FILE)
    )
    task.finish([*written, *kept_for_redraws])
