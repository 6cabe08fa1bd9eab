"""EyeLink's text recording (`.asc`) as a table, with a row for each `EFIX` line.

A trial runs from one `TRIALID` message to the next, or without those from one `START` to the next.
The messages that Data Viewer reads say which image was shown, and where.
"""

import gzip
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from salbench.datasets.formats.cells import Cells, Line, decoded
from salbench.datasets.gaze.headers import names_an_image
from salbench.datasets.gaze.recording import LAYOUT
from salbench.datasets.gaze.trackers import NO_DETECTION
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError
from salbench.file_checks import MAX_UNPACKED_BYTES, reading

EYELINK_SUFFIXES = (".asc", ".asc.gz")
MAX_VARIABLES = 1000
_EVENT = re.compile(r"^(?:MSG|EFIX|START|END|EVENTS)[ \t].*", re.MULTILINE)
# A message's time, and by how many milliseconds it came after what it tells of.
_MESSAGE = re.compile(r"MSG\s+(\S+)\s+(?:(-?\d+)\s+)?(.*)")
_PLACEMENTS = {"CENTER": ("centre_x", "centre_y"), "TOP_LEFT": ("left", "top"), "FILL": ()}
# In milliseconds. A message this near the end of its trial was not sent when the image appeared.
_SENT_AFTERWARDS = 250
_AT_THE_SAME_TIME = 20
_OWN_TITLES = ["EFIX x", "EFIX y", "EFIX start", "EFIX duration", "EFIX eye", "shown since"]
_OWN_TITLES += [f"shown {role}" for role in LAYOUT] + ["EFIX trial"]
_TRIAL_INDEX = re.compile(r"[\W_]*trial[\W_]*index[\W_]*", re.IGNORECASE)

Box = tuple[float, ...]  # left, top, right and bottom


class _Fixation(NamedTuple):
    line: int
    eye: str
    start: float
    end: float
    duration: float
    x: float
    y: float


class _Image(NamedTuple):
    time: float
    file: str  # empty if the screen was cleared
    layout: dict[str, float]  # empty if it fills the screen


@dataclass
class _Trial:
    start: float = math.nan  # of its recording, or else of the trial
    end: float = math.nan  # of its recording
    display: Box | None = None  # the screen, in the coordinates of the images
    gaze: Box | None = None  # the same screen, in the coordinates of the fixations
    fixations: list[_Fixation] = field(default_factory=list)
    images: list[_Image] = field(default_factory=list)
    clearings: list[float] = field(default_factory=list)  # when the screen went blank
    variables: dict[str, str] = field(default_factory=dict)
    early_variables: set[str] = field(default_factory=set)  # sent before the recording ended


def is_eyelink_text(path: Path, start: str) -> bool:
    """Return whether a file with this first text is a recording, whatever it is called."""
    return path.name.lower().endswith(EYELINK_SUFFIXES) or start.startswith("** CONVERTED FROM")


def eyelink_table(path: Path, options: TruthOptions) -> Cells:
    """Return the recording's fixations. Each trial variable is a column."""
    trials = _trials(path)
    if not any(trial.fixations for trial in trials):
        raise InputError(
            f"{path} has no EFIX lines, and {NO_DETECTION}; convert the .edf with its events"
        )
    variables = list(dict.fromkeys(name for trial in trials for name in trial.variables))
    if len(variables) > MAX_VARIABLES:
        raise InputError(f"{path} is past the limit of {MAX_VARIABLES:,} trial variables")
    has_images = any(trial.images for trial in trials)
    if not (has_images or "image" in options.titles or any(map(names_an_image, variables))):
        others = f", or one of the trial variables {', '.join(variables[:30])}" if variables else ""
        raise InputError(
            f"{path} has no IMGLOAD messages that name the images; pass --columns image=NAME, "
            "where NAME is TRIAL_INDEX for the trial's number from 1, or file for the file's "
            f"name{others}"
        )
    index_title = "" if any(map(_TRIAL_INDEX.fullmatch, variables)) else "TRIAL_INDEX"
    titles = [*_OWN_TITLES, index_title, "IMGLOAD" if has_images else "", *variables]

    def lines() -> Iterator[Line]:
        yield 1, titles
        for index, trial in enumerate(trials):  # the first is what comes before trial 1
            values = [trial.variables.get(name, "") for name in variables]
            for line, cells, image in _rows(trial, options, path):
                yield line, [*cells, str(index), str(index or ""), image, *values]

    return Cells(str(path), "", lines(), ".")


