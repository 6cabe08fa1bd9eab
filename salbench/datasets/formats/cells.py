"""The cells of a text table or a workbook, however it was saved."""

import codecs
import csv
import io
import json
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize

from salbench.errors import InputError
from salbench.file_checks import MAX_UNPACKED_BYTES, check_zip, reading

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xls", *WORKBOOK_SUFFIXES)  # EyeLink's .xls is text
MAX_SHEET_ROWS = 1_048_576  # as in Excel
MAX_CELLS = 50_000_000  # with the empty ones, which cost a file no bytes
UNREADABLE = "\N{REPLACEMENT CHARACTER}"  # in text that is not UTF-8
_MARK_BYTES = "salbench-mark-bytes"
_DELIMITERS = ",;\t|"
_BINARY_EXCEL = b"\xd0\xcf\x11\xe0"

Line = tuple[int, Sequence[str]]  # its number and its cells
Parsed = TypeVar("Parsed")


class Cells(NamedTuple):
    """The rows of one sheet, as text."""

    where: str  # the file and the sheet, for messages
    sheet: str
    lines: Iterator[Line]
    decimal_mark: str  # if the format settles it


def parse_sheets(
    path: Path,
    parse: Callable[[Cells], Parsed | None],
    *,
    also_at_spaces: bool = False,
    also_hidden: bool = False,
) -> list[Parsed]:
    """Return what `parse` finds in each sheet of a workbook that the user can see.

    A text file is one sheet, split at the first delimiter under which `parse` finds something.
    """
    with reading(path, "a table"):
        data = path.read_bytes()
    if data.startswith(_BINARY_EXCEL):
        raise InputError(f"{path} is in Excel's old format; save it as .xlsx or CSV")
    try:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            # openpyxl warns about styles and other parts that play no role here.
            with warnings.catch_warnings(action="ignore"):
                return list(filter(None, map(parse, _worksheets(data, path, also_hidden))))
        found = next(filter(None, map(parse, _splittings(data, path, also_at_spaces))), None)
    except MemoryError:
        raise InputError(f"cannot read {path}: it needs more memory than there is") from None
    return [found] if found else []


def read_cells(path: Path, required: Collection[str]) -> tuple[list[str], list[Line]]:
    """Return the first header that has the `required` titles, in any case, and the rows below.

    Blank rows are left out, and short ones are filled up with empty cells.
    """

    def is_header(row: list[str]) -> bool:
        return len(row) > 1 and set(required) <= {title.lower() for title in row}

    if not (tables := parse_sheets(path, lambda cells: split_at_header(cells, is_header))):
        raise InputError(f"{path} has no header row with the columns {', '.join(required)}")
    header, body = tables[0]
    if len(header) * len(body) > MAX_CELLS:
        raise InputError(f"{path} is past the limit of {MAX_CELLS:,} cells")
    fill = [""] * len(header)
    return header, [(line, [*row, *fill[len(row) :]]) for line, row in body]


def split_at_header(
    cells: Cells, is_header: Callable[[list[str]], bool], within: int | None = None
) -> tuple[list[str], list[Line]] | None:
    """Return a sheet's first header and the rows below it, or None if it has no header.

    Blank rows are left out. With `within`, only so many rows are tried as the header.
    """
    lines = ((line, trimmed(row)) for line, row in cells.lines)
    rows = ((line, row) for line, row in lines if any(row))
    for _, row in islice(rows, within):
        if is_header(row):
            return row, list(rows)
    return None


def trimmed(cells: Iterable[str]) -> list[str]:
    """Return the cells without outer spaces, and with each accent joined to its letter.

    macOS stores accents as separate characters, and other systems do not.
    """
    return [normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip() for cell in cells]


def decoded(data: bytes) -> str:
    """Decode UTF-8 or UTF-16. Other encodings read the same where the text is ASCII."""
    return data.decode(json.detect_encoding(data), errors=_MARK_BYTES)


def _mark_bytes(error: UnicodeError) -> tuple[str, int]:
    """Show each unreadable byte as � and its number. With � alone, two names could become one."""
    assert isinstance(error, UnicodeDecodeError)
    unreadable = error.object[error.start : error.end]
    return "".join(f"{UNREADABLE}{byte:02x}" for byte in unreadable), error.end


codecs.register_error(_MARK_BYTES, _mark_bytes)


def _splittings(data: bytes, path: Path, also_at_spaces: bool) -> Iterator[Cells]:
    """Yield a text's cells as each delimiter would split them, the most frequent one first."""
    text = decoded(data)
    for delimiter in sorted(_DELIMITERS, key=text[:10_000].count, reverse=True):
        decimal_mark = "." if delimiter == "," else ""
        yield Cells(str(path), "", _split(text, delimiter, path), decimal_mark)
    if also_at_spaces:
        yield Cells(str(path), "", _split(text.replace("\t", " "), " ", path), "")


def _split(text: str, delimiter: str, path: Path) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    last_line = 0
    try:
        for cells in reader:
            last_line = reader.line_num
            yield last_line, cells
    except csv.Error:
        raise InputError(
            f"{path}, line {last_line + 1} has a cell of over {csv.field_size_limit():,} "
            "characters; a quotation mark may be left open"
        ) from None


def _worksheets(data: bytes, path: Path, also_hidden: bool) -> Iterator[Cells]:
    from openpyxl import load_workbook

    with reading(path, "an Excel workbook"):
        check_zip(path)
        sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    size = _WorkbookSize(path)
    for sheet in sheets:
        if sheet.sheet_state != "visible" and not also_hidden:
            continue
        title = " ".join(str(sheet.title).split())
        yield Cells(f"{path}, sheet {title}", sheet.title, _sheet_rows(sheet, size), ".")


def _sheet_rows(sheet: Any, size: "_WorkbookSize") -> Iterator[Line]:
    """Yield a sheet's rows as text. openpyxl parses the sheet, and meets its damage, only now."""
    with reading(size.path, "an Excel workbook"):
        sheet.reset_dimensions()  # some programs record them wrongly
        for line, values in enumerate(sheet.values, 1):
            if line > MAX_SHEET_ROWS:
                raise InputError(f"{size.path} is past the limit of {MAX_SHEET_ROWS:,} rows")
            cells = ["" if value is None else str(value) for value in values]
            size.add(cells)
            yield line, cells


@dataclass
class _WorkbookSize:
    """What has been read of a workbook so far.

    Its bytes do not bound this: one cell far to the right makes a long row, and any number of
    cells can share one long text.
    """

    path: Path
    cells: int = 0
    characters: int = 0

    def add(self, row: list[str]) -> None:
        """Count a row, and stop at a limit."""
        self.cells += max(len(row), 1)
        self.characters += len("".join(row))
        if self.cells > MAX_CELLS:
            raise InputError(f"{self.path} is past the limit of {MAX_CELLS:,} cells")
        if self.characters > MAX_UNPACKED_BYTES:
            raise InputError(f"{self.path} is past the limit of {MAX_UNPACKED_BYTES:,} characters")
