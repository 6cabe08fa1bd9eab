"""Stored results to `tables/`, `figures/` and `report.html`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from salbench.cache.locks import locked
from salbench.cache.store import Store
from salbench.reports import images
from salbench.reports.figures.finished import Finished
from salbench.reports.last_report import PAGE
from salbench.reports.page.gallery import Gallery
from salbench.reports.page.page import page
from salbench.reports.picture_source import Usage
from salbench.reports.redrawing import Redraw, store_for_redraws
from salbench.reports.scorecard.card import Scorecard
from salbench.reports.tables.files import table_files
from salbench.reports.tables.scores import tables_by_section
from salbench.reports.view import View
from salbench.runs.record import ReportSettings
from salbench.runs.report_files import publish
from salbench.runs.results import Results
from salbench.threads import one_thread
from salbench.workers import in_order

_MOST_WORKERS = 8


class Report(NamedTuple):
    files: dict[str, bytes]  # by their paths in the output folder
    captions: dict[str, str]  # by the same paths, without their endings
    pictures: dict[str, bytes]  # that were used, by the names that they are stored under
    missing: dict[str, int]  # the pictures that each figure lacks


def render(
    results: Results | View,
    settings: ReportSettings | None = None,
    *,
    cores: int = 1,
    overwrite: bool = False,
    say: Callable[[str], None] = lambda remark: None,
) -> list[Path]:
    """Write the report into `results.folder`, in place of the last one, and return its files.

    A file there that salbench did not write is replaced only with `overwrite`. `say` is told
    of the figures that are not drawn anew, because their pictures have gone.
    """
    view = View.of(results, settings)
    report, folder = draw(view, cores, say), view.results.folder
    inputs = [*view.settings.files, *(view.published.files if view.published else [])]
    with locked(Store(folder).home):
        written = publish(folder, report.files, report.captions, overwrite=overwrite, inputs=inputs)
        store_for_redraws(view, report.pictures, report.missing)
    return written


def draw(view: View, cores: int = 1, say: Callable[[str], None] = lambda remark: None) -> Report:
    """Return the report's files, and write nothing."""
    with one_thread():
        scorecard, sections, gallery = Scorecard.of(view), tables_by_section(view), Gallery.of(view)
        tables = [*(table for section in sections.values() for table in section), *scorecard.tables]
        drawings, spares = _drawings(view), _spare_pictures(view)
        tasks: list[Callable[[], Any]] = [
            *drawings,
            *spares,
            partial(table_files, view, tables),
            *(partial(gallery.pictures, view, subject) for subject in gallery.subjects),
        ]
        # Workers get the tasks once, so that the results are not sent along with each.
        done = in_order(
            partial(_run, view, tasks),
            range(len(tasks)),
            min(cores, _MOST_WORKERS),
            preload="salbench.metrics.preloading",
        )
    (files, _), *of_gallery = done[len(drawings) + len(spares) :]
    redraw = Redraw(view, say)
    chosen = (redraw.better_figure(figure, usage) for figure, usage in done[: len(drawings)])
    figures = [figure for figure in chosen if figure]

    captions = {f"tables/{t.name}": _caption(t.title, *t.notes, t.key) for t in tables}
    for figure in figures:
        files |= figure.paths
        stems = (path.rpartition(".")[0] for path in figure.paths)
        captions |= dict.fromkeys(stems, _caption(figure.title, figure.caption))
    if scorecard.papers:
        files["tables/scorecard.md"] = scorecard.markdown().encode()
        captions["tables/scorecard"] = "The papers' numbers and claims beside this run's."
    pictures = [each for each, _ in of_gallery]
    new_page = page(view, scorecard, sections, figures, gallery, pictures).encode()
    files[PAGE] = redraw.better_page(new_page, [usage for _, usage in of_gallery])
    used = {name: file for _, usage in done for name, file in usage.files.items()}
    return Report(files, captions, used, redraw.missing)


def _drawings(view: View) -> list[Callable[[], Finished]]:
    if not view.settings.formats:
        return []
    # Matplotlib takes longer to import than the tables take to write.
    from salbench.reports.figures.catalogue import finish, recipes

    return [partial(finish, view, recipe) for recipe in recipes(view)]


def _spare_pictures(view: View) -> list[Callable[[], Any]]:
    """Return tasks that make pictures only to be stored, for the grids of combined results."""
    datasets = view.record.uncorrupted if view.settings.formats else ()
    return [
        partial(_make_pictures, view, dataset, image)
        for dataset in datasets
        if view.methods(dataset)
        for image in images.spare_samples(view, dataset)
    ]


def _make_pictures(view: View, dataset: str, image: str) -> None:
    view.pictures.photo(dataset, image)
    if view.record.datasets[dataset].kind != "scanpaths":  # which are drawn from their curves
        view.pictures.maps_and_truth(dataset, image, view.methods(dataset))
        view.pictures.dots(dataset, image)


def _run(view: View, tasks: list[Callable[[], Any]], index: int) -> tuple[Any, Usage]:
    return tasks[index](), view.pictures.take_usage()


def _caption(title: str, *sentences: str) -> str:
    return " ".join(filter(None, [f"{title}.", *sentences]))
