"""Taking out of any text what would tell a reviewer who made the results."""

import getpass
import platform
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from salbench.algorithms.catalogue import METHODS
from salbench.datasets.sources import SOURCES
from salbench.errors import InputError
from salbench.evaluation.densities.names import REFERENCES
from salbench.metrics import METRICS, PROTOCOLS
from salbench.reports.last_report import LastReport
from salbench.runs.record import RunRecord

NOBODY = "anonymous"
_NO_ADDRESS = "https://example.invalid"

_URL = r"\b[a-z][a-z0-9+]*://[^\s'\",;)]+"
# A host has a letter or four numbers, unlike the 0.5 of `F@0.5:0.95`.
_HOST = r"(?:[\d.-]*[a-z][\w.-]*|\d+(?:\.\d+){3})"
_REMOTE = rf"\b[\w.+-]+@{_HOST}:[^\s'\",;)]+"
_EMAIL = r"\b[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b"
_ADDRESS = re.compile(f"{_URL}|{_REMOTE}|{_EMAIL}", re.IGNORECASE)
# Without a drive's letter, backslashes are LaTeX.
_ABSOLUTE_PATH = re.compile(
    r"(?<![\w/.)\]}])(?:(?:~[\w.-]*)?(?:/[\w.@+=~-]+){2,}|[A-Za-z]:(?:[/\\]+[\w.@+=~-]+)+)"
)
_HOME = re.compile(r"[/\\](?:home|Users)[/\\]+([^/\\\n'\"]+)[/\\]")
# A name such as `net@weights=_home_me_1.pt~0a1b2c3d` spells out a path, and ends in its digest.
_SPELLED_OUT = re.compile(r"@[\w.=@+-]+(~[0-9a-f]{8})")
_WORD = re.compile(r"[\w.+-]+")
# Many machines have these, so they name no one. Some are also plain words in our remarks.
_COMMON_NAMES = {"root", "user", "admin", "ubuntu", "runner", "jovyan", "localhost", "shared"}


class Anonymiser:
    """Shortens paths to their ends, and replaces addresses and the names of users and machines."""

    def __init__(self, settings: Iterable[Any], directory: Path) -> None:
        """`settings` are the values in which a user gives paths, such as the config.

        Paths are looked for there first, because a sentence does not show where one ends if it has
        spaces, or where one starts if it is relative to `directory`.
        """
        texts = {text for each in settings for text in _texts_in(each)}
        paths = [text for text in texts if _is_path(text, directory)]
        self._ends = {path: _distinct_end(path, paths) for path in paths}
        if directory.name:  # which is often the name of the user's repository
            self._ends[str(directory)] = "."
        self._paths = _any_of(self._ends, before=r"(?<![\w/.-])", after=r"(?![\w/-])")
        folders = [path for path in self._ends if path.startswith(("/", "~"))]
        self._folders = _any_of(folders, before=r"(?<![\w/.-])", after="(?=/)")
        names = {getpass.getuser(), Path.home().name, platform.node()}
        names |= {platform.node().partition(".")[0], *_HOME.findall("\n".join(texts))}
        names = {name for name in names if name[1:] and not name.isdigit()} - _COMMON_NAMES
        bounds = {"before": r"(?i)(?<![^\W_])", "after": r"(?![^\W_])"}
        self._names = _any_of(names, **bounds)
        self._full_names = _any_of((name for name in names if " " in name), **bounds)

    def text(self, text: str) -> str:
        text = _ADDRESS.sub(_NO_ADDRESS, _SPELLED_OUT.sub(r"@\1", text))
        text = self._paths.sub(lambda found: self._ends[found[0]], text)
        # Without the spaces in its folder's path, the next line finds a file's path whole.
        text = self._folders.sub("/folder", text)
        text = _ABSOLUTE_PATH.sub(lambda found: _parts(found[0])[-1], text)
        text = self._full_names.sub(NOBODY, text)
        return _WORD.sub(self._word, text) if self._names.search(text) else text

    def values(self, value: Any) -> Any:
        """Return what JSON can hold, with all its texts and keys made anonymous."""
        if isinstance(value, dict):
            changed = {self.values(key): self.values(each) for key, each in value.items()}
            if len(changed) < len(value):
                raise InputError(
                    f"two of {', '.join(map(str, value))} differ only in a path or a person's "
                    "name; rename one, and run again"
                )
            return changed
        if isinstance(value, list):
            return [self.values(each) for each in value]
        return self.text(value) if isinstance(value, str) else value

    def _word(self, found: re.Match[str]) -> str:
        # Someone may be called Max, and `max_f` must stay a metric.
        is_ours = found[0].rstrip(".") in _our_words()
        return found[0] if is_ours else self._names.sub(NOBODY, found[0])


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _is_path(text: str, directory: Path) -> bool:
    """Return whether a text is a path, and not a label such as "w/o attention"."""
    if len(_parts(text)) < 2 or _ADDRESS.match(text):
        return False
    starts_as_one = re.match(r"(~[\w.-]*|\.{0,2})/|[A-Za-z]:[/\\]", text)
    ends_as_one = re.fullmatch(r"[^=()]*/[^=()]*\w\.[A-Za-z]\w*(:\w+)?", text)
    return bool(starts_as_one or ends_as_one) or (len(text) < 255 and (directory / text).exists())


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(path.replace("\\", "/")).parts


def _distinct_end(path: str, paths: Iterable[str]) -> str:
    """Return a path's last part, or as many as tell it from the others, as of checkpoints."""
    parts = [part for part in _parts(path) if part != "/"]
    others = [list(_parts(other)) for other in paths]
    # The same file may be given both as a relative and as an absolute path.
    others = [o for o in others if o[-len(parts) :] != parts and parts[-len(o) :] != o]
    count = 1
    while any(other[-count:] == parts[-count:] for other in others):
        count += 1
    return "/".join(parts[-count:])


def _any_of(texts: Iterable[str], *, before: str, after: str) -> re.Pattern[str]:
    """Return a pattern that finds any of these texts, and prefers the longest."""
    longest_first = sorted(texts, key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"  # which matches nothing
    return re.compile(f"{before}(?:{choices}){after}")


@cache
def _our_words() -> frozenset[str]:
    """Return the names that salbench gives a meaning to."""
    words = {*METRICS, *METHODS, *PROTOCOLS, *SOURCES, *REFERENCES}
    schemas = [RunRecord.model_json_schema(), LastReport.model_json_schema()]
    conventions = [protocol.conventions for protocol in PROTOCOLS.values()]
    return frozenset({*words, *_texts_in([schemas, conventions])})
