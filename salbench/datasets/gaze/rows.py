"""Choosing a table's rows that are fixations. Others are gaze samples, blinks and saccades."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np

from salbench.datasets.formats.cells import UNREADABLE, trimmed
from salbench.datasets.gaze.recording import LAYOUT, checked_label, checked_name
from salbench.datasets.gaze.sheets import MISSING, Block
from salbench.datasets.gaze.stimuli import whole_number
from salbench.datasets.options import COMPARED, TruthOptions
from salbench.errors import InputError

LABELLED = ("image", "observer", "trial", "group", COMPARED)
_FIXATION = re.compile(r"(e?fix|fixations?)( [lr])?|visual intake", re.IGNORECASE)
_OTHER_EVENT = re.compile(r"e?(sacc(ade)?|blink)s?( [lr])?", re.IGNORECASE)

# An array for each role, with an entry per row. The labelled roles hold numbers from `Labels`.
Rows = dict[str, np.ndarray]


class Labels:
    """Gives each text a number, from 0, so that a column of a million labels is an array."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def texts(self) -> list[str]:
        return list(self._numbers)

    def numbers(self, cells: list[str]) -> np.ndarray:
        """Return each cell's number. A text that is new gets the next free one."""
        written = list(dict.fromkeys(cells))
        known = self._numbers
        number_of = {
            cell: known.setdefault(text, len(known))
            for cell, text in zip(written, trimmed(written), strict=True)
        }
        if len(written) == 1:  # as for a column that the table lacks
            return np.full(len(cells), number_of[written[0]])
        return np.fromiter(map(number_of.__getitem__, cells), int, len(cells))

    def satisfy(self, condition: Callable[[str], object], numbers: np.ndarray) -> np.ndarray:
        """Return whether each of these labels meets a condition."""
        texts = self.texts
        present, places = np.unique(numbers, return_inverse=True)
        return np.array([bool(condition(texts[each])) for each in present], bool)[places]


@dataclass
class RowReader:
    """Reads the blocks of all the tables, and counts the rows that it skips."""

    options: TruthOptions
    labels: dict[str, Labels] = field(default_factory=lambda: {r: Labels() for r in LABELLED})
    left_out: Counter[str] = field(default_factory=Counter)
    images: dict[int, None] = field(default_factory=dict)  # in order; some have no fixations
    tasks: set[str] = field(default_factory=set)
    is_corrected: bool = False  # it has skipped rows that 0.2.0 took for fixations

    def fixations(self, block: Block, mark: str, where: str) -> Rows:
        """Return a block's fixations, each once.

        In a plain table, a row with an image and neither x nor y declares an image without any.
        """
        cells = {role: _labels(block, role) for role in LABELLED}
        if self.options.numbered_in_groups:
            cells["observer"] = _named_with_groups(cells, block, where)
        rows = {role: self.labels[role].numbers(cells[role]) for role in LABELLED}
        numbered = ["x", "y", "order", "duration", "start", "onset"]
        if not block.header.places.keys().isdisjoint(LAYOUT):
            numbered += LAYOUT
        rows |= {role: block.numbers(role, mark) for role in numbered}
        rows["index"] = np.arange(len(block.lines))
        if block.header.format.has_every_sample:
            rows["onset"] = rows["start"][first_rows(viewings_of(rows))]

        is_fixation = _event_filter(block, "event" in self.options.titles, where)
        rows = self._without_other_rows(rows, block, is_fixation, where)
        self._check_labels(rows, block, where)
        self.images.update(dict.fromkeys(rows["image"].tolist()))
        rows = rows_where(rows, ~_lacks_coordinates(rows, block, ("",)))
        rows = self._skip(rows, _lacks_coordinates(rows, block, MISSING), "lost_gaze")
        _check_coordinates(rows, block, where)
        if block.header.format.last_row_counts:
            return rows
        repeats = _repeats(rows, block, is_fixation is not None)
        if block.header.format.has_every_sample:
            # A table that is sorted by time mixes the samples of its participants.
            by_viewing = np.lexsort((rows["order"], viewings_of(rows)))
            all_repeats = np.empty_like(repeats)
            all_repeats[by_viewing] = _repeats(rows_in(rows, by_viewing), block, True)
            self.is_corrected |= bool((all_repeats != repeats).any())
            repeats = all_repeats
        return self._skip(rows, repeats, "repeated_rows")

    def _without_other_rows(
        self, rows: Rows, block: Block, is_fixation: np.ndarray | None, where: str
    ) -> Rows:
        """Skip and count the rows that are no fixations on a scored image."""
        header, images = block.header, self.labels["image"]
        has_gaps = is_fixation is not None or header.format.has_every_sample
        if "valid" in header.places:
            is_invalid = _cells_satisfy(block.column("valid"), _is_false)
            rows = self._skip(rows, is_invalid, "invalid_rows")
        if header.format.last_row_counts:  # first, since a stimulus may change during a fixation
            rows = self._skip(rows, _is_superseded(rows), "repeated_rows")
            self.is_corrected |= len(rows["x"]) < len(block.lines)
        if self.options.task is not None:
            rows = self._skip(rows, self._other_tasks(block, where)[rows["index"]], "other_tasks")
        is_skipped = images.satisfy(self.options.skips, rows["image"])
        rows = self._skip(rows, is_skipped, "rows_of_skipped_stimuli")
        if is_fixation is not None:
            rows = self._skip(rows, ~is_fixation[rows["index"]], "other_events")
        if has_gaps or not header.is_plain:
            rows = self._skip(rows, _lacks_coordinates(rows, block, MISSING), "other_events")

        blanks = MISSING if has_gaps or header.format.is_tracker else ("",)
        is_unlabelled = images.satisfy(lambda text: text.lower() in blanks, rows["image"])
        if "onset" not in header.places:  # or else messages name the images, and not cells
            _refuse_labels_written_once(rows["image"], is_unlabelled, where)
        rows = self._skip(rows, is_unlabelled, "rows_without_a_stimulus")
        if "eye" in header.places:
            eyes = Labels().numbers(block.column("eye"))[rows["index"]]
            is_other_eye = eyes != eyes[first_rows(viewings_of(rows))]
            rows = self._skip(rows, is_other_eye, "fixations_of_the_other_eye")
        return rows

    def _other_tasks(self, block: Block, where: str) -> np.ndarray:
        """Return which of a block's rows belong to another task than `--task`."""
        if "task" not in block.header.places:
            raise InputError(f"{where} names no tasks; leave out --task")
        wanted, cells = str(self.options.task), block.column("task")
        self.tasks.update(trimmed(set(cells)))
        return ~_cells_satisfy(cells, lambda task: task == wanted or fnmatchcase(task, wanted))

    def _check_labels(self, rows: Rows, block: Block, where: str) -> None:
        for role in LABELLED:
            texts = self.labels[role].texts
            check = _checked_name if role == "image" else checked_label
            present, firsts = np.unique(rows[role], return_index=True)
            for label, index in zip(present.tolist(), rows["index"][firsts].tolist(), strict=True):
                check(texts[label], f"{where}, line {block.lines[index]}")

    def _skip(self, rows: Rows, is_skipped: np.ndarray, reason: str) -> Rows:
        """Return the rows that are not skipped, and count the others under `reason`."""
        self.left_out[reason] += int(is_skipped.sum())
        return rows_where(rows, ~is_skipped)


