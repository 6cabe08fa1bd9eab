"""Recognising the folders that a run wrote, when a user gives them in place of a method's maps."""

import os
from pathlib import Path

from salbench.cache.files import read_json
from salbench.datasets.pairing import IMAGE_SUFFIXES, listing

PACK_COMMENT = b"salbench pack "  # starts the comment of a zip file that `pack` wrote


def is_our_record(file: Path) -> bool:
    """Return whether a `run.json` was written by salbench. Other tools use that name too."""
    record = read_json(file)
    if not isinstance(record, dict) or not isinstance(record.get("versions"), dict):
        return False
    return "salbench" in record["versions"] and {"format", "datasets", "methods"} <= record.keys()


def results_in(given: str | Path) -> Path | None:
    """Return the folder with the stored scores, if `given` is that or a run's output folder."""
    path = Path(given).expanduser().absolute()
    for folder in (path / "results", path):
        if (folder / "scores.npz").is_file() or is_our_record(folder / "run.json"):
            # With `--out .`, the user's own maps may lie in the same folder.
            return None if listing(path, IMAGE_SUFFIXES, depth=0) else folder
    return None


def is_a_pack(path: Path) -> bool:
    """Return whether `pack` wrote a file. A zip file ends with its comment."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(-min(64, path.stat().st_size), os.SEEK_END)
        return PACK_COMMENT in file.read()
