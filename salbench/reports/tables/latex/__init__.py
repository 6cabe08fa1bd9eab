"""Tables as LaTeX floats that need booktabs, and another package only for colours or symbols."""

from salbench.reports.tables.latex.layout import PADDING, Layout, Piece, floats, lay_out
from salbench.reports.tables.latex.symbols import has_other_script, packages_for
from salbench.reports.tables.latex.text import escape, typeset
from salbench.reports.tables.table import COLOURS, Column, Shown, Table, spans_of
from salbench.runs.report_settings import WIDTHS

_MARKS = {"bold": r"\textbf", "underline": r"\underline", "italic": r"\textit"} | {
    name: rf"\textcolor[HTML]{{{code[1:].upper()}}}" for name, code in COLOURS.items()
}
# Not \footnotesize and \scriptsize, which are larger in some classes than in others.
_SIZES = {8: r"\fontsize{8}{9.6}\selectfont", 7: r"\fontsize{7}{8.2}\selectfont"}


def to_latex(table: Table, *, size: str = "double", inches: float | None = None) -> str:
    """Return a table as LaTeX. One that is too wide is split, into further floats if need be."""
    size = "double" if table.has_prose and size == "single" else size
    layout = lay_out(table, size, inches)
    environment = "table*" if size == "double" else "table"
    small_notes = rf"{_SIZES[7]}\raggedright {escape(' '.join([*table.notes, table.key]))}"
    lines = [_width_comment(table, inches or WIDTHS[size])]
    for number, pieces in enumerate(floats(table, layout), 1):
        title, label = typeset(table.title), table.name
        if number > 1:
            title, label = f"{title} (continued)", f"{label}-{number}"
        if not title.rstrip("}").endswith("."):
            title += "."
        tabulars = ["\n".join(_tabular(table, piece, layout)) for piece in pieces]
        lines += [
            rf"\begin{{{environment}}}[tp]",
            r"\centering",
            rf"\caption{{{title}}}",
            rf"\label{{tab:{label}}}",
            rf"\smallskip{_SIZES[layout.setting.points]}",
            "\n\\par\\medskip\n".join(tabulars),
            rf"\par\smallskip\parbox{{{layout.notes_share}\linewidth}}{{{small_notes}\par}}",
            rf"\end{{{environment}}}",
            "",
        ]
    return _with_needs("\n".join(lines), "booktabs")


def _with_needs(source: str, package: str) -> str:
    """Put comments before the source that say what it takes to compile it."""
    lines = [rf"% Needs \usepackage{{{','.join([package, *packages_for(source)])}}}."]
    if has_other_script(source):
        lines.append("% Needs XeLaTeX or LuaLaTeX, and a font that has all its letters.")
    return "\n".join([*lines, source])


def _width_comment(table: Table, inches: float) -> str:
    if table.has_prose:
        return f"% Stretches to any width from {WIDTHS['lncs']:g} in."
    return (
        f"% Set for a width of {inches:g} in ({inches * 25.4:.0f} mm). "
        "For another, give salbench's report.size or report.width."
    )


def figure_float(name: str, caption: str, *, wide: bool) -> str:
    environment = "figure*" if wide else "figure"
    lines = [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\includegraphics[width=\linewidth]{{figures/{name}}}",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{fig:{name}}}",
        rf"\end{{{environment}}}",
    ]
    return _with_needs("\n".join(lines) + "\n", "graphicx")


def _tabular(table: Table, piece: Piece, layout: Layout) -> list[str]:
    def alignment(index: int) -> str:
        if index in layout.wrapped:
            return f"p{{{layout.widths[index]:.1f}pt}}"
        return "c" if table.columns[index].format else "l"

    def wrapping(index: int) -> str:
        is_check_mark = index < table.row_labels and table.columns[index].format
        return r"\centering" if is_check_mark else r"\raggedright"

    def line(cells: list[str]) -> str:
        ragged = [
            rf"{wrapping(index)}\hspace{{0pt}}{cell}" if index in layout.wrapped else cell
            for index, cell in zip(piece.columns, cells, strict=True)
        ]
        # \raggedright takes over the usual ending of a row.
        return " & ".join(ragged) + (r" \tabularnewline" if layout.wrapped else r" \\")

    def prose(row: int, indices: range, style: str) -> list[str]:
        """Return a row's long texts, each on a line of its own, so that they fit any page."""
        texts = (table.shown()[row][i].text for i in indices if table.columns[i].prose)
        # Without width, or the last column would take all the room that the others should share.
        start = rf"\multicolumn{{{len(piece.columns)}}}{{l}}{{\rlap{{\parbox[t]{{\linewidth}}"
        return [rf"{start}{{\raggedright{style} {typeset(t)}\strut}}}}}} \\" for t in texts if t]

    columns = [table.columns[index] for index in piece.columns]
    alignments = "".join(map(alignment, piece.columns))
    stretched = table.has_prose or (bool(table.spans) and layout.is_tight(piece.columns))
    environment = "tabular*" if stretched else "tabular"
    lines = [
        rf"\setlength{{\tabcolsep}}{{{0 if stretched else PADDING}pt}}",
        rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{alignments}@{{}}}}"
        if stretched
        else rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}",
        r"\toprule",
        *_spanning(columns, trim="" if stretched else "(lr)"),
    ]
    if layout.setting.low_arrows:
        lines += [
            line([typeset(c.title) for c in columns]),
            line([escape(c.arrow) for c in columns]),
        ]
    else:
        lines.append(line([_heading(column) for column in columns]))
    for row in piece.rows:
        if row == piece.rows[0] or row in table.sections:
            lines.append(r"\midrule")
            # A section that began in the float before is named again.
            start = max((first for first in table.sections if first <= row), default=None)
            if start is not None and (title := typeset(table.sections[start])):
                lines.append(rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\textit{{{title}}}}} \\")
        elif layout.setting.stacked:
            lines.append(r"\addlinespace[2pt]")
        above, below = range(piece.columns[0]), range(piece.columns[0], len(table.columns))
        if row == piece.rows[0] or prose(row, above, "") != prose(row - 1, above, ""):
            lines += prose(row, above, r"\bfseries")
        lines.append(line([_cell(table.shown()[row][index], layout) for index in piece.columns]))
        lines += prose(row, below, r"\itshape")
    return [*lines, r"\bottomrule", rf"\end{{{environment}}}"]


def _spanning(columns: list[Column], trim: str) -> list[str]:
    cells, rules, first = [], [], 1
    for title, count in spans_of(columns):
        if title:
            cells.append(rf"\multicolumn{{{count}}}{{c}}{{{typeset(title)}}}")
            rules.append(rf"\cmidrule{trim}{{{first}-{first + count - 1}}}")
        else:
            cells += [""] * count
        first += count
    return [" & ".join(cells) + r" \\", "".join(rules)] if cells else []


def _heading(column: Column) -> str:
    return f"{typeset(column.title)}{'' if column.span else ' '}{escape(column.arrow)}".rstrip()


def _cell(shown: Shown, layout: Layout) -> str:
    text = typeset(shown.text)
    if shown.mark:
        text = f"{_MARKS[shown.mark]}{{{text}}}"
    if shown.sign:
        sign = f"$^{{{shown.sign}}}$"
        # Without width, so that the digits of a column stay in line.
        text += sign if shown.uncertainty and not layout.setting.stacked else rf"\rlap{{{sign}}}"
    if not shown.uncertainty:
        return text
    small = f"{{{_SIZES[7]} {escape(shown.uncertainty)}}}"
    if layout.setting.stacked:
        return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{text}\\{small}\end{{tabular}}"
    return f"{text} {small}"
