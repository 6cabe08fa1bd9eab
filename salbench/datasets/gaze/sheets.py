"""The cells of a table of fixations, under the roles that its header gives them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from salbench.datasets.formats.cells import Cells, parse_sheets, trimmed
from salbench.datasets.gaze.headers import Header, find_header
from salbench.datasets.gaze.recording import LARGEST_NUMBER
from salbench.errors import InputError

# 1,234 and 1.234 are a little over one pixel or over a thousand, depending on the locale.
_AMBIGUOUS = re.compile(r"[1-9][.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")


@dataclass
class Block:
    """The rows below one header."""

    header: Header
    lines: list[int] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)  # the header's places, then its events

    def column(self, role: str) -> list[str] | None:
        if role not in self.header.places:
            return None
        place = list(self.header.places).index(role)
        return [row[place] for row in self.rows]

    def event_columns(self) -> list[list[str]]:
        places = enumerate(self.header.event_places, len(self.header.places))
        return [[row[place] for row in self.rows] for place, _ in places]


@dataclass
class Sheet:
    where: str  # for messages
    blocks: list[Block]  # several where files were joined
    usual_mark: str  # the decimal mark, if the format settles it

    def decimal_mark(self) -> str:
        doubtful = None
        for block in self.blocks:
            numbers = zip(block.column("x") or [], block.column("y") or [], strict=True)
            for line, pair in zip(block.lines, numbers, strict=True):
                for text in pair:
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
        # x and y are whole numbers, so the times may show it.
        times = (
            block.column(role) or [] for block in self.blocks for role in ("start", "duration")
        )
        has_comma = any(_DECIMAL_COMMA.fullmatch(text) for column in times for text in column)
        return self.usual_mark or ("," if has_comma else ".")


def read_sheets(path: Path, titles: Mapping[str, str], wants_pixels: bool) -> list[Sheet]:
    """Every sheet that has a header. A text file is one sheet."""
    sheets = parse_sheets(path, lambda cells: _sheet(cells, path.stem, titles, wants_pixels))
    if not sheets:
        wanted = [titles.get(role, role) for role in ("image", "x", "y")]
        raise InputError(
            "{} has no header row with the columns {}, {} and {}; ".format(path, *wanted)
            + "name its own with --columns image=TITLE,x=TITLE,y=TITLE"
        )
    return sheets


def number(text: str, mark: str) -> float:
    """Return the number that the text spells with that decimal mark, or NaN if none or absurd."""
    if text and not text.isdecimal():
        grouping = "." if mark == "," else ","
        text = re.sub(rf"(?<=\d)[{grouping}'’\s](?=\d{{3}}(?!\d))", "", text).replace("−", "-")
        text = "" if grouping in text else text.replace(",", ".")
    try:
        value = float(text)
    except ValueError:
        return math.nan
    return value if abs(value) < LARGEST_NUMBER else math.nan


def _sheet(source: Cells, file: str, titles: Mapping[str, str], wants_pixels: bool) -> Sheet | None:
    blocks: list[Block] = []
    where, outer = source.where, [file, source.sheet]
    for line, cells in source.lines:
        if len(cells) > 1 and (not blocks or _may_be_header(cells, blocks[-1].header)):
            header = find_header(trimmed(cells), titles, wants_pixels, f"{where}, line {line}")
            if header:
                blocks.append(Block(header))
                places, width = [*header.places.values(), *header.event_places], len(cells)
                continue
        if not blocks or not "".join(cells).strip():
            continue
        if cells[0].lstrip().startswith("#") and not any(cells[1:]):
            continue
        if any(trimmed(cells[width:])):
            raise InputError(f"{where}, line {line} has more cells than the header")
        blocks[-1].lines.append(line)
        blocks[-1].rows.append(trimmed(_cell_at(place, cells, outer) for place in places))
    return Sheet(where, blocks, source.decimal_mark) if blocks else None


def _cell_at(place: int, cells: Sequence[str], outer: Sequence[str]) -> str:
    """Return a row's cell. Places below 0 stand for the names of the file and the sheet."""
    if place < 0:
        return outer[place]
    return cells[place] if place < len(cells) else ""


def _may_be_header(cells: Sequence[str], last: Header) -> bool:
    """A quick test, since an export of every gaze sample has millions of rows."""
    place = last.places["x"]
    if place < len(cells) and cells[place][:1].isdigit():
        return False
    return last.titles[place].lower() in "".join(cells).lower()
