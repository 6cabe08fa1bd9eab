"""Tables as GitHub-flavoured Markdown."""

import re
from dataclasses import replace

from salbench.reports.tables.table import COLOURS, Shown, Table

_MARKS = {"": "{}", "bold": "**{}**", "underline": "<ins>{}</ins>", "italic": "_{}_"}
# Between letters or digits an underscore is never emphasis, and reads better bare.
_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def to_markdown(table: Table, *, level: int = 3) -> str:
    """Return a table as Markdown. Bold type stands for colours, and long headings for spans."""
    if COLOURS.keys() & table.marks:
        table = replace(table, marks=("bold", "underline", "italic")[: len(table.marks)])
    lines = [
        [escape(f"{column.span} {column.heading}") for column in table.columns],
        ["---:" if column.format else ":---" for column in table.columns],
    ]
    for index, row in enumerate(table.shown()):
        if title := table.sections.get(index):
            lines.append([f"_{escape(title)}_", *[""] * (len(row) - 1)])
        lines.append([_cell(cell) for cell in row])
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    notes = escape(" ".join([*table.notes, table.key]))
    return f"{'#' * level} {escape(table.title)}\n\n{grid}\n\n{notes}".rstrip() + "\n"


def _cell(cell: Shown) -> str:
    text = _MARKS[cell.mark].format(escape(cell.text))
    return f"{text}{escape(cell.sign)} {cell.uncertainty}".rstrip()
