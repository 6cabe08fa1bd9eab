"""A comparison as one HTML page, with the images that got most worse and most better."""

from typing import NamedTuple

import numpy as np

from salbench.metrics.catalogue import METRICS
from salbench.regression.comparison import Comparison, MethodChange, MetricChange
from salbench.reports import comparison as words
from salbench.reports.images import VOID_NOTE
from salbench.reports.page.gallery import MOST_BYTES, fixation_list, score_text
from salbench.reports.page.templating import fill
from salbench.reports.page.thumbnails import Thumbnails, thumbnails
from salbench.reports.picture_source import fixation_dots
from salbench.runs.results import Cell, Results

IMAGES_EACH_WAY = 6
_MOST_CARDS = 1000

Runs = list[Results | None]  # base and new; None for a baseline file


class Card(NamedTuple):
    image: str
    kind: str
    caption: str
    base: str
    new: str
    small: Thumbnails
    fixations: list[list[float]]

    @property
    def pictures(self) -> dict[str, str | None]:
        """The pictures that the card shows, by their labels."""
        base, new = self.small.maps
        photo = {"photograph": self.small.photo} if self.small.photo else {}
        return {**photo, "ground truth": self.small.truth, "base": base, "new": new}


def to_html(comparison: Comparison) -> str:
    runs = [
        Results.open(path) if path.is_dir() else None for path in (comparison.base, comparison.new)
    ]
    changed = words.changed(comparison)
    lists = 2 * max(len(changed), 1)
    count = int(np.clip(_MOST_CARDS // lists, 1, IMAGES_EACH_WAY))
    most_bytes = MOST_BYTES // (lists * count)
    return fill(
        "comparison.html",
        scripts=["comparison"],
        comparison=comparison,
        words=words,
        void_note=VOID_NOTE,
        changed=[(change, _galleries(change, runs, count, most_bytes)) for change in changed],
    )


def _galleries(
    change: MethodChange, runs: Runs, count: int, most_bytes: int
) -> dict[str, list[Card]]:
    """Return the images with the largest losses and gains in one metric, under two titles."""
    source = runs[1] or runs[0]
    if not source or not change.metrics:
        return {}
    if source.record.datasets[change.dataset].kind == "scanpaths":  # there are no maps to show
        return {}
    own = [(metric, _own_scores(change, metric, runs)) for metric in change.metrics]
    # The metric that got most worse, if both its sides are known.
    ranked, (base, new) = min(
        own,
        key=lambda pair: (
            np.isnan(pair[1].sum(axis=0)).all(),
            -words.severity(pair[0]),
            not pair[0].differences.any(),
        ),
    )
    # Without own scores, an image's effect on the mean still ranks it.
    differences = ranked.differences if np.isnan(new - base).all() else np.nan_to_num(new - base)
    gains = differences * (1 if METRICS[ranked.metric].higher_is_better else -1)
    label = METRICS[ranked.metric].label

    def card(index: int) -> Card:
        image, dataset = change.images[index], change.dataset
        small = _thumbnails(change, runs, image, ranked.protocol, most_bytes)
        old, now = score_text(base[index], 4), score_text(new[index], 4)
        caption = {
            (True, True): f"{label} {old} → {now} ({new[index] - base[index]:+.4f})",
            (True, False): f"{label} was {old}",
            (False, True): f"{label} is now {now}",
            (False, False): "",
        }[old != "–", now != "–"]
        kind = source.record.datasets[dataset].kind
        sides = f"{label} {old}", f"{label} {now}"
        return Card(
            image,
            kind,
            caption,
            *sides,
            small,
            fixation_list(fixation_dots(source, dataset, image)),
        )

    return {
        f"Largest {word} in {label}": [
            card(index)
            for index in np.argsort(-sign * gains, kind="stable")[:count]
            if sign * gains[index] > 0
        ]
        for word, sign in (("losses", -1), ("gains", 1))
    }


def _thumbnails(
    change: MethodChange, runs: Runs, image: str, protocol: str, most_bytes: int
) -> Thumbnails:
    """Return an image's pictures, with both maps as `protocol` scored them."""
    dataset = change.dataset
    photo, truth = None, None
    # Both runs have the same data, but the files of one may have gone.
    for run in filter(None, reversed(runs)):
        truth = truth or run.scored_truth(dataset, image, protocol)
        if photo is None:
            photo = run.photo(dataset, image)
    maps = [
        run.scored_map(dataset, method, image, truth) if run else None
        for run, method in zip(runs, (change.base_method, change.new_method), strict=True)
    ]
    return thumbnails(photo, truth, maps, most_bytes=most_bytes).addresses()


def _own_scores(change: MethodChange, metric: MetricChange, runs: Runs) -> np.ndarray:
    """Return each image's own score before and after, as (2, images), or NaN if unknown."""
    scores = np.full((2, len(change.images)), np.nan)
    for side, method in enumerate((change.base_method, change.new_method)):
        run, cell = runs[side], Cell(change.dataset, method, metric.protocol)
        if not run or (own := run.own.get(cell, {}).get(metric.metric)) is None:
            continue
        scores[side] = own
        # A baseline holds the terms of the mean. For a plain mean they are the own scores too.
        if not runs[1 - side] and np.allclose(own, run.per_image[cell][metric.metric], rtol=0):
            scores[1 - side] = own + (metric.differences if side == 0 else -metric.differences)
    return scores
