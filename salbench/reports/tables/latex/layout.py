"""How a table is fitted to a page: its type size, its columns' widths, and where it is split."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from salbench.reports.tables.latex.text import Font, ems
from salbench.reports.tables.table import Column, Shown, Table
from salbench.runs.report_settings import WIDTHS


class Page(NamedTuple):
    """The room for a float, in points, like every length here."""

    width: float
    height: float
    font: Font  # the narrowest that the document can be expected to use


class Setting(NamedTuple):
    points: int
    font: Font
    stacked: bool = False  # intervals go beneath their values
    low_arrows: bool = False  # and arrows beneath their headings


_HEIGHTS = {"single": 620, "double": 620, "lncs": 535}
PADDING = 4  # on each side of a column, where there is room
_LEAST_GAP = 3.6  # between columns; a superscript must fit in it
_EM = {8: 7.5, 7: 7.0}  # Computer Modern at 8 pt is narrower for its size than at 7
_LINE = {8: 9.6, 7: 8.2}
_BOLD = 1.15  # in Computer Modern; the bold digits of Times are as wide as the plain ones
_RULES = 20  # the height of a tabular's rules and the space around them
_CAPTION = 45
_NARROWEST_NOTES = 310


@dataclass(frozen=True)
class Layout:
    page: Page
    setting: Setting
    widths: list[float]
    wrapped: set[int]  # the columns whose text is broken into lines
    blocks: list[list[int]]  # the columns of each tabular

    @property
    def notes_share(self) -> float:
        """How much of the line the notes take: about as much as the table, within limits."""
        widest = max(_width(self.widths, block, 2 * PADDING) for block in self.blocks)
        share = round(max(widest, _NARROWEST_NOTES) / self.page.width, 2)
        return share if share < 0.85 else 1

    def is_tight(self, block: list[int]) -> bool:
        """Return whether the columns lack room for their padding, and must share what there is."""
        return _width(self.widths, block, 2 * PADDING) > self.page.width


class Piece(NamedTuple):
    """One tabular."""

    columns: list[int]
    rows: range


def lay_out(table: Table, size: str, inches: float | None) -> Layout:
    """Return the roomiest layout that keeps the table whole, or else that with fewest parts."""
    if table.has_prose:  # it stretches to any page, so it is laid out for the smallest
        return _layout(table, _page("lncs", None), Setting(7, "modern", stacked=True))
    page = _page(size, inches)
    settings = [Setting(8, "modern", stacked) for stacked in (False, True)]
    if table.spans:
        settings += [
            Setting(7, font, stacked, low_arrows)
            for low_arrows in (False, True)
            for font in dict.fromkeys(["modern", page.font])
            for stacked in (False, True)
        ]
    tried = []
    for setting in settings:
        tried.append(_layout(table, page, setting))
        if len(tried[-1].blocks) == 1:
            return tried[-1]
    # A row with its intervals beneath it is twice as tall.
    return min(
        tried,
        key=lambda t: (len(floats(table, t)), len(t.blocks) * (2 if t.setting.stacked else 1)),
    )


def floats(table: Table, layout: Layout) -> list[list[Piece]]:
    """Return the tabulars of each float, which holds as many as a page can."""
    page, setting, line = layout.page, layout.setting, _LINE[layout.setting.points]
    notes = ems(" ".join([*table.notes, table.key]), "modern") * _EM[7] / page.width
    notes /= layout.notes_share
    room = max(page.height - _CAPTION - (notes + 1) * _LINE[7], 200)
    headings = _lines(table, [Shown(column.heading) for column in table.columns], layout)
    head = _RULES + line * (
        (1.5 if table.spans else 0) + headings + (1 if setting.low_arrows else 0)
    )
    heights = [
        line * _lines(table, row, layout)
        + (3 if setting.stacked else 0)
        + (5 + line if i in table.sections else 0)
        for i, row in enumerate(table.shown())
    ]
    starts = _starts(heights, room - head)
    parts = [range(a, b) for a, b in zip(starts, [*starts[1:], len(heights)], strict=True)]
    pieces = [Piece(block, rows) for block in layout.blocks for rows in parts]
    starts = _starts([head + sum(heights[row] for row in piece.rows) for piece in pieces], room)
    return [pieces[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]


def _page(size: str, inches: float | None) -> Page:
    # Two-column styles are set in Times or the like.
    font: Font = "times" if size == "double" else "modern"
    return Page((inches or WIDTHS[size]) * 72 - 2, _HEIGHTS[size], font)


def _layout(table: Table, page: Page, setting: Setting) -> Layout:
    (points, font, stacked, low_arrows), room = setting, page.width
    em = _EM[points] if font == "modern" else points

    def needed(cell: Shown) -> float:
        text = ems(cell.text, font) * em * (_BOLD if (cell.mark, font) == ("bold", "modern") else 1)
        if not cell.uncertainty:
            return text
        interval = ems(cell.uncertainty, font) * _EM[7]
        return (
            max(text, interval) if stacked else text + interval + 0.4 * em * (2 if cell.sign else 1)
        )

    def heading(column: Column) -> float:
        arrow = 0.0
        if column.arrow and not low_arrows:
            arrow = 0.6 if column.span else 1
        return (ems(column.title, font) + arrow) * em

    shown = table.shown()
    widths = [
        max([heading(column), *(needed(row[index]) for row in shown)])
        for index, column in enumerate(table.columns)
    ]
    units = _units(table)
    for unit in units:
        lacking = ems(table.columns[unit[0]].span, font) * em - _width(widths, unit, _LEAST_GAP)
        widths[unit[-1]] += max(lacking, 0)
    if table.has_prose:
        widths = [0 if c.prose else width for c, width in zip(table.columns, widths, strict=True)]
        block = [index for index, column in enumerate(table.columns) if not column.prose]
        longest = {i: _longest_word(table, i) * em for i in block}
        wrapped = _wrap(widths, longest, room - 1.5 * _LEAST_GAP * (len(block) - 1))
        return Layout(page, setting, widths, wrapped, [block])
    labels = list(range(table.row_labels))
    rest = max(widths[table.row_labels :], default=0) + 2 * PADDING * len(labels)
    # Long names are broken first. Columns of check marks keep their widths while there is room.
    names = [0 if table.columns[index].format else widths[index] for index in labels]
    least = {index: 20.0 for index in labels if names[index]}
    wrapped = _wrap(names, least, (0.35 if table.spans else 0.6) * room)
    label_widths = [names[index] or widths[index] for index in labels]
    wrapped |= _wrap(label_widths, dict.fromkeys(labels, 20), room - rest)
    widths[: table.row_labels] = label_widths
    gap = _LEAST_GAP if table.spans else 2 * PADDING
    return Layout(page, setting, widths, wrapped, _blocks(labels, units, widths, gap, room))


def _units(table: Table) -> list[list[int]]:
    """Return the runs of columns that should stay together."""
    indices = range(table.row_labels, len(table.columns))
    return [list(run) for _, run in groupby(indices, lambda i: table.columns[i].span or i)]


def _blocks(
    labels: list[int], units: list[list[int]], widths: list[float], gap: float, room: float
) -> list[list[int]]:
    """Split the columns into as few blocks as fit, of about one width.

    The columns that name a row are in each block.
    """
    left = room - _width(widths, labels, gap)
    whole = [_width(widths, unit, gap) + gap <= left for unit in units]
    units = [
        part
        for unit, fits in zip(units, whole, strict=True)
        for part in ([unit] if fits else [[index] for index in unit])
    ]
    sizes = [_width(widths, unit, gap) + gap for unit in units]
    starts = _starts(sizes, left)
    for share in range(50, 100, 5):
        if len(even := _starts(sizes, left * share / 100)) == len(starts):
            starts = even
            break
    return [
        [*labels, *(index for unit in units[a:b] for index in unit)]
        for a, b in zip(starts, [*starts[1:], None], strict=True)
    ]


def _starts(sizes: list[float], room: float) -> list[int]:
    """Return where each run begins, when runs are filled in turn."""
    starts, used = [0], 0.0
    for index, size in enumerate(sizes):
        if used and used + size > room:
            starts.append(index)
            used = 0
        used += size
    return starts


def _wrap(widths: list[float], least: dict[int, float], room: float) -> set[int]:
    """Narrow the widest of the columns in `least` until all fit, and return those narrowed."""
    wrapped = set()
    while (excess := sum(widths) - room) > 0.5:
        loose = [index for index in least if widths[index] > least[index] + 0.5] or list(least)
        widest = max(loose, key=widths.__getitem__, default=None)
        if widest is None or widths[widest] <= 10:
            break
        widths[widest] -= min(excess, max(1, 0.05 * widths[widest]))
        wrapped.add(widest)
    return wrapped


def _longest_word(table: Table, index: int) -> float:
    cells = [row[index] for row in table.shown()]
    words = [
        word
        for text in [table.columns[index].title, *(c.text for c in cells)]
        for word in text.split()
    ]
    return max(
        (ems(word, "modern") for word in [*words, *(c.uncertainty for c in cells)]), default=0
    )


def _lines(table: Table, row: list[Shown], layout: Layout) -> int:
    """Count the lines that a row takes. Prose has lines of its own, across the table."""

    def broken(cell: Shown, width: float) -> int:
        return math.ceil(1.15 * ems(cell.text, "modern") * _EM[layout.setting.points] / width)

    prose = sum(
        broken(cell, layout.page.width)
        for cell, c in zip(row, table.columns, strict=True)
        if c.prose
    )
    return prose + max(
        (broken(cell, layout.widths[index]) if index in layout.wrapped else 1)
        + (1 if layout.setting.stacked and cell.uncertainty else 0)
        for index, cell in enumerate(row)
    )


def _width(widths: list[float], columns: list[int], gap: float) -> float:
    return sum(widths[index] for index in columns) + gap * (len(columns) - 1)
