"""Marking a folder whose results are older than the latest request.

A run keeps the previous results until it has new ones. If it stops early, they must not pass for
its own, so `compare` and `baseline` refuse a marked folder.
"""

from pathlib import Path

from salbench.cache.files import digest, digest_bytes, digest_file, write_text
from salbench.runs.machine import digest_of_host
from salbench.runs.result_texts import holds_our_record

# The mark is not hidden, so it stays when the folder is copied without its hidden files.
_MARK = "results/unfinished.txt"
_MARK_OF_FORMAT_2 = ".salbench/unfinished"


def mark_unfinished(out: Path) -> None:
    """Mark a folder that holds results. Call this before anything that could stop a run."""
    if holds_our_record(out) and not (out / _MARK).exists():
        write_text(out / _MARK, _text_of_mark(out))


def take_back_mark(out: Path) -> None:
    """Remove a mark that was made here. One that came with a copied folder stays."""
    if digest_file(out / _MARK) == digest_bytes(_text_of_mark(out).encode()):
        (out / _MARK).unlink()


def _text_of_mark(out: Path) -> str:
    place = digest(str(out.resolve()), digest_of_host())
    return f"A later run ({place}) has not finished. These are an earlier run's results.\n"


def mark_finished(out: Path) -> None:
    for name in (_MARK, _MARK_OF_FORMAT_2):
        (out / name).unlink(missing_ok=True)


def is_marked(results: Path) -> bool:
    """Return whether a `results/` folder is unfinished. It may have been copied by itself."""
    if results.name == "results":
        return is_unfinished(results.parent)
    return (results / Path(_MARK).name).exists()


def is_unfinished(out: Path) -> bool:
    return any((out / name).exists() for name in (_MARK, _MARK_OF_FORMAT_2))
