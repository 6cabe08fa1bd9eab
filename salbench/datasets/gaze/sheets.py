"""The cells of a table of fixations, under the roles that its header gives them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from salbench.datasets.formats.cells import Cells, decoded, parse_sheets, trimmed
from salbench.datasets.gaze.eyelink import eyelink_table, is_eyelink_text
from salbench.datasets.gaze.headers import (
    Header,
    are_positions,
    find_header,
    header_by_position,
    refuse_samples,
    with_file_as_observer,
)
from salbench.datasets.gaze.recording import LARGEST_NUMBER
from salbench.datasets.gaze.smi import is_event_file, smi_table
from salbench.datasets.gaze.table_files import TableFile
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError
from salbench.file_checks import reading

MISSING = ("", ".", "-", "na", "nan", "n/a", "#n/a")
# 1,234 and 1.234 are a little over one pixel or over a thousand, depending on the locale.
_AMBIGUOUS = re.compile(r"[1-9][.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")
_BYTES_TO_RECOGNISE = 4096
_LINES_TO_DESCRIBE = 100  # of a file without a header


class Block:
    """The rows below one header. Their cells are kept as they are written, with any spaces."""

    def __init__(self, header: Header, width: int, outer: Sequence[str]) -> None:
        self.header, self.width = header, width
        self.outer = outer  # what each of `OUTER_TITLES` stands for
        self.lines: list[int] = []
        places = [*header.places.values(), *header.event_places]
        self._places = [place for place in places if place >= 0]  # at least x and y
        self.pick = itemgetter(*self._places)
        self.cells: list[str] = []  # what `pick` takes from each row, one row after the other

    def column(self, role: str) -> list[str]:
        """Return a role's cells, which are empty if the table lacks it."""
        if role not in self.header.places:
            return [""] * len(self.lines)
        return self.column_at(self.header.places[role])

    def column_at(self, place: int) -> list[str]:
        if place < 0:
            return [self.outer[place]] * len(self.lines)
        return self.cells[self._places.index(place) :: len(self._places)]

    def numbers(self, role: str, mark: str) -> np.ndarray:
        """Return a role's cells as numbers, with NaN where a cell has none."""
        if role not in self.header.places:
            return np.full(len(self.lines), np.nan)
        texts = self.column(role)
        try:
            # Nearly every table has plain numbers, which need no Python code for each cell.
            plain = map(float, texts) if mark == "." else map(int, texts)
            values = np.fromiter(plain, float, len(texts))
        except (ValueError, OverflowError):
            values = np.fromiter((number(text, mark) for text in texts), float, len(texts))
        return np.where(np.abs(values) < LARGEST_NUMBER, values, np.nan)


@dataclass
class Sheet:
    where: str  # for messages
    usual_mark: str  # the decimal mark, if the format settles it
    blocks: list[Block] = field(default_factory=list)  # several where files were joined

    def decimal_mark(self) -> str:
        """Return the sheet's decimal mark, or raise InputError if its numbers leave it open."""
        doubtful = None
        for block in self.blocks:
            for line, text in (each for axis in "xy" for each in _fractions(block, axis)):
                last = max(text.rfind("."), text.rfind(","))
                if last < 0 or not text[last + 1 : last + 2].isdigit():
                    continue
                if not _AMBIGUOUS.fullmatch(text):
                    return text[last]
                if text[last] != self.usual_mark:
                    doubtful = doubtful or (line, text)
        if doubtful:
            raise InputError(
                f"{self.where}, line {doubtful[0]}: {doubtful[1]} could be a decimal or thousands; "
                "save the numbers without thousands separators, with commas between the columns"
            )
        if self.usual_mark:
            return self.usual_mark
        # x and y are whole numbers, so the times may show it.
        times = (block.column(role) for block in self.blocks for role in ("start", "duration"))
        with_commas = (text.strip() for column in times for text in column if "," in text)
        return "," if any(map(_DECIMAL_COMMA.fullmatch, with_commas)) else "."


def read_sheets(file: TableFile, options: TruthOptions) -> list[Sheet]:
    """Return every sheet that has a header. A text file is one sheet."""
    path = file.path
    with reading(path, "a table"), path.open("rb") as opened:
        start = decoded(opened.read(_BYTES_TO_RECOGNISE))
    if is_eyelink_text(path, start):
        return [converted_sheet(eyelink_table(path, options), file, options)]
    if is_event_file(start):
        return [converted_sheet(smi_table(path), file, options)]
    sheets = parse_sheets(
        path, lambda cells: _sheet(cells, file, options), also_at_spaces=True, also_hidden=True
    )
    if not sheets:
        raise _without_header(path, options.titles)
    return sheets


def converted_sheet(cells: Cells, file: TableFile, options: TruthOptions) -> Sheet:
    """Return the sheet of a file that has been turned into a table, with titles of our own."""
    if are_positions(options.titles) or not (sheet := _sheet(cells, file, options)):
        raise InputError(f"{file.path} has its own x and y; leave them out of --columns")
    return sheet


