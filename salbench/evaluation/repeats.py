"""Which methods are repeats: trainings of one design that differ only by chance."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from salbench.datasets.pairing import some
from salbench.errors import InputError
from salbench.evaluation.densities.names import FIT, is_reference
from salbench.evaluation.scanpaths.names import CHANCE, SACCADES

Repeats = dict[str, list[str]]  # the name of a row -> its repeats' names


def matching(patterns: Sequence[str], methods: Mapping[str, str]) -> list[str]:
    """Return the methods that any pattern names. `methods` gives each one's label.

    Fits and reference methods are no trainings, so they never match. A method that `--set` has
    renamed, as in net@size=2, also goes by its plain name, unless another method has that.
    """

    def is_named(text: str) -> bool:
        return any(text == pattern or fnmatchcase(text, pattern) for pattern in patterns)

    plain_names = Counter(name.partition("@")[0] for name in methods if not name.endswith(FIT))

    def is_renamed(name: str) -> bool:
        plain = name.partition("@")[0]
        return plain_names[plain] == 1 and is_named(plain)

    return [
        name
        for name, label in methods.items()
        if (is_named(name) or is_named(label) or is_renamed(name))
        and not is_reference(name)
        and not name.endswith((FIT, SACCADES))
        and name not in CHANCE
    ]


def find_repeats(declared: Mapping[str, Sequence[str]], methods: Mapping[str, str]) -> Repeats:
    """Return the repeats of each declared row, or raise InputError."""
    repeats = {}
    for row, patterns in declared.items():
        for pattern in patterns:
            if not matching([pattern], methods):
                raise InputError(
                    f"the repeats of {row}: {pattern!r} matches no method; "
                    f"the names are {some(list(methods), limit=12)}"
                )
        repeats[row] = matching(patterns, methods)
        if len(repeats[row]) < 2:
            raise InputError(f"{row} needs two repeats or more, and has only {repeats[row][0]}")
    check_rows(repeats, methods)
    return repeats


def check_rows(repeats: Repeats, methods: Mapping[str, str]) -> None:
    """Raise InputError if a row has a method's name, or two rows share a repeat."""
    row_of: dict[str, str] = {}
    for row, members in repeats.items():
        if not row or set(row) & set("/\\\0:,") or row.endswith((FIT, SACCADES)):
            raise InputError(f"{row!r} cannot be the name of a row of repeats")
        if row in methods or is_reference(row):
            raise InputError(f"{row} is a method, so its repeats' row needs another name")
        for member in members:
            if row_of.setdefault(member, row) != row:
                raise InputError(f"{member} is a repeat of both {row_of[member]} and {row}")


def refuse_mixed_rows(repeats: Repeats, of_scanpaths: Collection[str]) -> None:
    """Raise InputError if a row has repeats that make maps, and others that predict scanpaths."""
    for row, members in repeats.items():
        if len({member in of_scanpaths for member in members}) > 1:
            raise InputError(f"the repeats of {row} must all be maps, or all be scanpaths")


def with_fits(repeats: Repeats, methods: Sequence[str]) -> Repeats:
    """Add the rows `ROW+fit` and `ROW+saccades`, and keep those with all repeats in `methods`."""
    found = {}
    for row, members in repeats.items():
        for suffix in ("", FIT, SACCADES):
            derived = [member + suffix for member in members]
            if set(derived) <= set(methods):
                found[row + suffix] = derived
    return found
