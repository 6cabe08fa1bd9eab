"""The type and sizes of figures."""

import textwrap
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

DPI = 300
SMALL = 7  # points
LEADING = 1.1  # of text in several lines; STIX leaves room for tall mathematics by default

# Both fonts come with Matplotlib, so a figure looks the same on every machine.
RC: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.labelsize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 3.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.0,
    "legend.borderaxespad": 0.2,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,
    "axes.titlepad": 5,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 3,
    "ytick.major.pad": 3,
    "text.hinting": "no_hinting",
    "pdf.fonttype": 42,
    "pdf.compression": 3,
    "svg.fonttype": "path",
    "svg.hashsalt": "salbench",
}


def literal(text: str, *, width: int = 26) -> str:
    """Prepare a user's name for Matplotlib: in short lines, and never read as maths."""
    return textwrap.fill(text, width).replace("$", r"\$")


def inches_of(text: str, points: float) -> float:
    font = FontProperties(size=points)
    lines = text.split("\n")
    return max(text_to_path.get_text_width_height_descent(s, font, False)[0] for s in lines) / 72


def wrap(text: str, inches: float, points: float) -> list[str]:
    """Break `text` into lines that fit."""
    if (whole := inches_of(text, points)) <= inches:
        return [text]
    characters = int(len(text) * inches / whole) + 2
    while True:
        lines = textwrap.wrap(text, max(characters, 1))
        if characters <= 1 or all(inches_of(line, points) <= inches for line in lines):
            return lines
        characters -= 2
