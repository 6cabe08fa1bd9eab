"""The commit and the libraries of each method of a run.

They are in the plan but not in a method's key. So a new commit renews the record, and no map.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from salbench.cache.fingerprints import is_users_source
from salbench.pipeline.planning.methods import MethodPlanner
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
        if planner.choice.is_folder or planner.choice.is_table:
            continue
        files = map(Path, [*planner.origin.sources, *planner.code.files])
        sources = [file for file in files if is_users_source(file)]
        # Without a source of the user's, what can change is the config, or the weights.
        folder = sources[0].resolve().parent if sources else Path.cwd()
        libraries = library_versions([*planner.origin.libraries, *planner.code.libraries])
        versions[planner.choice.name] = checkout_of(folder).version_of(sources, libraries)
    return versions
