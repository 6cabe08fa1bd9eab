"""Which observers belong to which of the groups that are to be compared."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from itertools import combinations
from pathlib import Path

from salbench.datasets.formats.cells import UNREADABLE, parse_sheets, split_at_header
from salbench.datasets.gaze.headers import place_of_role, place_of_title
from salbench.datasets.gaze.recording import Gaze, Recording, checked_label
from salbench.datasets.gaze.sheets import MISSING
from salbench.datasets.gaze.stimuli import whole_number
from salbench.datasets.options import TruthOptions
from salbench.datasets.pairing import some
from salbench.errors import InputError

MAX_GROUPS = 6  # every pair gets a table
Memberships = Iterable[tuple[str, str]]  # pairs of an observer and a group
_NO_GROUP = ""
_ROWS_ABOVE_HEADER = 20  # at most, such as a title
_IF_TWO_PEOPLE = "If they are two people, pass --numbered-in-groups"


def find_groups(
    images: Mapping[str, Gaze], recording: Recording | None, options: TruthOptions, source: str
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the observers of each group, and remarks on them. `images` has the chosen fixations.

    Groups keep the order of the user's lists or table of observers. A column's are sorted.
    """
    seen = {name: gaze for name, gaze in images.items() if len(gaze.points)}
    observers, remarks = _observers_in(seen, source)
    advice = "Name each observer in one group only"
    if isinstance(options.observer_groups, dict):
        are_all_present = not (options.observers or options.groups)
        memberships = _from_lists(options.observer_groups, observers, are_all_present, source)
    elif options.observer_table:
        memberships = _from_table(options.observer_table, options.observer_groups, observers)
    else:
        assert recording, "a column is refused without a table of fixations"
        memberships = sorted(recording.memberships, key=lambda pair: pair[::-1])
        advice = _IF_TWO_PEOPLE

    group_of: dict[str, str] = {}
    for observer, group in memberships:
        if observer not in observers:
            continue
        if UNREADABLE in group:
            table = options.observer_table or source
            raise InputError(f"{table}: a group's name is not UTF-8; save as CSV UTF-8")
        group = _NO_GROUP if group.lower() in MISSING else group
        if (earlier := group_of.setdefault(observer, group)) == group:
            continue
        if _NO_GROUP in (earlier, group):
            raise InputError(
                f"the observer {observer!r} is in {earlier or group!r} on some rows, and in no "
                "group on others. Fill in the group, or if they are two people, rename one"
            )
        raise InputError(
            f"the observer {observer!r} is in both {earlier!r} and {group!r}, but the test is for "
            f"different people, not for one person's conditions. {advice}"
        )
    group_of = {observer: group for observer, group in group_of.items() if group != _NO_GROUP}
    _refuse_shared_names(seen, group_of, source)

    groups: dict[str, list[str]] = {}
    for observer, group in group_of.items():
        groups.setdefault(group, []).append(observer)
    for one, other in combinations(groups, 2):
        if one.casefold() == other.casefold():
            raise InputError(f"the groups {one!r} and {other!r} differ only in case; use one name")
    if not 2 <= len(groups) <= MAX_GROUPS:
        found = f": {some([repr(group) for group in groups], 8)}" if groups else ""
        raise InputError(
            f"2 to {MAX_GROUPS} groups can be compared, but the observers of {source} "
            f"({some(sorted(observers), 3)}) are in {len(groups)}{found}"
        )
    if ungrouped := sorted(observers - group_of.keys()):
        remarks.append(f"Observers in no group: {len(ungrouped)} ({some(ungrouped, 3)}).")
    return {group: sorted(members) for group, members in groups.items()}, remarks


