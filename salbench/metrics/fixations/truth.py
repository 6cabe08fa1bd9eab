"""The ground truth of fixation prediction: points, and the density made by blurring them."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from salbench.arrays import as_plane
from salbench.errors import InputError
from salbench.metrics.fixations.blur import Blur, Border, Factors, Shape
from salbench.metrics.fixations.center_bias import CenterBias, Smoothing
from salbench.metrics.fixations.protocols import FixationProtocol

_PIECE = 2**15  # values that stay in the cache


def default_sigma(shape: Shape) -> float:
    """Return Toronto's blur of 19.5 px at a width of 681, in proportion to the longer side."""
    return 19.5 * (max(shape) / 681)


def outside(points: np.ndarray, shape: Shape) -> np.ndarray:
    """Return which of the (n, 2) x and y do not fall on a pixel."""
    within = (points >= 0) & (points < shape[::-1])
    return ~(within[:, 0] & within[:, 1])


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view. Numba would compile a kernel again for a writable array."""
    view = array.view()
    view.flags.writeable = False
    return view


class Density:
    """A blurred fixation map, on any scale. Reuse one to share work between maps."""

    def __init__(self, density: Any) -> None:
        plane = as_plane(density, "density", check_finite=False)
        with np.errstate(invalid="ignore"):
            total = plane.sum(dtype=float)
        if not np.isfinite(total):
            as_plane(plane, "density")
        if plane.min() < 0 or total == 0:
            raise InputError("a density must have no negative values, and some positive ones")
        self.values = np.multiply(plane, 1 / total, dtype=float, order="C")
        self.flat = read_only(self.values.ravel())
        self.shape: Shape = (plane.shape[0], plane.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    @cached_property
    def scatter(self) -> float:
        """The sum of squared deviations from the mean."""
        from salbench.metrics.fixations.kernels import scatter

        return scatter(self.flat, 1 / self.values.size)

    @cached_property
    def entropy(self) -> float:
        """The entropy, in nats."""
        return -self.expected_log(lambda piece: self.flat[piece] + 1e-300)

    def expected_log(self, values: Callable[[slice], np.ndarray]) -> float:
        """Return the mean logarithm, under the density, of values that come a piece at a time."""
        from salbench.metrics.fixations.kernels import shifted_dot

        total = 0.0
        for start in range(0, len(self.flat), _PIECE):
            piece = slice(start, start + _PIECE)
            total += shifted_dot(read_only(cv2.log(values(piece)).ravel()), 0.0, self.flat[piece])
        return total

    @cached_property
    def above_minimum(self) -> "Density":
        """The density less its minimum, as MIT's SIM takes it."""
        low = self.values.min()
        return Density(self.values - low) if 0 < low < self.values.max() else self


class FixationPool:
    """All the images' fixations: shuffled AUC's negatives, and the source of the centre bias."""

    def __init__(
        self,
        points: Sequence[np.ndarray],
        shapes: Sequence[Shape],
        weights: Sequence[np.ndarray] | None = None,
    ) -> None:
        counts = [len(each) for each in points]
        self._starts = np.cumsum([0, *counts])
        self._points = np.concatenate([np.reshape(each, (-1, 2)) for each in points]).T.copy()
        self._sizes = np.repeat(np.array(shapes, float)[:, ::-1], counts, axis=0).T.copy()
        self._latest: tuple[Shape, np.ndarray] | None = None
        self.weights = None
        if weights is not None:
            self.weights = _checked_weights(np.concatenate(weights), sum(counts))

    @cached_property
    def center_bias(self) -> CenterBias:
        """Fitted when it is first needed."""
        places = ((np.floor(self._points) + 0.5) / self._sizes).T
        weights = np.ones(len(places)) if self.weights is None else self.weights
        return CenterBias(*(np.split(each, self._starts[1:-1]) for each in (places, weights)))

    def others(self, index: int) -> "Others":
        """Return the fixations on every image but this one, for `Fixations(others=...)`."""
        return Others(self, index, slice(self._starts[index], self._starts[index + 1]))

    def pixels(self, shape: Shape) -> np.ndarray:
        """Return flat indices of all the fixations, rescaled to an image of this shape."""
        latest = self._latest
        if latest is None or latest[0] != shape:
            scales = np.array(shape[::-1])[:, None] / self._sizes
            latest = self._latest = shape, _flat_indices((self._points * scales).T, shape)
        return latest[1]


