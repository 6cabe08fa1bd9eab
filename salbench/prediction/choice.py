"""A method as a user names it, with its parameters."""

import re
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from salbench.algorithms.catalogue import ENTRY_POINTS, METHODS
from salbench.algorithms.method import built_in
from salbench.cache.files import digest
from salbench.errors import InputError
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
    own: OwnMethod | None = None  # None for a built-in method
    changed: dict[str, Any] = {}
    seed: int = 0
    group: str = ""
    parent: str = ""  # the method of the run that a variant is compared with
    kinds: list[Kind] = KINDS

    @property
    def settings(self) -> dict[str, Any]:
        return (self.own.parameters if self.own else {}) | self.changed

    @property
    def is_folder(self) -> bool:
        return self.own is not None and self.own.maps is not None

    @property
    def is_packaged(self) -> bool:
        return self.base in PACKAGED

    def fetch_weights(self) -> None:
        """Get what a packaged method needs, or say in one line what is missing."""
        if self.is_packaged:
            PACKAGED[self.base].check(self.settings)

    def for_kind(self, kind: str) -> "Choice":
        """A packaged method is another function on each kind of data set."""
        if not self.is_packaged:
            return self
        return self.model_copy(update={"own": _packaged(self.base, kind)})


def named(reference: str, seed: int = 0) -> Choice:
    """A built-in or installed method, file.py:function, module:function or a folder of maps."""
    if reference in METHODS:
        return Choice(name=reference, label=METHODS[reference].label, base=reference, seed=seed)
    if reference in PACKAGED:
        own, label = _packaged(reference, "objects"), PACKAGED[reference].label
        return Choice(name=reference, label=label, base=reference, own=own, seed=seed)
    if installed := entry_points(group=ENTRY_POINTS, name=reference):
        label, own = reference, OwnMethod(function=installed[reference].value)
    elif reference and Path(reference).expanduser().is_dir():
        label, own = Path(reference).expanduser().resolve().name, OwnMethod(maps=Path(reference))
    elif ":" in reference:
        label, own = reference.rpartition(":")[2], OwnMethod(function=reference)
    else:
        raise InputError(
            f"unknown method {reference!r}; give file.py:function, a folder of maps, "
            f"or one of {', '.join([*METHODS, *PACKAGED])}"
        )
    name = free_name(label)
    return Choice(name=name, label=name, base=name, own=own, seed=seed)


def is_taken(name: str) -> bool:
    return name in METHODS or name in PACKAGED


def free_name(wanted: str) -> str:
    return check_name(f"own-{wanted}" if is_taken(wanted) else wanted)


def check_name(name: str) -> str:
    if not name or name[0] == "." or set(name) & set("/\\\0") or len(name.encode()) > 200:
        raise InputError(f"{name!r} cannot be the name of a folder")
    return name


def with_settings(choice: Choice, settings: Mapping[str, Any]) -> Choice:
    """The method with other parameters, under a name that says how it differs."""
    if not settings:
        return choice
    if choice.own:
        before, after = choice.settings, choice.settings | dict(settings)
    else:
        before, after = (
            built_in(choice.base, choice.changed | dict(extra)).parameters.model_dump(mode="json")
            for extra in ({}, settings)
        )
    changed = {
        key: after[key] for key in sorted(after) if key not in before or before[key] != after[key]
    }
    if not changed:
        return choice
    pairs = [f"{key}={value}" for key, value in changed.items()]
    suffix = "@".join(pairs)
    if len(suffix) > 80 or not re.fullmatch(r"[\w.=@+-]+", suffix):
        suffix = (
            re.sub(r"[^\w.=@+-]+", "_", suffix, flags=re.ASCII)[:70] + "~" + digest(changed)[:8]
        )
    return choice.model_copy(
        update={
            "name": f"{choice.name}@{suffix}",
            "label": f"{choice.label} ({', '.join(pairs)})",
            "changed": choice.changed | changed,
        }
    )


def _packaged(name: str, kind: str) -> OwnMethod:
    use = PACKAGED[name].kinds[kind]
    return OwnMethod(function=use.function, parameters=use.parameters, **use.declarations)
