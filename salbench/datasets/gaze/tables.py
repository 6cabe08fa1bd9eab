"""Fixations from tables, which may have a row for every gaze sample, blink and saccade."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from salbench.datasets.gaze.numbering import Viewing, offset_of_numbers, partly_numbered
from salbench.datasets.gaze.recording import Gaze, Recording, checked_label, checked_name
from salbench.datasets.gaze.sheets import Block, Sheet, number, read_sheets
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError

_FIXATION = re.compile(r"(e?fix|fixations?)( [lr])?|visual intake", re.IGNORECASE)
_OTHER_EVENT = re.compile(r"e?(sacc(ade)?|blink)s?( [lr])?", re.IGNORECASE)
_MISSING = ("", ".", "-", "na", "nan", "n/a", "#n/a")
# Fixations last from 50 ms to a few seconds, which tells seconds and microseconds from them.
_SECONDS_BELOW, _MICROSECONDS_ABOVE = 10, 20_000
_LATEST_FIRST_FIXATION = 2000  # milliseconds; later, and the clock did not start with the image


class _Row(NamedTuple):
    image: str
    observer: str
    trial: str
    x: float
    y: float
    order: float
    duration: float
    start: float
    onset: float  # of the viewing, on the clock of `start`, if the rows show it
    group: str


def read_tables(paths: Sequence[Path], options: TruthOptions) -> Recording:
    """The fixations in every sheet of every file, in the tables' own coordinates.

    In a plain table, a row with an image and neither x nor y declares an image without fixations.
    """
    wants_pixels = bool(options.screen or options.one_based or options.coordinates == "pixels")
    sheets = [sheet for path in paths for sheet in read_sheets(path, options.titles, wants_pixels)]
    headers = [block.header for sheet in sheets for block in sheet.blocks]
    if len({header.in_shares for header in headers}) > 1:
        raise InputError(f"{paths[0]} and the tables with it differ in their units of x and y")
    recording = Recording({}, headers[0].in_shares, headers[0].on_screen)
    by_image: dict[str, list[_Row]] = {}
    by_sheet = []
    for sheet in sheets:
        rows = _fixations(sheet, options, recording.left_out, by_image)
        by_sheet.append({(row.image, row.x, row.y) for row in rows})
        for row in rows:
            by_image[row.image].append(row)
    _check_distinct(sheets, by_sheet)
    if not by_image:
        raise InputError(f"{paths[0]} has no fixations below its header")
    all_rows = [row for rows in by_image.values() for row in rows]
    clock = _Clock(all_rows)
    # Tobii's index runs through the recording, even if that shows a single image.
    has_tobiis_index = headers[0].is_tobii and "order" not in options.titles
    numbers = _numbers_by_viewing(all_rows)
    offset = None if has_tobiis_index else offset_of_numbers(numbers)
    if options.order_range and offset is not None and (viewing := partly_numbered(numbers)):
        raise InputError(
            f"{paths[0]} numbers its fixations, but one on {viewing[0]} has no whole number of 0 "
            "or more; for --order, give it one or delete its row"
        )
    recording.images = {image: _gaze(rows, clock, offset) for image, rows in by_image.items()}
    return recording


def _numbers_by_viewing(rows: list[_Row]) -> dict[Viewing, list[float]]:
    numbers: dict[Viewing, list[float]] = {}
    for row in rows:
        numbers.setdefault((row.image, row.observer, row.trial), []).append(row.order)
    return numbers


def _fixations(
    sheet: Sheet, options: TruthOptions, left_out: Counter[str], images: dict[str, list[_Row]]
) -> list[_Row]:
    """The sheet's fixations, each once. Their images are added to `images`."""
    mark = sheet.decimal_mark()
    fixations = []
    for block in sheet.blocks:
        is_fixation = _event_filter(block, "event" in options.titles, sheet.where)
        has_gaps = bool(is_fixation) or block.header.is_tobii
        skipped = {
            image
            for image in set(block.column("image") or [])
            if any(_is_named(image, pattern) for pattern in options.skip_stimuli or [])
        }
        rows = []
        onsets: dict[tuple[str, ...], float] = {}
        eyes: dict[tuple[str, ...], str] = {}
        for index, (line, cells) in enumerate(zip(block.lines, block.rows, strict=True)):
            cell = dict(zip(block.header.places, cells, strict=False))
            image, where = cell["image"], f"{sheet.where}, line {line}"
            viewing = image, cell.get("observer", ""), cell.get("trial", "")
            if block.header.is_tobii and viewing not in onsets:
                onsets[viewing] = number(cell.get("start", ""), mark)
            is_blank = cell["x"].lower() in _MISSING and cell["y"].lower() in _MISSING
            if image in skipped:
                left_out["rows_of_skipped_stimuli"] += 1
            elif (
                (is_fixation and not is_fixation[index])
                or (has_gaps and image.lower() in _MISSING)
                or (is_blank and (has_gaps or not block.header.is_plain))
            ):
                left_out["other_events"] += 1
            elif eyes.setdefault(viewing, cell.get("eye", "")) != cell.get("eye", ""):
                left_out["fixations_of_the_other_eye"] += 1
            else:
                if image not in images:
                    images[_checked_name(image, where)] = []
                if cell["x"] or cell["y"]:
                    x, y = (_coordinate(axis, cell[axis], mark, where) for axis in "xy")
                    order, duration, start = (
                        number(cell.get(role, ""), mark) for role in ("order", "duration", "start")
                    )
                    onset, group = onsets.get(viewing, math.nan), cell.get("group", "")
                    for label in (*viewing[1:], group):
                        checked_label(label, where)
                    rows.append(_Row(*viewing, x, y, order, duration, start, onset, group))
        distinct = _each_once(rows, block, bool(is_fixation))
        left_out["repeated_rows"] += len(rows) - len(distinct)
        fixations += distinct
    return fixations


