"""A data set's scanpaths as the metrics take them."""

from functools import cached_property

import numpy as np

from salbench.datasets.dataset import Dataset
from salbench.datasets.gaze.recording import Gaze
from salbench.datasets.gaze.viewings import rows_of_scanpaths
from salbench.datasets.options import TruthOptions
from salbench.errors import InputError
from salbench.metrics.scanpaths.truth import Scanpaths


def as_scanpaths(gaze: Gaze, order: str | None) -> Scanpaths:
    """Return an image's scanpaths. `order` chooses the fixations to score, as `--order` does."""
    paths = rows_of_scanpaths(gaze)
    # A point that was rounded into the image may lie just outside it.
    points = gaze.exact_points.clip(0, np.nextafter(np.array(gaze.frame[::-1], float), 0))
    durations = chosen = None
    if gaze.duration is not None:
        durations = [gaze.duration[rows] for rows in paths]
    if (span := TruthOptions(order=order).order_range) and gaze.order is not None:
        is_chosen = (gaze.order >= span[0]) & (gaze.order <= span[1])
        chosen = [is_chosen[rows] for rows in paths]
    return Scanpaths(
        [points[rows] for rows in paths], gaze.frame, durations=durations, chosen=chosen
    )


class Observed:
    """Gives the observers' scanpaths on each image.

    It keeps the latest image's, so that all methods share the work on them, such as clustering.
    """

    def __init__(self, dataset: Dataset, order: str | None) -> None:
        self.dataset, self.order = dataset, order
        self._images = dataset.read_gaze()
        self._latest: tuple[str, Scanpaths] | None = None

    def __call__(self, name: str) -> Scanpaths:
        if self._latest is None or self._latest[0] != name:
            self._latest = name, self._read(name)
        return self._latest[1]

    def observers(self, name: str) -> list[str] | None:
        """Return whose each of an image's scanpaths is, or None if that is not known."""
        gaze = self._images[name]
        if gaze.observers is None:
            return None
        return [gaze.observers[rows[0]] for rows in rows_of_scanpaths(gaze)]

    def on_another_image(self, name: str) -> Scanpaths:
        """Return another image's scanpaths, stretched to this one. There may be none."""
        shape, other = self._images[name].frame, self._partners.get(name, name)
        return Scanpaths([], shape) if other == name else self._read(other).stretched_to(shape)

    @cached_property
    def _partners(self) -> dict[str, str]:
        """Each image's other image. It is half the data set away, since neighbours may be alike."""
        seen = sorted(name for name, gaze in self._images.items() if len(gaze.points))
        half = len(seen) // 2
        return dict(zip(seen, [*seen[half:], *seen[:half]], strict=True))

    def _read(self, name: str) -> Scanpaths:
        try:
            return as_scanpaths(self._images[name], self.order)
        except InputError as error:
            raise InputError(f"{self.dataset.label}, on {name}: {error}") from None
