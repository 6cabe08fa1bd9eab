"""Each method's worst and best images, with every other method's map of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from salbench.reports import images
from salbench.reports.captions import describe_dataset, method_footnotes, pictured_note
from salbench.reports.metric_columns import higher_is_better, metric_label
from salbench.reports.page.thumbnails import ThumbnailFiles, thumbnails
from salbench.reports.picture_source import THUMBNAIL
from salbench.reports.view import CEILING, View

MOST_WORST = 12  # for each method; it has half as many of its best
ENOUGH_WORST = 8  # longer lists than this get only a third of the room
SAMPLES = 6
MOST_PICTURES = 5400
MOST_BYTES = 13_000_000  # of pictures, which the page holds as a third more
# Turning figures off asks for speed, and a picture costs about as much as scoring a map.
QUICK_PICTURES, QUICK_SHARE = 200, 0.02
_SCORES_SHOWN = 4


class Subject(NamedTuple):
    """An image, and what the page holds of it."""

    dataset: str
    position: int  # in the data set
    featured: set[str]  # the methods whose lists it is on
    methods: list[str]  # those whose maps are held


class _Lists(NamedTuple):
    worst: dict[str, list[int]]
    best: dict[str, list[int]]
    samples: list[int]
    samples_note: str  # on how they were picked

    @property
    def methods(self) -> list[str]:
        return list(self.worst)

    def first(self, depth: int) -> "_Lists":
        """Return the lists cut to `depth` worst images each, and half as many best ones."""
        return _Lists(
            {method: ranked[:depth] for method, ranked in self.worst.items()},
            {method: ranked[: depth // 2] for method, ranked in self.best.items()},
            self.samples[: SAMPLES * (depth - 1)],
            self.samples_note,
        )

    def featured(self) -> dict[int, set[str]]:
        """Return, for each listed image, the methods whose lists it is on."""
        found: dict[int, set[str]] = {position: set() for position in self.samples}
        for method in self.worst:
            for position in (*self.worst[method], *self.best[method]):
                found.setdefault(position, set()).add(method)
        return found


@dataclass(frozen=True)
class Gallery:
    lists: dict[str, _Lists]  # by data set
    subjects: list[Subject]

    @classmethod
    def of(cls, view: View) -> "Gallery":
        """Choose the longest lists that the page has room for."""
        ranked = {
            dataset: _rank(view, dataset)
            for dataset in view.datasets()
            if _with_maps(view, dataset)
        }
        room = _room(view)
        for depth in range(MOST_WORST, 0, -1):
            lists = {dataset: each.first(depth) for dataset, each in ranked.items()}
            subjects = [
                Subject(dataset, position, featured, each.methods)
                for dataset, each in lists.items()
                for position, featured in each.featured().items()
            ]
            if _count(subjects) <= (
                room if depth <= ENOUGH_WORST else min(room, MOST_PICTURES // 3)
            ):
                return cls(lists, subjects)
        return cls(lists, [each._replace(methods=sorted(each.featured)) for each in subjects])

    def pictures(self, view: View, subject: Subject) -> dict[str, Any]:
        """Return the photograph, the ground truth, and each method's map and errors."""
        dataset = subject.dataset
        name = view.record.datasets[dataset].images[subject.position]
        methods, results = self.lists[dataset].methods, view.results
        truth = results.scored_truth(dataset, name)
        maps = [
            results.scored_map(dataset, method, name, truth) if method in subject.methods else None
            for method in methods
        ]
        # The maps that cannot be made are taken from the stored pictures, and need their room too.
        stored_maps = len(subject.methods) - sum(each is not None for each in maps)
        made = thumbnails(
            results.photo(dataset, name) if view.pictures.has_photos(dataset) else None,
            truth,
            maps,
            most_bytes=int(self._bytes_each * (_count([subject]) - stored_maps)),
            minor=[method not in subject.featured for method in methods],
        )
        small = _or_stored(view, subject, methods, made).addresses()
        return {
            "photo": small.photo,
            "truth": small.truth,
            "maps": small.maps,
            "errors": small.errors,
            "hasVoid": small.has_void,
            "fixations": fixation_list(view.pictures.dots(dataset, name)),
        }

    @cached_property
    def _bytes_each(self) -> float:
        """The bytes for each picture. A page of fewer is smaller, and yet has them sharper."""
        count = _count(self.subjects)
        return MOST_BYTES / max(count, math.sqrt(MOST_PICTURES * count))

    def index(self, view: View) -> list[dict[str, Any]]:
        """Return all that the page's script needs, apart from the pictures."""
        return [self._index(view, dataset) for dataset in self.lists]

    def _index(self, view: View, dataset: str) -> dict[str, Any]:
        lists, record = self.lists[dataset], view.record.datasets[dataset]
        methods = lists.methods
        ranking = images.ranking_metric(view, dataset)
        metrics = list(dict.fromkeys([ranking, *view.metrics(dataset)]))[:_SCORES_SHOWN]
        own = np.array([[view.own(dataset, m, metric) for metric in metrics] for m in methods])
        highlight = view.highlight(dataset)
        return {
            "label": view.dataset_label(dataset),
            "note": f"{describe_dataset(view, dataset)} {images.void_note(view, dataset)}".strip(),
            "kind": record.kind,
            "metrics": [metric_label(metric) for metric in metrics],
            "first": methods.index(highlight) if highlight in methods else 0,
            "samples": lists.samples,
            "samplesNote": f"{lists.samples_note} {images.void_note(view, dataset)}".strip(),
            "methods": [
                {
                    "label": view.label(method),
                    "note": " ".join(
                        [*method_footnotes(view, [method]), pictured_note(view, [method])]
                    ).strip(),
                    "worst": lists.worst[method],
                    "best": lists.best[method],
                }
                for method in methods
            ],
            "images": {
                subject.position: {
                    "name": record.images[subject.position],
                    "pictures": f"pictures-{number}",
                    "scores": [list(map(score_text, row)) for row in own[..., subject.position]],
                    "ranks": _rank_texts(own[:, 0, subject.position], ranking),
                }
                for number, subject in enumerate(self.subjects)
                if subject.dataset == dataset
            },
        }


