"""The commit and the libraries of each method of a run.

They are in the plan but not in a method's key. So a new commit renews the record, and no map.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from salbench.cache.fingerprints import PACKAGE, is_installed
from salbench.pipeline.planning.methods import MethodPlanner
from salbench.prediction.loading import PICKLED, locate_function
from salbench.runs.code_version import Checkout, CodeVersion, library_versions

# What a run writes. The output folder itself may hold the user's code too, as with `--out .`.
_OUTPUTS = (".salbench", "results", "maps", "learned", "logs", "tables", "figures", "report.html")


def code_versions(planners: Iterable[MethodPlanner], out: Path) -> dict[str, CodeVersion]:
    """Return each method's version. Call it in the directory that the run was started in."""

    @cache
    def checkout_of(folder: Path) -> Checkout:
        return Checkout(folder, [out / name for name in _OUTPUTS])

    versions = {}
    for planner in planners:
        # Any commit may have made a folder of maps, so naming today's would be a guess.
        if planner.choice.is_folder:
            continue
        sources = [file for file in map(Path, planner.code.files) if _is_users_source(file)]
        libraries = library_versions(planner.code.libraries)
        checkout = checkout_of(_folder_of(planner))
        versions[planner.choice.name] = checkout.version_of(sources, libraries)
    return versions


def _folder_of(planner: MethodPlanner) -> Path:
    """Return the folder of a method's source, or else the one that the run was started in."""
    definition = planner.choice.definition
    if definition and definition.function:
        file = locate_function(definition.function)[0].file
        if _is_users_source(file):
            return file.resolve().parent
    return Path.cwd()


def _is_users_source(file: Path) -> bool:
    return file.suffix != PICKLED and not file.is_relative_to(PACKAGE) and not is_installed(file)