def _trials(path: Path) -> list[_Trial]:
    """Split a recording into trials. The first entry holds what comes before trial 1."""
    text = _read_text(path)
    has_ids = bool(re.search(r"^MSG\s.*\sTRIALID\b", text, re.MULTILINE))
    trials = [_Trial()]
    line, position = 1, 0
    for match in _EVENT.finditer(text):
        line += text.count("\n", position, match.start())
        position, words = match.start(), match[0].split()
        starts_a_trial = ("TRIALID" in words[2:4]) if has_ids else (words[0] == "START")
        if starts_a_trial:
            trials.append(_Trial(display=trials[-1].display, gaze=trials[-1].gaze))
        if words[:2] == ["EVENTS", "HREF"]:
            raise InputError(f"{path} has positions relative to the head; convert it with -eg")
        try:
            _add_event(trials[-1], match[0], line)
        except (ValueError, IndexError):
            raise InputError(f"{path}, line {line} is cut short or damaged") from None
    _move_announcements(trials)
    return trials


def _move_announcements(trials: list[_Trial]) -> None:
    """Give each trial the images and variables that an experiment sends just before it starts.

    Those of the first trial then come before any trial, and the last trial is left without.
    """
    before, *others = trials
    if not others:
        return
    are_late = all(image.time >= trial.end for trial in others for image in trial.images)
    if before.images and not others[-1].images and are_late:
        for trial, images in zip(others, [each.images for each in trials], strict=False):
            trial.images = images
        before.images = []
    for name in before.variables.keys() - others[-1].variables.keys():
        if not any(name in trial.early_variables for trial in others):
            values = [trial.variables.pop(name, "") for trial in trials]
            for trial, value in zip(others, values, strict=False):
                trial.variables[name] = value


def _read_text(path: Path) -> str:
    with reading(path, "an EyeLink recording"):
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_UNPACKED_BYTES + 1)
        if len(data) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} is past the limit of {MAX_UNPACKED_BYTES:,} bytes; convert only the events"
            )
        return decoded(data).replace("\r\n", "\n").replace("\r", "\n")


def _add_event(trial: _Trial, event: str, line: int) -> None:
    """Add what one line of the recording says to its trial."""
    kind, *words = event.split()
    if kind == "EFIX":
        start, end, duration, x, y, _pupil = map(_number, words[1:7])
        trial.fixations.append(_Fixation(line, words[0], start, end, duration, x, y))
    elif kind == "START" and not trial.fixations:  # a later one may be the next trial's
        trial.start, trial.end = _number(words[0]), math.nan
    elif kind == "END":
        trial.end = _number(words[0])
    elif message := _MESSAGE.match(event):
        _add_message(trial, _number(message[1]) - int(message[2] or 0), message[3])


def _add_message(trial: _Trial, time: float, text: str) -> None:
    words = text.replace("=", " ").replace(",", " ").split()
    if words[:1] == ["TRIALID"]:
        trial.start = time
    elif words[:2] == ["!V", "CLEAR"]:
        trial.clearings.append(time)
    elif words[:1] == ["DISPLAY_COORDS"]:
        trial.display = _box(words[1:])
    elif words[:1] == ["GAZE_COORDS"]:
        trial.gaze = _box(text.split()[1:])
    elif words[:2] == ["!V", "TRIAL_VAR"] and len(words) > 2:
        name, *value = text.split(maxsplit=3)[2:]
        trial.variables[name] = "".join(value).strip()
        if math.isnan(trial.end):
            trial.early_variables.add(name)
    elif words[:2] == ["!V", "IMGLOAD"]:
        trial.images.append(_image(time, text.split()[2:]))


def _image(time: float, words: list[str]) -> _Image:
    """Read `FILL FILE`, or `CENTER` or `TOP_LEFT` with `FILE X Y` and perhaps `WIDTH HEIGHT`."""
    placement, *rest = words
    if placement.upper() not in _PLACEMENTS or not rest:
        raise ValueError(placement)
    roles = _PLACEMENTS[placement.upper()]
    numbers: list[float] = []
    while roles and len(rest) > 1 and len(numbers) < 4 and re.fullmatch(r"-?[\d.]+", rest[-1]):
        numbers.insert(0, _number(rest.pop()))
    if len(numbers) % 2:
        raise ValueError(numbers)
    layout = dict(zip((*roles, "width", "height"), numbers, strict=False))
    if roles and not numbers:  # only the screen is known
        layout = {"width": math.nan}
    return _Image(time, " ".join(rest).strip('"'), layout)


