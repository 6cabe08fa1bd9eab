"""The entries of a table of scores, from CSV, a workbook, Markdown or LaTeX."""

import re
import warnings
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path

from salbench.datasets.formats.cells import (
    UNREADABLE,
    WORKBOOK_SUFFIXES,
    Cells,
    Line,
    decoded,
    parse_sheets,
    trimmed,
)
from salbench.errors import InputError
from salbench.evaluation.published import markup_tables
from salbench.evaluation.published.layout import Entries, Entry, entries_in, has_decimals
from salbench.evaluation.published.numbers import decimals_of, number_in
from salbench.evaluation.published.titles import dataset_in
from salbench.file_checks import reading

MAX_TEXT_BYTES = 500_000
MAX_CELLS = 50_000


def entries_in_file(path: Path, *, restore_zeros: bool = False) -> Entries:
    """Return the entries of all the tables in a text or a workbook.

    `restore_zeros` puts back those that a spreadsheet dropped when it saved a CSV.
    """
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _joined(parse_sheets(path, lambda cells: _in_sheet(path, cells)), str(path))
    with reading(path, "a table"), path.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_TEXT_BYTES:,} bytes")
    text = decoded(data)
    # A cell of a CSV, such as a source, may have any of LaTeX's signs.
    is_latex = path.suffix.lower() not in (".csv", ".tsv") and markup_tables.is_latex(text)
    if is_latex or markup_tables.is_markdown(text):
        return entries_in_markup(text, str(path))
    found = parse_sheets(path, lambda c: entries_in(_tidied(c.lines, c.where), c.where))
    entries = _joined(found, str(path))
    if restore_zeros:
        entries.found = _with_zeros(entries.found)
    return entries


def entries_in_markup(text: str, where: str) -> Entries:
    """Return the entries of all the tables in a Markdown or LaTeX text."""
    text = re.sub(r"\r\n?", "\n", text)
    is_latex = markup_tables.is_latex(text) and not markup_tables.is_markdown(text)
    split = markup_tables.latex_tables if is_latex else markup_tables.markdown_tables
    tables = []
    for dataset, rows in split(text, where):
        lines = _tidied(rows, where)
        if lines:
            name = f"those of the table at line {lines[0][0]}"
            tables.append(entries_in(lines, where, dataset) or _left_out(lines, name))
    return _joined(tables, where)


def _left_out(lines: Sequence[Line], name: str) -> Entries:
    """Return what is said of a table that is not understood: its name, if it may have scores."""
    return Entries(unused=[name] if has_decimals(lines) else [], tables=0)


def _joined(parts: Sequence[Entries], where: str) -> Entries:
    """Return the entries of a file's tables as one."""
    entries = Entries(
        [entry for part in parts for entry in part.found],
        [title for part in parts for title in part.unused],
        sum(part.tables for part in parts),
    )
    if not entries.tables:
        raise InputError(
            f"{where} has no header row with the columns method, dataset, metric and value, "
            "nor methods below headings such as MAE"
        )
    needs_datasets = entries.tables > 1 or any(entry.dataset for entry in entries.found)
    for entry in entries.found:
        if needs_datasets and not entry.dataset:
            raise InputError(
                f"{where} has several tables, and names no data set for {entry.method} in line "
                f"{entry.line}; add a column `dataset`"
            )
        if UNREADABLE in "".join(entry[:5]):
            raise InputError(f"{where}, line {entry.line} is not UTF-8; save it as UTF-8")
    return entries


def _tidied(lines: Iterable[Line], where: str) -> list[Line]:
    """Return the lines that are not empty, with single spaces in their cells."""
    kept: list[Line] = []
    width = 0
    for number, cells in lines:
        if any(cells):
            width = max(width, len(cells))
            if width * (len(kept) + 1) > MAX_CELLS:
                raise InputError(f"{where} is past the limit of {MAX_CELLS:,} cells")
            markup_tables.check_length(max(cells, key=len), f"{where}, line {number}")
            kept.append((number, [" ".join(cell.split()) for cell in trimmed(cells)]))
    return kept


def _in_sheet(path: Path, cells: Cells) -> Entries:
    lines = _tidied(cells.lines, cells.where)
    if not (entries := entries_in(lines, cells.where, dataset_in(cells.sheet.strip()))):
        return _left_out(lines, f"those of the sheet {cells.sheet}")
    entries.found = _as_displayed(entries, _number_formats(path, cells.sheet))
    return entries


def _number_formats(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Return the format of each number in a sheet, by its line and its column's index."""
    from openpyxl import load_workbook

    with (
        reading(path, "an Excel workbook"),
        warnings.catch_warnings(action="ignore"),
        path.open("rb") as file,
    ):
        rows = load_workbook(file, read_only=True, data_only=True)[sheet]
        rows.reset_dimensions()
        return {
            (line, column): cell.number_format or ""
            for line, row in enumerate(rows, 1)
            for column, cell in enumerate(row)
            if isinstance(cell.value, int | float)
        }


def _as_displayed(entries: Entries, formats: dict[tuple[int, int], str]) -> list[Entry]:
    """Give each number the digits of its format.

    Without a format, a spreadsheet drops the zeros at the end of what was typed. So such a number
    gets as many decimals as the longest of its label.
    """
    shown = list(entries.found)
    unformatted: dict[str, dict[int, Decimal]] = {}
    for index, entry in enumerate(shown):
        number_format = formats.get((entry.line, entry.column))
        if number_format is None or (number := number_in(entry.text)) is None:
            continue
        code = re.sub(r'"[^"]*"|\[[^\[\]]*\]|[\\_*].', "", number_format).partition(";")[0]
        if fixed := re.fullmatch(r"[#,0]*(?:\.(0+)|(?<=0)) ?(%?) *", code):
            decimals, percent = len(fixed[1] or ""), fixed[2]
            text = f"{number * 100 if percent else number:.{decimals}f}{percent}"
            shown[index] = entry._replace(text=text)
        else:
            unformatted.setdefault(entry.label, {})[index] = Decimal(f"{float(number):.10g}")
    for numbers in unformatted.values():
        decimals = max(map(decimals_of, numbers.values()))
        for index, number in numbers.items():
            shown[index] = shown[index]._replace(text=f"{number:.{decimals}f}")
    return shown


def _with_zeros(entries: Sequence[Entry]) -> list[Entry]:
    """Give each number of a CSV as many decimals as the longest of its label.

    A label keeps its digits if a cell such as `0.830` or `.83` shows that no zeros were dropped.
    """
    decimals: dict[str, int] = {}
    typed = {entry.label for entry in entries if re.match(r"-?[.,]|-?\d+[.,]\d*0\b", entry.text)}
    for entry in entries:
        if entry.label not in typed and (number := number_in(entry.text)) is not None:
            decimals[entry.label] = max(decimals.get(entry.label, 0), decimals_of(number))
    shown = []
    for entry in entries:
        number, most = number_in(entry.text), decimals.get(entry.label, 0)
        is_short = number is not None and decimals_of(number) < most
        shown.append(entry._replace(text=f"{number:.{most}f}") if is_short else entry)
    return shown
