"""The metrics of fixations: names and meanings."""

from functools import partial

from salbench.metrics.definitions import AUC, MINUS_ONE_TO_ONE, NOT_NEGATIVE, UNBOUNDED, Metric

_fixation = partial(Metric, kinds=("fixations",))
_unbounded = partial(_fixation, bounds=UNBOUNDED, tolerance=0.02)
_distance = partial(_fixation, higher_is_better=False, bounds=NOT_NEGATIVE, tolerance=0.02)


FIXATION_METRICS: dict[str, Metric] = {
    "auc": AUC,
    "auc_judd": _fixation("AUC-Judd", "AUC with one threshold per fixation", symbol="AUC-J"),
    "auc_borji": _fixation(
        "AUC-Borji", "AUC against random pixels, with thresholds 0.1 apart", symbol="AUC-B"
    ),
    "sauc": _fixation("Shuffled AUC", "AUC against the other images' fixations", symbol="sAUC"),
    "auc_density": _fixation("Density AUC", "AUC of the pixels where the fixation density is high"),
    "nss": _unbounded("NSS", "mean z-score of the map at the fixations"),
    "ig": _unbounded("IG", "information gain over a baseline, in bits per fixation"),
    "log_likelihood": _unbounded("Log-likelihood", "bits per fixation over a uniform density"),
    "ig_explained": _unbounded(
        "IG explained",
        "share of the log-likelihood gained from center-fitted (0) to human (1)",
        tolerance=0.01,
    ),
    "contrast": _fixation(
        "Contrast",
        "mean grey at the fixations minus the mean grey elsewhere",
        bounds=MINUS_ONE_TO_ONE,
    ),
    "cc": _fixation(
        "CC",
        "Pearson correlation with the fixation density",
        bounds=MINUS_ONE_TO_ONE,
        tolerance=0.01,
    ),
    "sim": _fixation("SIM", "histogram intersection with the fixation density"),
    "kl": _distance("KL", "Kullback-Leibler divergence from the fixation density"),
    "emd": _distance("EMD", "earth mover's distance, in cells of 32 pixels"),
}