def number(text: str, mark: str) -> float:
    """Return the number that the text spells with that decimal mark, or NaN if it spells none."""
    grouping = "." if mark == "," else ","
    if not text:
        return math.nan
    if grouping in text or " " in text or "'" in text or not text.isascii():
        text = re.sub(rf"(?<=\d)[{grouping}'’\s](?=\d{{3}}(?!\d))", "", text).replace("−", "-")
    try:
        return math.nan if grouping in text else float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _fractions(block: Block, axis: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each coordinate that is more than digits."""
    for line, text in zip(block.lines, block.column(axis), strict=True):
        if not text.isdigit():
            yield line, text.strip()


def _sheet(source: Cells, file: TableFile, options: TruthOptions) -> Sheet | None:
    """Split a sheet's rows into blocks, one below each header. Return None if it has no header."""
    sheet = Sheet(source.where, source.decimal_mark)
    block, width, x_place = None, -1, 0
    for line, cells in source.lines:
        # A table may have millions of rows, so an ordinary one takes as few steps as possible.
        if not (len(cells) == width and cells[x_place][:1].isdigit()):
            if header := _new_header(cells, block, options, f"{source.where}, line {line}"):
                width, x_place = len(cells), header.places["x"]
                outer = file.names(source.sheet, len(sheet.blocks))
                block = Block(with_file_as_observer(header), width, outer)
                sheet.blocks.append(block)
            if not block or (header and header.titles) or _is_no_row(cells):
                continue
            if any(trimmed(cells[width:])):
                first = "the header" if block.header.titles else "the first row"
                raise InputError(f"{source.where}, line {line} has more cells than {first}")
            cells = [*cells, *[""] * (width - len(cells))]
        assert block
        block.lines.append(line)
        block.cells += block.pick(cells)
    if are_positions(options.titles):
        # Any line of words passes for a header here, even one that was split at the wrong places.
        sheet.blocks = [block for block in sheet.blocks if block.lines]
    return sheet if sheet.blocks else None


def _new_header(
    cells: Sequence[str], block: Block | None, options: TruthOptions, where: str
) -> Header | None:
    """Return the header that starts at this row. One without titles starts with its first row."""
    if len(cells) < 2:
        return None
    if block and (block.lines or not are_positions(options.titles)):
        if not _may_be_header(cells, block.header):
            return None
    elif are_positions(options.titles):
        return _header_at_positions(trimmed(cells), block, options, where)
    return find_header(trimmed(cells), options.titles, options.wants_pixels, where)


def _header_at_positions(
    cells: list[str], block: Block | None, options: TruthOptions, where: str
) -> Header | None:
    """Return the header that starts at this row, if there has not been a row of numbers yet."""
    given = options.titles
    places = [int(given[axis]) - 1 for axis in "xy"]
    if max(places) >= len(cells) or _is_no_row(cells) or cells[0].startswith("#"):
        return None
    numbered = cells[1:] if cells[0] == "" else cells
    if len(numbered) > 2 and numbered == [str(place) for place in range(len(numbered))]:
        raise InputError(
            f"{where} numbers the columns from 0, and --columns counts them from 1; delete that "
            "line, or write titles in it"
        )
    if any(_is_number(cells[place]) or cells[place].lower() in MISSING[1:] for place in places):
        is_below_titles = block is not None and block.width >= len(cells)
        return None if is_below_titles else header_by_position(given, len(cells), where)
    if any(int(title) > len(cells) for title in given.values() if title.isdecimal()):
        return None
    try:
        return find_header(cells, given, options.wants_pixels, where)
    except InputError:  # these words may be a title above the table
        return None


def _is_number(text: str) -> bool:
    return not all(math.isnan(number(text, mark)) for mark in ".,")


def _is_no_row(cells: Sequence[str]) -> bool:
    """Return whether a line is blank or a comment."""
    if not "".join(cells).strip():
        return True
    return cells[0].strip() == "#" or (cells[0].lstrip().startswith("#") and not any(cells[1:]))


def _may_be_header(cells: Sequence[str], last: Header) -> bool:
    """Return False for a row that is certainly no header.

    This must be quick, since an export of every gaze sample has millions of rows.
    """
    place = last.places["x"]
    if not last.titles or (place < len(cells) and cells[place].lstrip("-")[:1].isdigit()):
        return False
    return last.titles[place].lower() in "".join(cells).lower()


def _without_header(path: Path, given: Mapping[str, str]) -> InputError:
    """Return an error that says why no header was found, and which option can help."""

    def first_rows(cells: Cells) -> list[list[str]] | None:
        lines = (trimmed(row) for _, row in islice(cells.lines, _LINES_TO_DESCRIBE))
        rows = [row for row in lines if len(row) > 1 and not _is_no_row(row)]
        for row in rows:
            refuse_samples(row, str(path))
        return rows if any(sum(map(_is_number, row)) > 1 for row in rows) else None

    wanted = ", ".join(given.get(role, role) for role in ("image", "x", "y"))
    problem = f"{path} has no header row with the columns {wanted}"
    if not (tables := parse_sheets(path, first_rows, also_at_spaces=True)):
        return InputError(f"{problem}, and no rows of numbers")
    rows = tables[0]
    first = next(index for index, row in enumerate(rows) if sum(map(_is_number, row)) > 1)
    by_file = "image=file stands for the file's name"
    if first and len(rows[first - 1]) >= len(rows[first]) - 1 and not are_positions(given):
        titles = ", ".join(repr(title[:40]) for title in rows[first - 1][:30])
        return InputError(
            f"{problem}, only {titles}; name its own with --columns image=TITLE,x=TITLE,y=TITLE "
            f"({by_file})"
        )
    cells = " ".join(repr(cell[:20]) for cell in rows[first][:10])
    return InputError(
        f"{problem}; its first row of numbers is {cells}, so give the positions from 1 as "
        f"--columns image=N,x=N,y=N ({by_file})"
    )
