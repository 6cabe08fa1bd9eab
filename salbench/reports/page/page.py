"""What goes where on the page."""

import re
from typing import Any, NamedTuple

from salbench.reports.figures.finished import Finished
from salbench.reports.page import provenance
from salbench.reports.page.curves import curves
from salbench.reports.page.gallery import Gallery
from salbench.reports.page.templating import fill
from salbench.reports.scorecard.card import Scorecard
from salbench.reports.scorecard.evidence import RULES
from salbench.reports.tables.table import Table
from salbench.reports.view import Section, View

_TITLES = {
    "main": "Results",
    "overview": "Across data sets",
    "variants": "Ablations and sweeps",
    "stages": "Inside the methods",
}
# The page has its own thumbnails, which enlarge, so these figures are folded away.
_GRIDS = ("maps", "extremes")
_PROSE_LETTERS = 19  # the least width of a column of prose in print


class Part(NamedTuple):
    anchor: str
    title: str
    tables: list[Table]
    figures: list[Finished]
    dataset: str | None = None


def page(
    view: View,
    scorecard: Scorecard,
    tables: dict[Section, list[Table]],
    figures: list[Finished],
    gallery: Gallery,
    pictures: list[dict[str, Any]],
) -> str:
    plots = {dataset: curves(view, dataset, figures) for dataset in view.datasets()}
    replaced = {curve["figure"] for plot in plots.values() for curve in plot["curves"]}
    return fill(
        "report.html",
        scripts=["curves", "gallery", "figures"],
        view=view,
        record=view.record,
        scorecard=scorecard,
        rules=RULES,
        parts=_parts(view, tables, [figure for figure in figures if figure.name not in replaced]),
        plots=plots,
        folded={view.stem(name, dataset) for dataset in gallery.lists for name in _GRIDS},
        sampled={
            name: number
            for number, (name, lists) in enumerate(gallery.lists.items())
            if lists.samples
        },
        gallery=gallery.index(view),
        pictures=pictures,
        provenance=provenance,
        letters=_letters,
        aspect_ratio=_aspect_ratio,
    )


def _parts(view: View, tables: dict[Section, list[Table]], figures: list[Finished]) -> list[Part]:
    datasets = [("dataset", name) for name in view.datasets()]
    used = [*tables, *(figure.section for figure in figures)]
    order: list[Section] = [("main",), *datasets, *((name,) for name in _TITLES), *used]
    parts = []
    for section in dict.fromkeys(order):
        content = tables.get(section, []), [f for f in figures if f.section == section]
        if section in datasets:
            anchor = f"dataset-{datasets.index(section) + 1}"
            parts.append(Part(anchor, view.dataset_label(section[1]), *content, section[1]))
        elif any(content):
            parts.append(Part(section[0], _TITLES.get(section[0], section[0].title()), *content))
    return parts


def _aspect_ratio(svg: bytes) -> str:
    size = re.search(rb'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)
    return b" / ".join(size.groups()).decode() if size else "auto"


def _letters(table: Table) -> int:
    """How wide the table is when every cell wraps, padding included."""
    total = 0
    for index, column in enumerate(table.columns):
        cells = (row[index] for row in table.shown())
        words = " ".join([column.title, *(f"{c.text} {c.interval}" for c in cells)]).split()
        total += 2 + (_PROSE_LETTERS if column.prose else max(map(len, words), default=0))
    return total
