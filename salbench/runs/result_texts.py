"""Telling whether the text files in `results/`, which a user can edit, are still ours."""

from pathlib import Path

from salbench.cache.files import digest_file, write_bytes
from salbench.cache.outputs import Outputs
from salbench.cache.store import Store
from salbench.evaluation.run_folders import is_our_record

RECORD, CONFIG = "results/run.json", "results/config.yaml"
_COPYING_TIME = 10  # seconds by which copying a folder may reorder its files' dates


def holds_our_record(out: Path) -> bool:
    """Return whether `results/run.json` was written by salbench."""
    return is_our_record(out / RECORD)


class ResultTexts(Outputs):
    def __init__(self, out: Path, *, overwrite: bool = False) -> None:
        copies = Store(out).home / "copies"
        super().__init__(out, overwrite=overwrite, ledger="results/written.jsonl", copies=copies)

    def write_text(self, name: str, text: str) -> None:
        self.write(name, text.encode())
        if self.copies and name in (RECORD, CONFIG):
            write_bytes(self.copies / name, text.encode())

    def adopt_older_formats(self) -> None:
        """Note the files of format 1 or 2 as ours, since those kept no ledger of them.

        The config was written just before the record, so a later date means that it was edited.
        """
        if self.written or not holds_our_record(self.folder):
            return
        record, config, home = self.folder / RECORD, self.folder / CONFIG, Store(self.folder).home
        self.note(RECORD, digest_file(record))
        if not config.is_file():
            return
        copy = home / "config.yaml"
        allowance = 0 if copy.exists() else _COPYING_TIME
        is_as_old = config.stat().st_mtime <= record.stat().st_mtime + allowance
        if is_as_old or digest_file(config) == digest_file(copy):
            self.note(CONFIG, digest_file(config))
