"""A run's config without this machine's paths."""

from pathlib import Path
from typing import Any

import yaml

from salbench.errors import InputError
from salbench.yaml_files import read_yaml


def home_folders() -> list[str]:
    """Return the paths that lead to the home directory, the longest first.

    If it is a symbolic link there are two, because a working directory has its real path.
    """
    paths = {str(Path.home()), str(Path.home().resolve())} - {"/"}
    return sorted(paths, key=len, reverse=True)


def portable_config(path: Path) -> str:
    """Return a stored config with paths that start at `~`, so that they name no user."""
    try:
        settings = read_yaml(path)
    except InputError:  # it is missing, or was edited
        return ""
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
