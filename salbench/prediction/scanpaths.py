"""A user's method that returns scanpaths or a next-fixation model, as the scoring loop takes it."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from salbench.arrays import LOG_OF_ZERO
from salbench.datasets.gaze.recording import Gaze, Shape, from_scanpaths
from salbench.datasets.predicted import (
    MOST_SEEMING_PADDED,
    count_ending_in_copies,
    count_ending_in_zeros,
    on_image,
)
from salbench.errors import InputError
from salbench.evaluation.scanpaths.observed import Observed, as_scanpaths
from salbench.evaluation.scanpaths.scoring import NextFixationMethod, ScanpathMethod
from salbench.evaluation.scoring import Measurement, check_aspect
from salbench.metrics import Fixations
from salbench.metrics.scanpaths.next_fixation import NextFixation
from salbench.metrics.scanpaths.truth import Scanpaths
from salbench.metrics.scores import Statistics, Truth
from salbench.prediction.kinds.functions import seeded
from salbench.prediction.loop import Predictor
from salbench.prediction.maps import as_numbers
from salbench.prediction.trials import are_close

_SHORTEST_USUAL_FIXATION = 10  # milliseconds
_MOST_LINGERING = 2  # of an image's scanpaths may end on one point by chance


@dataclass
class UsersMethod:
    """Runs a method on each photograph, and blames it for whatever goes wrong there."""

    predictor: Predictor
    photos: Mapping[str, str]  # by image
    observed: Observed

    def measure(
        self, name: str, truth: Truth, measurements: Sequence[Measurement]
    ) -> list[Statistics]:
        predictor, file = self.predictor, self.photos[name]
        declarations, photo = predictor.model().declarations, predictor.model().read(file)
        shape = photo.shape[:2]
        check_aspect(name, shape, truth.shape)
        # A next-fixation model may draw on the global generators long after it saw the image.
        seed = zlib.crc32(f"{predictor.seed} {name}".encode(errors="replace"))
        with predictor.threads(), seeded(seed):
            (result,) = predictor.predict([photo], file)
            with predictor.blaming(file):
                if declarations.returns == "scanpaths":
                    method = _Returned(self.observed, as_gaze(result, shape))
                    return method.measure(name, truth, measurements)
                if not callable(result):
                    raise InputError(
                        f"it returned {type(result).__name__}, not a function of the history"
                    )
                watched = partial(self._call, result, np.divide(shape, truth.shape)[::-1])
                if declarations.check is not False:
                    _refuse_state(watched, truth.shape)
                is_log = declarations.reading.is_log
                model = _NextFixations(self.observed, predictor.seed, watched, is_log=is_log)
                return model.measure(name, truth, measurements)

    def size(self) -> int:
        return 0  # it stays in the process that loaded it

    def _call(self, model: NextFixation, scale: np.ndarray, history: np.ndarray) -> Any:
        """Give the model the history in the photograph's pixels, which may not be the truth's."""
        with self.predictor.watching():
            return model(history * scale)


@dataclass
class _Returned(ScanpathMethod):
    gaze: Gaze

    def predict(self, name: str, truth: Fixations) -> Scanpaths:
        gaze = on_image(self.gaze, truth.shape, drop_outside=False)
        return as_scanpaths(gaze, self.observed.order)


@dataclass
class _NextFixations(NextFixationMethod):
    model: NextFixation

    def predict(self, name: str, truth: Fixations) -> NextFixation:
        return self.model


def _refuse_state(model: NextFixation, shape: Shape) -> None:
    """Raise InputError if a model remembers its calls, which would mix up the observers."""
    size = np.array(shape[::-1], float)
    start = size * [[0.5, 0.5]]
    answers = []
    for history in (start, size * [[0.5, 0.5], [0.25, 0.25]], start):
        with seeded(0):
            values = as_numbers(model(history.copy())).astype(float)
        answers.append({("", ""): np.nan_to_num(values, posinf=0, neginf=LOG_OF_ZERO)})
    if not are_close(answers[0], answers[2]):
        raise InputError(
            "its function gave two densities for one history; it must keep no state, since it "
            "serves every observer. Or declare `check: false`"
        )


def as_gaze(result: Any, shape: Shape) -> Gaze:
    """Read what a method returned: one scanpath or several, each of x, y and perhaps durations."""
    if not isinstance(result, list | tuple):
        result = np.atleast_1d(as_numbers(result))
    parts = [as_numbers(part).astype(float) for part in result]
    if parts and all(part.shape == parts[0].shape and part.ndim == 1 for part in parts):
        parts = [np.array(parts)]  # they are the fixations of one scanpath
    paths = [path for path in parts if path.size]
    if not paths:
        raise InputError("it returned no fixations")
    for path in paths:
        if path.ndim != 2 or path.shape[1] not in (2, 3) or path.shape[1] != paths[0].shape[1]:
            raise InputError(
                f"it returned a scanpath of shape {path.shape}; return each as (n, 2) x and y, or "
                "each as (n, 3) with the milliseconds"
            )
    fixations = np.concatenate(paths)
    if not np.isfinite(fixations).all():
        raise InputError("it returned NaN or infinity; return a list of scanpaths, without padding")
    if 0 < fixations[:, :2].max() <= 1 < min(shape):
        raise InputError("it returned coordinates between 0 and 1; return the image's pixels")
    if _is_padded_with_zeros(paths):
        raise InputError("it returned rows of zeros; return a list of scanpaths, unpadded")
    if _is_padded_with_copies([path[:, :2] for path in paths]):
        raise InputError(
            "its scanpaths end with copies of one fixation, like padding; return a list of "
            "scanpaths without those, or move each by 0.001 if they are real"
        )
    durations = None
    if fixations.shape[1] == 3:
        if np.median(fixations[:, 2]) < _SHORTEST_USUAL_FIXATION:
            raise InputError("its durations are too short for milliseconds; convert them")
        durations = [path[:, 2] for path in paths]
    return from_scanpaths([path[:, :2] for path in paths], shape, durations=durations)


def _is_padded_with_zeros(paths: list[np.ndarray]) -> bool:
    """Return whether some of an image's scanpaths were filled up with zeros."""
    are_zero = np.concatenate(paths) == 0
    if are_zero.shape[1] == 3:  # no fixation lasts 0 ms
        return bool(are_zero.all(axis=1).any())
    # A model that clips its points reaches the corner too, but more often an edge.
    is_clipped = (are_zero.sum(axis=1) == 1).any()
    return not is_clipped and count_ending_in_zeros(paths) > MOST_SEEMING_PADDED * len(paths)


def _is_padded_with_copies(paths: list[np.ndarray]) -> bool:
    """Return whether some of an image's scanpaths were filled up by repeating one point."""
    if len({len(path) for path in paths}) > 1:
        return False
    return count_ending_in_copies(paths) > max(_MOST_LINGERING, MOST_SEEMING_PADDED * len(paths))