def _observers_in(seen: Mapping[str, Gaze], source: str) -> tuple[set[str], list[str]]:
    """Return the observers' names and remarks, if a name means one person on all the images."""
    by_image = []
    for name, gaze in seen.items():
        if gaze.observers is None:
            raise InputError(
                f"groups need the observer of every fixation, which {source} does not give for "
                f"{name}; in a table, name the column with --columns observer=TITLE"
            )
        by_image.append(frozenset(gaze.observers.tolist()))
    remarks = []
    if any(gaze.is_anonymous for gaze in seen.values()):
        # SALICON's mouse traces come from other people for each image.
        if len(set(by_image)) > 1 or any(gaze.is_traced for gaze in seen.values()):
            raise InputError(
                f"{source} does not name its observers, and they are not the same people on "
                "every image, so they cannot be put into groups"
            )
        remarks.append(
            "The file does not name its observers. Each place in an image's list, from 1, is "
            "taken for one person."
        )
    return set().union(*by_image), remarks


def _refuse_shared_names(seen: Mapping[str, Gaze], grouped: Collection[str], source: str) -> None:
    """Refuse a name that the table's own column of groups shows to be two people, perhaps."""
    first_value: dict[str, str] = {}
    for gaze in seen.values():
        if gaze.groups is None or gaze.observers is None:
            continue
        for observer, value in sorted(
            {*zip(gaze.observers.tolist(), gaze.groups.tolist(), strict=True)}
        ):
            if value and observer in grouped and first_value.setdefault(observer, value) != value:
                raise InputError(
                    f"{source} has the observer {observer!r} under both {first_value[observer]!r} "
                    f"and {value!r} in its column of groups. {_IF_TWO_PEOPLE}; if not, rename "
                    "that column"
                )


def _from_lists(
    lists: Mapping[str, Iterable[str]], observers: set[str], are_all_present: bool, source: str
) -> Memberships:
    """Yield each observer with the group whose list names them."""
    for group, patterns in lists.items():
        if group.lower() in MISSING:
            raise InputError(f"{group!r} stands for no group; give the group another name")
        for pattern in patterns:
            found = _called(pattern, observers)
            found = found or [name for name in observers if fnmatchcase(name, pattern)]
            if not found and are_all_present:
                known = some(sorted(observers), 20)
                raise InputError(f"{source} has no observer {pattern!r}, only {known}")
            yield from ((observer, checked_label(group, source)) for observer in sorted(found))


def _from_table(path: Path, title: str | None, observers: set[str]) -> Memberships:
    """Read a table with a row for each observer. It may list more of them than were recorded."""
    split = partial(split_at_header, is_header=_is_header, within=_ROWS_ABOVE_HEADER)
    sheets = parse_sheets(path, split, also_at_spaces=True)
    if not sheets:
        raise InputError(
            f"{path} needs a header with a column 'observer', 'participant' or 'id', and one for "
            "the groups"
        )
    if len(sheets) > 1:
        raise InputError(f"{path} lists observers on {len(sheets)} sheets; keep one of them")
    titles, lines = sheets[0]
    observer = _place_of_observers(titles)
    assert observer is not None
    group = place_of_title(title, titles) if title else place_of_role("group", titles)
    if not title and len(titles) == 2:
        group = 1 - observer
    if group is None:
        raise InputError(
            f"{path} has no column {title or 'group'!r}, only "
            f"{some([repr(each) for each in titles], 20)}; name one with --observer-groups TITLE"
        )
    rows = [row for _, row in lines if len(row) > max(observer, group)]
    memberships = [
        (name, checked_label(row[group], str(path)))
        for row in rows
        for name in _called(row[observer], observers)
    ]
    if not memberships:
        raise InputError(
            f"{path} lists {some([repr(row[observer]) for row in rows], 3) or 'nobody'}, but the "
            f"fixations' observers are {some(sorted(map(repr, observers)), 3)}; name them alike"
        )
    return memberships


def _is_header(row: list[str]) -> bool:
    """Return whether a row has a title for the observers, and at least one other."""
    return sum(map(bool, row)) > 1 and _place_of_observers(row) is not None


def _place_of_observers(titles: list[str]) -> int | None:
    place = place_of_role("observer", titles)
    return place_of_title("id", titles) if place is None else place


def _called(name: str, observers: set[str]) -> list[str]:
    """Return the observer of this name. A spreadsheet may have turned 007 into 7."""
    if name in observers:
        return [name]
    alike = [observer for observer in observers if whole_number(observer) == whole_number(name)]
    return alike if len(alike) == 1 else []
