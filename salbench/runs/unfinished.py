"""Marking a folder whose results are older than the latest request.

A run keeps the previous results until it has new ones. If it stops early, they must not pass for
its own, so `compare` and `baseline` refuse a marked folder.
"""

from pathlib import Path

from salbench.cache.files import write_text
from salbench.runs.result_texts import holds_our_record

# The mark is not hidden, so it stays when the folder is copied without its hidden files.
_MARK = "results/unfinished.txt"
_MARK_OF_FORMAT_2 = ".salbench/unfinished"


def mark_unfinished(out: Path) -> None:
    """Mark a folder that holds results. Call this before anything that could stop a run."""
    if holds_our_record(out):
        write_text(
            out / _MARK, "A later run has not finished. These are an earlier run's results.\n"
        )


def mark_finished(out: Path) -> None:
    for name in (_MARK, _MARK_OF_FORMAT_2):
        (out / name).unlink(missing_ok=True)


def is_unfinished(out: Path) -> bool:
    return any((out / name).exists() for name in (_MARK, _MARK_OF_FORMAT_2))
