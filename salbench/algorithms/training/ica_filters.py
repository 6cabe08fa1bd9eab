"""The ICA filters of AIM, ICL and SUN.

All three are learned alike: random RGB patches are whitened by PCA and rotated by FastICA, so that
every filter's response has unit variance. Filters are stored as (count, side, side, 3).

Photos are first brought to a fixed size, so that their own does not matter. Each method's size and
preparation are those, of a few tried, whose filters give maps most like the authors' filters do.
"""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import eigh
from scipy.special import gammaln
from sklearn.decomposition import fastica
from sklearn.exceptions import ConvergenceWarning

from salbench.algorithms.learned import Example
from salbench.algorithms.parts.filters.learned_filters import WIDEST
from salbench.algorithms.parts.resizing import resize
from salbench.algorithms.parts.scaling import to_8_bits
from salbench.errors import InputError

PATCHES = 60_000
MOST_PATCHES_PER_PHOTO = 250
ITERATIONS = 100
# The variance that rounding to 8 bits adds. It bounds the gain along directions in which the
# patches do not vary, as in grey or synthetic pictures.
NOISE_FLOOR = 1 / (12 * 255**2)


def train_aim(examples: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    patches = sample_patches(_photos(examples, 256), _quota(examples), rng, side=21)
    return {"filters": independent_filters(patches, rng, count=25).reshape(-1, 21, 21, 3)}


def train_icl(examples: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    # Reducing a photo undoes its compression. Compressing it again treats large and small alike.
    photos = map(_through_jpeg, _photos(examples, 512))
    patches = sample_patches(photos, _quota(examples), rng, side=8)
    return {"filters": independent_filters(patches, rng, count=192).reshape(-1, 8, 8, 3)}


def train_sun(examples: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Train filters that sum to zero, each with the scale and shape of its responses."""
    photos = [photo / max(photo.std(), 1 / 255) for photo in _photos(examples, 128)]
    patches, fresh = (sample_patches(photos, _quota(examples), rng, side=11) for _ in range(2))
    patches -= patches.mean(axis=1, keepdims=True)
    filters = independent_filters(patches, rng, count=362)
    filters -= filters.mean(axis=1, keepdims=True)
    scales, shapes = fit_generalised_gaussians(fresh @ filters.T)
    return {"filters": filters.reshape(-1, 11, 11, 3), "scales": scales, "shapes": shapes}


def sample_patches(
    photos: Iterable[np.ndarray], each: int, rng: np.random.Generator, *, side: int
) -> np.ndarray:
    """Return flattened patches, `each` from every photo, at uniformly random places."""
    patches = []
    for photo in photos:
        windows = sliding_window_view(photo, (side, side, 3))[:, :, 0]
        rows, columns = rng.integers(windows.shape[:2], size=(each, 2)).T
        patches.append(windows[rows, columns].reshape(each, -1))
    return np.concatenate(patches)


def independent_filters(patches: np.ndarray, rng: np.random.Generator, *, count: int) -> np.ndarray:
    """Return (count, dimensions) float32 ICA filters within the strongest principal components."""
    centred = patches - patches.mean(axis=0, dtype=np.float64).astype(np.float32)
    dimensions = patches.shape[1]
    blocks = (block.astype(float) for block in np.array_split(centred, 16))
    covariance = sum(block.T @ block for block in blocks) / len(patches)
    variances, axes = eigh(covariance, subset_by_index=(dimensions - count, dimensions - 1))
    whitening = (axes / np.sqrt(np.maximum(variances, NOISE_FLOOR))).T.astype(np.float32)
    with warnings.catch_warnings():
        # Among hundreds of filters a few always keep turning, long after the rest have settled.
        warnings.simplefilter("ignore", ConvergenceWarning)
        start = np.linalg.qr(rng.standard_normal((count, count)))[0].astype(np.float32)
        _, rotation, _ = fastica(
            centred @ whitening.T, whiten=False, w_init=start, max_iter=ITERATIONS
        )
    return (rotation @ whitening).astype(np.float32)


def fit_generalised_gaussians(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's σ and θ in p(f) ∝ exp(−|f / σ|^θ), from two absolute moments."""
    first = np.abs(responses).mean(axis=0, dtype=np.float64) + 1e-9
    second = np.square(responses).mean(axis=0, dtype=np.float64) + 1e-18
    grid = np.geomspace(0.2, 4, 1000)
    log_ratios = 2 * gammaln(2 / grid) - gammaln(1 / grid) - gammaln(3 / grid)
    shapes = np.interp(np.log(first**2 / second), log_ratios, grid)
    scales = first * np.exp(gammaln(1 / shapes) - gammaln(2 / shapes))
    return scales.astype(np.float32), shapes.astype(np.float32)


def _quota(examples: Sequence[Example]) -> int:
    if not examples:
        raise InputError("ICA filters need at least one training image")
    return min(math.ceil(PATCHES / len(examples)), MOST_PATCHES_PER_PHOTO)


def _photos(examples: Sequence[Example], longer_side: int) -> Iterator[np.ndarray]:
    """Yield the photos as float32 in [0, 1], none narrower than the widest filter."""
    for example in examples:
        photo = example.photo()
        scale = longer_side / max(photo.shape[:2])
        shape = tuple(max(WIDEST, round(side * scale)) for side in photo.shape[:2])
        yield resize(photo, shape) / np.float32(255)


def _through_jpeg(photo: np.ndarray) -> np.ndarray:
    bgr = to_8_bits(photo[..., ::-1])
    _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1] / np.float32(255)
