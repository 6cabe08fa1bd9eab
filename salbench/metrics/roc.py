"""Areas under ROC curves. None of them draws a random number."""

import numpy as np

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)

Weights = np.ndarray | None  # of the positives


class Negatives:
    """The values against which positives are ranked: sorted, each with a count or else once."""

    def __init__(self, values: np.ndarray, counts: np.ndarray | None = None) -> None:
        self._values = values
        self._cumulative = None if counts is None else np.concatenate([[0], np.cumsum(counts)])
        self.size = len(values) if counts is None else counts.sum().item()

    def rank(self, positives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Count, for each positive, the negatives that are above it and those that equal it."""
        first = self._values.searchsorted(positives, "left")
        last = self._values.searchsorted(positives, "right")
        if self._cumulative is not None:
            first, last = self._cumulative[first], self._cumulative[last]
        return self.size - last, last - first


def exact_auc(positives: np.ndarray, negatives: Negatives, weights: Weights = None) -> float:
    """Return the chance that a positive outranks a negative, with ties counting half."""
    above, equal = negatives.rank(positives)
    if weights is not None:
        return 1 - float(np.average(above + equal / 2, weights=weights)) / negatives.size
    return 1 - float(above.sum() + equal.sum() / 2) / (len(positives) * negatives.size)


def histogram_auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Return `exact_auc` from counts at the same ascending levels."""
    beaten = np.cumsum(negatives) - negatives / 2
    return float((positives * beaten).sum() / (float(positives.sum()) * float(negatives.sum())))


def roc_curve(positives: np.ndarray, negatives: Negatives, weights: Weights = None) -> np.ndarray:
    """Return the true positive rate at FALSE_POSITIVE_RATES, crossing ties in a straight line."""
    above, equal = negatives.rank(positives)
    admitted = FALSE_POSITIVE_RATES[:, None] * negatives.size - above
    return np.average(np.clip(admitted / np.maximum(equal, 1e-9), 0, 1), 1, weights)


def judd_auc(
    positives: np.ndarray,
    pixels: Negatives,
    fixated: Negatives,
    weights: Weights = None,
    *,
    jitter: bool,
) -> float:
    """Return the AUC against unfixated pixels, with one point of the curve for each positive.

    With `jitter` the result is the exact mean over all the orders that noise could give to ties:
    the j-th of k tied positives then has j / (k + 1) of the tied negatives above it.
    """
    order = np.argsort(positives)[::-1]
    positives = positives[order]
    above, equal = np.subtract(pixels.rank(positives), fixated.rank(positives))
    higher, tied = Negatives(positives[::-1]).rank(positives)
    if jitter:
        hits = np.arange(1, len(positives) + 1)
        false_alarms = above + equal * (hits - higher) / (tied + 1)
    else:
        hits, false_alarms = higher + tied, above + equal
    hit_rates = hits / len(positives)
    if weights is not None:
        # Tied positives share their weight, as they do on average over their orders.
        ends = np.unique(np.append(0, higher + tied))
        hit_rates = (
            np.interp(hits, ends, np.append(0, weights[order].cumsum())[ends]) / weights.sum()
        )
    return _closed_area(hit_rates, false_alarms / max(pixels.size - fixated.size, 1))


def judd_auc_of_percentiles(percentiles: np.ndarray, weights: np.ndarray) -> float:
    """Return `judd_auc` of positives that come from different maps, each ranked in its own."""
    order = np.argsort(percentiles)[::-1]
    return _closed_area(weights[order].cumsum() / weights.sum(), 1 - percentiles[order])


def stepped_auc(
    positives: np.ndarray, negatives: Negatives, thresholds: np.ndarray, weights: Weights = None
) -> float:
    """Return the AUC at a few falling thresholds.

    The area is linear in the false positive rates, so using all the negatives gives the exact mean
    of the sampled form.
    """
    hits = np.average(positives >= thresholds[:, None], 1, weights)
    return _closed_area(hits, np.add(*negatives.rank(thresholds)) / negatives.size)


def equalised_stepped_auc(curve: np.ndarray) -> float:
    """Return the AUC of a `roc_curve` at thresholds that each admit a tenth more negatives."""
    return float(np.trapezoid(curve[::10], FALSE_POSITIVE_RATES[::10]))


def _closed_area(hit_rates: np.ndarray, false_alarm_rates: np.ndarray) -> float:
    y = np.concatenate([[0.0], hit_rates, [1.0]])
    x = np.concatenate([[0.0], false_alarm_rates, [1.0]])
    return float(np.trapezoid(y, x))
