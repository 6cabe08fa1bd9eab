"""Finding a method whose map of an image depends on the images before it.

Workers get different images, so such a method's scores would change with the cores and shards.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from salbench.datasets.images import read_shape
from salbench.errors import InputError
from salbench.prediction.choice import Choice
from salbench.prediction.declarations import Declarations
from salbench.prediction.loop import Predictor
from salbench.prediction.trials import Trial, are_close, differ, run_trials

_PHOTOS = 4  # enough to show a model that answers only once it has three frames before
_CANDIDATES = 60


def may_keep_state(choice: Choice, declarations: Declarations) -> bool:
    """Return whether a method runs a user's code, and has not turned the checks off."""
    is_users_code = choice.definition is not None and choice.definition.function is not None
    return is_users_code and not choice.is_packaged and declarations.check is not False


def find_hidden_state(predictor: Predictor, photos: Sequence[str], *, sequential: bool) -> str:
    """Return a message if the method keeps state that it has not declared, or else "".

    `photos` are from `photos_to_try`. A method that fails on them raises MethodError.
    """
    forwards = Trial(predictor, photos)
    if sequential:
        # Its frames may depend on each other, but not on what an earlier instance saw.
        changed = [forwards, forwards]
    else:
        changed = [Trial(predictor, photos[::-1], in_batches=True)]

    usual, other = run_trials([forwards]), run_trials(changed)
    if not differ(usual.maps, other.maps, takes_batches=usual.takes_batches):
        return ""
    if not are_close(usual.maps, run_trials([forwards]).maps):
        return ""  # it is random, so the order proves nothing
    if sequential:
        return (
            f"{predictor.label} keeps state outside its instance, so a sequence's maps change with "
            "the sequence before it; keep the state in the instance, or declare `check: false`"
        )
    before = "before it or in its batch" if usual.takes_batches else "before it"
    return (
        f"{predictor.label} gives another map of an image depending on the images {before}, so "
        "its scores would change with the cores and shards; declare `sequential: true` for a "
        "video model, or remove the state, or declare `check: false`"
    )


def photos_to_try(photos: Sequence[str]) -> tuple[list[str], bool]:
    """Choose a few photos that are far apart, and return whether they have one shape.

    Neighbouring frames look alike, and a video model may reset itself when the shape changes.
    """
    by_shape: dict[tuple[int, int], list[str]] = {}
    for candidate in _spread(photos, _CANDIDATES):
        with suppress(InputError):  # a damaged photo is reported when its map is made
            by_shape.setdefault(read_shape(candidate), []).append(candidate)
    alike = max(by_shape.values(), key=len, default=[])
    have_one_shape = len(alike) > 1
    return _spread(alike if have_one_shape else photos, _PHOTOS), have_one_shape


def _spread(photos: Sequence[str], most: int) -> list[str]:
    """Return evenly spaced photos, the first and the last among them."""
    places = np.linspace(0, len(photos) - 1, min(most, len(photos))).round().astype(int)
    return [photos[place] for place in places]
