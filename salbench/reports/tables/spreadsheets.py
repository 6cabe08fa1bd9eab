"""CSV and XLSX, in which numbers stay numbers and text never becomes a formula."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from salbench.reports.tables.table import COLOURS, Entry, Qualified, Table, estimate_of

# A spreadsheet would evaluate these, unless they are plain numbers.
_FORMULA = re.compile(r"(?![+-][\d.]+(e[+-]?\d+)?\Z)(\s*[=+@-]|[\t\r])")
_SUFFIXES = ("", "_low", "_high", "_deviation")  # of the parts of a number
_DEVIATION = 3
_EPOCH = datetime(1980, 1, 1)  # the earliest date that a zip file can hold


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_csv_field(value) for value in row] for row in rows)
    return text.getvalue().encode()


def to_csv(table: Table) -> bytes:
    """Return a table as CSV. A last column repeats the notes, so that they follow any row."""
    fields = _fields(table)
    header = [table.columns[index].key + _SUFFIXES[part] for index, part in fields]
    notes = " ".join(table.notes)
    rows = [
        [*(_part(row[index], part) for index, part in fields), *extra, notes]
        for row, *extra in zip(table.rows, *table.extra.values(), strict=True)
    ]
    return csv_bytes([[*header, *table.extra, "notes"], *rows])


def to_xlsx(tables: list[Table]) -> bytes:
    """Return a workbook with a sheet for each table. The same tables give the same bytes."""
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook()
    book.remove(book.active)
    for number, table in enumerate(tables, 1):
        # Excel allows 31 characters.
        name = table.name if len(table.name) <= 31 else f"{table.name[:27]}~{number}"
        _fill(book.create_sheet(name), table)
    book.properties.creator = "salbench"
    book.properties.created = book.properties.modified = _EPOCH
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _fill(sheet: Any, table: Table) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    fonts = {"bold": Font(b=True), "underline": Font(u="single"), "italic": Font(i=True)}
    fonts |= {name: Font(color=COLOURS[name][1:]) for name in COLOURS.keys() & table.marks}

    def put(row: int, column: int, value: Any, mark: str = "") -> Any:
        cell = sheet.cell(row, column)
        if isinstance(value, str):
            cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", value)
            cell.data_type = "s"
        else:
            cell.value = value
        if mark:
            cell.font = fonts[mark]
        return cell

    put(1, 1, table.title, "bold")
    head = 3 if table.spans else 2
    lines = [head]  # of the heading, and then of each row
    for index in range(len(table.rows)):
        line = lines[-1] + 1
        if title := table.sections.get(index):
            put(line, 1, title, "italic")
            line += 1
        lines.append(line)
    shown, span = table.shown(), ""
    for place, (index, part) in enumerate(_fields(table), 1):
        column = table.columns[index]
        if column.span != span:
            span = column.span
            put(2, place, span, "bold")
        heading = put(head, place, (column.heading, "95 % low", "95 % high", "±")[part], "bold")
        fixed = re.fullmatch(r"\+?\.(\d)f", column.format or "")
        digits = int(fixed[1]) if fixed else 4
        pattern = f"{'0' if column.leading_zero else '#'}.{'0' * digits}" if digits else "0"
        pattern = "General" if column.format == "g" else pattern
        for line, row, seen in zip(lines[1:], table.rows, shown, strict=True):
            cell = put(line, place, _part(row[index], part), "" if part else seen[index].mark)
            if isinstance(cell.value, float):
                sign = "" if part else seen[index].sign
                cell.number_format = f'{pattern}"{sign}"' if sign else pattern
        longest = max([len(heading.value), *(len(seen[index].text) for seen in shown)])
        sheet.column_dimensions[heading.column_letter].width = min(longest + 2, 70)
    for line, note in enumerate([*table.notes, table.key], lines[-1] + 2):
        put(line, 1, note.replace("Brackets: ", "Low and high: "))
    sheet.freeze_panes = sheet.cell(head + 1, table.row_labels + 1).coordinate


def _fields(table: Table) -> list[tuple[int, int]]:
    """Return the pairs of a column and a part of its numbers that get a field.

    An estimate's value is part 0, the ends of its interval are 1 and 2, and its deviation is 3.
    """
    return [
        (index, part)
        for index in range(len(table.columns))
        for part in (0, _DEVIATION, 1, 2)
        if part == 0 or any(_part(row[index], part) is not None for row in table.rows)
    ]


def _part(entry: Entry, part: int) -> Any:
    if estimate := estimate_of(entry):
        value = (*estimate, entry.deviation if isinstance(entry, Qualified) else math.nan)[part]
        return value if math.isfinite(value) else None
    return None if part or isinstance(entry, tuple) else entry


def _csv_field(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value))
    return value
