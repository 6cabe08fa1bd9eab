"""What a grid of maps shows: which pictures of which images, in what order."""

from collections.abc import Sequence
from typing import NamedTuple

from salbench.reports import images
from salbench.reports.captions import pictured_note
from salbench.reports.view import View
from salbench.runs.report_settings import PHOTO, TRUTH

TRUTH_TITLES = {"objects": "Mask", "fixations": "Fixations"}


class Tile(NamedTuple):
    """One of the pictures that each image has in a grid."""

    name: str  # a method, `PHOTO` or `TRUTH`
    title: str
    is_map: bool


def methods_of(view: View, datasets: Sequence[str]) -> list[str]:
    """Return the methods that the grid of any of these data sets shows, in the grids' order."""
    shown = {method for dataset in datasets for method in images.grid_methods(view, dataset)}
    options = view.settings.grid
    chosen = [method for method in options.methods or [] if method in shown]
    ordered = [*options.placed_methods, *(chosen or view.order)]
    return [method for method in dict.fromkeys(ordered) if method in shown]


def tiles_of(view: View, datasets: Sequence[str]) -> list[Tile]:
    """Return the tiles that `grid.order` names, and then the others: photograph, maps, truth."""
    options = view.settings.grid
    kind, *other_kinds = {view.record.datasets[dataset].kind for dataset in datasets}
    truth_title = "Ground truth" if other_kinds else TRUTH_TITLES[kind]
    photo = Tile(PHOTO, options.titles.get(PHOTO, "Image"), False)
    truth = Tile(TRUTH, options.titles.get(TRUTH, truth_title), False)
    maps = [Tile(method, _title_of(view, method), True) for method in methods_of(view, datasets)]
    # A method that is itself called `image` or `truth` must not be taken for that picture.
    by_name = {tile.name: tile for tile in [*maps, photo, truth]}
    first = [by_name[name] for name in options.order if name in by_name]
    return list(dict.fromkeys([*first, photo, *maps, truth]))


def joined_datasets(view: View) -> list[str]:
    """Return the data sets of the grid that joins several, if the settings ask for one."""
    named = dict.fromkeys(view.settings.grid.datasets)
    return [name for name in named if name in view.record.datasets and methods_of(view, [name])]


def notes(view: View, datasets: Sequence[str], count: int) -> list[str]:
    """Return sentences on how the images were picked, and on tiles that are grey or purple."""
    picked = {
        name: images.samples(view, name, count)[1]
        for name in datasets
        if len(view.record.datasets[name].images) > 1
    }
    if len(set(picked.values())) > 1:
        sentences = [f"{view.dataset_label(name)}: {how}" for name, how in picked.items() if how]
    else:
        scope = "On each data set: " if len(datasets) > 1 else ""
        sentences = [scope + how for how in picked.values() if how]
    for name in datasets:
        lacking = [m for m in methods_of(view, datasets) if m not in view.scored(name)]
        if lacking:
            labels = ", ".join(map(view.label, lacking))
            sentences.append(f"Grey: no maps of {labels} for {view.dataset_label(name)}.")
        if unpictured := [
            m for m in view.methods(name) if not view.pictures.came_with_pictures(name, m)
        ]:
            labels = ", ".join(map(view.label, unpictured))
            sentences.append(f"The stored results of {labels} have no pictures.")
        sentences.append(images.void_note(view, name))
    sentences.append(pictured_note(view, methods_of(view, datasets)))
    return list(dict.fromkeys(sentences))


def _title_of(view: View, method: str) -> str:
    titles = view.settings.grid.titles
    if method not in titles or method in (PHOTO, TRUTH):
        return view.label(method)
    return titles[method] + view.label(method).signs
