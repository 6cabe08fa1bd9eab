"""Which images to show."""

import numpy as np

from salbench.evaluation.densities.names import FIT
from salbench.reports.metric_columns import higher_is_better, metric_label
from salbench.reports.picture_source import TILE
from salbench.reports.view import CEILING, View

VOID_NOTE = "Purple pixels are void, and are not scored."
_SPARE_SAMPLES = 6
_RANKED_BY = ("mae", "auc", "auc_judd", "nss")


def ranking_metric(view: View, dataset: str) -> str:
    """Return the metric that says how well a method did on one image."""
    metrics = view.metrics(dataset)
    choices = [*(metric for metric in _RANKED_BY if metric in metrics), *metrics]
    method = view.scored(dataset)[0]
    known = (metric for metric in choices if not np.isnan(view.own(dataset, method, metric)).all())
    return next(known, choices[0])


def worst_first(view: View, dataset: str, method: str) -> list[int]:
    """Return the indices of the images that have a score, from a method's worst to its best."""
    return _rising(_merit(view, dataset, method, ranking_metric(view, dataset)))


def grid_methods(view: View, dataset: str) -> list[str]:
    """Return the methods whose maps a data set's grid shows."""
    if view.record.datasets[dataset].kind == "scanpaths":
        return []
    chosen = [m for m in view.settings.grid.methods or [] if m in view.scored(dataset)]
    usual = [m for m in view.methods(dataset) if m != CEILING and not m.endswith(FIT)]
    placed = [m for m in view.settings.grid.placed_methods if m in view.scored(dataset)]
    wanted = dict.fromkeys([*placed, *(chosen or usual)])
    return [method for method in wanted if view.pictures.came_with_pictures(dataset, method)]


def grid_metric(view: View, dataset: str) -> str:
    chosen = view.settings.grid.metric
    return chosen if chosen and chosen in view.metrics(dataset) else ranking_metric(view, dataset)


def samples(view: View, dataset: str, count: int, ending: str = TILE) -> tuple[list[str], str]:
    """Return the images of a grid, and a sentence on how they were picked unless the user did.

    If maps have gone, they are picked among those of which the results keep pictures with this
    `ending`.
    """
    images = view.record.datasets[dataset].images
    if chosen := [name for name in view.settings.samples.get(dataset, []) if name in images]:
        return chosen, ""
    count = view.settings.grid.count or count
    picked, sentence = _picked(view, dataset, count, np.ones(len(images), bool))
    showable = view.pictures.showable(dataset, grid_methods(view, dataset), ending)
    if showable.any() and not showable[picked].all():
        picked, sentence = _picked(view, dataset, count, showable)
        sentence += f" Only the {showable.sum()} images with stored pictures could be picked."
    return [images[index] for index in picked], sentence.strip()


def spare_samples(view: View, dataset: str) -> list[str]:
    """Return a few images that every run picks alike, so that combined results have a grid."""
    images = sorted(view.record.datasets[dataset].images)
    places = ((np.arange(_SPARE_SAMPLES) + 0.5) * len(images) / _SPARE_SAMPLES).astype(int)
    return [images[place] for place in np.unique(places)]


def _picked(view: View, dataset: str, count: int, among: np.ndarray) -> tuple[list[int], str]:
    """Pick images where `among` is true. Return their places, and a sentence on how."""
    winner, metric = view.settings.grid.gains, grid_metric(view, dataset)

    def merit_of(method: str) -> np.ndarray:
        return np.where(among, _merit(view, dataset, method, metric), np.nan)

    merits = {method: merit_of(method) for method in grid_methods(view, dataset)}
    rivals = [merit for method, merit in merits.items() if method != winner]
    if winner and winner in view.scored(dataset) and rivals:
        gains = merit_of(winner) - np.fmax.reduce(rivals)
        if picked := _rising(-gains)[:count]:
            return picked, _gains_sentence(view.label(winner), metric, gains[picked])
    known = [merit for merit in merits.values() if not np.isnan(merit).all()]
    easy_first = _rising(-np.mean(known, axis=0)) if known else []
    if not easy_first:
        return np.flatnonzero(among)[:count].tolist(), ""
    count = min(count, len(easy_first))
    picked = [easy_first[int((k + 0.5) * len(easy_first) / count)] for k in range(count)]
    return picked, "Images run from easy to hard, by the methods' mean score."


def _gains_sentence(method: str, metric: str, gains: np.ndarray) -> str:
    """Say how a grid's images were picked, given the method's gain on each, the largest first."""
    over_others = f"in {metric_label(metric)} over the best of the others"
    wins = np.count_nonzero(gains > 0)
    if wins == 0:
        return f"{method} gains on no image {over_others}. These are where it comes closest."
    sentence = (
        f"Picked as the images where {method} gains most {over_others}, so they are not typical."
    )
    if wins < len(gains):
        return f"{sentence} It gains on only {wins} of them, and on no other image."
    return sentence


def void_note(view: View, dataset: str) -> str:
    """Return the sentence that explains void pixels, or "" if the data set has none."""
    return VOID_NOTE if view.results.has_void(dataset) else ""


def _merit(view: View, dataset: str, method: str, metric: str) -> np.ndarray:
    """Return each image's own score, with its sign changed if lower is better."""
    return view.own(dataset, method, metric) * (1 if higher_is_better(metric) else -1)


def _rising(values: np.ndarray) -> list[int]:
    """Return the indices that sort the values, without those of NaN."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))].tolist()
