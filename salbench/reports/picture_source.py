"""Where a report's pictures come from: the run's files, or else the small ones that it stored."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from salbench.reports import bitmaps
from salbench.runs.results import Results
from salbench.runs.stored_pictures import FILE, PHOTOS, PictureNames, read_pictures
from salbench.runs.terms import NO_PHOTOS

# The endings of the pictures' names: for figures, and for the page's gallery.
TILE, THUMBNAIL = ".tile", ".thumbnail"
_TILE_SIDE = 272  # pixels. No figure draws a larger one.
_PHOTO_QUALITY = 90
_MOST_DOTS = 400

Picture = np.ndarray | None


@dataclass
class Usage:
    """The pictures that a figure, or a part of the page, has asked for."""

    files: dict[str, bytes] = field(default_factory=dict)  # by name
    missing: int = 0


class Pictures:
    """Gives a report its pictures, and notes which ones were used.

    A figure always draws the small picture that is stored, so it is the same on every machine.
    """

    def __init__(self, results: Results, *, without_photos: bool = False) -> None:
        self.results = results
        self.files = [results.folder / "results" / FILE]
        self.without_photos = without_photos
        self.usage = Usage()
        self._names: dict[str, PictureNames] = {}
        self._has_files: dict[tuple[str, str], bool] = {}
        self._has_pictures: dict[tuple[str, str], np.bool_] = {}

    def add_files(self, files: Iterable[Path]) -> None:
        """Also draw on the pictures of other results. Call it before any picture is asked for."""
        self.files += files

    @cached_property
    def stored(self) -> dict[str, bytes]:
        return read_pictures(self.files)

    def names(self, dataset: str) -> PictureNames:
        if dataset not in self._names:
            self._names[dataset] = PictureNames(self.results, dataset)
        return self._names[dataset]

    def take_usage(self) -> Usage:
        """Return what has been asked for since the last call."""
        usage, self.usage = self.usage, Usage()
        return usage

    def file(self, name: str, made: bytes | None) -> bytes | None:
        """Return a picture's file: the one just made, or else the stored one."""
        content = made or self.stored.get(name)
        if content:
            self.usage.files[name] = content
        else:
            self.usage.missing += 1
        return content

    def has_photos(self, dataset: str) -> bool:
        """Return whether the run had photographs that a report may show."""
        record = self.results.record.datasets[dataset]
        is_users_corruption = record.corruption and record.corruption.function
        return not (self.without_photos or is_users_corruption or record.images_digest == NO_PHOTOS)

    def photo(self, dataset: str, image: str) -> Picture:
        if not self.has_photos(dataset):
            return None
        name = self.names(dataset).photo(self._place(dataset, image))
        photo = self.results.photo(dataset, image)
        return self._tile(name, photo, lambda small: bitmaps.jpeg(small, _PHOTO_QUALITY))

    def maps_and_truth(self, dataset: str, image: str, methods: Sequence[str]) -> list[Picture]:
        """Return these methods' maps of an image, and last its ground truth."""
        names, place = self.names(dataset), self._place(dataset, image)
        truth = self.results.scored_truth(dataset, image)
        scored = {
            names.map(place, method): self.results.scored_map(dataset, method, image, truth)
            for method in methods
        }
        tiles = {
            name: self._tile(name, bitmaps.picture_of(each), bitmaps.png)
            for name, each in [*scored.items(), (names.truth(place), truth)]
        }
        return [*(tiles[names.map(place, m)] for m in methods), tiles[names.truth(place)]]

    def dots(self, dataset: str, image: str) -> np.ndarray | None:
        """Return the fixations to draw, as `fixation_dots` does."""
        if not self.results.has_points(dataset):
            return None
        name = self.names(dataset).truth(self._place(dataset, image)) + ".dots"
        dots = fixation_dots(self.results, dataset, image)
        content = self.file(name, None if dots is None else json.dumps(dots.tolist()).encode())
        return np.array(json.loads(content), float).reshape(-1, 2) if content else None

    def can_make(self, dataset: str, method: str) -> bool:
        """Return whether a method's maps and the ground truth are still there."""
        if (dataset, method) not in self._has_files:
            first = self.results.record.datasets[dataset].images[0]
            has_maps = self.results.has_maps(dataset, method)
            has_truth = has_maps and self.results.scored_truth(dataset, first) is not None
            self._has_files[dataset, method] = has_truth
        return self._has_files[dataset, method]

    def showable(self, dataset: str, methods: Sequence[str], ending: str) -> np.ndarray:
        """Return, for each image, whether the maps of all these methods can be shown."""
        names = self.names(dataset)
        found = np.ones(len(self.results.record.datasets[dataset].images), bool)
        for method in (each for each in methods if not self.can_make(dataset, each)):
            for place in np.flatnonzero(found).tolist():
                has_truth = names.truth(place) + ending in self.stored
                found[place] = has_truth and names.map(place, method) + ending in self.stored
        return found

    def came_with_pictures(self, dataset: str, method: str) -> bool:
        """Return False for a method of other results that brought neither maps nor pictures."""
        if not self.results.record.methods[self.results.pictured(method)].source:
            return True
        if (dataset, method) not in self._has_pictures:
            self._has_pictures[dataset, method] = self.showable(dataset, [method], TILE).any()
        return bool(self._has_pictures[dataset, method])

    def irreplaceable(self) -> dict[str, bytes]:
        """Return the stored pictures that show these results, and can no longer be made."""
        wanted = set()
        with_pictures = {name.partition("/")[0] for name in self.stored}
        for dataset, record in self.results.record.datasets.items():
            names, cells = self.names(dataset), self.results.cells(dataset)
            gone = {cell.method for cell in cells if not self.can_make(dataset, cell.method)}
            for place in range(len(record.images)) if gone else ():
                if names.truth(place).partition("/")[0] in with_pictures:
                    wanted |= {names.photo(place), names.truth(place)}
                    wanted |= {names.map(place, method) for method in gone}
        return {
            name: content
            for name, content in self.stored.items()
            if name.partition(".")[0] in wanted
            if not (self.without_photos and name.startswith(PHOTOS))
        }

    def _place(self, dataset: str, image: str) -> int:
        return self.results.record.datasets[dataset].images.index(image)

    def _tile(self, name: str, picture: Picture, encode: Callable[[np.ndarray], bytes]) -> Picture:
        made = None if picture is None else encode(bitmaps.within(picture, _TILE_SIDE))
        content = self.file(name + TILE, made)
        return bitmaps.decoded(content) if content else None


def fixation_dots(results: Results, dataset: str, image: str) -> np.ndarray | None:
    """Return the fixations to draw, as fractions of the image's sides, or None if there are none.

    Of very many only a sample is drawn, because they would cover the picture.
    """
    if results.record.datasets[dataset].kind != "fixations":
        return None
    points = results.fixations(dataset, image)
    return None if points is None else points[:: 1 + len(points) // _MOST_DOTS]