class Others:
    """A pool without one image's fixations."""

    def __init__(self, pool: FixationPool, index: int, own: slice) -> None:
        self.pool, self.index, self._own = pool, index, own

    def pixels(self, shape: Shape) -> np.ndarray:
        return np.delete(self.pool.pixels(shape), self._own)

    def weights(self) -> np.ndarray | None:
        return None if self.pool.weights is None else np.delete(self.pool.weights, self._own)


class Fixations:
    """One image's fixations. Reuse one to share work between maps.

    `points` is (n, 2) x and y, counted from 0 and truncated to pixels; `shape` is height and width.
    `others`, for shuffled AUC, comes from a FixationPool or is (m, 2) x and y as fractions of the
    image. `observers` labels each fixation, and `weights`, such as durations, weigh them.

    The density is `density` if given, or else the points blurred by the first there is of `sigma`
    pixels, the protocol's own filter, `dataset_sigma` pixels and 1/35 of the longer side.
    """

    def __init__(
        self,
        points: Any,
        shape: Sequence[int],
        others: np.ndarray | Others | None = None,
        sigma: float | None = None,
        *,
        density: Density | None = None,
        observers: Any = None,
        weights: Any = None,
        dataset_sigma: float | None = None,
    ) -> None:
        self.shape: Shape = (int(shape[0]), int(shape[1]))
        self.points = checked_points(points, self.shape, "fixations")
        self.pixels = _flat_indices(self.points, self.shape)
        self.observers = None if observers is None else np.asarray(observers)
        if self.observers is not None and self.observers.shape != self.pixels.shape:
            raise InputError(f"{len(self.pixels)} fixations have {self.observers.size} observers")
        self.weights = None if weights is None else _checked_weights(weights, len(self.pixels))
        self.sigma = dataset_sigma or default_sigma(self.shape) if sigma is None else sigma
        if not 0 < self.sigma <= 10_000:
            raise InputError(f"sigma must be above 0 and at most 10000 pixels, not {self.sigma}")
        if density is not None and density.shape != self.shape:
            raise InputError(f"the density has shape {density.shape}, and the image {self.shape}")
        self.others = others
        self._sigma_is_chosen = sigma is not None
        # What the density is blurred with, if it is not given. It goes into a remark.
        self.sigmas = (sigma, dataset_sigma) if density is None else None
        self._given = density
        self._densities: dict[tuple[Blur, bool], Density] = {}
        self._whole: Fixations | None = None
        if self.weights is not None and not self.weights.all():
            self._keep(self.weights > 0)

    def part(self, chosen: np.ndarray) -> "Fixations":
        """Return some of the fixations, with a density of their own and the same other images."""
        part = copy.copy(self)
        vars(part).pop("distinct_pixels", None)
        part._given, part._densities, part._whole = None, {}, self
        part._keep(chosen)
        return part

    def counted(self, *, repeats: bool) -> np.ndarray:
        """Return the fixated pixels. Repeats stay if there are weights, which always add up."""
        return self.pixels if repeats or self.weights is not None else self.distinct_pixels

    def counts(self, *, repeats: bool) -> dict[str, np.ndarray]:
        """Return the statistics by which the image weighs in a mean over fixations."""
        counts = {"fixations": np.array(len(self.counted(repeats=repeats)))}
        if self.weights is not None:
            counts["fixation_weight"] = np.array(self.weights.sum())
        return counts

    @cached_property
    def distinct_pixels(self) -> np.ndarray:
        """The flat index of each fixated pixel, once."""
        return np.unique(self.pixels)

    @cached_property
    def other_pixels(self) -> np.ndarray:
        """Flat indices of the other images' fixations, rescaled to this image."""
        if self._whole is not None:
            return self._whole.other_pixels
        if self.others is None:
            return np.empty(0, np.intp)
        if isinstance(self.others, Others):
            return self.others.pixels(self.shape)
        fractions = checked_points(self.others, (1, 1), "other fixations, as fractions,")
        # x / width * width can round to just under x.
        return _flat_indices(fractions * self.shape[::-1] + 1e-9, self.shape)

    @cached_property
    def other_weights(self) -> np.ndarray | None:
        """The weights of `other_pixels`, if they have any."""
        return self.others.weights() if isinstance(self.others, Others) else None

    @cached_property
    def distinct_other_pixels(self) -> np.ndarray:
        """Each of `other_pixels`, once."""
        if self._whole is not None:
            return self._whole.distinct_other_pixels
        is_fixated = np.zeros(self.shape[0] * self.shape[1], bool)
        is_fixated[self.other_pixels] = True
        return np.flatnonzero(is_fixated)

    @property
    def center_bias(self) -> np.ndarray:
        """Each pixel's probability, from the other images' fixations alone."""
        return self._center_bias_and_factors[0]

    @property
    def center_bias_factors(self) -> Factors | None:
        """The factors of `center_bias`, if it has any."""
        return self._center_bias_and_factors[1]

    @cached_property
    def _center_bias_and_factors(self) -> tuple[np.ndarray, Factors | None]:
        if self._whole is not None:
            return self._whole._center_bias_and_factors
        return self._pooled.pool.center_bias.density_and_factors(self._pooled.index, self.shape)

    @property
    def center_smoothing(self) -> Smoothing:
        """The centre bias's cross-validated bandwidth and uniform share."""
        return self._pooled.pool.center_bias.smoothing

    def center_bias_at(self, pixels: np.ndarray) -> np.ndarray:
        """Return the centre bias at a few pixels, as a multiple of the uniform density."""
        y, x = (np.array(np.divmod(pixels, self.shape[1])) + 0.5) / np.array(self.shape)[:, None]
        return self._pooled.pool.center_bias.at(self._pooled.index, x, y)

    @cached_property
    def _pooled(self) -> Others:
        if isinstance(self.others, Others):
            return self.others
        # Nothing says which image each came from, so runs of them stand in for images.
        points = np.column_stack(np.divmod(self.other_pixels, self.shape[1])[::-1])
        return FixationPool([points[:0], *np.array_split(points, 10)], [self.shape] * 11).others(0)

    @property
    def density(self) -> Density:
        """The blurred map; uniform if there are no fixations."""
        return self.blurred() if len(self.pixels) else Density(np.ones(self.shape))

    def blurred(self, border: Border = "zero", *, count_repeats: bool = True) -> Density:
        """Return the density, with the given rule for what lies beyond the border."""
        return self._density(Blur(self.sigma, border), count_repeats)

    def blur_under(self, protocol: FixationProtocol) -> Blur:
        """Return the filter that makes the density under a protocol."""
        if protocol.sigma and not self._sigma_is_chosen:
            return Blur(protocol.sigma, protocol.density_border)
        if protocol.density_cycles and not self._sigma_is_chosen:
            return Blur.low_pass(self.shape, protocol.density_cycles)
        return Blur(self.sigma, protocol.density_border)

    def density_under(self, protocol: FixationProtocol) -> Density:
        """Return the density that a protocol compares maps with."""
        return self._density(self.blur_under(protocol), protocol.count_repeats)

    def _density(self, blur: Blur, count_repeats: bool) -> Density:
        if self._given is not None:
            return self._given
        if (blur, count_repeats) not in self._densities:
            pixels = self.counted(repeats=count_repeats)
            order = np.argsort(pixels)  # so that the sum does not depend on the order of the file
            weights = None if self.weights is None else self.weights[order]
            blurred = blur.of_points(pixels[order], self.shape, weights)
            self._densities[blur, count_repeats] = Density(blurred)
        return self._densities[blur, count_repeats]

    def _keep(self, chosen: np.ndarray) -> None:
        self.points, self.pixels = self.points[chosen], self.pixels[chosen]
        self.observers = None if self.observers is None else self.observers[chosen]
        self.weights = None if self.weights is None else self.weights[chosen]


