"""The one table reader: from sheets with any rows to each image's fixations."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from salbench.datasets.corrections import TABLE_ORDER, TRACKER_FORMAT
from salbench.datasets.gaze.doubts import doubts_about_order
from salbench.datasets.gaze.headers import Header
from salbench.datasets.gaze.numbering import offset_of_numbers, row_without_number
from salbench.datasets.gaze.recording import LAYOUT, Gaze, Recording, TableFacts, checked_name
from salbench.datasets.gaze.rows import RowReader, Rows, rows_where, split_by, viewings_of
from salbench.datasets.gaze.sheets import Sheet
from salbench.datasets.gaze.stimuli import files_of
from salbench.datasets.gaze.timing import Clock, highest_of_each, lowest_of_each, ranks_within
from salbench.datasets.options import COMPARED, TruthOptions
from salbench.datasets.pairing import some
from salbench.errors import InputError


def read_tables(sheets: Sequence[Sheet], source: Path, options: TruthOptions) -> Recording:
    """Return the fixations in all these sheets, in the tables' own coordinates."""
    header = _common_header(sheets, source)
    reader = RowReader(options)
    rows = _rows_of_all(sheets, reader)
    if options.stimuli and reader.images:
        rows = _with_files_as_images(rows, reader, options.stimuli, header.title_of("image"))
    if not reader.images:
        if reader.left_out["other_tasks"]:
            tasks = some([repr(task) for task in sorted(reader.tasks)], 20)
            raise InputError(
                f"{source} has no fixations of the task {options.task!r}, only {tasks}"
            )
        raise InputError(f"{source} has no fixations below its header")

    return Recording(
        _by_image(rows, reader, header, source),
        header.format.name,
        TableFacts(
            header.in_shares, header.on_screen, header.format.is_tracker, header.format.origin
        ),
        columns=header.described(),
        left_out=reader.left_out,
        memberships=_memberships(rows, reader) if COMPARED in options.titles else [],
    )


def _memberships(rows: Rows, reader: RowReader) -> list[tuple[str, str]]:
    """Return each pair of an observer and a compared group that some row has."""
    observers, groups = reader.labels["observer"].texts, reader.labels[COMPARED].texts
    pairs = set(zip(rows["observer"].tolist(), rows[COMPARED].tolist(), strict=True))
    return [(observers[observer], groups[group]) for observer, group in pairs]


def _common_header(sheets: Sequence[Sheet], source: Path) -> Header:
    """Return the first header, if all the others have its units."""
    headers = [block.header for sheet in sheets for block in sheet.blocks]
    if len({(header.in_shares, header.format.origin) for header in headers}) > 1:
        raise InputError(f"{source} and the tables with it differ in their units of x and y")
    if len({tuple(header.format.milliseconds.items()) for header in headers}) > 1:
        raise InputError(f"{source} and the files with it are of different kinds; keep one kind")
    return headers[0]


def _rows_of_all(sheets: Sequence[Sheet], reader: RowReader) -> Rows:
    """Return the fixations of all the sheets, each with the numbers of its sheet and block."""
    parts: list[Rows] = []
    for number, sheet in enumerate(sheets):
        mark = sheet.decimal_mark()
        for block in sheet.blocks:
            part = reader.fixations(block, mark, sheet.where)
            count = len(part["x"])
            parts.append(
                part | {"sheet": np.full(count, number), "block": np.full(count, len(parts))}
            )
    rows = {
        role: np.concatenate([part.get(role, np.full(len(part["x"]), np.nan)) for part in parts])
        for role in {role for part in parts for role in part}
    }
    if len(sheets) > 1:
        _check_distinct(sheets, rows)
    return rows


def _check_distinct(sheets: Sequence[Sheet], rows: Rows) -> None:
    """Refuse a sheet that repeats most of another's points."""
    keys = np.array([rows[role] for role in ("sheet", "y", "x", "image")], float)
    keys = keys[:, np.lexsort(keys)]
    differs = np.diff(keys, prepend=np.nan) != 0
    is_new_point, is_new_in_sheet = differs[1:].any(axis=0), differs.any(axis=0)
    owners = keys[0].astype(int)
    first_owners = owners[is_new_point][np.cumsum(is_new_point) - 1]
    sizes = np.bincount(owners[is_new_in_sheet], minlength=len(sheets))
    is_shared = is_new_in_sheet & ~is_new_point
    pairs = Counter(zip(owners[is_shared].tolist(), first_owners[is_shared].tolist(), strict=True))
    for (own, other), shared in sorted(pairs.items()):
        if shared > min(sizes[own], sizes[other]) / 2:
            raise InputError(
                f"{sheets[own].where} repeats {shared} fixations of {sheets[other].where}; "
                "keep each fixation in one place"
            )


def _with_files_as_images(rows: Rows, reader: RowReader, lookup: Path, title: str) -> Rows:
    """Replace each stimulus number by its file. `--skip-stimuli` may name either."""
    labels = reader.labels["image"]
    texts, used = labels.texts, list(reader.images)
    files = files_of([texts[image] for image in used], lookup, title)
    names = [checked_name(files[texts[image]], str(lookup)) for image in used]
    replacement = np.zeros(len(texts), int)
    replacement[used] = labels.numbers(names)
    is_scored = ~labels.satisfy(reader.options.skips, replacement[used])
    reader.images = dict.fromkeys(replacement[used][is_scored].tolist())

    # Two numbers for one file are two viewings of it.
    trials = reader.labels["trial"]
    if len(set(names)) < len(names) and not any(trials.texts):
        rows["trial"] = trials.numbers(texts)[rows["image"]]
    rows["image"] = replacement[rows["image"]]
    is_kept = np.isin(rows["image"], list(reader.images))
    reader.left_out["rows_of_skipped_stimuli"] += int((~is_kept).sum())
    return rows_where(rows, is_kept)