def rows_where(rows: Rows, is_kept: np.ndarray) -> Rows:
    return rows if is_kept.all() else rows_in(rows, is_kept)


def rows_in(rows: Rows, chosen: np.ndarray) -> Rows:
    return {role: values[chosen] for role, values in rows.items()}


def viewings_of(rows: Rows) -> np.ndarray:
    """Return the number of each row's viewing: one observer's look at one image in one trial."""
    viewings = rows["image"]
    for labels in (rows["observer"], rows["trial"]):
        viewings = split_by(viewings, labels)
    return viewings


def split_by(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Number the pairs of a group and a label from 0."""
    return np.unique(groups * (labels.max(initial=0) + 1) + labels, return_inverse=True)[1]


def first_rows(viewings: np.ndarray) -> np.ndarray:
    """Return, for each row, the first row of its viewing."""
    return np.unique(viewings, return_index=True)[1][viewings]


def _labels(block: Block, role: str) -> list[str]:
    """Return a role's cells. A matrix of numbers may spell the image 7 as 7.000e+00."""
    cells = block.column(role)
    if block.header.titles:
        return cells
    spelt = {cell: whole_number(cell) for cell in set(cells) if "." in cell}
    return [spelt.get(cell, cell) for cell in cells] if spelt else cells


def _named_with_groups(cells: dict[str, list[str]], block: Block, where: str) -> list[str]:
    """Return each row's observer with the group in front, as in "young/1"."""
    places = block.header.places
    roles = {places[role]: role for role in ("group", COMPARED) if role in places}.values()
    if not roles:
        raise InputError(f"--numbered-in-groups needs a column of groups, which {where} lacks")
    columns = [trimmed(cells[role]) for role in (*roles, "observer")]
    names = []
    for line, *groups, observer in zip(block.lines, *columns, strict=True):
        if observer and not any(groups):
            raise InputError(f"{where}, line {line}: --numbered-in-groups needs every row's group")
        names.append("/".join([*groups, observer]) if observer else "")
    return names


def _cells_satisfy(cells: list[str], condition: Callable[[str], object]) -> np.ndarray:
    labels = Labels()
    return labels.satisfy(condition, labels.numbers(cells))


def _is_false(text: str) -> bool:
    return not re.fullmatch(r"1([.,]0*)?|true", text, re.IGNORECASE)


def _event_filter(block: Block, is_named: bool, where: str) -> np.ndarray | None:
    """Return which rows are fixations, or None if no column says so.

    The title alone does not show it: a column `Category` may hold "indoor" and "outdoor".
    """
    for place in block.header.event_places:
        cells = block.column_at(place)
        kinds = trimmed(set(cells))
        if any(map(_FIXATION.fullmatch, kinds)) or any(map(_OTHER_EVENT.fullmatch, kinds)):
            return _cells_satisfy(cells, _FIXATION.fullmatch)
        if is_named and kinds:
            raise InputError(f"{where}: the column of events never says Fixation")
    return None


def _lacks_coordinates(rows: Rows, block: Block, blanks: tuple[str, ...]) -> np.ndarray:
    """Return which rows have one of these blanks for both x and y."""
    lacks = np.isnan(rows["x"]) & np.isnan(rows["y"])
    for axis in "xy":
        cells = block.column(axis) if lacks.any() else []
        texts = [cells[index] for index in rows["index"][lacks].tolist()]
        lacks[lacks.copy()] = _cells_satisfy(texts, lambda text: text.lower() in blanks)
    return lacks


def _check_coordinates(rows: Rows, block: Block, where: str) -> None:
    if len(faulty := np.flatnonzero(np.isnan(rows["x"]) | np.isnan(rows["y"]))):
        axis = "x" if np.isnan(rows["x"][faulty[0]]) else "y"
        index = rows["index"][faulty[0]]
        text = block.column(axis)[index].strip()
        raise InputError(
            f"{where}, line {block.lines[index]}: {axis} is {text!r}, which is not a number"
        )


def _refuse_labels_written_once(images: np.ndarray, is_blank: np.ndarray, where: str) -> None:
    """Refuse a table that names each image only in its first row, as merged cells do."""
    is_followed = is_blank[1:][~is_blank[:-1]]
    if len(is_followed) and is_followed.mean() > 0.75 and is_blank.mean() >= 0.5:
        raise InputError(
            f"{where}: the image's name is missing below the first row of each image, as with "
            "merged cells; write it in every row"
        )
    if len(images) and is_blank.all():
        raise InputError(f"{where}: the image's name is missing in every row")


def _same_as_before(rows: Rows, roles: tuple[str, ...]) -> np.ndarray:
    """Return whether each row has the values of the row before it in all these roles."""
    is_same = np.zeros(len(rows["x"]), bool)
    is_same[1:] = np.all([rows[role][1:] == rows[role][:-1] for role in roles], axis=0)
    return is_same


def _is_superseded(rows: Rows) -> np.ndarray:
    """Return which rows are not the last of their fixation, however the table is sorted."""
    by_trial = np.lexsort((rows["trial"], rows["observer"]))
    is_same = _same_as_before(rows_in(rows, by_trial), ("observer", "trial", "order"))
    fixations = np.cumsum(~is_same)
    # The duration counts up from sample to sample. Without it, the order of the rows decides.
    in_time = np.lexsort((np.nan_to_num(rows["duration"][by_trial]), fixations))
    is_superseded = np.empty(len(by_trial), bool)
    is_superseded[by_trial[in_time]] = np.roll(is_same, -1)
    return is_superseded


def _repeats(rows: Rows, block: Block, has_events: bool) -> np.ndarray:
    """Return which rows repeat a fixation for another of its gaze samples.

    Two fixations can share a pixel, so unless they are numbered, repeats must be the rule.
    """
    header, order = block.header, rows["order"]
    repeats = _same_as_before(rows, ("image", "observer", "trial", "x", "y"))
    repeats[1:] &= ~(np.abs(np.diff(order)) > 0)
    roles = header.places.keys() - {"group", COMPARED, "task"}
    is_bare = header.is_plain and not has_events and len(roles) == 3
    is_numbered = "order" in roles and len(np.unique(order, equal_nan=False)) > 1
    are_the_rule = repeats.sum() > len(repeats) / 3
    if is_bare or not (header.format.has_every_sample or is_numbered or are_the_rule):
        return np.zeros_like(repeats)
    return repeats


def _checked_name(image: str, where: str) -> str:
    if UNREADABLE in image:
        raise InputError(f"{where}: the name is not UTF-8; save as CSV UTF-8")
    return checked_name(image, where)
