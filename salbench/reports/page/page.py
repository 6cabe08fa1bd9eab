"""What goes where on the page."""

import re
from typing import Any, NamedTuple

from salbench.reports import captions
from salbench.reports.bands import band_note
from salbench.reports.figures.finished import Finished
from salbench.reports.page import provenance
from salbench.reports.page import tables as page_tables
from salbench.reports.page.curves import curves
from salbench.reports.page.gallery import Gallery
from salbench.reports.page.scale import scales
from salbench.reports.page.templating import fill
from salbench.reports.scorecard.card import Scorecard
from salbench.reports.tables.cells import IG_EXPLAINED_NOTE
from salbench.reports.tables.table import Table
from salbench.reports.view import Section, View

_TITLES = {
    "main": "Results",
    "overview": "Across data sets",
    "robustness": "Robustness",
    "variants": "Ablations and sweeps",
    "stages": "Inside the methods",
}
# The page has its own thumbnails, which enlarge, so these figures are folded away.
_GRIDS = ("maps", "extremes")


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
        scripts=["legend", "curves", "gallery", "figures"],
        view=view,
        record=view.record,
        scorecard=scorecard,
        parts=_parts(view, tables, [figure for figure in figures if figure.name not in replaced]),
        band_note=band_note,
        captions=captions,
        plots=plots,
        figure_names={figure.name for figure in figures},
        folded={view.stem(name, dataset) for dataset in gallery.lists for name in _GRIDS},
        sampled={
            name: number
            for number, (name, lists) in enumerate(gallery.lists.items())
            if lists.samples
        },
        gallery=gallery.index(view),
        pictures=pictures,
        provenance=provenance,
        page_tables=page_tables,
        scales=scales(view),
        ig_explained_note=IG_EXPLAINED_NOTE,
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
