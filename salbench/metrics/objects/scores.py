"""A data set's object metrics, from its images' statistics."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from salbench.errors import InputError
from salbench.metrics.objects.catalogue import COUNTED, FROM_COUNTS, LOWER_IS_BETTER
from salbench.metrics.objects.confusion import Confusion, f_measure, f_slopes, reaching
from salbench.metrics.objects.protocols import ObjectProtocol
from salbench.metrics.sequences import by_sequence
from salbench.metrics.statistics import weighted_contributions

# Curves are made for a few images at a time, which bounds memory and stays in the cache.
_BATCH = 128
_NEED_AN_OUTLINE = ("auc", "mba")


class ObjectScores:
    def __init__(
        self,
        protocol: ObjectProtocol,
        statistics: Mapping[str, np.ndarray],
        sequences: np.ndarray | None = None,
    ) -> None:
        self.protocol = protocol
        self.statistics = statistics
        self._sequences = sequences
        self._totals = statistics["histograms"].sum(axis=2, dtype=float)
        nothing = np.zeros(len(self._totals), bool)
        self._skipped = statistics["empty_mask"] if protocol.empty_masks == "skipped" else nothing
        self._zeroed = statistics["empty_mask"] if protocol.empty_masks == "zero" else nothing
        if self._skipped.all():
            raise InputError(f"every mask is empty, and the protocol {protocol.name} skips those")
        self._image_weights = by_sequence(1.0 * ~self._skipped, sequences)
        # The weights of the mean curves. Images that count as 0 only scale the result.
        self._curve_weights = (
            self._image_weights if self._zeroed.all() else self._image_weights * ~self._zeroed
        )
        self._means: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def has(self, metric: str) -> bool:
        return metric in self.statistics or metric in FROM_COUNTS

    def per_image(self, metric: str) -> np.ndarray:
        """Return a value for each image, whose plain mean is the data set's score."""
        counted, weights = COUNTED.get(metric), self._image_weights
        if metric == "auc" and self.protocol.auc != "per image":
            values = self._shares_of_auc()
        elif self._is_f_of_means(metric):
            values = self._shares_of_f(metric)
        elif counted and counted.pooled and counted.threshold == "half":
            values = self._shares_of_pooled(metric)
        else:
            values, weights = self._alone(metric), self._weights(metric)
        return weighted_contributions(np.where(self._zeroed, 0, values), weights)

    def own(self, metric: str) -> np.ndarray:
        """Return each image's own score, at the data set's best threshold if there is one."""
        values = np.where(self._zeroed, 0, self._alone(metric))
        return np.where(self._weights(metric) > 0, values, np.nan)

    def curves(self) -> dict[str, np.ndarray]:
        names = ("precision", "recall", "f", "e", "fpr", "tpr")
        self._average(*names)
        share = 1 - np.average(self._zeroed, weights=self._image_weights)
        return {"threshold": np.arange(256.0)} | {name: share * self._curve(name) for name in names}

    def attributes(self) -> dict[str, np.ndarray]:
        share = self._totals[:, 1] / self._totals.sum(axis=1)
        return {"object_share": share, "objects": self.statistics["objects"].astype(int)}

    def special_cases(self) -> dict[str, np.ndarray]:
        return {
            "empty masks": (self._totals[:, 1] == 0) & ~self._skipped & ~self._zeroed,
            "skipped empty masks": self._skipped,
            "empty masks counted as 0": self._zeroed,
            "full masks": self._totals[:, 0] == 0,
        }

    def _weights(self, metric: str) -> np.ndarray:
        if metric in _NEED_AN_OUTLINE:
            is_counted = (self._totals.all(axis=1) | self._zeroed) & ~self._skipped
            return by_sequence(is_counted, self._sequences)
        if metric.startswith("si_pooled"):
            return by_sequence(self.statistics["boxes"] * ~self._skipped, self._sequences)
        return self._image_weights

    def _alone(self, metric: str) -> np.ndarray:
        """Return each image's score by itself, before weights and the rule for empty masks."""
        if metric == "auc" and self.protocol.auc != "per image":
            return self._each_image(lambda confusion: self._area(confusion.tpr, confusion.fpr))
        if metric == "oracle_f":
            return self._each_image(lambda confusion: confusion.f.max(axis=1))
        if metric == "iou_at_max_f":
            return self._at_one_threshold("max_f").iou[:, 0]
        if metric == "davis_j":
            return self._at_one_threshold("iou").jaccard[:, 0]
        counted = COUNTED.get(metric)
        if counted and counted.pooled and counted.threshold == "half":
            return self._pooled(counted.score, self._counts_to_pool(metric))
        if metric in self.statistics:
            stored = self.statistics[metric].astype(float)
            if stored.ndim == 1:
                return stored
            curve = (self._weights(metric) * ~self._zeroed) @ stored
            return stored[:, _best(curve, metric.rpartition("_")[2])]
        score = COUNTED[metric].score
        if COUNTED[metric].threshold == "mean":
            self._average(score)
            return self._means[score][1]
        return getattr(self._at_one_threshold(metric), score)[:, 0]

    def _at_one_threshold(self, metric: str) -> Confusion:
        """Return each image's counts at a metric's threshold: the best, the adaptive, or 0.5."""
        score, threshold = COUNTED[metric][:2]
        if threshold == "best":
            lowest = _best(self._curve(score), score) + self.protocol.strictly_above
            counts = self.statistics["histograms"][..., lowest:].sum(axis=2)
        else:
            counts = self.statistics[f"{threshold}_counts"]
        is_capped = self.protocol.cap_adaptive and (score != "e" or self.protocol.cap_adaptive_e)
        if threshold == "adaptive" and not is_capped:
            counts = counts * ~self.statistics["adaptive_above_1"][:, None]
        return Confusion.of(counts[..., None], self._totals, self.protocol)

    def _curve(self, score: str) -> np.ndarray:
        """Return the data set's score at each of the 256 thresholds."""
        if score == "f" and self.protocol.curve_f == "F of means":
            return f_measure(*self._precision_and_recall(), self.protocol.beta_squared)
        self._average(score)
        return self._means[score][0]

    def _precision_and_recall(self) -> tuple[np.ndarray, np.ndarray]:
        self._average("precision", "recall")
        return self._curve("precision"), self._curve("recall")

    def _is_f_of_means(self, metric: str) -> bool:
        curve, adaptive = self.protocol.curve_f, self.protocol.adaptive_f
        return {"max_f": curve, "mean_f": curve, "adaptive_f": adaptive}.get(metric) == "F of means"

    def _shares_of_f(self, metric: str) -> np.ndarray:
        """Return each image's linear share in the F of the mean precision and recall."""
        beta_squared = self.protocol.beta_squared
        if metric == "mean_f":
            by_p, by_r = f_slopes(*self._precision_and_recall(), beta_squared)
            return self._each_image(lambda c: (by_p * c.precision + by_r * c.recall).mean(axis=1))
        confusion = self._at_one_threshold(metric)
        precision, recall = confusion.precision, confusion.recall
        mean_precision = np.average(precision, axis=0, weights=self._curve_weights)
        mean_recall = np.average(recall, axis=0, weights=self._curve_weights)
        by_p, by_r = f_slopes(mean_precision, mean_recall, beta_squared)
        return (by_p * precision + by_r * recall)[:, 0]

    def _shares_of_auc(self) -> np.ndarray:
        """Return each image's linear share in the area under the mean ROC curve."""
        self._average("tpr", "fpr")
        tpr, fpr = self._curve("tpr"), self._curve("fpr")
        # The area is linear in each of the two mean curves.
        moved = self._each_image(lambda c: self._area(c.tpr, fpr) + self._area(tpr, c.fpr))
        return moved - self._area(tpr, fpr)

    def _shares_of_pooled(self, metric: str) -> np.ndarray:
        """Return the score of each sequence's summed counts, plus its slope towards an image's."""
        counts, score, step = self._counts_to_pool(metric), COUNTED[metric].score, 1e-6
        sequences = np.zeros(len(counts), int) if self._sequences is None else self._sequences
        shares, is_pooled = np.zeros(len(counts)), self._curve_weights > 0
        for sequence in np.unique(sequences[is_pooled]):
            members = is_pooled & (sequences == sequence)
            frames = counts[members]
            mean = frames.mean(axis=0, keepdims=True)
            whole = self._pooled(score, mean)
            slopes = (self._pooled(score, mean + step * (frames - mean)) - whole) / step
            shares[members] = whole + slopes - slopes.mean()
        return shares

    def _counts_to_pool(self, metric: str) -> np.ndarray:
        """Return the selected pixels and all pixels, of background and object: (images, 2, 2)."""
        if COUNTED[metric].per_object:
            return self.statistics[metric].astype(float)
        return np.stack([self.statistics["half_counts"], self._totals], axis=1)

    def _pooled(self, score: str, counts: np.ndarray) -> np.ndarray:
        confusion = Confusion.of(counts[:, 0, :, None], counts[:, 1], self.protocol)
        return getattr(confusion, score)[:, 0]

    def _area(self, tpr: np.ndarray, fpr: np.ndarray) -> np.ndarray:
        area = -np.trapezoid(tpr, fpr, axis=-1)
        if self.protocol.auc == "mean curve":
            area += tpr[..., -1] * fpr[..., -1] / 2
        return np.asarray(area)

    def _average(self, *scores: str) -> None:
        """Average scores over the images and over the thresholds, in one pass."""
        parts: dict[str, list] = {score: [] for score in scores if score not in self._means}
        if not parts:
            return
        for images, confusion in self._batches():
            for score, sums in parts.items():
                values = getattr(confusion, score)
                sums.append(
                    ((values * self._curve_weights[images, None]).sum(axis=0), values.mean(axis=1))
                )
        for score, sums in parts.items():
            curves, means = zip(*sums, strict=True)
            self._means[score] = (
                np.sum(curves, axis=0) / self._curve_weights.sum(),
                np.concatenate(means),
            )

    def _each_image(self, reduce: Callable[[Confusion], np.ndarray]) -> np.ndarray:
        return np.concatenate([reduce(confusion) for _, confusion in self._batches()])

    def _batches(self) -> Iterator[tuple[slice, Confusion]]:
        for start in range(0, len(self._totals), _BATCH):
            images = slice(start, start + _BATCH)
            counts = reaching(self.statistics["histograms"][images], self.protocol)
            yield images, Confusion.of(counts, self._totals[images], self.protocol)


def _best(curve: np.ndarray, score: str) -> int:
    return int(curve.argmin() if score in LOWER_IS_BETTER else curve.argmax())
