"""Telling which of the methods given to `evaluate` predict scanpaths."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from salbench.datasets.predicted import holds_scanpaths
from salbench.errors import InputError
from salbench.evaluation.densities.names import CENTER_FITTED, FIT, HUMAN
from salbench.evaluation.map_folders import NamedFolders, name_folders
from salbench.evaluation.scanpaths.names import SACCADES
from salbench.evaluation.scanpaths.request import refuse_base


@dataclass(frozen=True)
class GivenMethods:
    maps: NamedFolders  # with the folders that only lend their maps, which are not `listed`
    listed: list[str]  # all the methods, in the user's order
    tables: dict[str, Path]
    saccades: dict[str, str]  # such as "bms+saccades" -> "bms"

    @property
    def of_scanpaths(self) -> list[str]:
        return [*self.tables, *self.saccades]

    @property
    def has_maps(self) -> bool:
        """Whether any maps are scored. Beside nothing but scanpaths, `human` means theirs."""
        asks_for_maps = self.maps.ig_baseline or set(self.maps.listed) - {HUMAN}
        return bool(asks_for_maps) or not self.of_scanpaths

    @property
    def lenders(self) -> set[str]:
        """The folders that are only there for `NAME+saccades`."""
        scored = {*self.maps.listed, self.maps.ig_baseline.removesuffix(FIT)}
        return set(self.saccades.values()) - scored - {CENTER_FITTED}


def name_methods(given: Sequence[str | Path], ig_baseline: str | None) -> GivenMethods:
    """Name each method, as `name_folders` names folders of maps."""
    bases = [_without_saccades(each) for each in given]
    named = name_folders(bases, ig_baseline)
    tables = {name: path for name, path in named.folders.items() if holds_scanpaths(path)}
    listed, saccades = [], {}
    for each, base in zip(given, bases, strict=True):
        name = named.name_of(base)
        if base != each:
            refuse_base(name, is_map=name in (*named.folders, CENTER_FITTED) and name not in tables)
            saccades[name + SACCADES] = name
        listed.append(name if base == each else name + SACCADES)
    if taken := saccades.keys() & named.folders.keys():
        raise InputError(f"two methods are called {min(taken)}; rename the folder")
    maps = NamedFolders(
        listed=[name for name in named.listed if name in listed and name not in tables],
        folders={name: path for name, path in named.folders.items() if name not in tables},
        ig_baseline=named.ig_baseline,
    )
    return GivenMethods(maps, list(dict.fromkeys(listed)), tables, saccades)


def _without_saccades(method: str | Path) -> str | Path:
    if not str(method).endswith(SACCADES) or Path(method).expanduser().exists():
        return method
    base = str(method).removesuffix(SACCADES)
    return Path(base) if isinstance(method, Path) else base