def _by_image(rows: Rows, reader: RowReader, header: Header, source: Path) -> dict[str, Gaze]:
    """Return each image's fixations. A column is None for an image where some row lacks it."""
    images, numbers, as_labelled = rows["image"], rows["order"], viewings_of(rows)
    viewings = split_by(as_labelled, rows["block"])  # two files are two recordings
    corrections: tuple[str, ...] = (TRACKER_FORMAT,) if reader.is_corrected else ()
    is_chosen_by_place = reader.options.order_range or reader.options.time_range
    if is_chosen_by_place and viewings.max(initial=0) > as_labelled.max(initial=0):
        corrections += (TABLE_ORDER,)
    names = reader.labels["image"].texts

    def holds_throughout(condition: np.ndarray) -> np.ndarray:
        """Return, for each image, whether all of its rows meet the condition."""
        return np.bincount(images[~condition], minlength=len(names)) == 0

    def is_labelled(role: str) -> np.ndarray:
        return reader.labels[role].satisfy(bool, rows[role])

    has_observers = holds_throughout(is_labelled("observer"))
    has_groups = ~holds_throughout(~is_labelled("group"))
    has_viewings = has_observers | holds_throughout(is_labelled("trial"))
    is_numbered = holds_throughout(~np.isnan(numbers))
    is_timed = holds_throughout(~np.isnan(rows["start"]))
    has_durations = holds_throughout(rows["duration"] >= 0)

    # A column titled `order` that never changes is the order of the images.
    changes = lowest_of_each(numbers, viewings) < highest_of_each(numbers, viewings)
    counts_fixations = is_numbered[images] & (changes[viewings] | ~has_viewings[images])
    by_time_or_row = np.where(is_timed[images], rows["start"], np.arange(len(images)))
    ranks = ranks_within(viewings, np.where(counts_fixations, numbers, by_time_or_row))
    offset = _offset(rows, viewings, reader, header, source)
    order = ranks if offset is None else np.where(np.isnan(numbers), ranks, numbers + offset)

    clock = Clock(rows, viewings, header)
    has_order = has_viewings | is_numbered
    has_starts = is_timed & (has_viewings | (not clock.runs_on))
    columns = {
        "observers": (_texts(rows, reader, "observer"), has_observers),
        "groups": (_texts(rows, reader, "group"), has_groups),
        "viewings": (viewings, has_viewings),
        "order": (order, has_order),
        "ranks": (ranks, has_order),
        "start": (clock.starts(), has_starts),
        "duration": (clock.durations(), has_durations),
    }
    if LAYOUT[0] in rows:
        layout = np.column_stack([rows[role] for role in LAYOUT])
        columns["layout"] = layout, ~holds_throughout(np.isnan(layout).all(axis=1))

    doubts = doubts_about_order(
        rows,
        viewings,
        ranks,
        is_unnumbered=has_order[images] & (~counts_fixations | (offset is None)),
        has_viewing=has_viewings[images],
        starts=np.where(is_timed[images], clock.starts(), np.nan),
    )
    points = np.column_stack([rows["x"], rows["y"]])
    rows_by_image = _rows_of_each(images, len(names))
    by_image = {}
    for image in reader.images:
        own = rows_by_image[image]
        known = {
            name: each[own] for name, (each, has) in columns.items() if has[image] and len(own)
        }
        by_image[names[image]] = Gaze(
            points[own], corrections=corrections, order_doubt=doubts.get(image, ""), **known
        )
    return by_image


def _offset(
    rows: Rows, viewings: np.ndarray, reader: RowReader, header: Header, source: Path
) -> int | None:
    """Return what to add to the table's own numbers, or None if the ranks stand for them."""
    options = reader.options
    if header.format.order_runs_on and "order" not in options.titles:
        return None
    # Without observers, a count may run through each file.
    is_anonymous = not any(reader.labels["observer"].texts)
    observers = rows["block"] if is_anonymous else rows["observer"]
    offset = offset_of_numbers(rows["order"], viewings, observers)
    if offset is None or not options.order_range:
        return offset
    if (row := row_without_number(rows["order"], viewings)) is not None:
        name = reader.labels["image"].texts[rows["image"][row]]
        raise InputError(
            f"{source} numbers its fixations, but one on {name} has no whole number of 0 or more; "
            "for --order, give it one or delete its row"
        )
    return offset


def _rows_of_each(images: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the rows of each image, in the table's order."""
    ends = np.cumsum(np.bincount(images, minlength=count))
    return np.split(np.argsort(images, kind="stable"), ends[:-1])


def _texts(rows: Rows, reader: RowReader, role: str) -> np.ndarray:
    texts = reader.labels[role].texts
    present, places = np.unique(rows[role], return_inverse=True)
    return np.array([texts[each] for each in present], str)[places]
