"""Uncertainty of a mean over images, by the bootstrap."""

import numpy as np

# Resamples are drawn in batches of about this many indices, to bound memory.
_BATCH_SIZE = 2_000_000


def bootstrap_means(values: np.ndarray, resamples: int, seed: int = 0) -> np.ndarray:
    """Return the means of `values` (..., N) over resampled images, as (..., resamples).

    The resamples depend only on N and the seed, so all vectors share them and stay paired.
    """
    values = np.asarray(values, dtype=float)
    size = values.shape[-1]
    # Deviations from a member are exactly 0 for a constant vector, whatever the rounding.
    origin = values[..., :1]
    deviations = (values - origin).reshape(-1, size)
    rng = np.random.default_rng(seed)
    sums = np.empty((len(deviations), resamples))
    batch = max(1, _BATCH_SIZE // size)
    for start in range(0, resamples, batch):
        draws = rng.integers(size, size=(min(batch, resamples - start), size))
        draws += size * np.arange(len(draws))[:, None]  # so that one call counts each row apart
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
        sums[:, start : start + batch] = deviations @ counts.T
    return origin + sums.reshape(*values.shape[:-1], resamples) / size


def interval(
    per_image: np.ndarray, confidence: float = 0.95, *, resamples: int = 2000, seed: int = 0
) -> tuple:
    """Return the percentile interval of the mean: two floats, or two arrays for many vectors."""
    tail = (1 - confidence) / 2
    low, high = np.quantile(bootstrap_means(per_image, resamples, seed), [tail, 1 - tail], axis=-1)
    return (low, high) if np.ndim(low) else (float(low), float(high))


def widening_for(count: int, degrees_of_freedom: float, error_rate: float = 0.05) -> float:
    """Return the factor that makes a 95 % bootstrap interval of so many values one of Student's t.

    On few values the bootstrap is too narrow. `error_rate` is that of the widened interval.
    """
    from scipy.special import ndtri, stdtrit

    critical = stdtrit(degrees_of_freedom, 1 - error_rate / 2)
    return float(critical / ndtri(0.975) * np.sqrt(count / (count - 1)))


def weighted_contributions(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return values whose plain mean is the weighted mean, and which vary as that mean does.

    An image of weight 0 gets the mean itself. If no image has weight, the values are returned.
    """
    if not weights.any():
        return values.astype(float)
    relative = weights / weights.mean()
    return values * relative + (values * relative).mean() * (1 - relative)
