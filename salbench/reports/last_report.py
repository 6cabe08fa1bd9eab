"""What the last report read and drew, as `results/report.json` keeps it for the next one."""

from pathlib import Path

from pydantic import ValidationError

from salbench.cache.files import digest, digest_file, write_text
from salbench.evaluation.published.paper import Paper
from salbench.frozen import Frozen
from salbench.reports.user_files import StoredFiles
from salbench.runs.record import ReportSettings
from salbench.runs.results import Results

FILE = "report.json"  # in `results/`
PAGE = "report.html"


class LastReport(Frozen):
    results: str = ""  # a digest of those that it showed
    settings: ReportSettings | None = None
    users_files: StoredFiles = StoredFiles()
    published: Paper | None = None  # which may have been edited since the run
    missing: dict[str, int] = {}  # the pictures that each figure lacked, and the page
    without_photos: bool = False  # they were left out of a pack

    @classmethod
    def of(cls, results: Results) -> "LastReport":
        """Read it. The results of 0.2.0 have none, and get an empty one."""
        try:
            return cls.model_validate_json(_path(results).read_bytes())
        except (OSError, ValidationError):
            return cls()

    def save(self, results: Results) -> None:
        write_text(_path(results), self.model_dump_json())

    def shows(self, results: Results) -> bool:
        """Return whether the files in the folder were drawn from these results."""
        if not self.results:
            return results.record.format < 3
        return self.results == digest_of_results(results)


def digest_of_results(results: Results) -> str:
    folder = results.folder / "results"
    return digest([digest_file(folder / name) for name in ("run.json", "scores.npz", "maps.npz")])


def _path(results: Results) -> Path:
    return results.folder / "results" / FILE
