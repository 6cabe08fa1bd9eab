"""Which images to show, and pictures of their maps."""

import cv2
import numpy as np

from salbench.evaluation.densities.names import FIT
from salbench.reports.view import CEILING, View, higher_is_better, metric_label
from salbench.runs.results import Results
from salbench.runs.scored_pictures import ScoredMap, ScoredTruth

VOID_COLOUR = (150, 60, 160)  # `overlay.js` and `pictures.css` have it too
VOID_NOTE = "Purple pixels are void, and are not scored."
_RANKED_BY = ("mae", "auc", "auc_judd", "nss")
_MOST_DOTS = 400


def ranking_metric(view: View, dataset: str) -> str:
    """The metric that says how well a method did on one image."""
    metrics = view.metrics(dataset)
    choices = [*(metric for metric in _RANKED_BY if metric in metrics), *metrics]
    method = view.scored(dataset)[0]
    known = (metric for metric in choices if not np.isnan(view.own(dataset, method, metric)).all())
    return next(known, choices[0])


def worst_first(view: View, dataset: str, method: str) -> list[int]:
    """Indices into the data set's images, without those that have no score."""
    return _rising(_merit(view, dataset, method, ranking_metric(view, dataset)))


def grid_methods(view: View, dataset: str) -> list[str]:
    if view.record.datasets[dataset].kind == "scanpaths":
        return []
    chosen = [m for m in view.settings.grid.methods or [] if m in view.scored(dataset)]
    usual = [m for m in view.methods(dataset) if m != CEILING and not m.endswith(FIT)]
    placed = [m for m in view.settings.grid.placed_methods if m in view.scored(dataset)]
    return list(dict.fromkeys([*placed, *(chosen or usual)]))


def grid_metric(view: View, dataset: str) -> str:
    chosen = view.settings.grid.metric
    return chosen if chosen and chosen in view.metrics(dataset) else ranking_metric(view, dataset)


def samples(view: View, dataset: str, count: int) -> tuple[list[str], str]:
    """The images of a grid, and a sentence on how they were picked unless the user named them."""
    images, winner = view.record.datasets[dataset].images, view.settings.grid.gains
    if chosen := [name for name in view.settings.samples.get(dataset, []) if name in images]:
        return chosen, ""
    count, metric = view.settings.grid.count or count, grid_metric(view, dataset)
    merits = {m: _merit(view, dataset, m, metric) for m in grid_methods(view, dataset)}
    rivals = [merit for method, merit in merits.items() if method != winner]
    if winner and winner in view.scored(dataset) and rivals:
        gains = _merit(view, dataset, winner, metric) - np.fmax.reduce(rivals)
        if picked := _rising(-gains)[:count]:
            sentence = _gains_sentence(view.label(winner), metric, gains[picked])
            return [images[index] for index in picked], sentence
    known = [merit for merit in merits.values() if not np.isnan(merit).all()]
    if not (easy_first := _rising(-np.mean(known, axis=0)) if known else []):
        return images[:count], ""
    count = min(count, len(easy_first))
    picked = [easy_first[int((k + 0.5) * len(easy_first) / count)] for k in range(count)]
    return [images[i] for i in picked], "Images run from easy to hard, by the methods' mean score."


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


def maps_and_truth(
    view: View, dataset: str, image: str, methods: list[str]
) -> list[np.ndarray | None]:
    """Return pictures of these methods' maps of an image, and last that of its ground truth."""
    truth = view.results.scored_truth(dataset, image)
    maps = [view.results.scored_map(dataset, method, image, truth) for method in methods]
    return [*map(picture_of, maps), picture_of(truth)]


def picture_of(scored: ScoredMap | ScoredTruth | None) -> np.ndarray | None:
    """Return a map or a ground truth in grey, with any void pixels in purple."""
    if scored is None:
        return None
    void = scored.void
    if void is None:
        return scored.grey
    picture = as_rgb(scored.grey)
    picture[void] = VOID_COLOUR
    return picture


def void_note(view: View, dataset: str) -> str:
    """Return the sentence that explains void pixels, or "" if the data set has none."""
    return VOID_NOTE if view.results.has_void(dataset) else ""


def _merit(view: View, dataset: str, method: str, metric: str) -> np.ndarray:
    return view.own(dataset, method, metric) * (1 if higher_is_better(metric) else -1)


def _rising(values: np.ndarray) -> list[int]:
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))].tolist()


def fixation_dots(results: Results, dataset: str, image: str) -> np.ndarray | None:
    """Return the fixations to draw, as fractions of the image's sides, or None if there are none.

    Of very many only a sample is drawn, because they would cover the picture.
    """
    if results.record.datasets[dataset].kind != "fixations":
        return None
    points = results.fixations(dataset, image)
    return None if points is None else points[:: 1 + len(points) // _MOST_DOTS]


def as_8_bits(picture: np.ndarray) -> np.ndarray:
    if picture.dtype == np.uint8:
        return picture
    return np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)


def resized(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, (max(width, 1), max(height, 1)), interpolation=method)


def as_rgb(picture: np.ndarray) -> np.ndarray:
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def jpeg(picture: np.ndarray, quality: int) -> bytes:
    pixels = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
