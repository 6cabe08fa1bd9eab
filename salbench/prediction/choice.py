"""A method as a user names it, with its parameters."""

import re
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from salbench.algorithms.catalogue import ENTRY_POINTS, METHODS
from salbench.algorithms.method import built_in
from salbench.archives.paths import as_unpacked, is_folder
from salbench.cache.files import digest
from salbench.datasets.predicted import holds_scanpaths, without_table_suffix
from salbench.errors import InputError
from salbench.evaluation.densities.names import RESERVED
from salbench.evaluation.scanpaths.names import SACCADES
from salbench.frozen import Frozen
from salbench.neural.catalogue import METHODS as PACKAGED
from salbench.prediction.declarations import OwnMethod

Kind = Literal["objects", "fixations"]
KINDS: list[Kind] = ["objects", "fixations"]


class Choice(Frozen):
    """All that is needed to build a method and to name its results."""

    name: str
    label: str
    base: str
    definition: OwnMethod | None = None  # where its code or maps are; None for a built-in method
    changed: dict[str, Any] = {}  # the parameters that differ from those of `base`
    seed: int = 0
    group: str = ""  # the ablation that it belongs to
    parent: str = ""  # the method of the run that a variant is compared with
    kinds: list[Kind] = KINDS

    @property
    def settings(self) -> dict[str, Any]:
        return (self.definition.parameters if self.definition else {}) | self.changed

    @property
    def is_folder(self) -> bool:
        return self.definition is not None and self.definition.maps is not None

    @property
    def is_table(self) -> bool:
        """Whether it is a file of predicted scanpaths."""
        return self.definition is not None and self.definition.scanpaths is not None

    @property
    def is_packaged(self) -> bool:
        """Whether it comes with salbench but is written as a user's method is, like `dinov2`."""
        return self.base in PACKAGED

    @property
    def is_code(self) -> bool:
        """Whether it is a function or an ONNX model, whose exact values are scored."""
        return self.definition is not None and not self.is_folder and not self.is_table

    def refuse_if_folder(self) -> None:
        if self.is_folder:
            raise InputError(f"{self.name} is a folder of maps, not a method that can be run")
        if self.is_table:
            raise InputError(f"{self.name} is a file of scanpaths, not a method that can be run")

    def without_presentation(self) -> "Choice":
        """Return it without what only tables show, so that a new label redoes no work."""
        definition = self.definition and self.definition.model_copy(update={"label": None})
        blank: dict[str, Any] = {
            "label": "",
            "group": "",
            "parent": "",
            "kinds": [],
            "definition": definition,
        }
        return self.model_copy(update=blank)

    def fetch_weights(self) -> None:
        """Get what a packaged method needs, or say in one line what is missing."""
        if self.is_packaged:
            PACKAGED[self.base].check(self.settings)

    def for_kind(self, kind: str) -> "Choice":
        """Return the method for one kind of data set. A packaged one has a function for each."""
        if not self.is_packaged:
            return self
        return self.model_copy(update={"definition": _packaged(self.base, kind)})


def named(reference: str, seed: int = 0) -> Choice:
    """Find a built-in or installed method, file.py:function, module:function or a folder."""
    if reference in METHODS:
        return Choice(name=reference, label=METHODS[reference].label, base=reference, seed=seed)
    if reference in PACKAGED:
        own, label = _packaged(reference, "objects"), PACKAGED[reference].label
        return Choice(name=reference, label=label, base=reference, definition=own, seed=seed)
    if installed := entry_points(group=ENTRY_POINTS, name=reference):
        label, own = reference, OwnMethod(function=installed[reference].value)
    elif reference and holds_scanpaths(reference):
        file = Path(reference).expanduser()
        label, own = without_table_suffix(file.absolute()).name, OwnMethod(scanpaths=file)
    elif reference and is_folder(folder := Path(reference).expanduser()):
        label, own = as_unpacked(folder).resolve().name, OwnMethod(maps=Path(reference))
    elif reference.endswith(SACCADES):
        raise InputError(
            f"{reference} predicts scanpaths; list it in `run` or `evaluate`, as it is"
        )
    elif ":" in reference:
        label, own = reference.rpartition(":")[2], OwnMethod(function=reference)
    else:
        raise InputError(
            f"unknown method {reference!r}; give file.py:function, a folder of maps, "
            f"or one of {', '.join([*METHODS, *PACKAGED])}"
        )
    name = free_name(label)
    return Choice(name=name, label=name, base=name, definition=own, seed=seed)


def is_taken(name: str) -> bool:
    return name in METHODS or name in PACKAGED or name in RESERVED


def free_name(wanted: str) -> str:
    """Return a name for a user's method that none of salbench's methods has."""
    return check_name(f"own-{wanted}" if is_taken(wanted) else wanted)


def check_name(name: str) -> str:
    if not name or name[0] == "." or set(name) & set("/\\\0") or len(name.encode()) > 200:
        raise InputError(f"{name!r} cannot be the name of a folder")
    return name


def with_settings(choice: Choice, settings: Mapping[str, Any]) -> Choice:
    """Return the method with other parameters, under a name that says how it differs."""
    if not settings:
        return choice
    before, after = _parameters(choice, {}), _parameters(choice, settings)
    changed = {
        key: after[key] for key in sorted(after) if key not in before or before[key] != after[key]
    }
    if not changed:
        return choice
    pairs = [f"{key}={value}" for key, value in changed.items()]
    suffix = "@".join(pairs)
    # The name is also that of a folder.
    if len(suffix) > 80 or not re.fullmatch(r"[\w.=@+-]+", suffix):
        readable = re.sub(r"[^\w.=@+-]+", "_", suffix, flags=re.ASCII)[:70]
        suffix = f"{readable}~{digest(changed)[:8]}"
    return choice.model_copy(
        update={
            "name": f"{choice.name}@{suffix}",
            "label": f"{choice.label} ({', '.join(pairs)})",
            "changed": choice.changed | changed,
        }
    )


def _parameters(choice: Choice, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return a method's parameters with these settings, and a built-in one's defaults too."""
    if choice.definition:
        return choice.settings | dict(settings)
    return built_in(choice.base, choice.changed | dict(settings)).parameters.model_dump(mode="json")


def _packaged(name: str, kind: str) -> OwnMethod:
    use = PACKAGED[name].kinds[kind]
    return OwnMethod(function=use.function, parameters=use.parameters, **use.declarations)