def _rows(trial: _Trial, options: TruthOptions, path: Path) -> Iterator[tuple[int, list[str], str]]:
    """Yield each fixation's line, its cells under `_OWN_TITLES`, and its image."""
    if not trial.fixations:
        return
    stimuli = _stimuli(trial, options)
    images = _in_turn(trial, stimuli, path)
    # The reader keeps a viewing's first eye, which is then the same in every trial.
    for fixation in sorted(trial.fixations, key=lambda each: each.eye):
        image = _image_during(fixation, images)
        is_stimulus = image is not None and image.file in stimuli
        x, y = _on_screen(fixation.x, fixation.y, trial.gaze or trial.display, trial)
        if "image" in options.titles and images and not is_stimulus and (stimuli or not image):
            x = y = math.nan  # the trial's variable names an image that was not shown just then
        layout = _layout(image if is_stimulus else None, trial)
        onset = image.time if image else trial.start
        numbers = [x, y, fixation.start, fixation.duration]
        cells = [*map(_text, numbers), fixation.eye, _text(onset)]
        cells += [_text(layout.get(role, math.nan)) for role in LAYOUT]
        yield fixation.line, cells, image.file if image else ""


def _stimuli(trial: _Trial, options: TruthOptions) -> set[str]:
    """Return the loaded files that are to be scored. Others may be crosses or screenshots."""
    files = {image.file for image in trial.images if not options.skips(image.file)}
    wanted = options.titles.get("image", "").casefold()
    for name, value in trial.variables.items():
        if name.casefold() == wanted:
            stem = PureWindowsPath(value).stem
            return {file for file in files if PureWindowsPath(file).stem == stem}
    return files


def _in_turn(trial: _Trial, stimuli: set[str], path: Path) -> list[_Image]:
    """Return a trial's images in the order in which they appeared, one at a time."""
    end = trial.fixations[-1].end if math.isnan(trial.end) else trial.end
    start = trial.fixations[0].start if math.isnan(trial.start) else trial.start
    is_all_afterwards = all(image.time > end - _SENT_AFTERWARDS for image in trial.images)
    blanks = [] if is_all_afterwards else [_Image(time, "", {}) for time in trial.clearings]
    images: list[_Image] = []
    for image in sorted([*blanks, *trial.images], key=lambda each: each.time):
        if image.time < start or is_all_afterwards:
            image = image._replace(time=start)
        if images and (image.file, image.layout) == (images[-1].file, images[-1].layout):
            continue
        if images and image.time - images[-1].time < _AT_THE_SAME_TIME:
            if image.file not in stimuli and images[-1].file:
                continue
            if (other := images.pop().file) in stimuli:
                raise InputError(
                    f"{path} shows {other!r} and {image.file!r} at the same time; pass the one "
                    "that is not to be scored to --skip-stimuli"
                )
        images.append(image)
    return images


def _image_during(fixation: _Fixation, images: list[_Image]) -> _Image | None:
    """Return the image that was shown at the middle of a fixation, or else first within it."""
    middle = (fixation.start + fixation.end) / 2
    earlier = [image for image in images if image.time <= middle]
    later = [image for image in images if middle < image.time < fixation.end]
    return next((image for image in [*earlier[-1:], *later] if image.file), None)


def _layout(image: _Image | None, trial: _Trial) -> dict[str, float]:
    """Return the screen's size and the image's place, as far as the recording states them."""
    layout = {}
    if screen := trial.display or trial.gaze:
        layout["screen_width"], layout["screen_height"] = _size(screen)
    if image is None:
        return layout
    if not image.layout and screen:
        width, height = _size(screen)
        return layout | {"left": 0, "top": 0, "width": width, "height": height}
    layout |= image.layout
    for x_role, y_role in filter(None, _PLACEMENTS.values()):
        if x_role in layout:
            place = _on_screen(layout[x_role], layout[y_role], screen, trial)
            layout[x_role], layout[y_role] = place
    return layout


def _on_screen(x: float, y: float, box: Box | None, trial: _Trial) -> tuple[float, float]:
    """Turn a point in `box`'s coordinates into pixels from the screen's top left corner."""
    if box is None:
        return x, y
    left, top, right, bottom = box
    (width, height), (screen_width, screen_height) = _size(box), _size(trial.display or box)
    x = (x - left) * math.copysign(screen_width / width, right - left)
    y = (y - top) * math.copysign(screen_height / height, bottom - top)
    return x, y


def _size(box: Box) -> tuple[float, float]:
    """Return a screen's size. A box should end at 1919, but some experiments write 1920."""
    left, top, right, bottom = box
    width, height = abs(right - left), abs(bottom - top)
    return (width + 1, height + 1) if width % 2 or height % 2 else (width, height)


def _box(words: list[str]) -> Box:
    left, top, right, bottom = box = tuple(map(_number, words[:4]))
    if not (0 < abs(right - left) < math.inf and 0 < abs(bottom - top) < math.inf):
        raise ValueError(box)
    return left, top, right, bottom


def _number(text: str) -> float:
    return math.nan if text == "." else float(text.replace(",", "."))


def _text(value: float) -> str:
    return "" if math.isnan(value) else repr(value)