def _checked_weights(weights: Any, count: int) -> np.ndarray:
    array = np.array(weights, dtype=float)
    if array.shape != (count,):
        raise InputError(f"{count} fixations have {array.size} weights")
    if not (np.isfinite(array) & (array >= 0)).all():
        raise InputError("the weights of fixations must be finite, and not negative")
    return array


def checked_points(points: Any, shape: Shape, what: str) -> np.ndarray:
    """Return points as an (n, 2) array, or raise InputError if any lies outside the image."""
    array = np.array(points, dtype=float)
    if array.size == 0:
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"{what} must be rows of x and y, not an array of shape {array.shape}")
    if not (array.min() >= 0 and array[:, 0].max() < shape[1] and array[:, 1].max() < shape[0]):
        stray = array[outside(array, shape)]
        raise InputError(
            f"{len(stray)} of {len(array)} {what} lie outside the {shape[1]}×{shape[0]} image, "
            f"such as x={stray[0, 0]:g}, y={stray[0, 1]:g}"
        )
    return array


def _flat_indices(points: np.ndarray, shape: Shape) -> np.ndarray:
    columns = np.minimum(points[:, 0].astype(np.intp), shape[1] - 1)
    return np.minimum(points[:, 1].astype(np.intp), shape[0] - 1) * shape[1] + columns
