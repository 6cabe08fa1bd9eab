"""Replacing a report without making it worse, and storing what the next redraw will need."""

from collections.abc import Callable

from salbench.reports import bitmaps
from salbench.reports.figures.finished import Finished
from salbench.reports.last_report import PAGE, LastReport, digest_of_results
from salbench.reports.picture_source import Usage
from salbench.reports.view import View
from salbench.runs import stored_pictures
from salbench.runs.report_files import ReportFiles
from salbench.runs.stored_pictures import PHOTOS

_WHY = "some of its pictures can no longer be made, since maps or data have gone or changed"
_ADVICE = "Delete it to have it drawn without them."


class Redraw:
    """Chooses between each new figure and the last one that showed the same results."""

    def __init__(self, view: View, say: Callable[[str], None]) -> None:
        self.view, self.say = view, say
        self.files = ReportFiles(view.results.folder)
        self.has_same_results = view.last_report.shows(view.results)
        self.missing: dict[str, int] = {}  # the pictures that each chosen figure lacks

    def better_figure(self, figure: Finished, usage: Usage) -> Finished | None:
        """Return the figure that lacks fewer pictures, or None if there is nothing to show."""
        names = [n for n in self.files.written if n.rpartition(".")[0] == f"figures/{figure.name}"]
        if last := self._last_if_better(figure.name, names, usage.missing):
            self.say(f"The figure {figure.name} stays as it was: {_WHY}. {_ADVICE}")
            return _with_files(figure, {name.rpartition(".")[2]: last[name] for name in last})
        if usage.missing and all(name.startswith(PHOTOS) for name in usage.files):
            self.say(f"The figure {figure.name} is not drawn: {_WHY}.")
            return None
        return figure

    def better_page(self, page: bytes, usages: list[Usage]) -> bytes:
        """Return the new page, unless it has no picture at all and the last one had some.

        A page with only some pictures is still better, since its tables are the present ones.
        """
        is_bare = any(each.missing for each in usages) and not any(each.files for each in usages)
        if last := self._last_if_better(PAGE, [PAGE], int(is_bare)):
            self.say(f"{PAGE} stays as it was: {_WHY}. {_ADVICE}")
            return last[PAGE]
        return page

    def _last_if_better(self, name: str, files: list[str], missing: int) -> dict[str, bytes]:
        """Return the last report's files of a figure if they lack fewer pictures, or else none."""
        missing_before = self.view.last_report.missing.get(name, 0)
        is_worse = self.has_same_results and missing > missing_before
        kept = [file for file in files if is_worse and self.files.is_ours(file)]
        self.missing[name] = missing_before if kept else missing
        return {file: (self.files.folder / file).read_bytes() for file in kept}


def store_for_redraws(view: View, used: dict[str, bytes], missing: dict[str, int]) -> None:
    """Store the pictures that a report has used, and the content of the user's files."""
    results = view.results
    unused = {
        name: file for name, file in view.pictures.irreplaceable().items() if name not in used
    }
    stored_pictures.write_pictures(results.folder / "results" / stored_pictures.FILE, used | unused)
    LastReport(
        results=digest_of_results(results),
        settings=view.settings,
        users_files=view.users_files.named_by(view.settings, view.record.report),
        published=view.published,
        missing={name: count for name, count in missing.items() if count},
        without_photos=view.pictures.without_photos,
    ).save(results)


def _with_files(figure: Finished, files: dict[str, bytes]) -> Finished:
    """Return a figure with the files of the last one, which the page then shows too."""
    figure = figure._replace(files=files)
    if "png" in files and (picture := bitmaps.decoded(files["png"])) is not None:
        return figure._replace(preview_type="image/jpeg", preview=bitmaps.preview(picture))
    if "svg" in files:
        return figure._replace(preview_type="image/svg+xml", preview=files["svg"])
    return figure
