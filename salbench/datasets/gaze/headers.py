"""Which column of a table is which, by its titles or by the positions that the user gives."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from salbench.datasets.gaze.recording import LAYOUT
from salbench.datasets.gaze.trackers import (
    FORMATS,
    NO_DETECTION,
    PLAIN,
    SAMPLE_EXPORTS,
    TableFormat,
    format_with,
)
from salbench.datasets.options import COLUMN_ROLES, COMPARED
from salbench.errors import InputError

# Titles in lower case without spaces, punctuation or units, the likeliest first.
_TITLES = {
    "image": (
        "image presentedmedianame medianame stimuliname stimulus presentedstimulusname imagename "
        "imagefile imagefilename img stimulusname stimulusfile stim picture filename"
    ),
    "observer": (
        "observer participantname participant recordingsessionlabel subject observerid "
        "participantid subjectid subj recordingname subjectnumber"
    ),
    "group": "group participantgroup observergroup",
    "trial": "trialindex trial triallabel trialid recordingname",
    "order": (
        "currentfixindex fixationindex eyemovementtypeindex order fixindex fixationnumber index"
    ),
    "start": (
        "currentfixstart eventstarttrialtime fixationstart start onset starttime "
        "recordingtimestamp timestamp time"
    ),
    "duration": (
        "currentfixduration gazeeventduration eyemovementeventduration eventduration "
        "fixationduration duration fixduration"
    ),
    "eye": "eyelr",
    "task": "task",
}
_LABEL_TITLES = {
    title for role in ("image", "observer", "group") for title in _TITLES[role].split()
}
_EVENT_TITLES = "eyemovementtype gazeeventtype eventtype category event type"
_UNIT = re.compile(r"\s*[\[(].*[\])]\s*$")
_LONGEST_TITLE = 255  # the time to find a unit grows with the square of the length
# Titles that `columns` may give, for what the name of a file, its folder or its sheet says.
OUTER_TITLES = ("recording", "path", "folder", "file", "sheet")


@dataclass(frozen=True)
class Header:
    """The columns of a table of fixations. A role, such as "x" or "observer", is what one holds."""

    places: dict[str, int]  # role -> column; OUTER_TITLES are below 0
    event_places: list[int]  # columns that may say which rows are fixations
    titles: list[str]  # empty if the table has none
    format: TableFormat
    in_shares: bool = False
    on_screen: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether every row must be a fixation."""
        return self.format is PLAIN

    def milliseconds(self, role: str) -> float | None:
        """Return the unit of a column of times, if the format states it."""
        own_titles = self.format.titles.get(role, "").split()
        if role in self.places and _key(self.title_of(role)) in own_titles:
            return self.format.milliseconds.get(role)
        return None

    def described(self) -> dict[str, str]:
        """Return the title of each role's column, for the user."""
        roles = [role for role in (*COLUMN_ROLES, "eye", "valid", *LAYOUT) if role in self.places]
        titles = {role: self.title_of(role) for role in roles}
        return {role: title for role, title in titles.items() if not title.startswith("shown ")}

    def title_of(self, role: str) -> str:
        place = self.places[role]
        if place < 0:
            return f"the name of the {OUTER_TITLES[place]}"
        return self.titles[place] if self.titles else f"column {place + 1}"


def are_positions(given: Mapping[str, str]) -> bool:
    """Return whether the user names x and y by position, so that the table needs no header."""
    return all(_position(given.get(axis, "")) is not None for axis in "xy")


def header_by_position(given: Mapping[str, str], width: int, where: str) -> Header:
    """Return the roles of the columns in a table without titles."""
    places = {}
    for role, title in given.items():
        place = _outer_place(title) or _position(title)
        if place is None or place >= width:
            raise InputError(
                f"{where} has no titles, and {width} columns; give {role} a position from 1"
            )
        places[role] = place
    if "image" not in places:
        raise InputError(
            f"{where} has no titles; add the image's position to --columns, or image=file if "
            "each file is named after its image"
        )
    events = [places.pop("event")] if "event" in places else []
    return Header(places, events, [], PLAIN)


def find_header(
    titles: Sequence[str], given: Mapping[str, str], wants_pixels: bool, where: str
) -> Header | None:
    """Return the roles of a row's cells, if it is a header. `given` are the user's titles."""
    titles = [title[:_LONGEST_TITLE] for title in titles]
    exact = [_simple(title) for title in titles]
    keys = _keys(titles)
    places = _given_places(given, titles)
    for axis in "xy":
        if axis not in given and (found := _axis(axis, keys, exact, wants_pixels)) is not None:
            places[axis] = found
    if "x" not in places or "y" not in places:
        return None
    x = keys[places["x"]]
    table_format, unit = format_with(x), exact[places["x"]].removeprefix(x)
    if table_format.last_row_counts and "gazetimestamp" in keys:
        refuse_samples(titles, where)

    on_screen = table_format.is_tracker and "mcs" not in unit
    in_pixels = [
        "" if title.endswith("mm") else key for title, key in zip(exact, keys, strict=True)
    ]
    _add_known_places(places, in_pixels, table_format, given, on_screen)
    if lacking := [title for role, title in given.items() if role not in places]:
        raise InputError(f"{where} has no column {lacking[0]!r}, only {_listed(titles)}")
    if "image" not in places:
        raise InputError(
            f"{where} has no header for the image's name among {_listed(titles)}; "
            "pass --columns image=TITLE, or image=file if each file is named after its image"
        )
    if any(exact.count(exact[places[r]]) > 1 for r in ("image", "x", "y") if places[r] >= 0):
        raise InputError(f"{where}: image, x or y heads two columns")
    events = [places.pop("event")] if "event" in places else _places(_EVENT_TITLES, keys, places)
    in_shares = table_format.in_shares or unit == "mcsnorm"
    return Header(places, events, list(titles), table_format, in_shares, on_screen)