def _event_filter(block: Block, is_named: bool, where: str) -> list[bool]:
    """Which rows are fixations; empty if no column says. `Category` may as well say "indoor"."""
    for column in block.event_columns():
        kinds = set(column)
        fixations = set(filter(_FIXATION.fullmatch, kinds))
        if fixations or any(map(_OTHER_EVENT.fullmatch, kinds)):
            return [kind in fixations for kind in column]
        if is_named and kinds:
            raise InputError(f"{where}: the column of events never says Fixation")
    return []


def _each_once(rows: list[_Row], block: Block, has_events: bool) -> list[_Row]:
    """Drop the rows that repeat a fixation for each of its gaze samples.

    Two fixations can share a pixel, so unless they are numbered, repeats must be the rule.
    """
    repeats = [
        before[:5] == row[:5] and not abs(before.order - row.order) > 0
        for before, row in pairwise(rows)
    ]
    places = block.header.places
    is_bare = block.header.is_plain and not has_events and len(places.keys() - {"group"}) == 3
    is_numbered = "order" in places and len({row.order for row in rows}) > 1
    if is_bare or not (block.header.is_tobii or is_numbered or sum(repeats) > len(rows) / 3):
        return rows
    return [row for row, is_repeat in zip(rows, [False, *repeats], strict=False) if not is_repeat]


def _check_distinct(sheets: list[Sheet], fixations: list[set]) -> None:
    first_in: dict[tuple, int] = {}
    for index, own in enumerate(fixations):
        for other, shared in Counter(first_in.setdefault(each, index) for each in own).items():
            if other != index and shared > min(len(own), len(fixations[other])) / 2:
                raise InputError(
                    f"{sheets[index].where} repeats {shared} fixations of {sheets[other].where}; "
                    "keep each fixation in one place"
                )


class _Clock:
    """The units of a table's times, and whether they start again with each image."""

    def __init__(self, rows: list[_Row]) -> None:
        viewings: dict[tuple, list[float]] = {}
        for row in rows:
            viewings.setdefault(row[:3], []).append(row.start)
        steps = [b - a for starts in viewings.values() for a, b in pairwise(sorted(starts))]
        self.duration_unit = self._unit([row.duration for row in rows])
        self.start_unit = self._unit(steps) if steps else self.duration_unit
        usual_first = self._median([min(starts) for starts in viewings.values()])
        self.runs_on = usual_first * self.start_unit > _LATEST_FIRST_FIXATION

    def _unit(self, spans: list[float]) -> float:
        """Milliseconds in one."""
        usual = self._median(spans)
        return 1000 if usual < _SECONDS_BELOW else 0.001 if usual > _MICROSECONDS_ABOVE else 1

    @staticmethod
    def _median(values: list[float]) -> float:
        known = [value for value in values if not math.isnan(value)]
        return float(np.median(known)) if known else math.nan


def _gaze(rows: list[_Row], clock: _Clock, offset: int | None) -> Gaze:
    """Return one image's fixations. `offset` is None unless the table's own numbers are used."""
    if not rows:
        return Gaze(np.empty((0, 2)))
    _, *columns = zip(*rows, strict=True)
    observers, trials, x, y, numbers, duration, start, onset, groups = map(np.array, columns)
    has_observers = bool((observers != "").all())
    has_viewings = has_observers or bool((trials != "").all())
    is_numbered, is_timed = (not np.isnan(each).any() for each in (numbers, start))
    ranks = np.zeros(len(rows), int)
    viewings: dict[tuple, list[int]] = {}
    for index, row in enumerate(rows):
        viewings.setdefault(row[:3], []).append(index)
    for own in viewings.values():
        # A column titled `order` that never changes is the order of the images.
        counts = is_numbered and (len(set(numbers[own])) > 1 or not has_viewings)
        sequence = numbers[own] if counts else start[own] if is_timed else own
        ranks[own] = np.unique(sequence, return_inverse=True)[1] + 1
        if not np.isnan(onset[own[0]]):
            start[own] -= onset[own[0]]
        elif clock.runs_on:
            start[own] -= start[own].min()
    order = ranks if offset is None else np.where(np.isnan(numbers), ranks, numbers + offset)
    has_order = has_viewings or is_numbered
    return Gaze(
        np.column_stack([x, y]),
        observers=observers if has_observers else None,
        groups=groups if (groups != "").any() else None,
        order=order if has_order else None,
        ranks=ranks if has_order else None,
        start=start * clock.start_unit
        if is_timed and (has_viewings or not clock.runs_on)
        else None,
        duration=duration * clock.duration_unit if (duration >= 0).all() else None,
    )


def _is_named(image: str, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in (image, image.rpartition(".")[0]))


def _checked_name(image: str, where: str) -> str:
    if "\N{REPLACEMENT CHARACTER}" in image:
        raise InputError(f"{where}: the name is not UTF-8; save as CSV UTF-8")
    return checked_name(image, where)


def _coordinate(axis: str, text: str, mark: str, where: str) -> float:
    if math.isnan(value := number(text, mark)):
        raise InputError(f"{where}: {axis} is {text!r}, which is not a number")
    return value