def score_text(value: float, digits: int = 3) -> str:
    return f"{value:.{digits}f}" if np.isfinite(value) else "–"


def fixation_list(dots: np.ndarray | None) -> list[list[float]]:
    """Return the fixations that the viewer draws, as [x, y] in fractions of the image's sides."""
    return [] if dots is None else dots.astype(float).round(3).tolist()


def _or_stored(
    view: View, subject: Subject, methods: list[str], made: ThumbnailFiles
) -> ThumbnailFiles:
    """Fill in the pictures that could not be made with the stored ones."""
    pictures, place = view.pictures, subject.position
    names = pictures.names(subject.dataset)

    def of_methods(files: list[bytes | None], ending: str) -> list[bytes | None]:
        return [
            pictures.file(names.map(place, method) + ending, file)
            if method in subject.methods
            else None
            for method, file in zip(methods, files, strict=True)
        ]

    def beside_the_maps(name: str, file: bytes | None) -> bytes | None:
        # Stored maps keep the pictures that they were stored with, so that the page stays the same.
        has_all_maps = sum(each is not None for each in made.maps) == len(subject.methods)
        return pictures.file(name, file if has_all_maps else pictures.stored.get(name, file))

    photo = None
    if pictures.has_photos(subject.dataset):
        photo = beside_the_maps(names.photo(place) + THUMBNAIL, made.photo)
    said = None if made.truth is None else str(made.has_void).encode()
    return ThumbnailFiles(
        photo,
        beside_the_maps(names.truth(place) + THUMBNAIL, made.truth),
        of_methods(made.maps, THUMBNAIL),
        of_methods(made.errors, ".errors"),
        view.results.has_void(subject.dataset)
        and pictures.file(names.truth(place) + ".has-void", said) == b"True",
    )


def _rank_texts(scores: np.ndarray, metric: str) -> list[str]:
    """Return each method's rank on one image, such as "rank 2 of 5", by the unrounded scores."""
    merits = scores if higher_is_better(metric) else -scores
    known = merits[np.isfinite(merits)]
    return [
        f"rank {1 + np.count_nonzero(known > merit)} of {len(known)}"
        if np.isfinite(merit) and len(known) > 1
        else ""
        for merit in merits
    ]


def _with_maps(view: View, dataset: str) -> list[str]:
    if view.record.datasets[dataset].kind == "scanpaths":
        return []
    return [method for method in view.methods(dataset) if method != CEILING]


def _rank(view: View, dataset: str) -> _Lists:
    worst = {
        method: images.worst_first(view, dataset, method) for method in _with_maps(view, dataset)
    }
    names = view.record.datasets[dataset].images
    best = {method: ranked[::-1] for method, ranked in worst.items()}
    for method in worst:
        showable = view.pictures.showable(dataset, [method], THUMBNAIL)
        if showable.any():  # a list ends where the stored pictures do
            worst[method] = list(takewhile(showable.__getitem__, worst[method]))
            best[method] = list(takewhile(showable.__getitem__, best[method]))
    samples, note = images.samples(view, dataset, SAMPLES, THUMBNAIL)
    return _Lists(worst, best, [names.index(name) for name in samples], note)


def _room(view: View) -> int:
    """Return how many pictures the page may hold."""
    if view.settings.formats:
        return MOST_PICTURES
    maps = sum(len(view.methods(d)) * len(view.record.datasets[d].images) for d in view.datasets())
    return int(np.clip(QUICK_SHARE * maps, QUICK_PICTURES, MOST_PICTURES))


def _count(subjects: list[Subject]) -> int:
    return sum(2 + len(subject.methods) for subject in subjects)
