"""Text as LaTeX must be given it, and how wide it will be."""

import re
from functools import lru_cache
from itertools import pairwise
from string import ascii_letters
from typing import Literal

from salbench.reports.labels import Label
from salbench.reports.tables.latex.symbols import CHARACTER, latex_of, printable

Font = Literal["modern", "times"]

# Widths in ems, by class of character. Computer Modern is the widest of the usual fonts, and its
# small sizes are wider than its large ones: these are its 7 pt's.
_CLASSES = {
    "ijl.,:;![]'": (0.33, 0.27),
    "frtIs-()": (0.43, 0.35),
    " ": (0.39, 0.25),
    "0123456789–†‡*?↑↓/_": (0.57, 0.5),
    "mwMW%&@": (0.98, 0.87),
    ascii_letters[:26]: (0.59, 0.48),
}
_OTHER = (0.83, 0.68)
_WIDTHS = {character: ems for group, ems in reversed(_CLASSES.items()) for character in group}


def escape(text: str) -> str:
    text = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())
    parts = [latex_of(character) or character for character in CHARACTER.findall(printable(text))]
    # Two hyphens in a name would otherwise join into a dash.
    return "".join(
        "-{}" if part == following == "-" else part for part, following in pairwise([*parts, ""])
    )


def typeset(text: str) -> str:
    """Return text escaped for LaTeX, unless it is a label for which the user wrote LaTeX."""
    if isinstance(text, Label) and text.latex is not None:
        return f"{{{text.latex}}}{escape(text.signs)}"
    return escape(text)


def ems(text: str, font: Font) -> float:
    """Estimate the width of `typeset(text)`, in ems."""
    if not isinstance(text, Label) or text.latex is None:
        return _plain_ems(text, font)
    source = re.sub(r"\\\w*cite\w*(\[.*?\])*\{.*?\}", "[00]", text.latex.replace("~", " "))
    source = re.sub(r"\\(text\w+|math\w+|emph)", "", source)
    source = re.sub(r"\\(max|min)", r"\1", source)
    source = re.sub(r"\\[a-zA-Z]+", "o", source)
    # A subscript and a superscript stand above each other, in smaller type.
    scripts = r"(?:[_^](?:\{+.*?\}+|.))+"
    small = sum(
        max(_plain_ems(script.strip("{}"), font) for script in re.split(r"[_^]", run))
        for run in re.findall(scripts, source)
    )
    return _plain_ems(re.sub(rf"{scripts}|[{{}}$\\]", "", source) + text.signs, font) + 0.9 * small


@lru_cache(maxsize=4096)
def _plain_ems(text: str, font: Font) -> float:
    index = 1 if font == "times" else 0
    return sum(_WIDTHS.get(character, _OTHER)[index] for character in printable(text))
