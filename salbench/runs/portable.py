"""A run's config without this machine's paths."""

from pathlib import Path
from typing import Any

import yaml


def home_folders() -> list[str]:
    """Return the paths that lead to the home directory, the longest first.

    If it is a symbolic link there are two, because a working directory has its real path.
    """
    paths = {str(Path.home()), str(Path.home().resolve())} - {"/"}
    return sorted(paths, key=len, reverse=True)


def portable_config(path: Path) -> str:
    """Paths start at `~`, so they name no user and hold in any working directory."""
    if not path.is_file():
        return ""
    settings = yaml.safe_load(path.read_bytes()) or {}
    settings.pop("out", None)
    homes = home_folders()

    def shortened(value: Any) -> Any:
        if isinstance(value, dict):
            return {shortened(key): shortened(each) for key, each in value.items()}
        if isinstance(value, list):
            return [shortened(each) for each in value]
        for home in homes:
            if isinstance(value, str) and Path(value).is_relative_to(home):
                return "~" + value[len(home) :]
        return value

    return yaml.safe_dump(shortened(settings), sort_keys=False, allow_unicode=True)