def with_file_as_observer(header: Header) -> Header:
    """Let the recording's name stand for the observer, if each such file is one person's."""
    if not header.format.file_is_observer or "observer" in header.places:
        return header
    return replace(header, places=header.places | {"observer": -len(OUTER_TITLES)})


def refuse_samples(titles: Sequence[str], where: str) -> None:
    """Raise InputError if these are the titles of a tracker's raw gaze samples."""
    for title in titles:
        if export := SAMPLE_EXPORTS.get(_key(title[:_LONGEST_TITLE])):
            raise InputError(f"{where} has gaze samples, and {NO_DETECTION}; {export}")


def names_an_image(title: str) -> bool:
    return _key(title[:_LONGEST_TITLE]) in _TITLES["image"].split()


def place_of_role(role: str, titles: Sequence[str]) -> int | None:
    """Return the likeliest column for a role, if any title suits it."""
    keys = _keys([title[:_LONGEST_TITLE] for title in titles])
    return next(iter(_places(_TITLES[role], keys, {})), None)


def place_of_title(title: str, titles: Sequence[str]) -> int | None:
    """Return the column that the user means by a title: as it is typed, or else the most alike."""
    for spelt in (str.strip, str.casefold, _simple, _key):
        wanted = _simple(title) if spelt is _key else spelt(title)
        if wanted in (spellings := [spelt(each[:_LONGEST_TITLE]) for each in titles]):
            return spellings.index(wanted)
    return None


def _keys(titles: Sequence[str]) -> list[str]:
    """Return each title without its unit. "Group (old)" stays whole if there is a "Group" too."""
    whole = [_simple(title) for title in titles]
    plain_labels = _LABEL_TITLES.intersection(whole)
    keys = map(_key, titles)
    return [each if key in plain_labels else key for each, key in zip(whole, keys, strict=True)]


def _given_places(given: Mapping[str, str], titles: Sequence[str]) -> dict[str, int]:
    """Return the column of each role that the user has named."""
    places = {}
    for role, title in given.items():
        position = _position(title)
        if (place := place_of_title(title, titles)) is not None:
            places[role] = place
        elif role not in ("x", "y") and (outer := _outer_place(title)):
            places[role] = outer
        elif position is not None and position < len(titles):
            places[role] = position
    return places


def _add_known_places(
    places: dict[str, int],
    keys: list[str],
    table_format: TableFormat,
    given: Mapping[str, str],
    on_screen: bool,
) -> None:
    """Give each role that the user has not named the likeliest column."""
    own_places = {}
    for role in {*_TITLES, *table_format.titles} - given.keys():
        # One of these may have a second role, as Gazepoint's medium is the image and the trial.
        if found := _places(table_format.titles.get(role, ""), keys, {}):
            own_places[role] = found[0]
    for role, known in _TITLES.items():
        if role in given or role in own_places:
            continue
        if free := _places(known, keys, places):
            places[role] = free[0]
    for role in sorted(own_places):
        if on_screen or role not in LAYOUT:
            places[role] = own_places[role]


def _axis(axis: str, keys: list[str], exact: list[str], wants_pixels: bool) -> int | None:
    """Return the column of x or y, or None if there is none.

    Tobii exports several coordinate systems. Those of the medium (MCS) are preferred, since they
    need no options about the screen.
    """

    def rank(place: int) -> tuple[bool, bool]:
        unit = exact[place].removeprefix(keys[place])
        if wants_pixels:
            return "norm" in unit, "mcs" in unit
        return "mcs" not in unit, "norm" in unit

    # A recording's trial variables may be called x and y, so its own titles come first.
    for pattern in ("efix{}", *(pattern for each in FORMATS for pattern in each.axes)):
        same = [place for place, key in enumerate(keys) if key == pattern.format(axis)]
        if same := [place for place in same if not exact[place].endswith(("mm", "deg"))]:
            return min(same, key=rank)
    return None


def _places(known: str, keys: list[str], taken: Mapping[str, int]) -> list[int]:
    """Return the free columns that have one of the `known` titles, the likeliest first."""
    places = [keys.index(key) for key in known.split() if key in keys]
    # Comparing by a column must not take it from its usual role.
    used = [place for role, place in taken.items() if role != COMPARED]
    return [place for place in places if place not in used]


def _outer_place(title: str) -> int | None:
    """Return the negative place that stands for one of `OUTER_TITLES`, or else None."""
    wanted = _simple(title)
    return OUTER_TITLES.index(wanted) - len(OUTER_TITLES) if wanted in OUTER_TITLES else None


def _position(title: str) -> int | None:
    """Return the column that a number from 1 stands for."""
    return int(title) - 1 if re.fullmatch(r"[1-9][0-9]{0,5}", title) else None


def _key(title: str) -> str:
    """Return a title as `_simple` does, and without its unit."""
    return _simple(_UNIT.sub("", title))


def _simple(title: str) -> str:
    """Return a title in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", title.lower()) or title.strip()


def _listed(titles: Sequence[str]) -> str:
    """List the titles, without those that salbench gave to a recording's own values."""
    shown = [title for title in titles if title and not title.startswith(("EFIX ", "shown "))]
    return ", ".join(map(repr, shown[:30]))
