"""The colours of users' methods, which stay the same from run to run."""

from typing import get_args
from zlib import crc32

from salbench.metrics.definitions import Kind
from salbench.reports.view import View

# From Okabe and Ito's and Paul Tol's palettes for colour-blind readers.
PALETTE = (
    *("#0072b2", "#009e73", "#882255", "#e69f00", "#332288", "#56b4e9", "#cc79a7"),
    *("#999933", "#ee3377", "#663333", "#225555"),
)


def usual_color(method: str) -> str:
    """Return the colour that a method has when no other has it. It follows from the name alone."""
    return PALETTE[crc32(method.encode()) % len(PALETTE)]


def choose_colors(view: View, methods: list[str], fixed: dict[str, str]) -> dict[str, str]:
    """Give each method its usual colour, unless one that is drawn beside it has that already.

    `fixed` holds the other methods' colours, which do not give way. Of two methods that clash,
    the later one gets the colour that is least used.
    """
    kinds = [set(view.methods_on(view.datasets(kind))) for kind in get_args(Kind)]
    colors = dict(fixed)

    def colors_beside(method: str) -> list[str]:
        drawn_together = {other for kind in kinds if method in kind for other in kind}
        return [color for other, color in colors.items() if other in drawn_together]

    # In two passes, so that a method which gives way takes no other method's usual colour.
    for method in methods:
        if usual_color(method) not in colors_beside(method):
            colors[method] = usual_color(method)
    for method in methods:
        if method not in colors:
            start = PALETTE.index(usual_color(method))
            colors[method] = min(PALETTE[start:] + PALETTE[:start], key=colors_beside(method).count)
    return colors
