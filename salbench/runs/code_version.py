"""Which version of the user's code, and of its libraries, a method was run with."""

import os
import subprocess
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

from salbench.cache.fingerprints import LIBRARIES, version
from salbench.frozen import Frozen

# Git sets these for its hooks. They would point every folder at the hook's repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class CodeVersion(Frozen):
    """It holds no path, no remote and no author, since results are sent to other people."""

    commit: str = ""  # empty if the code is in no repository, or git is missing
    commit_date: str = ""  # in ISO 8601
    commit_count: int = 0  # up to it; it orders the commits of one second, as after a rebase
    has_uncommitted_changes: bool = False
    libraries: dict[str, str] = {}  # distribution -> its version

    @property
    def short(self) -> str:
        """The commit as `git describe --always --dirty` would print it."""
        return self.commit[:7] + ("-dirty" if self.has_uncommitted_changes else "")


class Checkout:
    """The state of the git repository that a folder lies in, if there is one."""

    def __init__(self, folder: Path, outputs: Collection[Path]) -> None:
        """Ask git. A change to `outputs`, or to a file in them, is no change to the code."""
        self._root = Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
        head = _git(folder, "log", "-1", "--no-show-signature", "--format=%H %cI")
        self._commit, _, self._date = head.strip().partition(" ")
        self._tracked: set[Path] = set()
        self._count, self._has_changes = 0, False
        if not self._commit:
            return
        self._count = int(_git(self._root, "rev-list", "--count", self._commit) or 0)
        tracked = _git(self._root, "ls-files", "-z", "--recurse-submodules")
        self._tracked = {self._root / name for name in tracked.split("\0")}
        status = _git(self._root, "status", "--porcelain", "-z", "--no-renames", "-uno")
        # Each entry is two letters, a space and a name.
        changed = [self._root / entry[3:] for entry in status.split("\0") if entry]
        outputs = [output.resolve() for output in outputs]
        self._has_changes = any(not any(map(file.is_relative_to, outputs)) for file in changed)

    def version_of(self, sources: Iterable[Path], libraries: dict[str, str]) -> CodeVersion:
        """Return the version of a method whose source files these are.

        A file that git does not track counts as a change only if it is one of them. The others are
        mostly data, logs and other runs' results.
        """
        if not self._commit:
            return CodeVersion(libraries=libraries)
        here = {file for file in map(Path.resolve, sources) if file.is_relative_to(self._root)}
        return CodeVersion(
            commit=self._commit,
            commit_date=self._date,
            commit_count=self._count,
            has_uncommitted_changes=self._has_changes or not here <= self._tracked,
            libraries=libraries,
        )


def library_versions(import_names: Iterable[str]) -> dict[str, str]:
    """Return the versions of the distributions that provide these top-level modules."""
    versions = {}
    for name in import_names:
        is_known = name in LIBRARIES and version(LIBRARIES[name]) != "unknown"
        for distribution in [LIBRARIES[name]] if is_known else _distributions().get(name, []):
            versions[distribution] = version(distribution)
    return dict(sorted(versions.items()))


@cache
def _distributions() -> dict[str, list[str]]:
    """Return the distributions of each top-level module. It reads every installed one's files."""
    return dict(packages_distributions())


def _git(folder: Path, *arguments: str) -> str:
    """Return what a git command prints, or "" if it fails or git is not installed."""
    environment = {key: os.environ[key] for key in os.environ.keys() - set(_REPOSITORY_VARIABLES)}
    # Without optional locks, `git status` leaves the index as it is.
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(printed)
