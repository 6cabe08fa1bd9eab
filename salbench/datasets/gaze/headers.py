"""Which column of a table is which: plain titles, and those of EyeLink, Tobii and SMI."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from salbench.errors import InputError

# Titles in lower case without spaces, punctuation or units, the likeliest first.
_TITLES = {
    "image": (
        "image presentedmedianame medianame stimuliname stimulus presentedstimulusname imagename "
        "imagefile imagefilename img stimulusname stimulusfile stim picture filename"
    ),
    "observer": (
        "observer participantname participant recordingsessionlabel subject observerid "
        "participantid subjectid subj recordingname"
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
}
_EVENT_TITLES = "eyemovementtype gazeeventtype eventtype category event type"
_TOBII_AXES = ("fixationpoint{}", "mappedfixationpoint{}")
_SCREEN_AXES = ("currentfix{}", "fixationposition{}", *_TOBII_AXES)
_AXES = ("{}", *_SCREEN_AXES, "fix{}", "fixation{}")
_UNIT = re.compile(r"\s*[\[(].*[\])]\s*$")
_LONGEST_TITLE = 255  # the time to find a unit grows with the square of the length
# Titles that `columns` may give, for what a file's or a sheet's name says.
OUTER_TITLES = ("file", "sheet")


@dataclass(frozen=True)
class Header:
    places: dict[str, int]  # role -> column; OUTER_TITLES are -2 and -1
    event_places: list[int]  # columns that may say which rows are fixations
    titles: list[str]
    is_plain: bool  # the titles are x and y, so that every row must be a fixation
    is_tobii: bool
    in_shares: bool
    on_screen: bool


def find_header(
    titles: Sequence[str], given: Mapping[str, str], wants_pixels: bool, where: str
) -> Header | None:
    """The roles of a row's cells, if it is a header. `given` are the user's titles."""
    titles = [title[:_LONGEST_TITLE] for title in titles]
    exact = [_simple(title) for title in titles]
    keys = [_simple(_UNIT.sub("", title)) for title in titles]
    places = {}
    for role, title in given.items():
        wanted = _simple(title)
        if wanted in exact or wanted in keys:
            places[role] = (exact if wanted in exact else keys).index(wanted)
        elif wanted in OUTER_TITLES:
            places[role] = OUTER_TITLES.index(wanted) - len(OUTER_TITLES)
    for axis in "xy":
        if axis not in given and (found := _axis(axis, keys, exact, wants_pixels)) is not None:
            places[axis] = found
    if "x" not in places or "y" not in places:
        return None
    for role, known in _TITLES.items():
        if role not in given and (free := _places(known, keys, places)):
            places[role] = free[0]
    if lacking := [title for role, title in given.items() if role not in places]:
        raise InputError(f"{where} has no column {lacking[0]!r}, only {_listed(titles)}")
    if "image" not in places:
        raise InputError(
            f"{where} has no header for the image's name among {_listed(titles)}; "
            "pass --columns image=TITLE"
        )
    if any(exact.count(exact[places[r]]) > 1 for r in ("image", "x", "y") if places[r] >= 0):
        raise InputError(f"{where}: image, x or y heads two columns")
    x = keys[places["x"]]
    events = [places.pop("event")] if "event" in places else _places(_EVENT_TITLES, keys, places)
    unit = exact[places["x"]].removeprefix(x)
    return Header(
        places,
        events,
        list(titles),
        is_plain=x == "x",
        is_tobii=x in [axis.format("x") for axis in _TOBII_AXES],
        in_shares=unit == "mcsnorm",
        on_screen=x in [axis.format("x") for axis in _SCREEN_AXES] and "mcs" not in unit,
    )


def _axis(axis: str, keys: list[str], exact: list[str], wants_pixels: bool) -> int | None:
    """Tobii exports several systems. Those of the medium (MCS) need no word about the screen."""

    def rank(place: int) -> tuple[bool, bool]:
        unit = exact[place].removeprefix(keys[place])
        if wants_pixels:
            return "norm" in unit, "mcs" in unit
        return "mcs" not in unit, "norm" in unit

    for pattern in _AXES:
        same = [place for place, key in enumerate(keys) if key == pattern.format(axis)]
        if same := [place for place in same if not exact[place].endswith(("mm", "deg"))]:
            return min(same, key=rank)
    return None


def _places(known: str, keys: list[str], taken: Mapping[str, int]) -> list[int]:
    places = [keys.index(key) for key in known.split() if key in keys]
    return [place for place in places if place not in taken.values()]


def _simple(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower()) or title.strip()


def _listed(titles: Sequence[str]) -> str:
    return ", ".join(repr(title) for title in titles[:30] if title)
